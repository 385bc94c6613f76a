"""The cases of compare_builds.py: command lines, each with a check that it does what it names."""

import json
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from harness import ROOT

Json = dict[str, Any]
Check = Callable[[Json], object]  # truthy if a step's JSON shows the expected behaviour

BENCH, EXAMPLES = ROOT / "bench", ROOT / "examples"
PYTHON_SCRIPT = BENCH / "compare_python.py"
PYTHON_CASES = "dask commands frame-types function-goal estimators profiles augmenter"
STRATEGIES = "auto metam mw overlap uniform iarda join-all"
# For each workload of width_inputs.py, part of the description of the column that it plants.
JOIN_DESCRIPTIONS = {
    "composite": "town = town",
    "multi_hop": "through",
    "aggregate": "sum of",
    "long": "where series",
    "wide": "the column's year",
    "date": "date of",
    "as_of": "latest",
    "nearest": "nearest",
    "fuzzy": "≈",
    "nested": "tract_fips",
}
FILE_FORMATS = "csv csv.gz tsv parquet json jsonl xlsx"
RELATIONAL_TASKS = "driver_top3 household_spend late_delivery loan_default"
TERMINAL_CASES = "flag/time flag/no-gain goal/*-auto goal/sensitive goal/command goal/unions"
LARGE_ROW_COUNT = 40_000  # above 32,768, so that rows are processed in several chunks
USAGE_ERROR = 2


@dataclass(frozen=True)
class Step:
    """One process. Its output goes to files named `name`.*; the runner appends `--index`."""

    name: str
    arguments: tuple[str, ...]
    expected_statuses: tuple[int, ...] = (0,)


@dataclass(frozen=True)
class Case:
    """Steps that run in order in one empty directory. Every file left there is compared."""

    name: str
    steps: tuple[Step, ...]
    check: Check | None = None  # of the first step
    shared_lake: Path | None = None  # indexed once for each build; other cases have a new index
    uses_python: bool = False  # the steps are arguments of PYTHON_SCRIPT, not of the program


@dataclass(frozen=True)
class Datasets:
    """The cases' inputs. The cases that need an input that is None are left out."""

    generate: Callable[..., Path]  # runs a script with arguments, and returns its output directory
    real_lake: Path | None
    tasks: Path | None
    relational: tuple[Path, Path] | None  # the tasks' directory and the lakes'
    semantic_model: Path | None


def quote(argument: object) -> str:
    return shlex.quote(str(argument))


def make_step(name: str, command_line: str, expected_statuses: tuple[int, ...] = (0,)) -> Step:
    """Parse `command_line` as a shell would. The step has two threads unless it sets --threads."""
    arguments = shlex.split(command_line)
    default_threads = [] if "--threads" in arguments else ["--threads", "2"]
    return Step(name, (*arguments, *default_threads), expected_statuses)


def make_command_case(name: str, command_line: str, check: Check) -> Case:
    """Run a command for its JSON, and again for its terminal text."""
    steps = make_step("result", f"{command_line} --json"), make_step("terminal", command_line)
    return Case(name, steps, check)


def make_error_case(name: str, command_line: str, status: int = USAGE_ERROR) -> Case:
    return Case(f"error/{name}", (make_step("result", f"{command_line} --json", (status,)),))


def has_columns(result: Json) -> bool:
    return bool(result["columns"])


def get_column_names(result: Json) -> set[str]:
    return {column["column"] for column in result["columns"]}


def adds_columns(*names: str, but_not: str | None = None) -> Check:
    return lambda result: set(names) <= (added := get_column_names(result)) and but_not not in added


def has_description(text: str) -> Check:
    return lambda result: any(text in column["description"] for column in result["columns"])


def make_discover_case(name: str, table: Path, lake: Path, flags: str, check: Check) -> Case:
    """Run `discover`, then `apply` its recipe and export it as SQL.

    In TERMINAL_CASES, `discover` runs a second time, for its terminal text and Parquet output.
    """
    lake_flag = f"--lake {quote(lake)}"
    discover = f"discover {quote(table)} {lake_flag} {flags}"
    outputs = "--output output.csv --recipe recipe.json --report report.html"
    apply = f"apply recipe.json {quote(table)} {lake_flag} --output applied.parquet"
    steps = [
        make_step("discover", f"{discover} {outputs} --json"),
        make_step("apply", f"{apply} --json"),
        # The export rejects fuzzy joins and some file formats.
        make_step("sql", f"sql recipe.json {lake_flag} --output recipe.sql", (0, USAGE_ERROR)),
    ]
    if any(fnmatchcase(name, glob) for glob in TERMINAL_CASES.split()):
        steps.append(make_step("terminal", f"{discover} --output output.parquet"))
    return Case(name, tuple(steps), check)


def list_task_cases(
    prefix: str, task_files: list[Path], get_lake: Callable[[Json], Path]
) -> Iterator[Case]:
    for task_file in task_files:
        spec = json.loads(task_file.read_text())
        flags = ["--target", spec["target"], "--task", spec["kind"]]
        for option in ("group", "time", "lag", "metric"):
            flags += [f"--{option}", spec[option]] if spec.get(option) else []
        flags += [argument for glob in spec["exclude"] for argument in ("--exclude", glob)]
        yield make_discover_case(
            f"{prefix}/{task_file.parent.name}",
            task_file.with_name("table.csv"),
            get_lake(spec),
            shlex.join(flags),
            lambda result: result["held_out_rows"],  # on a real task, adding nothing is valid
        )


def list_real_lake_cases(lake: Path, tasks: Path | None) -> Iterator[Case]:
    for command in ("index", "inspect"):
        step = make_step("result", f"{command} {quote(lake)} --encoding latin1 --json")
        yield Case(f"real/{command}", (step,), lambda result: result["tables"])
    if not tasks:
        return
    task_files = sorted(tasks.glob("*/task.json"))
    for task_file, case in zip(
        task_files, list_task_cases("task", task_files, lambda _: lake), strict=True
    ):
        spec = json.loads(task_file.read_text())
        inputs = f"{quote(task_file.with_name('table.csv'))} --lake {quote(lake)} --json"
        key = quote(",".join(spec["reference"][0]["left_on"]))
        correlate = f"correlate {inputs} --key {key} --target {quote(spec['target'])}"
        steps = (
            *case.steps,
            make_step("joins", f"joins {inputs} --top 50"),
            # A target with several classes has no ranks, and a coordinate is no key.
            make_step("correlate", f"{correlate} --output correlated.csv", (0, USAGE_ERROR)),
        )
        yield replace(case, steps=steps, shared_lake=lake)


def list_relational_cases(tasks: Path, lakes: Path) -> Iterator[Case]:
    task_files = [tasks / name / "task.json" for name in RELATIONAL_TASKS.split()]
    return list_task_cases("relational", task_files, lambda spec: lakes / spec["lake"])


def list_command_cases(dataset: Path) -> Iterator[Case]:
    table, lake = quote(dataset / "table.csv"), quote(dataset / "lake")
    inputs = f"{table} --lake {lake}"
    correlate = f"correlate {inputs} --target sales --output output.tsv"
    commands: dict[str, tuple[str, Check]] = {
        "index": (f"index {lake}", lambda result: len(result["skipped"]) == 3),
        "index-encoding": (
            f"index {lake} --threads 1 --encoding 'inc*=windows-1252' --memory 256MB",
            lambda result: len(result["skipped"]) == 2,
        ),
        "inspect": (f"inspect {lake}", lambda result: result["tables"] and result["skipped"]),
        "inspect-file": (f"inspect {table}", lambda result: len(result["tables"]) == 1),
        "joins": (f"joins {inputs}", lambda result: len(result["joins"]) > 2),
        "joins-key": (f"joins {inputs} --key store --top 2", lambda r: len(r["joins"]) == 2),
        "correlate": (f"{correlate} --key store --top 2 --min-match 0.5", adds_columns("area")),
        "correlate-date": (f"{correlate} --key store,week --tables 2", adds_columns("visits")),
    }
    for name, (command_line, check) in commands.items():
        yield make_command_case(f"command/{name}", command_line, check)

    yield make_error_case("unknown-target", f"discover {inputs} --target revenue")
    yield make_error_case("unknown-strategy", f"discover {inputs} --target sales --strategy x")
    yield make_error_case("unknown-reject", f"discover {inputs} --target sales --reject a.csv:b")
    yield make_error_case("missing-lake", f"joins {table} --lake missing")
    yield make_error_case("invalid-recipe", f"apply {table} {inputs} --output output.csv")
    yield make_error_case("failing-command", f"discover {inputs} --command false")


def list_flag_cases(dataset: Path) -> Iterator[Case]:
    def is_split_by(kind: str) -> Check:
        return lambda result: has_columns(result) and result["split"]["by"] == kind

    variants: dict[str, tuple[str, Check]] = {
        "defaults": ("", lambda result: has_columns(result) and result["suspects"]),
        "one-thread": ("--threads 1", has_columns),
        "seed": ("--seed 7", has_columns),
        "group": ("--group store", is_split_by("group")),
        "time": ("--time week", is_split_by("time")),
        "lag": ("--time week --lag 7d", adds_columns("visits")),
        "group-and-time": ("--group store --time week --lag 7d", is_split_by("group")),
        "key": ("--key store", adds_columns("area")),
        "ignore": ("--ignore store --ignore receipt --encoding latin1", has_columns),
        "joins": ("--joins exact", adds_columns("area")),
        "reject": ("--reject stores.csv:area", adds_columns("visits", but_not="area")),
        "exclude": ("--exclude 'vis*'", adds_columns("area", but_not="visits")),
        "allow": ("--allow 'export*'", adds_columns("sales_in_cents")),
        "encoding": ("--encoding windows-1252 --group city", adds_columns("income")),
        "max-columns": ("--max-columns 1", lambda result: result["stopped"] == "column_budget"),
        "until": ("--until 0.6", lambda result: result["stopped"] == "reached_score"),
    }
    table, lake = dataset / "table.csv", dataset / "lake"
    for name, (flags, check) in variants.items():
        yield make_discover_case(f"flag/{name}", table, lake, f"--target sales {flags}", check)
    yield make_discover_case(
        "flag/no-gain",
        *(table, lake, "--target discount --ignore sales --exclude 'export*'"),
        check=lambda result: result["candidates"] and not has_columns(result),
    )


def list_prediction_cases(dataset: Path, semantic_model: Path | None) -> Iterator[Case]:
    regression = "--target score --ignore passed"
    classification = "--target passed --ignore score"
    variants: dict[str, tuple[str, Check]] = {
        "goal/sensitive": (
            f"{classification} --sensitive community",
            lambda result: has_columns(result) and result["fairness"]["proxies"],
        ),
        "goal/sensitive-regression": (
            f"{regression} --sensitive community --max-association 1",
            adds_columns("income"),
        ),
        "search/tau-epsilon": (
            f"{regression} --strategy metam --tau 2 --epsilon 0.2 --max-queries 30",
            has_columns,
        ),
    }
    for metric in ("r2", "mae", "rmse", "f1_macro", "accuracy", "auc", "log_loss"):
        task = regression if metric in ("r2", "mae", "rmse") else classification
        variants[f"goal/boosting-{metric}"] = f"{task} --metric {metric}", adds_columns("hours")
    for name, task in {"regression": regression, "classification": classification}.items():
        variants[f"goal/forest-{name}"] = (
            f"{task} --model forest --max-columns 2",
            adds_columns("hours"),
        )
    if semantic_model:
        variants["search/semantic"] = (
            f"{regression} --semantic-model {quote(semantic_model)} --max-queries 30",
            lambda result: result["columns"][0]["semantic"] is not None,
        )
    # Scores a table by how many of the informative columns its header has.
    script = """head -n 1 "$0" | tr , '\\n' | grep -E 'hours|books|income' | wc -l"""
    command = f"--command {quote('sh -c ' + quote(script))} --ignore passed"
    for strategy in STRATEGIES.split():
        flags = f"--strategy {strategy} --max-queries 40"
        variants[f"search/{strategy}"] = f"{regression} {flags}", has_columns
        variants[f"search/{strategy}-command"] = f"{command} {flags} --until 3", has_columns
    variants["goal/command"] = f"{command} --target score --batch 2 --max-queries 24", has_columns
    for name, (flags, check) in variants.items():
        yield make_discover_case(name, dataset / "schools.csv", dataset / "lake", flags, check)


def list_builtin_goal_cases(dataset: Path) -> Iterator[Case]:
    entities = quote(dataset / "entities.csv")
    goals = {
        "what-if": ("schools", "--target reading", "admissions"),
        "how-to": ("schools", "--target reading", "tutoring"),
        "clustering": ("foods", "--clusters 3", "nutrient_score"),
        "linking": ("towns", f"--link town --entities {entities}", "state_name"),
    }
    for goal, (table, flags, expected_column) in goals.items():
        for strategy in ("auto", "metam"):
            yield make_discover_case(
                f"goal/{goal}-{strategy}",
                dataset / f"{table}.csv",
                dataset / "lake",
                f"--goal {goal} {flags} --strategy {strategy} --max-queries 60",
                adds_columns(expected_column),
            )


def list_generated_table_cases(generate: Callable[..., Path]) -> Iterator[Case]:
    """Yield cases for each kind of join, file format and table size."""

    def make_case(
        name: str, workload: str, row_count: int, flags: str, check: Check, extension: str = "csv"
    ) -> Case:
        dataset = generate(BENCH / "width_inputs.py", workload, row_count, extension)
        table, lake = dataset / f"mine.{extension}", dataset / "lake"
        return make_discover_case(name, table, lake, flags, check)

    for kind, description in JOIN_DESCRIPTIONS.items():
        row_count = 10_000 if kind == "nested" else 1_000  # a nested key needs more evidence
        yield make_case(f"join/{kind}", kind, row_count, "--target y", has_description(description))
    yield make_case(
        "goal/unions", "unions", 500, "--target y --unions", lambda r: r["unions"]["rows"]
    )
    for thread_count in (1, 2):
        flags = f"--target y --threads {thread_count}"
        name = f"large/threads-{thread_count}"
        yield make_case(name, "plain", LARGE_ROW_COUNT, flags, has_columns)
    yield make_case("large/as-of", "as_of", LARGE_ROW_COUNT, "--target y --time day", has_columns)
    flags = "--target y --sensitive region"
    yield make_case("large/parquet", "labelled", LARGE_ROW_COUNT, flags, has_columns, "parquet")
    flags = "--goal clustering --clusters 3"
    yield make_case("large/clustering", "clustered", LARGE_ROW_COUNT, flags, has_columns)

    for extension in FILE_FORMATS.split():
        dataset = generate(BENCH / "lake_shapes.py", extension, 3)
        table, lake = dataset / "mine.csv", dataset / "lake"
        name = f"lake-format/{extension}"
        case = make_discover_case(name, table, lake, "--target y", adds_columns("signal"))
        inspect = make_step("inspect", f"inspect {quote(lake)} --json")
        yield replace(case, steps=(*case.steps, inspect))
        name = f"table-format/{extension}"
        yield make_case(name, "date", 500, "--target y", has_columns, extension)


def list_cases(datasets: Datasets) -> Iterator[Case]:
    """Yield every case, the slowest kinds first so that concurrent jobs finish together."""
    if datasets.relational:
        yield from list_relational_cases(*datasets.relational)
    if datasets.real_lake:
        yield from list_real_lake_cases(datasets.real_lake, datasets.tasks)
    stores = datasets.generate(BENCH / "compare_dataset.py")
    for name in PYTHON_CASES.split():
        step = Step("result", (name, str(stores)))
        yield Case(f"python/{name}", (step,), has_columns, uses_python=True)
    yield from list_generated_table_cases(datasets.generate)
    schools = datasets.generate(EXAMPLES / "make_schools.py")
    yield from list_prediction_cases(schools, datasets.semantic_model)
    yield from list_builtin_goal_cases(datasets.generate(EXAMPLES / "goals_data.py"))
    yield from list_flag_cases(stores)
    yield from list_command_cases(stores)
