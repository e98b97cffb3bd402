"""Calling a formulation on some rows, and solving its model with the estimator's settings."""

import inspect
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import DataError, ModelError, NoSolutionError
from choquet_opt.core.status import Status
from choquet_opt.estimators.held_warnings import warn
from choquet_opt.estimators.rows import Rows
from choquet_opt.modeling import Model, Result
from choquet_opt.modeling.solve import solve


class Formulation:
    """A function `(X, y, **parameters) -> Model`, with the parameters that the user fixed."""

    def __init__(self, function: Callable[..., Model], fixed: Mapping[str, Any] | None = None) -> None:
        if not callable(function):
            raise DataError(
                f"formulation must be a function (X, y, **parameters) -> Model, got {type(function).__name__}"
            )
        if fixed is not None and not isinstance(fixed, Mapping):
            raise DataError(f"formulation_params must map names to values, got {fixed!r}")
        self.function = function
        self.fixed = {**(function.keywords if isinstance(function, partial) else {}), **(fixed or {})}
        self._parameters = inspect.signature(function).parameters
        self.name = getattr(getattr(function, "func", function), "__name__", type(function).__name__)

    def names(self, parameter: str) -> bool:
        """Whether its signature spells the parameter out."""
        return parameter in self._parameters

    def accepts(self, parameter: str) -> bool:
        return self.names(parameter) or any(p.kind is p.VAR_KEYWORD for p in self._parameters.values())

    def default(self, parameter: str, otherwise: Any) -> Any:
        value = self._parameters[parameter].default
        return otherwise if value is inspect.Parameter.empty else value

    def build(self, rows: Rows, names: Sequence[str], **parameters: Any) -> Model:
        """The model of these rows, whose X is already scaled. Weights are passed on unless all are 1."""
        arguments = {**self.fixed, **parameters, **rows.extras}
        if (rows.weights != 1).any():
            arguments["sample_weight"] = rows.weights
        for name in arguments:
            if not self.accepts(name):
                raise DataError(
                    f"the formulation {self.name} takes no {name}; give it that parameter, or do not pass it"
                )
        model = self.function(pd.DataFrame(rows.X, columns=list(names)), rows.y, **arguments)
        if not isinstance(model, Model):
            raise ModelError(f"the formulation {self.name} must return a Model, and returned {type(model).__name__}")
        return model


@dataclass(frozen=True)
class Solving:
    """The settings that all solves of one fit share, its clock among them."""

    solver: Any
    pricer: Any
    tol: float | None
    seed: int
    deadline: Deadline

    @classmethod
    def of(cls, estimator: Any) -> "Solving":
        """From `solver`, `pricer`, `tol`, `time_limit` and `random_state`. The clock starts now."""
        limit = estimator.time_limit
        if limit is not None and not (isinstance(limit, Real) and float(limit) >= 0):
            raise DataError(f"time_limit must be a number of seconds or None, got {limit!r}")
        seed = int(check_random_state(estimator.random_state).randint(2**31 - 1))
        return cls(estimator.solver, estimator.pricer, estimator.tol, seed, Deadline(estimator.time_limit))

    def rng(self) -> np.random.Generator:
        return np.random.default_rng(self.seed)

    def share(self, fraction: float) -> "Solving":
        """The same settings, with a fraction of the time that is left."""
        return Solving(self.solver, self.pricer, self.tol, self.seed, Deadline(fraction * self.deadline.remaining))

    def solve(self, model: Model, start: Result | None = None) -> Result:
        """Solve without warnings: only the final model's matter, and `report` gives those."""
        remaining = self.deadline.remaining
        limit = remaining if math.isfinite(remaining) else None
        return solve(model, self.solver, self.pricer, time_limit=limit, tol=self.tol, seed=self.seed, start=start)


def report(result: Result) -> None:
    """Of the final solve: raise if the model has no answer, and warn if it stopped short or is likely to mislead.

    A solve that ran out of time before finding a point only warns, so check `has_solution` afterwards.
    """
    if result.status == Status.INFEASIBLE:
        raise NoSolutionError(f"the constraints {', '.join(result.conflict())} cannot all hold; relax or drop one")
    if not result.has_solution and (result.status != Status.LIMIT or result.outcome.history[-1].phase == "feasibility"):
        raise NoSolutionError(f"the model has no solution: {result.summary()}")
    if result.status not in (Status.OPTIMAL, Status.CONVERGED):
        cure = "Raise time_limit." if result.status == Status.LIMIT else "Try another solver, or a larger penalty."
        warn(f"the solve stopped short: {result.summary()}. {cure}", ConvergenceWarning)
    for note in result.verdict.warnings:
        warn(note)
