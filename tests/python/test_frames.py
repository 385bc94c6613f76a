"""Input frames are preserved, and every Arrow type is read as its Parquet equivalent is."""

import datetime as dt
from decimal import Decimal
from pathlib import Path

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lakelift

FRAME_TYPES = {
    "polars": (pl.from_pandas, pl.DataFrame),
    "lazy": (lambda frame: pl.from_pandas(frame).lazy(), pl.DataFrame),
    "table": (lambda f: pa.Table.from_batches(pa.table(f).to_batches(77)), pa.Table),
    "batch": (pa.RecordBatch.from_pandas, pa.RecordBatch),
    "reader": (lambda frame: pa.table(frame).to_reader(50), pa.Table),
    "duckdb": (duckdb.from_df, pa.Table),
}


@pytest.mark.parametrize("frame_type", FRAME_TYPES)
def test_every_frame_type_gives_same_result(lake, homes, frame_type):
    convert, expected_type = FRAME_TYPES[frame_type]
    homes.loc[3, "zip"] = None
    expected, result = (lake.discover(table, "price") for table in (homes, convert(homes)))

    assert result.to_dict() == expected.to_dict()
    assert isinstance(result.table, expected_type)
    pd.testing.assert_frame_equal(result.table.to_pandas(), expected.table)
    assert pa.table(result.table)["income"].null_count == 1


def test_pandas_index_order_and_dtypes_are_preserved(lake, homes):
    frame = homes.astype({"zip": "category", "area": "Int16", "price": "float32"})
    frame[7] = [[i] if i % 2 else "mixed" for i in range(380)]
    frame["income"] = pd.period_range("2000-01", periods=380, freq="M")
    frame.index = pd.MultiIndex.from_arrays([np.arange(380) // 2 % 9, ["a"] * 380])
    frame.attrs["source"] = "mine"
    original = frame.copy()

    augmented = lake.discover(frame, "price").table
    pd.testing.assert_frame_equal(frame, original)
    pd.testing.assert_frame_equal(augmented.iloc[:, :6], original)
    income = pd.read_csv("open-data/census/income.csv", dtype={"zip": str}).set_index("zip")
    assert list(augmented.iloc[:, 6]) == list(income["income"][homes["zip"]])
    assert augmented.attrs == {"source": "mine"}


def test_named_index_can_be_key(lake, homes):
    result = lake.discover(homes.set_index("zip"), "price")
    pd.testing.assert_frame_equal(
        result.table, lake.discover(homes, "price").table.set_index("zip")
    )


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_no_added_columns_and_no_input_rows(lake, homes, convert):
    assert lake.discover(convert(homes), "area", ignore="price").table.shape == (380, 4)
    assert lake.discover(homes, "price").recipe.apply(convert(homes[:0])).shape == (0, 6)


def test_unused_column_is_never_read(lake, homes):
    class Unreadable:
        def __str__(self):
            raise RuntimeError("read")

    frame = homes.assign(other=[Unreadable()] * 380)
    recipe = lake.discover(frame, "price", ignore="other").recipe
    assert recipe.apply(frame).shape == (380, 7)
    assert lake.correlate(frame, key="zip", target="price").to_dict()["columns"]
    with pytest.raises(RuntimeError, match="read"):
        lake.discover(frame, "price")


def write_as_csv(lake, table, homes):
    """Return `table` as the library formats it in CSV, when read from Arrow and from Parquet."""
    columns = {"zip": homes["zip"][: len(table)], "price": homes["price"][: len(table)]}
    for name, values in columns.items():
        table = table.append_column(name, pa.array(values))
    pq.write_table(table, "in.parquet")
    for source, output in ((table, "arrow.csv"), ("in.parquet", "parquet.csv")):
        lake.correlate(source, key="zip", target="price", output=output)
    return [Path(name).read_text() for name in ("arrow.csv", "parquet.csv")]


def test_arrow_values_are_formatted_like_parquet_values(lake, homes):
    timestamps = [dt.datetime(1969, 12, 31, 23, 59, 59), dt.datetime(2012, 4, 3, 10, 0, 0, 250000)]
    texts = ["São Paulo", "a text that is longer than a view"]
    cases = [
        *(
            ([np.iinfo(t).min, np.iinfo(t).max], pa.from_numpy_dtype(np.dtype(t)))
            for t in "bBhHiIlL"
        ),
        *(([0.1, -1e-30], dtype) for dtype in (pa.float32(), pa.float64())),
        ([2**53 + 2.0, np.nan], pa.float64()),
        ([True, False], pa.bool_()),
        ([Decimal("-0.05"), Decimal("12345678901234567890.50")], pa.decimal128(30, 2)),
        *((texts, dtype) for dtype in (pa.string(), pa.large_string(), pa.string_view())),
        (texts, pa.dictionary(pa.int8(), pa.string())),
        *(([b"\xffa", b"bc"], dtype) for dtype in (pa.binary(), pa.binary(2))),
        *(([t.date() for t in timestamps], dtype) for dtype in (pa.date32(), pa.date64())),
        *(
            (timestamps, pa.timestamp(u, z))
            for u in ("ms", "us", "ns")
            for z in (None, "Asia/Tokyo")
        ),
        *(([dt.time(0), dt.time(23, 5, 9)], t) for t in (pa.time32("s"), pa.time64("us"))),
        ([None, None], pa.null()),
    ]
    # Three rows from the middle of one batch, and three from the start of another.
    columns = [pa.array([*values, None] * 4, dtype) for values, dtype in cases]
    table = pa.table(columns, names=[f"c{i}" for i in range(len(cases))])
    from_arrow, from_parquet = write_as_csv(lake, pa.concat_tables([table[7:10], table[:3]]), homes)
    assert from_arrow == from_parquet


def test_float16_duration_list_and_run_end_types(lake, homes):
    table = {
        "half": pa.array(np.array([-1.5, 2**-24, np.nan], np.float16)),
        "span": pa.array([1500, -5, None], pa.duration("ms")),
        "list": pa.array([[1], [], None]),
    }
    cells = [
        line.split(",")[:3] for line in write_as_csv(lake, pa.table(table), homes)[0].splitlines()
    ]
    assert cells[1:] == [["-1.5", "1.500", ""], [str(2**-24), "-0.005", ""], ["", "", ""]]

    runs = pa.table(homes).append_column("runs", pa.compute.run_end_encode(pa.array([1] * 380)))
    with pytest.raises(lakelift.InputError, match='the column "runs": its Arrow type'):
        lake.discover(runs, "price")


def test_numbers_keep_full_precision(workspace):
    ids = 2**53 + 2 * np.arange(50)
    values = np.random.default_rng(0).random(50)
    pd.DataFrame({"id": [*ids, *ids + 1], "v": [*values, *-values]}).to_parquet(
        "open-data/i.parquet"
    )
    # Next to text with decimal commas, 1.125 could be misparsed as 1,125 and rank above 2.
    target = np.where(values < 0.5, 1.125, 2.0)
    frame = pd.DataFrame({"id": ids + 1, "y": target, "note": "0,5"})

    result = lakelift.Lake("open-data").correlate(frame, key="id", target="y")
    assert list(result.table["v"]) == list(-values)
    assert result.to_dict()["columns"][0]["coefficient"] < -0.8


@pytest.mark.parametrize(
    "days",
    [
        pd.date_range("2012-01-01", periods=60),
        pd.date_range("2012-01-01", periods=60).date,
        pd.period_range("2012-01-01", periods=60),
    ],
)
def test_dates_join_and_are_returned_as_dates(lake, days):
    noon = pd.date_range("1950-03-01 12:00:00.250", periods=60, unit="us")
    lake_days = pd.date_range("2012-01-01", periods=60)
    pd.DataFrame({"day": lake_days, "at": noon, "on": noon.date}).to_csv(
        "open-data/d.csv", index=False
    )

    frame = pd.DataFrame({"day": days, "y": range(60)})
    augmented = lake.correlate(frame, key="day", target="y").table
    assert (list(augmented["at"]), list(augmented["on"])) == (list(noon), list(noon.normalize()))
