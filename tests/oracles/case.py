"""A model beside its independently computed answer, and the standard that a result must meet."""

import warnings
from dataclasses import dataclass, field, replace

import cvxpy as cp
import numpy as np

import choquet_opt as co

HAS_ECOS = "ECOS" in cp.installed_solvers()


@dataclass
class Case:
    model: co.Model
    optimum: float | None
    """inf if infeasible, and None if the oracle itself could not decide."""
    edits: list[str]
    X: np.ndarray
    methods: list[dict] = field(default_factory=list)
    """Options for `solve`, beyond the defaults, that must agree."""
    variants: list[co.Model] = field(default_factory=list)
    """Other statements of the same model."""


def oracle_value(objective, constraints, unit=1.0):
    """The optimum times `unit`, if two conic solves agree on it."""
    problem = cp.Problem(cp.Minimize(objective), constraints)
    answers = []
    attempts = [("CLARABEL", {"tol_gap_abs": 1e-9, "tol_gap_rel": 1e-9, "tol_feas": 1e-10})]
    attempts += [("ECOS", {"max_iters": 300})] if _suits_ecos(problem) else [("CLARABEL", {})]
    for solver, options in attempts:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            try:
                problem.solve(solver, **options)
            except cp.SolverError:
                return None
        if problem.status not in ("optimal", "optimal_inaccurate", "infeasible", "infeasible_inaccurate"):
            return None
        if 1e3 < abs(problem.value) < np.inf and not answers:
            # On a large objective both solvers can stop short, and at the same place.
            size = abs(problem.value) / 100
            if (scaled := oracle_value(objective / size, constraints, unit * size)) is not None:
                return scaled
        answers.append(unit * float(problem.value))
    first, second = answers
    return first if first == second or abs(first - second) <= 2e-6 * max(1, abs(second)) < np.inf else None


def _suits_ecos(problem):
    """An equality without a coefficient, or inequalities without any, can crash the process."""
    if not HAS_ECOS:
        return False
    data = problem.get_problem_data("ECOS")[0]
    return (data["A"] is None or abs(data["A"]).sum(axis=1).all()) and (data["G"] is None or abs(data["G"]).sum())


def awkward(rng, X, y):
    """The data with some of the faults that real tables have."""
    X, y, (n, m) = X.copy(), y.copy(), X.shape
    if m > 1 and rng.random() < 0.15:
        X[:, -1] = X[0, -1]
    if m > 1 and rng.random() < 0.15:
        X[:, 1] = X[:, 0]
    if rng.random() < 0.2:
        X[n // 2 :] = X[: n - n // 2]
    y[:2] = 0, 1
    return X, y


def random_weights(rng, n):
    if rng.random() < 0.7:
        return np.ones(n)
    return np.concatenate([[1.0, 1.0], rng.integers(0, 4, n - 2)])


def faults(case, result, default):
    """What is wrong with a result. A default solve must also succeed; a named solver may give up, but not lie."""
    found = []
    if case.optimum is not None:
        room = 10 * result.tol * max(1.0, abs(case.optimum)) if np.isfinite(case.optimum) else 0.0
        if result.bound > case.optimum + min(room, 2e-5 * max(1.0, abs(case.optimum))):
            found.append("invalid bound")
        if result.status == "optimal" and not abs(result.objective - case.optimum) <= room:
            found.append("wrong optimal")
        if result.has_solution and result.objective < case.optimum - room:
            found.append("infeasible point")
        if default and result.status == "converged" and result.objective > case.optimum + 100 * room:
            found.append("default solve missed the optimum")
    if default and result.status not in ("optimal", "infeasible", "converged"):
        found.append("default solve failed")
    if result.has_solution:
        for function in result.model.functions:
            if function.per is not None and result.value(function.per) == 0:
                continue
            fitted = result[function.name]
            if isinstance(fitted, co.Capacity) and "monotone" in result.model.constraints and not fitted.is_monotone():
                found.append("not monotone")
            if not np.isfinite(fitted.choquet(case.X) if isinstance(fitted, co.Capacity) else fitted(case.X)).all():
                found.append("NaN prediction")
    return found


def solved(case, time_limit=20):
    """Each way of solving the case that applies: its options, and its result. The limit is for named methods."""
    attempts = [(case.model, {}), *((variant, {}) for variant in case.variants)]
    for model, options in attempts + [(case.model, options) for options in case.methods]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", co.FitWarning)
            try:
                yield options, model.solve(**{"time_limit": time_limit if options else 20} | options)
            except co.UnsupportedModelError:
                if not options:
                    raise


def faults_on_a_fine_grid(case):
    """The faults of the heuristics for a large exponent set, and whether they lose to the oracle's part of it."""
    if {"term budget", "two or more"} <= {*case.edits}:  # no exponent set can mend these
        return ["infeasibility not proved"] * (case.model.solve(time_limit=20).status != "infeasible"), False
    if case.optimum is None or np.isinf(case.optimum):
        return [], False
    with warnings.catch_warnings(action="ignore", category=co.FitWarning):
        result = case.model.solve(time_limit=2)  # under a tiny big-M, hundreds of terms may pay, and arrive slowly
    found = faults(replace(case, optimum=None), result, default=result.status != "limit" or not result.has_solution)
    scale = max(1.0, abs(case.optimum))
    found += ["invalid bound"] * bool(result.bound > case.optimum + 2e-5 * scale)
    return found, bool(result.objective > case.optimum + 0.02 * scale)
