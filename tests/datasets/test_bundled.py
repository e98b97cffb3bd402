import numpy as np
import pytest

from choquet_opt import datasets
from choquet_opt.core.errors import DataError

PUBLISHED = {  # rows, features, positives
    "esl": (488, 4, 116 + 135 + 62 + 19 + 4),
    "era": (1000, 4, 585),
    "lev": (1000, 4, 224),
    "swd": (1000, 10, 616),
    "cev": (1728, 6, 384 + 69 + 65),
    "cpu": (209, 6, 105),
    "cpu_erp": (209, 6, 106),
    "mmg": (830, 5, 403),
    "breast_cancer": (683, 9, 239),
    "bupa": (345, 6, 200),
    "pima": (768, 8, 268),
    "heart": (297, 13, 137),
}


@pytest.mark.parametrize("name", datasets.names())
def test_each_set_has_its_published_size_and_split(name):
    data = datasets.load(name)
    X, y = data

    assert (*X.shape, y.sum()) == PUBLISHED[name]
    assert set(y) == set(y[:40]) == set(y[-40:]) == {0, 1}  # not sorted by class
    assert np.isfinite(X.assign(target=data.target).to_numpy(float)).all()
    assert all(X[column].corr(data.target) < 0 for column in data.falling)


def test_orienting_the_cars_makes_a_cheaper_car_never_worse():
    cars = datasets.load("cev")
    by_price = cars.target.groupby(cars.scaled()["buying_price"]).mean()

    assert by_price.index.to_numpy() == pytest.approx([0, 1 / 3, 2 / 3, 1])
    assert by_price.is_monotonic_increasing
    assert cars.scaled(oriented=True)["safety"].equals(cars.scaled(oriented=False)["safety"])
    assert cars.scaled(1, 2)["buying_price"].corr(cars.X["buying_price"]) == pytest.approx(1)


def test_scaling_reaches_both_ends_exactly():
    X = datasets.load("pima").scaled(1, 10)

    assert set(X.min()) == {1} and set(X.max()) == {10}
    assert X["glucose"][0] == pytest.approx(1 + 9 * 148 / 199)


def test_editing_a_loaded_set_leaves_the_next_load_alone():
    X, _ = datasets.load("esl")
    X.iloc[0, 0] = 99

    assert datasets.load("esl").X.iloc[0, 0] < 10


def test_bad_arguments_name_the_cure():
    with pytest.raises(DataError, match=r"'iris'.*esl, era"):
        datasets.load("iris")
    with pytest.raises(DataError, match="low below high"):
        datasets.load("esl").scaled(1, 0)
