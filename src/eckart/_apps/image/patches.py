"""Storing an image as quantised coefficients of its patches: method 1 of docs/eck-format.md."""

import math
import struct
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from eckart._apps.image import entropy, transform
from eckart._apps.image.tiles import Grid, Tile
from eckart._apps.image.transform import ANGLES, BLOCK, Transform
from eckart._base import memory
from eckart._base.threads import Team
from eckart._base.types import Array, DType
from eckart._io.images.picture import squared_error

TILE_BLOCKS = 64  # along a side; each tile has its own stream, so that tiles can be coded at once
FINEST = 0.5  # the least step, which keeps every coefficient within 16 bits
COARSEST = 8192.0
PRICE = 0.09  # of a bit, in squared steps

# The encoder forecasts from a sample of small tiles, and learns from some of their blocks.
SAMPLE_TILES = 16
SAMPLE_TILE_BLOCKS = 16
LEARNING_BLOCKS = 600

_SETTINGS = struct.Struct("<fHHB")  # the step, low, high, and the angles' scale


class Settings(NamedTuple):
    """A file's first section: all that a decoder needs beside the integers."""

    step: float
    low: int
    """The sample that the transform sees as -128."""
    high: int
    """The sample that the transform sees as 127."""
    transform: Transform

    def pack(self) -> bytes:
        """Return the section: the numbers, then the index and value of each angle that is not 0."""
        numbers = _SETTINGS.pack(self.step, self.low, self.high, self.transform.scale)
        indices = np.flatnonzero(self.transform.angles)
        pairs = np.column_stack([indices, self.transform.angles[indices]])
        return numbers + pairs.astype(np.uint8).tobytes()

    @staticmethod
    def unpack(section: bytes, planes: int) -> Settings:
        """Read the section, and refuse what no encoder writes."""
        step, low, high, scale = _SETTINGS.unpack_from(section)
        pairs = np.frombuffer(section[_SETTINGS.size :], np.uint8).reshape(-1, 2)
        indices, values = pairs.T
        numbers_are_possible = FINEST <= step <= COARSEST and low < high and scale > 0
        if not numbers_are_possible or (indices >= ANGLES).any():
            raise ValueError("its settings are impossible")
        angles = np.zeros(ANGLES, np.int8)
        angles[indices] = values.view(np.int8)
        return Settings(step, low, high, Transform(angles, scale=scale, planes=planes))


class Encoder:
    """Encodes one image at any number of steps. Call `prepare` once, before `encode`."""

    low: int
    high: int
    """The range of the samples, as in `Settings`."""
    sample: Array
    """Some blocks' coefficients under the fixed transform, as (planes, 16, 16, count)."""

    def __init__(self, colour: Array, team: Team, *, learns: bool) -> None:
        self._colour = colour
        self._team = team
        self._learns = learns
        self._grid = Grid(colour.shape)
        self._tiles = self._grid.tiles(TILE_BLOCKS)
        rows, columns, planes = colour.shape
        # Each coefficient is kept as a float32, and as an int16 once it is quantised.
        needed = 6 * math.prod(self._grid.coefficient_shape)
        memory.require(needed, f"Compressing {columns:,} x {rows:,} pixels", "Use a smaller image.")
        self.low, self.high = _sample_range(colour)
        self._transform = transform.fixed(planes)
        self.sample = self._take_sample()

    def prepare(self, rough_step: float) -> None:
        """Learn a transform that suits steps near this one, and transform the whole image."""
        if self._learns:
            stride = math.ceil(self.sample.shape[3] / LEARNING_BLOCKS)
            blocks = self.sample[..., ::stride]
            share = blocks.shape[3] / (self._grid.rows * self._grid.columns)
            self._transform = transform.learn(blocks, step=rough_step, share=share)
        self._coefficients = np.empty(self._grid.coefficient_shape, np.float32)
        self._Q = np.empty(self._grid.coefficient_shape, np.int16)

        def transform_tile(tile: Tile) -> None:
            tile.blocks_of(self._coefficients)[:] = self._coefficients_of(tile)

        _in_parallel(self._team, transform_tile, self._tiles)

    def encode(self, step: float) -> list[bytes]:
        """Quantise at this step, and return the sections: the settings, and each tile's stream."""
        stored_step = np.float32(step)
        self._settings = Settings(float(stored_step), self.low, self.high, self._transform)

        def encode_tile(tile: Tile) -> bytes:
            wanted = tile.blocks_of(self._coefficients) / stored_step
            stream, integers = entropy.encode(wanted, price=PRICE, predicts=True)
            tile.blocks_of(self._Q)[:] = integers
            return stream

        streams = _in_parallel(self._team, encode_tile, self._tiles)
        return [self._settings.pack(), *streams]

    def squared_error(self) -> float:
        """Return the squared error of the pixels that the last `encode` decodes to."""

        def measure_tile(tile: Tile) -> float:
            original = tile.pixels_of(self._colour)
            decoded = _draw_tile(self._Q, self._settings, self._grid, tile, like=original)
            return squared_error(original, decoded)

        return sum(_in_parallel(self._team, measure_tile, self._tiles))

    def _take_sample(self) -> Array:
        """Transform some small tiles, scattered over the image in the same way each time."""
        tiles = self._grid.tiles(SAMPLE_TILE_BLOCKS)
        chosen = np.random.default_rng(0).permutation(len(tiles))[:SAMPLE_TILES]
        parts = _in_parallel(self._team, self._coefficients_of, [tiles[i] for i in chosen])
        return np.concatenate([part.reshape(*part.shape[:3], -1) for part in parts], axis=3)

    def _coefficients_of(self, tile: Tile) -> Array:
        """Transform one tile. Its neighbours take part, so that it leaves no seam."""
        wider = self._grid.with_neighbours(tile)
        pixels = wider.pixels_of(self._colour)
        missing_rows = -pixels.shape[0] % BLOCK
        missing_columns = -pixels.shape[1] % BLOCK
        pixels = np.pad(pixels, ((0, missing_rows), (0, missing_columns), (0, 0)), mode="edge")
        X = np.subtract(pixels, self.low, dtype=np.float32)
        X *= 255 / (self.high - self.low)
        X -= 128
        return tile.within(wider).blocks_of(self._transform.forward(X))


def decode(
    sections: Sequence[bytes], shape: tuple[int, int, int], dtype: DType, team: Team
) -> Array:
    """Return the colour channels that these sections hold."""
    grid = Grid(shape)
    tiles = grid.tiles(TILE_BLOCKS)
    if len(sections) != 1 + len(tiles):
        raise ValueError("it has the wrong number of tiles")
    settings = Settings.unpack(sections[0], planes=shape[2])
    if settings.high > np.iinfo(dtype).max:
        raise ValueError("its range does not fit its samples")
    streams = sections[1:]
    Q = np.empty(grid.coefficient_shape, np.int16)
    colour = np.empty(shape, dtype)

    def read_stream(index: int) -> None:
        integers = tiles[index].blocks_of(Q)
        integers[:] = entropy.decode(streams[index], integers.shape, predicts=True)

    def fill_tile(tile: Tile) -> None:
        pixels = tile.pixels_of(colour)
        pixels[:] = _draw_tile(Q, settings, grid, tile, like=pixels)

    # A tile's pixels depend on its neighbours' integers, so all streams are read first.
    _in_parallel(team, read_stream, range(len(tiles)))
    _in_parallel(team, fill_tile, tiles)
    return colour


def _sample_range(colour: Array) -> tuple[int, int]:
    """Return the lowest and highest sample that the transform provides for, at least 255 apart."""
    if colour.itemsize == 1:
        return 0, 255
    # An instrument seldom fills 16 bits, and what it does fill is stretched for viewing.
    low = min(int(colour.min()), 65535 - 255)
    high = max(int(colour.max()), low + 255)
    return low, high


def _draw_tile(Q: Array, settings: Settings, grid: Grid, tile: Tile, like: Array) -> Array:
    """Turn the image's integers into one tile's pixels, with the type and shape of ``like``."""
    wider = grid.with_neighbours(tile)
    coefficients = wider.blocks_of(Q) * np.float32(settings.step)
    X = settings.transform.inverse(coefficients, settings.step)
    X = tile.within(wider).pixels_of(X)
    X = X[: like.shape[0], : like.shape[1]]  # without the last blocks' overhang
    span = settings.high - settings.low
    X += 128
    X *= span / 255
    np.rint(X, out=X)
    X.clip(0, span, out=X)
    return np.asarray(X.astype(like.dtype) + settings.low)


def _in_parallel[Item, Value](
    team: Team, work: Callable[[Item], Value], items: Sequence[Item]
) -> list[Value]:
    """Call ``work`` on each item, on all the team's threads, and return the values in order."""

    def work_on_share(share: Iterator[Item]) -> list[Value]:
        return [work(item) for item in share]

    shares = team.run(work_on_share, items, team.size)
    return [value for share in shares for value in share]
