"""Run two builds of lakelift on the same cases, and compare their results byte for byte.

The exit status is 1 if any exit status, JSON, recipe, output table or SQL script differs, or if a
case does not exercise the behaviour that it names. Differences in wording (standard error, terminal
text, HTML reports and the JSON's free-text fields) are listed separately and do not fail.

The baseline's artifacts are cached in --work-directory, by the hash of its binaries and the case.
The candidate always runs. Delete the cache if the contents of --lake, --tasks or --relational
change. compare_cases.py lists the cases.
"""

import argparse
import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property, partial
from itertools import islice, zip_longest
from pathlib import Path

import polars as pl
from compare_cases import PYTHON_SCRIPT, Case, Datasets, Step, list_cases
from harness import BUILD

STEP_TIMEOUT_SECONDS = 600
MAX_DIFF_LINES = 3
MAX_EXCERPT_LENGTH = 140
MESSAGE_SUFFIXES = {".stderr", ".txt", ".html"}
JSON_STRING = rb'"(?:\\.|[^"\\])*"'
# A JSON field whose value is prose: one string, or a list of strings.
FREE_TEXT_FIELD = re.compile(
    rb'("(?:reason|caveat|failure|assumptions)":\s*)(%b|\[(?:[\s,]*%b)*\s*\])'
    % (JSON_STRING, JSON_STRING)
)
# The size that `index` reports varies between runs of one build, so it is not compared.
INDEX_SIZE_FIELD = re.compile(rb'(?<="bytes": )\d+')


def compute_hash(files: Iterable[Path], text: str = "") -> str:
    digest = hashlib.sha256(text.encode())
    for file in files:
        digest.update(file.read_bytes())
    return digest.hexdigest()[:16]


def publish_directory(source: Path, destination: Path) -> None:
    """Rename `source` to `destination`, unless a concurrent run has already created it."""
    destination.parent.mkdir(parents=True, exist_ok=True)
    try:
        source.rename(destination)
    except OSError:
        if not destination.exists():
            raise


def generate_dataset(cache_directory: Path, script: Path, *arguments: object) -> Path:
    """Return the directory that `script ARGUMENTS DIRECTORY` writes, running it on a cache miss."""
    command_arguments = [str(argument) for argument in arguments]
    directory = cache_directory / compute_hash([script], shlex.join(command_arguments))
    if not directory.exists():
        with tempfile.TemporaryDirectory(dir=cache_directory.parent) as staging_directory:
            output_directory = Path(staging_directory, "dataset")
            command = [sys.executable, str(script), *command_arguments, str(output_directory)]
            subprocess.run(command, check=True)
            publish_directory(output_directory, directory)
    return directory


class BuildRunner:
    """Runs cases with one build, keeping its indexes and artifacts in `directory`. Thread-safe."""

    def __init__(self, build_directory: Path, directory: Path) -> None:
        self.program = build_directory / "lakelift"
        self.package_path = build_directory / "wheel" / "platlib"
        self.directory = directory
        self._index_lock = threading.Lock()

    @cached_property
    def _program_hash(self) -> str:
        return compute_hash([self.program])

    @cached_property
    def _package_hash(self) -> str:
        modules = [*self.package_path.glob("lakelift/*.py"), *self.package_path.glob("*/*.so")]
        return compute_hash([PYTHON_SCRIPT, *sorted(modules)])

    def compute_cache_key(self, case: Case) -> str:
        build_hash = self._package_hash if case.uses_python else self._program_hash
        return compute_hash([], repr((build_hash, case.name, case.steps, case.shared_lake)))

    def run_case(self, case: Case) -> Path:
        """Run the steps of `case`, and return the directory of its artifacts."""
        stem = case.name.replace("/", "-")
        case_directory = self.directory / stem
        case_directory.mkdir(parents=True)
        # Relative to `case_directory`, so that a message that quotes it is equal in both builds.
        index_path = Path("../indexes", "shared" if case.shared_lake else stem)
        if case.shared_lake:
            self._build_index(case.shared_lake, self.directory / "indexes" / "shared")
        for step in case.steps:
            self._run_step(step, case.uses_python, case_directory, index_path)
        return case_directory

    def _build_index(self, lake: Path, index_directory: Path) -> None:
        """Index `lake` once, so that no case's output depends on the order of the cases."""
        with self._index_lock:
            if not index_directory.exists():
                command = (self.program, "index", lake, "--index", index_directory)
                # If this fails, so do the cases, which record the error.
                subprocess.run(command, check=False, capture_output=True)

    def _run_step(self, step: Step, uses_python: bool, directory: Path, index_path: Path) -> None:
        executable = (sys.executable, PYTHON_SCRIPT) if uses_python else (self.program,)
        process = subprocess.run(
            [*executable, *step.arguments, "--index", index_path],
            cwd=directory,
            env=os.environ | {"PYTHONPATH": str(self.package_path)},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=STEP_TIMEOUT_SECONDS,
            check=False,
        )
        stdout_suffix = "json" if uses_python or "--json" in step.arguments else "txt"
        (directory / f"{step.name}.{stdout_suffix}").write_bytes(process.stdout)
        (directory / f"{step.name}.stderr").write_bytes(process.stderr)
        (directory / f"{step.name}.status").write_text(f"{process.returncode}\n")


def find_case_error(case: Case, directory: Path) -> str | None:
    """Explain why the artifacts in `directory` don't show the behaviour that `case` names."""
    for step in case.steps:
        status = int((directory / f"{step.name}.status").read_text())
        if status not in step.expected_statuses:
            stderr = (directory / f"{step.name}.stderr").read_text(errors="replace")
            return f"step {step.name} exited with status {status}: {stderr.strip()[-400:]}"
    result_file = directory / f"{case.steps[0].name}.json"
    if case.check and not case.check(json.loads(result_file.read_text())):
        return f"{result_file} fails the case's check"
    return None


@dataclass(frozen=True)
class Difference:
    artifact: str  # CASE/FILE
    diff: str
    is_wording_only: bool


def read_artifact(file: Path) -> bytes:
    content = file.read_bytes()
    return INDEX_SIZE_FIELD.sub(b"0", content) if file.suffix == ".json" else content


def mask_free_text(document: bytes) -> bytes:
    """Replace each non-empty string in the JSON's free-text fields, keeping every other byte."""

    def mask_string(string: re.Match[bytes]) -> bytes:
        return string[0] if string[0] == b'""' else b'"..."'

    return FREE_TEXT_FIELD.sub(
        lambda field: field[1] + re.sub(JSON_STRING, mask_string, field[2]), document
    )


def decode_lines(content: bytes, suffix: str) -> list[str]:
    if suffix == ".parquet":
        try:
            table = pl.read_parquet(content)
        except pl.exceptions.PolarsError as error:
            return [f"unreadable Parquet: {error}"]
        return [str(table.schema), *map(str, table.iter_rows())]
    return content.decode(errors="replace").split("\n")


def format_diff(baseline: bytes, candidate: bytes, suffix: str) -> str:
    """Show the first lines that differ, each from shortly before its first differing character."""
    sides = decode_lines(baseline, suffix), decode_lines(candidate, suffix)
    differing_lines = ((a, b) for a, b in zip_longest(*sides, fillvalue="(no line)") if a != b)
    diff_lines = []
    for old, new in islice(differing_lines, MAX_DIFF_LINES):
        mismatch_index = next(i for i, (a, b) in enumerate(zip_longest(old, new)) if a != b)
        start = max(0, mismatch_index - MAX_EXCERPT_LENGTH // 3)
        excerpt = slice(start, start + MAX_EXCERPT_LENGTH)
        diff_lines += [f"  - {old[excerpt]}", f"  + {new[excerpt]}"]
    return "\n".join(diff_lines) or "  equal values in different bytes"


def compare_artifacts(case: Case, baseline: Path, candidate: Path) -> Iterator[Difference]:
    for name in sorted({file.name for side in (baseline, candidate) for file in side.iterdir()}):
        artifact, suffix = f"{case.name}/{name}", Path(name).suffix
        if not (baseline / name).exists() or not (candidate / name).exists():
            side = "baseline" if (baseline / name).exists() else "candidate"
            yield Difference(artifact, f"  written only by the {side}", is_wording_only=False)
            continue
        old, new = read_artifact(baseline / name), read_artifact(candidate / name)
        if old == new:
            continue
        is_wording_only = suffix in MESSAGE_SUFFIXES
        if suffix == ".json":
            masked = mask_free_text(old), mask_free_text(new)
            is_wording_only = masked[0] == masked[1]
            old, new = (old, new) if is_wording_only else masked
        yield Difference(artifact, format_diff(old, new, suffix), is_wording_only)


def compare_case(
    baseline: BuildRunner, candidate: BuildRunner, cache_directory: Path, case: Case
) -> list[Difference]:
    cached_directory = cache_directory / baseline.compute_cache_key(case)
    is_cached = cached_directory.exists()
    directory = cached_directory if is_cached else baseline.run_case(case)
    if error := find_case_error(case, directory):
        return [Difference(case.name, f"  invalid on the baseline: {error}", is_wording_only=False)]
    if not is_cached:
        publish_directory(directory, cached_directory)
    candidate_directory = candidate.run_case(case)
    differences = list(compare_artifacts(case, cached_directory, candidate_directory))
    if differences:
        (candidate_directory / "baseline").symlink_to(cached_directory)
    return differences


def print_differences(title: str, differences: Sequence[Difference]) -> None:
    """Print each distinct diff once, under the first artifacts that have it."""
    artifacts_by_diff = defaultdict(list)
    for difference in differences:
        artifacts_by_diff[difference.diff].append(difference.artifact)
    if differences:
        print(f"## {title}\n")
    for diff, artifacts in artifacts_by_diff.items():
        remainder = f" and {len(artifacts) - 3} more" if len(artifacts) > 3 else ""
        print(f"{', '.join(artifacts[:3])}{remainder}\n{diff}\n")


def parse_arguments() -> argparse.Namespace:
    def resolve_path(text: str) -> Path:
        if not Path(text).exists():
            raise argparse.ArgumentTypeError(f"{text} does not exist")
        return Path(text).resolve()

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("baseline", type=resolve_path, metavar="BASELINE_BUILD")
    add("candidate", type=resolve_path, metavar="CANDIDATE_BUILD", nargs="?", default=BUILD)
    add("--only", nargs="+", default=["*"], metavar="GLOB", help="the cases to run")
    add("--skip", nargs="+", default=[], metavar="GLOB", help="the cases to leave out")
    add("--list", action="store_true", help="print the selected cases' names, and run nothing")
    add("--jobs", type=int, default=os.cpu_count(), help="cases to run concurrently")
    add("--work-directory", type=Path, default=BUILD / "compare", help="holds the cache")
    add("--lake", type=resolve_path, help="a lake of real tables; adds the cases real/*")
    add("--tasks", type=resolve_path, help="tasks on --lake (see tasks.py); adds task/*")
    add(
        "--relational",
        type=resolve_path,
        nargs=2,
        metavar=("TASKS", "LAKES"),
        help="tasks that each name a `lake` under LAKES; adds relational/*",
    )
    add("--semantic-model", type=resolve_path, help="a sentence model; adds search/semantic")
    options = parser.parse_args()
    if options.tasks and not options.lake:
        parser.error("--tasks needs --lake")
    return options


def select_cases(options: argparse.Namespace, dataset_directory: Path) -> list[Case]:
    def matches_any(case: Case, globs: Sequence[str]) -> bool:
        return any(fnmatchcase(case.name, glob) for glob in globs)

    datasets = Datasets(
        generate=partial(generate_dataset, dataset_directory),
        real_lake=options.lake,
        tasks=options.tasks,
        relational=options.relational,
        semantic_model=options.semantic_model,
    )
    cases = [
        case
        for case in list_cases(datasets)
        if matches_any(case, options.only) and not matches_any(case, options.skip)
    ]
    if not cases:
        sys.exit(f"no case matches --only {options.only} without --skip {options.skip}")
    return cases


def check_build(runner: BuildRunner, cases: Sequence[Case]) -> None:
    """Exit if the build lacks a binary that `cases` need; warn if its package may be stale."""
    if not runner.program.exists():
        sys.exit(f"{runner.program} does not exist")
    if any(case.uses_python for case in cases):
        module = next(runner.package_path.glob("lakelift/*.so"), None)
        if module is None:
            sys.exit(f"{runner.package_path} has no package; build it, or pass --skip 'python/*'")
        if module.stat().st_mtime < runner.program.stat().st_mtime:
            print(f"warning: {module} is older than {runner.program}", file=sys.stderr)


def main() -> int:
    options = parse_arguments()
    work_directory = options.work_directory.resolve()
    work_directory.mkdir(parents=True, exist_ok=True)
    cases = select_cases(options, work_directory / "datasets")
    if options.list:
        print(*(case.name for case in cases), sep="\n")
        return 0

    # Private to this run, so that concurrent runs can share `work_directory`.
    run_directory = Path(tempfile.mkdtemp(prefix="run-", dir=work_directory))
    baseline = BuildRunner(options.baseline, run_directory / "baseline")
    candidate = BuildRunner(options.candidate, run_directory / "candidate")
    differences: list[Difference] = []
    try:
        for runner in (baseline, candidate):
            check_build(runner, cases)
        compare = partial(compare_case, baseline, candidate, work_directory / "cache")
        with ThreadPoolExecutor(options.jobs) as executor:
            for case_differences in executor.map(compare, cases):
                differences += case_differences
    finally:
        for runner in (baseline, candidate):
            shutil.rmtree(runner.directory / "indexes", ignore_errors=True)
        if not differences:
            shutil.rmtree(run_directory)

    rewordings = [difference for difference in differences if difference.is_wording_only]
    failures = [difference for difference in differences if not difference.is_wording_only]
    print_differences("Wording only", rewordings)
    print_differences("Failures", failures)
    print(f"{len(cases)} cases: {len(failures)} failures, {len(rewordings)} differences in wording")
    if differences:
        print(f"The artifacts are in {run_directory}")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
