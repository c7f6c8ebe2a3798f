"""The codec proper: an image as quantised coefficients of its patches, tile by tile."""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.image import entropy, transform
from eckart._apps.image.transform import ANGLES, BLOCK, Transform
from eckart._base import memory
from eckart._base.threads import Team
from eckart._base.types import Array, DType
from eckart._io.images.picture import squared_error

Tile = tuple[slice, slice]
"""Rows and columns of blocks."""

TILE_BLOCKS = 64  # each tile has its own stream, so that tiles can be coded at once
SAMPLE_BLOCKS, SAMPLE_TILES, LEARNT_FROM = 16, 16, 600
FINEST, COARSEST = 0.5, 8192.0  # steps; the first keeps every coefficient within 16 bits
PRICE = 0.09  # of a bit, in squared steps
_SETTINGS = struct.Struct("<fHHB")


class Settings(NamedTuple):
    step: float
    low: int
    high: int
    """The samples that the transform sees as -128 and 127."""
    transform: Transform

    def packed(self) -> bytes:
        angles = self.transform.angles
        pairs = np.column_stack([np.flatnonzero(angles), angles[angles != 0]])
        return _SETTINGS.pack(*self[:3], self.transform.scale) + pairs.astype(np.uint8).tobytes()

    @staticmethod
    def unpacked(data: bytes, planes: int) -> Settings:
        step, low, high, scale = _SETTINGS.unpack_from(data)
        pairs = np.frombuffer(data[_SETTINGS.size :], np.uint8).reshape(-1, 2)
        if (
            not (FINEST <= step <= COARSEST and low < high and scale)
            or (pairs[:, 0] >= ANGLES).any()
        ):
            raise ValueError("its settings are impossible")
        angles = np.zeros(ANGLES, np.int8)
        angles[pairs[:, 0]] = pairs[:, 1].view(np.int8)
        return Settings(step, low, high, Transform(angles, scale, planes))


class Grid:
    """An image's blocks, and work on its tiles."""

    def __init__(self, shape: Sequence[int], team: Team) -> None:
        self.blocks = math.ceil(shape[0] / BLOCK), math.ceil(shape[1] / BLOCK)
        self.shape = (shape[2], BLOCK, BLOCK, *self.blocks)
        self.tiles, self._team = self.cut(TILE_BLOCKS), team

    def cut(self, most: int) -> list[Tile]:
        def spans(length: int) -> list[slice]:
            count = math.ceil(length / most)
            return [
                slice(*ends) for ends in pairwise(length * i // count for i in range(count + 1))
            ]

        return list(product(spans(self.blocks[0]), spans(self.blocks[1])))

    def each[Value](
        self, work: Callable[[Any], Value], items: Sequence[Any] | None = None
    ) -> list[Value]:
        def task(share: Iterator[Any]) -> list[Value]:
            return [work(item) for item in share]

        shares = self._team.run(task, self.tiles if items is None else items, self._team.size)
        return [value for share in shares for value in share]

    def around(self, tile: Tile) -> tuple[Tile, Tile]:
        """The tile with the blocks that it overlaps, and the tile's place among those."""
        rows, columns = (
            slice(max(s.start - 1, 0), min(s.stop + 1, n))
            for s, n in zip(tile, self.blocks, strict=True)
        )
        high, wide = (
            slice(s.start - w.start, s.stop - w.start)
            for s, w in zip(tile, (rows, columns), strict=True)
        )
        return (rows, columns), (high, wide)

    def drawn(self, Q: Array, settings: Settings, tile: Tile, like: Array) -> Array:
        """A tile's pixels, with the type and shape of ``like``."""
        wider, inner = self.around(tile)
        step, low, high, basis = settings
        X = basis.inverse(Q[..., wider[0], wider[1]] * np.float32(step), step)
        X = X[_in_pixels(inner)][: len(like), : like.shape[1]]
        X += 128
        X *= (high - low) / 255
        return np.asarray(np.rint(X, out=X).clip(0, high - low, out=X).astype(like.dtype) + low)


def _in_pixels(tile: Tile) -> Tile:
    rows, columns = (slice(BLOCK * span.start, BLOCK * span.stop) for span in tile)
    return rows, columns


class Encoder:
    """First `prepare`, with a rough step; then `encode` at any number of steps."""

    def __init__(self, colour: Array, team: Team) -> None:
        self._colour, self._grid = colour, Grid(colour.shape, team)
        purpose = f"Compressing {colour.shape[1]:,} x {len(colour):,} pixels"
        memory.require(6 * math.prod(self._grid.shape), purpose, "Use a smaller image.")
        # An instrument seldom fills 16 bits, and what it does fill is stretched for viewing.
        self.low, self.high = 0, 255
        if colour.itemsize > 1:
            self.low = min(int(colour.min()), 65535 - 255)
            self.high = max(int(colour.max()), self.low + 255)
        tiles, self._transform = self._grid.cut(SAMPLE_BLOCKS), transform.fixed(colour.shape[2])
        chosen = np.random.default_rng(0).permutation(len(tiles))[:SAMPLE_TILES]
        parts = self._grid.each(self._forward, [tiles[i] for i in chosen])
        self.sample = np.concatenate([part.reshape(*part.shape[:3], -1) for part in parts], axis=3)
        """Some blocks' coefficients under the fixed transform."""

    def prepare(self, step: float, learns: bool = True) -> None:
        if learns:
            few = self.sample[..., :: math.ceil(self.sample.shape[3] / LEARNT_FROM)]
            share = few.shape[3] / math.prod(self._grid.blocks)
            self._transform = transform.learn(few, step, share)
        self._coefficients = np.empty(self._grid.shape, np.float32)
        self._Q = np.empty(self._grid.shape, np.int16)

        def work(tile: Tile) -> None:
            self._coefficients[..., tile[0], tile[1]] = self._forward(tile)

        self._grid.each(work)

    def encode(self, step: float) -> list[bytes]:
        self._settings = Settings(float(np.float32(step)), self.low, self.high, self._transform)

        def work(tile: Tile) -> bytes:
            wanted = self._coefficients[..., tile[0], tile[1]] / np.float32(step)
            stream, self._Q[..., tile[0], tile[1]] = entropy.encode(wanted, PRICE, True)
            return stream

        return [self._settings.packed(), *self._grid.each(work)]

    def squared_error(self) -> float:
        """Of what the last `encode` decodes to."""

        def work(tile: Tile) -> float:
            original = self._colour[_in_pixels(tile)]
            return squared_error(
                original, self._grid.drawn(self._Q, self._settings, tile, original)
            )

        return sum(self._grid.each(work))

    def _forward(self, tile: Tile) -> Array:
        wider, inner = self._grid.around(tile)
        X = self._colour[_in_pixels(wider)]
        X = np.pad(X, ((0, -len(X) % BLOCK), (0, -X.shape[1] % BLOCK), (0, 0)), "edge")
        X = np.subtract(X, self.low, dtype=np.float32)
        X *= 255 / (self.high - self.low)
        X -= 128
        return self._transform.forward(X)[..., inner[0], inner[1]]


def decode(
    sections: Sequence[bytes], shape: tuple[int, int, int], dtype: DType, team: Team
) -> Array:
    grid = Grid(shape, team)
    if len(sections) != 1 + len(grid.tiles):
        raise ValueError("it has the wrong number of tiles")
    settings = Settings.unpacked(sections[0], shape[2])
    if settings.high > np.iinfo(dtype).max:
        raise ValueError("its range does not fit its samples")
    Q, colour = np.empty(grid.shape, np.int16), np.empty(shape, dtype)

    def read(job: tuple[Tile, bytes]) -> None:
        part = Q[..., job[0][0], job[0][1]]
        part[:] = entropy.decode(job[1], part.shape, True)

    def draw(tile: Tile) -> None:
        part = colour[_in_pixels(tile)]
        part[:] = grid.drawn(Q, settings, tile, part)

    grid.each(read, list(zip(grid.tiles, sections[1:], strict=True)))
    grid.each(draw)
    return colour
