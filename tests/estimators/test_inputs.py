"""Tables, columns, labels and folds: the pieces that all estimators share."""

import warnings
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GroupKFold

import choquet_opt as co
from choquet_opt.estimators.columns import Column
from choquet_opt.estimators.labels import Labels
from choquet_opt.estimators.rows import Rows, folds


def read(values, new=None):
    series = pd.Series(values, name="c")
    return Column.of(series).read(series if new is None else pd.Series(new))


@pytest.mark.parametrize(
    ("values", "numbers"),
    [
        (["Yes", "no", " YES", None], [1, 0, 1, np.nan]),
        ([True, False, None], [1, 0, np.nan]),
        (["10", "9", "", 2.5], [10, 9, np.nan, 2.5]),
        (pd.array([3, None], dtype="Int64"), [3, np.nan]),
        (pd.Categorical(["high", "low", None], ["low", "mid", "high"], ordered=True), [2, 0, np.nan]),
        (pd.cut([9, 1, 20], [0, 2, 10, 30]), [1, 0, 2]),
    ],
)
def test_columns_are_read_by_meaning(values, numbers):
    np.testing.assert_array_equal(read(values), numbers)


def test_levels_match_whatever_type_they_arrive_in():
    assert read(pd.Categorical([2, 10], [10, 2], ordered=True), ["2", 10.0, 2]).tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("values", "new", "message"),
    [
        (["1", "2", "?", "4"], None, r"'c' mixes numbers with the text '\?'"),
        ([f"row {i}" for i in range(9)], None, "'c' holds 9 different texts in 9 rows, like an identifier"),
        (pd.date_range("2020", periods=3), None, "'c' has the type datetime"),
        ([1.0, np.inf], None, "'c' holds infinity at position 1"),
        (["a", "b", "a", "b"], ["z"], "'c' holds 'z', which is not one of its categories, 'a', 'b'"),
        ([1, 2], ["many"], "'c' holds 'many', which is not a number"),
        (["yes", "no"], ["maybe"], "not yes or no"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(values, new, message):
    with pytest.raises(co.DataError, match=message):
        read(values, new)


def test_a_row_number_is_pointed_out():
    with pytest.warns(co.FitWarning, match="'c' looks like an identifier"):
        read(np.arange(100, 150))


@pytest.mark.parametrize(
    ("y", "declared", "order"),
    [
        (["10", "9", "2"], None, ["2", "9", "10"]),
        (["Yes", "no"], None, ["no", "Yes"]),
        (pd.Categorical(["high", "low"], ["low", "mid", "high"], ordered=True), None, ["low", "high"]),
        ([1, 2, 3], ["3", "2", "1", "0"], [3, 2, 1]),
        (["high", "low"], None, ["low", "high"]),
        (["cat", "dog"], None, None),
    ],
)
def test_label_order_is_never_alphabetical(y, declared, order):
    labels = Labels.of(pd.Series(y), declared)
    assert (None if labels.order is None else labels.classes[labels.order].tolist()) == order


def test_a_label_that_classes_omits_is_refused():
    with pytest.raises(co.DataError, match="y holds 'c', which classes does not list"):
        Labels.of(pd.Series(list("abc")), ["a", "b"])


def numbered_rows(y, weights=None, **extras):
    weights = np.ones(len(y)) if weights is None else weights
    return Rows.of(np.arange(len(y), dtype=float)[:, None], y[weights > 0], weights, extras, classes=True)


def test_every_fold_trains_on_every_class():
    rows = numbered_rows(np.repeat([0, 1, 2], [20, 2, 1]))
    splits = folds(rows, 5, np.random.default_rng(0))

    assert [set(rows.y[train]) for train, _ in splits] == [{0, 1, 2}] * 5
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(22))


def test_listed_splits_refer_to_the_callers_rows():
    rows = numbered_rows(np.arange(6) % 2, np.array([0.0, 1, 1, 1, 1, 1]))
    [(train, test)] = folds(rows, [([0, 1, 2, 3], [4, 5])], None)

    assert (rows.X[train, 0].tolist(), rows.X[test, 0].tolist()) == ([1, 2, 3], [4, 5])


def test_a_splitter_is_given_the_groups():
    groups = np.arange(12) // 4
    splits = folds(numbered_rows(np.arange(12) % 2, groups=groups), GroupKFold(3), None)

    assert sorted(set(groups[test]).pop() for _, test in splits) == [0, 1, 2]


def test_a_sample_keeps_a_rare_class_and_each_class_weight():
    sample = numbered_rows(np.repeat([0, 1], [1000, 3])).sample(100, np.random.default_rng(0))

    assert np.bincount(sample.y).tolist() == [50, 3]
    assert np.bincount(sample.y, sample.weights) == pytest.approx([1000, 3])


@pytest.mark.parametrize("estimator", [co.ChoquetRegressor(k=1, alpha=0.1), co.SignomialRegressor(C=1, max_terms=1)])
def test_a_refused_fit_keeps_the_earlier_one(estimator):
    X = pd.DataFrame({"a": np.linspace(1, 2, 30)})
    before = estimator.fit(X, X.a**2).predict(X)
    with pytest.raises(co.DataError, match="missing"):
        estimator.fit(X.assign(b=np.nan), X.a)

    assert (estimator.predict(X) == before).all()


def test_a_warning_points_at_the_call_of_fit():
    with pytest.warns(co.FitWarning, match="no stated order") as caught:
        co.ChoquisticClassifier(k=1, alpha=0.1).fit([[0], [1], [2], [3]], ["x", "x", "z", "z"])

    assert caught[0].filename == __file__


@pytest.mark.parametrize("estimator", [co.ChoquisticClassifier(k=1, alpha=0.1), co.SignomialClassifier(C=0.1)])
def test_a_target_in_another_order_than_its_rows_is_pointed_out(estimator):
    X, y = co.datasets.load("cpu")
    with pytest.warns(co.FitWarning, match=r"y\.loc\[X\.index\]"):
        estimator.fit(X[::-1], y)


def test_arrow_columns_are_read_like_any_others():
    pytest.importorskip("pyarrow")
    X, y = co.datasets.load("cpu")
    fits = [co.ChoquisticClassifier(k=1, alpha=0.1).fit(t, y) for t in (X, X.convert_dtypes(dtype_backend="pyarrow"))]
    assert fits[1].feature_importances_ == pytest.approx(fits[0].feature_importances_)


def test_fits_that_overlap_in_threads_leave_warnings_working():
    X = np.random.default_rng(0).uniform(size=(30, 2))
    entered, released = [Event(), Event()], [Event(), Event()]

    def fit(i):
        def formulation(X, y):
            entered[i].set()
            assert released[i].wait(60)
            return co.shrunk_choquet_regression(X, y)

        co.ChoquetRegressor(formulation=formulation).fit(X, X.sum(axis=1))

    with pytest.warns(UserWarning, match="still heard"), ThreadPoolExecutor(2) as pool:
        running = []
        for i in range(2):
            running.append(pool.submit(fit, i))
            assert entered[i].wait(60)
        for i in range(2):  # the first to start ends first
            released[i].set()
            running[i].result()
        warnings.warn("still heard", stacklevel=1)
