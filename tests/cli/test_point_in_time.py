"""`discover` uses the past of each kind of table, and nothing from after a row's time."""

import numpy as np
import pandas as pd
import pytest

ROW_COUNT = 400
START = pd.Timestamp("2019-01-07")  # a Monday
KEYS = np.array([f"K{i:03}x" for i in range(ROW_COUNT)])


def days(counts):
    return pd.to_timedelta(counts, "D")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def cutoffs(rng):
    return START + days(rng.integers(0, 700, ROW_COUNT))


@pytest.fixture
def signals(rng):
    """Return a signal that is known at each cutoff, and one that is not."""
    return rng.normal(size=(2, ROW_COUNT)).round(4)


def assert_uses_only_past(workspace, table, signals, *flags):
    """Predict the sum of both `signals`; return the first column, which must be the past one."""
    past, future = signals
    noise = np.random.default_rng(1).normal(scale=0.3, size=len(past))
    workspace.write("table.csv", {**table, "y": past + future + noise})
    files = ("--output", "found.csv", "--recipe", "recipe.json")
    result = workspace.run_json("discover", "table.csv", "--target", "y", *files, *flags)
    workspace.run("apply", "recipe.json", "table.csv", "--output", "applied.csv")

    output = workspace.read("found.csv")
    assert workspace.read("applied.csv").equals(output)
    assert result["holdout"]["after"] < 0.6
    assert output[result["columns"][0]["name"]].astype(float).to_numpy() == pytest.approx(past)
    return result["columns"][0]


def test_row_is_used_from_its_first_date_and_hides_its_later_cells(workspace, rng, cutoffs):
    fee, churn = rng.normal(size=ROW_COUNT).round(4), rng.choice([-1, 1], ROW_COUNT)
    ends = (cutoffs + days(rng.integers(5, 60, ROW_COUNT))).where(churn > 0)
    starts = cutoffs - days(rng.integers(30, 300, ROW_COUNT))
    phases = np.where(churn > 0, "beendet", "laufend")
    workspace.write(
        "lake/abos.csv", {"kunde": KEYS, "beginn": starts, "aus": ends, "phase": phases, "fee": fee}
    )

    assert_uses_only_past(workspace, {"kunde": KEYS, "stichtag": cutoffs}, (fee, churn))


def test_child_rows_take_the_time_of_their_parent(workspace, cutoffs, signals):
    order_ids = 1000 + np.arange(2 * ROW_COUNT)
    dates = (cutoffs - days(3)).append(cutoffs + days(3))
    workspace.write("lake/pedidos.csv", {"id_pedido": order_ids, "fecha": dates})
    lines = {"id_pedido": order_ids, "articulo": np.tile(KEYS, 2), "importe": signals.ravel()}
    workspace.write("lake/lineas.csv", pd.concat([pd.DataFrame(lines)] * 2))

    column = assert_uses_only_past(workspace, {"articulo": KEYS, "corte": cutoffs}, signals)

    assert "fecha in pedidos.csv up to corte" in column["description"]
    assert not column["undated"]


def test_child_rows_that_need_a_later_date_wait_for_it(workspace, rng, cutoffs):
    price, cancels = rng.normal(size=ROW_COUNT).round(4), rng.choice([-1, 1], ROW_COUNT)
    ids, cancelled = 5000 + np.arange(ROW_COUNT), (cutoffs + days(9)).where(cancels > 0)
    bookings = {"booking_id": ids, "k": KEYS, "booked": cutoffs - days(9), "cancelled": cancelled}
    workspace.write("lake/bookings.csv", {**bookings, "price": price})
    refunds = pd.DataFrame({"booking_id": ids, "k": KEYS, "amount": rng.random(ROW_COUNT)})
    workspace.write("lake/refunds.csv", refunds[cancels > 0])

    assert_uses_only_past(workspace, {"k": KEYS, "cutoff": cutoffs}, (price, cancels))


def test_parent_entity_and_duplicate_row_do_not_date_a_snapshot(workspace, rng, cutoffs, signals):
    opened = START - days(rng.integers(2000, 4000, 90))
    workspace.write("lake/stores.csv", {"store_id": 100 + np.arange(90), "opened": opened})
    customers = pd.DataFrame({"k": KEYS, "store_id": rng.integers(100, 190, ROW_COUNT)})
    customers = customers.assign(signup=START - days(rng.integers(1, 900, ROW_COUNT)), v=signals[0])
    workspace.write("lake/customers.csv", pd.concat([customers, customers[:1]]))

    assert assert_uses_only_past(workspace, {"k": KEYS, "cutoff": cutoffs}, signals)["undated"]


def test_interval_that_contains_the_time_is_used(workspace, rng, cutoffs, signals):
    starts = cutoffs - days(rng.integers(1, 90, ROW_COUNT))
    ends = cutoffs + days(rng.integers(1, 90, ROW_COUNT))
    versions = [(starts - days(200), starts, rng.normal(size=ROW_COUNT))]
    versions += [(starts, ends, signals[0]), (ends, None, signals[1])]
    rows = (pd.DataFrame({"k": KEYS, "a": a, "b": b, "rate": rate}) for a, b, rate in versions)
    workspace.write("lake/rates.csv", pd.concat(row.astype({"b": "M8[s]"}) for row in rows))

    column = assert_uses_only_past(workspace, {"k": KEYS, "day": cutoffs}, signals)

    assert column["description"].endswith("a up to day and not past b")


@pytest.mark.parametrize("frequency", ["7D", "14D", "6MS", "YS-APR"])
def test_period_is_used_once_it_has_ended(workspace, rng, frequency):
    starts = pd.date_range("1995-01-01", periods=21, freq=frequency)
    totals = rng.normal(size=(20, 21)).round(4)
    stores = KEYS[:20]
    workspace.write(
        "lake/totals.csv", {"k": stores.repeat(21), "day": np.tile(starts, 20), "v": totals.ravel()}
    )
    inside = np.tile(starts[1:], 20) + days(rng.integers(0, 6, ROW_COUNT))

    signals = totals[:, :-1].ravel(), totals[:, 1:].ravel()
    assert_uses_only_past(workspace, {"k": stores.repeat(20), "day": inside}, signals)


@pytest.mark.parametrize(("frequency", "name"), [("W-MON", "cutoff"), ("MS", "as_of")])
def test_cutoff_does_not_see_the_period_that_it_starts(workspace, rng, frequency, name):
    starts = pd.date_range("2015-01-01", periods=21, freq=frequency)
    totals = rng.normal(size=(20, 21)).round(4)
    stores = KEYS[:20]
    workspace.write(
        "lake/totals.csv", {"k": stores.repeat(21), "day": np.tile(starts, 20), "v": totals.ravel()}
    )

    signals = totals[:, :-1].ravel(), totals[:, 1:].ravel()
    assert_uses_only_past(
        workspace, {"k": stores.repeat(20), name: np.tile(starts[1:], 20)}, signals
    )


@pytest.mark.parametrize(("frequency", "period"), [("SMS", "17d"), ("QE", None), ("BME", None)])
def test_period_is_the_longest_gap_unless_dates_end_months(workspace, rng, frequency, period):
    starts = pd.date_range("2015-01-01", periods=20, freq=frequency)
    rows = {"id": 7000 + np.arange(400), "k": KEYS[:20].repeat(20), "day": np.tile(starts, 20)}
    workspace.write("lake/a.csv", {**rows, "v": rng.normal(size=400)})

    table = workspace.run_json("catalog")["tables"]["a.csv"]

    assert (table["kind"], table["period"]) == ("periods", period)


def test_week_labels_are_weeks(workspace, rng, signals):
    mondays = START + days(7 * rng.integers(0, 150, ROW_COUNT))
    weeks = mondays.append(mondays + days(7)).strftime("%G-W%V")
    workspace.write("lake/w.csv", {"k": np.tile(KEYS, 2), "week": weeks, "v": signals.ravel()})

    table = {"k": KEYS, "week": weeks[:ROW_COUNT]}
    assert_uses_only_past(workspace, table, signals, "--time", "week")


def test_labels_finer_than_their_year_are_rejected(workspace, rng):
    terms = [f"{2000 + i % 20} {('Spring', 'Fall')[i // 20 % 2]}" for i in range(ROW_COUNT)]
    workspace.write("lake/a.csv", {"k": KEYS, "v": rng.normal(size=ROW_COUNT)})
    workspace.write("table.csv", {"k": KEYS, "period": terms, "y": rng.normal(size=ROW_COUNT)})

    assert "only the year" in workspace.expect_error("discover", "table.csv", "--target", "y")
    workspace.run("discover", "table.csv", "--target", "y", "--no-time")


@pytest.mark.parametrize(
    ("zone", "name"),
    [("Europe/Berlin", "a.csv"), ("America/Denver", "a.csv"), ("Pacific/Auckland", "a.parquet")],
)
def test_local_midnight_is_its_own_day(workspace, rng, zone, name):
    dates = pd.date_range(START, periods=ROW_COUNT + 1)
    values = rng.normal(size=ROW_COUNT + 1).round(4)
    workspace.write(f"lake/{name}", {"at": dates.tz_localize(zone), "load": values})

    assert_uses_only_past(workspace, {"day": dates[:-1]}, (values[:-1], values[1:]))


@pytest.mark.parametrize(
    "format_dates",
    [
        lambda dates: {"Datum": (dates - pd.Timestamp("1899-12-30")).days},
        lambda dates: {"x": dates.strftime("%Y%m%d")},
        lambda dates: {"day": dates, "stand": "2024-05-01 03:15:00"},
        lambda dates: {"geboren": np.tile(dates[:ROW_COUNT] - days(9000), 2), "day": dates},
    ],
    ids=["serial", "compact", "export_timestamp", "birth_date"],
)
def test_events_are_dated_by_their_own_time(workspace, cutoffs, signals, format_dates):
    dates = (cutoffs - days(2)).append(cutoffs + days(2))
    workspace.write(
        "lake/e.csv", {"k": np.tile(KEYS, 2), **format_dates(dates), "v": signals.ravel()}
    )

    assert_uses_only_past(workspace, {"k": KEYS, "cutoff": cutoffs}, signals)


def test_midnight_cutoff_excludes_the_rest_of_its_day(workspace, rng, cutoffs, signals):
    offsets = pd.to_timedelta(rng.integers(1, 80_000, ROW_COUNT), "s")
    times = (cutoffs - offsets).append(cutoffs + offsets)
    workspace.write("lake/e.csv", {"k": np.tile(KEYS, 2), "at": times, "v": signals.ravel()})

    assert_uses_only_past(workspace, {"k": KEYS, "t": cutoffs.strftime("%F 00:00:00")}, signals)


@pytest.mark.parametrize(
    "pattern",
    ["r_{}.csv", "{}-03-01/r.csv", "r{}0301.csv", "{}/06/r.csv", "r_{}Q2.csv", "r_20.11.{}.csv"],
)
def test_date_in_path_dates_a_snapshot(workspace, cutoffs, signals, pattern):
    for year, values in zip((2018, 2022), signals, strict=True):
        workspace.write("lake/" + pattern.format(year), {"k": KEYS, "rating": values})

    column = assert_uses_only_past(workspace, {"k": KEYS, "cutoff": cutoffs}, signals)

    assert not column["undated"]


def test_snapshot_is_undated_and_its_last_activity_is_unused(workspace, rng, cutoffs, signals):
    last_days = np.where(signals[1] > 0, 720, 100) - rng.integers(0, 20, ROW_COUNT)
    customers = {"k": KEYS, "alta": START + days(rng.integers(-900, 0, ROW_COUNT))}
    workspace.write("lake/c.csv", {**customers, "ultima": START + days(last_days), "v": signals[0]})

    assert assert_uses_only_past(workspace, {"k": KEYS, "cutoff": cutoffs}, signals)["undated"]


def test_result_names_the_inferred_time_and_no_time_turns_it_off(workspace, cutoffs, signals):
    workspace.write("lake/e.csv", {"k": KEYS, "day": cutoffs + days(9), "v": signals[1]})
    born = cutoffs - days(9000)
    workspace.write("table.csv", {"k": KEYS, "born": born, "seen": cutoffs, "y": sum(signals)})
    command = ("discover", "table.csv", "--target", "y")

    protected, unprotected = workspace.run_json(*command), workspace.run_json(*command, "--no-time")

    assert (protected["time"], protected["columns"]) == (
        {"columns": ["seen"], "inferred": True},
        [],
    )
    assert (unprotected["time"], unprotected["columns"][0]["column"]) == (None, "v")
    assert "--no-time" in workspace.expect_error(*command, "--no-time", "--time", "seen")


def test_stale_values_are_missing_but_recent_ones_are_not(workspace, rng):
    dates, prices = pd.date_range(START, periods=ROW_COUNT), rng.normal(size=ROW_COUNT).round(4)
    workspace.write("lake/prices.csv", {"day": dates, "price": prices})
    signals = prices, rng.normal(size=ROW_COUNT)
    assert_uses_only_past(workspace, {"day": dates}, signals, "--time", "day")
    workspace.write("new.csv", {"day": dates[-1] + days([3, 270])})

    completed = workspace.run("apply", "recipe.json", "new.csv", "--output", "out.csv")

    assert list(workspace.read("out.csv")["price"]) == [str(prices[-1]), ""]
    assert '"price" is missing for 1 row: prices.csv ends' in completed.stderr


def test_date_key_replays_and_rejects_other_cells(workspace, signals):
    shipped = pd.date_range(START, periods=ROW_COUNT)
    workspace.write("lake/capacity.csv", {"shipped": shipped, "capacity": signals[0]})
    table = {"shipped": shipped, "billed": shipped + days(np.arange(ROW_COUNT) % 9 + 1)}
    assert_uses_only_past(workspace, table, signals, "--key", "shipped", "--time", "billed")
    workspace.write("new.csv", {"shipped": ["2019-02-01", "soon"], "billed": "2019-03-01"})

    error = workspace.expect_error("apply", "recipe.json", "new.csv", "--output", "out.csv")

    assert 'cannot join on "shipped"' in error


def test_numeric_id_is_never_a_feature_value(workspace, signals):
    basket_ids = 27_000_000 + signals[1].repeat(3).argsort().argsort()
    workspace.write(
        "lake/b.csv", {"k": KEYS.repeat(3), "korb": basket_ids, "v": signals[0].repeat(3)}
    )

    assert_uses_only_past(workspace, {"k": KEYS}, signals)
