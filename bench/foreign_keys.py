"""The precision and recall of the foreign keys that `lakelift catalog` infers.

DATABASES has a directory for each database. The true keys come from --keys, or from a database's
connections.csv in AutoFeat's format. That file lists every pair of one-to-one tables with no
direction, while a column has one parent, so such a pair counts as found if a chain connects it.
With --lake, each database is also placed among that lake's files, in a subdirectory and at its
root. Every inferred key from or to a table of the database is counted.
"""

import argparse
import csv
import json
import os
import shutil
import tempfile
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, print_table, run_process

CONNECTIONS_FILE = "connections.csv"
Key = tuple[str, tuple[str, ...]]  # a table's path within its database, and some columns
Reference = tuple[Key, Key]  # the child and the parent


@dataclass
class Database:
    directory: Path
    references: set[Reference]
    is_directed: bool

    def list_files(self) -> list[str]:
        paths = (p for p in self.directory.rglob("*") if p.is_file() and p.name != CONNECTIONS_FILE)
        return [path.relative_to(self.directory).as_posix() for path in paths]


def load_database(directory: Path, keys_file: Path) -> Database:
    references: set[Reference] = set()
    if (directory / CONNECTIONS_FILE).exists():
        paths = {p.name: p.relative_to(directory).as_posix() for p in directory.rglob("*.csv")}
        for row in csv.DictReader((directory / CONNECTIONS_FILE).read_text().splitlines()):
            child = (paths[row["fk_table"]], (row["fk_column"],))
            references.add((child, (paths[row["pk_table"]], (row["pk_column"],))))
        return Database(directory, references, is_directed=False)
    for line in keys_file.read_text().splitlines():
        if line.startswith(f"{directory.name} "):
            _, table, columns, parent, *renamed = line.split()
            parent_columns = tuple((renamed or [columns])[0].split(","))
            references.add(((table, tuple(columns.split(","))), (parent, parent_columns)))
    return Database(directory, references, is_directed=True)


def link_or_copy(source: str | Path, destination: str | Path) -> None:
    with suppress(OSError):  # a hard link cannot cross file systems
        os.link(source, destination)
        return
    shutil.copy2(source, destination)


def infer_references(program: Path, database: Database, lake: Path, prefix: str) -> set[Reference]:
    """Add `database` to `lake` under `prefix`, and return the inferred keys that involve it."""
    names = {prefix + name: name for name in database.list_files()}
    for path, name in names.items():
        (lake / path).parent.mkdir(parents=True, exist_ok=True)
        link_or_copy(database.directory / name, lake / path)
    result = run_process(program, "catalog", lake, "--index", f"{lake}.index", "--json")
    for path in names:
        (lake / path).unlink()

    def make_key(table: str, columns: list[str]) -> Key:
        return names.get(table, f"lake:{table}"), tuple(columns)

    return {
        (make_key(r["child"], r["columns"]), make_key(r["parent"], r["parent_columns"]))
        for r in json.loads(result.stdout)["relationships"]
        if r["child"] in names or r["parent"] in names
    }


def find_errors(database: Database, found: set[Reference]) -> tuple[set[Reference], set[Reference]]:
    """Return the false positives and the false negatives of `found`."""
    expected = database.references
    if database.is_directed:
        return found - expected, expected - found
    parents = dict(found)

    def find_root(key: Key) -> Key:
        return find_root(parents[key]) if key in parents else key

    false_positives = {pair for pair in found if not {pair, pair[::-1]} & expected}
    return false_positives, {(a, b) for a, b in expected if find_root(a) != find_root(b)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("databases", type=Path, nargs="+", metavar="DATABASES")
    parser.add_argument("--keys", type=Path, default=Path(__file__).with_suffix(".txt"))
    parser.add_argument("--lake", type=Path, help="a directory of unrelated tables")
    parser.add_argument("--program", type=Path, default=BUILD / "lakelift")
    options = parser.parse_args()

    placements = [("alone", "empty", "")]
    rows = []
    with tempfile.TemporaryDirectory() as temp_dir:
        if options.lake:
            shutil.copytree(options.lake, Path(temp_dir, "full"), copy_function=link_or_copy)
            placements += [("in a subdirectory", "full", "database/"), ("at the root", "full", "")]
        for collection in options.databases:
            databases = [load_database(d, options.keys) for d in sorted(collection.glob("*/"))]
            for placement, lake, prefix in placements:
                counts: Counter[str] = Counter()
                for database in (database for database in databases if database.references):
                    found = infer_references(
                        options.program, database, Path(temp_dir, lake), prefix
                    )
                    wrong, missed = find_errors(database, found)
                    counts.update(true=len(database.references), found=len(found))
                    counts.update(wrong=len(wrong), missed=len(missed))
                    for label, errors in (("wrong", wrong), ("missed", missed)):
                        for child, parent in sorted(errors):
                            print(f"{database.directory.name} {placement}, {label}:", child, parent)
                precision = 1 - counts["wrong"] / max(counts["found"], 1)
                recall = 1 - counts["missed"] / max(counts["true"], 1)
                scores = (counts["true"], counts["found"], f"{precision:.2f}", f"{recall:.2f}")
                rows.append([collection.name, placement, *scores])
    print_table(["Databases", "Placement", "True", "Inferred", "Precision", "Recall"], rows, 2)


if __name__ == "__main__":
    main()
