"""Threaded products with the three arrays of a CSR matrix, by kernel or by SciPy."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from eckart._operators.algebra import CACHE_LINE, READ, THREAD_WORK, Algebra
from eckart._types import Array

ENTRY_WORK = 6  # a stored entry costs about this many dense multiply-adds per vector
PIECE_ENTRIES = 1 << 22


class Compressed:
    """``S``, whose row ``i`` is ``data[indptr[i]:indptr[i + 1]]``. Vectors share data's type."""

    def __init__(self, indptr: Array, indices: Array, data: Array, width: int, algebra: Algebra):
        self.indptr, self.indices, self.data = indptr, indices, data
        self.rows, self.columns = len(indptr) - 1, width
        self._algebra = algebra
        self._compiled = algebra.compiled and data.dtype.kind == "f"
        work = (len(data) + 2 * self.rows) * ENTRY_WORK * READ
        self._threads = max(1, min(algebra.team.size, int(work / THREAD_WORK)))

    @cached_property
    def _pieces(self) -> list[slice]:
        """Ranges of rows that take equal time; starting a row costs about as much as 4 entries."""
        cost = self.indptr + 4 * np.arange(self.rows + 1)
        count = self._threads * -(-int(cost[-1]) // (PIECE_ENTRIES * self._threads))
        cuts = np.searchsorted(cost, np.linspace(0, cost[-1], count + 1))
        return [slice(*cut) for cut in pairwise(cuts.tolist())]

    @cached_property
    def _scipy_pieces(self) -> dict[int, Any]:
        def piece(rows: slice) -> Any:
            indptr = self.indptr[rows.start : rows.stop + 1]
            span = slice(indptr[0], indptr[-1])
            arrays = (self.data[span], self.indices[span], indptr - indptr[0])
            return sparse.csr_array(arrays, (rows.stop - rows.start, self.columns))

        return {rows.stop: piece(rows) for rows in reversed(self._pieces)}

    def _lanes(self, count: int) -> int:
        """Panels are half, one or two cache lines wide."""
        line = CACHE_LINE // self.data.itemsize
        return line // 2 if count <= line // 2 else line if count <= line else 2 * line

    def _apply(self, scatters: bool, rows: slice, panel: Array, tall: Array, column: int) -> None:
        if rows.start == rows.stop:
            return
        if self._compiled:
            from eckart._kernels.sparse import gather, scatter

            arrays = self.indptr[rows.start : rows.stop + 1], self.indices, self.data
            (scatter if scatters else gather)(
                *arrays, panel, tall[rows], column, (0,) * panel.shape[1]
            )
            return
        part, piece = tall[rows, column : column + panel.shape[1]], self._scipy_pieces[rows.stop]
        if scatters:
            panel[:, : part.shape[1]] += piece.T @ part
        else:
            part[:] = piece @ panel[:, : part.shape[1]]

    def gather(self, X: Array) -> Array:
        """``S @ X``."""
        algebra, count, lanes = self._algebra, X.shape[1], self._lanes(X.shape[1])
        Y = algebra.empty(self.rows, count, X.dtype)
        direct = count == lanes and X.flags.c_contiguous
        panel = X if direct else algebra.empty(self.columns, lanes, X.dtype)
        for column in range(0, count, lanes):
            if not direct:
                part = X[:, column : column + lanes]
                if part.shape[1] < lanes:
                    panel.fill(0)  # stray bits could be denormal numbers, which are slow
                algebra.copy(part, panel[:, : part.shape[1]])

            def task(pieces: Iterator[slice], column: int = column) -> None:
                for rows in pieces:
                    self._apply(False, rows, panel, Y, column)

            algebra.team.run(task, self._pieces, self._threads)
        return Y

    def scatter(self, Y: Array) -> Array:
        """``Sᵀ @ Y``. Each thread sums into a panel of its own."""
        algebra, count, lanes = self._algebra, Y.shape[1], self._lanes(Y.shape[1])
        Y, Z = algebra.cast(Y, Y.dtype), algebra.empty(self.columns, count, Y.dtype)
        # Past this, clearing and adding the panels would cost more than filling them.
        threads = min(self._threads, max(2, len(self.data) // (8 * self.columns)))
        panels = [algebra.empty(self.columns, lanes, Y.dtype) for _ in range(threads)]
        for column in range(0, count, lanes):
            free, part = list(panels), Z[:, column : column + lanes]

            def task(pieces: Iterator[slice], column: int = column, free: Any = free) -> Array:
                panel: Array = free.pop()
                panel.fill(0)
                for rows in pieces:
                    self._apply(True, rows, panel, Y, column)
                return panel[:, : min(lanes, count - column)]

            shares = algebra.team.run(task, self._pieces, threads)

            def add(rows: slice, part: Array = part, shares: list[Array] = shares) -> None:
                for share in shares[1:]:
                    shares[0][rows] += share[rows]
                part[rows] = shares[0][rows]

            algebra.for_tiles(add, part)
        return Z
