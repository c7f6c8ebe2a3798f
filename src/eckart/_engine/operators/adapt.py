"""From a matrix of any kind to an ``Operator``."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base.threads import Team
from eckart._engine.operators import moments
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.matrix_free import MatrixFree
from eckart._engine.operators.storage import Storage
from eckart._io.arrays import is_sparse

SMALL = 500_000  # entries; up to here, full precision and NumPy alone


def storage_for(A: Any, team: Team, kernels: bool = True) -> Storage:
    small = A.shape[0] * A.shape[1] <= SMALL
    if isinstance(A, np.ndarray):
        return Dense(A, Algebra(team, kernels and not small))
    if is_sparse(A):
        from eckart._engine.operators.sparse import Sparse, canonical

        algebra = Algebra(team, kernels and not small)
        A = canonical(A, algebra)
        return Dense(A.toarray(), algebra) if small else Sparse(A, algebra)
    storage = MatrixFree(A, Algebra(team, not small))
    if not small:
        return storage
    storage.probe(np.random.default_rng(0))
    dense = storage.to_dense().astype(storage.dtype)
    return Dense(dense.T if storage.wide else dense, storage.algebra)


def block_storage(A: Any, wide: bool, team: Team) -> Storage:
    """A block of a larger matrix, which is wide or not whatever the block's own shape."""
    algebra = Algebra(team, compiled=True)
    if not is_sparse(A):
        return Dense(A, algebra, wide)
    from eckart._engine.operators.sparse import Sparse, canonical

    return Sparse(canonical(A, algebra), algebra, wide)


def operator_for(storage: Storage, wanted: moments.Preparation, by_norm: bool) -> Centred:
    """``by_norm`` says whether the rank depends on the norm."""
    if isinstance(storage, MatrixFree):
        norm = storage.probe(np.random.default_rng(0))
        if not by_norm and not wanted.scale:
            means = storage.means() if wanted.center else None
            return Centred(storage, moments.from_estimate(storage, norm, means))
    return Centred(storage, moments.measure(storage, wanted))
