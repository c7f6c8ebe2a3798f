"""Packed symmetric matrices, and the Gaussian moments that are computed from them."""

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

from eckart._apps.shared.gaussian import diagonals, packed, second_moments, unpacked


def test_a_matrix_is_packed_as_its_upper_triangle():
    matrices = np.array([[[1, 2, 3], [2, 4, 5], [3, 5, 6]]])
    triangles = packed(matrices)
    assert triangles.tolist() == [[1, 2, 3, 4, 5, 6]]
    assert diagonals(triangles).tolist() == [[1, 4, 6]]
    assert_array_equal(unpacked(triangles), matrices)


def test_the_moments_of_one_variable():
    # exp(-(4 x² - 24 x) / 2) has the mean 3 and the variance 1/4.
    form = np.array([[0.0, -12, 4]])
    assert_allclose(second_moments(form, constant=0, compiled=False), [[1, 3, 9.25]])
