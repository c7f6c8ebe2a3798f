"""How a kernel is compiled, and the LLVM vector operations that kernels are built from."""

from __future__ import annotations

from collections.abc import Callable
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


class Vectors:
    """Emits operations on vectors of ``lanes`` floats. LLVM maps them to any processor."""

    def __init__(self, context: Any, builder: Any, dtype: Any, lanes: int) -> None:
        self.context, self.builder, self.lanes = context, builder, lanes
        self.type = ir.VectorType(context.get_value_type(dtype), lanes)
        self.zero = ir.Constant(self.type, None)
        self._suffix = f"v{lanes}f{dtype.bitwidth}"

    def data(self, array_type: Any, array: Any) -> Any:
        return self.context.make_array(array_type)(self.context, self.builder, array).data

    def at(self, pointer: Any, index: Any, stride: Any = None) -> Any:
        """The address ``index * stride`` elements on."""
        index = INT64(index) if isinstance(index, int) else index
        offset = index if stride is None else self.builder.mul(index, stride)
        return self.builder.gep(pointer, [offset])

    def splat(self, value: Any) -> Any:
        empty = ir.Constant(ir.VectorType(value.type, self.lanes), None)
        first = self.builder.insert_element(empty, value, INT32(0))
        everywhere = ir.Constant(ir.VectorType(INT32, self.lanes), None)
        return self.builder.shuffle_vector(first, empty, everywhere)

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
