"""The rows among integers: what a choice of terms costs, and whether it is allowed."""

import numpy as np
from scipy import sparse

from choquet_opt.core.arrays import Indices, Matrix, Vector
from choquet_opt.solvers.search.structure import Structure, Unusable

MAX_ENTRIES = 20_000_000
_BATCH_ENTRIES = 1 << 20
_NOISE = 1e-9
_MAX_SWEEPS = 200


class Logic:
    """Integers that switch no weight are followers: each takes the least value that the chosen terms force on it.

    That is the best value when no follower has a negative cost and no row can be met by raising either of two.
    A choice is a row of term numbers, and −1 in it stands for no term.
    """

    def __init__(self, structure: Structure) -> None:
        program, self.switches = structure.program, structure.switches
        self.followers = np.setdiff1d(np.flatnonzero(program.integer), self.switches)
        self.term_costs, self.follower_costs = np.append(program.cost[self.switches], 0.0), program.cost[self.followers]
        self.least, self.most = np.ceil(program.lower[self.followers]), np.floor(program.upper[self.followers])
        terms, followers, limits = _as_upper_limits(structure, self.followers)
        raised = followers < 0
        if (self.follower_costs < 0).any() or np.isinf(self.least).any() or (raised.sum(axis=1) > 1).any():
            raise Unusable("an integer that switches no weight is not determined by the terms")

        # A row on one term and one follower, as feature selection has by the thousand, becomes one entry of `needs`.
        single = (np.diff(terms.indptr) == 1) & ((followers != 0).sum(axis=1) == 1) & (raised.sum(axis=1) == 1)
        single &= (terms.sum(axis=1) > 0) & (followers @ self.least <= limits)
        simple, rest = np.flatnonzero(single), np.flatnonzero(~single)
        if (len(self.switches) + len(self.followers)) * (len(self.followers) + len(rest)) > MAX_ENTRIES:
            raise Unusable("there are too many rows among the integers")
        self.needs = np.tile(self.least, (len(self.term_costs), 1))
        term, follower = terms[simple], followers[simple]
        needed = np.ceil((limits[simple] - term.data) / follower.data - _NOISE)
        np.maximum.at(self.needs, (term.indices, follower.indices), needed)
        self.term_rows = np.vstack([terms[rest].toarray().T, np.zeros(len(rest))])
        self.follower_rows, self.limits = followers[rest].toarray().T, limits[rest]
        self.raising = np.argwhere(self.follower_rows < 0)
        self.is_monotone = bool((self.term_rows >= 0).all() and (self.term_costs >= 0).all())
        """Adding a term never lowers the cost or mends a violation."""
        self.most_terms = len(self.switches)
        """A cap that a budget puts on the number of terms."""
        for row in np.flatnonzero((self.follower_rows == 0).all(axis=0) & (self.term_rows >= 0).all(axis=0)):
            fitting = np.sort(self.term_rows[:-1, row]).cumsum() <= self.limits[row] + _NOISE
            self.most_terms = min(self.most_terms, int(fitting.sum()))

    def judge(self, choices: Indices) -> tuple[Vector, Vector]:
        """The cost of each choice, and by how much it violates the rows."""
        return self._completed(*self._sums(choices))[:2]

    def judge_with_each_term(self, choices: Indices) -> tuple[Matrix, Matrix]:
        """The same for each choice (rows) with each term added to it (columns)."""
        cost, activity, needs = (part[:, None] for part in self._sums(choices))
        size = max(1, _BATCH_ENTRIES // (self.size + 1))
        costs, violations = np.empty((2, len(choices), len(self.switches)))
        for batch in (slice(first, first + size) for first in range(0, len(choices), size)):
            costs[batch], violations[batch], _ = self._completed(
                cost[batch] + self.term_costs[:-1],
                activity[batch] + self.term_rows[:-1],
                np.maximum(needs[batch], self.needs[:-1]),
            )
        return costs, violations

    @property
    def size(self) -> int:
        """The entries that judging one choice with each term takes."""
        return self.needs.size + self.term_rows.size

    def charges(self, terms: Indices) -> Vector:
        """A positive cost for each term alone, given the followers that `terms` pay for; +inf if it is not allowed."""
        costs, violations = self.judge_with_each_term(np.empty((1, 0), dtype=int))
        unpaid = np.maximum(self.needs[:-1] - self._sums(terms[None])[2], 0.0) @ self.follower_costs
        charges = np.maximum(self.term_costs[:-1] + unpaid, 1e-3 * (np.abs(costs).mean() or 1.0))
        return np.where(self.is_monotone & (violations[0] > 0), np.inf, charges)

    def sharing_a_follower(self, term: int, rng: np.random.Generator) -> Indices:
        """All the terms that need one of the followers that this one needs."""
        needed = np.flatnonzero(self.needs[term] > self.least)
        if not len(needed):
            return needed
        follower = rng.choice(needed)
        return np.flatnonzero(self.needs[:-1, follower] > self.least[follower])

    def assign(self, x: Vector, terms: Indices) -> None:
        """Set the integers of `x`."""
        x[self.switches] = 0.0
        x[self.switches[terms]] = 1.0
        x[self.followers] = self._completed(*self._sums(terms[None]))[2][0]

    def _sums(self, choices: Indices) -> tuple[Vector, Matrix, Matrix]:
        needs = np.maximum(self.needs[choices].max(axis=1, initial=-np.inf), self.least)
        return self.term_costs[choices].sum(axis=1), self.term_rows[choices].sum(axis=1), needs

    def _completed(self, cost: Matrix, activity: Matrix, values: Matrix) -> tuple[Matrix, Matrix, Matrix]:
        if not len(self.followers):
            return cost, np.maximum(activity - self.limits - _NOISE, 0.0).sum(axis=-1), values
        for _ in range(_MAX_SWEEPS):
            moving = False
            for follower, row in self.raising:
                excess = activity[..., row] + values @ self.follower_rows[:, row] - self.limits[row]
                steps = np.maximum(np.ceil(excess / -self.follower_rows[follower, row] - _NOISE), 0.0)
                steps *= values[..., follower] <= self.most[follower]
                values[..., follower] += steps
                moving |= bool(steps.any())
            if not moving:
                break
        else:
            raise Unusable("the integers that switch no weight keep raising one another")
        violation = np.maximum(activity + values @ self.follower_rows - self.limits - _NOISE, 0.0).sum(axis=-1)
        return cost + values @ self.follower_costs, violation + np.maximum(values - self.most, 0.0).sum(axis=-1), values


def _as_upper_limits(structure: Structure, followers: Indices) -> tuple[sparse.csr_array, sparse.csr_array, Vector]:
    """The rows among integers, and the bounds that fix a switch, as terms·z + followers·s ≤ limits."""
    program, switches = structure.program, structure.switches
    fixed = switches[(program.lower[switches] > 0) | (program.upper[switches] < 1)]
    fixing = sparse.eye_array(len(program.cost), format="csr")[fixed]
    rows = sparse.vstack([program.rows[structure.logic_rows], fixing], format="csr")
    upper = np.concatenate([program.row_upper[structure.logic_rows], program.upper[fixed]])
    lower = np.concatenate([program.row_lower[structure.logic_rows], program.lower[fixed]])
    rows, limits = sparse.vstack([rows, -rows], format="csr"), np.concatenate([upper, -lower])
    rows.eliminate_zeros()
    integers = np.flatnonzero(program.integer)
    used = rows[:, integers]
    greatest = used.maximum(0) @ program.upper[integers] + used.minimum(0) @ program.lower[integers]
    binding = np.flatnonzero(greatest > limits)
    return rows[binding][:, switches], rows[binding][:, followers], limits[binding]
