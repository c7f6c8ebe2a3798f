"""The classic teaching cases."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eckart

FILMS = "1 1 1 0 0; 3 3 3 0 0; 4 4 4 0 0; 5 5 5 0 0; 0 2 0 4 4; 0 0 0 5 5; 0 1 0 2 2"
HEART = ["0110110", "1111111", "1111111", "0111110", "0011100", "0001000"]


def typed(text):
    return np.array([row.split() for row in text.split(";")], float)


@pytest.mark.parametrize("method", ["auto", "exact", "gram", "lanczos"])
@pytest.mark.parametrize(
    ("matrix", "values"),
    [
        ("3 0; 4 5", [6.7082, 2.2361]),
        ("1.8 1.2; 4.4 4.6", [6.7082, 0.4472]),
        ("3 1 4 1; 5 9 2 6; 5 3 5 8; 9 7 9 3", [21.2314, 6.4324, 4.8818, 0.1470]),
        ("2 4; 1 3; 0 0; 0 0", [5.4650, 0.3660]),
        (FILMS, [12.4810, 9.5086, 1.3456, 0, 0]),
    ],
)
def test_values_and_layers(matrix, values, method):
    result = eckart.svd(typed(matrix).tolist(), method=method)
    assert_allclose(result.s, values, atol=5e-5)
    assert_allclose(sum(map(result.term, range(result.rank))), typed(matrix), atol=1e-13)


def test_rotate_stretch_rotate():
    U, s, Vt = eckart.svd([[3, 0], [4, 5]])
    assert np.degrees(np.arctan2(-Vt[0, 1], Vt[0, 0])) == pytest.approx(-45)
    assert np.degrees(np.arctan2(U[1, 0], U[0, 0])) == pytest.approx(71.565, abs=1e-3)
    assert_allclose(s, [3 * 5**0.5, 5**0.5])
    assert_allclose(U * s @ Vt @ np.eye(2), [[3, 0], [4, 5]], atol=1e-14)


def test_nearly_degenerate():
    best = eckart.svd(typed("1.8 1.2; 4.4 4.6"), 1).reconstruct()
    assert_allclose(best, typed("1.5 1.5; 4.5 4.5"))


def test_rank_one():
    result = eckart.svd(np.outer([1, -1, 2, 10], [1, 2, 3, 4]), energy=1)
    assert (result.rank, result.U.size + result.Vt.size) == (1, 8)


def test_heart():
    heart = [[int(cell) for cell in row] for row in HEART]
    full = eckart.svd(heart, full_matrices=True)
    assert (full.U.shape, full.Vt.shape) == ((6, 6), (7, 7))
    assert_allclose(full.Vt @ full.Vt.T, np.eye(7), atol=1e-14)
    assert_allclose(full.s, [4.7398, 1.4142, 1.4142, 0.7309, 0, 0], atol=5e-5)
    assert_allclose(full.truncate(4).reconstruct(), heart, atol=1e-14)
    assert eckart.svd(heart, error=0).rank == 4


def test_by_hand():
    squares = eckart.svd(typed("2 4; 1 3; 0 0; 0 0")).s ** 2
    assert_allclose(np.poly(squares), [1, -30, 4])


def test_users_and_films():
    result = eckart.svd(typed(FILMS), "auto")
    assert [np.flatnonzero(v > 0.3).tolist() for v in result.Vt] == [[0, 1, 2], [3, 4]]
    assert abs(result.scores).argmax(axis=1).tolist() == [0, 0, 0, 0, 1, 1, 1]
    assert result.frobenius_error == pytest.approx(1.3456, abs=5e-5)
    assert_allclose(result.scores, typed(FILMS) @ result.Vt.T, atol=1e-14)


@pytest.mark.parametrize("choice", [{"rank": "auto"}, {"energy": 1.0}, {"error": 1e-10}])
def test_dependent_columns(choice):
    rng = np.random.default_rng(0)
    free = rng.standard_normal((10, 2))
    assert eckart.svd(np.c_[free, free @ rng.standard_normal((2, 7))], **choice).rank == 2


def test_handwritten_digits():
    digits = pytest.importorskip("sklearn.datasets").load_digits().data
    shares = eckart.svd(digits, 16).scores.var(axis=0).cumsum() / digits.var(axis=0).sum()
    assert_allclose(shares[[1, 15]], [0.178, 0.848], atol=1e-3)
