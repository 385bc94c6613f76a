"""Tables large enough to be partitioned across threads, compared with pandas and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr
from test_apply import APPLY_ARGS, make_as_of, make_feature, make_key, make_time_column, save_recipe


def test_high_cardinality_key_joins_multi_chunk_table(workspace):
    rng = np.random.default_rng(0)
    ids, input_ids = rng.permutation(400_000)[:300_000], rng.permutation(400_000)[:280_000]
    values = pd.Series(rng.integers(0, 9999, len(ids)), ids).mask(ids % 9 == 0)
    target = input_ids % 1000 + values.reindex(input_ids).fillna(0).to_numpy()
    workspace.write("lake/t.csv", {"id": ids, "v": values.to_numpy()})
    workspace.write("input.csv", {"id": input_ids, "y": target})
    workspace.run("index", "--memory", "64MB")
    joined = values.reindex(input_ids).to_numpy()
    is_matched = ~np.isnan(joined)

    [join] = workspace.run_json("joins", "input.csv", "--key", "id")["joins"]
    [column] = workspace.run_json(
        "correlate", "input.csv", "--key", "id", "--target", "y", "--output", "out.csv"
    )["columns"]

    assert join["overlap"] == len(np.intersect1d(ids, input_ids))
    assert column["rows"] == is_matched.sum()
    assert column["coefficient"] == pytest.approx(
        spearmanr(joined[is_matched], target[is_matched])[0], abs=1e-9
    )
    np.testing.assert_array_equal(pd.read_csv(workspace.root / "out.csv")["v"], joined)


def test_point_in_time_sum_matches_pandas(workspace):
    rng = np.random.default_rng(0)

    def make_dated_table(row_count):
        days = np.datetime64("2020-01-01") + rng.integers(0, 300, row_count)
        return pd.DataFrame({"k": rng.integers(0, 900, row_count), "day": days})

    lake_table, input_table = (
        make_dated_table(100_000).assign(v=rng.integers(0, 99, 100_000)),
        make_dated_table(70_000),
    )
    workspace.write("lake/t.csv", lake_table)
    workspace.write("input.csv", input_table)
    time_join = make_as_of(make_time_column("day", "day"), make_time_column("day", "day"))
    save_recipe(workspace, make_feature("sum", keys=[make_key()], time=time_join))

    workspace.run(*APPLY_ARGS)

    cumulative = lake_table.groupby(["day", "k"])["v"].sum().groupby("k").cumsum().reset_index()
    expected = pd.merge_asof(
        input_table.reset_index().sort_values("day"), cumulative, on="day", by="k"
    )
    actual = pd.read_csv(workspace.root / "out.csv")["added"]
    np.testing.assert_array_equal(actual, expected.sort_values("index")["v"])
