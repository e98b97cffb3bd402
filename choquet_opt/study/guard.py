"""Ends a worker and all that it started once the study is gone, even after kill -9.

Run as `python -P guard.py PID SCRATCH`. The study holds the only other end of this process's standard input, so that
closes exactly when the study ends. It is a process of its own because a solver may never release the worker's GIL,
and it imports nothing from the package, to stay small.
"""

import contextlib
import os
import shutil
import signal
import sys
from collections.abc import Iterable

import psutil


def end_tree(root: psutil.Process, also: Iterable[psutil.Process] = ()) -> None:
    """Kill a session leader, its descendants, and `also`. The leader must not have been reaped long before."""
    doomed = {root, *also}
    with contextlib.suppress(psutil.Error):
        root.suspend()  # so that it starts nothing more
        doomed.update(root.children(recursive=True))
    if sys.platform != "win32" and (root.is_running() or not psutil.pid_exists(root.pid)):
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(root.pid, signal.SIGKILL)  # reaches orphans; the test above rules out a reused number
    for process in doomed:
        with contextlib.suppress(psutil.Error):
            process.kill()


if __name__ == "__main__":
    with contextlib.suppress(psutil.NoSuchProcess):
        worker = psutil.Process(int(sys.argv[1]))
        sys.stdin.buffer.read()
        end_tree(worker)
    shutil.rmtree(sys.argv[2], ignore_errors=True)
