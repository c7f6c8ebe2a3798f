"""The smallest triplets keep the promise, by every way of finding them."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices import sparse_with_spectrum, spectra, with_spectrum
from numpy.testing import assert_allclose
from promise import assert_orthonormal
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import eckart
from eckart._engine.smallest.call import smallest

SIDE = 160


def assert_smallest(A, count, values, given_as=None):
    """``values`` are all of A's, in any order."""
    U, s, Vt = smallest(A if given_as is None else given_as(A), count)
    eps = np.finfo(s.dtype).eps
    unit = max(values) or 1
    rounding = 4 * (32 * eps + np.sqrt(max(A.shape)) * 1.2e-16)
    assert_allclose(s[::-1] / unit, np.sort(values)[:count] / unit, rtol=0, atol=rounding)
    V = Vt.conj().T
    assert np.linalg.norm((A @ V - U * s) / unit, axis=0).max() <= rounding
    assert np.linalg.norm((A.conj().T @ U - V * s) / unit, axis=0).max() <= rounding
    assert_orthonormal(U, 100 * eps)
    assert_orthonormal(V, 100 * eps)


def grid_steps(side):
    """Differences between neighbours on a square grid, and their singular values."""
    steps = sparse.diags_array([1.0, -1.0], offsets=[0, 1], shape=(side - 1, side))
    same = sparse.eye_array(side)
    squares = (2 * np.sin(np.pi * np.arange(side) / (2 * side))) ** 2
    A = sparse.vstack([sparse.kron(steps, same), sparse.kron(same, steps)])
    return A, np.sqrt(np.add.outer(squares, squares)).ravel()


@settings(max_examples=40)
@given(
    values=spectra(SIDE),
    flipped=st.booleans(),
    shape=st.sampled_from([(SIDE, SIDE), (400, SIDE), (SIDE, 300)]),
    form=st.sampled_from(["dense", "complex", "sparse", "operator"]),
    count=st.integers(1, 9),
    size=st.sampled_from([1, 1e-170, 1e170]),
)
def test_any_spectrum(values, flipped, shape, form, count, size):
    values = size * (values[0] * 1.001 - values if flipped else values)
    if form == "sparse":
        A = sparse_with_spectrum(*shape, values)
    else:
        A = with_spectrum(*shape, values, dtype=complex if form == "complex" else float)
    assert_smallest(A, count, values, aslinearoperator if form == "operator" else None)


@pytest.fixture
def without_lapack(monkeypatch):
    monkeypatch.setattr("eckart._engine.smallest.call.Exact", None)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_null_vectors_beside_repeated_values(without_lapack, dtype):
    A, values = grid_steps(30)
    assert_smallest(sparse.block_diag([A, A]).astype(dtype), 7, np.tile(values, 2))
    assert_smallest((A.T @ A).astype(dtype), 4, values**2)


@pytest.mark.parametrize("rows", [800, 2000])
def test_values_that_a_gram_matrix_cannot_hold(without_lapack, rows):
    values = np.logspace(0, -9, 800)
    assert_smallest(sparse_with_spectrum(rows, 800, values), 5, values)


def test_a_few_values_below_a_wide_plateau(without_lapack):
    values = np.r_[np.linspace(2, 1.1, 97), np.ones(2900), np.full(3, 0.995)]
    assert_smallest(sparse_with_spectrum(4000, 3000, values), 4, values)


def test_values_that_crowd_together_above_zero(without_lapack):
    size = 5000
    A = sparse.diags_array([-1.0, 4, -1], offsets=[-1, 0, 1], shape=(size, size))
    assert_smallest(A, 3, 4 - 2 * np.cos(np.pi * np.arange(1, size + 1) / (size + 1)))


def test_a_matrix_whose_factor_would_be_dense_is_iterated_on(without_lapack, monkeypatch):
    monkeypatch.delattr("eckart._engine.smallest.inverses.Inverses.factorisations")
    A = sparse.random_array((8000, 1000), density=0.01, rng=0)
    assert_smallest(A, 3, np.linalg.eigvalsh((A.T @ A).toarray()) ** 0.5)


def test_an_operator_too_wide_to_factorise(without_lapack, monkeypatch):
    monkeypatch.setattr("eckart._engine.smallest.inverses.MAX_OPERATOR_SIDE", 0)
    A, values = grid_steps(30)
    assert_smallest(A, 4, values, aslinearoperator)


def test_values_out_of_reach_are_refused(monkeypatch):
    monkeypatch.setattr("eckart._engine.smallest.inverses.MAX_OPERATOR_SIDE", 0)
    monkeypatch.setattr("eckart._engine.solvers.exact.working_memory", lambda *_: 1e18)
    A = sparse_with_spectrum(1000, 800, np.r_[np.linspace(1, 0.5, 797), 1e-9, 2e-9, 3e-9])
    with pytest.raises(eckart.InputError, match="too small to find by iteration"):
        smallest(aslinearoperator(A), 2)


def test_zeros():
    assert_smallest(sparse.csr_array((2000, 900)), 3, np.zeros(900))


@pytest.mark.parametrize("name", ["illc1850", "well1850", "bcsstk13"])
def test_real_matrices(data, name, without_lapack):
    A = eckart.read_matrix(data / "matrices" / f"{name}.mtx.gz")
    assert_smallest(A, 5, np.linalg.svdvals(A.toarray()))
