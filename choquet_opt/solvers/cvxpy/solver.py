"""ECOS, SCS, Clarabel and any other solver that cvxpy drives."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from choquet_opt.core.errors import UnsupportedModelError
from choquet_opt.core.program import Program
from choquet_opt.core.solver import Capabilities, Settings, Solution, Start
from choquet_opt.core.status import Status
from choquet_opt.solvers.checked import checked, violation
from choquet_opt.solvers.cvxpy.form import CvxpyForm, cvxpy_form
from choquet_opt.solvers.cvxpy.running import run
from choquet_opt.solvers.duals import certify
from choquet_opt.solvers.interrupts import grace
from choquet_opt.solvers.trivial import OUT_OF_TIME, empty_rows, settled

_ENTRIES_PER_SECOND = 3e6
"""About how fast cvxpy builds a problem, which nothing can cut short. Solving it takes tens of times as long."""
_LARGEST_COST = 1e4
_QUADRATIC = frozenset({"squared", "squared_hinge", "huber"})
_EXPONENTIAL = frozenset({"logistic", "log_gap"})
_TOLERANCES = {"ECOS": 1e-6, "CLARABEL": 1e-6, "SCS": 1e-4}
_STATUSES = {
    "optimal": Status.OPTIMAL,
    "optimal_inaccurate": Status.CONVERGED,
    "user_limit": Status.LIMIT,
    "infeasible": Status.INFEASIBLE,
    "infeasible_inaccurate": Status.INFEASIBLE,
    "unbounded": Status.UNBOUNDED,
    "unbounded_inaccurate": Status.UNBOUNDED,
}
_TIME_LIMITS = {
    "CBC": "maximumSeconds",
    "CLARABEL": "time_limit",
    "COPT": "TimeLimit",
    "GUROBI": "TimeLimit",
    "HIGHS": "time_limit",
    "OSQP": "time_limit",
    "SCIP": "limits/time",
    "SCIPY": "time_limit",
    "SCS": "time_limit_secs",
}


class Cvxpy:
    """A solver by its cvxpy name, with its native options: `Cvxpy("ECOS", max_iters=50)`.

    Options given here win over those derived from `tol` and the time limit. Every solve starts cold.
    """

    def __init__(self, solver: str, **options: Any) -> None:
        self.solver, self.options = solver.upper(), options
        if self.solver in _TOLERANCES:
            self.name = self.solver.lower()
            self.capabilities = Capabilities(_QUADRATIC | _EXPONENTIAL, True, tolerance=_TOLERANCES[self.solver])
        else:
            self.name = f"cvxpy:{self.solver}"
            self.capabilities = self._declared()

    def __repr__(self) -> str:
        return f"Cvxpy({', '.join([repr(self.solver), *(f'{k}={v!r}' for k, v in self.options.items())])})"

    @staticmethod
    def installed() -> list[str]:
        from cvxpy.reductions.solvers import defines

        return [name for name in defines.INSTALLED_SOLVERS if name in defines.SOLVER_MAP_CONIC | defines.SOLVER_MAP_QP]

    def _declared(self) -> Capabilities:
        from cvxpy.constraints import SOC, ExpCone
        from cvxpy.reductions.solvers import defines

        self._require()
        conic, quadratic = defines.SOLVER_MAP_CONIC.get(self.solver), defines.SOLVER_MAP_QP.get(self.solver)
        cones = conic.SUPPORTED_CONSTRAINTS if conic else []
        functions = _QUADRATIC if SOC in cones or quadratic else frozenset()
        return Capabilities(
            functions=functions | _EXPONENTIAL if ExpCone in cones else functions,
            curved_rows=SOC in cones,
            integers=any(interface.MIP_CAPABLE for interface in (conic, quadratic) if interface),
            duals=self.solver not in ("SCIP", "CBC", "GLPK_MI", "ECOS_BB"),  # absent, or wrong for one-variable rows
            tolerance=1e-4 if self.solver in ("OSQP", "PDLP", "PROXQP") else 1e-6,
        )

    def _require(self) -> None:
        if self.solver not in self.installed():
            raise UnsupportedModelError(
                f"solver {self.name!r} is not installed: install its Python package.\n"
                f"Solvers that cvxpy finds: {', '.join(self.installed())}."
            )

    def solve(self, program: Program, settings: Settings, start: Start | None = None) -> Solution:
        import cvxpy as cp

        self._require()
        if (solution := settled(program, settings)) is not None:
            return solution
        entries = program.rows.nnz + sum(curve.matrix.size for curve in program.curves)
        if entries / _ENTRIES_PER_SECOND > settings.deadline.remaining + grace(0.0):
            return replace(OUT_OF_TIME, message="the time limit is too short for cvxpy to build this problem")
        empty = empty_rows(program)  # an empty equality crashes ECOS
        sides = np.where(empty, -np.inf, program.row_lower), np.where(empty, np.inf, program.row_upper)
        unit = _cost_unit(program)
        form = cvxpy_form(replace(program, row_lower=sides[0], row_upper=sides[1]), unit)
        # SCS and ECOS refuse a problem without a constraint.
        problem = cp.Problem(cp.Minimize(form.objective), form.constraints or [cp.Variable() >= 0])

        def attempt(tol: float) -> Solution:
            try:
                raw = run(problem, chain, data, self._options(replace(settings, tol=tol), unit), settings.deadline)
            except TypeError as error:
                if not self.options:
                    raise
                raise UnsupportedModelError(f"{self!r} has an option that the solver refuses: {error}") from None
            return OUT_OF_TIME if raw is None else self._read(chain.invert(raw, inverse), form, program, settings)

        try:
            data, chain, inverse = problem.get_problem_data(self.solver, solver_opts=self._options(settings, unit))
            if self.solver != "SCS" or settings.priced:
                return attempt(settings.tol)
            # Each digit costs SCS many iterations, so it aims past `tol` itself only if the proof needs that.
            coarse = attempt(100 * settings.tol)
            if coarse.status != Status.OPTIMAL or self._is_amply_proved(coarse, program, settings):
                return coarse
            fine = attempt(settings.tol)
            return replace(fine, iterations=coarse.iterations + fine.iterations)
        except cp.SolverError as error:
            return Solution(Status.FAILED, message=str(error))

    def _is_amply_proved(self, solution: Solution, program: Program, settings: Settings) -> bool:
        """With room to spare, since the model's own recheck is still to come."""
        solution = checked(self, program, replace(settings, tol=settings.tol / 2), solution)
        if solution.status != Status.OPTIMAL or solution.x is None:
            return False
        return violation(program, solution.x) <= settings.tol / 100

    def _read(self, answer: Any, form: CvxpyForm, program: Program, settings: Settings) -> Solution:
        status = _STATUSES.get(answer.status, Status.FAILED)
        if status in (Status.CONVERGED, Status.FAILED) and settings.deadline.remaining < 0.01:
            status = Status.LIMIT
        message = "" if status == Status.OPTIMAL else f"{self.solver} ended with {answer.status}"
        solution = Solution(status, iterations=int(answer.attr.get("num_iters") or 0), message=message)
        values = answer.primal_vars.get(form.x.id)
        if values is None:
            return solution
        x = np.array(values, dtype=float).ravel()
        if program.integer.any():
            objective = program.objective(x)
            return replace(solution, x=x, bound=self._integer_bound(answer, program, objective, settings.tol))
        duals = form.duals(len(program.row_lower), answer.dual_vars or {}) if self.capabilities.duals else None
        if duals is None or status == Status.LIMIT or not np.isfinite(program.objective(x)):
            return replace(solution, x=x, duals=duals)
        # Slopes read off an interior point are only as good as the root of its gap, which is too coarse for pricing.
        _, duals, slopes = certify(program, x, duals, None, settings.tol)
        return replace(solution, x=x, duals=duals, slopes=slopes)

    def _options(self, settings: Settings, unit: float) -> dict[str, Any]:
        tight = min(1e-8, settings.tol / 100)
        least = tight / unit  # the absolute gap
        accuracy: dict[str, dict[str, Any]] = {
            "ECOS": {"abstol": least, "reltol": tight, "feastol": tight},
            "CLARABEL": {"tol_gap_abs": least, "tol_gap_rel": tight, "tol_feas": tight, "accept_unknown": True},
            "SCS": {"eps_abs": settings.tol / 100, "eps_rel": settings.tol / 100},
            "OSQP": {
                "eps_abs": settings.tol / 1000,
                "eps_rel": settings.tol / 1000,
                "max_iter": 100_000,
                "polishing": False,
            },
            "HIGHS": {"mip_rel_gap": settings.tol / 2, "mip_abs_gap": settings.tol / 2, "random_seed": settings.seed},
            "SCIPY": {"scipy_options": {"method": "highs", "mip_rel_gap": settings.tol / 2}},
            "SCIP": {"limits/gap": 0.0},
            "GUROBI": {"MIPGap": settings.tol / 2, "MIPGapAbs": settings.tol / 2, "Seed": settings.seed},
        }
        options = accuracy.get(self.solver, {})
        seconds = max(settings.deadline.remaining, 1e-3)
        if seconds < math.inf and self.solver != "ECOS" and not self.options.keys() & _TIME_LIMITS.values():
            if self.solver not in _TIME_LIMITS:
                raise UnsupportedModelError(
                    f"solver {self.name!r} has no time limit option that this package knows. Leave out time_limit, "
                    f"and pass the solver's own option instead: co.solvers.Cvxpy({self.solver!r}, option=seconds)."
                )
            options.get("scipy_options", options)[_TIME_LIMITS[self.solver]] = seconds
        return options | self.options

    def _integer_bound(self, answer: Any, program: Program, objective: float, tol: float) -> float:
        """cvxpy passes on no bound, so there is one only where we set the gap and the solver reached it."""
        gap_was_set = self.solver in ("HIGHS", "SCIPY", "SCIP", "GUROBI") and not self.options
        if answer.status != "optimal" or not gap_was_set:
            return -math.inf
        return objective - tol / 2 * max(1.0, abs(objective - program.constant))


def _cost_unit(program: Program) -> float:
    """Conic solvers balance the matrix but hardly the objective, and break down on huge costs."""
    largest = np.abs(np.concatenate([program.cost, *(curve.weights for curve in program.curves)])).max()
    return 1.0 if program.integer.any() else max(1.0, float(largest) / _LARGEST_COST)
