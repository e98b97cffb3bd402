"""Walks from the simplest signomial to richer ones, each started from the last, and scores them on held-out rows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, NamedTuple, Protocol

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.status import Status
from choquet_opt.estimators.rows import Rows, folds, is_clearly_lower
from choquet_opt.estimators.signomial_problem import Exponents, Problem, Setting, signomial_of
from choquet_opt.estimators.signomial_units import least_spread
from choquet_opt.estimators.solving import Solving
from choquet_opt.modeling import Result
from choquet_opt.signomial import ExponentSet

MAX_ROWS = 2000
"""Past this many, the path runs on a sample."""
PLENTY_ROWS, _PLENTY_IN_A_CLASS = 2000, 300
"""From this many, one fold holds out enough rows, and the path runs on the others alone."""
_MAX_HELD_OUT = 10_000
USUAL_C = 160.0
"""Times the total weight, this C suits most noisy data."""
C_STEP = 2.5
MANY_TERMS = 60
"""The L1 path ends once it has passed this many."""
MAX_BUDGET = 10
"""Without `max_terms`, the most terms that an L0 fit may have."""
_ALWAYS_SCORED = 5
_ROWS_PER_TERM = 5
_C_STEPS = range(-3, 11)
_LEAST_GAIN, _C_GAIN, _CLEAR_GAIN = 0.005, 0.02, 0.08
"""Shares of the held-out loss."""
_WEIGHTS_TOL, _TERMS_TOL = 0.01, 0.1


class Choices(NamedTuple):
    """Exponent sets: one for a fit without a path, ever wider ones, and rivals to the best of those."""

    cautious: ExponentSet
    nested: Sequence[ExponentSet]
    rivals: Sequence[Exponents]


class Target(Protocol):
    """What differs between classes and a number."""

    def parts(self, rows: Rows) -> list[Rows]:
        """The rows that each signomial is fitted to."""

    def losses(self, outputs: Matrix, rows: Rows) -> Vector:
        """By row, given a column of outputs for each signomial."""

    def score(self, outputs: Matrix, rows: Rows) -> float:
        """The figure that the front shows."""

    def constant(self, part: Rows) -> float:
        """The best signomial without a term."""

    def noise(self, losses: Vector, weights: Vector) -> float:
        """The mean loss that prices and gains are set against."""

    def price(self, loss: float, count: float) -> float:
        """The loss that one more weight or exponent must save, where `count` rows now have the mean loss `loss`."""

    def exponent_choices(self, rows: Rows) -> Choices | None:
        """What L1 takes in place of the default set, if that is too wide for it."""


@dataclass(frozen=True, eq=False)
class Trial:
    """A setting's results, one per signomial, and how the same setting did on held-out rows."""

    setting: Setting
    results: list[Result]
    losses: Vector | None = None
    loss: float = math.nan
    score: float = math.nan

    @property
    def n_terms(self) -> int:
        return max(signomial_of(result).n_terms for result in self.results)

    @property
    def is_solved(self) -> bool:
        return all(result.status in (Status.OPTIMAL, Status.CONVERGED) for result in self.results)


def solved(
    problem: Problem, target: Target, rows: Rows, setting: Setting, solving: Solving, starts: Sequence[Result] = ()
) -> Trial:
    """Each signomial gets an equal share of the time that is left."""
    parts, results = target.parts(rows), []
    for number, part in enumerate(parts):
        start = starts[number] if starts else None
        results.append(problem.solve(part, setting, solving.share(1 / (len(parts) - number)), start))
    return Trial(setting, results)


class Path:
    """Solves are rough, since they only rank settings. A fold never starts from terms that saw its held-out rows."""

    def __init__(self, problem: Problem, target: Target, rows: Rows, cv: Any, solving: Solving) -> None:
        rng = solving.rng()
        self.problem, self.target, self.solving = problem, target, solving
        self.total_weight = float(rows.weights.sum())
        self.folds: list[tuple[Rows, Matrix]] = []
        if isinstance(cv, Integral) and len(rows) >= PLENTY_ROWS and min(map(len, rows.strata())) >= _PLENTY_IN_A_CLASS:
            train, test = map(rows.take, folds(rows, cv, rng)[0])
            self.rows, self.unit = _sampled(train, MAX_ROWS, rng)
            self.held, self._held_unit = _sampled(test, _MAX_HELD_OUT, rng)
        else:
            self.rows, self.unit = _sampled(rows, MAX_ROWS, rng)
            splits = folds(self.rows, cv, rng)
            self.folds = [(self.rows.take(train), self.rows.X[test]) for train, test in splits]
            self.held = self.rows.take(np.concatenate([np.arange(0), *(test for _, test in splits)]))
            self._held_unit = self.unit
        self.count = float(self.rows.weights.sum()) / self.unit
        self.trials: list[Trial] = []
        self.is_cut_short = False
        self._starts: dict[int | None, list[Result]] = {}

    def along_weights(self, choices: Choices | None, max_terms: int | None) -> Trial:
        """Raise C until the held-out loss has clearly risen, or twice not fallen.

        Noise in that loss costs more than tuning gains on small data, so the usual C stands unless clearly beaten.
        """
        self.solving = replace(self.solving, tol=self.solving.tol or _WEIGHTS_TOL)
        usual_C = self._choose_exponents(choices) if choices and len(self.held) else USUAL_C / self.total_weight
        # A column that varies little needs a large weight, and so shows its worth only at a large C.
        patience = 1 / (8 * least_spread(self.rows.X, self.rows.weights))
        best, usual, idle = None, None, 0
        for step in _C_STEPS if len(self.held) else [0]:
            trial = self._scored(self._fit(Setting(usual_C * C_STEP**step, None)))
            if trial.losses is None:
                best = best or trial
                break
            usual = trial if step == 0 else usual
            if best is None or trial.loss < best.loss * (1 - _C_GAIN * self._noise_share(best)):
                best, idle = trial, 0
            elif trial.n_terms:
                idle += 2 if trial.loss > best.loss else 1
            if (idle >= 2 and C_STEP ** (step + 1) > patience) or trial.n_terms > MANY_TERMS:
                break
        assert best is not None
        if usual is not None and not self._beats(best, usual, _C_GAIN if best.n_terms < usual.n_terms else _CLEAR_GAIN):
            best = usual
        if self.trials and not self.trials[0].n_terms and self.trials[0].loss <= best.loss:
            best = self.trials[0]
        return best if max_terms is None else self._within(best, max_terms)

    def _choose_exponents(self, choices: Choices) -> float:
        """Take each wider set while it clearly pays, and then any rival that does. Returns the usual C for the last."""
        C, problem = USUAL_C / self.total_weight, self.problem

        def tried(exponents: Exponents, C: float) -> Trial:
            self.problem = problem.over(exponents)
            return self._scored(self._fit(Setting(C, None)))

        best, chosen = tried(choices.nested[0], C), self.problem
        for exponents in choices.nested[1:]:
            if self.is_cut_short:
                break
            trial = tried(exponents, C / exponents.S)
            if best.losses is not None and not self._beats(trial, best, _CLEAR_GAIN):
                break
            best, chosen = trial, self.problem  # also where the constraints could not hold in the narrower set
        for rival in choices.rivals:
            self._starts = {}
            if not self.is_cut_short and self._beats(trial := tried(rival, C), best, _C_GAIN):
                best, chosen = trial, self.problem
        self.problem, self.trials, self._starts = chosen, [], {}
        return best.setting.C or C

    def along_terms(self, max_terms: int | None) -> Trial:
        """Allow one more term at a time, while the held-out loss falls by more than its standard error."""
        self.solving = replace(self.solving, tol=self.solving.tol or _TERMS_TOL)
        constants = [[self.target.constant(part) for part in self.target.parts(self.rows)]]
        loss = self._mean_loss(np.repeat(constants, len(self.rows), axis=0))
        best, last = None, None
        for budget in range(1, (max_terms or MAX_BUDGET) + 1):
            if best is not None and max_terms is None and budget * _ROWS_PER_TERM > self.count:
                break
            trial, loss = self._priced(budget, loss)
            if not trial.is_solved and best is None and not self.is_cut_short:
                continue  # the constraints may need more terms
            if not trial.is_solved or (last is not None and trial.n_terms <= last.n_terms):
                break
            if (last := self._scored(trial)).losses is None:
                break
            if best is None or self._beats(last, best):
                best = last
            elif budget >= min(max_terms or 0, _ALWAYS_SCORED):
                break
        return best or trial

    def _priced(self, budget: int, loss: float) -> tuple[Trial, float]:
        """The fit and its mean loss. C follows that loss down, so that terms are priced against the noise left."""
        trial, C = None, self._C_at(loss)
        while True:
            again = self._fit(Setting(C, budget))
            if not again.is_solved:
                return trial or again, loss
            trial, loss = again, self._mean_loss(_outputs(again.results, self.rows.X))
            if C is None or (higher := self._C_at(loss) or C) < 2 * C:
                return trial, loss
            C = higher

    def _C_at(self, loss: float) -> float | None:
        """To two digits, so that rounding errors in the loss do not send the search another way."""
        return float(f"{1 / (self.unit * self.target.price(loss, self.count)):.2g}") if self.problem.takes_C else None

    def _within(self, best: Trial, max_terms: int) -> Trial:
        """The best trial with so few terms, among those seen and the best one cut down."""
        if best.is_solved and best.n_terms > max_terms:
            cut = self._scored(self._fit(best.setting._replace(budget=max_terms)))
            short = [trial for trial in self.trials if trial.n_terms <= max_terms]
            best = min(short, key=lambda trial: trial.loss, default=cut)
        self.trials = [trial for trial in self.trials if trial.n_terms <= max_terms]
        return replace(best, setting=best.setting._replace(budget=max_terms))

    def _fit(self, setting: Setting, fold: int | None = None) -> Trial:
        rows = self.rows if fold is None else self.folds[fold][0]
        trial = solved(self.problem, self.target, rows, setting, self.solving, self._starts.get(fold, ()))
        self.is_cut_short |= any(result.status == Status.LIMIT for result in trial.results)
        if trial.is_solved:
            self._starts[fold] = trial.results
        return trial

    def _scored(self, trial: Trial) -> Trial:
        """With its held-out losses, unless it or a fold could not be solved."""
        if not (trial.is_solved and len(self.held)):
            return trial
        blocks = []
        for fold, (_, test) in enumerate(self.folds):
            if not (found := self._fit(trial.setting, fold)).is_solved:
                return trial
            blocks.append(_outputs(found.results, test))
        outputs = np.vstack(blocks) if self.folds else _outputs(trial.results, self.held.X)
        losses = self.target.losses(outputs, self.held)
        loss = float(np.average(losses, weights=self.held.weights))
        self.trials.append(Trial(trial.setting, trial.results, losses, loss, self.target.score(outputs, self.held)))
        return self.trials[-1]

    def _beats(self, trial: Trial, other: Trial, share: float = _LEAST_GAIN) -> bool:
        """By more than a share of its loss, and the standard error of the paired difference."""
        if trial.losses is None or other.losses is None:
            return trial.losses is not None
        share *= self._noise_share(other)
        return is_clearly_lower(trial.losses, other.losses, self.held.weights / self._held_unit, share)

    def _noise_share(self, trial: Trial) -> float:
        return (
            self.target.noise(trial.losses, self.held.weights) / trial.loss
            if trial.losses is not None and trial.loss
            else 1.0
        )

    def _mean_loss(self, outputs: Matrix) -> float:
        return self.target.noise(self.target.losses(outputs, self.rows), self.rows.weights)


def _sampled(rows: Rows, most: int, rng: np.random.Generator) -> tuple[Rows, float]:
    """A sample, and the weight of one observation in it. Weights are counts unless they average below 1."""
    sample = rows.sample(most, rng)
    return sample, min(1.0, float(rows.weights.mean())) * len(rows) / len(sample)


def _outputs(results: Sequence[Result], X: Matrix) -> Matrix:
    return np.column_stack([signomial_of(result)(X) for result in results])
