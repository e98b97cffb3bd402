"""Indices that are linear in the Möbius masses, given by their value on each unanimity game u_T(A) = [T ⊆ A]."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np
from scipy import sparse

from choquet_opt.capacity.coalitions import members_of, sizes_of
from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import DataError

Kind: TypeAlias = Literal["moebius", "shapley", "banzhaf"]
Influence: TypeAlias = Literal["veto", "favour", "orness"]


@dataclass(frozen=True)
class Measured:
    """Values of an index, with their standard errors if they were sampled."""

    values: Vector
    errors: Vector | None = None


def checked_kind(kind: Kind) -> Kind:
    if kind not in ("shapley", "banzhaf"):
        raise DataError(f"kind is {kind!r}. It must be 'shapley' or 'banzhaf'.")
    return kind


def incidence(subsets: Indices, m: int) -> sparse.csr_array:
    sizes = sizes_of(subsets)
    pointers = np.concatenate([[0], np.cumsum(sizes)])
    return sparse.csr_array((np.ones(pointers[-1]), subsets[subsets >= 0], pointers), shape=(len(subsets), m))


def matrix_of(entries: Vector, rows: Indices, columns: Indices, shape: tuple[int, int]) -> Matrix:
    """Dense when small, since making a sparse array then costs more than all the arithmetic on it."""
    if shape[0] * shape[1] > 2**15:
        kept = entries != 0
        return sparse.csr_array((entries[kept], (rows[kept], columns[kept])), shape=shape)
    matrix = np.zeros(shape)
    matrix[rows, columns] = entries
    return matrix


def containment(inner: Indices, outer: Indices, m: int) -> tuple[Indices, Indices]:
    """Every (i, j) with inner[i] ⊆ outer[j], for nonempty inner coalitions."""
    sizes = sizes_of(inner)
    if len(inner) * len(outer) <= 2**15 and (len(inner) + len(outer)) * m <= 2**17:
        shared = members_of(inner, m).astype(float) @ members_of(outer, m).T
        rows, columns = np.nonzero(shared == sizes[:, None])
        return rows, columns
    transposed = incidence(outer, m).T.tocsr()
    step = max(1, 2**23 // (inner.shape[1] * max(1, np.diff(transposed.indptr).max())))
    found = [np.zeros((2, 0), dtype=np.int64)]
    for first in range(0, len(inner), step):
        shared = (incidence(inner[first : first + step], m) @ transposed).tocoo()
        whole = shared.data == sizes[first + shared.row]
        found.append(np.array([first + shared.row[whole], shared.col[whole]], dtype=np.int64))
    rows, columns = np.hstack(found)
    return rows, columns


def interaction_columns(kind: Kind, coalitions: Indices, terms: Indices, m: int) -> Matrix:
    """I(S) of u_T for S ⊆ T: 1 / (|T ∖ S| + 1) for Shapley, 2^−|T ∖ S| for Banzhaf, and [S = T] for Möbius."""
    rows, columns = containment(coalitions, terms, m)
    extra = sizes_of(terms)[columns] - sizes_of(coalitions)[rows]
    entries = 1 / (extra + 1) if kind == "shapley" else 0.5**extra if kind == "banzhaf" else 1.0 * (extra == 0)
    return matrix_of(entries, rows, columns, (len(coalitions), len(terms)))


def influence(kind: Influence, total: Matrix, at_zero: Vector, at_one: Vector) -> Vector:
    """Veto, favour or orness, from the mean Choquet value over the unit cube when a criterion is held at 0 or at 1.

    Criteria run along the first axis. Orness is the mean favour.
    """
    m = len(at_zero)
    if kind == "veto":
        return total - m * at_zero / (m - 1)
    favour = (m * at_one - total) / (m - 1)
    return favour if kind == "favour" else favour.mean(axis=0, keepdims=True)


def influence_columns(kind: Influence, terms: Indices, m: int) -> Vector:
    """`influence` of each u_T. The least of t uniform numbers has mean 1 / (t + 1)."""
    holds, sizes = members_of(terms, m).T, sizes_of(terms)
    return influence(kind, 1.0, ~holds / (sizes + 1), 1 / (sizes + 1 - holds))
