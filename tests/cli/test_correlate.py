"""`correlate`, compared with a pandas join and SciPy's Spearman coefficients."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import spearmanr

CORRELATE_ARGS = ("correlate", "input.csv", "--key", "place", "--target", "y")


def run_correlate(workspace, *flags):
    return workspace.run_json(*CORRELATE_ARGS, *flags)["columns"]


def make_keys(numbers):
    return [f"p{number}" for number in numbers]


def add_missing_values(rng, values, fraction):
    return pd.Series(values).mask(rng.random(len(values)) < fraction)


def make_lake_table(rng, keys):
    """Multiples of 1/8 sum exactly, so ties between means do not depend on summation order."""
    row_count = len(keys)
    return pd.DataFrame(
        {
            "code": make_keys(keys),
            "smooth": np.round(8 * (keys + rng.normal(0, 50, row_count))) / 8,
            "tied": rng.integers(0, 4, row_count),
            "nullable": add_missing_values(rng, rng.integers(-99, 99, row_count) / 8, 0.4),
            "kind": add_missing_values(
                rng, rng.choice(["elm", "fir", "oak", "yew"], row_count), 0.2
            ),
        }
    )


def compute_expected(input_table, lake_table, column):
    """Return `column` joined to `input_table`, and its (coefficient, category, row count)."""
    non_null = lake_table.dropna(subset=column)
    numeric = pd.api.types.is_numeric_dtype(lake_table[column])
    if numeric:
        by_key = non_null.groupby("code")[column].mean()
    else:
        counts = (
            non_null.groupby(["code", column]).size().sort_values(ascending=False, kind="stable")
        )
        by_key = counts.reset_index().drop_duplicates("code").set_index("code")[column]
    joined = input_table["place"].map(by_key)
    is_complete = joined.notna() & input_table["y"].notna()
    x, y = joined[is_complete], input_table["y"][is_complete]
    variables = {None: x} if numeric else {value: x == value for value in x.unique()}
    coefficients = {
        value: spearmanr(variable, y).statistic for value, variable in variables.items()
    }
    value = max(coefficients, key=lambda value: abs(coefficients[value]))
    return joined, (pytest.approx(coefficients[value], abs=1e-9), value, is_complete.sum())


def get_statistics(column):
    return column["coefficient"], column["value"], column["rows"]


@pytest.mark.parametrize("input_keys_repeat", [False, True])
def test_matches_scipy_with_ties_missing_values_duplicate_keys_and_partial_joins(
    workspace, input_keys_repeat
):
    rng = np.random.default_rng(1)
    keys = rng.choice(400, 400, replace=input_keys_repeat)
    target = np.round((keys + rng.normal(0, 100, 400)) / 20)
    input_table = pd.DataFrame(
        {
            "place": add_missing_values(rng, make_keys(keys), 0.05),
            "y": add_missing_values(rng, target, 0.1),
        }
    )
    input_table["note"] = "keeps a row with no place or target from being a blank line"
    # The index stores row ids of the first three tables in one, two and four bytes.
    tables = {
        "small.csv": make_lake_table(rng, rng.permutation(400)[:250]),
        "medium.parquet": make_lake_table(rng, rng.permutation(900)[:700]),
        "large.csv": make_lake_table(rng, rng.permutation(66_000)),
        "repeats.csv": make_lake_table(rng, rng.integers(0, 500, 1500)),
    }
    workspace.write("input.csv", input_table)
    for name, table in tables.items():
        workspace.write(f"lake/{name}", table)

    columns = run_correlate(workspace, "--top", 99, "--min-match", 0, "--output", "out.csv")

    assert len({(column["table"], column["column"]) for column in columns}) == len(columns) == 16
    magnitudes = [abs(column["coefficient"]) for column in columns]
    assert magnitudes == sorted(magnitudes, reverse=True)
    output = pd.read_csv(workspace.root / "out.csv")
    assert list(output) == [*input_table, *(column["name"] for column in columns)]
    for column in columns:
        values, expected = compute_expected(input_table, tables[column["table"]], column["column"])
        assert get_statistics(column) == expected
        assert column["key"] == ["code"]
        pd.testing.assert_series_equal(
            output[column["name"]], values, check_names=False, check_dtype=False, rtol=1e-12
        )
    for threads in (1, 3):
        assert (
            run_correlate(workspace, "--top", 99, "--min-match", 0, "--threads", threads) == columns
        )


def test_categorical_coefficient_matches_cocoa_figure_5(workspace):
    target = [1.1, 9.6, 0.08, 0.3, 1.2, 0.1, 3.2, 0.75]
    continent = ["Asia", "Europe", "Europe", "Asia", *["South_America"] * 3, "Europe"]
    workspace.write("input.csv", {"place": make_keys(range(8)), "y": target})
    workspace.write("lake/t.csv", {"code": make_keys(range(8)), "continent": continent})

    [column] = run_correlate(workspace)

    assert get_statistics(column) == (pytest.approx(0.169031, abs=1e-6), "South_America", 8)
    assert "+0.169" in (text := workspace.run(*CORRELATE_ARGS).stdout)
    assert "continent = South_America" in text


@pytest.fixture
def add_lake_table(workspace):
    """Write keys p0 to p99 with targets 0 to 99; return a function that adds a lake table."""
    workspace.write("input.csv", {"place": make_keys(range(100)), "y": range(100)})

    def add_table(name, row_count, **columns):
        workspace.write(f"lake/{name}", {"code": make_keys(range(row_count)), **columns})

    return add_table


def get_names(columns):
    return [column["column"] for column in columns]


def test_top_keeps_largest_magnitudes_and_defaults_to_ten(workspace, add_lake_table):
    # Each column is rotated by one more row than the previous one, and has the opposite sign.
    shifted = {f"c{i}": (-1) ** i * np.roll(np.arange(100) / 4, i) for i in range(12)}
    add_lake_table("t.csv", 100, **shifted)

    assert get_names(run_correlate(workspace)) == list(shifted)[:10]
    assert get_names(run_correlate(workspace, "--top", 2)) == ["c0", "c1"]


def test_tables_flag_keeps_best_joins_after_exclusion(workspace, add_lake_table):
    add_lake_table("a/most.csv", 90, weak=np.arange(90) % 7 / 4)
    add_lake_table("b/fewer.csv", 60, strong=np.arange(60) / 4)

    assert get_names(run_correlate(workspace)) == ["strong", "weak"]
    assert get_names(run_correlate(workspace, "--tables", 1)) == ["weak"]
    assert get_names(run_correlate(workspace, "--tables", 1, "--exclude", "a*")) == ["strong"]


def test_min_match_counts_non_missing_rows_and_defaults_to_one_quarter(workspace, add_lake_table):
    values = pd.Series(np.arange(100) / 4)
    add_lake_table(
        "t.csv",
        100,
        **{f"has{row_count}": values[:row_count].reindex(range(100)) for row_count in (24, 25)},
    )

    assert get_names(run_correlate(workspace)) == ["has25"]
    assert get_names(run_correlate(workspace, "--min-match", 0.24)) == ["has24", "has25"]
    assert run_correlate(workspace, "--min-match", 0.26) == []
    assert "--min-match" in workspace.run(*CORRELATE_ARGS, "--min-match", 1).stdout


def test_columns_constant_on_matched_rows_are_skipped(workspace, add_lake_table):
    is_unmatched = np.arange(120) >= 100
    add_lake_table(
        "t.csv",
        120,
        same=1,
        late=is_unmatched / 4,
        word=np.where(is_unmatched, "b", "a"),
        x=range(9, 129),
    )
    duplicated_keys = {
        "code": make_keys([*range(100)] * 2),
        "mean_is_even": [*range(100), *range(0, -100, -1)],
    }
    workspace.write("lake/twice.csv", duplicated_keys)

    assert get_names(run_correlate(workspace)) == ["x"]


def test_composite_key_matches_columns_in_any_order(workspace):
    states, towns = ["OR", "OR", "UT", "UT"], ["Salem", "Union", "Salem", "Union"]
    workspace.write("input.csv", {"town": towns, "state": states, "y": [1, 2, 3, 4]})
    workspace.write(
        "lake/t.csv", {"st": states[::-1], "city": towns[::-1], "x": [0.5, 1.5, 2.5, 3.5]}
    )

    [column] = workspace.run_json("correlate", "input.csv", "--key", "town,state", "--target", "y")[
        "columns"
    ]

    assert column["key"] == ["city", "st"]
    assert get_statistics(column) == (-1, None, 4)


def test_output_preserves_input_cells_and_normalizes_added_values(workspace):
    workspace.write(
        "input.csv", "place,y,pay\n01001,1.50,a\n1003,2,b\n1005,,c\n1007,9,d\n1009,7,e\n"
    )
    workspace.write(
        "lake/t.csv", 'place,pay\n1007,"$3,000"\n1005,"$2,500"\n1003,"$1,352"\n1001,"$1,000"\n'
    )

    [column] = run_correlate(workspace, "--output", "out.tsv")

    assert get_statistics(column) == (1, None, 3)
    assert (workspace.root / "out.tsv").read_text().splitlines() == [
        f"place\ty\tpay\t{column['name']}",
        "01001\t1.50\ta\t1000",
        "1003\t2\tb\t1352",
        "1005\t\tc\t2500",
        "1007\t9\td\t3000",
        "1009\t7\te\t",
    ]
    assert column["name"] != "pay"


def test_input_table_is_not_a_candidate(workspace, add_lake_table):
    add_lake_table("t.csv", 100, x=np.arange(100) / 4)
    (workspace.root / "input.csv").rename(workspace.lake / "input.csv")

    result = workspace.run_json("correlate", "lake/input.csv", "--key", "place", "--target", "y")

    assert get_names(result["columns"]) == ["x"]
