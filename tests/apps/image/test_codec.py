"""Compressing a picture to a target, and getting it back."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from pictures import HEART, scene

import eckart
from eckart._apps.image.jpeg import jpeg_bytes
from eckart.image import approximate, compress, decompress, psnr

SIDES = st.integers(1, 50)


@settings(max_examples=80)
@given(SIDES, SIDES, st.integers(1, 4), st.sampled_from("BH"), st.floats(5, 100), st.integers(0, 2))
def test_a_psnr_is_always_reached(rows, columns, channels, dtype, target, kind):
    pixels = scene(rows, columns, channels, dtype)
    noise = np.random.default_rng(rows).integers(0, np.iinfo(dtype).max, pixels.shape, dtype, True)
    pixels = [pixels, noise, (noise & 1) * np.iinfo(dtype).max][kind]
    back = decompress(compress(pixels, target))
    assert (back.shape, back.dtype) == (pixels.shape, pixels.dtype)
    assert psnr(pixels, back) >= target
    if channels in (2, 4):
        assert_array_equal(back[..., -1], pixels[..., -1])


def test_a_drawing_is_stored_exactly_when_that_is_smaller():
    drawing = np.kron(HEART, np.ones((30, 30), int)) * 255
    assert_array_equal(decompress(compress(drawing, 40)), drawing)


def test_quality_follows_the_range_that_16_bits_are_filled_to():
    faint = scene(channels=1).astype(np.uint16) * 4 + 1000
    error = decompress(compress(faint)) - faint.astype(float)
    assert error.std() < 0.12 * faint.std()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: compress(scene(), 30, quality=5), "only one"),
        (lambda: compress(scene(), np.nan), "psnr=nan"),
        (lambda: compress(scene(), quality=0), "1 to 100"),
        (lambda: compress(scene(), max_bytes=20), "fits in 20 bytes"),
        (lambda: compress(scene(), rank=71), "from 1 to 70"),
        (lambda: compress(scene() / 255), "Scale and round"),
        (lambda: compress(np.zeros((3, 8, 8), np.uint8)), "not an image"),
        (lambda: approximate(np.zeros((0, 5))), "no side may be 0"),
        (lambda: decompress(b"\x89PNG"), "not an .eck"),
        (lambda: decompress(scene()), "not ndarray"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(eckart.InputError, match=message):
        call()


@pytest.mark.parametrize(("name", "level", "share"), [("05", 28, 0.58), ("23", 35, 0.42)])
def test_photographs_take_about_half_of_jpeg(name, level, share, data):
    pixels = eckart.image.read(data / f"images/kodim{name}.png")
    assert len(compress(pixels, level)) < share * jpeg_bytes(pixels, level)
