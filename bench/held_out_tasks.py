"""Write ten prediction tasks, made from the benchmark lake, that are kept out of tuning.

Each is a directory with a table.csv and a task.json. Score a finished search on them; a change made
because of their scores turns them into development tasks.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import pandas as pd
from held_out_questions import TASK_DEFINITIONS, TaskDefinition


def write_task(definition: TaskDefinition, table: pd.DataFrame, directory: Path) -> None:
    table = table.dropna(subset=[definition.target])
    # Shuffled, so that a row's position says nothing of its target.
    table = table.sample(min(len(table), definition.max_row_count), random_state=0)
    spec = {
        "question": definition.question,
        "target": definition.target,
        "kind": definition.kind,
        "group": definition.group,
        "time": definition.time,
        "needs": definition.needs,
        "exclude": definition.exclude,
        "reference": [{"as": "plain", **asdict(definition.join)}],
    }
    directory.mkdir(parents=True, exist_ok=True)
    table.to_csv(directory / "table.csv", index=False)
    (directory / "task.json").write_text(json.dumps(spec, indent=2) + "\n")
    print(f"{directory.name}: {len(table)} rows")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path, help="the benchmark lake's directory")
    parser.add_argument("output", type=Path, help="the directory to write the tasks in")
    options = parser.parse_args()
    for definition in TASK_DEFINITIONS:
        write_task(
            definition, definition.make_table(options.lake), options.output / definition.name
        )


if __name__ == "__main__":
    main()
