"""The measures by which solvers are compared, on plain arrays."""

import numpy as np

from choquet_opt.core.arrays import Matrix, Vector


def shifted_geometric_mean(values: Vector, shift: float) -> float:
    """(∏(vᵢ + shift))^(1/n) − shift. The shift keeps differences among tiny values from counting as large ones."""
    return float(np.exp(np.mean(np.log(np.asarray(values) + shift))) - shift)


def performance_profile(costs: Matrix) -> tuple[Vector, Matrix]:
    """Dolan and Moré's profile of a problems-by-methods array of positive costs, infinite where unsolved.

    Returns the ratios τ at which it steps, from 1 up, and for each τ and method the share of all problems that the
    method solved within τ times the least cost on that problem.
    """
    with np.errstate(invalid="ignore"):  # a problem that no method solved
        ratios = np.where(np.isfinite(costs), costs / np.min(costs, axis=1, keepdims=True), np.inf)
    steps = np.unique(np.append(ratios[np.isfinite(ratios)], 1.0))
    counts = [np.searchsorted(np.sort(column), steps, side="right") for column in ratios.T]
    return steps, np.column_stack(counts) / len(ratios)


def primal_gap(objectives: Vector, best: float) -> Vector:
    """Berthold's gap in [0, 1]: |objective − best| / max(|objective|, |best|); 1 for no point or the other sign."""
    with np.errstate(invalid="ignore"):
        gaps = np.abs(objectives - best) / np.maximum(np.abs(objectives), abs(best))
        # Rounding error about an optimum of 0 is not a gap of 100%.
        return np.where(np.abs(objectives - best) <= 1e-6 * (abs(best) < 1e-6), 0.0, np.fmin(gaps, 1.0))


def primal_integral(seconds: Vector, objectives: Vector, best: float, horizon: float) -> float:
    """The integral over [0, horizon] of the primal gap, where each objective holds from its time on."""
    times = np.concatenate([[0.0], np.minimum(seconds, horizon), [horizon]])
    return float(np.diff(times) @ np.append(1.0, primal_gap(objectives, best))) if np.isfinite(best) else np.nan
