"""Turn lowered expressions into matrices over a chosen set of columns."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Matrix
from choquet_opt.core.errors import DataError, ModelError, SizeError
from choquet_opt.modeling import coefficients
from choquet_opt.modeling.compiler.matrices import Block, column_matrix, coordinate_matrix, dense_matrix
from choquet_opt.modeling.compiler.term_columns import Listing
from choquet_opt.modeling.expression import Expression
from choquet_opt.modeling.leaf import Leaf
from choquet_opt.modeling.per_term import TermExpression, TermSum, TermVector
from choquet_opt.modeling.unknown import Measurement
from choquet_opt.modeling.variables import Unknown

MAX_EXPANDED = 40_000_000
DENSE_SHARE = 0.25


class Assembler:
    """Builds the `width` columns that hold `shared` variables, by first position, and the terms in `listings`."""

    def __init__(self, width: int, shared: Mapping[Unknown, int], listings: Iterable[Listing]) -> None:
        self.width, self.shared = width, shared
        self.listings = {listing.layout.variable: listing for listing in listings}
        self._measured: dict[Leaf, Matrix] = {}

    def dense(self, expression: Expression) -> Matrix:
        return dense_matrix(expression.size, self.width, self._blocks(expression))

    def curve(self, expression: Expression, dense: bool | None = None) -> Matrix:
        """A dense or a CSR matrix: as asked, or else whichever suits the entries."""
        blocks = list(self._blocks(expression))
        if dense is None:
            dense = sum(block.entries.size for block in blocks) >= DENSE_SHARE * expression.size * self.width
        if dense:
            return dense_matrix(expression.size, self.width, blocks)
        return coordinate_matrix(expression.size, self.width, blocks).tocsr()

    def rows(self, expressions: Sequence[Expression]) -> sparse.csc_array:
        *tops, height = accumulate((expression.size for expression in expressions), initial=0)
        blocks = [block for placed in zip(expressions, tops, strict=True) for block in self._blocks(*placed)]
        matrix = column_matrix(height, self.width, blocks, sum(leaf.size for leaf in self.shared))
        if any(noise := [self._noise(expression) for expression in expressions]):
            small = ((matrix.data < max(noise)) & (matrix.data > -max(noise))).nonzero()[0]
            if np.count_nonzero(dust := matrix.data[small]):
                floors = np.repeat(noise, [expression.size for expression in expressions])
                matrix.data[small[np.abs(dust) < floors[matrix.indices[small]]]] = 0.0
        return matrix

    def _noise(self, expression: Expression) -> float:
        """What may be left where measurements cancel, as those of two alternatives that are equal but for rounding."""
        measured = [
            (leaf, c)
            for leaf, c in expression.parts.items()
            if isinstance(leaf, Measurement) and leaf.variable in self.listings
        ]
        if len(measured) + any(c.ndim == 2 for _, c in measured) < 2:
            return 0.0
        if not all(self.listings[leaf.variable].layout.family.is_level for leaf, _ in measured):
            return 0.0
        sizes = (leaf.unit * np.abs(coefficients.entries(c)).max(initial=0.0) for leaf, c in measured)
        return coefficients.ROUNDING * min(sizes)

    def term_rows(self, expression: TermExpression) -> sparse.csc_array:
        """One row for each listed term."""
        listing = self.listings[expression.variable]
        count = len(listing.terms)
        blocks = []
        for leaf, data in expression.parts.items():
            values = data(listing.terms)
            for columns, factor in zip(listing.columns.T, listing.layout.factors(leaf), strict=True):
                if factor:
                    blocks.append(Block(factor * values, columns))
        for scalar, data in expression.shared:
            blocks += self._blocks(scalar.broadcast(count) * data(listing.terms))
        matrix = coordinate_matrix(count, self.width, blocks).tocsc()
        matrix.eliminate_zeros()
        return matrix

    def _blocks(self, expression: Expression, top: int = 0) -> Iterator[Block]:
        for leaf, c in expression.parts.items():
            if isinstance(leaf, Unknown) and leaf in self.shared and leaf.size:
                yield Block(c, np.arange(self.shared[leaf], self.shared[leaf] + leaf.size), top)
            elif isinstance(leaf, Measurement | TermSum | TermVector) and leaf.variable in self.listings:
                listing = self.listings[leaf.variable]
                if not len(listing.terms):
                    continue
                entries = _within_limit(c, self._per_term(leaf, listing))
                scales_rows = c.ndim == 1 and isinstance(entries, np.ndarray) and len(c) == len(entries)
                entries = entries if scales_rows else coefficients.apply(c, entries)
                per_term = leaf.variable.weight_leaf if isinstance(leaf, Measurement) else leaf.term_variable
                for columns, factor in zip(listing.columns.T, listing.layout.factors(per_term), strict=True):
                    if factor and isinstance(entries, np.ndarray):
                        yield Block(entries, columns, top, factor * c[:, None] if scales_rows else factor)
                    elif factor:
                        yield Block(entries if factor == 1 else factor * entries, columns, top)

    def _per_term(self, leaf: Measurement | TermSum | TermVector, listing: Listing) -> Matrix:
        terms = listing.terms
        if isinstance(leaf, TermSum):
            values = leaf.data(terms)
            if not np.all((values >= leaf.data.low - 1e-9) & (values <= leaf.data.high + 1e-9)):
                raise ModelError(f"{leaf.data.text} leaves its declared range [{leaf.data.low}, {leaf.data.high}]")
            return values[None, :]
        if isinstance(leaf, TermVector):
            entries = np.ones(len(terms)), leaf.positions(terms), np.arange(len(terms) + 1)
            return sparse.csc_array(entries, shape=(leaf.size, len(terms)))
        if leaf not in self._measured:
            family = listing.layout.family
            self._measured[leaf] = columns = family.columns(leaf.functional, terms)
            if not (family.is_level or np.isfinite(coefficients.entries(columns)).all()):
                raise DataError(f"a term of {leaf.variable.name!r} overflows on these data; scale the columns")
        return self._measured[leaf]


def _within_limit(coefficient: Matrix, columns: Matrix) -> Matrix:
    """A family limits its own columns, but an expression such as a list of pairs can have many more rows than they."""
    height, width = coefficient.shape[0], columns.shape[1]
    if height > columns.shape[0] and height * width > MAX_EXPANDED and not sparse.issparse(columns):
        raise SizeError(
            f"{height:,} rows by {width:,} terms need up to {32e-9 * height * width:.1f} GB; "
            f"the limit is {MAX_EXPANDED:,} entries. Use a sample of the rows."
        )
    return columns
