"""Streaming a stored matrix through this process, and finding a place for a tall result."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import Any, BinaryIO

import numpy as np

from eckart._base import memory
from eckart._base.files import PathLike, scratch_file, scratch_space, whole_file
from eckart._base.threads import Team
from eckart._base.types import Array, DType, result_type
from eckart._engine.sources.source import Job, Source
from eckart._io.archive import first_entry, map_entry
from eckart._io.stored.matrix import StoredMatrix

# Small blocks are still in the cache when they have been read. But each block has its own result
# to merge, up to a Gram matrix, so they grow with the short side.
BLOCK_BYTES = (16_000_000, 64_000_000)
BUFFER_SHARE = 4  # of the budget, for the blocks in hand
MAX_LANES = 16


class Disk(Source):
    """``width`` is how many vectors will be as long as a block.

    Each of several lanes reads a block and then works on it. With one lane more than there are
    threads, the cores stay busy while a lane waits for the disk.
    """

    def __init__(
        self, stored: StoredMatrix, axis: int, team: Team, budget: int, width: int
    ) -> None:
        self.shape, self.dtype = (stored.shape[0], stored.shape[1]), result_type(stored.dtype)
        self.axis, self.sparse, self.entries = axis, stored.axis is not None, stored.entries
        room, self._team = budget // BUFFER_SHARE, team
        size = min(max(32 * self.shape[1 - axis] ** 2, BLOCK_BYTES[0]), BLOCK_BYTES[1])
        self._lanes = max(min(team.size + 1, MAX_LANES, room // size), 2)
        size = min(size, room // self._lanes)
        self._spans, self._read = stored.blocks(axis, size, 8 * width)
        self.buffers = self._lanes * size

    def each[Value](self, job: Job[Value]) -> Iterator[tuple[slice, Value]]:
        spans, threads = self._spans, self._team.size
        share, slots = Team(max(threads // self._lanes, 1)), threading.Semaphore(threads)

        def work(span: slice) -> Value:
            block = self._read(span)
            with slots:  # the spare lane may read, but not compute beyond the user's threads
                return job(share, span, block)

        values = self._team.stream(work, spans, self._lanes)
        for i, span in enumerate(spans):
            self._team.progress.within_pass(i / len(spans))
            yield span, next(values)


class Destination(ExitStack):
    """Where U goes: memory if it takes a third of the budget at most, else the output file, and
    failing that a scratch file. The output appears when this context ends without an error."""

    def __init__(self, path: PathLike | None, budget: int | None) -> None:
        super().__init__()
        self._path, self._budget = path, budget
        self._file: BinaryIO | None = None
        self._array: Array | None = None

    @property
    def output(self) -> BinaryIO | None:
        """The output file, if U is already in it."""
        return None if self._path is None or self._array is not None else self._file

    @contextmanager
    def receiving(
        self, shape: tuple[int, int], dtype: DType
    ) -> Iterator[Callable[[slice, Array], Any]]:
        """Gives the function that takes U's blocks, in order. An earlier U is forgotten."""
        size, self._array = shape[0] * shape[1] * dtype.itemsize, None
        if self._file is None and memory.holds(1.5 * size, self._budget):
            self._array = np.empty(shape, dtype)
            yield self._array.__setitem__
            return
        if self._file is None and self._path:
            self._file = self.enter_context(whole_file(self._path, size))
        elif self._file is None:
            # Only the raw file is closed: after a failed write, flushing would fail again.
            self._file = io.BufferedRandom(self.enter_context(scratch_file(size)))
        blame = nullcontext() if self._path else scratch_space()
        with blame, first_entry(self._file, "U", shape, dtype) as write:
            yield lambda _, block: write(block)

    def array(self) -> Array:
        if self._array is not None:
            return self._array
        assert self._file is not None
        return map_entry(self._file, "U")
