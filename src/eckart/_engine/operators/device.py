"""Arithmetic on long vectors that stay on a torch or CuPy device. Small results go to the host."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from eckart._base.devices import Device, dtype_of
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double
from eckart._engine.operators.algebra import SUM_ROWS, Algebra
from eckart._engine.operators.storage import squared

TILE_ENTRIES = 1 << 26  # bounds what is held besides the operands


class DeviceAlgebra(Algebra):
    def __init__(self, team: Team, device: Device) -> None:
        super().__init__(team, compiled=True)
        self.device, self._host = device, Algebra(team, compiled=False)
        # TF32 and autocast keep ten bits or fewer. They are switched on in several ways, all of
        # them the user's to set, so this looks at what a product actually does.
        probe = self.put(np.eye(256, dtype=np.float32) * (1 + 2**-20))
        self.true_single = float((probe @ probe)[0, 0]) > 1

    @property
    def host(self) -> Algebra:
        return self._host

    def put(self, A: Array) -> Any:
        return self.device.put(A)

    def get(self, A: Array) -> Array:
        return self.device.get(A)

    def tiles(self, rows: int, columns: int) -> Iterator[slice]:
        height = max(1, min(SUM_ROWS, TILE_ENTRIES // max(columns, 1)))
        for first in range(0, rows, height):
            self.team.progress.tick()
            yield slice(first, min(first + height, rows))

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
        parts = (A[rows].conj().T @ B[rows] for rows in self.tiles(len(A), 1))
        total: Any = sum(self.cast(part, dtype) for part in parts)
        return self.get(total)

    def combine(self, A: Array, S: Array, out: Array | None = None, add: bool = False) -> Array:
        S = self.put(S.astype(dtype_of(A)))
        target = self.empty(len(A), S.shape[1], dtype_of(A)) if out is None else out
        for rows in self.tiles(len(A), S.shape[1]):
            product = A[rows] @ S
            target[rows] = target[rows] + product if add else product
        return target

    def scale_columns(self, A: Array, factors: Array) -> None:
        A *= self.cast(factors, dtype_of(A))

    def distances(self, Z: Array, V: Array, s: Array) -> Array:
        s = self.cast(s, dtype_of(Z))
        total: Any = sum(squared(Z[rows] - V[rows] * s).sum(0) for rows in self.tiles(*Z.shape))
        return np.sqrt(self.get(total), dtype=float)

    def peaks(self, V: Array, ties: Array) -> Array:
        sizes = abs(V)
        enough = self.device.xp.amax(sizes, 0) * self.cast(1 - ties, dtype_of(sizes))
        first = self.cast(sizes >= enough, np.dtype(np.uint8)).argmax(0)
        return self.get(V[first, self.put(np.arange(V.shape[1]))])
