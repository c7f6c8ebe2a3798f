"""Threaded products with the three arrays of a CSR matrix, by kernel or by SciPy.

A block of vectors is multiplied a panel at a time. A panel has as many columns, or lanes, as the
kernels handle for each stored entry. The kernels are imported on first use, as they load Numba.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy import sparse

from eckart._base.aligned import CACHE_LINE
from eckart._base.types import Array, DType
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.split import ENTRY_WORK, ROW_START
from eckart._engine.operators.tiles import READ, THREAD_WORK

type AddRows = Callable[[slice, Array], None]
"""Takes a range of rows, and the panel to add their part of a sum to."""

PIECE_ENTRIES = 1 << 22  # at most, between a thread's looks for Ctrl-C
CANDIDATE_CUTS = 20_000  # evenly spaced rows, among which the pieces' ends are chosen
FOLDING_ENTRIES = 8  # per column, that a thread needs to repay a panel of sums of its own


class Compressed:
    """The matrix ``S`` of ``width`` columns, whose row ``i`` is ``data[indptr[i]:indptr[i + 1]]``.

    A CSC matrix is the transpose of one of these.
    """

    def __init__(
        self, indptr: Array, indices: Array, data: Array, width: int, algebra: Algebra
    ) -> None:
        self.indptr = indptr
        self.indices = indices
        self.data = data
        self.rows = len(indptr) - 1
        self.columns = width
        self.algebra = algebra
        self.compiled = algebra.compiled and data.dtype.kind != "c"
        """Whether products go through the kernels, which take only real numbers."""
        work = (len(data) + 2 * self.rows) * ENTRY_WORK * READ
        self.threads = max(1, min(algebra.team.size, int(work / THREAD_WORK)))
        repaid_panels = len(data) // (FOLDING_ENTRIES * width)
        self.folding_threads = min(self.threads, max(2, repaid_panels))
        """For work with a result per column and thread; more would cost more than they save."""

    @cached_property
    def pieces(self) -> list[slice]:
        """Ranges of rows that take equal time, and as many of them for each thread."""
        spacing = 1 + self.rows // CANDIDATE_CUTS
        candidates = np.append(np.arange(0, self.rows, spacing), self.rows)
        cost_so_far = self.indptr[candidates] + ROW_START * candidates
        total_cost = int(cost_so_far[-1])
        pieces_per_thread = math.ceil(total_cost / (PIECE_ENTRIES * self.threads))
        equal_costs = np.linspace(0, total_cost, self.threads * pieces_per_thread + 1)
        cuts = candidates[np.searchsorted(cost_so_far, equal_costs)].tolist()
        return [slice(start, stop) for start, stop in pairwise(cuts) if start < stop]

    def arrays(self, rows: slice) -> tuple[Array, Array, Array]:
        """Return the indptr of these rows, and the whole indices and data that it points into."""
        return self.indptr[rows.start : rows.stop + 1], self.indices, self.data

    def gather(self, X: Array) -> Array:
        """Compute ``S @ X``."""
        Y = self.algebra.empty(self.rows, X.shape[1], X.dtype)
        for column, panel in self._panels(X):
            gather_share = partial(self._gather_share, panel, Y, column)
            self.algebra.team.run(gather_share, self.pieces, self.threads)
        return Y

    def scatter(self, Y: Array) -> Array:
        """Compute ``Sᵀ @ Y``."""
        Y = self.algebra.cast(Y, Y.dtype)  # for its contiguous rows
        count = Y.shape[1]
        starts = range(0, count, _lanes(count, Y.dtype))
        sums = ((column, partial(self._scatter_rows, Y, column)) for column in starts)
        return self._sum_by_panels(sums, count, Y.dtype)

    def normal(self, X: Array) -> Array:
        """Compute ``Sᵀ @ S @ X`` in one pass. It needs the kernels."""
        sums = ((column, partial(self._normal_rows, panel)) for column, panel in self._panels(X))
        return self._sum_by_panels(sums, X.shape[1], X.dtype)

    def _gather_share(self, panel: Array, Y: Array, column: int, pieces: Iterator[slice]) -> None:
        """Write these rows of ``S @ panel`` to ``Y``, from ``column`` on."""
        lanes = panel.shape[1]
        for rows in pieces:
            if self.compiled:
                from eckart._engine.kernels.sparse import gather

                gather(*self.arrays(rows), panel, Y[rows], column, _as_type(lanes))
            else:
                target = Y[rows, column : column + lanes]
                target[:] = self._scipy_pieces[rows.start] @ panel[:, : target.shape[1]]

    def _scatter_rows(self, Y: Array, column: int, rows: slice, total: Array) -> None:
        """Add these rows' part of ``Sᵀ @ Y`` to ``total``, for the panel of Y at ``column``."""
        lanes = total.shape[1]
        if self.compiled:
            from eckart._engine.kernels.sparse import scatter

            scatter(*self.arrays(rows), total, Y[rows], column, _as_type(lanes))
        else:
            source = Y[rows, column : column + lanes]
            total[:, : source.shape[1]] += self._scipy_pieces[rows.start].T @ source

    def _normal_rows(self, panel: Array, rows: slice, total: Array) -> None:
        """Add these rows' part of ``Sᵀ @ S @ panel`` to ``total``."""
        from eckart._engine.kernels.sparse import normal

        normal(*self.arrays(rows), panel, total, _as_type(total.shape[1]))

    @cached_property
    def _scipy_pieces(self) -> dict[int, sparse.csr_array]:
        """Each of ``pieces`` as a SciPy matrix, by its first row."""
        matrices = {}
        for rows in self.pieces:
            indptr, indices, data = self.arrays(rows)
            entries = slice(indptr[0], indptr[-1])
            arrays = (data[entries], indices[entries], indptr - indptr[0])
            shape = (rows.stop - rows.start, self.columns)
            matrices[rows.start] = sparse.csr_array(arrays, shape)
        return matrices

    def _panels(self, X: Array) -> Iterator[tuple[int, Array]]:
        """Yield ``X`` in panels, each with its first column. A panel is overwritten by the next.

        They come from right to left, because the kernel that gathers lets the spare lanes of the
        last panel spill into the start of the next row.
        """
        count = X.shape[1]
        lanes = _lanes(count, X.dtype)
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

    def _sum_by_panels(
        self, sums: Iterator[tuple[int, AddRows]], count: int, dtype: DType
    ) -> Array:
        """Build ``count`` vectors that are sums over the rows, a panel at a time.

        ``sums`` gives each panel's first column, and the function that adds rows to it.
        """
        algebra = self.algebra
        lanes = _lanes(count, dtype)
        scratch = [algebra.empty(self.columns, lanes, dtype) for _ in range(self.folding_threads)]
        if count == lanes:  # the only panel is the result, with no copy
            _, add_rows = next(sums)
            return self._sum_over_rows(add_rows, scratch)
        Z = algebra.empty(self.columns, count, dtype)
        for column, add_rows in sums:
            total = self._sum_over_rows(add_rows, scratch)
            algebra.copy(total[:, : count - column], Z[:, column : column + lanes])
        return Z

    def _sum_over_rows(self, add_rows: AddRows, scratch: list[Array]) -> Array:
        """Sum one panel. Each thread adds its rows into a scratch panel of its own."""
        unclaimed = list(scratch)

        def sum_share(pieces: Iterator[slice]) -> Array:
            total = unclaimed.pop()
            total.fill(0)
            for rows in pieces:
                add_rows(rows, total)
            return total

        total, *others = self.algebra.team.run(sum_share, self.pieces, len(scratch))
        self.algebra.add(total, others)
        return total


def _lanes(count: int, dtype: DType) -> int:
    """Choose the width of the panels for ``count`` vectors: one, or a half to two cache lines."""
    line = CACHE_LINE // dtype.itemsize
    for lanes in (1, line // 2, line):
        if count <= lanes:
            return lanes
    return 2 * line


def _as_type(lanes: int) -> tuple[int, ...]:
    """Give the kernels a panel's width as a tuple's length, which Numba compiles in."""
    return (0,) * lanes
