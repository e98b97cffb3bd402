"""Read a mixed-integer program as terms that binaries switch on, and say so when it is not one."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.program import Program
from choquet_opt.solvers.slacks import Slacks, with_relief

_SOFT_PRICE = 1e4


class Unusable(Exception):
    """The program has a part that the search cannot reason about. The message names it."""


@dataclass(frozen=True, eq=False)
class Structure:
    """A program split into terms, rows among integers, and the continuous program that is left with every term on.

    Term t has the binary `switches[t]` and the weight x[plus[t]] − x[minus[t]], or x[plus[t]] where the two columns
    are the same. `continuous` keeps all columns, with each big-M row turned into bounds, and only the `shared` rows.
    """

    program: Program
    continuous: Program
    shared: Indices
    logic_rows: Indices
    switches: Indices
    plus: Indices
    minus: Indices
    others: Indices
    """The continuous columns that no binary switches."""

    @classmethod
    def of(cls, program: Program) -> "Structure":
        rows, integer = program.rows.tocsr(), program.integer
        rows.eliminate_zeros()
        entries = np.diff(rows.indptr)
        on_integers = rows[:, np.flatnonzero(integer)]
        integers = np.diff(on_integers.indptr)
        for curve in program.curves:
            if abs(curve.matrix[:, np.flatnonzero(integer)]).sum():
                raise Unusable("an integer stands in a smooth loss")
            if curve.row_weights is not None and curve.row_weights[np.flatnonzero(integers)].count_nonzero():
                raise Unusable("a row holds both an integer and a smooth function")
        links = np.flatnonzero((integers > 0) & (integers < entries))
        if not len(links):
            raise Unusable("no binary switches a weight on through a big-M row")
        if (integers[links] > 1).any() or (entries[links] > 3).any():
            raise Unusable(_NO_LINK)
        owner, lower, upper = _read_links(program, rows[links], program.row_lower[links], program.row_upper[links])
        switched = np.flatnonzero(owner >= 0)
        switched = switched[np.argsort(owner[switched], kind="stable")]
        switches, first, counts = np.unique(owner[switched], return_index=True, return_counts=True)
        if counts.max() > 2:
            raise Unusable("a binary switches several weights")
        shared = np.flatnonzero(integers == 0)
        continuous = replace(
            program,
            cost=np.where(integer, 0.0, program.cost),
            rows=program.rows[shared],
            row_lower=program.row_lower[shared],
            row_upper=program.row_upper[shared],
            lower=np.where(integer, 0.0, lower),
            upper=np.where(integer, 0.0, upper),
            integer=np.zeros_like(integer),
            row_ids=program.row_ids[shared],
            curves=tuple(
                c if c.row_weights is None else replace(c, row_weights=c.row_weights[shared]) for c in program.curves
            ),
            lineage=object(),
        )
        logic_rows = np.flatnonzero((integers > 0) & (integers == entries))
        others = np.flatnonzero(~integer & (owner < 0))
        structure = cls(
            program, continuous, shared, logic_rows, switches, switched[first], switched[first + counts - 1], others
        )
        structure._require_opposite_pairs()
        return structure

    @property
    def paired(self) -> Matrix:
        return self.plus != self.minus

    def columns(self, terms: Indices) -> Indices:
        """The continuous columns that may move when these terms are on, in ascending order."""
        return np.unique(np.concatenate([self.others, self.plus[terms], self.minus[terms]]))

    def weights(self, x: Vector) -> Vector:
        return x[self.plus] - self.paired * x[self.minus]

    def with_soft_rows(self) -> "Structure":
        """A relaxation in which any hard row may be violated at a high price, so that every set of terms has a fit."""
        hard = self.continuous
        low, high = Slacks.of(hard).dual_range(hard)
        soft = with_relief(hard, high == np.inf, low == -np.inf, _SOFT_PRICE * max(1, np.abs(self.program.cost).max()))
        return replace(self, continuous=soft, others=np.append(self.others, np.arange(len(hard.cost), len(soft.cost))))

    def _require_opposite_pairs(self) -> None:
        """Lowering both columns of a term together must never hurt, so that bounds on each replace w⁺ + w⁻ ≤ M."""
        program, plus, minus = self.continuous, self.plus[self.paired], self.minus[self.paired]
        both = sparse.coo_array(program.rows[:, plus] + program.rows[:, minus])
        resisting = np.where(both.data > 0, program.row_lower[both.row], program.row_upper[both.row])
        if (
            np.isfinite(resisting[both.data != 0]).any()
            or (program.cost[plus] + program.cost[minus] < 0).any()
            or program.lower[plus].any()
            or program.lower[minus].any()
            or any(abs(curve.matrix[:, plus] + curve.matrix[:, minus]).sum() for curve in program.curves)
        ):
            raise Unusable("a binary switches several weights")


_NO_LINK = "a row mixes integers with continuous variables, and is no big-M row of the form |w| ≤ M·z"


def _read_links(program: Program, rows: sparse.csr_array, low: Vector, high: Vector) -> tuple[Indices, Vector, Vector]:
    """The binary that holds each column at zero (−1 for none), and the columns' bounds when the binaries are 1."""
    if (np.isfinite(low) == np.isfinite(high)).any() or np.where(np.isfinite(low), low, high).any():
        raise Unusable(_NO_LINK)
    entries = rows.tocoo()
    row, column = entries.row, entries.col
    value = np.where(np.isfinite(high), 1.0, -1.0)[row] * entries.data  # each row now reads a·x − M·z ≤ 0
    is_switch = program.integer[column]
    switch, big_m = column[is_switch], -value[is_switch]
    row, column, value = row[~is_switch], column[~is_switch], value[~is_switch]
    in_sum = np.bincount(row)[row] > 1
    if (
        (big_m <= 0).any()
        or (program.lower[switch] < 0).any()
        or (program.upper[switch] > 1).any()
        or (value[in_sum] < 0).any()
        or program.lower[column[in_sum]].any()
    ):
        raise Unusable(_NO_LINK)
    owner = np.full(len(program.cost), -1)
    owner[column] = switch[row]
    lower, upper, cap, rising = program.lower.copy(), program.upper.copy(), big_m[row] / value, value > 0
    np.minimum.at(upper, column[rising], cap[rising])
    np.maximum.at(lower, column[~rising], cap[~rising])
    lower_off, upper_off = program.lower.copy(), program.upper.copy()
    upper_off[column[rising]], lower_off[column[~rising]] = 0.0, 0.0
    if (owner[column] != switch[row]).any():
        raise Unusable("a weight has several binaries")
    if lower_off[column].any() or upper_off[column].any() or (lower[column] > 0).any() or (upper[column] < 0).any():
        raise Unusable(_NO_LINK)
    return owner, lower, upper
