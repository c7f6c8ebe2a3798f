"""The whole SVD from the Gram matrix has LAPACK's accuracy, on any spectrum."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matrices import counts, decaying, spectra, with_spectrum
from promise import assert_promise, prepared

import eckart

SIDE = 210
SPECTRA = {
    "graded": np.logspace(0, -12, SIDE),
    "graded past rounding": np.logspace(0, -25, SIDE),
    "of rank one": np.r_[1, np.zeros(SIDE - 1)],
    "rank-deficient": np.r_[np.linspace(1, 0.1, 70), np.zeros(SIDE - 70)],
    "clustered where the kinds of column meet": np.repeat([1, 0.1**0.5, 1e-3, 1e-6, 1e-9], 42),
    "a dense floor": np.r_[1, np.linspace(1.2e-3, 0.8e-3, SIDE - 1)],
    "equal": np.ones(SIDE),
}


@pytest.mark.parametrize("rows", [SIDE, 1000])
@pytest.mark.parametrize("name", SPECTRA)
def test_hard_spectra_need_no_other_solver(name, rows):
    A = with_spectrum(rows, SIDE, SPECTRA[name])
    result = eckart.svd(A)
    assert (result.info.method, result.info.passes) == ("gram", 4)
    assert_promise(A, result, tol=0)


@settings(max_examples=40)
@given(
    spectra(SIDE),
    st.sampled_from([SIDE, 300, 2600]),
    st.sampled_from("fdD"),
    st.booleans(),
    st.booleans(),
    st.sampled_from([None, 150]),
)
def test_any_spectrum(values, rows, dtype, wide, center, rank):
    A = with_spectrum(rows, SIDE, values, dtype=dtype)
    A = A.T if wide else A
    assert_promise(prepared(A, center), eckart.svd(A, rank, center=center, tol=0), tol=0)


def test_a_tight_cluster_of_complex_vectors():
    values = np.r_[1, 1e-3 * (1 - 1e-9) ** np.arange(12), np.zeros(SIDE - 13)]
    A = with_spectrum(SIDE + 1, SIDE, values, dtype="D")
    result = eckart.svd(A)
    assert result.info.method == "gram"
    assert_promise(A, result, tol=0)


@pytest.mark.parametrize(
    "build",
    [
        lambda: np.zeros((300, 250)),
        lambda: np.ones((300, 250)),
        lambda: np.eye(300, 250)[::-1],
        lambda: np.pad(decaying(100, 250), [(0, 200), (0, 0)]),
        lambda: np.tile(decaying(300, 50), 5),
        lambda: decaying(300, 250) * np.logspace(-100, 100, 250),
        lambda: 1 / (1 + np.add.outer(np.arange(300), np.arange(250))),
        lambda: counts(1200, 500),
    ],
)
@pytest.mark.parametrize("center", [False, True])
def test_structure_that_rounding_does_not_blur(build, center):
    A = build()
    assert_promise(prepared(A, center), eckart.svd(A, center=center), tol=0)


@pytest.mark.parametrize("outcome", ["gives up", "is wrong"])
def test_lapack_takes_over(outcome, monkeypatch):
    def broken(algebra, B, V):
        return None if outcome == "gives up" else algebra.lengths(B) * (1 + 1e-9)

    monkeypatch.setattr("eckart._engine.solvers.whole.make_orthogonal", broken)
    A = decaying(900, 600)
    result = eckart.svd(A)
    assert result.info.method == "exact"
    assert_promise(A, result, tol=0)


@pytest.mark.parametrize("options", [{"method": "exact"}, {"full_matrices": True}])
def test_lapack_is_mended_where_values_run_down_into_rounding(options):
    A = with_spectrum(420, 400, np.logspace(0, -17, 400))
    assert_promise(A, eckart.svd(A, **options), tol=0)
