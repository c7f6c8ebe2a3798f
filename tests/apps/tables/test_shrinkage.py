"""denoise."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import eckart


@pytest.mark.parametrize(("m", "n", "sigma"), [(300, 200, 3), (60, 900, 2), (1000, 600, 9)])
def test_shrinkage_beats_every_truncation(m, n, sigma, plant):
    planted = plant(m, n, rank=8)
    A = planted.noisy(sigma)
    result = eckart.denoise(A)
    assert result.rank == 8
    assert result.residuals is None
    assert result.info.noise == pytest.approx(sigma, rel=0.02)
    assert_allclose(eckart.denoise(A, sigma).s, result.s, rtol=0.02)

    unshrunk = eckart.svd(A, 12)
    best_truncation = min(planted.error(unshrunk.truncate(k).reconstruct()) for k in range(13))
    assert planted.error(result.reconstruct()) < 0.98 * best_truncation


@pytest.mark.parametrize("center", [False, True])
def test_values_are_shrunk_by_the_papers_formula(center, plant):
    A = plant(50, 20, rank=2).noisy(1)
    rows = 49 if center else 50  # centring takes one row's worth of noise
    ratio = 20 / rows
    y = eckart.svd(A, 2, center=center).s / np.sqrt(rows)
    expected = np.sqrt(rows) * np.sqrt((y**2 - ratio - 1) ** 2 - 4 * ratio) / y
    assert_allclose(eckart.denoise(A, 1, center=center).s, expected, rtol=1e-10)


def test_columns_in_different_units(plant):
    planted = plant(500, 30, rank=3)
    units = np.geomspace(0.01, 1000, 30)
    result = eckart.denoise(planted.noisy(0.5) * units)
    assert result.rank == 3
    assert planted.error(result.reconstruct() / units) < 0.1


def test_nothing_is_left_of_noise_or_of_zeros(plant):
    assert eckart.denoise(plant(120, 80, rank=2).noise).rank == 0
    assert eckart.denoise(np.zeros((120, 80))).rank == 0


def test_a_matrix_without_noise_stays_as_it_is(plant):
    planted = plant(120, 80, rank=2)
    assert planted.error(eckart.denoise(planted.clean).reconstruct()) < 1e-13
    assert_allclose(eckart.denoise(planted.noise, 0).reconstruct(), planted.noise, atol=1e-12)


def test_columns_of_zeros_do_not_lower_the_noise_level(plant):
    A = plant(120, 80, rank=2).noisy(1)
    padded = eckart.denoise(np.hstack([A, np.zeros_like(A)]))
    assert padded.rank == 2
    assert padded.info.noise == pytest.approx(eckart.denoise(A).info.noise)


def test_single_precision_stays_single(plant):
    A = plant(120, 80, rank=2).noisy(1)
    assert eckart.denoise(A.astype(np.float32)).U.dtype == np.float32


def test_a_complex_matrix(plant):
    planted = plant(120, 80, rank=2)
    denoised = eckart.denoise(1j * planted.clean + planted.noise).reconstruct()
    assert planted.error(denoised / 1j) < 0.2


@pytest.mark.parametrize(
    ("A", "sigma", "message"),
    [
        ([[1, np.nan], [2, 3]], None, "is NaN"),
        ([[1, 2], [3, 4]], -1, "sigma=-1"),
        ([[1, 2, 3]], None, "Give sigma"),
    ],
)
def test_bad_input(A, sigma, message):
    with pytest.raises(eckart.InputError, match=message):
        eckart.denoise(A, sigma)
