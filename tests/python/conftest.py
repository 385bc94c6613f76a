"""Imports the package from the build directory of the executable at $LAKELIFT."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("LAKELIFT", ROOT / "build" / "lakelift")).parent
sys.path.insert(0, str(BUILD / "wheel" / "platlib"))
# Idle OpenMP threads busy-wait, which stalls concurrent tests.
os.environ["OMP_NUM_THREADS"] = "1"


def write_example_files(directory):
    """Write the docs' example files: homes.csv, new-homes.csv and the lake open-data/.

    A price depends on the home's area, and on the income and the school rating of its ZIP code.
    """
    rng = np.random.default_rng(0)
    zips = pd.DataFrame({"zip": [f"{1000 + 7 * i:05}" for i in range(400)]})
    income, rating = rng.normal(60, 15, 400).round(1), rng.integers(0, 3, 400)
    lake = directory / "open-data"
    (lake / "census").mkdir(parents=True)
    zips.assign(income=income, age=rng.normal(40, 5, 400).round(1)).to_csv(
        lake / "census" / "income.csv", index=False
    )
    zips.assign(rating=np.array(["poor", "fair", "good"])[rating]).to_parquet(
        lake / "schools.parquet"
    )
    zips.assign(rain=rng.gamma(9, 90, 400).round()).to_csv(lake / "rain.csv", index=False)

    zip_index = rng.permutation(400)
    homes = pd.DataFrame(
        {
            "zip": zips["zip"].to_numpy()[zip_index],
            "city": [f"Town {i // 10}" for i in zip_index],
            "area": rng.normal(120, 25, 400).round(),
        }
    )
    price = homes["area"] + 3 * income[zip_index] + 40 * rating[zip_index] + rng.normal(0, 15, 400)
    homes.assign(price=price.round(1))[:380].to_csv(directory / "homes.csv", index=False)
    homes[380:].to_csv(directory / "new-homes.csv", index=False)


@pytest.fixture(scope="session")
def repository_root():
    return ROOT


@pytest.fixture(scope="session")
def build_directory():
    return BUILD


@pytest.fixture
def workspace(tmp_path, monkeypatch):
    """The working directory, with the example files and a private cache."""
    write_example_files(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", f"{BUILD}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PYTHONPATH", str(BUILD / "wheel" / "platlib"))
    return tmp_path


@pytest.fixture
def lake(workspace):
    import lakelift

    return lakelift.Lake("open-data")


@pytest.fixture
def homes(workspace):
    return pd.read_csv("homes.csv", dtype={"zip": str})


@pytest.fixture
def run_cli(workspace):
    """A function that runs the CLI on the lake. It returns the JSON, or stderr on failure."""

    def run_command(*args):
        command = ["lakelift", *map(str, args), "--lake", workspace / "open-data", "--json"]
        completed = subprocess.run(command, capture_output=True, text=True, check=False)
        return completed.stderr if completed.returncode else json.loads(completed.stdout)

    return run_command
