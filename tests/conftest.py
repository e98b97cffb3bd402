import pytest

import choquet_opt as co


@pytest.fixture(scope="session")
def lev():
    data = co.datasets.load("lev")
    return data.scaled(oriented=True), data.y


@pytest.fixture(scope="session")
def bupa():
    data = co.datasets.load("bupa")
    return data.scaled(1, 10), data.y
