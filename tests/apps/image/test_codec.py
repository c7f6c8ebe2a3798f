"""The .eck codec and the textbook's rank-k pictures."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from eck_by_the_page import rgb_patches
from folders import SAVED
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal
from pictures import HEART, resealed, scene
from threadpoolctl import threadpool_limits

import eckart
from eckart._apps.image import entropy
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


def test_a_drawing_is_stored_exactly_when_that_is_smaller():
    drawing = np.kron(HEART, np.ones((30, 30), int)) * 255
    assert_array_equal(decompress(compress(drawing, 40)), drawing)


def test_quality_follows_the_range_that_16_bits_are_filled_to():
    faint = scene(channels=1).astype(np.uint16) * 4 + 1000
    error = decompress(compress(faint)) - faint.astype(float)
    assert error.std() < 0.12 * faint.std()


def test_tiles_leave_no_seams_and_threads_change_nothing(monkeypatch):
    pixels = scene(150, 200)
    monkeypatch.setattr("eckart._apps.image.patches.PRICE", 0)  # so that tiles quantise alike
    whole = decompress(compress(pixels, quality=40))
    monkeypatch.setattr("eckart._apps.image.patches.TILE_BLOCKS", 4)
    tiled = compress(pixels, quality=40)
    assert psnr(whole, decompress(tiled)) > 70
    with threadpool_limits(1):
        assert compress(pixels, quality=40) == tiled


@given(
    arrays.arrays(np.int32, st.sampled_from([(1, 1, 1, 1, 1), (3, 2, 2, 3, 4), (1, 1, 1, 2, 9)]),
                  elements=st.integers(-2, 2) | st.integers(-(2**22), 2**22)),
    st.booleans(),
)  # fmt: skip
def test_any_integers_come_back(values, predicts):
    stream, written = entropy.encode(values, price=0, predicts=predicts)
    assert_array_equal(written, values)
    assert_array_equal(entropy.decode(stream, values.shape, predicts=predicts), values)


def test_version_1_opens_and_the_page_describes_it():
    expected = np.load(SAVED / "image-1.npz")
    for name in expected.files:
        found = decompress(SAVED / f"{name}-1.eck")
        assert found.dtype == expected[name].dtype
        assert psnr(expected[name], found) > 70
    assert psnr(expected["patches"], rgb_patches((SAVED / "patches-1.eck").read_bytes())) > 70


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


def test_every_cut_and_flipped_bit_is_noticed():
    data = compress(scene(), 28)
    for i in range(len(data)):
        for damaged in (data[:i], data[:i] + bytes([data[i] ^ 1 << i % 8]) + data[i + 1 :]):
            with pytest.raises(eckart.InputError):
                decompress(damaged)
    with pytest.raises(eckart.InputError, match="limit is 150,000,000"):
        decompress(resealed(data[:8] + struct.pack("<II", 60_000, 60_000) + data[16:]))
    with pytest.raises(eckart.InputError, match="version 9"):
        decompress(resealed(data[:4] + b"\x09" + data[5:]))


def test_fuzzing_with_bounds_checks(tmp_path):
    program = (
        "import pathlib, pictures; files = sorted(pathlib.Path('../saved').glob('*.eck')); "
        "print(*pictures.fuzz([file.read_bytes() for file in files], 3000))"
    )
    checked = {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_OPT": "1"}
    command = [sys.executable, "-B", "-W", "error::RuntimeWarning", "-c", program]
    support = SAVED.parent / "support"
    done = subprocess.run(command, cwd=support, env=os.environ | checked, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    assert min(map(int, done.stdout.split())) > 30


@pytest.mark.parametrize(("name", "level", "share"), [("05", 28, 0.58), ("23", 35, 0.42)])
def test_photographs_take_about_half_of_jpeg(name, level, share, data):
    pixels = eckart.image.read(data / f"images/kodim{name}.png")
    assert len(compress(pixels, level)) < share * jpeg_bytes(pixels, level)
