"""What a study compares: a solver with a pricer and generation settings, and one timed solve by it."""

from __future__ import annotations

import itertools
import math
import pickle
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, fields
from functools import partial
from typing import Any

import cloudpickle
import numpy as np

from choquet_opt.core.errors import DataError, UnsupportedModelError
from choquet_opt.core.solver import Capabilities
from choquet_opt.generation.options import Generation
from choquet_opt.generation.registry import get_pricer
from choquet_opt.solvers import registry
from choquet_opt.study.environment import environment
from choquet_opt.study.fingerprint import fingerprint
from choquet_opt.study.sandbox import MEGABYTE
from choquet_opt.study.store import Record
from choquet_opt.study.worker import Measured, Stopwatch

DEFAULT = "default"
_WARM_UP_SECONDS = 0.25
_LEAST_CHECKPOINT_SECONDS = 0.01


@dataclass(frozen=True, eq=False)
class Method:
    name: str
    labels: dict[str, str]
    """The names of its solver, pricer and generation settings."""
    pickled: bytes
    """The same three, as arguments of `Model.solve`."""
    fingerprint: str
    tolerance: float
    """The gap at which its solver stops by default, or 0 if that is not installed."""


def pickled(thing: Any, what: str) -> bytes:
    try:
        return cloudpickle.dumps(thing)
    except Exception as error:
        raise DataError(
            f"{what} cannot be sent to a worker process: {error}. Create such things when they are first used."
        ) from error


def methods(solvers: Any, pricers: Any, generations: Any) -> list[Method]:
    """Every combination, each named by its solver and by whichever of the other two is not the default."""
    axes = {
        "solver": _named("solvers", solvers, _solver_name),
        "pricer": _named("pricers", pricers, lambda pricer: get_pricer(pricer).name),
        "generation": _named("generations", generations, _generation_name),
    }
    found = []
    for combination in itertools.product(*(axis.items() for axis in axes.values())):
        labels, choices = zip(*combination, strict=True)
        name = " + ".join([labels[0], *(label for label in labels[1:] if label != DEFAULT)])
        arguments = dict(zip(axes, choices, strict=True))
        sent = pickled(arguments, f"the method {name!r}")
        named = dict(zip(axes, labels, strict=True))
        found.append(Method(name, named, sent, fingerprint(arguments), _tolerance(arguments["solver"])))
    _refuse_repeats("pricers and generations", [method.name for method in found])
    return found


def _named(argument: str, choices: Any, name_of: Callable[[Any], str]) -> dict[str, Any]:
    if isinstance(choices, str) or not isinstance(choices, Iterable):
        choices = [choices]
    items = list(choices.values() if isinstance(choices, Mapping) else choices)
    items = [None if isinstance(item, str) and item == DEFAULT else item for item in items]
    if not items:
        raise DataError(f"{argument} is empty. Give at least one, or None for the default.")
    names = [DEFAULT if item is None else name_of(item) for item in items]  # also refuses what is not one
    if isinstance(choices, Mapping):
        names = [str(name) for name in choices]
    _refuse_repeats(argument, names)
    return dict(zip(names, items, strict=True))


def _refuse_repeats(argument: str, names: list[str]) -> None:
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DataError(f"{count} of the {argument} are named {name!r}. Give each a label of its own, in a dict.")


def _solver_name(solver: Any) -> str:
    """A solver that is merely not installed here takes part: it may be on the cluster, or else its rows say so."""
    if isinstance(solver, str) and registry.is_known(solver):
        return solver
    return registry.get(solver).name


def _tolerance(solver: Any) -> float:
    try:
        return (Capabilities() if solver is None else registry.get(solver).capabilities).tolerance
    except UnsupportedModelError:
        return 0.0


def _generation_name(generation: Any) -> str:
    if not isinstance(generation, Generation):
        raise DataError(f"generations must hold co.Generation objects, not {generation!r}.")
    settings = ((field.name, getattr(generation, field.name), field.default) for field in fields(generation))
    changed = [(name, value) for name, value, default in settings if repr(value) != repr(default)]
    shown = (f"{name}={value}" if isinstance(value, int | None) else name for name, value in changed)
    return ", ".join(shown) or DEFAULT


def solve(
    model: bytes, choices: bytes, options: dict[str, Any], allowance: float, trace: bool, stopwatch: Stopwatch
) -> Record:
    """In a worker: one timed solve, on fresh copies of the model and the method."""

    def timed(time_limit: float, repeat: bool = True) -> Measured:
        def prepare() -> Callable[[], Any]:
            return partial(pickle.loads(model).solve, **pickle.loads(choices), **options | {"time_limit": time_limit})

        return stopwatch.measure(prepare, allowance, options["seed"], repeat)

    try:
        if choices not in stopwatch.warmed:
            timed(min(options["time_limit"], _WARM_UP_SECONDS), repeat=False)
            stopwatch.warmed.add(choices)
        result, seconds, peak = timed(options["time_limit"])
    except UnsupportedModelError as error:
        return {"status": "unsupported", "reason": " ".join(str(error).split()), **environment()}
    record = {
        "status": str(result.status),
        "claimed": str(result.claimed),
        "reason": result.message,
        "objective": float(result.objective),
        "bound": float(result.bound),
        "gap": float(result.gap),
        "unit": float(result.unit),
        "violation": float(result.violation),
        "tolerance": float(result.tol),
        "priced": result.pricer is not None,
        "seconds": seconds,
        "peak_memory_mb": peak / MEGABYTE,
        "iterations": int(result.iterations),
        "timings": {part: spent for part, spent in result.timings.items() if part != "total"},
        "history": _progress(result, seconds),
        **environment(),
    }
    if trace and result.has_solution and result.outcome.master.program.integer.any():
        stopwatch.secure(record)
        record["history"] = _with_checkpoints(record["history"], timed)
    return record


def _with_checkpoints(history: list[list[float]], timed: Callable[[float], Measured]) -> list[list[float]]:
    """An integer solver shows only its last point, so solve again in a third of the time, a ninth, and so on."""
    total, objective, bound = history[-1]
    steps, limit = list(history), total / 3
    while limit >= _LEAST_CHECKPOINT_SECONDS:
        result, seconds, _ = timed(limit)
        if not result.has_solution or seconds > 2.5 * limit:  # it has nothing so early, or cannot be stopped
            break
        steps.append([seconds, max(result.objective, objective), min(result.bound, bound)])
        limit /= 3
    times, objectives, bounds = np.array(sorted(steps)).T
    return np.column_stack([times, np.minimum.accumulate(objectives), np.maximum.accumulate(bounds)]).tolist()


def _progress(result: Any, seconds: float) -> list[list[float]]:
    """[seconds, best objective of a feasible point, bound] after each round, ending with the rechecked answer."""
    steps, best, least = [], math.inf, result.objective - 1e-9 * result.unit
    for record in result.outcome.history[:-1]:
        # Whatever beats the answer cannot have been a feasible point.
        if record.phase == "optimality" and not record.rows_added and record.objective >= least:
            best = min(best, record.objective)
        steps.append([float(value) for value in (record.seconds, best, min(record.bound, result.bound))])
    return [*steps, [seconds, float(result.objective), float(result.bound)]]
