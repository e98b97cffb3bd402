"""`ChoquetRegressor`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.estimators.choquet_estimator import ChoquetEstimator
from choquet_opt.estimators.rows import Rows, checked_weights
from choquet_opt.estimators.scaling import ScalePlan, scaled
from choquet_opt.estimators.score import Score
from choquet_opt.estimators.solving import Formulation, Solving
from choquet_opt.estimators.strays import fit_past_strays, pulled_in, warn_of_strays
from choquet_opt.estimators.tables import target_series, training_table
from choquet_opt.estimators.tasks import Regression
from choquet_opt.modeling.inputs import targets


@dataclass(eq=False, repr=False, kw_only=True)
class ChoquetRegressor(RegressorMixin, ChoquetEstimator):
    """Predicts γ·C_μ(u(x)) + intercept from raw data, where u maps each column to [0, 1].

    Args:
        loss: "squared", "absolute", or "quantile" at `level`.
        formulation: A function `(X, y, **parameters) -> Model`; by default `shrunk_choquet_regression`. Your own gets
            a DataFrame of utilities, and y mapped to [0, 1] by its least and greatest value.

    The other parameters and attributes are those of `ChoquisticClassifier`. `gamma_` and `intercept_` are in the units
    of y; `model_` and `result_` are in those of the scaled y.
    """

    loss: str = "squared"
    level: float = 0.5

    @property
    def intercept_(self) -> float:
        """The prediction for the worst possible row."""
        return float(self._score.offsets[0])

    def predict(self, X: Any) -> Vector:
        return self.predict_score(X)

    def _fit(self, X: Any, y: Any, sample_weight: Any, extras: Mapping[str, Any], solving: Solving) -> None:
        count = len(training_table(self, X))
        values, weights = targets(target_series(self, y, count)), checked_weights(sample_weight, count)
        fit = partial(super()._fit, X, sample_weight=sample_weight, extras=extras, solving=solving)
        if self._is_robust():
            fit_past_strays(values, weights, fit, partial(self.predict, X))
            return
        fit(values)
        if self.formulation is None:
            warn_of_strays(values, weights, partial(self.predict, X), "squared")

    def _is_robust(self) -> bool:
        return self.formulation is None and self.loss != "squared"

    def _task(self) -> Regression:
        return Regression(self.loss, self.level)

    def _custom(self) -> Formulation | None:
        custom = super()._custom()
        if custom is not None and self.loss != "squared":
            custom.fixed = (
                {"loss": self.loss} | ({"level": self.level} if self.loss == "quantile" else {}) | custom.fixed
            )
        return custom

    def _rows(self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any], plan: ScalePlan | None) -> Rows:
        values, weights = targets(target_series(self, y, len(X))), checked_weights(sample_weight, len(X))
        if plan is None and self._is_robust():
            values = pulled_in(values, weights, self._score(scaled(list(self.scales_.values()), X))[:, 0])
        values = values[weights > 0]
        # Solvers' tolerances assume numbers near 1, and one wild y must not shrink all the others.
        levels = [0.1, 0.9] if self.formulation is None else [0.0, 1.0]
        low, high = np.quantile(values, levels, weights=weights[weights > 0], method="inverted_cdf")
        origin, unit = float(low), float(high - low or np.ptp(values) or 1.0)
        if plan is not None:
            self._origin, self._unit = origin, unit
        return Rows.of(X, (values - origin) / unit, weights, extras, classes=False)

    def _in_target_units(self, score: Score) -> Score:
        return Score(score.capacity, self._unit * score.gamma, self._origin + self._unit * score.offsets)
