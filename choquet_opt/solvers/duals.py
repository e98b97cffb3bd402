"""Turns nearly feasible duals into a certificate."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.certificate import dual_bound, reduced_costs
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.status import relative_gap
from choquet_opt.solvers.slacks import Slacks

MAX_REPAIRED_COLUMNS = 4000
_STEPS = 8


class Certificate(NamedTuple):
    bound: float
    duals: Vector
    slopes: tuple[Vector, ...]


def certify(
    program: Program, x: Vector, duals: Vector, slopes: tuple[Vector, ...] | None, tol: float, proved: float = -np.inf
) -> Certificate:
    """A valid bound and the duals that give it: those given if they prove `x` to within `tol`, else repaired ones.

    Any duals give a valid bound, so a repair that goes astray costs only time. `proved` is a bound that
    `dual_bound` has already given for these duals, on this program or on one with more columns.
    """
    objective = program.objective(x)
    slopes = slopes or program.slopes(x, duals)
    if proved > -np.inf and relative_gap(objective, proved) <= tol:
        return Certificate(proved, duals, slopes)
    best = Certificate(dual_bound(program, x, duals, slopes), duals, slopes)
    if relative_gap(objective, best.bound) <= tol:
        return best
    repair = _Repair(program, x, 0.1 * tol * max(1.0, abs(objective)))
    duals, slopes = repair.clip(duals, slopes)
    for _ in range(_STEPS):
        moved = repair.step(duals, slopes)
        duals, slopes = moved or (duals, slopes)
        bound = dual_bound(program, x, duals, slopes)
        stalled = relative_gap(bound, best.bound) <= 0.01 * tol
        if bound > best.bound:
            best = Certificate(bound, duals, slopes)
        if moved is None or stalled or relative_gap(objective, bound) <= tol:
            break
    if relative_gap(objective, best.bound) > tol:  # at a perfect fit the true duals are zero, and the given ones noise
        duals, slopes = np.zeros_like(duals), tuple(map(np.zeros_like, slopes))
        bound = dual_bound(program, x, duals, slopes)
        if relative_gap(objective, bound) <= tol:
            return Certificate(bound, duals, slopes)
    return best


class _Repair:
    """Affine-scaling steps on the dual: the least change that cancels the reduced costs of the wrong sign.

    Each dual, slope and reduced cost moves in proportion to its room, so those at the end of their range stay there.
    For slopes this is a Newton step on the Lagrangian. A step solves one dense system in the nearly active columns.
    """

    def __init__(self, program: Program, x: Vector, budget: float) -> None:
        self.program, self.x, self.budget = program, x, budget
        slacks = Slacks.of(program)
        self.low, self.high = slacks.dual_range(program)
        self.movable = program.lower < program.upper
        self.movable[slacks.columns] = False
        self.slope_ranges = [_slope_range(curve) for curve in program.curves]
        self.curvatures = [curve.function.curvature(curve.argument(x)) for curve in program.curves]
        self.absolute = [abs(program.rows), *(abs(curve.matrix) for curve in program.curves)]

    def clip(self, duals: Vector, slopes: tuple[Vector, ...]) -> tuple[Vector, tuple[Vector, ...]]:
        duals = np.clip(duals, self.low, self.high)
        weights = [curve.multipliers(duals) for curve in self.program.curves]
        ranges = zip(slopes, weights, self.slope_ranges, strict=True)
        return duals, tuple(np.clip(slope, weight * low, weight * high) for slope, weight, (low, high) in ranges)

    def step(self, duals: Vector, slopes: tuple[Vector, ...]) -> tuple[Vector, tuple[Vector, ...]] | None:
        from scipy.linalg.lapack import dposv

        program = self.program
        reduced = reduced_costs(program, duals, slopes)
        magnitude = sum(np.abs(part) @ matrix for part, matrix in zip((duals, *slopes), self.absolute, strict=True))
        distance = np.abs(np.where(reduced > 0, program.lower, program.upper) - self.x)
        wrong = self.movable & (np.abs(reduced) * np.minimum(distance, 1e100) > self.budget)
        columns = np.flatnonzero(wrong | (self.movable & (np.abs(reduced) <= 1e-3 * magnitude)))
        if not wrong.any() or len(columns) > MAX_REPAIRED_COLUMNS:
            return None
        matrices = [_columns(matrix, columns) for matrix in (program.rows, *(c.matrix for c in program.curves))]
        rooms = self._squared_rooms(duals, slopes)
        normal = np.diag(np.where(wrong, 0.0, reduced**2)[columns])
        for matrix, room in zip(matrices, rooms, strict=True):
            product = matrix.T @ (matrix * room[:, None])
            normal += product.toarray() if sparse.issparse(product) else product
        scale = np.where(normal.diagonal() > 0, np.maximum(normal.diagonal(), 1e-200) ** -0.5, 0.0)
        normal = normal * scale * scale[:, None] + 1e-13 * np.eye(len(columns))
        _, move, failed = dposv(normal, scale * np.where(wrong, reduced, 0.0)[columns])
        if failed or not np.isfinite(move).all():
            return None
        changes = [room * (matrix @ (scale * move)) for matrix, room in zip(matrices, rooms, strict=True)]
        return self.clip(duals + changes[0], tuple(s - change for s, change in zip(slopes, changes[1:], strict=True)))

    def _squared_rooms(self, duals: Vector, slopes: tuple[Vector, ...]) -> list[Vector]:
        program = self.program
        largest = max(np.abs(part).max(initial=0.0) for part in (duals, *slopes))
        room = np.minimum(np.minimum(duals - self.low, self.high - duals), largest)
        rooms = [np.where(program.row_lower < program.row_upper, np.minimum(room, np.abs(duals)), room) ** 2]
        parts = zip(program.curves, slopes, self.slope_ranges, self.curvatures, strict=True)
        for curve, slope, (low, high), curvature in parts:
            weight = curve.multipliers(duals)
            room = np.minimum(slope - weight * low, weight * high - slope)
            rooms.append(np.minimum(room**2, self.budget * weight * curvature))
        return rooms


def _slope_range(curve: Curve) -> Vector:
    ends = np.array([max(-1e9, curve.function.domain_lower + 1e-12), 1e9])
    with np.errstate(all="ignore"):
        low, high = curve.function.slope(ends)
    return np.array([np.fmax(low, -1e100), np.fmin(high, 1e100)])


def _columns(matrix: Matrix, columns: Indices) -> Matrix:
    """Those columns, dense wherever dense products are faster."""
    chosen = matrix[:, columns]
    cells = chosen.shape[0] * chosen.shape[1]
    return chosen.toarray() if sparse.issparse(chosen) and cells <= 10 * chosen.nnz + 20_000 else chosen
