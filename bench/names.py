"""Score and time lakelift's name matching against skrub's fuzzy_join, on names from a real lake.

A name that is in the other list but for case, accents and spacing is matched exactly, for every
tool. The rest are "near": precision is the fraction of their matches with the right code, and
recall the fraction of those with a true match that find it. "All" counts the exact matches too.
Times are CPU time for indexing one list and looking up the near names of the other.
"""

import argparse
import subprocess
import tempfile
import time
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd
import skrub
from harness import BUILD
from name_pairs import DATASETS, CodesByName, split_into_blocks
from threadpoolctl import threadpool_limits

PROGRAM = BUILD / "bench" / "names_bench"

# The right names that match each left name, and the milliseconds taken.
Matches = tuple[list[list[str]], float]
Matcher = Callable[[list[str], list[str]], Matches]


def run_lakelift(program: Path, left_names: list[str], right_names: list[str]) -> Matches:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(*right_names, sep="\n", file=file, flush=True)
        output = subprocess.check_output(
            [program, file.name], input="\n".join(left_names), encoding="utf-8"
        )
    timing_line, *lines = output.splitlines()
    build_ms, lookup_ms, _ = map(float, timing_line.split())
    return [
        [right_names[int(index)] for index in line.split()] for line in lines
    ], build_ms + lookup_ms


def run_skrub(max_dist: float, left_names: list[str], right_names: list[str]) -> Matches:
    left, right = pd.DataFrame({"asked": left_names}), pd.DataFrame({"known": right_names})
    start = time.process_time()
    joined = skrub.fuzzy_join(left, right, left_on="asked", right_on="known", max_dist=max_dist)
    milliseconds = 1000 * (time.process_time() - start)
    return [[name] if isinstance(name, str) else [] for name in joined["known"]], milliseconds


def normalize_name(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name.casefold())
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def count_matches(tool: Matcher, left_names: CodesByName, right_names: CodesByName) -> Counter[str]:
    exact = defaultdict[str, set[str]](set)
    for name, codes in right_names.items():
        exact[normalize_name(name)] |= codes
    all_codes = set[str]().union(*right_names.values())
    inexact_names = [name for name in left_names if normalize_name(name) not in exact]
    counts = Counter(
        near=len(inexact_names),
        findable=sum(bool(left_names[name] & all_codes) for name in inexact_names),
        exact=len(left_names) - len(inexact_names),
        exact_right=sum(
            bool(codes & exact[normalize_name(name)]) for name, codes in left_names.items()
        ),
    )
    if inexact_names:
        matches, milliseconds = tool(inexact_names, list(right_names))
        counts["microseconds"] = round(1000 * milliseconds)
        for name, matched_names in zip(inexact_names, matches, strict=True):
            counts["matched"] += bool(matched_names)
            counts["right"] += any(left_names[name] & right_names[match] for match in matched_names)
    return counts


def format_fraction(numerator: int, denominator: int) -> str:
    return f"{numerator / denominator:.3f}" if denominator else "-"


def print_rows(title: str, counts_by_tool: dict[str, Counter[str]]) -> None:
    for tool, counts in counts_by_tool.items():
        overall = format_fraction(
            counts["right"] + counts["exact_right"], counts["matched"] + counts["exact"]
        )
        precision = format_fraction(counts["right"], counts["matched"])
        recall = format_fraction(counts["right"], counts["findable"])
        print(
            f"| {title} | {tool} | {counts['near']:,} | {counts['matched']:,} | {precision} "
            f"| {overall} | {recall} | {counts['microseconds'] / 1000:,.2f} |",
            flush=True,
        )
        title = ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--program", type=Path, default=PROGRAM)
    parser.add_argument("--max-dist", type=float, default=0.5, help="skrub's stricter setting")
    options = parser.parse_args()
    tools: dict[str, Matcher] = {
        "lakelift": partial(run_lakelift, options.program),
        "skrub": partial(run_skrub, float("inf")),
        f"skrub, max_dist={options.max_dist}": partial(run_skrub, options.max_dist),
    }

    print("| Names | Tool | Near names | Matched | Precision | Precision, all | Recall | ms |")
    print("| --- | --- | ---: | ---: | ---: | ---: | ---: | ---: |")
    for held_out, group in ((False, "used in tuning"), (True, "held out")):
        totals = {name: Counter[str]() for name in tools}
        for dataset in (dataset for dataset in DATASETS if dataset.held_out == held_out):
            blocks = list(split_into_blocks(options.lake, dataset))
            counts_by_tool = {
                name: sum((count_matches(tool, *block) for block in blocks), Counter[str]())
                for name, tool in tools.items()
            }
            print_rows(dataset.title, counts_by_tool)
            totals = {name: totals[name] + counts_by_tool[name] for name in tools}
        print_rows(f"**All {group}**", totals)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
