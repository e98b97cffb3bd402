"""Class labels, and their order from lowest to highest. The alphabet never decides it."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.class_weight import compute_class_weight

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.estimators.columns import YES_NO, as_text, is_yes_no
from choquet_opt.estimators.tables import listed

WORD_SCALES = [("bad", "good"), ("fail", "pass"), ("low", "medium", "high"), ("negative", "positive"), ("-", "+")]
"""Labels whose meaning is their order, lowest first."""


@dataclass(frozen=True, eq=False)
class Labels:
    """`classes` are sorted, as scikit-learn expects; `codes` gives each row's position among them.

    `order` lists those positions from the lowest class to the highest, or is `None` if nothing says how they rank.
    """

    classes: np.ndarray
    codes: Indices
    order: Indices | None

    @classmethod
    def of(cls, y: pd.Series, declared: Any = None) -> "Labels":
        """The order comes from `declared`, an ordered Categorical, the labels' numeric values, or no before yes."""
        values = np.asarray(y)
        if values.dtype.kind in "cmM" or (values.dtype.kind == "f" and declared is None and (values % 1).any()):
            raise DataError(
                "Unknown label type: y is continuous. Use a regressor, cut y into classes, or list them in classes=."
            )
        try:
            classes, codes = np.unique(values, return_inverse=True)
        except TypeError:
            raise DataError("y mixes text with numbers; give all the labels one type") from None
        if declared is None and isinstance(y.dtype, pd.CategoricalDtype) and y.dtype.ordered:
            declared = y.dtype.categories
        return cls(classes, codes, _natural_order(classes) if declared is None else _declared_order(classes, declared))

    def weights(self, class_weight: Any, sample_weight: Vector) -> Vector:
        """Each row's own weight times that of its class."""
        if class_weight is None:
            return sample_weight
        used = sample_weight > 0
        present = np.unique(self.codes[used])
        factors = np.zeros(len(self.classes))
        factors[present] = compute_class_weight(
            class_weight,
            classes=self.classes[present],
            y=self.classes[self.codes[used]],
            sample_weight=sample_weight[used],
        )
        if not (np.isfinite(factors) & (factors >= 0)).all():
            raise DataError(f"class_weight must be finite and nonnegative, got {class_weight!r}")
        return sample_weight * factors[self.codes]

    def among(self, used: np.ndarray) -> "Labels":
        """The labels of the rows that `used` marks, which must hold at least two classes."""
        present, codes = np.unique(self.codes[used], return_inverse=True)
        if len(present) < 2:
            raise DataError(
                f"y holds only one class with any weight ({listed(self.classes[present].tolist())}); "
                "give rows of at least two classes"
            )
        order = None if self.order is None else np.searchsorted(present, self.order[np.isin(self.order, present)])
        return Labels(self.classes[present], codes, order)

    def ordered_by(self, features: Matrix, weights: Vector, leanings: Vector) -> "Labels":
        """With the classes ranked along Fisher's first discriminant.

        Its sign makes the class means rise with `features @ leanings`. The features should be standardised.
        """
        totals = np.bincount(self.codes, weights)
        means = np.column_stack([np.bincount(self.codes, weights * column) for column in features.T]) / totals[:, None]
        means -= totals @ means / totals.sum()
        covariance = (features.T * weights) @ features / totals.sum() + 0.1 * np.eye(features.shape[1])
        root = np.sqrt(totals)
        similarity = root[:, None] * (means @ np.linalg.solve(covariance, means.T)) * root
        position = np.linalg.eigh(similarity)[1][:, -1] / root
        sign = -1 if (totals * position) @ (means @ leanings) < 0 else 1
        return replace(self, order=np.argsort(sign * position, kind="stable"))

    @property
    def ranks(self) -> Indices:
        """Each row's class, counted from 0 for the lowest."""
        assert self.order is not None
        return np.argsort(self.order)[self.codes]


def _natural_order(classes: np.ndarray) -> Indices | None:
    texts = [as_text(label) for label in classes]
    words = [text.lower() for text in texts]
    if is_yes_no(texts):
        values = np.array([YES_NO[word] for word in words])
    elif scale := next((scale for scale in WORD_SCALES if set(words) <= set(scale)), None):
        values = np.array([scale.index(word) for word in words])
    else:
        values = pd.to_numeric(np.array(texts, dtype=object), errors="coerce")
    if np.isnan(values).any():
        return None
    if len(np.unique(values)) < len(values):
        raise DataError(f"y spells one class in several ways ({listed(classes.tolist())}); use one spelling for each")
    return np.argsort(values)


def _declared_order(classes: np.ndarray, declared: Any) -> Indices:
    if isinstance(declared, str | set | frozenset) or not np.iterable(declared):
        raise DataError(f"classes must list the labels from lowest to highest, got {declared!r}")
    texts = [as_text(label) for label in declared]
    if len(set(texts)) < len(texts):
        raise DataError(f"classes repeats a label: {listed(texts)}. Name each one once.")
    if unknown := [label for label in classes.tolist() if as_text(label) not in texts]:
        raise DataError(f"y holds {listed(unknown)}, which classes does not list; list every label, lowest first")
    return np.argsort([texts.index(as_text(label)) for label in classes])
