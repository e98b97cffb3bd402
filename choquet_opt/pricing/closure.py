"""The heaviest up-set of a family of coalitions, as a minimum cut that is warm-started from the last one."""

from collections.abc import Callable

import numpy as np

from choquet_opt.capacity.coalitions import Members, Words
from choquet_opt.capacity.rounding import grid_step, on_grid
from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.core.deadline import Deadline
from choquet_opt.pricing import flow

INTERPRETED_WORK = 2e6
ARCS_PER_NODE = 2


class Closures:
    """Moves weight from each coalition to its supersets until no surplus can reach a deficit.

    Any nonnegative flow on the arcs A → B, A ⊂ B, proves that no up-set outweighs the remaining surplus. So the last
    flow is a valid start for new weights, and a stopped run still gives a bound. The containment order is too dense to
    list: it starts as `arcs`, and gains those that a cut violates, unless it is `complete`.
    """

    def __init__(self, words: Words, arcs: Indices, complete: bool) -> None:
        self.words, self.count, self.complete = words, len(words), complete
        self._work = 0.0
        self._link(np.ascontiguousarray(arcs))

    def heaviest(self, weights: Vector, bands: Indices, deadline: Deadline) -> tuple[Members | None, float]:
        """The least heaviest up-set within each band, or `None` if time ran out; and a bound on any up-set's weight.

        `bands` numbers the nodes monotonically. Arcs between bands are closed, so one flow cuts them all.
        """
        # On one grid all the arithmetic is exact, so the answer does not depend on the flow that it starts from.
        step = grid_step(weights)
        rounded = on_grid(weights, step)
        self._open(on_grid(np.minimum(self._flows(), np.abs(rounded).sum()), step), bands)
        excess = self._excess(rounded)
        inside = None
        while inside is None and self._place(excess, deadline):
            inside = self._distances(self._room > 0, excess > 0) < self.count
            if not self.complete and (arcs := self._violated(inside, bands)).size:
                flows = np.pad(self._flows(), (0, arcs.shape[1]))
                self._link(np.hstack([self._arcs, arcs]))
                self._open(flows, bands)
                inside = None
        return inside, float(np.maximum(self._excess(rounded), 0.0).sum() + np.maximum(weights - rounded, 0.0).sum())

    def _place(self, excess: Vector, deadline: Deadline) -> bool:
        """Pushes until no surplus can reach a deficit. False if time ran out first."""
        while True:
            label = self._distances(self._twin_open, excess < 0)
            active = np.flatnonzero((excess > 0) & (label < self.count))
            if not len(active) or deadline.expired:
                return not len(active)
            graph = self._first, self._ends, self._twins, self._room, self._twin_open
            queue = self._queue(active[np.argsort(-label[active])])
            self._run(flow.discharge, 3 * self._arcs.size)(graph, excess, label, self._first.copy(), queue, len(active))

    def _violated(self, inside: Members, bands: Indices) -> Matrix:
        """Unknown arcs that leave `inside` within a band. If any does, one runs from a least to a greatest node."""
        tails, heads = self._arcs
        side = 2 * bands + inside
        joined = np.flatnonzero(side.take(tails) == side.take(heads))
        least, greatest = inside.copy(), ~inside
        least[heads.take(joined)] = greatest[tails.take(joined)] = False
        all_lows, all_highs = np.flatnonzero(least), np.flatnonzero(greatest)
        arcs = [np.zeros((2, 0), dtype=np.int64)]
        for band in np.intersect1d(bands[all_lows], bands[all_highs]):
            lows, highs = all_lows[bands[all_lows] == band], all_highs[bands[all_highs] == band]
            found = np.full((len(lows), ARCS_PER_NODE), -1)
            self._run(flow.cross, len(lows) * len(highs))(self.words[lows], ~self.words[highs], found)
            arcs.append(np.array([lows[np.nonzero(found >= 0)[0]], highs[found[found >= 0]]]))
        tails, heads = np.hstack(arcs)
        self._run(flow.shorten, 100 * len(tails))(self._first, self._ends, self.words, inside, tails, heads)
        return np.array(np.divmod(np.unique(tails * self.count + heads), self.count))

    def _link(self, arcs: Indices) -> None:
        self._arcs = arcs
        self._first = np.cumsum(np.bincount(arcs.ravel() + 1, minlength=self.count + 1), dtype=np.int32)
        self._ends, self._twins = np.empty((2, arcs.size), dtype=np.int32)
        self._backward = np.empty(arcs.shape[1], dtype=np.int64)
        self._room, self._twin_open = np.zeros(arcs.size), np.zeros(arcs.size, dtype=bool)
        self._run(flow.link, arcs.size)(*arcs, self._first.copy(), self._ends, self._twins, self._backward)

    def _open(self, flows: Vector, bands: Indices) -> None:
        """Opens the arcs within bands, with these flows, and closes the others."""
        halves = self._backward, self._twins, self._room, self._twin_open
        self._run(flow.open_arcs, self._arcs.size)(*self._arcs, bands, flows, *halves)

    def _flows(self) -> Vector:
        return self._room.take(self._backward)

    def _excess(self, weights: Vector) -> Vector:
        leaving, arriving = (np.bincount(end, self._flows(), self.count) for end in self._arcs)
        return weights - leaving + arriving

    def _distances(self, usable: Members, sources: Members) -> Matrix:
        distance, start = np.where(sources, np.int32(0), np.int32(self.count)), np.flatnonzero(sources)
        self._run(flow.spread, self._arcs.size)(
            self._first, self._ends, usable, distance, self._queue(start), len(start)
        )
        return distance

    def _queue(self, nodes: Indices) -> Matrix:
        queue = np.empty(self.count, dtype=np.int32)
        queue[: len(nodes)] = nodes
        return queue

    def _run(self, function: Callable[..., None], work: float) -> Callable[..., None]:
        """The function, compiled once the interpreter has done about as much work as loading the compiler costs."""
        self._work += work
        return flow.compiled(function) if self._work > INTERPRETED_WORK else function
