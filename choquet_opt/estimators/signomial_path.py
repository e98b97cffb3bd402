"""Walks from the simplest signomial to richer ones, and scores each on held-out rows."""

from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.status import Status
from choquet_opt.estimators.rows import Rows, Split
from choquet_opt.estimators.signomial_problem import Problem, Setting, signomial_of
from choquet_opt.estimators.solving import Solving
from choquet_opt.modeling import Result

LEAST_GAIN = 0.01


class Task(Protocol):
    def parts(self, rows: Rows) -> list[Rows]:
        """The rows that each signomial is fitted to."""

    def losses(self, outputs: Matrix, rows: Rows) -> Vector:
        """By row, given a column of outputs for each signomial."""

    def score(self, outputs: Matrix, rows: Rows) -> float: ...


@dataclass(frozen=True, eq=False)
class Trial:
    """A setting's results on all rows, one per signomial, and its losses and score on held-out rows."""

    setting: Setting
    results: list[Result]
    losses: Vector | None = None
    loss: float = np.nan
    score: float = np.nan

    @property
    def n_terms(self) -> int:
        return max(signomial_of(result).n_terms for result in self.results)


@dataclass
class Path:
    problem: Problem
    task: Task
    rows: Rows
    splits: list[Split]
    solving: Solving
    trials: list[Trial] = field(default_factory=list)
    _last: dict[int, list[Result]] = field(default_factory=dict)

    def fit(self, setting: Setting) -> Trial:
        return Trial(setting, self._solve(-1, self.rows, setting))

    def visit(self, setting: Setting) -> Trial:
        results = self._solve(-1, self.rows, setting)
        outputs = []
        for number, (train, test) in enumerate(self.splits):
            found = self._solve(number, self.rows.take(train), setting)
            outputs.append(np.column_stack([signomial_of(result)(self.rows.X[test]) for result in found]))
        held = self.rows.take(np.concatenate([test for _, test in self.splits]))
        losses = self.task.losses(np.vstack(outputs), held)
        trial = Trial(
            setting,
            results,
            losses,
            float(np.average(losses, weights=held.weights)),
            self.task.score(np.vstack(outputs), held),
        )
        self.trials.append(trial)
        return trial

    def walk(self, settings: list[Setting]) -> Trial:
        best = None
        for setting in settings:
            trial = self.visit(setting)
            if best is None or trial.loss < best.loss * (1 - LEAST_GAIN):
                best = trial
            elif best.n_terms and self.trials.index(trial) > self.trials.index(best) + (setting.budget is None):
                break
        assert best is not None
        return best

    def _solve(self, key: int, rows: Rows, setting: Setting) -> list[Result]:
        parts = self.task.parts(rows)
        starts = self._last.get(key, [None] * len(parts))
        self._last[key] = [self.problem.solve(p, setting, self.solving, s) for p, s in zip(parts, starts, strict=True)]
        return self._last[key]
