"""The three moves of a 2 x 2 matrix, in Python and on the page."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose

import eckart
from eckart._apps.explain import geometry


@given(arrays.arrays(int, (2, 2), elements=st.integers(-9, 9)))
def test_the_three_moves_make_the_matrix(A):
    found = geometry.moves_of(A.astype(float))
    assert_allclose(found.at(3), A, atol=1e-9)
    assert_allclose([found.wide, abs(found.narrow)], eckart.svd(A).s, atol=1e-9)
    assert np.sign(found.narrow) == np.sign(A[0, 0] * A[1, 1] - A[0, 1] * A[1, 0])
    assert -90 <= found.first_angle < 90


def test_geometry_follows_the_keyboard_and_the_engine(browser, tmp_path):
    eckart.explain("3 0; 4 5").save(tmp_path / "a.html")
    page = browser(tmp_path / "a.html", width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    rng = np.random.default_rng(0)
    for A in [
        *rng.integers(-3, 4, (10, 4)),
        [0, 1, 1, 0],
        [0, -2, 2, 0],
        [1, 0, 0, 3],
        [-1, 0, 0, -1],
        [3, 0, 4, 5],
    ]:
        for entry, value in zip(page.locator(".entries input").all(), A, strict=True):
            entry.fill(str(value))
        expected = geometry.moves_of(np.reshape(A, (2, 2)).astype(float)).captions[1:]
        assert page.inner_text("#moves").lower().splitlines() == expected
    page.press("#narrow", "Home")
    assert "becomes a line" in page.inner_text("#outcome")
    assert page.inner_text("#factors .matrix").split() == ["1.5", "1.5", "4.5", "4.5"]
    page.press("#time", "Home")
    page.press("#play", "Enter")
    page.wait_for_selector("#moves .now")
