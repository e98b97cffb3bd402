"""An unknown function as a weighted sum of terms, from a family that may be too large to list."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Matrix, Terms, Vector


class Functional(ABC):
    """A vector of linear measurements of the unknown function, such as its values at some points."""

    size: int
    unit = 1.0
    """The size of its entries for a function whose weights, or values, are about one."""

    @abstractmethod
    def evaluate(self, function: Any) -> Vector:
        """The measurements of a finished function. The recheck uses this, and no solver does."""


class TermFamily(ABC):
    """The terms that one unknown function is built from."""

    count: float
    """How many terms there are; infinite if they are beyond counting."""
    lower: float = -math.inf
    """The least weight of a term."""
    is_level = False
    """Every term measures about a functional's `unit`, so that anything far smaller is rounding error."""
    default_pricer: str | None = None
    """The pricer to use when none is named. Without one, all terms are listed."""
    exchange_pricer: str | None = None
    """The same for a model with integers, on a solver that declares `fixed_duals`."""

    @abstractmethod
    def listed(self) -> Terms:
        """Every term. Raises `SizeError` when there are too many."""

    @abstractmethod
    def columns(self, functional: Functional, terms: Terms) -> Matrix:
        """The functional applied to each term alone: `functional.size` rows by `len(terms)`, dense or sparse."""

    @abstractmethod
    def function(self, terms: Terms, weights: Vector) -> Any:
        """The weighted sum of the terms, as the object that users get."""

    def batches(self, size: int) -> Iterator[Terms]:
        """Every term, about `size` at a time."""
        terms = self.listed()
        return (terms[first : first + size] for first in range(0, len(terms), size))

    def initial(self) -> Terms:
        """The terms that generation starts from."""
        return next(self.batches(1))[:1]

    def admit(self, terms: Terms) -> Terms:
        """Those of `terms` that belong to the family, in its own spelling. Pricers and warm starts pass through it."""
        known = set(term_keys(self.listed()))
        return terms[[key in known for key in term_keys(terms)]]

    def labels(self, terms: Terms) -> list[str]:
        """A short name for each term, for LP and MPS files."""
        return [",".join(f"{entry:g}".replace("-", "m") for entry in term) for term in terms.astype(float)]

    def repair(self, function: Any) -> Any:
        """The function with rounding error or an early stop undone, so that its shape holds exactly."""
        return function

    def is_total(self, functional: Functional) -> bool:
        """Whether the functional is the sum of all weights, which are nonnegative. A row on it yields bounds."""
        return False


def term_keys(terms: Terms) -> list[bytes]:
    """A hashable identity for each term."""
    if terms.dtype.kind == "f":
        terms = terms + 0.0  # turns −0.0 into 0.0
    if not terms.size:
        return [b""] * len(terms)
    return np.frombuffer(terms.tobytes(), f"V{terms[0].nbytes}").tolist()


def distinct(terms: Terms) -> Terms:
    """The terms without repeats, in the order of their first appearance."""
    first: dict[bytes, int] = {}
    for position, key in enumerate(term_keys(terms)):
        first.setdefault(key, position)
    return terms[list(first.values())]
