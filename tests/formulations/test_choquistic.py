"""Choquistic regression against independently computed optima."""

import pickle

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

REFERENCE = {
    "esl": (76.5199, 62.0187, 59.9492, 59.9053),
    "era": (542.4553, 537.9933, 535.3919, 535.3281),
    "lev": (326.9989, 309.4735, 298.1410, 294.4291),
    "cev": (502.1897, 293.2469, 169.0254, 139.6566),
}


@pytest.mark.parametrize("solver", [None, "ecos", "clarabel", "scs"])
@pytest.mark.parametrize("name", REFERENCE)
def test_reference_values(name, solver):
    if solver == "ecos":
        pytest.importorskip("ecos")
    data = co.datasets.load(name)
    for k, expected in zip((1, 2, 3, None), REFERENCE[name], strict=True):
        result = co.choquistic(data.scaled(oriented=True), data.y, k=k).solve(solver)
        assert result.status == "optimal"
        assert result.objective == pytest.approx(expected, rel=max(1e-5, result.tol))
        assert result.bound <= expected + 1e-4
        assert result["mu"].is_monotone(tolerance=0)
        assert result["mu"].additivity() <= (k or data.X.shape[1])


def test_the_result_gives_the_likelihood_that_it_claims(lev):
    X, y = lev
    result = pickle.loads(pickle.dumps(co.choquistic(X, y))).solve()
    mu, gamma, beta = result["mu"], result["gamma"], result["beta"]
    chance = 1 / (1 + np.exp(-gamma * (mu.choquet(X[X.columns[::-1]]) - beta)))
    assert -np.log(np.where(y, chance, 1 - chance)).sum() + 0.01 * gamma == pytest.approx(309.4735, rel=1e-6)
    assert mu.total == 1
    assert mu.criteria == tuple(X.columns)


def test_a_weight_is_a_repeated_row(lev):
    X, y = (np.asarray(part)[:200] for part in lev)
    weight = np.arange(200) % 3
    repeated = co.choquistic(X.repeat(weight, axis=0), y.repeat(weight)).solve()
    assert co.choquistic(X, y, sample_weight=weight).solve().objective == pytest.approx(repeated.objective, rel=1e-6)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": pd.DataFrame({"a": [0, 1], "age": [18, 65]})}, r"'age'.*\[0, 1\].*scale"),
        ({"X": [[0, np.nan], [1, 1]]}, "'x1'.*nan"),
        ({"y": [1, 1]}, "one class"),
        ({"y": [0, 1, 1]}, "3 entries"),
        ({"k": 0}, "k must"),
        ({"k": 1.5}, "k must"),
        ({"alpha": -1}, "alpha"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(co.DataError, match=message):
        co.choquistic(**{"X": [[0, 0], [1, 1]], "y": [0, 1]} | change)
