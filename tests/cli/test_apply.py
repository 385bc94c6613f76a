"""`apply` on handwritten recipes, compared with literal values and pandas references."""

import json

import numpy as np
import pandas as pd
import pytest


def make_key(left="k", right="k", form="loose"):
    return {"left": left, "right": right, "form": form}


def make_time_column(column, unit, **extra_fields):
    return {"columns": [column], "unit": unit, **extra_fields}


def make_as_of(left, *right, **extra_fields):
    return {"match": "up_to", "left": left, "right": list(right), **extra_fields}


def make_feature(aggregate="mean", name="v", column_type="number", **join):
    return {
        "name": "added",
        "joins": [{"table": "t.csv", **join}],
        "column": name,
        "type": column_type,
        "aggregate": aggregate,
        "match_rate": 1,
    }


def save_recipe(workspace, *columns, version=1):
    recipe = {"format": "lakelift-recipe", "version": version, "columns": list(columns)}
    workspace.write("recipe.json", json.dumps(recipe))


APPLY_ARGS = ("apply", "recipe.json", "input.csv", "--output", "out.csv")


def apply_feature(workspace, input_table, lake_table, plan):
    workspace.write("input.csv", input_table)
    workspace.write("lake/t.csv", lake_table)
    save_recipe(workspace, plan)
    workspace.run(*APPLY_ARGS)
    return list(workspace.read("out.csv")["added"])


@pytest.mark.parametrize(
    ("input_keys", "lake_keys", "form", "expected"),
    [
        (["1001", "01001", "4"], ["01001", "4.0"], "loose", ["0", "0", "1"]),
        (["9007199254740993"], ["9007199254740992", "7"], "loose", [""]),
        (["NA", "DE", ""], ["DE", "FR", "NA", ""], "loose", ["2", "0", ""]),
        ([" São Paulo"], ["Rio", "SAO PAULO"], "loose", ["1"]),
        (["aB3"], ["Ab3", "aB3"], "loose", ["1"]),
        (["Niger"], ["Nigeria", "Niger"], "near", ["1"]),
        (["Niger"], ["Nigeria", "Chad"], "near", [""]),
        (["Miami University"], ["University of Miami", "Yale"], "near", [""]),
        (["St. Louis County"], ["Cook County", "Saint Louis County"], "near", ["1"]),
    ],
)
def test_keys_are_normalized_before_matching(workspace, input_keys, lake_keys, form, expected):
    lake_table = {"k": lake_keys, "v": range(len(lake_keys))}

    assert (
        apply_feature(
            workspace,
            {"k": input_keys, "other": "x"},
            lake_table,
            make_feature(keys=[make_key(form=form)]),
        )
        == expected
    )
    assert list(workspace.read("out.csv")["k"]) == input_keys


def test_count_is_zero_for_unmatched_key_and_missing_for_missing_key(workspace):
    input_table, lake_table = {"k": ["a", "c", ""], "other": "x"}, {"k": ["a", "a", "b"], "v": 1}

    assert apply_feature(
        workspace, input_table, lake_table, make_feature("count", keys=[make_key()])
    ) == ["2", "0", ""]


def test_lookup_with_conflicting_rows_gives_no_match(workspace):
    workspace.write("lake/codes.csv", {"k": ["a", "a", "b", "b"], "code": ["x", "y", "x", "x"]})
    plan = make_feature(keys=[make_key("code")])
    plan["joins"].insert(0, {"table": "codes.csv", "keys": [make_key()]})

    assert apply_feature(
        workspace, {"k": ["a", "b"], "other": 1}, {"k": ["x", "y"], "v": [5, 6]}, plan
    ) == [
        "",
        "5",
    ]


@pytest.mark.parametrize(
    ("input_time", "unit", "lake_times", "lake_unit", "lag", "expected"),
    [
        ("2012", "year", ["2011", "2012", "2013"], "year", "0", "1"),
        ("2012-03", "month", ["2011", "2012", "2013"], "year", "0", "0"),
        ("2012-03-01", "month", ["2012-02-28", "2012-03-01", "2012-03-02"], "day", "0", "1"),
        ("2012-03-01", "month", ["2012-02-01", "2012-03-01", "2012-04-01"], "month", "0", "1"),
        ("2012-03-15", "day", ["2012-02-01", "2012-03-01", "2012-04-01"], "month", "0", "0"),
        ("2012-03-31", "day", ["2012-02-28", "2012-02-29", "2012-03-01"], "day", "1mo", "1"),
        ("2012", "year", ["2011", "2012"], "year", "30d", "0"),
        ("2012-04-03", "day", ["2012-04-03 23:59", "2012-04-04 00:00"], "instant", "0", "0"),
        ("2012-04-03 12:30", "instant", ["2012-04-02", "2012-04-03"], "day", "0", "0"),
        ("2012-04-03 10:30", "instant", ["2012-04-03 10:00", "2012-04-03 11:00"], "hour", "0", "0"),
        (
            *("2012-04-03T23:30:00-04:00", "instant"),
            *(["2012-04-04T03:30:00Z", "2012-04-04T03:30:01Z"], "instant", "0", "0"),
        ),
        (
            *("2012-04-03 10:00:00.500", "instant"),
            *(["2012-04-03 10:00:00.750", "2012-04-03 10:00:00.250"], "instant", "0", "1"),
        ),
        ("2012", "year", ["2010-11", "2011-12", "2012-13"], "year", "0", "1"),
    ],
)
def test_as_of_join_is_point_in_time_correct(
    workspace, input_time, unit, lake_times, lake_unit, lag, expected
):
    time_join = make_as_of(make_time_column("t", unit), make_time_column("t", lake_unit), lag=lag)
    lake_table = {"t": lake_times, "v": range(len(lake_times))}

    assert apply_feature(
        workspace,
        {"t": [input_time], "other": "x"},
        lake_table,
        make_feature("latest", time=time_join),
    ) == [expected]


def test_as_of_join_uses_latest_of_several_time_columns(workspace):
    lake_table = {
        "sent": ["2012-01-05", "2012-01-09"],
        "paid": ["2012-01-06", "2012-03-02"],
        "v": [1, 2],
    }
    time_join = make_as_of(
        make_time_column("t", "day"),
        make_time_column("sent", "day"),
        make_time_column("paid", "day"),
    )

    assert apply_feature(
        workspace,
        {"t": ["2012-02-02"], "other": "x"},
        lake_table,
        make_feature("sum", time=time_join),
    ) == ["1"]


def test_ambiguous_date_is_parsed_in_recipe_order(workspace):
    lake_table = {"t": ["2012-03-04", "2012-04-03"], "v": [1, 2]}

    def make_plan(**order):
        left, right = make_time_column("t", "day", **order), make_time_column("t", "day")
        return make_feature(time={"match": "same_period", "left": left, "right": [right]})

    input_table = {"t": ["03/04/2012"], "other": "x"}
    assert apply_feature(workspace, input_table, lake_table, make_plan(order="day_first")) == ["2"]
    assert apply_feature(workspace, input_table, lake_table, make_plan(order="month_first")) == [
        "1"
    ]
    workspace.write("input.csv", {"t": ["25/04/2012"], "other": "x"})
    assert "with the month first" in workspace.expect_error(*APPLY_ARGS)
    workspace.write("input.csv", input_table)
    save_recipe(workspace, make_plan())
    assert "whether the day or the month comes first" in workspace.expect_error(*APPLY_ARGS)


@pytest.mark.parametrize("window", [None, "9d"])
def test_aggregates_match_pandas_for_any_row_order(workspace, window):
    rng = np.random.default_rng(1)

    def make_table(row_count):
        days = pd.Timestamp("2012-01-02") + pd.to_timedelta(rng.integers(0, 60, row_count), "D")
        return pd.DataFrame({"k": rng.choice(list("abcde"), row_count), "t": days})

    input_table, lake_table = make_table(150), make_table(500)
    lake_table["v"] = np.where(rng.random(500) < 0.3, np.nan, rng.integers(-9, 9, 500) / 10)
    reference_functions = {
        "mean": lambda r: r.v.mean(),
        "sum": lambda r: r.v.sum(min_count=1),
        "min": lambda r: r.v.min(),
        "max": lambda r: r.v.max(),
        "count": len,
        "distinct": lambda r: r.v.nunique(),
        "most_frequent": lambda r: r.v.mode().min(),
        "latest": lambda r: r.v[r.t == r.dropna().t.max()].mean(),
    }
    time_join = make_as_of(
        make_time_column("t", "day"),
        make_time_column("t", "day"),
        **({"window": window} if window else {}),
    )
    save_recipe(
        workspace,
        *(
            make_feature(aggregate, keys=[make_key()], time=time_join) | {"name": aggregate}
            for aggregate in reference_functions
        ),
    )
    workspace.write("input.csv", input_table)
    outputs = []
    for seed in (0, 1):
        workspace.write("lake/t.csv", lake_table.sample(frac=1, random_state=seed))
        workspace.run(*APPLY_ARGS)
        outputs.append(workspace.read("out.csv"))

    assert outputs[0].equals(outputs[1])
    window_length = pd.Timedelta(days=9 if window else 999)
    matched = [
        lake_table[(lake_table.k == k) & (lake_table.t <= t) & (lake_table.t > t - window_length)]
        for k, t in input_table.itertuples(index=False)
    ]
    for aggregate, compute_expected in reference_functions.items():
        values = pd.to_numeric(outputs[0][aggregate].replace("", None))
        np.testing.assert_allclose(
            values, [compute_expected(r) for r in matched], atol=1e-12, err_msg=aggregate
        )


def make_spatial_join(km, all_within):
    coordinates = {"latitude": "lat", "longitude": "lon"}
    return {"left": coordinates, "right": coordinates, "km": km, "all_within": all_within}


def test_spatial_as_of_join_ignores_nearer_future_point(workspace):
    lake_table = {"lat": [50.01, 50.5], "lon": 8.5, "t": [2015, 2005], "v": [1, 2]}
    input_table = {"lat": 50.0, "lon": 8.5, "t": [2000, 2010, 2020]}
    time_join = make_as_of(make_time_column("t", "year"), make_time_column("t", "year"))

    plan = make_feature("latest", place=make_spatial_join(100, all_within=False), time=time_join)
    assert apply_feature(workspace, input_table, lake_table, plan) == ["", "2", "1"]


def test_radius_counts_are_independent_of_batch_size(workspace):
    lake_table = {"lat": [50.0, 50.05, 50.1], "lon": 8.5, "v": 1}
    input_table = {"lat": np.resize([50.0, 50.05, 60.0], 60_000), "lon": 8.5}

    counts = apply_feature(
        workspace,
        input_table,
        lake_table,
        make_feature("count", place=make_spatial_join(6, all_within=True)),
    )

    assert counts == ["2", "3", "0"] * 20_000


def test_added_column_is_renamed_on_name_collision(workspace):
    apply_feature(
        workspace,
        {"k": ["a"], "added": ["original"]},
        {"k": ["a", "b"], "v": [1, 2]},
        make_feature(keys=[make_key()]),
    )

    assert workspace.read("out.csv").to_dict("list") == {
        "k": ["a"],
        "added": ["original"],
        "t_added": ["1"],
    }


@pytest.mark.parametrize(
    ("plan", "expected_error"),
    [
        (make_feature(keys=[make_key()], table="gone.csv"), "needs gone.csv"),
        (make_feature(keys=[make_key()], name="gone"), 't.csv: it has no column "gone"'),
        (make_feature(keys=[make_key("gone")]), 'cannot join on "gone"'),
        (make_feature(keys=[make_key()], name="k"), '"k" is now a text column'),
        (make_feature(keys=[make_key()], table="../input.csv"), "not a path inside the lake"),
        (make_feature(keys=[make_key()], were=[]), 'no field "were"'),
        (make_feature("latest", keys=[make_key()]), "needs a join by time"),
        (make_feature(keys=[make_key()], wide="v_{time}"), "no numeric columns like"),
        (make_feature(), "no keys, place or time"),
    ],
)
def test_invalid_recipe_is_rejected_without_output(workspace, plan, expected_error):
    workspace.write("input.csv", {"k": ["a"], "other": "x"})
    workspace.write("lake/t.csv", {"k": ["a", "b"], "v": [1, 2]})
    save_recipe(workspace, plan)

    assert expected_error in workspace.expect_error(*APPLY_ARGS)
    assert not (workspace.root / "out.csv").exists()


def test_newer_recipe_version_is_rejected(workspace):
    workspace.write("input.csv", {"k": ["a"], "other": "x"})
    save_recipe(workspace, version=3)

    assert "a newer lakelift" in workspace.expect_error(*APPLY_ARGS)


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_multi_chunk_table_preserves_all_rows_and_cells(workspace, suffix):
    rng = np.random.default_rng(0)
    notes = np.array(["plain", "", 'a "quote"', "two\nlines, one cell", "x;y", "long " * 30])
    keys = rng.integers(0, 90_000, 120_000)
    input_table = pd.DataFrame({"k": [f"k{n}" for n in keys], "note": rng.choice(notes, len(keys))})
    workspace.write("input" + suffix, input_table)
    workspace.write("lake/t.csv", {"k": [f"k{n}" for n in range(80_000)], "v": range(80_000)})
    save_recipe(workspace, make_feature(keys=[make_key()]))

    workspace.run("apply", "recipe.json", "input" + suffix, "--output", "out.csv")

    expected = np.where(keys < 80_000, keys.astype(str), "")
    assert workspace.read("out.csv").to_dict("list") == input_table.assign(added=expected).to_dict(
        "list"
    )
