"""Losses and penalties. A loss has one entry per row; an objective part sums its entries."""

from typing import Any

import numpy as np

from choquet_opt.core import smooth as functions
from choquet_opt.core.errors import DataError, ModelError
from choquet_opt.core.term_data import TermData
from choquet_opt.modeling.atoms import TailMean, kink, smooth
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.inputs import nonnegative, row_weights, signs, targets
from choquet_opt.modeling.per_term import TermExpression


def _margin(score: Expression, y: Any) -> tuple[Expression, Any]:
    if y is None:
        return score, None
    labels = signs(y, score.size)
    return Expression.of(labels) * score, np.asarray(labels)


def _residual(prediction: Any, y: Any) -> Expression:
    prediction = Expression.of(prediction)
    return prediction if y is None else prediction - Expression.of(targets(y, prediction.size)).printed_as("y")


def _weighted(loss: Expression, weights: Any) -> Expression:
    return loss if weights is None else Expression.of(row_weights(weights, loss.size)).printed_as("weight") * loss


def logistic(score: Expression, y: Any = None, weights: Any = None) -> Expression:
    """log(1 + exp(−s·score)), where s = ±1 is the class in `y`. Without `y`, the score is a margin."""
    margin, labels = _margin(score, y)
    return _weighted(smooth(functions.Logistic(), margin, labels), weights)


def hinge(score: Expression, y: Any = None, weights: Any = None) -> Expression:
    """max(0, 1 − s·score)."""
    margin, _ = _margin(score, y)
    return _weighted(positive_part(1 - margin).printed_as(margin.notation.call("hinge")), weights)


def squared_hinge(score: Expression, y: Any = None, weights: Any = None) -> Expression:
    """max(0, 1 − s·score)²."""
    margin, _ = _margin(score, y)
    loss = smooth(functions.PositiveSquare(), 1 - margin)
    return _weighted(loss.printed_as(margin.notation.call("squared_hinge")), weights)


def squared(prediction: Expression, y: Any = None, weights: Any = None) -> Expression:
    """(prediction − y)². Without `y`, the prediction is a residual."""
    return _weighted(smooth(functions.Square(), _residual(prediction, y)), weights)


def absolute(prediction: Expression, y: Any = None, weights: Any = None) -> Expression:
    """|prediction − y|."""
    return _weighted(abs(_residual(prediction, y)), weights)


def epsilon_insensitive(prediction: Expression, y: Any = None, weights: Any = None, *, epsilon: float) -> Expression:
    """max(0, |prediction − y| − epsilon)."""
    residual = _residual(prediction, y)
    loss = kink(residual, 1.0, 1.0, nonnegative(epsilon, "epsilon"))
    notation = residual.notation.wrap(f"max(0, |@| - {epsilon:g})", rf"\max\left(0, |@| - {epsilon:g}\right)")
    return _weighted(loss.printed_as(notation), weights)


def huber(prediction: Expression, y: Any = None, weights: Any = None, *, delta: float = 1.0) -> Expression:
    """r² / 2 for a residual r within ±delta, and delta·(|r| − delta / 2) beyond."""
    if not 0 < delta < np.inf:
        raise DataError(f"delta must be a positive number, got {delta!r}")
    return _weighted(smooth(functions.Huber(delta), _residual(prediction, y)), weights)


def quantile(prediction: Expression, y: Any = None, weights: Any = None, *, level: float = 0.5) -> Expression:
    """The pinball loss: `level` per unit that the prediction falls short of y, and 1 − `level` per unit over."""
    if not 0 < level < 1:
        raise DataError(f"level must lie strictly between 0 and 1, got {level!r}")
    residual = _residual(prediction, y)
    loss = kink(residual, level, 1 - level)
    return _weighted(loss.printed_as(residual.notation.call(f"quantile[{level:g}]")), weights)


def smooth_loss(function: functions.SmoothFunction, argument: Expression, weights: Any = None) -> Expression:
    """Your own convex function, given by its value and two derivatives, of each entry of a margin or residual."""
    return _weighted(smooth(function, Expression.of(argument)), weights)


def positive_part(expression: Expression) -> Expression:
    """max(0, expression), elementwise."""
    return kink(expression, 0.0, 1.0).printed_as(expression.notation.wrap("max(0, @)", r"\max\left(0, @\right)"))


def cvar(losses: Expression, level: float) -> Expression:
    """Conditional value at risk: the mean of the worst 1 − `level` of the entries."""
    if not 0 <= level < 1:
        raise DataError(f"level must lie in [0, 1), got {level!r}")
    if not losses.is_convex:
        raise ModelError(f"cvar({losses}) is not convex")
    return Expression.of_leaf(TailMean(losses, 1 - level), losses.notation.call(f"cvar[{level:g}]"), losses.per)


def norm1(expression: Expression | TermExpression, cost: Any = None) -> Expression:
    """Σ cost·|entry|. On a function's weights, `cost` may depend on the term, as in `1 + f.degree`."""
    magnitudes: Any = abs(expression)
    if cost is None:
        return magnitudes.sum().printed_as(expression.notation.wrap("‖@‖₁", r"\lVert @ \rVert_1"))
    if (cost.low if isinstance(cost, TermData) else np.min(cost)) < 0:
        raise DataError("cost must be nonnegative for every entry")
    return (cost * magnitudes).sum()


def sum_squares(expression: Expression | TermExpression) -> Expression:
    """Σ entry². On a function's weights every term becomes nonzero, so the family has to be small enough to list."""
    total = smooth(functions.Square(), Expression.of(expression)).sum()
    return total.printed_as(expression.notation.wrap("‖@‖₂²", r"\lVert @ \rVert_2^2"))
