"""The compiled products against NumPy's and SciPy's, at every awkward size."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from eckart._operators.algebra import Algebra
from eckart._operators.sparse import Sparse
from eckart._threads import Team

TYPES = st.sampled_from([np.float32, np.float64])
SIZES = st.sampled_from([1, 7, 8, 9, 31, 33, 100, 513, 4200])


@settings(max_examples=150)
@given(SIZES, SIZES, st.integers(1, 70), TYPES, st.sampled_from("CF"), st.booleans())
def test_dense_product_touches_only_its_own_part(rows, terms, columns, dtype, order, add):
    rng = np.random.default_rng(0)
    terms = min(terms, 300_000 // rows)
    # Small integers multiply exactly, and the border shows any stray read or write.
    A, B, C = (
        np.pad(rng.integers(-3, 4, shape).astype(dtype), 1, constant_values=np.nan)
        for shape in ((rows, terms), (terms, columns), (rows, columns))
    )
    A, inside, expected = np.asarray(A, order=order), np.s_[1:-1, 1:-1], C.copy()
    expected[inside] = A[inside] @ B[inside] + add * C[inside]
    Algebra(Team(1), compiled=True).multiply(A[inside], B[inside], C[inside], add)
    np.testing.assert_array_equal(C, expected)


@given(SIZES, SIZES, st.integers(1, 70), TYPES, st.sampled_from(["csr", "csc"]), st.integers(1, 3))
def test_sparse_products(rows, columns, width, dtype, layout, threads):
    rng = np.random.default_rng(0)
    A = sparse.random_array((rows, columns), density=0.02, format=layout, rng=rng)
    storage = Sparse(A, Algebra(Team(threads), compiled=True))
    T = A.T if storage.wide else A
    X, Y = (rng.random((length, width)).astype(dtype) for length in T.shape[::-1])
    assert_allclose(storage.times(X), T @ X, rtol=1e-5)
    assert_allclose(storage.adjoint(Y), T.T @ Y, rtol=1e-5)
    assert_allclose(storage.normal(X), T.T @ (T @ X), rtol=1e-5)
