"""What-if and how-to on random causal graphs and on noise, against causal-learn's PC algorithm.

PC is given only the graph's own dozen columns; lakelift must find them among the noise too.
With --expected, prints the outputs of causal-learn that the tests expect.
"""

import argparse
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from causal_models import (
    TARGET,
    TEXTBOOK,
    compute_identified_fraction,
    generate_random_graph,
    sample_graph,
    write_causal_lake,
)
from causallearn.search.ConstraintBased.PC import pc
from causallearn.utils.cit import CIT
from harness import BUILD, print_table, run_process
from scipy.stats import norm
from statsmodels.multivariate.manova import MANOVA

GOALS = {"how-to": "cause", "what-if": "effect"}


def compute_pc_relations(data: pd.DataFrame, goal: str) -> dict[str, str]:
    """Return the target's definite and possible causes or effects in the PC algorithm's graph."""
    adjacency = pc(data.to_numpy(), alpha=0.01, show_progress=False).G.graph
    adjacency = adjacency if goal == "what-if" else adjacency.T
    directed = (adjacency == -1) & (adjacency.T == 1)
    undirected = (adjacency != 0) & (adjacency == adjacency.T)
    start = data.columns == TARGET

    def find_reachable(edges: np.ndarray) -> list[str]:
        walks = np.linalg.matrix_power(edges | np.eye(len(edges), dtype=bool), len(edges))
        return list(data.columns[walks[start][0] & ~start])

    possible = dict.fromkeys(find_reachable(directed | undirected), "undecided")
    return possible | dict.fromkeys(find_reachable(directed), GOALS[goal])


def run_discover(program: Path, directory: Path, table: pd.DataFrame, goal: str) -> dict[str, Any]:
    table.to_csv(directory / "table.csv", index=False)
    lake_flags = ("--lake", directory / "lake", "--index", directory / "index")
    goal_flags = ("--goal", goal, "--target", TARGET, "--max-columns", 20, "--json")
    return run_process(
        program, "discover", directory / "table.csv", *lake_flags, *goal_flags
    ).parse_json()


def extract_relations(result: dict[str, Any], goal: str) -> dict[str, str]:
    reported = result["columns"] + result["other_relations"]
    return {
        c["column"]: c["relation"] for c in reported if c["relation"] in (GOALS[goal], "undecided")
    }


def compare_with_pc(
    program: Path, edges_per_node: float, row_count: int, noise_count: int, graph_count: int
) -> list[list[object]]:
    totals: dict[str, Counter[str]] = {"lakelift": Counter(), "PC": Counter()}
    identified_fractions: dict[str, list[float]] = {name: [] for name in totals}
    for seed in range(graph_count):
        graph = generate_random_graph(
            np.random.default_rng([seed, 1]), edges_per_node=edges_per_node
        )
        data = sample_graph(graph, row_count, np.random.default_rng(seed))
        with tempfile.TemporaryDirectory() as temp_dir:
            instance = write_causal_lake(
                Path(temp_dir, "lake"), graph, row_count, noise_count, np.random.default_rng(seed)
            )
            for goal, truth in instance.truth.items():
                lakelift_relations = extract_relations(
                    run_discover(program, Path(temp_dir), instance.table, goal), goal
                )
                for name, relations in {
                    "lakelift": lakelift_relations,
                    "PC": compute_pc_relations(data, goal),
                }.items():
                    oriented = {column for column in relations if relations[column] != "undecided"}
                    identified_fractions[name].append(compute_identified_fraction(relations, truth))
                    totals[name].update(
                        true=len(truth), sure=len(oriented), right=len(oriented & truth)
                    )
                    totals[name].update(noise=len(set(relations) - set(graph)))
    return [
        [
            name,
            edges_per_node,
            f"{row_count:,}",
            f"{np.mean(identified_fractions[name]):.2f}",
            f"{total['right'] / total['true']:.2f}",
            f"{total['right']} of {total['sure']}",
            total["noise"] if name == "lakelift" else "",
        ]
        for name, total in totals.items()
    ]


def count_false_positives(
    program: Path, row_count: int, noise_count: int, run_count: int
) -> list[object]:
    rng = np.random.default_rng(0)
    with tempfile.TemporaryDirectory() as temp_dir:
        table = write_causal_lake(
            Path(temp_dir, "lake"), {TARGET: {}}, row_count, noise_count, rng
        ).table
        targets = (table.assign(y=rng.normal(size=row_count)) for _ in range(run_count))
        false_positive_count = sum(
            bool(run_discover(program, Path(temp_dir), t, "how-to")["columns"]) for t in targets
        )
    return [f"{row_count:,}", f"{noise_count:,}", f"{false_positive_count} of {run_count}"]


def print_expected() -> None:
    # The bins of tests/causal/independence_test.cpp.
    row = np.arange(1, 201)
    a, b, c, d = (row**3 * step % 1013 % 85 for step in (3, 7, 11, 29))
    bins = np.column_stack([1 + 3 * a, 1 + a + 2 * b, 1 + a + 2 * c, 1 + b + c + d])
    fisher_z = CIT(norm.ppf((bins - 0.5) / 255), "fisherz")
    for x, y, given in [(0, 3, []), (1, 2, []), (1, 2, [0]), (0, 1, [2]), (1, 2, [0, 3])]:
        print(x, y, given, f"{fisher_z(x, y, given):.6g}")
    scores = (
        pd.DataFrame(norm.ppf((bins - 0.5) / 255)).add_prefix("s").assign(four=a % 4, three=d % 3)
    )
    indicators = " + ".join(f"I(1 * (four == {value}))" for value in (1, 2, 3))
    for other in ("s3", "C(three)"):
        fit = MANOVA.from_formula(f"{indicators} ~ s1 + {other}", scores)
        print(other, fit.mv_test().results[other]["stat"].loc["Wilks' lambda", "Pr > F"])
    data = sample_graph(TEXTBOOK, 2000, np.random.default_rng(0))
    for goal in GOALS:
        print(goal, compute_pc_relations(data, goal))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=BUILD / "lakelift")
    parser.add_argument("--graphs", type=int, default=20)
    parser.add_argument("--noise", type=int, default=1000, help="columns")
    parser.add_argument("--expected", action="store_true")
    options = parser.parse_args()
    if options.expected:
        print_expected()
        return
    print_table(
        ["", "Links", "Rows", "Identified", "With a direction", "Directions right", "Noise named"],
        (
            row
            for edges_per_node, row_count in product((1.2, 2), (450, 2000))
            for row in compare_with_pc(
                options.program, edges_per_node, row_count, options.noise, options.graphs
            )
        ),
    )
    print_table(
        ["Rows", "Noise columns", "Runs that name one"],
        (
            count_false_positives(options.program, row_count, options.noise, 5 * options.graphs)
            for row_count in (50, 450)
        ),
        label_count=0,
    )


if __name__ == "__main__":
    main()
