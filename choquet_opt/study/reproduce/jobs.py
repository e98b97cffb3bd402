"""Runs a reproduction's jobs in the study's worker processes, and keeps each answer as it ends."""

import pickle
import time
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from importlib import metadata
from os import PathLike
from pathlib import Path
from typing import Any, Self

from choquet_opt.core.errors import ChoquetOptError, FitWarning
from choquet_opt.study.environment import code_digest, environment
from choquet_opt.study.executors import MOST_WORKERS, Local, tracked, usable_cores
from choquet_opt.study.fingerprint import fingerprint
from choquet_opt.study.store import Record, Store
from choquet_opt.study.worker import SETUP_SECONDS, Stopwatch


def versions() -> dict[str, str]:
    return environment()["versions"] | {"scikit-learn": metadata.version("scikit-learn")}


class Jobs:
    """A job is a `partial` of a protocol's function, and answers in JSON's types.

    Its key holds its arguments, the libraries' versions and the source that it runs, so no stale answer is reused.
    """

    def __init__(self, out: str | PathLike[str] | None, name: str, workers: int | None, progress: bool) -> None:
        self.failures: list[str] = []
        self._cpu_seconds, self._progress = 0.0, progress
        self._executor = Local(min(MOST_WORKERS, usable_cores()) if workers is None else workers, 1, None)
        self._store = None if out is None else Store(Path(out) / name)
        if self._store:
            self._store.make_folder()

    @property
    def facts(self) -> dict[str, Any]:
        software = ", ".join(f"{name} {version}" for name, version in versions().items())
        return environment()["hardware"] | {"versions": software, "CPU seconds": round(self._cpu_seconds)}

    def run(
        self, activity: str, jobs: Mapping[tuple[Any, ...], partial[Any]], time_limit: float = 0.0
    ) -> dict[Any, Any]:
        """The answers by label, in the jobs' order. A job that fails is left out, and named in `failures`."""
        code = code_digest("formulations", "study/reproduce"), versions()
        keys = {label: fingerprint(job, code) for label, job in jobs.items()}
        records = self._store.read_runs() if self._store else {}
        missing = [label for label in jobs if keys[label] not in records]
        pickled = ((label, pickle.dumps(partial(_work, jobs[label], time_limit))) for label in missing)
        ending = tracked(self._executor.run(pickled), self._progress, activity, len(jobs), len(jobs) - len(missing))
        for label, outcome in ending:
            if outcome.kind != "done":
                self.failures.append(f"{' / '.join(map(str, label))}: {outcome.reason}")
                continue
            records[keys[label]] = record = {"key": keys[label], "job": label, **outcome.value}
            if self._store:
                self._store.append(record)
        done = {label: records[key] for label, key in keys.items() if key in records}
        if jobs and not done:
            raise ChoquetOptError(f"every job of {activity!r} failed. One was {self.failures[-1]}")
        self._cpu_seconds += sum(record["cpu_seconds"] for record in done.values())
        return {label: record["answer"] for label, record in done.items()}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._executor.close()


def _work(job: Callable[[], Any], time_limit: float, stopwatch: Stopwatch) -> Record:
    """A job with a time limit is repeated if imports or compilation ate into it."""
    start = time.process_time()
    with warnings.catch_warnings(action="ignore", category=FitWarning):
        answer = stopwatch.measure(lambda: job, SETUP_SECONDS + 2 * time_limit, repeat=time_limit > 0).value
    return {"answer": answer, "cpu_seconds": time.process_time() - start}
