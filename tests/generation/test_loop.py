"""The loop with users' own pricers, stabilisers, separators and callbacks."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.core.smooth import Huber, Logistic, Square
from choquet_opt.core.solver import Settings
from choquet_opt.generation.auxiliary import least_violation
from choquet_opt.generation.loop import _ENTRIES_PER_ROW

THIRDS = co.ExponentSet(T=3)
OPTIMUM = 212.1913


@pytest.fixture
def model(bupa):
    return co.sscr(*bupa, exponents=THIRDS)


class Stubborn:
    """Offers the known terms again, a term outside the family, and nothing else."""

    name = "stubborn"

    def price(self, problem, deadline, rng):
        return co.Priced(np.vstack([problem.known, np.full((1, 6), 0.9)]))


class Halfway:
    def __init__(self):
        self.calls = 0

    def stabilize(self, duals, center):
        self.calls += 1
        return (duals + center) / 2


def test_a_column_is_never_regenerated_or_taken_from_outside_the_family(model):
    result = model.solve(pricer=Stubborn())
    assert (result.status, len(result.history), result.bound) == ("converged", 1, -np.inf)


@pytest.mark.parametrize("drop_after", [None, 1])
@pytest.mark.parametrize("stabilizer", [None, co.Smoothing(0.8), Halfway()])
def test_settings_change_the_route_and_not_the_answer(model, stabilizer, drop_after):
    result = model.solve(generation=co.Generation(stabilizer, columns_per_round=2, drop_after=drop_after))
    history = result.history
    assert result.status == "optimal"
    assert result.objective == pytest.approx(OPTIMUM, rel=1e-6)
    assert history["columns_added"].max() == 2
    assert history["bound"].max() <= OPTIMUM + 1e-4
    assert (len(result.terms) < len(result.columns)) == (drop_after is not None)
    assert getattr(stabilizer, "calls", 1) > 0


def test_generation_can_start_from_given_columns_or_from_none(model):
    again = model.solve(generation=co.Generation(initial_columns=model.solve().columns))
    assert (again.status, again.history["terms"].nunique()) == ("optimal", 1)
    bare = model.solve(generation=co.Generation(initial_columns=[]))
    assert bare.history["terms"][0] == 0
    assert bare.objective == pytest.approx(OPTIMUM, rel=1e-6)


def test_a_callback_stops_the_solve_with_a_feasible_point_and_a_valid_bound(model):
    result = model.solve(callback=lambda round: round.round == 2)
    assert (result.status, len(result.history)) == ("limit", 2)
    assert 0 < result.bound < OPTIMUM < result.objective
    assert result["f"].n_terms > 0


def test_a_spent_time_limit_gives_the_status_limit(model):
    result = model.solve(time_limit=0)
    assert result.status == "limit"
    assert result.bound <= OPTIMUM


def test_a_recorded_pricing_problem_can_be_solved_alone(model):
    recorded = []
    history = model.solve(callback=lambda round: recorded.append(pickle.dumps(round.problems[0]))).history
    problem = pickle.loads(recorded[0])
    assert problem.price(problem.family.listed()).max() == pytest.approx(history["best_price"][0])


def test_an_infeasible_master_is_priced_for_feasibility(model):
    """No sum of one-feature terms has a mixed difference, so the first master cannot meet this row."""
    corners = np.ones((4, 6))
    corners[[1, 3], 0] = corners[[2, 3], 1] = 5
    edited = model.add(mixed=np.array([1, -1, -1, 1]) @ model["f"](corners) >= 1)
    result = edited.solve(generation=co.Generation(initial_columns=np.eye(6)))
    assert "feasibility" in set(result.history["phase"])
    assert result.status == "optimal"
    assert result.objective == pytest.approx(edited.to_cvxpy().solve("CLARABEL"), rel=1e-6)


@pytest.mark.parametrize("unit", [1.0, 1e-12])
def test_infeasibility_does_not_depend_on_the_features_unit(unit):
    """Only the term x₀·x₁ has a mixed difference, however small its column is."""
    corners = np.array([[1.0, 1], [2, 1], [1, 2], [2, 2]]) * [unit, 1]
    f = co.SignomialVariable("f", corners, co.ExponentSet(0, 1, 2, 1), fit_intercept=False)
    model = co.Model({"size": unit * co.norm1(f.weights)}, {"mixed": np.array([1, -1, -1, 1]) @ f(corners) == 1})
    result = model.solve(generation=co.Generation(initial_columns=[[1.0, 0.0]]))
    assert (result.status, result.objective) == ("optimal", pytest.approx(1))
    assert model.add(plain=f.max_features(1)).solve().status == "infeasible"


class RisingAtEveryRow:
    def __init__(self, f, X):
        self.f, self.X = f, np.asarray(X)

    def separate(self, point):
        slopes = point.value(self.f.derivative(2, self.X))
        return self.f.derivative(2, self.X[[slopes.argmin()]]) >= 0 if slopes.min() < -1e-9 else None


def test_a_separator_gives_the_optimum_of_all_its_rows(model, bupa):
    f, X = model["f"], bupa[0]
    lazy, listed = model.add(rising=RisingAtEveryRow(f, X)).solve(), model.add(rising=f.derivative(2, X) >= 0).solve()
    assert lazy.status == "optimal"
    assert lazy.objective == pytest.approx(listed.objective, rel=1e-6)
    assert lazy.objective > OPTIMUM + 1
    assert 0 < lazy.history["rows_added"].sum() < 100


def test_a_separator_bounds_an_unbounded_master():
    x = co.Variable("x", 2)

    class Disc:
        def separate(self, point):
            at = point.value(x)
            return at / np.linalg.norm(at) @ x <= 1 if np.linalg.norm(at) > 1 + 1e-7 else None

    result = co.Model({"gain": -x.sum()}, {"disc": Disc()}).solve()
    assert result.status == "optimal"
    assert result.objective == pytest.approx(-np.sqrt(2), abs=1e-6)


def test_the_log_has_a_line_per_round_and_ends_with_what_was_proved(model, capsys):
    model.solve()
    assert capsys.readouterr().out == ""
    result = model.solve(verbose=True)
    heading, columns, *rounds, last = capsys.readouterr().out.splitlines()
    assert heading == "sscr | 345 rows, 376 candidate terms | highs + enumerate"
    assert columns.split()[:2] == ["round", "terms"]
    assert len(rounds) == len(result.history)
    assert last.startswith("optimal at 212.1913")


def test_a_master_stops_growing_at_its_size_limit(model, monkeypatch):
    monkeypatch.setattr("choquet_opt.generation.loop.MAX_ENTRIES", 10_000)
    result = model.solve()
    assert (result.status, result.has_solution) == ("limit", True)
    assert "entries" in result.message


def test_a_full_master_takes_the_columns_that_fit(model, monkeypatch):
    whole = model.solve()
    most = 2 * 345 * (whole["f"].n_terms + 4) + (2 + _ENTRIES_PER_ROW) * 345
    monkeypatch.setattr("choquet_opt.generation.loop.MAX_ENTRIES", most)
    result = model.solve()
    assert (result.status, result.objective) == ("optimal", pytest.approx(whole.objective, rel=1e-6))
    assert result.history["terms"].max() <= whole["f"].n_terms + 5 < whole.history["terms"].max()


def test_a_first_master_past_the_limit_is_refused():
    X, y = co.datasets.planted_signomial(10_000, 8)
    with pytest.raises(co.SizeError, match="GB"):
        co.sc0(X, y, exponents=co.ExponentSet(T=4), big_m=10).solve("highs")


def test_solves_in_parallel_threads_give_the_serial_answers(bupa, lev):
    models = [co.sscr(*bupa, C=C) for C in (0.5, 2)] + [co.choquistic(*lev, k=k) for k in (2, None)]
    models.append(co.sc0(*bupa, C=0.1, exponents=co.ExponentSet(T=1), big_m=10))
    serial = [model.solve().objective for model in models]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda model: model.solve().objective, 2 * models)) == pytest.approx(2 * serial, rel=1e-9)


def test_a_master_outside_the_domain_of_its_loss_prices_its_way_in():
    rng = np.random.default_rng(0)
    X = rng.random((80, 5))
    model = co.ordinal_choquistic(X, np.digitize(X[:, :4].mean(axis=1) + 0.1 * rng.normal(size=80), [0.4, 0.5, 0.6]))
    model = model.add(together=model["mu"].interaction(0, 1) >= 0.2)
    result = model.solve(pricer="pairs")
    assert result.history["phase"][0] == "feasibility"
    assert (result.status, result.objective) == ("optimal", pytest.approx(model.solve("clarabel").objective, rel=1e-5))


@pytest.mark.parametrize("unit", [1.0, 1e-9])
def test_rows_in_any_unit_are_proved_to_conflict(unit):
    program = co.Program.of([0, 0], unit * np.array([[1, 1], [-1, -1]]), [0.01 * unit, 0])
    least = least_violation(program, Settings())
    assert least.proves_infeasible
    assert least.duals.rows[0] == pytest.approx(least.duals.rows[1])


@pytest.mark.parametrize(("reward", "status"), [(0.9, "optimal"), (1.1, "unbounded")])
@pytest.mark.parametrize("function", [Huber(), Logistic()])
@pytest.mark.parametrize("in_row", [False, True])
def test_a_reward_steeper_than_the_tail_of_a_loss_is_unbounded(reward, status, function, in_row):
    x, level = co.Variable("x"), co.Variable("level")
    loss = co.smooth_loss(function, -x).sum()
    rows = {"epigraph": loss <= level} if in_row else {}
    assert co.Model({"net": (level if in_row else loss) - reward * x}, rows).solve().status == status


@pytest.mark.parametrize("count", [0, -3, 2.5])
def test_counts_are_whole_and_positive(count):
    with pytest.raises(co.DataError, match="columns"):
        co.Generation(columns_per_round=count)
    co.Generation(columns_per_round=np.int64(5))
    with pytest.raises(co.DataError, match="effort"):
        co.Ascent(effort=0)


def test_the_matrix_of_a_smooth_loss_counts_towards_the_size_limit(lev, monkeypatch):
    model = co.choquistic(*lev)
    assert model.solve(pricer="pairs").status == "optimal"
    monkeypatch.setattr("choquet_opt.generation.loop.MAX_ENTRIES", 1000)
    assert "entries" in model.solve(pricer="pairs").message


def test_a_loss_without_weight_does_not_bound_a_reward():
    x = co.Variable("x", 2)
    loss = np.array([1.0, 0.0]) @ co.smooth_loss(Square(), x)
    assert co.Model({"net": loss - x[1]}).solve().status == "unbounded"
