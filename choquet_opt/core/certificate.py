"""Lower bounds from duals, computed without the solver that gave them."""

import math

import numpy as np

from choquet_opt.core.arrays import Indices, Vector, absolute_product, transposed, unsigned
from choquet_opt.core.program import Program

DUAL_TOLERANCE = 1e-8
"""The share of its own terms below which a reduced cost counts as rounding error."""
_NOISE = 1e-4
"""With `DUAL_TOLERANCE`, lets each dual be wrong by 1e-12 of the largest."""


def reduced_costs(program: Program, duals: Vector, slopes: tuple[Vector, ...]) -> Vector:
    """The gradient of the Lagrangian, with each curve replaced by a line of the given slope."""
    reduced = program.cost - transposed(program.quick_rows) @ duals
    for curve, slope in zip(program.curves, slopes, strict=True):
        reduced += transposed(curve.matrix) @ slope
    return reduced


def dual_bound(program: Program, x: Vector, duals: Vector, slopes: tuple[Vector, ...]) -> float:
    """The Lagrangian bound on the continuous relaxation at any duals and curve slopes, or −inf.

    A reduced cost that points along an unbounded direction voids the bound, unless it is rounding error beside the
    numbers that it was summed from. Such a residual is charged as if the optimum were as large as `x`.
    """
    duals = program.signed(duals)
    side = np.where(duals > 0, program.row_lower, program.row_upper)
    side[np.isinf(side)] = 0.0
    bound = program.constant + duals @ side
    used_slopes = []
    for curve, slope in zip(program.curves, slopes, strict=True):
        weight = curve.multipliers(duals)
        used = weight > 0
        slope = np.where(used, slope, 0.0)
        bound += slope @ curve.offset - weight[used] @ curve.function.conjugate(slope[used] / weight[used])
        used_slopes.append(slope)
    reduced = reduced_costs(program, duals, tuple(used_slopes))
    limit = np.where(reduced > 0, program.lower, program.upper)
    open_ended = np.isinf(limit)
    bound += reduced @ np.where(open_ended, x - np.sign(reduced) * np.abs(x), limit)
    # Most residuals vanish beside the cost alone, which spares a pass over the matrices.
    doubtful = (open_ended & (np.abs(reduced) > 1e-13 * np.abs(program.cost))).nonzero()[0]
    if len(doubtful) and math.isfinite(bound):
        slight = 1e-7 * abs(float(bound))
        bound -= _charge(program, x, duals, side, used_slopes, doubtful, np.abs(reduced[doubtful]), slight)
    return float(bound) if math.isfinite(bound) else -math.inf


def _charge(
    program: Program,
    x: Vector,
    duals: Vector,
    side: Vector,
    slopes: list[Vector],
    columns: Indices,
    residual: Vector,
    slight: float,
) -> float:
    """What the residuals of these columns could cost if the optimum moved its weight onto the worst of them.

    Allowing for the duals' own errors can only lower that, and takes two more passes, so a `slight` charge is paid.
    """
    blocks = [(unsigned(program.quick_rows), np.abs(duals), np.abs(side))]
    blocks += [(unsigned(c.matrix), np.abs(s), np.abs(c.offset)) for c, s in zip(program.curves, slopes, strict=True)]
    size, counts = np.abs(x), x != 0
    counts[columns] = True
    used, sums, mass = counts.nonzero()[0], np.zeros(len(x)), 0.0
    for matrix, multipliers, constant in blocks:
        sums[used] += absolute_product(transposed(matrix), multipliers, used)
        mass += float(multipliers @ constant)
    mass, magnitude = float(mass + sums @ size), (np.abs(program.cost) + sums)[columns]
    if (residual <= min(DUAL_TOLERANCE, slight / (mass + 1e-100)) * magnitude).all():
        return float((residual / magnitude).max() * mass)
    largest = max(multipliers.max(initial=0.0) for _, multipliers, _ in blocks)
    for matrix, _, constant in blocks:
        # A row in large units has a small dual, and so a small error.
        noise = np.minimum(largest, (mass + 1e-100) / np.maximum(absolute_product(matrix, size) + constant, 1e-100))
        magnitude += absolute_product(transposed(matrix), _NOISE * noise, columns)
    if (residual > DUAL_TOLERANCE * magnitude).any():
        return math.inf
    return float((residual / magnitude).max() * mass)
