"""Every basis gives the same answers, and they are those of a model written out over all coalitions."""

from itertools import combinations

import cvxpy as cp
import numpy as np
import pytest
from numpy.testing import assert_allclose

import choquet_opt as co
from choquet_opt.capacity import representation, rounding
from choquet_opt.capacity.bases import MassBasis, PairRays, ValueBasis
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.masses import Masses
from choquet_opt.capacity.upsets import UpSets

X, Y = (np.asarray(part) for part in co.datasets.planted_capacity(120, 5, k=3, noise=0.6))
CRITERIA = Criteria(5)
FAMILIES = {
    "values": ValueBasis(CRITERIA, False),
    "masses": MassBasis(CRITERIA, 3, False, False),
    "rays": PairRays(CRITERIA, True, True, False),
    "up-sets": UpSets(CRITERIA, None),
}
MEASUREMENTS = [
    lambda mu: mu.total,
    lambda mu: mu(0, 3),
    lambda mu: mu([]),
    lambda mu: mu.choquet(np.round(4 * X[:9] - 1)),
    lambda mu: mu.moebius(1),
    lambda mu: mu.moebius([0, 2, 4]),
    lambda mu: mu.shapley(),
    lambda mu: mu.banzhaf(2),
    lambda mu: mu.interaction(1, 3),
    lambda mu: mu.interaction(0, 1, 4, kind="banzhaf"),
    lambda mu: mu.orness(),
    lambda mu: mu.veto(),
    lambda mu: mu.favour(4),
]


@pytest.mark.parametrize("family", FAMILIES.values(), ids=FAMILIES)
def test_columns_measure_what_the_capacity_reports(family):
    rng = np.random.default_rng(0)
    terms = family.initial() if isinstance(family, UpSets) else rng.permutation(family.listed())
    weights = rng.random(len(terms))
    capacity, unknown = family.function(terms, weights), co.CapacityVariable("mu", 5, k=None)
    for measure in MEASUREMENTS:
        (leaf,) = measure(unknown).parts
        assert_allclose(family.columns(leaf.functional, terms) @ weights, measure(capacity), atol=1e-11)
        assert_allclose(leaf.functional.evaluate(capacity), measure(capacity), atol=1e-11)


def written_out(k, shapes):
    sets = [set(members) for size in range(1, k + 1) for members in combinations(range(5), size)]
    masses, b = cp.Variable(len(sets)), cp.Variable()

    def derivatives(order):
        pairs = [
            (set(S), {i for i in range(5) if mask >> i & 1})
            for S in combinations(range(5), order)
            for mask in range(32)
        ]
        return np.array([[S <= T <= S | A for T in sets] for S, A in pairs if not S & A], dtype=float) @ masses

    rows = {
        "monotone": derivatives(1) >= 0,
        "supermodular": derivatives(2) >= 0,
        "submodular": derivatives(2) <= 0,
        "belief": masses >= 0,
    }
    score = np.column_stack([X[:, list(T)].min(axis=1) for T in sets]) @ masses - b
    objective = cp.sum(cp.logistic(cp.multiply(1 - 2 * Y, score))) + 0.3 * cp.sum(masses)
    ridge = 0 if "monotone" in shapes else cp.sum_squares(masses)
    problem = cp.Problem(cp.Minimize(objective + ridge), [b >= 0, b <= cp.sum(masses), *(rows[s] for s in shapes)])
    return problem.solve("CLARABEL")


def shaped(k, shapes):
    model = co.choquistic(X, Y, k=k, alpha=0.3).drop("monotone")
    mu = model["mu"]
    model = model.add(**{shape: getattr(mu, f"is_{shape}")() for shape in shapes})
    if "monotone" in shapes:
        return model
    return model.replace(penalty=0.3 * model["gamma"] + co.sum_squares(model["gamma"] * mu.moebius()))


@pytest.mark.parametrize("k", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "shapes",
    ["", "monotone", "monotone submodular", "monotone supermodular", "belief", "submodular", "belief submodular"],
)
def test_shapes_in_every_basis(k, shapes, monkeypatch):
    shapes = shapes.split()
    expected, model = written_out(k, shapes), shaped(k, shapes)
    results = [model.solve()]
    monkeypatch.setattr(representation, "FEW_MASS_ROWS", 0)
    if k == 3:
        results.append(model.solve())
    elif "monotone" in shapes:
        results.append(model.solve(pricer="mincut" if k == 5 else "pairs", tol=1e-6))
    for result in results:
        assert result.status == "optimal"
        assert result.objective == pytest.approx(expected, rel=3e-6)
        assert result["mu"].is_monotone(tolerance=0) or "monotone" not in shapes


def test_generated_monotonicity_rows_reach_the_listed_optimum(monkeypatch):
    model = co.choquistic(*co.datasets.planted_capacity(300, 10, k=3), k=3)
    generated = model.solve()
    monkeypatch.setattr(representation, "FEW_MASS_ROWS", 10**6)
    assert len(generated.history) > 1
    assert generated.status == "optimal"
    assert generated.objective == pytest.approx(model.solve().objective, rel=2e-6)
    assert generated["mu"].is_monotone(tolerance=0)


@pytest.mark.parametrize(("m", "k"), [(30, 2), (11, 3), (12, None)])
@pytest.mark.parametrize("stop", [{"callback": lambda record: True}, {"time_limit": 0}], ids=["one round", "no time"])
def test_a_stopped_run_gives_a_monotone_capacity_and_a_valid_bound(m, k, stop):
    model = co.choquistic(*co.datasets.planted_capacity(60, m), k=k, alpha=1)
    stopped, finished = model.solve(**stop), model.solve(tol=1e-2)
    assert stopped.status == "limit"
    assert stopped.bound <= finished.objective
    assert stopped.objective >= finished.bound
    assert stopped["mu"].total == pytest.approx(1, abs=1e-12)
    assert np.all(np.diff(stopped["mu"].choquet(np.tri(m))) >= 0)
    assert stopped["mu"].is_monotone(tolerance=0)


@pytest.mark.parametrize("noise", [1e-9, 0.05])
def test_repair_is_exact_in_floating_point(noise):
    rng = np.random.default_rng(0)
    terms = FAMILIES["masses"].listed()
    for _ in range(20):
        masses = noise * rng.normal(size=len(terms))
        masses[0] += 1 - masses.sum()
        repaired = rounding.monotone_masses(Masses(5, terms, masses))
        mu = co.Capacity(repaired, CRITERIA)
        assert co.Capacity.from_values([mu(A) for A in mu.values().index]).is_monotone(tolerance=0)
        assert mu.total == 1
        assert np.abs(repaired.table() - Masses(5, terms, masses).table()).max() < 60 * noise


def test_variance_is_that_of_the_fitted_capacity():
    model = co.choquet_regression(X, X.min(axis=1) ** 0.5, k=None)
    result = model.solve()
    assert result.value(model["mu"].variance()) == pytest.approx(result["mu"].variance())


@pytest.mark.parametrize(
    ("k", "shapes", "pricer", "message"),
    [
        (2, [], "pairs", "'pairs' needs the constraint mu.is_monotone"),
        (3, ["monotone"], "pairs", "k=2"),
        (3, ["monotone"], "mincut", "full capacity"),
        (5, ["belief"], "mincut", "is_belief"),
        (3, ["monotone"], "ascent", "'ascent'"),
    ],
)
def test_an_explicit_pricer_is_refused_when_its_premise_fails(k, shapes, pricer, message):
    with pytest.raises(co.UnsupportedModelError, match=message):
        shaped(k, shapes).solve(pricer=pricer)


def test_sizes_that_cannot_work_are_refused_with_the_memory_and_a_cure():
    wide, y = co.datasets.planted_capacity(20, 30)
    full = co.choquistic(wide, y, k=None)
    for model in (
        co.choquistic(wide, y, k=3),
        co.choquistic(wide, y, k=15),
        full.drop("monotone"),
        full.add(cap=full["mu"].shapley(0) <= 0.1),
    ):
        with pytest.raises(co.SizeError, match=r"GB.*Use k=2"):
            model.solve()
