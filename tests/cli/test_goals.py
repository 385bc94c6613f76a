"""Options of the prediction goal: metric, model, fairness and rejected columns."""

import numpy as np
import pytest
from scipy import stats
from test_discover import SyntheticLake, get_selected


@pytest.fixture
def lake(workspace):
    return SyntheticLake(workspace, row_count=1200, noise_column_count=20)


@pytest.mark.parametrize(("metric", "error_per_sigma"), [("rmse", 1), ("mae", np.sqrt(2 / np.pi))])
def test_error_metric_is_in_target_units(lake, metric, error_per_sigma):
    target = 100 * (2 * lake.a + lake.b + lake.sample_normal())
    unit = 100 * error_per_sigma
    result = lake.discover(target, "--metric", metric)
    scores = result["holdout"]
    assert (get_selected(result), result["metric"], result["lower_is_better"]) == (
        ["a", "b"],
        metric,
        True,
    )
    assert [scores["before"], scores["after"]] == pytest.approx([unit * 6**0.5, unit], rel=0.12)
    error_reduction = scores["before"] - scores["after"]
    assert (
        0.7 * error_reduction
        < scores["gain_low"]
        < error_reduction
        < scores["gain_high"]
        < 1.3 * error_reduction
    )
    assert sum(column["gain"] for column in result["columns"]) == pytest.approx(error_reduction)

    result = lake.discover(target, "--metric", metric, "--until", 1.7 * unit)
    assert (get_selected(result), result["stopped"]) == (["a"], "reached_score")
    assert unit < result["search_score"] <= 1.7 * unit


@pytest.mark.parametrize("metric", ["accuracy", "auc", "log_loss"])
def test_classification_score_is_near_bayes_optimal(lake, metric):
    label = 1.5 * lake.a + lake.sample_normal() > 0
    probability = stats.norm.cdf(1.5 * lake.a)
    u_statistic = stats.mannwhitneyu(probability[label], probability[~label]).statistic
    null_score, optimal_score = {
        "accuracy": (0.5, np.mean((probability > 0.5) == label)),
        "auc": (0.5, u_statistic / label.sum() / (~label).sum()),
        "log_loss": (np.log(2), -np.mean(np.log(np.where(label, probability, 1 - probability)))),
    }[metric]
    result = lake.discover(label.astype(int), "--metric", metric)
    assert get_selected(result)[0] == "a"
    scores = result["holdout"]
    assert [scores["before"], scores["after"]] == pytest.approx(
        [null_score, optimal_score], abs=0.05
    )


def test_forest_result_is_independent_of_thread_count(workspace):
    lake = SyntheticLake(workspace, row_count=200, noise_column_count=10)
    target = 2 * lake.a + 1.5 * lake.b + lake.sample_normal()
    result = lake.discover(target, "--model", "forest", "--max-columns", 2)
    assert get_selected(result) == ["a", "b"]
    assert result["holdout"]["after"] == pytest.approx(0.8, abs=0.1)
    assert result["holdout"] != lake.discover(target, "--max-columns", 2)["holdout"]
    assert result == lake.discover(target, "--model", "forest", "--max-columns", 2, "--threads", 1)


def test_reject_excludes_column_but_not_its_table(lake):
    lake.workspace.write("lake/c.csv", "")
    second_signal = lake.sample_normal()
    lake.add_table("odd: it's", **{"x:1": lake.c, "x:2": second_signal})
    target = 2 * lake.c + second_signal + lake.sample_normal()
    top_column = lake.discover(target)["columns"][0]
    assert top_column["reject"] == "odd: it's.csv:x:1"
    assert get_selected(lake.discover(target, "--reject", top_column["reject"])) == ["x:2"]
    text = lake.workspace.run("discover", "t.csv", "--target", "y").stdout
    assert r"--reject 'odd: it'\''s.csv:x:1'" in text


class TestFairness:
    def test_proxies_are_excluded_and_disparity_decreases(self, lake):
        sex = lake.rng.integers(2, size=lake.row_count)
        proxies = {
            "shifted": sex + 0.5 * lake.sample_normal(),
            "spread": lake.sample_normal() * (1 + 4 * sex),
            "nullable": np.where(
                (sex == 1) & (lake.sample_normal() > -0.5), np.nan, lake.sample_normal()
            ),
        }
        lake.add_table("proxies", **proxies)
        label = (lake.a + 2 * sex + 0.5 * lake.sample_normal() > 1).astype(int)
        base_features = {"sex": np.array(["f", "m"])[sex]}
        unconstrained = lake.discover(
            label, "--sensitive", "sex", "--max-association", 1, **base_features
        )
        assert "shifted" in get_selected(unconstrained)
        assert unconstrained["fairness"]["disparity"]["after"] > 0.4

        result = lake.discover(label, "--sensitive", "sex", **base_features)
        fairness = result["fairness"]
        assert get_selected(result) == ["a"]
        assert {proxy["column"] for proxy in fairness["proxies"]} == set(proxies)
        max_association = fairness["proxies"][0]["association"]
        assert max_association == pytest.approx(
            np.corrcoef(sex, proxies["shifted"])[0, 1], abs=0.06
        )
        assert fairness["groups"] == ["f", "m"]
        assert fairness["disparity"]["after"] < 0.1
        assert result["holdout"]["before"] < 0.55  # the sensitive column is not a feature

    def test_disparity_is_computed_from_predictions(self, lake):
        age = lake.rng.integers(20, 80, size=lake.row_count)
        label = (lake.a + (age - 50) / 20 > 0).astype(int)
        result = lake.discover(label, "--sensitive", "age", age=age, hint=np.where(label, "x", "y"))
        fairness = result["fairness"]
        bin_edges = [int(name.removeprefix("from ")) for name in fairness["groups"]]
        rates = [
            label[np.digitize(age, bin_edges) == bin_index].mean() for bin_index in (1, 2, 3, 4)
        ]
        assert fairness["disparity"]["after"] == pytest.approx(max(rates) - min(rates))
        assert fairness["equalized_odds"]["after"] == 0
        assert fairness["own_proxies"] == ["hint"]


@pytest.mark.parametrize(
    ("flags", "expected_error"),
    [
        ("", "--target"),
        ("--goal guess", "prediction"),
        ("--goal prediction --command true", "only one"),
        ("--command true --metric mae", "--metric"),
        ("--target y --min-gain 1", "--command"),
        ("--target y --metric auc", "--task classification"),
        ("--target y --metric bleu", "r2, mae, rmse"),
        ("--target y --model net", "forest"),
        ("--target y --reject a.csv:b", "columns: code, a"),
        ("--target y --reject a", "TABLE:COLUMN"),
        ("--target y --sensitive y", "both the target and sensitive"),
        ("--target y --sensitive code --key code", "both sensitive and a key"),
        ("--target y --sensitive same", "1 value"),
    ],
)
def test_invalid_arguments_are_rejected(workspace, flags, expected_error):
    lake = SyntheticLake(workspace, row_count=30, noise_column_count=1)
    workspace.write("t.csv", workspace.read("lake/a.csv").assign(y=lake.b, same="s"))
    assert expected_error in workspace.expect_error("discover", "t.csv", *flags.split())
