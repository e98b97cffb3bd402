"""Describe an integer master to a pricer that exchanges terms."""

import math
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Vector
from choquet_opt.core.exchange import Exchange
from choquet_opt.core.family import Functional
from choquet_opt.core.row_losses import RowLosses
from choquet_opt.core.term_data import TermData
from choquet_opt.generation.origin import intercepts
from choquet_opt.modeling.coefficients import as_sparse
from choquet_opt.modeling.compiler.term_columns import TermLayout
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.per_term import ZERO, TermSum
from choquet_opt.modeling.unknown import Measurement
from choquet_opt.solvers.slacks import Slacks, row_losses

if TYPE_CHECKING:
    from choquet_opt.modeling.compiler.master import RestrictedMaster

_MAX_FREE_COLUMNS = 20


def exchange_of(master: "RestrictedMaster", layout: TermLayout, x: Vector) -> Exchange:
    """It keeps the rows and curves that measure this function. Integers and other functions stay as they are in `x`."""
    program, listing = master.program, master.listings[layout]
    slacks = Slacks.of(program)
    losses, offset = row_losses(program, slacks)
    blocks = [(group.expression, np.arange(rows.start, rows.stop)) for group, rows in master.groups]
    blocks = [(expression, rows) for expression, rows in blocks if _measurements(expression, layout)]
    linear = np.concatenate([np.arange(0), *(rows for _, rows in blocks)])
    expressions = [expression for expression, _ in blocks] + [atom.argument for atom in master.atoms]
    kept = np.concatenate([linear, np.arange(len(program.row_ids), len(offset))])
    matrices = [program.rows[linear], *(sparse.csc_array(curve.matrix) for curve in program.curves)]
    stacked = sparse.vstack(matrices, format="csc")

    held = np.diff(stacked.indptr) > 0
    held[slacks.columns] = held[listing.columns] = False
    free = np.flatnonzero(held & (program.lower < x) & (x < program.upper) & ~program.integer)[:_MAX_FREE_COLUMNS]
    held[free] = False
    fixed = x * held
    if (level := intercepts(program)) is not None:  # a refit takes too few steps to climb there from zero
        fixed[free] = level[free]

    maps: dict[Functional, sparse.csr_array] = {}
    first = 0
    for expression in expressions:
        for leaf in _measurements(expression, layout):
            block = as_sparse(expression.parts[leaf], leaf.size).tocoo()
            placed = sparse.csr_array((block.data, (first + block.row, block.col)), shape=(len(kept), leaf.size))
            maps[leaf.functional] = maps[leaf.functional] + placed if leaf.functional in maps else placed
        first += expression.size
    return Exchange(
        RowLosses(
            losses.lower[linear], losses.upper[linear], losses.below[linear], losses.above[linear], losses.curves
        ),
        offset[kept] + stacked @ fixed,
        stacked[:, free].toarray(),
        tuple(maps.items()),
        on_binaries(master.objective, layout),
        layout.big_m,
        tuple(_budgets(master, layout)),
    )


def _measurements(expression: Expression, layout: TermLayout) -> list[Measurement]:
    return [leaf for leaf in expression.parts if isinstance(leaf, Measurement) and leaf.variable is layout.variable]


def binary_sums(expression: Expression, layout: TermLayout) -> list[TermSum]:
    return [leaf for leaf in expression.parts if isinstance(leaf, TermSum) and leaf.term_variable in layout.binaries]


def on_binaries(expression: Expression, layout: TermLayout) -> TermData:
    """What a term adds to a scalar expression when its binaries are 1."""
    sums = binary_sums(expression, layout)
    return sum((leaf.data * float(expression.parts[leaf].sum()) for leaf in sums), ZERO)


def _budgets(master: "RestrictedMaster", layout: TermLayout) -> list[tuple[TermData, float]]:
    budgets = []
    for group, _ in master.groups:
        expression = group.expression
        if expression.size == 1 and 0 < len(binary_sums(expression, layout)) == len(expression.parts):
            data, (lower, upper) = on_binaries(expression, layout), group.limits
            budgets += [(data, float(upper[0])), (-data, -float(lower[0]))]
    return [(data, limit) for data, limit in budgets if data.low >= 0 and limit < math.inf]
