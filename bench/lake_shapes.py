"""Write a lake of one shape and size as DIRECTORY/lake, and an input table as DIRECTORY/mine.csv.

The input table has the key `name` and the target `y`, which the lake's column `signal` explains.
"""

import argparse
import gzip
import random
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

SYLLABLES = [first + second for first in "bdfghklmnprstvz" for second in "aeiou"]


def make_word(number: int) -> str:
    """Return a pseudo-word, distinct for each `number` below 31 million."""
    number = number * 1_000_003 % len(SYLLABLES) ** 4
    return "".join(SYLLABLES[number // len(SYLLABLES) ** i % len(SYLLABLES)] for i in range(4))


def make_names(count: int) -> pl.Series:
    return pl.Series("name", [make_word(i).title() for i in range(count)])


def write_input_table(directory: Path, names: pl.Series, row_count: int) -> pl.DataFrame:
    """Write the input table, and return the lake's `signal` column for `names`."""
    rng = np.random.default_rng(0)
    signal = rng.normal(size=len(names)).round(3)
    key = rng.permutation(row_count) % len(names)
    x = rng.normal(size=row_count).round(3)
    y = (x + 2 * signal[key] + rng.normal(size=row_count)).round(3)
    year = rng.integers(2000, 2020, row_count)
    pl.DataFrame({"name": names[key], "year": year, "x": x, "y": y}).write_csv(
        directory / "mine.csv"
    )
    return pl.DataFrame({"name": names, "signal": signal})


def make_web_layouts(rng: random.Random) -> list[tuple[str, list[str]]]:
    """Return (header, row suffixes) pairs. A row suffix lacks only its first cell."""
    cell_generators: dict[str, Callable[[], str]] = {
        "year": lambda: str(rng.randrange(1980, 2020)),
        "date": lambda: (
            f"20{rng.randrange(10, 20)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}"
        ),
        "points": lambda: str(rng.randrange(200)),
        "population": lambda: f'"{rng.randrange(10_000_000):,}"',
        "share": lambda: f"{rng.uniform(0, 100):.1f}%",
        "score": lambda: f"{rng.gauss(0, 1):.3f}",
        "kind": lambda: make_word(1_000 + rng.randrange(12)),
        "notes": lambda: f"{make_word(rng.randrange(10**6))} {make_word(rng.randrange(10**6))}",
    }
    layouts = []
    for _ in range(40):
        columns = rng.sample(list(cell_generators), rng.randint(2, 6))
        row_suffixes = [
            "".join(f",{cell_generators[c]()}" for c in columns) + "\n" for _ in range(5_000)
        ]
        layouts.append((",".join(["name", *columns]) + "\n", row_suffixes))
    return layouts


def write_tiny_tables(directory: Path, table_count: int) -> None:
    """Write web-like tables of 5 to 100 rows (mean 17), each on one topic of 120 names.

    One table in 20 is about the input table's topic, and one in 20 more about a single other.
    """
    rng = random.Random(0)
    layouts = make_web_layouts(rng)
    names = make_names(120)
    write_input_table(directory, names, 600).write_csv(directory / "lake" / "planted.csv")
    shared_names = names.to_list()
    for table_index in range(table_count):
        subdirectory = directory / "lake" / f"{table_index // 1_000:04}"
        if table_index % 1_000 == 0:
            subdirectory.mkdir()
        topic = table_index % 20 if table_index % 20 < 2 else rng.randrange(2, table_count // 20)
        prefix = f"{make_word(topic)} " if topic else ""
        row_count = min(5 + int(rng.expovariate(1 / 12.5)), 100)
        header, row_suffixes = rng.choice(layouts)
        suffix_offset, name_offset = (
            rng.randrange(len(row_suffixes) - row_count),
            rng.randrange(len(shared_names) - row_count),
        )
        lines = (
            prefix + shared_names[name_offset + i] + row_suffixes[suffix_offset + i]
            for i in range(row_count)
        )
        (subdirectory / f"table-{table_index:07}.csv").write_text(header + "".join(lines))


def make_events(names: pl.Series, row_count: int, seed: int) -> pl.DataFrame:
    """Return events keyed by `names`, with a column of each common type."""
    rng = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "order": "order-"
            + pl.Series(rng.permutation(row_count) + seed * row_count).cast(pl.String),
            "name": names[rng.integers(len(names), size=row_count)],
            "date": pl.Series(rng.integers(14_000, 19_000, row_count)).cast(pl.Date),
            "price": rng.uniform(0, 5_000, row_count).round(2),
            "quantity": rng.integers(50, size=row_count),
            "score": rng.normal(size=row_count).round(6),
            "status": pl.Series(["paid", "shipped", "returned"])[rng.integers(3, size=row_count)],
        }
    )


def write_huge_tables(directory: Path, row_count: int, file_count: int) -> None:
    names = make_names(20_000)
    signal = write_input_table(directory, names, len(names))
    for seed in range(file_count):
        table = make_events(names, row_count, seed)
        table = table if seed else table.join(signal, on="name", maintain_order="left")
        table.write_csv(directory / "lake" / f"{seed}.csv")


def write_wide_table(directory: Path, column_count: int) -> None:
    """Write one table of 2,000 rows. 10% of its columns are categorical, and 10% are counts."""
    rng = np.random.default_rng(1)
    names = make_names(2_000)
    column_generators: dict[int, Callable[[], object]] = {
        0: lambda: names[rng.integers(8, size=len(names))] + " kind",
        1: lambda: rng.poisson(40, len(names)),
    }
    noise_columns = {
        f"v{c}": column_generators.get(c % 10, lambda: rng.normal(size=len(names)).round(3))()
        for c in range(column_count - 2)
    }
    table = write_input_table(directory, names, len(names)).hstack(pl.DataFrame(noise_columns))
    table.write_csv(directory / "lake" / "wide.csv")


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    def format_cell(value: object) -> str:
        if isinstance(value, int | float):
            return f"<c><v>{value}</v></c>"
        return f'<c t="inlineStr"><is><t>{value}</t></is></c>'

    rows_xml = "".join(
        f"<row>{''.join(map(format_cell, row))}</row>" for row in [table.columns, *table.rows()]
    )
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relationship_xml = (
        '<Relationships><Relationship Id="1" Type="{}/{}" Target="{}"/></Relationships>'
    )
    parts = {
        "_rels/.rels": relationship_xml.format(namespace, "officeDocument", "xl/workbook.xml"),
        "xl/workbook.xml": f'<workbook xmlns:r="{namespace}"><sheets>'
        '<sheet name="data" sheetId="1" r:id="1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": relationship_xml.format(namespace, "worksheet", "sheet.xml"),
        "xl/sheet.xml": f"<worksheet><sheetData>{rows_xml}</sheetData></worksheet>",
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)


WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "csv": lambda table, path: table.write_csv(path),
    "csv.gz": lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
    "tsv": lambda table, path: table.write_csv(path, separator="\t"),
    "parquet": lambda table, path: table.write_parquet(path),
    "json": lambda table, path: table.write_json(path),
    "jsonl": lambda table, path: table.write_ndjson(path),
    "xlsx": write_workbook,
}


def write_tables_in_format(directory: Path, table_count: int, extension: str) -> None:
    """Write `table_count` tables of 1,000 rows, with the same values for every `extension`."""
    names = make_names(1_000)
    write = WRITERS[extension]
    write(
        write_input_table(directory, names, len(names)), directory / "lake" / f"planted.{extension}"
    )
    for seed in range(1, table_count):
        write(make_events(names, 1_000, seed), directory / "lake" / f"{seed}.{extension}")


SHAPES: dict[str, Callable[[Path, int], None]] = {
    "tiny": write_tiny_tables,
    "huge": partial(write_huge_tables, file_count=3),
    "single": partial(write_huge_tables, file_count=1),
    "wide": write_wide_table,
    **{extension: partial(write_tables_in_format, extension=extension) for extension in WRITERS},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shape", choices=SHAPES)
    parser.add_argument("size", type=int, help="tables, or rows, or columns")
    parser.add_argument("directory", type=Path)
    options = parser.parse_args()
    (options.directory / "lake").mkdir(parents=True)
    SHAPES[options.shape](options.directory, options.size)


if __name__ == "__main__":
    main()
