"""`apply` refuses a lake table that no longer fits the recipe, and accepts one that still does."""

import json
import os

import numpy as np
import pandas as pd
import pytest

APPLY_ARGS = ("apply", "recipe.json", "input.csv", "--output", "out.csv")
TOWN_COUNT = 300
DAYS = pd.date_range("2020-01-01", periods=400)


def make_names(prefix, count=TOWN_COUNT):
    return [f"{prefix}{index:04}" for index in range(count)]


def make_towns(random):
    """Return an input table, a lake table with one row per town, and the flags of discover."""
    zones = random.integers(3, size=TOWN_COUNT)
    lake = pd.DataFrame({"town": make_names("town"), "v": random.normal(50, 8, TOWN_COUNT)})
    lake["zone"] = np.array(["rural", "suburban", "urban"])[zones]
    return lake[["town"]].assign(y=lake.v / 8 + zones), lake, []


def make_indicators(random):
    lake = pd.MultiIndex.from_product(
        [make_names("town"), ["gdp", "area", "births"]], names=["town", "indicator"]
    ).to_frame(index=False)
    lake["v"] = random.normal(50, 8, len(lake))
    rows = lake[lake.indicator == "gdp"]
    return rows[["town"]].assign(y=rows.v / 8), lake, []


def make_panel(random):
    lake = pd.MultiIndex.from_product(
        [make_names("store", 30), DAYS[:60]], names=["store", "day"]
    ).to_frame(index=False)
    lake["v"] = random.normal(50, 8, len(lake))
    rows = lake.sample(400, random_state=0)
    return rows[["store", "day"]].assign(y=rows.v / 8), lake, ["--time", "day"]


def make_series(random):
    lake = pd.DataFrame({"day": DAYS, "v": random.normal(50, 8, len(DAYS))})
    return lake[["day"]].assign(y=lake.v / 8), lake, ["--time", "day"]


@pytest.fixture(scope="module")
def recipes():
    """The recipe of each generator above, so that each is discovered once."""
    return {}


def prepare_lake(workspace, recipes, generate, change):
    random = np.random.default_rng(0)
    rows, lake, flags = generate(random)
    workspace.write("input.csv", rows.assign(y=rows.y + random.normal(0, 0.3, len(rows))))
    if generate not in recipes:
        workspace.write("lake/t.csv", lake)
        workspace.run("discover", "input.csv", "--target", "y", "--recipe", "recipe.json", *flags)
        recipes[generate] = (workspace.root / "recipe.json").read_text()
    workspace.write("recipe.json", recipes[generate])
    workspace.write("lake/t.csv", change(lake))


def append_rows(table, **columns):
    return pd.concat([table, table.assign(**columns)])


def shift_days(table, day_count):
    return table.assign(day=table.day + pd.Timedelta(days=day_count))


def scale_unevenly(table, low, high):
    return table.assign(v=table.v * np.linspace(low, high, len(table)))


def append_days(table, day_count, factor=1, key_prefix=""):
    """Append the first `day_count` days after the last one, with "v" multiplied by `factor`."""
    rows = shift_days(table[table.day < DAYS[day_count]], table.day.nunique())
    if key_prefix:
        rows["store"] = key_prefix + rows.store
    return pd.concat([table, rows.assign(v=rows.v * factor)])


def append_outliers(table):
    return append_days(table, 10, np.tile([1000] + [1] * 9, 30))


DRIFT_CASES = [
    (make_towns, lambda t: t.assign(town=make_names("city")), '"town" have been replaced'),
    (make_towns, lambda t: t.assign(town=range(len(t))), "from letters+digits to digits"),
    (make_towns, lambda t: t.assign(town=None), '"town" is now empty'),
    (make_towns, lambda t: t.assign(v=t.v * 100), "multiplied by about 100"),
    (make_towns, lambda t: t.assign(v=t.v / 60), "divided by about 60"),
    (make_towns, lambda t: t.assign(v=-t.v), '"v" has changed sign'),
    (make_towns, lambda t: scale_unevenly(t, 500, 2000), '"v" has changed scale'),
    (make_towns, lambda t: t.assign(v=None), '"v" is now empty'),
    (make_towns, lambda t: t.assign(zone=t.zone.str.upper()), '"zone" has other values: 3 of 3'),
    (make_towns, lambda t: t.replace("urban", "city"), '"zone" has other values: 1 of 3'),
    (make_towns, lambda t: append_rows(t, v=t.v + 1), 'one row per "town"'),
    (make_towns, lambda t: pd.concat([t, t[:100]]), 'one row per "town"'),
    (make_indicators, lambda t: t.replace("gdp", "GDP"), 'no rows where "indicator" is "gdp"'),
    (make_indicators, lambda t: t[t.indicator != "gdp"], 'no rows where "indicator" is "gdp"'),
    (make_indicators, lambda t: t.assign(v=t.v.mask(t.indicator == "gdp", t.v * 1e3)), "scale"),
    (make_panel, lambda t: t.assign(store="x" + t.store), '"store" have been replaced'),
    (make_panel, lambda t: shift_days(t, 999).assign(store="x-" + t.store), "changed format"),
    (make_panel, lambda t: pd.concat([t, shift_days(t, 60)]).eval("v = v * 100"), "scale"),
    (make_panel, append_rows, 'one row per "store", "day"'),
    (make_towns, lambda t: t.assign(v=7.5), '"v" is now 7.5 in every row'),
    (make_towns, lambda t: t.assign(v=t.v[::20]), '"v" has lost values'),
    (make_towns, lambda t: t.assign(zone=t.zone[::20]), '"zone" has lost values'),
    (make_panel, lambda t: t.assign(v=0), '"v" is now 0 in every row'),
    (make_panel, lambda t: t.assign(v=t.v[::20]), '"v" has lost values'),
    (make_panel, lambda t: append_days(t, 1, 100), "in the rows added since discovery"),
    (make_panel, lambda t: append_days(t, 9, key_prefix="x-"), "changed format in the rows added"),
    (make_series, lambda t: append_days(t, 30, 0.001), "in the rows added since discovery"),
    (make_series, lambda t: t.assign(v=t.v * 1.8 + 32), "1.8, with an offset"),
]


@pytest.mark.parametrize(("generate", "change", "expected"), DRIFT_CASES)
def test_drift_is_named_and_nothing_is_written(workspace, recipes, generate, change, expected):
    prepare_lake(workspace, recipes, generate, change)

    message = workspace.expect_error(*APPLY_ARGS)

    assert "t.csv no longer fits the recipe" in message
    assert expected in message
    assert not (workspace.root / "out.csv").exists()


BENIGN_CASES = {
    "revision": (make_towns, lambda t: t.assign(v=t.v * 1.02)),
    "reordered and rounded": (make_towns, lambda t: t.round(1).iloc[::-1, ::-1]),
    "keys in upper case": (make_towns, lambda t: t.assign(town=t.town.str.upper())),
    "new keys": (make_towns, lambda t: append_rows(t, town="x" + t.town, v=1e6, zone="sea")),
    "grown totals": (make_towns, lambda t: scale_unevenly(t, 5, 30)),
    "moved between categories": (make_towns, lambda t: t.assign(zone=np.roll(t.zone, 1))),
    "few keys and no values yet": (make_towns, lambda t: t[:5].assign(v=None, zone=None)),
    "constant so far": (make_towns, lambda t: t[:150].assign(v=1, zone="unknown")),
    "filter value not there yet": (make_indicators, lambda t: t[:90].query("indicator != 'gdp'")),
    "some values missing": (make_towns, lambda t: t.assign(v=t.v[::2])),
    "trend": (make_series, lambda t: append_days(t, 40, 1.5 ** np.arange(40))),
    "moderate step": (make_panel, lambda t: append_days(t, 10, 5)),
    "outliers": (make_panel, append_outliers),
    "few new rows": (make_series, lambda t: append_days(t, 3, 100)),
    "spike": (make_series, lambda t: append_days(t, 60, np.repeat([100, 1, 1], 20))),
    "earlier export": (make_panel, lambda t: t[t.day < DAYS[2]][:6].assign(v=None)),
    "window with new keys": (make_panel, lambda t: shift_days(t, 99).assign(store="x" + t.store)),
    "series window": (make_series, lambda t: scale_unevenly(shift_days(t, 400), 100, 900)),
    "dates saved day first": (make_series, lambda t: t.assign(day=t.day.dt.strftime("%d.%m.%Y"))),
}


@pytest.mark.parametrize("name", BENIGN_CASES)
def test_lake_that_still_fits_is_accepted(workspace, recipes, name):
    prepare_lake(workspace, recipes, *BENIGN_CASES[name])

    assert "no longer fits" not in workspace.run(*APPLY_ARGS).stderr


def test_recipe_holds_no_key_or_category_and_ignores_the_batch(workspace, recipes):
    prepare_lake(workspace, recipes, make_towns, lambda table: table)
    workspace.write("input.csv", {"town": ["nowhere"], "other": 1})

    workspace.run(*APPLY_ARGS)

    assert "town0" not in recipes[make_towns]
    assert "urban" not in recipes[make_towns]
    assert len(recipes[make_towns]) < 6000


def test_version_1_recipe_is_not_checked(workspace, recipes):
    prepare_lake(workspace, recipes, make_towns, lambda table: table.assign(v=table.v * 1000))
    workspace.write("recipe.json", json.dumps({**json.loads(recipes[make_towns]), "version": 1}))

    workspace.run(*APPLY_ARGS)


def test_fifo_in_the_lake_is_rejected_without_blocking(workspace, recipes):
    prepare_lake(workspace, recipes, make_towns, lambda table: table)
    (workspace.lake / "t.csv").unlink()
    os.mkfifo(workspace.lake / "t.csv")

    assert "not a regular file" in workspace.run(*APPLY_ARGS, expected_status=2, timeout=20).stderr
