"""Write a table of weekly store sales and a lake, on which compare_cases.py exercises the flags.

Sales depend on each store's area and rating, its city's income, and the previous week's visits.
The lake also has a copy of the target, files in irregular formats, and files that are no tables.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd

STORE_COUNT = 120
CITY_COUNT = 30
WEEK_COUNT = 12
UNLABELED_ROW_COUNT = 40
FIRST_WEEK = pd.Timestamp("2021-01-04")


def write_dataset(directory: Path) -> None:
    rng = np.random.default_rng(0)
    lake = directory / "lake"
    lake.mkdir(parents=True)
    stores = np.array([f"S{index:03}" for index in range(STORE_COUNT)])
    cities = np.array([f"Café {index:02}" for index in range(CITY_COUNT)])
    area, rating = rng.normal(size=(2, STORE_COUNT)).round(3)
    income = rng.normal(size=CITY_COUNT).round(3)
    store_index, week_index = np.divmod(np.arange(STORE_COUNT * WEEK_COUNT), WEEK_COUNT)
    city_index = store_index % CITY_COUNT
    visits, discount, noise = rng.normal(size=(3, len(store_index))).round(3)
    sales = 2 * area[store_index] + rating[store_index] + income[city_index]
    sales = (sales + 1.5 * visits + discount + 0.5 * noise).round(3)
    weeks = FIRST_WEEK + pd.to_timedelta(7 * week_index, unit="D")
    receipts = [f"R-{index:05}" for index in rng.permutation(len(sales))]

    keys = {"receipt": receipts, "store": stores[store_index], "city": cities[city_index]}
    table = pd.DataFrame(keys | {"week": weeks, "discount": discount, "sales": sales})
    table.loc[rng.choice(len(table), UNLABELED_ROW_COUNT, replace=False), "sales"] = np.nan
    table.to_csv(directory / "table.csv", index=False)

    lake_tables = {
        "stores": {"store": stores, "area": area},
        "visits": {"store": keys["store"], "day": weeks - pd.Timedelta(days=7), "visits": visits},
        "export": {"receipt": receipts, "sales_in_cents": 100 * sales, "adjustment": noise},
    }
    for name, columns in lake_tables.items():
        pd.DataFrame(columns).to_csv(lake / f"{name}.csv", index=False)

    ratings = pd.DataFrame({"store": stores, "rating": np.where(rating > 2, np.nan, rating)})
    rows = ratings.to_csv(sep=";", decimal=",", na_rep="..", index=False)
    (lake / "ratings.csv").write_text(f"Table 1: ratings\n\n{rows}Source: a survey\n")
    incomes = pd.DataFrame({"city": cities, "income": income})
    incomes.to_csv(lake / "incomes.csv", index=False, encoding="windows-1252")
    (lake / "empty.csv").touch()
    (lake / "page.csv").write_text("<!DOCTYPE html><html></html>\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("output_directory", type=Path)
    write_dataset(parser.parse_args().output_directory)
