"""The characteristic polynomial, and the product that ends the working by hand."""

from fractions import Fraction

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

import eckart
from eckart._apps.explain import polynomial


@given(arrays.arrays(int, arrays.array_shapes(min_dims=2, max_dims=2), elements=st.integers(-9, 9)))
def test_the_polynomial_and_the_product(A):
    found = polynomial.characteristic(A / 3)
    assert found[1] == -Fraction(int((A**2).sum()), 9)
    assert_allclose(
        np.polyval(np.array(found, float), -1), np.linalg.det(-np.eye(A.shape[1]) - A.T @ A / 9)
    )
    product = eckart.explain(A).sections["hand"].steps[-1].matrices[0]
    assert product.cells == A.astype(str).tolist()
