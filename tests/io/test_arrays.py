"""What is taken as a matrix of numbers, and how the rest is refused."""

from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from eckart import InputError
from eckart._io.arrays import as_matrix, as_numbers, require_finite, with_gaps_as_nan


@pytest.mark.parametrize("A", [np.eye(2, dtype=np.int8), sparse.csr_array(np.eye(2))])
def test_a_matrix_is_not_copied(A):
    assert as_matrix(A) is A


@pytest.mark.parametrize(
    ("A", "expected"),
    [
        ([[Fraction(1, 2), True]], [[0.5, 1.0]]),
        ([[Fraction(1, 2), 1j]], [[0.5, 1j]]),
        (pd.Series([[1, 2], [3, 4]]), [[1, 2], [3, 4]]),
    ],
)
def test_objects_become_numbers(A, expected):
    assert_array_equal(as_numbers(A), np.array(expected), strict=True)


def test_an_entry_that_is_no_number_is_found_beside_nested_arrays():
    with pytest.raises(InputError, match="row 0, column 0 is"):
        as_numbers([[np.array(None), None]])


@pytest.mark.parametrize(
    "A",
    [[[1, None]], [[np.array(1), None]], np.array([[1, None]]), np.ma.masked_equal([[1, 2]], 2)],
)
def test_every_kind_of_gap_becomes_nan(A):
    assert_array_equal(as_numbers(with_gaps_as_nan(A)), [[1, np.nan]])


@pytest.mark.parametrize("kind", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("value", "word"), [(np.nan, "NaN"), (-np.inf, "infinite")])
def test_the_first_entry_that_is_not_finite_is_placed_in_the_whole_matrix(
    kind, value, word, monkeypatch
):
    monkeypatch.setattr("eckart._base.spans.BATCH_ENTRIES", 6)
    A = np.ones((5, 3))
    require_finite(kind(A))
    A[3, 1] = A[4, 0] = value
    with pytest.raises(InputError, match=rf"row 13, column 21 \(counting from 0\) is {word}"):
        require_finite(kind(A), origin=(10, 20))
