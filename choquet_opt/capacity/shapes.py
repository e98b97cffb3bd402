"""Shapes of a capacity, and the rows Δ_S v(A) ≥ 0 or ≤ 0 that stand for them."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.capacity import Capacity
from choquet_opt.capacity.functionals import Derivatives
from choquet_opt.capacity.masses import Masses
from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.modeling.constraints import Constraint, Side
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.unknown import Measurement, Shape

if TYPE_CHECKING:
    from choquet_opt.capacity.variable import CapacityVariable

DERIVATIVES = {"monotone": (1, 1), "supermodular": (2, 1), "submodular": (2, -1)}
"""The order of the derivative that each shape signs, and its sign."""
ROWS_PER_ROUND = 4000
POOL = 100
"""Rows are chosen from this many times their number of the worst."""
NEARLY = 2.0
"""A row is nearly violated when its slack is below this many times the worst violation."""
NOISE = 1e-9
_STRIDE = 251


class CapacityShape(Shape):
    """One of `DERIVATIVES`, or "belief"."""

    variable: "CapacityVariable"

    def __init__(self, variable: "CapacityVariable", kind: str) -> None:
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


def first_rows(m: int, order: int) -> Derivatives:
    """A sample of rows, with A of every size. Without them the first masters fit any data perfectly."""
    coalitions, rng = sets.all_subsets(m, [order]), np.random.default_rng(0)
    which = np.repeat(np.arange(len(coalitions)), _quota(m, order))
    bases = (rng.random((len(which), m)) < rng.random((len(which), 1))) & ~sets.members_of(coalitions[which], m)
    distinct = np.unique(which << m | bases @ (1 << np.arange(m)), return_index=True)[1]
    return Derivatives(coalitions[which[distinct]], bases[distinct])


class WorstRows:
    """Separates a shape's rows: for each S, a zeta transform gives Δ_S v(A) at every A in O(2^m).

    Once the violated rows leave room, those that are nearly violated come along, since they would be the next.
    """

    def __init__(self, shape: CapacityShape) -> None:
        self.shape = shape

    def separate(self, point: Point) -> Constraint | None:
        form = point.function(self.shape.variable).form
        order, sign = DERIVATIVES[self.shape.kind]
        quota, noise = _quota(form.m, order), NOISE * abs(form.total())
        chosen: list[Any] = []
        bases = []
        for coalition in combinations(range(form.m), order):
            if isinstance(form, Masses):
                others, derivative = form.derivative(coalition)
            else:
                others, derivative = np.delete(np.arange(form.m), coalition), sets.differences(form.table(), coalition)
            derivative = derivative if sign > 0 else -derivative
            if (worst := derivative.min()) >= -noise:
                continue
            masks = _spread_out(_least_below(-noise, derivative, POOL * quota), derivative, quota)
            if len(masks) < quota:
                near = np.flatnonzero((derivative > 100 * noise) & (derivative < -NEARLY * worst))
                masks = np.concatenate([masks, _spread_out(near, derivative, quota - len(masks))])
            members = np.zeros((len(masks), form.m), dtype=bool)
            members[:, others] = sets.members_of_masks(masks, len(others))
            chosen += [coalition] * len(masks)
            bases.append(members)
        return self.shape.rows(Derivatives(sets.pad(chosen), np.vstack(bases))) if chosen else None

    def restated(self, earlier: Sequence[Side]) -> Constraint | None:
        """The same differences of this capacity, if they are rows of its shape."""
        found = [leaf.functional for side in earlier for leaf in side.expression.parts if isinstance(leaf, Measurement)]
        m, order = self.shape.variable.m, DERIVATIVES[self.shape.kind][0]
        rows = [
            d for d in found if isinstance(d, Derivatives) and d.m == m and (sets.sizes_of(d.coalitions) == order).all()
        ]
        return Constraint.stack([self.shape.rows(d) for d in rows]) if rows else None


def _quota(m: int, order: int) -> int:
    """Rows a round for each S: twice the masses that one row holds at k = 3, within the total."""
    return max(4, min(m * m, ROWS_PER_ROUND // math.comb(m, order)))


def _least_below(limit: float, table: Vector, count: int) -> Indices:
    """The entries below the limit. Of millions, a sample tells which could be among the `count` least."""
    sample, rank = table[::_STRIDE], 2 * count // _STRIDE + 1
    if len(sample) > 8 * rank:
        limit = min(limit, np.nextafter(np.partition(sample, rank)[rank], np.inf))
    return np.flatnonzero(table < limit)


def _spread_out(masks: Indices, table: Vector, quota: int) -> Indices:
    """The least entry in each of up to `quota` subcubes. The least overall are all neighbours, and say the same."""
    if len(masks) <= quota:
        return masks
    if len(masks) > POOL * quota:
        masks = masks[np.argpartition(table[masks], POOL * quota)[: POOL * quota]]
    masks, fixed = masks[np.argsort(table[masks])], 0
    for bit in np.random.default_rng(masks[0]).permutation(len(table).bit_length() - 1).tolist():
        fixed |= 1 << bit
        best = np.unique(masks & fixed, return_index=True)[1]
        if len(best) >= quota:
            break
    return masks[np.sort(best)[:quota]]
