"""Folding new rows into a decomposition."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matrices import counts, decaying, with_spectrum
from numpy.testing import assert_allclose, assert_array_equal
from places import at_home
from scipy import sparse

import eckart


def assert_honest(A, result):
    """The bound holds and is not idle, and the factors are orthonormal."""
    mean = 0 if result.mean is None else A.mean(axis=0)
    scale = 1 if result.scale is None else result.scale
    M = (A - mean) / scale
    values = np.linalg.svdvals(M)
    eps = np.finfo(result.s.dtype).eps
    slack = 300 * eps * np.linalg.norm(A / scale)
    distance = np.linalg.norm(M - result.scores @ result.Vt)
    assert (result.residuals, result.info.method, result.shape) == (None, "update", A.shape)
    assert distance - slack / 10 <= result.info.error_bound <= 1.01 * distance + slack
    assert result.frobenius_error == pytest.approx(distance, rel=0.01, abs=slack)
    assert (result.s <= values[: result.rank] * (1 + 1e-6) + slack).all()
    assert (values[: result.rank] - result.s <= result.info.error_bound + slack).all()
    for F in (result.U, result.Vt.conj().T):
        assert_allclose(F.conj().T @ F, np.eye(result.rank), atol=1000 * eps)
    if result.mean is not None:
        assert_allclose(result.mean, A.mean(axis=0), atol=30 * eps * abs(A).max())


@given(
    st.lists(st.integers(1, 30), min_size=2, max_size=5),
    st.integers(1, 25),
    st.integers(1, 8),
    st.sampled_from(["f", "d", "D"]),
    st.booleans(),
    st.booleans(),
)
def test_any_batches(heights, columns, rank, dtype, center, deficient):
    count = min(sum(heights), columns, 2 if deficient else 99)
    A = with_spectrum(sum(heights), columns, 0.7 ** np.arange(count), dtype=dtype)
    A += center * np.arange(len(A), dtype="f")[:, None] / 50  # the mean drifts
    first, *later = np.split(A, np.cumsum(heights)[:-1])
    result = eckart.svd(first, min(rank, *first.shape), center=center)
    for rows in later:
        result = result.update(rows)
    assert result.U.dtype == A.dtype
    assert_honest(A.astype(np.result_type(dtype, float)), result)


def test_low_rank_rows_lose_nothing_however_large_the_mean():
    A = with_spectrum(900, 40, [300.0, 200, 100]) + 1e8
    old = eckart.svd(A[:100], 3, center=True)
    before = old.U.copy()
    result = old.update(A[100:500]).update(A[500]).update(A[501:].tolist())
    assert_allclose(result.s, eckart.svd(A, 3, center=True).s, rtol=1e-9)
    assert_allclose(result.project(A), result.scores, atol=1e-6)
    assert_array_equal(old.U, before)


@pytest.mark.parametrize("kind", [sparse.csr_array, np.asarray])
def test_large_batches_keep_the_scale(kind, tmp_path):
    A = counts(4000, 600).toarray()
    old = eckart.svd(kind(A[:2000]), 10, center=True, scale=True)
    old.save(tmp_path / "old.npz")
    result = eckart.load(tmp_path / "old.npz").update(kind(A[2000:]))
    assert_array_equal(result.scale, old.scale)
    assert_honest(A, result)
    assert_honest(A, result.truncate(4))
    result.save(tmp_path / "new.npz")
    assert eckart.load(tmp_path / "new.npz").info == result.info
    assert result.info.guarantee in str(result)
    lower = result.truncate(4)
    assert f"{lower.info.error_bound:.6g}" in str(lower)
    assert f"{result.info.error_bound:.6g}" not in str(lower)


@pytest.mark.usefixtures("no_shortcuts")
@pytest.mark.parametrize("old_too", [False, True])
def test_rows_from_anywhere(place, old_too):
    A = decaying(600, 50) + 2
    old = eckart.svd(place(A[:300]) if old_too else A[:300], 6, center=True)
    assert_honest(A, at_home(old.update(place(A[300:]))))


def test_the_rank_can_grow():
    A = decaying(30, 8)
    result = eckart.svd(A[:3]).update(A[3:], rank=8)
    assert_allclose(result.s, np.linalg.svdvals(A))


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_one_row_as_a_series(library):
    A = decaying(9, 3)
    result = eckart.svd(A)
    row = pytest.importorskip(library).Series(A[0])
    assert_allclose(result.project(row), result.scores[0])
    assert_allclose(result.update(row).reconstruct(), np.vstack([A, A[0]]), atol=1e-12)


def test_frames_are_matched_by_name():
    frame = pytest.importorskip("pandas").DataFrame(decaying(30, 3), columns=list("abc"))
    result = eckart.svd(frame[:10]).update(frame[10:][list("cab")])
    assert_allclose(result.reconstruct(), frame, atol=1e-12)


@pytest.mark.parametrize(
    ("rows", "rank", "message"),
    [
        ([[1, 2]], None, "2 columns"),
        ([[1, 2, np.nan]], None, "row 0, column 2"),
        ([[1, 2, 3]], 3, "Use 2 or less"),
        ([[1, 2, 3]], "auto", "whole number"),
        (np.empty((0, 3)), None, "empty"),
    ],
)
def test_refusals(rows, rank, message):
    with pytest.raises(eckart.InputError, match=message):
        eckart.svd(decaying(9, 3), 1).update(rows, rank)
