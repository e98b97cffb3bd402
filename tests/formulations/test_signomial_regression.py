import itertools

import cvxpy as cp
import numpy as np
import pytest

import choquet_opt as co

RNG = np.random.default_rng(2)
X = RNG.uniform(0.5, 4, (25, 2))
Y = 3 * X[:, 0] / X[:, 1] + 2 * np.sqrt(X[:, 1]) + 1 + RNG.normal(0, 0.1, 25)
WEIGHTS = RNG.uniform(0, 2, 25)
POOL = np.array([[1, -1], [0, 0.5], [1, 0], [0, -1]])


def plain(terms, relative):
    w = cp.Variable(len(terms))
    residual = np.prod(X[:, None] ** terms, axis=2) @ w + cp.Variable() - Y
    return w, WEIGHTS @ cp.pos(cp.abs(residual / Y if relative else residual) - 0.02)


@pytest.mark.parametrize("relative", [False, True])
def test_the_l1_model_matches_cvxpy(relative):
    exponents = co.ExponentSet(S=2, T=2)
    w, loss = plain(exponents.over(2).listed(), relative)
    model = co.sscr_regression(X, Y, C=3, epsilon=0.02, relative=relative, exponents=exponents, sample_weight=WEIGHTS)
    result = model.solve()
    assert result.status == "optimal"
    assert result.objective == pytest.approx(
        cp.Problem(cp.Minimize(cp.norm1(w) + 3 * loss)).solve("CLARABEL"), rel=1e-6
    )


@pytest.mark.parametrize("big_m", [2.5, 10])
def test_the_l0_model_matches_brute_force(big_m):
    w, loss = plain(POOL, relative=False)
    best = min(
        sum(z) + cp.Problem(cp.Minimize(loss), [cp.abs(w) <= big_m * np.array(z)]).solve("CLARABEL")
        for z in itertools.product([0, 1], repeat=4)
    )
    model = co.sc0_regression(X, Y, exponents=POOL, big_m=big_m, epsilon=0.02, sample_weight=WEIGHTS)
    for solver in (None, "highs"):
        assert model.solve(solver).objective == pytest.approx(best, rel=1e-6)


def test_a_relative_error_needs_nonzero_targets():
    with pytest.raises(co.DataError, match="y is 0 at position 4"):
        co.sscr_regression(X, np.where(np.arange(25) == 4, 0, Y), relative=True)
