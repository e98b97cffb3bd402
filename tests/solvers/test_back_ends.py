import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from scipy.optimize import linprog, minimize

import choquet_opt as co
from choquet_opt import solvers
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Logistic
from choquet_opt.core.solver import Needs, Settings, Solution, Start
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.interrupts import _get_handler, call_in_child
from choquet_opt.solvers.pulp import solver as pulp_solver
from choquet_opt.testing import check_solver
from choquet_opt.testing.solvers import market_split


def installed(*names):
    return [name for name in names if ":" in name or name in solvers.available()]


def solved(name, program, **settings):
    solver = solvers.get(name)
    settings = Settings(solver.capabilities.tolerance, **settings)
    return checked(solver, program, settings, solver.solve(program, settings))


def margins(n, m, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, m))
    return X * np.sign(X[:, 0] + 0.6 * X[:, 1] + rng.normal(size=n))[:, None]


def hinge(A, C=1.0, penalty=1.0):
    n, m = A.shape
    return Program.of(np.r_[np.full(2 * m, penalty), np.full(n, C)], np.hstack([A, -A, np.eye(n)]), 1, lower=0)


def optimum(program):
    return linprog(program.cost, -program.rows, -program.row_lower).fun


def with_big_m(A, big_m):
    n, m = A.shape
    rows = np.block(
        [[A, -A, np.eye(n), np.zeros((n, m))], [-np.eye(m), -np.eye(m), np.zeros((m, n)), big_m * np.eye(m)]]
    )
    used = np.arange(3 * m + n) >= 2 * m + n
    cost = np.r_[np.zeros(2 * m), np.ones(n), np.full(m, 3.0)]
    return Program.of(
        cost, rows, np.r_[np.ones(n), np.zeros(m)], lower=0, upper=np.where(used, 1, np.inf), integer=used
    )


def subsets(m):
    return [np.array(chosen) for chosen in product([False, True], repeat=m)]


@pytest.mark.parametrize("name", [*solvers.available(), "cvxpy:highs", "pulp:highs"])
def test_conformance(name, capfd):
    solver = pickle.loads(pickle.dumps(solvers.get(name)))
    assert len(check_solver(solver)) >= 20
    assert capfd.readouterr() == ("", "")


def test_an_incapable_choice_names_the_block_and_the_cure():
    needs = Needs({"logistic": "the objective part 'loss' (logistic)"})
    with pytest.raises(UnsupportedModelError, match=r"'cbc' cannot handle the objective part 'loss'.*\n.*can: newton"):
        solvers.choose("CBC", needs)
    assert solvers.choose(None, needs, prefer="highs").name == "newton"
    assert solvers.choose(None, needs, prefer="scs").name == "scs"
    assert solvers.choose(None, Needs(integers="z")).name == "highs"


@pytest.mark.parametrize("name", ["gurobbi", "cvxpy:nothing", "pulp:nothing", 3, solvers.Pulp])
def test_an_unknown_solver_is_refused(name):
    with pytest.raises(UnsupportedModelError, match=r"(?i)solver"):
        solvers.get(name)


def test_listing_solvers_imports_none():
    code = "import sys, choquet_opt.solvers as s; s.available(); assert not {'cvxpy', 'pulp'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_native_options_arrive():
    program = hinge(margins(40, 4))
    assert solvers.Cvxpy("CLARABEL", max_iter=2).solve(program, Settings()).status == "limit"
    assert solvers.Pulp("CBC", maxNodes=3).solve(market_split(), Settings()).status == "limit"
    with pytest.raises(UnsupportedModelError, match="nonsense"):
        solvers.Pulp("CBC", nonsense=1).solve(program, Settings())


@pytest.mark.parametrize("name", installed("ecos", "clarabel", "scs", "cbc", "scip", "cvxpy:highs", "pulp:highs"))
def test_a_hinge_loss_is_proved(name):
    program = hinge(margins(60, 5))
    solution = solved(name, program)
    assert solution.status == "optimal"
    assert solution.bound <= optimum(program) + 1e-9 <= program.objective(solution.x) + 2e-9
    assert (program.activity(solution.x) >= 1 - 1e-12).all()


@pytest.mark.parametrize("name", installed("ecos", "clarabel", "scs"))
def test_a_logistic_loss_is_proved(name):
    A = margins(300, 8)
    curve = Curve(Logistic(), A, np.zeros(300), np.ones(300))
    program = replace(Program.of(np.zeros(8), np.diff(np.eye(8), axis=0)[3:], 0), curves=(curve,))
    rising = {"type": "ineq", "fun": program.activity}
    best = minimize(program.objective, np.zeros(8), constraints=rising, tol=1e-12).fun
    solution = solved(name, program)
    assert solution.status == "optimal"
    assert best * (1 - 1e-4) <= solution.bound <= best + 1e-7


@pytest.mark.parametrize("name", installed("highs", "cbc", "scip"))
@pytest.mark.parametrize("big_m", [1e3, 1e5, 1e7, 1e9])
def test_no_weight_trickles_through_a_big_m(name, big_m):
    A = margins(40, 4)
    best = min(3 * chosen.sum() + optimum(hinge(A[:, chosen], penalty=0)) for chosen in subsets(4))
    program = with_big_m(A, big_m)
    solution = solved(name, program)
    weights, used = solution.x[:4] + solution.x[4:8], solution.x[-4:]
    assert set(used) <= {0, 1} and not weights[used == 0].any()
    assert solution.status == "optimal"
    assert solution.bound <= best + 1e-7 <= program.objective(solution.x) + 2e-7


@pytest.mark.skipif("scip" not in solvers.available(), reason="needs PySCIPOpt")
def test_scip_finds_the_best_subset_for_a_logistic_loss():
    A = margins(40, 4)
    fits = [minimize(lambda w, B=A * chosen: np.logaddexp(0, -B @ w).sum(), np.zeros(4)).fun for chosen in subsets(4)]
    best = min(fit + chosen.sum() for fit, chosen in zip(fits, subsets(4), strict=True))
    used, links = np.arange(8) >= 4, np.block([[np.eye(4), 20 * np.eye(4)], [-np.eye(4), 20 * np.eye(4)]])
    program = Program.of(1.0 * used, links, 0, lower=np.where(used, 0, -20), upper=np.where(used, 1, 20), integer=used)
    program = replace(program, curves=(Curve(Logistic(), np.hstack([A, 0 * A]), np.zeros(40), np.ones(40)),))
    solution = solved("scip", program)
    assert solution.status == "optimal"
    assert program.objective(solution.x) == pytest.approx(best, rel=1e-6)


def test_cbc_returns_all_its_digits():
    solution = solvers.get("cbc").solve(Program.of([1], [[3]], 1), Settings())
    assert [*solution.x, *solution.duals] == pytest.approx([1 / 3, 1 / 3], rel=1e-14)


@pytest.mark.parametrize("name", installed("cbc", "scip"))
def test_an_integer_start_is_used(name):
    program = market_split()
    planted = Solution("converged", np.r_[np.arange(50) % 2, np.zeros(12)])
    solution = solvers.get(name).solve(program, Settings(deadline=Deadline(5)), Start(program, planted))
    assert program.objective(solution.x) == pytest.approx(0, abs=1e-7)


@pytest.mark.parametrize("name", installed("cbc", "cvxpy:highs", "pulp:highs"))
def test_a_timeout_without_an_incumbent_gives_no_point(name):
    program = market_split()
    program = replace(program, upper=1.0 * program.integer)
    solution = solved(name, program, deadline=Deadline(0.15))
    assert (solution.status, solution.x) == ("limit", None)


@pytest.mark.parametrize("name", installed("ecos", "scs", "clarabel"))
def test_a_long_solve_stops_at_the_deadline(name):
    solvers.get(name).solve(hinge(margins(5, 2)), Settings())  # imports
    assert solved(name, hinge(margins(900, 200), C=100), deadline=Deadline(0.1)).status == "limit"


@pytest.mark.parametrize("name", installed("ecos", "scs", "clarabel", "scip"))
def test_a_child_process_gives_the_same_answer(name, monkeypatch):
    children, popen = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: children.append(popen(*a, **k)) or children[-1])
    monkeypatch.setattr("choquet_opt.solvers.cvxpy.running._step_seconds", lambda _: 100.0)
    monkeypatch.setattr("choquet_opt.solvers.scip.PROMPT_ENTRIES", 0)
    monkeypatch.setattr("choquet_opt.solvers.cvxpy.running._is_heavy", lambda _: True)
    program = hinge(margins(30, 3))
    assert solved(name, program, deadline=Deadline(60)).bound == pytest.approx(optimum(program), rel=1e-4)
    assert children


def test_native_output_does_not_garble_a_childs_answer():
    assert call_in_child(os.write, (1, b"a solver's log"), {}, 60) == 14


def test_a_child_starts_with_a_path_object_on_sys_path(monkeypatch, tmp_path):
    monkeypatch.setattr(sys, "path", [*sys.path, tmp_path])
    assert call_in_child(abs, (-2,), {}, 60) == 2


@pytest.mark.parametrize("name", installed("scip"))
def test_a_child_needs_no_subclass_of_its_solver(name, monkeypatch):
    class Local(type(solvers.get(name))):
        pass

    monkeypatch.setattr("choquet_opt.solvers.scip.PROMPT_ENTRIES", 0)
    program = hinge(margins(30, 3))
    solution = Local().solve(program, Settings(deadline=Deadline(60)))
    assert program.objective(solution.x) == pytest.approx(optimum(program), rel=1e-6)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
@pytest.mark.parametrize("name", installed("ecos", "scs", "clarabel", "cbc", "scip"))
def test_ctrl_c_raises_and_leaves_nothing(name, tmp_path, monkeypatch):
    solver, children, popen = solvers.get(name), [], subprocess.Popen
    solver.solve(hinge(margins(5, 2)), Settings())  # imports
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: children.append(popen(*a, **k)) or children[-1])
    program = market_split() if solver.capabilities.integers else hinge(margins(1500, 200), C=100)
    timer = threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT))
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            solver.solve(program, Settings(1e-9, Deadline(20 if solver.capabilities.integers else None)))
    finally:
        timer.cancel()
    assert not list(tmp_path.iterdir())
    assert all(child.returncode is not None for child in children)


def test_parallel_solves_keep_the_ctrl_c_handler():
    before, program = _get_handler(signal.SIGINT), hinge(margins(200, 10))
    with ThreadPoolExecutor(4) as pool:
        statuses = set(pool.map(lambda name: solved(name, program).status, installed("ecos", "scs") * 4))
    assert statuses == {"optimal"}
    assert _get_handler(signal.SIGINT) == before


def test_scs_goes_on_where_its_coarse_answer_proves_too_little(monkeypatch):
    import scs

    aims, solve = [], scs.solve

    def spoilt_at_first(data, cones, **options):
        aims.append(options["eps_abs"])
        return solve(data, cones, **(options | {"eps_abs": 0.5, "eps_rel": 0.5} if len(aims) == 1 else options))

    monkeypatch.setattr(scs, "solve", spoilt_at_first)
    program = hinge(margins(60, 4))
    solution = solved("scs", program)
    assert aims == pytest.approx([1e-4, 1e-6])
    assert solution.status == "optimal"
    assert program.objective(solution.x) == pytest.approx(optimum(program), rel=1e-4)


@pytest.mark.parametrize("spoilt", [False, True])
def test_cbc_solves_a_tall_program_by_its_dual_and_else_as_stated(spoilt, monkeypatch):
    program, solve = hinge(margins(600, 4)), pulp_solver.solve_with_cbc
    as_stated = solvers.Pulp("CBC", dualize=0).solve(program, Settings())

    def maybe_spoilt(*arguments):
        solution = solve(*arguments)
        return replace(solution, x=0 * solution.x) if spoilt and "dualize" in arguments[4] else solution

    monkeypatch.setattr(pulp_solver, "solve_with_cbc", maybe_spoilt)
    solution = solved("cbc", program)
    assert solution.status == "optimal"
    assert program.objective(solution.x) == pytest.approx(optimum(program), rel=1e-7)
    assert solution.duals == pytest.approx(as_stated.duals, abs=1e-6)
    assert (solution.iterations == as_stated.iterations) == spoilt


@pytest.mark.parametrize("name", ["CLARABEL", "SCS"])
def test_a_misspelt_option_is_refused_by_name(name):
    with pytest.raises(co.UnsupportedModelError, match="most_steps"):
        co.Model({"x": co.Variable("x", lower=1)}).solve(co.solvers.Cvxpy(name, most_steps=5))
