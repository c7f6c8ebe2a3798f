"""Arithmetic on blocks of long vectors in memory, spread over a team of threads.

Solvers do everything long through this class, and keep only small matrices, which are NumPy
arrays in double precision. Vectors that live elsewhere need another class with these methods.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, Literal, TypeVar

import numpy as np

from eckart._threads import Team
from eckart._types import Array, DType, double

Value = TypeVar("Value")

CACHE_LINE = 64
# Work is counted in multiply-adds, with an entry read from memory worth about 16 of them.
READ = 16
THREAD_WORK = 8e6  # less than this (0.15 ms) does not repay waking a thread
PIECE_WORK = 4e9  # a thread looks for Ctrl-C at least this often (0.1 s)
TILE_BYTES = 1 << 19  # a piece that is worked on twice stays in the second-level cache
KERNEL_COLUMNS = 160  # wider products repay BLAS's copying


class Algebra:
    """``compiled`` says whether the problem is large enough to be worth loading Numba for."""

    def __init__(self, team: Team, compiled: bool) -> None:
        self.team, self.compiled = team, compiled

    def over_rows(
        self,
        task: Callable[[Iterator[slice]], Value],
        rows: int,
        row_work: float,
        height: int | None = None,
        threads: int | None = None,
    ) -> list[Value]:
        """Give each thread its share of ``range(rows)``, in pieces of at most ``height`` rows."""
        threads = max(1, min(threads or rows, self.team.size, int(rows * row_work / THREAD_WORK)))
        height = max(1, min(height or rows, int(PIECE_WORK / max(row_work, 1))))
        count = threads * max(1, -(-rows // (height * threads)))
        pieces = [slice(*cut) for cut in pairwise(rows * i // count for i in range(count + 1))]
        return self.team.run(task, [p for p in pieces if p.stop > p.start], threads)

    def for_rows(
        self, work: Callable[[slice], Value], rows: int, row_work: float, height: int | None = None
    ) -> list[Value]:
        """``work`` on every piece, with the results in order."""
        shares = self.over_rows(lambda pieces: list(map(work, pieces)), rows, row_work, height)
        return [value for share in shares for value in share]

    def for_tiles(self, work: Callable[[slice], Value], A: Array) -> list[Value]:
        """``work`` on pieces of ``A`` that fit in the cache."""
        height = max(TILE_BYTES // max(A.shape[1] * A.itemsize, 1), 64)
        return self.for_rows(work, len(A), 2 * READ * A.shape[1], height)

    def empty(self, rows: int, columns: int, dtype: DType, order: Literal["C", "F"] = "C") -> Array:
        """Aligned, so that a 64-byte row of a panel is one cache line and not two halves."""
        raw = np.empty(rows * columns * dtype.itemsize + CACHE_LINE, np.uint8)
        start = -raw.__array_interface__["data"][0] % CACHE_LINE
        return np.ndarray((rows, columns), dtype, raw, start, order=order)

    def random(self, rows: int, columns: int, dtype: DType, rng: np.random.Generator) -> Array:
        block = self.empty(rows, columns, dtype)
        parts = block.view(np.finfo(dtype).dtype)
        rng.random(dtype=parts.dtype, out=parts)
        parts -= 0.5
        return block

    def identity(self, rows: int, columns: slice, dtype: DType) -> Array:
        return np.eye(rows, min(columns.stop, rows) - columns.start, -columns.start, dtype)

    def copy(self, A: Array, out: Array) -> Array:
        self.for_tiles(lambda rows: np.copyto(out[rows], A[rows]), A)
        return out

    def cast(self, A: Array, dtype: DType) -> Array:
        """``A`` with contiguous rows of this type; itself if it has them."""
        if A.dtype == dtype and A.flags.c_contiguous:
            return A
        return self.copy(A, self.empty(len(A), A.shape[1], dtype))

    def multiply(self, A: Array, B: Array, out: Array, add: bool = False) -> None:
        """``out = A @ B`` or ``out += A @ B``, on the calling thread alone."""
        if self.compiled and A.dtype.kind == "f" and A.size and 0 < B.shape[1] <= KERNEL_COLUMNS:
            from eckart._kernels import dense

            rows_contiguous = B.strides[1] == out.strides[1] == A.itemsize
            if dense.SUPPORTED and rows_contiguous and len(A) >= dense.TILE_ROWS:
                return dense.multiplier(A.dtype)(A, B, out, add)
        if add:
            out += A @ B
        else:
            np.matmul(A, B, out=out)

    def inner(self, A: Array, B: Array) -> Array:
        """``Aᴴ @ B``, a small matrix."""

        def task(pieces: Iterator[slice]) -> Array:
            total = np.zeros((A.shape[1], B.shape[1]), double(B.dtype))
            part = np.empty(total.shape, B.dtype)
            for rows in pieces:
                if A is B and A.shape[1] > 48:
                    np.matmul(A[rows].conj().T, B[rows], out=part)  # BLAS does half of this one
                    total += part
                else:
                    self.multiply(A[rows].T, B[rows].conj(), part)
                    total += part.conj()
            return total

        return add_up(self.over_rows(task, len(A), A.shape[1] * max(B.shape[1], READ)))

    def combine(self, A: Array, S: Array, out: Array | None = None, add: bool = False) -> Array:
        """``A @ S`` for a small ``S``. ``out`` may be the leading columns of ``A`` itself."""
        S = self.cast(S, A.dtype)
        target = self.empty(len(A), S.shape[1], A.dtype) if out is None else out
        work = A.shape[1] * max(S.shape[1], READ)
        in_place = (
            out is not None and out.__array_interface__["data"] == A.__array_interface__["data"]
        )
        if not in_place:
            self.for_rows(lambda rows: self.multiply(A[rows], S, target[rows], add), len(A), work)
            return target
        height = max(TILE_BYTES // max(S.shape[1] * A.itemsize, 1), 1024)

        def task(pieces: Iterator[slice]) -> None:
            scratch = self.empty(min(height, len(A)), S.shape[1], A.dtype)
            for rows in pieces:
                self.multiply(A[rows], S, scratch[: rows.stop - rows.start])
                target[rows] = scratch[: rows.stop - rows.start]

        self.over_rows(task, len(A), work, height)
        return target

    def project_out(self, W: Array, basis: Array) -> Array:
        """Take from ``W`` its part along the orthonormal ``basis``, and return the coefficients."""
        coefficients = self.inner(basis, W)
        self.combine(basis, -coefficients, W, add=True)
        return coefficients

    def scale_columns(self, A: Array, factors: Array) -> None:
        factors = factors.astype(A.dtype)
        self.for_tiles(lambda rows: np.multiply(A[rows], factors, out=A[rows]).size, A)

    def distances(self, Z: Array, V: Array, s: Array) -> Array:
        """The length of each column of ``Z - V * s``."""
        s = s.astype(Z.dtype)

        def squares(rows: slice) -> Array:
            difference = V[rows] * s
            difference -= Z[rows]
            return np.asarray(np.einsum("ij,ij->j", difference.conj(), difference).real, float)

        return np.sqrt(add_up(self.for_tiles(squares, Z)))

    def peaks(self, V: Array, ties: Array) -> Array:
        """In each column, the first entry within the share ``ties`` of the largest."""
        tiles = self.for_tiles(lambda rows: (rows, abs(V[rows]).max(axis=0)), V)
        largest = np.array([tile[1] for tile in tiles])
        enough = largest.max(axis=0) * (1 - ties)
        first_tile = (largest >= enough).argmax(axis=0)
        found = np.empty(V.shape[1], V.dtype)
        for index in set(first_tile.tolist()):
            columns = np.flatnonzero(first_tile == index)
            part = V[tiles[index][0], columns]
            found[columns] = part[
                (abs(part) >= enough[columns]).argmax(axis=0), range(len(columns))
            ]
        return found


def add_up(parts: list[Any]) -> Array:
    """The sum of fresh arrays, left in the first of them."""
    total: Array = parts[0]
    for part in parts[1:]:
        total += part
    return total
