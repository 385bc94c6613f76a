"""METAM's experiments on the real lake."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from harness import print_table, run_process
from papers_report import QUERY_BUDGET, Config, Panel, compute_mean_curve
from papers_tables import (
    HAPPINESS,
    OTHER_HAPPINESS,
    SAT,
    load_happiness,
    load_reading_scores,
    load_school_classes,
)

UTILITY_TOLERANCE = 0.02  # the difference in utility that the paper's test of P2 allows


@dataclass(frozen=True)
class LakeTask:
    make_table: Callable[[Path], pd.DataFrame]
    goal: str
    exclude: list[str]


TASKS = {
    "Classification": LakeTask(load_school_classes, "prediction", [SAT]),
    "Regression": LakeTask(load_happiness, "prediction", [HAPPINESS, *OTHER_HAPPINESS]),
    "What-if": LakeTask(load_reading_scores, "what-if", [SAT]),
    "How-to": LakeTask(load_reading_scores, "how-to", [SAT]),
}


@dataclass
class TaskResult:
    """The parsed output of papers_lake_bench for one task."""

    candidate_count: int = 0
    # By strategy: each set's score; and the answer's score, queries and columns, then every score.
    scores: dict[str, dict[frozenset[str], float]] = field(default_factory=dict)
    answers: dict[str, list[float]] = field(default_factory=dict)
    differences: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))

    def parse_line(self, kind: str, label: str, *rest: str) -> None:
        if kind == "candidates":
            self.candidate_count = int(label)
        elif kind == "query":
            self.scores.setdefault(label, {})[frozenset(rest[1:])] = float(rest[0])
        elif kind == "answer":
            self.answers[label] = [float(token) for token in rest]
        else:
            self.differences[label].append(abs(float(rest[0])))

    def make_panel(self, title: str) -> Panel:
        return Panel(
            title, {name: compute_mean_curve([row[3:]]) for name, row in self.answers.items()}
        )

    def format_properties(self) -> list[str]:
        scores = self.scores["metam"]
        is_monotone = [
            score >= scores[column_set - {column}]
            for column_set, score in scores.items()
            for column in column_set
            if column_set - {column} in scores
        ]
        is_similar = [
            np.array(self.differences[kind]) < UTILITY_TOLERANCE for kind in ("near", "any")
        ]
        column_count = self.answers["metam"][2]
        fractions = (
            f"{np.mean(holds):.0%} of {len(holds)}" for holds in (*is_similar, is_monotone)
        )
        return [f"{column_count:.0f} of {self.candidate_count:,}", *fractions]


def run_task(config: Config, lake: Path, task: LakeTask) -> TaskResult:
    table = config.temp_dir / "table.csv"
    task.make_table(lake).to_csv(table, index=False)
    binary = config.build / "bench" / "papers_lake_bench"
    budget = QUERY_BUDGET // 10 if config.quick else QUERY_BUDGET
    process = run_process(binary, task.goal, "y", budget, lake, config.index, table, *task.exclude)
    result = TaskResult()
    for line in process.stdout.splitlines():
        result.parse_line(*line.split())
    return result


def run_goal_experiments(config: Config) -> None:
    """Figure 3, Table II and the properties P1 to P3, on the real lake."""
    if not config.lake:
        print("Not run: it needs a lake.\n")
        return
    results = {title: run_task(config, config.lake, task) for title, task in TASKS.items()}
    config.save_plot("goals", [result.make_panel(title) for title, result in results.items()])
    print_table(
        ["Utility (queries)", *results],
        [
            ["no column", *(f"{r.scores['metam'][frozenset()]:.3f}" for r in results.values())],
            *(
                [name, *("{:.3f} ({:.0f})".format(*r.answers[name]) for r in results.values())]
                for name in next(iter(results.values())).answers
            ),
        ],
    )
    print_table(
        ["Goal", "P1: columns chosen", "P2: alike in a cluster", "Alike at random", "P3: no harm"],
        ([title, *result.format_properties()] for title, result in results.items()),
    )
