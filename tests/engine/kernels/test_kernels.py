"""The compiled products against NumPy's and SciPy's, at every awkward size."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse

from eckart._apps.shared.gaussian import packed, second_moments, unpacked
from eckart._base.threads import Team
from eckart._engine.operators.algebra import Algebra, mirrored
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.sparse import Sparse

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


def _integers(rng, *shape, dtype):
    return rng.integers(-3, 4, shape).astype(dtype)


@given(SIZES, SIZES, st.integers(1, 40), TYPES, st.sampled_from("CF"))
def test_fused_dense_product(rows, terms, columns, dtype, order):
    rng, algebra = np.random.default_rng(0), Algebra(Team(1), compiled=True)
    terms = min(terms, 300_000 // rows)
    A = np.asarray(_integers(rng, rows, terms, dtype=dtype), order=order)
    X = _integers(rng, terms, columns, dtype=dtype)
    total = algebra.accumulator(terms, columns, A.dtype)
    for _ in range(2):
        algebra.add_normal(A, X, total)
    np.testing.assert_array_equal(total[:, :columns], 2 * A.T @ (A @ X))


@given(SIZES, st.integers(1, 600), TYPES, st.sampled_from("CF"))
def test_gram_matrix(rows, columns, dtype, order):
    rng, algebra = np.random.default_rng(0), Algebra(Team(1), compiled=True)
    A = np.asarray(_integers(rng, rows, columns, dtype=dtype), order=order)
    total = algebra.accumulator(columns, columns, A.dtype)
    algebra.add_gram(A, total)
    np.testing.assert_array_equal(mirrored(total[:, :columns]), A.T @ A)


@given(SIZES, SIZES, st.sampled_from([3, 8, 16, 40]), st.sampled_from(["csr", "csc"]), st.data())
def test_packed_sparse_product(rows, columns, width, layout, data):
    rng = np.random.default_rng(0)
    A = sparse.random_array((rows, columns), density=0.05, format=layout, rng=rng)
    A = (A * 9).ceil().astype(data.draw(st.sampled_from([bool, np.int64, np.float64])))
    storage = Sparse(A, Algebra(Team(2), compiled=True))
    T = (A.T if storage.wide else A).astype(float)
    X = rng.random((T.shape[1], width), np.float32)
    storage.keep(X.dtype)
    assert_allclose(storage.normal(X), T.T @ (T @ X), rtol=1e-4)


@given(SIZES, st.integers(1, 300))
def test_work_on_columns(rows, columns):
    rng, algebra = np.random.default_rng(0), Algebra(Team(2), compiled=True)
    Z, V, s = *rng.standard_normal((2, rows, columns)), rng.random(columns)
    assert_allclose(algebra.distances(Z, V, s), np.linalg.norm(Z - V * s, axis=0))
    assert_allclose(algebra.peaks(V, 0 * s), V[abs(V).argmax(axis=0), range(columns)])
    expected = V * s
    algebra.scale_columns(V, s)
    assert_allclose(V, expected)


def test_long_single_precision_sums_stay_accurate():
    A = np.full((600_000, 16), 0.1, np.float32)
    gram = Dense(A, Algebra(Team(2), compiled=True)).gram(A.dtype)
    assert_allclose(gram, len(A) * float(A[0, 0]) ** 2, rtol=2e-5)


@given(SIZES, st.integers(1, 70), st.sampled_from(["f4", "f8", "u1"]), TYPES)
def test_entrywise_work(rows, columns, source, target):
    rng = np.random.default_rng(0)
    A = rng.integers(0, 99, (rows, columns)).astype(source)
    (shift, weight) = rng.random((2, columns))
    storage = Dense(A, Algebra(Team(2), compiled=True), wide=False)
    sums, squares = storage.transformed(shift, None).sums_and_squares()
    assert_allclose([sums, squares], [((A - shift) ** power).sum(axis=0) for power in (1, 2)])
    converted = storage.transformed(shift, weight).times(np.eye(columns, dtype=target))
    np.testing.assert_array_equal(converted, ((A - shift) * weight).astype(target))


@given(st.sampled_from([70_001, 40_000]), st.integers(2, 17), TYPES)
def test_short_rows_are_taken_several_at_once(rows, columns, dtype):
    A, algebra = (
        _integers(np.random.default_rng(0), rows, columns, dtype=dtype),
        Algebra(Team(2), True),
    )
    total, sums = Dense(A, algebra).survey(sums=True)
    assert (total, sums.tolist()) == ((A**2).sum(), A.sum(axis=0).tolist())
    np.testing.assert_array_equal(algebra.inner(A, A), A.T @ A)


@given(st.integers(1, 40), st.integers(2, 24), st.integers(0, 1), st.booleans(), TYPES)
def test_second_moments(count, size, constant, compiled, dtype):
    roots = np.random.default_rng(0).normal(size=(count, size, 3 * size))
    forms, free = roots @ roots.mT, np.arange(size) != constant
    found = unpacked(second_moments(packed(forms).astype(dtype), constant, compiled))
    covariances = np.linalg.inv(forms[:, free][..., free])
    means = -covariances @ forms[:, free, constant, None]
    assert_allclose(found[:, constant, constant], 1)
    assert_allclose(found[:, free, constant, None], means, atol=1e-5)
    assert_allclose(found[:, free][..., free], covariances + means * means.mT, atol=1e-5)


@given(
    st.sampled_from([(9001, 30), (30, 9001), (1300, 600), (600, 1300), (200_003, 3)]),
    st.sampled_from([np.float32, np.float64, np.uint8]),
    st.sampled_from("CF"),
    st.booleans(),
)
def test_centring_and_scaling_in_every_layout(shape, dtype, order, kept):
    rng, algebra = np.random.default_rng(0), Algebra(Team(2), compiled=True)
    A = np.asarray(rng.integers(0, 4, shape).astype(dtype), order=order)
    shift, weight = rng.integers(1, 3, (2, shape[1])).astype(float)
    moments = Dense(A, algebra).transformed(shift, None).sums_and_squares()
    np.testing.assert_array_equal(moments, [((A - shift) ** n).sum(axis=0) for n in (1, 2)])
    storage, single = Dense(A, algebra).transformed(shift, weight), np.dtype(np.float32)
    storage.keep(single if kept else None)
    T = ((A - shift) * weight).T if storage.wide else (A - shift) * weight
    X = _integers(rng, T.shape[1], 5, dtype=single)
    np.testing.assert_array_equal(storage.times(X), T @ X)
    np.testing.assert_array_equal(storage.gram(single), T.T @ T)
    np.testing.assert_array_equal(storage.to_dense(), T)
