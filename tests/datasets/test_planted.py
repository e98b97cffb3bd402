import itertools

import numpy as np
import pytest

from choquet_opt.core.errors import DataError
from choquet_opt.datasets import planted_capacity, planted_signomial

each_generator = pytest.mark.parametrize("generator", [planted_capacity, planted_signomial])


@each_generator
def test_more_rows_extend_the_same_sample(generator):
    small, large = generator(50, 5, seed=3), generator(200, 5, seed=3)

    assert large.X.shape == (200, 5)
    assert large.X.head(50).equals(small.X) and large.y.head(50).equals(small.y)
    assert not generator(50, 5, seed=4).X.equals(small.X)


@each_generator
def test_noise_makes_the_classes_overlap(generator):
    clean, mild, hard = (generator(3000, 4, noise=noise) for noise in (0, 0.3, 1))

    assert clean.target[clean.y == 1].min() > clean.target[clean.y == 0].max()
    assert clean.y.mean() == pytest.approx(0.5, abs=0.05)
    assert 0 < (mild.y != clean.y).mean() < (hard.y != clean.y).mean() < 0.4


@pytest.mark.parametrize("k", [1, 2, 3])
@pytest.mark.parametrize("seed", [0, 1])
def test_the_target_is_a_choquet_integral_of_a_monotone_k_additive_capacity(k, seed):
    data = planted_capacity(300, 4, k=k, seed=seed)
    coalitions = [set(c) for size in range(1, k + 1) for c in itertools.combinations(range(4), size)]
    minima = np.column_stack([data.X.iloc[:, list(coalition)].min(axis=1) for coalition in coalitions])
    masses = np.linalg.lstsq(minima, data.target)[0]

    assert minima @ masses == pytest.approx(data.target.to_numpy())
    assert masses.sum() == pytest.approx(1)
    for size in range(1, 5):
        for members in itertools.combinations(range(4), size):
            for i in members:
                assert sum(m for m, c in zip(masses, coalitions, strict=True) if i in c and c <= set(members)) > -1e-9


@pytest.mark.parametrize("features", [1, 6])
def test_the_description_spells_out_the_signomial(features):
    data = planted_signomial(40, features, terms=4, seed=2)

    assert data.X.eval(data.description.partition(": ")[2]).to_numpy() == pytest.approx(data.target.to_numpy())


@pytest.mark.parametrize("argument", [{"rows": 0}, {"rows": 2.5}, {"noise": -1}, {"noise": np.nan}, {"seed": -1}])
def test_a_bad_argument_is_named(argument):
    with pytest.raises(DataError, match=next(iter(argument))):
        planted_capacity(**argument)
