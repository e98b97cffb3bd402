"""What a pricer needs in order to judge whole sets of terms, when each term has a fixed charge."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.family import Functional
from choquet_opt.core.row_losses import RowLosses
from choquet_opt.core.term_data import TermData


@dataclass(frozen=True, eq=False)
class Exchange:
    """The master as a function of one family's terms and weights. It guides a search; the master has the last word.

    The rows' values are offset + free @ u + Σ matrix @ functional(f) over `maps`, where u may be any vector.
    """

    losses: RowLosses
    offset: Vector
    free: Matrix
    maps: tuple[tuple[Functional, sparse.csr_array], ...]
    charge: TermData
    """What it costs to use a term at all."""
    cap: float
    """The greatest magnitude of a weight."""
    budgets: tuple[tuple[TermData, float], ...] = ()
    """Each asks that the sum of its data over the terms in use stay within its limit."""

    def sampled(self, size: int, rng: np.random.Generator) -> "Exchange":
        """The same with about `size` random rows, whose losses stand for those of all."""
        share = size / len(self.offset)
        if share >= 1:
            return self
        kept, losses = rng.random(len(self.offset)) < share, self.losses
        sizes = [len(losses.lower), *(len(weights) for _, weights in losses.curves)]
        linear, *curved = np.split(kept, np.cumsum(sizes)[:-1])
        curves = tuple((f, weights[rows] / share) for (f, weights), rows in zip(losses.curves, curved, strict=True))
        sides = losses.lower[linear], losses.upper[linear], losses.below[linear] / share, losses.above[linear] / share
        maps = tuple((functional, matrix[np.flatnonzero(kept)]) for functional, matrix in self.maps)
        return replace(
            self, losses=RowLosses(*sides, curves), offset=self.offset[kept], free=self.free[kept], maps=maps
        )
