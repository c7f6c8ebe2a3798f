"""``Lanes``: a value in a kernel that stands for the same number of several matrices at once.

Arithmetic on it is one instruction of the vector unit, so a kernel reads as if it were written for
a single matrix. There are no branches: each lane makes its own choice through `if_greater`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, models, overload, register_model

from eckart._engine.kernels.vectors import INT64, Vectors

LANES = 16  # two of the widest vectors, so that one is at work while the other waits for a result
EXPONENT_BITS = 0x7FF << 52  # of a double

type Lanes = Any


class _LanesType(types.Type):  # type: ignore[misc]
    """Numba's name for LANES doubles."""


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.DoubleType(), LANES))


def _operation(emit: Callable[..., ir.Value], result: Any, *kinds: Any) -> tuple[Any, Any]:
    """Return an intrinsic's signature and code. ``emit`` gets a number as lanes filled with it."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: list[ir.Value]) -> Any:
        v = Vectors(context, builder, types.float64, LANES)
        operands = [
            value if kind == _LANES else v.splat(context.cast(builder, value, kind, types.float64))
            for value, kind in zip(arguments, kinds, strict=True)
        ]
        return emit(v, *operands)

    return result(*kinds), generate


def _define_operator(symbol: Callable[..., Any], instruction: str) -> None:
    def emit(v: Vectors, a: ir.Value, b: ir.Value) -> ir.Value:
        return getattr(v.builder, instruction)(a, b, flags=["contract"])  # a * b + c may be fused

    @intrinsic
    def apply(_: Any, a: Any, b: Any) -> Any:
        return _operation(emit, _LANES, a, b)

    @overload(symbol)
    def _for_lanes(a, b):  # type: ignore[no-untyped-def]
        return (lambda a, b: apply(a, b)) if _LANES in (a, b) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def filled(_: Any, number: Any) -> Any:
    """The same number in every lane."""
    return _operation(lambda v, a: a, _LANES, number)


@intrinsic
def root(_: Any, a: Any) -> Any:
    """The square root."""
    return _operation(lambda v, a: v.function("sqrt", a), _LANES, a)


@intrinsic
def with_sign(_: Any, a: Any, b: Any) -> Any:
    """The size of ``a``, with the sign of ``b``."""
    return _operation(lambda v, a, b: v.function("copysign", a, b), _LANES, a, b)


@intrinsic
def if_greater(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """``then if a > b else otherwise``."""

    def emit(v: Vectors, a: ir.Value, b: ir.Value, then: ir.Value, otherwise: ir.Value) -> ir.Value:
        return v.builder.select(v.builder.fcmp_ordered(">", a, b), then, otherwise)

    return _operation(emit, _LANES, a, b, then, otherwise)


@intrinsic
def any_positive(_: Any, a: Any) -> Any:
    """Whether any lane is above zero."""

    def emit(v: Vectors, a: ir.Value) -> ir.Value:
        bits = v.builder.bitcast(v.builder.fcmp_ordered(">", a, v.zero), ir.IntType(LANES))
        return v.builder.icmp_unsigned("!=", bits, bits.type(0))

    return _operation(emit, types.boolean, a)


@intrinsic
def power_of_two(_: Any, a: Any) -> Any:
    """The largest power of two that is no larger than a normal number."""

    def emit(v: Vectors, a: ir.Value) -> ir.Value:
        bits = v.builder.bitcast(a, ir.VectorType(INT64, LANES))
        exponent = v.builder.and_(bits, v.splat(INT64(EXPONENT_BITS)))
        return v.builder.bitcast(exponent, v.type)

    return _operation(emit, _LANES, a)


@intrinsic
def load(_: Any, work: Any, row: Any) -> Any:
    """Read a row of a contiguous array of doubles with LANES columns."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: list[ir.Value]) -> Any:
        v = Vectors(context, builder, types.float64, LANES)
        return v.load(v.at(v.data(work, arguments[0]), arguments[1], INT64(LANES)))

    return _LANES(work, types.int64), generate


@intrinsic
def store(_: Any, work: Any, row: Any, a: Any) -> Any:
    """Write such a row."""

    def generate(context: Any, builder: ir.IRBuilder, _: Any, arguments: list[ir.Value]) -> Any:
        v = Vectors(context, builder, types.float64, LANES)
        v.store(arguments[2], v.at(v.data(work, arguments[0]), arguments[1], INT64(LANES)))

    return types.void(work, types.int64, _LANES), generate
