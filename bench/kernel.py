"""Time lakelift's correlation kernels against Polars, on one thread each and generated tables.

A lake table of 20 columns, in shuffled order, joins nine in ten of a target's rows. Each side ranks
the target over those rows and finds every column's coefficient; the two must agree to 1e-9.
lakelift starts from what a query has: the order indexes and the list of matching rows. Polars
starts from the table already joined, and the fastest formulation counts. Times are CPU time.
"""

import argparse
import os
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

os.environ["POLARS_MAX_THREADS"] = "1"  # read when Polars is imported

import numpy as np
import polars as pl
from harness import BUILD, measure_mean_cpu_time, print_table

Array = Any
Implementation = Callable[[], Array]
COLUMNS = [f"x{i}" for i in range(20)]
MATCH_RATE = 0.9
ROW_COUNTS = (200, 2_000, 20_000, 100_000, 1_000_000)
CATEGORY_COUNTS = (10, 100, 1_000, 10_000)
CATEGORICAL_ROW_COUNT = 100_000
DISTRIBUTIONS: dict[str, dict[str, Any]] = {
    "no ties": {},
    "100 values": {"distinct_count": 100},
    "10% gaps": {"missing_fraction": 0.1},
    "keys repeat": {"has_duplicate_keys": True},
}


@dataclass
class Problem:
    target: Array
    match: Array  # the lake row of each of the target's rows, or NaN
    lake: Array  # shape (columns, rows)

    def to_joined_frame(self) -> pl.DataFrame:
        is_matched = ~np.isnan(self.match)
        columns = dict(zip(COLUMNS, self.lake[:, self.match[is_matched].astype(int)], strict=True))
        return pl.DataFrame({"target": self.target[is_matched], **columns}, nan_to_null=True)


def generate_problem(
    row_count: int,
    distinct_count: int = 0,
    missing_fraction: float = 0,
    has_duplicate_keys: bool = False,
) -> Problem:
    """Generate columns weakly correlated with the target, with at most `distinct_count` values."""
    rng = np.random.default_rng(0)
    latent = rng.random(row_count)
    lake = 0.2 * latent + 0.8 * rng.random((len(COLUMNS), row_count))
    if distinct_count:
        lake = np.floor(lake * distinct_count)
    lake[rng.random(lake.shape) < missing_fraction] = np.nan
    match = rng.choice(row_count, row_count, replace=has_duplicate_keys)
    return Problem(latent[match], np.where(rng.random(row_count) < MATCH_RATE, match, np.nan), lake)


def make_spearman_variants(frame: pl.DataFrame) -> list[Implementation]:
    pairwise = [pl.corr(c, "target", method="spearman") for c in COLUMNS]
    if any(frame.null_count().row(0)):
        return [lambda: frame.select(pairwise).row(0)]
    # With no missing values, one ranking of the target serves every column.
    shared = [pl.corr(c, "target") for c in COLUMNS]
    return [
        lambda: frame.select(pairwise).row(0),
        lambda: frame.lazy().select(pl.all().rank()).select(shared).collect().row(0),
    ]


def make_rank_biserial_variants(frame: pl.DataFrame) -> list[Implementation]:
    row_count = frame.height
    count = pl.col("count").cast(pl.Float64)
    score = pl.col("target") / (count * (row_count - count) / row_count).sqrt()

    def compute_by_group(encoded: pl.DataFrame) -> Array:
        ranked = encoded.with_columns(pl.col("target").rank() - (row_count + 1) / 2)
        queries = [
            ranked.lazy()
            .group_by(c)
            .agg(pl.col("target").sum(), count=pl.len())
            .select(score.get(score.abs().arg_max()))
            for c in COLUMNS
        ]
        rank_sum_of_squares = ranked["target"].dot(ranked["target"])
        return np.array([best.item() for best in pl.collect_all(queries)]) / np.sqrt(
            rank_sum_of_squares
        )

    # The categories are encoded beforehand, as integers or as an Enum.
    numbers = frame.with_columns(pl.col(COLUMNS).cast(pl.UInt32))
    names = pl.Enum([str(i) for i in range(max(numbers.select(COLUMNS).max().row(0)) + 1)])
    enums = numbers.with_columns(pl.col(COLUMNS).cast(pl.String).cast(names))
    return [lambda: compute_by_group(numbers), lambda: compute_by_group(enums)]


def run_lakelift(program: Path, kernel: str, problem: Problem) -> tuple[float, Array]:
    process = subprocess.run(
        [program, kernel, str(len(problem.target))],
        input=np.vstack([problem.target, problem.match, problem.lake]).tobytes(),
        stdout=subprocess.PIPE,
        check=True,
    )
    milliseconds, *coefficients = map(float, process.stdout.split())
    return milliseconds / 1000, coefficients


def measure_seconds_per_column(program: Path, kernel: str, problem: Problem) -> tuple[float, float]:
    """Return (lakelift, Polars) seconds per column: the minimum of interleaved runs, if short."""
    make_variants = make_spearman_variants if kernel == "spearman" else make_rank_biserial_variants
    variants = make_variants(problem.to_joined_frame())
    lakelift_seconds, peer_seconds = [], []
    for _ in range(5 if len(problem.target) <= 100_000 else 1):
        seconds, coefficients = run_lakelift(program, kernel, problem)
        lakelift_seconds.append(seconds)
        for seconds, expected in map(measure_mean_cpu_time, variants):
            np.testing.assert_allclose(coefficients, expected, rtol=0, atol=1e-9)
            peer_seconds.append(seconds)
    return min(lakelift_seconds) / len(COLUMNS), min(peer_seconds) / len(COLUMNS)


def compare_with_polars(program: Path, kernel: str, problem: Problem) -> list[str]:
    """Return each side's microseconds per column, and their ratio, as table cells."""
    lakelift_seconds, peer_seconds = measure_seconds_per_column(program, kernel, problem)
    return [
        f"{lakelift_seconds * 1e6:,.2f}",
        f"{peer_seconds * 1e6:,.1f}",
        f"{peer_seconds / lakelift_seconds:.1f}x",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="*", default=ROW_COUNTS)
    parser.add_argument("--categories", type=int, nargs="*", default=CATEGORY_COUNTS)
    parser.add_argument("--program", type=Path, default=BUILD / "bench" / "kernel_bench")
    options = parser.parse_args()

    metric_headers = ["µs a column", f"Polars {pl.__version__}", "Speed-up"]
    compare = partial(compare_with_polars, options.program)
    numeric = (
        [f"{row_count:,}", shape, *compare("spearman", generate_problem(row_count, **settings))]
        for row_count in options.rows
        for shape, settings in DISTRIBUTIONS.items()
    )
    print_table(["Spearman: rows", "Data", *metric_headers], numeric, label_count=2)
    categorical = (
        [f"{count:,}", *compare("rank-biserial", generate_problem(CATEGORICAL_ROW_COUNT, count))]
        for count in options.categories
    )
    print_table(
        [f"Rank-biserial on {CATEGORICAL_ROW_COUNT:,} rows: categories", *metric_headers],
        categorical,
    )


if __name__ == "__main__":
    main()
