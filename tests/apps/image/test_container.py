"""The .eck file: released versions, and damage."""

import os
import struct
import subprocess
import sys

import numpy as np
import pytest
from eck_by_the_page import rgb_patches
from folders import SAVED
from pictures import resealed, scene

import eckart
from eckart.image import compress, decompress, psnr


def test_version_1_opens_and_the_page_describes_it():
    expected = np.load(SAVED / "image-1.npz")
    for name in expected.files:
        found = decompress(SAVED / f"{name}-1.eck")
        assert found.dtype == expected[name].dtype
        assert psnr(expected[name], found) > 70
    assert psnr(expected["patches"], rgb_patches((SAVED / "patches-1.eck").read_bytes())) > 70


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
