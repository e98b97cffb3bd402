"""Scaling the targets, and whatever is measured like them, must not change a fit."""

import numpy as np
import pytest

import choquet_opt as co

X, y = (np.asarray(part)[:40] for part in co.datasets.planted_law(terms=2, seed=1)[:2])
POOL = np.random.default_rng(0).uniform(-0.4, 0.4, (6, X.shape[1]))


@pytest.mark.parametrize("solver", [None, "cbc", "clarabel"])
def test_tiny_targets_in_a_linear_program(solver):
    whole, tiny = (co.sscr_regression(X, y * unit, exponents=POOL).solve(solver) for unit in (1.0, 1e-9))
    assert (tiny.status, tiny.objective / 1e-9) == ("optimal", pytest.approx(whole.objective, rel=1e-6))


@pytest.mark.parametrize("solver", [None, "highs"])
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_tiny_or_huge_targets_under_integers(solver, unit):
    whole, scaled = (
        co.sc0_regression(X, y * s, exponents=POOL, C=1 / s, big_m=100 * s).solve(solver) for s in (1.0, unit)
    )
    assert (scaled.status, scaled.objective) == ("optimal", pytest.approx(whole.objective, rel=1e-6))
    assert whole["f"].n_terms and scaled["f"](X) / unit == pytest.approx(whole["f"](X), rel=1e-5)
