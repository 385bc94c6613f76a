"""COCOA's experiments. COCOA is the real `correlate`, timed whole, from its start to its output.

Its baselines are Polars and scikit-learn on one thread, and start with the right tables in memory.
"""

import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import kernel  # before Polars, which it keeps to one thread
import numpy as np
import polars as pl
from harness import MB, get_directory_size, print_table, run_process
from papers_report import Config, Panel
from sklearn.ensemble import RandomForestRegressor

ROW_COUNT = 1000
KEY_COUNT = 250
COLUMNS_PER_TABLE = 5
TOP_K = 10
FOREST_INPUT_TOP_K = 100
SAFE_TUPLE_RATIO = 20  # Kumar et al.: a join with this many rows for each key is safe to skip


@dataclass(frozen=True)
class Enrichment:
    """An input table, and lake tables in descending order of key overlap with it."""

    program: Path
    directory: Path
    table: pl.DataFrame
    lake: list[pl.DataFrame]

    def passes_tuple_ratio_rule(self, table: pl.DataFrame) -> bool:
        return bool(ROW_COUNT / table["key"].n_unique() < SAFE_TUPLE_RATIO)

    def join_table(self, table: pl.DataFrame) -> pl.DataFrame:
        return self.table.join(table, on="key", how="left", maintain_order="left").drop("key")

    def run_correlate(self, table_count: int, *flags: object) -> float:
        return run_process(
            *(self.program, "correlate", self.directory / "table.csv", "--key", "key"),
            *("--lake", self.directory / "lake", "--index", self.directory / "index"),
            *("--target", "y", "--tables", table_count, "--min-match", 0, "--threads", 1, *flags),
        ).cpu_seconds

    def select_by_forest(self, columns: pl.DataFrame) -> pl.DataFrame:
        forest = RandomForestRegressor(max_features="sqrt", random_state=0)
        forest.fit(columns.fill_null(0).to_numpy(), self.table["y"].to_numpy())
        return columns[:, np.argsort(-forest.feature_importances_)[:TOP_K].tolist()]

    # Each method returns the CPU seconds that it spent in other processes.

    def run_cocoa(self, table_count: int) -> float:
        return self.run_correlate(table_count)

    def run_sbe(self, table_count: int) -> float:
        for table in self.lake[:table_count]:
            self.join_table(table).select(
                pl.corr(c, "y", method="spearman") for c in table.columns[1:]
            )
        return 0

    def run_tr(self, table_count: int) -> float:
        for table in filter(self.passes_tuple_ratio_rule, self.lake[:table_count]):
            self.join_table(table)
        return 0

    def run_tr_cocoa(self, table_count: int) -> float:
        # Here the tables that the rule drops are those of least overlap.
        return self.run_correlate(sum(map(self.passes_tuple_ratio_rule, self.lake[:table_count])))

    def run_rf(self, table_count: int) -> float:
        joined = [
            column for t in self.lake[:table_count] for column in self.join_table(t).drop("y")
        ]
        self.select_by_forest(pl.DataFrame(joined))
        return 0

    def run_cocoa_rf(self, table_count: int) -> float:
        output = self.directory / "enriched.parquet"
        seconds = self.run_correlate(table_count, "--top", FOREST_INPUT_TOP_K, "--output", output)
        self.select_by_forest(pl.read_parquet(output).drop("key", "y").cast(pl.Float64))
        return seconds


def generate_enrichment(config: Config, table_count: int) -> Enrichment:
    rng = np.random.default_rng(0)
    directory = config.temp_dir / "cocoa"
    (directory / "lake").mkdir(parents=True)
    keys = np.array([f"k{key:04}" for key in range(KEY_COUNT)])
    table = pl.DataFrame({"key": np.resize(keys, ROW_COUNT), "y": rng.random(ROW_COUNT)})
    table.write_csv(directory / "table.csv")
    lake = []
    for table_index, row_count in enumerate(np.linspace(KEY_COUNT, 10, table_count).astype(int)):
        columns = {
            f"x{table_index}_{i}": rng.random(row_count).round(4) for i in range(COLUMNS_PER_TABLE)
        }
        lake.append(pl.DataFrame({"key": rng.permutation(keys)[:row_count], **columns}))
        lake[-1].write_csv(directory / "lake" / f"t{table_index}.csv")
    enrichment = Enrichment(config.build / "lakelift", directory, table, lake)
    enrichment.run_correlate(1)  # builds the index
    return enrichment


def measure_cpu_seconds(method: Callable[[], float]) -> float:
    start = time.process_time()
    return method() + time.process_time() - start


def time_by_table_count(config: Config) -> Panel:
    counts = [10, 100] + [1000] * (not config.quick)
    enrichment = generate_enrichment(config, counts[-1])
    methods = {
        "COCOA": enrichment.run_cocoa,
        "SBE": enrichment.run_sbe,
        "TR": enrichment.run_tr,
        "TR+COCOA": enrichment.run_tr_cocoa,
        "RF": enrichment.run_rf,
        "COCOA+RF": enrichment.run_cocoa_rf,
    }
    seconds = {
        name: [measure_cpu_seconds(partial(m, k)) for k in counts] for name, m in methods.items()
    }
    print_table(
        ["CPU seconds, by k_t", *(f"{count:,}" for count in counts)],
        ([name, *(f"{value:.3f}" for value in row)] for name, row in seconds.items()),
    )
    lines = {name: (counts, row) for name, row in seconds.items()}
    return Panel("", lines, "tables (k_t)", "seconds", log_y=True)


def time_by_row_count(config: Config) -> Panel:
    counts = [1_000, 10_000, 100_000] + [1_000_000] * (not config.quick)
    program = config.build / "bench" / "kernel_bench"
    rows = [
        kernel.compare_with_polars(program, "spearman", kernel.generate_problem(count))
        for count in counts
    ]
    print_table(
        ["Rows", "COCOA, µs a column", "SBE", "Speed-up"],
        ([f"{count:,}", *row] for count, row in zip(counts, rows, strict=True)),
    )
    lines = {
        name: (counts, [float(row[i].replace(",", "")) for row in rows])
        for i, name in enumerate(["COCOA", "SBE"])
    }
    return Panel("", lines, "rows", "µs a column", log_y=True)


def run_cocoa_experiments(config: Config) -> None:
    """COCOA's Figures 6 and 7, time against k_t and rows, and the size of the index."""
    config.save_plot("cocoa", [time_by_table_count(config), time_by_row_count(config)])
    if config.lake:
        run_process(config.build / "lakelift", "index", config.lake, "--index", config.index)
        lake, index = get_directory_size(config.lake), get_directory_size(config.index)
        row = [f"{lake / MB:,.0f} MB", f"{index / MB:,.0f} MB", f"{index / lake:.0%}"]
        print_table(["Lake", "Index", "Share"], [row], label_count=0)
