"""`CapacityVariable`: an unknown capacity, and the expressions and shapes that a model can state about it."""

from typing import Any, NoReturn

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.functionals import ChoquetAt, Derivatives, Influences, Interactions, Total
from choquet_opt.capacity.indices import Influence, Kind, checked_kind
from choquet_opt.capacity.representation import Choice
from choquet_opt.capacity.shapes import CapacityShape
from choquet_opt.core.arguments import require_count
from choquet_opt.core.arrays import Indices
from choquet_opt.core.errors import DataError, ModelError, SizeError
from choquet_opt.core.family import Functional
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.losses import sum_squares
from choquet_opt.modeling.unknown import FunctionVariable, Representation, Shape, Usage
from choquet_opt.modeling.variables import Scale

MAX_VARIANCE_MASSES = 2048


class CapacityVariable(FunctionVariable):
    """An unknown k-additive set function; `k=None`, or any k ≥ m, is a full one.

    `criteria` is a table (whose columns are the criteria), a list of names, or a count. In every method a criterion
    is a name or a position. Each expression is defined for terms not yet generated, so a constraint on it enters
    pricing. It is monotone and normalised only if the model says so.
    """

    def __init__(self, name: str, criteria: Any, k: int | None = 2, per: Scale | None = None) -> None:
        super().__init__(name, per)
        self._criteria = Criteria.of_any(criteria)
        if k is not None:
            require_count("k", k, otherwise=", or None for a full capacity")
        self.m = self._criteria.m
        self.k = self.m if k is None else min(int(k), self.m)
        self._total = self.measure(Total(self.m), f"{name}(all)")

    @property
    def criteria(self) -> tuple[Any, ...]:
        return tuple(self._criteria.labels)

    @property
    def total(self) -> Expression:
        """μ(all criteria)."""
        return self._total

    @property
    def weights(self) -> NoReturn:
        raise ModelError(f"a capacity's terms depend on how it is solved; use {self.name}.moebius() for its masses")

    def __call__(self, *coalition: Any) -> Expression:
        """μ(A), as in `mu(["price", "size"])` or `mu(0, 2)`."""
        positions = self._criteria.coalition(*coalition)
        point = sets.members_of(sets.pad([positions]), self.m).astype(float)
        return self.measure(ChoquetAt(point), f"{self.name}({self._criteria.spell(positions)})")

    def choquet(self, X: Any) -> Expression:
        """The Choquet integral of each row. A DataFrame's columns are matched to named criteria by name."""
        points = np.array(self._criteria.points(X), order="C")
        shown = f"[{', '.join(f'{x:g}' for x in points[0])}]" if len(points) == 1 and self.m <= 8 else "X"
        return self.measure(ChoquetAt(points), f"{self.name}.choquet({shown})")

    def moebius(self, *coalition: Any, min_size: int = 1) -> Expression:
        """The Möbius mass of a coalition. With none: of all with `min_size` to k criteria, smallest first."""
        subsets, text = self._coalitions(coalition, range(max(min_size, 1), self.k + 1))
        text = f"min_size={min_size}" if min_size > 1 and not coalition else text
        return self.measure(
            Derivatives(subsets, np.zeros((len(subsets), self.m), bool)), f"{self.name}.moebius({text})"
        )

    def shapley(self, criterion: Any = None) -> Expression:
        """Shapley importance of one criterion, or of each: Σ m(T) / |T| over the coalitions T that hold it."""
        return self._importance("shapley", criterion)

    def banzhaf(self, criterion: Any = None) -> Expression:
        """Banzhaf importance of one criterion, or of each."""
        return self._importance("banzhaf", criterion)

    def interaction(self, *coalition: Any, kind: Kind = "shapley") -> Expression:
        """The interaction index of any coalition. With none: of every pair, in lexicographic order."""
        subsets, text = self._coalitions(coalition, range(2, 3))
        text += ", banzhaf" if checked_kind(kind) == "banzhaf" else ""
        return self.measure(Interactions(self.m, kind, subsets), f"{self.name}.interaction({text})")

    def orness(self) -> Expression:
        """Where the mean Choquet integral lies between the minimum (0) and the maximum (1)."""
        return self._influence("orness", np.zeros(1, dtype=np.int64), "")

    def veto(self, criterion: Any = None) -> Expression:
        """From 0 to 1: how far a zero on the criterion forces a zero overall."""
        return self._influence("veto", *self._chosen(criterion))

    def favour(self, criterion: Any = None) -> Expression:
        """From 0 to 1: how far a one on the criterion forces a one overall."""
        return self._influence("favour", *self._chosen(criterion))

    def deviation(self) -> Expression:
        """A linear vector whose squared norm is the normalised variance, the distance from the arithmetic mean.

        The variance is a quadratic form in the masses, with the matrix |S ∩ T| / |S ∪ T|; this is its Cholesky factor.
        """
        self._criteria.require_two("variance")
        count = sets.count_subsets(self.m, range(1, self.k + 1))
        if count > MAX_VARIANCE_MASSES:
            raise SizeError(
                f"the variance of {count:,} Möbius masses needs {sets.gigabytes(4 * count**2)}; "
                f"the limit is {MAX_VARIANCE_MASSES:,} masses. Use a lower k, or fewer criteria."
            )
        members = sets.members_of(sets.all_subsets(self.m, range(1, self.k + 1)), self.m).astype(float)
        shared, sizes = members @ members.T, members.sum(axis=1)
        factor = np.linalg.cholesky(shared / (sizes[:, None] + sizes - shared)).T * np.sqrt(self.m / (self.m - 1))
        centred = factor - (factor @ (sizes == 1))[:, None] / self.m
        return (centred @ self.moebius()).printed_as(f"{self.name}.deviation()")

    def variance(self) -> Expression:
        """The normalised variance, which is convex. Under `per=gamma`, use `sum_squares(gamma * mu.deviation())`."""
        return sum_squares(self.deviation()).printed_as(f"{self.name}.variance()")

    def is_monotone(self) -> Shape:
        """μ(A) ≤ μ(B) whenever A ⊆ B."""
        return CapacityShape(self, "monotone")

    def is_submodular(self) -> Shape:
        """μ(A ∪ B) + μ(A ∩ B) ≤ μ(A) + μ(B): criteria substitute for each other, and the integral is convex."""
        return CapacityShape(self, "submodular")

    def is_supermodular(self) -> Shape:
        """μ(A ∪ B) + μ(A ∩ B) ≥ μ(A) + μ(B): criteria complement each other, and the integral is concave."""
        return CapacityShape(self, "supermodular")

    def is_belief(self) -> Shape:
        """No Möbius mass is negative."""
        return CapacityShape(self, "belief")

    def represent(self, usage: Usage) -> Representation:
        chosen: Any = Choice(self.name, self._criteria, self.k, usage).representation()
        chosen.family.scaled = self.per is not None
        return chosen

    def describe(self) -> str:
        kind = "full" if self.k == self.m else "additive" if self.k == 1 else f"{self.k}-additive"
        return f"{kind} capacity on {self.m} criteria"

    def _coalitions(self, coalition: tuple[Any, ...], orders: range) -> tuple[Indices, str]:
        if not coalition:
            return sets.all_subsets(self.m, orders), ""
        positions = self._criteria.coalition(*coalition)
        if not positions:
            raise DataError("A mass or an interaction needs a coalition of at least one criterion.")
        return sets.pad([positions]), self._criteria.spell(positions)

    def _chosen(self, criterion: Any) -> tuple[Indices, str]:
        if criterion is None:
            return np.arange(self.m), ""
        position = self._criteria.position(criterion)
        return np.array([position]), self._criteria.spell([position])

    def _importance(self, kind: Kind, criterion: Any) -> Expression:
        chosen, text = self._chosen(criterion)
        return self._by_criterion(Interactions(self.m, kind, chosen[:, None]), f"{self.name}.{kind}({text})")

    def _influence(self, kind: Influence, chosen: Indices, text: str) -> Expression:
        self._criteria.require_two(kind)
        return self._by_criterion(Influences(self.m, kind, chosen), f"{self.name}.{kind}({text})")

    def _by_criterion(self, functional: Functional, text: str) -> Expression:
        return self.measure(functional, text).labelled(self._criteria.names if functional.size == self.m else None)
