"""Expressions with one entry for each term of an unknown function, listed or not."""

from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.errors import ModelError
from choquet_opt.core.family import term_keys
from choquet_opt.core.term_data import TermData
from choquet_opt.modeling.coefficients import pull_back
from choquet_opt.modeling.constraints import refuse_truth_value, relative_violation, slack_of
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.notation import Notation
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.variables import Unknown

if TYPE_CHECKING:
    from choquet_opt.modeling.unknown import FunctionVariable

ZERO, ONE = TermData.of(0.0), TermData.of(1.0)


class TermVariable:
    """One number per term: the weight, its magnitude, or a binary."""

    def __init__(self, name: str, variable: "FunctionVariable", kind: str = "weight") -> None:
        self.name, self.variable, self.kind = name, variable, kind
        self.owner = variable

    def evaluate(self, point: Point) -> Vector:
        if self.kind == "magnitude":
            return np.abs(self.variable.weight_leaf.evaluate(point))
        return point.values[self] * (point.scale(self.variable.per) if self.kind == "weight" else 1.0)


class TermSum(Leaf):
    """Σ over terms of data(term) · a per-term variable."""

    size = 1

    def __init__(self, term_variable: TermVariable, data: TermData) -> None:
        self.term_variable, self.data = term_variable, data
        self.variable = term_variable.variable
        self.convex = term_variable.kind == "magnitude"

    def evaluate(self, point: Point) -> Vector:
        return np.array([self.data(point.terms[self.variable]) @ self.term_variable.evaluate(point)])


class TermVector(Leaf):
    """A per-term variable over a listed family, as an ordinary vector."""

    def __init__(self, term_variable: TermVariable, terms: Terms) -> None:
        self.term_variable, self.size = term_variable, len(terms)
        self.variable = term_variable.variable
        self.convex = term_variable.kind == "magnitude"
        self._positions = {key: position for position, key in enumerate(term_keys(terms))}

    def positions(self, terms: Terms) -> list[int]:
        return [self._positions[key] for key in term_keys(terms)]

    def evaluate(self, point: Point) -> Vector:
        values = np.zeros(self.size)
        values[self.positions(point.terms[self.variable])] = self.term_variable.evaluate(point)
        return values


@dataclass(frozen=True, eq=False, repr=False)
class TermExpression:
    """Per-term variables and shared scalars, each times a number that may depend on the term.

    Indexing it, or combining it with an array, lists the family and gives an ordinary `Expression`.
    """

    variable: "FunctionVariable"
    parts: dict[TermVariable, TermData]
    notation: Notation
    constant: TermData = ZERO
    shared: tuple[tuple[Expression, TermData], ...] = ()
    __array_ufunc__ = None
    __pandas_priority__ = 5000

    @classmethod
    def of_leaf(cls, leaf: TermVariable) -> "TermExpression":
        return cls(leaf.variable, {leaf: ONE}, Notation.words(leaf.name))

    def binary(self, name: str) -> "TermExpression":
        return TermExpression.of_leaf(TermVariable(name, self.variable, "binary"))

    def evaluate(self, point: Point) -> Vector:
        return np.add.reduce(self.contributions(point))

    def contributions(self, point: Point) -> list[Vector]:
        terms = point.terms[self.variable]
        summands = [data(terms) * leaf.evaluate(point) for leaf, data in self.parts.items()]
        return [self.constant(terms), *summands, *(data(terms) * scalar.stored(point) for scalar, data in self.shared)]

    def sum(self) -> Expression:
        if self.shared or self.constant.low or self.constant.high:
            raise ModelError(f"sum({self}) would depend on how many terms are listed; sum the per-term variables alone")
        total = Expression.of(0.0)
        for leaf, data in self.parts.items():
            sign = -1.0 if data.high <= 0 else 1.0
            if leaf.kind == "magnitude" and (sign * data).low < 0:
                raise ModelError(f"sum({self}) is not convex: the cost of a magnitude must have one sign")
            total = total + sign * Expression.of_leaf(TermSum(leaf, sign * data), self.notation)
        return total.printed_as(self.notation.wrap("sum(@)", r"\sum_t\left(@\right)"))

    def as_vector(self) -> Expression:
        """One entry for each listed term, in the family's order."""
        terms = self.variable.listed_terms()
        total = Expression.of(self.constant(terms))
        for leaf, data in self.parts.items():
            total = total + data(terms) * Expression.of_leaf(TermVector(leaf, terms), self.notation)
        for scalar, data in self.shared:
            total = total + data(terms) * scalar
        return total.printed_as(self.notation)

    def lift(self, other: Any) -> "TermExpression | None":
        """`other` as a per-term expression, or `None` if it is a vector."""
        if isinstance(other, TermExpression):
            if other.variable is not self.variable:
                raise ModelError(f"{self} and {other} run over the terms of different functions")
            return other
        if isinstance(other, TermData):
            return TermExpression(self.variable, {}, Notation.words(other.text), other)
        other = Expression.of(other)
        if other.size != 1:
            return None
        if not other.parts:
            return TermExpression(self.variable, {}, other.notation, TermData.of(other.constant[0]))
        if other.per is not None or not all(isinstance(leaf, Unknown) for leaf in other.parts):
            raise ModelError(f"{other} cannot enter a per-term expression; set a Variable equal to it, and use that")
        return TermExpression(self.variable, {}, other.notation, ZERO, ((other, ONE),))

    def _scaled(self, factor: TermData, notation: Notation) -> "TermExpression":
        parts = {leaf: data * factor for leaf, data in self.parts.items()}
        shared = tuple((scalar, data * factor) for scalar, data in self.shared)
        return TermExpression(self.variable, parts, notation, self.constant * factor, shared)

    def _plus(self, other: "TermExpression", notation: Notation) -> "TermExpression":
        parts = self.parts | {leaf: self.parts.get(leaf, ZERO) + data for leaf, data in other.parts.items()}
        return TermExpression(
            self.variable, parts, notation, self.constant + other.constant, self.shared + other.shared
        )

    def __add__(self, other: Any) -> Any:
        lifted = self.lift(other)
        if lifted is None:
            return self.as_vector() + other
        return self._plus(lifted, self.notation.join("+", lifted.notation))

    def __neg__(self) -> "TermExpression":
        return self._scaled(-ONE, self.notation.bound_at(1).wrap("-@", "-@"))

    def __sub__(self, other: Any) -> Any:
        lifted = self.lift(other)
        if lifted is None:
            return self.as_vector() - other
        return self._plus(-lifted, self.notation.join("-", lifted.notation))

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def __mul__(self, other: Any) -> Any:
        factor = self.lift(other) if isinstance(other, TermData | Real) else None
        if factor is None:
            return other * self.as_vector()
        return self._scaled(factor.constant, factor.notation.join("·", self.notation))

    def __truediv__(self, other: float) -> Any:
        return self * (1 / other)

    def __rmatmul__(self, matrix: Any) -> Expression:
        return matrix @ self.as_vector()

    def __getitem__(self, index: Any) -> Expression:
        return self.as_vector()[index]

    def __abs__(self) -> "TermExpression":
        data = self.parts.get(self.variable.weight_leaf)
        alone = len(self.parts) == 1 and not (self.shared or self.constant.low or self.constant.high)
        if data is None or not alone or data.low < 0 < data.high:
            raise ModelError(f"|{self}| is not supported: take abs of the weights, then scale it")
        parts = {self.variable.magnitude_leaf: data if data.low >= 0 else -data}
        return TermExpression(self.variable, parts, self.notation.wrap("|@|", r"\left|@\right|"))

    def _compare(self, sense: str, other: Any) -> Any:
        lifted = self.lift(other)
        if lifted is None:
            return self.as_vector()._compare(sense, other)
        return TermConstraint(self - lifted, sense, self.notation.join(sense, lifted.notation))

    def __le__(self, other: Any) -> Any:
        return self._compare("<=", other)

    def __ge__(self, other: Any) -> Any:
        return self._compare(">=", other)

    def __eq__(self, other: Any) -> Any:
        return self._compare("==", other)

    def __repr__(self) -> str:
        return self.notation.text

    __radd__ = __add__
    __rmul__ = __mul__
    __hash__ = object.__hash__


@dataclass(frozen=True, eq=False)
class TermConstraint:
    """`expression sense 0` for every term."""

    expression: TermExpression
    sense: str
    notation: Notation

    def __post_init__(self) -> None:
        data = self.expression.parts.get(self.expression.variable.magnitude_leaf, ZERO)
        if (data.low < 0 and self.sense != ">=") or (data.high > 0 and self.sense != "<="):
            raise ModelError(f"{self.notation.text} is not convex: a magnitude can only be bounded above")

    @property
    def upper_forms(self) -> tuple[TermExpression, ...]:
        """The constraint as expressions that must be ≤ 0."""
        return (self.expression,) * (self.sense != ">=") + (-self.expression,) * (self.sense != "<=")

    @property
    def holds_unused(self) -> bool:
        """It holds for a term whose own variables are zero, whatever the shared ones are, as unlisted terms need."""
        return all(
            sum((data * _extent(scalar) for scalar, data in form.shared), form.constant).high <= 0
            for form in self.upper_forms
        )

    @property
    def is_bound(self) -> bool:
        """It limits each weight alone and allows zero, so it needs no rows."""
        on_weights = all(leaf.kind != "binary" for leaf in self.expression.parts) and not self.expression.shared
        return on_weights and self.holds_unused

    def slack(self, point: Point) -> Vector:
        return slack_of(self.expression.evaluate(point), self.sense)

    def violation(self, point: Point) -> float:
        return relative_violation(self.expression.contributions(point), self.sense)

    def __bool__(self) -> bool:
        return refuse_truth_value(self.notation.text)


def _extent(scalar: Expression) -> TermData:
    """The interval that the variables' bounds leave to an affine scalar."""
    extent = TermData.of(scalar.constant[0])
    for leaf, c in scalar.parts.items():
        assert isinstance(leaf, Unknown)
        for factor, low, high in zip(pull_back(c, np.ones(1), leaf.size), leaf.lower, leaf.upper, strict=True):
            extent = extent + TermData(None, low, high) * float(factor) if factor else extent
    return extent
