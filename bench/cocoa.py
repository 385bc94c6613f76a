"""Time top-k enrichment against the authors' `cocoa-system`, on one thread each.

Each side gets a table with a key and a target, finds the tables that join it, correlates their 20
columns each, and adds the best ten, which must be the same. Both indexes are built beforehand.

"enrichment" is lakelift's whole `correlate` process, from a CSV file to a CSV file, against the
peer's call, from a frame to a frame, less all the time in its database. "coefficients" is the part
of that call that finds them, against lakelift's kernel as kernel.py times it. All are CPU time.
"""

import argparse
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import kernel  # before Polars, which it keeps to one thread
import numpy as np
import polars as pl
from harness import BUILD, ROOT, Timing, get_binary_path, print_timings, run_process

sys.path.append(str(ROOT))
from tools.environment import install_python

Problem = dict[str, Any]
ROW_COUNTS = (200, 2_000, 20_000, 100_000)
LAKE_ROW_COUNT = 200_000  # in all its tables
COLUMNS_PER_TABLE = 20
TOP_K = 10


def generate_problem(row_count: int) -> Problem:
    """Generate tables that have 90% of the keys, shuffled; TOP_K columns correlate with `y`."""
    rng = np.random.default_rng(0)
    table_count = LAKE_ROW_COUNT // row_count
    names = np.array([f"k{index}" for index in range(row_count + row_count // 10)])
    latent = rng.random(len(names))
    keys = np.array([rng.permutation(len(names))[:row_count] for _ in range(table_count)])
    lake = rng.random((table_count, COLUMNS_PER_TABLE, row_count))
    best_indices = rng.choice(table_count * COLUMNS_PER_TABLE, TOP_K, replace=False)
    best = np.transpose(np.divmod(best_indices, COLUMNS_PER_TABLE))
    for table, column in best:
        lake[table, column] += 2 * latent[keys[table]]
    return {
        "keys": names[:row_count],
        "target": (1 + latent[:row_count]).round(6),  # from 1 to 2, as the peer ranks it as text
        "lake_keys": names[keys],
        "lake": lake.round(6),
        "best": best,
    }


def run_lakelift(program: Path, problem: Problem, directory: Path) -> tuple[float, set[str]]:
    pl.DataFrame({"key": problem["keys"], "y": problem["target"]}).write_csv(
        directory / "table.csv"
    )
    (directory / "lake").mkdir()
    for table, columns in enumerate(problem["lake"]):
        named_columns = {f"x{table}_{index}": values for index, values in enumerate(columns)}
        frame = pl.DataFrame({"key": problem["lake_keys"][table], **named_columns})
        frame.write_csv(directory / "lake" / f"t{table}.csv")
    command = (
        *(program, "correlate", directory / "table.csv", "--key", "key", "--target", "y"),
        *("--lake", directory / "lake", "--index", directory / "index", "--top", TOP_K),
        *("--output", directory / "enriched.csv", "--threads", 1, "--json"),
    )
    runs = [run_process(*command) for _ in range(6)]  # the first builds the index
    added = {column["column"].removeprefix("x") for column in runs[-1].parse_json()["columns"]}
    return min(run.cpu_seconds for run in runs), added


def estimate_kernel_seconds(program: Path, problem: Problem) -> float:
    """Extrapolate the kernel's CPU seconds for all tables from its time on the first."""
    row_by_key = {key: row for row, key in enumerate(problem["lake_keys"][0])}
    match = np.array([row_by_key.get(key, np.nan) for key in problem["keys"]])
    first_table = kernel.Problem(problem["target"], match, problem["lake"][0])
    seconds, _ = kernel.run_lakelift(get_binary_path("kernel", program), "spearman", first_table)
    return seconds * len(problem["lake"])


def run_peer(problem: Problem, directory: Path) -> dict[str, Any]:
    np.savez(directory / "problem.npz", **problem)
    python = install_python("cocoa", isolated=True)
    return run_process(
        python, ROOT / "bench" / "cocoa_peer.py", directory / "problem.npz"
    ).parse_json()


def measure_timings(program: Path) -> Iterator[tuple[str, Timing]]:
    for row_count in ROW_COUNTS:
        problem = generate_problem(row_count)
        with tempfile.TemporaryDirectory() as temp_dir:
            seconds, columns = run_lakelift(program, problem, Path(temp_dir))
            peer = run_peer(problem, Path(temp_dir))
        assert columns == set(peer["columns"]), (columns, peer["columns"])
        case = f"{len(problem['lake']):,} tables of {row_count:,} rows"
        yield "enrichment", Timing(case, seconds, peer["enrichment"])
        yield (
            "coefficients",
            Timing(case, estimate_kernel_seconds(program, problem), peer["coefficients"]),
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=BUILD / "lakelift")
    cases = measure_timings(parser.parse_args().program)
    print_timings("cocoa-system", (replace(t, case=f"{t.case}: {part}") for part, t in cases))


if __name__ == "__main__":
    main()
