"""Time lakelift's commands against peers written in Polars, on real tasks, in one run.

REFEREE is a directory with peers.py, task.py and tasks/. Times are wall-clock, on every core.

  index           a cold `index`, against the peers' loading of the lake
  discover        with defaults, against that loading and `top-importance`
  candidates      finding those of every kind of join, against `join-all`
  exact discover  with `--key K --joins exact`, against six runs of `top-importance`
  correlate       the whole process, against `top-correlated`
  open correlate  the same, once the index is open
"""

import importlib
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from harness import (
    RunResult,
    Timing,
    format_speedup,
    get_binary_path,
    get_median_run,
    make_argument_parser,
    print_table,
    run_process,
)
from tasks import Task, load_tasks

# One run for the result, and five for the hold-out folds.
PEER_RUNS_PER_HOLDOUT = 6


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def has_rankable_target(task: Task) -> bool:
    """Return whether `correlate` accepts the target: numbers, or text with at most two values."""
    values = task.table[task.target]
    values = values[values != ""]
    return bool(values.nunique() <= 2 or pd.to_numeric(values, errors="coerce").notna().all())


class CommandBenchmark:
    def __init__(self, program: Path, lake: Path, referee: Path, temp_dir: Path) -> None:
        sys.path.append(str(referee))
        self.peers: Any = importlib.import_module("peers")
        self.program, self.lake, self.referee, self.temp_dir = program, lake, referee, temp_dir
        self.index = temp_dir / "index"
        self.cold_index_seconds = run_process(program, "index", lake, "--index", self.index).seconds
        self.peer_load_seconds = measure_seconds(partial(self.peers.load, lake))

    def run_command(
        self, command: str, table: Path, *flags: object, repeat_count: int = 1
    ) -> RunResult:
        lake_flags = ("--lake", self.lake, "--index", self.index)
        return get_median_run(
            repeat_count, partial(run_process, self.program, command, table, *lake_flags, *flags)
        )

    def time_task(self, task: Task) -> Iterator[tuple[str, float, float]]:
        """Yield (workload, lakelift's seconds, the peer's seconds) for `task`."""
        peer_task = self.peers.Task.load(self.referee / "tasks" / task.name)
        train = peer_task.train_rows(0)
        table = self.temp_dir / "table.csv"
        train_targets = task.table[task.target].where(train, "")
        task.table.assign(**{task.target: train_targets}).to_csv(table, index=False)

        def time_peer(name: str) -> float:
            function = partial(
                self.peers.METHODS[name], self.peers.load(self.lake), peer_task, train
            )
            return min(measure_seconds(function), measure_seconds(function))

        importance_seconds = time_peer("top-importance")
        correlated_seconds = time_peer("top-correlated")
        default_run = self.run_command("discover", table, *task.make_flags())
        yield "discover", default_run.seconds, self.peer_load_seconds + importance_seconds

        key = task.spec["reference"][0]["left_on"][0]
        is_exact = task.spec["reference"][0].get("match") != "nearest"
        exclude_flags = [
            argument for glob in task.spec["exclude"] for argument in ("--exclude", glob)
        ]
        binary = get_binary_path("steps", self.program)
        steps = run_process(
            *(binary, self.lake, self.index, table, task.target, key),
            *(task.spec["group"] or "", *task.spec["exclude"]),
        )
        candidate_seconds, correlate_seconds = (float(ms) / 1000 for ms in steps.stdout.split())
        yield "candidates", candidate_seconds, time_peer("join-all")
        if not is_exact:
            return
        exact_run = self.run_command(
            "discover", table, *task.make_flags(), "--key", key, "--joins", "exact"
        )
        yield "exact discover", exact_run.seconds, PEER_RUNS_PER_HOLDOUT * importance_seconds
        if not has_rankable_target(task):
            return
        flags = ("--key", key, "--target", task.target, *exclude_flags)
        correlate_run = self.run_command("correlate", table, *flags, repeat_count=3)
        yield "correlate", correlate_run.seconds, correlated_seconds
        yield "open correlate", correlate_seconds, correlated_seconds


def measure_timings(program: Path, lake: Path, referee: Path) -> Iterator[tuple[str, Timing]]:
    with tempfile.TemporaryDirectory() as temp_dir:
        benchmark = CommandBenchmark(program, lake, referee, Path(temp_dir))
        yield "index", Timing("the lake", benchmark.cold_index_seconds, benchmark.peer_load_seconds)
        for task in load_tasks(referee / "tasks"):
            for workload, lakelift_seconds, peer_seconds in benchmark.time_task(task):
                yield workload, Timing(task.name, lakelift_seconds, peer_seconds)


def format_summary_row(workload: str, results: list[Timing]) -> list[str]:
    worst = min(results, key=lambda timing: timing.speedup)
    lakelift_seconds = statistics.geometric_mean(timing.lakelift_seconds for timing in results)
    peer_seconds = statistics.geometric_mean(timing.peer_seconds for timing in results)
    milliseconds = (f"{1000 * seconds:,.0f}" for seconds in (lakelift_seconds, peer_seconds))
    return [
        workload,
        *milliseconds,
        format_speedup(peer_seconds / lakelift_seconds),
        f"{format_speedup(worst.speedup)} ({worst.case})",
    ]


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("referee", type=Path, metavar="REFEREE")
    options = parser.parse_args()
    results = defaultdict(list)
    for workload, timing in measure_timings(options.program, options.lake, options.referee):
        results[workload].append(timing)
        seconds = f"{timing.lakelift_seconds:.3f} s, {timing.peer_seconds:.3f} s"
        print(f"{timing.case}: {workload}: {seconds}", file=sys.stderr)
    header = ("Work", "lakelift, ms", "Peer, ms", "Speed-up", "Worst task")
    print_table(
        header, (format_summary_row(workload, cases) for workload, cases in results.items())
    )


if __name__ == "__main__":
    main()
