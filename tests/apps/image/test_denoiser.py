"""The image denoiser, and its estimate of the noise."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pictures import scene

import eckart
from eckart._apps.image import denoiser
from eckart.image import denoise, psnr


def noisy(pixels, sigma):
    return pixels + np.random.default_rng(0).normal(0, sigma, pixels.shape)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("sigma", [10, 25, 50])
def test_most_noise_goes_whether_or_not_its_level_is_given(channels, sigma):
    clean = scene(100, 130, channels)
    damaged = noisy(clean, sigma)
    found, level = denoiser.denoise(np.atleast_3d(damaged), None)
    assert level == pytest.approx(sigma, rel=0.12)
    assert psnr(clean, denoise(damaged, sigma)) > psnr(clean, damaged) + 7
    assert psnr(clean, found) > psnr(clean, damaged) + 7


def test_groups_are_shrunk_as_their_singular_values_say():
    groups = np.random.default_rng(0).normal(size=(3, 32, 49)).astype(np.float32)
    mean = groups.mean(axis=1, keepdims=True)
    U, s, Vt = np.linalg.svd(groups - mean, full_matrices=False)
    lost = 50 / (50 + s**2)
    for _ in range(2):
        lost = 3 * lost**2 - 2 * lost**3
    denoiser._shrink(groups, 50)
    assert_allclose(groups, mean + (U * (s * (1 - lost))[:, None]) @ Vt, atol=1e-4)


def test_units_types_and_alpha_are_kept():
    damaged = noisy(scene(40, 50, 4), 15).clip(0, 255).astype(np.uint8)
    result = denoise(damaged, 15)
    assert_array_equal(result[..., 3], damaged[..., 3])
    for unit, dtype in ((257, np.uint16), (1 / 255, np.float32), (1e200, float)):
        other = denoise((damaged.astype(float) * unit).astype(dtype), 15 * unit)
        assert other.dtype == dtype
        assert abs(other / unit - result).mean() < 0.4


def test_clipped_noise_does_not_grey_the_blacks():
    clean = np.kron([[5, 250]], np.ones((60, 60)))
    result = denoise(noisy(clean, 30).round().clip(0, 255).astype(np.uint8), 30)
    assert abs(result - clean).mean() < 4


@settings(max_examples=40)
@given(st.integers(1, 45), st.integers(1, 45), st.sampled_from([0, 1e-6, 5, 1e9]), st.booleans())
def test_any_size_and_level(rows, columns, sigma, flat):
    pixels = scene(rows, columns, 1) // (128 if flat else 1) * 1.0
    result = denoise(pixels, sigma)
    assert pixels.min() <= result.min() <= result.max() <= pixels.max()
    assert result.shape == pixels.shape
    if sigma < 1:
        assert abs(result - pixels).max() < 0.02 * np.ptp(pixels) + 1e-9


@pytest.mark.parametrize(
    ("pixels", "sigma", "message"),
    [
        (scene(), -1, "sigma=-1"),
        (scene(5, 90), None, "Give sigma"),
        (scene() * np.nan, 1, "finite"),
    ],
)
def test_bad_input(pixels, sigma, message):
    with pytest.raises(eckart.InputError, match=message):
        denoise(pixels, sigma)


def test_a_standard_image_beats_bm3d(data):
    clean = eckart.image.read(data / "images/set12/05.png")
    assert psnr(clean, denoise(noisy(clean, 25), 25).clip(0, 255)) > 29.5  # BM3D has 29.40
