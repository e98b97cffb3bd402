"""Loops of the push-relabel method on a graph whose arcs have no capacity limit.

Each arc is stored as two half-arcs: node u's are `first[u]:first[u + 1]`, half-arc h leads to `ends[h]` and has
`room[h]` left, and `twins[h]` is its reverse. A forward half has infinite room, and a backward one the arc's flow.
The functions run as they are on small jobs, and through `compiled` on large ones. They allocate nothing, which keeps
compiling short.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

from choquet_opt.core.arrays import Matrix


@cache
def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    import numba

    return numba.njit(cache=True, nogil=True)(function)


def link(tails: Matrix, heads: Matrix, free: Matrix, ends: Matrix, twins: Matrix, backward: Matrix) -> None:
    """Fills `ends`, `twins` and each arc's `backward` half. `free` starts as a copy of `first`."""
    for arc in range(len(tails)):
        tail, head = tails[arc], heads[arc]
        out, back = free[tail], free[head]
        ends[out], ends[back], twins[out], twins[back], backward[arc] = head, tail, back, out, back
        free[tail] += 1
        free[head] += 1


def open_arcs(
    tails: Matrix,
    heads: Matrix,
    bands: Matrix,
    flows: Matrix,
    backward: Matrix,
    twins: Matrix,
    room: Matrix,
    twin_open: Matrix,
) -> None:
    """Fills `room`, and `twin_open`, which says whether a half-arc's twin has room."""
    for arc in range(len(tails)):
        back, is_open = backward[arc], bands[tails[arc]] == bands[heads[arc]]
        room[back], room[twins[back]] = (flows[arc], math.inf) if is_open else (0.0, 0.0)
        twin_open[back], twin_open[twins[back]] = is_open, room[back] > 0


def spread(first: Matrix, ends: Matrix, usable: Matrix, distance: Matrix, queue: Matrix, size: int) -> None:
    """Breadth-first search from the `size` queued nodes. A node not yet reached has the node count as its distance."""
    done = 0
    while done < size:
        node = queue[done]
        done += 1
        for h in range(first[node], first[node + 1]):
            if usable[h] and distance[ends[h]] == len(distance):
                distance[ends[h]] = distance[node] + 1
                queue[size] = ends[h]
                size += 1


def discharge(
    graph: tuple[Matrix, ...], excess: Matrix, label: Matrix, current: Matrix, queue: Matrix, size: int
) -> None:
    """Pushes the queued nodes' excess down the labels, first in first out, until the labels are due to be renewed."""
    first, ends, twins, room, twin_open = graph
    count, front = len(excess), 0
    budget = len(ends) // 2 + count
    while size and budget > 0:
        node = queue[front]
        front, size = (front + 1) % count, size - 1
        h, last = current[node], first[node + 1]
        while h < last:
            other = ends[h]
            if room[h] > 0 and label[other] < label[node]:
                amount = excess[node] if excess[node] < room[h] else room[h]
                room[h] -= amount
                room[twins[h]] += amount
                twin_open[h], twin_open[twins[h]] = True, room[h] > 0
                if excess[other] <= 0 < excess[other] + amount:
                    queue[(front + size) % count] = other
                    size += 1
                excess[node] -= amount
                excess[other] += amount
                if excess[node] <= 0:
                    break
            h += 1
        current[node] = h
        if h == last:
            lowest = count - 1
            for h in range(first[node], last):
                if room[h] > 0 and label[ends[h]] < lowest:
                    lowest = label[ends[h]]
            label[node], current[node] = lowest + 1, first[node]
            budget -= last - first[node] + 1
            if label[node] < count:
                queue[(front + size) % count] = node
                size += 1


def cross(lows: Matrix, beyond: Matrix, found: Matrix) -> None:
    """Fills each row of `found` with the places of supersets of a low coalition, given their complements `beyond`."""
    for low in range(len(lows)):
        size, high = 0, low * 7919 % len(beyond)  # a scattered start spreads the arcs over the supersets
        for _ in range(len(beyond)):
            high = high + 1 if high + 1 < len(beyond) else 0
            w = 0
            while w < lows.shape[1] and not lows[low, w] & beyond[high, w]:
                w += 1
            if w == lows.shape[1]:
                found[low, size] = high
                size += 1
                if size == found.shape[1]:
                    break


def shorten(first: Matrix, ends: Matrix, words: Matrix, inside: Matrix, tails: Matrix, heads: Matrix) -> None:
    """Moves the ends of arcs that leave the cut towards each other along known arcs, since a short arc implies more.

    Nodes are numbered so that a subset comes before its supersets.
    """
    for arc in range(len(tails)):
        for side in range(2):
            moving = heads if side else tails
            h = first[moving[arc]]
            while h < first[moving[arc] + 1]:
                other, w = ends[h], 0
                h += 1
                if tails[arc] < other < heads[arc] and inside[other] == inside[moving[arc]]:
                    while w < words.shape[1] and not (
                        words[tails[arc], w] & ~words[other, w] or words[other, w] & ~words[heads[arc], w]
                    ):
                        w += 1
                    if w == words.shape[1]:
                        moving[arc], h = other, first[other]
