"""lakelift on a Dask cluster of single-threaded processes on loopback.

build    a cold index of LAKE with one worker and with two
traffic  the bytes that a discovery sends to and from workers, on generated lakes
answers  whether `joins`, `correlate` and `discover` give one machine's answers for TASKS on LAKE,
         with a worker killed in each build and each discovery
"""

import argparse
import logging
import os
import shutil
import signal
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import dask
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster, Worker
from harness import BUILD, MB, get_directory_size, print_table
from tasks import Task, load_tasks

sys.path.insert(0, str(BUILD / "wheel" / "platlib"))
import lakelift

ROW_COUNT = 400
COLUMN_COUNT = 10


@contextmanager
def start_cluster(worker_count: int) -> Iterator[Client]:
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        dask.config.set({"distributed.deploy.lost-worker-timeout": "5m"}),  # lets it restart
        LocalCluster(n_workers=worker_count, silence_logs=logging.ERROR, **settings) as cluster,
        Client(cluster) as client,
    ):
        yield client


def time_builds(lake: Path, temp_dir: Path) -> None:
    def measure_build_seconds(worker_count: int) -> float:
        times = []
        with start_cluster(worker_count) as client:
            for _ in range(4):
                shutil.rmtree(temp_dir / "index", ignore_errors=True)
                start = time.perf_counter()
                lakelift.Lake(lake, index=temp_dir / "index", client=client).index()
                times.append(time.perf_counter() - start)
        return statistics.median(times[1:])  # the first also loads the library

    one_worker_seconds, two_worker_seconds = measure_build_seconds(1), measure_build_seconds(2)
    print_table(
        ["Cold build", "One worker", "Two", "Speed-up"],
        [
            [
                f"{get_directory_size(lake) / MB:.0f} MB",
                f"{one_worker_seconds:.2f} s",
                f"{two_worker_seconds:.2f} s",
                f"{one_worker_seconds / two_worker_seconds:.2f}x",
            ]
        ],
    )


def add_tables(lake: Path, table_indices: range, keys: list[str]) -> None:
    for table_index in table_indices:
        digits = np.random.default_rng(table_index).integers(
            0, 10, (ROW_COUNT, COLUMN_COUNT), dtype=np.uint8
        )
        cells = np.full((ROW_COUNT, COLUMN_COUNT, 4), np.frombuffer(b",0.5", np.uint8))
        cells[:, :, 1] += digits
        rows = (key.encode() + row.tobytes() for key, row in zip(keys, cells, strict=True))
        header = ",".join(["code", *(f"x{i}" for i in range(COLUMN_COUNT))]).encode()
        (lake / f"{table_index}.csv").write_bytes(b"\n".join([header, *rows]))


class TrafficLogHandler(logging.Handler):
    """Records the transferred byte count that a call on a cluster logs."""

    transferred_bytes = 0

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.INFO:
            self.transferred_bytes = int(record.getMessage().split()[0])


def count_traffic(temp_dir: Path) -> None:
    lake = temp_dir / "generated"
    lake.mkdir()
    keys = [f"K-{7 * i}" for i in range(ROW_COUNT)]
    add_tables(lake, range(3), keys)
    target = sum(pd.read_csv(lake / f"{i}.csv")["x0"] for i in range(3))
    table = pd.DataFrame(
        {"code": keys, "y": target + np.random.default_rng(0).normal(size=ROW_COUNT)}
    )
    logging.getLogger("lakelift").addHandler(traffic := TrafficLogHandler())
    logging.getLogger("lakelift").setLevel(logging.INFO)

    def measure_transferred_mb(client: Client) -> str:
        dask_lake = lakelift.Lake(lake, index=temp_dir / "generated-index", client=client)
        dask_lake.index()
        dask_lake.discover(table, "y")
        return f"{traffic.transferred_bytes / MB:.1f}"

    def measure_rows(clients: list[Client]) -> Iterator[list[str]]:
        table_count = 3
        stages = (500, 0), (500, 4_500), (20_000, 4_500), (60_000, 4_500)
        for joinable_count, unjoinable_count in stages:
            total_count = joinable_count + unjoinable_count
            adds_unjoinable = joinable_count == 500 and unjoinable_count > 0
            new_keys = [f"Z{k}" for k in keys] if adds_unjoinable else keys
            add_tables(lake, range(table_count, total_count), new_keys)
            table_count = total_count
            time.sleep(3)  # otherwise the files are so recent that each job rehashes them
            size = f"{get_directory_size(lake) / MB:,.0f}"
            yield [
                f"{table_count:,}",
                f"{joinable_count:,}",
                size,
                *map(measure_transferred_mb, clients),
            ]

    with (
        start_cluster(4) as four_workers,
        start_cluster(2) as two_workers,
        start_cluster(1) as one_worker,
    ):
        header = ["Tables", "That join", "Lake, MB", "MB moved, 4 shares", "2", "1"]
        print_table(header, measure_rows([four_workers, two_workers, one_worker]), label_count=0)


@contextmanager
def kill_worker_during_job(client: Client, after_task_count: int) -> Iterator[None]:
    def schedule_kill(dask_worker: Worker) -> int:
        kill_threshold = dask_worker.state.executed_count + after_task_count

        def wait_and_kill() -> None:
            while dask_worker.state.executed_count < kill_threshold:
                time.sleep(0.005)
            os.kill(os.getpid(), signal.SIGKILL)

        threading.Thread(target=wait_and_kill, daemon=True).start()
        return os.getpid()

    client.wait_for_workers(2, timeout=300)
    [killed_pid] = client.run(schedule_kill, workers=[min(client.nthreads())]).values()
    yield
    client.wait_for_workers(2, timeout=300)
    if killed_pid in client.run(os.getpid).values():
        raise SystemExit("the job ended before its worker was killed")


def compare_results(lake: Path, tasks: Path, temp_dir: Path) -> None:
    def run_discover(queried_lake: lakelift.Lake, task: Task) -> dict[str, Any]:
        spec = {option: task.spec[option] for option in ("target", "group", "time", "exclude")}
        result = queried_lake.discover(task.table, task=task.spec["kind"], **spec)
        return result.to_dict() | {
            "recipe": result.recipe.to_dict(),
            "table": result.table.to_csv(),
        }

    def compare_task(
        task: Task, local_lake: lakelift.Lake, dask_lake: lakelift.Lake
    ) -> list[object]:
        joins = local_lake.joins(task.table, top=500).to_dict()
        keywords = {"key": joins["joins"][0]["left"], "target": task.target}
        matches: list[bool | None] = [joins == dask_lake.joins(task.table, top=500).to_dict()]
        try:
            top = local_lake.correlate(task.table, **keywords).to_dict()
            matches.append(top == dask_lake.correlate(task.table, **keywords).to_dict())
        except lakelift.InputError:  # a multiclass target has no ranks
            matches.append(None)
        start = time.perf_counter()
        result = run_discover(local_lake, task)
        middle = time.perf_counter()
        matches.append(result == run_discover(dask_lake, task))
        end = time.perf_counter()
        with kill_worker_during_job(client, after_task_count=24):
            matches.append(result == run_discover(dask_lake, task))
        statuses = [{True: "same", False: "DIFFERENT", None: ""}[is_match] for is_match in matches]
        return [task.name, *statuses, f"{middle - start:.1f}", f"{end - middle:.1f}"]

    with start_cluster(2) as client:
        local_lake = lakelift.Lake(lake, index=temp_dir / "alone")
        dask_lake = lakelift.Lake(lake, index=temp_dir / "spread", client=client)
        with kill_worker_during_job(client, after_task_count=2):
            table_count = dask_lake.index().to_dict()["tables"]
        local_count = local_lake.index().to_dict()["tables"]
        print(f"Tables: {table_count} on the cluster, {local_count} alone\n")
        print_table(
            ["Task", "joins", "correlate", "discover", "with a kill", "Seconds alone", "Spread"],
            (compare_task(task, local_lake, dask_lake) for task in load_tasks(tasks)),
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("lake", metavar="LAKE", type=Path)
    parser.add_argument("tasks", metavar="TASKS", type=Path)
    parser.add_argument("--only", choices=["build", "traffic", "answers"])
    options = parser.parse_args()
    logging.getLogger("lakelift").addHandler(logging.NullHandler())
    with tempfile.TemporaryDirectory() as directory:
        if options.only in (None, "build"):
            time_builds(options.lake, Path(directory))
        if options.only in (None, "traffic"):
            count_traffic(Path(directory))
        if options.only in (None, "answers"):
            compare_results(options.lake, options.tasks, Path(directory))


if __name__ == "__main__":
    main()
