"""What is particular to a ``LinearOperator``."""

import pytest
from matrices import counts
from scipy.sparse.linalg import LinearOperator

import eckart


def test_an_operator_is_read_only_when_its_norm_is_asked_for():
    A = counts()
    products = 0

    def matvec(x):
        nonlocal products
        products += 1
        return A @ x

    operator = LinearOperator(A.shape, matvec=matvec, rmatvec=A.T.__matmul__, dtype=float)
    result = eckart.svd(operator, 3, center=True)
    repr(result)
    to_solve = products
    assert to_solve < A.shape[1] / 3

    assert result.truncate(2).error == pytest.approx(eckart.svd(A, 2, center=True).error)
    assert products - to_solve == A.shape[1]
