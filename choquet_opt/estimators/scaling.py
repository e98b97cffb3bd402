"""Learns each column's utility from an additive model, which is itself a formulation solved by `Model.solve`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import Column
from choquet_opt.estimators.directions import RankRegression
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.score import Score
from choquet_opt.estimators.solving import Solving
from choquet_opt.estimators.steps import Steps
from choquet_opt.estimators.tasks import Task
from choquet_opt.estimators.utility import Utility
from choquet_opt.modeling import Result, sum_squares

MAX_ROWS = 30_000
MAX_STEPS = 1024
RIDGE_RULE = 4.0
PRIOR_PULL = 5.0


@dataclass(frozen=True)
class ScalePlan:
    """What the user asked for. `kind` is the parameter `scales`."""

    columns: Sequence[Column]
    directions: Sequence[str]
    kind: str
    missing: str
    task: Task

    def __post_init__(self) -> None:
        if self.kind not in ("learned", "minmax", "quantile"):
            raise DataError(f"scales must be 'learned', 'minmax' or 'quantile', got {self.kind!r}")
        if self.missing not in ("error", "worst", "learned"):
            raise DataError(f"missing must be 'error', 'worst' or 'learned', got {self.missing!r}")


def scaled(utilities: Sequence[Utility], X: Matrix) -> Matrix:
    return np.column_stack([utility.of_numbers(values) for utility, values in zip(utilities, X.T, strict=True)])


class AdditiveModel:
    """score = Σ height · step, over every column's steps, with heights ≥ 0 and the penalty ridge · Σ height² / prior.

    For one column that penalty is ridge times its squared weight, plus a cost for leaving the prior shape. Knots come
    from all rows, and the rest from at most 30,000. The solver is always the default one.
    """

    def __init__(self, plan: ScalePlan, rows: Rows, solving: Solving) -> None:
        self.plan, self.solving = plan, replace(solving, solver=None, pricer=None, tol=None)
        rows = rows.merged()
        self.rows = rows.sample(MAX_ROWS, solving.rng())
        pilot = RankRegression(self.rows, plan.columns, plan.directions)
        self.directions = [pilot.direction(i) if said == "auto" else said for i, said in enumerate(plan.directions)]
        self.steps = [self._steps(i, rows, pilot) for i in range(len(plan.columns))]
        self.result: Result | None = None

    def natural_ridge(self) -> float:
        """4·√m / γ², in units of the loss: a prior about as wide as the weights that are found, in two rounds."""
        task, rule = self.plan.task, RIDGE_RULE * len(self.steps) ** 0.5
        dispersion, unit = task.noise(self._mean_loss(None))
        ridge = rule * dispersion / (30 * unit) ** 2
        for _ in range(2):
            score = self._solve(ridge)
            dispersion, unit = task.noise(self._mean_loss(score))
            ridge = rule * dispersion / max(0.0 if score is None else score.gamma, unit) ** 2
        return ridge

    def utilities(self, ridge: float) -> list[Utility]:
        """Each column's part of the fit, stretched to [0, 1]. A column without weight keeps its prior shape."""
        score = self._solve(ridge) if self.plan.kind == "learned" or self.plan.missing == "learned" else None
        pull = (
            PRIOR_PULL * self.plan.task.noise(self._mean_loss(score))[1] / self.rows.weights.sum() ** 0.5
            if score
            else 1
        )
        sizes = [len(prior) for prior in self._priors]
        heights = np.zeros(sum(sizes)) if score is None else score.gamma * score.capacity.shapley().to_numpy()
        parts = np.split(np.maximum(heights, 0.0), np.cumsum(sizes)[:-1])
        return [self._utility(i, part, pull) for i, part in enumerate(parts)]

    def _steps(self, i: int, rows: Rows, pilot: RankRegression) -> Steps:
        plan, direction, seen = self.plan, self.directions[i], ~np.isnan(rows.X[:, i])
        if direction == "unordered":
            steps = Steps.of_levels(pilot.effects(i)[: len(plan.columns[i].levels)])
        else:
            peak = -np.inf if direction == "falling" else np.inf
            peak = pilot.peak(i) if direction == "middle" and not np.isnan(self.rows.X[:, i]).all() else peak
            segments = min(int(np.clip(rows.weights.sum() ** (1 / 3), 8, 16)), max(1, MAX_STEPS // len(plan.columns)))
            steps = Steps.of_numbers(rows.X[seen, i], rows.weights[seen], peak, plan.kind, segments)
        return steps if plan.kind == "learned" else steps.fixed()

    def _has_gap_steps(self, i: int) -> bool:
        return self.plan.missing == "learned" and bool(np.isnan(self.rows.X[:, i]).any())

    def _at_gap(self, i: int) -> Vector:
        """The steps' heights for a missing value, before it is moved: the worst knot's, or the mean row's."""
        steps, seen = self.steps[i], ~np.isnan(self.rows.X[:, i])
        if self.plan.missing == "worst" or not seen.any():
            return steps.table[np.argmin(steps.table @ steps.prior)]
        return np.average(steps.at(self.rows.X[seen, i]), axis=0, weights=self.rows.weights[seen])

    @cached_property
    def _priors(self) -> list[Vector]:
        return [np.append(steps.prior, [1.0, 1.0] * self._has_gap_steps(i)) for i, steps in enumerate(self.steps)]

    @cached_property
    def _design(self) -> Matrix:
        """Every step at every row. A learned gap adds two steps, one up and one down."""
        blocks = []
        for i, (steps, values) in enumerate(zip(self.steps, self.rows.X.T, strict=True)):
            block, gaps = steps.at(values), np.isnan(values)
            if gaps.any():
                block[gaps] = self._at_gap(i)
            blocks.append(np.column_stack([block, gaps, ~gaps]) if self._has_gap_steps(i) else block)
        return np.clip(np.hstack(blocks), 0.0, 1.0)

    def _solve(self, ridge: float) -> Score | None:
        names = [f"step {j}" for j in range(self._design.shape[1])]
        model = self.plan.task.formulation().build(replace(self.rows, X=self._design), names, k=1, alpha=0.0)
        heights = model["gamma"] * model["mu"].moebius()
        model = model.add(penalty=ridge * sum_squares(heights / np.sqrt(np.concatenate(self._priors))))
        self.result = self.solving.solve(model, self.result)
        return Score.of(self.result)

    def _mean_loss(self, score: Score | None) -> float:
        task, rows = self.plan.task, self.rows
        scores = np.tile(task.constant(rows), (len(rows), 1)) if score is None else score(self._design)
        return float(np.average(task.losses(scores, rows.y), weights=rows.weights))

    def _utility(self, i: int, learned: Vector, pull: float) -> Utility:
        plan, steps = self.plan, self.steps[i]
        heights = learned[: len(steps.prior)] + pull * steps.prior
        values = steps.table @ heights
        gap = values.min()
        if plan.missing == "learned":
            gap = self._at_gap(i) @ heights + (learned[-2] - learned[-1] if self._has_gap_steps(i) else 0.0)
        ends = np.append(values, gap) if plan.kind == "learned" or not np.ptp(values) else values
        low, span = ends.min(), np.ptp(ends) or 1.0
        missing = None if plan.missing == "error" else float(np.clip((gap - low) / span, 0.0, 1.0))
        return Utility(plan.columns[i], self.directions[i], steps.knots, (values - low) / span, missing)
