"""Rows whose big-M is too large for a MIP solver's tolerances, and two ways to solve without it."""

import heapq
import itertools
import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status, relative_gap
from choquet_opt.solvers.integers import relaxed, rows_with_integers, with_forced_columns_fixed
from choquet_opt.solvers.registry import get

MAX_LEVERAGE = 1e6
MAX_NODES = 2000
_NODE_ENTRIES = 20_000_000
"""Nodes × entries, which allows a large program fewer nodes."""


def leverages(program: Program) -> Vector:
    """For each row, how far a unit change in one of its integers can move it, or through it any other row or curve.

    For |w| ≤ M·z it is M times the largest coefficient of w. Branch and bound works to absolute tolerances, and with
    a large leverage it prunes the optimum and reports a bound above it.
    """
    entries = program.rows.tocoo()
    row, column, sizes = entries.row, entries.col, np.abs(entries.data)
    (height, width), on_integer = entries.shape, program.integer[column]
    column_size = _largest(column, sizes, width)
    for curve in program.curves:
        if curve.matrix.shape[0]:
            largest = abs(curve.matrix).max(axis=0)
            column_size = np.maximum(column_size, largest if isinstance(largest, np.ndarray) else largest.toarray())
    linked = ~on_integer & (sizes > 0)
    # A coefficient that is negligible in its row, and in its column too, links nothing.
    linked &= sizes >= 1e-3 * np.minimum(column_size[column], _largest(row, sizes * linked, height)[row])
    reach = _largest(row[linked], column_size[column[linked]] / sizes[linked], height)
    return _largest(row[on_integer], sizes[on_integer], height) * np.maximum(reach, 1.0)


def _largest(groups: Indices, values: Vector, count: int) -> Vector:
    largest = np.zeros(count)
    np.maximum.at(largest, groups, values)
    return largest


class BigM:
    """The entries of bounded integers in rows that also hold a continuous column, and have too much leverage."""

    def __init__(self, program: Program) -> None:
        lower = np.where(program.integer, np.ceil(program.lower), program.lower)
        upper = np.where(program.integer, np.floor(program.upper), program.upper)
        self.program, self.leverages = replace(program, lower=lower, upper=upper), leverages(program)
        self.leverage = float(self.leverages.max(initial=0.0))

    @cached_property
    def pattern(self) -> sparse.csc_array:
        return sparse.csc_array(self.program.rows != 0, dtype=float)

    @cached_property
    def entries(self) -> sparse.csc_array:
        program = self.program
        heavy = (self.leverages > MAX_LEVERAGE) & (self.pattern @ ~program.integer > 0)
        bounded = program.integer & np.isfinite(program.lower) & np.isfinite(program.upper)
        entries = sparse.csc_array(program.rows * heavy[:, None] * bounded)
        entries.eliminate_zeros()
        return entries

    @cached_property
    def rest(self) -> sparse.csc_array:
        return sparse.csc_array(self.program.rows - self.entries)

    def shrunk(self) -> Program:
        """The program with each big-M cut to a safe size. It has fewer points, and usually the best among them."""
        program, share = self.program, 0.1 * MAX_LEVERAGE / np.maximum(self.leverages, MAX_LEVERAGE)
        least, most = self._range(program.lower, program.upper)
        return replace(
            program,
            rows=sparse.csc_array(self.rest + self.entries * share[:, None]),
            row_lower=program.row_lower - least + share * least,
            row_upper=program.row_upper - most + share * most,
            lineage=object(),
        )

    def branch(
        self, solve: Callable[[Program], Solution], best: Vector | None, settings: Settings
    ) -> tuple[Vector | None, float]:
        """Best-first branch and bound in which no big-M multiplies a variable: the best point, and a bound.

        `solve` gives the checked solution of a continuous program. The search ends after `MAX_NODES` of them.
        """
        program, order = self.program, itertools.count()
        objective, closed = math.inf if best is None else program.objective(best), math.inf
        nodes = [(-math.inf, 0, program.lower, program.upper)]
        for _ in range(min(MAX_NODES, _NODE_ENTRIES // program.rows.nnz)):
            if not nodes or relative_gap(objective, nodes[0][0]) <= settings.tol / 2 or settings.deadline.expired:
                break
            bound, _, lower, upper = heapq.heappop(nodes)
            solution = solve(node := self._node(lower, upper))
            if solution.status == Status.INFEASIBLE:  # no check covers that claim, so it gets a second opinion
                if get("newton" if node.curves else "highs").solve(node, settings).status == Status.INFEASIBLE:
                    continue
                solution = Solution(Status.FAILED)
            bound, x, is_open = max(bound, solution.bound), solution.x, program.integer & (lower < upper)
            if x is None or not is_open.any():
                closed = min(closed, bound)
                if x is not None and program.objective(x) < objective:
                    best, objective = x, program.objective(x)
                continue
            column = np.flatnonzero(is_open)[np.argmax(self._blame(x)[is_open])]
            split = np.clip(np.floor(x[column]), lower[column], upper[column] - 1)
            below, above = upper.copy(), lower.copy()
            below[column], above[column] = split, split + 1
            for child in ((lower, below), (above, upper)):
                heapq.heappush(nodes, (bound, -1 - next(order), *child))  # among equals, the deepest first
        return best, min(objective, closed, nodes[0][0] if nodes else math.inf)

    def _range(self, lower: Vector, upper: Vector) -> tuple[Vector, Vector]:
        """The least and the most that the entries add to each row."""
        rising, falling = self.entries.maximum(0), self.entries.minimum(0)
        return rising @ lower + falling @ upper, rising @ upper + falling @ lower

    def _node(self, lower: Vector, upper: Vector) -> Program:
        """A relaxation that gives each big-M row all the room it could have: exact once the integers are fixed."""
        least, most = self._range(lower, upper)
        node = replace(relaxed(self.program), rows=self.rest, lower=lower, upper=upper, lineage=object())
        node = replace(node, row_lower=node.row_lower - most, row_upper=node.row_upper - least)
        return with_forced_columns_fixed(node, rows_with_integers(self.program))

    def _blame(self, x: Vector) -> Vector:
        """For each integer, its distance from a whole number plus the effect of the violated rows that it is in."""
        program, activity = self.program, self.program.activity(x)
        excess = np.maximum(program.row_lower - activity, activity - program.row_upper).clip(min=0.0)
        return np.abs(x - np.round(x)) + (excess * self.leverages / self.leverage) @ self.pattern
