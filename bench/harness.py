"""Shared by the benchmark scripts: running a process under measurement, and printing tables."""

import argparse
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
MB = 1_000_000
Result = TypeVar("Result")


@dataclass(frozen=True)
class RunResult:
    """The resource usage and standard output of one process."""

    seconds: float
    cpu_seconds: float
    peak_bytes: int  # peak RSS; at least this script's own RSS when it forked the process
    stdout: str

    def parse_json(self) -> dict[str, Any]:
        return dict(json.loads(self.stdout))


@dataclass(frozen=True)
class Timing:
    """The seconds that lakelift and a peer took for one case."""

    case: str
    lakelift_seconds: float
    peer_seconds: float
    scores: tuple[float, float] | None = None  # (lakelift, peer), if their results differ

    @property
    def speedup(self) -> float:
        return self.peer_seconds / self.lakelift_seconds


def run_process(*command: object, memory_limit: int | None = None) -> RunResult:
    """Run `command`, which must succeed. `memory_limit` is its RLIMIT_DATA, in bytes."""

    def set_memory_limit() -> None:
        if memory_limit:
            resource.setrlimit(resource.RLIMIT_DATA, (memory_limit, memory_limit))

    arguments = [str(argument) for argument in command]
    with tempfile.TemporaryFile("w+") as stdout_file, tempfile.TemporaryFile("w+") as stderr_file:
        start = time.perf_counter()
        process = subprocess.Popen(
            arguments,
            stdout=stdout_file,
            stderr=stderr_file,
            preexec_fn=set_memory_limit if memory_limit else None,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        stdout_file.seek(0)
        stderr_file.seek(0)
        if process.returncode != 0:
            raise SystemExit(
                f"{' '.join(arguments)} exited with {process.returncode}:\n{stderr_file.read()}"
            )
        return RunResult(
            seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, stdout_file.read()
        )


def get_median_run(repeat_count: int, run: Callable[[], RunResult]) -> RunResult:
    """Call `run` `repeat_count` times, and return the result with the median wall-clock time."""
    return sorted((run() for _ in range(repeat_count)), key=lambda result: result.seconds)[
        repeat_count // 2
    ]


def measure_mean_cpu_time(
    function: Callable[[], Result], min_seconds: float = 0.2
) -> tuple[float, Result]:
    """Call `function` for at least `min_seconds`; return its mean CPU seconds and first result."""
    start = time.process_time()
    results = [function()]
    while time.process_time() - start < min_seconds:
        results.append(function())
    return (time.process_time() - start) / len(results), results[0]


def get_binary_path(name: str, program: Path) -> Path:
    """Return the path of the C++ benchmark `name`, in the same build as `program`."""
    return program.parent / "bench" / f"{name}_bench"


def get_directory_size(directory: Path) -> int:
    # Path.rglob retains every path, which would raise the peak RSS of later child processes.
    walk = os.walk(directory)
    return sum(Path(parent, name).stat().st_size for parent, _, names in walk for name in names)


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], label_count: int = 1
) -> None:
    """Print a Markdown table row by row. Label columns align left, and the others right."""

    def print_row(cells: Iterable[object]) -> None:
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)

    print_row(header)
    print_row("---" if i < label_count else "---:" for i in range(len(header)))
    for row in rows:
        print_row(row)
    print()


def format_speedup(speedup: float) -> str:
    return f"{speedup:.1f}x" if speedup < 30 else f"{speedup:,.0f}x"


def print_timings(peer: str, timings: Iterable[Timing]) -> None:
    def format_row(timing: Timing) -> list[str]:
        milliseconds = (
            f"{1000 * seconds:,.1f}" for seconds in (timing.lakelift_seconds, timing.peer_seconds)
        )
        scores = " (scores {:.3f} and {:.3f})".format(*timing.scores) if timing.scores else ""
        return [timing.case + scores, *milliseconds, format_speedup(timing.speedup)]

    print_table(["Case", "lakelift, ms", f"{peer}, ms", "Speed-up"], map(format_row, timings))


def make_argument_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the lake's directory, and `--program` for another build of lakelift."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lake", type=Path, help="a directory of tables")
    parser.add_argument("--program", type=Path, default=BUILD / "lakelift")
    return parser
