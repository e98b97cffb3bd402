"""`pairs` and `mincut` against scans, linear programs and listed models."""

import numpy as np
import pytest
from scipy import optimize, sparse

import choquet_opt as co
from choquet_opt import testing
from choquet_opt.capacity import coalitions, representation
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.functionals import ChoquetAt
from choquet_opt.capacity.upsets import UpSets
from choquet_opt.pricing import closure, pairs


def recorded(model, pricer, **options):
    problems = []
    return model.solve(pricer=pricer, callback=lambda record: problems.extend(record.problems), **options), problems


def with_rules(model):
    mu = model["mu"]
    return model.add(cap=mu.shapley(0) <= 0.02, synergy=mu.interaction(1, 2) >= 0.3, lenient=mu.orness() >= 0.55)


def test_pairs_finds_the_best_ray_under_added_rows():
    model = with_rules(co.choquistic(*co.datasets.planted_capacity(200, 12), alpha=0.5))
    result, problems = recorded(model, "pairs")
    assert result.status == "optimal"
    assert result.objective == pytest.approx(model.solve().objective, rel=2e-6)
    for problem in problems:
        rays = problem.family.listed()
        best = max(0, problem.price(rays[problem.is_new(rays)]).max())
        assert co.Pairs().price(problem, co.Deadline(), None).bound == pytest.approx(best, abs=1e-9)
    assert testing.check_pricer(co.Pairs(), problems[:2])


@pytest.mark.parametrize(("m", "compiled"), [(9, False), (70, False), (14, True)])
def test_warm_cuts_match_a_linear_program_over_all_containments(m, compiled, monkeypatch):
    monkeypatch.setattr(closure, "INTERPRETED_WORK", 0 if compiled else np.inf)
    rng = np.random.default_rng(m)
    family = UpSets(Criteria(m), [ChoquetAt(rng.random((300 // m, m)))])
    members = coalitions.members_of_words(family.nodes, m)
    tails, heads = np.nonzero((members[:, None] <= members).all(axis=2))
    each = sparse.eye_array(len(members), format="csr")
    closures = closure.Closures(family.nodes, family.steps, False)
    for bands in (0 * members.sum(axis=1), 3 * members.sum(axis=1) // m, 0 * members.sum(axis=1)):
        weights, within = rng.normal(size=len(members)), bands[tails] == bands[heads]
        rows = each[tails[within]] - each[heads[within]]
        best = -optimize.linprog(-weights, rows, np.zeros(within.sum()), bounds=(0, 1)).fun
        assert closures.heaviest(weights, bands, co.Deadline(0))[1] >= best - 1e-9
        inside, bound = closures.heaviest(weights, bands, co.Deadline())
        assert (rows @ inside <= 0).all()
        assert [weights[inside].sum(), bound] == pytest.approx([best, best])


@pytest.mark.parametrize("edit", [lambda model: model, with_rules], ids=["touched coalitions", "all coalitions"])
def test_mincut_reaches_the_listed_optimum(edit):
    model = edit(co.choquistic(*co.datasets.planted_capacity(60, 7, noise=1), k=None, alpha=0.3))
    (result, problems), listed = recorded(model, "mincut", tol=1e-6), model.solve()
    assert result.status == "optimal"
    assert result.objective == pytest.approx(listed.objective, rel=2e-6)
    assert result.history["bound"].max() <= listed.objective + 1e-6
    assert co.Capacity.from_values(result["mu"].values()).is_monotone(tolerance=0)
    assert testing.check_pricer(co.MinCut(), problems[:2])


def test_mincut_prices_a_linear_program_and_proves_infeasibility(monkeypatch):
    data = co.datasets.planted_capacity(40, 6)
    model = co.choquet_regression(data.X, np.sqrt(data.target), k=None, loss="absolute")
    listed, mu = model.solve(), model["mu"]
    monkeypatch.setattr(representation, "FEW_CRITERIA", 0)
    generated = model.solve(tol=1e-6)
    assert (generated.status, generated.pricer) == ("optimal", "mincut")
    assert generated.objective == pytest.approx(listed.objective, abs=2e-6)
    assert model.add(rules=[mu(0) >= 0.6, mu(0, 1, 2, 3) <= 0.5]).solve().status == "infeasible"


def test_an_untouched_coalition_is_neither_favoured_nor_slighted():
    X, y = (np.asarray(part) for part in co.datasets.planted_capacity(1080, 24))
    result = co.choquistic(X[:80], y[:80], k=None, alpha=1).solve(tol=0.05)
    predicted = result["mu"].choquet(X[80:]) > result["beta"]
    assert 0.3 < predicted.mean() < 0.7
    assert (predicted == y[80:]).mean() > 0.6


def test_pairs_scans_a_wide_family_in_blocks_and_gives_no_bound_once_time_is_up():
    rng, problems = np.random.default_rng(0), []
    X = rng.random((12, 400))
    co.choquistic(X, np.arange(12) % 2).solve(callback=lambda record: problems.extend(record.problems) or True)
    problem, pricer = problems[0], co.Pairs()
    terms = problem.family.listed()
    prices = np.sort(problem.price(terms[terms[:, 0] != terms[:, 1]]))[::-1]

    answer, late = pricer.price(problem, co.Deadline(), rng), pricer.price(problem, co.Deadline(0), rng)

    assert problem.price(answer.terms) == pytest.approx(prices[:400])
    assert answer.bound == pytest.approx(prices[0])
    assert (len(late.terms), late.bound) == (0, np.inf)


def test_rays_that_nearly_pay_spare_a_path_most_second_rounds(monkeypatch):
    data, values = co.datasets.planted_capacity(600, 12, seed=0), np.geomspace(3, 0.1, 12)

    def build(alpha):
        return co.choquistic(data.X, data.y, alpha=alpha)

    ahead = co.path(build, values, pricer="pairs")
    monkeypatch.setattr(pairs, "NEARLY", 0.0)
    plain = co.path(build, values, pricer="pairs")

    assert [r.objective for r in ahead] == pytest.approx([build(alpha).solve().objective for alpha in values], rel=1e-6)
    assert sum(len(r.history) for r in ahead) < sum(len(r.history) for r in plain)
