"""Capacities learned from pairwise preferences.

X holds the alternatives, with columns on one scale. y is a table of (better, worse) row positions, or one rating per
row. `sample_weight` has one entry per pair; with ratings, one per row, and a pair weighs the product of its rows'.
"""

import numpy as np
from scipy import sparse

from choquet_opt.capacity import CapacityVariable
from choquet_opt.capacity.inputs import preferred_pairs
from choquet_opt.core.arrays import Matrix, Vector, compressed
from choquet_opt.core.errors import DataError
from choquet_opt.modeling import Expression, Model, Scale, Variable, logistic, positive_part
from choquet_opt.modeling.inputs import nonnegative, row_weights, table
from choquet_opt.modeling.notation import Notation

_ADVANTAGE = Notation.words("mu.choquet(better)").join("-", Notation.words("mu.choquet(worse)"))


def preference_logistic(
    X: Matrix, y: Matrix, *, k: int | None = 2, alpha: float = 0.01, sample_weight: Matrix = None
) -> Model:
    """Maximum likelihood for P(a ≻ b) = sigmoid(γ·(C_μ(a) − C_μ(b))), with the penalty alpha·γ."""
    gamma = Scale("gamma")
    mu = CapacityVariable("mu", criteria=X, k=k, per=gamma)
    advantage, weight = _advantages(mu, X, y, sample_weight)
    return Model(
        minimize={"loss": logistic(gamma * advantage, weights=weight), "penalty": nonnegative(alpha, "alpha") * gamma},
        subject_to={"monotone": mu.is_monotone(), "normalized": mu.total == 1},
        name="preference_logistic",
        task="ranking",
    )


def preference_margin(
    X: Matrix, y: Matrix, *, k: int | None = 2, C: float | None = None, sample_weight: Matrix = None
) -> Model:
    """Maximise the margin by which each preferred alternative wins. It is not positive if no capacity fits them all.

    With `C`, a pair may fall short of the margin at the cost C per unit, and at most 1 / C pairs' weight does.
    """
    mu = CapacityVariable("mu", criteria=X, k=k)
    margin = Variable("margin")
    advantage, weight = _advantages(mu, X, y, sample_weight)
    objective, constraints = {"reward": -margin}, {"monotone": mu.is_monotone(), "normalized": mu.total == 1}
    if C is None:
        constraints["preferences"] = advantage >= margin
    elif nonnegative(C, "C") * weight.sum() >= 1:
        objective["loss"] = C * (Expression.of(weight).printed_as("weight") * positive_part(margin - advantage))
    else:
        raise DataError(f"with C = {C:g} the margin grows without limit; use C >= {1 / weight.sum():g}")
    # Many dense rows without slacks take a simplex method many pivots.
    solver = "newton" if C is None and (len(weight) >= 10 * mu.m or (k or 0) > 2) else None
    return Model(minimize=objective, subject_to=constraints, name="preference_margin", task="ranking", solver=solver)


def preference_variance(
    X: Matrix, y: Matrix, *, k: int | None = 2, margin: float = 0.01, sample_weight: Matrix = None
) -> Model:
    """The capacity nearest the arithmetic mean, in normalised variance, with which each preference wins by `margin`."""
    mu = CapacityVariable("mu", criteria=X, k=k)
    advantage, _ = _advantages(mu, X, y, sample_weight)
    return Model(
        minimize={"variance": mu.variance()},
        subject_to={
            "monotone": mu.is_monotone(),
            "normalized": mu.total == 1,
            "preferences": advantage >= nonnegative(margin, "margin"),
        },
        name="preference_variance",
        task="ranking",
    )


def _advantages(mu: CapacityVariable, X: Matrix, y: Matrix, sample_weight: Matrix) -> tuple[Expression, Vector]:
    """C_μ(better) − C_μ(worse) and the weight, for each pair that has weight."""
    points = table(X)[0]
    weight = row_weights(sample_weight, len(y) if np.ndim(y) == 2 else len(points))
    better, worse = preferred_pairs(y, len(points), weight)
    weight = weight if np.ndim(y) == 2 else weight[better] * weight[worse]
    kept = weight > 0
    weight = weight[kept]
    ends, signs = np.empty(2 * len(weight), dtype=np.int64), np.ones(2 * len(weight))
    ends[::2], ends[1::2], signs[1::2] = better[kept], worse[kept], -1.0
    used = np.bincount(ends).nonzero()[0]
    places = np.empty(len(points), dtype=np.int32)
    places[used] = np.arange(len(used))
    shape = len(weight), len(used)
    differences = compressed(sparse.csr_array, signs, places[ends], np.arange(0, len(ends) + 1, 2), shape)
    return mu.choquet(points.take(used, axis=0)).mapped(differences, _ADVANTAGE), weight
