"""Lake's methods return the same results as the CLI, and follow Python's conventions."""

import inspect
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import lakelift


@pytest.mark.parametrize("command", ["discover", "correlate", "joins"])
def test_keywords_match_cli_flags(workspace, command):
    help_text = subprocess.check_output(["lakelift", command, "--help"], text=True)
    flags = set(re.findall(r"^\s+(?:-\w,\s+)?--([a-z-]+)", help_text, re.MULTILINE))
    keywords = set(inspect.signature(getattr(lakelift.Lake, command)).parameters)

    python_only = {"self", "table", "estimator", "profiles"}
    assert {k.replace("_", "-") for k in keywords - python_only} == flags - {"help", "json", "lake"}


@pytest.mark.parametrize(
    ("command", "keywords", "flags"),
    [
        ("joins", {"top": 2}, "--top 2"),
        ("correlate", {"key": "zip", "target": "price"}, "--key zip --target price"),
        ("discover", {"target": "price"}, "--target price"),
        (
            "discover",
            {"target": "price", "group": "city", "exclude": ["[s]*", "rain*"], "until": -0.5},
            "--target price --group city --exclude [s]* --exclude rain* --until=-0.5",
        ),
    ],
)
def test_results_match_cli(lake, homes, run_cli, command, keywords, flags):
    expected = run_cli(command, "homes.csv", *flags.split())
    assert getattr(lake, command)(homes, **keywords).to_dict() == expected
    assert getattr(lake, command)("homes.csv", **keywords).to_dict() == expected


def test_table_recipe_and_output_files_match_cli(lake, homes, run_cli):
    result = lake.discover(homes, "price", output="python.csv", recipe="python.json")
    run_cli("discover", "homes.csv", "--target", "price", "--output", "o.csv", "--recipe", "r.json")
    expected = pd.read_csv("o.csv", dtype={"zip": str})

    assert list(expected.columns[4:]) == ["income", "rating"]
    pd.testing.assert_frame_equal(result.table, expected)
    pd.testing.assert_frame_equal(
        pd.read_csv("python.csv", dtype={"zip": str}), expected, check_dtype=False
    )
    result.recipe.save("saved.json")
    assert {Path(f"{name}.json").read_text() for name in ("python", "saved")} == {
        Path("r.json").read_text()
    }
    pd.testing.assert_frame_equal(lake.load_recipe("r.json").apply(homes[5:6]), expected[5:6])
    assert lake.apply("r.json", "homes.csv").table["income"].to_pylist() == list(expected["income"])
    assert "income" in repr(result)


def test_report_and_sql_match_cli(lake, homes, run_cli):
    result = lake.discover("homes.csv", "price", report="page.html", recipe="r.json")
    assert result.to_html() == Path("page.html").read_text()
    fragment = lake.discover(homes, "price")._repr_html_()
    assert "census/income.csv" in fragment
    assert "<html" not in fragment

    run_cli("sql", "r.json", "--table", "my_table", "--output", "r.sql")
    assert result.recipe.to_sql("my_table") == Path("r.sql").read_text()


def test_entities_accepts_frame(lake, homes):
    towns = pd.DataFrame({"name": homes["city"].unique(), "id": range(40)})
    towns.to_csv("towns.csv", index=False)
    linking = {"goal": "linking", "link": "city", "entity_name": "name", "entity_id": "id"}
    from_frame, from_file = (
        lake.discover(homes, entities=entities, **linking) for entities in (towns, "towns.csv")
    )
    pd.testing.assert_frame_equal(from_frame.table, from_file.table)


def test_results_pickle_after_working_directory_changes(workspace, homes):
    result = lakelift.Lake("open-data", progress=lambda *_: None).discover(homes, "price")
    os.chdir("/")
    unpickled = pickle.loads(pickle.dumps(result))
    assert (unpickled.to_dict(), unpickled.to_html()) == (result.to_dict(), result.to_html())
    pd.testing.assert_frame_equal(unpickled.recipe.apply(homes), unpickled.table)


@pytest.mark.parametrize(
    ("keywords", "flags"),
    [
        ({"target": "prize"}, "--target prize"),
        ({"target": "price", "max_columns": 0}, "--target price --max-columns 0"),
        ({"target": "price", "task": "guess"}, "--target price --task guess"),
        ({"target": "price", "lag": "3d"}, "--target price --lag 3d"),
    ],
)
def test_error_messages_match_cli(lake, homes, run_cli, keywords, flags):
    with pytest.raises(lakelift.InputError) as raised:
        lake.discover(homes, **keywords)
    expected = run_cli("discover", "homes.csv", *flags.split()).replace("homes.csv", "the table")
    assert f"error: {raised.value}\n" == expected


def test_invalid_calls_raise_standard_exceptions(lake, homes):
    with pytest.raises(ValueError, match="cannot open the lake"):
        lakelift.Lake(os.fsdecode(b"no\xffwhere"))
    with pytest.raises(TypeError, match="max_colums"):
        lake.discover(homes, "price", max_colums=2)
    with pytest.raises(TypeError, match="not Series"):
        lake.joins(homes["zip"])
    with pytest.raises(lakelift.InputError, match="inside the lake"):
        lake.discover(homes, "price", output="open-data/wider.csv")
    with pytest.raises(lakelift.InputError, match="no columns"):
        lake.joins(pd.DataFrame())


def test_key_column_names_may_contain_commas(lake, homes):
    homes[["zip", "city"]].assign(x=homes["price"]).to_csv("open-data/both.csv", index=False)
    result = lake.joins(homes.rename(columns={"zip": "zip,5"}), key=["zip,5", "city"])
    assert result.to_dict()["joins"][0]["left"] == ["zip,5", "city"]


def test_column_names_are_not_parsed_as_flags_or_lists(lake, homes):
    frame = homes.set_axis(["zip", "[a,b]", "--help", "-y"], axis=1)
    result = lake.discover(frame, "-y", ignore=["[a,b]", "--help"])
    assert result.to_dict()["holdout"]["before"] < 0.01


def test_notices_are_logged_and_skipped_files_listed(lake, homes, caplog):
    Path("open-data/empty.csv").touch()
    lake.joins(homes)
    assert caplog.messages == ["skipped empty.csv: empty file"]
    assert lake.index().to_dict()["skipped"] == [{"path": "empty.csv", "reason": "empty file"}]
    assert lake.inspect("rain.csv").to_dict()["tables"][0]["rows"] == 400


def test_calls_release_gil(lake):
    """The library can finish reading this FIFO only if a Python thread writes to it."""
    os.mkfifo("pipe.csv")
    writer = threading.Thread(
        target=lambda: Path("pipe.csv").write_text(Path("homes.csv").read_text())
    )
    writer.start()
    assert len(lake.joins("pipe.csv").to_dict()["joins"]) == 3
    writer.join()


@contextmanager
def expect_interrupt_while_reading(pipe, text):
    """Expect KeyboardInterrupt from a body that reads `pipe`, which gets `text` after SIGINT."""
    os.mkfifo(pipe)

    def interrupt_then_write():
        with Path(pipe).open("w") as writer:
            signal.raise_signal(signal.SIGINT)
            signal_received.wait()
            time.sleep(0.1)  # for the exception to reach the library
            writer.write(text)

    def handle_sigint(*_):
        signal_received.set()
        raise KeyboardInterrupt

    signal_received, previous_handler = (
        threading.Event(),
        signal.signal(signal.SIGINT, handle_sigint),
    )
    threading.Thread(target=interrupt_then_write).start()
    with pytest.raises(KeyboardInterrupt):
        yield
    signal.signal(signal.SIGINT, previous_handler)


@pytest.mark.parametrize("command", ["discover", "correlate"])
def test_ctrl_c_raises_and_writes_nothing(lake, homes, command):
    lake.index()
    with expect_interrupt_while_reading("pipe.csv", homes.to_csv(index=False)):
        getattr(lake, command)("pipe.csv", key="zip", target="price", output="wider.csv")
    assert not Path("wider.csv").exists()
    assert lake.discover(homes, "price").to_dict()["columns"]


def test_ctrl_c_cancels_apply_before_next_step(lake, homes):
    recipe = lake.discover(homes, "price", max_columns=1).recipe
    # The next step would raise InputError for this file.
    Path("open-data/census/income.csv").unlink()
    with expect_interrupt_while_reading("pipe.csv", homes.to_csv(index=False)):
        lake.apply(recipe, "pipe.csv")


def test_apply_aligns_rows_across_chunks(lake, homes):
    recipe = lake.discover(homes, "price").recipe
    rows = np.random.default_rng(0).integers(0, len(homes), 140_000)
    pd.testing.assert_frame_equal(recipe.apply(homes.iloc[rows]), recipe.apply(homes).iloc[rows])


def test_apply_reports_swapped_arguments(lake, homes):
    with pytest.raises(TypeError, match="recipe first"):
        lake.apply(homes, "recipe.json")


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_discover_runs_in_forked_process(lake, homes):
    result = lake.discover(homes, "price")
    with multiprocessing.get_context("fork").Pool(1) as pool:
        child_result = pool.apply_async(lake.discover, (homes, "price")).get(timeout=60)
    assert child_result.to_dict() == result.to_dict()


def test_unions_append_rows(lake):
    x, z = np.random.default_rng(0).uniform(0, 1, (2, 600)).round(5)
    rows = pd.DataFrame({"x": x, "z": z, "y": (np.sin(9 * x) + np.cos(8 * z)).round(5)})
    rows[60:].to_csv("open-data/more.csv", index=False)
    extended = lake.discover(rows[:60], "y", unions=True).table

    pd.testing.assert_frame_equal(extended[:60].drop(columns="row_source"), rows[:60])
    assert set(extended["row_source"][60:]) == {"more.csv"}
