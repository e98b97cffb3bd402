"""A change of unit for programs whose targets are so small or so large that absolute tolerances mean nothing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Vector
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Settings, Solution, Solver, Start
from choquet_opt.solvers.checked import checked
from choquet_opt.solvers.slacks import Slacks

_TINY, _HUGE, _NOISE = 2.0**-10, 2.0**13, 1e-100


@dataclass(frozen=True)
class InUnit:
    """A solver and its check, both of which see each continuous column, and each row that holds one, in this unit.

    The units are powers of two, so nothing is rounded.
    """

    solver: Solver
    unit: float = 1.0
    objective_unit: float = 1.0

    @classmethod
    def suiting(cls, solver: Solver, program: Program) -> "InUnit":
        """The unit is 1 unless the sides and bounds are all tiny or, under integers, all huge."""
        if program.curves:
            return cls(solver)
        has_integers, rows, columns = program.integer.any(), _mixed_rows(program), ~program.integer
        sides, bounds = _sizes(program.row_lower, program.row_upper), _sizes(program.lower, program.upper)[columns]
        size = max(sides[rows].max(initial=0.0), bounds.max(initial=0.0))
        if has_integers and size > _HUGE:  # among the targets of a loss, a few small ones do not count
            soft = Slacks.of(program).rows
            sides[soft] = sides[soft].max(initial=0.0)
            sizes = np.concatenate([sides[rows], bounds])
            size = sizes[sizes > 0].min()
        if not (_NOISE < size < _TINY or (has_integers and size > _HUGE)):
            return cls(solver)
        cost = max(1.0, np.abs(program.cost).min(initial=1 / size, where=program.cost != 0))
        unit, objective_unit = 2.0 ** np.floor(np.log2([size, 1.0 if has_integers else size * cost]))
        return cls(solver, float(unit), float(objective_unit))

    def solve(self, program: Program, settings: Settings, start: Start | None) -> Solution:
        if start is not None:
            start = Start(self._program(start.program), self._converted(start.solution, start.program, 1))
        return self._converted(self.solver.solve(self._program(program), settings, start), program, -1)

    def checked(self, program: Program, settings: Settings, solution: Solution) -> Solution:
        solution = checked(self.solver, self._program(program), settings, self._converted(solution, program, 1))
        return self._converted(solution, program, -1)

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
        )

    def _converted(self, solution: Solution, program: Program, power: int) -> Solution:
        """Into the units with the power 1, and back with −1."""
        if self.unit == 1:
            return solution
        (rows, columns), objective = _units(program, self.unit**power), self.objective_unit**power
        x = None if solution.x is None else solution.x / columns
        duals = None if solution.duals is None else solution.duals * rows / objective
        return replace(solution, x=x, duals=duals, bound=solution.bound / objective)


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
