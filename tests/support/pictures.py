"""Generated pictures, and damage for the files that are made of them."""

import struct
import zlib

import numpy as np

import eckart

HEART = np.array(
    [list(row) for row in ["0110110", "1111111", "1111111", "0111110", "0011100", "0001000"]], int
)


def scene(rows=70, columns=90, channels=3, dtype=np.uint8):
    """Waves, a disc, a slope and a fine grain, all from formulas so that they never change."""
    y, x, c = np.ogrid[:rows, :columns, :channels]
    disc = (y - rows / 2) ** 2 + (x - columns / 3) ** 2 < (rows / 4) ** 2
    grain = (y * y * 31 + x * x * 17 + x * y * 7 + c) % 23 / 500
    value = 0.2 + 0.12 * np.sin(x / (3 + c) + y / 7) + 0.35 * disc + 0.25 * x / columns + grain
    pixels = (value * np.iinfo(dtype).max).astype(dtype)
    return pixels[..., 0] if channels == 1 else pixels


def resealed(data):
    return bytes(data[:-4]) + struct.pack("<I", zlib.crc32(data[:-4]))


def fuzz(files, rounds):
    """How many damaged files decoded, and how many were refused. Anything else raises."""
    rng, outcomes = np.random.default_rng(0), [0, 0]
    for turn in range(rounds):
        data = bytearray(files[turn % len(files)])
        for _ in range(rng.integers(1, 5)):
            place = rng.integers(4, min(60, len(data)) if rng.random() < 0.4 else len(data))
            run = min(rng.choice([1, 1, 1, 4, 300]), len(data) - place)
            data[place : place + run] = (
                rng.bytes(run) if turn % 3 else bytes([rng.choice([0, 255])]) * run
            )
        try:
            pixels = eckart.image.decompress(resealed(data))
        except eckart.InputError:
            outcomes[1] += 1
        else:
            assert pixels.shape[:2] == struct.unpack_from("<II", data, 8)
            outcomes[0] += 1
    return outcomes
