"""Reading a NumPy array of any order and type in tiles of its long side.

A tile is shifted, weighted and converted only when it is needed, so the array is never modified,
and is copied only by ``keep`` and ``to_dense``.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Literal, Self

import numpy as np

from eckart._base import memory
from eckart._base.types import Array, DType, double, single
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.storage import Storage
from eckart._engine.operators.tiles import READ, TILE_BYTES

type Tiles = Iterator[tuple[slice, Array]]
"""One thread's tiles of ``T``, each with its rows. A tile may be overwritten by the next."""

COLUMN_RUN = 512  # entries in a run of memory that make it worth fetching
# A row-major tile has at least this many rows, unless that would leave fewer tiles than this.
MIN_ROWS, MIN_TILES = 32, 64


class DenseTiles(Storage):
    """The half of ``Dense`` that delivers tiles of ``T`` in the type that a product wants."""

    def __init__(self, A: Array, algebra: Algebra, wide: bool | None = None) -> None:
        super().__init__(A, algebra, wide)
        self._A = A
        self._tall = A.T if self.wide else A
        """``T`` before its shift and weight."""
        self._row_major = abs(self._tall.strides[1]) <= abs(self._tall.strides[0])
        self._kept: Array | None = None
        """All of ``T``, converted by ``keep``."""

    def keep(self, dtype: DType | None, budget: int | None = None) -> int:
        if dtype is not None and self._ready(dtype) is not None:
            return 0 if self._kept is None else self._kept.nbytes
        self._kept = None
        if dtype is None or dtype != single(dtype):
            return 0
        size = self._A.size * dtype.itemsize
        if not memory.fits(2 * size, budget):  # as much again is left for the solver's basis
            return 0
        source = self._in_memory_order()
        converted = source._converted_by_team(dtype)
        self._kept = converted if source is self else converted.T
        return size

    def _converted_by_team(self, dtype: DType) -> Array:
        """Make a copy of ``T`` in this type, on all the threads."""
        T = self._empty(self.long, dtype)

        def convert_tile(rows: slice) -> None:
            self._convert(rows, out=T[rows])

        height = self._tile_height(dtype)
        self.algebra.for_rows(convert_tile, self.long, READ * self.short, height)
        return T

    def to_dense(self) -> Array:
        dtype = double(self.dtype)
        T = self._ready(dtype)
        if T is None:
            T = self._empty(self.long, dtype)
            self._convert(slice(0, self.long), out=T)
        return T

    def _over_tiles[Value](
        self,
        task: Callable[[Tiles], Value],
        dtype: DType,
        entry_work: float,
        height: int | None = None,
        threads: int | None = None,
    ) -> list[Value]:
        """Call ``task`` once on each thread, with its share of the tiles in this type.

        ``entry_work`` is the number of multiply-adds that the task spends on each entry.
        """
        ready = self._ready(dtype)
        if ready is None:
            height = height or self._tile_height(dtype)

        def run_share(pieces: Iterator[slice]) -> Value:
            if ready is not None:
                return task((rows, ready[rows]) for rows in pieces)
            return task(self._converted_tiles(pieces, dtype, height or self.long))

        row_work = self.short * max(entry_work, READ)
        return self.algebra.over_rows(run_share, self.long, row_work, height, threads)

    def _ready(self, dtype: DType) -> Array | None:
        """Return ``T`` in this type, if it exists in a layout that can be multiplied as it is."""
        if self._kept is not None and self._kept.dtype == dtype:
            return self._kept
        T = self._tall
        if self.shift is not None or self.weight is not None or T.dtype != dtype:
            return None
        return T if T.flags.aligned and T.itemsize in T.strides else None

    def _converted_tiles(self, pieces: Iterator[slice], dtype: DType, height: int) -> Tiles:
        """Convert each piece, of at most ``height`` rows, into the same scratch memory."""
        scratch = self._empty(min(height, self.long), dtype).ravel("K")
        order = self._order
        for rows in pieces:
            # Not a slice of the scratch, whose columns would have gaps between them.
            shape = (rows.stop - rows.start, self.short)
            tile = np.ndarray(shape, dtype, buffer=scratch, order=order)
            self._convert(rows, out=tile)
            yield rows, tile

    def _convert(self, rows: slice, out: Array) -> None:
        """Write these rows of ``T`` to ``out``."""
        tile = self._tall[rows]
        if self.shift is None and self.weight is None:
            np.copyto(out, tile)
            return
        if self._convert_by_kernel(rows, out):
            return
        # In a wide matrix, the rows of T are the columns that the two vectors run over.
        of_tile = np.s_[rows, None] if self.wide else np.s_[:]
        if self.weight is not None:
            if self.shift is not None:
                tile = tile - self.shift[of_tile]
            np.multiply(tile, self.weight[of_tile], out=out)
        elif self.shift is not None:
            np.subtract(tile, self.shift[of_tile], out=out)

    def _convert_by_kernel(self, rows: slice, out: Array) -> bool:
        """Shift, weight and convert in one sweep, if the kernel can. Returns whether it did."""
        # The kernel goes along runs of memory. In a column-major matrix they are whole columns,
        # of which it takes the part from ``first`` on.
        if self._row_major:
            runs = self._tall[rows]
            first = 0
            target = out
        else:
            runs = self._tall.T
            first = rows.start
            target = out.T
        if out.dtype.kind != "f" or not target.flags.c_contiguous:
            return False
        kernels = self._entrywise_kernels(runs)
        if kernels is None:
            return False
        shift, weight = self._shift_and_weight(rows if self.wide else slice(None))
        runs_are_columns = self._row_major == self.wide  # of A, so that each has one shift
        convert = kernels.converter(runs.dtype, out.dtype)
        convert(runs, first, shift, weight, runs_are_columns, target)
        return True

    def _entrywise_kernels(self, runs: Array) -> ModuleType | None:
        """Load the entrywise kernels, if they can take these runs of the matrix."""
        complex_shift = self.shift is not None and self.shift.dtype.kind == "c"
        if not self.algebra.compiled or complex_shift:
            return None
        from eckart._engine.kernels import entrywise

        return entrywise if entrywise.takes(runs) else None

    def _shift_and_weight(self, columns: slice) -> tuple[Array, Array]:
        """Return both vectors for these columns as the kernels take them: doubles, never None."""
        count = len(range(self.shape[1])[columns])
        shift = np.zeros(count) if self.shift is None else self.shift[columns].astype(float)
        weight = np.ones(count) if self.weight is None else self.weight[columns].astype(float)
        return shift, weight

    def _in_memory_order(self) -> Self:
        """Return a view for entry-by-entry work, which is quickest in tiles that are contiguous.

        A column-major ``T`` with many columns is therefore read as its transpose.
        """
        if self._row_major or self.short < COLUMN_RUN:
            return self
        transposed = copy.copy(self)
        transposed._tall = self._tall.T
        transposed._row_major = True
        transposed._kept = None
        transposed.wide = not self.wide
        transposed.long = self.short
        transposed.short = self.long
        return transposed

    def _tile_height(self, dtype: DType) -> int:
        """Choose the rows in a tile: what fits the cache, unless that is too few to be quick."""
        cached = 2 * TILE_BYTES // (self.short * dtype.itemsize)
        least = min(MIN_ROWS, self.long // MIN_TILES + 1) if self._row_major else COLUMN_RUN
        return max(cached, least)

    @property
    def _order(self) -> Literal["C", "F"]:
        return "C" if self._row_major else "F"

    def _empty(self, rows: int, dtype: DType) -> Array:
        """Allocate rows of ``T``, in the matrix's own order."""
        return self.algebra.empty(rows, self.short, dtype, self._order)
