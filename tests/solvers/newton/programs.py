"""Programs of the shapes that formulations compile to, written without the modeling layer."""

import itertools

import numpy as np
from scipy import sparse

from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Logistic


def monotone_data(n, m, seed=0, sharpness=12.0, levels=None):
    rng = np.random.default_rng(seed)
    X = rng.random((n, m))
    if levels:
        X = np.floor(X * levels) / (levels - 1)
    parts = [rng.choice([np.min, np.max])(X[:, rng.choice(m, min(m, 2), replace=False)], axis=1) for _ in range(m)]
    score = rng.dirichlet(np.ones(m)) @ parts
    chance = 1 / (1 + np.exp(-np.clip(sharpness * (score - np.median(score)) / (6 * score.std()), -50, 50)))
    return X, np.where(rng.random(n) < chance, 1.0, -1.0)


def _choquistic(basis, signs, total, shape_rows, lower, alpha):
    """Columns: the weights, b and gamma."""
    n, width = basis.shape
    margins = sparse.hstack([sparse.csr_array(basis), -np.ones((n, 1)), np.zeros((n, 1))], format="csr")
    margins = sparse.csr_array(margins * signs[:, None])
    count = shape_rows.shape[0]
    rows = sparse.vstack(
        [sparse.hstack([shape_rows, sparse.csr_array((count, 2))]), [[*total, 0, -1], [*np.zeros(width), -1, 1]]]
    )
    curve = Curve(Logistic(), margins.toarray() if isinstance(basis, np.ndarray) else margins, np.zeros(n), np.ones(n))
    return Program.of(
        [*np.zeros(width + 1), alpha],
        rows,
        0.0,
        [*np.full(count, np.inf), 0.0, np.inf],
        [*np.full(width, lower), 0.0, 0.0],
        curves=(curve,),
    )


def full_capacity(X, signs, alpha=0.01):
    n, m = X.shape
    order = np.argsort(-X, axis=1)
    gaps = -np.diff(np.take_along_axis(X, order, axis=1), append=0.0)
    chains = np.cumsum(1 << order, axis=1) - 1
    basis = sparse.csr_array((gaps.ravel(), chains.ravel(), np.arange(n + 1) * m), shape=(n, 2**m - 1))
    larger, smaller = np.array([(a, a ^ 1 << i) for a in range(2**m) for i in range(m) if a >> i & 1]).T
    identity = sparse.eye_array(2**m, format="csr")[:, 1:]
    total = np.arange(2**m - 1) == 2**m - 2
    return _choquistic(basis, signs, total, identity[larger] - identity[smaller], -np.inf, alpha)


def pair_rays(X):
    i, j = np.array(list(itertools.combinations(range(X.shape[1]), 2))).T
    return np.hstack([X, np.minimum(X[:, i], X[:, j]), np.maximum(X[:, i], X[:, j])])


def ray_weights(rays, signs, alpha=0.01):
    return _choquistic(rays, signs, np.ones(rays.shape[1]), sparse.csr_array((0, rays.shape[1])), 0.0, alpha)
