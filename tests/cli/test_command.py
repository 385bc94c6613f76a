"""`discover --command`: an external program computes the score."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

ROW_COUNT = 60
CODES = [f"k{i:03}" for i in range(ROW_COUNT)]

# Columns a, b and c add 4, 2 and 1 to the score. Each run logs the header of its input file.
SCORE_SCRIPT = """header=$(head -n 1 "$1")
echo "$header" >> runs.log
score=10
case "$header," in *,a,*) score=$((score + 4));; esac
case "$header," in *,b,*) score=$((score + 2));; esac
case "$header," in *,c,*) score=$((score + 1));; esac
echo "some log output"
{extra}
echo "$score"
"""
IF_A_AND_B = 'case "$header," in *,a,*b,*) {};; esac'
HANG_SCRIPT = "sleep 100 & echo $! > hung.tmp; mv hung.tmp hung; wait"


class ScoreCommand:
    def __init__(self, workspace):
        self.workspace, self.root = workspace, workspace.root
        rng = np.random.default_rng(0)
        names = ["a", "b", "c", "n1", "n2", "n3"]
        workspace.write(
            "lake/facts.csv", {"code": CODES} | {n: rng.normal(size=ROW_COUNT) for n in names}
        )
        workspace.write("t.csv", {"code": CODES, "x": rng.normal(size=ROW_COUNT)})
        self.temp_directory = workspace.root / "odd $(touch hacked) 'tmp' directory"
        self.temp_directory.mkdir()
        self.env = os.environ | {"TMPDIR": str(self.temp_directory)}

    def prepare_args(self, flags, extra_script):
        self.workspace.write("score.sh", SCORE_SCRIPT.format(extra=extra_script))
        self.workspace.write("runs.log", "")
        return ["discover", "t.csv", "--command", "sh score.sh", *flags]

    def run(self, *flags, extra_script="", expected_status=0):
        completed = self.workspace.run(
            *self.prepare_args(flags, extra_script), expected_status=expected_status, env=self.env
        )
        assert not list(self.temp_directory.iterdir())
        return completed

    def run_json(self, *flags, extra_script=""):
        return json.loads(self.run(*flags, "--json", extra_script=extra_script).stdout)

    def read_logged_headers(self):
        return (self.root / "runs.log").read_text().splitlines()

    def wait_for_child_exit(self):
        stat_path = Path(f"/proc/{(self.root / 'hung').read_text().strip()}/stat")

        def has_exited():
            try:
                return stat_path.read_text().split()[2] == "Z"
            except OSError:
                return True

        return wait_until(has_exited)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.01)
    return False


@pytest.fixture
def scorer(workspace):
    return ScoreCommand(workspace)


def get_gains(result):
    return {column["column"]: column["gain"] for column in result["columns"]}


def test_selects_improving_columns_and_scores_each_set_once(scorer):
    result = scorer.run_json("--output", "out.csv", "--recipe", "r.json")
    assert result["utility"] == {"before": 10, "after": 17}
    assert get_gains(result) == {"a": 4, "b": 2, "c": 1}
    assert "holdout" not in result
    assert (
        result["queries"]
        == len(scorer.read_logged_headers())
        == len(set(scorer.read_logged_headers()))
    )
    assert not (scorer.root / "hacked").exists()
    scorer.workspace.run("apply", "r.json", "t.csv", "--output", "again.csv")
    assert scorer.workspace.read("again.csv").equals(scorer.workspace.read("out.csv"))
    assert scorer.run_json("--threads", 1) == result


def test_budgets_use_run_count_and_command_score_units(scorer):
    assert scorer.run_json("--max-queries", 6)["queries"] == len(scorer.read_logged_headers()) <= 6
    result = scorer.run_json("--until", 15.5)
    assert (set(get_gains(result)), result["stopped"]) == ({"a", "b"}, "reached_score")
    assert set(get_gains(scorer.run_json("--min-gain", 1.5))) == {"a", "b"}


def test_relatively_small_gains_are_not_selected(scorer):
    jitter = "score=$score.00$(printf %s \"$header\" | tr -cd n | wc -c | tr -d ' ')"
    assert set(get_gains(scorer.run_json(extra_script=jitter))) == {"a", "b", "c"}


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_commands_run_concurrently(scorer):
    # The first run with an added column blocks until another run has started.
    barrier = 'while [ "$header" != code,x ] && [ $(wc -l < runs.log) -lt 3 ]; do sleep 0.01; done'
    assert (
        scorer.run_json("--command-seconds", 30, "--until", 11, extra_script=barrier)["failure"]
        is None
    )


def test_command_receives_cells_verbatim(workspace):
    input_csv = "code,zip,note\n" + "".join(f'{code},01001,"=a, b"\n' for code in CODES)
    workspace.write("t.csv", input_csv)
    workspace.write("lake/f.csv", {"code": CODES, "@kind": ["=1+1", "-x", "plain"] * 20})
    workspace.write("keep.sh", 'cp "$1" seen.csv; head -n 1 "$1" | wc -c')
    workspace.run_json("discover", "t.csv", "--command", "sh keep.sh")
    received = workspace.read("seen.csv")
    assert received[["code", "zip", "note"]].equals(workspace.read("t.csv"))
    assert list(received["@kind"][:3]) == ["=1+1", "-x", "plain"]


@pytest.mark.parametrize(
    ("fault", "expected_messages"),
    [
        ("echo boom >&2; exit 3", ["exit status 3", "boom"]),
        ("score='about 3'", ["no finite number", "about 3"]),
        ("score=nan", ["no finite number"]),
        ("kill -9 $$", []),
    ],
)
def test_command_failure_returns_best_result_so_far(scorer, fault, expected_messages):
    completed = scorer.run(
        "--json", "--output", "out.csv", extra_script=IF_A_AND_B.format(fault), expected_status=1
    )
    assert all(
        text in completed.stderr
        for text in [*expected_messages, "some log output", "b in facts.csv"]
    )
    result = json.loads(completed.stdout)
    assert result["stopped"] == "goal_failed"
    assert result["utility"]["after"] == 10 + sum(get_gains(result).values()) > 10
    assert list(scorer.workspace.read("out.csv"))[2:] == list(get_gains(result))


def test_baseline_command_failure_is_usage_error(scorer):
    message = scorer.workspace.expect_error("discover", "t.csv", "--command", "no-such-program")
    assert "not found" in message
    assert "your table as it is" in message


def test_timeout_kills_child_processes(scorer):
    assert (
        "time limit"
        in scorer.run("--command-seconds", 1, extra_script=HANG_SCRIPT, expected_status=2).stderr
    )
    assert scorer.wait_for_child_exit()


def test_background_process_is_killed_without_waiting(scorer):
    scorer.run_json("--max-queries", 1, extra_script="sleep 100 & echo $! > hung")
    assert scorer.wait_for_child_exit()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGKILL])
def test_signal_terminates_running_command(scorer, signal_number):
    args = scorer.prepare_args(["--json", "--threads", 1], IF_A_AND_B.format(HANG_SCRIPT))
    with subprocess.Popen(
        scorer.workspace.build_command(*args),
        cwd=scorer.root,
        env=scorer.env,
        stdout=subprocess.PIPE,
    ) as process:
        assert wait_until((scorer.root / "hung").exists)
        process.send_signal(signal_number)
        stdout = process.communicate()[0]
    assert scorer.wait_for_child_exit()
    if signal_number == signal.SIGINT:
        result = json.loads(stdout)
        assert (process.returncode, result["stopped"]) == (0, "interrupted")
        assert result["utility"]["after"] > 10


def test_text_output_shows_scores_and_reject_flag(scorer):
    text = scorer.run("--reject", "facts.csv:a").stdout
    assert "Added 2 columns to raise the command's score" in text
    assert "Score 10.00 → 13.00" in text
    assert "--reject facts.csv:b" in text
