"""Compare the shape and every number of each table of a lake with what pandas reads.

pandas is given the delimiter, encoding and header row that lakelift reports. It is not an
oracle: the docs on reading files explain each kind of disagreement.
"""

import argparse
import json
import subprocess
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Record = dict[str, Any]
Numbers: TypeAlias = NDArray[np.float64]
BUILD = Path(__file__).resolve().parent.parent / "build"


def inspect_lake(lake: Path, encoding: str) -> Record:
    command = (BUILD / "lakelift", "inspect", lake, "--json", "--encoding", encoding)
    result: Record = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return result


def read_numbers(reader: subprocess.Popen[bytes], path: Path, table: Record) -> dict[str, Numbers]:
    """Return the values of each numeric column of `table`, as reading_bench parses them."""
    assert reader.stdin
    assert reader.stdout
    reader.stdin.write(bytes(path) + b"\n")
    reader.stdin.flush()
    names = [column["name"] for column in table["columns"] if column["type"] == "number"]
    return {name: np.frombuffer(reader.stdout.read(8 * table["rows"])) for name in names}


def read_with_pandas(path: Path, table: Record) -> pd.DataFrame:
    return pd.read_csv(
        path,
        sep=r"\s+" if table["delimiter"] == " " else table["delimiter"],
        encoding=table["encoding"],
        encoding_errors="replace",  # Python leaves five bytes of windows-1252 undefined
        header=0 if table["header_row"] else None,
        skiprows=(table["header_row"] or 1) - 1,
        float_precision="round_trip",
        low_memory=False,
    )


def compare_shape(table: Record, frame: pd.DataFrame) -> str:
    if len(table["columns"]) != frame.shape[1]:
        return "other columns"
    if not isinstance(frame.index, pd.RangeIndex):
        return "pandas takes the first column for row names"
    if table["rows"] == len(frame):
        if not table["header_row"]:
            return "same shape, with no header"
        return "same shape" if table["header_row"] == 1 else "same shape, below a title"
    if table["rows"] == len(frame.dropna(how="all")):
        return "we leave out rows with no value"
    return "we leave out notes or further headers" if table["note_rows"] else "other rows"


def compare_column(column: Record, lakelift_values: Numbers | None, series: pd.Series) -> str:
    is_numeric = series.dtype.kind in "iuf" and series.notna().any()
    if lakelift_values is None:
        return "numbers to pandas only" if is_numeric else "numbers to neither"
    pandas_values = pd.to_numeric(series, errors="coerce").to_numpy(float, na_value=np.nan)
    if not is_numeric:
        is_consistent = np.isnan(pandas_values) <= np.isnan(lakelift_values)
        return "numbers to us only, for their " + (
            "gap markers" if is_consistent.all() else "formats"
        )
    if np.array_equal(lakelift_values, pandas_values, equal_nan=True):
        return "the same numbers"
    is_present = ~np.isnan(lakelift_values)
    if column["missing_markers"] and np.array_equal(
        lakelift_values[is_present], pandas_values[is_present]
    ):
        return "the same numbers, but for infinities and sentinels that we take for gaps"
    return "other numbers"


def compare_table(
    reader: subprocess.Popen[bytes], path: Path, table: Record
) -> Iterator[tuple[str, str]]:
    """Yield (outcome, location) for the table, then for each column if the shapes agree."""
    try:
        frame = read_with_pandas(path, table)
    except ValueError:
        yield "Tables: pandas fails", table["path"]
        return
    shape = compare_shape(table, frame)
    yield f"Tables: {shape}", table["path"]
    if shape.startswith("same shape"):
        numbers = read_numbers(reader, path, table)
        for column, (_, series) in zip(table["columns"], frame.items(), strict=True):
            outcome = compare_column(column, numbers.get(column["name"]), series)
            yield f"Columns: {outcome}", f"{table['path']}: {column['name']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lake", type=Path)
    parser.add_argument("--encoding", default="windows-1252", help="of files that are not UTF-8")
    parser.add_argument("--examples", type=int, default=0, help="to list for each outcome")
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    inspected = inspect_lake(options.lake, options.encoding)
    locations = defaultdict(list)
    for file in inspected["skipped"]:
        locations[f"Skipped: {file['reason']}"].append(file["path"])
    command = (BUILD / "bench" / "reading_bench", options.encoding)
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as reader:
        for table in inspected["tables"]:
            if table["format"] == "delimited":
                for outcome, location in compare_table(reader, options.lake / table["path"], table):
                    locations[outcome].append(location)

    print("| Outcome | Count |\n| --- | ---: |")
    for outcome in sorted(locations, key=lambda v: (v.partition(":")[0], len(locations[v])))[::-1]:
        print(f"| {outcome} | {len(locations[outcome]):,} |")
        for location in locations[outcome][: options.examples]:
            print(f"| - {location} | |")


if __name__ == "__main__":
    main()
