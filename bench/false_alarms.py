"""How often `discover` adds a column when the target has been shuffled, so that none can help.

The runs cycle through the tasks. Where a task has groups, every other run gives each group the
targets of another group instead. That keeps the within-group correlation, which an i.i.d. test
would mistake for signal.
Ctrl-C reports the runs so far.
"""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from harness import make_argument_parser, print_table
from tasks import Runner, Task, load_tasks


def shuffle_target(task: Task, by_group: bool, rng: np.random.Generator) -> pd.DataFrame:
    targets = task.table[task.target].to_numpy()
    shuffled_targets = rng.permutation(targets)
    if by_group:
        groups = list(task.table.groupby(task.spec["group"]).indices.values())
        for rows, source_group in zip(groups, rng.permutation(len(groups)), strict=True):
            shuffled_targets[rows] = targets[rng.choice(groups[source_group], len(rows))]
    return task.table.assign(**{task.target: shuffled_targets})


def main() -> None:
    parser = make_argument_parser(__doc__)
    parser.add_argument("tasks", type=Path, help="a directory of tasks; see tasks.py")
    parser.add_argument("--runs", type=int, default=200)
    options = parser.parse_args()

    tasks = load_tasks(options.tasks)
    false_positives, gains, candidates = [], [], []
    with tempfile.TemporaryDirectory() as temp_dir, suppress(KeyboardInterrupt):
        runner = Runner(options.program, options.lake, Path(temp_dir))
        for run_index in range(options.runs):
            cycle, task_index = divmod(run_index, len(tasks))
            task = tasks[task_index]
            by_group = bool(task.spec["group"]) and cycle % 2 == 1
            table = shuffle_target(task, by_group, np.random.default_rng(run_index))
            result = runner.run_command("discover", table, *task.make_flags())
            gains.append(result["holdout"]["after"] - result["holdout"]["before"])
            candidates.append(result["candidates"])
            if result["columns"]:
                false_positives.append(task.name)
    print_table(
        ["Runs", "Median candidates", "Runs that add a column", "Mean gain claimed", "Largest"],
        [
            [
                len(gains),
                f"{np.median(candidates):,.0f}",
                f"{len(false_positives)} ({len(false_positives) / len(gains):.1%})",
                f"{np.mean(gains):.4f}",
                f"{max(gains):.3f}",
            ]
        ],
        label_count=0,
    )
    print("Alarms:", ", ".join(false_positives) or "none")


if __name__ == "__main__":
    main()
