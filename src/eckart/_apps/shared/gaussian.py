"""Many small Gaussian posteriors at once: the step that completion and ratings have in common.

A stack of symmetric matrices is *packed* as a 2-D array. Each row holds one matrix's upper
triangle, row after row, so that it begins with the whole of that matrix's first row.
"""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from eckart._base import limits
from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._base.types import Array

CHUNK = 400_000  # numbers in a batch of small matrices
LEAST_CHUNK = 64  # matrices in a batch, however large each is


class _Triangle(NamedTuple):
    """The indices that pack and unpack a symmetric matrix of one size."""

    in_matrix: Array
    """For each packed entry, its position in the flattened matrix."""
    in_packed_row: Array
    """For each entry of the matrix, its position in the packed row."""


@cache
def _triangle(size: int) -> _Triangle:
    rows, columns = np.triu_indices(size)
    positions = np.arange(len(rows))
    in_packed_row = np.empty((size, size), np.intp)
    in_packed_row[rows, columns] = positions
    in_packed_row[columns, rows] = positions
    return _Triangle(rows * size + columns, in_packed_row)


def layout(triangles: Array) -> Array:
    """Return, for each entry of these packed matrices, its position in a packed row."""
    size = math.isqrt(2 * triangles.shape[1])  # a row has size * (size + 1) / 2 entries
    return _triangle(size).in_packed_row


def packed(matrices: Array) -> Array:
    """Pack a stack of symmetric matrices."""
    flattened = matrices.reshape(len(matrices), -1)
    return flattened.take(_triangle(matrices.shape[1]).in_matrix, axis=1)


def unpacked(triangles: Array) -> Array:
    """Turn packed matrices back into a stack of whole ones."""
    return triangles.take(layout(triangles), axis=1)


def diagonals(triangles: Array) -> Array:
    """Return the diagonal of each packed matrix."""
    return triangles.take(layout(triangles).diagonal(), axis=1)


def outer(vectors: Array) -> Array:
    """Return the stack of ``v vᵀ`` for each row ``v``."""
    return vectors[:, :, None] * vectors[:, None, :]


def in_chunks[Value](
    team: Team, count: int, width: int, task: Callable[[Iterator[slice]], Value]
) -> list[Value]:
    """Share ``count`` items of ``width`` numbers each among the threads.

    Each thread calls ``task`` once, with the slices of items that are its own.
    """
    chunks = cut(count, max(CHUNK // width, LEAST_CHUNK))
    return team.run(task, chunks, team.size)


def posteriors(precisions: Array, pulls: Array) -> tuple[Array, Array]:
    """Return the means and covariances of densities ``exp(pull · x - x · precision · x / 2)``."""
    covariances = np.linalg.inv(precisions)
    means = (covariances @ pulls[..., None])[..., 0]
    return means, covariances


def second_moments(forms: Array, constant: int, compiled: bool) -> Array:
    """Return the packed ``E[z zᵀ]`` under the densities ``exp(-z · form · z / 2)``.

    The entry ``z[constant]`` is held at 1, so that row of the result holds the means. ``forms``
    is packed too, and may be overwritten. The ``compiled`` way is faster, but loads Numba.
    """
    if compiled and not limits.is_compiler_off():
        from eckart._engine.kernels.small import invert

        invert(forms, layout(forms), np.dtype(float), constant)
        return forms

    # The constant's row of a form is linear in the other entries, so it acts as their pull.
    precisions = unpacked(forms)
    pulls = -precisions[:, constant]

    # Make the constant an independent variable of mean 1, and afterwards take away its variance.
    precisions[:, constant] = 0
    precisions[:, :, constant] = 0
    precisions[:, constant, constant] = 1
    pulls[:, constant] = 1
    means, covariances = posteriors(precisions, pulls)
    covariances[:, constant, constant] = 0
    return packed(covariances + outer(means))
