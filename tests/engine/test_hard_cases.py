"""Matrices on which a truncated SVD is easy to get wrong."""

from functools import cache

import numpy as np
import pytest
from hard_cases import CASES, reference_matrix
from matrices import sparse_with_spectrum, with_spectrum
from places import at_home
from promise import assert_promise
from scipy import sparse

import eckart
from eckart._engine.options import Options
from eckart._engine.svd import decompose


@cache
def solved(name):
    case = CASES[name]()
    M = reference_matrix(case)
    return case, M, np.linalg.svdvals(M)


@pytest.mark.parametrize("options", [{}, {"method": "lanczos"}, {"tol": 1e-9}], ids=str)
@pytest.mark.parametrize("name", CASES)
def test_hard_case(name, options):
    case, M, values = solved(name)
    result = eckart.svd(case.matrix, case.rank, center=case.center, **options)
    assert_promise(M, result, options.get("tol", 1e-3), values)
    assert result.rank == case.rank
    assert result.residuals.max() <= max(result.info.tol, 32 * np.finfo(result.s.dtype).eps)
    if not case.center and not options:
        assert_promise(M.T, eckart.svd(case.matrix.T, case.rank), values=values)


@pytest.mark.parametrize("name", CASES)
def test_hard_case_as_a_command_solves_it(name):
    case, M, values = solved(name)
    result = decompose(case.matrix, Options(rank=case.rank, center=case.center, once=True))
    assert_promise(M, result, values=values)


@pytest.mark.usefixtures("no_shortcuts")
@pytest.mark.parametrize("method", ["auto", "lanczos"])
@pytest.mark.parametrize("name", CASES)
def test_hard_case_in_other_places(name, method, place):
    case, M, values = solved(name)
    tol = 1e-3 if M.size > 500_000 else 0
    result = eckart.svd(place(case.matrix), case.rank, center=case.center, method=method, tol=tol)
    assert_promise(M, at_home(result), values=values)
    assert result.rank == case.rank


TAIL = np.arange(1.0, 50_001) ** -0.3
HUGE = {
    "value repeated 70 times": (np.r_[np.ones(70), 0.98 * TAIL[:-70]], 80),
    "value repeated past the rank": (np.r_[np.ones(70), 0.98 * TAIL[:-70]], 40),
    "graded over ten decades": (np.r_[np.logspace(0, -10, 40), 5e-11 * TAIL[:-40]], 40),
    "one giant value": (np.r_[1e10, TAIL[:-1]], 20),
    "rank below the request": (np.r_[np.arange(12.0, 0, -1), np.zeros(49_988)], 30),
    "one value just above a plateau": (np.r_[1.01, np.ones(49_999)], 3),
}


@pytest.mark.parametrize("name", HUGE)
def test_too_large_for_a_dense_fallback(name):
    values, rank = HUGE[name]
    A = sparse_with_spectrum(100_000, 50_000, values[values > 0])
    result = eckart.svd(A, rank)
    assert result.info.method == "lanczos"
    assert_promise(A, result, values=values[: rank + 1])
    expected = np.linalg.norm(values[rank:]) / np.linalg.norm(values)
    assert result.error == pytest.approx(expected, rel=0.05, abs=1e-13)


def test_one_giant_entry_in_a_huge_matrix():
    A = sparse.block_diag([[[1e10]], sparse_with_spectrum(100_000, 50_000, TAIL)], "csr")
    assert_promise(A, eckart.svd(A, 20), values=np.r_[1e10, TAIL[:20]])


@pytest.mark.parametrize("copies", [15, 16, 17, 33, 64])
@pytest.mark.parametrize("spacing", [0, 1e-9, 1e-6])
def test_no_copy_of_a_repeated_value_is_missed(copies, spacing):
    values = np.r_[3, 2, 1 - spacing * np.arange(copies), 0.9 * TAIL[:1900]]
    A = sparse_with_spectrum(3000, 2000, values)
    assert_promise(A, eckart.svd(A, copies + 6), values=values[: copies + 7])


@pytest.mark.parametrize("method", ["auto", "gram", "lanczos"])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_tall_and_ill_conditioned(method, dtype):
    A = with_spectrum(9000, 70, np.logspace(0, -13, 70), dtype=dtype)
    assert_promise(A.astype(float), eckart.svd(A, 60 if method == "gram" else 12, method=method))


@pytest.mark.parametrize("seed", range(3))
def test_a_slope_that_ends_just_above_rounding_in_its_square(seed):
    steep = np.r_[0.97 ** np.arange(4), 0.8944 * 0.6 ** np.arange(27)]
    values = np.r_[steep, steep[-1] / 2 * np.linspace(1, 0.1, 1500)][:1500]
    A = sparse_with_spectrum(2000, 1500, values)
    assert_promise(A, eckart.svd(A, 58, rng=seed), values=values)
