"""The dual of a linear program with many rows and few columns beside its slacks.

A piecewise-linear loss has one row and one slack per observation. In the dual a slack is just a bound on its row's
multiplier, and a split weight w⁺ − w⁻ is one ranged row. The basis shrinks from observations to weights, and the dual
simplex method passes any number of the loss's kinks in one pivot.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector, transposed
from choquet_opt.core.program import Program
from choquet_opt.solvers.highs.basis import BASIC, Basis

DENSE_SHARE = 0.25
"""A block with this share of nonzero entries is kept as a dense array."""
_ROW_NOISE = 1e-7


@dataclass(frozen=True, eq=False)
class WideProgram:
    """Minimise cost·y with row_lower ≤ rows @ y ≤ row_upper and lower ≤ y ≤ upper, where lower ≤ 0 ≤ upper.

    `rows` is a dense or a CSC array.
    """

    cost: Vector
    rows: Matrix
    row_lower: Vector
    row_upper: Vector
    lower: Vector
    upper: Vector


@dataclass(frozen=True, eq=False)
class _Singles:
    """Columns of one entry, each of which can move its row without limit in one direction, from either bound."""

    columns: Indices
    rows: Indices
    entries: Vector


class DualForm:
    """A program's dual, with the maps between their solutions. Making it takes a few passes over the entries.

    The dual has a row for each weight: a column that is no slack, or a pair of columns that are exact negatives. It has
    a column for each finite side of a row (one for an equation), then one for each finite bound on a weight's move.
    Moves are measured from `anchor`, the point within the bounds nearest to zero.
    """

    def __init__(self, program: Program) -> None:
        self.program = program
        matrix, cost = program.rows, program.cost
        self.anchor = np.clip(0.0, program.lower, program.upper)
        rise, fall = program.upper - self.anchor, self.anchor - program.lower
        shift = matrix @ self.anchor if self.anchor.any() else 0.0
        self.row_lower, self.row_upper = program.row_lower - shift, program.row_upper - shift

        direction = np.where(fall == 0, 1.0, -1.0)
        single = np.flatnonzero(_is_slack(program))
        rows, entries = matrix.indices[matrix.indptr[single]], matrix.data[matrix.indptr[single]]
        prices = np.abs(cost[single] / entries)
        raises = direction[single] * entries > 0
        highest, self.raising = _cheapest(_Singles(single, rows, entries), raises, prices, matrix.shape[0])
        lowest, self.lowering = _cheapest(_Singles(single, rows, entries), ~raises, prices, matrix.shape[0])
        self._can_raise, self._can_lower = highest < np.inf, lowest < np.inf

        rest = np.ones(len(cost), dtype=bool)
        rest[single] = False
        self.plus, self.minus, self.block = _weights(program, np.flatnonzero(rest))
        self.paired = self.minus != self.plus
        rise, fall = rise[self.plus], np.where(self.paired, rise[self.minus], fall[self.plus])
        self.capped_up, self.capped_down = (np.flatnonzero((room > 0) & (room < np.inf)) for room in (rise, fall))

        equation = self.row_lower == self.row_upper
        below = np.flatnonzero(self.row_lower > -np.inf)
        above = np.flatnonzero((self.row_upper < np.inf) & ~equation)
        self.side_rows = np.concatenate([below, above])
        caps = np.concatenate([rise[self.capped_up], fall[self.capped_down]])
        self.wide = WideProgram(
            cost=np.concatenate([-self.row_lower[below], -self.row_upper[above], caps]),
            rows=self._dual_rows(),
            row_lower=np.where(fall > 0, np.where(self.paired, -cost[self.minus], cost[self.plus]), -np.inf),
            row_upper=np.where(rise > 0, cost[self.plus], np.inf),
            lower=np.concatenate([np.where(equation, -lowest, 0.0)[below], -lowest[above], np.zeros(len(caps))]),
            upper=np.concatenate([highest[below], np.zeros(len(above)), np.full(len(caps), np.inf)]),
        )

    def _dual_rows(self) -> Matrix:
        rows = self.block
        if not np.array_equal(self.side_rows, np.arange(rows.shape[1])):
            rows = rows[:, self.side_rows]
        capped = np.concatenate([self.capped_up, self.capped_down])
        if not len(capped):
            return rows
        signs = np.where(np.arange(len(capped)) < len(self.capped_up), -1.0, 1.0)
        caps = sparse.csc_array((signs, capped, np.arange(len(capped) + 1)), shape=(rows.shape[0], len(capped)))
        return sparse.hstack([rows, caps], format="csc") if sparse.issparse(rows) else np.hstack([rows, caps.toarray()])

    def prices(self, x: Vector) -> Vector:
        """The duals of the wide program that stand for a point of the program: minus each weight's move."""
        move = x - self.anchor
        return np.where(self.paired, move[self.minus], 0.0) - move[self.plus]

    def point(self, prices: Vector, tight: Indices | None = None) -> Vector:
        """The point with these weights and the least slacks. `tight` rows get none for rounding error."""
        program, x = self.program, self.anchor.copy()
        x[self.plus] -= prices
        x[self.minus[self.paired]] = prices[self.paired]
        x = np.clip(x, program.lower, program.upper)
        shortfall, is_noise = self._shortfall(x)
        if tight is not None:
            shortfall[tight[is_noise[tight]]] = 0.0
        for slacks, needed in ((self.raising, np.maximum(shortfall, 0.0)), (self.lowering, np.minimum(shortfall, 0.0))):
            x[slacks.columns] += needed[slacks.rows] / slacks.entries
        return x

    def meets_hard_rows(self, x: Vector) -> bool:
        """Whether a `point` is feasible: no slack can help a row on a side that has none."""
        shortfall, is_noise = self._shortfall(x)
        return bool((is_noise | np.where(shortfall > 0, self._can_raise, self._can_lower)).all())

    def _shortfall(self, x: Vector) -> tuple[Vector, Matrix]:
        """What each row lacks without its slacks, and whether that is only rounding error."""
        moves = -self.prices(x)
        used = np.flatnonzero(moves)
        activity = moves[used] @ self.block[used] if 4 * len(used) < len(moves) else moves @ self.block
        shortfall = np.clip(activity, self.row_lower, self.row_upper) - activity
        return shortfall, np.abs(shortfall) <= _ROW_NOISE * np.maximum(1.0, np.abs(activity))

    def duals(self, y: Vector) -> Vector:
        return np.bincount(self.side_rows, y[: len(self.side_rows)], len(self.row_lower)).astype(float, copy=False)

    def multipliers(self, duals: Vector) -> Vector:
        """The inverse of `duals`, with none for the bounds on weights."""
        y = np.zeros(len(self.wide.cost))
        y[: len(self.side_rows)] = duals[self.side_rows]
        return np.clip(y, self.wide.lower, self.wide.upper)

    def columns_of(self, weights: Matrix) -> Matrix:
        """Marks the program's columns, except those of the weights that are not marked."""
        marked = np.ones(len(self.anchor), dtype=bool)
        marked[self.plus] = marked[self.minus] = weights
        return marked

    def tight_rows(self, wide: Basis) -> Indices:
        return self.side_rows[wide.columns[: len(self.side_rows)] == BASIC]


def suits_dual_form(program: Program) -> bool:
    """Whether the columns that are no slacks are few, beside the slacks or beside the rows."""
    slacks = int(np.count_nonzero(_is_slack(program)))
    others, rows = len(program.cost) - slacks, len(program.row_ids)
    bounded = np.isfinite(program.row_lower).any() or np.isfinite(program.row_upper).any()
    return bool(bounded) and 0 < others <= max(2 * min(slacks, rows), rows / 4)


def _is_slack(program: Program) -> Matrix:
    """Which columns have one entry, move one way without limit from the bound nearest zero, and gain nothing by it."""
    matrix, cost, lower, upper = program.rows, program.cost, program.lower, program.upper
    slack = ((lower >= 0) & (upper == np.inf) & (cost >= 0)) | ((upper <= 0) & (lower == -np.inf) & (cost <= 0))
    slack &= np.diff(matrix.indptr) == 1
    slack[slack] = matrix.data[matrix.indptr[:-1][slack]] != 0
    return slack


def _cheapest(slacks: _Singles, among: Matrix, prices: Vector, height: int) -> tuple[Vector, _Singles]:
    """The least price of a unit move in each row, and one slack that has it."""
    chosen = np.flatnonzero(among)
    least, owner = np.full(height, np.inf), np.full(height, -1)
    np.minimum.at(least, slacks.rows[chosen], prices[chosen])
    chosen = chosen[prices[chosen] == least[slacks.rows[chosen]]]
    owner[slacks.rows[chosen]] = chosen
    chosen = owner[owner >= 0]
    return least, _Singles(slacks.columns[chosen], slacks.rows[chosen], slacks.entries[chosen])


def _weights(program: Program, columns: Indices) -> tuple[Indices, Indices, Matrix]:
    """Each weight's column, its negative twin (itself if it has none), and the weights' entries, a row for each."""
    matrix = program.rows
    height = matrix.shape[0]
    fingerprints = (transposed(matrix) @ _probe(height))[columns]
    order = np.argsort(np.abs(fingerprints), kind="stable")
    order = order[program.lower[columns[order]] == 0]
    first, second = columns[order[:-1]], columns[order[1:]]
    twins = (fingerprints[order[:-1]] == -fingerprints[order[1:]]) & (program.cost[first] + program.cost[second] >= 0)
    twins[1:] &= ~twins[:-1].copy()
    plus, minus = np.minimum(first, second)[twins], np.maximum(first, second)[twins]
    exact = _negatives(matrix, plus, minus)
    twin = np.arange(len(program.cost))
    twin[plus[exact]], twin[minus[exact]] = minus[exact], -1
    plus = columns[twin[columns] >= 0]
    starts, stops = matrix.indptr[plus], matrix.indptr[plus + 1]
    if (stops - starts).sum() < DENSE_SHARE * len(plus) * height:
        return plus, twin[plus], matrix[:, plus].T.tocsc()
    block = np.zeros((len(plus), height))
    for row, start, stop in zip(block, starts.tolist(), stops.tolist(), strict=True):
        row[slice(None) if stop - start == height else matrix.indices[start:stop]] = matrix.data[start:stop]
    return plus, twin[plus], block


def _negatives(matrix: sparse.csc_array, first: Indices, second: Indices) -> Matrix:
    """Which pairs of columns are exact negatives. Equal fingerprints do not prove it."""
    rows, entries, height = matrix.indices, matrix.data, matrix.shape[0]
    spans = matrix.indptr[np.stack([first, first + 1, second, second + 1], axis=1)].tolist()
    exact = [
        (b - a == d - c == height or rows[a:b].tobytes() == rows[c:d].tobytes())
        and not np.count_nonzero(entries[a:b] != -entries[c:d])
        for a, b, c, d in spans
    ]
    return np.array(exact, dtype=bool)


@lru_cache(maxsize=4)
def _probe(height: int) -> Vector:
    return np.random.default_rng(0).random(height)
