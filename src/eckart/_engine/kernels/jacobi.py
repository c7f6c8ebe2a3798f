"""The SVD of many small real matrices, side by side in the lanes of the vector unit.

One-sided Jacobi rotates pairs of columns until all are orthogonal; their lengths are then the
singular values. U comes from Householder reflections of those columns and not from dividing them,
so it is orthonormal at any rank. No lane's result depends on its neighbours.

A kernel's ``work`` array holds matrices column by column, with an entry in each of its rows.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import register_jitable

from eckart._base.aligned import aligned
from eckart._base.types import Array, DType, eps
from eckart._engine.kernels.compile import kernel
from eckart._engine.kernels.lanes import (
    LANES,
    Lanes,
    any_positive,
    filled,
    if_greater,
    load,
    power_of_two,
    root,
    store,
    with_sign,
)

DOUBLE = np.dtype(np.float64)
EPS = eps(DOUBLE)
LEAST_NORMAL = float(np.finfo(DOUBLE).smallest_normal)
LIFT = 2.0**200  # the largest entry is brought here: fourth powers fit, and small squares too
MAX_SWEEPS = 40  # ten are usual

_inlined = register_jitable(error_model="numpy", forceinline=True)


def factorise(A: Array, U: Array, s: Array, Vt: Array) -> None:
    """Write the SVD of each matrix of a stack that is no wider than tall.

    ``U`` may have more columns than the matrices. If it has none, only ``s`` is computed. A matrix
    that is not finite, or does not converge, gets NaN among its values.
    """
    _, rows, columns = A.shape
    work = aligned(((rows + columns + 2) * columns + rows * U.shape[2], LANES), DOUBLE)
    # Single precision is computed in double too, and may stop at a small part of its own rounding.
    tolerance = max(EPS * math.sqrt(rows), eps(A.dtype) / 64)
    _compiled_factorise(A.dtype)(A, U, s, Vt, tolerance, work)


def multiply(left: Array, weights: Array, right: Array) -> Array:
    """Compute ``left @ diag(weights) @ right`` for each matrix of the stacks."""
    count, rows, inner = left.shape
    columns = right.shape[2]
    out = np.empty((count, rows, columns), left.dtype)
    work = aligned(((rows + 1 + columns) * inner + rows * columns, LANES), DOUBLE)
    _compiled_multiply(left.dtype)(left, weights[:, :, None], right, out, work)
    return out


def _stack_type(dtype: DType, readonly: bool = False) -> Any:
    """A stack with any strides, so that a transpose needs no kernel of its own."""
    return types.Array(numba.from_dtype(dtype), 3, "A", readonly=readonly)


@cache
def _compiled_factorise(dtype: DType) -> Callable[..., None]:
    given = _stack_type(dtype, readonly=True)
    factor = _stack_type(dtype)
    values = numba.from_dtype(dtype)[:, ::1]
    work = types.float64[:, ::1]
    return kernel(_factorise, types.void(given, factor, values, factor, types.float64, work))


@cache
def _compiled_multiply(dtype: DType) -> Callable[..., None]:
    stack = _stack_type(dtype)
    return kernel(_multiply, types.void(stack, stack, stack, stack, types.float64[:, ::1]))


def _factorise(A: Array, U: Array, s: Array, Vt: Array, tolerance: float, work: Array) -> None:
    _, rows, columns = A.shape
    has_vectors = U.shape[2] > 0
    # Where things start in `work`. Each column of V lies below A's, and is rotated with it.
    height = rows + columns if has_vectors else rows
    values = height * columns
    signs = values + columns
    left = signs + columns

    for first in range(0, len(A), LANES):
        _gather(A, first, work, 0, height)
        unit = _rescale(work, rows, columns, height)
        _set_identity(work, rows, height - rows, columns, height)
        unfinished = _orthogonalise(work, rows, columns, height, tolerance)

        previous = filled(np.inf)
        for j in range(columns):
            length = root(_inner(work, j * height, j * height, rows))
            previous = if_greater(length, previous, previous, length)  # ties may be out of order
            store(work, values + j, if_greater(unfinished, 0, np.nan, previous * (1 / LIFT) * unit))
        for lane in range(min(LANES, len(A) - first)):
            for j in range(columns):
                s[first + lane, j] = work[values + j, lane]
        if has_vectors:
            _triangulate(work, rows, columns, height, signs)
            _form_left(work, rows, columns, height, signs, left, U.shape[2])
            _scatter(work, left, rows, U, first)
            _scatter(work, rows, height, Vt.transpose(0, 2, 1), first)


def _multiply(left: Array, weights: Array, right: Array, out: Array, work: Array) -> None:
    _, rows, inner = left.shape
    columns = right.shape[2]
    weights_at = rows * inner
    right_at = weights_at + inner
    out_at = right_at + inner * columns
    for first in range(0, len(left), LANES):
        _gather(left, first, work, 0, rows)
        _gather(weights, first, work, weights_at, inner)
        _gather(right, first, work, right_at, inner)
        for j in range(columns):
            for i in range(rows):
                total = filled(0)
                for k in range(inner):
                    weighted = load(work, weights_at + k) * load(work, right_at + j * inner + k)
                    total += load(work, k * rows + i) * weighted
                store(work, out_at + j * rows + i, total)
        _scatter(work, out_at, rows, out, first)


@_inlined
def _gather(stack: Array, first: int, work: Array, start: int, height: int) -> None:
    """Put matrices into the lanes, with ``height`` rows of work from one column to the next."""
    for lane in range(LANES):
        index = np.uintp(min(first + lane, len(stack) - 1))  # spare lanes repeat the last matrix
        for i in range(stack.shape[1]):
            for j in range(stack.shape[2]):
                work[np.uintp(start + j * height + i), lane] = stack[index, i, j]


@_inlined
def _scatter(work: Array, start: int, height: int, stack: Array, first: int) -> None:
    """Do the reverse. An unsigned index spares Numba's test for a negative one."""
    for lane in range(min(LANES, len(stack) - first)):
        index = np.uintp(first + lane)
        for i in range(stack.shape[1]):
            for j in range(stack.shape[2]):
                stack[index, i, j] = work[np.uintp(start + j * height + i), lane]


@_inlined
def _inner(work: Array, first: int, second: int, length: int) -> Lanes:
    total = filled(0)
    for i in range(length):
        total += load(work, first + i) * load(work, second + i)
    return total


@_inlined
def _set_identity(work: Array, start: int, rows: int, columns: int, height: int) -> None:
    for j in range(columns):
        for i in range(rows):
            store(work, start + j * height + i, filled(1.0 if i == j else 0.0))


@_inlined
def _rescale(work: Array, rows: int, columns: int, height: int) -> Lanes:
    """Bring the largest entry to about LIFT, without rounding. Returns the size that it had."""
    largest = filled(LEAST_NORMAL)
    for j in range(columns):
        for row in range(j * height, j * height + rows):
            size = with_sign(load(work, row), 1)
            largest = if_greater(size, largest, size, largest)
    unit = power_of_two(largest)
    reciprocal = 1 / unit
    for j in range(columns):
        for row in range(j * height, j * height + rows):
            store(work, row, load(work, row) * reciprocal * LIFT)
    return unit


@_inlined
def _orthogonalise(work: Array, rows: int, columns: int, height: int, tolerance: float) -> Lanes:
    """Rotate the columns until they are orthogonal and descend in length.

    Returns 1 in the lanes where that was not reached, and 0 in the others.
    """
    least = (EPS * LIFT / 64) ** 2  # a shorter column is lost in rounding, and may point anywhere
    active = filled(1)
    for _ in range(MAX_SWEEPS):
        unfinished = filled(0)
        for p in range(0, (columns - 1) * height, height):
            for q in range(p + height, columns * height, height):
                a = b = g = filled(0)
                for i in range(rows):
                    x = load(work, p + i)
                    y = load(work, q + i)
                    a += x * x
                    b += y * y
                    g += x * y
                g = if_greater(g * g, tolerance**2 * (a * b), g * active, 0)
                g = if_greater(if_greater(a, b, b, a), least, g, 0)
                cosine, sine = _rotation(a, b, g, active)

                # A sweep of small angles, between nearly orthogonal columns, leaves their squares.
                unfinished = if_greater(sine * sine, tolerance / 4, 1, unfinished)
                unfinished = if_greater(g * g, tolerance / 4 * (a * b), 1, unfinished)
                if any_positive(sine * sine):
                    for i in range(height):
                        x = load(work, p + i)
                        y = load(work, q + i)
                        store(work, p + i, cosine * x + sine * y)
                        store(work, q + i, cosine * y - sine * x)
        active = unfinished
        if not any_positive(active):
            break
    return active


@_inlined
def _rotation(a: Lanes, b: Lanes, g: Lanes, active: Lanes) -> tuple[Lanes, Lanes]:
    """Find the cosine and sine that part two columns, and put the longer one first.

    ``a`` and ``b`` are their squared lengths, and ``g`` is their inner product.
    """
    difference = a - b
    twice = g + g
    sum_of_sizes = with_sign(difference, 1) + root(difference * difference + twice * twice)
    reciprocal = 1 / root(sum_of_sizes * sum_of_sizes + twice * twice)
    large = if_greater(twice * twice, 0, sum_of_sizes * reciprocal, 1)
    small = if_greater(twice * twice, 0, twice * reciprocal, 0)
    # Orthogonal columns of equal length are left alone, or rounding would swap them for ever.
    margin = if_greater(twice * twice, 0, 1, 1 + 4 * EPS)
    cosine = if_greater(b * active, a * margin, small, large)
    sine = if_greater(b * active, a * margin, large, small)
    return cosine, sine


@_inlined
def _triangulate(work: Array, rows: int, columns: int, height: int, signs: int) -> None:
    """Replace each column by the Householder vector w of ``I - w wᵀ``, and note R's sign."""
    for j in range(columns):
        diagonal = j * height + j
        length = rows - j
        square = _inner(work, diagonal, diagonal, length)
        top = load(work, diagonal)
        sign = if_greater(0, top, -1, 1)  # the same for both zeros, which neighbours can swap
        norm = sign * root(square)
        store(work, signs + j, -1 * sign)
        store(work, diagonal, top + norm)
        # Where squares come near to underflow, nothing is reflected.
        factor = if_greater(square, LEAST_NORMAL / EPS, 1 / root(square + top * norm), 0)
        for row in range(diagonal, diagonal + length):
            store(work, row, load(work, row) * factor)
        for later in range(j + 1, columns):
            _reflect(work, diagonal, later * height + j, length)


@_inlined
def _form_left(
    work: Array, rows: int, columns: int, height: int, signs: int, left: int, width: int
) -> None:
    """Apply the reflections to the first ``width`` unit vectors, signed so that R is positive."""
    _set_identity(work, left, rows, width, rows)
    for j in range(columns - 1, -1, -1):
        store(work, left + j * rows + j, load(work, signs + j))
        for later in range(j, width):
            _reflect(work, j * height + j, left + later * rows + j, rows - j)


@_inlined
def _reflect(work: Array, mirror: int, target: int, length: int) -> None:
    along = _inner(work, mirror, target, length)
    for i in range(length):
        store(work, target + i, load(work, target + i) - along * load(work, mirror + i))
