import numpy as np

from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Square
from choquet_opt.core.solver import Settings
from choquet_opt.solvers.checked import violation
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.dual_active_set import DualActiveSet
from tests.solvers.newton.test_newton import clarabel_optimum


def least_squares(rng, spread=0):
    """A singular Hessian, and repeated, two-sided and equality rows, many of them through one point."""
    width, height = rng.integers(2, 25), rng.integers(5, 200)
    units = 10.0 ** rng.uniform(-spread, spread, width)
    point, rows = rng.normal(size=width) / units, rng.integers(-2, 3, (height, width)) * units
    rows[-2:] = rows[:2]
    room = rng.choice([0, 1, 5, np.inf], (2, height), p=[0.03, 0.27, 0.2, 0.5])
    bounds = rng.choice([0, 1, np.inf], (2, width), p=[0.1, 0.4, 0.5]) / units
    matrix = rng.normal(size=(rng.integers(1, 2 * width), width)) * units
    curve = Curve(Square(), matrix, 5 * rng.normal(size=len(matrix)), rng.random(len(matrix)))
    sides = rows @ point - room[0], rows @ point + room[1], point - bounds[0], point + bounds[1]
    return Program.of(np.zeros(width), rows, *sides, curves=(curve,))


def solved(program, seconds=None):
    settings = Settings(deadline=Deadline(seconds))
    return DualActiveSet(program, Curves(program), settings, np.zeros(len(program.cost))).run()


def test_it_agrees_with_clarabel():
    compared = 0
    for seed in range(30):
        program = least_squares(np.random.default_rng(seed))
        solution, expected = solved(program), clarabel_optimum(program)
        if solution.x is not None and expected is not None:
            compared += 1
            assert abs(program.objective(solution.x) - expected) <= 1e-6 * max(1, expected)
    assert compared >= 20


def test_what_it_calls_optimal_is_proved_in_any_units():
    claims = 0
    for seed in range(300):
        program = least_squares(np.random.default_rng(seed), spread=seed % 3 * 3)
        if (solution := solved(program)).status == "optimal":
            claims, objective = claims + 1, program.objective(solution.x)
            assert violation(program, solution.x) <= 1e-7
            bound = dual_bound(program, solution.x, solution.duals, solution.slopes)
            assert objective - bound <= 1e-6 * max(1, objective)
    assert claims >= 150


def test_it_gives_no_point_when_rows_contradict_or_time_is_up():
    curves = (Curve(Square(), np.eye(2), np.zeros(2), np.ones(2)),)
    impossible = solved(Program.of([0, 0], [[1, 1], [-1, -1]], row_lower=1, curves=curves))
    stopped = solved(Program.of([0, 0], [[1, 1]], row_lower=1, curves=curves), seconds=0)

    assert (impossible.status, impossible.x, stopped.status, stopped.x) == ("failed", None, "limit", None)
