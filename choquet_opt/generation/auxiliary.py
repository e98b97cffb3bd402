"""Programs that put a solver's claim of infeasibility or unboundedness to the test."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from choquet_opt import solvers
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Needs, Settings, Solution
from choquet_opt.solvers.checked import checked


def elastic(program: Program) -> Program:
    """Minimise the total violation of the rows. The program's own columns come first."""
    below, above = np.flatnonzero(np.isfinite(program.row_lower)), np.flatnonzero(np.isfinite(program.row_upper))
    extra = len(below) + len(above)
    signs = np.concatenate([np.ones(len(below)), -np.ones(len(above))])
    shape = (len(program.row_lower), extra)
    relief = sparse.csc_array((signs, np.concatenate([below, above]), np.arange(extra + 1)), shape=shape)
    curves = tuple(
        replace(curve, matrix=_padded(curve.matrix, extra), weights=np.zeros_like(curve.weights))
        for curve in program.curves
        if curve.row_weights is not None
    )
    return Program.of(
        np.concatenate([np.zeros_like(program.cost), np.ones(extra)]),
        sparse.hstack([program.rows, relief], format="csc"),
        program.row_lower,
        program.row_upper,
        np.concatenate([program.lower, np.zeros(extra)]),
        np.concatenate([program.upper, np.full(extra, np.inf)]),
        np.concatenate([program.integer, np.zeros(extra, dtype=bool)]),
        curves=curves,
    )


def recession(program: Program) -> Program:
    """The best direction in the unit box that can be followed for ever. A negative value proves unboundedness."""
    rows = sparse.vstack([program.rows, *(sparse.csr_array(curve.matrix) for curve in program.curves)], format="csc")
    lower = [np.where(np.isfinite(program.row_lower), 0.0, -np.inf)]
    upper = [np.where(np.isfinite(program.row_upper), 0.0, np.inf)]
    for curve in program.curves:  # a convex function that does not rise far out along a ray never rises along it
        with np.errstate(all="ignore"):
            far_left, far_right = curve.function.slope(np.array([-1e12, 1e12]))
        falls_leftwards = far_left >= 0 and curve.function.domain_lower == -np.inf
        lower.append(np.full(len(curve.offset), -np.inf if falls_leftwards else 0.0))
        upper.append(np.full(len(curve.offset), np.inf if far_right <= 0 else 0.0))
    box = np.where(np.isfinite(program.lower), 0.0, -1.0), np.where(np.isfinite(program.upper), 0.0, 1.0)
    return Program.of(program.cost, rows, np.concatenate(lower), np.concatenate(upper), *box)


def solve_auxiliary(program: Program, settings: Settings) -> Solution:
    """A checked solution from the default solver, which need not be the one whose claim is on trial."""
    purpose = "the check of a solver's claim"
    needs = Needs(
        functions={curve.function.name: purpose for curve in program.curves},
        curved_rows=purpose if program.curves else None,
        integers=purpose if program.integer.any() else None,
    )
    solver = solvers.choose(None, needs)
    settings = replace(settings, tol=1e-8)
    return checked(solver, program, settings, solver.solve(program, settings))


def _padded(matrix: object, extra: int) -> sparse.csr_array:
    padded = sparse.csr_array(matrix, copy=True)
    padded.resize(padded.shape[0], padded.shape[1] + extra)
    return padded
