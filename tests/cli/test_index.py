"""Incremental index refresh: lake changes are detected, and unchanged files are not read."""

import os
import shutil

import pytest

ROW_COUNT = 40
ASCENDING, DESCENDING = range(10, 10 + ROW_COUNT), range(9 + ROW_COUNT, 9, -1)


def make_csv(column, values):
    return f"code,{column}\n" + "".join(f"k{i}x,{value}.5\n" for i, value in enumerate(values))


def get_coefficients(workspace, *flags):
    workspace.write("input.csv", make_csv("y", ASCENDING))
    result = workspace.run_json(
        "correlate", "input.csv", "--key", "code", "--target", "y", "--top", 99, *flags
    )
    return {column["table"]: round(column["coefficient"], 9) for column in result["columns"]}


def refresh_index(workspace, *flags):
    result = workspace.run_json("index", *flags)
    return result["tables"], result["files_read"]


def list_segments(workspace):
    return list(workspace.index.glob("*.lakelift-segment"))


def test_only_new_and_changed_files_are_read(workspace):
    for name in "abc":
        workspace.write(f"lake/{name}.csv", make_csv(name, ASCENDING))
    workspace.write("lake/empty.csv", "")
    assert refresh_index(workspace) == (3, 4)
    assert refresh_index(workspace) == (3, 0)

    workspace.write("lake/b.csv", make_csv("b", DESCENDING))
    workspace.write("lake/d.csv", make_csv("d", DESCENDING))
    (workspace.lake / "a.csv").touch()
    (workspace.lake / "c.csv").rename(workspace.lake / "moved.csv")
    assert refresh_index(workspace) == (4, 2)
    assert get_coefficients(workspace) == {"a.csv": 1, "b.csv": -1, "d.csv": -1, "moved.csv": 1}


def test_edit_preserving_size_and_mtime_is_detected(workspace):
    path = workspace.write("lake/a.csv", make_csv("a", ASCENDING))
    original_stat = path.stat()
    for values, expected in [(ASCENDING, 1), (DESCENDING, -1), (ASCENDING, 1)]:
        with path.open("r+") as file:
            file.write(make_csv("a", values))
        os.utime(path, ns=(original_stat.st_atime_ns, original_stat.st_mtime_ns))
        assert path.stat().st_size == original_stat.st_size
        assert get_coefficients(workspace) == {"a.csv": expected}


def test_deleted_files_are_removed_from_segments(workspace):
    for name in "abcdef":
        workspace.write(f"lake/{name}.csv", make_csv(f"secret_{name}", ASCENDING))
    refresh_index(workspace)
    for name in "abcde":
        (workspace.lake / f"{name}.csv").unlink()
    assert refresh_index(workspace) == (1, 0)
    assert get_coefficients(workspace) == {"f.csv": 1}
    assert [path.read_bytes().count(b"secret_") for path in list_segments(workspace)] == [1]

    (workspace.lake / "f.csv").unlink()
    assert refresh_index(workspace) == (0, 0)
    assert list_segments(workspace) == []


def test_repeated_refreshes_compact_segments(workspace):
    for i in range(14):
        workspace.write(f"lake/{i}.csv", make_csv(f"c{i}", DESCENDING if i % 2 else ASCENDING))
        assert refresh_index(workspace) == (i + 1, 1)
        assert len(list_segments(workspace)) <= 9
    assert get_coefficients(workspace) == {f"{i}.csv": -1 if i % 2 else 1 for i in range(14)}


def test_identical_files_are_deduplicated(workspace):
    for name in "abc":
        workspace.write(f"lake/{name}.csv", make_csv("v", ASCENDING))
    assert refresh_index(workspace) == (3, 1)
    assert get_coefficients(workspace) == {"a.csv": 1}
    assert get_coefficients(workspace, "--exclude", "a.csv") == {"b.csv": 1}

    workspace.write("lake/a.csv", make_csv("v", DESCENDING))
    (workspace.lake / "b.csv").unlink()
    assert get_coefficients(workspace) == {"a.csv": -1, "c.csv": 1}


def test_encoding_change_rereads_only_non_utf8_files(workspace):
    workspace.write("lake/plain.csv", make_csv("a", ASCENDING))
    workspace.write("lake/old.csv", make_csv("größe", DESCENDING).encode("latin-1"))
    assert refresh_index(workspace) == (1, 2)
    assert refresh_index(workspace, "--encoding", "latin-1") == (2, 1)
    assert refresh_index(workspace, "--encoding", "latin-1") == (2, 0)
    assert refresh_index(workspace)[0] == 1


def test_reused_index_directory_does_not_mix_lakes(workspace):
    first_path = workspace.write("lake/a.csv", make_csv("a", ASCENDING))
    shutil.copystat(first_path, workspace.write("other/a.csv", make_csv("a", DESCENDING)))
    assert get_coefficients(workspace) == {"a.csv": 1}
    workspace.lake = workspace.root / "other"
    assert get_coefficients(workspace) == {"a.csv": -1}


def test_chunked_read_matches_single_chunk_read(workspace):
    rows = (
        f"k{i % ROW_COUNT}x,{i % ROW_COUNT + i % 7 * 3}.5,{'filler' * 30}\n" for i in range(40_000)
    )
    workspace.write("lake/big.csv", "code,v,note\n" + "".join(rows))
    chunked = get_coefficients(workspace, "--memory", "64MB")
    shutil.rmtree(workspace.index)
    assert chunked == get_coefficients(workspace, "--memory", "4GB") == {"big.csv": 1}


def test_keys_match_after_late_row_changes_column_type(workspace):
    rows = "".join(
        f"{100 + i % ROW_COUNT},{i % ROW_COUNT}.5,{'filler' * 30}\n" for i in range(40_000)
    )
    workspace.write("lake/big.csv", f"code,v,note\n{rows}k0x,1,\nk1x,2,\nk2x,3,\n")
    assert get_coefficients(workspace, "--memory", "64MB", "--min-match", 0) == {"big.csv": 1}


def test_unrelated_files_in_index_directory_are_preserved(workspace):
    workspace.write("lake/a.csv", make_csv("a", ASCENDING))
    unrelated_files = [
        workspace.write(f"index/{name}", "unrelated")
        for name in ("manifest", ".lakelift-pending-1.csv")
    ]
    refresh_index(workspace)
    assert [path.read_text() for path in unrelated_files] == ["unrelated", "unrelated"]


@pytest.mark.parametrize(
    ("directory", "expected_error"),
    [("lake/index", "inside the lake"), ("input.csv/x", "cannot write the index")],
)
def test_invalid_index_directory_is_rejected(workspace, directory, expected_error):
    workspace.write("lake/a.csv", make_csv("a", ASCENDING))
    workspace.write("input.csv", "")
    workspace.index = workspace.root / directory
    message = workspace.expect_error("index")
    assert expected_error in message
    assert "try: --index" in message
    assert list(workspace.lake.iterdir()) == [workspace.lake / "a.csv"]
