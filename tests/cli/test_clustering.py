"""The clustering goal, on rows whose true clusters are separated by only one lake column."""

import numpy as np
import pandas as pd
import pytest

ROW_COUNT = 300
CLUSTERING_ARGS = ("discover", "t.csv", "--goal", "clustering", "--clusters", 3)


@pytest.fixture
def foods(workspace):
    """Three food classes that overlap in `satiety`, and decoys that could inflate the score."""
    rng = np.random.default_rng(0)
    kind = rng.integers(0, 3, ROW_COUNT)
    foods = pd.DataFrame({"food": [f"food{i:04}" for i in range(ROW_COUNT)], "kind": kind})
    satiety = kind + 0.6 * rng.normal(size=ROW_COUNT)
    workspace.write("t.csv", {"food": foods["food"], "satiety": satiety, "cluster": "original"})

    def make_noise(scale):
        return scale * rng.normal(size=ROW_COUNT)

    decoys = {
        "constant": 7,
        "copy": 10 * satiety + make_noise(0.1),
        "curve": np.exp(2 * satiety),
        "two_values": (satiety > 1) * 1,
        "three_values": np.clip(satiety.round(), 0, 2),
        "unrelated_clusters": rng.integers(0, 3, ROW_COUNT) + make_noise(0.02),
        "outliers": satiety + make_noise(1) + 1000 * (np.arange(ROW_COUNT) < 4),
        "even": pd.Series(satiety + make_noise(0.5)).rank(),
        **{f"noisy{i}": satiety + make_noise(1) for i in range(20)},
    }
    workspace.write("lake/decoys.csv", {"food": foods["food"], **decoys})
    return foods.assign(intake=kind + make_noise(0.08))


@pytest.mark.parametrize("strategy", ["auto", "metam"])
def test_selects_column_that_separates_clusters(workspace, foods, strategy):
    workspace.write("lake/intake.csv", foods[["food", "intake"]][5:])
    result = workspace.run_json(*CLUSTERING_ARGS, "--strategy", strategy, "--output", "out.csv")
    assert [column["column"] for column in result["columns"]] == ["intake"]
    assert result["utility"]["before"] < -0.9 < -0.4 < result["utility"]["after"]
    assert result["clusters"]["in_none"] == 5
    output = workspace.read("out.csv")
    assert set(output["cluster"]) == {"original"}
    assert list(output["cluster_2"]) == [""] * 5 + [str(kind + 1) for kind in foods["kind"][5:]]


@pytest.mark.usefixtures("foods")
def test_decoy_columns_have_no_gain(workspace):
    text = workspace.run(*CLUSTERING_ARGS).stdout
    assert "Nothing helps to tell 3 clusters apart" in text
    assert "not well separated" in text


def test_every_row_of_large_table_gets_cluster_label(workspace):
    kind = np.arange(3000) % 3
    size = kind + np.random.default_rng(0).normal(0, 0.05, 3000)
    workspace.write("t.csv", {"row_id": range(3000), "size": size})
    workspace.write("lake/other.csv", "a,b\nx,1\ny,2\n")
    assert workspace.run_json(*CLUSTERING_ARGS, "--output", "out.csv")["clusters"]["by"] == ["size"]
    assert list(workspace.read("out.csv")["cluster"].astype(int)) == list(kind + 1)


@pytest.mark.parametrize(
    ("flags", "expected_error", "expected_hint"),
    [
        ([], "needs a number of clusters", "--clusters 3"),
        (["--clusters", 9], "40 rows are too few for 9 clusters", "fewer --clusters"),
        (["--clusters", 2, "--ignore", "size"], "has no column to cluster on", "--target COL"),
        (["--clusters", 2, "--target", "flag"], 'cannot cluster on "flag"', "measurements"),
    ],
)
def test_invalid_clustering_arguments_are_rejected(workspace, flags, expected_error, expected_hint):
    workspace.write("t.csv", {"size": np.arange(40) / 7, "flag": np.arange(40) % 2})
    message = workspace.expect_error("discover", "t.csv", "--goal", "clustering", *flags)
    assert expected_error in message
    assert expected_hint in message
