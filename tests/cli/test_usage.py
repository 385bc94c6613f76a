"""Command-line usage: help, argument errors and atomic output files."""

import os
import pty
import re
import resource
import shlex
import subprocess

import pytest
from conftest import EXECUTABLE

COMMANDS = ["discover", "apply", "sql", "joins", "correlate", "catalog", "index", "inspect"]
QUERY_COMMANDS = ["correlate", "discover"]


def run_executable(*args, **options):
    return subprocess.run([EXECUTABLE, *args], capture_output=True, text=True, **options)


def make_query_args(command, table="input.csv", key="place", target="y"):
    return command, table, "--key", key, "--target", target


def snapshot_files(workspace):
    """Return the contents of every file outside the index, by path."""
    paths = (path for path in workspace.root.rglob("*") if workspace.index not in path.parents)
    return {path: path.read_bytes() for path in paths if path.is_file()}


@pytest.fixture
def workspace(workspace):
    places = [f"p{number}" for number in range(60)]
    target = [number * 7 % 60 + 0.5 for number in range(60)]
    workspace.write("input.csv", {"place": places, "y": target, "same": 1, "blank": ""})
    workspace.write("two.csv", {"place": places[:2], "y": target[:2]})
    workspace.write("empty.csv", "")
    workspace.write("lake/t.csv", {"place": places, "x": [y // 15 for y in target]})
    return workspace


def assert_rejected(workspace, args, expected_error):
    before = snapshot_files(workspace)
    message = workspace.expect_error(*args)
    assert message.startswith("error: ")
    assert expected_error in message
    assert "\n  try: " in message
    assert snapshot_files(workspace) == before


@pytest.mark.parametrize("command", [[], *([name] for name in COMMANDS)])
def test_help_examples_parse(command, tmp_path):
    completed = run_executable(*command, "--help")
    assert (completed.returncode, completed.stderr) == (0, "")
    assert max(map(len, completed.stdout.splitlines())) <= 100

    examples = re.findall(r"^  lakelift (.*)", completed.stdout.replace("\\\n", ""), re.MULTILINE)
    assert examples
    for example in examples:
        # In an empty directory, an example that parses fails on a missing file.
        example_run = run_executable(*shlex.split(example), cwd=tmp_path)
        assert "--help" in example or "No such file" in example_run.stderr


def test_version_prints_semantic_version():
    assert re.fullmatch(r"lakelift \d+\.\d+\.\d+\n", run_executable("--version").stdout)


@pytest.mark.parametrize(
    ("args", "expected_error"),
    [
        ("", "name a command"),
        ("corelate", "corelate"),
        ("joins input.csv", "--lake"),
        ("joins input.csv --lake lake --fast", "--fast"),
        ("joins input.csv --lake lake --top 0", "--top"),
        ("joins input.csv --lake lake --threads -1", "--threads"),
        ("joins input.csv --lake nowhere", "nowhere"),
        ("joins input.csv --lake input.csv", "not a directory"),
        ("correlate input.csv --lake lake --target y", "--key"),
        ("correlate input.csv --lake lake --key place --target y --min-match 25", "--min-match"),
        ("discover input.csv --lake lake --target y --task guess", "--task"),
    ],
)
def test_invalid_arguments_exit_with_status_2_and_hint(workspace, args, expected_error):
    completed = run_executable(*args.split(), cwd=workspace.root)
    assert (completed.returncode, completed.stdout) == (2, "")
    assert expected_error in completed.stderr
    assert "\n  try: " in completed.stderr


@pytest.mark.parametrize("command", QUERY_COMMANDS)
@pytest.mark.parametrize(
    ("overrides", "expected_error"),
    [
        ({"table": "inptu.csv"}, "inptu.csv"),
        ({"table": "empty.csv"}, "empty"),
        ({"table": "two.csv"}, "too few rows"),
        ({"key": "places"}, 'try: "place"'),
        ({"key": "blank"}, "is empty"),
        ({"key": "place,place"}, "twice"),
        ({"target": "price"}, "its columns: place, y, same, blank"),
        ({"target": "same"}, "is constant"),
        ({"target": "blank"}, "is empty"),
    ],
)
def test_invalid_input_is_rejected(workspace, command, overrides, expected_error):
    assert_rejected(
        workspace, [*make_query_args(command, **overrides), "--output", "out.csv"], expected_error
    )


@pytest.mark.parametrize("command", QUERY_COMMANDS)
@pytest.mark.parametrize(
    ("output", "expected_error"),
    [
        ("nowhere/out.csv", "No such file"),
        ("directory.csv", "not a plain file"),
        ("out.docx", "which format"),
        ("lake/../input.csv", "replace an input"),
        ("soft.csv", "replace an input"),
        ("hard.csv", "replace an input"),
        ("lake/t.csv", "inside the lake"),
        ("shortcut/new.csv", "inside the lake"),
    ],
)
def test_invalid_output_is_rejected_before_indexing(workspace, command, output, expected_error):
    (workspace.root / "directory.csv").mkdir()
    (workspace.root / "soft.csv").symlink_to("input.csv")
    (workspace.root / "hard.csv").hardlink_to(workspace.root / "input.csv")
    (workspace.root / "shortcut").symlink_to("lake")

    assert_rejected(workspace, [*make_query_args(command), "--output", output], expected_error)
    assert not workspace.index.exists()


def test_output_cannot_overwrite_target_of_lake_symlink(workspace):
    (workspace.lake / "linked.csv").symlink_to(workspace.write("kept.csv", "place,z\np1,2\np2,3\n"))
    assert_rejected(workspace, [*make_query_args("correlate"), "--output", "kept.csv"], "kept.csv")


@pytest.mark.parametrize("output", ["shared/new.csv", "shared/in/new.csv", "far/new.csv", "to.csv"])
def test_output_cannot_be_created_under_lake_symlink(workspace, output):
    (workspace.root / "shared" / "in").mkdir(parents=True)
    (workspace.root / "far").mkdir()
    (workspace.lake / "shared").symlink_to("../shared")
    (workspace.lake / "awaited.csv").symlink_to("../to.csv")
    (workspace.root / "shared" / "further").symlink_to("../far")
    (workspace.root / "far" / "back").symlink_to("../lake")

    assert_rejected(
        workspace, [*make_query_args("correlate"), "--output", output], "a link makes it part"
    )
    workspace.run(*make_query_args("correlate"), "--output", "beside.csv")


@pytest.mark.parametrize("table", ["input.csv", "input.json", "input.parquet"])
def test_apply_reports_swapped_arguments(workspace, table):
    workspace.run(*make_query_args("discover"), "--recipe", "recipe.json")
    workspace.write("input.json", '[{"place": "p1"}]')
    workspace.write("input.parquet", {"place": ["p1"]})
    assert_rejected(workspace, ["apply", table, "recipe.json", "--output", "o.csv"], "recipe first")


@pytest.mark.parametrize(
    ("recipe", "expected_error"), [("input.csv", "replace an input"), ("./out.csv", "both")]
)
def test_invalid_recipe_path_is_rejected(workspace, recipe, expected_error):
    assert_rejected(
        workspace,
        [*make_query_args("discover"), "--output", "out.csv", "--recipe", recipe],
        expected_error,
    )


@pytest.mark.parametrize("output", ["out.csv", "out.parquet"])
def test_failed_write_preserves_previous_output(workspace, output):
    workspace.run(*make_query_args("correlate"), "--output", output)
    before = snapshot_files(workspace)
    max_file_size = len(before[workspace.root / output]) // 2

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

    command = workspace.build_command(*make_query_args("correlate"), "--output", output)
    completed = subprocess.run(
        command, cwd=workspace.root, capture_output=True, text=True, preexec_fn=limit_file_size
    )

    assert completed.returncode in (1, 2)
    assert output in completed.stderr
    assert "too large" in completed.stderr
    assert snapshot_files(workspace) == before


def run_on_terminal(workspace, **variables):
    master_fd, slave_fd = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "NO_COLOR": ""} | variables
    command = workspace.build_command(*make_query_args("correlate"))
    subprocess.run(command, cwd=workspace.root, stdout=slave_fd, env=environment, check=True)
    os.close(slave_fd)
    with os.fdopen(master_fd, "rb", buffering=0) as terminal:
        return terminal.read(65536).decode()


def test_color_is_used_only_on_terminals_that_allow_it(workspace):
    plain = workspace.run(*make_query_args("correlate")).stdout
    colored = run_on_terminal(workspace)

    assert "\x1b" in colored
    assert re.sub(r"\x1b\[\d*(;\d+)*m|\r", "", colored) == plain
    assert "\x1b" not in run_on_terminal(workspace, NO_COLOR="1") + run_on_terminal(
        workspace, TERM="dumb"
    )
