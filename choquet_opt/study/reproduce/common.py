"""What both experiments use: a choice of data sets, random splits, scaling, and plain logistic regression."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Indices, Matrix
from choquet_opt.core.errors import DataError


def chosen(only: Iterable[str] | str | None, known: Collection[str]) -> list[str]:
    """The names in `only`, or all that are known, in the paper's order."""
    wanted = {name.lower() for name in ([only] if isinstance(only, str) else only or known)}
    if unknown := wanted - set(known):
        raise DataError(f"there is no data set {min(unknown)!r} in this experiment. Choose from: {', '.join(known)}.")
    return [name for name in known if name in wanted]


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
