import cvxpy as cp
import numpy as np
import pandas as pd
import pytest

import choquet_opt as co
from choquet_opt.study.reproduce import reproduce_choquistic
from choquet_opt.study.reproduce.choquistic_protocol import ALPHA, fit_every_k, half_split
from choquet_opt.study.reproduce.common import split, unit_scaled


@pytest.fixture(scope="module")
def conjunction():
    """Repeated rows in raw units, positive where both columns are high, with a tenth of the labels flipped."""
    rng = np.random.default_rng(1)
    X = rng.integers(0, 6, (240, 2)) * [10.0, 0.5]
    return X, (((X[:, 0] > 15) & (X[:, 1] > 0.7)) ^ (rng.random(240) < 0.1)).astype(int)


def predicted_by_cvxpy(train, y, test, k):
    """On two criteria, a monotone capacity mixes x1, x2 and, if it is not additive, their minimum and maximum."""

    def rays(X):
        return X if k == 1 else np.column_stack([X, X.min(axis=1), X.max(axis=1)])

    v, b = cp.Variable(2 * k, nonneg=True), cp.Variable(nonneg=True)
    loss = cp.sum(cp.logistic(cp.multiply(1 - 2 * y, rays(train) @ v - b)))
    cp.Problem(cp.Minimize(loss + ALPHA * cp.sum(v)), [b <= cp.sum(v)]).solve("CLARABEL")
    return rays(test) @ v.value > b.value


def test_a_split_matches_a_plain_cvxpy_experiment(conjunction):
    X, y = conjunction
    train, test = split(len(y), (0.5,), 3, 1)
    unit = X / X.max(axis=0)

    def mistakes(fit, judged, k):
        return np.sum(predicted_by_cvxpy(unit[fit], y[fit], unit[judged], k) != y[judged])

    folds = train.reshape(10, 12)
    errors = [sum(mistakes(np.delete(folds, i, 0).ravel(), folds[i], k) for i in range(10)) for k in (1, 2)]

    answer = half_split(X, y, 3, 1)

    assert answer["losses"] == [mistakes(train, test, k) / 120 for k in (1, 2)]
    assert errors[1] < errors[0] and answer["k"] == 2
    assert co.Capacity.from_values(answer["capacity"]).interaction(0, 1) > 0.5


def test_the_test_half_has_no_say_in_the_model(conjunction):
    X, y = conjunction
    test = split(len(y), (0.5,), 0, 0)[1]
    other_X, other_y = X.copy(), y.copy()
    other_X[test], other_y[test] = 40 * X[test] - 50, 1 - y[test]

    first, second = half_split(X, y, 0, 0), half_split(other_X, other_y, 0, 0)

    assert (first["k"], first["capacity"]) == (second["k"], second["capacity"])
    assert second["losses"][1] > 0.5 > first["losses"][1]


def test_splits_cover_the_rows_and_differ():
    parts = split(297, (0.5, 0.25), 0, 0)
    assert [len(part) for part in parts] == [148, 74, 75]
    assert sorted(np.concatenate(parts)) == list(range(297))
    assert len({tuple(split(297, (0.5,), *draw)[0]) for draw in [(0, 0), (0, 1), (1, 0)]}) == 3


def test_a_column_constant_in_training_stays_finite():
    assert unit_scaled(np.array([[2.0, 1], [2, 3], [5, 7]]), np.arange(2)).tolist() == [[0, 0], [0, 1], [3, 3]]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.iloc[:, 1:], "has 8 columns"),
        (lambda table: table.assign(c=table["c"].mask(table.index == 3)), "column 'c'"),
        (lambda table: table.assign(price=np.arange(60) % 3), "two classes"),
    ],
)
def test_a_wrong_dbs_file_is_refused(tmp_path, change, message):
    table = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (60, 8)), columns=list("abcdefgh"))
    change(table.assign(price=np.arange(60) % 2)).to_csv(tmp_path / "dbs.csv", index=False)
    with pytest.raises(co.DataError, match=message):
        reproduce_choquistic(data=tmp_path)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"splits": 0}, "splits"),
        ({"seed": -1}, "seed"),
        ({"only": ["cyd"]}, "Choose from: esl"),
        ({"only": ["dbs"]}, "dbs.csv"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(tmp_path, options, message):
    with pytest.raises(co.DataError, match=message):
        reproduce_choquistic(out=tmp_path, **options)
    assert not list(tmp_path.iterdir())


def test_a_fit_stands_in_for_larger_k_only_where_it_is_their_optimum_too():
    data = co.datasets.load("cpu_erp")
    X, y = data.scaled(oriented=True).to_numpy()[::3], data.y.to_numpy()[::3]

    fits = fit_every_k(X, y)

    one_by_one = [co.choquistic(X, y, k=k, alpha=ALPHA).solve().objective for k in range(1, 7)]
    assert [fit.objective for fit in fits] == pytest.approx(one_by_one, abs=1e-5)
    assert 1 < len(set(map(id, fits))) < 6
