"""Targets far from all the others, such as a stray 999999.

An absolute or quantile fit depends only on which side of it such a target lies. Its size would still swamp whatever is
measured against the total loss: the price of a term, a relative gap, and the margins of cross-validation.
"""

from collections.abc import Callable

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.estimators.held_warnings import held_warnings, warn

_GAP, _PULLED, _FOLLOWED = 8.0, 2.0, 1.5
"""Multiples of the farthest ordinary target's distance from the median."""
_FEW_ROWS, _FEW_SHARE = 20, 0.1
_EXPLAINED, _ROUNDING = 0.25, 1e-14


def fit_past_strays(y: Vector, weights: Vector, fit: Callable[[Vector], None], predict: Callable[[], Vector]) -> None:
    """Fit with the strays pulled in. One that the fit then comes near was no accident, and gets its value back."""
    values = pulled_in(y, weights)
    while (pulled := values != y).any():
        with held_warnings() as caught:
            fit(values)
        if not (followed := pulled & (pulled_in(y, weights, predict()) == y)).any():
            for warning in caught:
                warn(str(warning), type(warning))
            return
        values = np.where(followed, y, values)
    fit(y)


def pulled_in(y: Vector, weights: Vector, predictions: Vector | None = None) -> Vector:
    """The targets with the strays brought near the others, but for those that the predictions come near."""
    centre, distances = median(y, weights), spreads(y, weights)
    reach, sides = _ordinary_reach(distances, weights), np.sign(y - centre)
    pulled = distances > reach
    if predictions is not None:
        pulled &= sides * (predictions - centre) <= _FOLLOWED * reach
    return np.where(pulled, centre + np.copysign(_PULLED * reach, sides), y)


def warn_of_strays(y: Vector, weights: Vector, predict: Callable[[], Vector], loss: str) -> None:
    """For the squared or relative loss: a few rows stand apart, outweigh the others, and spoil the fit.

    They do not if the columns explain them, so that all rows are fitted far better than a constant fits the others.
    """
    used = weights > 0
    y, weights = y[used], weights[used]
    sizes = spreads(y, weights) if loss == "squared" else 1 / np.abs(y)
    far = (sizes > _ordinary_reach(sizes, weights)) * weights
    rest = weights - far
    if weights.sum() < _FEW_ROWS or far.sum() > _FEW_SHARE * weights.sum() or far @ sizes <= rest @ sizes:
        return
    errors = np.abs(y - [predict()[used], np.full(len(y), median(y, rest))])
    fitted, constant = errors**2 if loss == "squared" else errors * sizes
    if np.average(fitted, weights=weights) > _EXPLAINED * np.average(constant, weights=rest):
        message = f"a few targets such as {y[(far * sizes).argmax()]:g} decide a fit under the {loss} loss."
        warn(f'{message} Correct them if they are errors, or pass loss="absolute".')


def ordinary_share(y: Vector, weights: Vector) -> float:
    """The share of a constant's absolute loss that is not due to strays."""
    distances = spreads(y, weights)
    far = weights * (distances > _ordinary_reach(distances, weights))
    return float((weights - far) @ distances / (weights @ distances)) if far.any() else 1.0


def spreads(y: Vector, weights: Vector) -> Vector:
    """Distances from the median; 0 for an unused row, and for one that differs by rounding, as 0.1 + 0.2 from 0.3."""
    centre = median(y, weights)
    distances = np.abs(y - centre)
    return distances * ((weights > 0) & (distances > _ROUNDING * abs(centre)))


def median(values: Vector, weights: Vector) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _ordinary_reach(sizes: Vector, weights: Vector) -> float:
    """The size before the first wide gap in the upper half of those that are not zero."""
    if not (counted := weights * (sizes > 0)).any():
        return np.inf
    upper = np.sort(sizes[(weights > 0) & (sizes >= median(sizes, counted))])
    return float(upper[:-1][upper[1:] > _GAP * upper[:-1]].min(initial=np.inf))
