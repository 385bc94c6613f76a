"""Every goal accepts every strategy and budget, and reports the score of each query."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from conftest import Workspace

EXAMPLE_SCRIPT = Path(__file__).parents[2] / "examples" / "goals_data.py"
GOAL_ARGS = {
    "how-to": ["schools.csv", "--target", "reading"],
    "what-if": ["schools.csv", "--target", "reading"],
    "clustering": ["foods.csv", "--clusters", 3],
    "linking": ["towns.csv", "--link", "town", "--entities", "entities.csv"],
}
COUNT_SIGNALS_COMMAND = """sh -c 'head -n 1 "$0" | tr , "\\n" | grep signal | wc -l'"""


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("goals"))
    subprocess.run([sys.executable, EXAMPLE_SCRIPT, workspace.root], check=True)
    return workspace


@pytest.mark.parametrize("strategy", ["auto", "metam", "iarda"])
@pytest.mark.parametrize("goal", GOAL_ARGS)
def test_every_goal_supports_budgets_and_query_history(examples, goal, strategy):
    def run_discover(*flags):
        result = examples.run_json(
            "discover", *GOAL_ARGS[goal], "--goal", goal, "--strategy", strategy, *flags
        )
        assert len(result["query_scores"]) == result["queries"]
        assert result["query_scores"][0] == result["utility"]["before"]
        assert result["utility"]["after"] in result["query_scores"]
        return result

    single_query = run_discover("--max-queries", 1)
    assert (single_query["queries"], single_query["columns"], single_query["stopped"]) == (
        1,
        [],
        "query_budget",
    )
    theta = single_query["utility"]["before"] + 0.3
    reached = run_discover("--until", theta)
    assert (len(reached["columns"]), reached["stopped"]) == (1, "reached_score")
    assert reached["utility"]["after"] >= theta


@pytest.fixture
def redundant_lake(workspace):
    """Three signal columns, and noisy copies of the strongest one and of the base feature."""
    rng = np.random.default_rng(0)
    base_feature, *signals = rng.normal(size=(4, 400))
    key = {"code": [f"k{row:03}" for row in range(400)]}
    y = 2 * base_feature + np.dot([2, 0.7, 0.5], signals) + 0.3 * rng.normal(size=400)
    workspace.write("t.csv", key | {"base": base_feature, "y": y})
    workspace.write("lake/a.csv", key | {f"signal{i}": signal for i, signal in enumerate(signals)})
    for name, source in {"b": base_feature, "c": signals[0]}.items():
        columns = {f"{name}{i}": source + rng.normal(size=400) for i in range(60)}
        workspace.write(f"lake/{name}.csv", key | columns)
    return workspace


def test_black_box_search_skips_redundant_candidates(redundant_lake):
    flags = ("--target", "y", "--command", COUNT_SIGNALS_COMMAND, "--until", 3, "--batch", 1)
    result = redundant_lake.run_json("discover", "t.csv", *flags)
    assert result["stopped"] == "reached_score"
    assert result["queries"] < 20


def test_search_without_theta_stops_after_round_without_gain(redundant_lake):
    result = redundant_lake.run_json(
        "discover", "t.csv", "--command", "echo 1 #", "--max-queries", 400
    )
    assert (result["columns"], result["stopped"]) == ([], "no_gain")
    assert result["queries"] < 100
