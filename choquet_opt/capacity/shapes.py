"""Shapes of a capacity, and the rows Δ_S v(A) ≥ 0 or ≤ 0 that stand for them."""

from functools import lru_cache
from itertools import combinations
from typing import Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.capacity import Capacity
from choquet_opt.capacity.functionals import Derivatives
from choquet_opt.capacity.masses import Masses
from choquet_opt.modeling.constraints import Constraint
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.unknown import FunctionVariable, Shape

DERIVATIVES = {"monotone": (1, 1), "supermodular": (2, 1), "submodular": (2, -1)}
"""The order of the derivative that each shape signs, and its sign."""
ROWS_PER_ROUND = 2000
NOISE = 1e-9


class CapacityShape(Shape):
    """One of `DERIVATIVES`, or "belief"."""

    def __init__(self, variable: FunctionVariable, kind: str) -> None:
        super().__init__(variable, f"{variable.name} is {'a belief function' if kind == 'belief' else kind}")
        self.kind = kind

    def violation(self, function: Capacity) -> float:
        if self.kind == "belief":
            excess = float(-function.form.masses()[1].min(initial=0.0))
        else:
            excess = function.form.shortfall(*DERIVATIVES[self.kind])
        return excess / max(1.0, abs(function.total))

    def rows(self, derivatives: Derivatives) -> Constraint:
        expression = self.variable.measure(derivatives, f"differences of {self.variable.name}")
        return expression >= 0 if DERIVATIVES[self.kind][1] > 0 else expression <= 0


def count_rows(m: int, k: int, order: int) -> int:
    """With masses of at most `order` criteria, a derivative does not depend on A."""
    return sets.count_subsets(m, [order]) * (2 ** max(m - order, 0) if k > order else 1)


@lru_cache(maxsize=4)
def all_rows(m: int, k: int, order: int) -> Derivatives:
    coalitions = sets.all_subsets(m, [order])
    if k <= order:
        return Derivatives(coalitions, np.zeros((len(coalitions), m), dtype=bool))
    which, masks = np.nonzero(np.arange(2**m) & sets.masks_of(coalitions)[:, None] == 0)
    return Derivatives(coalitions[which], sets.members_of_masks(masks, m))


class WorstRows:
    """Separates a shape's rows: for each S, a zeta transform gives Δ_S v(A) at every A in O(2^m)."""

    def __init__(self, shape: CapacityShape) -> None:
        self.shape = shape

    def separate(self, point: Point) -> Constraint | None:
        form = point.function(self.shape.variable).form
        order, sign = DERIVATIVES[self.shape.kind]
        coalitions = list(combinations(range(form.m), order))
        quota, noise = max(4, ROWS_PER_ROUND // len(coalitions)), NOISE * abs(form.total())
        chosen: list[Any] = []
        bases = []
        for coalition in coalitions:
            if isinstance(form, Masses):
                others, derivative = form.derivative(coalition)
            else:
                others, derivative = np.delete(np.arange(form.m), coalition), sets.differences(form.table(), coalition)
            masks = _worst(derivative if sign > 0 else -derivative, quota, noise)
            members = np.zeros((len(masks), form.m), dtype=bool)
            members[:, others] = sets.members_of_masks(masks, len(others))
            chosen += [coalition] * len(masks)
            bases.append(members)
        return self.shape.rows(Derivatives(sets.pad(chosen), np.vstack(bases))) if chosen else None


def _worst(table: Any, quota: int, noise: float) -> Any:
    masks = np.flatnonzero(table < -noise)
    return masks[np.argsort(table[masks])[:quota]]
