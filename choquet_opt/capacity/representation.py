"""Chooses the basis in which a capacity is solved, from what the model asks of it."""

from typing import Any

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.bases import MassBasis, PairRays, ValueBasis
from choquet_opt.capacity.criteria import Criteria
from choquet_opt.capacity.functionals import ChoquetAt
from choquet_opt.capacity.shapes import DERIVATIVES, CapacityShape, WorstRows, all_rows, count_rows, first_rows
from choquet_opt.capacity.upsets import UpSets
from choquet_opt.core.errors import SizeError, UnsupportedModelError
from choquet_opt.modeling.constraints import Constraint, Lazy
from choquet_opt.modeling.unknown import Representation, Usage

FEW_RAYS = 600
FEW_RAY_ENTRIES = 2**25
FEW_MASS_ROWS = 1100
FEW_CRITERIA = 11

MAX_LISTED_CRITERIA = 14
MAX_LISTED_ROWS = 2**17
MAX_COVERED_CRITERIA = 18
MAX_NODES = 2**18
MAX_MASSES = 8192
MAX_DENSE_ENTRIES = 50_000_000
MAX_LISTED_ENTRIES = 5_000_000
"""Under integers or in an export, where other libraries hold copies too."""
MAX_PAIR_CRITERIA = 4096


class Choice:
    """One model's needs. `k` is at most m."""

    def __init__(self, name: str, criteria: Criteria, k: int, usage: Usage) -> None:
        self.name, self.criteria, self.m, self.k, self.usage = name, criteria, criteria.m, k, usage
        self.shapes = {block: shape for block, shape in usage.shapes.items() if isinstance(shape, CapacityShape)}
        self.kinds = {shape.kind for shape in self.shapes.values()}
        self.monotone = bool(self.kinds & {"monotone", "belief"})
        self.functionals: Any = usage.functionals
        self.points = sum(functional.size for functional in usage.functionals if isinstance(functional, ChoquetAt))

    def representation(self) -> Representation:
        if self.usage.pricer in ("pairs", "mincut"):
            self._check_premise(self.usage.pricer)
        if self.usage.pricer == "mincut":
            return self._up_sets()
        if self.monotone and self.k <= 2:
            return self._pair_rays()
        if self.k < self.m or "belief" in self.kinds:
            return self._masses()
        generated = self.m > FEW_CRITERIA or self.usage.pricer is not None
        return self._up_sets() if generated and self.monotone and not self.usage.listed else self._values()

    def _check_premise(self, pricer: str) -> None:
        if not self.monotone:
            fault = f"needs the constraint {self.name}.is_monotone(), which the model does not have"
        elif pricer == "pairs" and self.k > 2:
            fault = f"needs a capacity with k=2, and {self.name} has k={self.k}"
        elif pricer == "mincut" and self.k < self.m:
            fault = f"needs a full capacity (k=None), and {self.name} has k={self.k}"
        elif pricer == "mincut" and "belief" in self.kinds:
            fault = f"cannot keep the constraint {self.name}.is_belief()"
        else:
            return
        raise UnsupportedModelError(f"pricer {pricer!r} {fault}. Leave `pricer` out, and a fitting method is chosen.")

    def _pair_rays(self) -> Representation:
        if self.m > MAX_PAIR_CRITERIA and self.k == 1:
            return self._masses()
        if self.m > MAX_PAIR_CRITERIA:
            raise self._too_large(
                8 * self.m**2, f"to scan its pairs; the limit is {MAX_PAIR_CRITERIA:,} criteria", "k=1"
            )
        minima = self.k == 2 and "submodular" not in self.kinds
        maxima = self.k == 2 and not self.kinds & {"supermodular", "belief"}
        count = self.m + (minima + maxima) * self.m * (self.m - 1) // 2
        many = count > self.m and (count > FEW_RAYS or count * self.points > FEW_RAY_ENTRIES)
        if self.usage.listed:
            self._require_dense_room(count, "a continuous model and a solver that gives duals, so that 'pairs' can run")
        self._require_dense_room(self.m, "a sample of the rows")
        return Representation(PairRays(self.criteria, minima, maxima, generated=many and not self.usage.listed))

    def _masses(self) -> Representation:
        nonnegative = "belief" in self.kinds or (self.monotone and self.k == 1)
        family = MassBasis(self.criteria, self.k, self.monotone, nonnegative)
        cure = "k=2 or k=None, with the monotonicity constraint" if self.k > 1 else "a sample of the rows"
        if family.count > MAX_MASSES and self.k > 1:
            reason = f"for a Newton step on {family.count:,} Möbius masses; the limit is {MAX_MASSES:,} masses"
            raise self._too_large(family.count * (family.count + self.points), reason, cure)
        self._require_dense_room(family.count, cure)
        absorbed = {"belief", "monotone", "supermodular"} if nonnegative else set()
        return Representation(family, self._rows(absorbed, FEW_MASS_ROWS))

    def _values(self) -> Representation:
        if self.m > MAX_LISTED_CRITERIA:
            reason = f"for a Newton step on all its values; the limit is {MAX_LISTED_CRITERIA} criteria"
            cure = "k=2, or a continuous model with the monotonicity constraint, which 'mincut' can solve"
            raise self._too_large(4**self.m, reason, cure)
        return Representation(ValueBasis(self.criteria, self.monotone), self._rows(set(), MAX_LISTED_ROWS))

    def _up_sets(self) -> Representation:
        covered = self.usage.open_ended or self.kinds != {"monotone"} or any(f.touches_all for f in self.functionals)
        if covered and self.m > MAX_COVERED_CRITERIA:
            reason = (
                "because its indices, modularity or separators touch every coalition; "
                f"the limit is then {MAX_COVERED_CRITERIA} criteria"
            )
            raise self._too_large(4 * self.m * 2**self.m, reason, "k=2, or constraints on values and Choquet integrals")
        nodes = min(2**self.m, self.points * self.m)
        if nodes > MAX_NODES:
            reason = f"for cuts through up to {nodes:,} coalitions; the limit is {MAX_NODES:,}"
            raise self._too_large(300 * nodes, reason, "k=2, or fewer rows")
        family = UpSets(self.criteria, None if covered else self.functionals)
        return Representation(family, self._rows({"monotone"}, 0))

    def _rows(self, absorbed: set[str], few: int) -> dict[str, Constraint | Lazy]:
        rows: dict[str, Constraint | Lazy] = {}
        for block, shape in self.shapes.items():
            if shape.kind in absorbed or (order := DERIVATIVES[shape.kind][0]) > self.k:
                continue
            count = count_rows(self.m, self.k, order)
            if self.k == order or count <= (MAX_LISTED_ROWS if self.usage.listed else few):
                rows[block] = shape.rows(all_rows(self.m, self.k, order))
            elif self.m <= sets.MAX_TABLE_CRITERIA:
                rows[block] = Lazy(WorstRows(shape), shape.rows(first_rows(self.m, order)))
            else:
                reason = f"to search the rows of {block!r}; the limit is {sets.MAX_TABLE_CRITERIA} criteria"
                raise self._too_large(2**self.m, reason, "k=2 or k=None")
        return rows

    def _require_dense_room(self, terms: float, cure: str) -> None:
        most = MAX_LISTED_ENTRIES if self.usage.listed else MAX_DENSE_ENTRIES
        if terms * self.points > most:
            reason = f"for {self.points:,} rows by {terms:,} terms; the limit is {most:,} entries"
            raise self._too_large(2.5e8 * terms * self.points / most, reason, cure)

    def _too_large(self, numbers: float, reason: str, cure: str) -> SizeError:
        size = f"{self.m} criteria, {'full' if self.k == self.m else f'k={self.k}'}"
        return SizeError(f"capacity {self.name!r} ({size}) needs about {sets.gigabytes(numbers)} {reason}. Use {cure}.")
