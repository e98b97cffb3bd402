"""Refines learned scales in turn with a capacity, since strong interactions bend the utilities of an additive model."""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from choquet_opt.capacity.coalitions import count_subsets
from choquet_opt.core.arrays import Matrix
from choquet_opt.estimators.scaling import AdditiveModel, scaled
from choquet_opt.estimators.score import Score
from choquet_opt.estimators.tasks import row_losses
from choquet_opt.estimators.utility import Utility
from choquet_opt.formulations.shrunk_choquet import MAX_INDICES
from choquet_opt.modeling import Result

MAX_ROUNDS = 6
FEW_INDICES = 64


@dataclass(frozen=True)
class Recipe:
    """How the scales of all rows were learned, so that a fold or a resample can do the same with its own."""

    ridge: float
    k: int = 1
    from_prior: bool = False
    rounds: int = 0

    def follow(self, additive: AdditiveModel) -> list[Utility]:
        utilities = additive.prior_utilities() if self.from_prior else additive.utilities(self.ridge)
        alternation = _Alternation(additive)
        for _ in range(self.rounds):
            utilities = alternation.refit(alternation.fit(utilities, self))
        return utilities


def learn_scales(additive: AdditiveModel, max_k: int) -> tuple[list[Utility], Recipe]:
    """The utilities, and their recipe. Its ridge is also where the search for alpha starts."""
    plan, m = additive.plan, len(additive.steps)
    ridge, dispersion = additive.natural_ridge()
    affordable = [k for k in range(2, 7) if count_subsets(m, range(1, min(k, m) + 1)) <= FEW_INDICES]
    k = min(max_k, max(affordable, default=2), m)
    if plan.kind != "learned" or k == 1 or count_subsets(m, [1, 2]) > MAX_INDICES:
        return additive.utilities(ridge), Recipe(ridge)
    for _ in range(3):  # what an additive regression takes for noise may be interaction, and need no penalty
        utilities, recipe, loss = _refine(additive, Recipe(ridge, k))
        if (left := plan.task.noise(loss)[0]) > dispersion / 2:
            break
        ridge, dispersion = ridge * left / dispersion, left
    return utilities, recipe


def _refine(additive: AdditiveModel, recipe: Recipe) -> tuple[list[Utility], Recipe, float]:
    """Start from the additive model's utilities, the prior shapes, or one round from those: whichever fits best.

    A round fixes every row's order of utilities, which makes the Choquet integral linear in the steps, and fits them
    again. Further rounds are kept while the log-likelihood gains a quarter per step, more than fitting noise would.
    """
    alternation = _Alternation(additive)
    prior = alternation.fit(additive.prior_utilities(), replace(recipe, from_prior=True))
    starts = [prior, alternation.advance(prior), alternation.fit(additive.utilities(recipe.ridge), recipe)]
    best = min(starts, key=attrgetter("loss"))
    needed = sum(len(steps.prior) for steps in additive.steps) / 4 / additive.rows.weights.sum()
    while best is not prior and best.recipe.rounds < MAX_ROUNDS and not additive.solving.deadline.expired:
        refined = alternation.advance(best)
        if best.loss - refined.loss <= max(needed * additive.plan.task.noise(refined.loss)[0], best.loss / 500):
            break
        best = refined
    return best.utilities, best.recipe, best.loss


class _Stage(NamedTuple):
    utilities: list[Utility]
    recipe: Recipe
    score: Score | None
    loss: float


class _Alternation:
    """Fits the task's own formulation to utilities, and utilities to its capacity."""

    def __init__(self, additive: AdditiveModel) -> None:
        self.additive = additive
        self.result: Result | None = None

    def fit(self, utilities: list[Utility], recipe: Recipe) -> _Stage:
        task, rows = self.additive.plan.task, replace(self.additive.rows, X=scaled(utilities, self.additive.rows.X))
        names = [utility.column.name for utility in utilities]
        model = task.formulation().build(rows, names, k=recipe.k, alpha=recipe.ridge)
        self.result = self.additive.solving.solve(model, self.result)
        score = Score.of(self.result)
        loss = float(np.average(row_losses(task, score, rows, rows), weights=rows.weights))
        return _Stage(utilities, recipe, score, loss)

    def refit(self, stage: _Stage) -> list[Utility]:
        if stage.score is None:
            return stage.utilities
        slopes = _slopes(stage.score, scaled(stage.utilities, self.additive.rows.X))
        return self.additive.utilities(stage.recipe.ridge, slopes)

    def advance(self, stage: _Stage) -> _Stage:
        return self.fit(self.refit(stage), replace(stage.recipe, rounds=stage.recipe.rounds + 1))


def _slopes(score: Score, utilities: Matrix) -> Matrix:
    """The derivative of each row's Choquet integral in each utility."""
    order, slopes = np.argsort(-utilities, axis=1, kind="stable"), np.empty(utilities.shape)
    np.put_along_axis(slopes, order, np.diff(score.capacity.form.chain_values(order), axis=1, prepend=0.0), axis=1)
    return np.maximum(slopes, 0.0)
