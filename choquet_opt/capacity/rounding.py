"""Makes a solver's capacity monotone exactly, in floating point and not just to a tolerance."""

import math

import numpy as np

from choquet_opt.capacity import coalitions as sets
from choquet_opt.capacity.masses import Masses
from choquet_opt.core.arrays import Vector

NEARLY_ONE = 1e-7


def snapped(total: float) -> float:
    """A total that misses 1 by no more than a solver's tolerance becomes 1, and a negative one 0."""
    return 1.0 if abs(total - 1) <= NEARLY_ONE else max(total, 0.0)


def grid_step(numbers: Vector) -> float:
    """A power of two so coarse that, once the numbers are multiples of it, every signed sum of them is exact."""
    return 2.0 ** max(math.frexp(np.abs(numbers).sum())[1] - 50, -1000)


def on_grid(numbers: Vector, step: float | None = None) -> Vector:
    step = step or grid_step(numbers)
    return np.rint(numbers / step) * step


def exact_weights(weights: Vector) -> Vector:
    """Nonnegative weights of 0/1 capacities, whose sums are exact. A total near 1 becomes 1."""
    weights = np.maximum(weights, 0.0)
    total = weights.sum()
    if snapped(total) != 1:
        return on_grid(weights)
    weights = on_grid(weights / total)
    weights[weights.argmax()] += 1 - weights.sum()
    return weights


def monotone_table(values: Vector) -> Vector:
    """The least monotone table above the values, capped at their total."""
    total = snapped(values[-1])
    table = np.minimum(sets.greatest_below(values), total)
    table[-1] = total
    return table


def monotone_masses(form: Masses) -> Masses:
    """Adds to each criterion's own mass what its least marginal contribution lacks, and scales back to the total."""
    m, total = form.m, snapped(form.total())
    singles, least = sets.all_subsets(m, [1]), form.least_marginals()
    if total == 0:
        return Masses(m, singles, np.zeros(m))
    subsets, masses = form.masses()
    noise = 2.0**-48 * np.abs(masses).sum() * len(masses) ** 0.5
    lifted = _with_singles(form, np.where(least < 0, noise - least, 0.0))
    subsets, masses = lifted.masses()
    rounded = Masses(m, subsets, on_grid(masses * (total / lifted.total())))
    least = rounded.least_marginals()
    lift = np.maximum(-least, 0.0)
    if total == 1:
        roomiest = least.argmax()
        lift[roomiest] = max(lift[roomiest] + (1 - rounded.total() - lift.sum()), -least[roomiest])
    return _with_singles(rounded, lift)


def _with_singles(form: Masses, extra: Vector) -> Masses:
    subsets, masses = form.masses()
    singles = np.full((form.m, subsets.shape[1]), -1)
    singles[:, 0] = np.arange(form.m)
    return Masses.summed(form.m, np.vstack([subsets, singles]), np.concatenate([masses, extra]))
