"""Denoising by shrinking the singular values of groups of similar patches.

The rounds are those of weighted nuclear norm minimisation (Gu, Zhang, Zuo and Feng, 2014). The
shrinkage departs from theirs in being smooth, which does better and needs no vectors.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from eckart._apps.image.groups import kernels
from eckart._apps.image.noise import noise_level, unclipped
from eckart._apps.image.textbook import as_samples
from eckart._apps.image.transform import OPPONENT
from eckart._apps.shared.gaussian import diagonals, layout, packed, unpacked
from eckart._base import memory
from eckart._base.threads import Team, whole_team
from eckart._base.types import Array
from eckart._base.validation import require_sigma
from eckart._engine.kernels.small import invert

# All were tuned on six photographs at a sigma of 25, and hold from 10 to 50.
SIZE, ROUNDS = 7, 5
GROUP, SPAN = 32, 32  # patches in a group, and places along a side of the search for them
FEEDBACK = 0.13  # the share of the noisy image that is put back before each round
FIRST, LATER = 0.576, 0.19  # thresholds, as shares of the largest squared value of pure noise
CHROMA = 1.4  # colour has less detail to lose
TILE = 16  # references along a side


def denoise(colour: Array, sigma: float | None) -> tuple[Array, float]:
    """The denoised channels, and the noise's standard deviation."""
    require_sigma(sigma)
    memory.require(24 * colour.size, "Denoising the image", "Cut it into parts.")
    low, span = float(colour.min()), float(colour.max()) - float(colour.min())
    if not span or sigma == 0:
        return colour.copy(), sigma or 0.0
    axes = (OPPONENT if colour.shape[2] == 3 else np.eye(1)).astype(np.float32)
    noisy = np.empty((len(axes), *colour.shape[:2]), np.float32)
    for i, plane in enumerate(noisy):
        plane[:] = np.subtract(colour[..., i], low, dtype=float) / span
    clipped = ((noisy == 0) | (noisy == 1)).any(axis=0)
    noisy = np.tensordot(axes, noisy, 1)
    if sigma is None:
        levels = np.array([noise_level(plane, clipped) for plane in noisy])
    else:
        levels = np.full(len(noisy), min(float(sigma) / span, 1e3))
    with whole_team() as team:
        clean = _rounds(noisy, levels, team)
    del noisy
    clean = np.tensordot(axes.T, clean, 1)
    level = math.sqrt(np.mean(levels**2))
    if clipped.mean() > 1e-3 and level:
        clean = unclipped(clean, level)
    return as_samples((plane.astype(float) * span + low for plane in clean), colour), level * span


def _rounds(noisy: Array, levels: Array, team: Team) -> Array:
    current, size = noisy, min(SIZE, *noisy.shape[1:])
    for turn in range(ROUNDS):
        starts = []  # the references tile the image, from another corner in each round
        for length in noisy.shape[1:]:
            places = np.unique([0, *range(3 * turn % size, length - size, size), length - size])
            starts.append(np.array_split(places, math.ceil(len(places) / TILE)))
        tiles = list(product(*starts))
        sums, totals = np.zeros_like(noisy), np.zeros_like(noisy)
        work = partial(_tile, current, noisy, levels, size)
        for done, (window, parts) in enumerate(team.stream(work, tiles, team.size)):
            sums[window] += parts[0]
            totals[window] += parts[1]
            team.progress.report("denoising", (turn + done / len(tiles)) / ROUNDS)
        current = np.divide(sums, totals, out=sums)
        if turn < ROUNDS - 1:
            current *= 1 - FEEDBACK
            current += np.multiply(noisy, FEEDBACK, out=totals)
        del work, totals
    return current


def _tile(current: Array, noisy: Array, levels: Array, size: int, tile: Sequence[Array]) -> Any:
    """The groups of these references: the window that they lie in, and its sums and weights."""
    rows, columns = (
        slice(
            max(min(s[0] - SPAN // 2, n - size + 1 - SPAN), 0), max(s[-1] + SPAN // 2, SPAN) + size
        )
        for s, n in zip(tile, current.shape[1:], strict=True)
    )
    window = slice(None), rows, columns
    planes, tops, lefts = current[window].copy(), tile[0] - rows.start, tile[1] - columns.start
    count = min(GROUP, math.prod(min(n - size + 1, SPAN) for n in planes.shape[1:]))
    places = np.empty((len(tops) * len(lefts), count, 2), np.int32)
    guide = np.pad(planes[0], ((0, 0), (0, SPAN)))
    work = np.empty((2, max(SPAN, count)), np.float32)
    kernels().match(guide, size, SPAN, tops, lefts, places, work)

    def gathered(plane: Array, places: Array) -> Array:
        patches = np.empty((*places.shape[:2], size, size), np.float32)
        kernels().gather(plane, np.ascontiguousarray(places), patches)
        return patches

    parts = np.zeros((2, *planes.shape), np.float32)
    for i, plane in enumerate(planes):
        variance = FIRST * levels[i] ** 2
        if current is not noisy:  # what has been taken out is no longer there
            removed = gathered((plane - noisy[i, rows, columns]) ** 2, places[:, :1])
            variance = LATER * abs(levels[i] ** 2 - removed.mean(axis=(1, 2, 3)))
        groups = gathered(plane, places)
        edge = (size + math.sqrt(count)) ** 2 * (CHROMA if i else 1)
        ranks = _shrink(groups.reshape(len(groups), count, -1), edge * variance)
        kernels().scatter(groups, (1 + ranks) ** np.float32(-0.3), places, *parts[:, i])
    return window, parts


def _shrink(groups: Array, threshold: Any) -> Array:
    """In place, about each group's mean patch. Returns how many values each keeps, in effect.

    A singular value s loses the share f(f(t / (t + s²))), where f(x) = 3x² - 2x³: nearly all below
    the threshold t, and nearly nothing above. Being rational, that can be applied to the Gram
    matrix as it is, in a third of the time that its eigenvectors take.
    """
    mean, identity = groups.mean(axis=1, keepdims=True), np.eye(groups.shape[1], dtype=np.float32)
    groups -= mean
    grams = packed(groups @ groups.mT)
    # Single precision resolves no threshold below this.
    least = 1e-5 * diagonals(grams).sum(axis=1) + 1e-20
    grams /= np.maximum(threshold, least).astype(np.float32)[:, None]
    grams += packed(identity[None])
    invert(grams, layout(grams), grams.dtype)
    lost = unpacked(grams)
    for _ in range(2):
        lost = lost @ lost @ (3 * identity - 2 * lost)
    groups -= lost @ groups
    groups += mean
    return np.asarray(np.trace(identity - lost, axis1=1, axis2=2).clip(0))
