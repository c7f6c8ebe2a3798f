"""Threaded products with the three arrays of a CSR matrix, by kernel or by SciPy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from eckart._base.aligned import CACHE_LINE
from eckart._base.types import Array, DType
from eckart._engine.operators.algebra import READ, THREAD_WORK, Algebra

ENTRY_WORK = 6  # a stored entry costs about this many dense multiply-adds per vector
PIECE_ENTRIES = 1 << 22


class Compressed:
    """``S``, whose row ``i`` is ``data[indptr[i]:indptr[i + 1]]``."""

    def __init__(self, indptr: Array, indices: Array, data: Array, width: int, algebra: Algebra):
        self.indptr, self.indices, self.data = indptr, indices, data
        self.rows, self.columns = len(indptr) - 1, width
        self.algebra, self.compiled = algebra, algebra.compiled and data.dtype.kind != "c"
        work = (len(data) + 2 * self.rows) * ENTRY_WORK * READ
        self.threads = max(1, min(algebra.team.size, int(work / THREAD_WORK)))
        self.folding_threads = min(self.threads, max(2, len(data) // (8 * width)))
        """For work with a result per column and thread; more would cost more than they save."""

    @cached_property
    def pieces(self) -> list[slice]:
        """Ranges of rows that take equal time; starting a row costs about as much as 4 entries."""
        marks = np.append(np.arange(0, self.rows, 1 + self.rows // 20_000), self.rows)
        cost = self.indptr[marks] + 4 * marks
        count = self.threads * -(-int(cost[-1]) // (PIECE_ENTRIES * self.threads))
        cuts = marks[np.searchsorted(cost, np.linspace(0, cost[-1], count + 1))]
        return [slice(*cut) for cut in pairwise(cuts.tolist()) if cut[0] < cut[1]]

    def arrays(self, rows: slice) -> tuple[Array, Array, Array]:
        return self.indptr[rows.start : rows.stop + 1], self.indices, self.data

    @cached_property
    def _scipy_pieces(self) -> dict[int, Any]:
        def piece(rows: slice) -> Any:
            indptr = self.arrays(rows)[0]
            span = slice(indptr[0], indptr[-1])
            arrays = (self.data[span], self.indices[span], indptr - indptr[0])
            return sparse.csr_array(arrays, (rows.stop - rows.start, self.columns))

        return {rows.start: piece(rows) for rows in self.pieces}

    def _apply(self, scatters: bool, rows: slice, panel: Array, tall: Array, column: int) -> None:
        if self.compiled:
            from eckart._engine.kernels.sparse import gather, scatter

            (scatter if scatters else gather)(
                *self.arrays(rows), panel, tall[rows], column, (0,) * panel.shape[1]
            )
            return
        part, piece = tall[rows, column : column + panel.shape[1]], self._scipy_pieces[rows.start]
        if scatters:
            panel[:, : part.shape[1]] += piece.T @ part
        else:
            part[:] = piece @ panel[:, : part.shape[1]]

    def _panels(self, X: Array) -> Iterator[tuple[int, Array]]:
        """``X`` in panels, from right to left, each with the number of its first column."""
        count, lanes = X.shape[1], _lanes(X.shape[1], X.dtype)
        if count == lanes and X.flags.c_contiguous:
            yield 0, X
            return
        panel = self.algebra.empty(self.columns, lanes, X.dtype)
        if count % lanes:
            panel.fill(0)  # stray bits could be denormal numbers, which are slow
        for column in reversed(range(0, count, lanes)):
            part = X[:, column : column + lanes]
            self.algebra.copy(part, panel[:, : part.shape[1]])
            yield column, panel

    def gather(self, X: Array) -> Array:
        """``S @ X``."""
        Y = self.algebra.empty(self.rows, X.shape[1], X.dtype)
        for column, panel in self._panels(X):

            def task(pieces: Iterator[slice], column: int = column, panel: Array = panel) -> None:
                for rows in pieces:
                    self._apply(False, rows, panel, Y, column)

            self.algebra.team.run(task, self.pieces, self.threads)
        return Y

    def scatter(self, Y: Array) -> Array:
        """``Sᵀ @ Y``."""
        Y = self.algebra.cast(Y, Y.dtype)
        starts = range(0, Y.shape[1], _lanes(Y.shape[1], Y.dtype))
        return self._fold(
            lambda rows, _, panel, column: self._apply(True, rows, panel, Y, column),
            ((column, Y) for column in starts),
            Y,
        )

    def normal(self, X: Array) -> Array:
        """``Sᵀ @ S @ X``, in one pass. It needs the kernels."""
        from eckart._engine.kernels.sparse import normal

        return self._fold(
            lambda rows, source, Z, _: normal(*self.arrays(rows), source, Z, (0,) * Z.shape[1]),
            self._panels(X),
            X,
        )

    def _fold(
        self,
        add_rows: Callable[[slice, Array, Array, int], None],
        sources: Iterator[tuple[int, Array]],
        like: Array,
    ) -> Array:
        """A panel of sums over the rows for each source. Every thread has a panel of its own."""
        algebra, count, dtype = self.algebra, like.shape[1], like.dtype
        lanes = _lanes(count, dtype)
        panels = [algebra.empty(self.columns, lanes, dtype) for _ in range(self.folding_threads)]
        Z = None if count == lanes else algebra.empty(self.columns, count, dtype)
        for column, source in sources:
            free = list(panels)

            def task(pieces: Iterator[slice], job: Any = (source, column, free)) -> Array:
                source, column, free = job
                panel: Array = free.pop()
                panel.fill(0)
                for rows in pieces:
                    add_rows(rows, source, panel, column)
                return panel

            shares = algebra.team.run(task, self.pieces, len(panels))
            algebra.add(shares[0], shares[1:])
            if Z is None:
                return shares[0]
            algebra.copy(shares[0][:, : count - column], Z[:, column : column + lanes])
        assert Z is not None
        return Z


def _lanes(count: int, dtype: DType) -> int:
    """Panels are one vector, or half, one or two cache lines wide."""
    line = CACHE_LINE // dtype.itemsize
    return next((lanes for lanes in (1, line // 2, line) if count <= lanes), 2 * line)
