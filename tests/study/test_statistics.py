import numpy as np
import pytest

from choquet_opt.study.statistics import performance_profile, primal_gap, primal_integral, shifted_geometric_mean

INF = np.inf


def test_shifted_geometric_mean():
    assert shifted_geometric_mean([1, 7], shift=1) == pytest.approx(3)


def test_a_profile_counts_problems_that_nobody_solved():
    ratios, shares = performance_profile(np.array([[1, 2], [8, 2], [3, INF], [INF, INF]]))

    assert ratios.tolist() == [1, 2, 4]
    assert shares.tolist() == [[0.5, 0.25], [0.5, 0.5], [0.75, 0.5]]


@pytest.mark.parametrize(
    ("objective", "best", "gap"),
    [(20, 10, 0.5), (-5, -10, 0.5), (1, -1, 1), (INF, 1, 1), (np.nan, 1, 1), (0, 0, 0), (1e-9, 0, 0), (0.1, 0, 1)],
)
def test_primal_gap(objective, best, gap):
    assert primal_gap(np.array([objective], dtype=float), best) == pytest.approx([gap])


def test_primal_integral():
    seconds, objectives = np.array([1.0, 3.0]), np.array([20.0, 10.0])

    assert primal_integral(seconds, objectives, best=10, horizon=5) == pytest.approx(1 + 2 * 0.5)
    assert primal_integral(seconds, objectives, best=10, horizon=2) == pytest.approx(1 + 0.5)
    assert primal_integral(seconds[:0], objectives[:0], best=10, horizon=5) == 5
