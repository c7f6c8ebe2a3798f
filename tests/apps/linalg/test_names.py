"""Each function answers as its original does, on every path that an input can take."""

import inspect
import pickle
import subprocess
import sys

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse.linalg
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices import counts, decaying, with_spectrum
from numpy.testing import assert_allclose, assert_array_equal
from places import chunked, on_disk
from sklearn.utils import extmath

import eckart
from eckart import linalg

HOMES = {
    np.linalg: ["svd", "svdvals", "pinv", "lstsq", "matrix_rank", "cond"],
    scipy.linalg: ["null_space", "orth", "polar", "orthogonal_procrustes"],
    scipy.sparse.linalg: ["svds"],
    extmath: ["randomized_svd"],
}
ORIGINALS = {name: getattr(home, name) for home, names in HOMES.items() for name in names}


def projector(basis):
    return basis @ basis.conj().mT


def rebuilt(U, s, Vt):
    rank = s.shape[-1]
    return U[..., :rank] * s[..., None, :] @ Vt[..., :rank, :], s, projector(U), projector(Vt.mT)


# What is unique in each answer, whatever the signs.
CALLS = {
    "svd": lambda f, A: rebuilt(*f(A)),
    "svdvals": lambda f, A: [f(A)],
    "pinv": lambda f, A: [f(A)],
    "matrix_rank": lambda f, A: [f(A)],
    "cond": lambda f, A: [f(A), f(A, -2)],
    "null_space": lambda f, A: [projector(f(A))],
    "orth": lambda f, A: [projector(f(A))],
    "polar": lambda f, A: [*f(A), *f(A, "left")],
    "orthogonal_procrustes": lambda f, A: [f(A, A[..., ::-1])[1]],
}


def assert_same(ours, theirs, slack=3000):
    for found, expected in zip(ours, theirs, strict=True):
        assert (type(found), found.shape) == (type(expected), expected.shape)
        assert found.dtype == expected.dtype
        rounding = np.finfo(found.dtype).eps if found.dtype.kind in "fc" else 0
        size = abs(expected).max(initial=0)
        assert_allclose(found, expected, rtol=0, atol=slack * rounding * size)


def conditioned(shape, dtype, seed=0):
    """Random, but with no value so small that it would magnify rounding."""
    rng = np.random.default_rng(seed)
    A = rng.uniform(-1, 1, shape) + 2 * max(shape[-2:]) ** 0.5 * np.eye(*shape[-2:])
    if np.dtype(dtype).kind == "c":
        A = A + 1j * rng.uniform(-1, 1, shape)
    return (10 * A).astype(dtype)


@pytest.mark.parametrize("name", ORIGINALS)
def test_the_signature_is_the_originals(name):
    def described(function):
        parameters = inspect.signature(function).parameters.values()
        return [(each.name, each.kind, each.default) for each in parameters]

    assert described(getattr(linalg, name)) == described(ORIGINALS[name])


@pytest.mark.parametrize("name", CALLS)
@settings(max_examples=15)
@given(
    leading=st.sampled_from([(), (1,), (2, 3), (2, 150)]),
    shape=st.sampled_from([(1, 1), (1, 4), (3, 3), (6, 4), (4, 6), (9, 8)]),
    dtype=st.sampled_from(["f4", "f8", "c8", "c16", "i8", ">f8"]),
)
def test_the_answer_is_the_originals(name, leading, shape, dtype):
    A = conditioned(leading + shape, dtype)
    native = A.astype(A.dtype.newbyteorder("="))
    assert_same(CALLS[name](getattr(linalg, name), A), CALLS[name](ORIGINALS[name], native))
    assert_array_equal(A, native)


@pytest.mark.parametrize("name", sorted(CALLS.keys() - {"cond"}))
@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
def test_an_empty_matrix(name, shape):
    A = np.empty(shape)
    assert_same(CALLS[name](getattr(linalg, name), A), CALLS[name](ORIGINALS[name], A))


@pytest.mark.parametrize("name", ["svdvals", "pinv", "matrix_rank", "cond", "orth"])
@pytest.mark.parametrize(
    ("shape", "dtype"), [((26_000, 20), "f4"), ((20, 26_000), "c16"), ((2, 26_000, 20), "f8")]
)
def test_a_large_matrix_goes_through_the_engine(name, shape, dtype):
    A = conditioned(shape, dtype)
    call = (lambda f, A: [f(A).conj().mT @ A[..., :1]]) if name == "orth" else CALLS[name]
    ours, theirs = (map(abs, call(f, A)) for f in (getattr(linalg, name), ORIGINALS[name]))
    if name == "orth":  # of a flat spectrum, only the span is unique
        ours, theirs = ([np.linalg.norm(*parts, axis=-2)] for parts in (ours, theirs))
    assert_same(ours, theirs)


@pytest.mark.parametrize("decades", [1, 12])
def test_a_large_square_matrix(decades):
    values = np.logspace(0, -decades, 720)
    A = with_spectrum(720, 720, values)
    assert_same(rebuilt(*linalg.svd(A)), (A, values, np.eye(720), np.eye(720)), slack=500)


def test_a_hermitian_stack_is_read_from_its_lower_triangle():
    A = conditioned((500, 4, 4), float)
    A[:, 0, 3] = np.nan
    assert_same([linalg.pinv(A, hermitian=True)], [np.linalg.pinv(A, hermitian=True)])


def test_each_matrix_can_have_its_own_threshold():
    A = conditioned((20, 30, 3, 3), float) * [1, 0.1, 0.01]
    shares = np.repeat([1e-3, 0.03, 0.4], 10)
    assert_same([linalg.pinv(A, shares)], [np.linalg.pinv(A, shares)])
    assert_array_equal(linalg.matrix_rank(A, rtol=shares), np.linalg.matrix_rank(A, rtol=shares))


def test_procrustes_finds_each_rotation():
    rng = np.random.default_rng(0)
    points = rng.standard_normal((10, 3))
    rotations = np.linalg.qr(rng.standard_normal((900, 3, 3))).Q
    assert_allclose(
        linalg.orthogonal_procrustes(points, points @ rotations)[0], rotations, 0, 1e-14
    )


@pytest.mark.parametrize("count", [3, 3000])
@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("name", ["svd", "svdvals", "pinv", "polar"])
def test_nan_is_refused_and_its_neighbours_are_kept(name, value, count):
    A = conditioned((count, 3, 3), float)
    clean = getattr(linalg, name)(A)
    A[1, 2, 0] = value
    with pytest.raises(np.linalg.LinAlgError, match=r"first is at \[1\]") as caught:
        getattr(linalg, name)(A)
    error = pickle.loads(pickle.dumps(caught.value))
    assert np.flatnonzero(error.bad).tolist() == [1]
    parts = clean if name in ("svd", "polar") else [clean]
    for found, expected in zip(error.result, parts, strict=True):
        assert np.isnan(found[1]).all()
        assert_array_equal(found[~error.bad], expected[~error.bad])


@pytest.mark.parametrize(
    ("call", "kind"),
    [
        (lambda: linalg.svd([1, 2]), np.linalg.LinAlgError),
        (lambda: linalg.svd(np.ones((2, 3)), hermitian=True), np.linalg.LinAlgError),
        (lambda: linalg.svd(np.ones((2, 2), "f2")), TypeError),
        (lambda: linalg.svd(np.full((800, 800), np.nan)), np.linalg.LinAlgError),
        (lambda: linalg.matrix_rank([[np.nan]]), np.linalg.LinAlgError),
        (lambda: linalg.lstsq(counts(), [1, 2]), np.linalg.LinAlgError),
        (lambda: linalg.orth([[np.inf]]), ValueError),
        (lambda: linalg.null_space([np.eye(2), np.ones((2, 2))]), ValueError),
        (lambda: linalg.polar(np.eye(2), "up"), ValueError),
        (lambda: linalg.orthogonal_procrustes(np.eye(2), np.eye(3)), ValueError),
        (lambda: linalg.randomized_svd(np.eye(2), 0), ValueError),
        (lambda: linalg.randomized_svd(np.eye(2), 1, n_iter=-1), ValueError),
        (lambda: linalg.svds(np.full((5, 5), np.nan), 1, which="SM"), ValueError),
    ],
)
def test_the_kind_of_error_is_the_originals(call, kind):
    with pytest.raises(kind):
        call()


@pytest.mark.parametrize("wide", [False, True])
@pytest.mark.parametrize("deficient", [False, True])
@pytest.mark.parametrize("where", ["dense", "sparse", "disk", "dask"])
def test_least_squares_wherever_the_matrix_lies(where, deficient, wide, no_shortcuts, tmp_path):
    A = counts(14_000, 40).toarray()
    if deficient:
        A[:, 7] = A[:, 3] - A[:, 5]
    A = A.T if wide else A
    B = conditioned((len(A), 2), complex)
    moves = {
        "dense": np.asarray,
        "sparse": scipy.sparse.coo_array,
        "disk": lambda A: on_disk(A, tmp_path),
        "dask": chunked,
    }
    moved = moves[where](A)
    assert_same(linalg.lstsq(moved, B), np.linalg.lstsq(A, B))
    assert linalg.matrix_rank(moved) == 40 - deficient
    if not deficient:
        assert_allclose(linalg.cond(moved), np.linalg.cond(A), rtol=1e-12)


def test_the_rank_and_condition_of_a_long_sparse_matrix_need_only_its_ends():
    size = 20_000
    steps = scipy.sparse.diags_array([1.0, -1.0], offsets=[0, 1], shape=(size - 1, size))
    assert_allclose(linalg.cond(steps), 1 / np.tan(np.pi / (2 * size)), rtol=1e-4)
    ring = scipy.sparse.eye_array(200) - scipy.sparse.eye_array(200).tocsr()[np.arange(-1, 199)]
    assert linalg.matrix_rank(scipy.sparse.block_diag([ring] * 6)) == 1200 - 6


@pytest.mark.parametrize("A", [decaying(), decaying(300, 500).astype("f4"), counts()])
def test_randomized_svd_has_the_originals_signs_and_no_more_error(A):
    exact = np.linalg.svdvals(A.toarray() if scipy.sparse.issparse(A) else A.astype(float))[:8]
    U, s, Vt = linalg.randomized_svd(A, 8, random_state=np.random.RandomState(0))
    their_U, their_s, their_Vt = extmath.randomized_svd(A, 8, random_state=0)
    assert s.dtype == their_s.dtype
    assert abs(s - exact).max() <= max(abs(their_s - exact).max(), 1e-11)
    assert_allclose(U[:, :3], their_U[:, :3], atol=1e-3)
    assert_allclose(Vt[:3], their_Vt[:3], atol=1e-3)


def test_svds_ascends_at_full_precision():
    A = counts()
    assert_allclose(linalg.svds(A, 4)[1], eckart.svd(A.toarray()).s[3::-1], rtol=1e-13)


def test_a_small_call_loads_neither_the_compiler_nor_scipy():
    program = (
        "import sys, eckart.linalg as L; A = [[1, 2], [3, 4]];"
        "L.svd(A), L.pinv([A] * 50), L.polar(A), L.lstsq(A, [1, 2]), L.cond(A), L.svds(A, 1);"
        "print({'numba', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "set()"
