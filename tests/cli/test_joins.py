"""The joins that `joins` lists, and the spurious ones that it rejects."""

import numpy as np
import pandas as pd


def list_joined_tables(workspace, *flags):
    return [join["table"] for join in workspace.run_json("joins", "input.csv", *flags)["joins"]]


def test_joins_are_ranked_with_overlap_and_match_rate(workspace):
    workspace.write("input.csv", {"zip": ["1001", "1001", "2002", "3003", ""], "other": "x"})
    workspace.write("lake/few.csv", {"ZIP": ["01001", "09009"], "v": [1, 2]})
    workspace.write("lake/many.csv", {"zip_code": ["1001.0", "2002.0", "3003.0"], "v": [1, 2, 3]})

    joins = workspace.run_json("joins", "input.csv")["joins"]

    fields = ("table", "left", "right", "overlap", "match_rate")
    assert [[join[field] for field in fields] for join in joins] == [
        ["many.csv", ["zip"], ["zip_code"], 3, 0.8],
        ["few.csv", ["zip"], ["ZIP"], 1, 0.4],
    ]
    assert list_joined_tables(workspace, "--top", 1) == ["many.csv"]
    assert list_joined_tables(workspace, "--exclude", "m*") == ["few.csv"]
    assert (
        '"many" matches nothing' in workspace.run("joins", "input.csv", "--exclude", "many").stderr
    )


def test_row_numbers_and_counts_join_only_with_matching_names(workspace):
    rng = np.random.default_rng(0)
    workspace.write("input.csv", {"store_id": range(1, 201), "sales": rng.normal(size=200)})
    workspace.write("lake/rows.csv", {"rownames": range(1, 501), "v": rng.normal(size=500)})
    workspace.write("lake/unnamed.csv", {"": range(1, 501), "w": rng.normal(size=500)})
    workspace.write("lake/counts.csv", {"visits": rng.integers(1, 300, 900), "v": 1.5})
    workspace.write("lake/stores.csv", {"id": range(1, 501), "v": rng.normal(size=500)})

    assert list_joined_tables(workspace) == ["stores.csv"]


def test_sparse_codes_join_regardless_of_column_name(workspace):
    codes = np.random.default_rng(0).choice(90_000, 300, replace=False)
    workspace.write("input.csv", {"a": codes[:200], "other": 0.5})
    workspace.write("lake/t.csv", {"b": codes, "v": 1.5})

    assert list_joined_tables(workspace) == ["t.csv"]


def test_year_alone_is_not_a_key_if_it_repeats_in_input(workspace):
    workspace.write("input.csv", {"year": np.repeat(np.arange(1990, 2010), 30), "other": 0.5})
    workspace.write("lake/t.csv", {"year": np.arange(1950, 2020), "v": 1.5})

    assert list_joined_tables(workspace) == []
    assert list_joined_tables(workspace, "--key", "year") == ["t.csv"]


def make_ambiguous_dates(month_count):
    """Return dates whose day and month are both at most 12."""
    return pd.to_datetime(
        [f"2012-{m}-{d}" for m in range(1, month_count + 1) for d in range(1, 13)]
    )


def test_day_month_order_is_resolved_from_lake_column(workspace):
    days = make_ambiguous_dates(3)
    workspace.write("lake/iso.csv", {"day": pd.date_range("2012-01-01", "2012-03-31"), "v": 1.5})
    for date_format in ("%d/%m/%Y", "%m/%d/%Y"):
        workspace.write("input.csv", {"day": days.strftime(date_format), "other": 0.5})

        (join,) = workspace.run_json("joins", "input.csv")["joins"]

        assert join["match_rate"] == 1


def test_ambiguous_dates_are_not_joined_and_reason_is_reported(workspace):
    workspace.write("lake/iso.csv", {"day": pd.date_range("2012-01-01", "2012-12-31"), "v": 1.5})
    workspace.write(
        "input.csv", {"day": make_ambiguous_dates(3).strftime("%d/%m/%Y"), "y": np.arange(36) / 7}
    )
    expected_error = "whether the day or the month comes first"

    assert list_joined_tables(workspace) == []
    assert expected_error in workspace.run("joins", "input.csv").stderr
    assert expected_error in workspace.expect_error(
        "discover", "input.csv", "--target", "y", "--time", "day"
    )
