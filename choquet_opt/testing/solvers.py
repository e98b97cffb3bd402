"""The conformance suite for solvers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from choquet_opt.core.deadline import Deadline
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Needs, Settings, Solution, Solver, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers import get
from choquet_opt.solvers.checked import checked, violation
from choquet_opt.testing.cases import ROUNDS, Case, cases, covering
from choquet_opt.testing.report import require, run_checks


def check_solver(solver: Solver | str) -> list[str]:
    """Runs every check that the solver's capabilities call for, and returns their names. It takes about a second."""
    solver = get(solver)
    checks: dict[str, Callable[[], object]] = {
        name: partial(_check_case, solver, case)
        for name, case in cases().items()
        if _needs(case.program).unmet(solver.capabilities) is None
    }
    checks["starts"] = partial(_check_starts, solver, False)
    checks["threads"] = partial(_check_threads, solver)
    checks["expired deadline"] = partial(_check_expired, solver)
    if solver.capabilities.integers:
        checks["integer starts"] = partial(_check_starts, solver, True)
        checks["deadline in branching"] = partial(_check_branching, solver)
    if solver.capabilities.fixed_duals:
        checks["duals under integers"] = partial(_check_fixed_duals, solver)
    return run_checks(f"solver {solver.name!r}", checks)


def _needs(program: Program) -> Needs:
    return Needs(
        {curve.function.name: "a curve" for curve in program.curves},
        curved_rows="a row" if any(curve.row_weights is not None for curve in program.curves) else None,
        integers="a column" if program.integer.any() else None,
    )


def _check_case(solver: Solver, case: Case, start: Start | None = None) -> Solution:
    program, tol = case.program, solver.capabilities.tolerance
    settings, before = Settings(tol), _numbers(program)
    solution = solver.solve(program, settings, start)
    require(isinstance(solution, Solution), f"it returned a {type(solution).__name__}, not a co.Solution")
    require(np.array_equal(before, _numbers(program)), "it changed the program that it was given")
    if isinstance(case.answer, Status):
        require(solution.status == case.answer, f"status is {solution.status}, not {case.answer}")
        return solution
    x = solution.x
    if solution.status not in (Status.OPTIMAL, Status.CONVERGED) or x is None:
        raise AssertionError(f"status is {solution.status}, with{'out' * (x is None)} a point: {solution.message}")
    require(
        isinstance(x, np.ndarray) and x.shape == program.cost.shape, "x is not an array with an entry for each column"
    )
    room = max(1e-6, tol) * max(1.0, abs(case.answer))
    _check_point(program, x, max(1e-6, tol))
    require(abs(program.objective(x) - case.answer) <= room, f"objective is {program.objective(x)}, not {case.answer}")
    close = partial(np.allclose, rtol=0, atol=3 * room**0.5 if program.curves else 10 * room)
    require(case.x is None or close(x, case.x), f"x is {x}, not {case.x}")
    if program.integer.any():
        require(solution.bound <= case.answer + room, f"bound {solution.bound} is above the optimum {case.answer}")
        proved = solution.status != Status.OPTIMAL or solution.bound >= case.answer - 2 * room
        require(proved, f"it claims optimal with the bound {solution.bound}, below the optimum {case.answer}")
    elif solver.capabilities.duals:
        duals: Any = solution.duals
        require(
            isinstance(duals, np.ndarray) and duals.shape == program.row_lower.shape,
            "duals are not an array with an entry for each row",
        )
        require(case.duals is None or close(duals, case.duals), f"duals are {duals}, not {case.duals}")
        final = checked(solver, program, settings, solution)
        require(final.status == Status.OPTIMAL, f"its duals do not prove its point optimal: {final.message}")
    return solution


def _check_point(program: Program, x: np.ndarray, tol: float) -> None:
    inside = np.clip(np.where(program.integer, np.round(x), x), program.lower, program.upper)
    require(np.allclose(x, inside, rtol=tol, atol=tol), f"x = {x} breaks a bound or is not integral")
    require(violation(program, x) <= tol, f"x = {x} breaks a row")


def _numbers(program: Program) -> np.ndarray:
    parts: list[Any] = [program.cost, program.rows, program.row_lower, program.row_upper, program.lower, program.upper]
    parts += [part for curve in program.curves for part in (curve.matrix, curve.offset, curve.weights)]
    return np.concatenate([np.ravel(part.toarray() if sparse.issparse(part) else part) for part in parts])


def _check_fixed_duals(solver: Solver) -> None:
    """The switch z is on, so x = 2 meets the first row at 3 a unit, and the second is slack."""
    program = Program.of([3, 1], [[1, 0], [-1, 5]], [2, 0], lower=0, upper=[np.inf, 1], integer=[False, True])
    duals = solver.solve(program, Settings(solver.capabilities.tolerance, priced=True)).duals
    require(duals is not None and np.allclose(duals, [3, 0], atol=1e-3), f"duals are {duals}, not [3, 0]")


def _check_starts(solver: Solver, integer: bool) -> None:
    lineage, start = object(), None
    for change, columns, rows, cost, optimum in ROUNDS:
        case = Case(covering(columns, rows, cost, integer, lineage), optimum)
        try:
            start = Start(case.program, _check_case(solver, case, start))
        except AssertionError as error:
            raise AssertionError(f"after {change}, {error}") from error
    # The same labels on another matrix, from another lineage.
    _check_case(solver, Case(Program.of([1, 1, 1], [[2, 0, 0], [0, 3, 0]], [4, 6], lower=0, integer=integer), 4), start)


def _check_threads(solver: Solver) -> None:
    scaled = [Case(Program.of([2, 3], [[1, 1], [1, 3]], [4 * k, 6 * k], lower=0), 9 * k) for k in range(1, 9)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(partial(_check_case, solver), scaled))


def _check_expired(solver: Solver) -> None:
    rng = np.random.default_rng(0)
    program = Program.of(rng.uniform(1, 2, 60), rng.uniform(0, 1, (60, 60)), rng.uniform(1, 2, 60), lower=0)
    status = solver.solve(program, Settings(solver.capabilities.tolerance, Deadline(0))).status
    require(status == Status.LIMIT, f"with no time at all, status is {status}, not limit")


def market_split() -> Program:
    """A problem of Cornuéjols and Dawande's, easy to satisfy and far too hard to finish. Its optimum is 0."""
    rng = np.random.default_rng(0)
    table = rng.integers(0, 100, (6, 50))
    sides, whole = table @ (np.arange(50) % 2), np.arange(62) < 50
    rows = np.hstack([table, np.eye(6), -np.eye(6)])
    return Program.of(1.0 * ~whole, rows, sides, sides, 0, np.where(whole, 1, np.inf), whole)


def _check_branching(solver: Solver) -> None:
    program, deadline = market_split(), Deadline(0.2)
    solution = solver.solve(program, Settings(solver.capabilities.tolerance, deadline))
    require(deadline.elapsed <= 1.2, f"given 0.2 s, it took {deadline.elapsed:.1f} s")
    require(solution.bound <= 1e-6, f"bound {solution.bound} is above the optimum 0")
    if solution.x is not None:
        _check_point(program, solution.x, 1e-5)
    solved = solution.x is not None and program.objective(solution.x) <= 1e-6
    require(solved or solution.status in (Status.LIMIT, Status.CONVERGED), f"status is {solution.status}, not limit")
