"""Solving a wide program over a few of its columns at a time: those of the observations near the margin.

A column left out rests at the bound that its reduced cost at a guess points to. All such columns stand in the small
program as one sum, which may shrink to zero and so keeps that program feasible. The set grows until every column left
out is at the right bound, which makes the answer exact.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.status import Status
from choquet_opt.solvers.highs.basis import BASIC, LOWER, Basis
from choquet_opt.solvers.highs.dual_form import WideProgram

_SMALL = 20_000
"""With fewer entries than this, one more run costs more than a smaller run saves."""
_SAMPLING = 4
_COST_NOISE = 1e-9


@dataclass(frozen=True, eq=False)
class Vertex:
    """Where a method stopped on a wide program. Only an optimal one has a basis."""

    status: Status
    prices: Vector
    y: Vector
    basis: Basis | None = None


Method: TypeAlias = Callable[[WideProgram, Basis | None], Vertex]


def solve_by_working_set(
    wide: WideProgram, method: Method, guess: Vector | None, basis: Basis | None, *, size: int = 0, slips: int = 0
) -> Vertex:
    """The optimum of `wide`, starting from the columns whose reduced costs at the prices `guess` are nearest zero.

    A close guess allows a small `size` for that first set. Up to `slips` columns may be left at the wrong bound.
    """
    height, width = wide.rows.shape
    size = size or (width if width * height < _SMALL else int(2 * math.sqrt(width * height)))
    if width < 2 * size:
        return method(wide, basis)
    if guess is None:
        sample = solve_by_working_set(_sample(wide), method, None, None, slips=slips)
        if sample.status != Status.OPTIMAL:
            return sample if sample.status == Status.LIMIT else method(wide, basis)
        guess = sample.prices
    reduced = wide.cost - guess @ wide.rows
    resting = np.where(reduced > 0, wide.lower, wide.upper)
    inside = np.isinf(resting)
    inside[_smallest(np.abs(reduced), size)] = True
    if basis is not None:
        inside |= basis.columns == BASIC
    while (held := int(np.count_nonzero(inside))) < 0.7 * width:
        resting[inside] = 0.0
        vertex = _solve_within(wide, method, np.flatnonzero(inside), resting, basis)
        if vertex.status == Status.LIMIT:
            return vertex
        if vertex.status != Status.OPTIMAL:
            break
        new = wide.cost - vertex.prices @ wide.rows
        wrong = ~inside & np.where(new > 0, vertex.y > wide.lower, vertex.y < wide.upper) & (np.abs(new) > _COST_NOISE)
        if np.count_nonzero(wrong) <= slips:
            return vertex
        crossed, basis = wrong & (new * reduced <= 0), vertex.basis
        count = int(np.count_nonzero(crossed))
        # How far along the way from the guess to this answer each reduced cost changes sign, or would in reverse.
        crossing = np.where(inside, np.inf, np.abs(reduced) / (np.abs(new - reduced) + _COST_NOISE))
        inside[_smallest(crossing, min(3 * count + held // 4 + 1, held))] = True
        if count < size:
            inside |= crossed
    return method(wide, basis)


def _smallest(values: Vector, count: int) -> Indices:
    return np.argpartition(values, min(count, len(values) - 1))[:count]


def _sample(wide: WideProgram) -> WideProgram:
    """A random share of the columns, each standing for those left out, and as many again of the open-ended ones.

    Those are the multipliers of equations and hard rows, without which the rest may have no feasible point.
    """
    count = len(wide.cost) // _SAMPLING
    open_ends = np.isinf(wide.lower).astype(int) + np.isinf(wide.upper)
    structural = np.argsort(-open_ends, kind="stable")[: min(count, np.count_nonzero(open_ends))]
    kept = np.union1d(structural, np.random.default_rng(0).choice(len(wide.cost), count, replace=False))
    lower, upper = _SAMPLING * wide.lower[kept], _SAMPLING * wide.upper[kept]
    return replace(wide, cost=wide.cost[kept], rows=wide.rows[:, kept], lower=lower, upper=upper)


def _solve_within(wide: WideProgram, method: Method, inside: Indices, resting: Vector, basis: Basis | None) -> Vertex:
    """Solve over the columns `inside` and one multiple, from 0 to 1, of the others' `resting` values."""
    mass = float(np.abs(resting).sum()) or 1.0
    kept, mean = wide.rows[:, inside], (wide.rows @ resting / mass)[:, None]
    small = replace(
        wide,
        cost=np.append(wide.cost[inside], wide.cost @ resting / mass),
        rows=sparse.hstack([kept, mean], format="csc") if sparse.issparse(kept) else np.hstack([kept, mean]),
        lower=np.append(wide.lower[inside], 0.0),
        upper=np.append(wide.upper[inside], mass),
    )
    vertex = method(small, basis and Basis(np.append(basis.columns[inside], LOWER), basis.rows))
    if vertex.basis is None:
        return vertex
    y, columns = resting * (vertex.y[-1] / mass), np.full(len(resting), LOWER, dtype=np.int8)
    y[inside], columns[inside] = vertex.y[:-1], vertex.basis.columns[:-1]
    return replace(vertex, y=y, basis=Basis(columns, vertex.basis.rows))
