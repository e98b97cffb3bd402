"""`compare`: build every instance, solve it by every method and seed, and store each run as it ends."""

from __future__ import annotations

import itertools
import math
import pickle
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import asdict, dataclass
from functools import partial
from os import PathLike
from typing import Any, NamedTuple

from choquet_opt.core.arguments import require_count, require_positive
from choquet_opt.core.errors import DataError
from choquet_opt.files import plain
from choquet_opt.modeling import Model
from choquet_opt.study.executors import Dask, Executor, Local, tracked
from choquet_opt.study.fingerprint import fingerprint
from choquet_opt.study.instance import Built, Instance, build
from choquet_opt.study.method import Method, methods, pickled, solve
from choquet_opt.study.results import Study
from choquet_opt.study.sandbox import MEGABYTE, Outcome
from choquet_opt.study.store import Record, Store

BREAKDOWNS = ("crashed", "error", "memory", "timeout")


def compare(
    models: Mapping[str, Any],
    solvers: Any,
    *,
    pricers: Any = None,
    generations: Any = None,
    seeds: Iterable[int] = (0,),
    time_limit: float,
    out: str | PathLike[str] | None = None,
    tol: float | None = None,
    accuracy: float | None = None,
    workers: int | None = None,
    threads: int = 1,
    memory_limit: float | None = None,
    trace: bool = True,
    dask: Any = None,
    retry: bool = False,
    progress: bool = False,
    title: str = "Solver study",
) -> Study:
    """Solve every model with every solver, pricer, generation setting and seed, each run in a worker process.

    Args:
        models: Names mapped to models, or to `Instance`s, whose building is then timed too.
        solvers, pricers, generations: Lists of names or objects, or dicts from labels to them. None is the default.
        time_limit: Seconds for each solve. A run is killed 2 s and a tenth of the limit after it.
        out: A folder that keeps each run as it ends. Calling again makes only the runs that it lacks.
        tol: The relative gap to stop at. By default the solvers' own or, if those differ, the loosest for all.
        accuracy: A run has solved its instance when it ends in time this near the best objective: `tol`, or 1e-4.
        workers: Runs at once. By default they fill half the cores, up to 8.
        threads: Threads for each run.
        memory_limit: Megabytes that a run and its children may add. By default, its share of 80% of the free memory.
        trace: Follow an integer model's progress by solving it again at shorter limits, in half as much time again.
        dask: A Dask client or a scheduler's address, to run there instead.
        retry: Run again whatever is stored as crashed, in error, out of memory or killed at the deadline.
        progress: Show a bar on standard error.
        title: The report's heading.
    """
    if not isinstance(models, Mapping) or not models or not all(isinstance(name, str) for name in models):
        raise DataError("models must be a dict from names to models, such as {'esl': co.choquistic(X, y)}.")
    for name, model in models.items():
        if not isinstance(model, Model | Instance):
            raise DataError(f"models[{name!r}] must be a Model or a co.study.Instance, not {type(model).__name__}.")
    seeds = _checked(seeds)
    require_positive("time_limit", time_limit)
    require_count("threads", threads)
    for name, value in {"tol": tol, "accuracy": accuracy, "memory_limit": memory_limit}.items():
        if value is not None:
            require_positive(name, value)
    if tol is not None and tol >= 1:
        raise DataError(f"tol is a relative gap and must be below 1; got {tol!r}.")
    cells = list(itertools.product(methods(solvers, pricers, generations), seeds))
    tolerances = {method.tolerance for method, _ in cells} - {0.0}
    tol = tol or (max(tolerances) if len(tolerances) > 1 else None)  # or a loose solver would look fast
    seconds, megabytes = float(time_limit), memory_limit and float(memory_limit)
    limits = _Limits(seconds, 2 + seconds / 10, tol and float(tol), int(threads), megabytes, bool(trace))
    sources = {name: pickled(model, f"the model {name!r}") for name, model in models.items()}
    store = None if out is None else Store(out)
    executor = Local(workers, threads, memory_limit) if dask is None else Dask(dask, threads, memory_limit)
    with closing(executor):
        if store:
            store.claim()
        building = executor.run((name, pickle.dumps(partial(build, source))) for name, source in sources.items())
        builds = dict(tracked(building, progress, "building", len(sources)))
        runs = [_Run.of(name, builds[name], method, seed, limits) for name in models for method, seed in cells]
        plan = {
            "title": title,
            "settings": asdict(limits) | {"accuracy": accuracy or max(tol or 0, 1e-4), "workers": executor.workers},
            "instances": {name: _describe(model, builds[name]) for name, model in models.items()},
            "runs": [run.entry for run in runs],
        }
        if store:
            store.write_plan(plan)
        stored = store.read_runs() if store else {}
        records = {run.key: stored[run.key] for run in runs if run.key in stored and run.keeps(stored[run.key], retry)}
        missing = list({run.key: run for run in runs if run.key not in records}.values())
        solving = _execute(executor, missing, limits)
        for record in tracked(solving, progress, "solving", len(records) + len(missing), len(records)):
            if store:
                store.append(record)
            records[record["key"]] = plain(record)
    return Study(plain(plan), records, store.folder if store else None)


def _checked(seeds: Any) -> list[int]:
    listed = list(seeds) if isinstance(seeds, Iterable) else []
    for seed in listed:
        require_count("each seed", seed, 0)
    if not listed or len(set(listed)) < len(listed):
        raise DataError(f"seeds must list different whole numbers, such as [0, 1, 2]; got {seeds!r}.")
    return list(map(int, listed))


@dataclass(frozen=True)
class _Limits:
    time_limit: float
    grace: float
    tol: float | None
    threads: int
    memory_limit: float | None
    trace: bool


class _Run(NamedTuple):
    key: str
    instance: str
    building: Outcome
    method: Method
    seed: int

    @classmethod
    def of(cls, instance: str, building: Outcome, method: Method, seed: int, limits: _Limits) -> _Run:
        """The key holds all that decides the answer and no label, so renaming reruns nothing."""
        model = building.value.fingerprint if building.value else building.reason
        return cls(fingerprint(model, method.fingerprint, seed, asdict(limits)), instance, building, method, seed)

    @property
    def entry(self) -> Record:
        labels = {"instance": self.instance, "method": self.method.name, **self.method.labels}
        return {"key": self.key, **labels, "seed": self.seed}

    @property
    def versions(self) -> dict[str, str]:
        return self.building.value.versions if self.building.value else {}

    def keeps(self, record: Record, retry: bool) -> bool:
        """An upgrade makes a record stale, and a newly installed solver may support what was unsupported."""
        if record.get("interrupted"):
            return False
        if record["status"] == "unsupported":
            return record["versions"] == self.versions
        return record["versions"].items() <= self.versions.items() and not (retry and record["status"] in BREAKDOWNS)


def _execute(executor: Executor, runs: list[_Run], limits: _Limits) -> Iterator[Record]:
    def job(run: _Run) -> bytes:
        built: Built = run.building.value
        options = {"time_limit": limits.time_limit, "tol": limits.tol, "seed": run.seed}
        allowance = limits.time_limit + limits.grace
        return pickle.dumps(partial(solve, built.model, run.method.pickled, options, allowance, limits.trace))

    for run in runs:
        if not run.building.value:
            reason = f"building the model failed: {run.building.reason}"
            yield run.entry | {"status": "error", "reason": reason, "versions": {}}
    for run, outcome in executor.run((run, job(run)) for run in runs if run.building.value):
        record = outcome.value or {"status": outcome.kind, "reason": outcome.reason, "seconds": outcome.seconds}
        if outcome.interrupted:
            record["interrupted"] = True
        if record["status"] != "unsupported":
            peak = record["peak_memory_mb"] = max(record.get("peak_memory_mb", 0), outcome.sampled_bytes / MEGABYTE)
            if outcome.value and peak > (limits.memory_limit or math.inf):  # it came and went between two samples
                reason = f"went over the memory limit of {limits.memory_limit:.0f} MB"
                record = {"status": "memory", "reason": reason, "seconds": record["seconds"], "peak_memory_mb": peak}
        yield {**run.entry, "versions": run.versions, **record}


def _describe(model: Any, building: Outcome) -> Record:
    seconds = building.value.seconds if building.value else math.nan
    return (model.describe() if isinstance(model, Instance) else {}) | {"build_seconds": seconds}
