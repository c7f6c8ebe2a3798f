"""Finding the step that just meets a target."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pictures import scene

from eckart.image import compress, decompress, psnr


@settings(max_examples=30)
@given(st.integers(60, 6000))
def test_a_size_is_never_exceeded_and_is_used(size):
    assert 0.9 * size - 20 <= len(compress(scene(), max_bytes=size)) <= size


def test_targets_are_met_closely_and_in_order():
    pixels = scene(200, 300)
    assert 36 <= psnr(pixels, decompress(compress(pixels, 36))) < 36.05
    sizes = [len(compress(pixels, quality=q)) for q in (1, 30, 75, 95, 100)]
    assert sizes == sorted(set(sizes))
    assert compress(pixels) == compress(pixels, quality=75)
    assert_array_equal(decompress(compress(pixels, np.inf)), pixels)
    assert_array_equal(decompress(compress(pixels, max_bytes=10**6)), pixels)
