"""File formats, dialects and encodings, both in the lake and as the input table."""

import gzip
import io
import json
import zipfile

import pandas as pd
import pytest

TOWNS = pd.DataFrame(
    {
        "town": ["São Paulo", "Zürich", "Oslo", "Lima", "Québec", "New York", "Accra", "Kyoto"],
        "income": [1352.5, 88000.25, -420.5, 7100.0, 52000.75, 91000.5, 2300.25, 40500.5],
    }
)
SCORES = {"town": TOWNS.town, "score": [2.5, 7.5, 1.5, 3.5, 6.5, 8.5, 4.5, 5.5]}
EXPECTED_SPEARMAN = 1 - 6 * 2 / (8 * 63)  # the ranks of Lima and Accra are swapped
CLEAN_CSV = TOWNS.to_csv(index=False)


def format_incomes(formatter):
    return TOWNS.assign(income=TOWNS.income.map(formatter))


def format_german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def format_accounting(number):
    return f" $ {number:,} " if number > 0 else f" $ ({-number:,})"


def make_workbook(**sheets):
    """Return the bytes of an xlsx file. `sheets` maps each sheet name to its rows."""

    def format_cell(value):
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return f"<c><v>{value}</v></c>"

    def format_relationships(kind, targets):
        elements = (f'<Relationship Id="{t}" Type="/{kind}" Target="{t}.xml"/>' for t in targets)
        return f"<Relationships>{''.join(elements)}</Relationships>"

    sheet_elements = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        archive.writestr("_rels/.rels", format_relationships("officeDocument", ["book"]))
        archive.writestr("_rels/book.xml.rels", format_relationships("worksheet", sheets))
        archive.writestr("book.xml", f"<workbook><sheets>{sheet_elements}</sheets></workbook>")
        for name, rows in sheets.items():
            xml = "".join(f"<row>{''.join(map(format_cell, row))}</row>" for row in rows)
            archive.writestr(f"{name}.xml", f"<worksheet><sheetData>{xml}</sheetData></worksheet>")
    return file.getvalue()


SHEET_ROWS = [list(TOWNS), *TOWNS.itertuples(index=False)]
CSV_LINES = CLEAN_CSV.splitlines()
FILE_VARIANTS = {
    "clean.csv": CLEAN_CSV,
    "excel.CSV": "\ufeff" + CLEAN_CSV.replace("\n", "\r\n"),
    "unicode.txt": TOWNS.to_csv(index=False, sep="\t").encode("utf-16"),
    "german.csv": "sep=;\n" + format_incomes(format_german).to_csv(index=False, sep=";"),
    "accounts.csv": format_incomes(format_accounting).to_csv(index=False),
    "office.csv": f"Table 1: incomes,\n,\n{CLEAN_CSV},\nSource: a census,\n",
    "edited.csv": f"# by hand\r\n{CSV_LINES[0]}\r"
    + "\n\n".join(CSV_LINES[1:]).replace("-", "\u2212"),
    "joined.csv": "\n".join([*CSV_LINES[:4], CSV_LINES[0], *CSV_LINES[4:]]),
    "shell.txt": "\n".join([CSV_LINES[0], "-----+-----", *CSV_LINES[1:], "(8 rows)"]).replace(
        ",", " | "
    ),
    "quoted.csv": TOWNS.to_csv(index=False, quotechar="'", quoting=1),
    "suppressed.csv": CLEAN_CSV + "Rome,..\nBern,(X)\nRiga,s\nGraz,-9999999\nLyon,-9999999\n",
    "totals.csv": CLEAN_CSV + f"Total,{TOWNS.income.sum():.0f}\n",
    "indexed.csv": TOWNS.to_csv(),
    "packed.tsv.gz": gzip.compress(TOWNS.to_csv(index=False, sep="\t").encode()),
    "records.json": TOWNS.to_json(orient="records", indent=1),
    "records.jsonl": TOWNS.to_json(orient="records", lines=True),
    "columns.parquet": TOWNS,
    "book.xlsx": make_workbook(
        About=[["Made up"], ["for a test"]], Towns=[["Incomes"], [], *SHEET_ROWS]
    ),
    "partitioned": {"half=1/part-0.parquet": TOWNS[:4], "half=2/part-0.parquet": TOWNS[4:]},
}


def write_variant(workspace, name, directory="."):
    files = (
        FILE_VARIANTS[name] if isinstance(FILE_VARIANTS[name], dict) else {"": FILE_VARIANTS[name]}
    )
    for relative_path, contents in files.items():
        workspace.write(f"{directory}/{name}/{relative_path}", contents)


def get_coefficient(workspace, table, target, column):
    columns = workspace.run_json("correlate", table, "--key", "town", "--target", target)["columns"]
    [entry] = [entry for entry in columns if entry["column"] == column]
    assert entry["rows"] == len(TOWNS)
    return entry["coefficient"]


@pytest.mark.parametrize("name", FILE_VARIANTS)
def test_lake_file_variant_matches_clean_csv(workspace, name):
    write_variant(workspace, name, "lake")
    workspace.write("input.csv", SCORES)
    assert get_coefficient(workspace, "input.csv", "score", "income") == pytest.approx(
        EXPECTED_SPEARMAN
    )


@pytest.mark.parametrize("name", FILE_VARIANTS)
def test_input_file_variant_matches_clean_csv(workspace, name):
    workspace.write("lake/scores.csv", SCORES)
    write_variant(workspace, name)
    assert get_coefficient(workspace, name, "income", "score") == pytest.approx(EXPECTED_SPEARMAN)


def run_correlate(workspace, table, *flags, **options):
    args = ("correlate", table, "--key", "town", "--target", "income", "--output", "out.csv")
    return workspace.run(*args, *flags, **options)


def test_output_preserves_input_names_cells_and_unlabeled_rows(workspace):
    workspace.write("lake/scores.csv", SCORES)
    rows = ["town , income", *CLEAN_CSV.splitlines()[1:], "Notes from the Underground,", " #1 ,"]
    workspace.write("input.csv", "\n".join(rows))

    run_correlate(workspace, "input.csv")

    written = (workspace.root / "out.csv").read_text().splitlines()
    assert [line.rpartition(",")[0] for line in written] == rows


def test_skipped_input_rows_are_reported(workspace):
    workspace.write("lake/scores.csv", SCORES)
    workspace.write("input.csv", "Incomes by town\n" + FILE_VARIANTS["totals.csv"])

    completed = run_correlate(workspace, "input.csv")

    assert "1 row left out as titles or notes, first: Incomes by town" in completed.stderr
    assert "it is the total of the others" in completed.stderr


def test_total_row_is_kept_unless_it_equals_column_sum(workspace):
    workspace.write("lake/scores.csv", SCORES)
    workspace.write("input.csv", CLEAN_CSV + "Total,5000\n")
    run_correlate(workspace, "input.csv")
    assert list(workspace.read("out.csv").town) == [*TOWNS.town, "Total"]


def test_each_sheet_is_a_table_and_input_requires_sheet_name(workspace):
    workspace.write("lake/book.xlsx", make_workbook(Old=SHEET_ROWS[:5], New=SHEET_ROWS))
    workspace.write("input.xlsx", make_workbook(Old=SHEET_ROWS[:4], New=SHEET_ROWS[:7]))

    assert 'try: "input.xlsx#Old"' in workspace.expect_error("joins", "input.xlsx")
    joins = workspace.run_json("joins", "input.xlsx#New", "--key", "town")["joins"]
    assert {join["table"]: join["overlap"] for join in joins} == {
        "book.xlsx#New": 6,
        "book.xlsx#Old": 4,
    }


@pytest.mark.parametrize(
    ("other_sheets", "name"), [({"Notes": [["Exported"]]}, "book.xlsx"), ({}, "book.xlsx#Data")]
)
def test_input_sheet_in_the_lake_is_not_joined_to_itself(workspace, other_sheets, name):
    workspace.write("lake/book.xlsx", make_workbook(Data=SHEET_ROWS, **other_sheets))

    assert workspace.run_json("joins", f"lake/{name}", "--key", "town")["joins"] == []


def test_encoding_applies_to_piped_input(workspace):
    workspace.write("lake/scores.csv", SCORES)
    run_correlate(
        workspace, "/dev/stdin", "--encoding", "latin1", input=CLEAN_CSV, encoding="latin1"
    )
    assert list(workspace.read("out.csv").town) == list(TOWNS.town)


def test_input_row_with_extra_fields_is_rejected(workspace):
    workspace.write("input.csv", CLEAN_CSV + "Rome,31,500\n")
    assert "Rome | 31 | 500" in workspace.expect_error("joins", "input.csv")


def test_lake_formula_is_escaped_with_notice(workspace):
    workspace.write("lake/tags.csv", {"town": TOWNS.town, "tag": ["=1+1", "plain"] * 4})
    workspace.write("input.csv", CLEAN_CSV)

    completed = run_correlate(workspace, "input.csv")

    assert list(workspace.read("out.csv").iloc[:2, -1]) == ["'=1+1", "plain"]
    assert "4 cells from the lake would run as a formula" in completed.stderr


def test_inspect_reports_dialect_and_column_types(workspace):
    workspace.write("t.csv", "Incomes\n\ncode;income\nDE;1,5\nNA;..\nFR;-9999\nIT;-9999\nES;2,5\n")

    [table] = workspace.run_json("inspect", "t.csv")["tables"]

    assert (table["delimiter"], table["header_row"], table["rows"]) == (";", 3, 5)
    assert [list(column.values()) for column in table["columns"]] == [
        ["code", "text", True, False, [], ""],
        ["income", "number", False, True, ["..", "-9999"], "-9999 is read as missing"],
    ]
    assert '"income": -9999 is read as missing' in workspace.run("inspect", "t.csv").stdout


def test_inspect_lists_tables_and_skip_reasons(workspace):
    write_variant(workspace, "german.csv", "lake")
    write_variant(workspace, "records.jsonl", "lake")
    workspace.write("lake/empty.csv", "")
    workspace.write("lake/image.csv", b"\x89PNG\r\n\x1a\n\0\0")
    workspace.write("lake/large.csv", "version https://git-lfs.github.com/spec/v1\n")
    (workspace.lake / "loop.csv").symlink_to("loop.csv")

    result = workspace.run_json("inspect", workspace.lake)
    listing = workspace.run("inspect", workspace.lake).stdout

    assert [(table["path"], table["rows"]) for table in result["tables"]] == [
        ("german.csv", 8),
        ("records.jsonl", 8),
    ]
    assert result["skipped"] == workspace.run_json("index")["skipped"]
    reasons = ["empty file", "binary data", "a Git LFS pointer", "a link that loops"]
    for file, reason in zip(result["skipped"], reasons, strict=True):
        assert file["reason"].startswith(reason)
        assert file["reason"] in listing
    assert "semicolons, UTF-8, header on row 2" in listing


def test_non_utf8_files_are_reported_together_unless_encoding_is_given(workspace):
    workspace.write("lake/a.csv", CLEAN_CSV.encode("cp1252"))
    workspace.write("lake/b.csv", ("Towns\n" + CLEAN_CSV).encode("cp1252"))
    workspace.write("lake/c.csv", CLEAN_CSV)

    listing = workspace.run("index").stdout

    assert listing.count("is not UTF-8") == 1
    assert "a.csv, line 2" in listing
    assert "b.csv, line 3" in listing
    assert workspace.run_json("index", "--encoding", "windows-1252")["tables"] == 3


OVERSIZED_FILES = {
    "wide.csv": lambda: "a," * 50_000 + "a\n1\n",
    "cell.csv": lambda: "a\n" + "x" * 2**24,
    "deep.json": lambda: json.dumps([{"a": json.loads("[" * 70 + "]" * 70)}]),
    "sparse.csv": lambda: "a," * 9_999 + "a\n" + "1," * 9_999 + "1\n" + "2\n" * 7_000,
    "bomb.csv.gz": lambda: gzip.compress((b"x" * 99_999 + b"\n") * 10) * 5000,
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_oversized_file_is_skipped_in_lake_and_rejected_as_input(workspace, name):
    path = workspace.write(f"lake/{name}", OVERSIZED_FILES[name]())
    workspace.write("lake/good.csv", CLEAN_CSV)

    result = workspace.run_json("index")

    assert result["tables"] == 1
    assert "limit" in result["skipped"][0]["reason"]
    assert "limit" in workspace.expect_error("joins", path)
