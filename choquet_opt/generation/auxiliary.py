"""Programs that put a solver's claim of infeasibility or unboundedness to the test."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from choquet_opt import solvers
from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Needs, Settings, Solution
from choquet_opt.generation.master import Duals
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.slacks import Slacks, resized, with_relief
from choquet_opt.solvers.trivial import curved_rows

VIOLATION_NOISE = 1e-7
_DOMAIN_MARGIN = 1e-5
_SMALLEST_ROW = 1e-12
"""A row whose entries sum to less is taken for rounding error."""


class Violation(NamedTuple):
    """The least total violation that was found, its point, and the duals to price at."""

    total: float
    x: Vector | None
    duals: Duals | None
    is_positive: bool
    """No point meets the rows and lies well inside the curves' domains."""
    proves_infeasible: bool
    """No point meets the rows and lies in the curves' domains at all."""


def least_violation(program: Program, settings: Settings) -> Violation:
    """Minimise the violation of the rows, each in its own unit if that is small, and of the curves' domains.

    Rows that their slacks can always mend are left out, so that a loss on large numbers cannot disturb the rest.
    If a violation is found but not proved, large rows are put in their own unit too, for a second try.
    """
    sizes = abs(program.rows) @ np.ones(len(program.cost))
    curved = curved_rows(program)
    sizes[curved | (sizes <= _SMALLEST_ROW)] = 1.0
    low, high = Slacks.of(program).dual_range(program)
    counted = np.isinf(low) | np.isinf(high) | curved
    least = _least_violation(program, counted / np.minimum(sizes, 1.0), settings)
    if least.is_positive or least.total <= VIOLATION_NOISE or settings.deadline.expired:
        return least
    second = _least_violation(program, counted / sizes, settings)
    return second if second.is_positive else least


def _least_violation(program: Program, factors: Vector, settings: Settings) -> Violation:
    elastic = _elastic(program, factors)
    solution = solve_auxiliary(elastic, settings)
    margin = _DOMAIN_MARGIN * (len(elastic.row_ids) > len(factors))
    proofs = solution.bound > VIOLATION_NOISE, solution.bound > VIOLATION_NOISE + margin
    if solution.x is None:
        return Violation(math.nan, None, None, *proofs)
    duals = None if solution.duals is None else _own_duals(program, factors, Duals.of(elastic, solution))
    x = Slacks.of(program).reset(program, solution.x[: len(program.cost)])
    return Violation(elastic.objective(solution.x), x, duals, *proofs)


def _elastic(program: Program, factors: Vector) -> Program:
    """The rows times `factors`, with a relief column for each side; then the domains, which share one."""
    bounded = [curve for curve in program.curves if curve.function.domain_lower > -np.inf]
    edges = [curve.function.domain_lower + _DOMAIN_MARGIN - curve.offset for curve in bounded]
    lower, upper = np.full(len(factors), -np.inf), np.full(len(factors), np.inf)
    np.multiply(factors, program.row_lower, out=lower, where=factors > 0)
    np.multiply(factors, program.row_upper, out=upper, where=factors > 0)
    lower, upper = np.concatenate([lower, *edges]), np.pad(upper, (0, sum(map(len, edges))), constant_values=np.inf)
    rows = sparse.vstack([sparse.diags_array(factors) @ program.rows, *(sparse.csr_array(c.matrix) for c in bounded)])
    in_domain = np.arange(len(lower)) >= len(factors)
    width = len(program.cost)
    curves = tuple(
        replace(
            curve,
            matrix=resized(curve.matrix, len(curve.offset), width + 1),
            weights=np.zeros_like(curve.weights),
            row_weights=resized(curve.row_weights, len(lower), len(curve.offset)),
        )
        for curve in program.curves
        if curve.row_weights is not None
    )
    matrix = sparse.hstack([rows, sparse.csc_array(1.0 * in_domain[:, None])])
    columns = np.append(program.lower, 0.0), np.append(program.upper, np.inf), np.append(program.integer, False)
    rigid = Program.of(np.append(np.zeros(width), 1.0), matrix, lower, upper, *columns, curves=curves)
    return with_relief(rigid, np.isfinite(lower) & ~in_domain, np.isfinite(upper), 1.0)


def _own_duals(program: Program, factors: Vector, elastic: Duals) -> Duals:
    """The dual of a domain's row acts on new columns as a slope of its curve does."""
    in_rows, first, slopes = iter(elastic.slopes), len(factors), []
    for curve in program.curves:
        slope = np.zeros(len(curve.offset)) if curve.row_weights is None else next(in_rows)
        if curve.function.domain_lower > -np.inf:
            slope = slope - elastic.rows[first : (first := first + len(slope))]
        slopes.append(slope)
    return Duals(factors * elastic.rows[: len(factors)], tuple(slopes))


def improving_ray(program: Program, settings: Settings) -> Vector | None:
    """A direction along which the objective falls without limit, if there is one."""
    rays = recession(program)
    best = solve_auxiliary(rays, settings).x
    if best is None or rays.cost @ best >= -VIOLATION_NOISE * np.abs(program.cost).max(initial=0.0):
        return None
    return best[: len(program.cost)]


def recession(program: Program) -> Program:
    """The best direction in the unit box that can be followed for ever.

    The program's own columns come first, and alone they raise no curve. The others pay for a curve that rises along a
    straight line in the end, as the logistic and Huber losses do.
    """
    rows = sparse.vstack([program.rows, *(sparse.csr_array(curve.matrix) for curve in program.curves)], format="csc")
    lower, upper = ([np.where(np.isfinite(side), 0.0, side)] for side in (program.row_lower, program.row_upper))
    columns, cost, first = [rows], [program.cost], len(program.row_ids)
    for curve in program.curves:
        count = len(curve.offset)
        unused = curve.multipliers(-np.ones(len(program.row_ids))) == 0
        for way, sides in ((-1.0, lower), (1.0, upper)):
            with np.errstate(all="ignore"):
                far, farther = way * curve.function.slope(way * np.array([1e12, 1e15]))
            is_open = way > 0 or curve.function.domain_lower == -np.inf
            # A convex function that does not rise far out along a ray never rises along it.
            sides.append(np.where(is_open & (unused | (far <= 0)), way * np.inf, 0.0))
            if is_open and 0 < far == farther < np.inf:
                column = -way * sparse.eye_array(rows.shape[0], count, k=-first)
                in_rows = 0 if curve.row_weights is None else far * resized(curve.row_weights, rows.shape[0], count)
                columns.append(column + in_rows)
                cost.append(far * curve.weights)
        first += count
    extra = sum(map(len, cost[1:]))
    least = np.pad(np.where(np.isfinite(program.lower), 0.0, -1.0), (0, extra))
    most = np.pad(np.where(np.isfinite(program.upper), 0.0, 1.0), (0, extra), constant_values=np.inf)
    matrix = sparse.hstack(columns, format="csc")
    return Program.of(np.concatenate(cost), matrix, np.concatenate(lower), np.concatenate(upper), least, most)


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
