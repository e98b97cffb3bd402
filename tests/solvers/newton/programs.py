"""Programs of the shapes that formulations compile to, written without the modeling layer."""

import itertools
from dataclasses import replace

import numpy as np
from scipy import sparse

from choquet_opt.core.program import Curve, Program
from choquet_opt.core.smooth import Huber, LogGap, Logistic, PositiveSquare, SmoothFunction, Square


def monotone_data(n, m, seed=0, sharpness=12.0, levels=None):
    rng = np.random.default_rng(seed)
    X = rng.random((n, m))
    if levels:
        X = np.floor(X * levels) / (levels - 1)
    parts = [rng.choice([np.min, np.max])(X[:, rng.choice(m, min(m, 2), replace=False)], axis=1) for _ in range(m)]
    score = rng.dirichlet(np.ones(m)) @ parts
    chance = 1 / (1 + np.exp(-np.clip(sharpness * (score - np.median(score)) / (6 * score.std() + 1e-12), -50, 50)))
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


class SmoothAbsolute(SmoothFunction):
    """sqrt(1 + z²): a user's own loss, on which undamped Newton steps diverge."""

    def value(self, z):
        return np.sqrt(1 + z * z)

    def slope(self, z):
        return z / np.sqrt(1 + z * z)

    def curvature(self, z):
        return (1 + z * z) ** -1.5


def _awkward(rng, n, width):
    """Features, sometimes with a duplicate, a constant or a zero column, ties, or very different scales."""
    A = rng.normal(size=(n, width))
    if rng.random() < 0.3:
        A = np.round(A)
    for value in (A[:, 0], 1.0, 0.0):
        if rng.random() < 0.2:
            A[:, rng.integers(width)] = value
    return A * 10.0 ** rng.uniform(-3, 3, width) if rng.random() < 0.25 else A


def _weights(rng, n):
    weights = np.ones(n) if rng.random() < 0.5 else rng.exponential(size=n) * (rng.random(n) < 0.8)
    return weights * 10.0 ** rng.choice([0, 0, 0, -3, 3])


def _labels(rng, A):
    score = A / (1e-9 + np.abs(A).max(axis=0)) @ rng.normal(size=A.shape[1])
    return np.where(score + rng.choice([0.01, 0.3, 2]) * rng.normal(size=len(A)) > 0, 1.0, -1.0)


def with_rows(program, rows, lower, upper=np.inf):
    count = rows.shape[0]
    return replace(
        program,
        rows=sparse.vstack([program.rows, sparse.csr_array(rows)], format="csc"),
        row_lower=np.append(program.row_lower, np.full(count, lower)),
        row_upper=np.append(program.row_upper, np.full(count, upper)),
        row_ids=np.arange(len(program.row_ids) + count),
    )


def scaled(program, factor):
    curves = tuple(replace(curve, weights=factor * curve.weights) for curve in program.curves)
    return replace(program, cost=factor * program.cost, curves=curves)


def random_choquistic(rng):
    n, m = rng.choice([5, 30, 200]), rng.integers(2, 7)
    X, signs = monotone_data(n, m, rng.integers(2**31), rng.choice([0, 12, 50, 1e4]), rng.choice([0, 2, 4]))
    if rng.random() < 0.2:
        X[:, 0] = X[:, -1] if rng.random() < 0.5 else 1.0
    signs *= rng.choice([1, 1, 1, -1])
    alpha = rng.choice([1e-4, 0.01, 0.01, 1, 1e3])
    program = full_capacity(X, signs, alpha) if rng.random() < 0.5 else ray_weights(pair_rays(X), signs, alpha)
    width = len(program.cost)
    if rng.random() < 0.5:  # shares of gamma, which may contradict each other and so force gamma to zero
        shares = rng.random((rng.integers(1, 4), width)) * (rng.random(width) < 0.5)
        shares[:, -2], shares[:, -1] = 0.0, -rng.choice([0.05, 0.3, 0.7])
        program = with_rows(program, shares[[*range(len(shares)), 0]], 0.0, rng.choice([0.0, np.inf]))
    return scaled(program, 10.0 ** rng.choice([0, 0, -6, 6]))


def random_regression(rng):
    """Any loss, under random rows and bounds that a known point satisfies."""
    n, width, height = rng.choice([3, 20, 150]), rng.integers(1, 25), rng.choice([0, 2, 30])
    A = _awkward(rng, n, width)
    sizes = np.abs(A).max(axis=0) + ~A.any(axis=0)
    point = rng.normal(size=width) / sizes * rng.choice([1, 1, 100])
    function = [Square(), Huber(0.3), PositiveSquare(), Logistic(), SmoothAbsolute()][rng.integers(5)]
    curves = [Curve(function, A, rng.standard_t(2, n) - A @ point * rng.choice([0, 1]), _weights(rng, n))]
    if isinstance(function, Logistic | PositiveSquare) or rng.random() < 0.3:
        ridge = sparse.diags_array(sizes, format="csr")
        curves.append(Curve(Square(), ridge, np.zeros(width), np.full(width, 10 ** rng.uniform(-4, 1))))
    rows = rng.normal(size=(height, width)) * (rng.random((height, width)) < 0.4) * sizes
    rows *= 10.0 ** rng.integers(-2, 3, (height, 1))
    below, above = rng.choice([0, 0.5, np.inf], (2, height), p=[0.25, 0.25, 0.5])
    under, over = rng.choice([0, 0.5, np.inf], (2, width), p=[0.15, 0.15, 0.7]) / sizes
    level = rows @ point
    return Program.of(
        np.zeros(width), rows, level - below, level + above, point - under, point + over, curves=tuple(curves)
    )


def random_ordinal(rng):
    """Columns: nonnegative weights, then thresholds."""
    n, width, cuts = rng.choice([20, 200]), rng.integers(1, 8), rng.integers(2, 6)
    A = rng.random((n, width))
    score = A @ rng.random(width) + rng.choice([0.02, 0.5]) * rng.normal(size=n)
    level = np.argsort(np.argsort(score)) * (cuts + 1) // n
    under, over, each = level > 0, level < cuts, np.eye(cuts)
    margins = np.vstack([np.hstack([A[under], -each[level[under] - 1]]), np.hstack([-A[over], each[level[over]]])])
    gaps = sparse.csr_array(np.hstack([np.zeros((cuts - 1, width)), np.diff(each, axis=0)]))
    curves = (
        Curve(Logistic(), margins, np.zeros(len(margins)), np.ones(len(margins))),
        Curve(LogGap(), gaps, np.zeros(cuts - 1), np.bincount(level)[1:-1].astype(float)),
    )
    return Program.of([0.01] * width + [0] * cuts, lower=[0] * width + [-np.inf] * cuts, curves=curves)


def _padded(matrix, width):
    return sparse.hstack([matrix, sparse.csr_array((matrix.shape[0], width - matrix.shape[1]))], format="csr")


def random_slacks(rng, n=None):
    """L1 with hinge or quantile slacks; sometimes a ridge, a budget on the slacks, or a CVaR of them."""
    n, width = n or rng.choice([10, 120]), rng.integers(1, 12)
    A, each = _awkward(rng, n, width), sparse.eye_array(n)
    price, kind = 10.0 ** rng.choice([-6, -2, 0, 0, 2, 6]), rng.integers(4)
    margins = A * _labels(rng, A)[:, None]
    if kind == 0:
        target = 10 * rng.standard_t(2, n)
        cost = [1] * 2 * width + [0.3 * price] * n + [0.7 * price] * n
        program = Program.of(cost, sparse.hstack([A, -A, each, -each]), target, target, 0.0)
    elif kind == 1:
        rows = sparse.block_array([[margins, -margins, each, None, None], [None, None, -each, each, np.ones((n, 1))]])
        cost = [1] * 2 * width + [0] * n + [5 * price] * n + [n * price]
        program = Program.of(cost, rows, [1] * n + [0] * n, lower=[0] * (len(cost) - 1) + [-np.inf])
    else:
        cost = np.append(np.ones(2 * width), price * _weights(rng, n))
        program = Program.of(cost, sparse.hstack([margins, -margins, each]), 1.0, lower=0.0)
        if kind == 2:
            program = with_rows(program, np.append(np.zeros(2 * width), rng.random(n) < 0.7)[None], -np.inf, n)
    if rng.random() < 0.5:
        ridge = _padded(sparse.csr_array(np.hstack([np.eye(width), -np.eye(width)])), len(program.cost))
        program = replace(program, curves=(Curve(Square(), ridge, np.zeros(width), np.ones(width)),))
    return program


def random_curved_rows(rng, n=None):
    """The CVaR of a loss, or least L1 norm under a bound on the summed loss."""
    n, width = n or rng.choice([10, 100]), rng.integers(1, 8)
    A = rng.normal(size=(n, width))
    function = [Logistic(), Square(), Huber(0.5)][rng.integers(3)]
    margins, offset = np.hstack([A, -A]) * _labels(rng, A)[:, None], np.full(n, -1.0 * (function != Logistic()))
    if rng.random() < 0.5:
        rows = sparse.hstack([sparse.csr_array((n, 2 * width)), -sparse.eye_array(n), -np.ones((n, 1))])
        matrix = _padded(sparse.csr_array(margins), rows.shape[1])
        curve = Curve(function, matrix, offset, np.full(n, rng.choice([0.0, 1.0])), sparse.eye_array(n, format="csr"))
        cost = [0.1] * 2 * width + [rng.choice([1.1, 5])] * n + [n]
        return Program.of(cost, rows, row_upper=0.0, lower=[0] * (len(cost) - 1) + [-np.inf], curves=(curve,))
    fitted = margins @ np.linalg.lstsq(margins, np.ones(n))[0]
    budget = np.dot(rng.dirichlet([1, 1]), [function.value(offset + share * fitted).sum() for share in (0, 1)])
    curve = Curve(function, margins, offset, np.zeros(n), sparse.csr_array(np.ones((1, n))))
    return Program.of(np.ones(2 * width), np.zeros((1, 2 * width)), row_upper=budget, lower=0.0, curves=(curve,))


def random_linear(rng):
    """A degenerate linear program built around a primal and a dual feasible point."""
    width, height = rng.integers(1, 40), rng.integers(1, 40)
    rows = np.round(rng.normal(size=(height, width)) * 2) * (rng.random((height, width)) < 0.4)
    point = rng.exponential(size=width) * (rng.random(width) < 0.6) * 10.0 ** rng.choice([0, 0, -3, 4])
    level = rows @ point
    lower = level - rng.exponential(size=height) * (rng.random(height) < 0.4)
    cost = rows.T @ (rng.random(height) * (rng.random(height) < 0.5)) + rng.random(width) * (rng.random(width) < 0.5)
    upper = np.where(rng.random(height) < 0.3, level, np.inf)
    return Program.of(cost * 10.0 ** rng.choice([0, -6, 6]), rows, lower, upper, 0.0)


FAMILIES = [random_choquistic, random_regression, random_ordinal, random_slacks, random_curved_rows, random_linear]
