"""How a kernel is compiled, and the LLVM vector operations that kernels are built from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils

INT32, INT64 = ir.IntType(32), ir.IntType(64)


def kernel(function: Callable[..., Any], signature: Any = None) -> Callable[..., Any]:
    """Release the GIL, and cache the machine code wherever a folder is writable."""
    options = {"nogil": True, "error_model": "numpy"}
    compiled: Callable[..., Any]
    try:
        compiled = numba.njit(signature, cache=True, **options)(function)
    except (RuntimeError, OSError):  # Numba found nowhere to put its cache
        compiled = numba.njit(signature, **options)(function)
    return compiled


@contextmanager
def _rolled_loop(builder: Any, start: Any, stop: Any, step: int) -> Iterator[Any]:
    """A loop that LLVM leaves as written. Unrolled by LLVM, a full tile spills its registers."""
    with cgutils.for_range_slice(builder, start, stop, INT64(step)) as (index, _):
        yield index
        latch = builder.basic_block
    module = builder.module
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    identity = ir.MDValue(module, [], name=str(len(module.metadata)))
    identity.operands = (identity, hint)  # LLVM's convention: a loop's node names itself first
    latch.terminator.set_metadata("llvm.loop", identity)


def unrolled(
    builder: Any, start: Any, stop: Any, by: int, body: Callable[..., None], bulk: Any = None
) -> None:
    """Emit ``body(index, count, is_tail)`` over a range: ``by`` at a time, as far as ``bulk`` at
    most, and then singly for the tail."""
    length = builder.sub(stop if bulk is None else bulk, start)
    whole = builder.add(start, builder.and_(length, INT64(-by)))
    for first, last, count, is_tail in ((start, whole, by, False), (whole, stop, 1, True)):
        with _rolled_loop(builder, first, last, count) as index:
            body(index, count, is_tail)


class Vectors:
    """Emits operations on vectors of ``lanes`` floats. LLVM maps them to any processor."""

    def __init__(self, context: Any, builder: Any, dtype: Any, lanes: int) -> None:
        self.context, self.builder, self.dtype, self.lanes = context, builder, dtype, lanes
        self.type = ir.VectorType(context.get_value_type(dtype), lanes)
        self.zero = ir.Constant(self.type, None)
        self.per_line = 512 // dtype.bitwidth
        self._suffix = f"v{lanes}f{dtype.bitwidth}"

    def data(self, array_type: Any, array: Any) -> Any:
        return self.context.make_array(array_type)(self.context, self.builder, array).data

    def variable(self, value: Any) -> Any:
        return cgutils.alloca_once_value(self.builder, value)

    def at(self, pointer: Any, index: Any, stride: Any = None) -> Any:
        """The address ``index * stride`` elements on."""
        index = INT64(index) if isinstance(index, int) else index
        offset = index if stride is None else self.builder.mul(index, stride)
        return self.builder.gep(pointer, [offset])

    def smaller(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed("<", a, b), a, b)

    def larger(self, a: Any, b: Any) -> Any:
        return self.builder.select(self.builder.icmp_signed(">", a, b), a, b)

    def splat(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, self.lanes), None)
        first = self.builder.insert_element(empty, value, INT32(0))
        everywhere = ir.Constant(ir.VectorType(INT32, self.lanes), None)
        return self.builder.shuffle_vector(first, empty, everywhere)

    def times(self, count: int) -> Vectors:
        return Vectors(self.context, self.builder, self.dtype, count * self.lanes)

    def splat_run(self, pointer: Any, count: int) -> Any:
        """The ``count`` floats at ``pointer``, over and over."""
        run = ir.VectorType(self.type.element, count)
        loaded = self.builder.load(self.builder.bitcast(pointer, run.as_pointer()), align=1)
        return self._pick(loaded, loaded, [lane % count for lane in range(self.lanes)])

    def weave(self, parts: list[Any]) -> Any:
        """One long vector, in which the parts' entries of each lane lie side by side."""
        order = self._woven(len(parts))
        while len(parts) > 1:
            parts = [
                *parts[2:],
                self._pick(parts[0], parts[1], list(range(2 * parts[0].type.count))),
            ]
        return self._pick(parts[0], parts[0], order)

    def unweave(self, woven: Any) -> list[Any]:
        total = woven.type.count
        inverse = sorted(range(total), key=self._woven(total // self.lanes).__getitem__)
        firsts = range(0, total, self.lanes)
        return [self._pick(woven, woven, inverse[first : first + self.lanes]) for first in firsts]

    def _woven(self, count: int) -> list[int]:
        run = self.per_line // 8  # two vectors are shuffled quickest within 128 bits
        order = sorted(range(self.lanes), key=lambda lane: count == 2 and lane // run % 2)
        return [lane + part * self.lanes for lane in order for part in range(count)]

    def _pick(self, x: Any, y: Any, lanes: list[int]) -> Any:
        return self.builder.shuffle_vector(x, y, ir.VectorType(INT32, len(lanes))(lanes))

    def first(self, count: Any) -> Any:
        """A mask of the first ``count`` lanes."""
        positions = ir.Constant(ir.VectorType(INT32, self.lanes), list(range(self.lanes)))
        return self.builder.icmp_signed(
            "<", positions, self.splat(self.builder.trunc(count, INT32))
        )

    def load(self, pointer: Any, mask: Any = None) -> Any:
        pointer = self.builder.bitcast(pointer, self.type.as_pointer())
        if mask is None:
            return self.builder.load(pointer, align=1)
        name = f"llvm.masked.load.{self._suffix}.p0"
        return self._call(name, self.type, pointer, INT32(1), mask, self.zero)

    def store(self, value: Any, pointer: Any, mask: Any = None) -> None:
        pointer = self.builder.bitcast(pointer, self.type.as_pointer())
        if mask is None:
            self.builder.store(value, pointer, align=1)
        else:
            name = f"llvm.masked.store.{self._suffix}.p0"
            self._call(name, ir.VoidType(), value, pointer, INT32(1), mask)

    def multiply_add(self, a: Any, b: Any, c: Any) -> Any:
        return self._call(f"llvm.fmuladd.{self._suffix}", self.type, a, b, c)

    def prefetch(self, pointer: Any, level: int = 1) -> None:
        """Ask for a line in cache ``level``. Any address is allowed: a prefetch never faults."""
        pointer = self.builder.bitcast(pointer, cgutils.voidptr_t)
        self._call("llvm.prefetch.p0", ir.VoidType(), pointer, INT32(0), INT32(4 - level), INT32(1))

    def _call(self, name: str, result: Any, *arguments: Any) -> Any:
        signature = ir.FunctionType(result, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)
