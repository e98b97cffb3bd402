"""The HiGHS back end, and the traps of highspy that it covers."""

import itertools
import pickle
import signal
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import highspy
import numpy as np
import pytest
from scipy import optimize, sparse

from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import DataError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Start
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.highs import Highs, session as highs_session, solver as highs_solver
from choquet_opt.solvers.highs.session import Session

BOTH_FORMS = pytest.mark.parametrize("solver", [Highs(), Highs(solver="simplex")], ids=["dual form", "as stated"])


def hinge(n=120, k=6, C=1.0, unit=1.0, penalty=1.0, seed=0):
    """Columns: slacks, bias, then w⁺ and w⁻ of each feature."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, k))
    signs = np.sign(X.sum(axis=1) + rng.normal(size=n))
    block = np.repeat(signs[:, None] * X * unit, 2, axis=1) * np.tile([1, -1], k)
    cost = np.r_[np.full(n, C), 0, np.repeat(np.full(k, penalty), 2)]
    return Program.of(cost, np.c_[np.eye(n), signs, block], 1, lower=np.r_[np.zeros(n), -np.inf, np.zeros(2 * k)])


def part(program, rows, columns):
    by_column = {name: getattr(program, name)[columns] for name in ("cost", "lower", "upper", "integer", "column_ids")}
    by_row = {name: getattr(program, name)[rows] for name in ("row_lower", "row_upper", "row_ids")}
    return replace(program, rows=program.rows[rows][:, columns], **by_column, **by_row)


def optimum(program):
    constraints = optimize.LinearConstraint(program.rows, program.row_lower, program.row_upper)
    return optimize.milp(program.cost, constraints=constraints, bounds=(program.lower, program.upper)).fun


def market_split(rows=5, seed=0):
    """A small integer program that takes hours."""
    A = np.random.default_rng(seed).integers(100, size=(rows, 10 * (rows - 1)))
    binary = np.arange(A.shape[1] + 2 * rows) < A.shape[1]
    half, matrix = A.sum(axis=1) // 2, np.c_[A, np.eye(rows), -np.eye(rows)]
    return Program.of(1.0 * ~binary, matrix, half, half, 0, np.where(binary, 1, np.inf), binary)


@BOTH_FORMS
def test_a_start_survives_any_change_and_saves_pivots(solver):
    whole = hinge(k=12)
    rows, columns = np.arange(120), np.arange(len(whole.cost))
    first = part(whole, rows[3:], columns[:-2])
    start = Start(first, solver.solve(first, Settings()))
    changes = [
        whole,
        part(whole, rows[:-3], np.delete(columns, [121, 122])),
        replace(whole, cost=hinge(k=12, C=1.2).cost, lineage=object()),
        replace(whole, upper=np.where(columns > 120, 0.7, np.inf), row_lower=np.full(120, 1.1)),
    ]

    hot = [solver.solve(program, Settings(), start) for program in changes]

    for program, solution in zip(changes, hot, strict=True):
        assert program.objective(solution.x) == pytest.approx(optimum(program), rel=1e-8)
    assert sum(s.iterations for s in hot) < sum(solver.solve(program, Settings()).iterations for program in changes)


@BOTH_FORMS
def test_one_start_serves_unrelated_programs_in_several_threads(solver):
    start = Start(hinge(), solver.solve(hinge(), Settings()))
    programs = [hinge(n=100 + 10 * seed, k=3 + seed, seed=seed) for seed in range(6)]
    with ThreadPoolExecutor(3) as pool:
        solutions = list(pool.map(lambda program: solver.solve(program, Settings(), start), programs))
    found = [program.objective(solution.x) for program, solution in zip(programs, solutions, strict=True)]
    assert found == pytest.approx([optimum(program) for program in programs], rel=1e-8)


@BOTH_FORMS
@pytest.mark.parametrize("unit", [1e-18, 1e-9, 1e9, 1e18, 10.0 ** np.array([-18, -9, 0, 3, 9, 18])])
def test_entries_that_highs_would_drop_or_refuse_are_kept(solver, unit):
    program = hinge(unit=unit, penalty=unit)
    solution = solver.solve(program, Settings())
    assert program.objective(solution.x) == pytest.approx(optimum(hinge()), rel=1e-8)
    assert dual_bound(program, solution.x, solution.duals, ()) == pytest.approx(optimum(hinge()), rel=1e-8)


@BOTH_FORMS
@pytest.mark.parametrize(("C", "unit"), list(itertools.product([1e-6, 1e6], [1e-18, 1e-6, 1, 1e6, 1e18])))
def test_extreme_costs_are_solved_with_a_proof(solver, C, unit):
    program = hinge(C=C, unit=unit)
    assert checked(solver, program, Settings(), solver.solve(program, Settings())).status == "optimal"


@pytest.mark.parametrize("unit", [1e-18, 1e18])
def test_a_row_in_extreme_units_binds(unit):
    solution = Highs().solve(Program.of([1, 2], [[unit, unit], [1, -1]], [3 * unit, -1], [np.inf, 1]), Settings())
    assert solution.x == pytest.approx([2, 1])
    assert solution.duals * [unit, 1] == pytest.approx([1.5, -0.5])


@pytest.mark.parametrize("change", [{"cost": [np.nan]}, {"rows": [[np.nan]]}, {"rows": [[np.inf]]}, {"lower": np.nan}])
def test_nan_is_refused(change):
    with pytest.raises(DataError, match="NaN"):
        Highs().solve(Program.of(**{"cost": [1], "rows": [[1]], "row_lower": 1, **change}), Settings())


@pytest.mark.parametrize("options", [{"presolv": "off"}, {"mip_rel_gap": -1.0}, {"presolve": [1]}])
def test_a_bad_option_is_named(options):
    with pytest.raises(DataError, match=next(iter(options))):
        Highs(**options).solve(hinge(), Settings())


def test_native_options_reach_highs_and_pickle():
    solver = pickle.loads(pickle.dumps(Highs(simplex_iteration_limit=1)))
    assert solver.solve(hinge(), Settings()).status == "limit"


@pytest.mark.parametrize(
    ("program", "status"),
    [
        (Program.of([]), "optimal"),
        (Program.of([], np.zeros((1, 0)), 1), "infeasible"),
        (Program.of([1, 0], lower=0), "optimal"),
        (Program.of([1]), "unbounded"),
        (Program.of([1], [[0]], 1, lower=0), "infeasible"),
        (Program.of([1], lower=2, upper=1), "infeasible"),
        (Program.of([-1, 0], [[1, -1]], 0, 0.5, lower=0, integer=True), "unbounded"),
        (Program.of([-1, 0, 0], [[0, 3, 5]], 7, 7, lower=0, integer=True), "infeasible"),
    ],
)
def test_empty_infeasible_and_unbounded_programs_are_told_apart(program, status):
    assert Highs().solve(program, Settings()).status == status


@BOTH_FORMS
def test_a_watched_solve_gives_the_same_optimum(solver, monkeypatch):
    monkeypatch.setattr(highs_session, "BRIEF_WORK", 0)
    program = hinge(n=300, k=20)
    assert program.objective(solver.solve(program, Settings()).x) == pytest.approx(optimum(program), rel=1e-8)


def test_a_session_runs_again_after_a_watched_run(monkeypatch):
    session = Session({"presolve": "off"})
    for brief in (0, np.inf):
        monkeypatch.setattr(highs_session, "BRIEF_WORK", brief)
        session.load(hinge())
        assert session.run(Deadline()) == "optimal"


def test_the_time_limit_is_not_cumulative():
    session = highs_session.Session({"presolve": "off"})
    session.load(hinge(n=600, k=30))
    session.run(Deadline())
    session._run_for(1.0)
    assert session._highs.getOptionValue("time_limit")[1] > 1.0


@BOTH_FORMS
def test_a_deadline_gives_a_feasible_point_or_none(solver):
    program = hinge(n=300, k=20)
    solution = solver.solve(program, Settings(deadline=Deadline(0.0)))
    assert solution.status == "limit"
    assert solution.x is None or (program.activity(solution.x) >= 1 - 1e-7).all()


def test_an_integer_program_at_its_deadline_keeps_its_start_and_a_valid_bound():
    program = market_split()
    x = np.r_[np.zeros(40), program.row_lower, np.zeros(5)]
    assert Highs().solve(program, Settings(deadline=Deadline(0.0))).x is None
    started = Highs().solve(program, Settings(deadline=Deadline(0.0)), Start(program, Solution("limit", x)))
    assert started.status == "limit"
    assert started.bound <= program.objective(started.x) <= program.objective(x)


def long_linear_program(size=6000):
    rows = sparse.random_array((size, size), density=20 / size, rng=0)
    return Program.of(-np.ones(size), rows, row_upper=1, lower=0, upper=9)


@pytest.mark.parametrize("build", [market_split, long_linear_program])
def test_ctrl_c_raises_and_leaves_no_thread(build):
    program = build()
    timer, began = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]), time.perf_counter()
    timer.start()
    with pytest.raises(KeyboardInterrupt):
        Highs().solve(program, Settings(deadline=Deadline(60)))
    assert time.perf_counter() - began < 30  # it did not wait for the deadline
    assert "highs" not in [thread.name for thread in threading.enumerate()]


def test_any_thread_count_works_after_another_has_fixed_the_pool():
    other = highspy.Highs()
    other.silent()
    other.addVar(0, 1)
    other.run()
    assert {Highs(threads=count).solve(hinge(), Settings()).status for count in (2, 3, 1)} == {"optimal"}


@pytest.mark.parametrize("big_m", [1e3, 1e6, 1e7])
def test_no_weight_trickles_through_a_zero_binary(big_m):
    base = hinge(n=40, k=4, penalty=0.0)
    links = np.c_[np.zeros((4, 41)), np.repeat(np.eye(4), 2, axis=1), -big_m * np.eye(4)]
    binary = np.arange(53) >= 49
    program = Program.of(
        np.r_[base.cost, np.full(4, 5.0)],
        np.r_[np.c_[base.rows.toarray(), np.zeros((40, 4))], links],
        np.r_[np.ones(40), np.full(4, -np.inf)],
        np.r_[np.full(40, np.inf), np.zeros(4)],
        np.r_[base.lower, np.zeros(4)],
        np.where(binary, 1, np.inf),
        binary,
    )
    best = min(
        5 * sum(used) + optimum(replace(base, upper=np.r_[np.full(41, np.inf), big_m * np.repeat(used, 2)]))
        for used in itertools.product([0, 1], repeat=4)
    )

    solution = Highs().solve(program, Settings())

    assert program.objective(solution.x) == pytest.approx(best, rel=1e-6)
    assert solution.bound == pytest.approx(best, rel=1e-5)


def test_a_large_integer_program_gives_the_same_answer_from_a_child_process(monkeypatch):
    program = hinge(n=30, k=3)
    program = replace(program, integer=np.arange(len(program.cost)) > 30)
    expected = Highs().solve(program, Settings())
    monkeypatch.setattr(highs_solver, "PROMPT_ENTRIES", 0)
    solution = Highs().solve(program, Settings())
    assert (solution.status, solution.bound, solution.x.tolist()) == ("optimal", expected.bound, expected.x.tolist())
    with pytest.raises(DataError, match="colour"):
        Highs(colour=1).solve(program, Settings())


def test_a_child_that_is_killed_leaves_its_incumbent_and_no_file(monkeypatch, tmp_path):
    def killed_after_its_run(function, arguments, options, seconds):
        function(*arguments, **options)

    monkeypatch.setattr(highs_solver, "PROMPT_ENTRIES", 0)
    monkeypatch.setattr(highs_solver, "call_in_child", killed_after_its_run)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    program = hinge(n=30, k=3)
    program = replace(program, integer=np.arange(len(program.cost)) > 30)
    rows = optimize.LinearConstraint(program.rows, program.row_lower)
    best = optimize.milp(
        program.cost, constraints=rows, bounds=(program.lower, np.inf), integrality=program.integer
    ).fun

    solution = checked(Highs(), program, Settings(), Highs().solve(program, Settings()))

    assert solution.bound <= best + 1e-6
    assert program.objective(solution.x) == pytest.approx(best, rel=1e-4)
    assert not list(tmp_path.iterdir())


def test_a_session_without_information_reports_none():
    session = Session({})
    assert (session.bound, session.feasible) == (-np.inf, False)
