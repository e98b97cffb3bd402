"""The Choquet estimators' own formulations: a free threshold or intercept, and a ridge towards an additive capacity."""

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.functionals import Interactions
from choquet_opt.capacity.inputs import ranks
from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.formulations.choquet_regression import choquet_regression
from choquet_opt.formulations.choquistic import choquistic
from choquet_opt.formulations.ordinal_choquistic import ordinal_choquistic
from choquet_opt.modeling import Model, sum_squares
from choquet_opt.modeling.inputs import nonnegative, row_weights, table, targets

INTERACTION_COST = 5.0
MEAN_INTERACTION_COST = 0.4
WIDEST_ALLOWANCE = 3.0
MAX_INDICES = 512


def shrunk_choquistic(
    X: Matrix, y: Matrix, *, k: int | None = 2, alpha: float = 0.1, sample_weight: Matrix = None
) -> Model:
    """`choquistic`, or `ordinal_choquistic` for more than two classes, with no bounds on β.

    The penalty is alpha·γ²·(Σ (φ / a)² + Σ (5·(J − J̄)² + 0.4·J̄²)). Here φ is a Shapley value and a its column's
    allowance (see `allowances`). J is an interaction, of any order up to k, over the geometric mean of its columns'
    allowances, and J̄ the mean of J's order: criteria that all complement, or all replace, one another cost little.
    Past 512 indices the penalty is alpha·γ² / m, which keeps the capacity sparse. A constant column has no importance.
    """
    rank = ranks(y, len(X))
    likelihood = choquistic if rank.max() == 1 else ordinal_choquistic
    return _shrunk(
        likelihood(X, rank, k=k, sample_weight=sample_weight).drop("threshold"), X, rank, sample_weight, alpha
    )


def shrunk_choquet_regression(
    X: Matrix,
    y: Matrix,
    *,
    k: int | None = 2,
    alpha: float = 0.001,
    loss: str = "squared",
    level: float = 0.5,
    sample_weight: Matrix = None,
) -> Model:
    """`choquet_regression` with a scale and an intercept, and the penalty of `shrunk_choquistic`."""
    model = choquet_regression(
        X, y, k=k, loss=loss, level=level, fit_scale=True, fit_intercept=True, sample_weight=sample_weight
    )
    return _shrunk(model, X, y, sample_weight, alpha)


def allowances(X: Matrix, y: Vector, weights: Vector) -> Vector:
    """How much importance the penalty allows each column: more if that column alone tells much about y.

    It is proportional to (ρ² + 0.003)^¼ / (v·(1 − ρ²) + 0.005). Here ρ is the correlation with y, or 0 if negative, and
    v the variance, or 0.05 if less, so that rare indicators gain little. It is kept within a factor of 3 of the mean,
    which is 1, so that enough rows outweigh it even for a column that matters only beside others.
    """
    shares = weights / weights.sum()
    varying = np.ptp(X[weights > 0], axis=0) > 0
    X, y = X - shares @ X, y - shares @ y
    variances = shares @ X**2
    explained = np.maximum((shares * y) @ X, 0) ** 2 / np.maximum(variances * (shares @ y**2), 1e-300)
    raw = (explained + 0.003) ** 0.25 / (np.maximum(variances, 0.05) * (1 - explained) + 0.005)
    return np.clip(raw / (raw[varying] if varying.any() else raw).mean(), 1 / WIDEST_ALLOWANCE, WIDEST_ALLOWANCE)


def interaction_costs(members: Matrix, allowed: Vector) -> Matrix:
    """The matrix R that makes ‖R · interactions‖² their penalty. `members` has a 0/1 row for each one's coalition."""
    sizes = members.sum(axis=1)
    alike = sizes[:, None] == sizes
    means = alike / alike.sum(axis=0)
    root = INTERACTION_COST**0.5 * (np.eye(len(sizes)) - means) + MEAN_INTERACTION_COST**0.5 * means
    return root / np.exp(members @ np.log(allowed) / sizes)


def _shrunk(model: Model, X: Matrix, y: np.ndarray, sample_weight: Matrix, alpha: float) -> Model:
    mu, gamma, X = model["mu"], model["gamma"], table(X)[0]
    constant = np.flatnonzero(np.ptp(X, axis=0) == 0)
    if 0 < len(constant) < mu.m:
        others = np.setdiff1d(np.arange(mu.m), constant)
        # μ(A) = μ(A ∖ constant) for every A; the Shapley values say so, but a large full capacity cannot afford them.
        large = mu.k > 2 and sets.count_subsets(mu.m, range(1, mu.k + 1)) > MAX_INDICES
        model = model.add(unused=mu(others.tolist()) == 1 if large else mu.shapley()[constant] == 0)
    if not nonnegative(alpha, "alpha"):
        return model.drop("penalty")
    if mu.k > 1 and sets.count_subsets(mu.m, range(1, mu.k + 1)) > MAX_INDICES:
        return model.replace(penalty=alpha / mu.m * sum_squares(gamma))
    allowed = allowances(X, targets(y, len(X)), row_weights(sample_weight, len(X)))
    penalty = sum_squares(gamma * mu.shapley() / allowed)
    if mu.k > 1:
        coalitions = sets.all_subsets(mu.m, range(2, mu.k + 1))
        interactions = mu.measure(Interactions(mu.m, "shapley", coalitions), f"{mu.name}.interactions")
        penalty += sum_squares(gamma * (interaction_costs(sets.members_of(coalitions, mu.m), allowed) @ interactions))
    return model.replace(penalty=alpha * penalty)
