"""Seeded synthetic data that grow in rows, features and difficulty.

The planted function, the features and the noise draw on separate streams of the seed, so a larger `rows` extends the
same sample, and a different `noise` changes only the labels.
"""

import math

import numpy as np
import pandas as pd

from choquet_opt.core.arguments import require_count
from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.datasets.dataset import Dataset
from choquet_opt.modeling.inputs import nonnegative
from choquet_opt.signomial import Signomial

_CALIBRATION_ROWS = 2000  # a sample of its own fixes the threshold and scale, so they do not depend on `rows`
_POWERS = np.setdiff1d(np.arange(-8, 9), 0) / 4


def planted_capacity(rows: int = 1000, criteria: int = 6, *, k: int = 2, noise: float = 0.3, seed: int = 0) -> Dataset:
    """Criteria uniform on [0, 1], scored by the Choquet integral of a random k-additive capacity.

    The capacity mixes each single criterion with the minimum or the maximum over `criteria` random coalitions of 2 to
    k members, so it is monotone and has both synergy and redundancy. `target` is the integral. The classes split at
    its median after logistic noise of `noise` standard deviations of the integral; 0 gives separable classes.
    """
    _check(noise, seed, rows=rows, criteria=criteria, k=k)
    function, sample, labels = np.random.default_rng(seed).spawn(3)
    largest = min(k, criteria)
    sizes = function.integers(2, largest + 1, criteria).tolist() if largest > 1 else []
    coalitions = [np.array([i]) for i in range(criteria)]
    coalitions += [function.choice(criteria, size, replace=False) for size in sizes]
    weights = function.dirichlet([1.0 if len(coalition) == 1 else 2.0 for coalition in coalitions])
    aggregates = [np.min if coin else np.max for coin in function.random(len(coalitions)) < 0.5]

    X = np.vstack([function.random((_CALIBRATION_ROWS, criteria)), sample.random((rows, criteria))])
    score = np.zeros(len(X))
    for weight, aggregate, coalition in zip(weights, aggregates, coalitions, strict=True):
        score += weight * aggregate(X[:, coalition], axis=1)
    description = f"Choquet integral of a random {largest}-additive capacity, with noise {noise} and seed {seed}."
    return _labelled("planted_capacity", X, score, noise, labels, description)


def planted_signomial(
    rows: int = 500, features: int = 6, *, terms: int = 3, noise: float = 0.3, seed: int = 0
) -> Dataset:
    """Features uniform on [1, 10], scored by a sum of `terms` random monomials of equal spread and alternating sign.

    Each monomial has one or two exponents, multiples of 1/4 whose sizes sum to at most 1. `target` is the signomial,
    which `description` spells out. The classes and `noise` are as in `planted_capacity`.
    """
    _check(noise, seed, rows=rows, features=features, terms=terms)
    function, sample, labels = np.random.default_rng(seed).spawn(3)
    calibration = function.uniform(1, 10, (_CALIBRATION_ROWS, features))
    X = np.vstack([calibration, sample.uniform(1, 10, (rows, features))])
    score, formula = np.zeros(len(X)), []
    for term in range(terms):
        used = np.sort(function.choice(features, min(features, int(function.integers(1, 3))), replace=False))
        powers = function.integers(1, 4 // len(used) + 1, len(used)) * function.choice([-0.25, 0.25], len(used))
        values = np.prod(X[:, used] ** powers, axis=1)
        weight = round((-1) ** term / values[:_CALIBRATION_ROWS].std(), 3)
        score += weight * values
        formula.append(f"{weight:+g}" + "".join(f" * x{j + 1}**{p:g}" for j, p in zip(used, powers, strict=True)))
    description = f"Signomial with noise {noise} and seed {seed}: {' '.join(formula)}"
    return _labelled("planted_signomial", X, score, noise, labels, description)


def planted_law(
    rows: int = 500,
    features: int = 6,
    *,
    terms: int | None = None,
    noise: float = 0.01,
    relative: bool = True,
    seed: int = 0,
) -> tuple[Matrix, Matrix, Signomial]:
    """X uniform on [1, 5], y, and the law behind y: a sum of one to three monomials, or of `terms`, with no bias.

    Each monomial has a random sign and one to three exponents, multiples of 1/4 in [−2, 2]. Its variance is at least a
    tenth of the law's, and of the sum over the terms. The normal noise has a deviation of `noise` times |law(x)| or,
    unless `relative`, times the law's own deviation.
    """
    _check(noise, seed, rows=rows, features=features, terms=1 if terms is None else terms)
    if terms is not None and terms > 5:
        raise DataError(f"terms must be at most 5, so that each can carry a tenth of the variance; got {terms!r}.")
    function, sample, errors = np.random.default_rng(seed).spawn(3)
    count = terms or int(function.integers(1, 4))
    logs = np.log(function.uniform(1, 5, (_CALIBRATION_ROWS, features)))
    while True:
        exponents = np.zeros((count, features))
        for term in exponents:
            used = function.choice(features, min(features, int(function.integers(1, 4))), replace=False)
            term[used] = function.choice(_POWERS, len(used))
        values = np.exp(logs @ exponents.T)
        shares = function.dirichlet(np.full(count, 2.0))
        weights = function.choice([-1.0, 1.0], count) * np.sqrt(shares) / values.std(axis=0)
        if len(np.unique(exponents, axis=0)) == count and shares.min() >= 0.1 * max(1.0, (values @ weights).var()):
            break
    law, X = Signomial(exponents, weights), sample.uniform(1, 5, (rows, features))
    exact = law(X)
    deviation = noise * (np.abs(exact) if relative else (values @ weights).std())
    return X, exact + deviation * errors.standard_normal(rows), law


def _check(noise: float, seed: int, **counts: int) -> None:
    nonnegative(noise, "noise")
    require_count("seed", seed, 0)
    for name, count in counts.items():
        require_count(name, count)


def _labelled(name: str, X: Matrix, score: Vector, noise: float, rng: np.random.Generator, description: str) -> Dataset:
    calibration, score = score[:_CALIBRATION_ROWS], score[_CALIBRATION_ROWS:]
    errors = noise * calibration.std() * rng.logistic(scale=math.sqrt(3) / math.pi, size=len(score))
    return Dataset(
        name,
        pd.DataFrame(X[_CALIBRATION_ROWS:], columns=[f"x{j + 1}" for j in range(X.shape[1])]),
        pd.Series((score + errors > np.median(calibration)).astype(int), name="y"),
        pd.Series(score, name="target"),
        description,
        "Synthetic.",
    )
