"""A multi-process Dask cluster on loopback returns exactly the results of a local run."""

import logging
import os
import pickle
import signal
import socket
import sys
import threading
from pathlib import Path

import dask
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from s3_server import set_aws_environment
from sklearn.base import clone

import lakelift


@pytest.fixture(scope="module")
def client(build_directory, s3_endpoint, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        set_aws_environment(s3_endpoint, patch)
        patch.setenv("XDG_CACHE_HOME", str(tmp_path_factory.mktemp("workers")))
        patch.setenv("PYTHONPATH", str(build_directory / "wheel" / "platlib"))
        with (
            dask.config.set({"distributed.deploy.lost-worker-timeout": "5m"}),  # allows a restart
            LocalCluster(
                n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
            ) as cluster,
            Client(cluster, set_as_default=False) as dask_client,
        ):
            yield dask_client


@pytest.fixture
def shops(workspace):
    """Write a lake and return a table whose sales depend on four of the lake's tables.

    They join by name, through a lookup table, by coordinates and by month. One more table leaks
    the target, and the rest are noise.
    """
    rng = np.random.default_rng(1)
    row_count = 300
    lake = workspace / "lake"
    lake.mkdir()
    towns = [f"Town {a}{b}ville" for a in "ABCDEFGHIJKLMNOPQRST" for b in "abcdefghijklmno"]
    codes = [f"T-{7 * i:04}" for i in range(row_count)]
    coordinates = {
        "latitude": rng.uniform(40, 50, row_count),
        "longitude": rng.uniform(0, 10, row_count),
    }
    months = pd.period_range("2020-01", periods=36, freq="M").astype(str)
    month = rng.integers(0, 36, row_count)
    size, wealth, rain = rng.normal(size=(3, row_count))
    prices = rng.normal(size=36)
    sales = size + wealth + rain + prices[month] + rng.normal(0, 0.3, row_count)

    tables = {
        "size": {"town": towns, "size": size},
        "codes": {"town": towns, "code": codes},
        "wealth": {"code": codes, "wealth": wealth},
        "weather": coordinates | {"rain": rain},
        "prices": {"month": months, "price": prices},
        "export": {"town": towns, "turnover": 3 * sales},
    }
    for i in range(40):
        key = {"code": codes} if i % 2 else {"town": towns}
        tables[f"noise{i}"] = key | {f"x{k}": rng.normal(size=row_count) for k in range(60)}
    for name, columns in tables.items():
        pd.DataFrame(columns).round(3).to_csv(lake / f"{name}.csv", index=False)
    (lake / "copy.csv").write_bytes((lake / "size.csv").read_bytes())

    table = pd.DataFrame(
        {"town": towns, **coordinates, "month": months[month], "sales": sales}
    ).round(3)
    table.to_csv("shops.csv", index=False)
    return table


def run_all_queries(lake, table):
    result = lake.discover(table, "sales")
    return {
        "joins": lake.joins(table, top=100).to_dict(),
        "correlate": lake.correlate(table, key="town", target="sales", tables=9).to_dict(),
        "discover": result.to_dict(),
        "recipe": result.recipe.to_dict(),
        "table": result.table.to_csv(),
    }


def test_results_match_local_run(client, shops):
    expected = run_all_queries(lakelift.Lake("lake"), shops)
    used_tables = {column["table"] for column in expected["discover"]["columns"]}
    assert used_tables >= {"wealth.csv", "weather.csv", "prices.csv"}
    assert "export.csv" in {suspect["table"] for suspect in expected["discover"]["suspects"]}

    assert run_all_queries(lakelift.Lake("lake", index="shared", client=client), shops) == expected
    assert len(list(Path("shared").glob("*segment"))) > 1


def test_results_match_local_run_with_lake_and_index_in_s3(client, shops, s3):
    Path("lake/wealth.csv").rename("lake/revenu médian.csv")
    Path("lake/many small").mkdir()
    for i in range(1000):
        Path(f"lake/many small/año {i}.csv").write_text(f"key,value\nk{i},1\n")
    remote = lakelift.Lake(s3.upload("lake"), index=s3.get_url("index"), client=client)
    assert run_all_queries(remote, shops) == run_all_queries(lakelift.Lake("lake"), shops)
    assert s3.pop_downloaded_keys("lake") == []  # only this process uses the proxy


@pytest.mark.parametrize(
    "options",
    [
        {"key": "town", "exclude": ["noise1*", "copy*"], "reject": "size.csv:size"},
        {"time": "month", "allow": "export.csv"},
        {"strategy": "metam", "max_queries": 30},
    ],
    ids=lambda options: next(iter(options)),
)
def test_options_apply_on_workers(client, shops, options):
    result = lakelift.Lake("lake", client=client).discover(shops, "sales", **options)
    assert result.to_dict() == lakelift.Lake("lake").discover(shops, "sales", **options).to_dict()


def test_join_path_across_shards_is_found(client, workspace):
    Path("lake").mkdir()
    names, codes = [f"Place {i}x" for i in range(50)], [f"C-{3 * i}" for i in range(50)]
    lake = lakelift.Lake("lake", client=client)
    pd.DataFrame({"name": names, "code": codes}).to_csv("lake/codes.csv", index=False)
    lake.index()
    pd.DataFrame({"code": codes, "area": np.arange(50) / 7}).to_csv("lake/area.csv", index=False)
    joins = lake.joins(pd.DataFrame({"name": names})).to_dict()["joins"]
    assert {join["table"]: join["overlap"] for join in joins} == {"codes.csv": 50, "area.csv": 50}


@pytest.mark.parametrize("task", ["handle_message", "send_message"], ids=["indexing", "searching"])
def test_killed_worker_does_not_change_result(client, shops, task):
    def install_crash(dask_worker):
        from lakelift import _tasks

        calls, original_task = [], getattr(_tasks, task)

        def run_task_then_crash(*arguments):
            calls.append(original_task(*arguments))
            if len(calls) == {"handle_message": 1, "send_message": 20}[task]:
                os.kill(os.getpid(), signal.SIGKILL)
            return calls[-1]

        setattr(_tasks, task, run_task_then_crash)
        return os.getpid()

    client.wait_for_workers(2, timeout=300)
    [killed_pid] = client.run(install_crash, workers=[min(client.nthreads())]).values()
    result = lakelift.Lake("lake", index="shared", client=client).discover(shops, "sales")
    client.wait_for_workers(2, timeout=300)
    assert killed_pid not in client.run(os.getpid).values()
    assert result.to_dict() == lakelift.Lake("lake").discover(shops, "sales").to_dict()


def test_candidates_are_not_transferred_from_workers(client, shops, caplog):
    lake = lakelift.Lake("lake", client=client)
    lake.index()
    with caplog.at_level(logging.INFO, "lakelift"):
        result = lake.discover(shops, "sales", key="town")
    [transferred_bytes] = caplog.records[-1].args
    cell_count = result.to_dict()["candidates"] * len(shops)
    assert 0 < transferred_bytes < cell_count


def test_batched_goals_run_on_workers(client, lake, homes, workspace):
    def goal(frame):
        (workspace / f"ran-in-{os.getpid()}").touch()
        return frame.get("income", frame["area"]).corr(frame["price"])

    command = "touch ran-in-$PPID; head -1 <$1 | grep -c income; : "
    for options in ({"goal": goal, "batch": 3}, {"command": command}):
        result = lakelift.Lake("open-data", client=client).discover(homes, **options).to_dict()
        worker_pids = {int(marker.name.split("-")[-1]) for marker in workspace.glob("ran-in-*")}
        assert worker_pids == set(client.run(os.getpid).values())
        assert [column["column"] for column in result["columns"]] == ["income"]
        assert result == lake.discover(homes, **options).to_dict()
        for marker in workspace.glob("ran-in-*"):
            marker.unlink()


def test_unpicklable_goal_is_reported(client, homes, workspace, monkeypatch):
    (workspace / "only_here.py").write_text("def goal(frame):\n    return 0\n")
    monkeypatch.syspath_prepend(workspace)
    lake, lock = lakelift.Lake("open-data", client=client), threading.Lock()
    for goal, cause in (
        (__import__("only_here").goal, "only_here"),
        (lambda _: lock.locked(), "lock"),
    ):
        assert lake.discover(homes, goal=goal).to_dict()["columns"] == []
        with pytest.raises(lakelift.InputError, match=f"cannot be sent to the workers: .*{cause}"):
            lake.discover(homes, goal=goal, batch=2)


def test_clone_keeps_client_and_pickle_drops_it(client, workspace):
    lake = lakelift.Lake("open-data", client=client)
    assert clone(lakelift.Augmenter(lake)).lake is lake
    assert pickle.loads(pickle.dumps(lake)).index().to_dict()["tables"] == 3


@pytest.fixture
def dask_script(workspace, monkeypatch):
    """Install the lakelift-dask script as pip would."""
    path = workspace / "bin" / "lakelift-dask"
    path.parent.mkdir()
    path.write_text(f"#!{sys.executable}\nfrom lakelift._program import main\nexit(main())\n")
    path.chmod(0o755)
    monkeypatch.setenv("PATH", str(path.parent), prepend=os.pathsep)


def test_cli_runs_with_scheduler(client, run_cli, dask_script):
    args = ("discover", "homes.csv", "--target", "price")
    assert run_cli(*args, "--scheduler", client.scheduler.address) == run_cli(*args)
    assert "no such column" in run_cli(*args[:3], "cost", "--scheduler", client.scheduler.address)


def test_cli_reports_missing_dask_script(run_cli, build_directory, monkeypatch):
    monkeypatch.setenv("PATH", str(build_directory))
    assert "needs the Python package" in run_cli("joins", "homes.csv", "--scheduler", "127.0.0.1:1")


def test_unresponsive_scheduler_is_reported(workspace, monkeypatch):
    monkeypatch.setattr("lakelift._dask._RESPONSE_TIMEOUT_SECONDS", 0.3)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
        with pytest.raises(lakelift.InputError, match=f"no Dask scheduler answers at {address}"):
            lakelift.Lake("open-data", scheduler=address).index()


def test_stopped_scheduler_is_reported(homes):
    cluster_options = {
        "processes": False,
        "protocol": "tcp",
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
    }
    short_timeout = dask.config.set({"distributed.comm.timeouts.connect": "1s"})
    with (
        short_timeout,
        LocalCluster(n_workers=1, **cluster_options) as cluster,
        Client(cluster, timeout=1) as client,
    ):

        def stop_scheduler(_):
            client.sync(cluster.scheduler.close)
            return 0

        with pytest.raises(
            RuntimeError, match=f"scheduler at {client.scheduler.address} has stopped"
        ):
            lakelift.Lake("open-data", client=client).discover(homes, goal=stop_scheduler)
