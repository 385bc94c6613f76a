"""Point-in-time rules: the exported SQL, `apply` and a plain Python oracle must all agree."""

import random
from datetime import UTC, date, datetime, timedelta, timezone

import duckdb
import pandas as pd
import pytest
from test_sql import (
    assert_sql_matches_apply,
    export_sql,
    make_feature,
    make_key,
    make_time_column,
    run_sql,
)

DAY = timedelta(days=1)
FIRST_DAY = date(2020, 1, 20)
DAY_COLUMN = make_time_column("day")


def sample_days(rng, count, day_count=45):
    """Return dates that cross the ends of January and February, with ties and nulls."""
    days = [FIRST_DAY + offset * DAY for offset in range(day_count)]
    return rng.choices(days + [None] * 4, k=count)


def make_rows(**columns):
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def make_input_rows(rng, count=80):
    return make_rows(k=rng.choices([*"abcd", None], k=count), day=sample_days(rng, count, 60))


def make_as_of_join(table, left=DAY_COLUMN, right=DAY_COLUMN, key="k", **fields):
    time = {"match": "up_to", "left": left, "right": [right], **fields}
    return {"table": table, "keys": [make_key(key)] if key else [], "time": time}


def has_passed(day, input_day):
    return day is not None and day <= input_day


def select_as_of(rows, input_row, key="k"):
    return [r for r in rows if r[key] == input_row[key] and has_passed(r["day"], input_row["day"])]


def select_last(rows):
    return [row for row in rows if row["day"] == max(other["day"] for other in rows)]


def select_valid(rows, input_row):
    started = select_as_of(rows, input_row)
    return select_last([r for r in started if r["end"] is None or r["end"] >= input_row["day"]])


def compute_mean(rows):
    values = [row["v"] for row in rows if row["v"] is not None]
    return sum(values) / len(values) if values else None


def compute_latest(rows):
    return compute_mean(select_last([row for row in rows if row["v"] is not None]))


def assert_matches_oracles(workspace, input_rows, cases):
    """Check each (feature, oracle) in `cases`. An input row with a null expects null."""
    added = assert_sql_matches_apply(workspace, input_rows, [feature for feature, _ in cases])
    for index, (_, oracle) in enumerate(cases):
        expected = [None if None in row.values() else oracle(row) for row in input_rows]
        assert added[index] == pytest.approx(expected), index


def test_rows_inherit_time_through_parents_and_wait_for_later_dates(workspace):
    rng = random.Random(0)
    # Both parent tables have duplicate keys, and both child tables have orphans.
    batches = make_rows(id=rng.choices(range(12), k=20), day=sample_days(rng, 20))
    orders = make_rows(
        shop=rng.choices("xy", k=30),
        number=rng.choices(range(10), k=30),
        batch=rng.choices([*range(13), None], k=30),
    )
    items = make_rows(
        k=rng.choices("abc", k=120),
        store=rng.choices(["X", "y", None], k=120),
        order=rng.choices(range(11), k=120),
        shipped=sample_days(rng, 120),
        paid=sample_days(rng, 120),
        v=rng.choices([1, 2, 8, None], k=120),
    )
    for name, rows in {"batches": batches, "orders": orders, "items": items}.items():
        workspace.write(f"lake/{name}.csv", rows)

    def inherit_day(parents):
        return max((parent["day"] for parent in parents if parent["day"]), default=None)

    for order in orders:
        order["day"] = inherit_day(b for b in batches if b["id"] == order["batch"])
    for item in items:
        key = ((item["store"] or "").lower(), item["order"])
        item["day"] = inherit_day(o for o in orders if (o["shop"], o["number"]) == key)
    dates = [(item["day"], item["shipped"], item["paid"]) for item in items]
    completed = [i | {"day": max(d)} for i, d in zip(items, dates, strict=True) if all(d)]

    def count_recently_completed(row):
        return sum(item["day"] > row["day"] - 10 * DAY for item in select_as_of(completed, row))

    parents = [
        {
            "table": "orders.csv",
            "columns": ["store", "order"],
            "parent_columns": ["shop", "number"],
        },
        {"table": "batches.csv", "columns": ["batch"], "parent_columns": ["id"]},
    ]
    inherited = make_as_of_join("items.csv", parents=parents)
    later_dates = [make_time_column("shipped"), make_time_column("paid")]
    delayed = make_as_of_join("items.csv", parents=parents, available_at=later_dates, window="10d")
    cases = [
        (make_feature(inherited, "k", "count"), lambda row: len(select_as_of(items, row))),
        (make_feature(inherited, "v", "latest"), lambda r: compute_latest(select_as_of(items, r))),
        (make_feature(delayed, "k", "count"), count_recently_completed),
    ]
    assert_matches_oracles(workspace, make_input_rows(rng), cases)


def test_validity_intervals_and_as_of_lookups_use_the_rows_that_started_last(workspace):
    rng = random.Random(1)
    contracts = make_rows(
        k=rng.choices("abc", k=60),
        day=sample_days(rng, 60, 20),
        end=sample_days(rng, 60),
        plan=rng.choices(["p", "q", None], k=60),
        v=rng.choices([1, 2, 8, None], k=60),
    )
    prices = make_rows(plan=rng.choices("pq", k=20), day=sample_days(rng, 20), v=range(20))
    workspace.write("lake/contracts.csv", contracts)
    workspace.write("lake/prices.csv", prices)

    def select_prices(lookup_rows):
        plans = {row["plan"] for row in lookup_rows} - {None}
        return [price for price in prices if {price["plan"]} == plans]

    def count_prices(row):
        return len(select_prices(select_last(select_as_of(contracts, row)))) or None

    def find_lagged_price(row):
        rows = select_prices(select_valid(contracts, row))
        return compute_latest([r for r in rows if has_passed(r["day"], row["day"] - 3 * DAY)])

    valid = make_as_of_join("contracts.csv", valid_to=make_time_column("end"))
    undated_prices = {"table": "prices.csv", "keys": [make_key("plan")]}
    lagged_prices = make_as_of_join("prices.csv", key="plan", lag="3d")
    cases = [
        (make_feature(valid, "v", "latest"), lambda r: compute_mean(select_valid(contracts, r))),
        (
            make_feature([make_as_of_join("contracts.csv"), undated_prices], "plan", "count"),
            count_prices,
        ),
        (make_feature([valid, lagged_prices], "v", "latest"), find_lagged_price),
    ]
    assert_matches_oracles(workspace, make_input_rows(rng), cases)


def test_stale_values_and_counts_are_null(workspace):
    rng = random.Random(2)
    readings = make_rows(
        k=rng.choices("abc", k=30), day=sample_days(rng, 30, 30), v=rng.choices([1, 8, None], k=30)
    )
    # The filter excludes this row, but it still determines the age of the table.
    last_day = FIRST_DAY + 35 * DAY
    last_row = {"k": "a", "day": last_day, "v": 9, "state": "draft"}
    workspace.write("lake/t.csv", [row | {"state": "final"} for row in readings] + [last_row])

    def find_recent_value(row):
        rows = [r for r in select_as_of(readings, row) if r["day"] >= row["day"] - 4 * DAY]
        return compute_latest(rows)

    def count_unless_stale(row):
        return len(select_as_of(readings, row)) if row["day"] - last_day <= 7 * DAY else None

    join = make_as_of_join("t.csv") | {"where": [{"column": "state", "value": "final"}]}
    cases = [
        (make_feature(join, "v", "latest") | {"max_age": {"value": "4d"}}, find_recent_value),
        (
            make_feature(join, "k", "count") | {"max_age": {"value": "1d", "table": "7d"}},
            count_unless_stale,
        ),
    ]
    assert_matches_oracles(workspace, make_input_rows(rng), cases)


def test_periods_serial_dates_and_path_times_are_available_at_their_end(workspace):
    days = [date(2020, 12, 20) + offset * DAY for offset in range(75)]  # 2020 has 53 ISO weeks
    events = make_rows(
        day=days,
        week=[day.strftime("%G-W%V") for day in days],
        serial=[(day - date(1899, 12, 30)).days for day in days],
        v=range(len(days)),
    )
    workspace.write("lake/t.csv", events)
    input_rows = make_rows(
        day=days,
        week=[day.strftime("KW %V/%G") for day in days],
        serial=[event["serial"] + 0.5 for event in events],
    )

    def get_sunday(day):
        return day + (6 - day.weekday()) * DAY

    def add_month(day):
        return (day + pd.DateOffset(months=1)).date()

    def count_events(left, right, predicate, **fields):
        join = make_as_of_join("t.csv", left, right, key=None, **fields)
        return (
            make_feature(join, "v", "distinct"),
            lambda row: sum(predicate(day, row["day"]) for day in days),
        )

    week, serial = make_time_column("week", period="7d"), make_time_column("serial")
    month_long = make_time_column("day", period="1mo")
    path_time = make_time_column("{path}", "month", path_time="2021-01-01")
    cases = [
        count_events(DAY_COLUMN, week, lambda day, now: get_sunday(day) <= now),
        count_events(DAY_COLUMN, month_long, lambda day, now: add_month(day) <= now + DAY),
        count_events(DAY_COLUMN, path_time, lambda _, now: now >= date(2021, 1, 31)),
        count_events(week, DAY_COLUMN, lambda day, now: day < get_sunday(now), lag="1d"),
        count_events(
            week, serial, lambda day, now: get_sunday(day) == get_sunday(now), match="same_period"
        ),
        count_events(make_time_column("serial", "instant"), serial, lambda day, now: day < now),
    ]
    assert_matches_oracles(workspace, input_rows, cases)


def test_utc_offset_makes_local_midnights_dates_across_daylight_saving(workspace):
    days = [date(2021, 3, 24) + offset * DAY for offset in range(8)]

    def format_midnight(day):
        zone = timezone(timedelta(hours=2 if day > date(2021, 3, 28) else 1))
        return datetime(day.year, day.month, day.day, tzinfo=zone).isoformat()

    midnights = [format_midnight(day) for day in days]
    workspace.write("lake/t.csv", {"midnight": midnights, "day": days, "v": range(len(days))})
    # With the offset, 22:00 UTC is the first instant of the next day.
    instants = [datetime(d.year, d.month, d.day, 21 + d.day % 2, tzinfo=UTC) for d in days]
    input_rows = make_rows(day=days, midnight=midnights, at=[t.isoformat() for t in instants])

    def find_index(row):
        return days.index(row["day"])

    def find_last_complete_day(row):
        index = find_index(row) - 1 + row["day"].day % 2
        return index if index >= 0 else None

    local_day = make_time_column("midnight", utc_offset_seconds=7200)
    local_instant = make_time_column("at", "instant", utc_offset_seconds=7200)
    cases = [
        (make_feature(make_as_of_join("t.csv", left, right, key=None), "v", "latest"), oracle)
        for left, right, oracle in [
            (DAY_COLUMN, local_day, find_index),
            (local_day, DAY_COLUMN, find_index),
            (local_instant, DAY_COLUMN, find_last_complete_day),
        ]
    ]
    assert_matches_oracles(workspace, input_rows, cases)


def test_date_keys_take_their_order_from_the_whole_column(workspace):
    workspace.write("lake/t.csv", "day,v\n2012-03-04,1\n2012-04-03,2\n2012-04-25,3\n")
    input_table = {
        "us": ["03/04/2012", "04/25/2012", "01/01/2012", "NA", None],
        "uk": ["03/04/2012", "25/04/2012", "01/01/2012", "NA", None],
    }
    us, uk = ({"table": "t.csv", "keys": [make_key(name, "day", "date")]} for name in input_table)
    columns = [make_feature(us), make_feature(uk), make_feature(uk, "day", "count")]

    added = assert_sql_matches_apply(workspace, input_table, columns)

    assert added == [[1, 3, None, None, None], [2, 3, None, None, None], [1, 1, 0, 0, None]]
    with pytest.raises(duckdb.InvalidInputException, match='"03/04/2012" as a date'):
        run_sql(export_sql(workspace, columns[:1]), pd.DataFrame({"us": ["03/04/2012"]}))


@pytest.mark.parametrize(
    ("file", "contents"),
    [("t.csv", ""), ("t.csv", "k,v\n"), ("t.parquet", pd.DataFrame({"k": [1], "v": [1]})[:0])],
)
def test_script_raises_for_a_table_without_rows(workspace, file, contents):
    workspace.write(f"lake/{file}", {"k": [1, 2], "v": [3, 4]})
    script = export_sql(workspace, [make_feature({"table": file, "keys": [make_key("k")]})])
    workspace.write(f"lake/{file}", contents)
    workspace.write("input.csv", "k\n1\n")

    assert file in workspace.expect_error("apply", "r.json", "input.csv", "--output", "out.csv")
    with pytest.raises(duckdb.InvalidInputException, match=f"{file}, which has no rows"):
        run_sql(script, pd.DataFrame({"k": [1]}))
