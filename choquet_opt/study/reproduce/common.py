"""What both protocols use: random splits, scaling by the training rows, and plain logistic regression."""

from typing import Any

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix


def split(rows: int, shares: tuple[float, ...], seed: int, number: int) -> list[Indices]:
    """A random order of the rows, cut after each share of them. It is the same for every method."""
    order = np.random.default_rng([seed, number]).permutation(rows)
    return np.split(order, (rows * np.cumsum(shares)).astype(int))


def unit_scaled(X: Matrix, train: Indices) -> Matrix:
    """X with each column's training minimum at 0 and maximum at 1. Other rows may fall outside."""
    low, span = X[train].min(axis=0), np.ptp(X[train], axis=0)
    return (X - low) / np.where(span > 0, span, 1)


def logistic_regression() -> Any:
    """Maximum likelihood with no penalty, as in both papers."""
    from sklearn.linear_model import LogisticRegression

    model = LogisticRegression(tol=1e-8, max_iter=2000)
    return model.set_params(**({"alpha": 0.0} if "alpha" in model.get_params() else {"C": np.inf}))  # renamed in 1.10
