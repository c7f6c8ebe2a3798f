"""A binary arithmetic coder, and two ways to predict a decision: counts and logistic regression.

Each ``code_`` function both encodes and decodes. It takes the bit to write, which a decoder
ignores, and returns the bit that the stream holds. All is integer arithmetic, so every machine
reads a stream alike. The numbers are fixed by docs/eck-format.md, under "Streams".

These functions are compiled into the kernel of `bands`. Numba's cache watches only that file, so
delete the cache after an edit here.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from eckart._base.types import Array

# The entries of a coder's state: the ends of its interval, the four bytes that a decoder is looking
# at, the number of bytes shifted out so far, and whether it decodes.
LOW, HIGH, CODE, POSITION, DECODING = range(5)
WORD_MASK = 0xFFFFFFFF

CERTAIN = 65536  # chances are given in parts of this
ODDS_LIMIT = 3072  # log-odds run from -ODDS_LIMIT to ODDS_LIMIT - 1, in 256ths
LAST_ODDS = 2 * ODDS_LIMIT - 1  # the last index into a table over the log-odds

type Features = tuple[int, ...]  # what a regression predicts from

# Parts of a kernel allocate nothing, so they can do without Numba's reference counts.
kernel_part = register_jitable(_nrt=False, error_model="numpy")


def _logistic_table() -> Array:
    """Return the chance of a 1 for each of the log-odds, computed in integers alone."""
    one = 1 << 60
    decay = 4278222805  # exp(-1/256), in parts of 2³²
    power = one
    likely = []
    for _ in range(ODDS_LIMIT + 1):
        chance = one * CERTAIN // (one + power)
        likely.append(min(chance, CERTAIN - 1))
        power = (power * decay) >> 32
    unlikely = [CERTAIN - chance for chance in reversed(likely[1:])]
    return np.array(unlikely + likely[:-1], np.int32)


SQUASH = _logistic_table()
BITS = -np.log2(SQUASH / CERTAIN).astype(np.float32)  # what a 1 costs at each of the log-odds


class Coder(NamedTuple):
    """An encoder or a decoder. It consists of arrays, so that a kernel can change it."""

    state: Array
    data: Array


def new_encoder(room: int) -> Coder:
    """Start an encoder. Beyond ``room`` bytes it counts its output, but does not keep it."""
    state = np.zeros(5, np.int64)
    state[HIGH] = WORD_MASK
    return Coder(state, np.empty(room, np.uint8))


def new_decoder(stream: bytes) -> Coder:
    """Start a decoder. Past the end of the stream it reads zeros."""
    state = np.zeros(5, np.int64)
    state[HIGH] = WORD_MASK
    state[CODE] = int.from_bytes(stream[:4].ljust(4, b"\0"))
    state[DECODING] = True
    # A writable copy has the same type for Numba as the encoder's array.
    return Coder(state, np.frombuffer(bytearray(stream), np.uint8))


def finished_stream(encoder: Coder) -> bytes | None:
    """Return all that an encoder has written, or None if it ran out of room."""
    state, data = encoder
    if state[POSITION] >= len(data):
        return None
    # The decoder reads zeros after the end, so one more byte lands between low and high.
    last_byte = state[HIGH] >> 24
    return data[: state[POSITION]].tobytes() + bytes([last_byte])


def is_at_end(decoder: Coder) -> bool:
    """Tell whether a decoder stands where the encoder of its stream stopped."""
    return bool(decoder.state[POSITION] == len(decoder.data) - 1)


@kernel_part
def code_bit(coder: Coder, chance: int, bit: int) -> int:
    """Code one decision, in which a 1 has this ``chance``."""
    state, data = coder
    low = state[LOW]
    high = state[HIGH]
    middle = low + (((high - low) * chance) >> 16)
    if state[DECODING]:
        bit = int(state[CODE] <= middle)
    if bit:
        high = middle
    else:
        low = middle + 1
    # A top byte on which both ends agree is settled, and is shifted out.
    while (low ^ high) >> 24 == 0:
        position = state[POSITION]
        if state[DECODING]:
            byte = data[position + 4] if position + 4 < len(data) else 0
            state[CODE] = ((state[CODE] << 8) & WORD_MASK) | byte
        elif position < len(data):
            data[position] = low >> 24
        state[POSITION] = position + 1
        low = (low << 8) & WORD_MASK
        high = ((high << 8) & WORD_MASK) | 0xFF
    state[LOW] = low
    state[HIGH] = high
    return bit


@kernel_part
def code_counted(coder: Coder, counts: Array, context: int, bit: int) -> int:
    """Code a decision whose chance is the share of 1s so far in its context.

    A row of ``counts`` holds the number of decisions and the number of 1s, both in halves.
    """
    chance = max((counts[context, 1] << 16) // counts[context, 0], 1)
    bit = code_bit(coder, chance, bit)
    counts[context, 0] += 2
    counts[context, 1] += 2 * bit
    return bit


@kernel_part
def log_odds(weights: Array, features: Features, bias: int) -> int:
    """Return a regression's log-odds of a 1, as an index into SQUASH and BITS."""
    total = bias << 8
    for k in range(len(features)):
        total += weights[k] * features[k]
    return max(0, min((total >> 16) + ODDS_LIMIT, LAST_ODDS))


@kernel_part
def code_learnt(
    coder: Coder, weights: Array, features: Features, odds: int, rate: int, bit: int
) -> tuple[int, int]:
    """Code a decision at the regression's `log_odds`, then take a step of gradient descent.

    Returns the bit, and the error of the prediction in 4096ths.
    """
    chance = SQUASH[odds]
    bit = code_bit(coder, chance, bit)
    error = ((bit << 16) - chance) >> 4
    for k in range(len(features)):
        weights[k] += (error * rate * features[k] + 8192) >> 14
    return bit, error
