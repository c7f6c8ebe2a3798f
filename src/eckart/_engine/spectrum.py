"""Singular values without their vectors."""

import numpy as np

from eckart._base.types import Array

EPS = float(np.finfo(float).eps)


def singular_values(A: Array) -> Array:
    """Every singular value, each to about 1e-8 of the largest, for a tenth of a whole SVD."""
    T = np.asarray(A.T if len(A) < A.shape[1] else A, float)
    squares = np.linalg.eigvalsh(T.T @ T)[::-1]
    return np.asarray(np.sqrt(squares * (squares > 8 * EPS * squares[0])))
