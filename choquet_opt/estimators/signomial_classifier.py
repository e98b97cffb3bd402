"""`SignomialClassifier`."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.estimators.base import labels_from_dict, labels_to_dict
from choquet_opt.estimators.labels import Labels
from choquet_opt.estimators.rows import Rows, checked_weights
from choquet_opt.estimators.signomial_estimator import SignomialEstimator
from choquet_opt.estimators.signomial_path import Target
from choquet_opt.estimators.tables import target_series
from choquet_opt.formulations.sc0 import sc0
from choquet_opt.formulations.sscr import sscr
from choquet_opt.signomial import ExponentSet


@dataclass(eq=False, repr=False, kw_only=True)
class SignomialClassifier(ClassifierMixin, SignomialEstimator):
    """Classifies raw data by the sign of a short signomial; with more classes, by the largest of one per class.

    Args:
        penalty: "l1" penalises the weights (`sscr`), and "l0" the number of terms (`sc0`).
        C: The weight of the loss, or "auto" to cross-validate along a path.
        max_terms: The most terms in each signomial. By default, any number for "l1", and 10 for "l0".
        exponents: An `ExponentSet`, or an array with one term per row and a column for each of `encode(X)`.
        positive: Keep every term's weight nonnegative.
        fit_intercept: Whether the signomial has a constant.
        class_weight: A mapping from label to weight, or "balanced".
        formulation: A function `(X, y, **parameters) -> Model`. It gets a scaled DataFrame, and y as 0 and 1.
        formulation_params: Further arguments for the formulation, built in or not, such as `big_m`.
        cv: A number of folds, a list of splits, or a scikit-learn splitter, which gets `fit(..., groups=)`.
        solver, pricer, tol: As in `Model.solve`.
        time_limit: Seconds for the whole fit.
        random_state: For the folds, and the seed of each solve.

    Attributes:
        signomial_: Equals `decision_function`. For more than two classes, a dict by label, as are the next two.
        model_, result_: The final `Model` and its `Result`, on the scaled data.
        classes_, C_, n_terms_: The sorted labels, and what was chosen.
        front_: Cross-validated accuracy (`score`) by number of terms. `with_terms(n)` takes an entry.
    """

    class_weight: Any = None

    _BUILT_IN = MappingProxyType({"l1": sscr, "l0": sc0})
    _EXPONENTS = ExponentSet()
    _BIG_M = 1.25

    def decision_function(self, X: Any) -> Matrix:
        """For two classes, the signomial, which is positive for `classes_[1]`; for more, a column for each class."""
        outputs = self._outputs(X)
        return outputs[:, 0] if outputs.shape[1] == 1 else outputs

    def predict(self, X: Any) -> np.ndarray:
        codes = _decided(self._outputs(X))
        return self.classes_[codes]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"classes": labels_to_dict(self.classes_)}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        estimator = super().from_dict(data)
        estimator.classes_ = labels_from_dict(data["classes"])
        return estimator

    def _rows(
        self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any]
    ) -> tuple[Rows, Target, float, float]:
        labels = Labels.of(target_series(self, y, len(X)))
        weights = labels.weights(self.class_weight, checked_weights(sample_weight, len(X)))
        labels = labels.among(weights > 0)
        self.classes_ = labels.classes
        return Rows.of(X, labels.codes, weights, extras, classes=True), _OneAgainstRest(len(self.classes_)), 1.0, 0.0

    def _one_or_each(self, values: list[Any]) -> Any:
        return values[0] if len(values) == 1 else dict(zip(self.classes_.tolist(), values, strict=True))


@dataclass(frozen=True)
class _OneAgainstRest:
    n_classes: int

    def parts(self, rows: Rows) -> list[Rows]:
        if self.n_classes == 2:
            return [rows]
        return [replace(rows, y=(rows.y == code).astype(int)) for code in range(self.n_classes)]

    def losses(self, outputs: Matrix, rows: Rows) -> Vector:
        signs = np.column_stack([2 * part.y - 1 for part in self.parts(rows)])
        return np.maximum(1 - signs * outputs, 0).mean(axis=1)

    def score(self, outputs: Matrix, rows: Rows) -> float:
        return float(np.average(_decided(outputs) == rows.y, weights=rows.weights))

    def constant(self, part: Rows) -> float:
        return 1.0 if np.average(part.y, weights=part.weights) > 0.5 else -1.0

    def noise(self, losses: Vector, weights: Vector) -> float:
        return float(np.average(losses, weights=weights))

    def price(self, loss: float, count: float) -> float:
        return 0.1

    def exponent_choices(self, rows: Rows) -> None:
        return None


def _decided(outputs: Matrix) -> Indices:
    return (outputs[:, 0] > 0).astype(int) if outputs.shape[1] == 1 else outputs.argmax(axis=1)
