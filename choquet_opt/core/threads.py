"""Keep BLAS on one thread during a solve.

numpy and scipy each bring a thread pool, and a step that alternates between them leaves each spinning on the cores
that the other needs.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from threadpoolctl import LibController, ThreadpoolController

_lock = threading.Lock()
_limited: list[tuple[LibController, int]] = []
_solves = 0


@cache
def _pools() -> list[LibController]:
    import scipy.linalg  # noqa: F401  (only loaded libraries are found)

    return ThreadpoolController().select(user_api="blas").lib_controllers


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """The limit is process-wide, so the first of several concurrent solves sets it and the last lifts it."""
    global _solves
    with _lock:
        if _solves == 0:
            _limited[:] = [(pool, threads) for pool in _pools() if (threads := pool.num_threads or 1) > 1]
            for pool, _ in _limited:
                pool.set_num_threads(1)
        _solves += 1
    try:
        yield
    finally:
        with _lock:
            _solves -= 1
            if _solves == 0:
                for pool, threads in _limited:
                    pool.set_num_threads(threads)
