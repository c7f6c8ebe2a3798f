"""The entropy coder of .eck files, as docs/eck-format.md specifies it.

One kernel both encodes and decodes, so the two cannot drift apart. Everything that steers it is an
integer. Floats appear only where the encoder chooses what to write.
"""

from __future__ import annotations

import math
from functools import cache
from typing import Any

import numpy as np
from numba import types
from numba.extending import register_jitable

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel

LOW, HIGH, CODE, PLACE, DECODING = range(5)  # the arithmetic coder's state
LIMIT = 3072  # log-odds run from -LIMIT to LIMIT - 1, in 256ths
CAP = 4095  # on a magnitude that serves as context
QUIET = 6  # below this much context, a count predicts as well as the regression
SETS, LEVELS = 3, 60
# The magnitudes from BOUNDS[i] up to BOUNDS[i + 1] form level i.
BOUNDS = np.array([0, 1, *(m << e for e in range(30) for m in (2, 3))], np.int64)
FIRST_WEIGHTS = 1024 * np.array([250, 0, -30, 30, 60, -60, 30, 0])
FIRST_BIASES = -256 * (800 + 150 * (np.arange(LEVELS) - 3).clip(0))
RATE = 64
WORTH_A_BAND = 0.95  # a band with nothing larger costs more than it gives


def _tables() -> tuple[Array, Array]:
    """From log-odds to a chance in 65536; and 64 log₂(1 + n), rounded down."""
    one, power, upper = 1 << 60, 1 << 60, []
    for _ in range(LIMIT + 1):
        upper.append(min((one << 16) // (one + power), 65535))
        power = power * 4278222805 >> 32  # exp(-1/256)
    squash = np.array([65536 - chance for chance in upper[:0:-1]] + upper[:-1], np.int32)
    return squash, np.array([((1 + n) ** 64).bit_length() - 1 for n in range(CAP + 1)], np.int32)


SQUASH, LOG = _tables()
BITS = -np.log2(SQUASH / 65536).astype(np.float32)
_helper = register_jitable(_nrt=False, error_model="numpy")  # they allocate nothing


@_helper
def _code(state: Array, data: Array, chance: int, bit: int) -> int:
    """One binary decision, where a 1 has this ``chance`` in 65536. Beyond ``data`` are zeros."""
    low, high = state[LOW], state[HIGH]
    middle = low + ((high - low) * chance >> 16)
    if state[DECODING]:
        bit = int(state[CODE] <= middle)
    low, high = (low, middle) if bit else (middle + 1, high)
    while (low ^ high) >> 24 == 0:
        place = state[PLACE]
        if state[DECODING]:
            byte = data[place + 4] if place + 4 < len(data) else 0
            state[CODE] = (state[CODE] << 8 & 0xFFFFFFFF) | byte
        elif place < len(data):
            data[place] = low >> 24
        state[PLACE] = place + 1
        low, high = low << 8 & 0xFFFFFFFF, (high << 8 & 0xFFFFFFFF) | 255
    state[LOW], state[HIGH] = low, high
    return bit


@_helper
def _counted(state: Array, data: Array, counts: Array, context: int, bit: int) -> int:
    """A decision whose chance is the share of 1s so far, in ``counts[context]``."""
    bit = _code(state, data, max((counts[context, 1] << 16) // counts[context, 0], 1), bit)
    counts[context, 0] += 2
    counts[context, 1] += 2 * bit
    return bit


@_helper
def _log(n: int) -> Any:
    return LOG[min(n, CAP)]


@_helper
def _odds(weights: Array, x: Any, bias: int) -> int:
    """As an index into SQUASH."""
    total = bias << 8
    for k in range(len(x)):
        total += weights[k] * x[k]
    return max(0, min((total >> 16) + LIMIT, 2 * LIMIT - 1))


@_helper
def _learnt(
    state: Array, data: Array, weights: Array, x: Any, odds: int, rate: int, bit: int
) -> Any:
    """A decision by logistic regression, and a step of gradient descent. Also gives the error."""
    bit = _code(state, data, SQUASH[odds], bit)
    error = ((bit << 16) - SQUASH[odds]) >> 4
    for k in range(len(x)):
        weights[k] += (error * rate * x[k] + 8192) >> 14
    return bit, error


@_helper
def _magnitude(
    state: Array, data: Array, weights: Array, biases: Array, x: Any, level: int, m: int
) -> Any:
    while level < LEVELS - 1:
        row = weights[min(level, SETS - 1)]
        odds = _odds(row, x, biases[level])
        bit, error = _learnt(state, data, row, x, odds, RATE, int(m >= BOUNDS[level + 1]))
        biases[level] += error
        if not bit:
            break
        level += 1
    found, span = BOUNDS[level], (BOUNDS[level + 1] - BOUNDS[level]) >> 1
    while span:
        found += span * _code(state, data, 30000, int(m >= found + span))
        span >>= 1
    return found


@_helper
def _saving(weights: Array, biases: Array, x: Any, m: int) -> Any:
    """The bits that a magnitude of ``m - 1`` takes less than one of ``m``, for ``m`` up to 3."""
    onward = _odds(weights[m - 1], x, biases[m - 1])
    beyond = _odds(weights[min(m, SETS - 1)], x, biases[m])
    last = 2 * LIMIT - 1
    return BITS[onward] + BITS[last - beyond] - BITS[last - onward] + (m == 1)


@_helper
def _guess(Q: Array, r: int, c: int) -> Any:
    """A block's mean, from those of the blocks before it."""
    if r == 0:
        return Q[0, c - 1] if c else 0
    if c == 0 or c == Q.shape[1] - 1:
        return Q[r - 1, c]
    return (5 * Q[r, c - 1] + 4 * Q[r - 1, c] - 2 * Q[r - 1, c - 1] + Q[r - 1, c + 1] + 4) >> 3


@_helper
def _signed_log(n: int) -> Any:
    return 2 * _log(n) if n > 0 else -2 * _log(-n)


@_helper
def _sign_features(Q: Array, v: int, u: int, r: int, c: int) -> Any:
    """The same coefficient to the west and north, and the slopes of the next lower bands."""
    west = Q[v, u, r, c - 1] if c and u + v else 0
    north = Q[v, u, r - 1, c] if r and u + v else 0
    across = Q[v, u - 1, r, c + 1] - Q[v, u - 1, r, c - 1] if u and 0 < c < Q.shape[3] - 1 else 0
    down = Q[v - 1, u, r + 1, c] - Q[v - 1, u, r - 1, c] if v and 0 < r < Q.shape[2] - 1 else 0
    return _signed_log(west), _signed_log(north), _signed_log(across), _signed_log(down)


@_helper
def _band(
    state: Array, data: Array, counts: Array, weights: Array, biases: Array, signs: Array,
    Q: Array, v: int, u: int, predicts: bool, wanted: Array, price: float,
    here: Array, near: Array, broad: Array, other: Array,
) -> None:  # fmt: skip
    """The last four have a border of zeros: this band's magnitudes, the next lower bands', all
    lower bands' with a decay, and the earlier planes'."""
    seen = 0
    for r in range(Q.shape[2]):
        for c in range(Q.shape[3]):
            i, j = r + 1, c + 1
            same = 2 * (here[i, c] + here[r, j]) + here[r, c] + here[r, j + 1]
            around = broad[i, c] + broad[i, j + 1] + broad[r, j] + broad[i + 1, j]
            further = here[i, c - 1] + here[r - 1, j]  # index -1 is the opposite border
            total = (
                12 * same
                + 6 * further
                + 8 * near[i, j]
                + (broad[i, j] >> 1)
                + (around >> 2)
                + 3 * other[i, j]
            )
            guess = _guess(Q[0, 0], r, c) if predicts else 0
            target = 0.0 if state[DECODING] else wanted[r, c] - guess
            size, level = abs(target), 0
            m = int(size + 0.5)
            if total < QUIET:
                if m == 1 and 2 * size - 1 < price * (
                    2 + math.log2(counts[total, 0] / counts[total, 1])
                ):
                    m = 0
                level = _counted(state, data, counts, total, int(m > 0))
                if not level:
                    Q[v, u, r, c] = guess
                    continue
            base = _log(total >> 1) - 256
            beside = near[i, c] + near[i, j + 1] + near[r, j] + near[i + 1, j]
            # Adding 0 widens to 64 bits; Numba indexes only a tuple of one type.
            x = (
                base + 0,
                _log(4 * same) - base,
                _log(4 * near[i, j]) - base,
                _log(2 * beside) - base,
                _log(broad[i, j] >> 2) - base,
                _log(around >> 4) - base,
                _log(2 * other[i, j]) + 0,
                _log(4 * further) + 0,
            )
            if (
                level < m <= 3
                and size < m
                and 2 * (size - m) + 1 < price * _saving(weights, biases, x, m)
            ):
                m -= 1
            m = _magnitude(state, data, weights, biases, x, level, m)
            here[i, j] = min(m, CAP)
            if m:
                seen += 1
                y = _sign_features(Q, v, u, r, c)
                rate = 30 + 6400 // (64 + seen)
                if not _learnt(state, data, signs, y, _odds(signs, y, 0), rate, int(target > 0))[0]:
                    m = -m
            Q[v, u, r, c] = guess + m


def _tile(
    state: Array, data: Array, weights: Array, biases: Array, counts: Array, signs: Array,
    used: Array, work: Array, Q: Array, wanted: Array, price: float, predicts: bool,
) -> None:  # fmt: skip
    """Plane by plane, and in each by diagonals of bands. ``work`` holds two diagonals."""
    planes, size, _, rows, columns = Q.shape
    near, broad, other = work[0, 0, 0], work[0, 1, 0], work[1, 0, 0]
    for p in range(planes):
        kind = min(p, 1)
        for d in range(2 * size - 1):
            now, before = work[d & 1], work[1 - (d & 1)]
            for v in range(max(0, d - size + 1), min(d, size - 1) + 1):
                u = d - v
                up, left = v > 0 and used[p, v - 1, u], u > 0 and used[p, v, u - 1]
                if state[PLACE] > len(data):
                    return
                context = QUIET + int(up) + int(left) + int(d == 0)
                used[p, v, u] = _counted(state, data, counts[kind], context, int(used[p, v, u]))
                if not used[p, v, u]:
                    continue
                here, decayed = now[0, v + 1], now[1, v + 1]
                a, b = (2 - (u > 0)) * up, (2 - (v > 0)) * left
                first, second = int(p > 0 and d > 0), int(p > 1 and d > 0)
                for r in range(rows):
                    for c in range(columns):
                        i, j = r + 1, c + 1
                        here[i, j] = 0
                        near[i, j] = a * before[0, v, i, j] + b * before[0, v + 1, i, j]
                        broad[i, j] = (a * before[1, v, i, j] + b * before[1, v + 1, i, j]) >> 1
                        other[i, j] = first * min(abs(Q[0, v, u, r, c]), CAP)
                        other[i, j] += 3 * second * min(abs(Q[p - second, v, u, r, c]), CAP)
                _band(
                    state, data, counts[kind], weights[kind], biases[kind], signs[p, v, u],
                    Q[p], v, u, predicts and d == 0, wanted[p, v, u], price,
                    here, near, broad, other,
                )  # fmt: skip
                for i in range(1, rows + 1):
                    for j in range(1, columns + 1):
                        decayed[i, j] = (3 * broad[i, j] >> 3) + 160 * here[i, j]


@cache
def _compiled() -> Any:
    def array(kind: Any, dimensions: int) -> Any:
        return types.Array(kind, dimensions, "C")

    long, byte, word = types.int64, types.uint8, types.int32
    arrays = [(long, 1), (byte, 1), (long, 3), (long, 2), (long, 3), (long, 4), (byte, 3)]
    arrays += [(word, 5), (word, 5), (types.float32, 5)]
    signature = types.void(*(array(*each) for each in arrays), types.float64, types.boolean)
    return kernel(_tile, signature)


def _run(
    state: Array, data: Array, used: Array, shape: Any, wanted: Array, price: float, predicts: bool
) -> Array:
    weights, biases = np.tile(FIRST_WEIGHTS, (2, SETS, 1)), np.tile(FIRST_BIASES, (2, 1))
    counts = np.tile([[[64, 1]] * QUIET + [[2, 1]] * 3], (2, 1, 1))
    signs, Q = np.zeros((*shape[:3], 4), np.int64), np.zeros(shape, np.int32)
    work = np.zeros((2, 2, shape[1] + 1, shape[3] + 2, shape[4] + 2), np.int32)
    _compiled()(state, data, weights, biases, counts, signs, used, work, Q, wanted, price, predicts)
    return Q


def encode(wanted: Array, price: float, predicts: bool) -> tuple[bytes, Array]:
    """A stream, and the integers that it holds: near ``wanted``, which has the axes (plane,
    vertical band, horizontal band, row, column). A bit is worth ``price`` in squared error."""
    wanted = np.ascontiguousarray(wanted, np.float32)
    largest = np.maximum(wanted.max(axis=(3, 4)), -wanted.min(axis=(3, 4)))
    room = 4 * wanted.size + 64
    while True:
        state, data = np.array([0, 0xFFFFFFFF, 0, 0, 0]), np.empty(room, np.uint8)
        used = (largest > (WORTH_A_BAND if price else 0.5)).astype(np.uint8)
        Q = _run(state, data, used, wanted.shape, wanted, price, predicts)
        if state[PLACE] < room:
            # The decoder reads zeros after the end, so one more byte lands between low and high.
            return data[: state[PLACE]].tobytes() + bytes([state[HIGH] >> 24]), Q
        room *= 4


def decode(stream: bytes, shape: tuple[int, ...], predicts: bool) -> Array:
    """Raises ValueError if the stream does not end where the integers do."""
    state = np.array([0, 0xFFFFFFFF, int.from_bytes(stream[:4].ljust(4, b"\0")), 0, 1])
    used, nothing = np.zeros(shape[:3], np.uint8), np.empty((*shape[:3], 0, 0), np.float32)
    Q = _run(state, np.frombuffer(bytearray(stream), np.uint8), used, shape, nothing, 0, predicts)
    if state[PLACE] != len(stream) - 1:
        raise ValueError("a stream of coefficients has the wrong length")
    return Q
