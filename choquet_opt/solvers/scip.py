"""SCIP, through PySCIPOpt."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from choquet_opt.core.arrays import Vector
from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers.interrupts import call_in_child, grace, handler_kept
from choquet_opt.solvers.newton import Newton
from choquet_opt.solvers.starts import starting_point
from choquet_opt.solvers.tangents import solve_by_tangents
from choquet_opt.solvers.trivial import OUT_OF_TIME, settled

PROMPT_ENTRIES = 80_000
"""Under a time limit a larger integer program runs in a child process, as does a continuous one ten times the size.
SCIP can take seconds to build it, to notice the limit and to free it."""

_UNFREED: list[Any] = []
_STATUSES = {
    "optimal": Status.OPTIMAL,
    "gaplimit": Status.OPTIMAL,
    "infeasible": Status.INFEASIBLE,
    "unbounded": Status.UNBOUNDED,
}


class Scip:
    """SCIP with its own parameters: `Scip(**{"limits/nodes": 100})`.

    SCIP itself sees linear programs only. Smooth functions reach it as tangents, placed by `newton`.
    """

    name = "scip"
    capabilities = Capabilities(Newton().capabilities.functions, curved_rows=True, integers=True)

    def __init__(self, **options: Any) -> None:
        self.options = options

    def __repr__(self) -> str:
        return f"Scip(**{self.options!r})" if self.options else "Scip()"

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        if (solution := settled(program, settings)) is not None:
            return solution
        if program.curves:
            return solve_by_tangents(self, Newton(), program, settings, start)
        point, seconds = starting_point(program, start), settings.deadline.remaining
        if program.rows.nnz < PROMPT_ENTRIES * (1 if program.integer.any() else 10) or seconds == math.inf:
            return self._solve(program, settings, point)
        self._configure(_model(Program.of([]))[0], program, settings)  # refuses a bad parameter here, not in the child
        solve = Scip(**self.options)._solve  # the child could not import a subclass from a script
        try:
            solution = call_in_child(solve, (program, settings, point, True), {}, seconds + grace(seconds))
        except RuntimeError as error:
            return Solution(Status.FAILED, message=f"SCIP failed: {error}")
        return solution or OUT_OF_TIME

    def _solve(self, program: Program, settings: Settings, point: Vector | None, in_child: bool = False) -> Solution:
        model, variables, constraints = _model(program)
        try:
            if point is not None:
                hint = model.createSol()
                for variable, value in zip(variables, point.tolist(), strict=True):
                    model.setSolVal(hint, variable, value)
                model.addSol(hint)
            if settings.deadline.expired:
                return OUT_OF_TIME
            self._configure(model, program, settings)
            return self._optimize(model, variables, constraints, program, settings)
        finally:
            if in_child:
                _UNFREED.append(model)
            else:
                model.freeProb()

    def _configure(self, model: Any, program: Program, settings: Settings) -> None:
        from pyscipopt import SCIP_PARAMSETTING

        options = {
            "limits/time": min(settings.deadline.remaining, 1e20),
            "limits/gap": settings.tol / 4,
            "limits/absgap": settings.tol / 4,
            "numerics/feastol": 1e-7,  # SCIP may tighten this a thousandfold, and below 1e-10 SoPlex prints warnings
            "randomization/randomseedshift": settings.seed % 2**30,
        }
        if not program.integer.any():  # whatever changes or bypasses the LP loses its duals
            model.setPresolve(SCIP_PARAMSETTING.OFF)
            model.setHeuristics(SCIP_PARAMSETTING.OFF)
            model.disablePropagation()
            options |= {"limits/gap": 0.0, "limits/absgap": 0.0, "misc/allowweakdualreds": False}
        for option, value in (options | self.options).items():
            try:
                model.setParam(option, value)
            except (KeyError, ValueError) as error:
                raise UnsupportedModelError(f"SCIP does not accept the parameter {option}={value!r}.") from error

    def _optimize(
        self, model: Any, variables: list, constraints: dict, program: Program, settings: Settings
    ) -> Solution:
        try:
            with handler_kept():
                model.optimizeNogil()
        except Exception as error:  # PySCIPOpt has no class of its own for numerical trouble
            return Solution(Status.FAILED, message=str(error))
        native = model.getStatus()
        if native == "userinterrupt":
            raise KeyboardInterrupt
        if native == "inforunbd" and program.cost.any():
            feasible = self.solve(replace(program, cost=np.zeros_like(program.cost)), settings)
            return feasible if feasible.x is None else Solution(Status.UNBOUNDED)
        status = _STATUSES.get(native, Status.LIMIT if native.endswith("limit") else Status.FAILED)
        message = "" if status == Status.OPTIMAL else f"SCIP ended with {native}"
        if status not in (Status.OPTIMAL, Status.LIMIT):
            return Solution(status, message=message)
        x = duals = None
        if model.getNSols():
            best = model.getBestSol()
            x = np.array([model.getSolVal(best, variable) for variable in variables])
        if status == Status.OPTIMAL and not program.integer.any():
            duals = np.zeros(len(program.row_lower))
            for row, constraint in constraints.items():
                duals[row] = model.getDualsolLinear(constraint)
        bound = model.getDualbound()
        bound = -math.inf if model.isInfinity(abs(bound)) else bound
        return Solution(status, x, duals, bound=bound, iterations=model.getNLPIterations(), message=message)


def _model(program: Program) -> tuple[Any, list[Any], dict[int, Any]]:
    """The model, its variables, and its constraints by row."""
    from pyscipopt import Expr, ExprCons, Model

    model = Model()
    model.hideOutput()
    columns = zip(program.cost.tolist(), program.lower.tolist(), program.upper.tolist(), program.integer, strict=True)
    variables = [
        model.addVar(vtype="I" if whole else "C", lb=max(low, -1e20), ub=min(high, 1e20), obj=cost)
        for cost, low, high, whole in columns
    ]
    model.addObjoffset(program.constant)
    terms = [next(iter(variable.terms)) for variable in variables]
    matrix = program.rows.tocsr()
    matrix.eliminate_zeros()
    starts, entries = matrix.indptr.tolist(), matrix.data.tolist()
    members = [terms[column] for column in matrix.indices.tolist()]
    # SCIP turns a row of one variable into a bound and reports its dual as zero, so such rows get a second.
    padding = next(iter(model.addVar(lb=0.0, ub=0.0).terms))
    constraints = {}
    for row, (low, high) in enumerate(zip(program.row_lower.tolist(), program.row_upper.tolist(), strict=True)):
        span = slice(starts[row], starts[row + 1])
        if span.stop > span.start and (low > -math.inf or high < math.inf):
            activity = Expr(dict(zip(members[span], entries[span], strict=True)))
            if span.stop == span.start + 1:
                activity.terms[padding] = 1.0
            constraints[row] = model.addCons(ExprCons(activity, max(low, -1e20), min(high, 1e20)))
    return model, variables, constraints
