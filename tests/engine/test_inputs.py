"""Every kind of input gives the same answer, with and without centring and scaling."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from matrices import counts, decaying, with_spectrum
from numpy.testing import assert_allclose, assert_array_equal
from promise import assert_promise, prepared
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, aslinearoperator

import eckart


def read_only(A):
    dense = A.toarray()
    dense.flags.writeable = False
    return dense


def wide_indices(A):
    A = A.tocsr(copy=True)
    A.indices = A.indices.astype(np.int64)
    A.indptr = A.indptr.astype(np.int64)
    return A


def vectors_only(A):
    return LinearOperator(A.shape, matvec=A.__matmul__, rmatvec=A.T.__matmul__, dtype=A.dtype)


MAIN_KINDS = {
    "C": lambda A: A.toarray("C"),
    "F": lambda A: A.toarray("F"),
    "csr": sparse.csr_array,
    "csc": sparse.csc_array,
    "operator": aslinearoperator,
}
OTHER_KINDS = {
    "lists": lambda A: A.toarray().tolist(),
    "strided": lambda A: np.repeat(A.toarray(), 2, axis=1)[:, ::2],
    "reversed": lambda A: A.toarray()[::-1, ::-1].copy()[::-1, ::-1],
    "rows reversed": lambda A: A.toarray("C")[::-1].copy()[::-1],
    "read-only": read_only,
    "big-endian": lambda A: A.toarray().astype(">f8"),
    "unmasked": lambda A: np.ma.masked_invalid(A.toarray()),
    "pandas": lambda A: pd.DataFrame(A.toarray()),
    "polars": lambda A: pl.DataFrame(A.toarray()),
    "csr_matrix": sparse.csr_matrix,
    "int64 indices": wide_indices,
    "matvec": vectors_only,
    "coo": sparse.coo_array,
    "lil": sparse.lil_array,
    "dok": sparse.dok_array,
    "bsr": sparse.bsr_array,
}
# On either side of the size up to which a matrix is solved by NumPy alone.
SIZES = [(40, 25), (1500, 600)]


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("kind", MAIN_KINDS)
def test_orientation_and_preprocessing(kind, wide, center, scale):
    A = counts().T if wide else counts()
    M = prepared(A, center, scale)
    result = eckart.svd(MAIN_KINDS[kind](A), 8, center=center, scale=scale)
    assert_promise(M, result)
    assert_allclose(result.project(A), result.scores, atol=1e-12 * result.s[0])
    assert_allclose(result.project(A.toarray()), result.scores, atol=1e-12 * result.s[0])


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("kind", OTHER_KINDS)
def test_other_kinds(kind, size):
    A = counts(*size)
    result = eckart.svd(OTHER_KINDS[kind](A), 5)
    assert type(result.U) is np.ndarray
    assert_promise(A.toarray(), result)


def test_diagonal_format():
    A = sparse.diags_array([1 / np.arange(1.0, 901), np.full(899, 0.01)], offsets=[0, 1])
    assert_promise(A.toarray(), eckart.svd(A, 5))


@pytest.mark.parametrize("dense", [True, False])
@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize(
    ("given", "returned"),
    [
        (np.bool, np.float64),
        (np.uint8, np.float64),
        (np.int32, np.float64),
        (np.float32, np.float32),
        (np.longdouble, np.float64),
        (np.complex64, np.complex64),
        (np.complex128, np.complex128),
    ],
)
def test_types(given, returned, size, dense):
    A = counts(*size).astype(given)
    result = eckart.svd(A.toarray() if dense else A, 4, center=True)
    assert result.U.dtype == result.Vt.dtype == result.mean.dtype == returned
    assert result.s.dtype == np.finfo(returned).dtype
    assert_promise(prepared(A.astype(returned), center=True), result)


def test_half_precision_becomes_single():
    result = eckart.svd(np.array([[3, 0], [4, 5]], np.float16))
    assert result.U.dtype == np.float32
    assert_allclose(result.s, [45**0.5, 5**0.5], rtol=1e-6)


@pytest.mark.parametrize("kind", ["C", "csr", "csc", "operator"])
@pytest.mark.parametrize("method", ["lanczos", "gram"])
@pytest.mark.parametrize("wide", [False, True])
def test_complex(kind, method, wide):
    A = counts() + 1j * counts(seed=1)
    A = A.T if wide else A
    result = eckart.svd(MAIN_KINDS[kind](A), 6, center=True, method=method)
    assert_promise(prepared(A, center=True), result)
    assert_allclose(result.project(A), result.scores, atol=1e-12 * result.s[0])


def test_exact_numbers():
    assert_allclose(eckart.svd([[Fraction(3), 0], [Decimal(4), 5]]).s, [45**0.5, 5**0.5])
    assert eckart.svd([[10**30]]).s[0] == 1e30


def test_frames_with_mixed_columns():
    columns = {"a": [3, 4], "b": [0.0, 5.0], "c": [True, False]}
    expected = np.linalg.svdvals([[3, 0, 1], [4, 5, 0]])
    frames = pd.DataFrame(columns), pd.DataFrame(columns).convert_dtypes(), pl.DataFrame(columns)
    for frame in frames:
        assert_allclose(eckart.svd(frame).s, expected)


@pytest.mark.parametrize("kind", ["C", "csr", "csc"])
@pytest.mark.parametrize("wide", [False, True])
def test_columns_of_wildly_different_size(kind, wide):
    A = (counts().T if wide else counts()).toarray()
    A[:, 0] = 0.1  # constant
    A[:, 1] += 1e9
    A[:, 2] *= 1e200
    A[:, 3] *= 1e-200
    A[1:, 4] = 1000 + A[1:, 5] / 100  # nearly full
    result = eckart.svd(MAIN_KINDS[kind](sparse.csr_array(A)), 6, center=True, scale=True, tol=1e-8)
    assert_promise(prepared(A, center=True, scale=True), result, tol=1e-8)
    assert result.scale[0] == 1
    assert result.mean[0] == 0.1
    for rows in (A, sparse.csr_array(A)):
        assert_allclose(result.project(rows), result.scores, atol=1e-11)


@pytest.mark.parametrize("mean", [3, 1e4])
@pytest.mark.parametrize("method", ["gram", "lanczos"])
def test_single_precision_with_a_mean(mean, method):
    A = (decaying() * 10 + mean).astype(np.float32)
    assert_promise(prepared(A, center=True), eckart.svd(A, 10, center=True, method=method))
    assert_promise(prepared(A), eckart.svd(A, 10, method=method))


@pytest.mark.parametrize("kind", ["C", "csr"])
@pytest.mark.parametrize("tol", [1e-6, 0])
def test_single_precision_at_tight_tolerances(kind, tol):
    A = counts().astype(np.float32)
    assert_promise(prepared(A), eckart.svd(MAIN_KINDS[kind](A), 10, tol=tol), tol)


def test_the_input_is_left_alone():
    dense = decaying()
    listed_twice = counts()
    listed_twice.indices[1] = listed_twice.indices[0]
    arrays = [dense, listed_twice.data, listed_twice.indices, listed_twice.indptr]
    originals = [array.copy() for array in arrays]
    for A in (dense, listed_twice):
        eckart.svd(A, 3, center=True, scale=True)
    afterwards = [dense, listed_twice.data, listed_twice.indices, listed_twice.indptr]
    for array, original in zip(afterwards, originals, strict=True):
        assert_array_equal(array, original)


@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.float64])
@pytest.mark.parametrize("shape", [(1, 1), (9, 4), (1100, 700)])
def test_nothing_is_left_after_centring(shape, dtype):
    result = eckart.svd(np.ones(shape, dtype), 1, center=True)
    assert result.s.tolist() == [0]
    assert result.residuals.tolist() == [0]
    assert result.error == 0


@pytest.mark.parametrize("values", [[9.0, 7, 5, 3], np.linspace(2, 1, 60)], ids=["low", "full"])
def test_a_whole_svd_of_a_wide_matrix_gives_it_back(values):
    A = with_spectrum(60, 9000, values)
    assert abs(eckart.svd(A).reconstruct() - A).max() < 1e-15


@pytest.mark.parametrize("dtype", ["f", "d"])
@pytest.mark.parametrize("rows", [30, 150_000])
def test_a_column_that_varies_only_by_rounding_is_not_scaled_up(rows, dtype):
    A = np.random.default_rng(0).uniform(1, 9, (rows, 4)).astype(dtype)
    ones = (A / A.sum(axis=1, keepdims=True)).sum(axis=1)
    assert ones.std() > 0
    result = eckart.svd(np.c_[A, ones], center=True, scale=True)
    assert_allclose(result.s, [*eckart.svd(A, center=True, scale=True).s, 0], atol=1e-3)
    assert result.scale[-1] == 1
