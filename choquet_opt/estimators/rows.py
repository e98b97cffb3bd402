"""Training rows, with the weights and extras that follow them into every fold and resample."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.modeling.inputs import row_weights

Split = tuple[Indices, Indices]


@dataclass(frozen=True, eq=False)
class Rows:
    """Numbers `X`, targets `y`, positive `weights`, and per-row `extras` by name.

    With `classes`, y holds class numbers 0, 1, ... `origin` gives each row's position in the caller's table.
    """

    X: Matrix
    y: np.ndarray
    weights: Vector
    classes: bool
    origin: Indices
    extras: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, X: Matrix, y: np.ndarray, weights: Vector, extras: Mapping[str, Any], *, classes: bool) -> "Rows":
        """Without the rows of weight zero. `y` covers only the others, as `Labels.among` gives it."""
        for name, values in extras.items():
            if isinstance(values, str | Mapping) or np.shape(values)[:1] != (len(X),):
                raise DataError(
                    f"{name} must have one entry for each of the {len(X)} rows of X. "
                    "A setting of the formulation goes in formulation_params."
                )
        used = np.flatnonzero(weights)
        return cls(X[used], y, weights[used], classes, used, _take(extras, used))

    def __len__(self) -> int:
        return len(self.y)

    def take(self, chosen: Indices) -> "Rows":
        extras = _take(self.extras, chosen)
        return Rows(self.X[chosen], self.y[chosen], self.weights[chosen], self.classes, self.origin[chosen], extras)

    def merged(self) -> "Rows":
        """Equal rows as one with their summed weight, in an order that depends on their values alone. No extras."""
        keys = np.ascontiguousarray(np.column_stack([self.y, self.X]) + 0.0)
        _, first, inverse = np.unique(keys.view(f"V{keys.shape[1] * 8}").ravel(), True, True)
        return replace(self.take(first), weights=np.bincount(inverse, self.weights).astype(float), extras={})

    def strata(self) -> list[Indices]:
        """The rows of each class, or all of them."""
        return (
            [np.flatnonzero(self.y == label) for label in np.unique(self.y)] if self.classes else [np.arange(len(self))]
        )

    def sample(self, limit: int, rng: np.random.Generator) -> "Rows":
        """At most `limit` rows. Rare classes are kept whole, and weights grow so that each class keeps its total."""
        if len(self) <= limit:
            return self
        strata = self.strata()
        chosen = [rng.permutation(rows)[: max(1, limit // len(strata))] for rows in strata]
        factors = [
            self.weights[rows].sum() / self.weights[kept].sum() for rows, kept in zip(strata, chosen, strict=True)
        ]
        sample = self.take(np.concatenate(chosen))
        return replace(sample, weights=sample.weights * np.repeat(factors, [len(kept) for kept in chosen]))

    def resample(self, rng: np.random.Generator) -> "Rows":
        """A bootstrap sample, drawn within each class."""
        return self.take(np.concatenate([rng.choice(rows, len(rows)) for rows in self.strata()]))


def checked_weights(sample_weight: Any, rows: int) -> Vector:
    """One nonnegative weight per row. A single number weighs all rows alike."""
    if sample_weight is not None:
        sample_weight = np.asarray(sample_weight)
        sample_weight = np.full(rows, sample_weight) if sample_weight.ndim == 0 else sample_weight
    return row_weights(sample_weight, rows)


def is_clearly_lower(after: Vector, before: Vector, counts: Vector, share: float) -> bool:
    """Whether held-out losses fall by more than a share of their mean, and their paired standard error."""
    gains, total = before - after, counts.sum()
    mean = counts @ gains / total
    error = np.sqrt(counts @ (gains - mean) ** 2) / total
    return bool(mean > max(error, share * (counts @ before) / total))


def folds(rows: Rows, cv: Any, rng: np.random.Generator) -> list[Split]:
    """Training and held-out positions among `rows`. A fold that could not train on every class is left out.

    A number of folds deals the rows out in the order of y, so that each fold is like the whole. A scikit-learn splitter
    is also given the extra named `groups`. Listed splits refer to the caller's table.
    """
    if isinstance(cv, Integral):
        splits = _dealt(rows, int(cv), rng)
    elif hasattr(cv, "split") and not isinstance(cv, str):
        splits = list(cv.split(rows.X, rows.y, rows.extras.get("groups")))
    elif isinstance(cv, str) or not np.iterable(cv):
        raise DataError(f"cv must be a number of folds, a scikit-learn splitter or a list of splits, got {cv!r}")
    else:
        splits = [(_among(rows, train), _among(rows, test)) for train, test in check_cv(cv).split()]
    needed = len(np.unique(rows.y)) if rows.classes else 1
    return [(train, test) for train, test in splits if len(test) and len(np.unique(rows.y[train])) >= needed]


def _dealt(rows: Rows, count: int, rng: np.random.Generator) -> list[Split]:
    if count < 2:
        raise DataError(f"cv must be at least 2 folds, got {count}")
    fold = np.empty(len(rows), dtype=int)
    fold[np.lexsort((rng.random(len(rows)), rows.y))] = np.arange(len(rows)) % count
    for members in rows.strata():
        if len(members) == 1:
            fold[members] = -1
    return [(np.flatnonzero(fold != number), np.flatnonzero(fold == number)) for number in range(count)]


def _among(rows: Rows, positions: Any) -> Indices:
    positions = np.asarray(positions)
    return np.flatnonzero(np.isin(rows.origin, np.flatnonzero(positions) if positions.dtype == bool else positions))


def _take(extras: Mapping[str, Any], chosen: Indices) -> dict[str, Any]:
    return {
        name: values.iloc[chosen].reset_index(drop=True) if hasattr(values, "iloc") else np.asarray(values)[chosen]
        for name, values in extras.items()
    }
