"""Streaming a stored matrix through this process, and finding a place for a tall result."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from typing import BinaryIO

import numpy as np

from eckart._base import files, memory
from eckart._base.files import PathLike, scratch_file, scratch_space, whole_file
from eckart._base.threads import Team
from eckart._base.types import Array, DType, result_type
from eckart._engine.sources.source import Job, Source
from eckart._io.archive import first_entry, map_entry
from eckart._io.stored.matrix import StoredMatrix

# Small blocks are still in the cache when they have been read. But each block has its own result
# to merge, up to a Gram matrix, so they grow with the short side between these two sizes.
BLOCK_BYTES = (16_000_000, 64_000_000)
GRAMS_PER_BLOCK = 4  # a block's size, in Gram matrices of doubles
DOUBLE_BYTES = 8

BUFFER_DIVISOR = 4  # the blocks in hand take at most a quarter of the budget
MIN_LANES = 2  # one reads while another computes
MAX_LANES = 16

# `memory.holds` allows half the budget, so with this margin U may take a third.
U_MARGIN = 1.5


class Disk(Source):
    """A stored matrix, read a block at a time within a memory budget.

    Each of several lanes reads a block and then works on it. With one lane more than there are
    threads, the cores stay busy while a lane waits for the disk. ``width`` is the number of
    vectors, each as long as a block, that a job will hold beside it.
    """

    def __init__(
        self, stored: StoredMatrix, axis: int, team: Team, budget: int, width: int
    ) -> None:
        rows, columns = stored.shape
        self.shape = (rows, columns)
        self.dtype = result_type(stored.dtype)
        self.axis = axis
        self.sparse = stored.axis is not None
        self.entries = stored.entries
        self._team = team

        room = budget // BUFFER_DIVISOR
        preferred_bytes = _preferred_block_bytes(short_side=self.shape[1 - axis])
        affordable_lanes = room // preferred_bytes
        self._lanes = max(min(team.size + 1, MAX_LANES, affordable_lanes), MIN_LANES)
        block_bytes = min(preferred_bytes, room // self._lanes)
        self._spans, self._read = stored.blocks(axis, block_bytes, DOUBLE_BYTES * width)
        self.buffers = self._lanes * block_bytes

    def each[Value](self, job: Job[Value]) -> Iterator[tuple[slice, Value]]:
        """Run the job on every block, and yield each block's span and result, in order."""
        threads = self._team.size
        lane_team = Team(max(threads // self._lanes, 1))
        computing = threading.Semaphore(threads)

        def read_and_run(span: slice) -> Value:
            block = self._read(span)
            with computing:  # the spare lane may read, but not compute beyond the user's threads
                return job(lane_team, span, block)

        values = self._team.stream(read_and_run, self._spans, self._lanes)
        for done, span in enumerate(self._spans):
            self._team.progress.within_pass(done / len(self._spans))
            yield span, next(values)


def _preferred_block_bytes(short_side: int) -> int:
    """Choose the size of a block, were the budget no limit."""
    least, most = BLOCK_BYTES
    gram_bytes = DOUBLE_BYTES * short_side**2
    return min(max(GRAMS_PER_BLOCK * gram_bytes, least), most)


class Destination(ExitStack):
    """The place that receives U, a block at a time.

    That is memory if U takes a third of the budget at most, else the output file at ``path``, and
    failing that a scratch file. The output appears when this context ends without an error.
    """

    def __init__(self, path: PathLike | None, budget: int | None) -> None:
        super().__init__()
        # U stays mapped, so on Windows its file could not take the output's name. There it goes
        # to a scratch file, from which the result is saved like any other.
        self._path = None if files.LOCKS_OPEN_FILES else path
        self._budget = budget
        self._file: BinaryIO | None = None
        self._array: Array | None = None

    @property
    def output(self) -> BinaryIO | None:
        """The output file, if U is already in it."""
        if self._path is None or self._array is not None:
            return None
        return self._file

    @contextmanager
    def receiving(
        self, shape: tuple[int, int], dtype: DType
    ) -> Iterator[Callable[[slice, Array], object]]:
        """Give the function that takes U's blocks, in order. An earlier U is forgotten."""
        size = shape[0] * shape[1] * dtype.itemsize
        self._array = None
        if self._file is None and memory.holds(U_MARGIN * size, self._budget):
            self._array = np.empty(shape, dtype)
            yield self._array.__setitem__
            return
        if self._file is None:
            self._file = self._open(size)
        # A failed write names the scratch folder here; `whole_file` names the output by itself.
        explaining_errors = nullcontext() if self._path else scratch_space()
        with explaining_errors, first_entry(self._file, "U", shape, dtype) as write:
            yield lambda rows, block: write(block)

    def array(self) -> Array:
        """Return the U that was received, as a memory map if it is in a file."""
        if self._array is not None:
            return self._array
        assert self._file is not None
        return map_entry(self._file, "U")

    def _open(self, size: int) -> BinaryIO:
        """Open the output file, or else a scratch file, with room for ``size`` bytes."""
        if self._path:
            return self.enter_context(whole_file(self._path, size))
        # Only the raw file is closed: after a failed write, flushing would fail again.
        raw = self.enter_context(scratch_file(size))
        return io.BufferedRandom(raw)
