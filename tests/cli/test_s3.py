"""Lakes and indexes in S3 give the same results as local ones, with minimal downloads."""

import gzip
import json
import os
import stat
import subprocess
import threading
import time

import numpy as np
import pandas as pd
import pytest
from s3_server import READER_KEY, SECRET, WRITER_KEY

ZIP_CODES = [f"{1000 + 7 * i:05}" for i in range(300)]
INCOME_PATH = "données/revenu médian + 10% & co.csv"
DISCOVER_ARGS = ("discover", "homes.csv", "--target", "price")
CORRELATE_ARGS = ("correlate", "homes.csv", "--key", "zip", "--target", "price")
MANIFEST_KEY = "index/index.lakelift-manifest"


def make_table(seed, name="value"):
    values = np.random.default_rng(seed).normal(size=len(ZIP_CODES)).round(3)
    return pd.DataFrame({"zip": ZIP_CODES, name: values})


def make_csv(seed, name="value"):
    return make_table(seed, name).to_csv(index=False).encode()


def write_tables(workspace):
    """Write homes whose price depends on a CSV file and a partitioned table, and other files."""
    income, rating = make_table(1, "income"), make_table(2, "rating")
    price = 3 * income["income"] + 2 * rating["rating"] + make_table(3)["value"] / 2
    workspace.write("homes.csv", {"zip": ZIP_CODES, "price": price.round(2)})
    workspace.write(f"lake/{INCOME_PATH}", income)
    workspace.write("lake/schools.parquet/half=a/part-0.parquet", rating[:150])
    workspace.write("lake/schools.parquet/half=b/part-0.parquet", rating[150:])
    workspace.write("lake/schools.parquet/_SUCCESS", "")
    workspace.write("lake/São Paulo/rain.parquet", make_table(4, "rain"))
    workspace.write("lake/wind.csv.gz", gzip.compress(make_csv(5, "wind")))
    workspace.write("lake/sun.json", make_table(6, "sun").to_json(orient="records"))
    workspace.write("lake/copy of wind.csv.gz", (workspace.lake / "wind.csv.gz").read_bytes())
    workspace.write("lake/.hidden/income.csv", income)
    workspace.write("lake/empty.csv", "")
    workspace.write("lake/README.md", "About")


def make_isolated_env(workspace, name):
    """Return an environment with a separate cache and locks, to simulate another machine."""
    return os.environ | {"XDG_CACHE_HOME": str(workspace.root / name)}


def run_all_commands(workspace):
    results = {
        args[0]: workspace.run_json(*args) for args in (("joins", "homes.csv"), CORRELATE_ARGS)
    }
    results["discover"] = workspace.run_json(
        *DISCOVER_ARGS, "--recipe", "r.json", "--output", "wide.csv"
    )
    results["apply"] = workspace.run_json("apply", "r.json", "homes.csv", "--output", "again.csv")
    results["index"] = {
        k: v for k, v in workspace.run_json("index").items() if k in ("tables", "skipped")
    }
    return results | {
        name: (workspace.root / name).read_text() for name in ("r.json", "wide.csv", "again.csv")
    }


def test_results_match_local_for_any_lake_and_index_location(workspace, s3):
    write_tables(workspace)
    for i in range(1001):
        workspace.write(
            f"lake/many/n° {i}.csv", f"zip,n\n{ZIP_CODES[i % 300]},{i}\n{ZIP_CODES[i % 7]},1\n"
        )
    local = run_all_commands(workspace)
    assert {column["table"] for column in local["discover"]["columns"]} == {
        INCOME_PATH,
        "schools.parquet",
    }
    assert local["index"]["tables"] == 1007

    directory, url = workspace.lake, s3.upload(workspace.lake)
    workspace.lake, workspace.index = url, s3.get_url("index")
    assert run_all_commands(workspace) == local
    assert any("continuation-token" in request.query for request in s3.proxy.requests)

    correlated = json.loads(
        workspace.run(*CORRELATE_ARGS, "--json", env=make_isolated_env(workspace, "b")).stdout
    )
    assert correlated == local["correlate"]
    workspace.lake, workspace.index = directory, s3.get_url("index of the directory")
    assert workspace.run_json(*CORRELATE_ARGS) == local["correlate"]


@pytest.mark.parametrize("index_in_s3", [False, True])
def test_only_objects_with_new_etag_are_downloaded_once(workspace, s3, index_in_s3):
    write_tables(workspace)
    workspace.lake = s3.upload(workspace.lake)
    workspace.index = s3.get_url("index") if index_in_s3 else workspace.index
    assert workspace.run_json("index")["tables"] == 6
    downloaded = s3.pop_downloaded_keys("lake")
    assert len(downloaded) == len(set(downloaded)) == 8

    s3.put(f"lake/{INCOME_PATH}", make_csv(1, "income"))  # the same bytes again
    workspace.run_json(*CORRELATE_ARGS)
    assert {request.method for request in s3.proxy.requests} == {"GET"}
    assert s3.pop_downloaded_keys("lake") == []

    s3.put(f"lake/{INCOME_PATH}", make_csv(1, "salary"))  # of the same size
    s3.delete("lake/schools.parquet/half=b/part-0.parquet")
    s3.delete("lake/sun.json")
    row_counts = {
        column["column"]: column["rows"]
        for column in workspace.run_json(*CORRELATE_ARGS)["columns"]
    }
    assert row_counts == {"salary": 300, "rating": 150, "rain": 300, "wind": 300}
    assert s3.pop_downloaded_keys("lake") == [INCOME_PATH, "schools.parquet/half=a/part-0.parquet"]


def test_object_changed_after_listing_is_indexed_with_new_etag(workspace, s3):
    write_tables(workspace)
    workspace.lake = s3.get_url("lake")
    s3.put("lake/a.csv", make_csv(1, "before"))

    def overwrite_object(request):
        if request.path.endswith("a.csv"):
            s3.put("lake/a.csv", make_csv(1, "during"))

    s3.proxy.intercept = overwrite_object
    assert workspace.run_json(*CORRELATE_ARGS)["columns"][0]["column"] == "during"
    s3.proxy.intercept = lambda request: None
    s3.put("lake/a.csv", make_csv(1, "before"))
    assert workspace.run_json(*CORRELATE_ARGS)["columns"][0]["column"] == "before"


def test_apply_and_sql_download_only_recipe_tables(workspace, s3):
    write_tables(workspace)
    workspace.run(*DISCOVER_ARGS, "--recipe", "r.json", "--output", "wide.csv")
    directory, local_sql = workspace.lake, workspace.run("sql", "r.json").stdout
    workspace.lake = s3.upload(directory)
    required_keys = [INCOME_PATH, *(f"schools.parquet/half={half}/part-0.parquet" for half in "ab")]

    workspace.run("apply", "r.json", "homes.csv", "--output", "again.csv")
    assert s3.pop_downloaded_keys("lake") == required_keys
    assert workspace.read("again.csv").equals(workspace.read("wide.csv"))
    assert workspace.run("sql", "r.json").stdout == local_sql.replace(
        str(directory), workspace.lake
    )
    assert s3.pop_downloaded_keys("lake") == required_keys

    s3.delete(f"lake/{INCOME_PATH}")
    message = workspace.expect_error("apply", "r.json", "homes.csv", "--output", "none.csv")
    assert f"needs {INCOME_PATH}, which is not in {workspace.lake}" in message


def test_inspect_accepts_lake_object_and_partitioned_directory(workspace, s3):
    write_tables(workspace)
    assert workspace.run_json("inspect", s3.upload(workspace.lake)) == workspace.run_json(
        "inspect", workspace.lake
    )
    for name in (INCOME_PATH, "schools.parquet"):
        [table] = workspace.run_json("inspect", s3.get_url(f"lake/{name}"))["tables"]
        assert (table["path"], table["rows"]) == (s3.get_url(f"lake/{name}"), 300)


def test_no_credentials_or_temporary_files_remain_and_cache_is_private(workspace, s3, monkeypatch):
    write_tables(workspace)
    temp_directory = workspace.root / "scratch"
    temp_directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(temp_directory))
    workspace.lake, workspace.index = s3.upload(workspace.lake), s3.get_url("index")
    completed = workspace.run(*DISCOVER_ARGS, "--recipe", "r.json", "--report", "r.html")

    written = [
        completed.stdout.encode(),
        completed.stderr.encode(),
        *map(s3.get, s3.list_keys("index")),
    ]
    written += [file.read_bytes() for file in workspace.root.rglob("*") if file.is_file()]
    assert not any(
        credential.encode() in contents
        for contents in written
        for credential in (WRITER_KEY, SECRET)
    )
    assert "revenu médian" in (workspace.root / "r.html").read_text()
    assert list(temp_directory.iterdir()) == []
    [cache] = (workspace.root / "cache" / "lakelift").iterdir()
    assert stat.S_IMODE(cache.stat().st_mode) == 0o700


def test_reader_downloads_only_required_blocks_and_caches_them(workspace, s3):
    write_tables(workspace)
    noise = np.random.default_rng(0).normal(size=(20_000, 20)).round(6)
    workspace.write("lake/unrelated.csv", pd.DataFrame(noise).add_prefix("c"))
    workspace.index = s3.get_url("index")
    expected = workspace.run_json(*CORRELATE_ARGS)
    index_size = sum(len(s3.get(name)) for name in s3.list_keys("index"))

    def measure_downloaded_bytes():
        s3.proxy.requests.clear()
        reader_env = make_isolated_env(workspace, "b")
        assert (
            json.loads(workspace.run(*CORRELATE_ARGS, "--json", env=reader_env).stdout) == expected
        )
        return sum(r.response_size for r in s3.proxy.requests if "-segment" in r.path)

    assert 0 < measure_downloaded_bytes() < index_size / 3
    assert measure_downloaded_bytes() == 0
    for cache_file in (workspace.root / "b").rglob("*-segment.cached"):
        cache_file.write_bytes(b"x" * cache_file.stat().st_size)
    assert 0 < measure_downloaded_bytes() < index_size / 3


def test_manifest_write_conflict_preserves_both_updates(workspace, s3):
    write_tables(workspace)
    workspace.lake, workspace.index = s3.upload(workspace.lake), s3.get_url("index")
    workspace.run_json("index")
    s3.put("lake/first.csv", make_csv(7, "first"))
    has_raced = threading.Event()

    def run_competing_writer(request):
        if (
            request.method == "PUT"
            and request.path.endswith(MANIFEST_KEY)
            and not has_raced.is_set()
        ):
            has_raced.set()
            s3.put("lake/second.csv", make_csv(8, "second"))
            workspace.run("index", env=make_isolated_env(workspace, "b"))

    s3.pop_downloaded_keys("lake")
    s3.proxy.intercept = run_competing_writer
    completed = workspace.run(*CORRELATE_ARGS, "--json")
    columns = {column["column"] for column in json.loads(completed.stdout)["columns"]}
    assert {"first", "second", "income"} <= columns
    assert "damaged" not in completed.stderr
    assert s3.pop_downloaded_keys("lake") == ["first.csv", "second.csv"]


def test_concurrent_writers_produce_consistent_index(workspace, s3):
    write_tables(workspace)
    expected = workspace.run_json(*CORRELATE_ARGS)
    workspace.lake, workspace.index = s3.upload(workspace.lake), s3.get_url("index")
    command = workspace.build_command(*CORRELATE_ARGS, "--json")
    writers = [
        subprocess.Popen(
            command,
            cwd=workspace.root,
            stdout=subprocess.PIPE,
            env=make_isolated_env(workspace, name),
        )
        for name in "abcd"
    ]
    assert [json.loads(writer.communicate()[0]) for writer in writers] == [expected] * 4

    s3.pop_downloaded_keys("lake")
    reader_env = make_isolated_env(workspace, "e") | {"AWS_ACCESS_KEY_ID": READER_KEY}
    assert json.loads(workspace.run(*CORRELATE_ARGS, "--json", env=reader_env).stdout) == expected
    assert s3.pop_downloaded_keys("lake") == []


def test_reader_retries_if_writer_deletes_its_segment(workspace, s3):
    write_tables(workspace)
    workspace.lake, workspace.index = s3.get_url("lake"), s3.get_url("index")
    s3.put("lake/a.csv", make_csv(1, "before"))
    workspace.run("index", env=make_isolated_env(workspace, "b"))
    [deleted_segment] = (name for name in s3.list_keys("index") if name != MANIFEST_KEY)
    lock = threading.Lock()

    def replace_table(request):
        if request.method == "GET" and request.path.endswith(deleted_segment):
            with lock:
                s3.put("lake/a.csv", make_csv(1, "after"))
                workspace.run("index", env=make_isolated_env(workspace, "b"))

    s3.proxy.intercept = replace_table
    assert workspace.run_json(*CORRELATE_ARGS)["columns"][0]["column"] == "after"
    assert len(s3.list_keys("index")) == 2


@pytest.mark.parametrize("corruption", ["remove", "overwrite", "truncate", "manifest"])
def test_corrupt_s3_index_is_rebuilt(workspace, s3, corruption):
    write_tables(workspace)
    workspace.index = s3.get_url("index")
    expected = workspace.run_json(*CORRELATE_ARGS)
    name = (
        MANIFEST_KEY
        if corruption == "manifest"
        else next(n for n in s3.list_keys("index") if "-segment" in n)
    )
    original = s3.get(name)
    if corruption == "remove":
        s3.delete(name)
    else:
        s3.put(
            name,
            original[:100]
            if corruption == "truncate"
            else bytes(len(original) - 200) + original[-200:],
        )

    for machine in "bc":
        completed = workspace.run(
            *CORRELATE_ARGS, "--json", env=make_isolated_env(workspace, machine)
        )
        assert json.loads(completed.stdout) == expected
    assert "damaged" not in completed.stderr


def test_prefetch_is_bounded_and_stale_temporary_files_are_removed(workspace, s3, monkeypatch):
    temp_directory = workspace.root / "scratch"
    temp_directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(temp_directory))
    for i in range(150):
        workspace.write(f"lake/{i}.csv", f"name,n\nash,{i}\nelm,2\n")
    workspace.lake = s3.upload(workspace.lake)
    killed = threading.Event()

    def block_download(request):
        if request.path.endswith("/100.csv"):  # the first of the largest
            killed.wait()

    s3.proxy.intercept = block_download
    with subprocess.Popen(workspace.build_command("index", "--threads", 1)) as build:
        while len(list(temp_directory.iterdir())) < 65 and build.poll() is None:
            time.sleep(0.05)
        time.sleep(0.3)
        build.kill()
    killed.set()
    assert len(list(temp_directory.iterdir())) == 65  # the blocked download and 64 prefetched

    for directory in temp_directory.iterdir():
        os.utime(directory, (0, 0))
    assert workspace.run_json("index")["tables"] == 150
    assert list(temp_directory.iterdir()) == []
