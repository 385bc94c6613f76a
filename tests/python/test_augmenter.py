"""Augmenter follows scikit-learn's conventions, and leaks no target into cross-validation."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from lakelift import Augmenter


def cross_validate_pipeline(table, target, **keywords):
    model = HistGradientBoostingRegressor(max_iter=20, learning_rate=0.3)
    pipeline = make_pipeline(Augmenter("open-data", **keywords), model)
    return cross_val_score(pipeline, table, target, cv=2, error_score="raise").mean()


@pytest.fixture
def table(homes):
    return homes.drop(columns="price")


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas])
def test_pipeline_accepts_raw_keys_and_improves_score(table, homes, convert):
    assert cross_validate_pipeline(convert(table), homes["price"], group="city") > 0.7


def test_pipeline_runs_without_gain_on_noise(workspace):
    rng = np.random.default_rng(1)
    table = pd.DataFrame({"code": [f"k{i}" for i in range(600)], "x": rng.random(600)})
    noise = pd.DataFrame(rng.random((600, 100)).round(3)).add_prefix("n")
    table[["code"]].join(noise).to_csv("open-data/noise.csv", index=False)
    assert cross_validate_pipeline(table, rng.normal(size=600)) < 0.02


def test_clone_pickle_and_feature_names(lake, table, homes):
    table.index = table.index[::-1]  # y aligns by position
    augmenter = clone(Augmenter(lake, max_columns=5).set_params(max_columns=1))
    with pytest.raises(NotFittedError):
        augmenter.transform(table)
    output = augmenter.fit_transform(table, homes["price"])

    assert list(output) == list(augmenter.get_feature_names_out()) == ["city", "area", "income"]
    assert output.index.equals(table.index)
    assert repr(augmenter).endswith("max_columns=1)")
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(augmenter)).transform(table), output)
    as_polars = augmenter.set_output(transform="polars").transform(table)
    assert as_polars["income"].to_list() == list(output["income"])
    with pytest.raises(ValueError, match="feature names should match"):
        augmenter.transform(table.drop(columns="area"))


def test_single_unmatched_row_gets_prediction(table, homes):
    model = HistGradientBoostingRegressor(max_iter=5)
    pipeline = make_pipeline(Augmenter("open-data"), model).fit(table, homes["price"])
    assert np.isfinite(pipeline.predict(table[:1].assign(zip="none", city="Elsewhere"))).all()


def test_unencoded_output_with_keys_equals_recipe_output(table, homes):
    augmenter = Augmenter("open-data", keep_keys=True, encode=False).fit(table, homes["price"])
    pd.testing.assert_frame_equal(augmenter.transform(table), augmenter.recipe_.apply(table))


def test_dates_are_encoded_as_days_and_ignored_columns_are_dropped(table, homes):
    table = table.assign(target=pd.Timestamp("1970-01-03 12:00"), later=homes["price"])
    output = Augmenter("open-data", ignore="later").fit_transform(table, homes["price"])
    assert list(output) == ["city", "area", "target", "income", "rating"]
    assert set(output["target"]) == {2.5}
    assert output["rating"].dtype == "category"


def test_array_input_returns_array(table, homes):
    array = table[["zip", "area"]].astype(float).to_numpy()
    augmenter = Augmenter("open-data", key="x0", max_columns=1).fit(array, list(homes["price"]))
    assert augmenter.transform(array).shape == (380, 3)
    assert list(augmenter.get_feature_names_out(["a", "b"])) == ["a", "b", "income"]
