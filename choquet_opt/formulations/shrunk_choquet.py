"""The Choquet estimators' own formulations: a free threshold or intercept, and a ridge towards an additive capacity."""

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.functionals import Interactions
from choquet_opt.capacity.inputs import ranks
from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.formulations.choquet_regression import choquet_regression
from choquet_opt.formulations.choquistic import choquistic
from choquet_opt.formulations.ordinal_choquistic import ordinal_choquistic
from choquet_opt.modeling import Model, sum_squares
from choquet_opt.modeling.inputs import nonnegative, row_weights, table, targets

MEAN_IMPORTANCE_COST = 0.4
INTERACTION_COST = 5.0
MEAN_INTERACTION_COST = 0.2
ORDER_DISCOUNT = 0.5
WIDEST_ALLOWANCE = 2.0
MAX_INDICES = 512


def shrunk_choquistic(
    X: Matrix, y: Matrix, *, k: int | None = 2, alpha: float = 0.1, sample_weight: Matrix = None
) -> Model:
    """`choquistic`, or `ordinal_choquistic` for more than two classes, with no bounds on β.

    The penalty is alpha·γ²·(Σ ((r − r̄)² + 0.4·r̄²) + Σ 0.5^(s − 2)·(5·(J − J̄)² + 0.2·J̄²)). Here r is a Shapley value
    over its column's allowance (see `allowances`), J an interaction of any order s up to k, and a bar the mean over an
    order. So equal importances cost little, and so do criteria that all complement, or all replace, one another.
    Past 512 indices the penalty is alpha·γ² / m, which keeps the capacity sparse. A constant column has no importance.
    """
    rank = ranks(y, len(X))
    likelihood = choquistic if rank.max() == 1 else ordinal_choquistic
    return _shrunk(
        likelihood(X, rank, k=k, sample_weight=sample_weight).drop("threshold"), X, rank, sample_weight, alpha
    )


def shrunk_choquet_regression(
    X: Matrix,
    y: Matrix,
    *,
    k: int | None = 2,
    alpha: float = 0.001,
    loss: str = "squared",
    level: float = 0.5,
    sample_weight: Matrix = None,
) -> Model:
    """`choquet_regression` with a scale and an intercept, and the penalty of `shrunk_choquistic`."""
    model = choquet_regression(
        X, y, k=k, loss=loss, level=level, fit_scale=True, fit_intercept=True, sample_weight=sample_weight
    )
    return _shrunk(model, X, y, sample_weight, alpha)


def allowances(X: Matrix, y: Vector, weights: Vector) -> Vector:
    """How much importance the penalty allows each column: more if that column alone tells much about y.

    It is proportional to ((ρ² + 0.003)^¼ / (v·(1 − ρ²) + 0.005))^1.5 / d^0.4. Here ρ is the correlation with y, or 0 if
    negative; v is the variance, or 0.05 if less, so that rare indicators gain little; and d is the sum of the squared
    correlations with all columns, so that near copies do not crowd out a column that says something else. It is kept
    within a factor of 2 of the mean, which is 1, so that enough rows outweigh it even for a column that matters only
    beside others.
    """
    shares = weights / weights.sum()
    varying = np.ptp(X[weights > 0], axis=0) > 0
    centred = np.column_stack([X, y])
    centred -= shares @ centred
    centred *= np.sqrt(shares)[:, None]
    products = centred.T @ centred
    variances = np.diag(products)
    correlations = products / np.sqrt(np.maximum(np.outer(variances, variances), 1e-300))
    explained = np.clip(correlations[-1, :-1], 0, 1) ** 2
    copies = np.maximum(np.sum(correlations[:-1, :-1] ** 2, axis=1, where=varying), 1)
    raw = ((explained + 0.003) ** 0.25 / (np.maximum(variances[:-1], 0.05) * (1 - explained) + 0.005)) ** 1.5
    raw /= copies**0.4
    return np.clip(raw / (raw[varying] if varying.any() else raw).mean(), 1 / WIDEST_ALLOWANCE, WIDEST_ALLOWANCE)


def importance_costs(allowed: Vector) -> Matrix:
    """The matrix R that makes ‖R · Shapley values‖² their penalty."""
    return _about_means(np.ones(len(allowed), dtype=int), 1.0, MEAN_IMPORTANCE_COST) / allowed


def interaction_costs(orders: Indices) -> Matrix:
    """The same for interactions of these orders."""
    return _about_means(orders, INTERACTION_COST, MEAN_INTERACTION_COST) * ORDER_DISCOUNT ** (orders / 2 - 1)


def _about_means(groups: Indices, spread_cost: float, mean_cost: float) -> Matrix:
    alike = groups[:, None] == groups
    means = alike / alike.sum(axis=0)
    return spread_cost**0.5 * (np.eye(len(groups)) - means) + mean_cost**0.5 * means


def _shrunk(model: Model, X: Matrix, y: np.ndarray, sample_weight: Matrix, alpha: float) -> Model:
    mu, gamma, X = model["mu"], model["gamma"], table(X)[0]
    varying = np.ptp(X, axis=0) > 0
    others, constant = np.flatnonzero(varying | ~varying.any()), np.flatnonzero(~varying & varying.any())
    if len(constant):
        # μ(A) = μ(A ∖ constant) for every A; the Shapley values say so, but a large full capacity cannot afford them.
        large = mu.k > 2 and sets.count_subsets(mu.m, range(1, mu.k + 1)) > MAX_INDICES
        model = model.add(unused=mu(others.tolist()) == 1 if large else mu.shapley()[constant] == 0)
    if not nonnegative(alpha, "alpha"):
        return model.drop("penalty")
    if mu.k > 1 and sets.count_subsets(mu.m, range(1, mu.k + 1)) > MAX_INDICES:
        return model.replace(penalty=alpha / mu.m * sum_squares(gamma))
    allowed = allowances(X[:, others], targets(y, len(X)), row_weights(sample_weight, len(X)))
    penalty = sum_squares(gamma * (importance_costs(allowed) @ mu.shapley()[others]))
    if min(mu.k, len(others)) > 1:
        coalitions = sets.all_subsets(mu.m, range(2, mu.k + 1))
        coalitions = coalitions[~np.isin(coalitions, constant).any(axis=1)]
        interactions = mu.measure(Interactions(mu.m, "shapley", coalitions), f"{mu.name}.interactions")
        penalty += sum_squares(gamma * (interaction_costs(np.sum(coalitions >= 0, axis=1)) @ interactions))
    return model.replace(penalty=alpha * penalty)
