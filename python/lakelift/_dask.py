"""Delivers the library's messages to its workers on a Dask cluster (docs/guide/clusters.md).

Dask schedules the tasks, and reruns those whose results are lost with a worker.
"""

import asyncio
import logging
import pickle
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING, Any

from lakelift import _native, _tasks
from lakelift._frames import Frame
from lakelift._hooks import Goal
from lakelift._native import InputError

if TYPE_CHECKING:
    from distributed import Client, Future

_RESPONSE_TIMEOUT_SECONDS = 5
_WORKER_TIMEOUT_SECONDS = 10


class DaskCluster:
    """Implements Cluster (include/lakelift/cluster.h) for the duration of one call."""

    def __init__(self, client: "Client") -> None:
        self._client = client
        self._thread_counts = _get_thread_counts(client)
        self._address = client.scheduler.address
        self._team: _Team | None = None
        self.bytes_transferred = 0

    def get_process_count(self) -> int:
        return len(self._thread_counts)

    def get_thread_count(self) -> int:
        return sum(self._thread_counts.values())

    def run(self, messages: Sequence[bytes]) -> list[bytes]:
        futures = self._submit_each(_tasks.handle_message, messages, _native.version)
        return self.gather_replies(messages, futures)

    def create_team(self, member_count: int) -> "_Team":
        self._team = _Team(self, sorted(self._thread_counts)[:member_count])
        return self._team

    def score_frames(self, goal: Goal, frames: Sequence[Frame]) -> list[float]:
        import cloudpickle

        try:
            pickled_goal = cloudpickle.dumps(goal)
        except (TypeError, pickle.PicklingError) as error:
            raise _tasks.make_goal_pickling_error(error) from None
        return self._gather(self._submit_each(_tasks.score_frame, frames, pickled_goal))

    def submit(self, *args: object, **options: object) -> "Future":
        with self._translate_scheduler_errors(), warnings.catch_warnings():
            # Dask advises scattering large arguments, but scattered data is lost with its worker.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(*args, pure=False, **options)

    def gather_replies(
        self, messages: Sequence[bytes], futures: Sequence["Future | bytes"]
    ) -> list[bytes]:
        replies = self._gather(futures)
        self.bytes_transferred += sum(map(len, [*messages, *replies]))
        return replies

    def close(self) -> None:
        """Release this call's state on the workers."""
        self._team = None
        logger = logging.getLogger("lakelift")
        logger.info("%d bytes transferred to and from workers", self.bytes_transferred)

    def _gather(self, futures: Sequence["Future | bytes"]) -> list[Any]:
        with self._translate_scheduler_errors():
            return list(self._client.gather(futures))

    @contextmanager
    def _translate_scheduler_errors(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if self._client.status == "running" and not isinstance(error, CancelledError):
                raise
            raise RuntimeError(
                f"the Dask scheduler at {self._address} has stopped, or has cancelled the tasks\n"
                "  try: again after it restarts; the finished part of an index is kept"
            ) from None

    def _submit_each(
        self, function: Callable[..., Any], items: Sequence[Any], *shared_args: object
    ) -> list["Future"]:
        return [self.submit(function, x, *shared_args, priority=-i) for i, x in enumerate(items)]


class _Team:
    """Implements Team. A member is a chain of tasks, one per message, that prefers one worker."""

    def __init__(self, cluster: DaskCluster, addresses: Sequence[str]) -> None:
        self._cluster = cluster
        self._addresses = addresses
        self._states: list[Future | _tasks.MemberState] = [
            _tasks.MemberState(_native.version) for _ in addresses
        ]

    def exchange(self, messages: Sequence[bytes]) -> list[bytes]:
        futures = [
            self._send_message(i, message) if message else b"" for i, message in enumerate(messages)
        ]
        return self._cluster.gather_replies(messages, futures)

    def _send_message(self, member: int, message: bytes) -> "Future":
        affinity = {"workers": [self._addresses[member]], "allow_other_workers": True}
        state = self._cluster.submit(_tasks.send_message, self._states[member], message, **affinity)
        self._states[member] = state
        return self._cluster.submit(_tasks.get_reply, state, **affinity)


@contextmanager
def open_cluster(client: "Client | None", scheduler: str) -> Iterator[DaskCluster | None]:
    """Yield the cluster at the address `scheduler`, or else that of `client`, or else None."""
    with ExitStack() as stack:
        if scheduler:
            client = stack.enter_context(_connect_client(scheduler))
        cluster = DaskCluster(client) if client is not None else None
        if cluster:
            stack.callback(cluster.close)
        yield cluster


def _connect_client(address: str) -> "Client":
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "a scheduler needs Dask\n  try: pip install '.[dask]' in a clone of lakelift"
        ) from None
    try:
        with ThreadPoolExecutor() as executor:  # this thread may be running a notebook's event loop
            executor.submit(asyncio.run, _check_handshake(address)).result()
        return Client(address, timeout=_RESPONSE_TIMEOUT_SECONDS, set_as_default=False)
    except (OSError, ValueError, asyncio.TimeoutError) as error:
        raise _make_connection_error(address, error) from None


async def _check_handshake(address: str) -> None:
    """Time out on a port that accepts a connection but never responds, where Client would hang."""
    from distributed import Security
    from distributed.comm import connect

    connection = connect(address, **Security().get_connection_args("client"))
    await (await asyncio.wait_for(connection, _RESPONSE_TIMEOUT_SECONDS)).close()


def _get_thread_counts(client: "Client") -> dict[str, int]:
    """Return each worker's thread count by its address, waiting for a worker if there is none."""
    if client.asynchronous or client.scheduler is None:
        raise InputError("the Dask client is closed or asynchronous\n  try: Client(ADDRESS)")
    address = client.scheduler.address
    try:
        thread_counts = dict(client.nthreads(callback_timeout=_RESPONSE_TIMEOUT_SECONDS))
    except (OSError, asyncio.TimeoutError) as error:
        raise _make_connection_error(address, error) from None
    if thread_counts:
        return thread_counts
    try:
        client.wait_for_workers(1, timeout=_WORKER_TIMEOUT_SECONDS)
    except asyncio.TimeoutError:
        raise InputError(
            f"the Dask scheduler at {address} has no workers\n  try: dask worker {address}"
        ) from None
    return _get_thread_counts(client)


def _make_connection_error(address: str, error: Exception) -> InputError:
    cause = str(error) or f"timed out after {_RESPONSE_TIMEOUT_SECONDS} seconds"
    return InputError(
        f"no Dask scheduler answers at {address}\n  {cause}\n"
        "  try: the address that `dask scheduler` prints, such as tcp://10.0.0.1:8786"
    )
