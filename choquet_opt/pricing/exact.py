"""Pricing of monomials with a proof."""

from dataclasses import dataclass, replace

import numpy as np

from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import SizeError
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.pricing.ascent import Ascent, exponent_grid
from choquet_opt.pricing.branch_and_bound import BranchAndBound
from choquet_opt.pricing.cover import Cover
from choquet_opt.pricing.enumerate import MAX_TERMS, Enumerate
from choquet_opt.pricing.landscape import Landscape, crude_bound
from choquet_opt.signomial.family import MonomialPool

MAX_DIMENSION = 16
MAX_ROOTS = 2**16
_TERMS_PER_ROOT = 2_000  # scoring this many costs about as much as bounding one root
_ALWAYS_SCANNED = 200_000


@dataclass(frozen=True)
class Exact:
    """Ascent while it finds terms, then branch and bound. The bound is valid whenever the search stops.

    The work doubles with each feature whose exponent may take both signs. A small set is enumerated instead.
    """

    name = "exact"
    tolerance = 1e-3
    generation = Ascent.generation

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced:
        if isinstance(problem.family, MonomialPool):
            return Enumerate().price(problem, deadline, rng)
        grid = exponent_grid(problem, self.name)
        cover = Cover(grid)
        scan = grid.count <= min(max(_ALWAYS_SCANNED, _TERMS_PER_ROOT * cover.count), MAX_TERMS)
        if not scan and (cover.dimension > MAX_DIMENSION or cover.count > MAX_ROOTS):
            raise SizeError(
                f"Pricer 'exact' takes at most {MAX_DIMENSION} features in a term and {MAX_ROOTS:,} choices of "
                f"features and signs; this set has {cover.dimension} and {cover.count:,}. "
                "Lower max_features or T, or use 'ascent'."
            )
        landscape = Landscape.of(problem)
        crude = crude_bound(problem, grid, landscape)
        # A proof is slow where some price comes close to the tolerance, so such terms go into the master first.
        eager = replace(problem, tolerance=problem.tolerance / 10)
        for effort in (1.0, 4.0):
            if len(terms := Ascent(effort).price(eager, deadline, rng).terms):
                return Priced(terms, crude)
        if scan:
            priced = Enumerate().price(problem, deadline, rng)
        else:
            priced = BranchAndBound(problem, cover, landscape, deadline).run()
        return Priced(priced.terms, min(priced.bound, crude))
