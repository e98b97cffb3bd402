"""Numbers that depend on the term, such as its degree."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Terms, Vector


@dataclass(frozen=True, eq=False)
class TermData:
    """A number for every term, listed or not: `function(terms)`, known to lie in [low, high].

    Sums and products keep track of the range, which is how a pricer learns the least cost of any term.
    """

    function: Callable[[Terms], Any] | None
    low: float = -math.inf
    high: float = math.inf
    text: str = "data(t)"
    concave: bool = False
    """`function` is concave on each orthant of real-valued terms, which lets a pricer bound it from a few values."""
    __array_ufunc__ = None

    @classmethod
    def of(cls, value: "TermData | float") -> "TermData":
        return value if isinstance(value, TermData) else cls(None, float(value), float(value), f"{value:g}")

    @property
    def is_constant(self) -> bool:
        return self.low == self.high

    def __call__(self, terms: Terms) -> Vector:
        if self.function is None or self.is_constant:
            return np.full(len(terms), self.low)
        return np.asarray(self.function(terms), dtype=float)

    def __add__(self, other: Any) -> "TermData":
        if not isinstance(other, TermData | Real):
            return NotImplemented
        right = TermData.of(other)  # type: ignore[arg-type]
        low, high = self.low + right.low, self.high + right.high
        concave = all(part.concave or part.is_constant for part in (self, right))
        function = partial(_combine, operator.add, self, right)
        return TermData(function, low, high, f"({self.text} + {right.text})", concave)

    def __mul__(self, other: Any) -> "TermData":
        if not isinstance(other, TermData | Real):
            return NotImplemented
        right = TermData.of(other)  # type: ignore[arg-type]
        ends = [a * b if a and b else 0.0 for a in (self.low, self.high) for b in (right.low, right.high)]
        concave = any(a.concave and b.is_constant and b.low >= 0 for a, b in ((self, right), (right, self)))
        function = partial(_combine, operator.mul, self, right)
        return TermData(function, min(ends), max(ends), f"{right.text}·{self.text}", concave)

    def __neg__(self) -> "TermData":
        return self * -1.0

    def __sub__(self, other: Any) -> "TermData":
        return self + -other

    def __rsub__(self, other: Any) -> "TermData":
        return -self + other

    __radd__ = __add__
    __rmul__ = __mul__


def _combine(operation: Callable[[Vector, Vector], Vector], left: TermData, right: TermData, terms: Terms) -> Vector:
    return operation(left(terms), right(terms))
