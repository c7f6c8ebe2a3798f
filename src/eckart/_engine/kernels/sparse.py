"""Products of a compressed sparse matrix with a panel of vectors.

A panel's row is one or two cache lines, so each stored entry costs one vector operation. The
panel's width is the length of the tuple ``lanes``: that makes it part of Numba's type, and so a
constant in the compiled code. Entries of any real type are converted as they are read.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.extending import intrinsic

from eckart._base.types import Array
from eckart._engine.kernels.compile import INT64, Vectors, kernel, unrolled

# Panel rows are requested this many entries before they are needed.
LOOK_AHEAD = 24
ROWS_AHEAD = 8  # and those of the tall matrix, whose stride the processor does not follow
UNROLL = 4


class _Row:
    """Emits loops over the stored entries ``begin:end``."""

    def __init__(self, v: Vectors, signature: Any, values: Any) -> None:
        self.v, self.types = v, [array.dtype for array in signature.args[:2]]
        self.arrays = [v.data(signature.args[n], values[n]) for n in range(2)]
        self.size = v.context.make_array(signature.args[1])(v.context, v.builder, values[1]).nitems
        self.begin, self.end = values[2:4]

    def _read(self, which: int, entry: Any, as_type: Any) -> Any:
        v = self.v
        value = v.context.unpack_value(
            v.builder, self.types[which], v.at(self.arrays[which], entry)
        )
        return v.context.cast(v.builder, value, self.types[which], as_type)

    def _row_of(self, panel: Any, entry: Any) -> Any:
        return self.v.at(panel, self._read(0, entry, types.int64), INT64(self.v.lanes))

    def _entries(
        self, first: Any, count: int, panel: Any, fetched: list[Any]
    ) -> Iterator[tuple[Any, Any]]:
        """Each entry's value in every lane, and the address of its row of ``panel``."""
        v, builder = self.v, self.v.builder
        ahead = v.smaller(
            builder.add(first, INT64(LOOK_AHEAD)), builder.sub(self.size, INT64(count))
        )
        for t in range(count):
            for other in fetched:
                row = self._row_of(other, builder.add(ahead, INT64(t)))
                for line in range(0, v.lanes, v.per_line):
                    v.prefetch(v.at(row, line))
            entry = builder.add(first, INT64(t))
            yield v.splat(self._read(1, entry, v.dtype)), self._row_of(panel, entry)

    def gather(self, panel: Any, fetched: list[Any]) -> Any:
        """The sum of the panel's rows times the entries, in several chains that run at once."""
        v, builder = self.v, self.v.builder
        sums = [v.variable(v.zero) for _ in range(UNROLL if v.lanes <= v.per_line else 2)]

        def body(first: Any, count: int, _: bool) -> None:
            for t, (value, row) in enumerate(self._entries(first, count, panel, fetched)):
                total = sums[t % len(sums)]
                builder.store(v.multiply_add(value, v.load(row), builder.load(total)), total)

        unrolled(builder, self.begin, self.end, UNROLL, body)
        parts = [builder.load(total) for total in sums]
        while len(parts) > 1:
            parts = [*parts[2:], builder.fadd(*parts[:2])]
        return parts[0]

    def scatter(self, vector: Any, panel: Any, fetched: list[Any]) -> None:
        v = self.v

        def body(first: Any, count: int, _: bool) -> None:
            for value, row in self._entries(first, count, panel, fetched):
                v.store(v.multiply_add(value, vector, v.load(row)), row)

        unrolled(v.builder, self.begin, self.end, UNROLL, body)


def _row_loop(job: str) -> Any:
    """One sparse row's work between ``panel`` and ``other``, which has ``room`` entries from
    ``offset`` on."""

    def typed(  # type: ignore[no-untyped-def]
        _, indices, data, begin, end, panel, other, offset, room, lanes
    ):
        def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
            v = Vectors(context, builder, panel.dtype, len(lanes))
            row, panel_at = _Row(v, signature, values), v.data(panel, values[4])
            other_at = v.at(v.data(other, values[5]), values[6])
            room = v.smaller(values[7], INT64(v.lanes))
            if job == "normal":
                row.scatter(row.gather(panel_at, [panel_at, other_at]), other_at, [])
            elif job == "scatter":
                row.scatter(v.load(other_at, v.first(room)), panel_at, [panel_at])
            else:
                total = row.gather(panel_at, [panel_at])
                whole = builder.icmp_signed("==", room, INT64(v.lanes))
                with builder.if_else(whole, likely=True) as branches:
                    for branch, masked in zip(branches, (False, True), strict=True):
                        with branch:
                            v.store(total, other_at, v.first(room) if masked else None)

        word = types.int64
        return types.void(indices, data, word, word, panel, other, word, word, lanes), emit

    return intrinsic(typed)


@intrinsic
def _prefetch(_, tall, offset, lanes):  # type: ignore[no-untyped-def]
    def emit(context: Any, builder: Any, signature: Any, values: Any) -> None:
        v = Vectors(context, builder, tall.dtype, len(lanes))
        start = v.at(v.data(tall, values[0]), values[1])
        for entry in {*range(0, v.lanes, v.per_line), v.lanes - 1}:
            v.prefetch(v.at(start, entry))

    return types.void(tall, types.int64, lanes), emit


_gather_row, _scatter_row, _normal_row = map(_row_loop, ("gather", "scatter", "normal"))


@kernel
def gather(
    indptr: Array, indices: Array, data: Array, panel: Array, tall: Array, column: int, lanes: Any
) -> None:
    """``tall[:, column : column + len(lanes)] = S @ panel``, for the rows that ``indptr`` spans.

    Lanes past the end of a row spill into the start of the next, which spares a masked store. So
    the panels of one product must be taken from right to left.
    """
    for i in range(len(tall)):
        at = i * tall.shape[1] + column
        _prefetch(tall, at + ROWS_AHEAD * tall.shape[1], lanes)
        _gather_row(indices, data, indptr[i], indptr[i + 1], panel, tall, at, tall.size - at, lanes)


@kernel
def scatter(
    indptr: Array, indices: Array, data: Array, panel: Array, tall: Array, column: int, lanes: Any
) -> None:
    """``panel += S.T @ tall[:, column : column + len(lanes)]``."""
    for i in range(len(tall)):
        at, width = i * tall.shape[1] + column, tall.shape[1] - column
        _prefetch(tall, at + ROWS_AHEAD * tall.shape[1], lanes)
        _scatter_row(indices, data, indptr[i], indptr[i + 1], panel, tall, at, width, lanes)


@kernel
def normal(indptr: Array, indices: Array, data: Array, X: Array, Z: Array, lanes: Any) -> None:
    """``Z += S.T @ S @ X`` for two panels. A row of ``S @ X`` never leaves the registers."""
    for i in range(len(indptr) - 1):
        _normal_row(indices, data, indptr[i], indptr[i + 1], X, Z, 0, 0, lanes)
