"""Ctrl-C and deadlines for native code that minds neither."""

import ctypes
import math
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from typing import Any

_get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(("PyOS_setsig", ctypes.pythonapi))
_lock = threading.Lock()
_saved: list[Any] = []

_CHILD = (
    "import os, pickle; answer = os.fdopen(os.dup(1), 'wb'); os.dup2(2, 1); "  # native code prints too
    "f, a, k = pickle.load(sys.stdin.buffer); pickle.dump(f(*a, **k), answer); answer.flush(); os._exit(0)"
)


@contextmanager
def handler_kept() -> Iterator[None]:
    """Puts Python's Ctrl-C handler back once the last thread has left.

    ECOS, SCS and SCIP each swap in a handler of their own and then restore the one they found. When two threads
    overlap, the one found is not Python's, and Ctrl-C would be dead for the rest of the process.
    """
    with _lock:
        _saved.append(_saved[0] if _saved else _get_handler(signal.SIGINT))
    try:
        yield
    finally:
        with _lock:
            handler = _saved.pop()
            if not _saved:
                _set_handler(signal.SIGINT, handler)


def interruptibly(call: Callable[[], Any]) -> Any:
    """The value of native code that catches Ctrl-C itself, and may then lose it or take it for convergence.

    The call runs in a second thread while this one takes the signal back. After Ctrl-C, the native handler is told
    again and again until the call ends, since SCS forgets what it heard while factorising.
    """
    with handler_kept():
        if threading.current_thread() is not threading.main_thread():
            return call()
        ours, native = _saved[0], None
        with ThreadPoolExecutor(1) as pool:
            future = pool.submit(call)
            try:
                while not wait([future], 0.01).done:
                    if (found := _get_handler(signal.SIGINT)) != ours:
                        native = found
                        _set_handler(signal.SIGINT, ours)
                return future.result()
            finally:
                while not future.done():
                    if (found := _get_handler(signal.SIGINT)) != ours:
                        native = found
                    if native is not None and native > signal.SIG_IGN:
                        ctypes.CFUNCTYPE(None, ctypes.c_int)(native)(signal.SIGINT)
                    wait([future], 0.01)


@contextmanager
def interrupt_deferred() -> Iterator[threading.Event]:
    """An event that Ctrl-C sets, for a native callback to poll. The signal is delivered on leaving."""
    pressed = threading.Event()
    if threading.current_thread() is not threading.main_thread() or not callable(signal.getsignal(signal.SIGINT)):
        yield pressed
        return
    previous: Any = signal.signal(signal.SIGINT, lambda *_: pressed.set())
    try:
        yield pressed
    finally:
        signal.signal(signal.SIGINT, previous)
        if pressed.is_set():
            previous(signal.SIGINT, None)


def run(command: list[str], seconds: float, stdin: bytes = b"") -> subprocess.CompletedProcess[bytes] | None:
    """Runs a command, or kills it and gives `None` after so many seconds. Ctrl-C kills it too."""
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe) as process:
        try:
            output, errors = process.communicate(stdin, timeout=seconds if seconds < math.inf else None)
        except subprocess.TimeoutExpired:
            return None
        finally:
            process.kill()
            process.wait()
    return subprocess.CompletedProcess(command, process.returncode, output, errors)


def grace(seconds: float) -> float:
    """How far a solver may run past a limit of so many seconds, which leaves time to check its answer."""
    return max(0.4, 0.05 * seconds)


def call_in_child(function: Callable[..., Any], arguments: tuple, options: dict[str, Any], seconds: float) -> Any:
    """The value of an importable function, computed in a new interpreter; `None` if it takes too long.

    The interpreter ends without tidying up, since some solvers take seconds to free their memory.
    """
    paths = [str(path) for path in sys.path if isinstance(path, str)]  # imports ignore any other entry
    code = f"import sys; sys.path[:] = {paths!r}; {_CHILD}"
    done = run([sys.executable, "-c", code], seconds, pickle.dumps((function, arguments, options)))
    if done is None:
        return None
    if done.returncode:
        raise RuntimeError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2])
    return pickle.loads(done.stdout)
