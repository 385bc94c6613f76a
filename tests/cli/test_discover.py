"""The columns and scores that `discover` reports on synthetic lakes with known ground truth."""

import contextlib
import os
import pty
import signal
import subprocess

import numpy as np
import pandas as pd
import pytest

# An R² of 2 is unreachable, so only a timeout or an interrupt ends this search.
UNBOUNDED_SEARCH_FLAGS = ("--strategy", "metam", "--until", 2, "--max-queries", 10**9)
# For `make_low_noise_target`, that search selects a and b within this many queries.
MIN_QUERY_COUNT = 5


def make_ids(row_count, prefix="k"):
    return [f"{prefix}{i:05}" for i in range(row_count)]


class SyntheticLake:
    """A lake with standard normal columns a, b and c in separate tables, and a noise table."""

    def __init__(self, workspace, row_count=400, noise_column_count=200):
        self.workspace, self.row_count = workspace, row_count
        self.rng = np.random.default_rng(row_count)
        self.a, self.b, self.c = (self.sample_normal() for _ in range(3))
        for name in "abc":
            self.add_table(name, **{name: getattr(self, name)})
        self.add_table(
            "noise",
            **{f"noise{i}": self.sample_normal().round(2) for i in range(noise_column_count)},
        )

    def sample_normal(self):
        return self.rng.normal(size=self.row_count).round(5)

    def add_table(self, table, **columns):
        self.workspace.write(f"lake/{table}.csv", {"code": make_ids(self.row_count), **columns})

    def discover(self, target, *flags, **base_features):
        self.workspace.write(
            "t.csv", {"code": make_ids(self.row_count), **base_features, "y": target}
        )
        return self.workspace.run_json("discover", "t.csv", "--target", "y", *flags)


@pytest.fixture
def lake(workspace):
    return SyntheticLake(workspace)


def get_selected(result):
    return [column["column"] for column in result["columns"]]


def compute_gain(scores):
    return scores["after"] - scores["before"]


@pytest.mark.parametrize("strategy", ["auto", "metam"])
def test_selects_signal_columns_and_estimates_their_gain(lake, strategy):
    target = 2 * lake.a + lake.b + lake.sample_normal()  # variance explained: 4/6 and 1/6
    result = lake.discover(target, "--strategy", strategy, "--max-queries", 60)
    assert get_selected(result)[:2] == ["a", "b"]
    assert strategy == "metam" or len(result["columns"]) == 2
    assert result["holdout"]["gain_low"] < 5 / 6 < result["holdout"]["gain_high"]
    gains = [column["gain"] for column in result["columns"]]
    assert gains[:2] == pytest.approx([4 / 6, 1 / 6], abs=0.1)
    assert sum(gains) == pytest.approx(compute_gain(result["holdout"]))
    assert (result["held_out_rows"], result["searched_rows"]) == (400, 400)


@pytest.mark.parametrize("strategy", ["mw", "overlap", "uniform", "iarda", "join-all"])
def test_each_baseline_selects_signal_column(workspace, strategy):
    lake = SyntheticLake(workspace, row_count=200, noise_column_count=8)
    result = lake.discover(lake.a + 0.5 * lake.sample_normal(), "--strategy", strategy)
    assert "a" in get_selected(result)
    assert compute_gain(result["holdout"]) > 0.5

    count_a_command = """sh -c 'head -1 "$0" | tr , "\\n" | grep -x a | wc -l'"""
    flags = ["--strategy", strategy, "--until", 1, "--max-columns", 11]
    result = workspace.run_json("discover", "t.csv", "--command", count_a_command, *flags)
    assert result["utility"] == {"before": 0, "after": 1}
    assert len(result["columns"]) == (11 if strategy == "join-all" else 1)


def test_selects_nonlinear_categorical_and_missing_value_signals(lake):
    kind = lake.rng.integers(5, size=lake.row_count)
    is_present = lake.rng.random(lake.row_count) < 0.5
    lake.add_table("kinds", kind=np.array(list("vwxyz"))[kind])
    lake.add_table("some", listed=np.where(is_present, lake.sample_normal(), np.nan))
    target = 2 * np.abs(lake.a) + 2 * (kind % 2) + 2 * is_present + 0.5 * lake.sample_normal()
    assert sorted(get_selected(lake.discover(target))) == ["a", "kind", "listed"]


def test_near_duplicate_is_reported_as_alternative(lake):
    lake.add_table("copy", twin=10 * lake.a + 0.05 * lake.sample_normal())
    (column,) = lake.discover(lake.a + lake.sample_normal())["columns"]
    assert {column["column"], *(other["column"] for other in column["alternatives"])} == {
        "a",
        "twin",
    }


def test_gain_is_relative_to_base_features(lake):
    result = lake.discover(2 * lake.a + lake.b + lake.sample_normal(), base=np.exp(lake.a))
    assert get_selected(result) == ["b"]
    assert result["holdout"]["before"] == pytest.approx(4 / 6, abs=0.1)
    result_with_ignore = lake.discover(
        2 * lake.a + lake.sample_normal(), "--ignore", "base", base=np.exp(lake.a)
    )
    assert get_selected(result_with_ignore) == ["a"]


@pytest.mark.parametrize("target_type", ["rare class", "many classes", "heavy tail"])
def test_selects_signal_for_imbalanced_multiclass_and_heavy_tailed_targets(workspace, target_type):
    lake = SyntheticLake(workspace, row_count=900, noise_column_count=50)
    score = lake.a + 0.3 * lake.sample_normal()
    target = {
        "rare class": np.where(score > 1.8, "yes", "no"),
        "many classes": [f"c{label * 7 % 12}" for label in pd.qcut(score, 12, labels=False)],
        "heavy tail": np.exp(1.5 * score),
    }[target_type]
    result = lake.discover(target)
    assert get_selected(result) == ["a"]
    assert result["holdout"]["gain_low"] > 0
    assert result["metric"] == ("r2" if target_type == "heavy tail" else "f1_macro")


def test_selects_strong_signal_with_thirty_rows(workspace):
    lake = SyntheticLake(workspace, row_count=30)
    assert get_selected(lake.discover(lake.a + 0.3 * lake.sample_normal())) == ["a"]


@pytest.mark.parametrize("strategy", ["auto", "metam"])
def test_noise_target_selects_no_columns(workspace, strategy):
    lake = SyntheticLake(workspace, row_count=100, noise_column_count=2000)
    result = lake.discover(lake.sample_normal(), "--strategy", strategy, "--max-queries", 60)
    assert result["columns"] == []
    assert compute_gain(result["holdout"]) == 0
    assert [miss["strength"] < miss["needed"] for miss in result["misses"]] == [True] * 3
    text = workspace.run("discover", "t.csv", "--target", "y", "--output", "out.csv").stdout
    assert "Nothing helps" in text
    assert "best candidates" in text
    assert list(workspace.read("out.csv")) == ["code", "y"]


def test_column_missing_on_unlabeled_rows_is_not_selected(lake):
    is_labeled = np.arange(lake.row_count) < 300
    signal = lake.sample_normal()
    lake.add_table("old", stale=np.where(is_labeled, signal, np.nan))
    result = lake.discover(np.where(is_labeled, 2 * signal + lake.a + lake.sample_normal(), np.nan))
    assert get_selected(result) == ["a"]
    assert result["uncovering"] >= 1


# The small table has five folds, which are searched in parallel. Row loops are split across threads
# only above 32,768 rows, and dictionary encoding above 65,536.
@pytest.mark.parametrize(("row_count", "noise_column_count"), [(400, 200), (70_000, 2)])
def test_result_is_independent_of_thread_count(workspace, row_count, noise_column_count):
    lake = SyntheticLake(workspace, row_count, noise_column_count)
    target = np.where(lake.a + lake.b + lake.sample_normal() > 0, "up", "down")

    def run_discover(thread_count):
        workspace.index = workspace.root / f"index{thread_count}"
        output, recipe = (workspace.root / f"{thread_count}.{suffix}" for suffix in ("csv", "json"))
        flags = ("--threads", thread_count, "--output", output, "--recipe", recipe)
        return lake.discover(target, *flags), recipe.read_text(), output.read_bytes().split(b"\n")

    serial_result, serial_recipe, serial_lines = run_discover(1)
    parallel_result, parallel_recipe, parallel_lines = run_discover(4)
    assert sorted(get_selected(serial_result)) == ["a", "b"]
    assert parallel_result == serial_result
    assert parallel_recipe == serial_recipe
    assert parallel_lines == serial_lines


def test_each_budget_stops_search_with_its_reason(lake):
    target = 3 * lake.a + 2 * lake.b + lake.c + lake.sample_normal()
    for flags, stop_reason, expected_columns in [
        (["--max-columns", 2], "column_budget", ["a", "b"]),
        (["--max-queries", 2], "query_budget", ["a"]),
        (["--until", 0.4], "reached_score", ["a"]),
        (["--max-seconds", 0], "time_budget", []),
    ]:
        result = lake.discover(target, *flags)
        assert (result["stopped"], get_selected(result)) == (stop_reason, expected_columns)


def make_low_noise_target(lake):
    """After a and b, too little variance remains for a noise column to reach the minimum gain."""
    return lake.a + lake.b + 0.2 * lake.sample_normal()


def test_timeout_returns_best_result_so_far(lake):
    target = make_low_noise_target(lake)
    # The query rate depends on the machine, so raise the timeout until enough queries have run.
    for timeout in (0.25, 1, 4, 16, 64, 256):
        result = lake.discover(target, *UNBOUNDED_SEARCH_FLAGS, "--max-seconds", timeout)
        if result["queries"] >= MIN_QUERY_COUNT:
            break
    assert get_selected(result) == ["a", "b"]
    assert (result["stopped"], result["split"]["folds"]) == ("time_budget", 1)
    assert result["searched_rows"] + result["held_out_rows"] == lake.row_count


def test_interrupt_returns_best_result_so_far(workspace, lake):
    workspace.write("t.csv", {"code": make_ids(lake.row_count), "y": make_low_noise_target(lake)})
    # --max-seconds only prevents a hang if the progress bar never appears.
    flags = ("--output", "out.csv", "--threads", 1, "--max-seconds", 300, *UNBOUNDED_SEARCH_FLAGS)
    command = workspace.build_command("discover", "t.csv", "--target", "y", *flags)
    master_fd, slave_fd = pty.openpty()
    streams = {"stdout": subprocess.PIPE, "stderr": slave_fd}
    env = os.environ | {"TERM": "xterm"}
    with (
        subprocess.Popen(command, cwd=workspace.root, env=env, text=True, **streams) as process,
        os.fdopen(master_fd, "rb", buffering=0) as terminal,
    ):
        os.close(slave_fd)
        # One thread runs one search, which redraws the progress bar at most once per query.
        progress = b""
        while progress.count(b"Searching") < MIN_QUERY_COUNT:
            progress += terminal.read(4096)
        process.send_signal(signal.SIGINT)
        with contextlib.suppress(OSError):  # EIO when the process closes the terminal
            terminal.readall()
        text = process.communicate()[0]
    assert process.returncode == 0
    assert "until interrupted" in text
    output = workspace.read("out.csv")
    assert len(output) == lake.row_count
    assert list(output) == ["code", "y", "a", "b"]
    np.testing.assert_array_equal(output[["a", "b"]].astype(float).T, [lake.a, lake.b])


def test_large_table_is_searched_on_sample_and_fully_augmented(workspace):
    lake = SyntheticLake(workspace, row_count=50, noise_column_count=5)
    key_indices = lake.rng.integers(50, size=40_000)
    target = lake.a[key_indices] + lake.rng.normal(size=len(key_indices))
    workspace.write("t.csv", {"code": np.array(make_ids(50))[key_indices], "y": target.round(3)})
    result = workspace.run_json(
        "discover", "t.csv", "--target", "y", "--group", "code", "--output", "o.csv"
    )
    assert (get_selected(result), result["searched_rows"]) == (["a"], 24_000)
    assert workspace.read("o.csv")["a"].astype(float).tolist() == lake.a[key_indices].tolist()


class TestLeakage:
    def test_transforms_of_numeric_target_are_excluded(self, lake):
        target = (50 + 10 * lake.a + 10 * lake.sample_normal()).round(3)
        is_current = lake.rng.random(lake.row_count) < 0.5
        leaks = {
            "same": target,
            "logarithm": np.log(target),
            "rank": pd.Series(-target).rank(),
            "rounded": target.round(-1),
            "band": pd.cut(target, 4, labels=["low", "fair", "good", "best"]),
            "sparse": np.where(np.arange(lake.row_count) % 4 == 0, target, np.nan),
            "stale": np.where(is_current, target, lake.rng.permutation(target)),
        }
        for name, values in leaks.items():
            lake.add_table(
                name, **{name: values, f"near_{name}": target + 5 * lake.sample_normal()}
            )
        result = lake.discover(target)
        assert get_selected(result) == ["a"]
        assert {suspect["column"] for suspect in result["suspects"]} == {
            *leaks,
            *(f"near_{name}" for name in leaks),
        }
        assert get_selected(lake.discover(target, "--allow", "same*"))[0] == "same"

    def test_transforms_of_class_label_are_excluded(self, lake):
        score = lake.a + lake.sample_normal()
        label = pd.cut(score, [-99, -1, 1, 99], labels=False)
        lake.add_table("score", score=score)
        lake.add_table("renamed", renamed=np.array(["q", "z", "b"])[label])
        result = lake.discover(np.array(["low", "mid", "high"])[label])
        assert get_selected(result) == ["a"]
        assert {suspect["column"] for suspect in result["suspects"]} == {"score", "renamed"}

    def test_column_present_for_only_one_class_is_excluded(self, lake):
        churned = lake.a + lake.sample_normal() > 0.5
        lake.add_table("leavers", notice=np.where(churned, lake.sample_normal(), np.nan))
        result = lake.discover(np.where(churned, "left", "stayed"))
        assert get_selected(result) == ["a"]
        assert [suspect["table"] for suspect in result["suspects"]] == ["leavers.csv"]

    def test_lagged_target_is_not_leakage(self, workspace):
        rng = np.random.default_rng(0)
        changes = rng.normal(size=(60, 8)) * (rng.random((60, 8)) < 0.5)
        price = (10 * rng.random((60, 1)) + changes.cumsum(axis=1)).round(3).ravel()
        keys = {"code": np.repeat(make_ids(60), 8), "year": np.tile(np.arange(2010, 2018), 60)}
        workspace.write("lake/prices.csv", {**keys, "price": price})
        workspace.write("t.csv", {**keys, "y": price})
        args = ["discover", "t.csv", "--target", "y", "--time", "year"]
        unlagged = workspace.run_json(*args)
        assert [suspect["table"] for suspect in unlagged["suspects"]] == ["prices.csv"]
        assert unlagged["columns"][0]["description"].endswith("up to year less 1y")
        lagged = workspace.run_json(*args, "--lag", "1y")
        assert (lagged["suspects"], get_selected(lagged)[:1]) == ([], ["price"])

    def test_strong_predictor_is_selected_and_flagged(self, lake):
        # Integers that often equal the target, as a lagged score would.
        lake.add_table("last", last=(20 * lake.a).round())
        result = lake.discover((20 * lake.a + lake.sample_normal()).round())
        assert result["suspects"] == []
        assert [column["very_strong"] for column in result["columns"]] == [True]


class TestSplits:
    """100 stores with 20 rows each and a random target mean per store."""

    @pytest.fixture
    def stores(self, workspace):
        lake = SyntheticLake(workspace, row_count=100)
        frame = pd.DataFrame(
            [(code, year) for code in make_ids(100) for year in range(2000, 2020)],
            columns=["code", "year"],
        )
        frame["y"] = np.repeat(lake.sample_normal(), 20) + 0.3 * lake.rng.normal(size=len(frame))
        return lake, frame

    @staticmethod
    def run_discover(workspace, frame, *flags):
        workspace.write("t.csv", frame)
        return workspace.run_json("discover", "t.csv", "--target", "y", *flags)

    @pytest.mark.parametrize("flags", [[], ["--group", "code"], ["--time", "year"]])
    def test_column_that_only_identifies_group_has_no_gain(self, workspace, stores, flags):
        result = self.run_discover(workspace, stores[1], *flags)
        assert result["columns"] == []
        assert result["split"]["by"] == (flags[0][2:] if flags else "rows")
        expected_base_score = 0 if "--group" in flags else 0.9
        assert result["holdout"]["before"] == pytest.approx(expected_base_score, abs=0.1)

    def test_group_level_signal_has_no_gain_over_target_encoding(self, workspace, stores):
        lake, frame = stores
        result = self.run_discover(workspace, frame.assign(y=frame.y + 2 * np.repeat(lake.a, 20)))
        assert (get_selected(result), result["entities"]) == (["a"], ["code"])
        assert abs(compute_gain(result["holdout"])) < 0.02
        assert compute_gain(result["without_entities"]) > 0.7

    def test_split_is_inferred_from_unlabeled_rows(self, workspace, stores):
        lake, frame = stores
        for is_unlabeled, split_type, column in [
            (frame.code >= "k00080", "group", "code"),
            (frame.year >= 2017, "time", "year"),
            (lake.rng.random(len(frame)) < 0.2, "rows", None),
        ]:
            split = self.run_discover(workspace, frame.assign(y=frame.y.mask(is_unlabeled)))[
                "split"
            ]
            assert (split["by"], split["column"], split["mirrored"]) == (
                split_type,
                column,
                split_type != "rows",
            )

    @pytest.mark.parametrize(("name", "scale"), [("Jahr", 1), ("date", 10_000)])
    def test_time_split_is_inferred_for_any_time_format(self, workspace, stores, name, scale):
        _, frame = stores
        years = frame.pop("year")
        frame[name] = years * scale + 615 * (scale > 1)
        split = self.run_discover(workspace, frame.assign(y=frame.y.mask(years >= 2017)))["split"]
        assert (split["by"], split["column"]) == ("time", name)

    def test_time_split_rejects_signal_after_concept_drift(self, workspace):
        lake = SyntheticLake(workspace, row_count=1000, noise_column_count=5)
        year = 2000 + np.arange(1000) // 50
        target = np.where(year < 2008, 2, -0.5) * lake.a + lake.sample_normal()
        assert get_selected(lake.discover(target, year=year)) == ["a"]
        assert get_selected(lake.discover(target, "--time", "year", year=year)) == []


@pytest.mark.parametrize(
    ("flags", "expected_error"),
    [
        (["--strategy", "best"], 'no strategy "best"'),
        (["--group", "y"], "both the target and the group"),
        (["--time", "y"], "both the target and the time"),
        (["--key", "code", "--ignore", "code"], "both ignored and a key"),
        (["--group", "side"], "too few groups"),
    ],
)
def test_invalid_arguments_are_rejected(workspace, flags, expected_error):
    workspace.write("lake/a.csv", {"code": make_ids(30), "a": range(30)})
    workspace.write(
        "t.csv", {"code": make_ids(30), "side": ["l", "r"] * 15, "y": np.arange(30) / 7}
    )
    assert expected_error in workspace.expect_error("discover", "t.csv", "--target", "y", *flags)
