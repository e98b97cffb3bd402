"""Generation, the listed model and an independent oracle agree under random edits, on every capable solver."""

import numpy as np
import pytest

from tests.oracles.capacities import choquistic_case
from tests.oracles.case import faults, solved
from tests.oracles.signomials import sc0_case, sscr_case

CASES = [(choquistic_case, 30), (sscr_case, 30), (sc0_case, 10)]
SEEDS = [pytest.param(make, seed, id=f"{make.__name__}-{seed}") for make, count in CASES for seed in range(count)]


@pytest.mark.parametrize(("make", "seed"), SEEDS)
def test_every_method_agrees_with_the_oracle(make, seed):
    case = make(seed)
    if case.optimum is None:
        pytest.skip("the oracle's two solvers disagree")
    for options, result in solved(case):
        assert faults(case, result, default=not options) == [], (case.edits, options, result)
        if options.get("pricer") != "ascent":
            expected = ("infeasible",) if np.isinf(case.optimum) else ("optimal", "converged")
            assert result.status in expected[: 2 if options else 1], (case.edits, options, result)
            assert not result.has_solution or result.objective == pytest.approx(case.optimum, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("seed", [101208, 102021])
def test_a_default_solve_recovers_when_its_first_method_breaks_down(seed):
    case = sscr_case(seed, extreme=True)
    if case.optimum is None:
        pytest.skip("the oracle's two solvers disagree")
    assert case.model.solve().objective == pytest.approx(case.optimum, rel=1e-5)


@pytest.mark.parametrize(("make", "seed"), SEEDS[::2])
def test_nothing_false_is_claimed_at_extreme_magnitudes(make, seed):
    case = make(1000 + seed, extreme=True)
    for options, result in solved(case):
        assert faults(case, result, default=not options) == [], (case.edits, options, result)
