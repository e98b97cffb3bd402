"""The spellings of a coalition, and the transforms between values and Möbius masses.

- Members: a boolean row with one entry per criterion.
- Mask: an integer whose bit i is criterion i. It indexes a table of 2^m values.
- Words: a mask of any length, as a row of 64-bit integers.
- Subset: the ascending positions of its criteria, padded with −1. It suits small coalitions of many criteria.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, combinations
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.errors import SizeError

Members: TypeAlias = NDArray[np.bool_]
Words: TypeAlias = NDArray[np.uint64]

MAX_TABLE_CRITERIA = 24
MAX_SUBSETS = 2**24
MAX_NAMED = 2_000_000


def gigabytes(numbers: float) -> str:
    return f"{8 * min(numbers, 10**300) / 1e9:.3g} GB"


def require_table(m: int, job: str, cure: str) -> None:
    if m > MAX_TABLE_CRITERIA:
        raise SizeError(
            f"{job} needs a table of 2^{m} numbers ({gigabytes(2**m)}); the limit is 2^{MAX_TABLE_CRITERIA}. {cure}"
        )


def require_named(count: int) -> None:
    if count > MAX_NAMED:
        raise SizeError(
            f"Naming so many coalitions needs about {gigabytes(80 * count)}; the limit is {MAX_NAMED:,} of them. "
            "Ask for single coalitions, as in mu([0, 1]) or mu.interaction(0, 1)."
        )


def keys_of(words: Words) -> Matrix:
    """One sortable key for each row of words. A subset sorts before its supersets, so the full coalition is last."""
    return words[:, 0] if words.shape[1] == 1 else np.ascontiguousarray(words).view(f"V{8 * words.shape[1]}")[:, 0]


def blocks(count: int, cost: int, budget: int = 2**17) -> Iterator[slice]:
    """Slices of `count` rows that each hold about `budget` numbers, at `cost` numbers a row."""
    step = max(16, budget // max(1, cost))
    return (slice(first, first + step) for first in range(0, count, step))


def count_subsets(m: int, orders: Iterable[int]) -> int:
    return sum(math.comb(m, order) for order in orders)


def all_subsets(m: int, orders: Sequence[int]) -> Indices:
    """Every coalition of the given sizes, by size and then lexicographically."""
    count = count_subsets(m, orders)
    if count > MAX_SUBSETS:
        raise SizeError(
            f"{m} criteria have too many coalitions of up to {max(orders)} members to list "
            f"({gigabytes(count * max(orders))}); the limit is {MAX_SUBSETS:,}. Ask for a lower order."
        )
    subsets = np.full((count, max([1, *orders])), -1, dtype=np.int64)
    first = 0
    for order in orders:
        size = math.comb(m, order)
        flat = np.fromiter(chain.from_iterable(combinations(range(m), order)), np.int64, size * order)
        subsets[first : first + size, :order] = flat.reshape(size, order)
        first += size
    return subsets


def pad(coalitions: Sequence[Sequence[int]]) -> Indices:
    subsets = np.full((len(coalitions), max([1, *map(len, coalitions)])), -1, dtype=np.int64)
    for row, coalition in zip(subsets, coalitions, strict=True):
        row[: len(coalition)] = sorted(coalition)
    return subsets


def unpad(subsets: Indices) -> list[tuple[int, ...]]:
    return [tuple(i for i in row if i >= 0) for row in subsets.tolist()]


def pairs_of(ends: Indices) -> Indices:
    """The subsets {i, j}, for rows (i, j) in either order or with i = j."""
    pairs = np.sort(ends, axis=1)
    pairs[pairs[:, 0] == pairs[:, 1], 1] = -1
    return pairs


def sizes_of(subsets: Indices) -> Indices:
    return (subsets >= 0).sum(axis=1)


def members_of(subsets: Indices, m: int) -> Members:
    members = np.zeros((len(subsets), m + 1), dtype=bool)
    members[np.arange(len(subsets))[:, None], subsets] = True  # padding lands in the spare column
    return members[:, :m]


def masks_of(subsets: Indices) -> Indices:
    return ((1 << (subsets + 1)) >> 1).sum(axis=1)


def members_of_masks(masks: Indices, m: int) -> Members:
    return (masks[..., None] >> np.arange(m)) & 1 == 1


def subsets_of(members: Members) -> Indices:
    sizes = members.sum(axis=1)
    subsets = np.full((len(members), sizes.max(initial=1)), -1, dtype=np.int64)
    subsets[np.arange(subsets.shape[1]) < sizes[:, None]] = np.nonzero(members)[1]
    return subsets


def words_of(members: Members) -> Words:
    """Boolean rows packed into 64-bit words, lowest bit first."""
    packed = np.zeros((len(members), 8 * -(-members.shape[1] // 64)), dtype=np.uint8)
    packed[:, : -(-members.shape[1] // 8)] = np.packbits(members, axis=1, bitorder="little")
    return packed.view("<u8")


def members_of_words(words: Words, m: int) -> Members:
    return np.unpackbits(np.ascontiguousarray(words).view(np.uint8), axis=1, count=m, bitorder="little").view(bool)


def words_of_masks(masks: Indices) -> Words:
    return masks.view(np.uint64)[:, None]


def table_sizes(m: int) -> NDArray[np.uint8]:
    """|A| for every mask."""
    return np.bitwise_count(np.arange(2**m))


def chains(X: Vector) -> tuple[Indices, Vector]:
    """Each row's criteria from best to worst, and the drop from each to the next (from the last, to zero).

    The Choquet integral is the sum over j of drops[j] · μ(the first j + 1 criteria).
    """
    order = np.argsort(-X, axis=1)
    levels = X.take(order.ravel() + np.arange(0, X.size, X.shape[1]).repeat(X.shape[1]))
    drops = levels.copy()
    drops[:-1] -= levels[1:]  # as one long row, since numpy pays for each short one
    drops[X.shape[1] - 1 :: X.shape[1]] = levels[X.shape[1] - 1 :: X.shape[1]]
    return order, drops.reshape(X.shape)


def chain_masks(order: Indices) -> Indices:
    return chain_words(order).view(np.int64).reshape(order.shape)


def chain_members(order: Indices) -> Members:
    """Each row's first 1, 2, …, m criteria."""
    return np.argsort(order, axis=1)[:, None, :] <= np.arange(order.shape[1])[:, None]


def chain_words(order: Indices) -> Words:
    """The coalitions along every chain, one chain after another."""
    m = order.shape[1]
    singles = words_of(np.eye(m, dtype=bool))
    steps = singles.take(order.ravel(), axis=0)
    steps[m::m] -= singles.sum(axis=0)  # takes back the whole chain before, so that one running sum serves all
    return steps.cumsum(axis=0, out=steps)


def _sweep(table: Vector, operation: np.ufunc, target: int) -> Vector:
    table = np.array(table, dtype=float)
    for bit in range(table.shape[-1].bit_length() - 1):
        halves = table.reshape(-1, 2, 1 << bit)
        operation(halves[:, target], halves[:, 1 - target], out=halves[:, target])
    return table


def zeta(masses: Vector) -> Vector:
    """v(A) = Σ m(T) over T ⊆ A, along the last axis, which is indexed by mask. O(m 2^m)."""
    return _sweep(masses, np.add, 1)


def moebius(values: Vector) -> Vector:
    """The inverse of `zeta`."""
    return _sweep(values, np.subtract, 1)


def greatest_below(values: Vector) -> Vector:
    """max v(B) over B ⊆ A: the least monotone table that is nowhere below `values`."""
    return _sweep(values, np.maximum, 1)


def least_above(values: Vector) -> Vector:
    """min v(B) over B ⊇ A."""
    return _sweep(values, np.minimum, 0)


def sparse_zeta(masks: Indices, masses: Vector, m: int) -> Vector:
    """`zeta` of a few masses."""
    return np.matmul(*zeta_factors(masks, masses, m)).ravel()


def zeta_factors(masks: Indices, masses: Vector, m: int) -> tuple[Matrix, Matrix]:
    """Two thin matrices whose product is `zeta`, by high bits and low bits, as containment splits over the two.

    Each pattern of low bits needs a row of the second, except those that occur with no high bit, which share one.
    """
    half = m // 2
    high, low = masks >> half, masks & ((1 << half) - 1)
    highs, high_place = np.unique(high, return_inverse=True)
    lows, low_place = np.unique(low, return_inverse=True)
    grid = np.zeros((len(highs), len(lows)))
    np.add.at(grid, (high_place, low_place), masses)
    in_high = np.arange(1 << (m - half))[:, None] & highs == highs
    in_low = np.arange(1 << half) & lows[:, None] == lows[:, None]
    mixed = grid[highs > 0].any(axis=0)
    left = np.column_stack([in_high @ grid[:, mixed], np.ones(len(in_high))])
    return left, np.vstack([in_low[mixed], grid[:, ~mixed].sum(axis=0) @ in_low[~mixed]])


def differences(table: Vector, coalition: Iterable[int]) -> Vector:
    """The derivative Δ_S v(A) for each A outside S, indexed by A's mask over the remaining criteria."""
    for criterion in sorted(coalition, reverse=True):
        halves = table.reshape(-1, 2, 1 << criterion)
        table = (halves[:, 1] - halves[:, 0]).ravel()
    return table


def shapley_chances(m: int) -> Vector:
    """The chance of one coalition of each size, when a size is drawn uniformly and then a coalition of that size."""
    return np.array([1 / ((m + 1) * math.comb(m, size)) for size in range(m + 1)])


def shapley_weights(m: int) -> Vector:
    """`shapley_chances` for every mask."""
    return shapley_chances(m)[table_sizes(m)]
