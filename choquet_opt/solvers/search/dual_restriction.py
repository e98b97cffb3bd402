"""Linear fits as slices of one dual form, so that a move pays for its pivots and little else."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Vector
from choquet_opt.core.solver import Settings
from choquet_opt.core.status import Status
from choquet_opt.solvers.highs.basis import BASIC, LOWER, Basis
from choquet_opt.solvers.highs.dual_form import DualForm, WideProgram
from choquet_opt.solvers.highs.dual_solve import DUAL_OPTIONS
from choquet_opt.solvers.highs.scaling import taming
from choquet_opt.solvers.highs.session import Session
from choquet_opt.solvers.highs.working_set import Vertex, solve_by_working_set
from choquet_opt.solvers.integers import with_columns
from choquet_opt.solvers.search.restriction import Fit, Restriction
from choquet_opt.solvers.search.structure import Structure

_MAX_OTHER_WEIGHTS = 200
_MANY_WEIGHTS = 12
_CAP_UNIT = 2.0**-7
"""Shrinks the caps' reduced costs, so that a working set takes them in early."""


class _Memory(NamedTuple):
    rows: Indices
    prices: Vector
    reduced: Vector
    basis: Basis


class DualRestriction(Restriction):
    """In the dual a term is a row. Any feasible dual bounds the fit from below, so a bad move is dismissed early."""

    def __init__(self, structure: Structure, settings: Settings) -> None:
        super().__init__(structure, settings)
        terms = np.arange(len(structure.switches))
        self.columns = structure.columns(terms)
        owner = np.full(len(structure.continuous.cost), -1)
        owner[structure.plus] = owner[structure.minus] = terms
        owner = owner[self.columns]
        program = with_columns(structure.continuous, self.columns)
        self.scaling = taming(program)
        self.program = program = self.scaling.apply(program)
        # The caps would cost a column for each term in the pool, so each fit brings its own.
        lower = np.where((owner >= 0) & (program.lower < 0), -np.inf, program.lower)
        upper = np.where((owner >= 0) & (program.upper > 0), np.inf, program.upper)
        self.form = form = DualForm(replace(program, lower=lower, upper=upper))
        self.owner = owner[form.plus]
        self.is_usable = (
            np.array_equal(self.owner, owner[form.minus])
            and np.isin(np.flatnonzero(owner >= 0), [form.plus, form.minus]).all()
            and np.count_nonzero(self.owner < 0) <= _MAX_OTHER_WEIGHTS
            and len(form.wide.cost) > 0
        )
        if self.is_usable:
            self.rows = (
                form.wide.rows.toarray() if sparse.issparse(form.wide.rows) else np.ascontiguousarray(form.wide.rows)
            )
        fall = np.where(form.paired, program.upper[form.minus], -program.lower[form.plus])
        self.caps = np.where(self.owner >= 0, [program.upper[form.plus], fall], 0.0).T
        self.constant = program.objective(form.anchor)
        self.session = Session(DUAL_OPTIONS | {"dual_feasibility_tolerance": 1e-9})
        self.work += program.rows.nnz / 6  # building the program and all its forms

    def fit(self, terms: Indices, near: Fit | None = None, cutoff: float = math.inf) -> Fit:
        chosen = np.zeros(len(self.structure.switches) + 1, dtype=bool)
        chosen[terms] = chosen[-1] = True
        rows = np.flatnonzero(chosen[self.owner])
        if not len(rows):
            return super().fit(terms)
        wide = self._slice(rows)
        guess = basis = None
        if near is not None and isinstance(near.memory, _Memory):
            guess, basis = self._start(wide, rows, near.memory)
        elif near is not None and near.x is not None:
            guess = self.form.prices(near.x[self.columns] / self.scaling.columns)[rows]
            columns = np.full(len(wide.cost), LOWER, dtype=np.int8)
            reduced = np.abs(wide.cost - guess @ wide.rows) + 1e100 * (wide.lower == wide.upper)
            columns[np.argsort(reduced)[: len(rows)]] = BASIC
            basis = Basis(columns, np.full(len(rows), LOWER, dtype=np.int8))
        self.work += 150 + wide.rows.size / 200
        self._cutoff = cutoff if guess is not None else math.inf  # a cold start solves samples, which bound nothing
        # Most moves are bad, and among many terms a few of the rows show that for less.
        size = len(rows) + math.isqrt(wide.rows.size) if guess is not None and len(rows) >= _MANY_WEIGHTS else 0
        vertex = solve_by_working_set(wide, self._simplex, guess, basis, size=size)
        if vertex.status == Status.LIMIT:
            return Fit(terms, math.inf)
        if vertex.basis is None:
            return super().fit(terms)
        prices, x = np.zeros(len(self.owner)), np.zeros(len(self.structure.continuous.cost))
        prices[rows] = vertex.prices
        point = np.clip(self.form.point(prices), self.program.lower, self.program.upper)
        x[self.columns] = point * self.scaling.columns
        self.work += 100 + self.rows.size / 2000
        value = self.program.objective(point)
        if abs(value - self.constant + wide.cost @ vertex.y) > 1e-6 * (1 + abs(value)):
            return super().fit(terms)
        reduced = (wide.cost - vertex.prices @ wide.rows)[: self.rows.shape[1]]
        duals = self.form.duals(vertex.y) / self.scaling.rows
        return Fit(terms, value, x, duals, (), _Memory(rows, vertex.prices, reduced, vertex.basis))

    def _slice(self, rows: Indices) -> WideProgram:
        """The dual over these rows, with two more columns for each: the caps on its weight's rise and fall."""
        whole, height, width = self.form.wide, len(rows), self.rows.shape[1]
        matrix, caps = np.zeros((height, width + 2 * height)), self.caps[rows].ravel()
        matrix[:, :width] = self.rows[rows]
        own = np.arange(height)
        matrix[own, width + 2 * own], matrix[own, width + 2 * own + 1] = -_CAP_UNIT, _CAP_UNIT
        return WideProgram(
            np.concatenate([whole.cost, _CAP_UNIT * caps]),
            matrix,
            whole.row_lower[rows],
            whole.row_upper[rows],
            np.concatenate([whole.lower, np.zeros(2 * height)]),
            np.concatenate([whole.upper, np.where(caps > 0, np.inf, 0.0)]),
        )

    def _start(self, wide: WideProgram, rows: Indices, memory: _Memory) -> tuple[Vector, Basis]:
        """Prices that keep the rows near the margin where they were, and the old basis with rows exchanged."""
        width = self.rows.shape[1]
        place = np.minimum(np.searchsorted(memory.rows, rows), len(memory.rows) - 1)
        kept = memory.rows[place] == rows
        guess = np.where(kept, memory.prices[place], 0.0)
        statuses = np.where(kept, memory.basis.rows[place], BASIC).astype(np.int8)
        caps = np.where(kept[:, None], memory.basis.columns[width:].reshape(-1, 2)[place], LOWER)
        columns = np.concatenate([memory.basis.columns[:width], caps.ravel()], dtype=np.int8)
        if np.count_nonzero(kept) < len(memory.rows):
            count = min(width - 1, 4 * len(rows) + 20)
            near = np.argpartition(np.abs(memory.reduced), count)[: count + 1]
            free = np.flatnonzero((caps != BASIC).all(axis=1))
            block = wide.rows[:, near]
            gram = block[free] @ block[free].T
            gram.flat[:: len(free) + 1] *= 1 + 1e-9
            gram.flat[:: len(free) + 1] += 1e-100
            guess[free] += np.linalg.solve(gram, block[free] @ (wide.cost[near] - memory.reduced[near] - guess @ block))
            surplus = np.count_nonzero(columns == BASIC) + np.count_nonzero(statuses == BASIC) - len(rows)
            statuses[np.flatnonzero(~kept)[: max(surplus, 0)]] = LOWER
        return guess, Basis(columns, statuses)

    def _simplex(self, wide: WideProgram, basis: Basis | None) -> Vertex:
        before = self.session.iterations
        vertex = self.session.vertex(wide, basis, self.settings.deadline)
        pivots = self.session.iterations - before
        self.iterations += pivots
        setting_up = 500 if len(wide.cost) < self.rows.shape[1] else 250  # a working set has to be chosen too
        self.work += setting_up + len(wide.cost) * (0.6 + len(wide.rows) / 14) + pivots * (8 + wide.rows.size / 600)
        is_cut_off = vertex.status == Status.OPTIMAL and self.constant - wide.cost @ vertex.y >= self._cutoff
        return Vertex(Status.LIMIT, vertex.prices, vertex.y) if is_cut_off else vertex
