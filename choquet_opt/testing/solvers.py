"""The conformance suite for solvers."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np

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
    return run_checks(f"solver {solver.name!r}", solver_checks(solver))


def solver_checks(solver: Solver) -> dict[str, Callable[[], object]]:
    """The checks by name, for a test runner that wants them one at a time."""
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
    return checks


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
    require(np.array_equal(before, _numbers(program)), "it changed the program that it was given")
    if isinstance(case.answer, Status):
        require(solution.status == case.answer, f"status is {solution.status}, not {case.answer}")
        return solution
    x = solution.x
    if solution.status not in (Status.OPTIMAL, Status.CONVERGED) or x is None:
        raise AssertionError(f"status is {solution.status}, with{'out' * (x is None)} a point: {solution.message}")
    require(np.shape(x) == program.cost.shape, f"x has shape {np.shape(x)}, not {program.cost.shape}")
    room = max(1e-6, tol) * max(1.0, abs(case.answer))
    inside = np.clip(np.where(program.integer, np.round(x), x), program.lower, program.upper)
    require(np.allclose(x, inside, rtol=0, atol=room), f"x = {x} breaks a bound or is not integral")
    require(violation(program, x) <= max(1e-6, tol), f"x = {x} breaks a row")
    require(abs(program.objective(x) - case.answer) <= room, f"objective is {program.objective(x)}, not {case.answer}")
    close = partial(np.allclose, rtol=0, atol=3 * room**0.5 if program.curves else 10 * room)
    require(case.x is None or close(x, case.x), f"x is {x}, not {case.x}")
    if program.integer.any():
        require(solution.bound <= case.answer + room, f"bound {solution.bound} is above the optimum {case.answer}")
    elif solver.capabilities.duals:
        duals: Any = solution.duals
        require(np.shape(duals) == program.row_lower.shape, f"duals are {duals}, not one number for each row")
        require(case.duals is None or close(duals, case.duals), f"duals are {duals}, not {case.duals}")
        final = checked(solver, program, settings, solution)
        require(final.status == Status.OPTIMAL, f"its duals do not prove its point optimal: {final.message}")
    return solution


def _numbers(program: Program) -> np.ndarray:
    sides = (program.row_lower, program.row_upper, program.lower, program.upper)
    return np.concatenate([program.cost, program.rows.toarray().ravel(), *sides])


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
    solved = solution.x is not None and program.objective(solution.x) <= 1e-6
    require(solved or solution.status in (Status.LIMIT, Status.CONVERGED), f"status is {solution.status}, not limit")
