"""``DeviceAlgebra``: arithmetic on long vectors that stay on a torch or CuPy device.

Small results go to the host. A device's arrays are typed ``Any``, since neither library is
imported here. Axes are passed by position, because the two name that argument differently.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from eckart._base.devices import Device, dtype_of
from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.storage import squared
from eckart._engine.operators.tiles import SUM_ROWS

TILE_ENTRIES = 1 << 26  # bounds what is held besides the operands
PROBE_SIDE = 256  # of the product that tests single precision, which must take a large one's route


class DeviceAlgebra(Algebra):
    """Operations on a device's arrays whose columns are long vectors."""

    def __init__(self, team: Team, device: Device) -> None:
        super().__init__(team, compiled=True)
        self.device = device
        self._host = Algebra(team, compiled=False)
        self.true_single = self._keeps_single_precision()

    def _keeps_single_precision(self) -> bool:
        """Whether a single-precision product keeps the twentieth bit.

        TF32 and autocast keep ten bits or fewer. They are switched on in several ways, all of them
        the user's to set, so this looks at what a product actually does.
        """
        probe = self.put(np.eye(PROBE_SIDE, dtype=np.float32) * (1 + 2**-20))
        product = probe @ probe
        return float(product[0, 0]) > 1

    @property
    def host(self) -> Algebra:
        return self._host

    def put(self, A: Array) -> Any:
        return self.device.put(A)

    def get(self, A: Array) -> Array:
        return self.device.get(A)

    def tiles(self, rows: int, columns: int) -> Iterator[slice]:
        """Yield the rows of each tile: few enough to bound temporary arrays, and long sums."""
        affordable = TILE_ENTRIES // max(columns, 1)
        height = max(1, min(SUM_ROWS, affordable))
        for tile in cut(rows, height):
            self.team.progress.tick()
            yield tile

    def empty(self, rows: int, columns: int, dtype: DType, order: Literal["C", "F"] = "C") -> Any:
        if order == "F":
            return self.device.empty((columns, rows), dtype).T
        return self.device.empty((rows, columns), dtype)

    def random(self, rows: int, columns: int, dtype: DType, rng: np.random.Generator) -> Any:
        return self.put(self.host.random(rows, columns, dtype, rng))

    def identity(self, rows: int, columns: slice, dtype: DType) -> Any:
        return self.put(super().identity(rows, columns, dtype))

    def copy(self, A: Array, out: Array) -> Array:
        out[...] = A
        return out

    def cast(self, A: Any, dtype: DType) -> Any:
        return self.device.put(A, dtype)

    def inner(self, A: Array, B: Array) -> Array:
        dtype = double(dtype_of(B))
        # The products are small, so only the length of their sums limits the tiles.
        products = (A[rows].conj().T @ B[rows] for rows in self.tiles(len(A), columns=1))
        total: Any = sum(self.cast(product, dtype) for product in products)
        return self.get(total)

    def combine(self, A: Array, S: Array, out: Array | None = None, add: bool = False) -> Array:
        dtype = dtype_of(A)
        S = self.put(S.astype(dtype))
        target: Array = self.empty(len(A), S.shape[1], dtype) if out is None else out
        for rows in self.tiles(len(A), S.shape[1]):
            product = A[rows] @ S
            if add:
                target[rows] = target[rows] + product
            else:
                target[rows] = product
        return target

    def scale_columns(self, A: Array, factors: Array) -> None:
        A *= self.cast(factors, dtype_of(A))

    def distances(self, Z: Array, V: Array, s: Array) -> Array:
        factors = self.cast(s, dtype_of(Z))

        def squares_in_tile(rows: slice) -> Any:
            difference = Z[rows] - V[rows] * factors
            return squared(difference).sum(0)

        total: Any = sum(squares_in_tile(rows) for rows in self.tiles(*Z.shape))
        return np.sqrt(self.get(total), dtype=float)

    def peaks(self, V: Array, ties: Array) -> Array:
        magnitudes = abs(V)
        largest = self.device.xp.amax(magnitudes, 0)
        threshold = largest * self.cast(1 - ties, dtype_of(magnitudes))
        reaching = self.cast(magnitudes >= threshold, np.dtype(np.uint8))  # for torch's argmax
        rows = reaching.argmax(0)
        columns = self.put(np.arange(V.shape[1]))
        return self.get(V[rows, columns])
