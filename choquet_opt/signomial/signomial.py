"""A finished signomial: its values, derivatives and exports."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from choquet_opt.core.arguments import floats
from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.signomial import export
from choquet_opt.signomial.points import read_points

_BLOCK_ENTRIES = 1 << 16


class Signomial:
    """f(x) = bias + Σ_t weights[t] · Π_i u_i^exponents[t, i], where u = max(x + shift, floor).

    Equal terms are merged and those of weight zero dropped. Without a shift or a floor, u = x; a floor of 0 is none.
    A DataFrame is read by column name, and an array by position. Features that no term uses may hold anything.
    """

    def __init__(
        self,
        exponents: Matrix,
        weights: Matrix,
        bias: float = 0.0,
        names: Sequence[Any] | None = None,
        shift: Matrix = 0.0,
        floor: Matrix = 0.0,
    ) -> None:
        exponents, weights = _finite("exponents", exponents), _finite("weights", weights)
        if exponents.size == 0 and exponents.ndim == 1 and names is not None:
            exponents = exponents.reshape(0, len(names))
        if exponents.ndim != 2 or weights.shape != exponents.shape[:1]:
            raise DataError(
                f"exponents of shape {exponents.shape} do not match weights of shape {weights.shape}. "
                "Give one row of exponents and one weight per term."
            )
        width = exponents.shape[1]
        self.named = names is not None
        self.names = tuple(f"x{i}" for i in range(width)) if names is None else tuple(map(str, names))
        if len(self.names) != width or len(set(self.names)) != width:
            raise DataError(f"names must be {width} different names, one per feature, not {list(self.names)}.")
        merged: dict[tuple[float, ...], float] = {}
        for term, weight in zip(exponents[weights != 0].tolist(), weights[weights != 0].tolist(), strict=True):
            merged[tuple(term)] = merged.get(tuple(term), 0.0) + weight
        self.bias = _scalar("bias", bias) + merged.pop((0.0,) * width, 0.0)
        merged = {term: weight for term, weight in merged.items() if weight}
        self.exponents: Matrix = np.array(list(merged)).reshape(len(merged), width) + 0.0
        self.weights: Vector = np.array(list(merged.values()), dtype=float)
        self.shift, self.floor = _per_feature("shift", shift, width), _per_feature("floor", floor, width)
        if np.any(self.floor < 0):
            raise DataError("floor must be positive, or 0 for none: a signomial is defined only above zero.")

    @property
    def n_terms(self) -> int:
        return len(self.weights)

    @property
    def features(self) -> tuple[str, ...]:
        """The names of the features that some term uses."""
        return tuple(name for name, used in zip(self.names, self.exponents.any(axis=0), strict=True) if used)

    def __call__(self, X: Matrix) -> Vector:
        """The value at each row, summed in log space: it is infinite only if the value itself is beyond a float."""
        X = self._read(X)
        values = np.empty(len(X))
        for rows, logs in self._log_terms(X):
            values[rows] = _sum_exp(logs, np.sign(self.weights)[:, None])[:, 0]
        return values + self.bias

    def term_values(self, X: Matrix) -> Matrix:
        """Rows by terms: each weighted term. With the bias, a row adds up to the value."""
        X = self._read(X)
        values = np.empty((len(X), self.n_terms))
        for rows, logs in self._log_terms(X):
            with np.errstate(over="ignore"):
                values[rows] = np.exp(logs) * np.sign(self.weights)
        return values

    def gradient(self, X: Matrix) -> Matrix:
        """Rows by features: ∂f/∂x_i, which is 0 below a floor."""
        X = self._read(X)
        gradient = np.zeros(X.shape)
        slopes = np.sign(self.weights)[:, None] * self.exponents
        for rows, logs in self._log_terms(X):
            for i in np.flatnonzero(self.exponents.any(axis=0)):
                moved, terms = X[rows, i] + self.shift[i], slopes[:, i] != 0
                inner = logs[:, terms] - np.log(np.maximum(moved, self.floor[i]))[:, None]
                gradient[rows, i] = np.where(moved >= self.floor[i], _sum_exp(inner, slopes[terms, i, None])[:, 0], 0.0)
        return gradient

    def elasticities(self, X: Matrix) -> Matrix:
        """Rows by features: ∂log|f| / ∂log|x_i|, the percentage change in f for 1% more x_i. Undefined where f = 0."""
        X = self._read(X)
        result, used = np.zeros(X.shape), self.exponents.any(axis=0)
        with np.errstate(divide="ignore", invalid="ignore"):
            log_bias = np.log(abs(self.bias))
            for rows, logs in self._log_terms(X):
                top = logs.max(axis=1, initial=log_bias, keepdims=True)
                terms = np.exp(logs - top) * np.sign(self.weights)
                shares = terms / (terms.sum(axis=1, keepdims=True) + np.sign(self.bias) * np.exp(log_bias - top))
                moved = X[rows] + self.shift
                result[rows] = np.where(used & (moved >= self.floor), shares @ self.exponents * X[rows] / moved, 0.0)
        return result

    def _read(self, X: Matrix) -> Matrix:
        return read_points(X, self.names, by_name=self.named, needed=self.exponents.any(axis=0))

    def _log_terms(self, X: Matrix) -> Iterator[tuple[slice, Matrix]]:
        """log|weighted term| for a block of rows at a time."""
        used = np.flatnonzero(self.exponents.any(axis=0))
        powers, log_weights = self.exponents[:, used].T.copy(), np.log(np.abs(self.weights))
        shift, floor = self.shift[used], self.floor[used]
        height = max(1, _BLOCK_ENTRIES // max(self.n_terms, len(used), 1))
        for first in range(0, len(X), height):
            rows = slice(first, first + height)
            block = X[rows] if len(used) == X.shape[1] else X[rows, used]
            inputs = np.maximum(block + shift, floor) if shift.any() or floor.any() else block
            if block.size and not (inputs.min() > 0 and np.isfinite(block).all()):
                row, column = np.argwhere(~((inputs > 0) & np.isfinite(block)))[0]
                raise DataError(
                    f"Feature {self.names[used[column]]!r} is {block[row, column]:g} in row {first + row}, but this "
                    f"signomial needs a finite value above {0.0 - shift[column]:g}. Fix the value, or set a floor."
                )
            logs = np.log(inputs) @ powers
            logs += log_weights
            yield rows, logs

    def in_units(
        self,
        *,
        unit: Matrix = 1.0,
        shift: Matrix = 0.0,
        floor: Matrix = 0.0,
        scale: float = 1.0,
        offset: float = 0.0,
        names: Sequence[Any] | None = None,
    ) -> "Signomial":
        """The signomial x ↦ scale · f(max(x + shift, floor) / unit) + offset: a fit on scaled data, in raw units."""
        width = len(self.names)
        unit, floor = _per_feature("unit", unit, width), _per_feature("floor", floor, width)
        if np.any(unit <= 0):
            raise DataError("unit must be positive for every feature.")
        with np.errstate(over="ignore", divide="ignore"):
            sizes = np.exp(np.log(np.abs(self.weights)) + np.log(abs(scale)) - self.exponents @ np.log(unit))
        if scale and not np.all(np.isfinite(sizes) & (sizes >= np.finfo(float).tiny)):
            raise DataError("In these units a weight is beyond the range of a float. Choose units nearer to 1.")
        return Signomial(
            self.exponents,
            np.sign(scale) * np.sign(self.weights) * sizes,
            scale * self.bias + offset,
            self.names if names is None and self.named else names,
            _per_feature("shift", shift, width) + self.shift * unit,
            np.maximum(np.where(floor > 0, floor + self.shift * unit, 0.0), self.floor * unit),
        )

    def formula(self, digits: int | None = None) -> str:
        """A Python expression for f, exact unless `digits` rounds its weights. Awkward names stand in backticks."""
        return export.formula(self, digits)

    def to_latex(self, digits: int | None = 4) -> str:
        """The formula for LaTeX's math mode, with weights rounded to `digits` significant digits."""
        return export.latex(self, digits)

    def to_sympy(self) -> Any:
        """A SymPy expression in one symbol per feature: positive, or real if the feature has a shift or a floor."""
        return export.to_sympy(self)

    def to_cvxpy(self, x: Any) -> Any:
        """f(x) in cvxpy, for a vector or a mapping from names to scalars. A posynomial suits `solve(gp=True)`."""
        return export.to_cvxpy(self, x)

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON types, from which `from_dict` rebuilds the signomial exactly."""
        return {
            "exponents": self.exponents.tolist(),
            "weights": self.weights.tolist(),
            "bias": self.bias,
            "names": list(self.names) if self.named else None,
            "shift": self.shift.tolist(),
            "floor": self.floor.tolist(),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Signomial":
        keys = ("exponents", "weights", "bias", "names", "shift", "floor")
        if missing := [key for key in keys if key not in data]:
            raise DataError(f"This is not the output of Signomial.to_dict(): it lacks {missing}.")
        exponents = data["exponents"] if np.size(data["weights"]) else np.empty((0, np.size(data["shift"])))
        return cls(exponents, *(data[key] for key in keys[1:]))

    def __str__(self) -> str:
        return self.formula()

    def __repr__(self) -> str:
        return "Signomial ≈\n" + "\n".join(f"  {term}" for term in export.formula_terms(self, 6))

    def _repr_latex_(self) -> str:
        return f"${self.to_latex()}$"


def _sum_exp(logs: Matrix, coefficients: Matrix) -> Matrix:
    """exp(logs) @ coefficients, also where single terms overflow."""
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        sums = np.exp(logs) @ coefficients
        if not np.isfinite(sums).all():
            rows = ~np.isfinite(sums).all(axis=1)
            top = logs[rows].max(axis=1, keepdims=True)
            scaled = np.exp(logs[rows] - top) @ coefficients
            sums[rows] = np.sign(scaled) * np.exp(np.log(np.abs(scaled)) + top)
    return sums


def _finite(name: str, value: Matrix) -> Matrix:
    array = floats(value, f"{name} must hold numbers")
    if not np.isfinite(array).all():
        raise DataError(f"{name} must be finite, but holds NaN or an infinity.")
    return array


def _scalar(name: str, value: float) -> float:
    if (array := _finite(name, value)).ndim:
        raise DataError(f"{name} must be one number, not of shape {array.shape}.")
    return float(array)


def _per_feature(name: str, value: Matrix, width: int) -> Vector:
    array = _finite(name, value)
    if array.shape not in ((), (width,)):
        raise DataError(f"{name} must be one number or {width} numbers, one per feature, not of shape {array.shape}.")
    return np.full(width, array)
