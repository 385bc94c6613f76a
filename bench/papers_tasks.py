"""METAM's other tasks, in the real program: AutoML, unions, and the goals beyond prediction."""

import os
import runpy
import sys
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from shlex import quote
from typing import Any

import numpy as np
import pandas as pd
from causal_models import TEXTBOOK, write_causal_lake
from harness import print_table, run_process
from papers_report import (
    STRATEGIES,
    Config,
    Panel,
    compute_mean_curve,
    compute_running_max,
    count_queries_to_reach,
    format_query_count,
)
from papers_tables import (
    CITIES,
    SAT,
    load_cities,
    load_city_state_codes,
    load_school_classes,
    load_schools_with_minority_label,
)
from tasks import Runner

EXAMPLES = Path(__file__).resolve().parent.parent / "examples"

Search = Callable[..., dict[str, Any]]  # takes flags, and returns the JSON of `discover`


def make_search(runner: Runner, table: pd.DataFrame, *flags: object) -> Search:
    return lambda *extra_flags: runner.run_command(
        "discover", table, "--threads", 1, *flags, *extra_flags
    )


def make_real_searches(config: Config, lake: Path) -> dict[str, Search]:
    runner = Runner(config.build / "lakelift", lake, config.temp_dir, config.index)
    entities = config.temp_dir / "entities.csv"
    load_cities(lake).to_csv(entities, index=False)
    fairness_flags = ("--target", "y", "--sensitive", "minority", "--exclude", SAT)
    linking_flags = ["--goal", "linking", "--link", "city", "--entities", entities]
    linking_flags += ["--exclude", CITIES]
    return {
        "Fair classification": make_search(
            runner, load_schools_with_minority_label(lake), *fairness_flags
        ),
        "Entity linking": make_search(runner, load_city_state_codes(lake), *linking_flags),
    }


def make_generated_searches(config: Config) -> dict[str, Search]:
    def make_runner(name: str) -> Runner:
        directory = config.temp_dir / name
        return Runner(config.build / "lakelift", directory / "lake", directory, directory / "index")

    foods, graph = make_runner("foods"), make_runner("graph")
    run_process(sys.executable, EXAMPLES / "goals_data.py", foods.temp_dir)
    table = write_causal_lake(graph.lake, TEXTBOOK, 450, 1000, np.random.default_rng(0)).table
    clustering_flags = ("--goal", "clustering", "--clusters", 3)
    return {
        "Clustering": make_search(
            foods, pd.read_csv(foods.temp_dir / "foods.csv"), *clustering_flags
        ),
        "What-if": make_search(graph, table, "--goal", "what-if", "--target", "y"),
        "How-to": make_search(graph, table, "--goal", "how-to", "--target", "y"),
    }


def run_other_goal_experiments(config: Config) -> None:
    """Fair classification, entity linking, clustering, and causal goals with a known graph."""
    searches = make_real_searches(config, config.lake) if config.lake else {}
    searches |= make_generated_searches(config)
    budget = 20 if config.quick else 200
    panels, columns = [], []
    for title, search in searches.items():
        default = search()
        before = default["query_scores"][0]
        theta = before + 0.95 * (default["search_score"] - before)
        flags = ("--until", theta, "--max-queries", budget, "--strategy")
        traces = {name: search(*flags, name)["query_scores"] for name in STRATEGIES}
        panels.append(Panel(title, {n: compute_mean_curve([t], budget) for n, t in traces.items()}))
        counts = (
            format_query_count(count_queries_to_reach(theta, trace), budget)
            for trace in traces.values()
        )
        columns.append([f"{default['candidates']:,}", f"{before:.3f}", f"{theta:.3f}", *counts])
    config.save_plot("others", panels)
    print_table(
        ["Queries to θ", *searches],
        zip(["Candidates", "No column", "θ", *STRATEGIES], *columns, strict=True),
    )


@contextmanager
def serve_scores(compute_score: Callable[[Path], float], directory: Path) -> Iterator[str]:
    """Yield a command that has this process score its table, so FLAML is imported only once."""
    request_fifo, response_fifo = directory / "asked", directory / "answered"
    os.mkfifo(request_fifo)
    os.mkfifo(response_fifo)

    def serve_requests() -> None:
        while path := request_fifo.read_text():
            with response_fifo.open("w") as response:
                print(compute_score(Path(path)), file=response)

    threading.Thread(target=serve_requests, daemon=True).start()
    script = f'printf %s "$0" > {quote(str(request_fifo))}; cat {quote(str(response_fifo))}'
    yield f"sh -c {quote(script)}"
    request_fifo.write_text("")
    request_fifo.unlink()
    response_fifo.unlink()


def run_automl(config: Config, lake: Path, budget: int) -> dict[str, list[list[float]]]:
    example = runpy.run_path(str(EXAMPLES / "automl.py"))
    scores: dict[str, float] = {}

    def compute_cached_score(table: Path) -> float:
        if (text := table.read_text()) not in scores:
            scores[text] = example["compute_score"](table, "y", ["DBN"], trial_count=6)
        return scores[text]

    runner = Runner(config.build / "lakelift", lake, config.temp_dir, config.index)
    with serve_scores(compute_cached_score, config.temp_dir) as command:
        search = make_search(
            *(runner, load_school_classes(lake, "Num of SAT Test Takers"), "--target", "y"),
            *("--exclude", SAT, "--command", command, "--batch", 1, "--min-gain", 0.01),
            *("--until", 1, "--max-queries", budget, "--max-columns", 5, "--strategy"),
        )
        return {name: [search(name)["query_scores"]] for name in STRATEGIES}


def write_markets(directory: Path, rng: np.random.Generator) -> None:
    """Write an input table of flats, and 40 lake tables of which six share its distribution."""
    names = ["area", "floor", "age", "light", "noise", "transit"]
    weights = rng.normal(size=len(names))

    def generate_flats(drift: float, row_count: int) -> pd.DataFrame:
        features = rng.normal(size=(row_count, len(names)))
        rent = features @ (weights + drift * rng.normal(size=len(names)))
        rent += drift * rng.normal() + 0.3 * rng.normal(size=row_count)
        return pd.DataFrame(features.round(3), columns=names).assign(
            y=np.where(rent > 0, "high", "low")
        )

    (directory / "lake").mkdir(parents=True)
    generate_flats(0, 120).to_csv(directory / "t.csv", index=False)
    for table_index, rank in enumerate(rng.permutation(40)):
        table = generate_flats(0 if rank < 6 else rng.uniform(0.5, 3), 150)
        missing_columns = rng.choice(names, rng.integers(2), replace=False)
        table.drop(columns=missing_columns).to_csv(
            directory / "lake" / f"t{table_index}.csv", index=False
        )


def run_unions(config: Config, budget: int) -> dict[str, list[list[float]]]:
    traces = defaultdict(list)
    for seed in range(1 if config.quick else 10):
        directory = config.temp_dir / f"markets{seed}"
        write_markets(directory, np.random.default_rng(seed))
        paths = (directory / "lake", directory / "index", directory / "t.csv")
        process = run_process(config.build / "bench" / "papers_unions_bench", "y", budget, *paths)
        for name, *scores in map(str.split, process.stdout.splitlines()):
            traces[name].append([float(score) for score in scores])
    return traces


def run_automl_and_union_experiments(config: Config) -> None:
    """Figure 4: a classifier made by FLAML, on the real lake, and rows added to a small table."""
    budget = 10 if config.quick else 50
    results = {"AutoML": run_automl(config, config.lake, budget)} if config.lake else {}
    results["Unions"] = run_unions(config, budget)
    panels = []
    for title, traces in results.items():
        steps = (0, 4, 9, budget - 1)
        curves = {
            n: np.mean([compute_running_max(t, budget) for t in traces[n]], 0) for n in traces
        }
        print_table(
            [f"{title}: F-score, by queries", *(str(step + 1) for step in steps)],
            ([name, *(f"{curve[s]:.3f}" for s in steps)] for name, curve in curves.items()),
        )
        panels.append(
            Panel(
                title, {n: compute_mean_curve(traces[n], budget) for n in traces}, y_label="F-score"
            )
        )
    config.save_plot("automl-unions", panels)


def write_planted_lake(lake: Path, seed: int) -> pd.DataFrame:
    """Write 50 tables of ten columns, and return a target made of five of them and noise."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"code": [f"k{row:04}" for row in range(400)]})
    target = 0.5 * rng.normal(size=len(table))
    lake.mkdir(parents=True)
    for table_index in range(50):
        values = rng.normal(size=(10, len(table))).round(3)
        names = [f"x{table_index}_{i}" for i in range(10)]
        if table_index < 5:
            names[0] = f"x{table_index}_planted"
            target += values[0]
        columns = dict(zip(names, values, strict=True))
        table.assign(**columns).to_csv(lake / f"t{table_index}.csv", index=False)
    return table.assign(y=target.round(3))


def run_auto_experiment(config: Config) -> None:
    """The queries that each strategy of the real program needs for five planted columns."""
    count_planted_command = """sh -c 'head -n 1 "$0" | tr , "\\n" | grep planted | wc -l'"""
    flags_by_goal = {
        "Prediction, until R² 0.7": ["--until", "0.7"],
        "A command, until all five": ["--command", count_planted_command, "--until", "5"],
    }
    queries = defaultdict(list)
    for seed in range(100, 101 if config.quick else 110):
        directory = config.temp_dir / f"planted{seed}"
        table = write_planted_lake(directory / "lake", seed)
        runner = Runner(
            config.build / "lakelift", directory / "lake", directory, directory / "index"
        )
        for goal, flags in flags_by_goal.items():
            for name in ("auto", "metam"):
                result = runner.run_command(
                    "discover", table, "--target", "y", "--strategy", name, *flags
                )
                reached = result["stopped"] == "reached_score"
                queries[goal, name].append(str(result["queries"]) if reached else "short")
    print_table(
        ["Queries on each instance", "auto", "metam"],
        (
            [goal, *(", ".join(queries[goal, n]) for n in ("auto", "metam"))]
            for goal in flags_by_goal
        ),
    )
