"""Targets that lie far from the others, or all far from zero."""

import numpy as np
import pytest

import choquet_opt as co

RNG = np.random.default_rng(1)
X = RNG.uniform(0.5, 2, (120, 3))
LAW = 2 * X[:, 0] * X[:, 1] + X[:, 2]
Y = LAW + 0.1 * RNG.normal(size=len(X))
EXPONENTS = co.ExponentSet(0, 2, S=2, T=1)


def with_strays(*values):
    return np.append(values, Y[len(values) :])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("strays", [[1e5], [25.0], [-1e9, *[999999.0] * 7]], ids=len)
@pytest.mark.parametrize(
    ("model", "error"),
    [
        (co.SignomialRegressor(exponents=EXPONENTS), 0.03),
        (co.SignomialRegressor("l1", exponents=EXPONENTS), 0.04),
        (co.SignomialRegressor(exponents=EXPONENTS, formulation=co.sc0_regression), 0.03),
        (co.ChoquetRegressor(loss="absolute"), 0.11),
    ],
    ids=["l0", "l1", "own", "choquet"],
)
def test_strays_do_not_hide_a_law_from_a_robust_loss(model, error, strays):
    assert np.abs(model.fit(X, with_strays(*strays)).predict(X) - LAW).mean() < error


@pytest.mark.parametrize(
    "model", [co.SignomialRegressor(exponents=EXPONENTS), co.ChoquetRegressor(1, 1e-9, loss="absolute")], ids=str
)
def test_far_targets_that_a_column_explains_are_fitted_as_they_are(model):
    flagged = np.arange(len(X)) < 6
    table = np.column_stack([X, flagged])
    assert model.fit(table, Y + 1e3 * flagged).predict(table[:6]) == pytest.approx(LAW[:6] + 1e3, abs=1)


def test_a_quantile_among_the_strays_is_theirs():
    with pytest.warns(co.FitWarning, match="no signal") as caught:
        model = co.ChoquetRegressor(1, 1e3, loss="quantile", level=0.99).fit(X, with_strays(*[1e5] * 10))
    assert model.predict(X) == pytest.approx(1e5, rel=1e-3)
    assert [warning.filename for warning in caught] == [__file__]


@pytest.mark.filterwarnings("ignore:.*constant")
def test_a_loss_that_follows_a_stray_does_so_and_says_so():
    with pytest.warns(co.FitWarning, match="such as 100000 decide a fit under the squared loss"):
        assert co.ChoquetRegressor().fit(X, y := with_strays(1e5)).predict(X).mean() == pytest.approx(y.mean())
    with pytest.warns(co.FitWarning, match="such as 1e-05 decide a fit under the relative loss"):
        model = co.SignomialRegressor(C=1, loss="relative", exponents=EXPONENTS).fit(X, with_strays(1e-5))
    assert model.predict(X[:1]) == pytest.approx(1e-5, rel=1e-2)


@pytest.mark.parametrize("options", [{}, {"loss": "relative"}, {"formulation": co.sc0_regression}])
def test_the_level_of_the_targets_does_not_hide_a_law(options):
    model = co.SignomialRegressor(exponents=EXPONENTS, **options).fit(X, Y + 1.7e9)
    assert model.n_terms_ == 2 and np.abs(model.predict(X) - 1.7e9 - LAW).mean() < 0.03


@pytest.mark.filterwarnings("error")
def test_far_targets_that_the_columns_explain_raise_no_alarm():
    flagged = np.arange(len(X)) < 6
    table, y = np.column_stack([X, flagged]), Y + 1e3 * flagged
    assert co.ChoquetRegressor().fit(table, y).predict(table) == pytest.approx(y, abs=2)
    table = np.vstack([[1e-3, 1, 1], X])
    model = co.SignomialRegressor(loss="relative", exponents=EXPONENTS).fit(table, table[:, 0] ** 2)
    assert model.predict(table) == pytest.approx(table[:, 0] ** 2, rel=1e-3)


def test_the_size_of_a_stray_does_not_change_bootstrap_intervals():
    near, far = (
        co.ChoquetRegressor(2, 0.01, loss="absolute").fit(X, y).bootstrap(X, y, resamples=5).shapley.to_numpy()
        for y in (with_strays(*[100.0] * 15), with_strays(*[1e9] * 15))
    )
    assert far == pytest.approx(near)


def test_targets_that_differ_by_rounding_are_tied():
    exact, computed = (np.where(X[:, 0] > 1.55, LAW, np.where(X[:, 2] > 1.2, tie, 0.3)) for tie in (0.3, 0.1 + 0.2))
    first, second = (co.SignomialRegressor(C=1, exponents=EXPONENTS).fit(X, y).predict(X) for y in (exact, computed))
    assert np.ptp(first) > 1 and second == pytest.approx(first)


@pytest.mark.parametrize("nudge", [0, 1e-8])
@pytest.mark.parametrize(("model", "share"), [(co.ChoquetRegressor, 0.3), (co.SignomialRegressor, 0.6)])
def test_targets_that_mostly_tie_do_not_make_an_absolute_fit_a_constant(model, share, nudge):
    U = np.random.default_rng(0).random((200, 3))
    y = np.where(U[:, 0] > 0.8, 1 + U[:, 1], 0.3 + nudge * (U[:, 2] > 0.5))
    errors = model(loss="absolute").fit(U, y).predict(U) - y

    assert np.abs(errors).mean() < share * np.abs(y - 0.3).mean()
