"""A Dask array as a source of blocks. Dask schedules the work, here or on the user's cluster.

Dask's *chunks* may have any shape. A *block* spans the whole short side, and a worker joins it
from a grid of chunks.
"""

from __future__ import annotations

import math
import pickle
import uuid
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import dask
import dask.array
import numpy as np
from dask.delayed import delayed
from scipy import sparse

from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._base.types import Array, DType, result_type
from eckart._engine.sources.source import Job, Source
from eckart._io.arrays import as_matrix, as_numbers, is_sparse, require_matrix_shape
from eckart._io.stored.matrix import WHOLE, StoredMatrix

# Chunks are joined into a block of at least this many entries, so that a task outweighs its
# scheduling.
LEAST = 2_000_000
# A row of several chunks is cut into blocks of about this many entries. Whole, it would be both
# large and many times what the user chose to hold at once.
MOST = 32_000_000
FAN_IN = 8  # results that one task merges
CHUNK_BYTES = 128_000_000  # of a matrix that is made into a Dask array here
# Dask does not know how many entries sparse chunks store, so one in this many is assumed.
ASSUMED_SPARSITY = 100

type Grid = list[list[Any]]
"""Rows of chunks, or of the tasks that give them."""


class _Block(NamedTuple):
    """A part of the long side, and its chunks in rows that run across the short side."""

    span: slice
    grid: Grid


class Cluster(Source):
    """A Dask array, on whose blocks the current scheduler runs the jobs.

    ``threads`` limits the local scheduler; a cluster's workers keep their own number.
    """

    def __init__(self, A: Any, axis: int, team: Team, threads: int | None = None) -> None:
        self.shape = A.shape
        self.dtype = result_type(A.dtype)
        self.axis = axis
        self.sparse = not isinstance(A._meta, np.ndarray) and hasattr(A._meta, "nnz")
        self.entries = math.prod(self.shape) / (ASSUMED_SPARSITY if self.sparse else 1)
        self._team = team
        self._scheduler_options = {"num_workers": threads} if threads else {}
        self._blocks = list(_blocks_of(A, axis))

    def each[Value](self, job: Job[Value]) -> Iterator[tuple[slice, Value]]:
        """Run the job on every block, and give each block's span and result, in order."""
        spans = [block.span for block in self._blocks]
        return zip(spans, self._compute(self._tasks(job)), strict=True)

    def fold[Value](self, job: Job[Value], merge: Callable[[Value, Value], Value]) -> Value:
        """Merge the job's results in a tree on the workers, so that only the total comes back."""
        tasks = self._tasks(job)
        while len(tasks) > 1:
            groups = cut(len(tasks), FAN_IN)
            tasks = [delayed(_merge_all)(merge, *tasks[group]) for group in groups]
        total: Value = self._compute(tasks)[0]
        return deepcopy(total)  # the caller may overwrite it

    def lazy(self, job: Job[Array], width: int, dtype: DType) -> dask.array.Array:
        """Stack the job's results, each of ``width`` columns, in a Dask array."""
        parts = []
        for block, task in zip(self._blocks, self._tasks(job), strict=True):
            height = block.span.stop - block.span.start
            parts.append(dask.array.from_delayed(task, (height, width), dtype))
        return dask.array.concatenate(parts)

    def _tasks[Value](self, job: Job[Value]) -> list[Any]:
        """Make a task for each block. The job may be large, so the graph holds it only once."""
        run = delayed(partial(_run_job, job, self.axis), traverse=False)
        return [run(block.span, block.grid) for block in self._blocks]

    def _compute(self, tasks: list[Any]) -> Any:
        self._team.progress.within_pass(0)
        return dask.compute(*tasks, **self._scheduler_options)


def gathered(A: dask.array.Array) -> Any:
    """Compute a whole Dask array, as one NumPy or SciPy matrix in this process."""
    rows_of_chunks = dask.compute(*A.to_delayed().tolist())
    return _joined([list(row) for row in rows_of_chunks])


def for_workers(matrix: Any) -> dask.array.Array:
    """Make a Dask array of a matrix that is stored or in memory."""
    if isinstance(matrix, StoredMatrix):
        return _read_by_workers(matrix)
    return _sent_to_workers(as_matrix(matrix))


def _sent_to_workers(A: Any) -> dask.array.Array:
    """Cut a matrix in memory along its long side, into chunks that travel with the graph."""
    if is_sparse(A):
        A = A.tocsr()
    size = A.data.nbytes if is_sparse(A) else A.nbytes
    long_axis = int(A.shape[0] < A.shape[1])
    chunk_count = max(size / CHUNK_BYTES, 1)
    chunks = {long_axis: math.ceil(A.shape[long_axis] / chunk_count), 1 - long_axis: -1}
    return dask.array.from_array(A, chunks, name=False, asarray=False)


def _read_by_workers(stored: StoredMatrix) -> dask.array.Array:
    """Describe a file as chunks that each worker reads for itself."""
    require_matrix_shape(stored.shape)
    reopen = stored.reopen
    if reopen is None:
        raise InputError(
            f"{stored.name} is too large to send, and workers cannot read parts of it. "
            "Convert it to .npy, HDF5 or Zarr, or leave out --scheduler."
        )
    if stored.axis is None:
        axis = int(stored.shape[0] < stored.shape[1])
        empty_chunk = np.empty((0, 0), dtype=stored.dtype)
    else:  # it is sparse, and can be sliced only one way
        axis = stored.axis
        empty_chunk = sparse.csr_array((0, 0), dtype=stored.dtype)
    spans = stored.spans(axis, CHUNK_BYTES, 0)
    chunks: list[tuple[int, ...]] = [(length,) for length in stored.shape]
    chunks[axis] = tuple(span.stop - span.start for span in spans)

    recipe = pickle.dumps(reopen)
    call = uuid.uuid4()

    def read(block_id: tuple[int, int]) -> Any:
        return _opened(recipe, call).read(axis, spans[block_id[axis]])

    return dask.array.map_blocks(read, chunks=tuple(chunks), dtype=stored.dtype, meta=empty_chunk)


def _blocks_of(A: dask.array.Array, axis: int) -> Iterator[_Block]:
    """Group the rows of chunks into blocks of at least LEAST entries, but for the last."""
    short_side = A.shape[1 - axis]
    start = 0
    grid: Grid = []
    for stop, chunks in _rows_of_chunks(A, axis):
        grid.append(chunks)
        if (stop - start) * short_side >= LEAST or stop == A.shape[axis]:
            yield _Block(slice(start, stop), grid)
            start = stop
            grid = []


def _rows_of_chunks(A: dask.array.Array, axis: int) -> Iterator[tuple[int, list[Any]]]:
    """Yield each row of chunks across the short side, with the position where it ends.

    An empty row is left out, and one of more than MOST entries comes in several pieces.
    """
    short_side = A.shape[1 - axis]
    rows = A.to_delayed().T if axis else A.to_delayed()
    start = 0
    for row, height in zip(rows, A.chunks[axis], strict=True):
        if not height:
            continue
        # No piece need be smaller than one of the user's own chunks.
        piece_count = min(len(row), math.ceil(height * short_side / MOST))
        if piece_count == 1:
            yield start + height, list(row)
        else:
            for piece in cut(height, math.ceil(height / piece_count)):
                index = (WHOLE, piece) if axis else (piece, WHOLE)
                yield start + piece.stop, [delayed(_piece_of)(chunk, index) for chunk in row]
        start += height


# What follows runs on the workers.


@lru_cache(maxsize=1)
def _opened(recipe: bytes, call: uuid.UUID) -> Any:
    """Open a file once for each call, since that may take a pass over it. No handle stays open."""
    return pickle.loads(recipe)()


def _run_job[Value](job: Job[Value], axis: int, span: slice, grid: Grid) -> Value:
    """Join a block from its chunks, and run the job on it."""
    if axis:  # a row of this grid is a column of the matrix's chunks
        grid = [list(row) for row in zip(*grid, strict=True)]
    with Team(1) as team:  # Dask has a thread for each core already
        return job(team, span, _joined(grid))


def _merge_all[Value](merge: Callable[[Value, Value], Value], first: Value, *rest: Value) -> Value:
    # A task that is run again, after a worker has died, must find its inputs as they were.
    return reduce(merge, rest, deepcopy(first))


def _joined(grid: Grid) -> Any:
    """Join a grid of chunks into one matrix, which is sparse if any of them is."""
    grid = [[_as_host_matrix(chunk) for chunk in row] for row in grid]
    if len(grid) == len(grid[0]) == 1:
        return grid[0][0]
    if any(is_sparse(chunk) for row in grid for chunk in row):
        return sparse.block_array(grid, format="csr")
    return np.block(grid)


def _piece_of(chunk: Any, index: tuple[slice, slice]) -> Any:
    """Copy a part of a chunk. A view would keep the whole chunk in memory."""
    matrix = _as_host_matrix(chunk)
    if is_sparse(matrix) and matrix.format != "csc":
        matrix = matrix.tocsr()  # not every sparse format can be sliced
    return matrix[index].copy()


def _as_host_matrix(chunk: Any) -> Any:
    """Convert a chunk to NumPy's or SciPy's type. pydata's sparse arrays convert themselves."""
    matrix = chunk.to_scipy_sparse() if hasattr(chunk, "to_scipy_sparse") else to_host(chunk)
    return matrix if is_sparse(matrix) else as_numbers(matrix)
