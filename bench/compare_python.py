"""Run one of the Python API cases of compare_builds.py, with the lakelift on PYTHONPATH.

A case writes its artifacts into the current directory, and its main result is printed as JSON.
"""

import argparse
import json
import logging
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pandas as pd
import polars as pl
import pyarrow.csv

import lakelift

Json = dict[str, Any]
KEYWORDS: Json = {"target": "sales", "ignore": "receipt", "group": "store"}


def save_result(name: str, result: lakelift.Result) -> Json:
    """Write every representation of `result` to files whose names start with `name`."""
    Path(f"{name}.json").write_text(json.dumps(result.to_dict(), indent=1))
    Path(f"{name}.txt").write_text(str(result))
    if isinstance(result, lakelift.TableResult):
        save_frame(name, result.table)
    if isinstance(result, lakelift.Discovery):
        result.recipe.save(f"{name}.recipe.json")
        Path(f"{name}.html").write_text(result.to_html())
    return result.to_dict()


def save_frame(name: str, frame: Any) -> None:  # noqa: ANN401
    """Write the class, column types and values of a pandas, Polars or Arrow frame."""
    types = frame.dtypes.to_dict() if isinstance(frame, pd.DataFrame) else frame.schema
    Path(f"{name}.schema").write_text(f"{type(frame)}\n{types}\n")
    pl.DataFrame(frame).write_csv(f"{name}.csv")


def run_commands(lake: lakelift.Lake, table: Path) -> Json:
    frame = pd.read_csv(table)
    save_result("index", lake.index())
    save_result("inspect", lake.inspect("ratings.csv"))
    save_result("joins", lake.joins(frame, key="store", top=5))
    save_result("correlate", lake.correlate(frame, key="store", target="sales", top=3))
    result = lake.discover(
        frame,
        **KEYWORDS,
        time="week",
        lag="7d",
        reject=["ratings.csv:rating"],
        exclude="incomes*",
        joins=["as-of", "composite"],
        metric="mae",
        max_columns=3,
        seed=1,
        output="output.parquet",
    )
    Path("recipe.sql").write_text(result.recipe.to_sql("sales"))
    save_frame("unpickled", pickle.loads(pickle.dumps(result.recipe)).apply(frame.head(50)))
    discovery = save_result("discover", result)
    save_result("apply", lake.apply(lake.load_recipe("discover.recipe.json"), frame))
    return discovery


def run_frame_types(lake: lakelift.Lake, table: Path) -> Json:
    frames = {
        "pandas": pd.read_csv(table, parse_dates=["week"], dtype={"city": "category"}),
        "polars": pl.read_csv(table, try_parse_dates=True),
        "lazy": pl.scan_csv(table),
        "arrow": pyarrow.csv.read_csv(table),
        "path": table,
    }
    results = [
        save_result(name, lake.discover(frame, **KEYWORDS)) for name, frame in frames.items()
    ]
    return results[0]


def compute_max_correlation(frame: pd.DataFrame) -> float:
    return float(frame.corr(numeric_only=True)["sales"].drop("sales").abs().max())


def run_function_goal(lake: lakelift.Lake, table: Path) -> Json:
    frame = pd.read_csv(table)
    result = lake.discover(frame, goal=compute_max_correlation, ignore="receipt", max_queries=30)
    return save_result("discover", result)


def run_estimators(lake: lakelift.Lake, table: Path) -> Json:
    from sklearn.linear_model import Ridge  # slow to import, so only in the cases that use it
    from sklearn.tree import DecisionTreeClassifier

    frame = pd.read_csv(table).dropna()
    labeled_frame = frame.assign(sales=(frame["sales"] > 0).map({True: "high", False: "low"}))
    classifier = DecisionTreeClassifier(max_depth=4)
    result = lake.discover(labeled_frame, **KEYWORDS, estimator=classifier, max_queries=12)
    save_result("classifier", result)
    result = lake.discover(frame, **KEYWORDS, estimator=Ridge(), max_queries=12)
    return save_result("regressor", result)


def run_profiles(lake: lakelift.Lake, table: Path) -> Json:
    candidates = []

    def rate_candidate(candidate: lakelift.Candidate) -> float:
        candidates.append(repr(candidate))
        return float(candidate.table == "stores.csv")

    result = lake.discover(
        pd.read_csv(table), **KEYWORDS, profiles=[rate_candidate], max_queries=20
    )
    assert candidates, "the profile was never called"
    Path("candidates.log").write_text("\n".join(sorted(candidates)))
    return save_result("discover", result)


def run_augmenter(lake: lakelift.Lake, table: Path) -> Json:
    features = pd.read_csv(table).dropna()
    target = features.pop("sales")
    augmenter = lakelift.Augmenter(lake, ignore="receipt", group="store").fit(features, target)
    save_frame("transformed", augmenter.transform(features))
    Path("features.log").write_text("\n".join(augmenter.get_feature_names_out()))
    return dict(augmenter.discovery_)


def run_on_cluster(lake_path: Path, index_path: Path, table: Path) -> Json:
    """Index and search on two Dask workers that listen on the loopback interface."""
    from distributed import LocalCluster

    frame = pd.read_csv(table)
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        silence_logs=logging.CRITICAL,
    ) as cluster:
        lake = open_lake(lake_path, index_path, scheduler=cluster.scheduler_address)
        save_result("joins", lake.joins(frame))
        save_result("correlate", lake.correlate(frame, key="store", target="sales"))
        save_result("metam", lake.discover(frame, **KEYWORDS, strategy="metam", max_queries=20))
        result = lake.discover(frame, goal=compute_max_correlation, batch=2, max_queries=10)
        save_result("function", result)
        save_result("command", lake.discover(frame, command="wc -c <", max_queries=10))
        discovery = save_result("discover", lake.discover(frame, "sales", time="week"))
        with cluster.get_client() as client:
            task_counts = client.run(lambda dask_worker: dask_worker.state.executed_count)
        assert all(task_counts.values()), f"a worker ran no task: {task_counts}"
    return discovery


def open_lake(path: Path, index_path: Path, scheduler: str | None = None) -> lakelift.Lake:
    return lakelift.Lake(
        path, index=index_path, encoding="windows-1252", threads=2, scheduler=scheduler
    )


LOCAL_CASES: dict[str, Callable[[lakelift.Lake, Path], Json]] = {
    "commands": run_commands,
    "frame-types": run_frame_types,
    "function-goal": run_function_goal,
    "estimators": run_estimators,
    "profiles": run_profiles,
    "augmenter": run_augmenter,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=[*LOCAL_CASES, "dask"])
    parser.add_argument("dataset", type=Path, help="a directory written by compare_dataset.py")
    parser.add_argument("--index", type=Path, required=True)
    options = parser.parse_args()
    lake_path, table = options.dataset / "lake", options.dataset / "table.csv"
    if options.case == "dask":
        result = run_on_cluster(lake_path, options.index, table)
    else:
        result = LOCAL_CASES[options.case](open_lake(lake_path, options.index), table)
    print(json.dumps(result, indent=1))


if __name__ == "__main__":
    main()
