"""Arithmetic on blocks of long vectors in memory, spread over a team of threads.

Solvers do everything long through this class, and keep only small matrices, which are NumPy
arrays in double precision. Vectors that live elsewhere need another class with these methods.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any, Literal

import numpy as np

from eckart._base.aligned import aligned
from eckart._base.devices import dtype_of
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double

LONG_ROW = 256  # NumPy's elementwise loops need rows of this many entries to reach their speed
NARROW = 16  # and the kernels, results of this many rows
# Work is counted in multiply-adds, with an entry read from memory worth about 16 of them.
READ = 16
THREAD_WORK = 4e6  # less than this (0.1 ms) does not repay waking a thread
PIECE_WORK = 4e9  # a thread looks for Ctrl-C at least this often (0.1 s)
SUM_ROWS = 1 << 16  # longer sums are taken in two stages, to keep their rounding small
TILE_BYTES = 1 << 19  # a piece that is worked on twice stays in the second-level cache


class Algebra:
    """``compiled`` says whether the problem is large enough to be worth loading Numba for."""

    def __init__(self, team: Team, compiled: bool) -> None:
        self.team, self.compiled = team, compiled
        self.true_single = True
        """Whether single-precision products keep all their digits."""

    @property
    def host(self) -> Algebra:
        """The algebra of NumPy arrays."""
        return self

    def put(self, A: Array) -> Array:
        """A NumPy array, where the long vectors live."""
        return A

    def get(self, A: Array) -> Array:
        return A

    def over_rows[Value](
        self,
        task: Callable[[Iterator[slice]], Value],
        rows: int,
        row_work: float,
        height: int | None = None,
        threads: int | None = None,
    ) -> list[Value]:
        """Give each thread its share of ``range(rows)``, in pieces of at most ``height`` rows."""
        threads = max(1, min(threads or rows, self.team.size, int(rows * row_work / THREAD_WORK)))
        if threads == 1 and 0 < rows <= (height or rows) and rows * row_work < PIECE_WORK:
            return [task(iter([slice(0, rows)]))]
        height = max(1, min(height or rows, int(PIECE_WORK / max(row_work, 1))))
        count = threads * max(1, -(-rows // (height * threads)))
        pieces = [slice(*cut) for cut in pairwise(rows * i // count for i in range(count + 1))]
        return self.team.run(task, [p for p in pieces if p.stop > p.start], threads)

    def for_rows[Value](
        self, work: Callable[[slice], Value], rows: int, row_work: float, height: int | None = None
    ) -> list[Value]:
        """``work`` on every piece, with the results in order."""
        shares = self.over_rows(lambda pieces: list(map(work, pieces)), rows, row_work, height)
        return [value for share in shares for value in share]

    def for_tiles[Value](self, work: Callable[[slice], Value], A: Array) -> list[Value]:
        """``work`` on pieces of ``A`` that fit in the cache."""
        height = max(TILE_BYTES // max(A.shape[1] * A.itemsize, 1), 64)
        return self.for_rows(work, len(A), 2 * READ * A.shape[1], height)

    def empty(self, rows: int, columns: int, dtype: DType, order: Literal["C", "F"] = "C") -> Array:
        return aligned((rows, columns), dtype, order)

    def random(self, rows: int, columns: int, dtype: DType, rng: np.random.Generator) -> Array:
        block = self.empty(rows, columns, dtype)
        parts = block.view(np.finfo(dtype).dtype)
        rng.random(dtype=parts.dtype, out=parts)
        parts -= 0.5
        return block

    def refill(self, W: Array, columns: Array, rng: np.random.Generator) -> None:
        W[:, columns] = self.random(len(W), len(columns), dtype_of(W), rng)

    def leading(self, A: Array, count: int) -> Array:
        """The first columns, copied so that the rest can be freed."""
        return self.copy(A[:, :count], self.empty(len(A), count, dtype_of(A)))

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

    def add(self, total: Array, parts: list[Array]) -> None:
        def work(rows: slice) -> None:
            for part in parts:
                total[rows] += part[rows]

        if parts:
            self.for_tiles(work, total)

    def accumulator(self, rows: int, columns: int, dtype: DType) -> Array:
        """Zeros to add products to, with spare columns if that makes adding quicker."""
        kernels = self._kernels(dtype)
        columns += -columns % (kernels.VECTOR_BYTES // dtype.itemsize) if kernels else 0
        total = self.empty(rows, columns, dtype)
        total.fill(0)
        return total

    def has_kernels(self, dtype: DType) -> bool:
        return self._kernels(dtype) is not None

    def _kernels(self, dtype: DType) -> Any:
        if not self.compiled or dtype.kind != "f":
            return None
        from eckart._engine.kernels import dense

        return dense if dense.SUPPORTED else None

    def _kernels_for(self, A: Array, B: Array, out: Array) -> Any:
        """The dense kernels, if they can take these operands."""
        kernels = self._kernels(A.dtype) if A.size and B.size else None
        contiguous = B.strides[1] == out.strides[1] == A.itemsize and A.itemsize in A.strides
        return kernels if kernels and contiguous and len(out) >= kernels.MIN_ROWS else None

    def multiply(self, A: Array, B: Array, out: Array, add: bool = False) -> None:
        """``out = A @ B`` or ``out += A @ B``, on the calling thread alone.

        Here and below, ``out`` may have spare columns, which are left in any state.
        """
        if kernels := self._kernels_for(A, B, out):
            kernels.multiplier(A.dtype)(A, B, out, kernels.ADD if add else kernels.SET)
        elif add:
            out[:, : B.shape[1]] += A @ B
        else:
            np.matmul(A, B, out=out[:, : B.shape[1]])

    def add_normal(self, A: Array, X: Array, out: Array) -> None:
        """``out += Aᴴ @ A @ X``, reading A from memory once if its rows are contiguous."""
        kernels = self._kernels_for(A, X, out)
        if kernels and A.strides[1] == A.itemsize and len(A) >= kernels.TILE_ROWS:
            return kernels.multiplier(A.dtype)(A, X, out, kernels.ADD_NORMAL)  # type: ignore[no-any-return]
        Y = np.empty((len(A), X.shape[1]), X.dtype)
        self.multiply(A, X, Y)
        self.multiply(A.conj().T, Y, out, add=True)

    def add_gram(self, A: Array, out: Array) -> None:
        """``out += Aᴴ @ A`` on and above the diagonal; ``mirrored`` completes it."""
        if kernels := self._kernels_for(A, A, out):
            height = max(TILE_BYTES // (A.shape[1] * A.itemsize), 256)
            for first in range(0, len(A), height):
                tile = A[first : first + height]
                kernels.multiplier(A.dtype)(tile.T, tile, out, kernels.ADD_UPPER)
        else:
            out[:, : A.shape[1]] += A.conj().T @ A

    def inner(self, A: Array, B: Array) -> Array:
        """``Aᴴ @ B``, a small matrix."""
        if A is B and A.size > SUM_ROWS and len(parts := joined(A, NARROW + A.shape[1] - 1)) > 1:
            # Several short rows as one fill the vectors, and the blocks on the diagonal add up.
            (bulk, times), (rest, _) = parts
            blocks = self.inner(bulk, bulk).reshape(times, A.shape[1], times, A.shape[1])
            return np.asarray(np.trace(blocks, 0, 0, 2) + self.inner(rest, rest))
        shape, halved = (A.shape[1], B.shape[1]), A is B and A.shape[1] > 32

        def task(pieces: Iterator[slice]) -> Array:
            total = np.zeros(shape, double(B.dtype))
            for rows in pieces:
                part = self.accumulator(*shape, B.dtype)
                if halved:
                    self.add_gram(A[rows], part)
                    total += part[:, : shape[1]]
                else:
                    self.multiply(A[rows].T, B[rows].conj(), part)
                    total += part[:, : shape[1]].conj()
            return total

        total = add_up(self.over_rows(task, len(A), shape[0] * max(shape[1], READ)))
        return mirrored(total) if halved else total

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
        def scale(rows: slice) -> None:
            for part, times in joined(A[rows]):
                part *= np.tile(factors.astype(A.dtype), times)

        if A.nbytes <= TILE_BYTES:
            A *= factors.astype(A.dtype)
        else:
            self.for_tiles(scale, A)

    def distances(self, Z: Array, V: Array, s: Array) -> Array:
        """The length of each column of ``Z - V * s``."""

        def squares(rows: slice) -> Array:
            total = np.zeros(len(s))
            for (z, times), (v, _) in zip(
                *(joined(np.ascontiguousarray(A[rows])) for A in (Z, V)), strict=True
            ):
                difference = v * np.tile(s.astype(Z.dtype), times)
                difference -= z
                sums = np.einsum("ij,ij->j", difference.conj(), difference).real
                total += sums.reshape(times, -1).sum(axis=0)
            return total

        return np.sqrt(add_up(self.for_tiles(squares, Z)))

    def peaks(self, V: Array, ties: Array) -> Array:
        """In each column, the first entry within the share ``ties`` of the largest."""

        def first_high(part: Array, enough: Array) -> Any:
            return part[(abs(part) >= enough).argmax(axis=0), np.arange(part.shape[1])]

        if V.nbytes <= TILE_BYTES:
            return np.asarray(first_high(V, abs(V).max(axis=0) * (1 - ties)))

        def highest(rows: slice) -> tuple[slice, Array]:
            parts = [part.max(axis=0).reshape(n, -1) for part, n in joined(abs(V[rows]))]
            return rows, np.concatenate(parts).max(axis=0)

        tiles = self.for_tiles(highest, V)
        largest = np.array([tile[1] for tile in tiles])
        enough = largest.max(axis=0) * (1 - ties)
        first_tile = (largest >= enough).argmax(axis=0)
        found = np.empty(V.shape[1], V.dtype)
        for index in set(first_tile.tolist()):
            columns = np.flatnonzero(first_tile == index)
            found[columns] = first_high(V[tiles[index][0], columns], enough[columns])
        return found


def joined(A: Array, length: int = LONG_ROW) -> list[tuple[Array, int]]:
    """Views that cover ``A``, each with the number of its rows that lie end to end in one row."""
    times = length // A.shape[1]
    if times < 2 or len(A) < 16 * times or not A.flags.c_contiguous:
        return [(A, 1)]
    whole = (len(A) - 1) // times * times
    return [(A[:whole].reshape(-1, times * A.shape[1]), times), (A[whole:], 1)]


def mirrored(upper: Array) -> Array:
    """Make a square matrix Hermitian, in place, from its upper triangle."""
    for first in range(0, len(upper), 128):  # a strip stays in the cache while it is transposed
        strip = slice(first, first + 128)
        upper[strip.stop :, strip] = upper[strip, strip.stop :].conj().T
        upper[strip, strip] = (
            np.triu(upper[strip, strip]) + np.triu(upper[strip, strip], 1).conj().T
        )
    return upper


def add_up(parts: list[Any]) -> Array:
    """The sum of fresh arrays, left in the first of them."""
    total: Array = parts[0]
    for part in parts[1:]:
        total += part
    return total
