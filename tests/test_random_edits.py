"""Generation, the listed model and an independent oracle agree under random edits, on every capable solver."""

import numpy as np
import pytest

from tests.oracles import MAKERS, SIGNOMIAL_MAKERS
from tests.oracles.case import faults, faults_on_a_fine_grid, solved
from tests.oracles.estimators import ESTIMATORS, estimator_faults
from tests.oracles.signomials import sscr_case

SEEDS = [pytest.param(make, seed, id=f"{make.__name__}-{seed}") for make in MAKERS for seed in range(6)]


@pytest.mark.parametrize(("make", "seed"), SEEDS)
def test_every_method_agrees_with_the_oracle(make, seed):
    case = make(seed)
    if case.optimum is None:
        pytest.skip("the oracle's two solvers disagree")
    for options, result in solved(case):
        assert faults(case, result, default=not options) == [], (case.edits, options, result)
        gave_up = options.get("solver") in ("ecos", "scs") and "ordinal" in case.model.name  # hard exponential cones
        if options.get("pricer") != "ascent" and not gave_up:
            expected = ("infeasible",) if np.isinf(case.optimum) else ("optimal", "converged")
            assert result.status in expected[: 2 if options else 1], (case.edits, options, result)
            assert not result.has_solution or result.objective == pytest.approx(case.optimum, rel=1e-3, abs=1e-3)


@pytest.mark.parametrize("seed", [101208, 102021])
def test_a_default_solve_recovers_when_its_first_method_breaks_down(seed):
    case = sscr_case(seed, extreme=True)
    if case.optimum is None:
        pytest.skip("the oracle's two solvers disagree")
    assert case.model.solve().objective == pytest.approx(case.optimum, rel=1e-5)


@pytest.mark.parametrize("seed", [105771, 107682], ids=["a stall", "tiny criteria and targets"])
def test_a_default_solve_ends_with_a_proof(seed):
    case = MAKERS[seed % len(MAKERS)](seed, extreme=True)
    result = case.model.solve()

    assert result.status == "optimal"
    assert result.objective == pytest.approx(case.optimum, abs=result.tol * result.unit)


@pytest.mark.parametrize(("make", "seed"), SEEDS[::2])
def test_nothing_false_is_claimed_at_extreme_magnitudes(make, seed):
    case = make(1000 + seed, extreme=True)
    for options, result in solved(case, time_limit=0.5):
        assert faults(case, result, default=not options) == [], (case.edits, options, result)


@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize("seed", range(2))
def test_a_default_fit_on_an_awkward_table_is_finite_and_monotone_as_declared(name, seed):
    assert estimator_faults(name, seed, extreme=seed == 0) == []


@pytest.mark.parametrize("seed", [100_000, 100_001, 100_032])
def test_the_heuristics_match_a_coarse_grid_on_a_fine_one(seed):
    assert faults_on_a_fine_grid(SIGNOMIAL_MAKERS[seed % 5](seed, extreme=seed % 3 == 0, fine=True)) == ([], False)
