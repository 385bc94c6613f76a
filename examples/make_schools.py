"""Generate schools.csv and lake/, on which the docs' examples of goals run.

A school's score follows its size, its tutoring, its library and the income of its area. Income
differs by community, so it is a proxy for that column. Thirty other lake columns are noise.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

ROW_COUNT = 1500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path, nargs="?", default=Path())
    output_directory = parser.parse_args().output_directory
    (output_directory / "lake").mkdir(parents=True, exist_ok=True)

    rng = np.random.default_rng(0)
    schools = [f"S{index:04}" for index in range(ROW_COUNT)]

    def write_table(name: str, **columns: object) -> None:
        pd.DataFrame({"school": schools, **columns}).round(1).to_csv(
            output_directory / name, index=False
        )

    size, tutoring, books, noise, wealth = rng.normal(size=(5, ROW_COUNT))
    is_north = rng.random(ROW_COUNT) < 0.5
    income = wealth + 2 * is_north
    score = 60 + 2 * size + 6 * tutoring + 3 * books + 4 * income + 3 * noise
    write_table(
        "schools.csv",
        pupils=(500 + 100 * size).astype(int),
        community=np.where(is_north, "north", "south"),
        score=score,
        passed=np.where(score > 64, "yes", "no"),
    )
    write_table("lake/tutoring.csv", hours=20 + 4 * tutoring)
    write_table("lake/libraries.csv", books=5000 + 1000 * books)
    write_table("lake/areas.csv", income=40 + 8 * income)
    write_table("lake/survey.csv", **{f"q{k}": rng.normal(50, 10, ROW_COUNT) for k in range(30)})


if __name__ == "__main__":
    main()
