import tracemalloc
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy import sparse
from threadpoolctl import threadpool_info, threadpool_limits

from choquet_opt.core.certificate import dual_bound
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import SizeError, UnsupportedModelError
from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Huber, LogGap, Logistic, Square
from choquet_opt.core.solver import Settings, Start
from choquet_opt.core.status import relative_gap
from choquet_opt.solvers.checked import violation
from choquet_opt.solvers.newton import Newton
from choquet_opt.solvers.newton.augmented import AugmentedSystem
from choquet_opt.solvers.newton.curves import Curves
from choquet_opt.solvers.newton.interior import InteriorPoint
from tests.oracles.signomials import sscr_case
from tests.solvers.newton import programs
from tests.solvers.newton.programs import full_capacity, monotone_data, pair_rays, ray_weights, with_rows


def proved(program, start=None):
    """Solve, and check the point and the gap with code that the solver has no part in."""
    solution = Newton().solve(program, Settings(), start)
    assert solution.status == "optimal", solution.message
    assert violation(program, solution.x) <= 1e-7
    assert np.all((program.lower <= solution.x) & (solution.x <= program.upper))
    slopes = solution.slopes or program.slopes(solution.x, solution.duals)
    bound = dual_bound(program, solution.x, solution.duals, slopes)
    assert relative_gap(program.objective(solution.x), bound) <= 1e-6
    return solution


def clarabel_optimum(program):
    atoms = {
        "logistic": lambda f, z: cp.logistic(-z),
        "squared": lambda f, z: cp.square(z),
        "squared_hinge": lambda f, z: cp.square(cp.pos(z)),
        "huber": lambda f, z: cp.huber(z, f.delta) / 2,
        "log_gap": lambda f, z: -cp.log(1 - cp.exp(-z)),
        "custom": lambda f, z: cp.norm(cp.vstack([z, np.ones(z.size)]), axis=0),
    }
    x = cp.Variable(len(program.cost))
    objective, activity, bent = program.cost @ x, program.rows @ x, 0
    for curve in program.curves:
        values = atoms[curve.function.name](curve.function, curve.matrix @ x + curve.offset)
        objective += curve.weights @ values
        bent = bent if curve.row_weights is None else bent + curve.row_weights @ values
    sides = [(activity, -1, program.row_lower), (activity + bent, 1, program.row_upper)]
    sides += [(x, -1, program.lower), (x, 1, program.upper)]
    rows = [s * v[np.isfinite(b)] <= s * b[np.isfinite(b)] for v, s, b in sides if np.isfinite(b).any()]
    problem = cp.Problem(cp.Minimize(objective), rows)
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve("CLARABEL")
    except cp.SolverError:
        return None
    return problem.value if problem.status == "optimal" and violation(program, x.value) < 1e-8 else None


@pytest.mark.parametrize("family", programs.FAMILIES)
def test_awkward_programs_are_proved_optimal(family):
    for seed in range(100):
        proved(family(np.random.default_rng(seed)))


@pytest.mark.parametrize("family", programs.FAMILIES)
def test_the_optimum_agrees_with_clarabel(family):
    compared = 0
    for seed in range(100, 116):
        program = family(np.random.default_rng(seed))
        if (expected := clarabel_optimum(program)) is not None:
            assert program.objective(proved(program).x) == pytest.approx(expected, rel=2e-5, abs=2e-5)
            compared += 1
    assert compared >= 8


@pytest.mark.parametrize("family", programs.FAMILIES)
def test_a_start_from_other_costs_or_another_program_is_only_a_hint(family):
    for seed in range(15):
        program, other = (family(np.random.default_rng(seed + shift)) for shift in (0, 1000))
        proved(replace(program, cost=1.5 * program.cost), Start(program, proved(program)))
        proved(program, Start(other, proved(other)))


@pytest.mark.parametrize("family", [programs.random_slacks, programs.random_curved_rows])
def test_slack_columns_are_never_held_in_a_square_matrix(family):
    rows = 1200
    for seed in range(5):
        program = family(np.random.default_rng(seed), rows)
        tracemalloc.start()
        proved(program)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 8 * rows**2


def test_values_and_rays_reach_one_optimum_when_they_span_one_cone():
    X, signs = monotone_data(300, 2)
    values, rays = full_capacity(X, signs), ray_weights(pair_rays(X), signs)
    assert values.objective(proved(values).x) == pytest.approx(rays.objective(proved(rays).x), rel=1e-7)


def test_a_wide_capacity_agrees_with_clarabel():
    program = full_capacity(*monotone_data(300, 9))
    assert program.objective(proved(program).x) == pytest.approx(clarabel_optimum(program), rel=1e-6)


def test_generation_rounds_leave_exact_zeros_and_take_few_steps():
    X, signs = monotone_data(600, 22, sharpness=40)
    whole = ray_weights(pair_rays(X), signs)
    width, rng = len(whole.cost), np.random.default_rng(0)
    kept, start = np.array([*range(22), width - 2, width - 1]), None
    for _ in range(12):
        curve = replace(whole.curves[0], matrix=whole.curves[0].matrix[:, kept])
        parts = {name: getattr(whole, name)[kept] for name in ("cost", "lower", "upper", "integer", "column_ids")}
        program = replace(whole, rows=whole.rows[:, kept], curves=(curve,), **parts)
        solution = proved(program, start)
        start = Start(program, solution)
        kept = np.union1d(kept[solution.x > 0], [*rng.choice(width, 150), width - 2, width - 1])
    assert np.count_nonzero(solution.x == 0) > 50
    assert solution.iterations < proved(program).iterations
    assert proved(program, start).iterations <= 1


def test_a_path_over_the_penalty_halves_the_steps():
    X, signs = monotone_data(500, 6)
    first, second = full_capacity(X, signs, 0.02), full_capacity(X, signs, 0.01)
    assert proved(second, Start(first, proved(first))).iterations <= proved(second).iterations / 2


def test_contradictory_shares_force_the_scale_to_zero():
    program = full_capacity(*monotone_data(100, 3))
    shares = np.zeros((2, len(program.cost)))
    shares[:, 0], shares[:, -1] = [1, -1], [-0.7, 0.3]
    solution = proved(with_rows(program, shares, 0.0))
    assert program.objective(solution.x) == pytest.approx(100 * np.log(2), rel=1e-6)


@pytest.mark.parametrize("build", [full_capacity, lambda X, *rest: ray_weights(pair_rays(X), *rest)])
def test_separable_data_without_a_penalty_stop_at_no_loss(build):
    X = np.random.default_rng(0).random((80, 4))
    program = build(X, np.sign(X.mean(axis=1) - 0.5), 0.0)
    assert program.objective(proved(program).x) < 1e-6


def test_an_argument_stays_in_its_domain_from_a_start_outside():
    curve = Curve(LogGap(), np.array([[1.0]]), np.array([-50.0]), np.ones(1))
    assert proved(Program.of([1.0], curves=(curve,))).x == pytest.approx([50 + np.log(2)])


@pytest.mark.parametrize("function", [Huber(0.1), programs.SmoothAbsolute()])
def test_a_loss_that_is_flat_at_the_start_is_crossed(function):
    curve = Curve(function, np.ones((3, 1)), -np.array([9e3, 1e4, 1.1e4]), np.ones(3))
    assert proved(Program.of([0.0], curves=(curve,))).x == pytest.approx([1e4], abs=0.2)


def test_infeasible_programs_are_named():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        program = (programs.random_linear, programs.random_choquistic)[seed % 2](rng)
        row = rng.normal(size=(1, len(program.cost)))
        solution = Newton().solve(with_rows(with_rows(program, row, 2.0), -row, -1.0), Settings())
        assert (solution.status, solution.x) == ("infeasible", None)


def test_unbounded_programs_are_named():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        ray, rows, A = rng.random(6), rng.normal(size=(seed % 9, 6)), rng.normal(size=(4, 6))
        rows *= np.sign(rows @ ray)[:, None]
        curves = [(), (Curve(Square(), A - np.outer(A @ ray, ray) / (ray @ ray), np.ones(4), np.ones(4)),)]
        curves.append((Curve(Logistic(), A * np.sign(A @ ray)[:, None], np.zeros(4), np.ones(4)),))
        program = Program.of(-ray, rows, 1.0, lower=0.0, curves=curves[seed // 10])
        assert Newton().solve(program, Settings()).status == "unbounded"


def test_a_distant_optimum_is_not_taken_for_none():
    assert proved(Program.of([-1.0, 0.0], [[1, -1], [0, 1e-3]], row_upper=[1, 1e6], lower=0)).x[0] == pytest.approx(1e9)
    curve = Curve(Square(), np.array([[1.0]]), np.zeros(1), np.array([1e-9]))
    assert proved(Program.of([-1.0], lower=0, curves=(curve,))).x == pytest.approx([5e8], rel=1e-3)


class AfterChecks(Deadline):
    def __init__(self, checks):
        super().__init__()
        self.checks = checks

    @property
    def expired(self):
        self.checks -= 1
        return self.checks < 0


@pytest.mark.parametrize("rays", [False, True])
def test_a_stopped_solve_gives_a_feasible_point_that_improves_with_time(rays):
    X, signs = monotone_data(300, 6)
    program = ray_weights(pair_rays(X), signs) if rays else full_capacity(X, signs)
    objectives = []
    for checks in (0, 4, 15):
        solution = Newton().solve(program, Settings(deadline=AfterChecks(checks)))
        assert solution.status == "limit"
        assert violation(program, solution.x) <= 1e-7
        assert len(solution.duals) == len(program.row_ids)
        objectives.append(program.objective(solution.x))
    assert objectives[2] < objectives[0] == pytest.approx(300 * np.log(2))


def test_too_many_coupled_columns_are_refused_at_once():
    width = 20_000
    band = sparse.diags_array([1.0] * 9, offsets=range(9), shape=(width, width), format="csr")
    program = Program.of(np.ones(width), curves=(Curve(Square(), band, np.ones(width), np.ones(width)),))
    with pytest.raises(SizeError, match=r"GB for 20,000 coupled variables.*clarabel"):
        Newton().solve(program, Settings())


def test_integers_are_refused():
    with pytest.raises(UnsupportedModelError, match="integer"):
        Newton().solve(Program.of([1.0], lower=0, integer=True), Settings())


def test_a_program_without_columns():
    assert Newton().solve(Program.of([], np.zeros((1, 0)), -1.0), Settings()).status == "optimal"
    assert Newton().solve(Program.of([], np.zeros((1, 0)), 1.0), Settings()).status == "infeasible"


def test_parallel_solves_agree_and_give_the_threads_back():
    program = full_capacity(*monotone_data(300, 5))
    alone = proved(program).x
    with threadpool_limits(2, "blas"), ThreadPoolExecutor(4) as pool:
        before = threadpool_info()
        for solution in pool.map(proved, [program] * 12):
            assert np.array_equal(solution.x, alone)
        assert threadpool_info() == before


def test_a_scale_without_cost_does_not_stall_the_active_set():
    X, signs = monotone_data(400, 8)
    solution = proved(ray_weights(pair_rays(X), signs, alpha=0.0))
    assert solution.iterations < 20
    assert np.count_nonzero(solution.x == 0) > 10


@pytest.mark.parametrize("seed", range(4))
def test_columns_too_alike_for_normal_equations(seed):
    rng = np.random.default_rng(seed)
    basis, y = np.linalg.qr(rng.normal(size=(300, 6)))[0], rng.normal(size=300)
    mixing = np.linalg.qr(rng.normal(size=(6, 6)))[0] * np.geomspace(1e9, 1, 6)[:, None]
    fit = Curve(Square(), basis @ mixing, -y, np.ones(300))
    program = Program.of(np.zeros(6), curves=(fit,))

    solution = InteriorPoint(program, Curves(program), Settings(), None, True, AugmentedSystem).run()

    assert program.objective(solution.x) == pytest.approx(y @ y - np.sum((y @ basis) ** 2), rel=1e-6)


@pytest.mark.filterwarnings("ignore::choquet_opt.FitWarning")
@pytest.mark.parametrize(("seed", "optimum"), [(100521, 17.414824), (105186, 4837398.4), (105783, 2.51773e-5)])
def test_signomials_on_features_past_1e8(seed, optimum):
    result = sscr_case(seed, extreme=True).model.solve("newton")
    assert (result.status, result.objective) == ("optimal", pytest.approx(optimum, rel=1e-6, abs=1e-6))


def test_the_set_up_is_shared_only_while_the_matrices_and_limits_stay():
    program = full_capacity(*monotone_data(200, 6))
    first = proved(program)
    dearer, capped = replace(program, cost=50 * program.cost), replace(program, upper=np.full_like(program.upper, 2.0))

    assert proved(dearer, Start(program, first)).memory is first.memory is not None
    assert proved(capped, Start(program, first)).memory is not first.memory


def test_a_costly_hessian_serves_the_next_solve_only_if_that_is_near():
    rng = np.random.default_rng(0)
    matrix, rows = rng.normal(size=(3000, 90)) + 0.02, rng.normal(size=(200, 90))
    curves = (Curve(Logistic(), matrix, np.zeros(3000), np.ones(3000)),)
    first, near, far = (Program.of(np.full(90, c), rows, row_upper=5.0, curves=curves) for c in (1.0, 0.9, 100.0))
    start = Start(first, Newton().solve(first, Settings()))

    for program in (near, far):
        warm = Newton().solve(program, Settings(), start)

        assert (warm.memory is start.solution.memory) == (program is near)
        assert relative_gap(program.objective(warm.x), dual_bound(program, warm.x, warm.duals, warm.slopes)) <= 1e-6
