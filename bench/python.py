"""The time of a call from Python, against the program's for the same job.

The program reads a CSV file, and writes one only for `apply`, which must. Python starts with a
frame and always ends with one. The lake and the tables are generated, and the index is warm.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
from harness import BUILD, print_table, run_process

sys.path.insert(0, str(BUILD / "wheel" / "platlib"))
import lakelift

KEY_COUNT = 20_000
TABLE_COUNT = 40


def write_dataset(directory: Path, row_count: int) -> pd.DataFrame:
    """Write a lake of 200 columns, two of which help, and return the input table."""
    rng = np.random.default_rng(row_count)
    codes = np.array([f"k{i:05}" for i in range(min(row_count, KEY_COUNT))])
    values = rng.normal(size=(TABLE_COUNT, len(codes), 5)).round(3)
    (directory / "lake").mkdir()
    for i, columns in enumerate(values):
        table = pd.DataFrame(columns).add_prefix(f"t{i}_").assign(code=codes)
        table.to_csv(directory / "lake" / f"{i}.csv", index=False)
    key = rng.permutation(row_count) % len(codes)
    base_features = pd.DataFrame(rng.normal(size=(row_count, 4))).add_prefix("x")
    target = (
        base_features["x0"] + 2 * values[0, key, 0] + values[1, key, 1] + rng.normal(size=row_count)
    )
    return base_features.assign(code=codes[key], y=target)


def measure_seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def compare_with_program(directory: Path, row_count: int, repeat_count: int) -> Iterator[list[str]]:
    frame = write_dataset(directory, row_count)
    table, recipe = directory / "table.csv", directory / "recipe.json"
    frames = [frame, pl.from_pandas(frame)]
    frames[1].write_csv(table)
    lake = lakelift.Lake(directory / "lake", index=directory / "index")
    lake.discover(frame, "y", recipe=recipe)

    lake_flags = ("--lake", lake.folder, "--index", directory / "index")
    jobs: dict[str, tuple[tuple[object, ...], Callable[[object], object]]] = {
        "discover": ((table, "--target", "y"), lambda f: lake.discover(f, "y").table),
        "correlate": (
            (table, "--key", "code", "--target", "y"),
            lambda f: lake.correlate(f, key="code", target="y").table,
        ),
        "apply": (
            (recipe, table, "--output", directory / "out.csv"),
            lambda f: lake.apply(recipe, f).table,
        ),
    }
    for job, (arguments, call) in jobs.items():
        command = partial(run_process, BUILD / "lakelift", job, *arguments, *lake_flags)
        runs: list[Callable[[], object]] = [
            command,
            *(partial(call, input_frame) for input_frame in frames),
        ]
        # Interleaved, so that background load affects all of them equally.
        rounds = [[measure_seconds(run) for run in runs] for _ in range(repeat_count)]
        program_seconds, *python_seconds = map(statistics.median, zip(*rounds, strict=True))
        python_cells = [
            f"{1000 * seconds:,.1f} ({seconds / program_seconds:.2f})" for seconds in python_seconds
        ]
        yield [job, f"{row_count:,}", f"{1000 * program_seconds:,.1f}", *python_cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[200, 1_000_000])
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()

    def measure_rows() -> Iterator[list[str]]:
        for row_count in options.rows:
            with tempfile.TemporaryDirectory() as directory:
                yield from compare_with_program(Path(directory), row_count, options.repeats)

    header = ["Job", "Rows", "Program, ms", "pandas, ms (ratio)", "Polars, ms (ratio)"]
    print_table(header, measure_rows())


if __name__ == "__main__":
    main()
