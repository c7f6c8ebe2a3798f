"""Step 1: open whatever the user gave, and decide where the work on it will run.

The places are memory, a device, a disk and a cluster. The code for the last three is imported
only when such a matrix comes, so that small problems start quickly.
"""

from __future__ import annotations

import math
import time
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any, Self

from eckart._base import endings, memory
from eckart._base.devices import Device, device_of, dtype_of, gpu, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.origins import origins_of
from eckart._base.progress import Progress
from eckart._base.threads import Team, default_threads
from eckart._base.types import result_type
from eckart._engine.operators.in_memory import SMALL, storage_for
from eckart._engine.operators.storage import Storage
from eckart._engine.operators.tiles import BLAS_SIDE
from eckart._engine.options import Options
from eckart._engine.solvers.problem import require_room
from eckart._io.arrays import is_linear_operator, is_sparse
from eckart._io.inputs import is_stored, open_input
from eckart._io.named import Named
from eckart._io.outputs import require_output

if TYPE_CHECKING:
    from eckart._engine.sources.disk import Destination
    from eckart._engine.sources.source import Source

# Stored entries times vectors at which the kernels save the 0.4 s that they take to load. On a flat
# spectrum they save more, so these are half of what was measured.
DENSE_REPAYING_WORK = 4e9
SPARSE_REPAYING_WORK = 1.2e8
SQUARISH = 8  # up to this ratio of the sides, a whole SVD spends much of its time in LAPACK
UNTHREADED = 4096  # entries, on which BLAS does not start its threads
USUAL_RANK = 30  # assumed where the rank is not known, and about the spare vectors of any solve


def read(A: Any, options: Options) -> Input:
    """Open a matrix to be decomposed, and refuse a hopeless request before any work is done."""
    if options.out is not None:
        origins = A.origins if isinstance(A, Named) else origins_of(A)
        require_output(options.out, endings.ARCHIVE, origins)
    matrix = Input(A, options)
    options.check_against(matrix.shape)
    if not matrix.streamed:
        least_rank = options.fixed_rank(matrix.shape) or 1
        require_room(matrix.shape, least_rank, matrix.dtype, held_rows=sum(matrix.shape))
    return matrix


class Input(ExitStack):
    """An opened matrix. While it is entered, it holds the threads and the device to work on."""

    def __init__(self, A: Any, options: Options) -> None:
        super().__init__()
        self.started = time.perf_counter()
        self.options = options
        self.named = open_input(A, options.memory)
        """The matrix with its names, and the notes from reading it."""
        self.given = self.named.matrix
        """The matrix where it lives: an array, a sparse or stored matrix, or an operator."""
        self.shape = (int(self.given.shape[0]), int(self.given.shape[1]))
        self.dtype = result_type(dtype_of(self.given))
        """The type of the factors."""
        self.small = math.prod(self.shape) <= SMALL
        self.budget: int | None = options.memory
        """The bytes that are left to work in, or None for whatever is free."""
        self.destination: Destination | None = None
        """Where the U of a streamed matrix goes."""

        device = self._choose_device()
        on_host = self.small or options.method == "exact" or options.full_matrices
        self._device = None if on_host else device
        self.streamed = not on_host and device is None and self._is_beyond_memory()
        """Whether the matrix is read block by block in each pass."""
        short, long = sorted(self.shape)
        is_whole = options.fixed_rank(self.shape) == short and not self.streamed
        is_squarish = short >= BLAS_SIDE and long < SQUARISH * short
        self._is_blas_work = is_whole and is_squarish and not is_sparse(self.given)
        """Whether it is all LAPACK and wide products, which BLAS's own threads do best."""

    def _choose_device(self) -> Device | None:
        """The device that was asked for, or else the accelerator that the matrix is on."""
        asked = self.options.device
        if asked == "cpu":
            return None
        if asked is None:
            home = device_of(self.given)
            return home if home is not None and home.accelerated else None
        if is_lazy(self.given) or is_linear_operator(self.given):
            raise InputError("A Dask array or LinearOperator cannot be moved. Leave out device.")
        _, _, index = asked.partition(":")
        return gpu(int(index) if index else None, self.given)

    def _is_beyond_memory(self) -> bool:
        if is_lazy(self.given):
            return True
        return is_stored(self.given) and not memory.holds(self.given.nbytes, self.budget)

    def __enter__(self) -> Self:
        is_brief = self.small and not self._is_blas_work
        threads = self.options.threads or (1 if is_brief else default_threads())
        progress = Progress(self.options.progress)
        if is_linear_operator(self.given) or self._device is not None or self._is_blas_work:
            # A LinearOperator's products are the user's own code, which keeps its BLAS threads.
            # So do a whole SVD, and the little that is left to the host beside a device.
            team = Team(1, progress, blas_threads=threads)
        else:
            team = Team(threads, progress)
        self.team = team
        if math.prod(self.shape) <= UNTHREADED or (self.small and self.options.through_gram):
            # Setting BLAS's threads and back again would be a good part of such a call.
            self.callback(progress.close)
        else:
            self.enter_context(team)
        if self._device is not None:
            self.enter_context(self._device.working())
        return self

    def storage(self) -> Storage:
        """Bring the whole matrix into memory, or onto the device."""
        if self._device is None:
            A = self.on_host()
            rank = self.options.fixed_rank(self.shape)
            return storage_for(A, self.team, kernels=self._repays_kernels(A), rank=rank)
        from eckart._engine.operators.device import DeviceAlgebra
        from eckart._engine.operators.on_device import on_device

        return on_device(self._loaded(), DeviceAlgebra(self.team, self._device))

    def on_host(self) -> Any:
        """Bring the whole matrix into this process's memory."""
        return to_host(self._loaded())

    def _loaded(self) -> Any:
        """The matrix, fetched if it is on a disk or a cluster."""
        A = self.given
        if is_stored(A):
            if self.budget is not None and memory.holds(A.nbytes, self.budget):
                self.budget -= A.nbytes
            return A._borrow()
        if is_lazy(A):
            from eckart._engine.sources.cluster import gathered

            memory.require(A.nbytes, "Gathering the Dask array", "Leave method at 'auto'.")
            return gathered(A)
        return A

    def _repays_kernels(self, A: Any) -> bool:
        """Whether the compiled kernels will save more time than they take to load."""
        if self._is_blas_work:
            return False
        if not self.options.once or is_linear_operator(A):
            return True
        rank = self.options.fixed_rank(self.shape) or USUAL_RANK
        work = A.size * (rank + USUAL_RANK)
        return bool(work > (SPARSE_REPAYING_WORK if is_sparse(A) else DENSE_REPAYING_WORK))

    def source(self, axis: int, width: int) -> Source:
        """Cut the matrix into blocks along ``axis``, for products with ``width`` vectors."""
        if is_lazy(self.given):
            from eckart._engine.sources.cluster import Cluster

            return Cluster(self.given, axis, self.team, self.options.threads)
        from eckart._engine.sources.disk import Disk

        self.budget = memory.budget_or_share(self.budget)
        return Disk(self.given, axis, self.team, self.budget, width)
