"""Which terms leave the master."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from choquet_opt.core.arrays import Terms
from choquet_opt.core.family import term_keys
from choquet_opt.core.pricer import PricingProblem

_NOISE = 1e-9


class Dropping:
    """Counts the rounds that each term has been idle: without weight, and not needed to hold the duals in place."""

    def __init__(self, after: int | None) -> None:
        self.after = after or math.inf
        self._idle_rounds: dict[int, dict[bytes, int]] = {}
        self._objective_at_last_drop = math.inf

    def stale(
        self,
        problems: Sequence[PricingProblem],
        needed: Sequence[NDArray[np.bool_]] | None,
        objective: float,
        at_once: bool,
    ) -> list[Terms]:
        """The terms long idle, or all idle ones if room is needed `at_once`.

        None goes unless the objective has fallen since the last did, so there is no cycle.
        """
        after = 1 if at_once and self.after < math.inf else self.after
        may_drop = objective < self._objective_at_last_drop - _NOISE * max(1.0, abs(objective))
        stale = []
        for family, problem in enumerate(problems):
            size = np.abs(problem.weights)
            idle = problem.known[size <= _NOISE * size.max(initial=0.0) if needed is None else ~needed[family]]
            before = self._idle_rounds.get(family, {})
            self._idle_rounds[family] = ages = {key: before.get(key, 0) + 1 for key in term_keys(idle)}
            stale.append(idle[[may_drop and age >= after for age in ages.values()]])
        if any(map(len, stale)):
            self._objective_at_last_drop = objective
        return stale
