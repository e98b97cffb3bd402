"""The algebra agrees with numpy, and refuses what it cannot make linear or convex."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import choquet_opt as co

VALUES = np.array([0.5, -1.0, 2.0, 3.0])
MATRIX = np.arange(8.0).reshape(2, 4) - 3
RECIPES = {
    "arithmetic": lambda x, t: 2 * x - t / 4 + VALUES * x + 1,
    "broadcast": lambda x, t: VALUES * t - (x - x.mean()),
    "matrix": lambda x, t: MATRIX @ (x + t) + x @ MATRIX.T,
    "sparse": lambda x, t: sparse.csr_array(MATRIX) @ (VALUES * x),
    "index": lambda x, t: x[1:] - x[:-1] + x[-1] + (x * VALUES)[[True, False, True, True]],
    "sums": lambda x, t: (VALUES @ x) + x.sum() - sum(x),
    "series": lambda x, t: pd.Series(VALUES) * x,
}


@pytest.mark.parametrize("name", RECIPES)
def test_linear_expressions_match_numpy_when_evaluated_and_when_compiled(name):
    x, t = co.Variable("x", 4), co.Variable("t")
    expected = np.atleast_1d(RECIPES[name](VALUES[::-1].copy(), 1.5))
    expression = RECIPES[name](x, t)
    copy = co.Variable("copy", len(expected))
    result = co.Model(subject_to={"x": x == VALUES[::-1], "t": t == 1.5, "same": copy == expression}).solve()
    np.testing.assert_allclose(result.value(expression), expected, atol=1e-9)
    np.testing.assert_allclose(result["copy"], expected, atol=1e-9)


@pytest.mark.parametrize(
    ("build", "fragment"),
    [
        (lambda x, g, b: x * x, "multiplies two unknowns"),
        (lambda x, g, b: b + x, "per=gamma"),
        (lambda x, g, b: abs(x) >= 1, "not convex"),
        (lambda x, g, b: abs(x) == 1, "not convex"),
        (lambda x, g, b: co.Model({"cost": -abs(x)}), "'cost' is not convex"),
        (lambda x, g, b: co.Model({"cost": b}), r"gamma \* \(beta\)"),
        (lambda x, g, b: co.squared(b), "Apply it to gamma"),
        (lambda x, g, b: co.squared(abs(x)), "affine argument"),
        (lambda x, g, b: 0 <= x <= 1, "between"),
        (lambda x, g, b: x < 1, "strict"),
        (lambda x, g, b: co.Variable("v", upper=1, per=g), "between"),
        (lambda x, g, b: co.Model({"a": x + co.Variable("x")}), "two different variables"),
        (lambda x, g, b: co.Model(subject_to={"rule": True}), "'rule' must be a comparison"),
    ],
)
def test_what_cannot_be_stated_is_refused_by_name(build, fragment):
    gamma = co.Scale("gamma")
    with pytest.raises(co.ModelError, match=fragment):
        build(co.Variable("x"), gamma, co.Variable("beta", per=gamma))


def test_bad_data_in_an_expression_is_refused():
    x = co.Variable("x", 3)
    for bad in ([1.0, 2.0], [1.0, np.nan, 2.0], np.ones((3, 3)), "abc"):
        with pytest.raises(co.DataError):
            x + bad


def test_a_model_keeps_its_own_copy_of_the_data():
    data = np.array([1.0, 2.0])
    x = co.Variable("x", 2)
    model = co.Model({"cost": data @ x}, {"floor": x >= data})
    data[:] = 100
    assert model.solve().objective == pytest.approx(5)


def test_cvar_is_the_mean_of_the_worst_share():
    x = co.Variable("x", 4)
    result = co.Model({"risk": co.cvar(x, 0.625)}, {"fixed": x == VALUES}).solve()
    assert result.status == "optimal"
    assert result.objective == pytest.approx((3 + 0.5 * 2) / 1.5)


class Exponential(co.SmoothFunction):
    def value(self, z):
        return np.exp(-z)

    def slope(self, z):
        return -np.exp(-z)

    def curvature(self, z):
        return np.exp(-z)


def test_a_users_smooth_loss_is_solved_and_proved():
    t = co.Variable("t")
    model = co.Model({"loss": co.smooth_loss(Exponential(), np.array([1.0, -1.0]) * t, weights=[9, 1])})
    result = model.solve()
    assert (result.status, result.solver) == ("optimal", "newton")
    assert result.objective == pytest.approx(6)
    assert result["t"] == pytest.approx(np.log(3), abs=1e-3)
    with pytest.raises(co.UnsupportedModelError, match=r"(?s)'loss'.*newton"):
        model.solve("clarabel")


def test_a_table_times_an_expression_names_the_cure_and_the_cure_matches_names():
    mu = co.CapacityVariable("mu", ["a", "b"], k=1)
    frame = pd.DataFrame({"b": [1.0, 0.0], "a": [0.0, 2.0]})
    for table in (frame, frame.loc[0]):
        with pytest.raises(co.ModelError, match=r"e @ frame\.T"):
            table @ mu.shapley()

    result = co.Model(subject_to={"fixed": mu.shapley() == np.array([0.25, 0.75])}).solve()

    assert result.value(mu.shapley() @ frame.T) == pytest.approx([0.75, 0.5])


def test_numpy_sums_an_expression_and_a_power_is_refused_with_its_cure():
    x = co.Variable("x", 2, lower=[1, 2])
    assert co.Model({"sum": np.sum(x), "mean": np.mean(x)}).solve().objective == pytest.approx(4.5)
    with pytest.raises(co.ModelError, match="sum_squares"):
        x**2
    with pytest.raises(co.DataError, match="Generation"):
        co.Model({"sum": x}).solve(generation={"drop_after": 3})


@pytest.mark.parametrize("index", [np.array([[0, 1], [2, 3]]), None, True])
def test_an_index_that_gives_a_table_is_refused(index):
    with pytest.raises(co.DataError, match="is a vector"):
        co.Variable("v", 4)[index]
