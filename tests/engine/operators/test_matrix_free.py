"""What is particular to a ``LinearOperator``."""

from types import SimpleNamespace

import numpy as np
import pytest
from matrices import counts, with_spectrum
from promise import assert_promise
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


def test_a_small_operator_is_not_read_column_by_column():
    A = with_spectrum(700, 700, 0.7 ** np.arange(700))
    products = []
    operator = LinearOperator(
        A.shape,
        matvec=lambda x: products.append(1) or A @ x,
        rmatvec=lambda y: products.append(1) or A.T @ y,
        dtype=float,
    )
    result = eckart.svd(operator, 3)
    assert len(products) < 200
    assert_promise(A, result)


@pytest.mark.parametrize("has_dtype", [False, True])
def test_anything_that_scipy_takes_for_an_operator(has_dtype):
    A = with_spectrum(50, 30, 0.7 ** np.arange(30))
    operator = SimpleNamespace(shape=A.shape, matvec=A.__matmul__, rmatvec=A.T.__matmul__)
    if has_dtype:
        operator.dtype = A.dtype
    assert_promise(A, eckart.svd(operator, 2))
