"""Products of a compressed sparse matrix S with a panel of vectors.

A panel's row is one or two cache lines, so each stored entry costs one vector operation. The
panel's width is the length of the tuple ``lanes``: that makes it part of Numba's type, and so a
constant in the compiled code. Entries of any real type are converted as they are read.

Each kernel works on the rows that its ``indptr`` spans. ``tall`` is a C-contiguous matrix with a
row for each of those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator

from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing import Signature
from numba.extending import intrinsic

from eckart._base.types import Array
from eckart._engine.kernels.compile import kernel
from eckart._engine.kernels.vectors import INT64, Vectors, unrolled

ENTRIES_AHEAD = 24  # a panel's row is prefetched this many stored entries before it is needed
ROWS_AHEAD = 8  # and one of the tall matrix, whose stride the processor does not follow
UNROLL = 4  # stored entries for each turn of a loop

type Lanes = tuple[int, ...]


@kernel
def gather(
    indptr: Array, indices: Array, data: Array, panel: Array, tall: Array, column: int, lanes: Lanes
) -> None:
    """Set ``tall[:, column : column + len(lanes)] = S @ panel``.

    Lanes past the end of a row spill into the start of the next, which spares a masked store. So
    the panels of one product must be taken from right to left.
    """
    for i in range(len(tall)):
        offset = i * tall.shape[1] + column
        _prefetch(tall, offset + ROWS_AHEAD * tall.shape[1], lanes)
        begin = indptr[i]
        end = indptr[i + 1]
        room = tall.size - offset
        _gather_row(indices, data, begin, end, panel, tall, offset, room, lanes)


@kernel
def scatter(
    indptr: Array, indices: Array, data: Array, panel: Array, tall: Array, column: int, lanes: Lanes
) -> None:
    """Add ``S.T @ tall[:, column : column + len(lanes)]`` to ``panel``."""
    for i in range(len(tall)):
        offset = i * tall.shape[1] + column
        room = tall.shape[1] - column
        _prefetch(tall, offset + ROWS_AHEAD * tall.shape[1], lanes)
        _scatter_row(indices, data, indptr[i], indptr[i + 1], panel, tall, offset, room, lanes)


@kernel
def normal(indptr: Array, indices: Array, data: Array, X: Array, Z: Array, lanes: Lanes) -> None:
    """Add ``S.T @ S @ X`` to ``Z``, for two panels. A row of ``S @ X`` stays in the registers."""
    for i in range(len(indptr) - 1):
        _normal_row(indices, data, indptr[i], indptr[i + 1], X, Z, 0, 0, lanes)


class _Row:
    """Emits the work on one row of S, whose stored entries are ``begin:end``.

    The row is multiplied with ``panel``. The other operand is the part of the array ``other``
    that starts at ``offset``, of which ``room`` entries may be touched.
    """

    def __init__(
        self,
        context: BaseContext,
        builder: ir.IRBuilder,
        signature: Signature,
        arguments: list[ir.Value],
    ) -> None:
        indices_type, data_type, _, _, panel_type, other_type, _, _, lanes = signature.args
        indices, data, self.begin, self.end, panel, other, offset, room, _ = arguments
        v = Vectors(context, builder, panel_type.dtype, len(lanes))
        self.v = v
        self.builder = builder
        self.index_type = indices_type.dtype
        self.value_type = data_type.dtype
        self.indices = v.data(indices_type, indices)
        self.values = v.data(data_type, data)
        self.entry_count = v.size(data_type, data)  # in the whole of S
        self.panel = v.data(panel_type, panel)
        self.other = v.at(v.data(other_type, other), offset)
        self.room = v.smaller(room, INT64(v.lanes))

    def gather(self) -> None:
        """Emit ``other = row @ panel``."""
        v = self.v
        total = self._times_panel(prefetched=[self.panel])
        fits = self.builder.icmp_signed("==", self.room, INT64(v.lanes))
        with self.builder.if_else(fits, likely=True) as (plain, masked):
            with plain:
                v.store(total, self.other)
            with masked:
                v.store(total, self.other, v.mask(self.room))

    def scatter(self) -> None:
        """Emit ``panel += outer(row, other)``."""
        vector = self.v.load(self.other, self.v.mask(self.room))
        self._add_outer_product(vector, self.panel, prefetched=[self.panel])

    def normal(self) -> None:
        """Emit ``other += outer(row, row @ panel)``, where ``other`` is a second panel."""
        total = self._times_panel(prefetched=[self.panel, self.other])
        self._add_outer_product(total, self.other, prefetched=[])

    def _times_panel(self, prefetched: list[ir.Value]) -> ir.Value:
        """Emit ``row @ panel``, as several sums so that no addition waits for the one before."""
        v = self.v
        sum_count = UNROLL if v.lanes <= v.floats_per_line else 2
        sums = [v.variable(v.zero) for _ in range(sum_count)]

        def add_entries(first: ir.Value, count: int, is_tail: bool) -> None:
            entries = self._entries(first, count, self.panel, prefetched)
            for n, (value, panel_row) in enumerate(entries):
                v.accumulate(sums[n % sum_count], value, v.load(panel_row))

        unrolled(self.builder, self.begin, self.end, add_entries, step=UNROLL)
        parts = [self.builder.load(total) for total in sums]
        while len(parts) > 1:
            first, second, *rest = parts
            parts = [*rest, self.builder.fadd(first, second)]
        return parts[0]

    def _add_outer_product(
        self, vector: ir.Value, panel: ir.Value, prefetched: list[ir.Value]
    ) -> None:
        """Emit ``panel += outer(row, vector)``."""
        v = self.v

        def add_entries(first: ir.Value, count: int, is_tail: bool) -> None:
            for value, panel_row in self._entries(first, count, panel, prefetched):
                v.store(v.multiply_add(value, vector, v.load(panel_row)), panel_row)

        unrolled(self.builder, self.begin, self.end, add_entries, step=UNROLL)

    def _entries(
        self, first: ir.Value, count: int, panel: ir.Value, prefetched: list[ir.Value]
    ) -> Iterator[tuple[ir.Value, ir.Value]]:
        """Yield each entry's value in every lane, and the address of its row of ``panel``.

        Meanwhile, ask for the rows of the ``prefetched`` panels that later entries will need.
        """
        v = self.v
        wanted = self.builder.add(first, INT64(ENTRIES_AHEAD))
        last_possible = self.builder.sub(self.entry_count, INT64(count))
        ahead = v.smaller(wanted, last_possible)
        for n in range(count):
            for each in prefetched:
                later_row = self._panel_row(each, self.builder.add(ahead, INT64(n)))
                for line_start in range(0, v.lanes, v.floats_per_line):
                    v.prefetch(v.at(later_row, line_start))
            entry = self.builder.add(first, INT64(n))
            value = self._read(v.at(self.values, entry), self.value_type, v.dtype)
            yield v.splat(value), self._panel_row(panel, entry)

    def _panel_row(self, panel: ir.Value, entry: ir.Value) -> ir.Value:
        """The address of the row of ``panel`` that a stored entry's index names."""
        index = self._read(self.v.at(self.indices, entry), self.index_type, types.int64)
        return self.v.at(panel, index, INT64(self.v.lanes))

    def _read(self, address: ir.Value, stored_type: types.Type, as_type: types.Type) -> ir.Value:
        value = self.v.context.unpack_value(self.builder, stored_type, address)
        return self.v.context.cast(self.builder, value, stored_type, as_type)


def _row_intrinsic(job: Callable[[_Row], None]) -> Callable[..., None]:
    """Make a method of `_Row` callable in a kernel."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> None:
        job(_Row(context, builder, signature, arguments))

    def typed(  # type: ignore[no-untyped-def]
        _, indices, data, begin, end, panel, other, offset, room, lanes
    ):
        whole = types.int64
        return types.void(indices, data, whole, whole, panel, other, whole, whole, lanes), emit

    return intrinsic(typed)  # type: ignore[no-any-return]


_gather_row = _row_intrinsic(_Row.gather)
_scatter_row = _row_intrinsic(_Row.scatter)
_normal_row = _row_intrinsic(_Row.normal)


@intrinsic
def _prefetch(_, tall, offset, lanes):  # type: ignore[no-untyped-def]
    """Ask for the cache lines that hold a panel's width of ``tall``, from ``offset`` on."""

    def emit(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, arguments: list[ir.Value]
    ) -> None:
        array, first, _ = arguments
        v = Vectors(context, builder, tall.dtype, len(lanes))
        start = v.at(v.data(tall, array), first)
        # The run may start in the middle of a line, so its last entry may be on one more.
        for entry in {*range(0, v.lanes, v.floats_per_line), v.lanes - 1}:
            v.prefetch(v.at(start, entry))

    return types.void(tall, types.int64, lanes), emit
