"""METAM's experiments on time, with 200 rows and 1,000 queries of a trivial goal."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from harness import MB, get_median_run, print_table, run_process
from papers_planted import InstanceConfig, Outcomes, run_searches, select_strategies
from papers_report import QUERY_BUDGET, Config, Panel

ROW_COUNT = 200
COLUMNS_PER_TABLE = 1000  # in the lake of a million columns


def make_trivial_instances(candidate_count: int) -> InstanceConfig:
    return InstanceConfig(
        "trivial",
        count=1,
        planted_count=0,
        row_count=ROW_COUNT,
        irrelevant_count=candidate_count,
        erroneous_count=0,
    )


def report_search_times(title: str, sizes: list[int], results: list[Outcomes]) -> Panel:
    seconds = {name: [result[name][0].seconds for result in results] for name in results[0]}
    print_table(
        [f"CPU seconds of search, by {title}", *(f"{size:,}" for size in sizes)],
        ([name, *(f"{value:.3f}" for value in row)] for name, row in seconds.items()),
    )
    return Panel("", {name: (sizes, row) for name, row in seconds.items()}, title, "seconds", True)


def run_scale_experiment(config: Config) -> None:
    """Figure 6: the search's time against candidates and profiles."""
    counts = [1_000, 10_000, 100_000] + [1_000_000] * (not config.quick)
    profile_counts = [5, 10, 20, 40]
    by_candidate_count = [
        run_searches(
            config,
            make_trivial_instances(n),
            select_strategies("metam", "mw", "overlap", "uniform"),
        )
        for n in counts
    ]
    by_profile_count = [
        run_searches(
            config,
            make_trivial_instances(10_000),
            {
                n: replace(s, profiles=s.profiles.rjust(w, "r"))
                for n, s in select_strategies("metam", "mw").items()
            },
        )
        for w in profile_counts
    ]
    panels = [
        report_search_times("candidates", counts, by_candidate_count),
        report_search_times("profiles", profile_counts, by_profile_count),
    ]
    config.save_plot("scale", panels)


def write_wide_lake(directory: Path, table_count: int) -> None:
    """Write an input table and a lake of random numbers, as bytes: pandas would take minutes."""
    rng = np.random.default_rng(0)
    (directory / "lake").mkdir(parents=True)
    keys = [f"k{row:04}" for row in range(ROW_COUNT)]
    pd.DataFrame({"key": keys, "y": rng.random(ROW_COUNT)}).to_csv(directory / "t.csv", index=False)
    formatted_values = np.array([f",{tenths / 10}" for tenths in range(100)], dtype="S4")
    for table_index in range(table_count):
        header = ",".join(["key", *(f"x{table_index}_{i}" for i in range(COLUMNS_PER_TABLE))])
        cells = formatted_values[rng.integers(100, size=(ROW_COUNT, COLUMNS_PER_TABLE))]
        lines = (key.encode() + row.tobytes() for key, row in zip(keys, cells, strict=True))
        (directory / "lake" / f"t{table_index}.csv").write_bytes(
            b"\n".join([header.encode(), *lines, b""])
        )


def run_million_experiment(config: Config) -> None:
    """A million candidates in a lake on disk: METAM from start to end, against one `correlate`."""
    directory = config.temp_dir / "wide"
    write_wide_lake(directory, 100 if config.quick else 1000)
    lake, index, table = directory / "lake", directory / "index", directory / "t.csv"
    program = config.build / "lakelift"
    run_process(program, "index", lake, "--index", index)
    flags = ("--key", "key", "--target", "y", "--lake", lake, "--index", index, "--threads", 1)
    correlate = get_median_run(3, lambda: run_process(program, "correlate", table, *flags))
    benchmark_binary = config.build / "bench" / "papers_lake_bench"
    search = run_process(benchmark_binary, "trivial", "y", QUERY_BUDGET, lake, index, table)
    candidate_count, query_count, join_seconds, profile_seconds, search_seconds = map(
        float, search.stdout.split()
    )
    measurements = {
        "Candidates": f"{candidate_count:,.0f}",
        "Queries": f"{query_count:,.0f}",
        "Joining": f"{join_seconds:.1f} s",
        "Profiling": f"{profile_seconds:.1f} s",
        "Clustering and search": f"{search_seconds:.1f} s",
        "In all": f"{search.cpu_seconds:.1f} s",
        "`correlate`": f"{correlate.cpu_seconds:.2f} s",
        "Ratio": f"{search.cpu_seconds / correlate.cpu_seconds:.1f}",
        "Peak memory": f"{search.peak_bytes / MB:,.0f} MB",
    }
    print_table(list(measurements), [list(measurements.values())], label_count=0)
