"""The LLVM loops and vector operations that kernels are built from.

This code runs while a kernel compiles. It computes nothing: it emits instructions, and each
``ir.Value`` stands for a value that the kernel will have when it runs.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext

from eckart._base.aligned import CACHE_LINE

INT32 = ir.IntType(32)
INT64 = ir.IntType(64)

SHUFFLE_BITS = 128  # two vectors are shuffled quickest within groups of this size


def unrolled(
    builder: ir.IRBuilder,
    start: ir.Value,
    stop: ir.Value,
    body: Callable[[ir.Value, int, bool], None],
    *,
    step: int,
    bulk_stop: ir.Value | None = None,
) -> None:
    """Emit a loop over ``start:stop`` that calls ``body(index, count, is_tail)``.

    The bulk of the range is taken ``step`` at a time, a power of two, and ends by ``bulk_stop``
    at the latest. The tail is then taken singly.
    """
    length = builder.sub(stop if bulk_stop is None else bulk_stop, start)
    in_whole_steps = builder.and_(length, INT64(-step))
    tail_start = builder.add(start, in_whole_steps)
    for first, last, count, is_tail in (
        (start, tail_start, step, False),
        (tail_start, stop, 1, True),
    ):
        with _rolled_loop(builder, first, last, count) as index:
            body(index, count, is_tail)


@contextmanager
def _rolled_loop(
    builder: ir.IRBuilder, start: ir.Value, stop: ir.Value, step: int
) -> Iterator[ir.Value]:
    """Emit a loop that LLVM leaves as written. Unrolled by LLVM, a tile spills its registers."""
    with cgutils.for_range_slice(builder, start, stop, INT64(step)) as (index, _):
        yield index
        latch = builder.basic_block
    module = builder.module
    hint = module.add_metadata([ir.MetaDataString(module, "llvm.loop.unroll.disable")])
    loop_node = ir.MDValue(module, [], name=str(len(module.metadata)))
    loop_node.operands = (loop_node, hint)  # LLVM's convention: a loop's node names itself first
    latch.terminator.set_metadata("llvm.loop", loop_node)


class Vectors:
    """Emits operations on vectors of ``lanes`` floats. LLVM maps them to any processor."""

    def __init__(
        self, context: BaseContext, builder: ir.IRBuilder, dtype: types.Float, lanes: int
    ) -> None:
        self.context = context
        self.builder = builder
        self.dtype = dtype
        self.lanes = lanes
        self.type = ir.VectorType(context.get_value_type(dtype), lanes)
        self.zero = ir.Constant(self.type, None)
        self.floats_per_line = 8 * CACHE_LINE // dtype.bitwidth
        self._suffix = f"v{lanes}f{dtype.bitwidth}"  # of LLVM's functions for this type

    def widened(self, factor: int) -> Vectors:
        """Return the same operations on vectors that are ``factor`` times as long."""
        return Vectors(self.context, self.builder, self.dtype, factor * self.lanes)

    # Addresses and integers

    def data(self, array_type: types.Array, array: ir.Value) -> ir.Value:
        """The address of an array's first entry."""
        return self.context.make_array(array_type)(self.context, self.builder, array).data

    def size(self, array_type: types.Array, array: ir.Value) -> ir.Value:
        """The number of an array's entries."""
        return self.context.make_array(array_type)(self.context, self.builder, array).nitems

    def at(
        self, pointer: ir.Value, index: ir.Value | int, stride: ir.Value | None = None
    ) -> ir.Value:
        """The address ``index * stride`` entries after ``pointer``."""
        offset = INT64(index) if isinstance(index, int) else index
        if stride is not None:
            offset = self.builder.mul(offset, stride)
        return self.builder.gep(pointer, [offset])

    def variable(self, value: ir.Value) -> ir.Value:
        """The address of a new variable that holds ``value``. LLVM will keep it in a register."""
        return cgutils.alloca_once_value(self.builder, value)

    def smaller(self, a: ir.Value, b: ir.Value) -> ir.Value:
        """The smaller of two signed integers."""
        return self.builder.select(self.builder.icmp_signed("<", a, b), a, b)

    def larger(self, a: ir.Value, b: ir.Value) -> ir.Value:
        """The larger of two signed integers."""
        return self.builder.select(self.builder.icmp_signed(">", a, b), a, b)

    # Moving values between lanes

    def splat(self, value: ir.Value) -> ir.Value:
        """A vector with ``value`` in every lane."""
        empty = ir.Constant(ir.VectorType(value.type, self.lanes), None)
        in_first_lane = self.builder.insert_element(empty, value, INT32(0))
        all_from_first = ir.Constant(ir.VectorType(INT32, self.lanes), None)
        return self.builder.shuffle_vector(in_first_lane, empty, all_from_first)

    def splat_run(self, pointer: ir.Value, count: int) -> ir.Value:
        """A vector filled with repeats of the ``count`` floats at ``pointer``."""
        run_type = ir.VectorType(self.type.element, count)
        run = self.builder.load(self.builder.bitcast(pointer, run_type.as_pointer()), align=1)
        return self._shuffle(run, run, [lane % count for lane in range(self.lanes)])

    def weave(self, parts: list[ir.Value]) -> ir.Value:
        """Interleave vectors into one long vector, with their entries of a lane side by side."""
        order = self._woven_order(len(parts))
        while len(parts) > 1:
            first, second, *rest = parts
            joined = self._shuffle(first, second, list(range(2 * first.type.count)))
            parts = [*rest, joined]
        return self._shuffle(parts[0], parts[0], order)

    def unweave(self, woven: ir.Value) -> list[ir.Value]:
        """Split a long vector into the parts that `weave` would make it from."""
        length = woven.type.count
        order = self._woven_order(length // self.lanes)
        inverse = sorted(range(length), key=order.__getitem__)
        return [
            self._shuffle(woven, woven, inverse[first : first + self.lanes])
            for first in range(0, length, self.lanes)
        ]

    def _woven_order(self, part_count: int) -> list[int]:
        """For each lane of a woven vector, its source among the parts laid end to end."""
        lanes = list(range(self.lanes))
        if part_count == 2:
            # The lower halves of all groups come first, so that no entry has to leave its group.
            half_group = SHUFFLE_BITS // self.dtype.bitwidth // 2
            lanes.sort(key=lambda lane: lane // half_group % 2)
        return [lane + part * self.lanes for lane in lanes for part in range(part_count)]

    def _shuffle(self, x: ir.Value, y: ir.Value, lanes: list[int]) -> ir.Value:
        """A vector of the given lanes of ``x`` and ``y`` laid end to end."""
        return self.builder.shuffle_vector(x, y, ir.VectorType(INT32, len(lanes))(lanes))

    # Memory and arithmetic

    def mask(self, count: ir.Value) -> ir.Value:
        """A mask that selects the first ``count`` lanes."""
        positions = ir.Constant(ir.VectorType(INT32, self.lanes), list(range(self.lanes)))
        limit = self.splat(self.builder.trunc(count, INT32))
        return self.builder.icmp_signed("<", positions, limit)

    def load(self, pointer: ir.Value, mask: ir.Value | None = None) -> ir.Value:
        """Read a vector, however it is aligned. Lanes outside ``mask`` are 0, and are not read."""
        pointer = self.builder.bitcast(pointer, self.type.as_pointer())
        if mask is None:
            return self.builder.load(pointer, align=1)
        alignment = INT32(1)
        name = f"llvm.masked.load.{self._suffix}.p0"
        return self._call(name, self.type, [pointer, alignment, mask, self.zero])

    def store(self, value: ir.Value, pointer: ir.Value, mask: ir.Value | None = None) -> None:
        """Write a vector, however it is aligned. Lanes outside ``mask`` are not written."""
        pointer = self.builder.bitcast(pointer, self.type.as_pointer())
        if mask is None:
            self.builder.store(value, pointer, align=1)
            return
        alignment = INT32(1)
        name = f"llvm.masked.store.{self._suffix}.p0"
        self._call(name, ir.VoidType(), [value, pointer, alignment, mask])

    def multiply_add(self, a: ir.Value, b: ir.Value, c: ir.Value) -> ir.Value:
        """``a * b + c``, in one instruction where the processor has it."""
        return self.function("fmuladd", a, b, c)

    def function(self, name: str, *arguments: ir.Value) -> ir.Value:
        """One of LLVM's functions of floats, such as "sqrt", in each lane."""
        return self._call(f"llvm.{name}.{self._suffix}", self.type, list(arguments))

    def accumulate(self, variable: ir.Value, a: ir.Value, b: ir.Value) -> None:
        """``variable += a * b``."""
        total = self.multiply_add(a, b, self.builder.load(variable))
        self.builder.store(total, variable)

    def prefetch(self, pointer: ir.Value, level: int = 1) -> None:
        """Ask for a line in cache ``level``. Any address is allowed: a prefetch never faults."""
        pointer = self.builder.bitcast(pointer, cgutils.voidptr_t)
        for_reading = INT32(0)
        locality = INT32(4 - level)  # LLVM's 3 is the nearest cache
        as_data = INT32(1)
        self._call("llvm.prefetch.p0", ir.VoidType(), [pointer, for_reading, locality, as_data])

    def _call(self, name: str, result_type: ir.Type, arguments: list[ir.Value]) -> ir.Value:
        """Call one of LLVM's own functions, declaring it first if need be."""
        signature = ir.FunctionType(result_type, [argument.type for argument in arguments])
        function = cgutils.get_or_insert_function(self.builder.module, signature, name)
        return self.builder.call(function, arguments)
