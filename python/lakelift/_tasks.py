"""The tasks that run on Dask workers. They delegate to the native library."""

import pickle
from dataclasses import dataclass, field
from typing import Any

from lakelift import _native


@dataclass
class MemberState:
    """A team member's state. Only its messages are pickled; the receiving worker replays them."""

    version: str
    message_log: tuple[bytes, ...] = ()
    reply: bytes = b""
    workers: list[_native.Worker] = field(default_factory=list)
    """The native worker that has handled `message_log`, until the next task pops it."""

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"workers": []}

    def __sizeof__(self) -> int:
        return 64 << 20  # approximates the native memory, so that Dask avoids transferring it


def handle_message(message: bytes, version: str) -> bytes:
    """Execute `message` on a new single-threaded worker, and return the reply."""
    return _create_worker(version, thread_count=1).handle_message(message)


def send_message(state: MemberState, message: bytes) -> MemberState:
    """Return the member's state after it has handled `message`."""
    from distributed import get_worker

    try:
        worker = state.workers.pop()
    except IndexError:
        worker = _create_worker(state.version, get_worker().state.nthreads)
        for logged_message in state.message_log:
            worker.handle_message(logged_message)
    reply = worker.handle_message(message)
    return MemberState(state.version, (*state.message_log, message), reply, [worker])


def get_reply(state: MemberState) -> bytes:
    return state.reply


def score_frame(frame: object, pickled_goal: bytes) -> float:
    try:
        goal = pickle.loads(pickled_goal)
    except (ImportError, AttributeError) as error:
        raise make_goal_pickling_error(error) from None
    return float(goal(frame))


def make_goal_pickling_error(cause: Exception) -> _native.InputError:
    return _native.InputError(
        f"the goal cannot be sent to the workers: {cause}\n"
        "  try: client.upload_file for a local module, or batch=1 to run it in this process"
    )


def _create_worker(version: str, thread_count: int) -> _native.Worker:
    if version != _native.version:
        raise _native.InputError(
            f"a worker has lakelift {_native.version}, and this machine has {version}\n"
            "  try: installing the same release on every machine"
        )
    return _native.Worker(thread_count)
