"""The dual form and the working set, against scipy on the program as it stands."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, sparse

from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Start
from choquet_opt.solvers.highs import Highs, dual_solve, interior, session as highs_session
from choquet_opt.solvers.highs.dual_form import DualForm, WideProgram
from choquet_opt.solvers.highs.interior_point import InteriorPoint

INF = np.inf


def random_program(seed, n=40, k=4, density=1.0, hard=0.1):
    """Every kind of row, slack and weight that the dual form tells apart, in shuffled order."""
    rng = np.random.default_rng(seed)
    block = rng.normal(size=(n, k)) * (rng.random((n, k)) < density)
    center = block @ rng.uniform(-1, 1, k)
    target = center + rng.normal(size=n)
    soft = rng.random(n) > hard
    sense = rng.integers(4, size=n)  # ≥, ≤, =, ranged
    row_lower = np.where(soft, np.where(sense == 1, -INF, target), center - 2)
    row_upper = np.where(soft, np.where(sense == 0, INF, target + (sense == 3)), np.where(sense, center + 2, INF))
    weights = []
    for column in block.T:
        if rng.random() < 0.5:
            weights += [(sign * column, rng.uniform(-0.2, 3), 0, rng.choice([INF, 0.3, 0])) for sign in (1, -1)]
        else:
            bounds = [(-INF, INF), (0, INF), (-INF, -0.1), (-0.2, 0.3), (0.1, 0.5), (0.2, 0.2), (-1, INF)]
            weights.append((column, rng.normal(), *bounds[rng.integers(len(bounds))]))
    slacks = []
    for row in np.flatnonzero(soft):
        for direction in (1, -1, *rng.choice([1, -1], rng.integers(2))):
            sign, start = rng.choice([1, -1]), rng.choice([0, 0, 0.1])
            bounds = (start, INF) if sign > 0 else (-INF, -start)
            slacks.append((row, direction * sign * rng.uniform(0.5, 2), sign * rng.uniform(0.1, 2), *bounds))
    rows, entries = np.array(slacks).T[:2]
    singles = sparse.csc_array((entries, (rows.astype(int), np.arange(len(slacks)))), shape=(n, len(slacks)))
    matrix = sparse.hstack([np.array([weight[0] for weight in weights]).T, singles], format="csc")
    order = rng.permutation(matrix.shape[1])
    cost, lower, upper = np.array([column[-3:] for column in weights + slacks])[order].T
    return Program.of(cost, matrix[:, order], row_lower, row_upper, lower, upper, constant=3.0)


def reference(program):
    constraints = optimize.LinearConstraint(program.rows, program.row_lower, program.row_upper)
    return optimize.milp(program.cost, constraints=constraints, bounds=(program.lower, program.upper))


def assert_proved(program, solution, optimum):
    activity = program.activity(solution.x)
    assert solution.status == "optimal"
    assert (activity >= program.row_lower - 1e-7).all() and (activity <= program.row_upper + 1e-7).all()
    assert (solution.x >= program.lower - 1e-9).all() and (solution.x <= program.upper + 1e-9).all()
    assert program.objective(solution.x) == pytest.approx(optimum, rel=1e-7)
    assert dual_bound(program, solution.x, solution.duals, ()) == pytest.approx(optimum, rel=1e-7)


@pytest.fixture
def loaded(monkeypatch):
    """Every program that reaches HiGHS."""
    programs, load = [], highs_session.Session.load
    monkeypatch.setattr(highs_session.Session, "load", lambda self, p, *b: (programs.append(p), load(self, p, *b)))
    return programs


@pytest.mark.parametrize("seed", range(60))
def test_the_dual_form_gives_the_optimum_and_its_basis(seed, loaded):
    program = random_program(seed, k=1 + seed % 8, density=0.15 if seed % 3 == 0 else 1.0)
    expected = reference(program)

    solution = Highs().solve(program, Settings())

    if expected.status:
        assert solution.status in ("infeasible", "unbounded")
        assert (solution.status == "infeasible") == (reference(replace(program, cost=0 * program.cost)).status == 2)
        return
    assert_proved(program, solution, expected.fun + 3)
    assert [type(seen) for seen in loaded] == [WideProgram]
    for solver in (Highs(), Highs(simplex_strategy=4)):
        again = solver.solve(program, Settings(), Start(program, solution))
        assert_proved(program, again, expected.fun + 3)
        assert again.iterations == 0


@pytest.mark.parametrize(("seed", "density"), [(0, 1.0), (1, 1.0), (2, 0.2), (3, 0.2)])
def test_a_working_set_gives_the_optimum_of_all_rows_from_any_start(seed, density, loaded, monkeypatch):
    program = random_program(seed, n=2000, k=12, density=density, hard=0.0)
    optimum = reference(program).fun + 3
    monkeypatch.setattr(dual_solve, "SMALL", INF)

    cold = Highs().solve(program, Settings())

    assert_proved(program, cold, optimum)
    assert max(len(seen.cost) for seen in loaded) < 1500
    misleading = replace(cold, x=np.random.default_rng(seed).normal(size=len(cold.x)))
    assert_proved(program, Highs().solve(program, Settings(), Start(program, misleading)), optimum)


def test_only_exact_negatives_are_paired():
    column, other = np.array([1e18, 1.0, 2.0]), np.array([-1e18, 1.0, 2.0])  # the large entry hides the difference
    form = DualForm(Program.of(np.ones(7), np.c_[column, other, [1, 2, 3], [-1, -2, -3], np.eye(3)], 1, lower=0))
    assert form.plus.tolist() == [0, 1, 2]
    assert form.minus.tolist() == [0, 1, 3]


@pytest.mark.parametrize(("seed", "n"), [*((seed, 60) for seed in range(20)), (0, 2000), (1, 2000)])
def test_an_interior_start_leaves_few_pivots_and_changes_no_answer(seed, n, monkeypatch):
    program = random_program(seed, n=n, k=12, hard=0.1 if n < 100 else 0.0)
    monkeypatch.setattr(dual_solve, "SMALL", INF)
    plain = Highs().solve(program, Settings())
    monkeypatch.setattr(dual_solve, "SMALL", 0)

    started = Highs().solve(program, Settings())

    assert started.status == plain.status
    if plain.status == "optimal":
        assert_proved(program, started, reference(program).fun + 3)
        assert started.iterations <= plain.iterations / 2
        assert Highs().solve(program, Settings(deadline=Deadline(0.0))).status == "limit"


@pytest.mark.parametrize("hard", [0.0, 0.05])
def test_columns_shed_in_error_change_no_answer(hard, monkeypatch):
    step = InteriorPoint.step

    def overconfident(self, **options):
        moved = step(self, **options)
        self._change = 0 * self._change
        return moved

    monkeypatch.setattr(InteriorPoint, "step", overconfident)
    program = random_program(4, n=2000, k=12, hard=hard)
    assert_proved(program, Highs().solve(program, Settings()), reference(program).fun + 3)


def test_rows_that_bind_together_share_their_dual_when_it_is_for_pricing():
    """Minimise Σ |w − t|, all t ≥ 1, with w ≤ 0 said eight times: any duals of those rows that sum to −10 will do."""
    rows = np.block([[np.ones((10, 1)), np.eye(10), -np.eye(10)], [np.ones((8, 1)), np.zeros((8, 20))]])
    targets = np.arange(1.0, 11.0)
    sides = np.r_[targets, np.full(8, -INF)], np.r_[targets, np.zeros(8)]
    program = Program.of(np.r_[0, np.ones(20)], rows, *sides, lower=np.r_[-INF, np.zeros(20)])

    solution = Highs().solve(program, Settings(priced=True))

    assert_proved(program, solution, 55)
    assert solution.duals[10:] == pytest.approx(np.full(8, -10 / 8))


@pytest.mark.parametrize("rough_gap", [0.0, 1e-4])
def test_a_weightless_column_is_needed_if_it_holds_the_duals_of_tied_rows(rough_gap, monkeypatch):
    """As above, with columns that relax two of the eight rows each. Only the cheap one limits their duals."""
    monkeypatch.setattr(dual_solve, "SMALL", 0)
    relaxing = -np.repeat(np.eye(4), 2, axis=0)[:, :2]
    soft = [np.ones((10, 1)), np.zeros((10, 2)), np.eye(10), -np.eye(10)]
    rows, targets = np.block([soft, [np.ones((8, 1)), relaxing, np.zeros((8, 20))]]), np.arange(1.0, 11.0)
    sides = np.r_[targets, np.full(8, -INF)], np.r_[targets, np.zeros(8)]
    program = Program.of(np.r_[0, 0.1, 100, np.ones(20)], rows, *sides, lower=np.r_[-INF, np.zeros(22)])
    start = Start(program, Highs().solve(program, Settings()))

    solution = Highs().solve(program, Settings(priced=True, rough_gap=rough_gap), start)

    assert solution.rough == bool(rough_gap)
    assert program.objective(solution.x) == pytest.approx(55, rel=2e-4)
    assert solution.needed[:3].tolist() == [True, True, False]


def test_a_sample_keeps_the_equation_that_bounds_the_program(loaded, monkeypatch):
    """Maximise a margin over weights that sum to one, with a slack for each of many rows."""
    monkeypatch.setattr(dual_solve, "SMALL", INF)
    n, block = 6000, np.random.default_rng(0).normal(0.2, 1, size=(6000, 6))
    rows = sparse.block_array([[block, -np.ones((n, 1)), sparse.eye_array(n)], [np.ones((1, 6)), None, None]])
    sides = np.r_[np.zeros(n), 1], np.r_[np.full(n, INF), 1]
    program = Program.of(np.r_[np.zeros(6), -1, np.full(n, 1e-3)], rows, *sides, np.r_[np.zeros(6), -INF, np.zeros(n)])

    solution = Highs().solve(program, Settings())

    assert_proved(program, solution, reference(program).fun)
    assert all(np.isinf(seen.lower).any() and len(seen.cost) < n / 2 for seen in loaded)


def test_a_guessed_basis_is_taken_only_if_it_is_optimal():
    taken = refused = 0
    for seed in range(30):
        wide = DualForm(random_program(seed, n=60, k=6, hard=0.0)).wide
        finite = np.isfinite(sides := np.append(wide.row_upper, -wide.row_lower))
        rows, bounds = np.vstack([wide.rows, -wide.rows])[finite], np.column_stack([wide.lower, wide.upper])
        expected = optimize.linprog(wide.cost, rows, sides[finite], bounds=bounds)
        for like in (wide, replace(wide, cost=wide.cost + 0.3 * np.sin(np.arange(len(wide.cost))))):
            if (guess := interior.crash(like, Deadline())).status != "optimal":
                continue
            if (vertex := interior.if_optimal(wide, guess)) is None:
                refused += 1
            else:
                taken += 1
                assert wide.cost @ vertex.y == pytest.approx(expected.fun, abs=1e-8)
    assert min(taken, refused) >= 10
