import numpy as np
import pytest
from scipy import sparse

from choquet_opt.core.arrays import compressed, transposed, unsigned


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_an_unchecked_sparse_array_is_the_one_that_scipy_would_make(kind):
    dense = np.array([[0.0, -2.0, 0.0], [1.0, 0.0, 3.0]])
    checked = kind(dense)

    made = compressed(kind, checked.data, checked.indices, checked.indptr.astype(np.int64), (2, 3))

    made.check_format()
    assert np.array_equal(made.toarray(), dense)
    assert np.array_equal(transposed(made) @ np.array([1.0, 10.0]), [10, -2, 30])
    assert np.array_equal(unsigned(made).toarray(), np.abs(dense))
