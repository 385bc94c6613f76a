"""Automatic index recovery after killed processes, corrupt files and concurrent access."""

import fcntl
import json
import os
import resource
import subprocess
import time

import pytest

TABLE_COUNT = 8
CORRELATE_ARGS = ("correlate", "input.csv", "--key", "code", "--target", "y")


def make_csv(column, sign):
    return f"code,{column}\n" + "".join(f"k{i}x,{sign * i}.5\n" for i in range(1, 500))


def write_tables(workspace, sign, table_indices=range(TABLE_COUNT)):
    """Atomically replace each table in `table_indices` with one whose coefficient is `sign`."""
    for i in table_indices:
        workspace.write("next.csv", make_csv(f"c{i}", sign)).rename(workspace.lake / f"{i}.csv")


def get_signs(result):
    coefficients = {
        column["table"]: round(column["coefficient"], 9) for column in result["columns"]
    }
    return [coefficients.get(f"{i}.csv") for i in range(TABLE_COUNT)]


def start_process(workspace, *args):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(
        workspace.build_command(*args, "--json"), cwd=workspace.root, text=True, **pipes
    )


def wait_for_result(process):
    stdout, stderr = process.communicate()
    assert process.returncode == 0, stderr
    return json.loads(stdout)


def list_orphan_files(workspace):
    return list(workspace.index.glob(".*"))


@pytest.fixture
def indexed(workspace):
    workspace.write("input.csv", make_csv("y", 1))
    write_tables(workspace, 1)
    workspace.run("index")
    return workspace


def test_index_recovers_from_kill_at_each_refresh_step(indexed):
    # Each step changes the directory listing: segment write, manifest write, compaction, cleanup.
    for step_count in range(1, 10):
        sign = (-1) ** step_count
        write_tables(indexed, sign, range(TABLE_COUNT // 2))
        listing = set(indexed.index.iterdir())
        process = start_process(indexed, "index")
        change_count = 0
        while change_count < step_count and process.poll() is None:
            previous_listing, listing = listing, set(indexed.index.iterdir())
            change_count += listing != previous_listing
        process.kill()
        process.communicate()
        assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [sign] * (TABLE_COUNT // 2) + [1] * (
            TABLE_COUNT // 2
        )
        assert list_orphan_files(indexed) == []


def test_killed_build_reuses_valid_segments(workspace):
    # With the minimum memory budget, a few of these tables fill a segment.
    table_count = 36
    rows = "".join(f"k{i}x,a{i},b{i},c{i},{i}.5\n" for i in range(1, 20_000))
    for i in range(table_count):
        workspace.write(f"lake/{i}.csv", f"code,a,b,c,v{i:02}\n{rows}")
    workspace.write("input.csv", make_csv("y", 1))
    process = start_process(workspace, "index", "--memory", "64MB")
    while len(list(workspace.index.glob("[!.]*.lakelift-segment"))) < 2:
        assert process.poll() is None
        time.sleep(0.001)
    process.kill()
    process.communicate()
    assert not (workspace.index / "index.lakelift-manifest").exists()

    finished_segments = list(workspace.index.glob("[!.]*.lakelift-segment"))
    tables_by_segment = {
        path: {i for i in range(table_count) if b"\0%d.csv" % i in path.read_bytes()}
        for path in finished_segments
    }
    corrupt_segment = next(path for path in finished_segments if 0 not in tables_by_segment[path])
    os.truncate(corrupt_segment, 1000)
    write_tables(workspace, -1, [0])
    (workspace.lake / "1.csv").unlink()
    reusable_tables = (
        set().union(*tables_by_segment.values()) - tables_by_segment[corrupt_segment] - {0, 1}
    )
    assert reusable_tables
    assert workspace.run_json("index")["files_read"] == table_count - 1 - len(reusable_tables)
    columns = workspace.run_json(*CORRELATE_ARGS, "--top", 999)["columns"]
    assert {c["table"]: round(c["coefficient"], 9) for c in columns if c["value"] is None} == {
        "0.csv": -1,
        **{f"{i}.csv": 1 for i in range(2, table_count)},
    }
    assert list_orphan_files(workspace) == []


def test_missing_manifest_is_rebuilt_without_reading_lake(indexed):
    (indexed.index / "index.lakelift-manifest").unlink()
    assert indexed.run_json("index")["files_read"] == 0
    assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [1] * TABLE_COUNT


def test_current_index_is_read_without_lock_but_still_cleaned_and_refreshed(indexed):
    time.sleep(3.1)  # until the mtimes are old enough for the index to trust them
    indexed.run("index")
    with (indexed.index / "index.lakelift-lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert indexed.run(*CORRELATE_ARGS, timeout=30).stderr == ""

    orphan_files = [
        indexed.write(f"index/{name}.lakelift-segment", "x") for name in (".pending", "0" * 16)
    ]
    assert indexed.run_json("index")["files_read"] == 0
    assert not any(path.exists() for path in orphan_files)

    path = indexed.lake / "0.csv"
    original_stat = path.stat()
    path.write_text(make_csv("c9", 1))
    os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
    assert indexed.run_json("index")["files_read"] == 1


def zero_middle_third(path):
    data = path.read_bytes()
    third = len(data) // 3
    path.write_bytes(data[:third] + bytes(third) + data[2 * third :])


def increment_version(path):
    data = bytearray(path.read_bytes())
    data[-16] += 1
    path.write_bytes(data)


CORRUPTIONS = {
    "removed": lambda path: path.unlink(),
    "emptied": lambda path: os.truncate(path, 0),
    "halved": lambda path: os.truncate(path, path.stat().st_size // 2),
    "doubled": lambda path: path.write_bytes(path.read_bytes() * 2),
    "garbage": lambda path: path.write_bytes(b"\xff" * path.stat().st_size),
    "zeroed": zero_middle_third,
    "version": increment_version,
}


@pytest.mark.parametrize("file_type", ["segment", "manifest"])
def test_corrupt_index_file_is_rebuilt(indexed, file_type):
    for name, corrupt in CORRUPTIONS.items():
        (path,) = indexed.index.glob(f"*.lakelift-{file_type}")
        corrupt(path)
        assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [1] * TABLE_COUNT, name
        assert indexed.run_json("index")["files_read"] == 0, name


def test_query_detects_corruption_not_visible_in_mtimes(indexed):
    (segment,) = indexed.index.glob("*.lakelift-segment")
    zero_middle_third(segment)
    (indexed.index / "index.lakelift-manifest").touch()
    completed = indexed.run(*CORRELATE_ARGS, "--json")
    assert get_signs(json.loads(completed.stdout)) == [1] * TABLE_COUNT
    assert "the index is damaged" in completed.stderr


def test_only_overwritten_segment_is_rebuilt(indexed):
    (old,) = indexed.index.glob("*.lakelift-segment")
    write_tables(indexed, -1, [0])
    indexed.run("index")
    (new,) = set(indexed.index.glob("*.lakelift-segment")) - {old}
    new.write_bytes(old.read_bytes())
    assert indexed.run_json("index")["files_read"] == 1
    assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [-1] + [1] * (TABLE_COUNT - 1)


@pytest.mark.parametrize("max_file_size", [0, 20_000])
def test_full_disk_fails_instead_of_using_stale_index(indexed, max_file_size):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

    before = set(indexed.index.iterdir())
    write_tables(indexed, -1)
    completed = indexed.run(*CORRELATE_ARGS, expected_status=1, preexec_fn=limit_file_size)
    assert completed.stdout == ""
    assert "cannot write the index" in completed.stderr
    assert set(indexed.index.iterdir()) == before
    assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [-1] * TABLE_COUNT


def test_concurrent_builds_read_each_file_once(workspace):
    write_tables(workspace, 1)
    results = [
        wait_for_result(process)
        for process in [start_process(workspace, "index") for _ in range(5)]
    ]
    assert [result["tables"] for result in results] == [TABLE_COUNT] * 5
    assert sum(result["files_read"] for result in results) == TABLE_COUNT


def test_queries_are_correct_during_concurrent_refresh_and_compaction(indexed):
    half = TABLE_COUNT // 2
    processes = []
    for iteration in range(10):
        write_tables(indexed, (-1) ** iteration, range(half))
        processes.append(start_process(indexed, *CORRELATE_ARGS))
    for result in map(wait_for_result, processes):
        assert get_signs(result)[half:] == [1] * half
        assert set(get_signs(result)[:half]) <= {1, -1, None}  # None: changed during every read
    assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [-1] * half + [1] * half
    assert list_orphan_files(indexed) == []


def test_process_blocked_on_lock_prints_notice_and_sees_later_changes(indexed):
    write_tables(indexed, -1, [0])
    with (indexed.index / "index.lakelift-lock").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        process = start_process(indexed, *CORRELATE_ARGS)
        assert "waiting for another process" in process.stderr.readline()
        write_tables(indexed, -1)
    assert get_signs(wait_for_result(process)) == [-1] * TABLE_COUNT


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write anywhere")
def test_read_only_index_is_usable_until_a_file_changes(indexed):
    indexed.index.chmod(0o500)
    (indexed.lake / "0.csv").unlink()
    assert get_signs(indexed.run_json(*CORRELATE_ARGS)) == [None] + [1] * (TABLE_COUNT - 1)
    write_tables(indexed, -1, [0])
    assert "cannot write the index" in indexed.expect_error(*CORRELATE_ARGS)
    indexed.index.chmod(0o700)
