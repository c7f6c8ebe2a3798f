"""The triangle R of ``T = QR``, in one pass over a matrix wherever it lies, and what it gives.

R has the singular values of the tall ``T`` with nothing squared, in memory that depends on the
short side alone. Blocks of rows are factored apart, and then their triangles together.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from eckart._base import memory
from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double, eps
from eckart._engine.options import Options
from eckart._engine.sources.source import Job
from eckart._engine.steps.read import Input
from eckart._io.arrays import is_linear_operator, is_sparse, require_finite, require_sound
from eckart._io.inputs import dense_matrix

PIECE_ENTRIES = 50_000  # a piece of this size is factored within the cache
PIECE_SQUARES = 4  # but each carries a triangle along, so it is this many times as tall at least
HELD_SQUARES = 3 * (PIECE_SQUARES + 1)  # by each thread, with NumPy's copies


class LeastSquares(NamedTuple):
    """What ``numpy.linalg.lstsq`` finds."""

    solution: Array
    squared_residuals: Array
    """Empty, unless the matrix is tall and has full rank."""
    rank: int
    values: Array


def values_of(A: Any) -> Array:
    """Find every singular value of a matrix that `svd` takes."""
    with _opened(A) as matrix:
        R = triangle(matrix)
        values = matrix.team.lapack(lambda: np.linalg.svdvals(R), 2 * len(R) ** 3)
        return values.astype(np.finfo(matrix.dtype).dtype)


def least_squares(A: Any, B: Array, rcond: float | None) -> LeastSquares:
    """Find the shortest X that minimises ``|A X - B|``, with ``rcond`` as NumPy takes it."""
    with _opened(A) as matrix:
        rows, columns = matrix.shape
        if len(B) != rows:
            message = f"Incompatible dimensions: the matrix has {rows:,} rows, and b {len(B):,}."
            raise np.linalg.LinAlgError(message)
        rounding = eps(double(matrix.dtype))
        if rcond is None:
            rcond = rounding * max(rows, columns)
        elif not 0 < rcond < 1:
            rcond = rounding / 2  # as LAPACK has it
        solve = _shortest_solution if rows < columns else _nearest_solution
        solution, squares, rank, values = solve(matrix, B, rcond)
    dtype = np.result_type(matrix.dtype, B)
    real = np.finfo(dtype).dtype
    return LeastSquares(solution.astype(dtype), squares.astype(real), rank, values.astype(real))


def triangle(matrix: Input, B: Array | None = None) -> Array:
    """Factor the matrix with ``B`` beside it, or its transpose if it is wide."""
    rows, columns = matrix.shape
    width = min(rows, columns) + (0 if B is None else B.shape[1])
    dtype = double(matrix.dtype if B is None else np.result_type(matrix.dtype, B))
    memory.require(
        matrix.team.size * HELD_SQUARES * width**2 * dtype.itemsize,
        f"Every singular value of a {rows:,} x {columns:,} matrix",
        "eckart.linalg.svds finds the largest or the smallest alone.",
    )
    job = partial(_block_triangle, wide=rows < columns, B=B, dtype=dtype)
    return reduce(_merged, _each_block(matrix, job))


def _opened(A: Any) -> Input:
    return Input(dense_matrix(A) if is_linear_operator(A) else A, Options(device="cpu"))


def _each_block(matrix: Input, job: Job[Array]) -> Iterator[Array]:
    """Run a job on blocks along the long side. A matrix in memory is one block."""
    rows, columns = matrix.shape
    if not matrix.streamed:
        return iter([job(matrix.team, slice(0, max(rows, columns)), matrix.on_host())])
    source = matrix.source(axis=int(rows < columns), width=1)
    return (value for _, value in source.each(job))


def _block_triangle(
    team: Team, span: slice, block: Any, *, wide: bool, B: Array | None, dtype: DType
) -> Array:
    require_sound(block)
    require_finite(block, (0, span.start) if wide else (span.start, 0))
    tall = block.T if wide else block
    if is_sparse(tall):
        tall = tall.tocsr()
    length, short = tall.shape
    beside = np.empty((length, 0)) if B is None else B[span]
    width = short + beside.shape[1]

    def share_triangle(pieces: Iterator[slice]) -> Array:
        R = np.empty((0, width), dtype)
        for rows in pieces:
            stacked = np.empty((len(R) + rows.stop - rows.start, width), dtype, order="F")
            stacked[: len(R)] = R
            stacked[len(R) :, :short] = tall[rows].toarray() if is_sparse(tall) else tall[rows]
            stacked[len(R) :, short:] = beside[rows]
            R = np.linalg.qr(stacked, mode="r")
        return R

    height = max(math.ceil(PIECE_ENTRIES / width), PIECE_SQUARES * width)
    return reduce(_merged, team.run(share_triangle, cut(length, height), team.size))


def _merged(first: Array, second: Array) -> Array:
    return np.asarray(np.linalg.qr(np.vstack([first, second]), mode="r"))


def _nearest_solution(matrix: Input, B: Array, rcond: float) -> LeastSquares:
    """Solve a tall system. B's columns ride along, and come out as QᴴB above the residuals."""
    rows, columns = matrix.shape
    both = triangle(matrix, B)
    solve = partial(np.linalg.lstsq, both[:columns, :columns], both[:columns, columns:], rcond)
    solution, _, rank, values = matrix.team.lapack(solve, 2 * columns**3)
    has_residuals = rows > columns == rank
    squares = (abs(both[columns:, columns:]) ** 2).sum(axis=0) if has_residuals else np.empty(0)
    return LeastSquares(solution, squares, int(rank), values)


def _shortest_solution(matrix: Input, B: Array, rcond: float) -> LeastSquares:
    """Solve a wide system as ``Aᴴ (A Aᴴ)⁺ B``, which errs no more than by Q (Paige, 1973)."""
    R = triangle(matrix)
    _, values, Wt = matrix.team.lapack(lambda: np.linalg.svd(R), 4 * len(R) ** 3)
    rank = int(np.count_nonzero(values > rcond * values[0]))
    left = Wt[:rank].T  # A's left vectors, since R is that of its transpose
    unit = values[0] or 1.0  # in which no square overflows
    coordinates = left.conj().T @ B / (values[:rank, None] / unit) ** 2
    job = partial(_adjoint_product, Y=left @ coordinates / unit)
    solution = np.vstack(list(_each_block(matrix, job))) / unit
    return LeastSquares(solution, np.empty(0), rank, values)


def _adjoint_product(team: Team, span: slice, block: Any, *, Y: Array) -> Array:
    return np.asarray(block.T @ Y.conj()).conj()
