"""The lakelift-dask script, which the executable runs with exec() when given --scheduler."""

import logging
import os
import signal
import sys

from lakelift import _native
from lakelift._dask import open_cluster


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the executable's initial disposition
    logging.disable()  # Dask would print a traceback before each error
    try:
        command_line = _native.CommandLine.parse([os.fsencode(arg) for arg in sys.argv[1:]])
        with open_cluster(None, command_line.scheduler) as cluster:
            return command_line.run(cluster)
    except Exception as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, _native.InputError) else 1
