"""Signomial classification that pays for each feature it reads."""

import numpy as np

from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError
from choquet_opt.modeling import Binary, Model, Variable
from choquet_opt.modeling.inputs import nonnegative, row_weights, signs
from choquet_opt.signomial import ExponentSet, SignomialVariable


def sc0_feature_selection(
    X: Matrix,
    y: Matrix,
    *,
    exponents: ExponentSet | Matrix,
    big_m: float,
    C: float = 1.0,
    feature_cost: Matrix = 1.0,
    term_cost: float = 0.1,
    sample_weight: Matrix = None,
    fit_intercept: bool = True,
) -> Model:
    """Minimise Σ feature_cost·selected + term_cost·(number of terms) + C·Σ slack, under the constraints of `sc0`.

    A term may be used only if all of its features are selected. `feature_cost` is one number, or one per feature.
    """
    f = SignomialVariable("f", features=X, exponents=exponents, fit_intercept=fit_intercept)
    score = f(X)
    costs = [nonnegative(cost, "feature_cost") for cost in np.ravel(feature_cost).tolist()]
    if len(costs) not in (1, len(f.names)):
        raise DataError(f"feature_cost has {len(costs)} entries for {len(f.names)} features; give one, or one for each")
    used = Binary("used", like=f.weights)
    selected = Binary("selected", len(f.names))
    slack = Variable("slack", len(score), lower=0)
    loss = slack if sample_weight is None else row_weights(sample_weight, len(score)) * slack
    return Model(
        minimize={
            "features": (costs * selected).sum(),
            "penalty": nonnegative(term_cost, "term_cost") * used.sum(),
            "loss": nonnegative(C, "C") * loss.sum(),
        },
        subject_to={
            "margin": signs(y, len(score)) * score >= 1 - slack,
            "big_m": abs(f.weights) <= nonnegative(big_m, "big_m") * used,
            **{f"needs_{name}": f.uses(name) * used <= selected[i] for i, name in enumerate(f.names)},
        },
        name="sc0_feature_selection",
        solver="search",
    )
