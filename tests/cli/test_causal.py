"""The what-if and how-to goals, on lakes sampled from a known causal graph."""

import numpy as np
import pandas as pd
import pytest
from causal_models import TEXTBOOK, causes_of, draw, plant, random_graph

# The output of causal-learn's PC algorithm on the same data: `bench/causal.py --expected`.
CAUSAL_LEARN_RELATIONS = {
    "how-to": dict.fromkeys(["a", "b", "c1", "c2", "c3"], "cause")
    | dict.fromkeys(["e", "sibling"], "undecided"),
    "what-if": dict.fromkeys(["f1", "f2", "g"], "effect"),
}


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def run_discover(workspace, goal, *flags):
    return workspace.run_json("discover", "t.csv", "--goal", goal, "--target", "y", *flags)


def get_relations(columns):
    return {column["column"]: column["relation"] for column in columns}


def make_codes(count, prefix="k"):
    return np.array([f"{prefix}{i:06}" for i in range(count)])


def test_relations_match_causal_learn_despite_noise_columns(workspace, rng):
    workspace.write("t.csv", plant(workspace.lake, TEXTBOOK, 2000, 100, rng).table)
    for goal, expected in CAUSAL_LEARN_RELATIONS.items():
        result = run_discover(workspace, goal)
        assert (
            get_relations(result["other_relations"] + result["columns"]).items() >= expected.items()
        )
        assert set(get_relations(result["columns"])) == set(expected) - {"e", "sibling"}
    effects = {column["column"]: column for column in result["columns"]}
    assert effects["g"]["through"] == ["f1.csv:f1"]
    assert effects["f1"]["correlation"] > 0.5 > -0.4 > effects["f2"]["correlation"]
    assert get_relations(result["other_relations"]) == dict.fromkeys(["c1", "c2", "c3"], "cause")
    assert run_discover(workspace, "what-if", "--threads", 1) == result


def test_text_reports_undetermined_direction_and_assumptions(workspace, rng):
    workspace.write("t.csv", plant(workspace.lake, {"x": {}, "y": {"x": 1}}, 300, 20, rng).table)
    text = workspace.run("discover", "t.csv", "--goal", "how-to", "--target", "y").stdout
    assert "linked to y directly, but the direction can't be told" in text
    assert "nothing outside your table and the lake drives two of these columns" in text


@pytest.mark.parametrize(("seed", "min_cause_count"), [(1005, 4), (1007, 0), (1011, 0)])
def test_dense_graph_yields_no_false_cause(workspace, seed, min_cause_count):
    graph = random_graph(np.random.default_rng([seed, 1]), links=2)
    workspace.write(
        "t.csv", plant(workspace.lake, graph, 450, 10, np.random.default_rng(seed)).table
    )
    relations = get_relations(run_discover(workspace, "how-to")["columns"])
    reported_causes = {column for column in relations if relations[column] == "cause"}
    assert reported_causes <= causes_of(graph)
    assert len(reported_causes) >= min_cause_count


def test_base_features_condition_and_orient_lake_columns(workspace, rng):
    graph = {"base": {}, "proxy": {"base": 1.5}, "x": {}, "y": {"base": 1, "x": 1}, "f": {"y": 1}}
    data = draw(graph, 1000, rng).assign(code=make_codes(1000))
    data["base"] = np.exp(data["base"])
    workspace.write("t.csv", data[["code", "base", "y"]])
    workspace.write("lake/all.csv", data[["code", "proxy", "x", "f"]].assign(copy=data["base"] * 3))
    result = run_discover(workspace, "what-if")
    assert get_relations(result["columns"]) == {"f": "effect"}
    assert get_relations(result["other_relations"]) == {"base": "cause", "x": "cause"}


def test_causes_are_found_despite_duplicates_missing_values_and_categories(workspace, rng):
    row_count = 1500
    x, kind = rng.normal(size=row_count), rng.integers(0, 4, row_count)
    y = x + np.array([0, 1.5, -1, 0.5])[kind] + rng.normal(size=row_count)
    workspace.write("t.csv", {"code": make_codes(row_count), "y": y})
    for i in range(8):
        near_duplicate = pd.DataFrame(
            {"code": make_codes(row_count), "x": x + 0.05 * rng.normal(size=row_count)}
        )
        workspace.write(f"lake/x{i}.csv", near_duplicate.sample(frac=0.9, random_state=i))
    kinds = pd.DataFrame({"code": make_codes(row_count), "kind": np.array(list("pqrs"))[kind]})
    workspace.write("lake/kinds.csv", kinds.sample(frac=0.7, random_state=0))
    result = run_discover(workspace, "how-to")
    assert [column["relation"] for column in result["columns"]] == ["cause", "cause"]
    assert set(get_relations(result["columns"])) == {"x", "kind"}


def test_observation_count_is_number_of_join_groups(workspace, rng):
    towns, town = make_codes(80, "t"), rng.integers(0, 80, 3000)
    noise = {f"noise{i}": rng.normal(size=80) for i in range(300)}
    x = rng.normal(size=80)
    workspace.write("lake/towns.csv", {"town": towns, "x": x, **noise})
    y = (x + rng.normal(size=80))[town] + rng.normal(size=3000)
    workspace.write("t.csv", {"town": towns[town], "y": y})
    (column,) = run_discover(workspace, "how-to")["columns"]
    assert (column["column"], column["observations"]) == ("x", 80)


@pytest.mark.parametrize("noise_type", ["plain", "rare", "by state", "by store", "drifting"])
def test_noise_yields_no_causes(workspace, rng, noise_type):
    row_count = 600
    group = np.arange(row_count) % 30
    generators = {
        "plain": lambda: rng.normal(size=row_count),
        "rare": lambda: (rng.permutation(row_count) < 6) * 1,
        "by state": lambda: rng.normal(size=30)[group],
        "by store": lambda: rng.normal(size=30)[group] + 0.5 * rng.normal(size=row_count),
        "drifting": lambda: rng.normal(size=row_count).cumsum(),
    }
    key = {"code": make_codes(row_count)}
    if noise_type == "drifting":
        key = {"day": pd.date_range("2020-01-01", periods=row_count)}
    noise = {f"noise{i}": generators[noise_type]().round(3) for i in range(200)}
    workspace.write("lake/noise.csv", key | noise)
    y = generators["by store" if noise_type == "by state" else noise_type]()
    base_features = {"store": make_codes(30, "s")[group]} if noise_type == "by store" else {}
    workspace.write("t.csv", key | base_features | {"y": y})
    result = run_discover(workspace, "how-to")
    assert result["candidates"] >= 100
    assert result["columns"] == []


def test_metam_finds_causes_with_black_box_queries(workspace, rng):
    graph = {"a": {}, "b": {}, "y": {"a": 1, "b": 1}, "f": {"y": 0.5}}
    workspace.write("t.csv", plant(workspace.lake, graph, 1000, 10, rng).table)
    result = run_discover(workspace, "how-to", "--strategy", "metam", "--max-queries", 80)
    assert get_relations(result["columns"]) == {"a": "cause", "b": "cause"}
    assert result["queries"] > 2


def test_causal_goal_requires_target(workspace):
    workspace.write("t.csv", {"code": make_codes(30), "y": range(30)})
    message = workspace.expect_error("discover", "t.csv", "--goal", "what-if")
    assert "needs a column to ask about" in message
    assert "try: --target COL" in message
