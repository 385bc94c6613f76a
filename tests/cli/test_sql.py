"""Exported SQL, run in DuckDB and compared with `apply` on the same recipe, lake and table."""

import gzip
import json
import random
import re
import unicodedata
from datetime import datetime, timedelta

import duckdb
import pandas as pd
import pyarrow.parquet as pq
import pytest

NUMBER_AGGREGATES = ["mean", "sum", "min", "max", "most_frequent", "distinct", "count"]


def make_key(left, right=None, form="loose", **truncations):
    return {"left": left, "right": right or left, "form": form, **truncations}


def make_time_column(columns, unit="day", **extra_fields):
    return {"columns": columns.split(), "unit": unit, **extra_fields}


def make_spatial_join(km, all_within=False):
    coordinates = {"latitude": "lat", "longitude": "lon"}
    return {"left": coordinates, "right": coordinates, "km": km, "all_within": all_within}


def make_feature(joins, name="v", aggregate="mean", column_type="number"):
    joins = joins if isinstance(joins, list) else [joins]
    return {
        "joins": joins,
        "column": name,
        "type": column_type,
        "aggregate": aggregate,
        "match_rate": 1,
    }


def save_recipe(workspace, columns):
    named = [{"name": f"added{i}", **c} for i, c in enumerate(columns)]
    workspace.write(
        "r.json", json.dumps({"format": "lakelift-recipe", "version": 2, "columns": named})
    )


def export_sql(workspace, columns, *flags):
    save_recipe(workspace, columns)
    return workspace.run("sql", "r.json", *flags).stdout


def run_sql(script, input_table):
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        database.register("input", input_table)
        result = database.execute(script)
        names = [description[0] for description in result.description]
        return dict(zip(names, map(list, zip(*result.fetchall(), strict=True)), strict=True))


def make_approx(value):
    return pytest.approx(value, rel=1e-14) if isinstance(value, float) else value


def assert_sql_matches_apply(workspace, input_table, columns, *flags):
    """Assert that the SQL script and `apply` give equal tables; return the added columns."""
    table = pq.read_table(workspace.write("input.parquet", input_table))
    actual = run_sql(export_sql(workspace, columns, *flags), table)
    workspace.run("apply", "r.json", "input.parquet", "--output", "out.parquet", *flags)
    expected = pq.read_table(workspace.root / "out.parquet").to_pydict()
    assert list(actual) == list(expected)
    added = list(expected)[table.num_columns :]
    for name, values in expected.items():
        assert actual[name] == [make_approx(value) for value in values], name
    assert all(any(value is not None for value in actual[name]) for name in added)
    return [actual[name] for name in added]


def test_keys_are_normalized_and_distinct_ids_are_preserved(workspace):
    text = ["SAO PAULO", "Straße", "Łódź", "ΟΔΟΣ", "ＡＢ", "aB3", "Ab3", "x9", "007", "7", "1,352"]
    text += ["9007199254740992", "किताब", "Paris", "PARIS", "O'Hare", "NULL", "-0", "Paris"]
    workspace.write("lake/text.csv", {"k": text, "v": range(len(text))})
    workspace.write("lake/once.csv", {"k": ["Paris", "PARIS", "Oslo"], "v": [1, 2, 3]})
    workspace.write("lake/codes.csv", "k,v\n01001,1\n00004.0,2\n01352,3\n01000,4\n,5\n")
    workspace.write("lake/countries.csv", "k,v\nNA,1\nDE,2\nFR,3\n")
    input_keys = [
        " São  Paulo",
        "strasse",
        "lodz",
        "οδος",
        "ab",
        "aB3",
        "ab3",
        "X9",
        "7",
        "07",
        "1352.0",
    ]
    input_keys += [
        "9007199254740993",
        "कताब",
        "किताब",
        "paris",
        "Paris",
        "o’hare",
        "NULL",
        "0",
        "oslo",
    ]
    input_keys += ["1001", "4", "1,352", "1.000", "1e+03", '="01001"', "NA", "", None, "4.5"]
    joins = [
        {"table": f"{t}.csv", "keys": [make_key("k")]}
        for t in ["text", "once", "codes", "countries"]
    ]
    joins.append({"table": "text.csv", "keys": [make_key("k", form="case_sensitive")]})
    columns = [make_feature(join) for join in joins] + [make_feature(joins[2], "k", "count")]

    added = assert_sql_matches_apply(workspace, {"k": input_keys}, columns)

    assert added[0][:8] == [0, 1, 2, 3, 4, 5, None, 7]


def test_character_folding_matches_apply_or_raises(workspace):
    codes = [
        *range(0xA1, 0x600),
        *range(0xE01, 0xE3B),
        *range(0x1E00, 0x2200),
        *range(0xFF01, 0xFF70),
    ]
    cells = [f"k{code}{chr(code)}." for code in codes]
    folded = [unicodedata.normalize("NFKD", cell.casefold()) for cell in cells]
    join = {"table": "t.csv", "keys": [make_key("k")]}
    workspace.write("lake/t.csv", {"k": ["a"], "v": [1]})
    macros = export_sql(workspace, [make_feature(join)]).partition("\nWITH\n")[0]
    supported = run_sql(
        macros + "CREATE OR REPLACE TEMP MACRO lakelift_raise(cell, meaning) AS 'REFUSED';"
        "FROM input WHERE lakelift_fold(k) || lakelift_fold(f) NOT LIKE '%REFUSED%'",
        pd.DataFrame({"k": cells, "f": folded}),
    )
    workspace.write("lake/t.csv", {"k": supported["f"], "v": range(len(supported["f"]))})

    (added,) = assert_sql_matches_apply(workspace, {"k": supported["k"]}, [make_feature(join)])

    assert sum(value is not None for value in added) > 1500


def test_file_parsing_matches_apply(workspace):
    raw_values = [
        "$1,352",
        "(5)",
        "67.3%",
        "-",
        "n/a",
        "<5",
        "12(r)",
        "１２",
        "-9999",
        "-9999",
        "1e3",
    ]
    rows = "".join(f'{k},"{v}"\n' for k, v in enumerate(raw_values))
    plain_csv = "k,v\n1,10\n2,20\n3,30\n"
    files = {
        "notes.csv": f"Table 1: incomes\n\nk,v\n{rows}k,v\n4,1,2\n\nSource: a census of 2012\n",
        "comma.csv": "k;v\r\n1;1.352,5\r\n2;..\r\n3;2,25\r\n",
        "tabs.tsv": "k\tv\n1\t5\n2\n3\t7\n",
        "packed.csv.gz": gzip.compress(plain_csv.encode()),
        "utf16.csv": plain_csv.encode("utf-16"),
        "latin.csv": "k,v,é\n1,2,é\n".encode("latin-1"),
        "plain.parquet": {"k": [1, 2, 3], "v": [0.1, float("nan"), 1e300]},
    }
    for name, contents in files.items():
        workspace.write(f"lake/{name}", contents)
    for k, extension in enumerate([".parquet", ".parq", ".PQ", ".parquet.part"], start=1):
        fragment = workspace.write(f"lake/partitioned/k={k}/part-0.parquet", {"v": [k, 5]})
        fragment.rename(fragment.with_suffix(extension))
    workspace.write("lake/bare.csv", "1,10.5\n2,20.5\n3,30.5\n")
    columns = [
        make_feature({"table": name, "keys": [make_key("k")]}) for name in [*files, "partitioned"]
    ]
    columns.append(
        make_feature({"table": "bare.csv", "keys": [make_key("k", "column_1")]}, "column_2")
    )

    added = assert_sql_matches_apply(
        workspace, {"k": [10.0, *range(10), None]}, columns, "--encoding", "windows-1252"
    )

    assert added[0][:9] == [1000, 1352, -5, 67.3, None, None, None, 12, 12]


def test_aggregates_filters_paths_nested_codes_and_wide_tables_match_apply(workspace):
    rng = random.Random(0)

    def sample_values(values, count=200):
        return rng.choices(values, k=count)

    workspace.write(
        "lake/long.csv",
        {
            "fips": sample_values(["01001", "01003", "02001", "13001"]),
            "sex": sample_values(["f", "m"]),
            "year": sample_values([2011, 2012]),
            "v": sample_values([0.1, 0.7, 3, None]),
            "t": sample_values(["b", "B", "é", "N/A"]),
            "d": sample_values(["2012-04-03", "2013-01-31", None]),
        },
    )
    workspace.write("lake/names.csv", "name,fips\nA,1001\nA,1001\nA,\nB,1003\nB,2001\nC,99999\n")
    workspace.write("lake/states.csv", "state,v\n1,10\n2,20\n")
    workspace.write("lake/wide.csv", "fips,pop_2011,pop_2012,area\n1001,1,2,9\n1003,3,-,9\n")
    input_table = {
        "fips": sample_values(["1001", "01003", "2001.0", "5", None], 40),
        "sex": sample_values(["F", "m", None], 40),
        "name": sample_values(["a", "B", "C", "D"], 40),
        "state": sample_values([1, 13, 7], 40),
        "year": sample_values([2010, 2011, 2012, 2013], 40),
    }
    composite = {"table": "long.csv", "keys": [make_key("fips"), make_key("sex")]}
    where = [{"column": "year", "value": "2012"}, {"column": "sex", "value": "f"}]
    filtered = {"table": "long.csv", "keys": [make_key("fips")], "where": where}
    lookup = {"table": "names.csv", "keys": [make_key("name")]}
    states = {"table": "states.csv", "keys": [make_key("fips", "state", left_cut=3)]}
    wide = {"table": "wide.csv", "wide": "pop_{time}", "keys": [make_key("fips")]}
    years = {
        "left": make_time_column("year", "year"),
        "right": [make_time_column("{heading}", "year")],
    }
    columns = [make_feature(composite, "v", aggregate) for aggregate in NUMBER_AGGREGATES]
    columns += [
        make_feature(composite, "t", aggregate, "text")
        for aggregate in ["most_frequent", "distinct"]
    ]
    columns += [make_feature(composite, "d", aggregate, "date") for aggregate in ["mean", "max"]]
    columns += [
        make_feature(filtered),
        make_feature([lookup, filtered], "fips", "count"),
        make_feature([lookup, states]),
        make_feature(states),
        make_feature({"table": "long.csv", "keys": [make_key("state", "fips", right_cut=3)]}),
        make_feature(wide | {"time": years | {"match": "same_period"}}, "pop_{time}"),
        make_feature(wide | {"time": years | {"match": "up_to"}}, "pop_{time}", "latest"),
        make_feature(
            wide | {"where": [{"column": "{heading}", "value": "2011-01-01"}]}, "pop_{time}"
        ),
    ]
    assert_sql_matches_apply(workspace, input_table, columns)


def test_temporal_joins_match_apply(workspace):
    rng = random.Random(1)
    start = datetime(2011, 11, 25)
    times = [start + timedelta(hours=6 * rng.randrange(600)) for _ in range(300)]

    def format_times(*formats):
        return [time.strftime(rng.choice(formats)) for time in times]

    def make_table():
        rng.shuffle(times)
        return {
            "k": rng.choices(["a", "b", None], k=300),
            "at": format_times(
                "%Y-%m-%dT%H:%M:%S", "%Y-%m-%d %H:%M:%S.250+02:00", "%d %b %Y %I:%M %p", ""
            ),
            "day": format_times("%Y-%m-%d", "%B %d, %Y", "%d-%b-%y", "%Y/%m/%d"),
            "us": format_times("%m/%d/%Y"),
            "ambiguous": [f"{time.month}/{time.day % 12 + 1}/{time.year}" for time in times],
            "month": format_times("%Y-%m", "%b %Y", "%YM%m"),
            "quarter": [f"{time.year}Q{(time.month + 2) // 3}" for time in times],
            "code": format_times("%Y%m%d"),
            "season": [f"{time.year - 1}-{time.year % 100}" for time in times],
            **{
                "y": format_times("%Y"),
                "m": format_times("%b"),
                "d": format_times("%d"),
                "h": format_times("%H"),
            },
        }

    values = {"v": rng.choices([1, 2.5, 7, None], k=300), "t": rng.choices("xyz", k=300)}
    workspace.write("lake/t.csv", make_table() | values)
    at, day, month = (
        make_time_column("at", "instant"),
        make_time_column("day"),
        make_time_column("month", "month"),
    )
    us, ambiguous = (
        make_time_column("us", order="month_first"),
        make_time_column("ambiguous", order="month_first"),
    )
    steps = make_time_column("d", "instant", steps=True)

    def make_join(match, left, *right, keys=True, **bounds):
        time = {"match": match, "right": right, **bounds} | ({"left": left} if left else {})
        return {"table": "t.csv", "keys": [make_key("k")] if keys else [], "time": time}

    period_pairs = [
        (at, day),
        (us, make_time_column("code")),
        (ambiguous, ambiguous),
        (day, make_time_column("quarter", "quarter")),
    ]
    period_pairs += [
        (make_time_column("y m d h", "hour"), at),
        (make_time_column("season", "year"),) * 2,
        (month, make_time_column("y m d")),
    ]
    columns = [
        make_feature(make_join("same_period", *time_columns)) for time_columns in period_pairs
    ]
    columns += [
        make_feature(make_join("up_to", at, at, keys=False), "v", "latest"),
        make_feature(make_join("up_to", day, at, lag="1mo", window="10d"), "t", "latest", "text"),
        make_feature(make_join("up_to", month, month, window="2mo"), "v", "count"),
        make_feature(
            make_join("up_to", at, make_time_column("y", "year"), day, month, lag="6h"), "v", "sum"
        ),
        make_feature(make_join("up_to", steps, steps, window="4d")),
        make_feature(make_join("any", None, day), "at", "latest", "date"),
        make_feature({"table": "t.csv", "keys": [make_key("at", "day")]}),
    ]
    assert_sql_matches_apply(workspace, make_table(), columns)


def test_spatial_joins_match_apply(workspace):
    rng = random.Random(2)

    def make_table(row_count):
        return {
            "lat": rng.choices([0, 10, 10.1, 10.25, 95, None], k=row_count),
            "lon": rng.choices([0, -0.2, 0.2, 179.9], k=row_count),
            "year": rng.choices([2010, 2011, 2012, None], k=row_count),
            "v": rng.choices([1, 2, 3, None], k=row_count),
        }

    workspace.write("lake/t.csv", make_table(25))
    workspace.write("lake/labels.csv", "v,label\n1,one\n2,two\n3,three\n")
    nearest = {"table": "t.csv", "place": make_spatial_join(20)}
    within_radius = {"table": "t.csv", "place": make_spatial_join(40, all_within=True)}
    years = {"left": make_time_column("year", "year"), "right": [make_time_column("year", "year")]}
    as_of, same_period = ({"time": years | {"match": match}} for match in ["up_to", "same_period"])
    columns = [make_feature(nearest, "v", aggregate) for aggregate in ["mean", "count", "distance"]]
    columns += [
        make_feature(nearest | as_of, "v", aggregate)
        for aggregate in ["latest", "count", "distance"]
    ]
    columns += [make_feature(nearest | same_period), make_feature(within_radius, "v", "count")]
    columns += [make_feature(within_radius | as_of, "v", "latest")]
    labels = {"table": "labels.csv", "keys": [make_key("v")]}
    columns += [make_feature([nearest, labels], "label", "most_frequent", "text")]
    assert_sql_matches_apply(workspace, make_table(80), columns)


def test_names_and_cells_with_sql_syntax_are_escaped(workspace):
    names = ["'; DROP TABLE input; --", 'a"b\n*/ {0} \\', "lakelift_input_1", "=1+1"]
    file = "it's [a]*?\n-- x.parquet"
    for table in (file, "t.csv"):
        workspace.write(f"lake/{table}", {"id": [1, 2, 3, 4], **dict.fromkeys(names, names)})
    workspace.write("lake/it's a decoy\n-- x.parquet", {"id": [5]})
    where = [{"column": names[2], "value": names[1]}]
    joins = [{"table": t, "keys": [make_key(names[1], names[0])]} for t in (file, "t.csv")]
    columns = [
        make_feature(joins[0], names[3], "most_frequent", "text") | {"name": names[0]},
        make_feature(joins[1] | {"where": where}, "id") | {"name": '" FROM x; --\n'},
    ]

    added = assert_sql_matches_apply(workspace, {names[1]: names, "probe": [4, 3, 2, 1]}, columns)

    assert added == [names, [None, 2, None, None]]


@pytest.mark.parametrize(
    ("file", "contents", "form", "expected_error"),
    [
        ("t.csv", "k,v\nOslo,1\n", "near", "k ≈ k is a fuzzy join"),
        ("t.jsonl", '{"k": "Oslo", "v": 1}', "loose", "only delimited text and Parquet"),
        ("t.csv", "k,v\n①,1\n", "loose", r"as a key, for its U\+2460"),
        ("t.csv", 'k,v\n"Tue, 3 Apr 2012",1\nOslo,2\n', "loose", '"Tue, 3 Apr 2012" as a date'),
        ("t.txt", "k  v\na  1\nb    2\n", "loose", "DuckDB"),
    ],
)
def test_unsupported_feature_is_rejected_by_name(workspace, file, contents, form, expected_error):
    workspace.write(f"lake/{file}", contents)
    save_recipe(
        workspace,
        [make_feature({"table": file, "keys": [make_key("k", form=form)]}) | {"name": "gdp"}],
    )

    message = workspace.expect_error("sql", "r.json", "--output", "out.sql")

    assert re.search(f'"gdp"\n +{file}: .*{expected_error}', message)
    assert not (workspace.root / "out.sql").exists()


def test_script_reads_updated_lake_or_raises_with_reason(workspace):
    workspace.write("lake/t.csv", "day,v\n2012-04-03,1\n")
    time = {
        "match": "same_period",
        "left": make_time_column("day"),
        "right": [make_time_column("day")],
    }
    flags = ["--table", "temp.main.input", "--output", "out.sql"]
    export_sql(workspace, [make_feature({"table": "t.csv", "time": time})], *flags)
    script = f"SET VARIABLE lakelift_lake = '{workspace.root / 'moved'}';"
    script += (workspace.root / "out.sql").read_text()

    def run_script(lake_csv, day):
        workspace.write("moved/t.csv", lake_csv)
        return run_sql(script, pd.DataFrame({"day": [day]}))["added0"]

    assert run_script("day,v\n2012-04-03,1\n2012-04-04,2\n", datetime(2012, 4, 4, 10)) == [2]
    for lake_csv, day, expected_error in [
        ("v,day\n1,2012-04-03\n", "2012-04-03", "the header of t.csv has changed"),
        ("day,v\n2012-04-03,about 1\n", "2012-04-03", '"about 1" as a number'),
        ("day,v\n2012-04-03,1\n", "03/04/2012", '"03/04/2012" as a date'),
        ("day,v\n2012-04-03,1\n", "20120403T100000", '"20120403T100000" as a time'),
    ]:
        with pytest.raises(duckdb.InvalidInputException, match=expected_error):
            run_script(lake_csv, day)
