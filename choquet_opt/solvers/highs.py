"""HiGHS through highspy, for linear and mixed-integer linear programs."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Indices
from choquet_opt.core.errors import DataError, UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers.scaling import Scaling


@dataclass(frozen=True, eq=False)
class Basis:
    columns: Any
    rows: Any


class Highs:
    """HiGHS, hot-started from the basis of an earlier solution. Keywords are HiGHS's own options."""

    name = "highs"
    capabilities = Capabilities(integers=True)

    def __init__(self, **options: Any) -> None:
        self.options = options

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        from choquet_opt.solvers.highs_session import BASIC, LOWER, Session

        if program.curves:
            raise UnsupportedModelError("solver 'highs' takes linear programs only. Use 'newton' or 'clarabel'.")
        numbers = (program.cost, program.rows.data, program.constant)
        sides = (program.lower, program.upper, program.row_lower, program.row_upper)
        if not all(np.isfinite(part).all() for part in numbers) or any(np.isnan(side).any() for side in sides):
            raise DataError("The program holds NaN or an infinite coefficient. Check the data for overflow.")
        if not len(program.cost):
            if (program.row_lower > 0).any() or (program.row_upper < 0).any():
                return Solution(Status.INFEASIBLE)
            return Solution(Status.OPTIMAL, np.zeros(0), np.zeros(len(program.row_ids)))
        scaling = Scaling.of(program)
        scaled = scaling.apply(program)
        integer = program.integer.any()
        options = {"random_seed": settings.seed % 2**31}
        if integer:
            options |= {"mip_rel_gap": settings.tol, "mip_abs_gap": settings.tol, "mip_feasibility_tolerance": 1e-9}
        else:
            options |= {"simplex_strategy": 0, "primal_feasibility_tolerance": 1e-8, "dual_feasibility_tolerance": 1e-9}
        session = Session(options | self.options)
        session.load(scaled)
        if start is not None and integer and start.solution.x is not None:
            x = carry(start.solution.x, start.program.column_ids, program.column_ids, 0.0)
            session.start_from_point(np.clip(x, program.lower, program.upper) / scaling.columns)
        elif start is not None and isinstance(basis := start.solution.memory, Basis):
            session.start_from_basis(
                carry(basis.columns, start.program.column_ids, program.column_ids, LOWER),
                carry(basis.rows, start.program.row_ids, program.row_ids, BASIC),
            )
        status = session.run(settings.deadline)
        if session.undecided and program.cost.any():
            found = self.solve(replace(program, cost=np.zeros_like(program.cost)), settings).status
            return Solution(Status.UNBOUNDED if found == Status.OPTIMAL else found)
        report = Solution(status, iterations=session.iterations, message=session.message)
        if status not in (Status.OPTIMAL, Status.LIMIT):
            return report
        if integer:
            report = replace(report, bound=session.bound if math.isfinite(session.bound) else -math.inf)
        if status == Status.LIMIT and not session.feasible:
            return report
        x, duals = session.values()
        if integer:
            return replace(report, x=x * scaling.columns)
        statuses = session.basis(scaled, x)
        return replace(report, x=x * scaling.columns, duals=duals * scaling.rows, memory=statuses and Basis(*statuses))


def carry(values: Any, old_ids: Indices, new_ids: Indices, missing: float) -> Any:
    if not len(old_ids):
        return np.full(len(new_ids), missing, dtype=values.dtype)
    place = np.minimum(np.searchsorted(old_ids, new_ids), len(old_ids) - 1)
    return np.where(old_ids[place] == new_ids, values[place], missing)
