"""The linking goal, on towns whose names recur in several states."""

import numpy as np
import pandas as pd
import pytest

LINKING_ARGS = (
    "discover",
    "t.csv",
    "--goal",
    "linking",
    "--link",
    "town",
    "--entities",
    "entities.csv",
)
STATES = {f"{a}{b}": f"{a}{b.lower()}land" for a in "BCDF" for b in "AEIOU"}


@pytest.fixture
def towns(workspace):
    """The input table has each town's state code; the entity table has the full state name."""
    rng = np.random.default_rng(0)
    names = [f"{a}{b}ton" for a in "BCDFGHJKLM" for b in ("ar", "es", "il", "ow", "un", "ay")]
    entities = pd.DataFrame(
        [
            (name, code, STATES[code])
            for i, name in enumerate(names)
            for code in rng.choice(list(STATES), 1 + i % 3, replace=False)
        ],
        columns=["name", "code", "state"],
    )
    entities.insert(0, "id", [f"{i:04}" for i in entities.index])
    workspace.write("entities.csv", entities.drop(columns="code"))
    towns = entities.sample(frac=0.8, random_state=0).rename(columns={"name": "town"})
    workspace.write("t.csv", towns[["town", "code"]])

    state_names = list(STATES.values())
    workspace.write(
        "lake/borders.csv", {"code": list(STATES), "neighbour": np.roll(state_names, 1)}
    )
    workspace.write("lake/sizes.csv", {"code": list(STATES), "area": rng.integers(1, 99, 20)})
    # A decoy that would link every row, half of them incorrectly.
    workspace.write("lake/largest.csv", towns.drop_duplicates("town")[["town", "state"]])
    return towns


@pytest.mark.parametrize("strategy", ["auto", "metam"])
def test_selects_column_that_disambiguates_names(workspace, towns, strategy):
    workspace.write("lake/states.csv", {"code": list(STATES), "long": list(STATES.values())})
    result = workspace.run_json(*LINKING_ARGS, "--strategy", strategy, "--output", "out.csv")
    assert [(c["column"], c["attribute"]) for c in result["columns"]] == [("long", "state")]
    assert result["utility"]["before"] < 0.25
    assert result["utility"]["after"] == 1
    assert list(workspace.read("out.csv")["entity"]) == list(towns["id"])


def test_ambiguous_names_stay_unlinked(workspace, towns):
    result = workspace.run_json(*LINKING_ARGS, "--output", "out.csv")
    assert result["columns"] == []
    linked = workspace.read("out.csv")["entity"].to_numpy()
    assert all((linked == "") | (linked == towns["id"]))
    assert result["links"]["ambiguous"] == sum(linked == "") > 50


def test_links_using_input_columns_fuzzy_names_and_aliases(workspace):
    workspace.write("lake/other.csv", "a,b\nx,1\ny,2\n")
    workspace.write(
        "entities.csv",
        "label,qid,country\nBirmingham,Q1,UK\nBirmingham,Q2,US\nSaint Louis,Q3,US\n"
        "Saint Louis,Q4,Senegal\nNew York,Q5,US\nNYC,Q5,US\nParis,Q6,France\nReno,Q7,US\n",
    )
    towns = ["BIRMINGHAM", "St. Louis", "NYC", "Paris", "Reno", "Atlantis", ""]
    workspace.write("t.csv", {"town": towns, "country": "US"})
    flags = ("--entity-name", "label", "--entity-id", "qid", "--output", "out.csv")
    links = workspace.run_json(*LINKING_ARGS, *flags)["links"]
    assert list(workspace.read("out.csv")["entity"]) == ["Q2", "Q3", "Q5", "", "Q7", "", ""]
    assert [links[count] for count in ("linked", "ruled_out", "unknown")] == [4, 1, 2]


@pytest.mark.parametrize(
    ("entities", "args", "expected_error", "expected_hint"),
    [
        ("id,name\n1,a\n", LINKING_ARGS[:6], "a table of entities", "--entities FILE"),
        ("id,label\n1,a\n", LINKING_ARGS, "holds the names", "--entity-name COL"),
        ("name,id\na,1\n", LINKING_ARGS, "holds the ids", "--entity-id COL"),
        ("state,name\nx,a\nx,b\n", LINKING_ARGS, "holds the ids", "--entity-id COL"),
        (
            "id,name\n1,a\n",
            (*LINKING_ARGS, "--output", "entities.csv"),
            "replace an input",
            "another name",
        ),
        (
            "id,name\n1,a\n",
            (*LINKING_ARGS[:2], *LINKING_ARGS[4:], "--target", "n"),
            "--link",
            "--goal linking",
        ),
    ],
)
def test_invalid_linking_arguments_are_rejected_with_hint(
    workspace, entities, args, expected_error, expected_hint
):
    workspace.write("t.csv", "town,n\na,1\nb,2\n")
    workspace.write("entities.csv", entities)
    message = workspace.expect_error(*args)
    assert expected_error in message
    assert expected_hint in message
