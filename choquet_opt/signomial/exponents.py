"""The exponents that a signomial's terms may have, as users state them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np

from choquet_opt.core.arguments import floats, require_count
from choquet_opt.core.errors import DataError, SizeError
from choquet_opt.signomial.grid import ExponentGrid

MAX_STEPS = 1e12
MAX_FEATURES = 20_000


@dataclass(frozen=True)
class ExponentSet:
    """D = {d ≠ 0 : d_min ≤ d ≤ d_max, ‖d‖₁ ≤ S, T·d integer, at most `max_features` entries nonzero}.

    A bound is one number or one for each feature, and may exclude 0. The set takes its dimension from the data:
    `over(m)` gives it for m features, to count, list or search.
    """

    d_min: float | Sequence[float] = -1
    d_max: float | Sequence[float] = 1
    S: float = 1
    T: float = 100
    max_features: int | None = None

    def __post_init__(self) -> None:
        for name in ("d_min", "d_max"):
            object.__setattr__(self, name, _bound(name, getattr(self, name)))
        for name in ("S", "T"):
            value = getattr(self, name)
            if not (isinstance(value, Real) and float(value) > 0 and (name == "S" or math.isfinite(value))):
                raise DataError(f"{name} of an ExponentSet must be a positive number, not {value!r}.")
        if self.max_features is not None:
            require_count("max_features", self.max_features)
        self.over(max(np.size(self.d_min), np.size(self.d_max)))

    def over(self, n_features: int) -> ExponentGrid:
        """The set for this many features. Raises `DataError` if it is empty."""
        if n_features > MAX_FEATURES:
            raise SizeError(f"X has {n_features:,} features, and the limit is {MAX_FEATURES:,}. Select some first.")
        for name in ("d_min", "d_max"):
            bound = getattr(self, name)
            if isinstance(bound, tuple) and len(bound) != n_features:
                raise DataError(
                    f"{name} has {len(bound)} entries for {n_features} features. Give one number, or one per feature."
                )
        lower, upper = np.full(n_features, self.d_min, dtype=float), np.full(n_features, self.d_max, dtype=float)
        radius = min(self.S, np.maximum(-lower, upper).clip(0).sum())
        if radius * self.T > MAX_STEPS:
            raise SizeError(f"{self} spans more than {MAX_STEPS:g} grid steps. Lower S, T or the bounds.")
        return ExponentGrid.of(lower, upper, radius, self.T, self.max_features or n_features)


def _bound(name: str, value: object) -> float | tuple[float, ...]:
    complaint = f"{name} must be a number, or a list with one number per feature, not {value!r}"
    array = floats(value, complaint)
    if array.ndim > 1 or array.size == 0 or np.isnan(array).any():
        raise DataError(complaint)
    return tuple(array.tolist()) if array.ndim else value if isinstance(value, int | float) else float(array)
