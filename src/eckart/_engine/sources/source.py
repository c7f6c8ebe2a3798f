"""What a disk and a cluster both offer: a job run on every block, in one pass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from eckart._base.threads import Team
from eckart._base.types import Array, DType

type Job[Value] = Callable[[Team, slice, Any], Value]
"""The work on one block.

It takes its threads, the rows or columns that the block spans, and the block as a NumPy or SciPy
matrix. It may be sent to another machine, so it holds only what it needs.
"""


class Source(ABC):
    """A matrix that is read as a sequence of blocks.

    Attributes
    ----------
    shape
        The shape of the whole matrix.
    dtype
        The type that its factors will have.
    axis
        The axis that is cut into blocks.
    sparse
        Whether the blocks are sparse.
    entries
        Roughly how many entries are stored.
    buffers
        The bytes that reading takes up in this process.
    """

    shape: tuple[int, int]
    dtype: DType
    axis: int
    sparse: bool
    entries: float
    buffers: int = 0

    @abstractmethod
    def each[Value](self, job: Job[Value]) -> Iterator[tuple[slice, Value]]:
        """Run the job on every block, and yield each block's span and result, in order."""

    def fold[Value](self, job: Job[Value], merge: Callable[[Value, Value], Value]) -> Value:
        """Run the job on every block, and merge the results in order.

        ``merge`` may overwrite its first argument.
        """
        return reduce(merge, (value for _, value in self.each(job)))

    def lazy(self, job: Job[Array], width: int, dtype: DType) -> Any:
        """Stack the job's results, each of ``width`` columns, in an array computed on demand.

        A source that has no such arrays returns None.
        """
        return None
