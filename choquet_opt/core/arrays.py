"""Array types used throughout."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Vector: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int64]
Matrix: TypeAlias = Any
"""A two-dimensional numpy array or a scipy sparse array."""
Terms: TypeAlias = NDArray[Any]
"""A two-dimensional array with one term per row. Two terms are the same when their rows are equal."""
