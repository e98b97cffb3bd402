"""Choquistic regression as an expert would write it in cvxpy: convex in v = γμ and b = γβ, and sparse."""

import warnings

import cvxpy as cp
import numpy as np
from scipy import sparse

SOLVERS = ("ECOS", "SCS", "CLARABEL")


def full_capacity(X):
    """In the values v(A): a row touches only the m coalitions of its sorted chain."""
    n, m = X.shape
    order = np.argsort(-X, axis=1)
    steps = -np.diff(np.take_along_axis(X, order, axis=1), append=0.0)
    chains = np.cumsum(1 << order, axis=1)
    basis = sparse.csr_array((steps.ravel(), chains.ravel(), np.arange(n + 1) * m), shape=(n, 2**m))
    basis.eliminate_zeros()
    larger, member = np.nonzero(np.arange(2**m)[:, None] >> np.arange(m) & 1)
    each = sparse.eye_array(2**m, format="csr")[:, 1:]
    v = cp.Variable(2**m - 1)
    return basis[:, 1:] @ v, v[-1], [(each[larger] - each[larger ^ 1 << member]) @ v >= 0]


def two_additive(X):
    """In Möbius masses, with the m² rows that say each singleton outweighs its negative pairs."""
    m = X.shape[1]
    i, j = np.triu_indices(m, 1)
    pairs = np.arange(len(i))
    touches = sparse.csr_array((np.ones(2 * len(i)), (np.append(i, j), np.append(pairs, pairs))))
    single, pair = cp.Variable(m), cp.Variable(len(i))
    score = X @ single + np.minimum(X[:, i], X[:, j]) @ pair
    return score, cp.sum(single) + cp.sum(pair), [single >= touches @ cp.neg(pair)]


def fit(X, y, k, solver, alpha=0.01, seconds=60.0):
    """Build and solve. Returns the objective at the solver's point, or NaN if that point is not feasible."""
    score, gamma, monotone = (full_capacity if k is None else two_additive)(X)
    b = cp.Variable()
    loss = cp.sum(cp.logistic(cp.multiply(1.0 - 2.0 * y, score - b)))
    problem = cp.Problem(cp.Minimize(loss + alpha * gamma), [*monotone, b >= 0, b <= gamma])
    limit = {"SCS": {"time_limit_secs": seconds}, "CLARABEL": {"time_limit": seconds}}.get(solver, {})
    try:
        with warnings.catch_warnings(action="ignore"):
            problem.solve(solver, **limit)
    except cp.SolverError:
        return np.nan
    if b.value is None or max(np.max(row.violation()) for row in problem.constraints) > 1e-4 * gamma.value:
        return np.nan
    return float(problem.objective.value)
