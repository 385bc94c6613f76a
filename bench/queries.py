"""The queries that `auto` needs to reach the score that `metam` ends with, on planted instances.

An instance keeps the rows of a real task, and its target is made of three real lake columns that
join on the task's first column, plus noise. Both searches see the whole lake.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from harness import make_argument_parser, print_table
from tasks import Runner, Task, load_tasks

WEIGHTS = (1.0, 0.7, 0.5)
NOISE_SCALE = 0.5


def make_planted_table(runner: Runner, task: Task, rng: np.random.Generator) -> pd.DataFrame | None:
    """Return the task's keys with a synthetic target, or None if too few columns join."""
    table = task.table.iloc[:, :1].drop_duplicates()
    if table.iloc[:, 0].str.fullmatch(r"-?\d+\.\d+").all():  # a coordinate, which is no key
        return None
    key, output = table.columns[0], runner.temp_dir / "joined.csv"
    flags = ("--key", key, "--target", "y", "--top", 500, "--min-match", 0.8, "--output", output)
    runner.run_command("correlate", table.assign(y=rng.random(len(table))), *flags)
    joined = pd.read_csv(output).iloc[:, 2:].select_dtypes("number")
    ranks = joined.loc[:, joined.nunique() > 30].rank(pct=True).fillna(0.5)
    if ranks.shape[1] < 20:
        return None
    causes = ranks.iloc[:, rng.permutation(ranks.shape[1])[: len(WEIGHTS)]].to_numpy()
    target = (causes / causes.std(axis=0)) @ WEIGHTS + NOISE_SCALE * rng.normal(size=len(table))
    return table.assign(y=target.round(4))


def compare_strategies(
    runner: Runner, tasks: list[Task], repeat_count: int
) -> Iterator[list[object]]:
    ratios = []
    for task in tasks:
        for seed in range(repeat_count):
            table = make_planted_table(runner, task, np.random.default_rng(seed))
            if table is None:
                break
            metam = runner.run_command("discover", table, "--target", "y", "--strategy", "metam")
            target_score = metam["search_score"]
            auto = runner.run_command("discover", table, "--target", "y", "--until", target_score)
            reached = auto["stopped"] == "reached_score"
            ratios.append(auto["queries"] / metam["queries"] if reached else np.inf)
            yield [
                task.name,
                f"{auto['candidates']:,}",
                f"{target_score:.3f}",
                metam["queries"],
                f"{auto['search_score']:.3f}",
                auto["queries"],
                f"{ratios[-1]:.3f}" if reached else "short",
            ]
    yield ["Median", "", "", "", "", "", f"{np.median(ratios):.3f}"]


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("tasks", type=Path, help="a directory of tasks; see tasks.py")
    parser.add_argument("--only", nargs="+", metavar="TASK")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()

    tasks = [
        task for task in load_tasks(options.tasks) if not options.only or task.name in options.only
    ]
    header = [
        "Rows of",
        "Candidates",
        "metam's score",
        "Queries",
        "auto's score",
        "Queries",
        "Ratio",
    ]
    with tempfile.TemporaryDirectory() as temp_dir:
        runner = Runner(options.program, options.lake, Path(temp_dir))
        print_table(header, compare_strategies(runner, tasks, options.repeats))


if __name__ == "__main__":
    main()
