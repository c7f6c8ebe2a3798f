"""From whatever the user gave to a matrix in one of four places, and on to its operator.

The places are memory, a device, a disk and a cluster. The code for the last three is imported
only when such a matrix comes, so that small problems start quickly.
"""

from __future__ import annotations

import math
import os
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart import _memory
from eckart._arrays import (
    as_matrix,
    is_linear_operator,
    is_sparse,
    require_matrix_shape,
    with_gaps_as_nan,
)
from eckart._errors import InputError
from eckart._operators.adapt import SMALL, operator_for, storage_for
from eckart._operators.moments import Preparation
from eckart._operators.operator import Operator
from eckart._operators.storage import Storage
from eckart._options import Options
from eckart._places import Device, device_of, dtype_of, gpu, is_lazy, to_host
from eckart._progress import Progress
from eckart._solvers.plan import first_pass_gram
from eckart._threads import Team, default_threads
from eckart._types import Array, is_a, result_type

if TYPE_CHECKING:
    from eckart._sources.disk import Destination
    from eckart._sources.source import Source

# Stored entries times vectors, dense and sparse, at which the kernels save the 0.4 s that they take
# to load. On a flat spectrum they save more, so these are half of what was measured.
REPAYING_WORK, USUAL_RANK = (4e9, 1.2e8), 30
_ON_DISK = ("h5py", "zarr", "anndata")


class Input(ExitStack):
    """While it is entered, it holds the threads and the device that the work runs on."""

    def __init__(self, A: Any, options: Options) -> None:
        super().__init__()
        self.given = A = _opened(A, options.memory)
        self.shape = (int(A.shape[0]), int(A.shape[1]))
        self.dtype = result_type(dtype_of(A))
        self.small = math.prod(self.shape) <= SMALL
        self.budget: int | None = options.memory
        self.destination: Destination | None = None
        self._options = options
        self._for_lapack = self.small or options.method == "exact" or options.full_matrices
        self._device = self._choose_device()
        self.streamed = not self._for_lapack and self._device is None and self._too_far()

    def _choose_device(self) -> Device | None:
        asked, home = self._options.device, device_of(self.given)
        if asked is None or asked == "cpu":
            device = home if asked is None and home and home.accelerated else None
        elif is_lazy(self.given) or is_linear_operator(self.given):
            raise InputError("A Dask array or LinearOperator cannot be moved. Leave out device.")
        else:
            index = asked.partition(":")[2]
            device = gpu(int(index) if index else None, self.given)
        return None if self._for_lapack else device

    def _too_far(self) -> bool:
        A = self.given
        return is_lazy(A) or (_is_stored(A) and not _memory.holds(A.nbytes, self.budget))

    def __enter__(self) -> Input:
        size = self._options.threads or (1 if self.small else default_threads())
        # A LinearOperator's products are the user's own code, which keeps its BLAS threads. So
        # does the little that is left to the host beside a device.
        foreign = is_linear_operator(self.given) or self._device is not None
        team = Team(
            1 if foreign else size, Progress(self._options.progress), size if foreign else 1
        )
        self.team = self.enter_context(team)
        if self._device is not None:
            self.enter_context(self._device.working())
        return self

    def storage(self) -> Storage:
        """The whole matrix, in memory or on the device."""
        A = self.given
        if _is_stored(A):
            if self.budget is not None and _memory.holds(A.nbytes, self.budget):
                self.budget -= A.nbytes
            A = A.load()
        elif is_lazy(A):
            from eckart._sources.cluster import gathered

            _memory.require(A.nbytes, "Gathering the Dask array", "Leave method at 'auto'.")
            A = gathered(A)
        if self._device is None:
            A = to_host(A)
            return storage_for(A, self.team, self._repays_kernels(A))
        from eckart._operators.device import DeviceAlgebra
        from eckart._operators.on_device import on_device

        return on_device(A, DeviceAlgebra(self.team, self._device))

    def _repays_kernels(self, A: Any) -> bool:
        options = self._options
        if not options.once or is_linear_operator(A):
            return True
        rank = USUAL_RANK if options.chooses_by_norm else options.rank or min(self.shape)
        return bool(A.size * (rank + USUAL_RANK) > REPAYING_WORK[is_sparse(A)])

    def source(self, axis: int, width: int) -> Source:
        if is_lazy(self.given):
            from eckart._sources.cluster import Cluster

            return Cluster(self.given, axis, self.team, self._options.threads)
        from eckart._sources.disk import Disk

        self.budget = _memory.budget_or_share(self.budget)
        return Disk(self.given, axis, self.team, self.budget, width)

    def operator(self, wanted: Preparation) -> Operator:
        options = self._options
        if not self.streamed:
            return operator_for(self.storage(), wanted, options.chooses_by_norm)
        from eckart._operators.blocked import WIDTHS, ByColumns, ByRows
        from eckart._sources.disk import Destination

        rank = WIDTHS[0] if options.chooses_by_norm else options.rank or min(self.shape)
        source = self.source(int(self.shape[0] < self.shape[1]), max(rank, 8))
        room = None if self.budget is None else self.budget - source.buffers
        gram = first_pass_gram(source, options.method, room, wanted.strict)
        if source.axis:
            return ByColumns(source, self.team, wanted, gram)
        if options.keeps_left and not is_lazy(self.given):
            self.destination = self.enter_context(Destination(options.out, self.budget))
        return ByRows(source, self.team, wanted, gram, destination=self.destination)


def dense_matrix(A: Any, gaps: bool = False) -> Array:
    """Whatever ``svd`` takes, as floats in this process's memory. Not to be written to."""
    A = _opened(with_gaps_as_nan(A) if gaps else A, None)
    dtype = result_type(dtype_of(A))
    if not isinstance(A, np.ndarray) or A.dtype != dtype:
        purpose = f"A dense {A.shape[0]:,} x {A.shape[1]:,} matrix"
        size = math.prod(A.shape) * dtype.itemsize
        _memory.require(size, purpose, "Use eckart.svd, which needs none.")
    if is_linear_operator(A):
        raise InputError("This needs the entries, and a LinearOperator has none. Give an array.")
    A = A.load() if _is_stored(A) else to_host(A)
    return np.asarray(A.toarray() if is_sparse(A) else A, dtype)


def is_elsewhere(A: Any) -> bool:
    """Whether ``A`` is on a disk, a cluster or a device, so that converting it would move it."""
    if type(A) is np.ndarray:
        return False
    named = isinstance(A, str | os.PathLike) or hasattr(A, "to_dask_array")
    return named or _is_on_disk(A) or _is_stored(A) or is_lazy(A) or device_of(A) is not None


def _is_on_disk(A: object) -> bool:
    return isinstance(A, np.memmap) or type(A).__module__.partition(".")[0] in _ON_DISK


def _is_stored(A: object) -> bool:
    return is_a(A, "eckart._sources.stored", "Stored")


def _opened(A: Any, budget: int | None) -> Any:
    if isinstance(A, str | os.PathLike):
        from eckart._io.matrix import open_matrix

        A = open_matrix(A, memory=budget)
    elif _is_on_disk(A):
        from eckart._io.containers import as_stored

        A = as_stored(A)
    elif hasattr(A, "to_dask_array"):
        A = A.to_dask_array(lengths=True)
    if is_lazy(A):
        from eckart._sources.cluster import with_known_shape

        A = with_known_shape(A)
    elif not _is_stored(A) and device_of(A) is None:
        return as_matrix(A)
    require_matrix_shape(tuple(A.shape))
    return A
