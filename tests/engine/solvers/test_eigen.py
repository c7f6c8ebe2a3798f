"""Through the Gram operator, an answer is either right or refused by the check."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from matrices import with_spectrum
from numpy.testing import assert_allclose
from promise import assert_orthonormal, prepared

import eckart
from eckart._engine.options import Options
from eckart._engine.svd import decompose


def through_gram(A, **options):
    return decompose(A, Options(through_gram=True, **options))


@given(
    rows=st.sampled_from([40, 300, 30_000]),
    decay=st.sampled_from([0.9, 0.5, 0.1]),
    mean=st.sampled_from([0, 0.1, 1e4]),
    rank=st.integers(1, 10),
    center=st.booleans(),
)
def test_reported_residuals_bound_the_true_ones(rows, decay, mean, rank, center):
    A = with_spectrum(rows, 20, decay ** np.arange(20)) + mean
    try:
        result = through_gram(A, rank=rank, center=center)
    except eckart.ConvergenceError:
        assume(False)
    M = prepared(A, center)
    values = np.linalg.svdvals(M)
    V = result.Vt.T
    residuals = np.linalg.norm(M.T @ (M @ V) - V * result.s**2, axis=0) / result.s**2
    assert (residuals <= result.residuals + 1e-14).all()
    assert (result.residuals <= 1e-3).all()
    assert_allclose(result.s, values[:rank], rtol=1e-3 if A.size > 500_000 else 1e-8)
    assert_allclose(result.scores, M @ V, atol=1e-13 * values[0])
    assert_allclose(result.frobenius_error, np.linalg.norm(values[rank:]), rtol=1e-5)
    assert_orthonormal(V, 1e-14)


@pytest.mark.parametrize("rank", [3, "auto"])
def test_a_value_lost_in_the_squares_fails_the_check(rank):
    A = with_spectrum(200, 20, [1, 0.5, 1e-10])
    assert eckart.svd(A, rank).rank == 3
    with pytest.raises(eckart.ConvergenceError):
        through_gram(A, rank=rank)


def test_constant_columns_give_exact_zeros():
    A = np.c_[with_spectrum(50, 3, [3, 2, 1]), np.full((50, 2), 0.1)]
    result = through_gram(A, center=True)
    assert result.s[3:].tolist() == [0, 0]
    assert result.frobenius_error == 0
    assert_orthonormal(result.Vt.T, 1e-14)


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_entries_that_cannot_be_squared_take_the_usual_operator(size):
    A = with_spectrum(50, 3, [3, 2, 1]) * size
    assert_allclose(through_gram(A).s / size, [3, 2, 1])
