"""Coding integers as bytes."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

from eckart._apps.image import entropy


@given(
    arrays.arrays(np.int32, st.sampled_from([(1, 1, 1, 1, 1), (3, 2, 2, 3, 4), (1, 1, 1, 2, 9)]),
                  elements=st.integers(-2, 2) | st.integers(-(2**22), 2**22)),
    st.booleans(),
)  # fmt: skip
def test_any_integers_come_back(values, predicts):
    stream, written = entropy.encode(values, price=0, predicts=predicts)
    assert_array_equal(written, values)
    assert_array_equal(entropy.decode(stream, values.shape, predicts=predicts), values)
