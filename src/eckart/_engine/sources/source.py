"""What a disk and a cluster both offer: a job run on every block, in one pass."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any

from eckart._base.threads import Team
from eckart._base.types import Array, DType

type Job[Value] = Callable[[Team, slice, Any], Value]
"""Takes its threads, the block's rows or columns, and the block as a NumPy or SciPy matrix.
It may be sent to another machine, so it holds only what it needs."""


class Source(ABC):
    shape: tuple[int, int]
    dtype: DType
    """Of the factors."""
    axis: int
    """The one that is cut into blocks."""
    sparse: bool
    entries: float
    """Roughly how many are stored."""
    buffers = 0
    """The bytes that reading takes up in this process."""

    @abstractmethod
    def each[Value](self, job: Job[Value]) -> Iterator[tuple[slice, Value]]:
        """Every block's result, in order."""

    def fold[Value](self, job: Job[Value], merge: Callable[[Value, Value], Value]) -> Value:
        """The results merged in order. ``merge`` may overwrite its first argument."""
        return reduce(merge, (value for _, value in self.each(job)))

    def lazy(self, job: Job[Array], width: int, dtype: DType) -> Any:
        """The results stacked in an array that is computed on demand, or None if there is none."""
        return None
