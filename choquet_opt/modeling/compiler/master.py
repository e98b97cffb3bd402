"""A model compiled over the terms and rows listed so far."""

import copy
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Self

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix, Terms, Vector
from choquet_opt.core.errors import ModelError
from choquet_opt.core.family import term_keys
from choquet_opt.core.pricer import PricingProblem
from choquet_opt.core.program import Curve, Program
from choquet_opt.generation.master import Duals
from choquet_opt.modeling.compiler import counting, duality
from choquet_opt.modeling.compiler.assembly import Assembler
from choquet_opt.modeling.compiler.exchange import exchange_of
from choquet_opt.modeling.compiler.lowering import Lowering, Rows, curve_weights
from choquet_opt.modeling.compiler.matrices import spliced
from choquet_opt.modeling.compiler.reading import point_of
from choquet_opt.modeling.compiler.recipe import Recipe, has_same_matrices, matrix_recipe
from choquet_opt.modeling.compiler.term_columns import Listing, TermLayout
from choquet_opt.modeling.constraints import Lazy
from choquet_opt.modeling.expression import Expression


class RestrictedMaster:
    """The `Program`, with the map between its columns and rows and the model's names. Methods return new masters."""

    program: Program
    recipe: Recipe | None

    def __init__(
        self,
        lowering: Lowering,
        objective: Expression,
        lazy: Mapping[str, Lazy],
        terms: Mapping[TermLayout, Terms],
        priced: Sequence[TermLayout],
        earlier: "RestrictedMaster | None" = None,
        unit: float = 1.0,
    ) -> None:
        """The matrices are shared with `earlier` if they are the same. The program's objective is in this `unit`."""
        objective = objective if unit == 1 else objective / unit
        self.objective, self.lazy, self.priced, self.unit = objective, lazy, priced, unit
        self.atoms, self.labels = list(lowering.curves), lowering.variables
        *starts, width = accumulate((leaf.size for leaf in lowering.variables), initial=0)
        self.shared = dict(zip(lowering.variables, starts, strict=True))
        self.listings = {listing.layout: listing for listing in _listed_from(width, terms)}
        self.generated = {layout: [listed] for layout, listed in terms.items()}
        self.groups = _placed(0, lowering.rows)
        self.term_rows: list[tuple[str, slice]] = []
        bounds = [(leaf.lower, leaf.upper, np.full(leaf.size, leaf.integer)) for leaf in self.shared]
        lower, upper, integer = _joined([*bounds, *(layout.bounds(listed) for layout, listed in terms.items())], 3)
        assembler = Assembler(len(lower), self.shared, self.listings.values())
        row_lower, row_upper = _joined([group.limits for group in lowering.rows], 2)
        self.recipe = None if earlier is None else matrix_recipe(self)  # a solve on its own need not pay for one
        if earlier is not None and has_same_matrices(self, earlier):
            self.recipe = earlier.recipe
            rows, lineage = earlier.program.rows, earlier.program.lineage
            matrices = [curve.matrix for curve in earlier.program.curves]
        else:
            rows, lineage = assembler.rows([group.expression for group in lowering.rows]), object()
            matrices = [assembler.curve(atom.argument) for atom in self.atoms]
        curves = tuple(
            Curve(atom.function, matrix, atom.argument.constant, *curve_weights(atom, objective, lowering.rows))
            for atom, matrix in zip(self.atoms, matrices, strict=True)
        )
        self.program = Program(
            assembler.dense(objective)[0],
            rows,
            row_lower,
            row_upper,
            lower,
            upper,
            integer.astype(bool),
            np.arange(len(lower)),
            np.arange(len(row_lower)),
            float(objective.constant[0]),
            curves,
            lineage,
        )
        self.next_column_id = len(lower)
        self._add_term_rows(list(self.listings.values()))

    @property
    def term_count(self) -> int:
        return sum(len(listing.terms) for listing in self.listings.values())

    def pricing_problems(self, x: Vector, duals: Duals, *, feasibility: bool = False) -> list[PricingProblem]:
        weighted = [(group.expression, duals.rows[rows]) for group, rows in self.groups]
        weighted += [(atom.argument, -slopes) for atom, slopes in zip(self.atoms, duals.slopes, strict=True)]
        weighted += [] if feasibility else [(self.objective, -np.ones(1))]
        problems = [duality.pricing_problem(self.listings[layout], weighted, x, feasibility) for layout in self.priced]
        if not self.program.integer.any():
            return problems
        return [
            replace(p, exchange=exchange_of(self, layout, x)) for p, layout in zip(problems, self.priced, strict=True)
        ]

    def bound(self, x: Vector, duals: Duals, problems: Sequence[PricingProblem], prices: Sequence[float]) -> float:
        return duality.family_bound(self, x, duals, problems, prices)

    def terms_among(self, columns: Matrix) -> list[Matrix]:
        return [columns[self.listings[layout].columns].any(axis=1) for layout in self.priced]

    def using_unlisted_terms(self) -> Program | None:
        return counting.using_unlisted_terms(self)

    def with_terms(self, terms: Sequence[Terms], leaving: Sequence[Terms] | None = None) -> Self:
        arriving = {layout: new for layout, new in zip(self.priced, terms, strict=True) if len(new)}
        if not arriving and not any(map(len, leaving or ())):
            return self
        old, grown = self.program, copy.copy(self)
        keep, grown.listings = self._remaining(leaving)
        lower, upper, integer = _joined([layout.bounds(new) for layout, new in arriving.items()], 3)
        assembler = Assembler(len(lower), {}, _listed_from(0, arriving))
        ids = self.next_column_id + np.arange(len(lower))
        grown.next_column_id += len(lower)
        cost, columns = assembler.dense(self.objective)[0], self._new_columns(assembler)
        grown.program = replace(
            old,
            cost=np.concatenate([old.cost[keep], cost]),
            rows=spliced(old.rows, keep, columns),
            lower=np.concatenate([old.lower[keep], lower]),
            upper=np.concatenate([old.upper[keep], upper]),
            integer=np.concatenate([old.integer[keep], integer.astype(bool)]),
            column_ids=np.concatenate([old.column_ids[keep], ids]),
            curves=tuple(
                replace(c, matrix=spliced(c.matrix, keep, assembler.curve(a.argument, not sparse.issparse(c.matrix))))
                for c, a in zip(old.curves, self.atoms, strict=True)
            ),
        )
        placed = list(_listed_from(int(keep.sum()), arriving))
        grown.generated = dict(self.generated)
        for new in placed:
            before = grown.listings[new.layout]
            both = np.concatenate([before.terms, new.terms]), np.concatenate([before.columns, new.columns])
            grown.listings[new.layout] = Listing(new.layout, *both)
            grown.generated[new.layout] = [*self.generated[new.layout], new.terms]
        grown._add_term_rows(placed)
        return grown

    def _remaining(self, leaving: Sequence[Terms] | None) -> tuple[np.ndarray, dict[TermLayout, Listing]]:
        """Which columns are kept, and the listings over those. Terms that have rows of their own stay."""
        keep, staying = np.ones(len(self.program.cost), dtype=bool), {}
        for layout, terms in zip(self.priced, leaving, strict=True) if leaving else ():
            if len(terms) and not layout.row_blocks:
                keys, listing = set(term_keys(terms)), self.listings[layout]
                staying[layout] = np.array([key not in keys for key in term_keys(listing.terms)])
                keep[listing.columns[~staying[layout]]] = False
        position, listings = np.cumsum(keep) - 1, {}
        for layout, listing in self.listings.items():
            stays = staying.get(layout, slice(None))
            listings[layout] = Listing(layout, listing.terms[stays], position[listing.columns[stays]])
        return keep, listings

    def with_violated_rows(self, x: Vector) -> Self:
        if not self.lazy:
            return self
        point, lowering = point_of(self, x, raw=True), Lowering(rescaled=True)
        for name, block in self.lazy.items():
            if (found := block.rows(point)) is not None:
                lowering.add_constraint(name, found)
        if not lowering.rows:
            return self
        if lowering.curves or not lowering.variables.keys() <= self.shared.keys():
            raise ModelError("a separator must return linear constraints on variables that the model already uses")
        old = self.program
        rows = Assembler(len(x), self.shared, self.listings.values()).rows([g.expression for g in lowering.rows])
        lower, upper = _joined([group.limits for group in lowering.rows], 2)
        # A row that is already in the master cannot be violated by more than the master's own worst row.
        if _excess(rows @ x, lower, upper) <= 2 * _excess(old.activity(x), old.row_lower, old.row_upper) + 1e-10:
            return self
        grown = copy.copy(self)
        grown.groups = [*self.groups, *_placed(len(old.row_ids), lowering.rows)]
        grown._append_rows(rows, lower, upper)
        return grown

    def _new_columns(self, assembler: Assembler) -> sparse.csc_array:
        columns = assembler.rows([group.expression for group, _ in self.groups])
        if not self.term_rows:
            return columns
        position = np.concatenate([np.arange(0), *(np.arange(rows.start, rows.stop) for _, rows in self.groups)])
        shape = (len(self.program.row_ids), assembler.width)
        return sparse.csc_array((columns.data, position[columns.indices], columns.indptr), shape=shape)

    def _add_term_rows(self, listings: Sequence[Listing]) -> None:
        for listing in listings:
            for name, block in listing.layout.row_blocks.items():
                assembler = Assembler(len(self.program.cost), self.shared, [listing])
                expression, first = block.expression, len(self.program.row_ids)
                limit = -expression.constant(listing.terms)
                for scalar, data in expression.shared:
                    limit = limit - data(listing.terms) * scalar.constant[0]
                free = np.full(len(limit), np.inf)
                limits = (-free if block.sense == "<=" else limit), (free if block.sense == ">=" else limit)
                self._append_rows(assembler.term_rows(expression), *limits)
                self.term_rows = [*self.term_rows, (name, slice(first, first + len(limit)))]

    def _append_rows(self, rows: sparse.csc_array, lower: Vector, upper: Vector) -> None:
        old = self.program
        self.program = replace(
            old,
            rows=sparse.vstack([old.rows, rows], format="csc"),
            row_lower=np.concatenate([old.row_lower, lower]),
            row_upper=np.concatenate([old.row_upper, upper]),
            row_ids=np.arange(len(old.row_ids) + len(lower)),
            curves=tuple(_with_more_rows(curve, len(lower)) for curve in old.curves),
        )


def _listed_from(first: int, terms: Mapping[TermLayout, Terms]) -> Iterator[Listing]:
    for layout, listed in terms.items():
        yield Listing.starting_at(first, layout, listed)
        first += len(listed) * layout.width


def _placed(first: int, groups: Sequence[Rows]) -> list[tuple[Rows, slice]]:
    placed = []
    for group in groups:
        placed.append((group, slice(first, first + group.expression.size)))
        first += group.expression.size
    return placed


def _joined(pieces: Sequence[Sequence[Vector]], count: int) -> list[Vector]:
    return [np.concatenate([piece[i] for piece in pieces]) if pieces else np.zeros(0) for i in range(count)]


def _excess(activity: Vector, lower: Vector, upper: Vector) -> float:
    return float(np.maximum(lower - activity, activity - upper).max(initial=0.0))


def _with_more_rows(curve: Curve, count: int) -> Curve:
    if curve.row_weights is None:
        return curve
    empty = sparse.csr_array((count, curve.row_weights.shape[1]))
    return replace(curve, row_weights=sparse.vstack([curve.row_weights, empty], format="csr"))
