"""Column statistics keep their digits at any size, and when blocks are merged."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eckart
from eckart._base.threads import Team
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.columns import MILD_MEAN, measure_columns
from eckart._engine.operators.dense import Dense

DEVIATIONS = np.array([[-3.0], [-1], [0], [0], [4]])  # their squares add up to 26


def measured(A):
    storage = Dense(A, Algebra(Team(1), compiled=False), wide=False)
    with np.errstate(all="ignore"):  # as in a call: an overflow is what asks for a second look
        return measure_columns(storage, MILD_MEAN)


@pytest.mark.parametrize(
    ("mean", "size", "passes"), [(1, 1, 1), (1e12, 1, 2), (1, 2.0**700, 3), (1e12, 2.0**-700, 4)]
)
def test_only_large_means_and_extreme_entries_cost_passes(mean, size, passes):
    columns = measured((mean + DEVIATIONS) * size)
    assert_allclose(columns.shift + columns.rest, mean * size, rtol=1e-15)
    assert_allclose(columns.spread * (columns.size / size) ** 2, 26, rtol=1e-15)
    assert columns.passes == passes


@pytest.mark.parametrize("size", [1, 2.0**700, 2.0**-700])
@pytest.mark.parametrize("mean", [0, 1e12])
def test_merged_blocks_of_rows_equal_the_whole(mean, size):
    A = (mean + DEVIATIONS[[0, 1, 4, 2, 3]]) * size  # with no mean, the lower block is zeros
    columns = measured(A[:3]).above(measured(A[3:]))
    assert columns.rows == 5
    assert_allclose((columns.shift + columns.rest) / size, mean, rtol=1e-15)
    assert_allclose(columns.spread * (columns.size / size) ** 2, 26, rtol=1e-15)


@pytest.mark.parametrize(
    ("dtype", "remedy"),
    [(np.float32, "down or convert it to double precision"), (np.float64, "down")],
)
def test_a_norm_that_overflows_is_refused_with_a_remedy(dtype, remedy):
    A = np.full((3, 3), np.finfo(dtype).max, dtype)
    with pytest.raises(eckart.InputError, match=rf"largest {A.dtype}\. Scale it {remedy}\.$"):
        eckart.svd(A)
