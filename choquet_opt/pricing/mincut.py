"""Exact pricing for full capacities: the best 0/1 capacity is a minimum cut."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from choquet_opt.capacity.rounding import exact_weights
from choquet_opt.capacity.upsets import UpSets
from choquet_opt.core.arguments import require_count
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.pricer import Priced, PricingProblem
from choquet_opt.pricing.closure import Closures

_FLOWS: WeakKeyDictionary[UpSets, Closures] = WeakKeyDictionary()  # a family belongs to one solve


@dataclass(frozen=True)
class MinCut:
    """Finds the up-set of greatest score, which proves the bound, and one more for each of `bands`.

    The further columns come from cut pursuit: the present capacity's values are sliced into bands, and one flow finds
    the best place to cut each. That moves the capacity at every level at once, where the best up-set moves one.
    """

    bands: int = 32
    name = "mincut"
    tolerance = 1e-3

    def __post_init__(self) -> None:
        require_count("bands", self.bands, least=0)

    def price(self, problem: PricingProblem, deadline: Deadline, rng: np.random.Generator) -> Priced:
        family = problem.family
        if not isinstance(family, UpSets):
            raise UnsupportedModelError("pricer 'mincut' needs a monotone full capacity. Leave `pricer` out.")
        if family not in _FLOWS:
            _FLOWS[family] = Closures(family.nodes, family.steps, family.is_complete)
        closures, count = _FLOWS[family], len(family.nodes)
        scores = sum((duals @ family.matrix(functional) for functional, duals in problem.scores), np.zeros(count))

        found = np.zeros((0, count), dtype=bool)
        if self.bands > 1 and problem.max_columns != 1:
            values = family.values(problem.known, exact_weights(problem.weights))
            places = (np.arange(self.bands) + rng.random()) * count / self.bands
            bands = np.searchsorted(np.unique(np.sort(values)[places.astype(int)]), values)
            if (cut := closures.heaviest(scores, bands, deadline)[0]) is not None:
                found = bands + cut > np.arange(bands.max() + 1)[:, None]
        best, bound = closures.heaviest(scores, np.zeros(count, dtype=np.int64), deadline)
        found = found if best is None else np.vstack([best, found])
        found = found[found.any(axis=1)]
        order = np.argsort([-scores[holds].sum() for holds in found], kind="stable")
        return Priced(family.terms_of(found[order[: problem.max_columns]]), bound)
