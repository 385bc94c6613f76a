"""Run `cocoa-system` for cocoa.py, in a separate Python environment.

usage: cocoa_peer.py PROBLEM.npz
Prints JSON: the columns that `enrich` adds, its CPU seconds less those in its database, and the
seconds of the stage that finds the coefficients.
"""

import json
import sqlite3
import sys
import time
from itertools import pairwise
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from cocoa_system.DataAugmentation import COCOAHandler, create_index

Array = Any
SCHEMA = """
    CREATE TABLE dt (tokenized TEXT, table_col_id TEXT);
    CREATE TABLE mt (tokenized TEXT, rowid INT, table_col_id TEXT);
    CREATE TABLE mc (tableid INT, max_colid INT);
    CREATE TABLE oi (table_col_id TEXT, is_numeric INT, min_index INT, order_list, binary_list);
"""


def build_order_index(values: Array) -> tuple[int, list[int], list[str]]:
    """Return the same result as `create_index`, much faster."""
    sorted_rows = np.argsort(values, kind="stable")
    next_rows, differs = np.full(len(values), -1), np.full(len(values), "-")
    next_rows[sorted_rows[:-1]] = sorted_rows[1:]
    differs[sorted_rows[:-1]] = np.where(np.diff(values[sorted_rows]) > 0, "T", "F")
    return int(sorted_rows[0]), next_rows.tolist(), differs.tolist()


def fill_database(keys: Array, lake: Array, best: Array) -> sqlite3.Connection:
    """Load `lake`, with each table's key as its last column. Only `best` columns get cells."""
    database = sqlite3.connect(":memory:")
    database.executescript(SCHEMA)

    def add_cells(name: str, cells: Array) -> None:
        rows = ((str(cell), row, name) for row, cell in enumerate(cells.tolist()))
        database.executemany("INSERT INTO mt VALUES (?, ?, ?)", rows)

    for table, columns in enumerate(lake):
        database.execute("INSERT INTO mc VALUES (?, ?)", (table, len(columns)))
        add_cells(f"{table}_{len(columns)}", keys[table])
        for column_index, values in enumerate(columns):
            first_row, next_rows, differs = build_order_index(values)
            entry = (
                f"{table}_{column_index}",
                first_row,
                ",".join(map(str, next_rows)),
                ",".join(differs),
            )
            database.execute("INSERT INTO oi VALUES (?, 1, ?, ?, ?)", entry)
    database.execute("INSERT INTO dt SELECT tokenized, table_col_id FROM mt")
    for table, column_index in best:
        add_cells(f"{table}_{column_index}", lake[table, column_index])
    return database


def main() -> None:
    problem = dict(np.load(sys.argv[1]))
    lake, best = problem["lake"], problem["best"]
    sample = lake[0, 0, :200].round(2)
    assert build_order_index(sample) == create_index(sample.tolist())

    database = fill_database(problem["lake_keys"], lake, best)
    handler = COCOAHandler(database, {name: name for name in ("dt", "mt", "mc", "oi")})
    table = pd.DataFrame({"query": problem["keys"], "target": problem["target"]})
    read_sql = pd.read_sql
    database_seconds = 0.0

    def read_sql_with_timing(query: str, connection: sqlite3.Connection) -> pd.DataFrame:
        nonlocal database_seconds
        start_time = time.process_time()
        rows = read_sql(query, connection)
        database_seconds += time.process_time() - start_time
        return rows

    logged: list[tuple[str, float]] = []  # it logs the start and the end of each stage
    with (
        patch("pandas.read_sql", read_sql_with_timing),
        patch("logging.info", lambda message: logged.append((message, time.process_time()))),
    ):
        start = time.process_time()
        enriched = handler.enrich(table, k_c=len(best), k_t=len(lake))
        seconds = time.process_time() - start - database_seconds
    stages = {name: end - start_time for (name, start_time), (_, end) in pairwise(logged)}
    result = {
        "columns": list(enriched.columns[-len(best) :]),
        "enrichment": seconds,
        "coefficients": stages["Calculating correlations..."],
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
