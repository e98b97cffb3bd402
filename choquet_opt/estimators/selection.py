"""Chooses k and alpha by a warm-started walk, as far as cross-validated losses fall."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from choquet_opt.capacity.coalitions import count_subsets
from choquet_opt.capacity.representation import MAX_DENSE_ENTRIES
from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import SizeError, UnsupportedModelError
from choquet_opt.core.status import Status
from choquet_opt.estimators.rows import Rows, is_clearly_lower
from choquet_opt.estimators.score import Score
from choquet_opt.estimators.solving import Solving
from choquet_opt.estimators.tasks import Task, row_losses
from choquet_opt.formulations.shrunk_choquet import MAX_INDICES
from choquet_opt.modeling import Model, Result

ALPHA_STEP = 4.0
MAX_STEPS = 6
LEAST_GAIN = 0.002


class Candidate(NamedTuple):
    k: int
    alpha: float


@dataclass
class Fold:
    """Rows on the scales that were learned from the training part alone, and the last result for each k."""

    train: Rows
    test: Rows
    results: dict[int, Result] = field(default_factory=dict)


class Selection:
    """A move must lower the held-out loss by 0.2%, and by one unit of log-likelihood in all.

    The unit is what the start is trusted by. It also ends the walk where the training rows happen to be separable, and
    their held-out loss keeps falling towards 0. A rise in k needs only 0.02%, since the penalty holds the new
    interactions back where they do not help.
    """

    def __init__(
        self, folds: list[Fold], build: Callable[[Rows, Candidate], Model], task: Task, solving: Solving, rows: int
    ) -> None:
        """The final fit has so many `rows`, of which the folds may hold only a sample."""
        self.most_masses = min(MAX_INDICES, MAX_DENSE_ENTRIES // (rows + 2))
        self.folds, self.build, self.task, self.solving = folds, build, task, solving
        weights = np.concatenate([fold.test.weights for fold in folds])
        self.weights = weights / min(1.0, weights.mean())  # standard errors read them as counts
        self.losses: dict[Candidate, Vector | None] = {}
        self.stopped = False

    def best(self, start: Candidate, tune_k: bool, tune_alpha: bool) -> Candidate:
        """Walk in alpha, in k, and in alpha again if k moved."""
        best = self._walk(start, self._next_alpha) if tune_alpha else start
        if tune_k and (moved := self._walk(best, self._next_k)) != best:
            best = self._walk(moved, self._next_alpha) if tune_alpha else moved
        return best

    def beats_constant(self, candidate: Candidate) -> bool:
        """False only if it was tried, and did not clearly do better on held-out rows than a model that ignores X."""
        constant = np.concatenate([row_losses(self.task, None, fold.train, fold.test) for fold in self.folds])
        losses = self.losses.get(candidate)
        return losses is None or is_clearly_lower(losses, constant, self.weights, LEAST_GAIN)

    def table(self) -> pd.DataFrame:
        """Each candidate tried, in order, with its mean held-out loss; NaN if a fold could not be solved."""
        means = [np.nan if found is None else np.average(found, weights=self.weights) for found in self.losses.values()]
        return pd.DataFrame(list(self.losses), columns=Candidate._fields).assign(loss=means)

    def _walk(self, start: Candidate, step: Callable[[Candidate, int], Candidate | None]) -> Candidate:
        best = start
        for way in (1, -1):
            for _ in range(MAX_STEPS):
                if (neighbour := step(best, way)) is None or not self._improves(best, neighbour):
                    break
                best = neighbour
            if best != start:
                break
        return best

    def _next_alpha(self, candidate: Candidate, way: int) -> Candidate:
        return candidate._replace(alpha=candidate.alpha / ALPHA_STEP**way)

    def _next_k(self, candidate: Candidate, way: int) -> Candidate | None:
        k, m = candidate.k + way, self.folds[0].train.X.shape[1]
        affordable = way < 0 or k == 2 or count_subsets(m, range(1, k + 1)) <= self.most_masses
        return candidate._replace(k=k) if 1 <= k <= m and affordable else None

    def _improves(self, best: Candidate, other: Candidate) -> bool:
        before, after = self._held_out(best), self._held_out(other)
        if before is None or after is None:
            return after is not None
        total = float(self.weights @ before)
        unit = self.task.noise(total / self.weights.sum())[0]
        needed = LEAST_GAIN / 10 * total if other.k > best.k else max(LEAST_GAIN * total, unit)
        return bool(total - self.weights @ after > needed)

    def _held_out(self, candidate: Candidate) -> Vector | None:
        if candidate not in self.losses and not self.stopped:
            self.losses[candidate] = self._evaluate(candidate)
        return self.losses.get(candidate)

    def _evaluate(self, candidate: Candidate) -> Vector | None:
        losses, last = [], None
        for fold in self.folds:
            if self.solving.deadline.expired:
                self.stopped = True
                return None
            try:
                last = self.solving.solve(self.build(fold.train, candidate), fold.results.get(candidate.k, last))
            except (SizeError, UnsupportedModelError):  # a k that the chosen solver or pricer cannot take
                return None
            if last.status not in (Status.OPTIMAL, Status.CONVERGED):
                self.stopped |= last.status == Status.LIMIT
                return None
            fold.results[candidate.k] = last
            losses.append(row_losses(self.task, Score.of(last), fold.train, fold.test))
        return np.concatenate(losses)
