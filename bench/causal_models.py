"""Generates tables and lakes from a known causal graph, and scores a result against it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

TARGET = "y"

# For each variable, in topological order, the weight of each of its direct causes.
Graph = Mapping[str, Mapping[str, float]]

# Every direction follows from the colliders at y and at c1, except that between c2 and e.
TEXTBOOK: Graph = {
    "a": {},
    "b": {},
    "e": {},
    "c1": {"a": 0.7, "b": 0.7},
    "c2": {"e": 0.8},
    "c3": {},
    "y": {"c1": 0.6, "c2": 0.6, "c3": -0.7},
    "f1": {"y": 0.8},
    "f2": {"y": -0.6},
    "g": {"f1": 0.8},
    "sibling": {"c3": 1.5},
}


def generate_random_graph(
    rng: np.random.Generator, node_count: int = 12, edges_per_node: float = 1.2
) -> Graph:
    """Return a random DAG with the target in the middle of its topological order."""
    names = [TARGET if i == node_count // 2 else f"v{i}" for i in range(node_count)]
    edge_probability = 2 * edges_per_node / (node_count - 1)
    return {
        name: {
            cause: rng.choice([-1, 1]) * rng.uniform(0.5, 1)
            for cause in names[:i]
            if rng.random() < edge_probability * (2 if TARGET in (name, cause) else 1)
        }
        for i, name in enumerate(names)
    }


def sample_graph(graph: Graph, row_count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Sample each variable as the weighted sum of its causes plus normal noise, at variance 1."""
    columns: dict[str, np.ndarray] = {}
    for name, causes in graph.items():
        values = rng.normal(size=row_count) + sum(w * columns[c] for c, w in causes.items())
        columns[name] = values / values.std()
    return pd.DataFrame(columns).round(5)


def find_causes(graph: Graph, name: str = TARGET) -> set[str]:
    return set(graph[name]).union(*(find_causes(graph, cause) for cause in graph[name]))


def find_effects(graph: Graph, name: str = TARGET) -> set[str]:
    return {other for other in graph if name in find_causes(graph, other)}


def compute_identified_fraction(columns: Iterable[str], truth: set[str]) -> float:
    """Return METAM's utility for what-if and how-to: the fraction of `truth` in `columns`."""
    return len(truth.intersection(columns)) / len(truth) if truth else 1.0


@dataclass(frozen=True)
class CausalInstance:
    table: pd.DataFrame  # a key and the target
    truth: dict[str, set[str]]  # for "how-to" and "what-if", the lake's columns to find


def write_causal_lake(
    lake: Path, graph: Graph, row_count: int, noise_count: int, rng: np.random.Generator
) -> CausalInstance:
    """Write a table per variable except the target, and `noise_count` random columns."""
    lake.mkdir(parents=True, exist_ok=True)
    codes = pd.Index([f"k{i:06}" for i in range(row_count)], name="code")
    data = sample_graph(graph, row_count, rng).set_index(codes)
    for name in data.columns.drop(TARGET):
        data[[name]].to_csv(lake / f"{name}.csv")
    for first in range(0, noise_count, 100):
        names = [f"noise{i}" for i in range(first, min(first + 100, noise_count))]
        values = rng.integers(0, 1000, size=(row_count, len(names))) / 10
        pd.DataFrame(values, codes, names).to_csv(lake / f"noise{first}.csv")
    truth = {"how-to": find_causes(graph), "what-if": find_effects(graph)}
    return CausalInstance(data[[TARGET]].reset_index(), truth)
