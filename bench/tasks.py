"""Prediction tasks on disk, for the benchmarks of `discover`.

A task is a directory with a table.csv and a task.json, which gives the `target`, its `kind`, a
`group` or `time` column or null, and the globs to `exclude` because they contain the target.
"""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from harness import run_process


@dataclass(frozen=True)
class Task:
    name: str
    spec: dict[str, Any]
    table: pd.DataFrame  # every cell as text

    @property
    def target(self) -> str:
        return str(self.spec["target"])

    def make_flags(self) -> list[str]:
        flags = ["--target", self.target, "--task", self.spec["kind"]]
        for option in ("group", "time"):
            flags += [f"--{option}", self.spec[option]] if self.spec[option] else []
        return flags + [
            argument for glob in self.spec["exclude"] for argument in ("--exclude", glob)
        ]


def load_tasks(directory: Path) -> list[Task]:
    return [
        Task(
            spec_file.parent.name,
            json.loads(spec_file.read_text()),
            pd.read_csv(spec_file.with_name("table.csv"), dtype=str, keep_default_na=False),
        )
        for spec_file in sorted(directory.glob("*/task.json"))
    ]


@dataclass(frozen=True)
class Runner:
    """Runs lakelift commands on one lake, writing their input table into `temp_dir`."""

    program: Path
    lake: Path
    temp_dir: Path
    index: Path | None = None  # by default, in the user's cache

    def run_command(self, command: str, table: pd.DataFrame, *flags: object) -> dict[str, Any]:
        file = self.temp_dir / "table.csv"
        table.to_csv(file, index=False)
        lake_flags = ("--lake", self.lake, *(("--index", self.index) if self.index else ()))
        return run_process(self.program, command, file, *lake_flags, *flags, "--json").parse_json()
