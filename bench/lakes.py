"""Time `index`, `joins`, `correlate` and `discover` on generated lakes of extreme shapes.

tiny     100,000 tables like those of the web      million  1,000,000 of them (6 GB of space)
huge     three files of 2,000,000 rows             single   one file of 5,000,000 rows
wide     one table of 10,000 columns               csv, csv.gz, tsv, parquet, json, jsonl, xlsx
                                                            1,000 tables of 1,000 rows

Each is compared with a lake of a tenth of its size, and is also timed on one thread. Every
search must find the column that was planted. A search is the better of two runs. The files are
in the page cache when they are indexed, except for `million`: so many may not stay there, so it and
its tenth are both read from the disk.
"""

import argparse
import dataclasses
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import BUILD, MB, RunResult, get_directory_size, print_table, run_process

FORMATS = ("csv", "csv.gz", "tsv", "parquet", "json", "jsonl", "xlsx")
# The shape and the size of each lake.
CASES = {
    "tiny": ("tiny", 100_000),
    "huge": ("huge", 2_000_000),
    "single": ("single", 5_000_000),
    "wide": ("wide", 10_000),
    **{extension: (extension, 1_000) for extension in FORMATS},
    "million": ("tiny", 1_000_000),
}
SEARCHES = {
    "joins": {},
    "correlate": {"key": "name", "target": "y"},
    "discover": {"target": "y"},
}
# lakelift rehashes a file at each refresh until its timestamps are this old.
RECENT_MTIME_SECONDS = 3

PYTHON_CALL = """
import sys, time
sys.path.insert(0, {package!r})
import lakelift, polars
lake, frame = lakelift.Lake({lake!r}, index={index!r}), polars.read_csv({table!r})
start = time.perf_counter()
lake.{job}({arguments})
print(time.perf_counter() - start)
"""


class GeneratedLake:
    """A generated lake, with its index and input table."""

    def __init__(self, build: Path, temp_dir: Path, shape: str, size: int) -> None:
        self.build = build
        directory = temp_dir / f"{shape}-{size}"
        self.lake, self.index = directory / "lake", directory / "index"
        self.table = directory / "mine.csv"
        if not directory.exists():
            # In a subprocess, so that its memory is not counted in any command's peak RSS.
            script = Path(__file__).with_name("lake_shapes.py")
            subprocess.run([sys.executable, script, shape, str(size), directory], check=True)
            time.sleep(RECENT_MTIME_SECONDS)

    def prepare_page_cache(self, *, is_warm: bool) -> None:
        for directory, _, names in os.walk(self.lake):
            for name in names:
                with Path(directory, name).open("rb", buffering=0) as file:
                    while is_warm and file.read(MB):
                        pass
                    if not is_warm:
                        os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)

    def run_command(self, thread_count: int, *arguments: object) -> RunResult:
        thread_flags = ["--threads", thread_count] if thread_count else []
        flags = ["--index", self.index, "--json", *thread_flags]
        return run_process(self.build / "lakelift", *arguments, *flags)

    def run_best_of_two(self, thread_count: int, *arguments: object) -> RunResult:
        return min(
            (self.run_command(thread_count, *arguments) for _ in range(2)),
            key=lambda run: run.seconds,
        )

    def build_cold_index(self, thread_count: int) -> RunResult:
        shutil.rmtree(self.index, ignore_errors=True)
        run = self.run_command(thread_count, "index", self.lake)
        if run.parse_json()["skipped"]:
            raise SystemExit(f"files were skipped: {run.stdout}")
        return run

    def run_search(self, job: str, thread_count: int) -> RunResult:
        flags = (
            argument for name, value in SEARCHES[job].items() for argument in (f"--{name}", value)
        )
        run = self.run_best_of_two(thread_count, job, self.table, "--lake", self.lake, *flags)
        result = run.parse_json()
        if not (result.get("joins") or any(c["column"] == "signal" for c in result["columns"])):
            raise SystemExit(f"{job} missed the planted column: {run.stdout}")
        return dataclasses.replace(run, stdout="")

    def run_all_jobs(self, thread_count: int = 0) -> dict[str, RunResult]:
        runs = {"index": self.build_cold_index(thread_count)}
        runs["refresh"] = self.run_best_of_two(thread_count, "index", self.lake)
        return runs | {job: self.run_search(job, thread_count) for job in SEARCHES}

    def measure_python_seconds(self, job: str) -> float:
        if job == "index":
            shutil.rmtree(self.index)
        code = PYTHON_CALL.format(
            package=str(self.build / "wheel" / "platlib"),
            lake=str(self.lake),
            index=str(self.index),
            table=str(self.table),
            job=job if job in SEARCHES else "index",
            arguments=f"frame, **{SEARCHES[job]}" if job in SEARCHES else "",
        )
        return float(run_process(sys.executable, "-c", code).stdout)


def measure_case(
    case: str, small_lake: GeneratedLake, full_lake: GeneratedLake, options: argparse.Namespace
) -> Iterator[list[str]]:
    small_lake.prepare_page_cache(is_warm=case != "million")
    small_runs = small_lake.run_all_jobs()
    single_thread_runs = None
    if not options.quick:
        full_lake.prepare_page_cache(is_warm=case != "million")
        single_thread_runs = full_lake.run_all_jobs(thread_count=1)
    full_lake.prepare_page_cache(is_warm=case != "million")
    for job, run in full_lake.run_all_jobs().items():
        yield [
            case,
            job,
            f"{run.seconds:.2f}",
            f"{run.cpu_seconds:.2f}",
            f"{run.peak_bytes / MB:,.0f}",
            f"{run.seconds / small_runs[job].seconds:.1f}",
            f"{run.peak_bytes / small_runs[job].peak_bytes:.1f}",
            f"{single_thread_runs[job].seconds / run.seconds:.2f}" if single_thread_runs else "",
            "" if options.quick else f"{full_lake.measure_python_seconds(job):.2f}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    default_cases = [case for case in CASES if case != "million"]
    parser.add_argument("--cases", nargs="+", choices=CASES, default=default_cases)
    parser.add_argument("--quick", action="store_true", help="leave out Python and one thread")
    parser.add_argument("--build", type=Path, default=BUILD, help="another build of lakelift")
    parser.add_argument("--keep", type=Path, help="a directory that caches the lakes")
    options = parser.parse_args()
    sizes = []

    def measure_rows() -> Iterator[list[str]]:
        for case in options.cases:
            shape, size = CASES[case]
            with tempfile.TemporaryDirectory() as temp_dir:
                directory = options.keep or Path(temp_dir)
                small_lake, full_lake = (
                    GeneratedLake(options.build, directory, shape, n) for n in (size // 10, size)
                )
                yield from measure_case(case, small_lake, full_lake, options)
                byte_counts = map(get_directory_size, (full_lake.lake, full_lake.index))
                sizes.append([case, *(f"{count / MB:,.0f}" for count in byte_counts)])

    cost_headers = ["s", "CPU s", "MB"]
    ratio_headers = ["Time against a tenth", "Memory against a tenth", "Speed against one thread"]
    header = ["Lake", "Job", *cost_headers, *ratio_headers, "From Python, s"]
    print_table(header, measure_rows(), label_count=2)
    print_table(["Lake", "Its files, MB", "Its index, MB"], sizes)


if __name__ == "__main__":
    main()
