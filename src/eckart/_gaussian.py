"""Many small Gaussian posteriors at once: the step that completion and ratings have in common."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np

from eckart._threads import Team
from eckart._types import Array

Value = TypeVar("Value")

CHUNK = 400_000  # numbers in a batch of small matrices
ENTRIES_PER_ITEM = 200  # of a sparse matrix, that cost as much to add up as one matrix to invert


@cache
def _triangle(size: int) -> tuple[Array, Array]:
    """Where a symmetric matrix's distinct entries are, and where each entry is among those."""
    rows, columns = np.triu_indices(size)
    places = np.empty((size, size), np.intp)
    places[rows, columns] = places[columns, rows] = np.arange(len(rows))
    return rows * size + columns, places


def packed(matrices: Array) -> Array:
    return matrices.reshape(len(matrices), -1).take(_triangle(matrices.shape[1])[0], axis=1)


def unpacked(triangles: Array) -> Array:
    return triangles.take(_triangle(math.isqrt(2 * triangles.shape[1]))[1], axis=1)


def outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None, :]


def in_chunks(
    team: Team,
    count: int,
    width: int,
    task: Callable[[Iterator[slice]], Value],
    ends: Array | None = None,
) -> list[Value]:
    """``task`` on each thread's runs of ``count`` items, which take ``width`` numbers each.

    ``ends`` is the running count of their entries, where some have far more than others.
    """
    step = max(CHUNK // width, 64)
    cuts = list(range(0, count, step))
    if ends is not None:
        work = ends + ENTRIES_PER_ITEM * np.arange(len(ends))
        cuts = np.unique(
            np.searchsorted(work, np.arange(0, work[-1], step * ENTRIES_PER_ITEM), "right") - 1
        ).tolist()
    return team.run(task, [slice(*pair) for pair in pairwise([*cuts, count])], team.size)


def posteriors(precisions: Array, pulls: Array, compiled: bool = False) -> tuple[Array, Array]:
    """The means and covariances of the densities ``exp(pull · x - x · precision · x / 2)``."""
    if compiled:
        from eckart._kernels.small import invert

        invert(covariances := precisions.astype(float))
        covariances = covariances.astype(precisions.dtype, copy=False)
    else:
        covariances = np.linalg.inv(precisions)
    return (covariances @ pulls[..., None])[..., 0], covariances


def diagonals(triangles: Array) -> Array:
    return triangles.take(_triangle(math.isqrt(2 * triangles.shape[1]))[1].diagonal(), axis=1)
