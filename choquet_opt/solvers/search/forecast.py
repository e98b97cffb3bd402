"""Forecast every add, drop and swap at once, from a quadratic model of the loss around one fit."""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Vector
from choquet_opt.solvers.search.restriction import Fit
from choquet_opt.solvers.search.structure import Structure
from choquet_opt.solvers.row_losses import row_losses
from choquet_opt.solvers.slacks import Slacks

_MAX_FREE_COLUMNS = 200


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
        self.effects = np.ascontiguousarray(stacked[:, plus].toarray())
        self.rest = np.setdiff1d(structure.others, slacks.columns)
        self.rest_effects = stacked[:, self.rest]
        self.both = ((stacked[:, plus] + stacked[:, minus]) * paired).T.tocsr()
        """What raising both columns of a term does, as in a budget on ‖w‖₁."""
        self.rise, self.fall = program.upper[plus], np.where(paired, program.upper[minus], -program.lower[plus])
        self.cost_up, self.cost_down = program.cost[plus], np.where(paired, program.cost[minus], -program.cost[plus])

    def pulls(self, duals: Vector, slopes: tuple[Vector, ...]) -> tuple[Vector, Vector]:
        """The rate at which each term lowers the objective as its weight rises from zero, and as it falls."""
        multipliers = np.concatenate([duals, *(-slope for slope in slopes)])
        score = multipliers @ self.effects
        return score - self.cost_up, (self.both @ multipliers if self.both.nnz else 0.0) - score - self.cost_down

    def changes(self, fit: Fit, breadth: float) -> Matrix:
        """The change in value on dropping `fit.terms[i]` and adding term j. The last row and column mean neither.

        `breadth` multiplies the number of rows that count as near their kinks.
        """
        program, terms, x = self.structure.continuous, fit.terms, fit.x
        weights, rest = self.structure.weights(x)[terms], x[self.rest]
        values = self.effects[:, terms] @ weights + self.rest_effects @ rest + self.offset
        curvature = self._curvature(values, len(terms), breadth)
        near = np.flatnonzero(curvature)
        root = np.sqrt(curvature[near])[:, None]
        pool = self.effects[near] * root
        inside = np.flatnonzero((rest > program.lower[self.rest]) & (rest < program.upper[self.rest]))
        free = (weights < self.rise[terms] * (1 - 1e-9)) & (-weights < self.fall[terms] * (1 - 1e-9))
        basis = np.hstack(
            [pool[:, terms[free]], self.rest_effects[:, inside[:_MAX_FREE_COLUMNS]].toarray()[near] * root]
        )
        gram = basis.T @ basis
        scale = 1 / np.sqrt(gram.diagonal() + 1e-100)
        inverse = np.linalg.inv(gram * scale * scale[:, None] + 1e-11 * np.eye(len(scale))) * scale * scale[:, None]
        cross = basis.T @ pool
        follow = inverse @ cross
        norms = np.einsum("ij,ij->j", pool, pool)
        stiffness = np.maximum(norms - np.einsum("ij,ij->j", cross, follow), 1e-11 * norms + 1e-100)

        # With weight t on the new term, a move changes the value by loss − (pull + tilt)·t + (stiffness + extra)·t² / 2.
        up, down = self.pulls(fit.duals, fit.slopes)
        loss = np.zeros(len(terms) + 1)
        tilt, extra = np.zeros((2, len(terms) + 1, len(up)))
        moving, capped = np.flatnonzero(free), np.flatnonzero(~free)
        firmness = 1 / inverse.diagonal()[: len(moving), None]
        loss[moving] = 0.5 * weights[moving] ** 2 * firmness[:, 0]
        tilt[moving] = weights[moving, None] * firmness * follow[: len(moving)]
        extra[moving] = firmness * follow[: len(moving)] ** 2
        if len(capped):
            held, size = terms[capped], weights[capped]
            loss[capped] = 0.5 * size**2 * stiffness[held] + np.abs(size) * np.where(size > 0, up[held], down[held])
            tilt[capped] = size[:, None] * (pool[:, held].T @ pool - cross[:, held].T @ follow)
        extra += stiffness
        rising = up + tilt > down - tilt
        pull = np.maximum(np.where(rising, up + tilt, down - tilt), 0.0)
        step = np.minimum(pull / extra, np.where(rising, self.rise, self.fall))
        change = np.empty((len(terms) + 1, len(up) + 1))
        change[:, :-1] = loss[:, None] - step * (pull - 0.5 * extra * step)
        change[:, -1] = loss
        return change

    def _curvature(self, values: Vector, used: int, breadth: float) -> Vector:
        distances = self.losses.distances(values)
        ordered = np.sort(distances[np.isfinite(distances)])
        count = int(breadth * (2 * used + 2 * len(ordered) ** 0.6))
        reach = ordered[min(count, len(ordered) - 1)] if len(ordered) else 0.0
        if reach < 1e-9:
            reach = ordered[ordered >= 1e-9].min(initial=1.0)
        curvature = self.losses.smoothed(values, reach / 2)[2]
        curvature[: len(distances)] *= distances <= reach
        return curvature
