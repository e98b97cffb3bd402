"""Interior points of a dense wide program: a rough answer, a starting basis, or a central optimum.

HiGHS pivots with sparse kernels, and a large dense program takes it hundreds of pivots even from the last round's
basis. About twenty interior steps leave few pivots to make, and about five give a rough answer.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.linalg import lapack

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.status import Status
from choquet_opt.core.threads import one_blas_thread
from choquet_opt.solvers.highs.basis import BASIC, UPPER
from choquet_opt.solvers.highs.dual_form import WideProgram
from choquet_opt.solvers.highs.interior_point import InteriorPoint
from choquet_opt.solvers.highs.working_set import Vertex

_GAP = 1e-8
_USABLE_GAP = 1e-3
_RESUMED_GAP = 1e-4
_MAX_STEPS = 50
_NOISE, _EXACT = 1e-9, 1e-11
_TIE = 1e-3
"""As a share of what one observation adds to a row."""
_CENTRING_STEPS = 5

Earlier: TypeAlias = tuple[Vector, Vector]
"""The prices and the values of the answer to a like program."""


class Inner(NamedTuple):
    """A point inside the feasible set, and which rows hold it in place."""

    prices: Vector
    y: Vector
    holding: Matrix


def crash(wide: WideProgram, deadline: Deadline, earlier: Earlier | None = None) -> Vertex:
    """A guess at the optimal vertex, by Mehrotra's method. Nothing in it is exact, whatever its status."""
    with one_blas_thread(), np.errstate(all="ignore"):
        point = InteriorPoint(_with_ties_broken(wide))
        if earlier is not None:
            point.move_near(*earlier, _RESUMED_GAP)
        for _ in range(_MAX_STEPS):
            if deadline.expired:
                return point.stopped(Status.LIMIT)
            if not point.step() or point.gap < _GAP:
                break
            point.shed()
        return point.vertex() if point.gap < _USABLE_GAP else point.stopped(Status.FAILED)


def if_optimal(wide: WideProgram, guess: Vertex) -> Vertex | None:
    """The exact vertex of a guessed basis, if it is optimal. It mostly is, and then HiGHS need not be started."""
    assert guess.basis is not None
    basic, sides = (guess.basis.columns == BASIC).nonzero()[0], guess.basis.rows
    tight, y, prices = (sides != BASIC).nonzero()[0], guess.y.copy(), np.zeros(len(sides))
    if not 0 < len(basic) == len(tight):
        return None
    with one_blas_thread(), np.errstate(all="ignore"):
        y[basic], limits = 0.0, np.where(sides == UPPER, wide.row_upper, wide.row_lower)
        factor, order, y[basic], failed = lapack.dgesv(wide.rows[:, basic][tight], (limits - wide.rows @ y)[tight])
        prices[tight] = lapack.dgetrs(factor, order, wide.cost[basic], trans=1)[0]
        values, reduced = np.append(y, wide.rows @ y), np.append(wide.cost - prices @ wide.rows, prices)
        below, above = values - np.append(wide.lower, wide.row_lower), np.append(wide.upper, wide.row_upper) - values
        is_placed = (np.abs(reduced) <= _EXACT) | (np.where(reduced > 0, below, above) <= _EXACT)
        is_optimal = not failed and is_placed.all() and np.minimum(below, above).min() >= -_EXACT
    return replace(guess, prices=prices, y=y) if is_optimal else None


def _with_ties_broken(wide: WideProgram) -> WideProgram:
    """Weights without a cost get small and unequal ones.

    If their columns are dependent, the steps would otherwise end amid an optimal face, many pivots from a vertex.
    """
    costless, boxes = (wide.row_upper == 0) & (wide.row_lower < 0), wide.upper - wide.lower
    boxed = np.flatnonzero(boxes < np.inf)[:64]
    if not (costless.any() and len(boxed)):
        return wide
    effect = (np.abs(wide.rows[:, boxed]) @ boxes[boxed]).mean() / len(boxed)
    return replace(wide, row_upper=wide.row_upper + _TIE * effect * costless * (2 + np.sin(np.arange(len(costless)))))


def approach(wide: WideProgram, gap: float, earlier: Earlier, deadline: Deadline) -> Iterator[Inner]:
    """Interior points within `gap` of the optimum, each nearer to feasible, from the answer to a like program."""
    point = InteriorPoint(wide, least_gap=0.3 * gap)
    # A row past its bounds is a known term that seems to pay, and its neighbours would draw the pricer off.
    sides = np.abs(np.concatenate([wide.row_lower, wide.row_upper]))
    sides = sides[(sides > 0) & (sides < np.inf)]
    allowed = 3 * gap * (np.median(sides) if len(sides) else 1.0)
    point.move_near(*earlier, gap)
    for steps in range(_MAX_STEPS):
        with one_blas_thread(), np.errstate(all="ignore"):
            if steps:
                point.shed()
            if deadline.expired or not point.step():
                return
        if point.gap <= gap and point.excess() <= allowed:
            yield Inner(point.prices, point.y, point.holding_rows())


def centre(wide: WideProgram, vertex: Vertex) -> Inner | None:
    """An optimal `y` well inside the optimal face, if one is found.

    Where many hard rows bind at once their multipliers are far from unique. Those of a vertex are extreme, and send
    a pricer after column upon column that gains nothing.
    """
    tied = np.abs(wide.cost - vertex.prices @ wide.rows) <= _NOISE
    y = np.where(tied, 0.0, vertex.y)
    rest, rounding = wide.rows @ y, 1e-12 * np.abs(vertex.y).sum()
    lower = np.where(vertex.prices < -_NOISE, wide.row_upper, wide.row_lower) - rest
    upper = np.where(vertex.prices > _NOISE, wide.row_lower, wide.row_upper) - rest
    face = WideProgram(np.zeros(tied.sum()), wide.rows[:, tied], lower, upper, wide.lower[tied], wide.upper[tied])
    with one_blas_thread(), np.errstate(all="ignore"):
        point = InteriorPoint(face)
        for step in range(1, _MAX_STEPS // 2):
            if not point.step(centring=True):
                break
            y[tied] = np.clip(point.y, face.lower, face.upper)
            activity = face.rows @ y[tied]
            if step >= _CENTRING_STEPS and np.maximum(lower - activity, activity - upper).max() <= rounding:
                return Inner(vertex.prices, y, point.holding_rows())
    return None
