"""The process in which builds and solves run, and the stopwatch that they use.

It reads pickled jobs from standard input and answers on standard output. ("attempt", bytes) gives its size before a
timed call, and ("clock", seconds) sets the time left before it is killed. ("done", value) or ("error", reason) ends
the job, and ("so far", value) stands in for "done" if the rest of the job fails.
"""

import contextlib
import ctypes
import gc
import os
import pickle
import random
import sys
import threading
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil

from choquet_opt.core.errors import ChoquetOptError

SETUP_SECONDS = 600.0
"""The deadline of whatever is never timed: starting, unpickling, compiling a kernel."""
_REPEAT_BELOW_SECONDS = 120.0  # in a longer call, imports are lost in the noise
_ATTEMPTS = 3


class Measured(NamedTuple):
    value: Any
    seconds: float
    peak_bytes: int


class Stopwatch:
    """Times a call apart from imports and compilation, by repeating a call during which either happened.

    It learns of imports as a finder on `sys.meta_path` that finds nothing, and of compilation from numba's events.
    Either also restarts the hard deadline, since that attempt will not count.
    """

    def __init__(self, send: Callable[[str, Any], None]) -> None:
        self.warmed: set[bytes] = set()
        """What the jobs have already warmed up in this process."""
        self._send = send
        self._allowance = SETUP_SECONDS
        self._cold = False
        self._asked: set[str] = set()
        self._watching_numba = False

    def measure(
        self, prepare: Callable[[], Callable[[], Any]], allowance: float, seed: int = 0, repeat: bool = True
    ) -> Measured:
        """Time the call that `prepare` makes afresh for each attempt. Each may take `allowance` seconds."""
        for _ in range(_ATTEMPTS):
            measured = value = None  # an earlier attempt's memory is not this one's
            random.seed(seed)  # for code that draws on the global generators
            np.random.seed(seed % 2**32)
            call = prepare()
            resident = _reset_memory()
            self._send("attempt", resident)
            self._set_clock(allowance)
            self._cold = False
            start = time.perf_counter()
            value = call()
            seconds = time.perf_counter() - start
            measured = Measured(value, seconds, max(0, _peak_memory() - resident))
            self._set_clock(SETUP_SECONDS)
            if not (repeat and self._cold and seconds < _REPEAT_BELOW_SECONDS):
                break
        assert measured is not None
        return measured

    def secure(self, value: Any) -> None:
        """Hand over an answer that stands if the job goes no further."""
        self._send("so far", value)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name not in self._asked:  # a failing import asks every time
            self._asked.add(name)
            self._interrupt(self._allowance)
            self._watch_numba()

    def _set_clock(self, allowance: float) -> None:
        self._allowance = allowance
        self._send("clock", allowance)

    def _interrupt(self, allowance: float) -> None:
        self._cold = True
        self._send("clock", allowance)

    def _watch_numba(self) -> None:
        events = sys.modules.get("numba.core.event")
        if self._watching_numba or events is None or not hasattr(events, "trigger_event"):
            return
        self._watching_numba = True
        hooks = {
            "on_start": lambda *_: self._interrupt(SETUP_SECONDS),
            "on_end": lambda *_: self._interrupt(self._allowance),
        }
        for kind in ("numba:compiler_lock", "numba:compile"):
            events.register(kind, type("Listener", (events.Listener,), hooks)())


def _reset_memory() -> int:
    """Give back what earlier calls left, start a new peak, and return the resident bytes."""
    gc.collect()
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError):  # only glibc has it
            ctypes.CDLL(None).malloc_trim(0)
        with contextlib.suppress(OSError):
            Path("/proc/self/clear_refs").write_text("5")
            return _peak_memory()
    return psutil.Process().memory_info().rss


def _peak_memory() -> int:
    """The exact peak on Linux. Elsewhere it is the present size, and the study's own samples supply the peak."""
    if sys.platform == "linux" and os.access("/proc/self/clear_refs", os.W_OK):
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])
    return psutil.Process().memory_info().rss


def _describe(error: Exception) -> str:
    """The package's own errors explain themselves; any other needs its place."""
    if isinstance(error, ChoquetOptError):
        return str(error)
    place = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(place.filename).name}, line {place.lineno})"


def main() -> None:
    # Solvers print, in Python and in C, so the pipes move to descriptors that they do not know.
    jobs, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    lock, pid = threading.Lock(), os.getpid()

    def send(kind: str, value: Any) -> None:
        if os.getpid() == pid:  # a solver's forked children inherit the stopwatch
            message = pickle.dumps((kind, value))
            with lock:
                answers.write(message)
                answers.flush()

    stopwatch = Stopwatch(send)
    sys.meta_path.insert(0, stopwatch)
    modules = 0
    while jobs.peek(1):
        paths, job = pickle.load(jobs)
        sys.path += [path for path in paths if path not in sys.path]
        try:
            send("done", pickle.loads(job)(stopwatch))
        except Exception as error:
            send("error", _describe(error))
        if len(sys.modules) > modules:  # keeps the collection before each call cheap
            modules = len(sys.modules)
            gc.collect()
            gc.freeze()
