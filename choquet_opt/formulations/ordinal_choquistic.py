"""Choquistic regression for ordered classes."""

import numpy as np

from choquet_opt.capacity import CapacityVariable
from choquet_opt.capacity.inputs import ranks, require_unit_interval
from choquet_opt.core.arrays import Matrix
from choquet_opt.core.smooth import LogGap
from choquet_opt.modeling import Model, Scale, Variable, between, logistic, smooth_loss
from choquet_opt.modeling.inputs import nonnegative, row_weights


def ordinal_choquistic(
    X: Matrix, y: Matrix, *, k: int | None = 2, alpha: float = 0.01, sample_weight: Matrix = None
) -> Model:
    """Proportional odds: P(y > class c | x) = sigmoid(γ·(C_μ(x) − β_c)), with thresholds 0 ≤ β_0 ≤ β_1 ≤ … ≤ 1.

    The classes are the distinct values of y in rising order. A row's negative log-likelihood is a logistic loss for the
    threshold below its class, one for the threshold above, and −log(1 − exp(−γ·gap)) for the gap between the two.
    """
    require_unit_interval(X)
    rank, weight = ranks(y, len(X)), row_weights(sample_weight, len(X))
    top = int(rank.max())
    gamma = Scale("gamma")
    mu = CapacityVariable("mu", criteria=X, k=k, per=gamma)
    beta = Variable("beta", top, per=gamma)

    above, below = np.flatnonzero(rank > 0), np.flatnonzero(rank < top)
    rows, crossed = np.concatenate([above, below]), np.concatenate([rank[above] - 1, rank[below]])
    score = gamma * (mu.choquet(np.asarray(X)[rows]) - beta[crossed].printed_as("beta[c]"))
    loss = logistic(score, rank[rows] > crossed, None if sample_weight is None else weight[rows]).sum()
    constraints = {"monotone": mu.is_monotone(), "normalized": mu.total == 1, "threshold": between(0, beta, 1)}

    gaps = (beta[1:] - beta[:-1]).printed_as("diff(beta)") if top > 1 else None
    if gaps is not None:
        constraints["ordered"] = gaps >= 0
        class_weight = np.bincount(rank, weight)[1:-1]
        if len(seen := np.flatnonzero(class_weight)):
            loss += smooth_loss(LogGap(), gamma * gaps[seen].printed_as("diff(beta)"), class_weight[seen]).sum()
    return Model(
        minimize={"loss": loss, "penalty": nonnegative(alpha, "alpha") * gamma},
        subject_to=constraints,
        name="ordinal_choquistic",
        task="ordinal",
    )
