"""The parts of the scales' learner, against finite differences and the capacities that they stand for."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime

import choquet_opt as co
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.shapes import Shape
from choquet_opt.estimators.tasks import Classification, Regression
from choquet_opt.estimators.terms import Terms


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_the_terms_penalty_is_that_of_the_capacity_they_add_up_to(rng):
    terms, corners = Terms(np.arange(4), 4), (np.arange(16)[:, None] >> np.arange(4)) & 1
    inside = corners @ terms.members.T
    weights = rng.random(4 + 2 * len(terms.members))
    values = np.hstack([corners, inside == terms.members.sum(axis=1), inside > 0]) @ weights
    capacity = co.Capacity.from_values(values / values[-1], order="binary")
    allowed = 0.5 + rng.random(4)
    importances = capacity.shapley().to_numpy() / allowed
    cost = 4 * (importances.var() + 0.4 * importances.mean() ** 2)
    for order in (2, 3, 4):
        indices = capacity.interactions(order).to_numpy()
        cost += 0.5 ** (order - 2) * len(indices) * (5 * indices.var() + 0.2 * indices.mean() ** 2)
    U = rng.random((20, 4))

    found = weights @ terms.penalty(allowed) @ weights
    assert found == pytest.approx(values[-1] ** 2 * cost + 1e-3 * weights @ weights)
    assert terms.at(U, weights, 0.005)[0] @ weights / values[-1] == pytest.approx(capacity.choquet(U), abs=0.005)


def test_the_terms_slopes(rng):
    terms, point = Terms(np.arange(4), 3), rng.random(4)
    weights = rng.random(4 + 2 * len(terms.members))
    numeric = approx_fprime(point, lambda u: terms.at(u[None], weights, 0.1)[0][0] @ weights)

    assert terms.at(point[None], weights, 0.1)[1][0] == pytest.approx(numeric, abs=1e-5)


def test_a_shapes_derivatives(rng):
    peaked = np.array([[0, 0, 1], [1, 0, 1], [1, 1, 1], [1, 1, 0]])
    shape, bends = Shape(rng.random((9, 3)), peaked, np.array([0.2, 0.3, 0.9]), np.eye(3)), rng.normal(size=3)

    assert shape.derivatives(bends) == pytest.approx(approx_fprime(bends, shape.utility), abs=1e-5)


@pytest.mark.parametrize("offsets", [[0.3], [1.0, 0.2, -1.5]])
def test_the_derivatives_of_the_ordinal_loss(rng, offsets):
    task, offsets, latent = Classification(), np.array(offsets), rng.normal(size=(30, 1))
    rows = Rows.of(latent, np.arange(30) % (len(offsets) + 1), rng.random(30), {}, classes=True)
    slopes, curvatures, among = task.derivatives(latent + offsets, rows)
    gradient = approx_fprime(offsets, lambda at: rows.weights @ task.losses(latent + at, rows.y))
    hessian = approx_fprime(offsets, lambda at: task.derivatives(latent + at, rows)[0].sum(axis=0))

    assert slopes.sum(axis=0) == pytest.approx(gradient, abs=1e-5)
    assert np.diag(curvatures.sum(axis=0)) + among == pytest.approx(np.atleast_2d(hessian), abs=1e-5)


@pytest.mark.parametrize("task", [Regression("squared", 0.5), Regression("absolute", 0.5), Regression("quantile", 0.9)])
def test_the_slopes_of_a_regression_loss_away_from_its_kink(task):
    rows, scores = Rows.of(np.zeros((2, 1)), np.array([30.0, -30.0]), np.ones(2), {}, classes=False), np.zeros((2, 1))
    numeric = (task.losses(scores + 1e-6, rows.y) - task.losses(scores, rows.y)) / 1e-6

    assert task.derivatives(scores, rows)[0][:, 0] == pytest.approx(numeric, rel=1e-3)
