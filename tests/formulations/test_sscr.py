import itertools
import pickle

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

REFERENCE = {
    "breast_cancer": {1: 44.8981, 2: 38.8309, 3: 38.0663, 100: 37.1274},
    "bupa": {1: 224.2419, 2: 213.2142, 3: 212.1913, 100: 211.7963},
    "pima": {1: 388.2220, 2: 369.3221, 3: 368.4280, 100: 367.2616},
    "heart": {1: 102.9945, 2: 70.2775, 3: 64.8419, 100: 61.9099},
}
OTHER_SOLVERS = [name for name in ("ecos", "scs", "clarabel", "cbc", "newton") if name in co.solvers.available()]

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.uniform(0.5, 4, (40, 3)), columns=["a", "b", "c"])
Y = (X.a * X.b**0.5 / X.c + RNG.normal(0, 0.4, 40) > 1.5).astype(int)
COARSE = co.ExponentSet(T=4)
TERMS = np.array([k for k in itertools.product(range(-4, 5), repeat=3) if 0 < sum(map(abs, k)) <= 4]) / 4


def paper_data(name):
    data = co.datasets.load(name)
    return data.scaled(1, 10), data.y


def plain_optimum(terms=TERMS, cost=1, rows=None, weights=1, intercept=True):
    values = np.prod(X.to_numpy()[:, None] ** terms, axis=2)
    w, bias = cp.Variable(len(terms)), cp.Variable() if intercept else 0
    hinge = cp.pos(1 - cp.multiply(2 * Y.to_numpy() - 1, values @ w + bias))
    objective = cp.norm1(cp.multiply(cost, w)) + 5 * cp.sum(cp.multiply(weights, hinge))
    return cp.Problem(cp.Minimize(objective), rows(w, values) if rows else []).solve("CLARABEL")


@pytest.mark.parametrize("name", REFERENCE)
@pytest.mark.parametrize("T", [1, 2, 3])
def test_reference_values_are_proved(name, T):
    result = co.sscr(*paper_data(name), exponents=co.ExponentSet(T=T)).solve()
    assert result.status == "optimal"
    assert result.objective == pytest.approx(REFERENCE[name][T], rel=1e-5)


@pytest.mark.parametrize("name", REFERENCE)
def test_the_papers_exponents_reach_the_best_known_value(name):
    result = co.sscr(*paper_data(name)).solve()
    assert (result.status, result.bound) == ("converged", -np.inf)
    assert result.objective == pytest.approx(REFERENCE[name][100], rel=5e-4)


@pytest.mark.parametrize("solver", OTHER_SOLVERS)
@pytest.mark.parametrize(("name", "T"), [("bupa", 2), ("heart", 1)])
def test_other_solvers_meet_the_reference_values(solver, name, T):
    result = co.sscr(*paper_data(name), exponents=co.ExponentSet(T=T)).solve(solver)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(
        REFERENCE[name][T], rel=max(1e-5, co.solvers.get(solver).capabilities.tolerance)
    )


EDITS = {
    "rising": (
        lambda model, f: model.add(edit=f.derivative("c", X) >= 0),
        {"rows": lambda w, values: [(values * TERMS[:, 2]) @ w >= 0]},
    ),
    "posynomial": (lambda model, f: model.add(edit=f.weights >= 0), {"rows": lambda w, _: [w >= 0]}),
    "degree": (
        lambda model, f: model.replace(penalty=co.norm1(f.weights, cost=1 + 3 * f.degree)),
        {"cost": 1 + 3 * np.abs(TERMS).sum(axis=1)},
    ),
    "features": (
        lambda model, f: model.replace(penalty=co.norm1(f.weights, cost=f.n_features + 2 * f.uses("b"))),
        {"cost": (TERMS != 0) @ [1, 3, 1]},
    ),
    "bounds": (
        lambda model, f: model.add(edit=f.exponent_between("c", 0.25, 0.5)),
        {"terms": TERMS[np.isin(TERMS[:, 2], [0.25, 0.5])]},
    ),
    "single": (lambda model, f: model.add(edit=f.max_features(1)), {"terms": TERMS[(TERMS != 0).sum(axis=1) == 1]}),
}


@pytest.mark.parametrize("edit", EDITS)
def test_edits_reach_every_pricer(edit):
    change, plain = EDITS[edit]
    expected = plain_optimum(**plain)
    assert expected > plain_optimum() + 0.01
    for exponents, pricer in [(COARSE, "enumerate"), (COARSE, "ascent"), (COARSE, "exact"), (TERMS, None)]:
        model = co.sscr(X, Y, C=5, exponents=exponents)
        result = change(model, model["f"]).solve(pricer=pricer, tol=1e-6)
        assert result.status == ("converged" if pricer == "ascent" else "optimal")
        assert result.objective == pytest.approx(expected, rel=1e-5)


def test_weights_and_the_intercept_enter_the_model_and_the_formula():
    weights = np.arange(40) % 3
    for intercept in (True, False):
        model = co.sscr(X, Y, C=5, exponents=COARSE, sample_weight=weights, fit_intercept=intercept)
        result = pickle.loads(pickle.dumps(model)).solve()
        f = result["f"]
        assert result.objective == pytest.approx(plain_optimum(weights=weights, intercept=intercept), rel=1e-6)
        hinge = np.maximum(0, 1 - (2 * Y - 1) * X.eval(str(f)))
        assert np.abs(f.weights).sum() + 5 * weights @ hinge == pytest.approx(result.objective, rel=1e-6)
        assert (f.bias != 0) == intercept


@pytest.mark.parametrize("pricer", ["ascent", "exact"])
def test_contradictory_rows_are_proved_infeasible(pricer):
    model = co.sscr(X, Y)
    f, point = model["f"], [1, 2, 3]
    slope = f.derivative("a", point)
    for edited in (
        model.add(up=slope >= 1, down=slope <= 0),
        model.add(signs=f.weights >= 0, bias=f.bias >= 0, negative=f(point) <= -1),
        model.add(signs=f.weights >= 0, powers=f.exponent_between("a", 0, 1), down=slope <= -1),
    ):
        assert edited.solve(pricer=pricer).status == "infeasible"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X.assign(b=X.b.where(X.index != 3))}, "'b' of X holds nan at position 3"),
        ({"X": X.assign(c=np.inf)}, "'c' of X holds inf"),
        ({"X": X.assign(b=0)}, "'b' of X holds 0 .* shift or rescale"),
        ({"X": X.assign(a=-X.a)}, "'a' of X holds -"),
        ({"X": X.assign(c=1e200)}, "column 'c' of X may pass"),
        ({"y": np.ones(40)}, "one class"),
        ({"y": Y[:-1]}, "39 entries but X has 40"),
        ({"C": -1}, "C must be"),
        ({"sample_weight": [1, 2]}, "sample_weight has 2 entries"),
        ({"exponents": []}, "exponent set is empty"),
        ({"exponents": co.ExponentSet(d_min=0.5)}, "exponent set is empty"),
        ({"exponents": [[1, 0]]}, "2 columns but X has 3"),
        ({"exponents": [[0, 0, 0]]}, "row of zeros"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(co.DataError, match=message):
        co.sscr(**{"X": X, "y": Y, **change})


def test_bad_choices_are_refused():
    model = co.sscr(X, Y)
    with pytest.raises(co.UnsupportedModelError, match="nosuch"):
        model.solve("nosuch")
    with pytest.raises(co.SizeError, match="'enumerate'"):
        co.sscr(*paper_data("bupa")).solve(pricer="enumerate")
    with pytest.raises(co.DataError, match="no feature 'd'"):
        model["f"].derivative("d", X)
