"""Bootstrap intervals for a fitted capacity's importances and interactions."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
import pandas as pd

from choquet_opt.capacity import Capacity
from choquet_opt.core.arguments import require_count
from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import DataError, NoSolutionError
from choquet_opt.core.status import Status
from choquet_opt.estimators.fitting import Fitting
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.score import Score
from choquet_opt.estimators.selection import Candidate


@dataclass(frozen=True, eq=False, repr=False)
class Intervals:
    """`shapley` has a row for each criterion and `interaction` one for each pair, with `estimate`, `low` and `high`.

    `undefined` of the `resamples` gave no capacity (no signal, or no finished solve), and are left out.
    """

    shapley: pd.DataFrame
    interaction: pd.DataFrame
    level: float
    resamples: int
    undefined: int

    def __repr__(self) -> str:
        title = f"{self.level:.0%} intervals from {self.resamples - self.undefined} of {self.resamples} resamples"
        return f"{title}\n\nShapley values\n{self.shapley.round(3)}\n\nInteractions\n{self.interaction.round(3)}"


def intervals(fitting: Fitting, rows: Rows, fitted: Capacity, resamples: int, level: float) -> Intervals:
    """Learn the scales and the capacity again on each resample. `fitting` has its directions, k and alpha fixed."""
    require_count("resamples", resamples, 2)
    if not (isinstance(level, Real) and 0 < level < 1):
        raise DataError(f"level must lie strictly between 0 and 1, got {level!r}")
    plan, solving, rng = fitting.plan, fitting.solving, fitting.solving.rng()
    found: list[Vector | None] = []
    result = None
    while len(found) <= resamples and not solving.deadline.expired:
        sample = rows.resample(rng) if found else rows
        sample = fitting.scales(sample, solving).apply(sample)
        result = solving.solve(fitting.build(sample, Candidate(0, 0.0)), result)
        score = Score.of(result) if result.status in (Status.OPTIMAL, Status.CONVERGED) else None
        found.append(None if score is None else _indices(score.capacity))
    draws = [indices for indices in found[1:] if indices is not None]
    if len(draws) < 2 or (centre := found[0]) is None:
        raise NoSolutionError("the resamples gave no capacities: the data carry no signal, or time_limit is too short")
    percentiles, estimate = np.quantile(draws, [(1 - level) / 2, (1 + level) / 2], axis=0), _indices(fitted)
    # Noise in learned scales weakens each resample's interactions; the mirror image about the centre undoes that bias.
    mirrored = np.clip(2 * centre - percentiles, np.where(np.arange(len(centre)) < fitted.m, 0.0, -1.0), 1.0)
    ends = np.vstack([percentiles, mirrored, estimate])
    table = pd.DataFrame({"estimate": estimate, "low": ends.min(axis=0), "high": ends.max(axis=0)})
    names, m = np.array([column.name for column in plan.columns], dtype=object), fitted.m
    pairs = pd.MultiIndex.from_arrays([names[side] for side in np.triu_indices(m, 1)], names=["first", "second"])
    return Intervals(table[:m].set_axis(names), table[m:].set_axis(pairs), level, resamples, resamples - len(draws))


def _indices(capacity: Capacity) -> np.ndarray:
    pairs = capacity.interaction().to_numpy()[np.triu_indices(capacity.m, 1)] if capacity.m > 1 else []
    return np.concatenate([capacity.shapley().to_numpy(), pairs])
