"""Where jobs run: in sandboxes on this machine, or in sandboxes beside each worker of a Dask cluster."""

import contextlib
import queue
import uuid
from collections.abc import Iterable, Iterator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from itertools import islice
from typing import Any, TypeVar

import psutil
from rich.console import Console
from rich.progress import track

from choquet_opt.core.arguments import require_count
from choquet_opt.core.errors import ChoquetOptError, DataError
from choquet_opt.study.sandbox import Outcome, Sandboxes

Tag = TypeVar("Tag")
MOST_WORKERS = 8


def tracked(ending: Iterable[Tag], shown: bool, activity: str, total: int, done: int = 0) -> Iterable[Tag]:
    """With a progress bar on standard error."""
    return track(ending, activity, total, done, console=Console(stderr=True), refresh_per_second=2) if shown else ending


class Executor:
    """Runs pickled jobs. Only a few wait at once, since each holds a copy of its model."""

    workers: int

    def run(self, jobs: Iterable[tuple[Tag, bytes]]) -> Iterator[tuple[Tag, Outcome]]:
        """Each job's tag and outcome, as they end."""
        waiting = iter(jobs)
        tags: dict[Any, Tag] = {}
        ended: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while True:
            for tag, job in islice(waiting, max(0, 2 * self.workers - len(tags))):
                future = self._submit(job)
                tags[future] = tag
                future.add_done_callback(ended.put)
            if not tags:
                return
            with contextlib.suppress(queue.Empty):  # waking now and then lets Ctrl-C through on every system
                future = ended.get(timeout=0.5)
                yield tags.pop(future), self._outcome(future)

    def _submit(self, job: bytes) -> Any:
        raise NotImplementedError

    def _outcome(self, future: Any) -> Outcome:
        return future.result()

    def close(self) -> None:
        raise NotImplementedError


class Local(Executor):
    def __init__(self, workers: int | None, threads: int, memory_limit: float | None) -> None:
        if workers is None:  # half the cores, since runs slow each other on a full machine
            workers = max(1, min(MOST_WORKERS, usable_cores() // 2 // threads))
        require_count("workers", workers)
        self.workers = workers
        self._sandboxes = Sandboxes(threads, memory_limit, self.workers)
        self._threads = ThreadPoolExecutor(self.workers)

    def _submit(self, job: bytes) -> Any:
        return self._threads.submit(self._sandboxes.run, job)

    def close(self) -> None:
        self._sandboxes.close()
        self._threads.shutdown(cancel_futures=True)


def usable_cores() -> int:
    process = psutil.Process()
    return len(process.cpu_affinity()) if hasattr(process, "cpu_affinity") else psutil.cpu_count() or 1


class Dask(Executor):
    """One run at a time for each thread of the cluster. The scheduler reruns the jobs of a worker that it loses."""

    def __init__(self, client: Any, threads: int, memory_limit: float | None) -> None:
        try:
            import distributed
        except ImportError:
            raise DataError("running on a cluster needs Dask: `pip install 'dask[distributed]'`.") from None
        self._owns_client = isinstance(client, str)
        if not (self._owns_client or isinstance(client, distributed.Client)):
            raise DataError(f"dask must be a distributed.Client or a scheduler's address, not {client!r}.")
        try:
            self._client = distributed.Client(client, set_as_default=False) if self._owns_client else client
        except (OSError, ValueError) as error:
            raise DataError(f"no Dask scheduler answers at {client!r}: {error}") from None
        self._study = uuid.uuid4().hex, threads, memory_limit
        self.workers = max(1, sum(self._client.nthreads().values()))

    def _submit(self, job: bytes) -> Any:
        return self._client.submit(_run_beside_worker, job, *self._study, pure=False)

    def _outcome(self, future: Any) -> Outcome:
        from distributed import KilledWorker

        try:
            self.workers = max(self.workers, sum(self._client.nthreads().values()))  # the cluster may have grown
            return future.result()
        except (OSError, CancelledError) as error:
            raise ChoquetOptError(f"lost the Dask cluster ({error}). The runs stored in `out` are kept.") from error
        except KilledWorker:
            return Outcome("crashed", reason="every Dask worker that took this run died")

    def close(self) -> None:
        with contextlib.suppress(Exception):  # if the cluster is out of reach, its sandboxes close when idle
            self._client.run(_close_beside_worker, self._study[0], on_error="ignore")
        if self._owns_client:
            self._client.close()


_SANDBOXES: dict[str, Sandboxes] = {}
"""In a Dask worker, by study."""


def _run_beside_worker(job: bytes, study: str, threads: int, memory_limit: float | None) -> Outcome:
    from distributed import get_worker

    worker, memory = get_worker(), psutil.virtual_memory().total
    sharers = worker.state.nthreads * max(1.0, memory / (worker.memory_manager.memory_limit or memory))
    return _SANDBOXES.setdefault(study, Sandboxes(threads, memory_limit, sharers)).run(job)


def _close_beside_worker(study: str) -> None:
    if study in _SANDBOXES:
        _SANDBOXES[study].close()
