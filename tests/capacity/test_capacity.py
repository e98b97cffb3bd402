"""Capacity against kappalab's outputs, and against the textbook definitions summed by brute force."""

import json
import math
import pickle
import tracemalloc
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from choquet_opt.capacity import Capacity, envelope, masses
from choquet_opt.core.errors import DataError, SizeError

THREE = [0, 0.45, 0.45, 0.3, 0.5, 0.9, 0.9, 1]
FOUR = np.array([*range(14), 13, 13]) / 13


def subsets(items):
    items = list(items)
    return [c for size in range(len(items) + 1) for c in combinations(items, size)]


def derivative(mu, S, A):
    return sum((-1) ** (len(S) - len(L)) * mu([*A, *L]) for L in subsets(S))


def completed(m, known):
    data = {"criteria": m, "form": "envelope", "coalitions": [list(A) for A in known], "values": list(known.values())}
    return Capacity.from_dict(data)


def random_envelope(m, count, seed=0):
    rng = np.random.default_rng(seed)
    weights = rng.dirichlet(np.ones(m))
    chosen = {tuple(np.flatnonzero(rng.random(m) < rng.random()).tolist()) for _ in range(count)}
    known = {A: min(1.0, weights[list(A)].sum() ** 2) for A in chosen} | {(): 0.0, tuple(range(m)): 1.0}
    return completed(m, known), known


FORMS = {
    "table": Capacity.from_values(FOUR),
    "masses": Capacity.from_moebius({0: 0.3, 1: 0.2, 3: 0.25, (0, 1): -0.1, (1, 2): 0.2, (0, 2, 3): 0.15}),
    "pairs": Capacity.from_shapley([0.4, 0.3, 0.2, 0.1], {(0, 1): -0.3, (2, 3): 0.1}),
    "symmetric": Capacity.from_owa([0.1, 0.5, 0.15, 0.25]),
    "envelope": random_envelope(4, 8)[0],
}
every_form = pytest.mark.parametrize("mu", FORMS.values(), ids=FORMS)


@pytest.fixture(params=["values", "moebius"])
def stored(request):
    def build(values):
        mu = Capacity.from_values(values)
        return mu if request.param == "values" else Capacity.from_moebius(mu.moebius())

    return build


def test_kappalab_on_three_criteria(stored):
    mu = stored(THREE)
    assert_allclose(mu.choquet([[18, 16, 10], [10, 12, 18], [14, 15, 15]]), [13.9, 13.6, 14.9])
    assert_allclose(mu.shapley(), [7 / 24, 7 / 24, 5 / 12])
    assert_allclose(mu.interactions(), [-0.45, 0.1, 0.1])
    assert_allclose(mu.veto(), [0.3625, 0.3625, 0.525])
    assert_allclose(mu.favour(), [0.575, 0.575, 0.6])
    assert_allclose([mu.orness(), mu.entropy(), mu.variance()], [7 / 12, 0.8199889551, 0.165])


def test_kappalab_on_four_criteria(stored):
    mu = stored(FOUR)
    assert mu.choquet([0.1, 0.9, 0.3, 0.8]) == pytest.approx(0.6615384615)
    assert_allclose(mu.shapley(), [0.1346153846, 0.2115384615, 0.2884615385, 0.3653846154])
    assert_allclose(mu.interactions(), [-1 / 39] * 3 + [-5 / 78] * 3)
    assert_allclose(mu.interaction()[3], [-1 / 39, -5 / 78, -5 / 78, 0])
    assert_allclose(mu.veto(), [0.358974359, 0.4017094017, 0.452991453, 0.5042735043])
    assert_allclose(mu.favour(), [0.4871794872, 0.547008547, 0.5982905983, 0.6495726496])
    assert_allclose([mu.orness(), mu.entropy(), mu.variance()], [0.5705128205, 0.8073944401, 0.1439842209])


@every_form
def test_interactions_of_every_order_match_their_definitions(mu):
    for S in subsets(range(4))[1:]:
        others = 4 - len(S)
        slopes = {A: derivative(mu, S, A) for A in subsets(set(range(4)) - set(S))}
        shapley = sum(slope / ((others + 1) * math.comb(others, len(A))) for A, slope in slopes.items())
        assert mu.interaction(S) == pytest.approx(shapley, abs=1e-12)
        assert mu.interaction(S, kind="banzhaf") == pytest.approx(np.mean(list(slopes.values())), abs=1e-12)
        assert mu.moebius(S) == pytest.approx(slopes[()], abs=1e-12)


@every_form
def test_every_form_agrees_with_its_table(mu):
    table = Capacity.from_values([mu(A) for A in subsets(range(4))])
    X = np.random.default_rng(0).integers(-2, 5, (50, 4)) / 4
    assert_allclose(mu.choquet(X), table.choquet(X), atol=1e-12)
    assert_allclose(mu.contributions(X), table.contributions(X), atol=1e-12)
    assert_allclose(mu.contributions(X).sum(axis=1), mu.choquet(X), atol=1e-12)
    assert_allclose(Capacity.from_moebius(mu.moebius(), 4).values(), table.values(), atol=1e-12)
    assert_allclose(mu.dual().values(), [1 - mu(set(range(4)) - set(A)) for A in subsets(range(4))], atol=1e-12)
    for index in ("values", "banzhaf", "veto", "favour", "orness", "entropy", "variance", "additivity"):
        assert_allclose(getattr(mu, index)(), getattr(table, index)(), atol=1e-12)


@every_form
def test_contributions_are_the_shapley_values_of_raising_criteria_from_zero(mu):
    x = np.array([0.5, 0.9, 0.5, 0.2])
    expected = np.zeros(4)
    for order in permutations(range(4)):
        raised = np.array([np.where(np.isin(range(4), order[:count]), x, 0) for count in range(5)])
        expected[list(order)] += np.diff(mu.choquet(raised)) / 24
    assert_allclose(mu.contributions(x).iloc[0], expected, atol=1e-12)


@every_form
def test_json_and_pickle_round_trips_are_exact(mu):
    X = np.random.default_rng(0).random((20, 4))
    for copy in (Capacity.from_dict(json.loads(json.dumps(mu.to_dict()))), pickle.loads(pickle.dumps(mu))):
        assert np.array_equal(copy.choquet(X), mu.choquet(X))
        assert copy.to_dict() == mu.to_dict()


def test_shape_checks_match_brute_force():
    rng = np.random.default_rng(1)
    seen = set()
    for _ in range(40):
        pool = [A for A in subsets(range(4)) if 2 <= len(A) <= 3]
        extra = {pool[i]: rng.normal(0, 0.2) for i in rng.choice(len(pool), 2, replace=False)}
        mu = Capacity.from_moebius(dict.fromkeys(range(4), 0.2) | extra)
        first, second = (
            [derivative(mu, S, A) for S in combinations(range(4), order) for A in subsets(set(range(4)) - set(S))]
            for order in (1, 2)
        )
        expected = (min(first) >= -1e-9, max(second) <= 1e-9, min(second) >= -1e-9, min(extra.values()) >= 0)
        for form in (mu, Capacity.from_values(mu.values())):
            assert (form.is_monotone(), form.is_submodular(), form.is_supermodular(), form.is_belief()) == expected
        seen.update(enumerate(expected))
    assert len(seen) == 8


def test_indices_of_any_order_determine_the_capacity():
    mu = Capacity.from_values(FOUR, "abcd")
    interactions = pd.concat([mu.interactions(order) for order in (2, 3, 4)])
    assert_allclose(Capacity.from_shapley(mu.shapley(), interactions).values(), FOUR, atol=1e-12)
    pairs = Capacity.from_shapley(mu.shapley(), mu.interaction().iloc[::-1, ::-1])
    assert_allclose(pairs.interaction(), mu.interaction(), atol=1e-12)
    assert pairs.additivity() == 2


def test_weights_and_owa_weights():
    assert Capacity.from_weights({"a": 0.25, "b": 0.75}).choquet([4, 8]) == pytest.approx(7)
    assert Capacity.from_owa([0.7, 0.2, 0.1]).choquet([1, 100, 10]) == pytest.approx(72.1)
    assert Capacity.from_owa(np.full(100, 0.01)).additivity() == 1
    assert Capacity.from_owa([0.7, 0.2, 0.1]).is_submodular()


def test_columns_are_matched_by_name():
    mu = Capacity.from_values(THREE, ["maths", "physics", "literature"])
    frame = pd.DataFrame({"literature": [10], "id": ["a"], "physics": [16], "maths": [18]})
    assert_allclose(mu.choquet(frame), [13.9])
    assert mu.choquet(frame.iloc[0]) == pytest.approx(13.9)
    assert mu("maths", "literature") == mu([0, 2]) == 0.9
    assert "literature   0.4167" in repr(mu)
    with pytest.raises(DataError, match="lacks the column 'physics'"):
        mu.choquet(frame.drop(columns="physics"))
    with pytest.raises(DataError, match=r"'maths'.*NaN"):
        mu.choquet(frame.assign(maths=np.nan))


def test_unknown_coalitions_lie_midway_between_their_monotone_bounds(monkeypatch):
    monkeypatch.setattr(envelope, "WORDS_AT_ONCE", 2)
    mu, known = random_envelope(70, 300)
    rng = np.random.default_rng(2)
    for A in [*list(known)[:20], *(np.flatnonzero(rng.random(70) < p).tolist() for p in np.linspace(0, 1, 30))]:
        below = max(value for B, value in known.items() if set(B) <= set(A))
        above = min(value for B, value in known.items() if set(B) >= set(A))
        assert mu(A) == (below + above) / 2
    x = rng.random((3, 70))
    values = [[mu(np.flatnonzero(row >= level).tolist()) for level in np.sort(row)] for row in x]
    by_level = (np.diff(np.sort(x), prepend=0) * values).sum(axis=1)
    assert mu.choquet(x) == pytest.approx(by_level)


def test_sampled_indices_come_with_honest_errors(monkeypatch):
    exact, pairs = random_envelope(8, 60)[0], FORMS["pairs"]
    names = ("shapley", "banzhaf", "interaction", "veto", "favour", "orness", "entropy", "variance")
    truths = {(0, name): getattr(exact, name)() for name in names} | {(1, "entropy"): pairs.entropy()}
    monkeypatch.setattr(envelope, "MAX_EXACT_CRITERIA", 0)
    monkeypatch.setattr(masses, "MAX_EXACT_NEIGHBOURS", 0)
    sampled = [Capacity.from_dict(exact.to_dict()), pairs]
    assert sampled[0].moebius(0, 1, 5) == pytest.approx(exact.moebius(0, 1, 5))
    for (which, name), truth in truths.items():
        estimate = pickle.loads(pickle.dumps(getattr(sampled[which], name)()))
        error = np.asarray(estimate.standard_error)
        assert 0 < error.max() < 0.02
        assert np.all(np.abs(np.asarray(estimate) - np.asarray(truth)) <= 4.5 * error + 1e-12)
        assert "±" in repr(estimate) or "error" in repr(estimate)


def test_a_sparse_capacity_on_many_criteria_needs_little_memory():
    m = 300
    mu = Capacity.from_shapley(np.full(m, 1 / m), {(i, i + 1): (-1) ** i / (2 * m) for i in range(m - 1)})
    tracemalloc.start()
    assert mu.is_monotone()
    assert not mu.is_submodular()
    assert mu.dual().interaction().loc[0, 1] == pytest.approx(-1 / (2 * m))
    assert mu.orness() + mu.dual().orness() == pytest.approx(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2e7
    with pytest.raises(SizeError, match="GB"):
        mu.values()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: Capacity.from_values([0, 0.5, 1]), "2\\^m"),
        (lambda: Capacity.from_values({"a": 0.5, ("a", "b"): 1}), "Give them all"),
        (lambda: Capacity.from_values(THREE, ["a", "b"]), "2 names for 3"),
        (lambda: Capacity.from_weights([0.5, 0.5], ["a", "a"]), "repeated"),
        (lambda: Capacity.from_weights([np.nan, 1]), "finite"),
        (lambda: Capacity.from_moebius({(0, 1): 0.5, (1, 0): 0.5}), "twice"),
        (lambda: Capacity.from_shapley([0.5, 0.5], [[0, 1], [0, 0]]), "symmetric"),
        (lambda: Capacity.from_dict({"form": "moebius", "criteria": 2, "values": [1.0]}), "not a capacity"),
        (lambda: completed(2, {(0,): 0.5}), "not a capacity"),
        (lambda: FORMS["table"].shapley(4), "no criterion 4"),
        (lambda: FORMS["table"].choquet([[1, 2]]), "4 columns"),
        (lambda: Capacity.from_weights([2, -1]).entropy(), "monotone"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(DataError, match=message):
        build()
