"""Time every command, goal, kind of join, format and shape of key as the input table grows.

Each case runs on 100 rows, on a tenth of --rows and on --rows, with a warm index. The largest runs
again on one thread, and from Python on a Polars frame. A case fails if, on runs of a second or
more, ten times the rows cost over 15 times the time or 10 times the memory, or two threads give
under 1.7 times one.
"""

import argparse
import json
import re
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from harness import BUILD, MB, RunResult, print_table, run_process

# Run in a subprocess, since a child's peak RSS is never less than its parent's.
PYTHON_CALL = """
import json, sys, time
package, directory, command, keywords = sys.argv[1:]
sys.path.insert(0, package)
import lakelift, polars
frame = polars.read_ipc(directory + "/frame.arrow", memory_map=False)
lake = lakelift.Lake(directory + "/lake", index=directory + "/index", threads=2)
recipe = [directory + "/recipe.json"] if command == "apply" else []
start = time.perf_counter()
getattr(lake, command)(*recipe, frame, **json.loads(keywords))
print(time.perf_counter() - start)
"""

Flags = dict[str, object]
TARGET: Flags = {"target": "y"}
KEYED: Flags = {"key": "code", "target": "y"}
GOALS: dict[str, tuple[str, Flags]] = {
    "classification": ("labelled", TARGET),
    "--sensitive": ("labelled", TARGET | {"sensitive": "region"}),
    "what-if": ("plain", TARGET | {"goal": "what-if"}),
    "how-to": ("plain", TARGET | {"goal": "how-to"}),
    "clustering": ("clustered", {"goal": "clustering", "clusters": 3}),
    "linking": ("linked", {"goal": "linking", "link": "town", "entities": "{}/entities.csv"}),
    "--command": ("plain", {"command": "wc -c <", "max_queries": 9}),
    "--unions": ("unions", TARGET | {"unions": True}),
}
JOIN_KINDS = "composite multi_hop aggregate long wide date as_of nearest fuzzy nested"
KEY_DISTRIBUTIONS = "long_keys skewed same unique unique_ids"
FORMATS = "tsv quoted.csv csv.gz parquet json jsonl xlsx"
MAX_SHEET_ROWS = 1_000_000  # just under Excel's limit


@dataclass(frozen=True)
class Case:
    name: str
    command: str
    workload: str = "plain"  # see width_inputs.py
    flags: Flags = field(default_factory=dict)
    input_format: str = "csv"
    output_format: str = "csv"  # for apply


def list_cases() -> Iterator[Case]:
    yield Case("joins", "joins")
    yield Case("correlate", "correlate", flags=KEYED)
    yield Case("discover", "discover", flags=TARGET)
    yield Case("apply", "apply")
    for name, (workload, flags) in GOALS.items():
        yield Case(f"discover {name}", "discover", workload, flags)
    for kind in JOIN_KINDS.split():
        yield Case(f"discover, {kind} join", "discover", kind, TARGET)
        yield Case(f"apply, {kind} join", "apply", kind)
    for distribution in KEY_DISTRIBUTIONS.split():
        for command, flags in (
            ("joins", {}),
            ("correlate", KEYED),
            ("discover", TARGET),
            ("apply", {}),
        ):
            yield Case(f"{command}, keys: {distribution}", command, distribution, flags)
    for name in FORMATS.split():
        yield Case(f"apply, {name} to csv", "apply", input_format=name)
    for input_format, output_format in ("csv", "tsv"), ("csv", "parquet"), ("parquet", "parquet"):
        yield Case(
            f"apply, {input_format} to {output_format}",
            "apply",
            input_format=input_format,
            output_format=output_format,
        )


class CaseRunner:
    """Runs one case at one size. The constructor writes its inputs, unless they exist."""

    def __init__(self, case: Case, row_count: int, root: Path, program: Path) -> None:
        self.case, self.program = case, program
        self.directory = root / f"{case.workload}-{row_count}"
        self.table = self.directory / f"mine.{case.input_format}"
        self.flags = {
            name: value.format(self.directory) if isinstance(value, str) else value
            for name, value in case.flags.items()
        }
        if not self.table.exists():
            script = Path(__file__).with_name("width_inputs.py")
            run_process(
                sys.executable, script, case.workload, row_count, case.input_format, self.directory
            )
        run_process(program, "index", self.directory / "lake", "--index", self.directory / "index")

    def run_lakelift(self, *arguments: object) -> RunResult:
        lake = ("--lake", self.directory / "lake", "--index", self.directory / "index")
        return run_process(self.program, *arguments, *lake, "--json")

    def ensure_recipe(self) -> Path:
        path = self.directory / "recipe.json"
        if not path.exists():
            discovery = self.run_lakelift("discover", self.table, "--target", "y", "--recipe", path)
            if not discovery.parse_json()["columns"]:
                path.unlink()
                raise SystemExit(f"{self.case.name}: discover did not find the planted column")
        return path

    def run_case(self, thread_count: int = 2) -> RunResult:
        arguments: list[object] = [self.table, "--threads", thread_count]
        for name, value in self.flags.items():
            arguments += ["--" + name.replace("_", "-"), *([] if value is True else [value])]
        output = self.directory / f"out.{self.case.output_format}"
        if self.case.command == "apply":
            arguments = [self.directory / "recipe.json", *arguments, "--output", output]
        result = self.run_lakelift(self.case.command, *arguments)
        output.unlink(missing_ok=True)
        return result

    def measure_python_seconds(self) -> float:
        package = self.program.parent / "wheel" / "platlib"
        arguments = (package, self.directory, self.case.command, json.dumps(self.flags))
        return float(run_process(sys.executable, "-c", PYTHON_CALL, *arguments).stdout)


def prepare_runners(case: Case, row_count: int, root: Path, program: Path) -> list[CaseRunner]:
    row_count = min(row_count, MAX_SHEET_ROWS) if case.input_format == "xlsx" else row_count
    runners = [CaseRunner(case, size, root, program) for size in (100, row_count // 10, row_count)]
    if case.command == "apply":
        recipe = runners[1].ensure_recipe().read_text()
        for runner in runners:
            (runner.directory / "recipe.json").write_text(recipe)
    return runners


def measure_case(
    case: Case, runners: list[CaseRunner], repeat_count: int, includes_python: bool
) -> list[str]:
    runs = [*(partial(runner.run_case, 2) for runner in runners), partial(runners[-1].run_case, 1)]
    # Interleaved, so that background load affects all of them equally.
    rounds = [[run() for run in runs] for _ in range(repeat_count)]
    tiny, small, large, single_thread = (
        min(attempts, key=lambda run: run.seconds) for attempts in zip(*rounds, strict=True)
    )
    time_ratio = large.seconds / small.seconds
    memory_ratio = large.peak_bytes / small.peak_bytes
    thread_speedup = single_thread.seconds / large.seconds

    def format_ratio(ratio: float, is_within_limit: bool, run: RunResult) -> str:
        return f"{ratio:.2f}" if is_within_limit or run.seconds < 1 else f"**{ratio:.2f}**"

    from_frame = includes_python and case.input_format == case.output_format == "csv"
    return [
        case.name,
        *(f"{1000 * run.seconds:,.0f}" for run in (tiny, small, large)),
        f"{large.peak_bytes / MB:,.0f}",
        format_ratio(time_ratio, time_ratio <= 15, large),
        format_ratio(memory_ratio, memory_ratio <= 10, large),
        format_ratio(thread_speedup, thread_speedup >= 1.7, single_thread),
        f"{1000 * runners[-1].measure_python_seconds():,.0f}" if from_frame else "",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--repeats", type=int, default=3, help="the best of these is shown")
    parser.add_argument("--keep", type=Path, help="a directory that caches the inputs")
    parser.add_argument("--prepare", action="store_true", help="only write the inputs")
    parser.add_argument("--no-python", action="store_true")
    parser.add_argument("--program", type=Path, default=BUILD / "lakelift")
    options = parser.parse_args()

    def measure_rows(root: Path) -> Iterator[list[str]]:
        for case in list_cases():
            if not re.search(options.only, case.name):
                continue
            runners = prepare_runners(case, options.rows, root, options.program)
            if not options.prepare:
                yield measure_case(case, runners, options.repeats, not options.no_python)

    size_headers = [
        f"ms, {row_count:,} rows" for row_count in (100, options.rows // 10, options.rows)
    ]
    ratio_headers = ["Growth in time", "In memory", "Gain from two threads"]
    with tempfile.TemporaryDirectory() as temp_dir:
        header = ["Case", *size_headers, "MB", *ratio_headers, "ms from Python"]
        print_table(header, measure_rows(options.keep or Path(temp_dir)))


if __name__ == "__main__":
    main()
