"""Cutting rows into tiles for a team of threads, and multiplying one tile on one thread.

A tile is a run of whole rows, usually few enough to stay in the cache.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from types import ModuleType

import numpy as np

from eckart._base import limits
from eckart._base.aligned import aligned
from eckart._base.threads import Team
from eckart._base.types import Array, DType

# Work is counted in multiply-adds, with an entry read from memory worth about 16 of them.
READ = 16
THREAD_WORK = 4e6  # less than this (0.1 ms) does not repay waking a thread
PIECE_WORK = 4e9  # a thread looks for Ctrl-C at least this often (0.1 s)

TILE_BYTES = 1 << 19  # a tile that is worked on twice stays in the second-level cache
MIN_TILE_ROWS = 64  # however long the rows are
KERNEL_GRAM_ROWS = 256  # the height of tile at which the kernel forms a Gram matrix at full speed
BLAS_SIDE = 192  # from here on in every direction, BLAS's packing pays and beats the kernels
SUM_ROWS = 1 << 16  # longer sums are taken in two stages, to keep their rounding small

LONG_ROW = 256  # NumPy's elementwise loops need rows of this many entries to reach their speed
MIN_JOINED_ROWS = 16  # rows are joined only if that leaves this many long ones


class TileWork:
    """The two halves that ``Algebra`` and the storages build their operations from.

    ``over_rows``, ``for_rows`` and ``for_tiles`` share rows among the threads. ``multiply``,
    ``add_normal`` and ``add_gram`` are what one thread then does with a tile, by kernel or by
    BLAS. Their ``out`` may have spare columns, which are left in any state.

    ``compiled`` says whether the problem is large enough to be worth loading Numba for.
    """

    def __init__(self, team: Team, compiled: bool) -> None:
        self.team = team
        self.compiled = compiled and not limits.is_compiler_off()

    def over_rows[Value](
        self,
        task: Callable[[Iterator[slice]], Value],
        rows: int,
        row_work: float,
        height: int | None = None,
        threads: int | None = None,
    ) -> list[Value]:
        """Call ``task`` once on each thread, with its share of ``range(rows)`` in pieces.

        ``row_work`` is the cost of one row. ``height`` limits the rows in a piece, and
        ``threads`` the number of threads. Returns each thread's result, in order.
        """
        work = rows * row_work
        repaid_threads = int(work / THREAD_WORK)
        threads = max(1, min(threads or rows, self.team.size, repaid_threads))
        height = height or rows
        if threads == 1 and 0 < rows <= height and work < PIECE_WORK:
            return [task(iter([slice(0, rows)]))]
        interruptible_height = int(PIECE_WORK / max(row_work, 1))
        height = max(1, min(height, interruptible_height))
        pieces_per_thread = max(1, math.ceil(rows / (height * threads)))
        pieces = _equal_pieces(rows, threads * pieces_per_thread)
        return self.team.run(task, pieces, threads)

    def for_rows[Value](
        self, work: Callable[[slice], Value], rows: int, row_work: float, height: int | None = None
    ) -> list[Value]:
        """Call ``work`` on every piece of ``range(rows)``, and return the results in order."""
        shares = self.over_rows(lambda pieces: list(map(work, pieces)), rows, row_work, height)
        return [value for share in shares for value in share]

    def for_tiles[Value](self, work: Callable[[slice], Value], A: Array) -> list[Value]:
        """Call ``work`` on the rows of each tile of ``A``, and return the results in order."""
        row_bytes = max(A.shape[1] * A.itemsize, 1)
        height = max(TILE_BYTES // row_bytes, MIN_TILE_ROWS)
        row_work = 2 * READ * A.shape[1]  # each entry is read and written
        return self.for_rows(work, len(A), row_work, height)

    def accumulator(self, rows: int, columns: int, dtype: DType) -> Array:
        """Make zeros to add products to, with spare columns if that makes adding quicker."""
        kernels = self._kernels(dtype)
        if kernels is not None:
            lanes = kernels.VECTOR_BYTES // dtype.itemsize
            columns += -columns % lanes  # up to whole vectors
        total = aligned((rows, columns), dtype)
        total.fill(0)
        return total

    def multiply(self, A: Array, B: Array, out: Array, add: bool = False) -> None:
        """Compute ``out = A @ B``, or with ``add`` ``out += A @ B``."""
        is_blas_shape = min(A.shape[0], *B.shape) >= BLAS_SIDE
        kernels = None if is_blas_shape else self._kernels_for(A, B, out)
        if kernels is not None:
            job = kernels.ADD if add else kernels.SET
            kernels.multiplier(A.dtype)(A, B, out, job)
        elif add:
            out[:, : B.shape[1]] += A @ B
        else:
            np.matmul(A, B, out=out[:, : B.shape[1]])

    def add_normal(self, A: Array, X: Array, out: Array) -> None:
        """Compute ``out += Aᴴ @ A @ X``, reading A from memory once if its rows are contiguous."""
        kernels = self._kernels_for(A, X, out)
        contiguous_rows = A.strides[1] == A.itemsize
        if kernels is not None and contiguous_rows and len(A) >= kernels.TILE_ROWS:
            kernels.multiplier(A.dtype)(A, X, out, kernels.ADD_NORMAL)
            return
        Y = np.empty((len(A), X.shape[1]), X.dtype)
        self.multiply(A, X, Y)
        self.multiply(A.conj().T, Y, out, add=True)

    def add_gram(self, A: Array, out: Array) -> None:
        """Compute ``out += Aᴴ @ A`` on and above the diagonal; ``mirrored`` completes it."""
        kernels = self._kernels_for(A, A, out)
        if kernels is None:
            out[:, : A.shape[1]] += A.conj().T @ A
            return
        row_bytes = A.shape[1] * A.itemsize
        height = max(TILE_BYTES // row_bytes, KERNEL_GRAM_ROWS)
        for first in range(0, len(A), height):
            tile = A[first : first + height]
            kernels.multiplier(A.dtype)(tile.T, tile, out, kernels.ADD_UPPER)

    def has_kernels(self, dtype: DType) -> bool:
        """Whether products in this type go through the compiled kernels."""
        return self._kernels(dtype) is not None

    def _kernels(self, dtype: DType) -> ModuleType | None:
        """Load the dense kernels, if they serve this problem, type and processor."""
        if not self.compiled or dtype.kind != "f":
            return None
        from eckart._engine.kernels import dense

        return dense if dense.SUPPORTED else None

    def _kernels_for(self, A: Array, B: Array, out: Array) -> ModuleType | None:
        """Load the dense kernels, if they can take these operands."""
        if not A.size or not B.size:
            return None
        kernels = self._kernels(A.dtype)
        if kernels is None or len(out) < kernels.MIN_ROWS:
            return None
        # B and out need contiguous rows, and A either rows or columns.
        contiguous = B.strides[1] == out.strides[1] == A.itemsize and A.itemsize in A.strides
        return kernels if contiguous else None


def _equal_pieces(rows: int, count: int) -> list[slice]:
    """Cut ``range(rows)`` into ``count`` nearly equal pieces, and drop any that are empty."""
    bounds = (rows * index // count for index in range(count + 1))
    return [slice(start, stop) for start, stop in pairwise(bounds) if stop > start]


def joined(A: Array, length: int = LONG_ROW) -> list[tuple[Array, int]]:
    """View short rows as long ones of up to ``length`` entries, on which loops run faster.

    Returns views that together cover ``A``, each with the number of A's rows that lie end to end
    in one of its own. They are the bulk and the last few rows, or else only A itself.
    """
    per_row = length // A.shape[1]
    if per_row < 2 or len(A) < MIN_JOINED_ROWS * per_row or not A.flags.c_contiguous:
        return [(A, 1)]
    bulk_rows = (len(A) - 1) // per_row * per_row  # so that the rest is never empty
    bulk = A[:bulk_rows].reshape(-1, per_row * A.shape[1])
    return [(bulk, per_row), (A[bulk_rows:], 1)]
