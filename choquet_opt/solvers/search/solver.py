"""The `search` back end."""

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers.basis import carry
from choquet_opt.solvers.highs import Highs
from choquet_opt.solvers.newton import Newton
from choquet_opt.solvers.search.forecast import Forecast
from choquet_opt.solvers.search.logic import Logic
from choquet_opt.solvers.search.restriction import Restriction
from choquet_opt.solvers.search.structure import Structure, Unusable
from choquet_opt.solvers.search.walk import Walk


@dataclass(frozen=True)
class Search:
    """Add, drop and swap moves on the terms of a big-M model."""

    effort: float = 1.0
    name: ClassVar[str] = "search"
    capabilities: ClassVar[Capabilities] = replace(Newton().capabilities, integers=True, fixed_duals=True)

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        if not program.integer.any():
            return (Newton() if program.curves else Highs()).solve(program, settings, start)
        try:
            structure = Structure.of(program)
            logic = Logic(structure)
        except Unusable as reason:
            return replace(Highs().solve(program, settings, start), message=f"handed to highs, as {reason}")
        restriction = Restriction(structure, settings)
        walk = Walk(restriction, logic, Forecast(structure), settings)
        walk.visit(np.arange(0))
        if start is not None and start.solution.x is not None:
            x = carry(start.solution.x, start.program.column_ids, program.column_ids, 0.0)
            walk.visit(np.flatnonzero(x[structure.switches] > 0.5))
        if walk.best.fit.x is not None:
            walk.run(self.effort * 6e5, int(self.effort * 500))
        if walk.best.violation:
            return replace(Highs().solve(program, settings, start), message="handed to highs")
        fit = walk.best.fit
        x, duals = fit.x.copy(), np.zeros(len(program.row_ids))
        logic.assign(x, fit.terms)
        duals[structure.shared] = fit.duals
        status = Status.LIMIT if settings.deadline.expired else Status.CONVERGED
        return Solution(status, x, duals, fit.slopes, iterations=restriction.iterations)
