"""The continuous program over a few of the terms, which is how each move is judged."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.solver import Settings, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers.highs import Highs
from choquet_opt.solvers.newton import Newton
from choquet_opt.solvers.search.structure import Structure


@dataclass(frozen=True, eq=False)
class Fit:
    """The best point with some terms on. `value` leaves out the integers' cost, and is +inf without a point."""

    terms: Indices
    value: float
    x: Any = None
    duals: Any = None
    """Of the shared rows."""
    slopes: tuple[Vector, ...] = ()
    memory: Any = None


class Restriction:
    def __init__(self, structure: Structure, settings: Settings) -> None:
        self.structure, self.settings = structure, replace(settings, tol=1e-8)
        self.solver = Newton() if structure.program.curves else Highs()
        self.work = 0.0
        self.iterations = 0

    def fit(self, terms: Indices, near: Fit | None = None, cutoff: float = math.inf) -> Fit:
        whole, columns = self.structure.continuous, self.structure.columns(terms)
        program = replace(
            whole,
            rows=whole.rows[:, columns],
            curves=tuple(replace(curve, matrix=curve.matrix[:, columns]) for curve in whole.curves),
            **{name: getattr(whole, name)[columns] for name in ("cost", "lower", "upper", "integer", "column_ids")},
        )
        solution = self.solver.solve(program, self.settings, near and near.memory)
        self.iterations += solution.iterations
        self.work += 2000 + program.rows.nnz / 10
        if solution.x is None or solution.duals is None or solution.status != Status.OPTIMAL:
            return Fit(terms, math.inf)
        x = np.zeros(len(whole.cost))
        x[columns] = solution.x
        slopes = solution.slopes or program.slopes(solution.x, solution.duals)
        return Fit(terms, program.objective(solution.x), x, solution.duals, slopes, Start(program, solution))
