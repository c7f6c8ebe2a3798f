"""Many small Gaussian posteriors at once: the step that completion and ratings have in common.

A symmetric matrix is packed as the row of its upper triangle.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache

import numpy as np

from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._base.types import Array

CHUNK = 400_000  # numbers in a batch of small matrices


@cache
def _triangle(size: int) -> tuple[Array, Array]:
    """Where a symmetric matrix's distinct entries are, and where each entry is among those."""
    rows, columns = np.triu_indices(size)
    found = np.empty((size, size), np.intp)
    found[rows, columns] = found[columns, rows] = np.arange(len(rows))
    return rows * size + columns, found


def layout(triangles: Array) -> Array:
    """Where each entry of a matrix is in its packed row."""
    return _triangle(math.isqrt(2 * triangles.shape[1]))[1]


def packed(matrices: Array) -> Array:
    return matrices.reshape(len(matrices), -1).take(_triangle(matrices.shape[1])[0], axis=1)


def unpacked(triangles: Array) -> Array:
    return triangles.take(layout(triangles), axis=1)


def diagonals(triangles: Array) -> Array:
    return triangles.take(layout(triangles).diagonal(), axis=1)


def outer(vectors: Array) -> Array:
    return vectors[:, :, None] * vectors[:, None, :]


def in_chunks[Value](
    team: Team, count: int, width: int, task: Callable[[Iterator[slice]], Value]
) -> list[Value]:
    """``task`` on each thread's runs of ``count`` items, which take ``width`` numbers each."""
    return team.run(task, cut(count, max(CHUNK // width, 64)), team.size)


def posteriors(precisions: Array, pulls: Array) -> tuple[Array, Array]:
    """The means and covariances of the densities ``exp(pull · x - x · precision · x / 2)``."""
    covariances = np.linalg.inv(precisions)
    return (covariances @ pulls[..., None])[..., 0], covariances


def second_moments(forms: Array, constant: int, compiled: bool) -> Array:
    """Packed ``E[z zᵀ]`` under densities ``exp(-z · form · z / 2)``, where ``z[constant]`` is 1.
    That row of it holds the means. ``forms`` is packed too, and may be overwritten."""
    if compiled:
        from eckart._engine.kernels.small import invert

        invert(forms, layout(forms), np.dtype(float), constant)
        return forms
    precisions = unpacked(forms)
    pulls = -precisions[:, constant]
    precisions[:, constant] = precisions[:, :, constant] = 0
    precisions[:, constant, constant] = pulls[:, constant] = 1
    means, covariances = posteriors(precisions, pulls)
    covariances[:, constant, constant] = 0
    return packed(covariances + outer(means))
