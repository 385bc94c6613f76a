"""Measure the index: its cost on a lake, how that grows with the lake, and a file beyond memory.

lake   builds the index, refreshes it unchanged, and compares its size with the lake's
scale  builds it for ten copies of the lake, each with other contents (needs 20 times its space)
large  indexes a generated 4 GB CSV with the process's data capped at 1 GB (needs 10 GB of space)

Files are in the page cache when they are timed; "cold" means that there is no index yet.
"""

import random
import shutil
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from harness import (
    MB,
    RunResult,
    get_directory_size,
    get_median_run,
    make_argument_parser,
    print_table,
    run_process,
)

Row = tuple[str, str, str]
COPY_COUNT = 10
LARGE_FILE_BYTES = 4_000 * MB
MEMORY_LIMIT_BYTES = 1_000 * MB
# lakelift rehashes a file at each refresh until its timestamps are this old.
RECENT_MTIME_SECONDS = 3


class IndexBenchmark:
    def __init__(self, program: Path, lake: Path, temp_dir: Path, repeat_count: int) -> None:
        self.program, self.lake, self.temp_dir = program, lake, temp_dir
        self.repeat_count = repeat_count
        self.index = temp_dir / "index"

    def refresh_index(self, lake: Path, memory_limit: int | None = None) -> RunResult:
        command = (self.program, "index", lake, "--index", self.index, "--json")
        return run_process(*command, memory_limit=memory_limit)

    def build_index(self, lake: Path, memory_limit: int | None = None) -> RunResult:
        shutil.rmtree(self.index, ignore_errors=True)
        return self.refresh_index(lake, memory_limit)


def format_cost(run: RunResult) -> str:
    return f"{run.seconds:.3g} s, {run.cpu_seconds:.3g} s of CPU"


def format_ratios(run: RunResult, base: RunResult, format_spec: str) -> str:
    wall, cpu = run.seconds / base.seconds, run.cpu_seconds / base.cpu_seconds
    return f"{wall:{format_spec}} (CPU {cpu:{format_spec}})"


def measure_lake(benchmark: IndexBenchmark) -> Iterator[Row]:
    cold = get_median_run(benchmark.repeat_count, lambda: benchmark.build_index(benchmark.lake))
    warm = get_median_run(11, lambda: benchmark.refresh_index(benchmark.lake))
    yield f"Cold build of {cold.parse_json()['tables']:,} tables", format_cost(cold), ""
    yield "Its peak memory", f"{cold.peak_bytes / MB:.0f} MB", "under 1,000 MB"
    sizes = get_directory_size(benchmark.index) / MB, get_directory_size(benchmark.lake) / MB
    yield "Size of the index", f"{sizes[0]:.0f} MB", f"at most the lake's {sizes[1]:.0f} MB"
    yield "Refresh, with nothing changed", format_cost(warm), ""
    yield "Its share of the cold build", format_ratios(warm, cold, ".1%"), "under 2%"


def copy_with_other_contents(lake: Path, destination: Path, copy_number: int) -> None:
    """Rotate the letters of each text table, so that its keys differ as well as its bytes.

    The letters of NA, exponents and timestamps stay, so that each copy is as much work as the next.
    """
    alphabets = b"bcdfghijkmopqrsvwxy", b"BCDFGHIJKMOPQRSVWXY"
    rotated = (alphabet[copy_number:] + alphabet[:copy_number] for alphabet in alphabets)
    rotation = bytes.maketrans(b"".join(alphabets), b"".join(rotated))
    for file in filter(Path.is_file, lake.rglob("*")):
        copy = destination / file.relative_to(lake)
        copy.parent.mkdir(parents=True, exist_ok=True)
        data = file.read_bytes()
        is_text = file.suffix.lower() in {".csv", ".tsv"} and b"\0" not in data
        copy.write_bytes(data.translate(rotation) if is_text else data)


def measure_scaling(benchmark: IndexBenchmark) -> Iterator[Row]:
    lake = benchmark.temp_dir / "lake"
    for copy_number in range(1, COPY_COUNT + 1):
        copy_with_other_contents(benchmark.lake, lake / str(copy_number), copy_number)
    time.sleep(RECENT_MTIME_SECONDS)
    one_copy = get_median_run(benchmark.repeat_count, lambda: benchmark.build_index(lake / "1"))
    all_copies = get_median_run(benchmark.repeat_count, lambda: benchmark.build_index(lake))
    files_read = all_copies.parse_json()["files_read"]
    yield (
        f"Cold build of one copy, reading {one_copy.parse_json()['files_read']:,} files",
        format_cost(one_copy),
        "",
    )
    yield (
        f"Cold build of {COPY_COUNT} copies, reading {files_read:,} files",
        format_cost(all_copies),
        "",
    )
    yield "Times as long", format_ratios(all_copies, one_copy, ".1f"), "at most 12"
    yield "Its peak memory", f"{all_copies.peak_bytes / MB:.0f} MB", ""


def write_orders(path: Path) -> int:
    """Write LARGE_FILE_BYTES of rows with unique keys, and return the row count."""
    rng = random.Random(0)
    rows_per_block = 100_000
    block = "".join(
        f"order-#-{i},customer-#-{rng.randrange(9_999)},{rng.randrange(99_999):05},"
        f"20{rng.randrange(10, 25)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02},"
        f"{rng.uniform(0, 5_000):.2f},{rng.randrange(50)},{rng.gauss(0, 1):.6f},"
        f"{rng.choice(['paid', 'shipped', 'returned'])}\n"
        for i in range(rows_per_block)
    ).encode()
    block_count = 0
    with path.open("wb") as file:
        file.write(b"order,customer,zip,date,price,quantity,score,status\n")
        while file.tell() < LARGE_FILE_BYTES:
            file.write(block.replace(b"#", b"%d" % block_count))
            block_count += 1
    return block_count * rows_per_block


def measure_large_file(benchmark: IndexBenchmark) -> Iterator[Row]:
    lake = benchmark.temp_dir / "lake"
    lake.mkdir()
    row_count = write_orders(lake / "orders.csv")
    run = benchmark.build_index(lake, MEMORY_LIMIT_BYTES)
    if run.parse_json()["tables"] != 1:
        raise SystemExit(f"the large file was skipped: {run.stdout}")
    yield (
        f"Cold build of one {LARGE_FILE_BYTES // MB:,} MB CSV, {row_count:,} rows",
        format_cost(run),
        "",
    )
    yield (
        "Its peak memory",
        f"{run.peak_bytes / MB:.0f} MB",
        f"capped at {MEMORY_LIMIT_BYTES // MB:,} MB",
    )
    yield "Size of its index", f"{get_directory_size(benchmark.index) / MB:,.0f} MB", ""


CASES = {"lake": measure_lake, "scale": measure_scaling, "large": measure_large_file}


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--repeats", type=int, default=1, help="cold builds to take the median of")
    options = parser.parse_args()

    def measure_rows() -> Iterator[Row]:
        for case in options.cases:
            with tempfile.TemporaryDirectory() as temp_dir:
                benchmark = IndexBenchmark(
                    options.program, options.lake, Path(temp_dir), options.repeats
                )
                yield from CASES[case](benchmark)

    print_table(("Measure", "Result", "Goal"), measure_rows())


if __name__ == "__main__":
    main()
