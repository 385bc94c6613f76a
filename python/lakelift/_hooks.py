"""Adapts a custom goal, profile or estimator to the callbacks that the native module calls."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from lakelift._frames import Frame
from lakelift._native import Table

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from lakelift._dask import DaskCluster


@dataclass(frozen=True)
class Candidate:
    """A lake column on a sample of the input rows: the argument of a profile function."""

    table: str
    column: str
    description: str
    """A one-line description of the join."""
    rows: list[int]
    """Row indices into the input table; never held-out rows."""
    values: list[float]
    """Parallel to `rows`; NaN if missing. A date is in seconds since 1970."""
    categories: list[str]
    """For a text column, `values` are indices into this list."""


Goal = Callable[[Frame], float]
"""Scores the input table with candidate columns added; higher is better."""

Profile = Callable[[Candidate], float]
"""Returns a cheap estimate of a candidate's usefulness, from 0 to 1."""


@dataclass(frozen=True)
class GoalHook:
    goal: Goal
    to_frame: Callable[[Table], Frame]

    def __call__(self, table: Table) -> float:
        return float(self.goal(self.to_frame(table)))

    def score_batch(self, cluster: "DaskCluster", tables: list[Table]) -> list[float]:
        return cluster.score_frames(self.goal, [self.to_frame(table) for table in tables])


@dataclass(frozen=True)
class Hooks:
    """The callbacks of one discovery, which the native module reads by attribute name."""

    goal: GoalHook | None = None
    model: Callable[..., list[float]] | None = None
    profiles: Sequence[Callable[..., float]] = ()
    batch_goal: Callable[[list[Table]], list[float]] | None = None


def make_profile_hook(profile: Profile) -> Callable[..., float]:
    return lambda *fields: float(profile(Candidate(*fields)))


class ModelHook:
    """Fits a clone of a scikit-learn estimator for each ModelJob (include/lakelift/hooks.h)."""

    def __init__(self, estimator: Any) -> None:  # noqa: ANN401
        from sklearn.base import is_classifier

        self.task = "classification" if is_classifier(estimator) else "regression"
        self._estimator = estimator

    def __call__(
        self,
        train: bytes,
        targets: bytes,
        test: bytes,
        column_count: int,
        class_count: int,
        seed: int,
    ) -> list[float]:
        import numpy as np
        from sklearn.base import clone
        from sklearn.impute import SimpleImputer
        from sklearn.pipeline import make_pipeline

        model = clone(self._estimator)
        unseeded = [
            k for k, v in model.get_params().items() if k.endswith("random_state") and v is None
        ]
        model.set_params(**dict.fromkeys(unseeded, seed % 2**32))
        x_train, x_test = (np.frombuffer(rows).reshape(-1, column_count) for rows in (train, test))
        job = (x_train, np.frombuffer(targets), x_test, class_count)
        try:
            return _fit_and_predict(model, *job)
        except ValueError:
            # Many estimators reject missing values, and a pipeline's tags don't declare it.
            if not math.isnan(x_train.sum() + x_test.sum()):
                raise
        return _fit_and_predict(make_pipeline(SimpleImputer(keep_empty_features=True), model), *job)


def _fit_and_predict(
    model: Any,  # noqa: ANN401
    train: "NDArray[Any]",
    targets: "NDArray[Any]",
    test: "NDArray[Any]",
    class_count: int,
) -> list[float]:
    """Return each test row's prediction, or its class probabilities, in row-major order."""
    import numpy as np

    if class_count == 0:
        return list(model.fit(train, targets).predict(test).ravel().tolist())
    model.fit(train, targets.astype(int))
    if hasattr(model, "predict_proba"):
        probabilities = np.zeros((len(test), class_count))
        probabilities[:, model.classes_] = model.predict_proba(test)
    else:
        probabilities = np.eye(class_count)[model.predict(test)]
    return list(probabilities.ravel().tolist())
