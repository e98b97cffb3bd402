"""Choquistic regression with penalties on interactions."""

from choquet_opt.core.arrays import Matrix
from choquet_opt.formulations.choquistic import choquistic
from choquet_opt.modeling import Model, norm1, sum_squares
from choquet_opt.modeling.inputs import nonnegative


def sparse_choquistic(
    X: Matrix,
    y: Matrix,
    *,
    k: int | None = 2,
    alpha: float = 0.01,
    l1: float = 1.0,
    ridge: float = 0.0,
    sample_weight: Matrix = None,
) -> Model:
    """`choquistic` plus l1·‖γ·m‖₁ + ridge·‖γ·m‖₂², with m the Möbius masses of two or more criteria.

    The first penalty sets masses to zero, and the second pulls μ towards an additive capacity.
    """
    model = choquistic(X, y, k=k, alpha=alpha, sample_weight=sample_weight)
    l1, ridge, mu = nonnegative(l1, "l1"), nonnegative(ridge, "ridge"), model["mu"]
    parts = dict(model.objective)
    if mu.k > 1:
        masses = model["gamma"] * mu.moebius(min_size=2)
        parts |= {"l1": l1 * norm1(masses)} if l1 else {}
        parts |= {"ridge": ridge * sum_squares(masses)} if ridge else {}
    return Model(minimize=parts, subject_to=model.constraints, name="sparse_choquistic")
