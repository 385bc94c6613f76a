"""How often the 95% interval of `discover` covers the gain on fresh rows, in generated instances.

An instance has 100 to 10,000 rows, a base feature, and a lake of 100 columns in correlated groups,
a few of which drive the target through lines, steps and curves. A third are classifications and a
quarter have groups. The true gain is that of another model, LightGBM, fitted on all the rows with
and without the chosen columns and scored on 20,000 fresh rows. Ctrl-C reports the
instances so far.
"""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TypeAlias

import lightgbm
import numpy as np
import pandas as pd
from harness import BUILD, print_table
from numpy.typing import NDArray
from sklearn.metrics import f1_score, r2_score
from tasks import Runner

Array: TypeAlias = NDArray[np.float64]
TEST_ROW_COUNT = 20_000
FAMILY_COUNT, COLUMNS_PER_FAMILY = 20, 5
RESPONSE_FUNCTIONS: list[Callable[[Array], Array]] = [
    lambda x: x,
    lambda x: 2.0 * (x > 0.3),
    lambda x: 1.6 * np.abs(x),
    lambda x: 1.5 * np.tanh(x),
]
ROW_COUNT_RANGES = [(100, 300), (300, 1_000), (1_000, 3_000), (3_000, 10_001)]


@dataclass(frozen=True)
class Instance:
    """Input rows, then test rows. The rows of a group share a code and its lake values."""

    row_count: int
    group_size: int
    is_classification: bool
    frame: pd.DataFrame


def generate_instance(seed: int) -> Instance:
    rng = np.random.default_rng(seed)
    row_count = round(10 ** rng.uniform(2, 4))
    group_size = 5 if seed % 4 == 0 else 1
    row_count -= row_count % group_size
    code = np.arange(row_count + TEST_ROW_COUNT) // group_size
    group_count = code[-1] + 1
    families = np.repeat(rng.normal(size=(group_count, FAMILY_COUNT)), COLUMNS_PER_FAMILY, axis=1)
    lake = (0.7 * families + 0.7 * rng.normal(size=families.shape))[code].round(3)

    base_feature = rng.normal(size=len(code)).round(3)
    noise = rng.normal(size=len(code)) + rng.normal(size=group_count)[code]
    target = rng.uniform(0, 1) * base_feature + rng.uniform(0.3, 1) * noise
    for rank, column in enumerate(rng.permutation(lake.shape[1])[: rng.integers(1, 6)]):
        target += RESPONSE_FUNCTIONS[rng.integers(len(RESPONSE_FUNCTIONS))](lake[:, column]) / (
            1 + rank / 2
        )
    is_classification = seed % 3 == 0
    if is_classification:
        target = 1.0 * (target > np.quantile(target, rng.uniform(0.5, 0.8)))
    frame = pd.DataFrame(lake).add_prefix("x")
    frame = frame.assign(code=[f"k{i}" for i in code], own=base_feature, y=target.round(4))
    return Instance(row_count, group_size, is_classification, frame)


def compute_test_score(instance: Instance, columns: list[str]) -> float:
    train, test = instance.frame[: instance.row_count], instance.frame[instance.row_count :]
    model_class = lightgbm.LGBMClassifier if instance.is_classification else lightgbm.LGBMRegressor
    model = model_class(
        num_leaves=6, learning_rate=0.07, min_child_samples=10, n_jobs=1, verbose=-1
    )
    model.fit(train[columns], train.y)
    if not instance.is_classification:
        return float(r2_score(test.y, model.predict(test[columns])))
    # Like lakelift, set the threshold so that each class is predicted at its base rate.
    probabilities = model.predict_proba(test[columns])[:, 1]
    threshold = np.quantile(probabilities, 1 - train.y.mean())
    return float(f1_score(test.y, probabilities > threshold, average="macro"))


def run_trial(program: Path, seed: int) -> dict[str, float]:
    instance = generate_instance(seed)
    train = instance.frame[: instance.row_count]
    with tempfile.TemporaryDirectory() as temp_dir:
        lake = Path(temp_dir) / "lake"
        lake.mkdir()
        train.drop(columns=["own", "y"]).drop_duplicates("code").to_csv(lake / "x.csv", index=False)
        flags = ["--target", "y", *(["--group", "code"] if instance.group_size > 1 else [])]
        runner = Runner(program, lake, Path(temp_dir), Path(temp_dir) / "index")
        result = runner.run_command("discover", train[["code", "own", "y"]], *flags)
    selected = [column["column"] for column in result["columns"]]
    base_score = compute_test_score(instance, ["own"])
    true_gain = compute_test_score(instance, ["own", *selected]) - base_score
    holdout = result["holdout"]
    return {
        "rows": instance.row_count,
        "added": bool(selected),
        "covered": holdout["gain_low"] <= true_gain <= holdout["gain_high"],
        "too_high": true_gain < holdout["gain_low"],
        "error": holdout["after"] - holdout["before"] - true_gain,
        "width": holdout["gain_high"] - holdout["gain_low"],
    }


def format_summary_row(label: str, trials: pd.DataFrame) -> list[object]:
    added = trials[trials.added]
    return [
        label,
        len(trials),
        len(added),
        f"{added.covered.mean():.0%}",
        int(added.too_high.sum()),
        f"{added.error.mean():+.3f}",
        f"{added.width.median():.3f}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=BUILD / "lakelift")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 200), metavar=("FIRST", "END"))
    options = parser.parse_args()

    results = []
    with suppress(KeyboardInterrupt):
        for seed in range(*options.seeds):
            results.append(run_trial(options.program, seed))
    trials = pd.DataFrame(results)
    by_size = [
        format_summary_row(
            f"{low:,} to {end // 100 * 100:,}", trials[trials.rows.between(low, end - 1)]
        )
        for low, end in ROW_COUNT_RANGES
    ]
    header = ["Rows", "Instances", "With columns", "Covered", "Too high", "Mean error", "Width"]
    print_table(header, [*by_size, format_summary_row("All", trials)])


if __name__ == "__main__":
    main()
