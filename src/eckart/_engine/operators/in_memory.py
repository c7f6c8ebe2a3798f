"""Choosing the ``Storage`` for a matrix in memory, and building its ``Operator``.

The sparse storage is imported only when a sparse matrix comes, because it loads SciPy.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._base import limits
from eckart._base.threads import Team
from eckart._engine.operators import moments
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.matrix_free import MatrixFree
from eckart._engine.operators.storage import Storage
from eckart._io.arrays import is_sparse

SMALL = 500_000  # entries; up to here a matrix is solved at full precision, by NumPy alone
# A small LinearOperator is read whole if iterating would take about as many products.
READ_SIDE = 150
PRODUCTS_PER_VALUE = 12


def storage_for(A: Any, team: Team, kernels: bool = True, rank: int | None = None) -> Storage:
    """Wrap an array, a sparse matrix or a ``LinearOperator``. Small ones are made dense.

    ``kernels`` says whether the compiled kernels may be loaded for an array or a sparse matrix.
    ``rank`` is how many components are wanted, if that is known.
    """
    small = A.shape[0] * A.shape[1] <= SMALL
    compiled = kernels and not small and limits.has_room_for_kernels()
    if isinstance(A, np.ndarray):
        return Dense(A, Algebra(team, compiled))
    if is_sparse(A):
        from eckart._engine.operators.sparse import Sparse, canonical

        algebra = Algebra(team, compiled)
        A = canonical(A, algebra)
        return Dense(A.toarray(), algebra) if small else Sparse(A, algebra)
    storage = MatrixFree(A, Algebra(team, compiled=not small))
    is_worth_reading = rank is None or storage.short <= READ_SIDE + PRODUCTS_PER_VALUE * rank
    return _read_whole(storage) if small and is_worth_reading else storage


def _read_whole(storage: MatrixFree) -> Dense:
    """Turn a ``LinearOperator`` into an array, once its adjoint has been checked."""
    storage.probe(np.random.default_rng(0))
    T = storage.to_dense().astype(storage.dtype)
    return Dense(T.T if storage.wide else T, storage.algebra)


def block_storage(A: Any, wide: bool, team: Team) -> Storage:
    """Wrap a block of a larger matrix. ``wide`` is that matrix's, whatever the block's shape."""
    algebra = Algebra(team, compiled=True)
    if not is_sparse(A):
        return Dense(A, algebra, wide)
    from eckart._engine.operators.sparse import Sparse, canonical

    return Sparse(canonical(A, algebra), algebra, wide)


def operator_for(storage: Storage, wanted: moments.Preparation, by_norm: bool) -> Centred:
    """Measure a storage's columns, and centre and scale it as wanted.

    ``by_norm`` says whether the rank depends on the norm. A ``LinearOperator`` is read in full
    only for that or for scaling.
    """
    if isinstance(storage, MatrixFree):
        rough_norm = storage.probe(np.random.default_rng(0))
        if not by_norm and not wanted.scale:
            means = storage.means() if wanted.center else None
            return Centred(storage, moments.from_estimate(storage, rough_norm, means))
    return Centred(storage, moments.measure(storage, wanted))
