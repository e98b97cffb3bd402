"""Keep BLAS on one thread during a solve.

numpy and scipy each bring a thread pool, and a step that alternates between them leaves each spinning on the cores
that the other needs.
"""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache

from threadpoolctl import ThreadpoolController

_lock = threading.Lock()
_limit = ExitStack()
_solves = 0


@cache
def _pools() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so the first of several concurrent solves sets it and the last lifts it."""
    global _solves
    with _lock:
        if _solves == 0:
            _limit.enter_context(_pools().limit(limits=1))
        _solves += 1
    try:
        yield
    finally:
        with _lock:
            _solves -= 1
            if _solves == 0:
                _limit.close()
