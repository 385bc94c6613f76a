"""Write the synthetic tables and lake that the docs use for causal goals, clustering and linking.

Usage: python goals_data.py OUTPUT_DIRECTORY
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

rng = np.random.default_rng(0)


def make_noise_columns(row_count: int, column_count: int) -> dict[str, np.ndarray]:
    return {f"item_{i}": rng.integers(0, 100, row_count) for i in range(column_count)}


def make_schools(row_count: int = 1500) -> dict[str, pd.DataFrame]:
    """Income causes tutoring; tutoring and class size cause reading, which causes admissions."""
    school = {"school": [f"S{i:04}" for i in range(row_count)]}
    income, class_size, *errors = rng.normal(size=(5, row_count))
    tutoring = income + errors[0]
    reading = 0.7 * tutoring - class_size + errors[1]
    return {
        "schools": pd.DataFrame(school | {"reading": 500 + 40 * reading}),
        "lake/households": pd.DataFrame(school | {"income": 60 + 10 * income}),
        "lake/teaching": pd.DataFrame(
            school | {"tutoring": 8 + tutoring, "class_size": 25 + 3 * class_size}
        ),
        "lake/colleges": pd.DataFrame(school | {"admissions": 50 + 5 * (reading + errors[2])}),
        "lake/survey": pd.DataFrame(school | make_noise_columns(row_count, 200)),
    }


def make_foods(row_count: int = 200) -> dict[str, pd.DataFrame]:
    """Three clusters of foods, which overlap in satiety and are separated by nutrient score."""
    food = {"food": [f"F{i:03}" for i in range(row_count)]}
    kind = rng.integers(0, 3, row_count)
    satiety = 2 + kind + rng.normal(0, 0.6, row_count)
    labels = {"nutrient_score": 30 * kind + rng.normal(20, 3, row_count), "filling": satiety > 3}
    return {
        "foods": pd.DataFrame(food | {"satiety": satiety}),
        "lake/nutrition": pd.DataFrame(food | labels | make_noise_columns(row_count, 20)),
    }


def make_towns() -> dict[str, pd.DataFrame]:
    """The towns have a state code, and the entities have the state's full name."""
    states = {"AL": "Alabama", "GA": "Georgia", "IA": "Iowa", "ME": "Maine", "NV": "Nevada"}
    states |= {"OH": "Ohio", "OR": "Oregon", "TX": "Texas", "UT": "Utah", "VT": "Vermont"}
    prefixes = ("Ash", "Clay", "Elm", "Fair", "Glen", "Mill", "Oak", "Red", "Spring", "West")
    names = [
        prefix + suffix
        for prefix in prefixes
        for suffix in ("field", "ford", "ton", "ville", "wood")
    ]
    towns = pd.DataFrame(
        {"town": name, "code": code}
        for name in names
        for code in rng.choice(list(states), rng.integers(1, 4), replace=False)
    )
    entities = {"id": [f"Q{i}" for i in towns.index], "name": towns["town"]}
    return {
        "towns": towns.sample(frac=0.8, random_state=0),
        "entities": pd.DataFrame(entities | {"state": towns["code"].map(states)}),
        "lake/states": pd.DataFrame({"code": list(states), "state_name": list(states.values())}),
    }


if __name__ == "__main__":
    output_directory = Path(sys.argv[1])
    (output_directory / "lake").mkdir(parents=True, exist_ok=True)
    for name, table in (make_schools() | make_foods() | make_towns()).items():
        table.round(2).to_csv(output_directory / f"{name}.csv", index=False)
