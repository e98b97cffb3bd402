"""Unknown functions: what `CapacityVariable`, `SignomialVariable` and a user's own family have in common."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from choquet_opt.core.arrays import Terms
from choquet_opt.core.family import Functional, TermFamily
from choquet_opt.modeling.constraints import Constraint, Lazy
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.notation import Notation
from choquet_opt.modeling.per_term import TermExpression, TermVariable
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.variables import Scale


class Shape(ABC):
    """A constraint on a whole function, such as monotonicity. Its variable decides how to enforce it."""

    def __init__(self, variable: "FunctionVariable", text: str) -> None:
        self.variable = variable
        self.notation = Notation.words(text)

    @abstractmethod
    def violation(self, function: Any) -> float:
        """How far a finished function is from having the shape; zero if it has it."""


@dataclass(frozen=True)
class Usage:
    """Everything that a model and a call to `solve` ask of one unknown function."""

    functionals: tuple[Functional, ...]
    shapes: Mapping[str, Shape]
    """Its shape constraints, by block name."""
    pricer: str | None
    """The name of the pricer that the caller chose, if any."""
    listed: bool
    """No terms can be generated: the model has integers, the solver gives no duals, or this is an export."""
    open_ended: bool
    """A user's separator may bring further functionals."""


@dataclass(frozen=True)
class Representation:
    """A family of terms, and the rows that stand for shape blocks in it. The family absorbs the other shapes."""

    family: TermFamily
    rows: Mapping[str, Constraint | Lazy] = field(default_factory=dict)


class FunctionVariable(ABC):
    """An unknown function. Subclasses offer linear expressions in it through `measure`, and choose its terms."""

    def __init__(self, name: str, per: Scale | None = None) -> None:
        self.name = name
        self.per = per
        self.weight_leaf = TermVariable(f"{name}.weights", self)
        self.magnitude_leaf = TermVariable(f"|{name}.weights|", self, "magnitude")

    @abstractmethod
    def represent(self, usage: Usage) -> Representation:
        """The family to solve in. Raises `UnsupportedModelError` if the model breaks the chosen pricer's premise."""

    def finish(self, function: Any, point: Point) -> Any:
        """What `result[name]` gives. Override it to fold in ordinary variables, such as `point.value(self.bias)`."""
        return function

    def listed_terms(self) -> Terms:
        """Every term of the family, before any shape narrows it."""
        return self.represent(Usage((), {}, None, listed=True, open_ended=False)).family.listed()

    def describe(self) -> str:
        """One line for `print(model)`."""
        return "function"

    def measure(self, functional: Functional, text: str) -> Expression:
        """The functional of this function, as an expression that prints as `text`."""
        return Expression.of_leaf(Measurement(self, functional), Notation.words(text), self.per)

    @property
    def weights(self) -> TermExpression:
        """The weight of each term."""
        return TermExpression.of_leaf(self.weight_leaf)


class Measurement(Leaf):
    """A functional applied to an unknown function."""

    def __init__(self, variable: FunctionVariable, functional: Functional) -> None:
        self.variable = variable
        self.functional = functional
        self.size, self.unit = functional.size, functional.unit

    def evaluate(self, point: Point) -> Any:
        return self.functional.evaluate(point.function(self.variable)) * point.scale(self.variable.per)
