"""A goal for `lakelift discover --command`: the macro F1 that FLAML's AutoML reaches on a table.

    pip install "flaml[automl]"
    lakelift discover schools.csv --lake lake --target passed --min-gain 0.02 \\
        --command "python examples/automl.py --target passed --ignore score --ignore school"
"""

import argparse
from pathlib import Path

import pandas as pd
from flaml import AutoML
from sklearn.metrics import f1_score
from sklearn.model_selection import train_test_split


def compute_score(file: Path, target: str, ignored_columns: list[str], trial_count: int) -> float:
    # Only an empty cell is a missing value: NA may be Namibia.
    table = pd.read_csv(file, keep_default_na=False, na_values=[""])
    table = table.dropna(subset=target).drop(columns=ignored_columns)
    labels = table.pop(target)
    # LightGBM refuses some characters that a lake's column names have.
    table.columns = [f"column{index}" for index in range(table.shape[1])]
    # The same split for every table, so that scores differ only by the columns.
    train, test, train_labels, test_labels = train_test_split(
        table, labels, test_size=0.3, stratify=labels, random_state=0
    )

    # A count of trials, unlike a time budget, gives the same score on each run. One job is enough,
    # since lakelift runs several commands at once.
    automl = AutoML()
    automl.fit(
        train,
        train_labels,
        task="classification",
        metric="macro_f1",
        estimator_list=["lgbm", "rf", "extra_tree"],
        max_iter=trial_count,
        time_budget=-1,
        n_jobs=1,
        seed=0,
        verbose=0,
    )
    return float(f1_score(test_labels, automl.predict(test), average="macro"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", required=True, help="the column of classes")
    parser.add_argument("--ignore", action="append", default=[], help="a column to leave out")
    parser.add_argument("--trials", type=int, default=12, help="models that FLAML may try")
    parser.add_argument("table", type=Path, help="a CSV file; lakelift supplies it")
    options = parser.parse_args()
    print(compute_score(options.table, options.target, options.ignore, options.trials))


if __name__ == "__main__":
    main()
