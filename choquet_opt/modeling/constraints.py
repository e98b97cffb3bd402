"""Constraints: comparisons of expressions, and rows that a separator supplies on demand."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.errors import ModelError
from choquet_opt.modeling.notation import Notation
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.units import large_measurement, row_unit

if TYPE_CHECKING:
    from choquet_opt.modeling.expression import Expression


@dataclass(frozen=True, eq=False)
class Side:
    """`expression sense 0`, covering a constraint's entries from `offset` on."""

    expression: "Expression"
    sense: str
    offset: int = 0
    picked: Indices | None = None
    """Which of the entries from `offset` on, if they are not consecutive."""

    @property
    def entries(self) -> Indices:
        return self.offset + (np.arange(self.expression.size) if self.picked is None else self.picked)

    @cached_property
    def unit(self) -> float:
        return row_unit(self.expression)

    @cached_property
    def scale(self) -> float:
        """The least size that a violation is set against: the unit, or that of a large measurement in the rows."""
        return max(self.unit, large_measurement(self.expression))


def slack_of(values: Vector, sense: str) -> Vector:
    """How far `values sense 0` holds; negative where it is violated."""
    return values if sense == ">=" else -values if sense == "<=" else -np.abs(values)


def relative_violation(summands: list[Vector], sense: str, unit: float = 1.0) -> float:
    """The worst violation of `sum(summands) sense 0`, relative to the larger of `unit` and the largest summand."""
    stacked = np.array(summands)
    excess = -slack_of(stacked.sum(axis=0), sense) / np.abs(stacked).max(axis=0, initial=unit)
    worst = float(excess.max(initial=0.0))
    return np.inf if math.isnan(worst) else worst


def refuse_truth_value(text: str) -> bool:
    raise ModelError(f"the constraint {text} has no truth value; write between(a, x, b) for a <= x <= b")


@dataclass(frozen=True, eq=False)
class Constraint:
    """A vector of comparisons. An entry of `between` has two sides."""

    sides: tuple[Side, ...]
    notation: Notation

    @classmethod
    def comparing(cls, difference: "Expression", sense: str, notation: Notation) -> "Constraint":
        if not (difference.is_affine or (sense != "==" and (difference if sense == "<=" else -difference).is_convex)):
            raise ModelError(f"{notation.text} is not convex: a loss or a norm can only be bounded above")
        return cls((Side(difference, sense),), notation)

    @classmethod
    def stack(cls, constraints: Sequence["Constraint"]) -> "Constraint":
        """Several constraints as one block, their entries in order."""
        offsets = np.cumsum([0, *(constraint.size for constraint in constraints)])
        sides = tuple(
            replace(side, offset=side.offset + int(offset))
            for constraint, offset in zip(constraints, offsets, strict=False)
            for side in constraint.sides
        )
        shown = [constraint.notation for constraint in constraints[:3]]
        shown += [Notation("...", r"\dots")] * (len(constraints) > 3)
        return cls(sides, Notation(", ".join(n.text for n in shown), r",\; ".join(n.latex for n in shown)))

    @property
    def size(self) -> int:
        return max((side.offset + side.expression.size for side in self.sides), default=0)

    def slack(self, point: Point) -> Vector:
        """Each entry's distance from its nearer limit; negative where it is violated."""
        slack = np.full(self.size, np.inf)
        for side in self.sides:
            slack[side.entries] = np.minimum(slack[side.entries], slack_of(side.expression.evaluate(point), side.sense))
        return slack

    def violation(self, point: Point) -> float:
        worst = 0.0
        for side in self.sides:
            views = [point] if side.expression.per is None else [point.at_unit_scale(), *[point] * bool(point.limits)]
            for view in views:
                worst = max(worst, relative_violation(side.expression.contributions(view), side.sense, side.scale))
        return worst

    def __bool__(self) -> bool:
        return refuse_truth_value(self.notation.text)

    def __repr__(self) -> str:
        return self.notation.text


def between(lower: Any, expression: "Expression", upper: Any) -> Constraint:
    """lower ≤ expression ≤ upper. Its dual is that of whichever side binds."""
    from choquet_opt.modeling.expression import Expression

    if hasattr(expression, "as_vector"):
        raise ModelError(f"between does not run over terms; bound abs({expression}), or add each side as its own block")
    low, middle, high = Expression.of(lower), Expression.of(expression), Expression.of(upper)
    middle = middle.broadcast(max(low.size, middle.size, high.size))
    notation = low.notation.join("<=", middle.notation).join("<=", high.notation)
    return Constraint((middle >= low).sides + (middle <= high).sides, notation)


class Separator(Protocol):
    """Finds violated rows of a family that is too large to list.

    It may also have `all_rows()`, for exports, and `restated(sides)`, which states an earlier solve's rows again.
    """

    def separate(self, point: Point) -> Constraint | Sequence[Constraint] | None:
        """Linear constraints that `point` violates, or nothing. Read it with `point.value` and `point.function`."""


class Lazy:
    """A constraint block whose rows are generated by `separator` as they are violated, after the `initial` ones."""

    def __init__(self, separator: Separator, initial: Constraint | None = None) -> None:
        self.separator, self.initial = separator, initial
        self.notation = Notation.words(f"rows from {type(separator).__name__}")

    def rows(self, point: Point) -> Constraint | None:
        found = self.separator.separate(point)
        if isinstance(found, Constraint):
            return found if found.size else None
        return Constraint.stack(found) if found else None

    def first_rows(self, earlier: Sequence[Side]) -> Constraint | None:
        """The `initial` rows or, if the separator can state them again, those that an earlier solve ended with."""
        restate = getattr(self.separator, "restated", None)
        rows = restate(earlier) if restate and earlier else None
        return self.initial if rows is None else rows

    def violation(self, point: Point) -> float:
        found = self.rows(point)
        return 0.0 if found is None else found.violation(point)
