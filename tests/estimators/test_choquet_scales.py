"""Directions, scales, categories and gaps."""

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

GRID = np.linspace(0.02, 0.98, 25)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def X(rng):
    return pd.DataFrame(rng.random((300, 2)), columns=["a", "b"])


def additive(X, y, **parameters):
    return co.ChoquetRegressor(k=1, alpha=1e-4, **parameters).fit(X, y)


def test_a_direction_is_conditional_on_the_other_columns(X, rng):
    X["b"] = X.a + 0.3 * X.b
    y = 3 * X.a - 2 * X.b + 0.05 * rng.normal(size=len(X))

    assert y.corr(X.b) > 0.5
    assert additive(X, y).directions_ == {"a": "rising", "b": "falling"}


def test_learned_utilities_recover_the_true_ones(X, rng):
    model = additive(X, X.a**3 - np.sin(X.b * np.pi / 2) + 0.02 * rng.normal(size=len(X)))

    assert model.scales_["a"](GRID) == pytest.approx(GRID**3, abs=0.05)
    assert model.scales_["b"](GRID) == pytest.approx(1 - np.sin(GRID * np.pi / 2), abs=0.05)


def test_utilities_are_not_bent_by_a_strong_interaction(X, rng):
    y = np.minimum(X.a, X.b) + 0.02 * rng.normal(size=len(X))
    model = co.ChoquetRegressor(k=2, alpha=1e-4).fit(X ** [1, 3], y)

    assert model.scales_["b"](GRID**3) == pytest.approx(model.scales_["a"](GRID), abs=0.07)
    assert model.capacity_.interaction("a", "b") > 0.9


def test_a_scale_is_finest_where_a_rare_class_begins(rng):
    X = pd.DataFrame(rng.random((1000, 2)), columns=["a", "b"])
    y = X.a + 0.03 * rng.normal(size=len(X)) > 0.95
    scale = co.ChoquisticClassifier(k=1, alpha=0.01).fit(X, y).scales_["a"]

    assert np.median(scale.knots) > 0.7
    assert scale.knots[[0, -1]] == pytest.approx([X.a.min(), X.a.max()])


def test_scales_stay_smooth_in_noise_and_jump_where_the_rows_do(rng):
    X = pd.DataFrame(rng.random((150, 4)), columns=list("abcd"))
    y = X.sum(axis=1) + 0.3 * rng.normal(size=len(X))
    straight, stepped = additive(X, y), additive(X, y - X.a + 1.5 * (X.a > X.a.median()))

    assert (straight.utilities(X) - X).abs().mean(axis=None) < 0.05
    assert stepped.scales_["a"](X.a.quantile([0.35, 0.65])) == pytest.approx([0, 1], abs=0.1)


@pytest.mark.parametrize("loss", ["squared", "absolute", "quantile"])
def test_a_wide_table_learns_the_shapes_of_its_heaviest_columns(rng, loss):
    U = rng.random((400, 40))
    y = U[:, 38] ** 3 + np.minimum(U[:, 37], U[:, 39]) + 0.02 * rng.normal(size=len(U))
    *_, first, bent, second = additive(U, y, loss=loss).scales_.values()

    assert bent(GRID) == pytest.approx(GRID**3, abs=0.12)
    assert first.direction == second.direction == "rising"


def test_a_column_can_speak_through_its_gaps_alone(X):
    gaps = X.a > 0.7
    for sign in (1, -1):
        model = additive(X.assign(a=np.where(gaps, np.nan, 5.0)), X.b + sign * gaps, missing="learned")

        assert model.scales_["a"]([5.0, np.nan]).tolist() == [0, 1][::sign]
        assert model.capacity_.shapley("a") == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize("scales", ["learned", "quantile", "minmax"])
def test_best_in_the_middle(X, rng, scales):
    y = X.b - 2 * abs(X.a - 0.3) + 0.05 * rng.normal(size=len(X))
    utility = additive(X, y, directions={"a": "middle"}, scales=scales).scales_["a"](GRID)

    assert utility == pytest.approx(1 - abs(GRID - 0.3) / 0.7, abs=0.12)
    assert (np.diff(utility[: utility.argmax()]) >= 0).all() and (np.diff(utility[utility.argmax() :]) <= 0).all()
    assert additive(X, y, scales=scales).directions_["a"] == "falling"


def test_fixed_scales_are_what_their_names_say(X):
    X["a"] = X.a**2
    y = X.a - X.b
    unit = (X - X.min()) / (X.max() - X.min())

    assert additive(X, y, scales="minmax").utilities(X).to_numpy() == pytest.approx(np.c_[unit.a, 1 - unit.b])
    assert additive(X, y, scales="quantile").scales_["a"](X.a) == pytest.approx((X.a.rank() - 1) / 299, abs=0.01)


@pytest.mark.parametrize("scales", ["learned", "quantile", "minmax"])
def test_outliers_do_not_flatten_a_column(X, scales):
    y = X.a + X.b
    X.loc[[X.a.idxmax(), X.a.idxmin()], "a"] = [1e9, -1e6]
    utility = additive(X, y, scales=scales).scales_["a"]

    assert utility(GRID) == pytest.approx(GRID, abs=0.08)
    assert utility([-1e300, 1e300]).tolist() == [0, 1]


def test_categories_keep_their_order_or_get_a_reported_one(X, rng):
    colour, size = rng.choice(["blue", "green", "red"], len(X)), rng.integers(3, size=len(X))
    X = X.assign(colour=colour, size=np.array(["S", "M", "L"])[size], code=rng.integers(3, size=len(X)))
    X["grade"] = pd.Categorical.from_codes(rng.integers(3, size=len(X)), ["poor", "fair", "good"], ordered=True)
    y = X.colour.map({"green": 0, "red": 1, "blue": 4}) + size**2 + X.code.map({1: 0, 2: 1, 0: 2}) - X.grade.cat.codes
    model = additive(X, y, directions={"size": ["S", "M", "L"], "code": "unordered"})

    expected = {
        "colour": {"green": 0, "red": 0.25, "blue": 1},
        "size": {"S": 0, "M": 0.25, "L": 1},
        "code": {"1": 0, "2": 0.5, "0": 1},
        "grade": {"poor": 1, "fair": 0.5, "good": 0},
    }
    for name, utilities in expected.items():
        assert list(model.scales_[name].table.index) == list(utilities)
        assert model.scales_[name].table.to_dict() == pytest.approx(utilities, abs=0.01)
    with pytest.raises(co.DataError, match="'colour' holds 'pink'"):
        model.predict(X.assign(colour="pink"))
    with pytest.raises(co.DataError, match="'colour' is declared rising, but its categories have no order"):
        additive(X, y, directions={"colour": "rising"})


@pytest.mark.parametrize("scales", ["learned", "minmax"])
def test_missing_values(X, scales):
    X.loc[:59, "a"] = 0.2
    y = X.b - X.a
    X.loc[:59, "a"] = np.nan

    with pytest.raises(co.DataError, match=r"'a' has a missing value .* missing='worst'"):
        additive(X, y, scales=scales)
    assert additive(X, y, scales=scales, missing="worst").scales_["a"](np.nan) == 0
    learned = additive(X, y, scales=scales, missing="learned")
    assert learned.scales_["a"](np.nan) == pytest.approx(0.8, abs=0.02)
    assert learned.scales_["b"](np.nan) == pytest.approx(X.b.mean(), abs=0.02)


def test_a_constant_column_has_no_importance(X):
    model = co.ChoquetRegressor(k=2, alpha=1.0).fit(X.assign(c=7), X.a + X.b)

    assert model.capacity_.shapley("c") == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"directions": {"z": "rising"}}, "directions names 'z', which is no column of X; it has 'a', 'b'"),
        ({"directions": {"a": "up"}}, "the direction of 'a' is 'up'"),
        ({"directions": [1]}, "give one for each of 'a', 'b'"),
        ({"scales": "log"}, "scales must be"),
        ({"missing": "drop"}, "missing must be"),
        ({"k": 0}, "k must be"),
        ({"alpha": -1}, "alpha must be"),
        ({"cv": 1}, "cv must be"),
        ({"level": 0.9}, "needs loss='quantile'"),
        ({"formulation_params": {"l1": 1}}, "needs a formulation"),
    ],
)
def test_a_bad_parameter_is_named(X, parameters, message):
    with pytest.raises(co.DataError, match=message):
        co.ChoquetRegressor(**parameters).fit(X, X.a)
