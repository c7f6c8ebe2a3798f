"""The kernel that codes a tile's integers, band by band, each predicted from those before it.

The integers are ``Q[plane, v, u, row, column]``. A band is one vertical and one horizontal
frequency (v, u) of all the blocks. Names and numbers are those of docs/eck-format.md, "Streams".

One kernel both encodes and decodes, so the two cannot drift apart. Everything that steers it is an
integer. Floats appear only where the encoder chooses what to write.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np
from numba import types
from numba.extending import register_jitable

from eckart._apps.image.arithmetic import (
    BITS,
    DECODING,
    LAST_ODDS,
    POSITION,
    Coder,
    Features,
    code_bit,
    code_counted,
    code_learnt,
    kernel_part,
    log_odds,
)
from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel

CAP = 4095  # on a magnitude that serves as context
QUIET = 6  # below this much context, a count predicts as well as the regression
LEVELS = 60
WEIGHT_SETS = 3  # for level 0, for level 1, and for all higher ones
MAGNITUDE_RATE = 64  # of gradient descent
UPPER_HALF_CHANCE = 30000  # within a level, the larger magnitudes are a little rarer

# The magnitudes from LEVEL_STARTS[i] up to LEVEL_STARTS[i + 1] form level i: 0, 1, 2, 3, 4, 6, 8...
LEVEL_STARTS = np.array([0, 1, *(m << shift for shift in range(30) for m in (2, 3))], np.int64)
# 64 log₂(1 + n), rounded down.
LOG = np.array([((1 + n) ** 64).bit_length() - 1 for n in range(CAP + 1)], np.int32)

# For what runs once for each integer: a call would have to pass every field of every array.
inlined_part = register_jitable(_nrt=False, error_model="numpy", forceinline=True)


class Model(NamedTuple):
    """What has been learnt so far about one kind of plane."""

    counts: Array
    """A row for each quiet context, and then three for whether a band is used."""
    weights: Array
    """The magnitudes' regression: a row for each set of levels."""
    biases: Array
    """One for each level."""


class TileData(NamedTuple):
    """What is coded. The first three axes of each array are (plane, v, u)."""

    Q: Array
    """The integers. They start as zeros, and are filled in when encoding too."""
    used: Array
    """Whether each band is coded. An encoder gives this, and a decoder fills it in."""
    wanted: Array
    """The real numbers that an encoder is to come near. A decoder has none."""
    price: float
    """The squared error that an encoder accepts to save one bit."""
    predicts: bool
    """Whether band (0, 0) is coded as its difference from a guess."""


class Band(NamedTuple):
    """A band's place in its tile."""

    plane: int
    v: int
    u: int


class Maps(NamedTuple):
    """Magnitudes over a band's rows and columns, each map with a border of zeros."""

    here: Array
    """This band's, as far as it is coded."""
    near: Array
    """Those of the two next lower bands."""
    broad: Array
    """Those of all lower bands, with a decay."""
    other: Array
    """Those of the same band in the earlier planes."""


class Context(NamedTuple):
    """Sums of the maps about one integer."""

    same: int
    further: int
    around: int
    total: int


def code_tile(coder: Coder, tile: TileData) -> None:
    """Encode or decode all of a tile."""
    _compiled()(coder, tile, (_new_model(), _new_model()))


@cache
def _compiled() -> Callable[..., None]:
    """Compile the kernel at its first use, or load it from the cache."""
    vector = types.int64[::1]
    matrix = types.int64[:, ::1]
    Q = types.Array(types.int32, 5, "C")
    used = types.Array(types.uint8, 3, "C")
    wanted = types.Array(types.float32, 5, "C")
    coder = types.NamedTuple([vector, types.uint8[::1]], Coder)
    tile = types.NamedTuple([Q, used, wanted, types.float64, types.boolean], TileData)
    model = types.NamedTuple([matrix, matrix, vector], Model)
    return kernel(_code_tile, types.void(coder, tile, types.UniTuple(model, 2)))


def _new_model() -> Model:
    """Return the model with which every stream starts."""
    counts = np.array([[64, 1]] * QUIET + [[2, 1]] * 3)
    weights = 1024 * np.array([[250, 0, -30, 30, 60, -60, 30, 0]] * WEIGHT_SETS)
    biases = -256 * (800 + 150 * (np.arange(LEVELS) - 3).clip(0))
    return Model(counts, weights, biases)


def _code_tile(coder: Coder, tile: TileData, models: tuple[Model, Model]) -> None:
    """Code the bands plane by plane, and in each by diagonals of bands.

    The first plane has the first model, and the other two share the second.
    """
    planes, size, _, rows, columns = tile.Q.shape
    # A band depends only on the diagonal before its own, so two diagonals are kept, in turn. Each
    # has its bands' `here` and their decayed sums. Band v is at v + 1, so that v - 1 always exists.
    diagonals = np.zeros((2, 2, size + 1, rows + 2, columns + 2), np.int32)
    shared_maps = np.zeros((3, rows + 2, columns + 2), np.int32)
    sign_weights = np.zeros((planes, size, size, 4), np.int64)
    for plane in range(planes):
        model = models[min(plane, 1)]
        for diagonal in range(2 * size - 1):
            current = diagonals[diagonal & 1]
            previous = diagonals[1 - (diagonal & 1)]
            for v in range(max(0, diagonal - size + 1), min(diagonal, size - 1) + 1):
                if coder.state[POSITION] > len(coder.data):
                    return  # a damaged stream, or an encoder without room: the caller will see
                u = diagonal - v
                above = int(v > 0 and tile.used[plane, v - 1, u] != 0)
                left = int(u > 0 and tile.used[plane, v, u - 1] != 0)
                context = QUIET + (above + left if diagonal else 1)
                used = code_counted(coder, model.counts, context, int(tile.used[plane, v, u]))
                tile.used[plane, v, u] = used
                if not used:
                    continue
                band = Band(plane, v, u)
                maps = Maps(current[0, v + 1], shared_maps[0], shared_maps[1], shared_maps[2])
                _start_maps(maps, tile, band, previous)
                _code_band(coder, tile, band, maps, model, sign_weights[plane, v, u])
                decayed = current[1, v + 1]
                for i in range(1, rows + 1):
                    for j in range(1, columns + 1):
                        decayed[i, j] = ((3 * maps.broad[i, j]) >> 3) + 160 * maps.here[i, j]


@inlined_part
def _start_maps(maps: Maps, tile: TileData, band: Band, previous: Array) -> None:
    """Fill a band's maps from the previous diagonal of bands, and from the earlier planes."""
    Q = tile.Q
    plane, v, u = band
    # The weights of the two next lower bands. One that has no fellow counts twice.
    above = 0
    if v > 0 and tile.used[plane, v - 1, u]:
        above = 1 if u > 0 else 2
    left = 0
    if u > 0 and tile.used[plane, v, u - 1]:
        left = 1 if v > 0 else 2
    # The weights of the first and second planes. A weight of 0 keeps a branch out of the loop.
    first = 1 if plane > 0 and v + u > 0 else 0
    second = 3 if plane > 1 and v + u > 0 else 0
    second_plane = max(plane - 1, 0)
    for row in range(Q.shape[3]):
        for column in range(Q.shape[4]):
            i = row + 1
            j = column + 1
            maps.here[i, j] = 0
            maps.near[i, j] = above * previous[0, v, i, j] + left * previous[0, v + 1, i, j]
            decayed = above * previous[1, v, i, j] + left * previous[1, v + 1, i, j]
            maps.broad[i, j] = decayed >> 1
            in_first = min(abs(Q[0, v, u, row, column]), CAP)
            in_second = min(abs(Q[second_plane, v, u, row, column]), CAP)
            maps.other[i, j] = first * in_first + second * in_second


@kernel_part
def _code_band(
    coder: Coder, tile: TileData, band: Band, maps: Maps, model: Model, sign_weights: Array
) -> None:
    """Code a band's integers by rows, each as a magnitude and a sign.

    The encoder rounds a magnitude down where the bits saved are worth more than the added error.
    """
    plane, v, u = band
    Q = tile.Q[plane]
    wanted = tile.wanted[plane, v, u]
    predicts = tile.predicts and v + u == 0
    counts, weight_sets, biases = model
    signs_seen = 0
    for row in range(Q.shape[2]):
        for column in range(Q.shape[3]):
            context = _context(maps, row + 1, column + 1)
            guess = _guess_mean(Q[0, 0], row, column) if predicts else 0
            target = 0.0 if coder.state[DECODING] else wanted[row, column] - guess
            size = abs(target)
            magnitude = int(size + 0.5)
            level = 0
            if context.total < QUIET:
                if magnitude == 1:
                    odds_against = counts[context.total, 0] / counts[context.total, 1]
                    if 2 * size - 1 < tile.price * (2 + math.log2(odds_against)):
                        magnitude = 0
                level = code_counted(coder, counts, context.total, int(magnitude > 0))
                if not level:
                    Q[v, u, row, column] = guess
                    continue
            features = _magnitude_features(maps, context, row + 1, column + 1)
            if level < magnitude <= 3 and size < magnitude:
                added_error = 2 * (size - magnitude) + 1
                if added_error < tile.price * _bits_saved(model, features, magnitude):
                    magnitude -= 1
            magnitude = _code_magnitude(coder, weight_sets, biases, features, level, magnitude)
            maps.here[row + 1, column + 1] = min(magnitude, CAP)
            value = magnitude
            if magnitude:
                signs_seen += 1
                slopes = _sign_features(Q, band, row, column)
                odds = log_odds(sign_weights, slopes, 0)
                rate = 30 + 6400 // (64 + signs_seen)  # quick at first, as the weights start at 0
                positive, _ = code_learnt(coder, sign_weights, slopes, odds, rate, int(target > 0))
                if not positive:
                    value = -magnitude
            Q[v, u, row, column] = guess + value


@inlined_part
def _context(maps: Maps, i: int, j: int) -> Context:
    """Sum the maps about their entry (i, j). The total says how large an integer to expect."""
    here, near, broad, other = maps
    same = 2 * (here[i, j - 1] + here[i - 1, j]) + here[i - 1, j - 1] + here[i - 1, j + 1]
    around = broad[i, j - 1] + broad[i, j + 1] + broad[i - 1, j] + broad[i + 1, j]
    further = here[i, j - 2] + here[i - 2, j]  # index -1 is the opposite border
    total = (
        12 * same
        + 6 * further
        + 8 * near[i, j]
        + (broad[i, j] >> 1)
        + (around >> 2)
        + 3 * other[i, j]
    )
    return Context(same, further, around, total)


@inlined_part
def _magnitude_features(maps: Maps, context: Context, i: int, j: int) -> Features:
    """Return the logarithm of the context's total, and those of its parts."""
    _, near, broad, other = maps
    base = _log(context.total >> 1) - 256
    beside = near[i, j - 1] + near[i, j + 1] + near[i - 1, j] + near[i + 1, j]
    return (
        base,
        _log(4 * context.same) - base,
        _log(4 * near[i, j]) - base,
        _log(2 * beside) - base,
        _log(broad[i, j] >> 2) - base,
        _log(context.around >> 4) - base,
        _log(2 * other[i, j]),
        _log(4 * context.further),
    )


@kernel_part
def _code_magnitude(
    coder: Coder, weight_sets: Array, biases: Array, features: Features, level: int, magnitude: int
) -> int:
    """Code a magnitude's level, climbing from ``level``, and then its place within that level."""
    while level < LEVELS - 1:
        weights = weight_sets[min(level, WEIGHT_SETS - 1)]
        odds = log_odds(weights, features, biases[level])
        higher = int(magnitude >= LEVEL_STARTS[level + 1])
        higher, error = code_learnt(coder, weights, features, odds, MAGNITUDE_RATE, higher)
        biases[level] += error
        if not higher:
            break
        level += 1
    found: int = LEVEL_STARTS[level]
    half = (LEVEL_STARTS[level + 1] - found) >> 1
    while half:
        found += half * code_bit(coder, UPPER_HALF_CHANCE, int(magnitude >= found + half))
        half >>= 1
    return found


@kernel_part
def _bits_saved(model: Model, features: Features, magnitude: int) -> np.float32:
    """Return how many bits less ``magnitude - 1`` takes, for a magnitude from 1 to 3."""
    lower = magnitude - 1
    onward = log_odds(model.weights[lower], features, model.biases[lower])
    weights = model.weights[min(magnitude, WEIGHT_SETS - 1)]
    beyond = log_odds(weights, features, model.biases[magnitude])
    # A 0 costs what a 1 does at the opposite odds.
    saved: np.float32 = BITS[onward] + BITS[LAST_ODDS - beyond] - BITS[LAST_ODDS - onward]
    if magnitude == 1:
        saved += np.float32(1)  # a zero has no sign
    return saved


@kernel_part
def _guess_mean(means: Array, row: int, column: int) -> int:
    """Guess a block's mean from those of the blocks before it."""
    if row == 0:
        return int(means[0, column - 1]) if column else 0
    north: int = means[row - 1, column]
    if column == 0 or column == means.shape[1] - 1:
        return north
    west: int = means[row, column - 1]
    north_west: int = means[row - 1, column - 1]
    north_east: int = means[row - 1, column + 1]
    return (5 * west + 4 * north - 2 * north_west + north_east + 4) >> 3


@kernel_part
def _sign_features(Q: Array, band: Band, row: int, column: int) -> Features:
    """Return the same coefficient to the west and north, and the slopes of the next lower bands."""
    _, v, u = band
    west = Q[v, u, row, column - 1] if column and v + u else 0
    north = Q[v, u, row - 1, column] if row and v + u else 0
    across = 0
    if u and 0 < column < Q.shape[3] - 1:
        across = Q[v, u - 1, row, column + 1] - Q[v, u - 1, row, column - 1]
    down = 0
    if v and 0 < row < Q.shape[2] - 1:
        down = Q[v - 1, u, row + 1, column] - Q[v - 1, u, row - 1, column]
    return _signed_log(west), _signed_log(north), _signed_log(across), _signed_log(down)


@kernel_part
def _log(n: int) -> np.int64:
    # In 64 bits like the other features, since Numba indexes only a tuple of one type.
    return np.int64(LOG[min(n, CAP)])


@kernel_part
def _signed_log(n: int) -> int:
    signed: int = 2 * _log(n) if n > 0 else -2 * _log(-n)
    return signed
