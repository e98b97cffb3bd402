"""Regression with a Choquet integral."""

from functools import partial
from typing import Any

import numpy as np

from choquet_opt.capacity import CapacityVariable
from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError
from choquet_opt.modeling import Model, Scale, Variable, absolute, quantile, squared
from choquet_opt.modeling.inputs import nonnegative, table


def choquet_regression(
    X: Matrix,
    y: Matrix,
    *,
    k: int | None = 2,
    loss: str = "squared",
    level: float = 0.5,
    fit_scale: bool = False,
    fit_intercept: bool = False,
    alpha: float = 0.0,
    sample_weight: Matrix = None,
) -> Model:
    """Minimise the summed loss of γ·C_μ(x) + intercept against y, over monotone normalised k-additive μ.

    `loss` is "squared", "absolute", or "quantile" at `level`. The columns of X share one scale. With `fit_scale`, γ ≥ 0
    is fitted at the cost alpha·γ; otherwise it is 1. Without `fit_intercept` the intercept is 0.
    """
    losses: dict[str, Any] = {"squared": squared, "absolute": absolute, "quantile": partial(quantile, level=level)}
    if loss not in losses:
        raise DataError(f"loss must be one of {', '.join(map(repr, losses))}, got {loss!r}")
    if level != 0.5 and loss != "quantile":
        raise DataError('level belongs to the quantile loss, so it needs loss="quantile"')
    if nonnegative(alpha, "alpha") and not fit_scale:
        raise DataError("alpha is the cost of the scale, so it needs fit_scale=True")
    values = table(X)[0]
    gamma = Scale("gamma") if fit_scale else None
    mu = CapacityVariable("mu", criteria=X, k=k, per=gamma)
    rules: dict[str, Any] = {"monotone": mu.is_monotone(), "normalized": mu.total == 1}
    # A normalised μ has C_μ(x) = C_μ(x − c) + c. Beside a huge level c, no solver could tell the columns apart.
    low = values.min() if abs(values.min()) > 1e4 * np.ptp(values) > 0 else 0.0
    integral = mu.choquet(values - low if low else X)
    prediction = integral if gamma is None else gamma * integral
    if low and gamma is not None:
        base, rest = Variable("base"), Variable("intercept") if fit_intercept else 0.0
        prediction += base
        rules["level"] = (base - low * gamma - rest) / abs(low) ** 0.5 == 0  # entries neither huge nor tiny
    else:
        prediction = prediction + low if low else prediction
        prediction = prediction + Variable("intercept") if fit_intercept else prediction
    penalty = {} if gamma is None else {"penalty": alpha * gamma}
    return Model(
        minimize={"loss": losses[loss](prediction, y, sample_weight), **penalty},
        subject_to=rules,
        name="choquet_regression",
        task="regression",
    )
