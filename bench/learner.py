"""Time and score lakelift's boosted trees against LightGBM, on one thread and generated tables.

With --forest, it is lakelift's random forest against scikit-learn's.

Each learner fits on --rows rows of 10 columns and predicts as many more. Times are CPU time and
include binning, though a search pays for that only once a column. The score is R2, or macro F1 of
the most probable class. Past 20,000 rows scikit-learn's forest would take minutes, so 4 of its 100
trees are timed and extrapolated, and it has no score.
"""

import argparse
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import lightgbm
import numpy as np
from harness import BUILD, Timing, measure_mean_cpu_time, print_timings
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import f1_score, r2_score

Array = Any
ROW_COUNTS = (300, 2_000, 20_000, 200_000)
SMALL_TABLE_COUNT = 20  # averaged, since the score on one small table has a high variance
MIN_TIMING_SECONDS = 0.04  # per measurement, as in learner_bench.cpp
FOREST_TREE_COUNT = 100
MAX_FULL_FOREST_ROWS = 20_000
CLASS_COUNTS = {"regression": 0, "2 classes": 2, "10 classes": 10}
BOOSTING_ROUND_COUNT = 200
LIGHTGBM_PARAMETERS = {
    "learning_rate": 0.04,
    "num_leaves": 15,
    "min_child_samples": 8,
    "subsample": 0.8,
    "subsample_freq": 1,
    "colsample_bytree": 0.7,
    "max_bin": 63,
    "num_threads": 1,
    "verbose": -1,
}


def generate_dataset(row_count: int, class_count: int, seed: int) -> tuple[Array, Array]:
    """Generate Friedman #1 with missing values in two columns; classes are target quantiles."""
    rng = np.random.default_rng(seed)
    x = rng.random((row_count, 10))
    y = 10 * np.sin(np.pi * x[:, 0] * x[:, 1]) + 20 * (x[:, 2] - 0.5) ** 2
    y += 10 * x[:, 3] + 5 * x[:, 4] + rng.normal(size=row_count)
    x[:, 4:6][rng.random((row_count, 2)) < 0.1] = np.nan
    if class_count:
        y = np.digitize(y, np.quantile(y, np.arange(1, class_count) / class_count)).astype(float)
    return x, y


def compute_score(truth: Array, predicted: Array, class_count: int) -> float:
    if predicted is None:
        return float("nan")
    if not class_count:
        return float(r2_score(truth, predicted))
    probabilities = predicted.reshape(len(truth), -1)
    labels = (
        probabilities[:, 0] > 0.5 if probabilities.shape[1] == 1 else probabilities.argmax(axis=1)
    )
    return float(f1_score(truth, labels, average="macro"))


def run_lakelift(
    program: Path, x: Array, y: Array, class_count: int, use_forest: bool
) -> tuple[float, Array]:
    """Return the CPU seconds and the predictions, as the peers' functions do."""
    with tempfile.TemporaryDirectory() as directory:
        output = Path(directory) / "predictions"
        process = subprocess.run(
            [program, str(len(y)), str(class_count), output, *(["forest"] if use_forest else [])],
            input=np.vstack([y, x.T]).tobytes(),
            stdout=subprocess.PIPE,
            check=True,
        )
        return sum(map(float, process.stdout.split())) / 1000, np.fromfile(output)


def run_lightgbm(x: Array, y: Array, class_count: int) -> tuple[float, Array]:
    train_count = len(y) // 2
    objective = {0: "regression", 2: "binary"}.get(class_count, "multiclass")
    parameters = LIGHTGBM_PARAMETERS | {
        "objective": objective,
        "num_class": class_count if class_count > 2 else 1,
    }

    def fit_predict() -> Array:
        model = lightgbm.train(
            parameters, lightgbm.Dataset(x[:train_count], y[:train_count]), BOOSTING_ROUND_COUNT
        )
        return model.predict(x[train_count:], num_threads=1)

    return measure_mean_cpu_time(fit_predict, MIN_TIMING_SECONDS)


def run_scikit_learn(x: Array, y: Array, class_count: int) -> tuple[float, Array]:
    train_count = len(y) // 2
    tree_count = FOREST_TREE_COUNT if train_count <= MAX_FULL_FOREST_ROWS else 4
    forest = (RandomForestClassifier if class_count else RandomForestRegressor)(
        tree_count, random_state=0
    )

    def fit_predict() -> Array:
        forest.fit(x[:train_count], y[:train_count])
        predict = forest.predict_proba if class_count else forest.predict
        return predict(x[train_count:])

    seconds, predicted = measure_mean_cpu_time(fit_predict, MIN_TIMING_SECONDS)
    return (
        seconds * FOREST_TREE_COUNT / tree_count,
        predicted if tree_count == FOREST_TREE_COUNT else None,
    )


def measure_timings(
    program: Path, use_forest: bool, row_counts: Sequence[int] = ROW_COUNTS
) -> Iterator[Timing]:
    learners = (
        partial(run_lakelift, program, use_forest=use_forest),
        run_scikit_learn if use_forest else run_lightgbm,
    )
    for (task, class_count), row_count in product(CLASS_COUNTS.items(), row_counts):
        measurements = []  # indexed by table, learner, and (seconds, score)
        for seed in range(SMALL_TABLE_COUNT if row_count < 1_000 else 1):
            x, y = generate_dataset(2 * row_count, class_count, seed)
            runs = (learner(x, y, class_count) for learner in learners)
            score = partial(compute_score, y[row_count:], class_count=class_count)
            measurements.append([(seconds, score(predicted)) for seconds, predicted in runs])
        (lakelift_seconds, lakelift_score), (peer_seconds, peer_score) = np.mean(
            measurements, axis=0
        ).tolist()
        scores = None if np.isnan(peer_score) else (lakelift_score, peer_score)
        yield Timing(f"{task}, {row_count:,} rows", lakelift_seconds, peer_seconds, scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=ROW_COUNTS)
    parser.add_argument("--program", type=Path, default=BUILD / "bench" / "learner_bench")
    parser.add_argument("--forest", action="store_true")
    options = parser.parse_args()
    peer = "scikit-learn" if options.forest else "LightGBM"
    print_timings(peer, measure_timings(options.program, options.forest, options.rows))


if __name__ == "__main__":
    main()
