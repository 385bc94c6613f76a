"""Benchmark lakelift against every peer, then print and plot each speed-up against its target.

REFEREE is a directory with peers.py, task.py and tasks/. Timings persist in the build directory, so
`--only` can rerun some benchmarks and keep the others; with no names it runs none.
"""

import json
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from pathlib import Path

from all_report import SPEEDUP_TARGETS, TargetSummary, plot_summaries, print_summaries
from all_runs import BENCHMARKS, Config, run_benchmark
from harness import BUILD, ROOT, Timing, make_argument_parser

Results = dict[str, list[Timing]]  # keyed by the name in SPEEDUP_TARGETS


def load_results(file: Path) -> Results:
    saved = json.loads(file.read_text()) if file.exists() else {}
    return {
        target_name: [Timing(**fields) for fields in cases] for target_name, cases in saved.items()
    }


def run_in_subprocess(name: str, config: Config) -> Results:
    """Run benchmark `name` in a new process, since a peer fixes its thread count on import."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as executor:
        return executor.submit(run_benchmark, name, config).result()


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("referee", type=Path, metavar="REFEREE")
    parser.add_argument("--only", nargs="*", choices=BENCHMARKS, default=BENCHMARKS)
    parser.add_argument("--timings", type=Path, default=BUILD / "speed.json")
    parser.add_argument("--plot", type=Path, default=ROOT / "docs" / "images" / "speed.svg")
    options = parser.parse_args()
    config = Config(options.program, options.lake, options.referee)

    results = load_results(options.timings)
    for name in options.only:
        start = time.perf_counter()
        results |= run_in_subprocess(name, config)
        options.timings.write_text(json.dumps(results, default=asdict, indent=1))
        print(f"{name}: {time.perf_counter() - start:.0f} s", file=sys.stderr)

    summaries = [
        TargetSummary(target, results.get(name, [])) for name, target in SPEEDUP_TARGETS.items()
    ]
    print_summaries(summaries)
    plot_summaries(summaries, options.plot)


if __name__ == "__main__":
    main()
