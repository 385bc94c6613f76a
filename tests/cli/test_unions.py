"""The lake rows that `discover --unions` adds, and those that it excludes."""

import numpy as np
import pandas as pd
import pytest

INPUT_ROW_COUNT = 80


def make_homes(row_count, seed):
    """Return homes whose price function needs far more than 80 rows to learn."""
    rng = np.random.default_rng(seed)
    area, age, slope = rng.uniform(0, 1, (3, row_count)).round(4)
    kind = rng.choice(["Flat", "House", "Barn"], row_count)
    price = np.sin(9 * area) + np.cos(8 * age) + 2 * slope * (kind == "Flat")
    price = (10 + price + rng.normal(0, 0.1, row_count)).round(4)
    return pd.DataFrame(
        {"floor_area": area, "age": age, "slope": slope, "kind": kind, "price": price}
    )


def run_discover(workspace, input_table, *flags, table="t.csv", output="out.csv"):
    workspace.write(table, input_table)
    return workspace.run_json(
        "discover", table, "--target", "price", "--unions", "--output", output, *flags
    )


def get_field_by_table(result, field="rows"):
    return {table["table"]: table[field] for table in result["unions"]["tables"]}


def test_adds_useful_rows_and_rejects_misleading_rows(workspace):
    input_table, extra_rows, misleading = (
        make_homes(INPUT_ROW_COUNT, 0),
        make_homes(700, 1),
        make_homes(700, 2),
    )
    reformatted = extra_rows.assign(kind=extra_rows.kind.str.upper(), extra=1).iloc[:, ::-1]
    workspace.write("lake/more.csv", reformatted.rename(columns={"floor_area": "Floor Area"}))
    workspace.write("lake/twin.csv", extra_rows)
    workspace.write("lake/flipped.csv", misleading.assign(price=20 - misleading.price))
    workspace.write("lake/shifted.csv", misleading.assign(price=misleading.price + 2))
    workspace.write("lake/shuffled.csv", misleading.assign(price=misleading.price.to_numpy()[::-1]))
    workspace.write("lake/cents.csv", misleading.assign(price=misleading.price * 100))
    workspace.write("lake/unpriced.csv", misleading.drop(columns="price"))
    result = run_discover(workspace, input_table, "--joins", "exact")

    row_count = result["unions"]["rows"]
    assert 690 <= row_count <= 700
    assert get_field_by_table(result) == dict.fromkeys(
        ["flipped.csv", "shifted.csv", "shuffled.csv", "twin.csv"], 0
    ) | {"more.csv": row_count}
    assert result["held_out_rows"] == INPUT_ROW_COUNT
    assert result["unions"]["holdout"]["gain_low"] > 0.1
    assert result["holdout"]["after"] == result["unions"]["holdout"]["after"] > 0.85

    output = workspace.read("out.csv")
    assert output[:INPUT_ROW_COUNT].drop(columns="row_source").equals(workspace.read("t.csv"))
    assert list(output.row_source) == [""] * INPUT_ROW_COUNT + ["more.csv"] * row_count
    assert (
        len(pd.read_csv(workspace.root / "out.csv")[INPUT_ROW_COUNT:].merge(extra_rows))
        == row_count
    )

    text = workspace.run("discover", "t.csv", "--target", "price", "--unions").stdout
    assert f"Added {row_count} rows" in text
    assert "flipped.csv: no significant gain" in text
    assert "Nothing helps" not in text
    assert workspace.run_json("discover", "t.csv", "--target", "price")["unions"] is None


def test_noise_rows_are_not_added_as_regularization(workspace):
    def make_noise_table(row_count, seed):
        return make_homes(row_count, seed).assign(price=make_homes(row_count, seed + 9).price)

    workspace.write("lake/more.csv", make_noise_table(700, 1))
    result = run_discover(workspace, make_noise_table(INPUT_ROW_COUNT, 0))
    assert get_field_by_table(result) == {"more.csv": 0}
    assert workspace.read("out.csv").equals(workspace.read("t.csv"))


def test_duplicates_of_input_rows_are_not_added(workspace):
    input_table = make_homes(INPUT_ROW_COUNT, 0).assign(id=range(5000, 5000 + INPUT_ROW_COUNT))
    copies = {
        "same": input_table,
        "rounded": input_table.round(2).assign(id=range(1, INPUT_ROW_COUNT + 1)),
        "revised": input_table.assign(price=input_table.price + 0.01, age=input_table.age / 2).drop(
            columns="id"
        ),
        "remeasured": make_homes(INPUT_ROW_COUNT, 3).assign(id=input_table.id),
        "jittered": make_homes(INPUT_ROW_COUNT, 4).assign(price=input_table.price),
    }
    for name, copy in copies.items():
        workspace.write(f"lake/{name}.csv", copy)
    result = run_discover(
        workspace, input_table.assign(price=input_table.price.where(input_table.index > 0))
    )
    expected = {f"{name}.csv": INPUT_ROW_COUNT for name in copies} | {
        "jittered.csv": INPUT_ROW_COUNT - 1
    }
    assert get_field_by_table(result, "duplicates") == expected
    assert result["unions"]["rows"] == 0


def test_rows_of_input_groups_are_not_added(workspace):
    def make_street_homes(row_count, seed, street_count):
        return make_homes(row_count, seed).assign(
            street=[f"Road {i % street_count}" for i in range(row_count)]
        )

    extra_rows = make_street_homes(800, 1, 80)
    workspace.write("lake/more.csv", extra_rows.assign(street=extra_rows.street.str.lower()))
    workspace.write("lake/streetless.csv", make_homes(700, 2))
    result = run_discover(workspace, make_street_homes(INPUT_ROW_COUNT, 0, 20), "--group", "street")
    assert list(get_field_by_table(result)) == ["more.csv"]
    added = workspace.read("out.csv")[INPUT_ROW_COUNT:]
    assert set(added.street) == {f"road {i}" for i in range(20, 80)}


@pytest.mark.parametrize(("lag", "last_date"), [("0", "2020-04-29"), ("1y", "2019-04-29")])
def test_rows_after_time_cutoff_are_not_added(workspace, lag, last_date):
    days = pd.date_range("2020-01-01", periods=120)
    workspace.write(
        "lake/more.csv", make_homes(1500, 1).assign(sold=pd.date_range("2017-01-01", periods=1500))
    )
    input_table = make_homes(120, 0).assign(sold=days.strftime("%d/%m/%Y"))
    result = run_discover(
        workspace, input_table, "--time", "sold", "--lag", lag, "--joins", "exact"
    )
    assert result["unions"]["rows"] > 800
    sold = (
        workspace.read("out.csv")
        .sold[120:]
        .replace(dict(zip(input_table.sold, days.astype(str), strict=True)))
    )
    assert sold.max() == last_date


def test_lag_counts_steps_of_a_step_column(workspace):
    workspace.write("lake/more.csv", make_homes(1500, 1).assign(week=np.arange(1500) % 40 + 1))
    input_table = make_homes(160, 0).assign(week=np.arange(160) % 40 + 1)
    run_discover(workspace, input_table, "--time", "week", "--lag", 2, "--joins", "exact")
    assert workspace.read("out.csv").week[160:].astype(int).max() == 38


def test_rows_whose_target_is_known_only_later_are_not_added(workspace):
    listed = pd.date_range("2017-01-01", periods=1000)
    priced = listed + pd.to_timedelta(np.where(np.arange(1000) < 900, 5, 1000), "D")
    workspace.write("lake/more.csv", make_homes(1000, 1).assign(listed=listed, price_date=priced))
    input_table = make_homes(120, 0).assign(listed=pd.date_range("2020-01-01", periods=120))
    # Without --time, the date column still limits the rows.
    run_discover(workspace, input_table, "--joins", "exact")
    assert pd.Timestamp(workspace.read("out.csv").listed[120:].max()) == listed[899]


def test_rows_from_holdout_period_have_no_gain(workspace):
    workspace.write("lake/more.csv", make_homes(700, 1).assign(year=2019))
    result = run_discover(
        workspace, make_homes(120, 0).assign(year=range(1900, 2020)), "--time", "year"
    )
    assert get_field_by_table(result, "offered")["more.csv"] > 600
    assert result["unions"]["rows"] == 0


def test_columns_are_joined_to_added_rows_and_apply_adds_no_rows(workspace):
    tax = np.random.default_rng(5).normal(0, 2, 400).round(3)
    towns = np.array([f"t{i:03}" for i in range(400)])

    def make_town_homes(row_count, seed):
        town = np.random.default_rng(seed).integers(0, 400, row_count)
        table = make_homes(row_count, seed)
        return table.assign(town=towns[town], price=table.price + tax[town])

    workspace.write("lake/taxes.csv", {"town": towns, "tax": tax})
    workspace.write("lake/more.csv", make_town_homes(700, 1))
    result = run_discover(
        *(workspace, make_town_homes(150, 0), "--recipe", "r.json", "--max-columns", 1),
        table="t.parquet",
        output="out.parquet",
    )
    output = pd.read_parquet(workspace.root / "out.parquet")
    assert len(output) == 150 + result["unions"]["rows"] > 800
    assert list(output.tax) == list(pd.Series(tax, towns)[output.town])
    scores, union_scores = result["holdout"], result["unions"]["holdout"]
    assert union_scores["before"] - scores["before"] == pytest.approx(result["columns"][0]["gain"])

    workspace.run("apply", "r.json", "t.parquet", "--output", "again.csv")
    assert workspace.read("again.csv").shape == (150, 7)


def test_added_labels_and_cells_use_input_format(workspace):
    def make_graded_homes(row_count, seed, low, high):
        table = make_homes(row_count, seed)
        return table.assign(price=np.where(table.price > 10.3, high, low))

    extra_rows = make_graded_homes(700, 1, "LOW", "HIGH")
    extra_rows.loc[0, "price"], extra_rows.loc[1, "kind"] = "middling", "=cmd()"
    workspace.write("lake/more.csv", extra_rows)
    input_table = make_graded_homes(150, 0, "low", "high").assign(row_source="original")
    result = run_discover(workspace, input_table.to_csv(index=False, sep=";", decimal=","))
    added = workspace.read("out.csv")[150:]
    assert result["unions"]["column"] == "row_source_2"
    assert get_field_by_table(result, "lacks") == {"more.csv": ["row_source"]}
    assert set(added.price) == {"low", "high"}
    assert added.kind.iloc[0] == "'=cmd()"
    assert not added.age.str.contains(".", regex=False).any()


def test_unions_require_holdout(workspace):
    workspace.write("t.csv", make_homes(INPUT_ROW_COUNT, 0))
    assert "hold out" in workspace.expect_error(
        "discover", "t.csv", "--unions", "--command", "true"
    )
