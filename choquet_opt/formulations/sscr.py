"""Sparse signomial classification."""

from choquet_opt.core.arrays import Matrix
from choquet_opt.modeling import Model, Variable, norm1
from choquet_opt.modeling.inputs import nonnegative, row_weights, signs
from choquet_opt.signomial import ExponentSet, SignomialVariable


def sscr(
    X: Matrix,
    y: Matrix,
    *,
    C: float = 1.0,
    exponents: ExponentSet | Matrix = ExponentSet(),
    sample_weight: Matrix = None,
    fit_intercept: bool = True,
) -> Model:
    """Minimise ‖w‖₁ + C·Σ slack subject to y·f(x) ≥ 1 − slack, over signomials f with weights w.

    X must be positive, and y hold 0 and 1. It is a linear program with one column per exponent.
    """
    f = SignomialVariable("f", features=X, exponents=exponents, fit_intercept=fit_intercept)
    score = f(X)
    slack = Variable("slack", len(score), lower=0)
    loss = slack if sample_weight is None else row_weights(sample_weight, len(score)) * slack
    return Model(
        minimize={"penalty": norm1(f.weights), "loss": nonnegative(C, "C") * loss.sum()},
        subject_to={"margin": signs(y, len(score)) * score >= 1 - slack},
        name="sscr",
    )
