"""Write one workload of width.py: an input table, mine.*, and a lake with a predictive column.

Only the lakes of `unique` and `unique_ids` grow with the table.
"""

import argparse
import gzip
import zipfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import polars as pl

Tables = dict[str, pl.DataFrame]
KEY_COUNT = 20_000
FIRST_DAY = np.datetime64("2015-01-01")
rng = np.random.default_rng(0)
lake_rng = np.random.default_rng(1)  # so that the lake is the same for any number of rows


def format_keys(prefix: str, numbers: np.ndarray) -> pl.Series:
    return prefix + pl.Series(numbers).cast(pl.String)


def sample_normal(*shape: int) -> np.ndarray:
    return lake_rng.normal(size=shape).round(3)


def generate_words(count: int) -> np.ndarray:
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    return np.array(["".join(word) for word in lake_rng.choice(syllables, (count, 5))])


def make_input_table(signal: np.ndarray, **columns: object) -> Tables:
    x = rng.normal(size=len(signal)).round(3)
    y = x + 2 * signal + rng.normal(size=len(signal))
    return {"mine": pl.DataFrame({**columns, "x": x, "y": y})}


def make_keyed_tables(
    key: np.ndarray, prefix: str = "k", key_count: int = KEY_COUNT, table_count: int = 10
) -> Tables:
    codes, features = (
        format_keys(prefix, np.arange(key_count)),
        sample_normal(table_count, 3, key_count),
    )
    lake = {
        f"lake/t{t}": pl.DataFrame({"code": codes} | {f"t{t}_{c}": v for c, v in enumerate(table)})
        for t, table in enumerate(features)
    }
    return lake | make_input_table(
        features[0, 0, key] + features[-1, 1, key], code=codes.gather(key)
    )


def make_classification_tables(row_count: int) -> Tables:
    tables = make_keyed_tables(rng.integers(0, KEY_COUNT, row_count))
    label = pl.when(pl.col("y") > 0).then(pl.lit("high")).otherwise(pl.lit("low"))
    region = format_keys("r", rng.integers(0, 4, row_count))
    return tables | {"mine": tables["mine"].with_columns(y=label, region=region)}


def make_clustering_tables(row_count: int) -> Tables:
    key, centre = rng.integers(0, KEY_COUNT, row_count), 8 * lake_rng.integers(0, 3, KEY_COUNT)
    tables = make_keyed_tables(key)
    tables["lake/t0"] = tables["lake/t0"].with_columns(t0_0=pl.col("t0_0") + centre)
    return tables | make_input_table(centre[key] / 8, code=format_keys("k", key))


def make_linking_tables(row_count: int) -> Tables:
    towns, state = np.repeat(generate_words(KEY_COUNT // 2), 2), lake_rng.integers(0, 40, KEY_COUNT)
    states, key = generate_words(40), rng.integers(0, KEY_COUNT, row_count)
    entities = {"id": format_keys("Q", np.arange(KEY_COUNT)), "name": towns, "state": states[state]}
    return {
        "entities": pl.DataFrame(entities),
        "lake/states": pl.DataFrame(
            {"code": format_keys("s", np.arange(40)), "state_name": states}
        ),
        "mine": pl.DataFrame({"town": towns[key], "code": format_keys("s", state[key])}),
    }


def make_union_tables(row_count: int) -> Tables:
    def sample_rows(count: int) -> pl.DataFrame:
        x, z = rng.uniform(0, 1, (2, count))
        return pl.DataFrame({"x": x, "z": z, "y": np.sin(40 * x) * np.cos(30 * z)})

    return {"lake/more": sample_rows(KEY_COUNT), "mine": sample_rows(row_count)}


def make_composite_tables(row_count: int) -> Tables:
    towns, key, feature = (
        generate_words(500),
        rng.integers(0, KEY_COUNT, row_count),
        sample_normal(KEY_COUNT),
    )

    def split_keys(keys: np.ndarray) -> dict[str, object]:
        return {"town": towns[keys % 500], "state": format_keys("s", keys // 500)}

    return {
        "lake/t": pl.DataFrame(split_keys(np.arange(KEY_COUNT)) | {"v": feature})
    } | make_input_table(feature[key], **split_keys(key))


def make_multi_hop_tables(row_count: int) -> Tables:
    key, firm, feature = (
        rng.integers(0, KEY_COUNT, row_count),
        lake_rng.permutation(KEY_COUNT),
        sample_normal(KEY_COUNT),
    )
    return {
        "lake/owners": pl.DataFrame(
            {"code": format_keys("k", np.arange(KEY_COUNT)), "firm": format_keys("f", firm)}
        ),
        "lake/firms": pl.DataFrame({"firm": format_keys("f", np.arange(KEY_COUNT)), "v": feature}),
    } | make_input_table(feature[firm[key]], code=format_keys("k", key))


def make_aggregate_tables(row_count: int) -> Tables:
    key, seller = (
        rng.integers(0, KEY_COUNT, row_count),
        lake_rng.integers(0, KEY_COUNT, 5 * KEY_COUNT),
    )
    amount = lake_rng.uniform(0, 1, len(seller)).round(2)
    sales = pl.DataFrame({"code": format_keys("k", seller), "amount": amount})
    return {"lake/sales": sales} | make_input_table(
        np.bincount(seller, amount, KEY_COUNT)[key], code=format_keys("k", key)
    )


def make_long_tables(row_count: int) -> Tables:
    key, features = rng.integers(0, KEY_COUNT, row_count), sample_normal(KEY_COUNT, 10)
    code, series = np.divmod(np.arange(features.size), 10)
    table = {
        "code": format_keys("k", code),
        "series": generate_words(10)[series],
        "value": features.ravel(),
    }
    return {"lake/t": pl.DataFrame(table)} | make_input_table(
        features[key, 3], code=format_keys("k", key)
    )


def make_wide_tables(row_count: int) -> Tables:
    key, year, features = (
        rng.integers(0, KEY_COUNT, row_count),
        rng.integers(0, 20, row_count),
        sample_normal(20, KEY_COUNT),
    )
    years = {str(2000 + i): column for i, column in enumerate(features)}
    table = pl.DataFrame({"code": format_keys("k", np.arange(KEY_COUNT))} | years)
    return {"lake/t": table} | make_input_table(
        features[year, key], code=format_keys("k", key), year=2000 + year
    )


def make_date_tables(row_count: int) -> Tables:
    second, feature = rng.integers(0, 3000 * 86_400, row_count), sample_normal(3000)
    times = FIRST_DAY + second.astype("timedelta64[s]")
    table = pl.DataFrame({"day": FIRST_DAY + np.arange(3000), "v": feature})
    return {"lake/t": table} | make_input_table(feature[second // 86_400], time=times.astype(str))


def make_as_of_tables(row_count: int) -> Tables:
    key, day = rng.integers(0, 1000, row_count), rng.integers(0, 3000, row_count)
    features = sample_normal(1000, 100)
    code, step = np.divmod(np.arange(features.size), 100)
    table = {"code": format_keys("k", code), "day": FIRST_DAY + 30 * step, "v": features.ravel()}
    input_tables = make_input_table(
        features[key, day // 30], code=format_keys("k", key), day=FIRST_DAY + day
    )
    return {"lake/t": pl.DataFrame(table)} | input_tables


def make_nearest_tables(row_count: int) -> Tables:
    def make_coordinates(points: np.ndarray, jitter: np.ndarray) -> dict[str, object]:
        north, east = np.divmod(points, 100) + jitter
        return {"lat": (40.01 + north / 20).round(5), "lon": (5.01 + east / 20).round(5)}

    key, feature = rng.integers(0, KEY_COUNT, row_count), sample_normal(KEY_COUNT)
    table = pl.DataFrame(make_coordinates(np.arange(KEY_COUNT), np.zeros(1)) | {"v": feature})
    return {"lake/t": table} | make_input_table(
        feature[key], **make_coordinates(key, rng.uniform(-0.3, 0.3, (2, row_count)))
    )


def make_fuzzy_tables(row_count: int) -> Tables:
    key, feature = rng.integers(0, KEY_COUNT, row_count), sample_normal(KEY_COUNT)
    names = pl.Series(generate_words(KEY_COUNT)).str.to_titlecase()
    suffix = pl.Series(["", " County"]).gather(key % 2)
    table = pl.DataFrame({"county": names, "v": feature})
    return {"lake/t": table} | make_input_table(feature[key], county=names.gather(key) + suffix)


def make_nested_tables(row_count: int) -> Tables:
    parents, feature = (
        np.sort(lake_rng.choice(np.arange(1001, 57_000), 3000, False)),
        sample_normal(3000),
    )
    key = rng.integers(0, 3000, row_count)
    tracts = parents[key] * 10**6 + 100 * rng.integers(1, 20, row_count)
    table = pl.DataFrame({"fips": parents, "v": feature})
    return {"lake/t": table} | make_input_table(feature[key], tract_fips=tracts)


WORKLOADS: dict[str, Callable[[int], Tables]] = {
    "plain": lambda row_count: make_keyed_tables(rng.integers(0, KEY_COUNT, row_count)),
    "long_keys": lambda row_count: make_keyed_tables(
        rng.integers(0, KEY_COUNT, row_count), "catalogue/shelf/" * 10
    ),
    "skewed": lambda row_count: make_keyed_tables(rng.zipf(1.2, row_count) % KEY_COUNT),
    "same": lambda row_count: make_keyed_tables(
        rng.integers(0, KEY_COUNT, row_count) * (rng.random(row_count) < 0.05)
    ),
    "unique": lambda row_count: make_keyed_tables(
        rng.permutation(row_count), key_count=row_count, table_count=1
    ),
    "unique_ids": lambda row_count: make_keyed_tables(
        rng.permutation(row_count), "", key_count=row_count, table_count=1
    ),
    "labelled": make_classification_tables,
    "clustered": make_clustering_tables,
    "linked": make_linking_tables,
    "unions": make_union_tables,
    "composite": make_composite_tables,
    "multi_hop": make_multi_hop_tables,
    "aggregate": make_aggregate_tables,
    "long": make_long_tables,
    "wide": make_wide_tables,
    "date": make_date_tables,
    "as_of": make_as_of_tables,
    "nearest": make_nearest_tables,
    "fuzzy": make_fuzzy_tables,
    "nested": make_nested_tables,
}


def write_workbook(table: pl.DataFrame, path: Path) -> None:
    def format_cell(name: str) -> pl.Expr:
        template = '<c t="inlineStr"><is><t>{}</t></is></c>'
        return pl.format(template if table[name].dtype == pl.String else "<c><v>{}</v></c>", name)

    def format_rows(frame: pl.DataFrame) -> str:
        return "".join(frame.select(pl.format("<row>{}</row>", pl.concat_str("*"))).to_series())

    header_xml = "".join(f'<c t="inlineStr"><is><t>{name}</t></is></c>' for name in table.columns)
    rows_xml = format_rows(table.select(format_cell(name).alias(name) for name in table.columns))
    namespace = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    relationship_xml = '<Relationships><Relationship Id="r" Type="{}" Target="{}"/></Relationships>'
    sheets = '<sheets><sheet name="mine" sheetId="1" r:id="r"/></sheets>'
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(
            "_rels/.rels", relationship_xml.format(f"{namespace}/officeDocument", "xl/workbook.xml")
        )
        archive.writestr(
            "xl/_rels/workbook.xml.rels",
            relationship_xml.format(f"{namespace}/worksheet", "mine.xml"),
        )
        archive.writestr("xl/workbook.xml", f'<workbook xmlns:r="{namespace}">{sheets}</workbook>')
        archive.writestr(
            "xl/mine.xml",
            f"<worksheet><sheetData><row>{header_xml}</row>{rows_xml}</sheetData></worksheet>",
        )


WRITERS: dict[str, Callable[[pl.DataFrame, Path], object]] = {
    "csv": pl.DataFrame.write_csv,
    "tsv": lambda table, path: table.write_csv(path, separator="\t"),
    "quoted.csv": lambda table, path: table.with_columns(note=pl.lit('two\n"lines"')).write_csv(
        path, quote_style="always"
    ),
    "csv.gz": lambda table, path: path.write_bytes(gzip.compress(table.write_csv().encode(), 1)),
    "parquet": pl.DataFrame.write_parquet,
    "json": pl.DataFrame.write_json,
    "jsonl": pl.DataFrame.write_ndjson,
    "xlsx": write_workbook,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("name", choices=WORKLOADS)
    parser.add_argument("rows", type=int)
    parser.add_argument("format", choices=WRITERS)
    parser.add_argument("directory", type=Path)
    options = parser.parse_args()

    tables = WORKLOADS[options.name](options.rows)
    input_table = tables.pop("mine")
    if not options.directory.exists():
        (options.directory / "lake").mkdir(parents=True)
        for name, table in tables.items():
            table.write_csv(options.directory / f"{name}.csv")
        input_table.write_ipc(options.directory / "frame.arrow")
    WRITERS[options.format](input_table, options.directory / f"mine.{options.format}")


if __name__ == "__main__":
    main()
