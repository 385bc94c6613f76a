"""Runs the executable at $LAKELIFT (default: build/lakelift) as a subprocess."""

import json
import os
import subprocess
from pathlib import Path

import pandas as pd
import pytest

EXECUTABLE = Path(os.environ.get("LAKELIFT", Path(__file__).parents[2] / "build" / "lakelift"))


class Workspace:
    """The working directory of a test's commands. It contains a lake and an index."""

    def __init__(self, root):
        self.root = root
        self.lake = root / "lake"
        self.index = root / "index"
        self.lake.mkdir()

    def write(self, name, contents):
        """Write text, bytes, a DataFrame or a dict of columns to `root / name`; return the path."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(contents, str | bytes):
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        elif path.suffix == ".parquet":
            pd.DataFrame(contents).to_parquet(path, index=False)
        else:
            pd.DataFrame(contents).to_csv(path, index=False)
        return path

    def read(self, name):
        """Read the CSV file `root / name` with every cell as a string."""
        return pd.read_csv(
            self.root / name, dtype=str, keep_default_na=False, skip_blank_lines=False
        )

    def build_command(self, *args):
        """Return the command line for `args`, with the lake and index arguments appended."""
        lake_args = {"index": [self.lake], "catalog": [self.lake], "inspect": []}.get(
            args[0], ["--lake", self.lake]
        )
        return [EXECUTABLE, *map(str, args), *lake_args, "--index", self.index]

    def run(self, *args, expected_status=0, **options):
        completed = subprocess.run(
            self.build_command(*args), cwd=self.root, capture_output=True, text=True, **options
        )
        assert completed.returncode == expected_status, completed.stderr
        return completed

    def run_json(self, *args):
        return json.loads(self.run(*args, "--json").stdout)

    def expect_error(self, *args):
        """Assert that the command exits with status 2 and empty stdout; return its stderr."""
        completed = self.run(*args, expected_status=2)
        assert completed.stdout == ""
        return completed.stderr


@pytest.fixture
def workspace(tmp_path):
    return Workspace(tmp_path)
