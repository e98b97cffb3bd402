"""What a pricer receives and returns."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Terms, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.exchange import Exchange
from choquet_opt.core.family import Functional, TermFamily, term_keys
from choquet_opt.core.term_data import TermData


@dataclass(frozen=True, eq=False)
class PricingProblem:
    """One round's search for terms worth adding. It is self-contained, and can be pickled and solved alone.

    A term's score is the dual-weighted sum of its coefficients in every row. A positive weight on it pays when the
    score exceeds `cost_up`, and a negative one when minus the score exceeds `cost_down`. A forbidden sign costs +inf.
    """

    family: TermFamily
    scores: tuple[tuple[Functional, Vector], ...]
    """Each functional of the model, with one multiplier for each of its entries."""
    cost_up: TermData
    cost_down: TermData
    known: Terms
    """The terms in the master."""
    weights: Vector
    """Their present weights."""
    max_columns: int | None = None
    """How many columns the loop wants at most; `None` leaves it to the pricer."""
    tolerance: float = 1e-6
    """A price within this of the threshold is not worth a column, and a bound within it ends the solve."""
    exchange: Exchange | None = None
    """Under integers, where one dual vector cannot tell which terms are worth their charge, the master's losses."""

    @property
    def threshold(self) -> float:
        """The price above which a term improves the master: 1 when every term has a positive cost, otherwise 0."""
        return 1.0 if min(self.cost_up.low, self.cost_down.low) > 0 else 0.0

    def score(self, terms: Terms) -> Vector:
        total = np.zeros(len(terms))
        for functional, multipliers in self.scores:
            total += multipliers @ self.family.columns(functional, terms)
        return total

    def price(self, terms: Terms, score: Vector | None = None) -> Vector:
        """score / cost when the threshold is 1 and score − cost when it is 0, for the better sign."""
        score = self.score(terms) if score is None else score
        up, down = self.cost_up(terms), self.cost_down(terms)
        return np.maximum(score / up, -score / down) if self.threshold else np.maximum(score - up, -score - down)

    def is_new(self, terms: Terms) -> NDArray[np.bool_]:
        return np.array([key not in self._known_keys for key in term_keys(terms)], dtype=bool)

    @cached_property
    def _known_keys(self) -> frozenset[bytes]:
        return frozenset(term_keys(self.known))


@dataclass(frozen=True, eq=False)
class Priced:
    """A pricer's answer."""

    terms: Terms
    """Terms to add, best first. The loop skips those that are known or do not pay."""
    bound: float = math.inf
    """A proved upper bound on the price of every term outside the master. A heuristic leaves it infinite."""
    together: bool = False
    """If any of the terms pays, the loop takes the others too."""


@runtime_checkable
class Pricer(Protocol):
    """Finds terms worth adding. It raises `UnsupportedModelError` for a family that it cannot search.

    It may also have a `tolerance` and a `generation`, which are then the defaults of a solve that uses it.
    """

    @property
    def name(self) -> str: ...

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced: ...
