"""From training rows to each column's utility: its direction, its knots, its shape, and the value of a gap."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import block_diag

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.core.threads import one_blas_thread
from choquet_opt.estimators.columns import Column
from choquet_opt.estimators.directions import RankRegression
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.shapes import Learned, Shape, learn_shapes
from choquet_opt.estimators.solving import Solving
from choquet_opt.estimators.steps import Steps
from choquet_opt.estimators.tasks import Task
from choquet_opt.estimators.utility import Utility

MAX_ROWS = 30_000
MAX_STEPS = 1024


@dataclass(frozen=True)
class ScalePlan:
    """What the user asked for. `kind` is the parameter `scales`, and `shrinkage` multiplies their fit's ridge."""

    columns: Sequence[Column]
    directions: Sequence[str]
    kind: str
    missing: str
    task: Task
    shrinkage: float = 1.0

    def __post_init__(self) -> None:
        if self.kind not in ("learned", "minmax", "quantile"):
            raise DataError(f"scales must be 'learned', 'minmax' or 'quantile', got {self.kind!r}")
        if self.missing not in ("error", "worst", "learned"):
            raise DataError(f"missing must be 'error', 'worst' or 'learned', got {self.missing!r}")


def scaled(utilities: Sequence[Utility], X: Matrix) -> Matrix:
    return np.column_stack([utility.of_numbers(values) for utility, values in zip(utilities, X.T, strict=True)])


@dataclass(frozen=True)
class Scales:
    """The utilities; the ridge that suited them, where the search for alpha starts; and whether time sufficed."""

    utilities: list[Utility]
    ridge: float
    finished: bool

    @classmethod
    @one_blas_thread()
    def learn(cls, plan: ScalePlan, rows: Rows, max_k: int, solving: Solving, *, needs_ridge: bool) -> "Scales":
        """Knots come from all rows, and the rest from at most 30,000. Up to `max_k` columns may interact."""
        rows = rows.merged()
        sample = rows.sample(MAX_ROWS, solving.rng())
        pilot = RankRegression(sample, plan.columns, plan.directions)
        drafts = [_Draft(plan, i, rows, pilot) for i in range(len(plan.columns))]
        learned = Learned([draft.prior for draft in drafts], np.nan, True)
        if needs_ridge or any(len(draft.prior) > 1 for draft in drafts):
            shapes = [draft.shape() for draft in drafts]
            learned = learn_shapes(shapes, sample, plan.task, max_k, solving.deadline, plan.shrinkage)
        utilities = [draft.utility(heights) for draft, heights in zip(drafts, learned.heights, strict=True)]
        return cls(utilities, learned.ridge, learned.finished)

    def apply(self, rows: Rows) -> Rows:
        return replace(rows, X=scaled(self.utilities, rows.X))


class _Draft:
    """One column's utility, but for the heights of its steps."""

    def __init__(self, plan: ScalePlan, i: int, rows: Rows, pilot: RankRegression) -> None:
        self.plan, self.column = plan, plan.columns[i]
        self.direction = pilot.direction(i) if plan.directions[i] == "auto" else plan.directions[i]
        self.values, seen = pilot.rows.X[:, i], ~np.isnan(pilot.rows.X[:, i])
        self.steps = self._steps(i, rows, pilot) if plan.kind == "learned" else self._steps(i, rows, pilot).fixed()
        self.table, self.prior, self.covariance = self.steps.table, self.steps.prior, self.steps.covariance()
        self.gap = self.steps.worst
        if plan.missing == "learned" and seen.any():
            self.gap = np.average(self.steps.at(self.values[seen]), axis=0, weights=pilot.rows.weights[seen])
            if not seen.all():  # a gap lies a step up and a step down from the mean row
                self.table, self.gap = np.pad(self.table, ((0, 0), (0, 2))), np.append(self.gap, [1.0, -1.0])
                self.prior = np.append(self.prior, [0.3, 0.2] if pilot.effects(i)[-1] > 0 else [0.2, 0.3])
                self.covariance = block_diag(self.covariance, np.eye(2))

    def shape(self) -> Shape:
        design = np.pad(self.steps.at(self.values), ((0, 0), (0, len(self.prior) - len(self.steps.prior))))
        design[np.isnan(self.values)] = self.gap
        return Shape(design, np.vstack([self.table, self.gap]), self.prior, self.covariance)

    def utility(self, heights: Vector) -> Utility:
        """Stretched to [0, 1]. Only a learned scale makes room for a gap that lies beyond all values."""
        values = self.table @ heights
        gap = self.gap @ heights if self.plan.missing == "learned" else values.min()
        ends = np.append(values, gap) if self.plan.kind == "learned" or not np.ptp(values) else values
        low, span = ends.min(), np.ptp(ends) or 1.0
        missing = None if self.plan.missing == "error" else float(np.clip((gap - low) / span, 0.0, 1.0))
        return Utility(self.column, self.direction, self.steps.knots, (values - low) / span, missing)

    def _steps(self, i: int, rows: Rows, pilot: RankRegression) -> Steps:
        if self.direction == "unordered":
            return Steps.of_levels(pilot.effects(i)[: len(self.column.levels)])
        peak, seen = -np.inf if self.direction == "falling" else np.inf, ~np.isnan(rows.X[:, i])
        if self.direction == "middle" and not np.isnan(self.values).all():
            peak = pilot.peak(i)
        segments = min(int(np.clip(rows.weights.sum() ** (1 / 3), 8, 16)), max(1, MAX_STEPS // len(self.plan.columns)))
        numbers = rows.X[seen, i], rows.weights[seen], peak, self.plan.kind, segments
        if not (rows.classes and rows.y.max() == 1 and self.plan.kind == "learned" and np.isinf(peak)):
            return Steps.of_numbers(*numbers)
        # What counts is the stretch where two classes part. Its extremes seldom add as much as a line would.
        known = ~np.isnan(self.values)
        return Steps.of_numbers(*numbers, focus=(self.values[known], pilot.borderline[known])).tapered()
