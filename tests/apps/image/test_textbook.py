"""The textbook's rank-k picture, and its file."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from pictures import HEART, scene

from eckart.image import approximate, compress, decompress, psnr


def test_the_heart_is_exact_at_rank_4():
    for heart in (HEART, HEART > 0, (HEART * 255).astype(np.uint8)):
        assert_array_equal(approximate(heart, 4), heart)
    assert_array_equal(decompress(compress(heart, rank=4)), heart)
    assert psnr(heart, approximate(heart, 3)) < 25


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_the_textbook_picture_and_its_file(dtype):
    pixels = scene(channels=4, dtype=dtype)
    drawn = approximate(pixels, 5)
    U, s, Vt = np.linalg.svd(pixels[..., 1].astype(float), full_matrices=False)
    assert_array_equal(drawn[..., 1], ((U[:, :5] * s[:5]) @ Vt[:5]).round())
    assert_array_equal(drawn[..., 3], pixels[..., 3])
    assert 0 < psnr(pixels, drawn) - psnr(pixels, decompress(compress(pixels, rank=5))) < 0.3


def test_the_default_rank_is_the_knee():
    grey = scene(channels=1)
    sums = np.linalg.svd(grey.astype(float), compute_uv=False).cumsum()
    knee = 1 + np.argmax(sums / sums[-1] - np.arange(1, 71) / 70)
    assert_array_equal(approximate(grey), approximate(grey, int(knee)))
    assert_array_equal(approximate(0 * grey), 0 * grey)
