"""`Lake.catalog`, and the keywords `catalog`, `no_time` and `on_drift`."""

import json
import pickle
import subprocess
from pathlib import Path

import pytest
from sklearn.base import clone

import lakelift

AGE_AS_CATEGORY = {"tables": {"census/income.csv": {"columns": {"age": {"role": "category"}}}}}
UNKNOWN_TABLE = {"tables": {"rains.csv": {}}}


def get_age_role(catalog):
    return catalog.to_dict()["tables"]["census/income.csv"]["columns"]["age"]["role"]


def test_result_matches_the_cli(lake):
    catalog = pickle.loads(pickle.dumps(lake.catalog(exclude="rain*", report="python.html")))
    command = ["lakelift", "catalog", "open-data", "--exclude", "rain*", "--report", "cli.html"]
    assert catalog.to_dict() == json.loads(subprocess.check_output([*command, "--json"]))
    assert repr(catalog) == subprocess.check_output(command, text=True).rstrip()
    assert catalog.to_html() == Path("python.html").read_text() == Path("cli.html").read_text()
    assert catalog._repr_html_().startswith("<style>")


def test_corrections_are_a_dict_or_a_path(lake):
    Path("fix.json").write_text(json.dumps(AGE_AS_CATEGORY))
    for corrections in (AGE_AS_CATEGORY, "fix.json", Path("fix.json")):
        corrected = lakelift.Lake("open-data", catalog=corrections)
        assert get_age_role(corrected.catalog()) == "category"
        assert get_age_role(corrected.catalog(catalog={})) == "measurement"
        assert get_age_role(lake.catalog(catalog=corrections)) == "category"


def test_lake_copies_its_corrections(workspace):
    corrections = {"tables": {}}
    lake = lakelift.Lake("open-data", catalog=corrections)
    corrections["tables"]["absent.csv"] = {}
    lake.catalog()


@pytest.mark.parametrize(
    ("corrections", "expected_error"),
    [
        ({"table": {}}, '"table" is unknown'),
        ({"tables": {"rain.csv": {"primary_key": {"zip"}}}}, "expected JSON data"),
        ({("a", "b"): 1}, "keys must be"),
        ("absent.json", "No such file"),
        (3, "expected a path"),
    ],
)
def test_lake_rejects_malformed_corrections(workspace, corrections, expected_error):
    with pytest.raises(lakelift.InputError, match=expected_error):
        lakelift.Lake("open-data", catalog=corrections)


def test_query_checks_names(lake, homes):
    with pytest.raises(lakelift.InputError, match=r'try: "rain\.csv"'):
        lake.joins(homes, catalog=UNKNOWN_TABLE)
    with pytest.raises(lakelift.InputError, match='no column "day"'):
        lake.joins(homes, catalog={"tables": {"$input": {"event_time": "day"}}})


def test_fitted_augmenter_does_not_need_the_catalog_file(homes):
    Path("fix.json").write_text('{"tables": {"$input": {"columns": {"city": {"role": "id"}}}}}')
    features = homes.drop(columns="price").assign(owner=[f"P{i}" for i in range(len(homes))])
    augmenter = lakelift.Augmenter(
        "open-data", catalog="fix.json", no_time=True, on_drift="warn", max_columns=1
    )
    fitted = clone(augmenter).fit(features, homes["price"])
    assert fitted.discovery_["time"] is None
    Path("fix.json").unlink()
    assert "income" in pickle.loads(pickle.dumps(fitted)).transform(features)


def test_invalid_on_drift_is_rejected(lake, homes):
    Path("recipe.json").write_text('{"format": "lakelift-recipe", "version": 1, "columns": []}')
    with pytest.raises(lakelift.InputError, match=r"^--on-drift"):
        lake.load_recipe("recipe.json").apply(homes, on_drift="ignore")
    with pytest.raises(lakelift.InputError, match=r"^--on-drift"):
        lakelift.Augmenter(lake, on_drift="ignore").fit(homes[["zip"]], homes["price"])
