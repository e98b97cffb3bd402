"""A smooth stand-in for γ times a Choquet integral: a nonnegative combination of rounded minima and maxima."""

from itertools import combinations
from math import comb, isqrt

import numpy as np

from choquet_opt.capacity.coalitions import members_of, pad
from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.formulations.shrunk_choquet import importance_costs, interaction_costs

MAX_TERMS = 200


class Terms:
    """The utilities, then their minimum over each coalition of 2 to k columns, then their maximum over each.

    Only the first 14 of the `ranked` columns interact, and k is lowered until they make at most 200 terms. Every
    combination is monotone, and for k = 2 every monotone capacity on those columns is one.
    """

    def __init__(self, ranked: Indices, k: int) -> None:
        interacting, coalitions = np.sort(ranked[: isqrt(MAX_TERMS)]), list[tuple[int, ...]]()
        for size in range(2, min(k, len(interacting)) + 1):
            if len(interacting) + 2 * (len(coalitions) + comb(len(interacting), size)) > MAX_TERMS:
                break
            coalitions += combinations(interacting, size)
        self.members = members_of(pad(coalitions), len(ranked)).astype(float)
        self.means = self.members / self.members.sum(axis=1, keepdims=True)

    def penalty(self, allowed: Vector) -> Matrix:
        """That of `shrunk_choquistic` at alpha = 1 and these allowances, as a quadratic form in the terms' weights."""
        m, sizes = self.members.shape[1], np.count_nonzero(self.members, axis=1)
        shapley = np.vstack([np.eye(m), self.means, self.means])
        of_minima = (self.members @ self.members.T == sizes) / np.maximum(sizes[:, None] - sizes + 1, 1)
        interactions = np.vstack([np.zeros((m, len(sizes))), of_minima, of_minima * (-1) ** (sizes + 1)])
        root = np.hstack([shapley @ importance_costs(allowed).T, interactions @ interaction_costs(sizes).T])
        return root @ root.T + 1e-3 * np.eye(len(root))  # min + max = sum, so the weights alone are not unique

    def at(self, utilities: Matrix, weights: Vector, blur: float) -> tuple[Matrix, Matrix]:
        """The terms, with kinks rounded over a width of `blur`, and their weighted sum's slope in each utility."""
        m = utilities.shape[1]
        terms, slopes = [utilities], np.tile(weights[:m], (len(utilities), 1))
        for width, part in zip((-blur, blur), np.split(weights[m:], 2), strict=True):
            powers = np.exp(utilities / width)
            means = powers @ self.means.T
            terms.append(width * np.log(means))
            slopes += powers * ((part / means) @ self.means)
        return np.hstack(terms), slopes
