"""``Algebra``: arithmetic on blocks of long vectors in memory, spread over a team of threads.

Solvers do everything long through this class, and keep only small matrices, which are NumPy
arrays in double precision. Vectors that live elsewhere have a subclass: see ``device`` and
``tall``.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

import numpy as np

from eckart._base.aligned import aligned
from eckart._base.devices import dtype_of
from eckart._base.types import Array, DType, double
from eckart._engine.operators.tiles import READ, SUM_ROWS, TILE_BYTES, TileWork, joined

BRIEF_WORK = 3e6  # multiply-adds that BLAS has done before the tiles would have been shared out
FULL_SPEED_ROWS = 16  # the kernels need results of this many rows to reach their speed
TRIANGLE_COLUMNS = 32  # beyond this many, ``Aᴴ @ A`` is worth computing as one triangle only
MIN_SCRATCH_ROWS = 1024  # at a time, where a product overwrites its own operand
STRIP_ROWS = 128  # a strip of a square matrix that stays in the cache while it is transposed


class Algebra(TileWork):
    """Operations on NumPy arrays whose columns are long vectors."""

    true_single = True
    """Whether single-precision products keep all their digits."""

    @property
    def host(self) -> Algebra:
        """The algebra of NumPy arrays."""
        return self

    def put(self, A: Array) -> Array:
        """Move a NumPy array to where the long vectors live."""
        return A

    def get(self, A: Array) -> Array:
        """Bring an array back from where the long vectors live, as NumPy's."""
        return A

    def empty(self, rows: int, columns: int, dtype: DType, order: Literal["C", "F"] = "C") -> Array:
        """Allocate a block, aligned for the kernels."""
        return aligned((rows, columns), dtype, order)

    def random(self, rows: int, columns: int, dtype: DType, rng: np.random.Generator) -> Array:
        """Draw a block whose real and imaginary parts are uniform between -1/2 and 1/2."""
        block = self.empty(rows, columns, dtype)
        parts = block.view(np.finfo(dtype).dtype)
        rng.random(dtype=parts.dtype, out=parts)
        parts -= 0.5
        return block

    def refill(self, W: Array, columns: Array, rng: np.random.Generator) -> None:
        """Replace these columns of ``W`` with random ones."""
        W[:, columns] = self.random(len(W), len(columns), dtype_of(W), rng)

    def leading(self, A: Array, count: int) -> Array:
        """Copy the first ``count`` columns, so that the rest can be freed."""
        return self.copy(A[:, :count], self.empty(len(A), count, dtype_of(A)))

    def identity(self, rows: int, columns: slice, dtype: DType) -> Array:
        """Make these columns of the identity matrix."""
        count = min(columns.stop, rows) - columns.start
        return np.eye(rows, count, k=-columns.start, dtype=dtype)

    def copy(self, A: Array, out: Array) -> Array:
        """Copy ``A`` into ``out``, and return that."""
        if A.nbytes <= TILE_BYTES:
            np.copyto(out, A)
            return out
        self.for_tiles(lambda rows: np.copyto(out[rows], A[rows]), A)
        return out

    def cast(self, A: Array, dtype: DType) -> Array:
        """Return ``A`` in this type and with contiguous rows. It is copied only if need be."""
        if A.dtype == dtype and A.flags.c_contiguous:
            return A
        return self.copy(A, self.empty(len(A), A.shape[1], dtype))

    def add(self, total: Array, parts: list[Array]) -> None:
        """Add each of the parts to ``total``, in order."""

        def add_tile(rows: slice) -> None:
            for part in parts:
                total[rows] += part[rows]

        if parts:
            self.for_tiles(add_tile, total)

    def inner(self, A: Array, B: Array) -> Array:
        """Compute the small matrix ``Aᴴ @ B``, summed in double precision."""
        if A.size * B.shape[1] <= BRIEF_WORK and len(A) <= SUM_ROWS:
            return np.asarray(A.conj().T @ B, double(B.dtype))
        if A is B and A.size > SUM_ROWS:
            views = joined(A, length=FULL_SPEED_ROWS + A.shape[1] - 1)
            if len(views) > 1:
                return self._inner_of_joined(views)
        height = A.shape[1]
        width = B.shape[1]
        triangle_only = A is B and width > TRIANGLE_COLUMNS

        def sum_share(pieces: Iterator[slice]) -> Array:
            total = np.zeros((height, width), double(B.dtype))
            for rows in pieces:
                part = self.accumulator(height, width, B.dtype)
                if triangle_only:
                    self.add_gram(A[rows], part)
                    total += part[:, :width]
                else:  # the conjugate of Aᵀ conj(B), so that A, often the larger, is not copied
                    self.multiply(A[rows].T, B[rows].conj(), part)
                    total += part[:, :width].conj()
            return total

        row_work = height * max(width, READ)
        total = add_up(self.over_rows(sum_share, len(A), row_work))
        return mirrored(total) if triangle_only else total

    def _inner_of_joined(self, views: list[tuple[Array, int]]) -> Array:
        """Compute ``Aᴴ @ A`` for an A with few columns, from its ``joined`` views.

        Several short rows taken as one fill the processor's vectors. The blocks on the diagonal
        of their product add up to the product of the short rows.
        """
        bulk, per_row = views[0]
        rest, _ = views[1]
        width = rest.shape[1]
        blocks = self.inner(bulk, bulk).reshape(per_row, width, per_row, width)
        of_bulk: Array = np.trace(blocks, axis1=0, axis2=2)
        return of_bulk + self.inner(rest, rest)

    def combine(self, A: Array, S: Array, out: Array | None = None, add: bool = False) -> Array:
        """Compute ``A @ S`` for a small ``S``, into ``out`` or with ``add`` on top of it.

        Without ``add``, ``out`` may be the leading columns of ``A`` itself.
        """
        if A.size * S.shape[1] <= BRIEF_WORK:
            return _brief_product(A, S, out, add)
        S = self.cast(S, A.dtype)
        row_work = A.shape[1] * max(S.shape[1], READ)
        if out is None:
            out = self.empty(len(A), S.shape[1], A.dtype)
        elif out.__array_interface__["data"] == A.__array_interface__["data"]:
            self._combine_in_place(A, S, out, row_work)
            return out

        def multiply_piece(rows: slice) -> None:
            self.multiply(A[rows], S, out[rows], add)

        self.for_rows(multiply_piece, len(A), row_work)
        return out

    def _combine_in_place(self, A: Array, S: Array, out: Array, row_work: float) -> None:
        """Compute ``out = A @ S`` where the two share memory, through a scratch tile."""
        row_bytes = max(S.shape[1] * A.itemsize, 1)
        height = max(TILE_BYTES // row_bytes, MIN_SCRATCH_ROWS)

        def multiply_share(pieces: Iterator[slice]) -> None:
            scratch = self.empty(min(height, len(A)), S.shape[1], A.dtype)
            for rows in pieces:
                product = scratch[: rows.stop - rows.start]
                self.multiply(A[rows], S, product)
                out[rows] = product

        self.over_rows(multiply_share, len(A), row_work, height)

    def project_out(self, W: Array, basis: Array) -> Array:
        """Take from ``W`` its part along the orthonormal ``basis``, and return the coefficients."""
        coefficients = self.inner(basis, W)
        self.combine(basis, -coefficients, out=W, add=True)
        return coefficients

    def scale_columns(self, A: Array, factors: Array) -> None:
        """Multiply each column of ``A`` by its factor, in place."""
        factors = factors.astype(A.dtype)
        if A.nbytes <= TILE_BYTES:
            A *= factors
            return

        def scale_tile(rows: slice) -> None:
            for view, per_row in joined(A[rows]):
                view *= np.tile(factors, per_row)

        self.for_tiles(scale_tile, A)

    def lengths(self, A: Array) -> Array:
        """Measure the length of each column."""
        if A.nbytes <= TILE_BYTES:
            return np.sqrt(_squared_lengths(A))
        return np.sqrt(add_up(self.for_tiles(lambda rows: _squared_lengths(A[rows]), A)))

    def distances(self, Z: Array, V: Array, s: Array) -> Array:
        """Measure the length of each column of ``Z - V * s``."""
        if Z.nbytes <= TILE_BYTES:
            return self.lengths(V * s.astype(Z.dtype) - Z)
        factors = s.astype(Z.dtype)

        def squares_in_tile(rows: slice) -> Array:
            z_views = joined(np.ascontiguousarray(Z[rows]))
            v_views = joined(np.ascontiguousarray(V[rows]))
            total = np.zeros(len(s))
            for (z, per_row), (v, _) in zip(z_views, v_views, strict=True):
                difference = v * np.tile(factors, per_row)
                difference -= z
                total += _squared_lengths(difference).reshape(per_row, -1).sum(axis=0)
            return total

        return np.sqrt(add_up(self.for_tiles(squares_in_tile, Z)))

    def peaks(self, V: Array, ties: Array) -> Array:
        """Find each column's entry of largest magnitude.

        Entries within that column's share ``ties`` of the largest count as equal to it, and the
        first of them is returned.
        """
        if V.nbytes <= TILE_BYTES:
            threshold = abs(V).max(axis=0) * (1 - ties)
            return _first_reaching(V, threshold)

        # One pass finds the largest in each tile. Then only one tile is searched for each column.
        tiles = self.for_tiles(lambda rows: (rows, _largest_magnitudes(V[rows])), V)
        largest = np.array([magnitudes for _, magnitudes in tiles])
        threshold = largest.max(axis=0) * (1 - ties)
        first_tile = (largest >= threshold).argmax(axis=0)
        peaks = np.empty(V.shape[1], V.dtype)
        for index in set(first_tile.tolist()):
            rows, _ = tiles[index]
            columns = np.flatnonzero(first_tile == index)
            peaks[columns] = _first_reaching(V[rows, columns], threshold[columns])
        return peaks


def _brief_product(A: Array, S: Array, out: Array | None, add: bool) -> Array:
    """``Algebra.combine`` in one call of BLAS. NumPy allows for an ``out`` that overlaps ``A``."""
    S = S.astype(A.dtype, copy=False)
    if out is None:
        out = aligned((len(A), S.shape[1]), A.dtype)
    if add:
        out += A @ S
        return out
    return np.matmul(A, S, out=out)


def _squared_lengths(A: Array) -> Array:
    return np.asarray(np.einsum("ij,ij->j", A.conj(), A).real, float)


def _largest_magnitudes(A: Array) -> Array:
    """Find the largest magnitude in each column."""
    candidates = [view.max(axis=0).reshape(per_row, -1) for view, per_row in joined(abs(A))]
    largest: Array = np.concatenate(candidates).max(axis=0)
    return largest


def _first_reaching(A: Array, threshold: Array) -> Array:
    """Find, in each column, the first entry whose magnitude reaches that column's threshold."""
    rows = (abs(A) >= threshold).argmax(axis=0)
    entries: Array = A[rows, np.arange(A.shape[1])]
    return entries


def mirrored(upper: Array) -> Array:
    """Make a square matrix Hermitian, in place, from its upper triangle."""
    for first in range(0, len(upper), STRIP_ROWS):
        strip = slice(first, first + STRIP_ROWS)
        beyond = slice(strip.stop, None)
        upper[beyond, strip] = upper[strip, beyond].conj().T
        square = upper[strip, strip]
        is_below = np.tri(len(square), k=-1, dtype=bool)
        np.copyto(square, square.conj().T, where=is_below)
    return upper


def add_up(parts: list[Array]) -> Array:
    """Sum arrays in order into the first of them, which is overwritten."""
    total = parts[0]
    for part in parts[1:]:
        total += part
    return total
