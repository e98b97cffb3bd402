"""Weighted Gram matrices Σ Aᵀ diag(w) A for changing weights."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy import sparse
from scipy.linalg import blas

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.core.errors import SizeError
from choquet_opt.solvers.newton.clusters import Cluster, split_clusters

CHUNK = 2**18
"""Entries worked on at a time, so that temporaries stay in cache."""
STRIP = 160
"""Columns of a cluster worked on at a time, from their diagonal down."""
MOST_BYTES = 2e9
MOST_PAIRS = 6e7
"""Stored products of two entries of a row, at 12 bytes each."""
FLOPS_PER_PAIR = 130
"""One stored product takes as long as this many operations inside BLAS."""


class Gram:
    """Σ Aᵀ diag(w) A over fixed matrices A, as the lower triangle of a Fortran-ordered array.

    Sparse matrices must be `canonical`. Dense matrices and long sparse rows go through BLAS. The products within each
    short row are stored once, so that all short rows together cost one sparse matrix-vector product.
    """

    def __init__(self, matrices: Sequence[Matrix], width: int, curved: int = 0) -> None:
        """The first `curved` rows belong to curves, whose weights are comparable with one another."""
        self._width, self._curved = width, curved
        self._blocks: list[tuple[slice | Indices, Matrix]] = []
        self._clusters: list[Cluster] = []
        groups: list[tuple[Matrix, int, Indices, int]] = []
        first, pairs = 0, 0
        for matrix in matrices:
            if isinstance(matrix, np.ndarray):
                if first < curved and (used := _few_columns_used(matrix)) is not None:
                    self._clusters.append(Cluster(first + np.arange(len(matrix)), used, matrix[:, used]))
                else:
                    self._blocks.append((slice(first, first + len(matrix)), matrix))
            else:
                clusters, matrix = split_clusters(matrix, FLOPS_PER_PAIR)
                self._clusters += [cluster._replace(rows=first + cluster.rows) for cluster in clusters]
                lengths = np.diff(matrix.indptr)
                counts = np.bincount(lengths, minlength=1)
                for length in (np.flatnonzero(counts[1:]) + 1).tolist():
                    each = length * (length + 1) // 2
                    pairs += each * counts[length]
                    if each * FLOPS_PER_PAIR > width * (width + 100) or pairs > MOST_PAIRS:
                        long = np.flatnonzero(lengths >= length)
                        block = matrix[long]
                        self._blocks.append((first + long, block.toarray() if len(long) * width < 2e7 else block))
                        break
                    groups.append((matrix, first, np.flatnonzero(lengths == length), length))
            first += matrix.shape[0]
        self.flops = width**2 * sum(block.shape[0] for _, block in self._blocks)
        self._products = _pair_products(groups, width) if groups else None

    def __call__(self, weights: Vector, deadline: Deadline) -> Matrix:
        """`weights` ≥ 0 runs over the rows of all the matrices in turn."""
        width = self._width
        if self._products is None:
            total = np.zeros((width, width), order="F")
        else:
            rows, products = self._products
            total = (products @ weights[rows]).reshape(width, width).T
        height = max(512, CHUNK // width)
        for where, block in self._blocks:
            roots = np.sqrt(weights[where])[:, None]
            if not isinstance(block, np.ndarray) and block.nnz < block.shape[0] * width / 30:
                scaled = block.multiply(roots).tocsr()  # short rows whose products were too many to store
                total += (scaled.T @ scaled).toarray()
                continue
            # Data far from the decision boundary have no curvature to speak of, and can be most of the rows.
            least = (
                1e-4 * roots.mean() if width > 200 and isinstance(where, slice) and where.stop <= self._curved else 0.0
            )
            for top in range(0, len(roots), height):
                deadline.check()
                part, root = block[top : top + height], roots[top : top + height]
                if least and not (counts := root[:, 0] > least).all():
                    counts[0] = True
                    part, root = part.T.compress(counts, axis=1).T, root[counts]
                scaled = (part if isinstance(part, np.ndarray) else part.toarray()) * root
                if scaled.flags.f_contiguous:
                    total = blas.dsyrk(1.0, scaled, 1.0, total, 1, 1, 1)
                else:
                    total = blas.dsyrk(1.0, scaled.T, 1.0, total, 0, 1, 1)
        for rows, columns, block in self._clusters:
            scaled = block * np.sqrt(weights[rows])[:, None]
            for first in range(0, len(columns), STRIP):
                deadline.check()
                strip, below = slice(first, first + STRIP), slice(first, None)
                places = (columns[strip, None] * width + columns[below]).ravel()
                total.T.reshape(-1)[places] += (scaled[:, strip].T @ scaled[:, below]).ravel()
        return total


def _few_columns_used(matrix: Matrix) -> Indices | None:
    """The columns with entries, if many have none, as the columns that stand for a penalty have none in a loss."""
    most = 0.75 * matrix.shape[1]
    if not CHUNK // 16 < matrix.size < 16 * CHUNK or np.count_nonzero(matrix[:8].any(axis=0)) > most:
        return None
    used = np.flatnonzero(matrix.any(axis=0))
    return used if len(used) <= most else None


@cache
def _pairs(length: int) -> tuple[Indices, ...]:
    return np.triu_indices(length)


def _pair_products(groups: list[tuple[Matrix, int, Indices, int]], width: int) -> tuple[Indices, sparse.csc_array]:
    """Row numbers, and a matrix with one column for each: the upper triangle of its outer product, flattened."""
    sizes = np.repeat([length * (length + 1) // 2 for *_, length in groups], [len(group[2]) for group in groups])
    starts = np.zeros(len(sizes) + 1, dtype=np.int32)
    np.cumsum(sizes, out=starts[1:])
    values, places = np.empty(starts[-1]), np.empty(starts[-1], dtype=np.int32)
    done = 0
    for matrix, _, rows, length in groups:
        left, right = _pairs(length)
        height = max(1, CHUNK // 32 // len(left))
        for top in range(0, len(rows), height):
            entries = matrix.indptr[rows[top : top + height], None] + np.arange(length)
            data, columns = matrix.data[entries], matrix.indices[entries]
            span = slice(done, done + len(left) * len(entries))
            np.multiply(data.take(left, 1), data.take(right, 1), out=values[span].reshape(-1, len(left)))
            np.add((columns * width).take(left, 1), columns.take(right, 1), out=places[span].reshape(-1, len(left)))
            done = span.stop
    numbers = np.concatenate([first + rows for _, first, rows, _ in groups])
    return numbers, sparse.csc_array((values, places, starts), shape=(width * width, len(sizes)))


def canonical(matrix: Matrix) -> Matrix:
    """The matrix as `Gram` wants it: dense when that is quicker, or else CSR with sorted, distinct entries."""
    if isinstance(matrix, np.ndarray):
        return matrix
    height, width = matrix.shape
    if height * width * (width + 50) < 3e6 or matrix.nnz > 0.3 * height * width:
        return matrix.toarray(order="F")
    matrix = matrix.tocsr()
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    return matrix


def check_order(order: int, copies: int, height: int = 0) -> None:
    """Refuse to hold so many dense matrices with `order` columns and `order` + `height` rows."""
    needed = 8.0 * copies * order * (order + height)
    if needed > MOST_BYTES:
        raise SizeError(
            f"solver 'newton' would need {needed / 1e9:.1f} GB for {order:,} coupled variables, and its limit is "
            f"{MOST_BYTES / 1e9:.0f} GB. Generate the terms with a pricer, list fewer, or use solver='clarabel'."
        )
