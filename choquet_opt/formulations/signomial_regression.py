"""Signomial regression with the ε-insensitive loss, penalising the weights or the number of terms."""

import numpy as np

from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError
from choquet_opt.modeling import Binary, Expression, Model, epsilon_insensitive, norm1
from choquet_opt.modeling.inputs import nonnegative, targets
from choquet_opt.signomial import ExponentSet, SignomialVariable


def sscr_regression(
    X: Matrix,
    y: Matrix,
    *,
    C: float = 1.0,
    epsilon: float = 0.0,
    relative: bool = False,
    exponents: ExponentSet | Matrix = ExponentSet(),
    sample_weight: Matrix = None,
    fit_intercept: bool = True,
) -> Model:
    """Minimise ‖w‖₁ + C·Σ max(0, |r| − epsilon), where r = f(x) − y, divided by |y| if `relative`."""
    f = SignomialVariable("f", features=X, exponents=exponents, fit_intercept=fit_intercept)
    loss = epsilon_insensitive(_residual(f(X), y, relative), weights=sample_weight, epsilon=epsilon)
    return Model(
        minimize={"penalty": norm1(f.weights), "loss": nonnegative(C, "C") * loss.sum()},
        name="sscr_regression",
        task="regression",
    )


def sc0_regression(
    X: Matrix,
    y: Matrix,
    *,
    exponents: ExponentSet | Matrix,
    big_m: float,
    C: float = 1.0,
    epsilon: float = 0.0,
    relative: bool = False,
    sample_weight: Matrix = None,
    fit_intercept: bool = True,
) -> Model:
    """Minimise the number of terms + the loss of `sscr_regression`, subject to |w| ≤ big_m."""
    f = SignomialVariable("f", features=X, exponents=exponents, fit_intercept=fit_intercept)
    used = Binary("used", like=f.weights)
    loss = epsilon_insensitive(_residual(f(X), y, relative), weights=sample_weight, epsilon=epsilon)
    return Model(
        minimize={"penalty": used.sum(), "loss": nonnegative(C, "C") * loss.sum()},
        subject_to={"big_m": abs(f.weights) <= nonnegative(big_m, "big_m") * used},
        name="sc0_regression",
        task="regression",
        solver="search",
    )


def _residual(prediction: Expression, y: Matrix, relative: bool) -> Expression:
    y = targets(y, len(prediction))
    residual = prediction - Expression.of(y).printed_as("y")
    if relative and not y.all():
        raise DataError(
            f"y is 0 at position {np.argmin(np.abs(y))}, where a relative error is undefined; use relative=False"
        )
    return residual / Expression.of(np.abs(y)).printed_as("|y|") if relative else residual
