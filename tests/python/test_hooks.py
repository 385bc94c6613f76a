"""Custom goals, profiles and estimators."""

import threading

import numpy as np
import polars as pl
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import lakelift


def get_added_columns(result):
    return [column["column"] for column in result.to_dict()["columns"]]


@pytest.mark.parametrize("convert", [lambda frame: frame, pl.from_pandas])
def test_goal_receives_input_frame_type_on_calling_thread(lake, homes, convert):
    table, calls = convert(homes), set()

    def score_rain_column(frame):
        calls.add((type(frame), len(frame), threading.current_thread()))
        return np.float32("rain" in frame.columns)

    result = lake.discover(table, goal=score_rain_column)
    assert get_added_columns(result) == ["rain"]
    assert result.to_dict()["utility"] == {"before": 0, "after": 1}
    assert calls == {(type(table), 380, threading.current_thread())}


@pytest.mark.parametrize("error", [ZeroDivisionError("from the goal"), KeyboardInterrupt()])
def test_goal_exception_propagates_unchanged(lake, homes, error):
    def raise_error(frame):
        if frame.shape[1] > 4:
            raise error
        return 0

    with pytest.raises(type(error)) as raised:
        lake.discover(homes, goal=raise_error)
    assert raised.value is error


def test_goal_returning_nan_raises_with_best_result(lake, homes):
    with pytest.raises(RuntimeError) as raised:
        lake.discover(homes, goal=lambda frame: 0 if frame.shape[1] == 4 else np.nan)
    assert raised.value.result.to_dict()["stopped"] == "goal_failed"


def test_goal_may_reenter_library(lake, homes):
    result = lake.discover(
        homes, goal=lambda f: len(lake.joins(f).to_dict()["joins"]) + f.shape[1], max_columns=1
    )
    assert len(get_added_columns(result)) == 1


def test_profile_receives_each_candidate(lake, homes):
    candidates = {}

    def rate_candidate(candidate: lakelift.Candidate):
        candidates[candidate.column] = candidate
        return candidate.column == "income"

    result = lake.discover(homes, "price", profiles=[rate_candidate], max_queries=30)
    assert set(candidates) == {"income", "age", "rating", "rain"}
    assert candidates["income"].values == list(result.table["income"][candidates["income"].rows])
    assert candidates["rating"].categories == ["fair", "good", "poor"]


def test_estimator_scores_candidates(lake, homes):
    homes.loc[::10, "zip"] = None  # Ridge rejects the resulting missing values
    ridge = make_pipeline(StandardScaler(), Ridge())
    assert "income" in get_added_columns(
        lake.discover(homes, "price", estimator=ridge, max_queries=3)
    )
    assert not hasattr(ridge[-1], "coef_")
    assert get_added_columns(lake.discover(homes, "price", estimator=DummyRegressor())) == []


def test_unseeded_estimator_is_deterministic(lake, homes):
    forest = RandomForestRegressor(2, max_depth=3)
    first, second = (lake.discover(homes, "price", estimator=forest, max_queries=2) for _ in "12")
    assert first.to_dict() == second.to_dict()


@pytest.mark.parametrize("model", [LogisticRegression(solver="newton-cholesky"), RidgeClassifier()])
def test_classifiers_with_and_without_probabilities(lake, homes, model):
    homes["price"] = np.where(homes["price"] > homes["price"].median(), "dear", "cheap")
    result = lake.discover(homes, "price", estimator=model, max_queries=2)
    assert get_added_columns(result)[0] == "income"
    assert result.to_dict()["holdout"]["gain_low"] > 0
