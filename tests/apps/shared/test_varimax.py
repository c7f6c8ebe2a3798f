"""The varimax rotation."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from eckart._apps.shared.varimax import varimax

# Each row weighs on one component only. The last is a constant column of the data.
SIMPLE = np.array([[0.6, 0], [0.8, 0], [0, 0.8], [0, 0.6], [0, 0]])


@pytest.mark.parametrize("evens", [True, False])
@pytest.mark.parametrize("degrees", [0, 20, 44.9, 170])
def test_simple_structure_is_found_again(degrees, evens):
    angle = np.radians(degrees)
    turn = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    loadings = SIMPLE @ turn
    rotation = varimax(loadings, np.array([2.0, 1]), evens=evens)
    assert_allclose(loadings @ rotation, SIMPLE, atol=1e-5)


def test_two_symmetric_groups_do_not_hold_it_on_a_saddle():
    loadings = np.array([[1, 1], [1, 1], [1, -1], [1, -1]]) / 2
    rotated = loadings @ varimax(loadings, np.array([2.0, 1]))
    assert_allclose(np.sort(rotated), [[0, 0.5**0.5]] * 4, atol=1e-5)
