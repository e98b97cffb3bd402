"""Predictions written by hand in numpy."""

import numpy as np


def two_additive(X, singles, pairs, masses):
    total = X @ singles
    for (i, j), mass in zip(pairs, masses, strict=True):
        total += mass * np.minimum(X[:, i], X[:, j])
    return total


def signomial(X, exponents, weights, bias):
    return np.exp(np.log(X) @ exponents.T) @ weights + bias
