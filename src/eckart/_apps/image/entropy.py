"""Quantising coefficients into a stream of bytes, and reading the integers back.

Arrays have the axes (plane, vertical band, horizontal band, row, column). With ``predicts``, band
(0, 0) is taken to hold the means of blocks, and each is predicted from its neighbours.
"""

import numpy as np

from eckart._apps.image import arithmetic
from eckart._apps.image.bands import TileData, code_tile
from eckart._base.types import Array

WORTH_A_BAND = 0.95  # a band with nothing larger costs more than it gives


def encode(wanted: Array, *, price: float, predicts: bool) -> tuple[bytes, Array]:
    """Return a stream, and the integers near ``wanted`` that it holds.

    A bit is worth ``price`` in squared error. At a price of 0, each number is simply rounded.
    """
    wanted = np.ascontiguousarray(wanted, np.float32)
    largest = np.maximum(wanted.max(axis=(3, 4)), -wanted.min(axis=(3, 4)))
    negligible = WORTH_A_BAND if price else 0.5
    used = (largest > negligible).astype(np.uint8)
    room = 4 * wanted.size + 64
    while True:
        encoder = arithmetic.new_encoder(room)
        Q = np.zeros(wanted.shape, np.int32)
        tile = TileData(Q, used, wanted, price=float(price), predicts=predicts)
        code_tile(encoder, tile)
        stream = arithmetic.finished_stream(encoder)
        if stream is not None:
            return stream, Q
        room *= 4


def decode(stream: bytes, shape: tuple[int, ...], *, predicts: bool) -> Array:
    """Return a stream's integers. Raise ValueError if the stream does not end where they do."""
    decoder = arithmetic.new_decoder(stream)
    Q = np.zeros(shape, np.int32)
    used = np.zeros(shape[:3], np.uint8)
    nothing_wanted = np.empty((*shape[:3], 0, 0), np.float32)
    tile = TileData(Q, used, nothing_wanted, price=0.0, predicts=predicts)
    code_tile(decoder, tile)
    if not arithmetic.is_at_end(decoder):
        raise ValueError("a stream of coefficients has the wrong length")
    return Q
