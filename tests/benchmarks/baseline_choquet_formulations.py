"""The Choquet formulations beyond choquistic regression, as an expert would write them in cvxpy.

The unknown is γμ where there is a scale. Each function returns a problem.
"""

import cvxpy as cp
import numpy as np

from tests.benchmarks.baseline_choquistic import full_capacity, two_additive


def capacity(X, k):
    return {None: full_capacity, 2: two_additive}[k](X)


def ordinal(X, y, k=2, alpha=0.01, sample_weight=None):
    weight = np.ones(len(y)) if sample_weight is None else sample_weight
    rank = np.unique(y, return_inverse=True)[1]
    score, gamma, monotone = capacity(X, k)
    b = cp.Variable(rank.max())
    above, below = np.flatnonzero(rank > 0), np.flatnonzero(rank < rank.max())
    loss = weight[above] @ cp.logistic(b[rank[above] - 1] - score[above])
    loss += weight[below] @ cp.logistic(score[below] - b[rank[below]])
    loss -= np.bincount(rank, weight)[1:-1] @ cp.log(1 - cp.exp(-cp.diff(b)))
    return cp.Problem(cp.Minimize(loss + alpha * gamma), [*monotone, b[0] >= 0, b[-1] <= gamma])


def regression(X, y, k=2, loss="squared", level=0.5, fit_scale=False, fit_intercept=False, sample_weight=None):
    weight = np.ones(len(y)) if sample_weight is None else sample_weight
    score, total, monotone = capacity(X, k)
    residual = y - score - (cp.Variable() if fit_intercept else 0)
    if loss == "squared":
        objective = cp.sum_squares(cp.multiply(np.sqrt(weight), residual))
    elif loss == "absolute":
        objective = weight @ cp.abs(residual)
    else:
        objective = weight @ cp.maximum(level * residual, (level - 1) * residual)
    return cp.Problem(cp.Minimize(objective), monotone if fit_scale else [*monotone, total == 1])


def preference_logistic(X, pairs, k=2, alpha=0.01, sample_weight=None):
    weight = np.ones(len(pairs)) if sample_weight is None else sample_weight
    score, gamma, monotone = capacity(X, k)
    loss = weight @ cp.logistic(score[pairs[:, 1]] - score[pairs[:, 0]])
    return cp.Problem(cp.Minimize(loss + alpha * gamma), monotone)


def preference_margin(X, pairs, k=2, C=None, sample_weight=None):
    weight = np.ones(len(pairs)) if sample_weight is None else sample_weight
    score, total, monotone = capacity(X, k)
    margin = cp.Variable()
    shortfall = margin - score[pairs[:, 0]] + score[pairs[:, 1]]
    if C is None:
        return cp.Problem(cp.Minimize(-margin), [*monotone, total == 1, shortfall <= 0])
    return cp.Problem(cp.Minimize(C * weight @ cp.pos(shortfall) - margin), [*monotone, total == 1])


def _touches(m):
    i, j = np.triu_indices(m, 1)
    return 1.0 * ((np.arange(m)[:, None] == i) | (np.arange(m)[:, None] == j))


def _masses(X):
    m = X.shape[1]
    (i, j), touches = np.triu_indices(m, 1), _touches(m)
    single, pair = cp.Variable(m), cp.Variable(len(i))
    score = X @ single + np.minimum(X[:, i], X[:, j]) @ pair
    return score, single + touches @ pair / 2, pair, [single >= touches @ cp.neg(pair)]


def preference_variance(X, pairs, margin=0.01):
    """For k = 2: a marginal is the Shapley value plus Σ I_ij·(±1/2), with signs that have correlation 1/3."""
    m = X.shape[1]
    score, shapley, pair, monotone = _masses(X)
    spread = cp.sum_squares(_touches(m) @ pair) / 12 + cp.sum_squares(pair) / 3
    variance = (cp.sum_squares(shapley - 1 / m) + spread) * m / (m - 1)
    wins = score[pairs[:, 0]] - score[pairs[:, 1]] >= margin
    return cp.Problem(cp.Minimize(variance), [*monotone, cp.sum(shapley) == 1, wins])


def sparse_interactions(X, y, alpha=0.01, l1=1.0, ridge=0.0):
    score, shapley, pair, monotone = _masses(X)
    b, gamma = cp.Variable(), cp.sum(shapley)
    objective = cp.sum(cp.logistic(cp.multiply(1.0 - 2.0 * y, score - b))) + alpha * gamma
    objective += (l1 * cp.norm1(pair) if l1 else 0) + (ridge * cp.sum_squares(pair) if ridge else 0)
    return cp.Problem(cp.Minimize(objective), [*monotone, b >= 0, b <= gamma])
