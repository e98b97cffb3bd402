"""`SignomialRegressor`."""

import math
import warnings
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError, FitWarning
from choquet_opt.estimators import signomial_exponents
from choquet_opt.estimators.rows import Rows, checked_weights
from choquet_opt.estimators.signomial_estimator import SignomialEstimator
from choquet_opt.estimators.signomial_path import Choices, Target
from choquet_opt.estimators.signomial_problem import Exponents
from choquet_opt.estimators.signomial_units import rounded
from choquet_opt.estimators.tables import target_series
from choquet_opt.formulations.signomial_regression import sc0_regression, sscr_regression
from choquet_opt.modeling.inputs import targets


@dataclass(eq=False, repr=False)
class SignomialRegressor(RegressorMixin, SignomialEstimator):
    """Predicts a short signomial of raw data.

    Args:
        penalty: "l0", the default, finds short laws. "l1" gives a longer sum.
        loss: "absolute", or "relative", which divides each error by |y| and suits a target that spans decades.
        formulation: By default `sscr_regression` or `sc0_regression`. Your own gets y divided by its spread.

    The other parameters and attributes are those of `SignomialClassifier`. `signomial_` equals `predict`, and the
    `score` in `front_` is R².
    """

    penalty: str = "l0"
    _: KW_ONLY
    loss: str = "absolute"

    _BUILT_IN = MappingProxyType({"l1": sscr_regression, "l0": sc0_regression})
    _EXPONENTS = signomial_exponents.LAWS
    _BIG_M = 100.0

    def predict(self, X: Any) -> Vector:
        return self._outputs(X)[:, 0]

    def _loss_unit(self, scale: float) -> float:
        return 1.0 if self.loss == "relative" else scale

    def _options(self) -> dict[str, Any]:
        return super()._options() | ({"relative": True} if self.loss == "relative" else {})

    def _rows(
        self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any]
    ) -> tuple[Rows, Target, float, float]:
        if self.loss not in ("absolute", "relative"):
            raise DataError(f'loss must be "absolute" or "relative", got {self.loss!r}')
        values, weights = targets(target_series(self, y, len(X))), checked_weights(sample_weight, len(X))
        relative, used = self.loss == "relative", weights > 0
        if relative and (zeros := np.flatnonzero(used & (values == 0))).size:
            raise DataError(f'y is 0 at position {zeros[0]}, where a relative error is undefined; use loss="absolute"')
        values = values[used]
        centre = _median(values, weights[used])
        distances = np.abs(values if relative else values - centre)
        if not relative:
            _warn_of_outliers(values, distances * weights[used])
        scale = _median(distances, weights[used] * (distances > 0)) if distances.any() else abs(centre) or 1.0
        offset = centre if self.fit_intercept and self.formulation is None and not relative else 0.0
        rows = Rows.of(X, rounded((values - offset) / scale), weights, extras, classes=False)
        return rows, _Errors(relative, float(rounded(-offset / scale))), scale, offset


@dataclass(frozen=True)
class _Errors:
    relative: bool
    zero: float
    """Where a target of 0 lies among the scaled ones."""

    def parts(self, rows: Rows) -> list[Rows]:
        return [rows]

    def losses(self, outputs: Matrix, rows: Rows) -> Vector:
        return np.abs(outputs[:, 0] - rows.y) / (np.abs(rows.y) if self.relative else 1.0)

    def score(self, outputs: Matrix, rows: Rows) -> float:
        spread = rows.weights @ (rows.y - np.average(rows.y, weights=rows.weights)) ** 2
        return float(1 - rows.weights @ (outputs[:, 0] - rows.y) ** 2 / spread) if spread else np.nan

    def constant(self, part: Rows) -> float:
        return _median(part.y, part.weights / np.abs(part.y) if self.relative else part.weights)

    def price(self, loss: float, count: float) -> float:
        """Under Laplace noise, loss / mean loss is a log-likelihood, and this is about the charge of BIC.

        On a handful of rows it is less, or no term could pay for itself.
        """
        return min(0.65 * math.log1p(count), count / 12) * max(loss, 1e-6)

    def exponent_choices(self, rows: Rows) -> Choices:
        nested = signomial_exponents.nested(rows.X)
        rivals: list[Exponents] = [signomial_exponents.PLAIN] if np.max(nested[0].d_min) > -1 else []
        if signomial_exponents.has_a_power_law(self.zero, rows):
            rivals.append(partial(signomial_exponents.around_power_law, self.zero))
        return Choices(signomial_exponents.cautious(rows.X), nested, rivals)


def _warn_of_outliers(values: Vector, losses: Vector) -> None:
    """A term must save a share of the loss, which none can if a stray 999999 makes up nearly all of it."""
    few = np.sort(losses)[-max(1, len(losses) // 100) :].sum()
    if np.count_nonzero(losses) >= 20 and few > 0.9 * losses.sum():
        message = (
            f"a few targets such as {values[losses.argmax()]:g} outweigh the others, so the formula may miss terms. "
            'Correct them if they are errors, and otherwise pass loss="relative".'
        )
        warnings.warn(message, FitWarning, stacklevel=5)


def _median(values: Vector, weights: Vector) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))
