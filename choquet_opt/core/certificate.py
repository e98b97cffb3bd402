"""Lower bounds from duals, computed without the solver that gave them."""

import math

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program

DUAL_TOLERANCE = 1e-6


def dual_bound(program: Program, x: Vector, duals: Vector, slopes: tuple[Vector, ...]) -> float:
    """The Lagrangian bound on the continuous relaxation at any duals and curve slopes, or −inf.

    A reduced cost that points along an unbounded direction voids the bound, unless it is rounding error beside the
    numbers that it was summed from. Such a residual is charged at the size of `x`.
    """
    side = np.where(duals > 0, program.row_lower, program.row_upper)
    duals = np.where(np.isfinite(side), duals, 0.0)
    bound = program.constant + duals @ np.where(np.isfinite(side), side, 0.0)
    reduced = program.cost - program.rows.T @ duals
    noise = 1e-3 * max(np.abs(duals).max(initial=0.0), np.abs(program.cost).max(initial=0.0))
    magnitude = np.abs(program.cost) + abs(program.rows).T @ (np.abs(duals) + noise)
    for curve, slope in zip(program.curves, slopes, strict=True):
        weight = curve.multipliers(duals)
        used = weight > 0
        slope = np.where(used, slope, 0.0)
        bound += slope @ curve.offset - weight[used] @ curve.function.conjugate(slope[used] / weight[used])
        reduced += curve.matrix.T @ slope
        magnitude += abs(curve.matrix).T @ np.abs(slope)
    limit = np.where(reduced > 0, program.lower, program.upper)
    open_ended = ~np.isfinite(limit)
    if np.any(open_ended & (np.abs(reduced) > DUAL_TOLERANCE * magnitude)):
        return -math.inf
    bound += reduced @ np.where(open_ended, x - np.sign(reduced) * np.abs(x), limit)
    return float(bound) if math.isfinite(bound) else -math.inf
