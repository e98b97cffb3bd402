"""Learns each column's utility from an additive model, which is itself a formulation solved by `Model.solve`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import Column
from choquet_opt.estimators.directions import RankRegression
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.score import Score
from choquet_opt.estimators.solving import Solving
from choquet_opt.estimators.steps import Steps
from choquet_opt.estimators.tasks import Task, row_losses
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


@dataclass(frozen=True)
class Scales:
    """Each column's utility as learned, and as it was before any learning."""

    learned: Sequence[Utility]
    prior: Sequence[Utility]

    def at(self, smoothing: float) -> list[Utility]:
        """From the learned utilities at 0 to the prior ones at 1."""
        return [mine.towards(prior, smoothing) for mine, prior in zip(self.learned, self.prior, strict=True)]

    def apply(self, rows: Rows, smoothing: float) -> Rows:
        return replace(rows, X=scaled(self.at(smoothing), rows.X))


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

    def natural_ridge(self) -> tuple[float, float]:
        """4·√m / γ² times the dispersion, and that dispersion: a prior about as wide as the weights found."""
        task, rule = self.plan.task, RIDGE_RULE * len(self.steps) ** 0.5
        dispersion, unit = task.noise(self._mean_loss(None, self.rows))
        ridge = rule * dispersion / (30 * unit) ** 2
        for _ in range(2):
            heights, loss = self._solve(self._design, ridge)
            dispersion, unit = task.noise(loss)
            ridge = rule * dispersion / max(heights.sum(), unit) ** 2
        return float(ridge), dispersion

    def utilities(self, ridge: float, slopes: Matrix | None = None) -> list[Utility]:
        """Each column's part of the fit, stretched to [0, 1]. A column without weight keeps its prior shape.

        With `slopes[row, column]`, the score is Σ slope · utility instead, and all utilities span the same range.
        """
        if "learned" not in (self.plan.kind, self.plan.missing):
            return self.prior_utilities()
        sizes = [len(prior) for prior in self._priors]
        if slopes is None:
            heights, loss = self._solve(self._design, ridge)
        else:
            slopes = slopes + 1e-3
            usual = np.average(slopes, axis=0, weights=self.rows.weights)
            design = self._design * np.repeat(slopes / usual, sizes, axis=1)
            heights, loss = self._solve(design, ridge, self._ranges() / usual[:, None])
        pull = PRIOR_PULL * self.plan.task.noise(loss)[1] / self.rows.weights.sum() ** 0.5
        return [self._utility(i, part, pull) for i, part in enumerate(np.split(heights, np.cumsum(sizes)[:-1]))]

    def prior_utilities(self) -> list[Utility]:
        return [self._utility(i, np.zeros(len(prior)), 1.0) for i, prior in enumerate(self._priors)]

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
            return steps.worst
        return np.average(steps.at(self.rows.X[seen, i]), axis=0, weights=self.rows.weights[seen])

    @cached_property
    def _priors(self) -> list[Vector]:
        return [np.append(steps.prior, [1.0, 1.0] * self._has_gap_steps(i)) for i, steps in enumerate(self.steps)]

    @cached_property
    def _design(self) -> Matrix:
        """Every step at every row, over its height at the worst knot. A learned gap adds a step up and a step down."""
        blocks = []
        for i, (steps, values) in enumerate(zip(self.steps, self.rows.X.T, strict=True)):
            block, gaps = steps.at(values), np.isnan(values)
            if gaps.any():
                block[gaps] = self._at_gap(i)
            blocks += [block - steps.worst, np.outer(gaps, [1.0, -1.0] * self._has_gap_steps(i))]
        return np.hstack(blocks)

    def _ranges(self) -> Matrix:
        """Times the heights, each column's best value minus its worst."""
        rises = [steps.table[np.argmax(steps.table @ steps.prior)] - steps.worst for steps in self.steps]
        return block_diag(*(np.append(rise, [0, 0] * self._has_gap_steps(i)) for i, rise in enumerate(rises)))

    def _solve(self, design: Matrix, ridge: float, equal: Matrix | None = None) -> tuple[Vector, float]:
        """The heights and the mean loss. The steps, moved into [0, 1], are the criteria of an additive capacity."""
        spans = np.maximum(np.ptp(design, axis=0), 1.0)
        rows = replace(self.rows, X=(design - design.min(axis=0)) / spans)
        model = self.plan.task.formulation().build(rows, [f"step {j}" for j in range(len(spans))], k=1, alpha=0.0)
        unknown = model["gamma"] * model["mu"].moebius() / spans
        model = model.add(penalty=ridge * sum_squares(unknown / np.sqrt(np.concatenate(self._priors))))
        if equal is not None and len(varying := equal[equal.any(axis=1)]) > 1:
            model = model.add(equal=np.diff(varying, axis=0) @ unknown == 0)
        self.result = self.solving.solve(model, self.result)
        score = Score.of(self.result)
        heights = np.zeros(len(spans)) if score is None else score.gamma * score.capacity.shapley().to_numpy() / spans
        return np.maximum(heights, 0.0), self._mean_loss(score, rows)

    def _mean_loss(self, score: Score | None, rows: Rows) -> float:
        return float(np.average(row_losses(self.plan.task, score, rows, rows), weights=rows.weights))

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
