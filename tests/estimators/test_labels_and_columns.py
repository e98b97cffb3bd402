"""Labels and column names that are easy to take for something else."""

import numpy as np
import pandas as pd
import pytest

import choquet_opt as co

X = pd.DataFrame(np.random.default_rng(0).uniform(1, 9, (120, 2)))
SCORE = X[0] - X[1]


def quick(**parameters):
    return co.ChoquisticClassifier(k=2, alpha=0.1, **parameters)


@pytest.mark.parametrize("estimator", [quick(), co.SignomialClassifier(C=1.0)])
def test_integer_column_labels_are_matched_by_label(estimator):
    estimator.fit(X, SCORE > 0)
    np.testing.assert_array_equal(estimator.predict(X[[1, 0]]), estimator.predict(X))


def test_interval_labels_survive_saving(tmp_path):
    fitted = quick().fit(X, pd.cut(SCORE, [-np.inf, -2, 2, np.inf]))
    co.save(fitted, tmp_path / "model.json")
    assert (co.load(tmp_path / "model.json").predict(X) == fitted.predict(X)).all()


def test_words_with_a_meaning_keep_their_order_and_others_are_announced():
    falling = -X
    assert list(quick().fit(falling, np.where(X.sum(axis=1) > 10, "Good", "Bad")).class_order_) == ["Bad", "Good"]
    with pytest.warns(co.FitWarning, match="learned"):
        quick().fit(X, np.where(SCORE > 0, "cat", "dog"))


def test_single_precision_values_can_be_categories():
    table = pd.DataFrame({"a": (X[0].round() / 10).astype("float32"), "b": X[1]})
    assert quick(directions={"a": "unordered"}).fit(table, SCORE > 0).score(table, SCORE > 0) > 0.9
