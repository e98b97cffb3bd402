"""An unpenalised likelihood has no maximum if, in some feasible direction, no margin falls and some rise."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix
from choquet_opt.core.certificate import reduced_costs
from choquet_opt.core.program import Program
from choquet_opt.core.smooth import Logistic
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.generation.auxiliary import recession, solve_auxiliary
from choquet_opt.generation.loop import Outcome
from choquet_opt.modeling.checks.recheck import Verdict
from choquet_opt.modeling.checks.scales import at_unit_scale, scales_of
from choquet_opt.modeling.constraints import Constraint, Side
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.variables import Scale

if TYPE_CHECKING:
    from choquet_opt.modeling.model import Model

FIRM = 1e-4
"""The share of the largest row weight past which a multiplier is taken to be positive."""
NOISE = 1e-6


def is_separable(model: "Model", outcome: Outcome, verdict: Verdict, settings: Settings) -> bool:
    master = outcome.master
    if not _scale_is_free(model, master.program):
        return False
    margins = [
        atom.argument if curve.weights.all() else atom.argument[curve.weights > 0]
        for atom, curve in zip(master.atoms, master.program.curves, strict=True)
        if isinstance(atom.function, Logistic) and curve.weights.any()
    ]
    if not margins:
        return False
    if verdict.point is not None and all(margin.evaluate(verdict.point).min() > NOISE for margin in margins):
        return True
    if verdict.status == Status.OPTIMAL and outcome.solution.duals is not None:
        rises = _rises_from_optimum(master.program, outcome.solution, settings)
        if not (rises and master.lazy):  # a row that is not listed may yet block the way
            return rises
    if settings.deadline.expired:
        return False
    gain = sum((margin.mean() for margin in margins), Expression.of(0.0))
    rows = at_unit_scale(model) | {"no margin falls": [margin >= 0 for margin in margins]}
    search = type(model)({"gain": -gain}, rows)
    return search.solve(time_limit=settings.deadline.remaining, seed=settings.seed).objective < -NOISE


def _scale_is_free(model: "Model", program: Program) -> bool:
    """Nothing but the likelihood depends on the scale, so any solution can be stretched at no cost."""
    if program.cost.any() or len(scales_of(model)) != 1:
        return False
    sides = [side for block in model.constraints.values() if isinstance(block, Constraint) for side in block.sides]
    return all(side.expression.per is not None or _is_floor_on_scale(side) for side in sides) and all(
        (curve.function.name in ("logistic", "log_gap") or not curve.weights.any()) and not curve.offset.any()
        for curve in program.curves
    )


def _is_floor_on_scale(side: Side) -> bool:
    sign = {">=": 1.0, "<=": -1.0, "==": 0.0}[side.sense]
    return all(
        isinstance(getattr(leaf, "declaration", None), Scale) and (sign * c > 0).all()
        for leaf, c in side.expression.parts.items()
    )


def _rises_from_optimum(program: Program, solution: Solution, settings: Settings) -> bool:
    """The multipliers of an optimum balance, so such a direction leaves alone each margin, row and column whose own is
    positive (Stiemke). That leaves no direction at all or, at worst, a small linear program."""
    assert solution.duals is not None and solution.slopes is not None
    firm = FIRM * max(curve.weights.max() for curve in program.curves)
    columns = np.flatnonzero(reduced_costs(program, solution.duals, solution.slopes) < firm)
    tight = (np.abs(solution.duals) > firm) | (program.row_lower == program.row_upper)
    held = _square(program.quick_rows, tight, columns)
    gain = np.zeros(len(program.cost))
    for curve, slopes in zip(program.curves, solution.slopes, strict=True):
        held += _square(curve.matrix, -slopes > firm, columns)
        gain += (1.0 * (curve.weights > 0) * (-slopes <= firm)) @ curve.matrix
    open_ways = _null_space(held)
    cost = -gain[columns] @ open_ways
    if not np.abs(cost).max(initial=0.0) > NOISE:
        return False
    rays = recession(program)
    rows = np.vstack([rays.rows[:, columns] @ open_ways, open_ways])
    lower, upper = np.append(rays.row_lower, rays.lower[columns]), np.append(rays.row_upper, rays.upper[columns])
    rows[np.abs(rows) < 1e-9] = 0.0
    best = solve_auxiliary(Program.of(cost, rows, lower, upper), settings).x
    return best is not None and bool(cost @ best < -100 * NOISE)


def _square(matrix: Matrix, rows: np.ndarray, columns: Indices) -> Matrix:
    """BᵀB for the block B on these columns and the rows marked."""
    is_small = sparse.issparse(matrix) and matrix.shape[0] * matrix.shape[1] ** 2 < 2e7
    block = (matrix.toarray() if is_small else matrix)[:, columns][rows]
    square = block.T @ block
    return square.toarray() if sparse.issparse(square) else square


def _null_space(square: Matrix) -> Matrix:
    """An orthonormal basis of the directions that a semidefinite matrix maps to zero."""
    try:
        np.linalg.cholesky(square - 1e-12 * square.trace() * np.eye(len(square)))
        return square[:, :0]  # the usual case, at a tenth of the cost
    except np.linalg.LinAlgError:
        sizes, directions = np.linalg.eigh(square)
        return directions[:, sizes <= 1e-13 * sizes.max(initial=0.0)]
