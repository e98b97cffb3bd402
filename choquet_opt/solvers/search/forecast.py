"""Forecast every add, drop and swap at once, from a quadratic model of the loss around one fit."""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.solvers.search.restriction import Fit
from choquet_opt.solvers.search.structure import Structure, Unusable
from choquet_opt.solvers.slacks import Slacks, row_losses

MAX_OTHER_COLUMNS = 2000
MAX_ENTRIES = 20_000_000
"""Rows × terms that a sparse program may have."""


class Forecast:
    """The slope of the model is the fit's duals, and its curvature comes from the rows nearest to their kinks.

    The weights in use follow each move, so a term is ranked by what it adds beyond them. One forecast costs
    (rows + near rows × terms in use) × terms in the pool.
    """

    def __init__(self, structure: Structure) -> None:
        self.structure, program = structure, structure.continuous
        plus, minus, paired = structure.plus, structure.minus, structure.paired
        slacks = Slacks.of(program)
        self.losses, self.offset = row_losses(program, slacks)
        stacked = program.rows
        if program.curves:
            stacked = sparse.vstack([stacked, *(sparse.csc_array(c.matrix) for c in program.curves)], format="csc")
        self.rest = np.setdiff1d(structure.others, slacks.columns)
        """The columns that are neither terms nor slacks, such as a bias."""
        entries = stacked.shape[0] * (len(plus) + len(self.rest))
        if len(self.rest) > MAX_OTHER_COLUMNS or entries > max(MAX_ENTRIES, 4 * stacked.nnz):
            raise Unusable("the program has too many rows or variables beside its terms")
        rising = stacked[:, plus]
        self.effects, self.rest_effects = np.ascontiguousarray(rising.toarray()), stacked[:, self.rest].toarray()
        self.both = sparse.csr_array(((rising + stacked[:, minus]) * paired).T)
        """What raising both columns of a term does, as in a budget on ‖w‖₁."""
        self.both.eliminate_zeros()
        self.rise, self.fall = program.upper[plus], np.where(paired, program.upper[minus], -program.lower[plus])
        self.cost_up, self.cost_down = program.cost[plus], np.where(paired, program.cost[minus], -program.cost[plus])
        self.charge = float(np.abs(structure.program.cost[structure.switches]).mean()) or 1.0
        """The usual cost of a term: the unit for the heuristics' own constants."""

    def pulls(self, duals: Vector, slopes: tuple[Vector, ...]) -> tuple[Vector, Vector]:
        """The rate at which each term lowers the objective as its weight rises from zero, and as it falls."""
        multipliers = np.concatenate([duals, *(-slope for slope in slopes)])
        used = np.flatnonzero(multipliers)
        score = (
            multipliers[used] @ self.effects[used] if 4 * len(used) < len(multipliers) else multipliers @ self.effects
        )
        return score - self.cost_up, (self.both @ multipliers if self.both.nnz else 0.0) - score - self.cost_down

    def changes(self, fit: Fit, breadth: float) -> Matrix:
        """The change in value on dropping `fit.terms[i]` and adding term j. The last row and column mean neither.

        `breadth` multiplies the number of rows that count as near their kinks.
        """
        program, terms, count = self.structure.continuous, fit.terms, len(fit.terms)
        weights, rest = self.structure.weights(fit.x)[terms], fit.x[self.rest]
        values = self.effects[:, terms] @ weights + self.rest_effects @ rest + self.offset
        curvature = self._curvature(values, count, breadth)
        near = np.flatnonzero(curvature)
        root = np.sqrt(curvature[near])[:, None]
        pool = self.effects[near]
        pool *= root
        inside = np.flatnonzero((rest > program.lower[self.rest]) & (rest < program.upper[self.rest]))
        basis = np.hstack([pool[:, terms], self.rest_effects[near][:, inside] * root])

        # A cap resists like a logarithmic barrier: the more so, the nearer the weight is and the harder it presses.
        up, down = self.pulls(fit.duals, fit.slopes)
        size, own, softness = np.abs(weights), np.arange(count), 2 * self.charge
        cap = np.where(weights > 0, self.rise[terms], self.fall[terms]) + 1e-100
        pressure = np.maximum(np.where(weights > 0, up[terms], down[terms]), 0.0)
        barrier = (softness / (1.1 * cap - size) + pressure) ** 2 / softness
        gram = basis.T @ basis
        gram[own, own] += barrier
        scale = 1 / np.sqrt(gram.diagonal() + 1e-100)
        inverse = np.linalg.inv(gram * scale * scale[:, None] + 1e-11 * np.eye(len(scale))) * scale * scale[:, None]
        cross = basis.T @ pool
        follow = inverse @ cross
        norms = np.einsum("ij,ij->j", pool, pool)
        stiffness = np.maximum(norms - np.einsum("ij,ij->j", cross, follow), 1e-11 * norms + 1e-100)

        # With weight t on the new term, a move changes the value by loss − (pull + tilt)·t + bend·t² / 2.
        firmness = 1 / inverse.diagonal()[:count]
        loss = np.append(0.5 * size**2 * (firmness - barrier) + size * pressure, 0.0)
        tilt, bend = np.zeros((2, count + 1, len(up)))
        np.multiply((weights * firmness)[:, None], follow[:count], out=tilt[:-1])
        np.multiply(firmness[:, None], follow[:count] ** 2, out=bend[:-1])
        bend += stiffness
        rising, falling = np.maximum(tilt + up, 0.0), np.maximum(down - tilt, 0.0)
        step = np.maximum(np.minimum(rising / bend, self.rise), np.minimum(falling / bend, self.fall))
        change = np.empty((count + 1, len(up) + 1))
        change[:, :-1] = step * (0.5 * bend * step - rising - falling)
        change[:, -1] = 0.0
        change += loss[:, None]
        return change

    def _curvature(self, values: Vector, used: int, breadth: float) -> Vector:
        distances = self.losses.distances(values)
        ordered = np.sort(distances[np.isfinite(distances)])
        count = int(breadth * (2 * used + 2 * len(ordered) ** 0.6))
        reach = ordered[min(count, len(ordered) - 1)] if len(ordered) else 0.0
        if reach < 1e-9:
            reach = ordered[ordered >= 1e-9].min(initial=1.0)
        curvature = self.losses.smoothed(values, 0.4 * reach)[2]
        curvature[: len(distances)] *= distances <= reach
        return curvature
