"""A Dask array as a source of blocks. Dask schedules the work, here or on the user's cluster."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from copy import deepcopy
from functools import partial, reduce
from itertools import accumulate
from typing import Any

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

# In entries. Chunks are joined until a task outweighs its scheduling. A row of chunks is cut
# once it would be both large and many times what the user chose to hold at once.
LEAST, MOST = 2_000_000, 32_000_000
FAN_IN = 8
CHUNK_BYTES = 128_000_000  # of a file that the workers read


def gathered(A: Any) -> Any:
    """The whole array, on the host."""
    return _join([list(row) for row in dask.compute(*A.to_delayed().tolist())])


def for_workers(stored: Any) -> Any:
    """A Dask array whose workers read the file themselves, or are sent what has been parsed."""
    if not isinstance(stored, StoredMatrix):
        A = as_matrix(stored)
        A = A.tocsr() if is_sparse(A) else A
        axis, size = int(A.shape[0] < A.shape[1]), A.data.nbytes if is_sparse(A) else A.nbytes
        height = math.ceil(A.shape[axis] / max(size / CHUNK_BYTES, 1))
        return dask.array.from_array(A, {axis: height, 1 - axis: -1}, name=False, asarray=False)
    require_matrix_shape(stored.shape)
    reopen, long_axis = stored.reopen, int(stored.shape[0] < stored.shape[1])
    if reopen is None:
        raise InputError(
            f"{stored.name} is too large to send, and workers cannot read parts of it. "
            "Convert it to .npy, HDF5 or Zarr, or leave out --scheduler."
        )
    axis = long_axis if stored.axis is None else stored.axis
    spans = stored.spans(axis, CHUNK_BYTES, 0)
    chunks = [(length,) for length in stored.shape]
    chunks[axis] = tuple(span.stop - span.start for span in spans)
    meta = (np.empty if stored.axis is None else sparse.csr_array)((0, 0), dtype=stored.dtype)

    def read(block_id: tuple[int, int]) -> Any:
        return reopen().read(axis, spans[block_id[axis]])

    return dask.array.map_blocks(read, chunks=tuple(chunks), dtype=stored.dtype, meta=meta)


class Cluster(Source):
    """``threads`` limits the local scheduler; a cluster's workers keep their own number."""

    def __init__(self, A: Any, axis: int, team: Team, threads: int | None = None) -> None:
        self.shape, self.dtype, self.axis = A.shape, result_type(A.dtype), axis
        self.sparse = not isinstance(A._meta, np.ndarray) and hasattr(A._meta, "nnz")
        self.entries = math.prod(self.shape) / (100 if self.sparse else 1)
        self._team, self._options = team, {"num_workers": threads} if threads else {}
        self._spans, self._grids = zip(*self._arrange(A), strict=True)

    def _arrange(self, A: Any) -> Iterator[tuple[slice, list[list[Any]]]]:
        """Each block's span, and its chunks: a list across the short side for each row of them."""
        axis, breadth = self.axis, self.shape[1 - self.axis]
        chunks, heights = A.to_delayed(), A.chunks[axis]
        first, grid = 0, []
        for row, height, last in zip(
            chunks.T if axis else chunks, heights, accumulate(heights), strict=True
        ):
            pieces = min(len(row), math.ceil(height * breadth / MOST))
            for span in cut(height, math.ceil(height / pieces)) if height else ():
                index = (WHOLE, span) if axis else (span, WHOLE)
                grid.append([delayed(_part)(c, index) for c in row] if pieces > 1 else list(row))
                end = last - height + span.stop
                if (end - first) * breadth >= LEAST or end == self.shape[axis]:
                    yield slice(first, end), grid
                    first, grid = end, []

    def _tasks[Value](self, job: Job[Value]) -> list[Any]:
        shared = delayed(partial(_run, job, self.axis), traverse=False)  # once in the graph
        return [shared(*block) for block in zip(self._spans, self._grids, strict=True)]

    def _compute(self, tasks: list[Any]) -> Any:
        self._team.progress.within_pass(0)
        return dask.compute(*tasks, **self._options)

    def each[Value](self, job: Job[Value]) -> Iterator[tuple[slice, Value]]:
        return zip(self._spans, self._compute(self._tasks(job)), strict=True)

    def fold[Value](self, job: Job[Value], merge: Callable[[Value, Value], Value]) -> Value:
        level = self._tasks(job)
        while len(level) > 1:
            level = [delayed(_merge)(merge, *level[group]) for group in cut(len(level), FAN_IN)]
        return deepcopy(self._compute(level)[0])  # type: ignore[no-any-return]

    def lazy(self, job: Job[Array], width: int, dtype: DType) -> Any:
        return dask.array.concatenate(
            [
                dask.array.from_delayed(task, (span.stop - span.start, width), dtype)
                for span, task in zip(self._spans, self._tasks(job), strict=True)
            ]
        )


def _matrix(chunk: Any) -> Any:
    """A chunk as NumPy's or SciPy's; pydata's sparse arrays convert themselves."""
    chunk = chunk.to_scipy_sparse() if hasattr(chunk, "to_scipy_sparse") else to_host(chunk)
    return chunk if is_sparse(chunk) else as_numbers(chunk)


def _part(chunk: Any, index: tuple[slice, slice]) -> Any:
    chunk = _matrix(chunk)
    return (chunk.tocsr() if is_sparse(chunk) and chunk.format != "csc" else chunk)[index].copy()


def _join(grid: list[list[Any]]) -> Any:
    grid = [[_matrix(chunk) for chunk in row] for row in grid]
    if len(grid) == len(grid[0]) == 1:
        return grid[0][0]
    if any(is_sparse(chunk) for row in grid for chunk in row):
        return sparse.block_array(grid, format="csr")
    return np.block(grid)


def _run[Value](job: Job[Value], axis: int, span: slice, grid: list[list[Any]]) -> Value:
    with Team(1) as team:  # Dask has a thread for each core already
        return job(team, span, _join([*map(list, zip(*grid, strict=True))] if axis else grid))


def _merge[Value](merge: Callable[[Value, Value], Value], first: Value, *rest: Value) -> Value:
    # A task that is run again, after a worker has died, must find its inputs as they were.
    return reduce(merge, rest, deepcopy(first))
