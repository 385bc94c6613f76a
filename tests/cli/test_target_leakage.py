"""Target leakage that is not about time, and strong predictors that are no leakage."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def rng():
    return np.random.default_rng(7)


def make_keys(prefix, numbers):
    return [f"{prefix}{number:05}" for number in numbers]


def run_discover(workspace, rows, *flags):
    workspace.write("t.csv", rows)
    return workspace.run_json("discover", "t.csv", "--target", "y", *flags)


def find_suspect_tables(workspace, rows, *flags):
    result = run_discover(workspace, rows, "--max-queries", 1, *flags)
    return {suspect["table"].removesuffix(".csv") for suspect in result["suspects"]}


def write_tables(workspace, tables):
    for name, table in tables.items():
        workspace.write(f"lake/{name}.csv", table)


def make_sales(rng, store_count, rows_per_store):
    """Return rows with a target `y`, and each store's expected target."""
    expected = pd.Series(
        rng.normal(50, 5, store_count), make_keys("s", range(store_count)), name="value"
    ).rename_axis("store")
    stores = rng.permutation(np.repeat(expected.index, rows_per_store))
    y = expected[stores].to_numpy() + rng.normal(0, 6, len(stores))
    area = rng.normal(80, 15, len(stores)).round(1)
    return pd.DataFrame({"store": stores, "area": area, "y": y.round(3)}), expected


class TestSampleOfLakeTable:
    def test_table_is_excluded_whatever_the_form_of_its_target(self, workspace, rng):
        rows, expected = make_sales(rng, 150, 12)
        stores = rows[["store"]]
        leaks = {
            "renamed": rows.rename(columns={"area": "flaeche", "y": "preis"}),
            "logarithm": rows.assign(y=np.log(rows.y)),
            "rounded": rows.assign(y=rows.y.round()),
            "key_only": stores.assign(betrag=rows.y.round(1)),
            "rescaled": stores.assign(betrag=(1.19 * rows.y).round(2)),
        }
        for name, table in leaks.items():
            write_tables(workspace, {name: table})
        other_rows = rows.assign(y=(expected[rows.store] + rng.normal(0, 6, len(rows))).to_numpy())
        write_tables(workspace, {"other_year": other_rows.round(3)})
        assert find_suspect_tables(workspace, rows.sample(300, random_state=0)) == set(leaks)

    def test_class_labels_are_found_through_common_columns(self, workspace, rng):
        rows, _ = make_sales(rng, 100, 15)
        rows["y"] = np.where(rows.y > 55, "high", "low")
        write_tables(workspace, {"all": rows.assign(y=rows.y.map({"high": "ja", "low": "nein"}))})
        assert find_suspect_tables(workspace, rows.sample(300, random_state=0)) == {"all"}


class TestGroupStatistics:
    @pytest.mark.parametrize("unlabeled_fraction", [0, 0.3])
    def test_statistics_are_excluded_and_predictors_stay(self, workspace, rng, unlabeled_fraction):
        rows, expected = make_sales(rng, 150, 5)
        groups = rows.groupby("store").y
        leaks = {
            "mean": groups.mean().round(1),
            "log_mean": np.log(groups.mean()),
            "median": groups.median(),
            "max": groups.max(),
            "deviation": groups.std(),
        }
        predictors = {"expected": expected, "survey": expected + rng.normal(0, 1, len(expected))}
        write_tables(workspace, {k: v.reset_index() for k, v in (leaks | predictors).items()})
        rows["y"] = rows.y.mask(rng.random(len(rows)) < unlabeled_fraction)
        assert find_suspect_tables(workspace, rows) == set(leaks)

    def test_perfect_predictor_of_many_small_groups_stays(self, workspace, rng):
        rows, expected = make_sales(rng, 600, 2)
        write_tables(workspace, {"expected": expected.reset_index()})
        assert find_suspect_tables(workspace, rows) == set()

    def test_mean_is_found_when_every_group_has_unlabeled_rows(self, workspace, rng):
        rows, expected = make_sales(rng, 150, 20)
        means = rows.groupby("store").y.mean()
        write_tables(workspace, {"mean": means.reset_index(), "expected": expected.reset_index()})
        rows["y"] = rows.y.mask(rows.groupby("store").cumcount() < 5)
        assert find_suspect_tables(workspace, rows) == {"mean"}

    def test_rates_and_counts_of_a_class_are_excluded(self, workspace, rng):
        rows, expected = make_sales(rng, 120, 8)
        rows = rows.sample(800, random_state=0).assign(y=lambda table: (table.y > 53).astype(int))
        groups = rows.groupby("store").y
        tables = {"rate": groups.mean().round(2), "count": groups.sum(), "expected": expected}
        write_tables(workspace, {name: table.reset_index() for name, table in tables.items()})
        assert find_suspect_tables(workspace, rows) == {"rate", "count"}

    def test_composite_groups_are_found_by_any_key(self, workspace, rng):
        rows, _ = make_sales(rng, 30, 20)
        rows["kind"] = rng.choice(["food", "toys", "tools"], len(rows))
        rows["sale"] = make_keys("r", range(len(rows)))
        groups = rows.groupby(["store", "kind"]).y
        by_row = rows[["sale"]].assign(value=groups.transform("mean"))
        write_tables(workspace, {"sum": groups.sum().reset_index(), "by_row": by_row})
        assert find_suspect_tables(workspace, rows) == {"sum", "by_row"}

    def test_level_of_a_seasonal_panel_stays(self, workspace, rng):
        levels = pd.Series(rng.uniform(50, 150, 80), make_keys("s", range(80)), name="size")
        rows = pd.DataFrame({"store": levels.index.repeat(12), "month": np.tile(range(1, 13), 80)})
        season = 1 + 0.4 * np.sin(rows.month)
        rows["y"] = levels[rows.store].to_numpy() * season * rng.normal(1, 0.02, len(rows))
        write_tables(workspace, {"stores": levels.rename_axis("store").reset_index()})
        assert find_suspect_tables(workspace, rows) == set()

    def test_group_size_that_fixes_the_mean_of_ranks_stays(self, workspace, rng):
        sizes = pd.Series(rng.integers(4, 20, 80), make_keys("r", range(80)), name="entrants")
        rows = pd.DataFrame({"race": sizes.index.repeat(sizes)})
        rows["y"] = rows.groupby("race").cumcount() + 1
        write_tables(workspace, {"races": sizes.rename_axis("race").reset_index()})
        assert find_suspect_tables(workspace, rows, "--task", "regression") == set()


FORMULAS = {
    "product": (lambda t: (t.a * t.b).round(2), "ab"),
    "fraction": (lambda t: t.a / (t.a + t.b), "ab"),
    "with_input_column": (lambda t: (t.a - t.b) * t.base, "ab"),
    "sum": (lambda t: t.a + t.b + t.c, "abc"),
    "often_equal_to_an_operand": (lambda t: t.a * t.quantity, ["a", "quantity"]),
    "threshold": (lambda t: np.where(t.a > t.b, "profit", "loss"), "ab"),
}


class TestFormulas:
    @pytest.fixture
    def operands(self, workspace, rng):
        table = pd.DataFrame(rng.uniform(10, 30, (500, 4)).round(2), columns=[*"abc", "base"])
        table["quantity"] = rng.choice([1, 1, 1, 2, 3], len(table))
        table["order"] = make_keys("o", range(len(table)))
        write_tables(workspace, {"left": table[["order", "a", "c"]]})
        write_tables(workspace, {"right": table[["order", "b", "quantity"]]})
        return table

    @pytest.mark.parametrize("name", FORMULAS)
    def test_operands_stay_and_are_marked(self, workspace, operands, name):
        formula, expected = FORMULAS[name]
        result = run_discover(workspace, operands[["order", "base"]].assign(y=formula(operands)))
        marked = {column["column"] for column in result["columns"] if column["very_strong"]}
        assert (marked, result["suspects"]) == (set(expected), [])

    def test_operands_of_a_noisy_target_are_not_marked(self, workspace, operands, rng):
        y = operands.a * operands.b + rng.normal(0, 20, len(operands))
        columns = run_discover(workspace, operands[["order"]].assign(y=y))["columns"]
        assert {c["column"]: c["very_strong"] for c in columns} == {"a": False, "b": False}


class TestFalseAlarms:
    def test_strong_flag_stays_and_thresholded_target_does_not(self, workspace, rng):
        keys = pd.DataFrame({"code": make_keys("k", range(400))})
        flag = rng.integers(0, 2, len(keys))
        y = 8 * flag + rng.normal(size=len(keys))
        write_tables(workspace, {"flag": keys.assign(value=flag)})
        write_tables(workspace, {"threshold": keys.assign(value=(y > 0).astype(int))})
        assert find_suspect_tables(workspace, keys.assign(y=y)) == {"threshold"}

    @pytest.mark.parametrize("flags", [(), ("--group", "store")])
    def test_column_of_four_groups_stays_despite_a_finer_key(self, workspace, rng, flags):
        rows = pd.DataFrame({"store": make_keys("s", np.repeat(range(12), 40))})
        rows["sale"] = make_keys("r", range(len(rows)))
        rows["y"] = np.where(rows.index // 40 % 2 == 0, "open", "closed")
        covered = rows[:160]
        write_tables(workspace, {"few": covered[["sale"]].assign(value=covered.index // 40 % 2)})
        assert find_suspect_tables(workspace, rows, *flags) == set()

    def test_table_behind_a_leaking_key_is_not_a_suspect_and_not_used(self, workspace, rng):
        keys = pd.DataFrame({"entry": make_keys("e", range(600))})
        positions = rng.integers(0, 40, len(keys))
        results = keys.assign(grade=make_keys("g", positions), position=positions)
        grades = {"grade": make_keys("g", range(40)), "bonus": np.arange(40) ** 2 / 7}
        write_tables(workspace, {"results": results, "grades": grades})
        result = run_discover(workspace, keys.assign(y=positions))
        assert {suspect["table"] for suspect in result["suspects"]} == {"results.csv"}
        assert result["columns"] == []
