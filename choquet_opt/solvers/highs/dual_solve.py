"""Solving a dual form: roughly in a round of generation, and otherwise exactly by HiGHS's dual simplex method."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.solver import Settings, Solution
from choquet_opt.core.status import Status
from choquet_opt.solvers.highs import interior
from choquet_opt.solvers.highs.basis import BASIC, Basis
from choquet_opt.solvers.highs.dual_form import DualForm, WideProgram
from choquet_opt.solvers.highs.hint import Hint
from choquet_opt.solvers.highs.working_set import Vertex, solve_by_working_set

if TYPE_CHECKING:
    from choquet_opt.solvers.highs.session import Session

SMALL = 25_000
"""From this many dense entries, interior steps are cheaper than many pivots; from five times it, than a few."""
_FEW_COLUMNS, _MANY_COLUMNS = 6, 30
"""New columns that make a round rough, after a rough one and after an exact one. Going back costs a new basis."""
_MANY_TIES = 5
_WORTH_SAMPLING = 2_000_000

# The entries are scaled already, and presolve finds nothing in a dense block.
DUAL_OPTIONS = {"presolve": "off", "simplex_scale_strategy": 0}


class DualSolve:
    """One solve. `open_session` is called only if HiGHS itself has to run."""

    def __init__(self, form: DualForm, settings: Settings, hint: Hint, open_session: Callable[[], "Session"]) -> None:
        self.form, self.settings, self.hint, self.open_session = form, settings, hint, open_session
        self.dense_entries = form.wide.rows.size if isinstance(form.wide.rows, np.ndarray) else 0
        self.guess = None if hint.x is None else form.prices(hint.x)
        self.earlier = None if self.guess is None or hint.duals is None else (self.guess, form.multipliers(hint.duals))
        self.pivots = 0

    def rough(self) -> Solution | None:
        """A feasible point within `rough_gap`, if one is welcome and saves time. HiGHS itself is not run."""
        form, hint, gap = self.form, self.hint, self.settings.rough_gap
        height, width = form.wide.rows.shape
        many = hint.new_columns >= (_FEW_COLUMNS if hint.rough else _MANY_COLUMNS)
        # Among many more columns than rows, the simplex method's working set leaves most of them out.
        if not (gap and self._pivots_are_dear(many) and width <= 16 * height) or self.earlier is None:
            return None
        for point in interior.approach(form.wide, gap, self.earlier, self.settings.deadline):
            if form.meets_hard_rows(x := form.point(point.prices)):
                needed = form.columns_of(point.holding)
                return Solution(Status.CONVERGED, x, form.duals(point.y), rough=True, needed=needed)
        return None

    def exact(self) -> Solution:
        """FAILED unless the program has an optimum and the point read from the dual is accurate."""
        form, program, vertex = self.form, self.form.program, self._vertex()
        if vertex.status == Status.LIMIT:
            points = [form.point(p) for p in (vertex.prices, self.guess, np.zeros(len(form.plus))) if p is not None]
            best = min(filter(form.meets_hard_rows, points), key=program.objective, default=None)
            return Solution(Status.LIMIT, best, iterations=self.pivots)
        if vertex.basis is None:
            return Solution(Status.FAILED, iterations=self.pivots)
        x = form.point(vertex.prices, form.tight_rows(vertex.basis))
        solution = Solution(Status.OPTIMAL, x, form.duals(vertex.y), iterations=self.pivots)
        gap = program.cost @ (x - form.anchor) + form.wide.cost @ vertex.y
        if not (abs(gap) <= 0.1 * self.settings.tol * max(1.0, abs(program.objective(x))) and form.meets_hard_rows(x)):
            return replace(solution, status=Status.FAILED)
        tied = self.settings.priced and self.dense_entries and self._many_hard_rows_tie(vertex.prices, vertex.basis)
        if tied and (central := interior.centre(form.wide, vertex)) is not None:
            needed = form.columns_of(central.holding | (vertex.prices != 0))
            return replace(solution, duals=form.duals(central.y), needed=needed)
        return solution

    def _pivots_are_dear(self, many: bool) -> bool:
        return self.dense_entries >= (SMALL if many else 5 * SMALL)

    def _vertex(self) -> Vertex:
        """By the simplex method, which may start from an interior-point method's answer."""
        wide, basis = self.form.wide, None
        if self.earlier is not None and not self.hint.rough:
            basis = Basis.at(wide, self.earlier[1], self.earlier[0])
        if self._pivots_are_dear(many=basis is None):
            near = self._crash(basis)
            if near.status == Status.LIMIT:
                return near
            if near.status == Status.OPTIMAL:
                return interior.if_optimal(wide, near) or solve_by_working_set(
                    wide, self._simplex, near.prices, near.basis, size=2 * len(near.prices)
                )
        return solve_by_working_set(wide, self._simplex, self.guess, basis)

    def _crash(self, basis: Basis | None) -> Vertex:
        wide, deadline = self.form.wide, self.settings.deadline
        if self.hint.rough or (self.guess is None and self.dense_entries < _WORTH_SAMPLING):
            return interior.crash(wide, deadline, self.earlier)
        return solve_by_working_set(
            wide, lambda part, _: interior.crash(part, deadline), self.guess, basis, slips=len(wide.row_lower) // 4
        )

    def _simplex(self, wide: WideProgram, basis: Basis | None) -> Vertex:
        session = self.open_session()
        vertex = session.vertex(wide, basis, self.settings.deadline)
        self.pivots += session.iterations
        return vertex

    def _many_hard_rows_tie(self, prices: Vector, basis: Basis) -> bool:
        """Whether several rows without a slack bind, though the basis does not hold them."""
        wide = self.form.wide
        hard = np.flatnonzero((wide.upper - wide.lower == np.inf) & (basis.columns != BASIC))
        return bool(np.count_nonzero(np.abs(wide.cost[hard] - prices @ wide.rows[:, hard]) <= 1e-9) >= _MANY_TIES)
