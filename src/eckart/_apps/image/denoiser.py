"""Denoising by shrinking the singular values of groups of similar patches.

The rounds are those of weighted nuclear norm minimisation (Gu, Zhang, Zuo and Feng, 2014). The
shrinkage departs from theirs in being smooth, which does better and needs no vectors.

In each round, *reference* patches tile the image. Each gets a group of the patches most like it.
The groups are shrunk, and a pixel becomes the weighted mean of all the patches that cover it.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from eckart._apps.image.groups import SPAN, find_groups, gather, scatter
from eckart._apps.image.noise import noise_level, undo_clipping
from eckart._apps.image.textbook import as_samples
from eckart._apps.image.transform import OPPONENT
from eckart._apps.shared.gaussian import diagonals, layout, packed, unpacked
from eckart._base import limits, memory
from eckart._base.threads import Team, whole_team
from eckart._base.types import Array
from eckart._base.validation import require_sigma
from eckart._engine.kernels.small import invert

# These, with the groups' own sizes, were tuned on six photographs at a sigma of 25. They hold from
# 10 to 50.
PATCH_SIZE = 7
ROUNDS = 5
FEEDBACK = 0.13  # the share of the noisy image that is put back before each round
# Thresholds, as shares of the largest squared singular value of pure noise.
FIRST_THRESHOLD = 0.576
LATER_THRESHOLD = 0.19
CHROMA_FACTOR = 1.4  # on the threshold, as colour has less detail to lose
WEIGHT_POWER = np.float32(-0.3)  # of 1 + a group's rank: one that keeps less keeps less noise

ROUND_SHIFT = 3  # pixels by which the references move in each round
TILE_REFERENCES = 16  # along a side of what one thread takes at a time
BYTES_PER_SAMPLE = 24  # six float32 copies of the image
MAX_LEVEL = 1e3  # times the image's range: nothing is left by then, and its square stays finite
CLIPPED_SHARE = 1e-3  # with more of the pixels at the ends of their range, noise was clipped


class Denoised(NamedTuple):
    """The denoised channels, and the noise's standard deviation in their units."""

    colour: Array
    sigma: float


class _Tile(NamedTuple):
    """Some references: one at each pair of a top row and a left column."""

    tops: Array
    lefts: Array


class _Patchwork(NamedTuple):
    """A tile's shrunk patches, added up over the window of the image that they lie in."""

    window: tuple[slice, slice, slice]
    sums: Array
    totals: Array
    """The weights that went into the sums."""


def denoise(colour: Array, sigma: float | None) -> Denoised:
    """Remove noise of this standard deviation, or of an estimated one."""
    require_sigma(sigma)
    memory.require(BYTES_PER_SAMPLE * colour.size, "Denoising the image", "Cut it into parts.")
    low = float(colour.min())
    span = float(colour.max()) - low
    if span == 0 or sigma == 0:
        return Denoised(colour.copy(), sigma or 0.0)

    # The work is done on planes from 0 to 1, turned to brightness and two colour differences.
    rows, columns, channels = colour.shape
    planes = np.empty((channels, rows, columns), np.float32)
    for channel in range(channels):
        planes[channel] = np.subtract(colour[..., channel], low, dtype=float) / span
    clipped = ((planes == 0) | (planes == 1)).any(axis=0)
    colour_axes = (OPPONENT if channels == 3 else np.eye(1)).astype(np.float32)
    planes = np.tensordot(colour_axes, planes, axes=1)

    if sigma is None:
        levels = np.array([noise_level(plane, clipped) for plane in planes])
    else:
        levels = np.full(channels, min(float(sigma) / span, MAX_LEVEL))
    with whole_team() as team:
        planes = _denoise_planes(planes, levels, team)

    planes = np.tensordot(colour_axes.T, planes, axes=1)
    level = math.sqrt(np.mean(levels**2))
    if level and clipped.mean() > CLIPPED_SHARE:
        undo_clipping(planes, level)
    in_own_units = (plane.astype(float) * span + low for plane in planes)
    return Denoised(as_samples(in_own_units, like=colour), level * span)


def _denoise_planes(noisy: Array, levels: Array, team: Team) -> Array:
    """Run all the rounds on planes whose noise has these standard deviations."""
    _, rows, columns = noisy.shape
    size = min(PATCH_SIZE, rows, columns)
    current = noisy
    for turn in range(ROUNDS):
        tiles = [
            _Tile(tops, lefts)
            for tops in _reference_starts(rows, size, turn)
            for lefts in _reference_starts(columns, size, turn)
        ]
        sums = np.zeros_like(noisy)
        totals = np.zeros_like(noisy)
        work = partial(_denoise_tile, current=current, noisy=noisy, levels=levels, size=size)
        for done, patchwork in enumerate(team.stream(work, tiles, team.size)):
            sums[patchwork.window] += patchwork.sums
            totals[patchwork.window] += patchwork.totals
            team.progress.report("denoising", (turn + done / len(tiles)) / ROUNDS)
        current = np.divide(sums, totals, out=sums)
        if turn < ROUNDS - 1:
            current *= 1 - FEEDBACK
            current += np.multiply(noisy, FEEDBACK, out=totals)
        del work, totals  # two copies of the image, freed before the next round makes its own
    return current


def _reference_starts(length: int, size: int, turn: int) -> list[Array]:
    """Return where the references start along one side, split into a run for each tile.

    They cover the side from another offset in each round, and always touch both of its ends.
    """
    offset = ROUND_SHIFT * turn % size
    last = length - size
    starts = np.unique([0, *range(offset, last, size), last])
    return np.array_split(starts, math.ceil(len(starts) / TILE_REFERENCES))


def _searched_span(starts: Array, length: int, size: int) -> slice:
    """Return the pixels along one side that the searches around these references can reach."""
    # Near an end of the side, a search moves inwards and keeps its width.
    last_search = length - size + 1 - SPAN
    start = max(min(starts[0] - SPAN // 2, last_search), 0)
    stop = max(starts[-1] + SPAN // 2, SPAN) + size
    return slice(start, stop)


def _denoise_tile(
    tile: _Tile, *, current: Array, noisy: Array, levels: Array, size: int
) -> _Patchwork:
    """Find and shrink the groups of a tile's references. Brightness chooses them for all planes."""
    rows = _searched_span(tile.tops, current.shape[1], size)
    columns = _searched_span(tile.lefts, current.shape[2], size)
    window = (slice(None), rows, columns)
    planes = current[window].copy()
    corners = find_groups(planes[0], size, tile.tops - rows.start, tile.lefts - columns.start)
    references = corners[:, :1]
    group_count, members, _ = corners.shape
    # The largest squared singular value of members x size² entries of unit noise.
    noise_edge = (size + math.sqrt(members)) ** 2

    sums, totals = np.zeros((2, *planes.shape), np.float32)
    for index, plane in enumerate(planes):
        variance = levels[index] ** 2
        if current is noisy:
            threshold = FIRST_THRESHOLD * variance
        else:
            # The noise that has been taken out is no longer there.
            removed = (plane - noisy[index, rows, columns]) ** 2
            removed_variances = gather(removed, references, size).mean(axis=(1, 2, 3))
            threshold = LATER_THRESHOLD * abs(variance - removed_variances)
        edge = noise_edge if index == 0 else noise_edge * CHROMA_FACTOR
        groups = gather(plane, corners, size)
        ranks = _shrink(groups.reshape(group_count, members, -1), edge * threshold)
        weights = (1 + ranks) ** WEIGHT_POWER
        scatter(groups, weights, corners, sums=sums[index], totals=totals[index])
    return _Patchwork(window, sums, totals)


def _shrink(groups: Array, threshold: Array | float) -> Array:
    """Shrink each group in place, about its mean patch. Return the rank each keeps, in effect.

    A singular value s loses the share f(f(t / (t + s²))), where f(x) = 3x² - 2x³: nearly all below
    the threshold t, and nearly nothing above. Being rational, that can be applied to the Gram
    matrix as it is, in a third of the time that its eigenvectors take.
    """
    identity = np.eye(groups.shape[1], dtype=np.float32)
    mean = groups.mean(axis=1, keepdims=True)
    groups -= mean
    grams = packed(groups @ groups.mT)
    # Single precision resolves no threshold below this.
    least_threshold = 1e-5 * diagonals(grams).sum(axis=1) + 1e-20
    thresholds = np.maximum(threshold, least_threshold).astype(np.float32)

    # (I + G / t)⁻¹ has the eigenvalues t / (t + s²).
    grams /= thresholds[:, None]
    grams += packed(identity[None])
    if limits.is_compiler_off():
        lost = np.linalg.inv(unpacked(grams))
    else:
        invert(grams, layout(grams), grams.dtype)
        lost = unpacked(grams)
    for _ in range(2):
        lost = lost @ lost @ (3 * identity - 2 * lost)

    groups -= lost @ groups
    groups += mean
    ranks: Array = np.trace(identity - lost, axis1=1, axis2=2)
    return ranks.clip(0)
