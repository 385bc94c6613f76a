"""The benchmarks that all.py runs. Each yields (speed-up target's name, timing) pairs.

Each imports its own script, so that no peer is loaded into another's process.
"""

import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from harness import Timing, get_binary_path, run_process

Timings = Iterator[tuple[str, Timing]]


@dataclass(frozen=True)
class Config:
    program: Path
    lake: Path
    referee: Path


def time_kernel(config: Config) -> Timings:
    import kernel

    program = get_binary_path("kernel", config.program)
    for row_count in kernel.ROW_COUNTS:
        for shape, settings in kernel.DISTRIBUTIONS.items():
            seconds = kernel.measure_seconds_per_column(
                program, "spearman", kernel.generate_problem(row_count, **settings)
            )
            target_name = "spearman" if row_count <= 100_000 else "large spearman"
            yield target_name, Timing(f"{shape}, {row_count:,} rows", *seconds)
    for category_count in kernel.CATEGORY_COUNTS:
        problem = kernel.generate_problem(kernel.CATEGORICAL_ROW_COUNT, category_count)
        seconds = kernel.measure_seconds_per_column(program, "rank-biserial", problem)
        yield "rank-biserial", Timing(f"{category_count:,} categories", *seconds)


def time_cocoa(config: Config) -> Timings:
    import cocoa

    return cocoa.measure_timings(config.program)


def time_commands(config: Config) -> Timings:
    import commands

    return commands.measure_timings(config.program, config.lake, config.referee)


def time_learner(config: Config) -> Timings:
    import learner

    program = get_binary_path("learner", config.program)
    return (("learner", timing) for timing in learner.measure_timings(program, use_forest=False))


def time_forest(config: Config) -> Timings:
    import learner

    program = get_binary_path("learner", config.program)
    return (("forest", timing) for timing in learner.measure_timings(program, use_forest=True))


def time_apply(config: Config) -> Timings:
    import apply

    with tempfile.TemporaryDirectory() as temp_dir:
        directory = Path(temp_dir)
        apply.write_inputs(directory)
        files = (directory / "recipe.json", directory / "mine.csv", "--lake", directory / "lake")
        command = (config.program, "apply", *files, "--output", directory / "lakelift.csv")
        lakelift_seconds = min(run_process(*command).seconds for _ in range(3))
        peers = {"Polars": apply.apply_with_polars, "DuckDB": apply.apply_with_duckdb}
        for peer, apply_with_peer in peers.items():
            peer_seconds = apply.measure_min_seconds(partial(apply_with_peer, directory))
            yield "apply", Timing(peer, lakelift_seconds, peer_seconds)


BENCHMARKS: dict[str, Callable[[Config], Timings]] = {
    "kernel": time_kernel,
    "cocoa": time_cocoa,
    "commands": time_commands,
    "learner": time_learner,
    "forest": time_forest,
    "apply": time_apply,
}


def run_benchmark(name: str, config: Config) -> dict[str, list[Timing]]:
    results = defaultdict(list)
    for target_name, timing in BENCHMARKS[name](config):
        results[target_name].append(timing)
    return results
