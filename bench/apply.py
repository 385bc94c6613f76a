"""Time `apply` of ten columns to a million rows against the same joins in DuckDB and in Polars.

All three go from CSV files to a CSV file, on every core. Only lakelift's time includes starting
its process, and only it normalises keys.
"""

import json
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from harness import BUILD, print_table, run_process

ROW_COUNT = 1_000_000
# For each table: its key column, the number of keys, and the number of rows per key.
TABLES = {
    "stores": ("store", 3_000, 1),
    "products": ("product", 50_000, 1),
    "cities": ("city", 800, 1),
    "reviews": ("product", 50_000, 6),
    "visits": ("store", 3_000, 50),
}


def format_keys(key: str, numbers: np.ndarray) -> pl.Series:
    return pl.select(pl.format(key[0] + "{}", pl.lit(pl.Series(numbers))).alias(key)).to_series()


def write_inputs(directory: Path) -> None:
    rng = np.random.default_rng(0)
    (directory / "lake").mkdir()
    columns = []
    for name, (key, key_count, rows_per_key) in TABLES.items():
        numbers = rng.permutation(np.repeat(np.arange(key_count), rows_per_key))
        values = {f"{name}_{c}": rng.normal(size=len(numbers)).round(3) for c in "ab"}
        table = pl.DataFrame({key: format_keys(key, numbers), **values})
        table.write_csv(directory / "lake" / f"{name}.csv")
        join = {"table": f"{name}.csv", "keys": [{"left": key, "right": key, "form": "loose"}]}
        plan = {"joins": [join], "type": "number", "aggregate": "mean", "match_rate": 1}
        columns += [{"name": column, "column": column, **plan} for column in values]
    recipe = {"format": "lakelift-recipe", "version": 1, "columns": columns}
    (directory / "recipe.json").write_text(json.dumps(recipe))
    input_keys = {
        key: format_keys(key, rng.integers(0, key_count, ROW_COUNT))
        for key, key_count, _ in TABLES.values()
    }
    pl.DataFrame({**input_keys, "price": rng.normal(size=ROW_COUNT).round(2)}).write_csv(
        directory / "mine.csv"
    )


def apply_with_lakelift(directory: Path) -> None:
    files = (directory / "recipe.json", directory / "mine.csv", "--lake", directory / "lake")
    run_process(BUILD / "lakelift", "apply", *files, "--output", directory / "lakelift.csv")


def apply_with_polars(directory: Path) -> None:
    rows = pl.scan_csv(directory / "mine.csv")
    for name, (key, _, rows_per_key) in TABLES.items():
        table = pl.scan_csv(directory / "lake" / f"{name}.csv")
        per_key = table.group_by(key).mean() if rows_per_key > 1 else table
        rows = rows.join(per_key, on=key, how="left", maintain_order="left")
    rows.sink_csv(directory / "polars.csv")


def apply_with_duckdb(directory: Path) -> None:
    joins = " ".join(
        f"LEFT JOIN (SELECT {key}, avg({name}_a) {name}_a, avg({name}_b) {name}_b"
        f" FROM '{directory}/lake/{name}.csv' GROUP BY 1) USING ({key})"
        for name, (key, _, _) in TABLES.items()
    )
    input_query = f"(SELECT *, row_number() OVER () AS row_index FROM '{directory}/mine.csv')"
    query = f"SELECT * EXCLUDE row_index FROM {input_query} {joins} ORDER BY row_index"
    duckdb.sql(f"COPY ({query}) TO '{directory}/duckdb.csv'")


def measure_min_seconds(function: Callable[[], None]) -> float:
    def measure_seconds() -> float:
        start = time.perf_counter()
        function()
        return time.perf_counter() - start

    return min(measure_seconds() for _ in range(3))


def main() -> None:
    tools = {
        "lakelift": apply_with_lakelift,
        "Polars": apply_with_polars,
        "DuckDB": apply_with_duckdb,
    }
    with tempfile.TemporaryDirectory() as temp_dir:
        directory = Path(temp_dir)
        write_inputs(directory)
        seconds = {
            name: measure_min_seconds(partial(tool, directory)) for name, tool in tools.items()
        }
        outputs = [
            pl.read_csv(directory / f"{name.lower()}.csv")[:, 3:].to_numpy() for name in tools
        ]
    for peer_output in outputs[1:]:
        np.testing.assert_allclose(outputs[0], peer_output, atol=1e-12)
    print_table(
        ("Tool", "Seconds", "lakelift is faster by"),
        ((name, f"{s:.2f}", f"{s / seconds['lakelift']:.1f}x") for name, s in seconds.items()),
    )


if __name__ == "__main__":
    main()
