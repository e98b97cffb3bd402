"""A change of unit for programs whose targets are so small or so large that absolute tolerances mean nothing."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Solver, Start
from choquet_opt.generation.auxiliary import Violation, least_violation
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.integers import relaxed
from choquet_opt.solvers.slacks import Slacks

_TINY, _HUGE, _NOISE = 2.0**-10, 2.0**13, 1e-100


class InUnit:
    """A program as its solver and its checks see it: each continuous column, and each row that holds one, in one unit.

    That is 1 unless the sides and bounds are all tiny or all huge, and a power of two, so that nothing is rounded.
    """

    def __init__(self, program: Program) -> None:
        self.program = self.inner = program
        self.unit = self.objective_unit = 1.0
        if program.curves or (size := _wild_size(program)) is None:
            return
        # The objective of an integer program counts terms. Any other follows the unit, unless its costs make up for it.
        least_cost = min(np.abs(program.cost[program.cost != 0]), default=1.0)
        objective = 1.0 if program.integer.any() else np.clip(size * least_cost, min(size, 1.0), max(size, 1.0))
        self.unit, self.objective_unit = (2.0 ** np.floor(np.log2([size, objective]))).tolist()
        self.inner = self._program(program)

    def solve(self, solver: Solver, settings: Settings, start: Start | None) -> Solution:
        if start is not None:
            start = Start(self._program(start.program), self._converted(start.solution, start.program, 1))
        return self._converted(solver.solve(self.inner, settings, start), self.program, -1)

    def checked(self, solver: Solver, settings: Settings, solution: Solution) -> Solution:
        solution = checked(solver, self.inner, settings, self._converted(solution, self.program, 1))
        return self._converted(solution, self.program, -1)

    def least_violation(self, settings: Settings, *, fractional: bool = False) -> Violation:
        """Its total stays in the unit. With `fractional`, it is that of the continuous relaxation."""
        rows, columns = _units(self.program, self.unit)
        least = least_violation(relaxed(self.inner) if fractional else self.inner, settings)
        duals = least.duals and replace(least.duals, rows=least.duals.rows * self.unit / rows)
        return least._replace(x=None if least.x is None else least.x * columns, duals=duals)

    def _program(self, program: Program) -> Program:
        if self.unit == 1:
            return program
        (rows, columns), objective, matrix = _units(program, self.unit), self.objective_unit, program.rows
        entries = matrix.data / rows[matrix.indices] * np.repeat(columns, np.diff(matrix.indptr))
        return replace(
            program,
            cost=program.cost * columns / objective,
            constant=program.constant / objective,
            rows=sparse.csc_array((entries, matrix.indices, matrix.indptr), shape=matrix.shape),
            row_lower=program.row_lower / rows,
            row_upper=program.row_upper / rows,
            lower=program.lower / columns,
            upper=program.upper / columns,
            lineage=object(),
        )

    def _converted(self, solution: Solution, program: Program, power: int) -> Solution:
        """Into the units with the power 1, and back with −1."""
        if self.unit == 1:
            return solution
        (rows, columns), objective = _units(program, self.unit**power), self.objective_unit**power
        x = None if solution.x is None else solution.x / columns
        duals = None if solution.duals is None else solution.duals * rows / objective
        return replace(solution, x=x, duals=duals, bound=solution.bound / objective)


def _wild_size(program: Program) -> float | None:
    """The largest side or bound if that is tiny, and the least if that is huge. The median stands for a loss's targets.

    The integers' own entries also set a scale, so an integer program counts as tiny only if its targets are.
    """
    sides, soft = _sizes(program.row_lower, program.row_upper), Slacks.of(program).rows
    targets = sides[soft][sides[soft] > 0]
    if _TINY <= targets.max(initial=0.0) <= _HUGE or (program.integer.any() and not len(targets)):
        return None
    rows = _mixed_rows(program)
    sides[soft] = 0.0
    others = np.concatenate([sides[rows], _sizes(program.lower, program.upper)[~program.integer]])
    if (largest := max(others.max(initial=0.0), targets.max(initial=0.0))) < _TINY:
        return float(largest) if largest > _NOISE else None
    if program.integer.any():
        links = program.rows[:, np.flatnonzero(program.integer)]
        others = np.append(others, np.abs(links.data[rows[links.indices]]))
    least = others.min(initial=np.median(targets) if len(targets) else np.inf, where=others > 0)
    if not least > _HUGE:
        return None
    entries = program.rows.data[np.repeat(~program.integer, np.diff(program.rows.indptr))]
    return float(least) if np.abs(entries).max(initial=0.0) ** 2 < least else None  # huge entries leave x itself small


def _units(program: Program, unit: float) -> tuple[Vector, Vector]:
    """The unit of each row and of each column."""
    return np.where(_mixed_rows(program), unit, 1.0), np.where(program.integer, 1.0, unit)


def _mixed_rows(program: Program) -> np.ndarray:
    """All rows but those among integers alone."""
    held = np.ones(len(program.row_ids), dtype=bool)
    if program.integer.any():
        whole = np.repeat(program.integer, np.diff(program.rows.indptr))
        held[program.rows.indices[whole]] = False
        held[program.rows.indices[~whole]] = True
    return held


def _sizes(lower: Vector, upper: Vector) -> Vector:
    """The greater finite magnitude of each pair, or zero."""
    both = np.abs([lower, upper])
    return both.max(axis=0, initial=0.0, where=both < np.inf)
