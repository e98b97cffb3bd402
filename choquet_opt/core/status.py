"""Why a solve ended."""

import math
from enum import StrEnum


class Status(StrEnum):
    """One meaning across all solvers."""

    OPTIMAL = "optimal"
    """Proved to within the tolerance, over the whole declared family, and rechecked against the model."""
    CONVERGED = "converged"
    """Feasible, and the method found nothing better; there is no proof."""
    LIMIT = "limit"
    """Stopped early, with the best feasible point if there is one."""
    INFEASIBLE = "infeasible"
    """Proved to have no feasible point."""
    UNBOUNDED = "unbounded"
    """No minimum exists: some direction improves the objective for ever."""
    FAILED = "failed"
    """The solver broke down, or its answer did not survive the recheck."""


def relative_gap(objective: float, bound: float, unit: float = 1.0) -> float:
    """(objective − bound) / max(unit, |objective|): what `tol` is compared with."""
    if not (math.isfinite(objective) and math.isfinite(bound)):
        return math.inf
    return max(0.0, objective - bound) / max(unit, abs(objective))
