"""Targets far from all the others, such as a stray 999999.

An absolute or quantile fit depends only on which side of it such a target lies. Its size would still swamp whatever is
measured against the total loss: the price of a term, a relative gap, and the margins of cross-validation.
"""

import warnings
from collections.abc import Callable

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import FitWarning

_GAP, _PULLED, _FOLLOWED = 8.0, 2.0, 1.5
"""Multiples of the farthest ordinary target's distance from the median."""
_FEW_ROWS, _FEW_SHARE = 20, 0.1


def fit_past_strays(y: Vector, weights: Vector, fit: Callable[[Vector], None], predict: Callable[[], Vector]) -> None:
    """Fit with the strays pulled in. One that the fit then comes near was no accident, and gets its value back."""
    centre = median(y, weights)
    distances = np.abs(y - centre) * (weights > 0)
    reach, sides = _ordinary_reach(distances, weights), np.sign(y - centre)
    pulled = distances > reach
    while pulled.any():
        with warnings.catch_warnings(record=True) as caught:
            fit(np.where(pulled, centre + sides * _PULLED * reach, y))
        if not (followed := pulled & (sides * (predict() - centre) > _FOLLOWED * reach)).any():
            for warning in caught:
                warnings.warn(warning.message, stacklevel=4)
            return
        pulled &= ~followed
    fit(y)


def warn_of_strays(y: Vector, sizes: Vector, weights: Vector, loss: str) -> None:
    """For a loss that does follow the few rows whose `sizes` stand apart, and that outweigh all the others."""
    far = (sizes > _ordinary_reach(sizes, weights)) * weights
    is_few = weights.sum() >= _FEW_ROWS and far.sum() <= _FEW_SHARE * weights.sum()
    if is_few and far @ sizes > (weights - far) @ sizes:
        message = f"a few targets such as {y[(far * sizes).argmax()]:g} decide a fit under the {loss} loss."
        warnings.warn(f'{message} Correct them if they are errors, or pass loss="absolute".', FitWarning, stacklevel=4)


def ordinary_share(y: Vector, weights: Vector) -> float:
    """The share of a constant's absolute loss that is not due to strays."""
    distances = np.abs(y - median(y, weights))
    far = weights * (distances > _ordinary_reach(distances, weights))
    return float((weights - far) @ distances / (weights @ distances)) if far.any() else 1.0


def median(values: Vector, weights: Vector) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _ordinary_reach(sizes: Vector, weights: Vector) -> float:
    """The size before the first wide gap in the upper half of those that are not zero."""
    if not (counted := weights * (sizes > 0)).any():
        return np.inf
    upper = np.sort(sizes[(weights > 0) & (sizes >= median(sizes, counted))])
    return float(upper[:-1][upper[1:] > _GAP * upper[:-1]].min(initial=np.inf))
