"""One fit of a Choquet estimator: scales, then the search over held-out rows, then the formulation on all rows."""

from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from choquet_opt.capacity import Capacity
from choquet_opt.core.errors import DataError
from choquet_opt.core.status import Status
from choquet_opt.estimators.held_warnings import warn
from choquet_opt.estimators.rows import Rows, folds
from choquet_opt.estimators.scaling import ScalePlan, Scales
from choquet_opt.estimators.score import (
    Score,
    any_capacity,
    capacity_of,
    check_readable,
    warn_of_unread_variables,
    with_free_threshold,
)
from choquet_opt.estimators.selection import Candidate, Fold, Selection
from choquet_opt.estimators.solving import Formulation, Solving, report
from choquet_opt.estimators.utility import Utility
from choquet_opt.modeling import Model, Result

ENOUGH_HELD_OUT = 2000
MAX_SELECTION_ROWS = 30_000
NO_SIGNAL = (
    "on held-out rows the model is not clearly better than a constant, so its importances may mean nothing. "
    "Check the directions, and whether the columns say anything about y."
)


@dataclass(frozen=True)
class Fit:
    utilities: list[Utility]
    score: Score
    result: Result
    alpha: float | None
    tried: pd.DataFrame


class Fitting:
    """`k` and `alpha` are the estimator's parameters. `custom` is `None` for the task's own formulation."""

    def __init__(self, plan: ScalePlan, custom: Formulation | None, k: Any, alpha: Any, solving: Solving) -> None:
        self.plan, self.solving, self.is_custom = plan, solving, custom is not None
        self.formulation = custom or plan.task.formulation()
        self.names = [column.name for column in plan.columns]
        if not (k is None or _is_auto(k) or (isinstance(k, Integral) and int(k) >= 1)):
            raise DataError(f"k must be 'auto', a whole number of at least 1, or None for a full capacity; got {k!r}")
        if not (_is_auto(alpha) or (isinstance(alpha, Real) and 0 <= float(alpha) < np.inf)):
            raise DataError(f"alpha must be 'auto' or a finite number of at least 0, got {alpha!r}")
        self.given = {name: value for name, value in (("k", k), ("alpha", alpha)) if not _is_auto(value)}
        for name in self.given.keys() & self.formulation.fixed.keys():
            if self.given[name] != self.formulation.fixed[name]:
                raise DataError(f"{name} is set both on the estimator and in its formulation; set it once")
        self.given |= {name: value for name, value in self.formulation.fixed.items() if name in ("k", "alpha")}
        self.tune_k = "k" not in self.given and self.formulation.names("k") and len(self.names) > 1
        self.tune_alpha = "alpha" not in self.given and self.formulation.names("alpha")
        if self.tune_alpha and self.is_custom:
            usual = self.formulation.default("alpha", 0.01)
            self.tune_alpha = isinstance(usual, Real) and float(usual) > 0

    def run(self, rows: Rows, cv: Any) -> Fit:
        scales = self.scales(rows, self.solving.share(0.3), needs_ridge=self.tune_alpha and not self.is_custom)
        if not scales.finished:
            _warn_short("learning the scales stopped short")
        best = self._start(scales.ridge)
        model = self.build(scales.apply(rows), best)
        tried = pd.DataFrame(columns=[*Candidate._fields, "loss"])
        check_readable(model, self.names, len(self.plan.task.constant(rows)))
        warn_of_unread_variables(model)
        solving, has_signal = self.solving.share(0.6), True
        if (self.tune_k or self.tune_alpha) and (prepared := self._folds(rows, cv, solving)):
            selection = Selection(prepared, self.build, self.plan.task, solving, len(rows))
            if (chosen := selection.best(best, self.tune_k, self.tune_alpha)) != best:
                best, model = chosen, self.build(scales.apply(rows), chosen)
            tried, has_signal = selection.table(), selection.beats_constant(best)
            if selection.stopped:
                _warn_short("the choice of k and alpha stopped short")

        result, sample = self.solving.solve(model), rows
        while result.status == Status.LIMIT and not self.solving.deadline.expired and len(sample) > MAX_SELECTION_ROWS:
            del result  # its master has filled the memory that it may have
            sample = sample.sample(len(sample) // 2, self.solving.rng())
            result = self.solving.solve(model := self.build(scales.apply(sample), best))
        if sample is not rows:
            note = f"all {len(rows):,} rows pass the solver's size limit, so a random {len(sample):,} were fitted"
            warn(note)
        report(result)
        if not has_signal and not result.verdict.warnings:
            warn(NO_SIGNAL)
        alpha = best.alpha if self.tune_alpha else self.given.get("alpha")
        return Fit(scales.utilities, Score.of(result) or self._constant(model, rows), result, alpha, tried)

    def scales(self, rows: Rows, solving: Solving, *, needs_ridge: bool = False) -> Scales:
        return Scales.learn(self.plan, rows, self.given.get("k") or len(self.names), solving, needs_ridge=needs_ridge)

    def build(self, rows: Rows, candidate: Candidate) -> Model:
        """The model of rows that are already scaled. The task's own formulation sees equal rows merged."""
        parameters = self.given | ({"k": candidate.k} if self.tune_k else {})
        parameters |= {"alpha": candidate.alpha} if self.tune_alpha else {}
        rows = rows if self.is_custom or rows.extras else rows.merged()
        return with_free_threshold(self.formulation.build(rows, self.names, **parameters))

    def _start(self, ridge: float) -> Candidate:
        """A custom formulation starts from its own defaults."""
        k = self.formulation.default("k", 2) if self.tune_k else self.given.get("k", 2)
        alpha = self.given.get("alpha", np.nan)
        if self.tune_alpha:
            alpha = self.formulation.default("alpha", 0.01) if self.is_custom else ridge
        return Candidate(min(k or len(self.names), len(self.names)), alpha)

    def _folds(self, rows: Rows, cv: Any, solving: Solving) -> list[Fold]:
        """With a number of folds, as many as it takes to hold out 2,000 rows."""
        rng, prepared, held_out = solving.rng(), [], 0
        rows = rows.sample(MAX_SELECTION_ROWS, rng) if isinstance(cv, Integral) else rows
        for train, test in folds(rows, cv, rng):
            scales = self.scales(rows.take(train), solving)
            prepared.append(Fold(scales.apply(rows.take(train)), scales.apply(rows.take(test))))
            held_out += len(test)
            if solving.deadline.expired or (isinstance(cv, Integral) and held_out >= ENOUGH_HELD_OUT):
                break
        return prepared

    def _constant(self, model: Model, rows: Rows) -> Score:
        m = capacity_of(model).m
        capacity = any_capacity(model) if self.is_custom else Capacity.from_weights(np.full(m, 1 / m), self.names)
        return Score(capacity, 0.0, self.plan.task.constant(rows))


def _is_auto(value: Any) -> bool:
    return isinstance(value, str) and value == "auto"


def _warn_short(what: str) -> None:
    warn(f"{what}; raise time_limit", ConvergenceWarning)
