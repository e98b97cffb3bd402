"""The columns that each term of an unknown function brings into the program."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from choquet_opt.core.arrays import Indices, Terms, Vector
from choquet_opt.core.family import TermFamily
from choquet_opt.core.term_data import TermData
from choquet_opt.modeling.per_term import ZERO, TermConstraint, TermVariable
from choquet_opt.modeling.unknown import FunctionVariable


class TermLayout:
    """A term has one free weight or, where magnitudes or signs matter, one nonnegative column for each allowed sign.
    Its binaries follow."""

    def __init__(
        self,
        variable: FunctionVariable,
        family: TermFamily,
        used: list[TermVariable],
        constraints: dict[str, TermConstraint],
    ) -> None:
        self.variable, self.family = variable, family
        self.binaries = [leaf for leaf in used if leaf.kind == "binary"]
        self.row_blocks = {name: block for name, block in constraints.items() if not block.is_bound}
        forms = [form for block in constraints.values() if block.is_bound for form in block.upper_forms]
        self._limits: dict[float, list[tuple[TermData, TermData]]] = {}
        for sign in (1.0, -1.0):
            rates = [
                form.parts.get(variable.weight_leaf, ZERO) * sign + form.parts.get(variable.magnitude_leaf, ZERO)
                for form in forms
            ]
            self._limits[sign] = [(r, -form.constant) for r, form in zip(rates, forms, strict=True) if r.high > 0]
        self.is_split = bool(forms) or variable.magnitude_leaf in used or family.lower > -math.inf
        self.signs = [sign for sign in (1.0, -1.0) if not self._forbids(sign)] if self.is_split else [1.0]
        self.signs = self.signs or [1.0]
        self.width = len(self.signs) + len(self.binaries)

    @property
    def big_m(self) -> float:
        """The least M that holds for every term in a row |w| ≤ M·z, or infinity."""
        caps, magnitude = [math.inf], self.variable.magnitude_leaf
        for form in (form for block in self.row_blocks.values() for form in block.upper_forms):
            rate, room = form.parts.get(magnitude, ZERO), -sum((form.parts.get(z, ZERO) for z in self.binaries), ZERO)
            is_plain = form.parts.keys() <= {magnitude, *self.binaries} and form.constant.low >= 0 and not form.shared
            if is_plain and rate.low > 0 and room.low >= 0:
                caps.append(room.high / rate.low)
        return min(caps)

    def factors(self, leaf: TermVariable) -> Vector:
        """A per-term variable as a combination of one term's columns."""
        factors = np.zeros(self.width)
        if leaf.kind == "binary":
            factors[len(self.signs) + self.binaries.index(leaf)] = 1.0
        else:
            factors[: len(self.signs)] = self.signs if leaf.kind == "weight" else 1.0
        return factors

    def bounds(self, terms: Terms) -> tuple[Vector, Vector, np.ndarray]:
        """Lower bounds, upper bounds and integrality, term by term."""
        shape, count = (len(terms), self.width), len(self.signs)
        lower, upper, integer = np.zeros(shape), np.ones(shape), np.ones(shape, dtype=bool)
        lower[:, :count] = 0.0 if self.is_split else -np.inf
        integer[:, :count] = False
        for position, sign in enumerate(self.signs):
            upper[:, position] = self._cap(sign, terms)
        return lower.ravel(), upper.ravel(), integer.ravel()

    def restricted(self, sign: float, cost: TermData) -> TermData:
        """The cost of a weight of this sign: infinite for the terms that may not have one."""
        if self._forbids(sign):
            return TermData.of(math.inf)
        if any(room.low <= 0 for _, room in self._limits[sign]):
            return TermData(partial(self._cost_where_allowed, sign, cost), cost.low, math.inf)
        return cost

    def _forbids(self, sign: float) -> bool:
        by_family = sign < 0 and self.family.lower >= 0
        return by_family or any(rate.low > 0 and room.high <= 0 for rate, room in self._limits[sign])

    def _cap(self, sign: float, terms: Terms) -> Vector:
        cap = np.full(len(terms), np.inf if sign > 0 else -self.family.lower)
        for rate_data, room in self._limits[sign]:
            rate = rate_data(terms)
            cap = np.minimum(cap, np.divide(room(terms), rate, out=np.full(len(terms), np.inf), where=rate > 0))
        return cap

    def _cost_where_allowed(self, sign: float, cost: TermData, terms: Terms) -> Vector:
        return np.where(self._cap(sign, terms) > 0, cost(terms), np.inf)


@dataclass(frozen=True, eq=False)
class Listing:
    """Some terms of one function, and for each the positions of its columns."""

    layout: TermLayout
    terms: Terms
    columns: Indices

    @classmethod
    def starting_at(cls, first: int, layout: TermLayout, terms: Terms) -> "Listing":
        return cls(layout, terms, first + np.arange(len(terms) * layout.width).reshape(len(terms), layout.width))

    def values(self, leaf: TermVariable, x: Vector) -> Vector:
        return x[self.columns] @ self.layout.factors(leaf)

    def weights(self, x: Vector) -> Vector:
        return self.values(self.layout.variable.weight_leaf, x)
