"""What the two Choquet estimators share."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from choquet_opt.capacity import Capacity
from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.estimators.base import Estimator
from choquet_opt.estimators.bootstrap import Intervals, intervals
from choquet_opt.estimators.columns import Column, read_columns
from choquet_opt.estimators.directions import declared_columns
from choquet_opt.estimators.fitting import Fitting
from choquet_opt.estimators.rows import Rows
from choquet_opt.estimators.scaling import ScalePlan, scaled
from choquet_opt.estimators.score import Score, capacity_of
from choquet_opt.estimators.solving import Formulation, Solving
from choquet_opt.estimators.tables import prediction_table, training_table
from choquet_opt.estimators.tasks import Task
from choquet_opt.estimators.utility import GAP_CURE, Utility

MAX_COLUMNS = 2000
BOOTSTRAP_SHRINKAGE = 1 / 16
BASELINE = "(baseline)"


@dataclass(eq=False, repr=False)
class ChoquetEstimator(Estimator):
    """Scales each column to [0, 1], and scores a row by γ times their Choquet integral, plus an offset."""

    k: Any = "auto"
    alpha: Any = "auto"
    _: KW_ONLY
    directions: Any = None
    scales: str = "learned"
    missing: str = "error"
    cv: Any = 5

    def _fit(self, X: Any, y: Any, sample_weight: Any, extras: Mapping[str, Any], solving: Solving) -> None:
        table = training_table(self, X)
        if table.shape[1] > MAX_COLUMNS:
            raise SizeError(f"X has {table.shape[1]:,} columns, and the limit is {MAX_COLUMNS:,}; select some first")
        plan = ScalePlan(*declared_columns(table, self.directions), self.scales, self.missing, self._task())
        numbers = read_columns(plan.columns, table, GAP_CURE if self.missing == "error" else None)
        if (empty := np.flatnonzero(np.isnan(numbers).all(axis=0))).size:
            raise DataError(f"column {table.columns[empty[0]]!r} has no values at all; leave it out")
        rows = self._weighed(self._rows(numbers, y, sample_weight, extras, plan))
        fit = Fitting(plan, self._custom(), self.k, self.alpha, solving).run(rows, self.cv)

        self.model_, self.result_, self.cv_results_ = fit.result.model, fit.result, fit.tried
        self.k_, self.alpha_ = capacity_of(self.model_).k, None if fit.alpha is None else float(fit.alpha)
        self.scales_ = {utility.column.name: utility for utility in fit.utilities}
        self._score = self._in_target_units(fit.score)

    @property
    def capacity_(self) -> Capacity:
        """The fitted capacity, on the utilities that `utilities(X)` gives."""
        check_is_fitted(self)
        return self._score.capacity

    @property
    def gamma_(self) -> float:
        """The score of the best possible row minus that of the worst; 0 if the data carry no signal."""
        check_is_fitted(self)
        return self._score.gamma

    @property
    def directions_(self) -> dict[str, str]:
        """By column: "rising", "falling", "middle" or "unordered"."""
        check_is_fitted(self)
        return {name: utility.direction for name, utility in self.scales_.items()}

    @property
    def feature_importances_(self) -> Vector:
        """The Shapley values."""
        return self.capacity_.shapley().to_numpy()

    def utilities(self, X: Any) -> pd.DataFrame:
        """Each value on its column's scale, from 0 (worst) to 1 (best)."""
        return pd.DataFrame(self._utilities(X), X.index if isinstance(X, pd.DataFrame) else None, list(self.scales_))

    def explain(self, X: Any) -> pd.DataFrame:
        """Each row's `predict_score`, split into what each column adds over its worst value, and a baseline."""
        utilities = self.utilities(X)
        parts = self.gamma_ * self.capacity_.contributions(utilities.to_numpy()).to_numpy()
        baseline = np.full(len(parts), self._score.offsets[0])
        return pd.DataFrame(np.column_stack([parts, baseline]), utilities.index, [*utilities.columns, BASELINE])

    def predict_score(self, X: Any) -> Vector:
        """The regressor's prediction, or the classifier's log-odds of a class above the lowest."""
        return self._scores(X)[:, 0]

    def bootstrap(
        self, X: Any, y: Any, sample_weight: Any = None, *, resamples: int = 200, level: float = 0.95, **extras: Any
    ) -> Intervals:
        """Intervals for the Shapley values and pair interactions, given the data that `fit` was given.

        Each resample learns its own scales and capacity, with the fitted directions. What cross-validation chose serves
        prediction and would pull the intervals towards 0, so an automatic alpha and the scales' ridge are divided by
        16, and an automatic k is at least 2. An interval spans the percentile and basic intervals and the estimate.
        """
        numbers = self._numbers(X)
        plan = ScalePlan(self._columns(), list(self.directions_.values()), self.scales, self.missing, self._task())
        custom = self._custom()
        chosen = isinstance(self.k, str) and (custom is None or (custom.names("k") and "k" not in custom.fixed))
        k = max(self.k_, 2) if chosen else self.k
        tuned = isinstance(self.alpha, str) and (custom is None or "alpha" not in custom.fixed)
        alpha = self.alpha_ * BOOTSTRAP_SHRINKAGE if tuned and self.alpha_ is not None else self.alpha
        fitting = Fitting(replace(plan, shrinkage=BOOTSTRAP_SHRINKAGE), custom, k, alpha, Solving.of(self))
        rows = self._weighed(self._rows(numbers, y, sample_weight, extras, None))
        return intervals(fitting, rows, self.capacity_, resamples, level)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {
            "k": self.k_,
            "alpha": self.alpha_,
            "scales": [utility.to_dict() for utility in self.scales_.values()],
            "score": self._score.to_dict(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        estimator = super().from_dict(data)
        estimator.k_, estimator.alpha_ = data["k"], data["alpha"]
        estimator.scales_ = {scale["column"]["name"]: Utility.from_dict(scale) for scale in data["scales"]}
        estimator._score = Score.from_dict(data["score"])
        return estimator

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_score")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self.missing != "error"
        return tags

    @abstractmethod
    def _task(self) -> Task: ...

    @abstractmethod
    def _rows(self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any], plan: ScalePlan | None) -> Rows:
        """With a plan, learn how y is coded; without, code it as the fit did."""

    def _in_target_units(self, score: Score) -> Score:
        return score

    def _custom(self) -> Formulation | None:
        if self.formulation is None and self.formulation_params:
            raise DataError("formulation_params needs a formulation; k and alpha are parameters of the estimator")
        return None if self.formulation is None else Formulation(self.formulation, self.formulation_params)

    def _weighed(self, rows: Rows) -> Rows:
        """The automatic penalty reads weights as counts, so weights that average less than 1 are scaled up."""
        automatic = self.formulation is None and isinstance(self.alpha, str)
        return replace(rows, weights=rows.weights / min(1.0, rows.weights.mean())) if automatic else rows

    def _columns(self) -> Sequence[Column]:
        return [utility.column for utility in self.scales_.values()]

    def _numbers(self, X: Any) -> Matrix:
        check_is_fitted(self)
        strict = any(utility.missing is None for utility in self.scales_.values())
        return read_columns(self._columns(), prediction_table(self, X), GAP_CURE if strict else None)

    def _utilities(self, X: Any) -> Matrix:
        numbers = self._numbers(X)
        return scaled(list(self.scales_.values()), numbers)

    def _scores(self, X: Any) -> Matrix:
        utilities = self._utilities(X)
        return self._score(utilities)
