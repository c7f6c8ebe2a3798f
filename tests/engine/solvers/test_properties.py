"""The promise on generated problems."""

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from matrices import sparse_with_spectrum, spectra, with_spectrum
from numpy.testing import assert_allclose
from promise import assert_promise, prepared
from scipy import sparse

import eckart

METHODS = st.sampled_from(["auto", "exact", "gram", "lanczos"])
SHAPES = arrays.array_shapes(min_dims=2, max_dims=2, max_side=24)


@settings(max_examples=200)
@given(
    arrays.arrays(float, SHAPES, elements=st.integers(-3, 3)),
    st.sampled_from([1, 1e-150, 1e150, 0.1]),
    METHODS,
    st.booleans(),
    st.booleans(),
    st.data(),
)
def test_small_matrices_with_ties_and_zeros(A, size, method, center, scale, data):
    A, scale = A * size, scale and len(A) > 1
    rank = data.draw(st.integers(1, min(A.shape)))
    result = eckart.svd(A, rank, center=center, scale=scale, method=method)
    assert_promise(prepared(A, center, scale), result)


@settings(max_examples=40)
@given(
    spectra(260),
    st.integers(1, 60),
    st.sampled_from([1e-2, 1e-3, 1e-7, 0]),
    st.sampled_from(["f", "d", "D"]),
    st.sampled_from(["auto", "lanczos"]),
    st.booleans(),
)
def test_any_spectrum_on_the_tuned_path(values, rank, tol, dtype, method, wide):
    A = with_spectrum(2000, 260, values, dtype=dtype)
    A = A.T if wide else A
    assert_promise(prepared(A), eckart.svd(A, rank, tol=tol, method=method), tol)


@settings(max_examples=40)
@given(spectra(1500), st.integers(20, 90), st.sampled_from([1e-3, 1e-5, 1e-7]))
@example(np.r_[0.999 ** np.arange(40), 1e-3 * 0.999 ** np.arange(24), [5e-4] * 1436], 68, 1e-7)
def test_skipped_orthogonalisation_keeps_the_promise(monkeypatch, values, rank, tol):
    monkeypatch.setattr("eckart._engine.solvers.krylov.WORTH_PROBING", 0)
    A, values = sparse_with_spectrum(2000, 1500, values), np.sort(values)[::-1]
    assert_promise(A, eckart.svd(A, rank, tol=tol, method="lanczos"), tol, values)


def test_a_cluster_far_below_the_largest_value():
    values = np.r_[1, 0.98 * 0.6 ** np.arange(5), 1.3e-4, 6.4e-5, np.linspace(6e-12, 6e-13, 1492)]
    A = sparse_with_spectrum(2000, 1500, values)
    assert_promise(A, eckart.svd(A, 38, tol=1e-5, method="lanczos"), 1e-5, values)


@settings(max_examples=25)
@given(st.integers(0, 99), st.integers(1, 40), st.sampled_from([1e-4, 3e-3, 0.05]), st.booleans())
def test_sparse_of_any_density(seed, rank, density, center):
    shape = (2100, 250)[:: 1 if seed % 2 else -1]
    A = sparse.random_array(shape, density=density, format="csr", rng=seed)
    assert_promise(prepared(A, center), eckart.svd(A, rank, center=center))


@given(arrays.arrays(float, SHAPES, elements=st.integers(-9, 9)), st.floats(0.01, 0.99), METHODS)
def test_error_gives_the_smallest_rank(A, error, method):
    result = eckart.svd(A, error=error, method=method)
    assert result.error <= error * (1 + 1e-12)
    assert result.rank == 0 or result.truncate(result.rank - 1).error > error


@settings(max_examples=20)
@given(st.integers(0, 99), st.integers(1, 8))
def test_solvers_agree_on_signs(seed, rank):
    A = with_spectrum(70, 50, 0.8 ** np.arange(50), seed)
    A = np.c_[A, -A]  # every largest entry ties with its opposite
    exact = eckart.svd(A, rank, method="exact")
    assert (abs(exact.Vt[:, :50]).max(axis=1) == exact.Vt[:, :50].max(axis=1)).all()
    for method in ("gram", "lanczos"):
        assert_allclose(eckart.svd(A, rank, method=method).Vt, exact.Vt, atol=1e-10)


@settings(max_examples=150)
@given(SHAPES, st.lists(st.tuples(st.integers(0, 600), st.integers(-3, 3)), max_size=6), st.data())
def test_many_equal_columns(shape, changes, data):
    A = np.full(shape, -2.0)
    for position, value in changes:
        A.flat[position % A.size] = value
    rank = data.draw(st.integers(1, min(shape)))
    assert_promise(A, eckart.svd(A, rank, method="lanczos"))
