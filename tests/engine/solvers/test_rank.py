"""Choosing the rank."""

import numpy as np
import pytest
from matrices import counts, sparse_with_spectrum, with_spectrum
from promise import assert_promise, prepared
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

import eckart

METHODS = ["auto", "exact", "gram", "lanczos"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("energy", [0.1, 0.6, 0.95])
def test_energy(energy, method):
    M = prepared(counts(), center=True)
    squares = np.linalg.svdvals(M) ** 2
    result = eckart.svd(counts(), energy=energy, center=True, method=method)
    assert result.rank == np.searchsorted(squares.cumsum() / squares.sum(), energy) + 1
    assert_promise(M, result)


def test_energy_of_an_operator():
    expected = eckart.svd(counts(), energy=0.4).rank
    assert eckart.svd(aslinearoperator(counts()), energy=0.4).rank == expected


@pytest.mark.parametrize(("size", "energy", "rank"), [(4, 0.5, 2), (10, 0.7, 7), (10, 0.9, 9)])
def test_an_exact_tie_counts_as_reached(size, energy, rank):
    assert eckart.svd(np.eye(size), energy=energy).rank == rank


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize(("error", "rank"), [(3e-2, 6), (3e-6, 19), (3e-11, 35)])
def test_errors_too_small_to_find_by_subtraction(error, rank, method):
    A = with_spectrum(1100, 500, 0.5 ** np.arange(60))
    result = eckart.svd(A, error=error, method=method)
    assert result.rank == rank
    assert result.error == pytest.approx(0.5**rank, rel=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("planted", [0, 1, 40])
@pytest.mark.parametrize("noise", [1, 1e-9])
def test_auto_finds_what_stands_above_the_noise(planted, noise, method):
    A = with_spectrum(1200, 500, np.geomspace(1000, 100, planted))
    A += noise * np.random.default_rng(1).standard_normal(A.shape)
    result = eckart.svd(A, "auto", method=method)
    assert result.rank == planted
    assert_promise(A, result)


def test_auto_with_nothing_to_find_is_a_usable_result():
    A = np.random.default_rng(0).standard_normal((60, 40)) + 7
    result = eckart.svd(A, "auto", center=True)
    assert (result.U.shape, result.Vt.shape, result.error) == ((60, 0), (0, 40), 1)
    np.testing.assert_allclose(result.reconstruct(), np.tile(A.mean(axis=0), (60, 1)))
    assert result.project(A).shape == (60, 0)
    assert "none" in repr(result)


def test_auto_does_not_need_the_whole_spectrum():
    values = np.r_[np.linspace(30, 10, 6), np.linspace(1.7, 0.3, 19_994)]
    result = eckart.svd(sparse_with_spectrum(40_000, 20_000, values), "auto")
    assert result.rank == 6
    assert result.info.passes < 40


def test_growing_the_rank_reuses_the_work():
    A = counts(6000, 3000)
    grown = eckart.svd(A, energy=0.35)
    assert grown.rank > 50
    assert grown.info.passes <= 1.4 * eckart.svd(A, grown.rank).info.passes


@pytest.mark.parametrize("choice", [{"rank": "auto"}, {"energy": 0.9}, {"error": 0.1}])
def test_a_zero_matrix_has_rank_zero(choice):
    assert eckart.svd(np.zeros((5, 4)), **choice).rank == 0
    assert eckart.svd(0 * counts(), **choice).rank == 0


@pytest.mark.parametrize(("count", "size"), [(225, 4), (100, 10), (60, 15)])
def test_auto_finds_a_signal_of_many_equal_values(count, size):
    A = np.kron(np.eye(count), np.ones((size, size)))
    A += 1e-3 * np.random.default_rng(0).standard_normal(A.shape)
    assert eckart.svd(A, "auto").rank == count


@pytest.mark.parametrize("dtype", ["f", "d"])
@pytest.mark.parametrize("center", [False, True])
@pytest.mark.parametrize("options", [{"error": 0}, {"rank": 40, "tol": 0}], ids=str)
def test_nothing_left_out_of_one_hot_columns(options, center, dtype):
    rng = np.random.default_rng(0)
    A = sparse.hstack(
        [
            sparse.eye_array(levels, format="csr")[rng.integers(levels, size=12_000)]
            for levels in (3, 12, 40)
        ],
        format="csr",
        dtype=dtype,
    )
    result = eckart.svd(A, center=center, **options)
    assert result.rank == options.get("rank", 52 if center else 53)
    assert_promise(prepared(A, center), result, tol=options.get("tol", 1e-3))


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize("wide", [False, True])
def test_the_error_beside_long_sums_in_single_precision(layout, wide):
    dense = (100 + np.random.default_rng(0).random((300_000, 3))).astype("f")
    s = np.linalg.svdvals(dense.astype(float))
    A = sparse.csr_array(dense.T if wide else dense).asformat(layout)
    expected = np.linalg.norm(s[1:]) / np.linalg.norm(s)
    assert eckart.svd(A, 1).error == pytest.approx(expected, rel=1e-2)
