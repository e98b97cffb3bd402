"""The unknown signomial of a model."""

import math
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from choquet_opt.core.arguments import require_count
from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.errors import DataError
from choquet_opt.core.family import distinct
from choquet_opt.core.term_data import TermData
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.inputs import table, unambiguous_position
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.unknown import FunctionVariable, Representation, Shape, Usage
from choquet_opt.modeling.variables import Variable
from choquet_opt.signomial.exponents import ExponentSet
from choquet_opt.signomial.family import AtPoints, MonomialGrid, MonomialPool
from choquet_opt.signomial.grid import ExponentGrid
from choquet_opt.signomial.points import read_points
from choquet_opt.signomial.signomial import Signomial

CHEAP_PROOF = 20_000_000
"""Terms × points up to which the default pricer scores every term."""
MAX_LOG_TERM = 100 * math.log(10)


class SignomialVariable(FunctionVariable):
    """f(x) = bias + Σ_d w_d Π_i x_i^d_i, with unknown weights, for d in an `ExponentSet` or in the rows of an array.

    `features` is the positive data, and names the features. The bias is an ordinary variable, or 0 if it is left out.
    """

    def __init__(
        self, name: str, features: Matrix, exponents: ExponentSet | Matrix = ExponentSet(), fit_intercept: bool = True
    ) -> None:
        super().__init__(name)
        points, self.names = table(features)
        self._named = hasattr(features, "columns")
        self._terms = _read_exponents(exponents, len(self.names))
        self._at_data = AtPoints(self._checked(points))
        self.bias: Expression = Variable(f"{name}.bias") if fit_intercept else Expression.of(0.0)

    def __call__(self, points: Matrix) -> Expression:
        """The value at each row of `points`."""
        functional = self._at(points, None)
        values = self.measure(functional, f"{self.name}({self._label(functional)})")
        return (values + self.bias).printed_as(values.notation)

    def derivative(self, feature: int | str, points: Matrix) -> Expression:
        """∂f/∂x_feature at each row of `points`. It is defined for terms not yet generated, so it enters pricing."""
        index = self._index(feature)
        functional = self._at(points, index)
        return self.measure(functional, f"d{self.name}/d{self.names[index]}({self._label(functional)})")

    @property
    def is_pool(self) -> bool:
        """Whether its exponents were listed in an array."""
        return not isinstance(self._terms, ExponentGrid)

    @property
    def degree(self) -> TermData:
        """‖d‖₁ of each term."""
        if isinstance(grid := self._terms, ExponentGrid):
            least = max(1, grid.radius - grid.room) / grid.T
            return TermData(_degree, least, grid.radius / grid.T, "degree", concave=True)
        return self._pool_data(_degree, "degree")

    @property
    def n_features(self) -> TermData:
        """How many features each term uses."""
        if isinstance(grid := self._terms, ExponentGrid):
            return TermData(_n_features, 1.0, float(min(grid.max_features, grid.radius)), "n_features", concave=True)
        return self._pool_data(_n_features, "n_features")

    def uses(self, feature: int | str) -> TermData:
        """1 for each term whose exponent of `feature` is not zero, and 0 for the others."""
        index = self._index(feature)
        return TermData(partial(_uses, index), 0.0, 1.0, f"uses({self.names[index]})", concave=True)

    def exponent_between(self, feature: int | str, lower: float = -math.inf, upper: float = math.inf) -> Shape:
        """In every term, lower ≤ the exponent of `feature` ≤ upper. It narrows the family, and has no dual."""
        index = self._index(feature)
        if not lower <= upper:
            raise DataError(f"exponent_between needs lower <= upper, got {lower!r} and {upper!r}")
        limit = _TermLimit(self, f"{lower:g} <= exponent of {self.names[index]} in {self.name} <= {upper:g}")
        limit.lower[index], limit.upper[index] = lower, upper
        return limit

    def max_features(self, count: int) -> Shape:
        """Every term uses at most `count` features. It narrows the family, and has no dual."""
        require_count("max_features", count)
        limit = _TermLimit(self, f"each term of {self.name} uses at most {count} of the features")
        limit.max_features = count
        return limit

    def represent(self, usage: Usage) -> Representation:
        limit = _TermLimit(self, "")
        for shape in usage.shapes.values():
            assert isinstance(shape, _TermLimit)
            limit.lower, limit.upper = np.maximum(limit.lower, shape.lower), np.minimum(limit.upper, shape.upper)
            limit.max_features = min(limit.max_features, shape.max_features)
        names = self.names if self._named else None
        points = sum(functional.size for functional in usage.functionals)
        family: MonomialGrid | MonomialPool
        if isinstance(self._terms, ExponentGrid):
            grid = self._terms.within(limit.lower, limit.upper, limit.max_features) if usage.shapes else self._terms
            family = MonomialGrid(grid, names, points)
            work = family.count * max(100, points)
            family.default_pricer = "enumerate" if work <= CHEAP_PROOF or family.count <= 1000 else "ascent"
        else:
            family = MonomialPool(self._terms[limit.excess(self._terms) <= 1e-12], names, points)
            family.default_pricer = "enumerate"
            if not family.count:
                raise DataError(
                    f"The exponent set is empty: no listed term meets {', '.join(usage.shapes)}. Relax them."
                )
        return Representation(family)

    def finish(self, function: Signomial, point: Point) -> Signomial:
        return Signomial(
            function.exponents, function.weights, point.value(self.bias), self.names if self._named else None
        )

    def describe(self) -> str:
        size = self._terms.size_text if isinstance(self._terms, ExponentGrid) else len(self._terms)
        return f"signomial in {len(self.names)} features, with {size} candidate terms"

    def _pool_data(self, function: Any, text: str) -> TermData:
        values = function(self._terms)
        return TermData(function, float(values.min()), float(values.max()), text)

    def _index(self, feature: int | str) -> int:
        if isinstance(feature, Integral) and 0 <= feature < len(self.names):
            return unambiguous_position(int(feature), self.names)
        if feature in self.names:
            return self.names.index(str(feature))
        raise DataError(
            f"{self.name} has no feature {feature!r}. Give a position from 0, or one of {list(self.names)}."
        )

    def _at(self, points: Matrix, feature: int | None) -> AtPoints:
        values = read_points(points, self.names, by_name=self._named, needed=np.ones(len(self.names), dtype=bool))
        if feature is None and np.array_equal(values, self._at_data.points):
            return self._at_data
        return AtPoints(self._checked(np.array(values, order="C")), feature)

    def _label(self, functional: AtPoints) -> str:
        same = functional is self._at_data or np.array_equal(functional.points, self._at_data.points)
        return "X" if same else f"{functional.size} point{'s' * (functional.size != 1)}"

    def _checked(self, points: Matrix) -> Matrix:
        if not len(points):
            raise DataError(f"{self.name} needs at least one point to be evaluated at")
        if not (valid := (points > 0) & np.isfinite(points)).all():
            row, column = np.argwhere(~valid)[0]
            raise DataError(
                f"column {self.names[column]!r} of X holds {points[row, column]:g} at position {row}, but a signomial "
                "needs finite values above 0; shift or rescale the column, say to [1, 10], or use an estimator"
            )
        spread = np.maximum(np.log(points.max(axis=0)), -np.log(points.min(axis=0)))
        if isinstance(self._terms, ExponentGrid):
            grid = self._terms
            reach = min(grid.radius * spread.max(), np.maximum(grid.upper, -grid.lower) @ spread) / grid.T
        else:
            reach = (np.abs(self._terms) @ spread).max()
        if reach > MAX_LOG_TERM:
            raise DataError(
                f"with these exponents, a term in column {self.names[spread.argmax()]!r} of X may pass 1e±100; "
                "divide the column by a typical value, or narrow the exponents"
            )
        return points


class _TermLimit(Shape):
    """Bounds on each exponent of every term, and on its number of features."""

    def __init__(self, variable: SignomialVariable, text: str) -> None:
        super().__init__(variable, text)
        self.max_features = len(variable.names)
        self.lower, self.upper = np.full(self.max_features, -math.inf), np.full(self.max_features, math.inf)

    def excess(self, terms: Terms) -> Vector:
        outside = np.maximum(self.lower - terms, terms - self.upper).max(axis=1)
        return np.maximum(outside, _n_features(terms) - self.max_features)

    def violation(self, function: Signomial) -> float:
        return float(self.excess(function.exponents).max(initial=0.0))


def _read_exponents(exponents: ExponentSet | Matrix, width: int) -> ExponentGrid | Terms:
    if isinstance(exponents, ExponentSet):
        return exponents.over(width)
    if hasattr(exponents, "__len__") and not len(exponents):
        raise DataError("The exponent set is empty. Give an ExponentSet, or an array with one term per row.")
    terms, _ = table(exponents, "exponents")
    if terms.shape[1] != width:
        raise DataError(f"exponents has {terms.shape[1]} columns but X has {width}; give one exponent per feature")
    if not terms.any(axis=1).all():
        raise DataError("exponents has a row of zeros, which is the bias and not a term; remove that row")
    return distinct(np.ascontiguousarray(terms) + 0.0)


def _degree(terms: Terms) -> Vector:
    return np.abs(terms).sum(axis=1)


def _n_features(terms: Terms) -> Vector:
    return np.count_nonzero(terms, axis=1)


def _uses(feature: int, terms: Terms) -> Vector:
    return 1.0 * (terms[:, feature] != 0)
