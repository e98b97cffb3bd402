"""A master's columns, read back as the model's variables and functions."""

from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.modeling.compiler.term_columns import Listing
from choquet_opt.modeling.point import Point
from choquet_opt.modeling.units import target_unit

if TYPE_CHECKING:
    from choquet_opt.modeling.compiler.master import RestrictedMaster

LEAST_DIVISOR = 1e-6


def point_of(master: "RestrictedMaster", x: Vector, *, raw: bool = False) -> Point:
    """`x` in the user's terms. A raw point, for separators, is not repaired and survives a scale of zero."""
    values = {leaf: x[first : first + leaf.size] for leaf, first in master.shared.items()}
    owners = [*master.shared, *(layout.variable for layout in master.listings)]
    for per in {owner.per for owner in owners if owner.per is not None}:  # type: ignore[attr-defined]
        values[per.leaf] = np.maximum(values.get(per.leaf, np.ones(1)), LEAST_DIVISOR if raw else 1e-100)
    point = Point(values, {}, {})
    for leaf in master.shared:
        values[leaf] = values[leaf] / point.scale(leaf.per)
    for layout, listing in master.listings.items():
        variable, family = layout.variable, layout.family
        weights = (listing.weights(x) if raw else _without_dust(master.program, listing, x)) / point.scale(variable.per)
        function = family.function(listing.terms, weights)
        point.functions[variable] = function if raw else family.repair(function)
        point.terms[variable] = listing.terms
        point.values[variable.weight_leaf] = weights
        point.values.update({leaf: listing.values(leaf, x) for leaf in layout.binaries})
    return point


def _without_dust(program: Program, listing: Listing, x: Vector) -> Vector:
    """The weights, less those that an interior-point solver leaves near zero and that change no row."""
    weights = listing.weights(x)
    sizes = np.abs(weights)
    if listing.layout.is_split and listing.layout.variable.per is None and np.count_nonzero(sizes[sizes < 1e-6]):
        unit = target_unit(program)
        if len(dust := np.flatnonzero((sizes > 0) & (sizes < 1e-6 * unit))):
            columns = listing.columns[dust, 0]
            matrices = [m for m in (program.quick_rows, *(curve.matrix for curve in program.curves)) if m.shape[0]]
            peaks = [abs(matrix[:, columns]).max(axis=0) for matrix in matrices]
            reach = np.max([peak.toarray().ravel() if sparse.issparse(peak) else peak for peak in peaks], axis=0)
            effect = sizes[dust] * reach
            order = np.argsort(effect)
            weights[dust[order[np.cumsum(effect[order]) <= 2e-7 * unit]]] = 0.0
    return weights
