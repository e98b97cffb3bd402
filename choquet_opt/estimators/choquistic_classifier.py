"""`ChoquisticClassifier`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.base import labels_from_dict, labels_to_dict
from choquet_opt.estimators.choquet_estimator import ChoquetEstimator
from choquet_opt.estimators.directions import rank_features
from choquet_opt.estimators.held_warnings import warn
from choquet_opt.estimators.labels import Labels
from choquet_opt.estimators.rows import Rows, checked_weights
from choquet_opt.estimators.scaling import ScalePlan
from choquet_opt.estimators.tables import listed, target_series
from choquet_opt.estimators.tasks import Classification, log_probabilities


@dataclass(eq=False, repr=False, kw_only=True)
class ChoquisticClassifier(ClassifierMixin, ChoquetEstimator):
    """Choquistic regression on raw data, for two or more ordered classes.

    P(class above c | x) = sigmoid(γ·C_μ(u(x)) − threshold c), where u maps each column to [0, 1].

    Args:
        k: The largest number of criteria that interact; `None` for all; "auto" to cross-validate.
        alpha: The formulation's penalty, or "auto" to cross-validate.
        directions: By column name: "rising", "falling", "middle", "unordered", or its levels from worst to best.
            Columns left out are detected. One word applies to all columns.
        scales: "learned" (monotone and piecewise linear), "quantile" or "minmax".
        missing: "error", "worst" or "learned".
        classes: The labels from lowest to highest. Needed for text labels, whose order is otherwise learned.
        class_weight: A mapping from label to weight, or "balanced".
        formulation: A function `(X, y, **parameters) -> Model`; by default `shrunk_choquistic`. It gets a DataFrame
            of utilities, and classes numbered from 0.
        formulation_params: Further arguments for it.
        cv: A number of folds, a scikit-learn splitter, or a list of splits.
        solver, pricer, tol: As in `Model.solve`, for the formulation.
        time_limit: Seconds for the whole fit.
        random_state: For the folds, and the seed of each solve.

    Attributes:
        capacity_, gamma_, thresholds_, scales_, directions_: The fitted model.
        classes_: The labels, sorted as scikit-learn expects; `predict_proba` follows them.
        class_order_: The labels from lowest to highest.
        k_, alpha_, cv_results_: What was chosen, and what was tried.
        model_, result_: The final `Model` and its `Result`.
    """

    classes: Any = None
    class_weight: Any = None

    @property
    def class_order_(self) -> np.ndarray:
        return self.classes_[self._order]

    @property
    def thresholds_(self) -> Vector:
        """The values of γ·C at which the odds of passing each boundary between classes are even."""
        return -self._score.offsets

    def predict_log_proba(self, X: Any) -> Matrix:
        return log_probabilities(self._scores(X))[:, np.argsort(self._order)]

    def predict_proba(self, X: Any) -> Matrix:
        """One column for each of `classes_`."""
        return np.exp(self.predict_log_proba(X))

    def decision_function(self, X: Any) -> Matrix:
        """For two classes, the log-odds of `classes_[1]`; for more, each class's log-probability."""
        scores = self._scores(X)
        if len(self.classes_) > 2:
            return log_probabilities(scores)[:, np.argsort(self._order)]
        return scores[:, 0] if self._order[1] == 1 else -scores[:, 0]

    def predict(self, X: Any) -> np.ndarray:
        """The most probable class."""
        decision = self.decision_function(X)
        return self.classes_[(decision > 0).astype(int) if decision.ndim == 1 else decision.argmax(axis=1)]

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"classes": labels_to_dict(self.classes_), "order": self._order.tolist()}

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        estimator = super().from_dict(data)
        estimator.classes_, estimator._order = labels_from_dict(data["classes"]), np.array(data["order"], dtype=int)
        return estimator

    def _task(self) -> Classification:
        return Classification()

    def _rows(self, X: Matrix, y: Any, sample_weight: Any, extras: Mapping[str, Any], plan: ScalePlan | None) -> Rows:
        labels = Labels.of(target_series(self, y, len(X)), self.class_order_ if plan is None else self.classes)
        weights = labels.weights(self.class_weight, checked_weights(sample_weight, len(X)))
        used = weights > 0
        labels = labels.among(used)
        if plan is not None:
            labels = labels if labels.order is not None else _learn_order(labels, X[used], weights[used], plan)
            assert labels.order is not None
            self.classes_, self._order = labels.classes, labels.order
        elif len(labels.classes) < len(self.classes_):
            raise DataError(f"y must hold all of {listed(self.classes_.tolist())}; give the data that fit was given")
        return Rows.of(X, labels.ranks, weights, extras, classes=True)


def _learn_order(labels: Labels, X: Matrix, weights: Vector, plan: ScalePlan) -> Labels:
    """The order that agrees with the declared directions or, with none declared, makes the columns rise on balance."""
    blocks = rank_features(X, weights, plan.columns, plan.directions)
    declared = bool({"rising", "falling", "middle"} & set(plan.directions))
    signs: dict[str, list[int]] = {"rising": [1], "falling": [-1], "middle": [0, -1], "auto": [0 if declared else 1]}
    leanings = [np.zeros(block.shape[1]) for block in blocks]
    for leaning, direction in zip(leanings, plan.directions, strict=True):
        leaning[: len(signs.get(direction, []))] = signs.get(direction, [])
    labels = labels.ordered_by(np.hstack(blocks), weights, np.concatenate(leanings))
    warn(
        f"the labels have no stated order, so it was learned: {listed(labels.classes[labels.order].tolist())}, "
        "from lowest to highest. Pass classes=[...] to state it."
    )
    return labels
