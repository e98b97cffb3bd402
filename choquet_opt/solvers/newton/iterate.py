"""A point of the interior-point method, with its derivatives and residuals, and where to begin."""

import math

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.core.program import Program
from choquet_opt.solvers.newton.constraints import Constraints
from choquet_opt.solvers.newton.curves import Curves


class Iterate:
    """Columns `x`, slacks `s` > 0 and multipliers `y` of G x − s = h, and the curves' arguments `z`.

    An argument that x would put outside its domain starts inside, at M x + offset + `shift`. The shift shrinks with
    the residual of the rows. `reach` and `force` are the sizes of a typical slack and a typical multiplier.
    """

    def __init__(
        self, program: Program, curves: Curves, rows: Constraints, guess: tuple[Vector, Vector] | None
    ) -> None:
        self.program, self.curves, self.rows = program, curves, rows
        count = rows.inequalities
        if guess is not None:
            # From far outside the feasible set, the steps jam against the boundary that the earlier point lies on.
            violation = (rows.rhs - rows.matrix @ guess[0])[:count].max(initial=0.0)
            guess = guess if violation <= 1e-2 * np.abs(guess[0] / rows.units).mean() else None
        self.is_warm = guess is not None
        self.x = np.zeros(len(program.cost)) if guess is None else guess[0]
        self.z = curves.times(self.x) + curves.offset
        excess = rows.matrix @ self.x - rows.rhs
        self.reach = max(5.0, -excess[:count].min(initial=0.0), np.abs(excess[count:]).max(initial=0.0))
        self.shift: Vector | None = None
        if curves.domain_lower is not None and (self.z <= curves.domain_lower).any():
            self.shift = np.maximum(curves.domain_lower + self.reach - self.z, 0.0)
            self.z = self.z + self.shift
        self.values = curves.value(self.z)
        for span, bend, _ in rows.bends:
            excess -= bend @ self.values[span]
        slopes = curves.weights * curves.slope(self.z)
        pull = curves.transposed_times(slopes)
        gradient = program.cost + pull
        self.reach = max(self.reach, 0.1 * self._stride(slopes, pull * rows.units))
        self.force = 0.1 * _root_mean_square(gradient * rows.units) or 1.0
        if guess is None or not count or self.shift is not None:
            self.s = np.maximum(np.abs(excess[:count]), self.reach)
            self.y = np.zeros(len(excess))
            self.y[:count] = self.force * self.reach / self.s
        else:
            self._recentre(excess[:count], gradient, guess[1])
        self.evaluate()

    def _stride(self, slopes: Vector, pull: Vector) -> float:
        """How far, in units of the columns, the curves alone would have a steepest-descent step go."""
        dz = self.curves.times(pull * self.rows.units)
        energy = (np.abs(slopes) / (1.0 + np.abs(self.z))) @ (dz * dz)  # as in reweighted least squares
        return float(np.abs(pull).max() * (pull @ pull) / energy) if energy > 0 else 0.0

    def _recentre(self, excess: Vector, gradient: Vector, duals: Vector) -> None:
        """Back away from the boundary, by about as much as the earlier solution fails the present program."""
        rows, count = self.rows, len(excess)
        self.y = rows.multipliers(duals, gradient - duals @ self.program.quick_rows)
        s, y = np.maximum(excess, 0.0), self.y[:count]
        size = max(float(np.abs(self.x / rows.units).max()), 1e-3)
        least_slack = 1e-3 * (s.mean() + 1e-2 * size) + 0.3 * (s - excess).max()
        imbalance = _root_mean_square((gradient - self.y @ rows.matrix) * rows.units)
        least_multiplier = 1e-3 * y.mean() + 0.3 * imbalance + 1e-6 * self.force
        mu = least_slack * least_multiplier
        self.s = np.maximum(s, mu / np.maximum(y, least_multiplier))
        y[:] = np.maximum(y, mu / self.s)

    def evaluate(self) -> None:
        """Bring the derivatives and residuals up to date with x, s, y, z and `values`."""
        program, curves, rows = self.program, self.curves, self.rows
        slopes = curves.slope(self.z)
        self.weights = curves.weights
        """The weight of each entry of the curves in the Lagrangian."""
        self.jacobian: Matrix = rows.matrix
        self.residual = rows.rhs - rows.matrix @ self.x
        self.residual[: rows.inequalities] += self.s
        if rows.bends:
            self._linearise_bends(slopes)
        self.slopes = self.weights * slopes
        self.dual_residual = rows.transpose @ self.y - program.cost - curves.transposed_times(self.slopes)
        self.objective = float(program.cost @ self.x + curves.weights @ self.values) + program.constant
        self.gap = float(self.s @ self.y[: rows.inequalities])
        self.sizes = np.abs(self.x)
        self.spread = rows.sizes @ self.sizes
        """For each row, the size of the terms that it is summed from."""

    def _linearise_bends(self, slopes: Vector) -> None:
        self.weights = self.weights.copy()
        for span, bend, matrix in self.rows.bends:
            self.weights[span] += self.y @ bend
            self.residual += bend @ self.values[span]
            if self.shift is not None:
                self.residual -= bend @ (slopes[span] * self.shift[span])
            tangent = sparse.csr_array((bend.data * slopes[span][bend.indices], bend.indices, bend.indptr), bend.shape)
            change = tangent @ matrix
            self.jacobian = self.jacobian - (sparse.csr_array(change) if sparse.issparse(self.jacobian) else change)


def _root_mean_square(vector: Vector) -> float:
    return math.sqrt(vector @ vector / len(vector))
