"""A solver's claim, checked against the program."""

import math
from dataclasses import replace

import numpy as np

from choquet_opt.core.arrays import Vector, absolute_product, unsigned
from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Solver
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.big_m import MAX_LEVERAGE, BigM
from choquet_opt.solvers.duals import certify
from choquet_opt.solvers.integers import relaxed, with_integers_fixed, without_fixed_columns
from choquet_opt.solvers.slacks import Slacks

FEASIBILITY = 1e-6
_ROUNDING = 1e-13
_BACK_OFF = 1e-7
_GRACE = 0.4
"""Seconds past the deadline that rechecking an integer solution may take."""


def checked(
    solver: Solver, program: Program, settings: Settings, solution: Solution, proved: float = -math.inf
) -> Solution:
    """The solution with a feasible point or none, a valid bound, and the status that those two prove.

    Claims of infeasibility and unboundedness pass through. An accurate continuous solution costs a few products with
    the matrix. An integer one may cost a continuous solve with its integers fixed, and another of the relaxation.
    One that a large big-M may have spoilt is sought again without it. `proved` is a bound that the caller has itself
    certified from these duals. If it closes the gap, it is not worked out again.
    """
    if solution.status in (Status.INFEASIBLE, Status.UNBOUNDED):
        return solution
    tolerance = max(FEASIBILITY, solver.capabilities.tolerance)
    claimed = solution.x
    if claimed is not None and not np.isfinite(claimed).all():
        solution = replace(solution, x=None, message="its point is not finite")
    if program.integer.any():
        solution = _integer(solver, program, settings, solution, tolerance)
    else:
        solution = _continuous(program, settings, solution, tolerance, proved)
    if solution.x is None:
        message = solution.message or "it returned no point"
        return replace(
            solution, status=Status.LIMIT if solution.status == Status.LIMIT else Status.FAILED, message=message
        )
    objective = program.objective(solution.x)
    if relative_gap(solution.bound, objective) > max(tolerance, settings.tol) and math.isfinite(solution.bound):
        # Only an infeasible point can beat a valid bound.
        status = Status.LIMIT if solution.status == Status.LIMIT else Status.FAILED
        return replace(solution, status=status, x=None, message="its point is below the bound, so it is not feasible")
    bound, status, message = min(solution.bound, objective), solution.status, solution.message
    if (gap := relative_gap(objective, bound)) <= settings.tol:
        status = Status.OPTIMAL
    elif status == Status.OPTIMAL:
        proof = f"the proved gap is {gap:.1e}, above tol={settings.tol:g}" if gap < math.inf else "no bound was proved"
        status, message = Status.CONVERGED, "; ".join(filter(None, (message, proof)))
    return replace(solution, status=status, bound=bound, message=message)


def violation(program: Program, x: Vector) -> float:
    """The worst violation of a row, relative to the size of the terms in it. Infinite outside a curve's domain."""
    limited = (curve for curve in program.curves if curve.function.domain_lower > -math.inf)
    if any((curve.argument(x) <= curve.function.domain_lower).any() for curve in limited):
        return math.inf
    activity = program.activity(x)
    excess = np.maximum(program.row_lower - activity, activity - program.row_upper)
    if not np.isfinite(activity).all():
        return math.inf
    if not len(broken := (excess > 0).nonzero()[0]):
        return 0.0
    absolute, sizes, rest = unsigned(program.quick_rows), np.abs(x), activity
    if program.integer.any():  # whole numbers are exact, so a big-M forgives only its rounding error
        sizes[program.integer] *= 1e-9
        rest = activity - program.quick_rows @ (x * program.integer)
    excess, size = excess[broken], absolute_product(absolute, sizes, broken) + np.abs(rest[broken])
    if (excess <= _ROUNDING * size).all():
        return 0.0
    unit = absolute_product(absolute, np.ones(len(x)), broken)
    size += np.where(unit > 0, np.minimum(unit, 1.0), 1.0)
    for curve in program.curves:
        if curve.row_weights is not None:
            size += (curve.row_weights @ (1.0 + np.abs(curve.function.value(curve.argument(x)))))[broken]
    return float((excess / size).max())


def _tidied(program: Program, x: Vector) -> Vector:
    return Slacks.of(program).reset(program, np.minimum(np.maximum(x, program.lower), program.upper))


def _continuous(
    program: Program, settings: Settings, solution: Solution, tolerance: float, proved: float = -math.inf
) -> Solution:
    if solution.x is None:
        return replace(solution, bound=-math.inf)
    x = _tidied(program, solution.x)
    excess, bound, duals, slopes = violation(program, x), -math.inf, solution.duals, solution.slopes
    if duals is not None and np.isfinite(duals).all() and excess < math.inf:
        rushed = solution.rough or (solution.status == Status.LIMIT and settings.deadline.expired)
        bound, duals, slopes = certify(program, x, duals, slopes, math.inf if rushed else settings.tol, proved)
    solution = replace(solution, x=x, bound=bound, duals=duals, slopes=slopes)
    if excess > tolerance:
        return replace(solution, x=None, message=f"its point violates a row by {excess:.1e} of the row's size")
    return solution


def _integer(solver: Solver, program: Program, settings: Settings, solution: Solution, tolerance: float) -> Solution:
    extra = Settings(min(settings.tol, tolerance), Deadline(settings.deadline.remaining + _GRACE), settings.seed)
    if solution.x is not None:
        x = _integral_point(solver, program, extra, solution.x, tolerance)
        message = "its point is not feasible once its integers are rounded" if x is None else solution.message
        solution = replace(solution, x=x, message=message)
    objective = math.inf if solution.x is None else program.objective(solution.x)
    is_branched = (solution.bound != -math.inf or solution.status == Status.OPTIMAL) and not solution.bound_from_duals
    if is_branched and (big_m := BigM(program)).leverage > MAX_LEVERAGE:
        message = f"a big-M acts like {big_m.leverage:.0e}, so the solver's bound was not used"
        solution = replace(solution, bound=-math.inf, message=message)
        if solution.status == Status.OPTIMAL and not settings.priced and big_m.entries.nnz:
            solution = _without_big_m(solver, big_m, settings, extra, solution, tolerance)
    elif not solution.bound <= objective + tolerance * max(1.0, abs(objective)):
        solution = replace(solution, bound=-math.inf, message="the solver's bound was above a feasible point")
    else:
        return solution
    relaxation = relaxed(program)
    bound = _continuous(relaxation, extra, solver.solve(relaxation, extra), tolerance).bound
    flat = tuple(np.zeros_like(curve.offset) for curve in program.curves)
    without_rows = dual_bound(program, np.zeros_like(program.cost), np.zeros_like(program.row_lower), flat)
    return replace(solution, bound=max(solution.bound, bound, without_rows))


def _without_big_m(
    solver: Solver, big_m: BigM, settings: Settings, extra: Settings, solution: Solution, tolerance: float
) -> Solution:
    """The solver's point for a smaller big-M if that is better, and then a search in which it sees none."""
    program, points = big_m.program, [solution.x]
    if (x := solver.solve(big_m.shrunk(), settings).x) is not None:
        points.append(completed(solver, with_integers_fixed(program, np.round(x) + 0.0), extra))

    def solve(node: Program) -> Solution:
        return checked(solver, node, extra, solver.solve(node, extra))

    x, bound = big_m.branch(solve, _best(program, points, tolerance)[1], settings)
    return replace(solution, status=Status.LIMIT if settings.deadline.expired else solution.status, x=x, bound=bound)


def _integral_point(solver: Solver, program: Program, settings: Settings, x: Vector, tolerance: float) -> Vector | None:
    """The best feasible point with the integers of `x` rounded. Where they nearly are, rounding up is tried too."""
    x = np.clip(x, program.lower, program.upper)
    nearest = np.where(program.integer, np.round(x) + 0.0, x)
    fixed = with_integers_fixed(program, nearest)
    tidied = _tidied(program, np.clip(nearest, fixed.lower, fixed.upper))
    claimed = program.objective(x)
    is_exact = violation(program, tidied) <= 1e-11 and not _costly_noise(fixed, tidied, settings.tol)
    if is_exact and relative_gap(program.objective(tidied), claimed) <= settings.tol / 10:
        return tidied
    points = [tidied, completed(solver, fixed, settings)]
    if _best(program, points, tolerance)[0] > claimed + tolerance * max(1.0, abs(claimed)):
        # Weight trickled through integers near zero: pay for those in the rows that rounding broke.
        broken = (program.activity(nearest) > program.row_upper) | (program.activity(nearest) < program.row_lower)
        linking = broken & (abs(program.rows) @ (1.0 * program.integer) > 0)
        above = np.where(program.activity(nearest) > program.row_upper, -1.0, 1.0) * linking
        pushed = np.clip(nearest + np.sign(above @ program.rows), np.ceil(program.lower), np.floor(program.upper))
        points.append(completed(solver, with_integers_fixed(program, pushed), settings))
    return _best(program, points, tolerance)[1]


def completed(solver: Solver, fixed: Program, settings: Settings) -> Vector | None:
    """The solver's point for a program whose integers are fixed.

    A row that is met only up to rounding error needs a slack, which can cost more than `tol`. The program is then
    solved again with its rows drawn in a little.
    """
    free, rest = fixed.lower < fixed.upper, without_fixed_columns(fixed)
    is_soft = np.bincount(Slacks.of(rest).rows, minlength=len(rest.row_ids)) > 0

    def point(margin: float) -> Vector | None:
        inset = margin * (is_soft & (rest.row_upper - rest.row_lower > 2 * margin))
        program = replace(rest, row_lower=rest.row_lower + inset, row_upper=rest.row_upper - inset)
        x, values = fixed.lower.copy(), solver.solve(program, settings).x if free.any() else 0.0
        if values is None:
            return None
        x[free] = values
        return _tidied(fixed, x)

    if (x := point(0.0)) is None or not (noise := _costly_noise(fixed, x, settings.tol)):
        return x
    inner = point(max(_BACK_OFF, 10 * noise))
    return x if inner is None or fixed.objective(inner) >= fixed.objective(x) else inner


def _costly_noise(program: Program, x: Vector, tol: float) -> float:
    """The most that a row lacks among those within `FEASIBILITY` of being met, if their slacks' cost matters."""
    slacks = Slacks.of(program)
    used = (x - program.lower)[slacks.columns]
    used[used * np.abs(slacks.entries) > FEASIBILITY] = 0.0
    matters = used @ program.cost[slacks.columns] > tol / 10 * max(1.0, abs(program.objective(x)))
    return float(np.abs(used * slacks.entries).max()) if matters else 0.0


def _best(program: Program, points: list[Vector | None], tolerance: float) -> tuple[float, Vector | None]:
    feasible = [(program.objective(x), x) for x in points if x is not None and violation(program, x) <= tolerance]
    return min(feasible, key=lambda pair: pair[0], default=(math.inf, None))
