"""Inverting many small symmetric matrices, side by side in the lanes of the vector unit.

The kernel works in an array with LANES columns, one for each matrix in hand. A row of it holds
the same entry of all of them, so a step of the scalar algorithm is one operation on rows.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numba
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from eckart._base.aligned import aligned
from eckart._base.types import Array, DType
from eckart._engine.kernels.compile import kernel
from eckart._engine.kernels.vectors import INT64, Vectors

LANES = 16


def invert(stack: Array, places: Array, precision: DType, constant: int = -1) -> None:
    """Invert positive definite matrices in place, working in ``precision``.

    Each row of ``stack`` is the upper triangle of one matrix, with the entry (i, j) at
    ``places[i, j]``. If ``constant`` is given, that diagonal entry is first replaced by the one
    for which the inverse has 1 there.
    """
    spare_rows = 2 * len(places) + 3  # two columns of a matrix and three scalars: see `_invert`
    work = aligned((stack.shape[1] + spare_rows, LANES), precision)
    _compiled(stack.dtype, precision)(stack, places, constant, work)


@cache
def _compiled(dtype: DType, precision: DType) -> Callable[[Array, Array, int, Array], None]:
    stack = numba.from_dtype(dtype)[:, ::1]
    work = numba.from_dtype(precision)[:, ::1]
    return kernel(_invert, types.void(stack, types.intp[:, ::1], types.intp, work))


def _invert(stack: Array, places: Array, constant: int, work: Array) -> None:
    """Apply Goodnight's sweep operator to each pivot in turn, which gives the negated inverse."""
    size = len(places)
    entry_count = stack.shape[1]

    # The rows of `work` that follow the matrices' own entries.
    column = entry_count  # the pivot's column
    scaled = entry_count + size  # that column over the pivot
    reciprocal = len(work) - 3  # of the pivot
    one = len(work) - 2
    minus_one = len(work) - 1
    for lane in range(LANES):
        work[one, lane] = 1
        work[minus_one, lane] = -1

    for first in range(0, len(stack), LANES):
        count = min(LANES, len(stack) - first)
        for lane in range(LANES):  # spare lanes repeat the last matrix
            for entry in range(entry_count):
                work[entry, lane] = stack[first + min(lane, count - 1), entry]
        for turn in range(size):
            k = (constant + 1 + turn) % size  # the constant's turn is last, and its pivot is 1
            _set_quotient(work, reciprocal, one, one if k == constant else places[k, k])
            for i in range(size):
                _set_product(work, column + i, places[k, i], one)
                _set_product(work, scaled + i, places[k, i], reciprocal)
            entry = 0
            for i in range(size):
                for j in range(i, size):
                    _subtract_product(work, entry, column + i, scaled + j)
                    entry += 1
            for i in range(size):
                _set_product(work, places[k, i], scaled + i, one)
            _set_product(work, places[k, k], reciprocal, minus_one)
        for lane in range(count):
            for entry in range(entry_count):
                stack[first + lane, entry] = -work[entry, lane]


type _Operation = Callable[[Vectors, ir.Value, ir.Value, ir.Value], ir.Value]
"""Emits a row's new value, from its old value and two other rows."""


def _row_intrinsic(operation: _Operation) -> Callable[[Array, int, int, int], None]:
    """Make an operation callable in a kernel as ``(work, target, a, b)``, with rows by number."""

    def typed(_, work, target, a, b):  # type: ignore[no-untyped-def]
        signature = types.void(work, types.int64, types.int64, types.int64)
        return signature, partial(_emit_row_operation, operation)

    return intrinsic(typed)  # type: ignore[no-any-return]


def _emit_row_operation(
    operation: _Operation,
    context: BaseContext,
    builder: ir.IRBuilder,
    signature: Signature,
    arguments: list[ir.Value],
) -> None:
    work_type = signature.args[0]
    work, *row_numbers = arguments
    v = Vectors(context, builder, work_type.dtype, LANES)
    target, a, b = (v.at(v.data(work_type, work), row, INT64(LANES)) for row in row_numbers)
    v.store(operation(v, v.load(target), v.load(a), v.load(b)), target)


_set_product = _row_intrinsic(lambda v, old, a, b: v.builder.fmul(a, b))
_set_quotient = _row_intrinsic(lambda v, old, a, b: v.builder.fdiv(a, b))
_subtract_product = _row_intrinsic(lambda v, old, a, b: v.multiply_add(v.builder.fneg(a), b, old))
