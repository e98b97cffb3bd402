"""`SignomialRegressor`."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from types import MappingProxyType
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.estimators import signomial_exponents
from choquet_opt.estimators.rows import Rows, checked_weights
from choquet_opt.estimators.signomial_estimator import SignomialEstimator
from choquet_opt.estimators.signomial_path import Choices, Target
from choquet_opt.estimators.signomial_problem import Exponents
from choquet_opt.estimators.signomial_units import rounded
from choquet_opt.estimators.solving import Solving
from choquet_opt.estimators.strays import fit_past_strays, median, ordinary_share, spreads, warn_of_strays
from choquet_opt.estimators.tables import target_series, training_table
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

    def _fit(self, X: Any, y: Any, sample_weight: Any, extras: Mapping[str, Any], solving: Solving) -> None:
        if self.loss not in ("absolute", "relative"):
            raise DataError(f'loss must be "absolute" or "relative", got {self.loss!r}')
        count = len(training_table(self, X))
        values, weights = targets(target_series(self, y, count)), checked_weights(sample_weight, count)
        if self.formulation is not None and solving.tol is None and (share := ordinary_share(values, weights)) < 0.5:
            # Its loss is unknown, so strays stay as they are, and the gap must be small beside the other rows' loss.
            solving = replace(solving, tol=max(0.01 * share, 1e-12))
        fit = partial(super()._fit, X, sample_weight=sample_weight, extras=extras, solving=solving)
        used = values[weights > 0]
        # Where all targets agree to three digits, so do their divisors, and the errors are better stated without them.
        self._divisor: float | None = 1.0
        if self.loss == "relative":
            if (zeros := np.flatnonzero((weights > 0) & (values == 0))).size:
                raise DataError(
                    f'y is 0 at position {zeros[0]}, where a relative error is undefined; use loss="absolute"'
                )
            self._divisor = abs(used[0]) if _is_narrow(used) and self.formulation is None else None
        if self.loss == "absolute" and self.formulation is None:
            fit_past_strays(values, weights, fit, partial(self.predict, X))
        else:
            fit(values)
        if self.loss == "relative":
            warn_of_strays(values, weights, partial(self.predict, X), "relative")

    def _loss_unit(self, scale: float) -> float:
        return 1.0 if self._divisor is None else scale / self._divisor

    def _options(self) -> dict[str, Any]:
        return super()._options() | ({"relative": True} if self._divisor is None else {})

    def _rows(
        self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any]
    ) -> tuple[Rows, Target, float, float]:
        weights = checked_weights(sample_weight, len(X))
        relative, used = self._divisor is None, weights > 0
        values = y[used]
        centre = median(values, weights[used])
        distances = np.abs(values) if relative else spreads(values, weights[used])
        scale = median(distances, weights[used] * (distances > 0)) if distances.any() else abs(centre) or 1.0
        if not relative:  # or targets that nearly tie would make all the others huge
            ninth_decile = np.quantile(distances, 0.9, weights=weights[used], method="inverted_cdf")
            scale = max(scale, float(ninth_decile) / 100)
        offset = centre if self.fit_intercept and self.formulation is None and not relative else 0.0
        scaled = (values - offset) / scale
        rows = Rows.of(X, scaled if _is_narrow(scaled) else rounded(scaled), weights, extras, classes=False)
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
        return median(part.y, part.weights / np.abs(part.y) if self.relative else part.weights)

    def noise(self, losses: Vector, weights: Vector) -> float:
        """Without the rows that are missed by far more than the rest."""
        usual = np.quantile(losses, 0.75, weights=weights, method="inverted_cdf")
        return float(np.average(losses, weights=weights * (losses <= 20 * usual) if usual > 1e-6 else weights))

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


def _is_narrow(values: Vector) -> bool:
    return bool(0 < np.ptp(values) < 1e-3 * np.abs(values).min())
