"""Pickles that lakelift 0.1.0 wrote still load, with every attribute.

Running this file with that release on PYTHONPATH regenerates PICKLE_FILE. The pickle refers to its
lake by a relative path, and contains no scikit-learn or pandas object.
"""

import os
import pickle
import tempfile
from pathlib import Path

import pandas as pd
import pytest

import lakelift

PICKLE_FILE = Path(__file__).absolute().with_name("release-0.1.0.pickle")
CODES = [f"K-{i}" for i in range(60)]
SIZES = [i * 7 % 60 + 0.5 for i in range(60)]
FEATURES = pd.DataFrame({"code": CODES, "age": [i % 5 for i in range(60)], "later": 1})
TARGET = [size + i % 11 * 3 for i, size in enumerate(SIZES)]


def write_lake():
    Path("lake").mkdir()
    pd.DataFrame({"code": CODES, "size": SIZES}).to_csv("lake/sizes.csv", index=False)
    pd.DataFrame({"code": CODES, "size": SIZES[::-1]}).to_csv("lake/old.csv", index=False)
    FEATURES.assign(y=TARGET).to_csv("input.csv", index=False)


def create_objects():
    lake = lakelift.Lake("lake", exclude="old*", encoding="latin1", threads=1, memory="1GB")
    lake.folder = Path("lake")
    discovery = lake.discover("input.csv", "y")
    return {
        "augmenter": lakelift.Augmenter(lake, ignore="later", max_columns=1).fit(FEATURES, TARGET),
        "lake": lake,
        "recipe": discovery.recipe,
        "discovery": discovery,
        "correlation": lake.correlate("input.csv", key="code", target="y"),
        "joins": lake.joins("input.csv"),
    }


@pytest.fixture
def unpickled(workspace):
    write_lake()
    return pickle.loads(PICKLE_FILE.read_bytes())


def test_fitted_augmenter_transforms(unpickled):
    augmenter = unpickled["augmenter"]
    expected = FEATURES[["age"]].assign(size=SIZES)
    pd.testing.assert_frame_equal(augmenter.transform(FEATURES), expected)
    assert list(augmenter.get_feature_names_out()) == ["age", "size"]
    pd.testing.assert_frame_equal(augmenter.fit_transform(FEATURES, TARGET), expected)


def test_lake_keeps_its_options(unpickled):
    joins = unpickled["lake"].joins(FEATURES).to_dict()["joins"]
    assert {join["table"] for join in joins} == {"sizes.csv"}


def test_recipe_applies(unpickled):
    recipe = unpickled["recipe"]
    assert list(recipe.apply(FEATURES)["size"]) == SIZES
    assert "sizes.csv" in recipe.to_sql()


def test_results_keep_their_contents(unpickled):
    discovery = unpickled["discovery"]
    for result in (discovery, unpickled["correlation"]):
        assert result.table["size"].to_pylist() == SIZES
        assert result.to_dict()["columns"][0]["table"] == "sizes.csv"
    for text in (repr(unpickled["joins"]), discovery.to_html(), discovery._repr_html_()):
        assert "sizes.csv" in text


def test_attribute_names_are_unchanged(unpickled):
    for name, current in pickle.loads(pickle.dumps(create_objects())).items():
        assert type(unpickled[name]) is type(current)
        assert vars(unpickled[name]).keys() == vars(current).keys()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as directory:
        os.chdir(directory)
        os.environ["XDG_CACHE_HOME"] = directory
        write_lake()
        PICKLE_FILE.write_bytes(pickle.dumps(create_objects(), protocol=4))
