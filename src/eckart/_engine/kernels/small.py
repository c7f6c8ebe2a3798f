"""Inverting many small symmetric matrices, side by side in the lanes of the vector unit."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any

import numba
from numba import types
from numba.extending import intrinsic

from eckart._base.aligned import aligned
from eckart._base.types import Array, DType
from eckart._engine.kernels.compile import INT64, Vectors, kernel

LANES = 16


def _on_rows(operation: Callable[..., Any]) -> Any:
    """``(work, target, a, b)``: row ``target`` becomes the operation on itself and the others."""

    def typed(_, work, target, a, b):  # type: ignore[no-untyped-def]
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            v = Vectors(context, builder, work.dtype, LANES)
            rows = [v.at(v.data(work, values[0]), row, INT64(LANES)) for row in values[1:]]
            v.store(operation(v, *map(v.load, rows)), rows[0])

        return types.void(work, *[types.int64] * 3), emit

    return intrinsic(typed)


_product = _on_rows(lambda v, _, a, b: v.builder.fmul(a, b))
_quotient = _on_rows(lambda v, _, a, b: v.builder.fdiv(a, b))
_less_product = _on_rows(lambda v, own, a, b: v.multiply_add(v.builder.fneg(a), b, own))


def _invert(stack: Array, places: Array, constant: int, work: Array) -> None:
    """By Goodnight's sweep operator, which ends with the negated inverse."""
    size, entries = len(places), stack.shape[1]
    column, scaled = entries, entries + size  # the spare rows of work
    scale, one, minus_one = len(work) - 3, len(work) - 2, len(work) - 1
    for n in range(LANES):
        work[one, n], work[minus_one, n] = 1, -1
    for first in range(0, len(stack), LANES):
        count = min(LANES, len(stack) - first)
        for n in range(LANES):
            for e in range(entries):
                work[e, n] = stack[first + min(n, count - 1), e]
        for turn in range(size):
            k = (constant + 1 + turn) % size
            _quotient(work, scale, one, one if k == constant else places[k, k])
            for i in range(size):
                _product(work, column + i, places[k, i], one)
                _product(work, scaled + i, places[k, i], scale)
            e = 0
            for i in range(size):
                for j in range(i, size):
                    _less_product(work, e, column + i, scaled + j)
                    e += 1
            for i in range(size):
                _product(work, places[k, i], scaled + i, one)
            _product(work, places[k, k], scale, minus_one)
        for n in range(count):
            for e in range(entries):
                stack[first + n, e] = -work[e, n]


@cache
def _compiled(dtype: DType, precision: DType) -> Any:
    stack, work = (numba.from_dtype(each)[:, ::1] for each in (dtype, precision))
    return kernel(_invert, types.void(stack, types.intp[:, ::1], types.intp, work))


def invert(stack: Array, places: Array, precision: DType, constant: int = -1) -> None:
    """Positive definite matrices in place, each a row of its upper triangle, in which ``places``
    finds every entry. The diagonal entry ``constant`` is first chosen so as to come out as 1."""
    rows = stack.shape[1] + 2 * len(places) + 3
    work = aligned((rows, LANES), precision)
    _compiled(stack.dtype, precision)(stack, places, constant, work)
