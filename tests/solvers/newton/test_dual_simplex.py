from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import linprog

import choquet_opt as co
from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings
from choquet_opt.solvers.checked import violation
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.dual_simplex import DualSimplex
from tests.benchmarks import baseline_choquet_formulations as plain
from tests.solvers.newton.test_dual_active_set import least_squares


def linear(seed, spread=0):
    """Degenerate in both ways: many rows meet in one point, and many costs are zero."""
    rng = np.random.default_rng(seed)
    program = least_squares(rng, spread)
    units = np.abs(program.rows.toarray()).max(axis=0)
    return replace(program, cost=rng.integers(-1, 2, len(units)) * units, curves=())


def solved(program, seconds=None):
    settings = Settings(deadline=Deadline(seconds))
    return DualSimplex(program, Curves(program), settings, np.zeros(len(program.cost))).run()


def test_it_agrees_with_linprog():
    compared = 0
    for program in map(linear, range(100)):
        rows, sides = program.rows.toarray(), np.append(program.row_upper, -program.row_lower)
        limited, bounds = sides < np.inf, np.column_stack([program.lower, program.upper])
        expected = linprog(program.cost, np.vstack([rows, -rows])[limited], sides[limited], bounds=bounds)
        if (solution := solved(program)).status == "optimal":
            compared += 1
            assert program.objective(solution.x) == pytest.approx(expected.fun, abs=1e-7)
    assert compared >= 80


def test_what_it_calls_optimal_is_proved_in_any_units():
    claims = 0
    for seed in range(300):
        program = linear(seed, spread=seed % 3 * 3)
        if (solution := solved(program)).status == "optimal":
            claims, objective = claims + 1, program.objective(solution.x)
            assert violation(program, solution.x) <= 1e-7
            assert objective - dual_bound(program, solution.x, solution.duals, ()) <= 1e-6 * max(1, abs(objective))
    assert claims >= 200


def test_it_gives_no_point_without_an_optimum_or_time():
    impossible = solved(Program.of([1, 1], [[1, 1], [-1, -1]], row_lower=1))
    unbounded = solved(Program.of([-1, 0], [[1, 1]], row_lower=1, lower=0))
    stopped = solved(Program.of([1, 1], [[1, 1]], row_lower=1, lower=0), seconds=0)

    assert [s.status for s in (impossible, unbounded, stopped)] == ["failed", "failed", "limit"]
    assert all(s.x is None for s in (impossible, unbounded, stopped))


def test_an_optimum_past_the_invented_bounds_is_left_to_another_method():
    program = Program.of([-1, 0], [[1e-5, -1], [0, 1], [0, 2]], row_upper=[0, 1, 2], lower=0)

    assert solved(program).status == "failed"
    assert co.solvers.get("newton").solve(program, Settings()).x[0] == pytest.approx(1e5)


def test_a_maximum_margin_rests_on_a_few_preferences():
    data = co.datasets.planted_capacity(300, 4)
    X, score = data.X.to_numpy(), np.asarray(data.target)
    pairs = np.argsort(-score).reshape(2, -1).T

    result = co.preference_margin(X, pairs).solve()

    assert (result.status, result.solver) == ("optimal", "newton")
    assert result.objective == pytest.approx(plain.preference_margin(X, pairs).solve("CLARABEL"), abs=1e-7)
    assert result.duals["preferences"].sum() == pytest.approx(1)
    assert np.count_nonzero(result.duals["preferences"]) <= 17


def test_one_huge_value_hides_no_violated_row():
    rows = [[0, 1, 1], [0, 1, -1], [1, 1, 0]]
    program = Program.of([0, 1, 2], rows, [1e-3, -1, 0], lower=[1e9, 0, 0], upper=[1e9, 1, 1])

    assert co.solvers.get("newton").solve(program, Settings()).x[1:] == pytest.approx([1e-3, 0], abs=1e-6)
