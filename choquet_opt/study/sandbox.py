"""Worker processes with fixed threads, a memory cap and a hard deadline."""

import contextlib
import os
import pickle
import queue
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import psutil

from choquet_opt.study import guard
from choquet_opt.study.worker import SETUP_SECONDS

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "RAYON_NUM_THREADS",
)
_SIGNALS_FROM_OUTSIDE = (1, 2, 9, 15)  # HUP, INT, KILL and TERM
_SAMPLE_SECONDS = 0.1
_IDLE_SECONDS = 10.0
MEGABYTE = 2**20


@dataclass(frozen=True)
class Outcome:
    """How a job ended: "done" with a value, or "error", "crashed", "timeout" or "memory" with a reason."""

    kind: str
    value: Any = None
    reason: str = ""
    seconds: float = float("nan")
    sampled_bytes: int = 0
    """The greatest growth seen in the worker and its children together."""
    interrupted: bool = False
    """The crash came from outside, by a signal such as kill -9, and says nothing of the solver."""


class Sandbox:
    """One worker process. It serves job after job, and is dead after any that it did not finish."""

    def __init__(self, threads: int) -> None:
        self._scratch = Path(tempfile.mkdtemp(prefix="choquet-opt-"))
        environment = os.environ | dict.fromkeys(_THREAD_VARIABLES, str(threads)) | {"PYTHONHASHSEED": "0"}
        environment |= dict.fromkeys(("TMPDIR", "TMP", "TEMP"), str(self._scratch))  # a killed CBC leaves files
        start = f"import sys; sys.path[:] = {_paths()!r}; from choquet_opt.study.worker import main; main()"
        with (self._scratch / "output").open("ab") as output:
            self._worker = subprocess.Popen(
                [sys.executable, "-u", "-X", "faulthandler", "-c", start],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=output,
                env=environment,
                start_new_session=True,  # Ctrl-C is the study's to handle, so it never looks like a crash
            )
        self._process = psutil.Process(self._worker.pid)
        self._guard = subprocess.Popen(
            [sys.executable, "-P", guard.__file__, str(self._worker.pid), str(self._scratch)],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        self._children: set[psutil.Process] = set()
        self._messages: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        self._closing = threading.Lock()
        self.alive = True
        threading.Thread(target=self._listen, args=(self._worker.stdout,), daemon=True).start()

    def run(self, job: bytes, memory_cap: float) -> Outcome:
        """Call a pickled function of the worker's stopwatch, letting the process tree grow by `memory_cap` bytes."""
        secured: list[Outcome] = []
        outcome = self._watch(job, memory_cap, secured.append)
        return replace(secured[0], value=outcome.value or secured[0].value) if secured else outcome

    @property
    def is_ready(self) -> bool:
        return self.alive and self._worker.poll() is None

    def _watch(self, job: bytes, memory_cap: float, secure: Callable[[Outcome], None]) -> Outcome:
        assert self._worker.stdin is not None
        os.truncate(self._scratch / "output", 0)
        with contextlib.suppress(OSError):  # the listener reports a dead worker
            pickle.dump((_paths(), job), self._worker.stdin)
            self._worker.stdin.flush()
        started = sampled = time.perf_counter()
        allowance, base, peak = SETUP_SECONDS, None, 0
        while True:
            try:
                kind, value = self._messages.get(timeout=_SAMPLE_SECONDS / 2)
            except queue.Empty:
                kind, value = "", None
            now = time.perf_counter()
            if kind == "done":
                return Outcome(kind, value, sampled_bytes=peak)
            if kind == "so far":
                secure(Outcome("done", value, sampled_bytes=peak))
            if kind == "error":
                return Outcome(kind, reason=value, seconds=now - started, sampled_bytes=peak)
            if kind == "gone":
                return self._end("crashed", self._last_words(), now - started, peak)
            if kind == "clock":
                started, allowance = now, value
            if kind == "attempt":
                base, peak = value, 0
            if now - started > allowance:
                return self._end("timeout", f"killed at the hard deadline of {allowance:g} s", now - started, peak)
            if now - sampled >= _SAMPLE_SECONDS:
                sampled, resident = now, self._resident()
                peak = max(peak, resident - base) if base is not None else 0
                if peak > memory_cap:
                    reason = f"killed at the memory limit of {memory_cap / MEGABYTE:.0f} MB"
                    return self._end("memory", reason, now - started, peak)

    def close(self) -> None:
        with self._closing:
            if not self.alive:
                return
            self.alive = False
            guard.end_tree(self._process, list(self._children))
            self._guard.kill()
            for process in (self._worker, self._guard):
                process.wait()
                with contextlib.suppress(OSError):
                    process.stdin.close()  # type: ignore[union-attr]
            shutil.rmtree(self._scratch, ignore_errors=True)

    def _listen(self, answers: IO[bytes]) -> None:
        with answers, contextlib.suppress(Exception):  # a dying worker can cut a message anywhere
            while True:
                self._messages.put(pickle.load(answers))
        self._messages.put(("gone", None))

    def _resident(self) -> int:
        with contextlib.suppress(psutil.Error):  # remembered, since a crash would orphan them
            self._children = {*filter(psutil.Process.is_running, self._children), *self._process.children(True)}
        total = 0
        with contextlib.suppress(psutil.Error):
            own = self._process.memory_info()
            total += own.rss
            for child in list(self._children):
                # A forked child repeats the worker's pages, and one that is about to exec may share them all.
                with contextlib.suppress(psutil.Error):
                    total += child.memory_full_info().uss if child.memory_info().vms != own.vms else 0
        return total

    def _last_words(self) -> str:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._worker.wait(1)
        code = self._worker.returncode
        how = f"signal {-code} ({signal.strsignal(-code)})" if code and code < 0 else f"exit code {code}"
        lines = (self._scratch / "output").read_text(errors="replace").partition("\nExtension modules")[0].splitlines()
        fatal = [i for i, line in enumerate(lines) if line.startswith("Fatal Python error")]
        shown = lines[fatal[0] : fatal[0] + 4] if fatal else lines[-3:]
        return f"the worker died with {how}. {' '.join(' '.join(shown).split())[:400]}".strip()

    def _end(self, kind: str, reason: str, seconds: float, peak: int) -> Outcome:
        interrupted = kind == "crashed" and -(self._worker.returncode or 0) in _SIGNALS_FROM_OUTSIDE
        self.close()
        return Outcome(kind, reason=reason, seconds=seconds, sampled_bytes=peak, interrupted=interrupted)


class Sandboxes:
    """Lends a sandbox to each calling thread, starting one when none is idle.

    One that stays idle is closed, since a killed study cannot tell a cluster that it has ended.
    """

    def __init__(self, threads: int, memory_limit: float | None, sharers: float) -> None:
        """Without a limit in megabytes, `sharers` jobs at once share 80% of the memory that is free now."""
        self._threads = threads
        self._cap = memory_limit * MEGABYTE if memory_limit else 0.8 * psutil.virtual_memory().available / sharers
        self._idle: dict[Sandbox, threading.Timer] = {}
        self._busy: set[Sandbox] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, job: bytes) -> Outcome:
        with self._lock:
            if self._closed:
                return Outcome("error", reason="the study has ended")
            while self._idle:
                sandbox, timer = self._idle.popitem()
                timer.cancel()
                if sandbox.is_ready:
                    break
                sandbox.close()
            else:
                sandbox = Sandbox(self._threads)
            self._busy.add(sandbox)
        outcome = sandbox.run(job, self._cap)
        with self._lock:
            self._busy.discard(sandbox)
            if sandbox.alive:
                self._idle[sandbox] = timer = threading.Timer(_IDLE_SECONDS, self._retire, [sandbox])
                timer.daemon = True
                timer.start()
        return outcome

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for sandbox in (*self._idle, *self._busy):
                sandbox.close()

    def _retire(self, sandbox: Sandbox) -> None:
        with self._lock:
            if self._idle.pop(sandbox, None):
                sandbox.close()


def _paths() -> list[str]:
    return [os.path.abspath(path) for path in sys.path]
