"""The quick proof that a likelihood has a maximum, against the linear program that it spares."""

import numpy as np
import pytest

import choquet_opt as co
from choquet_opt.modeling import diagnostics


@pytest.mark.filterwarnings("ignore::choquet_opt.FitWarning")
def test_pinned_margins_are_never_claimed_on_separable_data(monkeypatch):
    is_pinned, claims = diagnostics._is_pinned, []
    monkeypatch.setattr(diagnostics, "_is_pinned", lambda outcome: claims.append(is_pinned(outcome)))
    seen = set()
    for seed in range(16):
        data = co.datasets.planted_capacity(60, 4, seed=seed)
        X = np.round(2 * data.X) / 2 if seed % 3 == 0 else data.X  # ties leave some rows on the boundary
        claims.clear()
        status = co.choquistic(X, data.y, k=[None, 2][seed % 2], alpha=0).solve().status
        seen.add((any(claims), status))
    assert seen - {(False, "optimal")} == {(True, "optimal"), (False, "unbounded")}
