import numpy as np
import pytest
from scipy import sparse

from choquet_opt.core.deadline import Deadline
from choquet_opt.solvers.newton import cholesky, gram
from choquet_opt.solvers.newton.clusters import split_clusters
from choquet_opt.solvers.newton.gram import FLOPS_PER_PAIR, Gram, canonical


def test_dense_short_long_and_clustered_rows_add_up_to_the_product():
    rng, width = np.random.default_rng(0), 260
    clustered = np.zeros((900, width))
    clustered[:, 5] = 1.0
    clustered[:, 6::4] = rng.normal(size=(900, 64)) * (rng.random((900, 64)) < 0.5)
    ragged = rng.normal(size=(300, width)) * (rng.random((300, width)) < rng.choice([0, 0.01, 0.5], (300, 1)))
    rows = canonical(sparse.csc_array(np.vstack([ragged, clustered])))
    assert split_clusters(rows, FLOPS_PER_PAIR)[0]
    dense = rng.normal(size=(700, width))
    whole, weights = np.vstack([dense, ragged, clustered]), rng.exponential(size=1900) * (rng.random(1900) < 0.8)

    total = Gram([dense, rows], width, curved=700)(weights, Deadline())

    assert np.abs(np.tril(total - whole.T @ (weights[:, None] * whole))).max() == pytest.approx(0, abs=1e-9)


def test_short_rows_past_the_room_for_stored_products(monkeypatch):
    monkeypatch.setattr(gram, "MOST_PAIRS", 0)
    rows = canonical(sparse.random_array((20_000, 1100), density=0.003, rng=0))
    weights = np.random.default_rng(0).exponential(size=20_000)
    expected = (rows.T @ (rows * weights[:, None])).toarray()
    assert np.abs(np.tril(Gram([rows], 1100)(weights, Deadline()) - expected)).max() < 1e-9


def test_a_factor_made_in_panels_is_numpys_and_stops_at_the_deadline(monkeypatch):
    monkeypatch.setattr(cholesky, "WHOLE", 10)
    monkeypatch.setattr(cholesky, "PANEL", 7)
    matrix = np.cov(np.random.default_rng(0).normal(size=(30, 90)))
    lower, expected = np.asfortranarray(np.tril(matrix)), np.linalg.cholesky(matrix + 0.1 * np.eye(30))

    exact = cholesky.cholesky(lambda: lower.copy("F"), 0.1, 1e-15, Deadline())[0]

    assert np.tril(exact) == pytest.approx(expected, abs=1e-12)
    assert np.tril(cholesky.rough_cholesky(lower, 0.1, Deadline())) == pytest.approx(expected, abs=1e-5)
    assert cholesky.rough_cholesky(lower, -1.0, Deadline()) is None
    with pytest.raises(TimeoutError):
        cholesky.cholesky(lambda: lower.copy("F"), 0.1, 1e-15, Deadline(0))
