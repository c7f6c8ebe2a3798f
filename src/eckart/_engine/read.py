"""From whatever the user gave to a matrix in one of four places, and on to its operator.

The places are memory, a device, a disk and a cluster. The code for the last three is imported
only when such a matrix comes, so that small problems start quickly.
"""

from __future__ import annotations

import math
from contextlib import ExitStack
from typing import TYPE_CHECKING, Any

from eckart._base import memory
from eckart._base.devices import Device, device_of, dtype_of, gpu, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.progress import Progress
from eckart._base.threads import Team, default_threads
from eckart._base.types import result_type
from eckart._engine.operators.adapt import SMALL, operator_for, storage_for
from eckart._engine.operators.moments import Preparation
from eckart._engine.operators.operator import Operator
from eckart._engine.operators.storage import Storage
from eckart._engine.options import Options
from eckart._engine.solvers.plan import first_pass_gram
from eckart._io.arrays import (
    is_linear_operator,
    is_sparse,
)
from eckart._io.inputs import is_stored, open_input

if TYPE_CHECKING:
    from eckart._engine.sources.disk import Destination
    from eckart._engine.sources.source import Source

# Stored entries times vectors, dense and sparse, at which the kernels save the 0.4 s that they take
# to load. On a flat spectrum they save more, so these are half of what was measured.
REPAYING_WORK, USUAL_RANK = (4e9, 1.2e8), 30


class Input(ExitStack):
    """While it is entered, it holds the threads and the device that the work runs on."""

    def __init__(self, A: Any, options: Options) -> None:
        super().__init__()
        self.given = A = open_input(A, options.memory)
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
        return is_lazy(A) or (is_stored(A) and not memory.holds(A.nbytes, self.budget))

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
        if is_stored(A):
            if self.budget is not None and memory.holds(A.nbytes, self.budget):
                self.budget -= A.nbytes
            A = A.load()
        elif is_lazy(A):
            from eckart._engine.sources.cluster import gathered

            memory.require(A.nbytes, "Gathering the Dask array", "Leave method at 'auto'.")
            A = gathered(A)
        if self._device is None:
            A = to_host(A)
            return storage_for(A, self.team, self._repays_kernels(A))
        from eckart._engine.operators.device import DeviceAlgebra
        from eckart._engine.operators.on_device import on_device

        return on_device(A, DeviceAlgebra(self.team, self._device))

    def _repays_kernels(self, A: Any) -> bool:
        options = self._options
        if not options.once or is_linear_operator(A):
            return True
        rank = USUAL_RANK if options.chooses_by_norm else options.rank or min(self.shape)
        return bool(A.size * (rank + USUAL_RANK) > REPAYING_WORK[is_sparse(A)])

    def source(self, axis: int, width: int) -> Source:
        if is_lazy(self.given):
            from eckart._engine.sources.cluster import Cluster

            return Cluster(self.given, axis, self.team, self._options.threads)
        from eckart._engine.sources.disk import Disk

        self.budget = memory.budget_or_share(self.budget)
        return Disk(self.given, axis, self.team, self.budget, width)

    def operator(self, wanted: Preparation) -> Operator:
        options = self._options
        if not self.streamed:
            return operator_for(self.storage(), wanted, options.chooses_by_norm)
        from eckart._engine.operators.blocked import WIDTHS, ByColumns, ByRows
        from eckart._engine.sources.disk import Destination

        rank = WIDTHS[0] if options.chooses_by_norm else options.rank or min(self.shape)
        source = self.source(int(self.shape[0] < self.shape[1]), max(rank, 8))
        room = None if self.budget is None else self.budget - source.buffers
        gram = first_pass_gram(source, options.method, room, wanted.strict)
        if source.axis:
            return ByColumns(source, self.team, wanted, gram)
        if options.keeps_left and not is_lazy(self.given):
            self.destination = self.enter_context(Destination(options.out, self.budget))
        return ByRows(source, self.team, wanted, gram, destination=self.destination)
