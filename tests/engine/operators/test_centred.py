"""The operator over every storage is the prepared matrix, and its adjoint is its adjoint."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from places import tensor
from promise import prepared
from scipy import sparse
from scipy.sparse.linalg import aslinearoperator

from eckart._base.devices import device_of
from eckart._base.threads import Team
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.dense import Dense
from eckart._engine.operators.device import DeviceAlgebra
from eckart._engine.operators.in_memory import operator_for
from eckart._engine.operators.matrix_free import MatrixFree
from eckart._engine.operators.moments import Preparation
from eckart._engine.operators.on_device import on_device
from eckart._engine.operators.sparse import Sparse


def as_tensor(A):
    """The storage that a GPU would use, on the CPU."""
    A = tensor(A)
    return on_device(A, DeviceAlgebra(Team(1), device_of(A)))


STORAGES = {
    "row-major": lambda A, algebra: Dense(A, algebra),
    "column-major": lambda A, algebra: Dense(np.asfortranarray(A), algebra),
    "strided": lambda A, algebra: Dense(np.repeat(A, 2, axis=1)[:, ::2], algebra),
    "csr": lambda A, algebra: Sparse(sparse.csr_array(A), algebra),
    "csc": lambda A, algebra: Sparse(sparse.csc_array(A), algebra),
    "matrix-free": lambda A, algebra: MatrixFree(aslinearoperator(A), algebra),
    "dense tensor": lambda A, _: as_tensor(A),
    "sparse tensor": lambda A, _: as_tensor(sparse.csr_array(A)),
}


def gaussian(rng, shape, dtype):
    values = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.standard_normal(shape)
    return values.astype(dtype)


@st.composite
def matrices(draw):
    """Tall or wide, half zeros, and with means that are absent, mild or dwarf the spread."""
    rows = draw(st.integers(2, 40))
    columns = draw(st.integers(1, 40))
    dtype = draw(st.sampled_from([np.float32, np.float64, np.complex128]))
    largest_mean = draw(st.sampled_from([0, 1, 50]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    A = gaussian(rng, (rows, columns), dtype)
    A[rng.random(A.shape) < 0.5] = 0
    A[:, ::3] += largest_mean
    return A


@pytest.mark.parametrize("kind", STORAGES)
@settings(max_examples=40)
@given(A=matrices(), center=st.booleans(), scale=st.booleans(), compiled=st.booleans())
def test_products_and_their_adjoints(kind, A, center, scale, compiled):
    storage = STORAGES[kind](A, Algebra(Team(1), compiled))
    op = operator_for(storage, Preparation(center, scale, strict=False), by_norm=True)
    put, get = op.algebra.put, op.algebra.get
    M = prepared(A, center, scale) / op.moments.unit
    T = M.T if op.wide else M
    # Products round relative to the matrix and to whatever they subtract from it.
    size = np.linalg.norm(M) + op.cancelled
    rounding = 50 * float(np.finfo(A.dtype).eps)
    rng = np.random.default_rng(0)
    V = gaussian(rng, (M.shape[1], 3), A.dtype)
    U = gaussian(rng, (M.shape[0], 3), A.dtype)
    X = gaussian(rng, (op.short, 3), A.dtype)

    MV = get(op.times(put(V)))
    MhU = get(op.adjoint(put(U)))
    assert MV.dtype == MhU.dtype == A.dtype
    assert_allclose(U.conj().T @ MV, MhU.conj().T @ V, rtol=0, atol=rounding * size)
    assert_allclose(MV, M @ V, rtol=0, atol=rounding * size)

    gram = T.conj().T @ T
    assert_allclose(op.gram(A.dtype), gram, rtol=0, atol=rounding * size**2)
    op.keep(A.dtype)
    assert_allclose(get(op.normal(put(X))), gram @ X, rtol=0, atol=rounding * size**2)

    s = np.array([3, 2, 1], np.finfo(A.dtype).dtype)
    squared_distance = np.linalg.norm(M - U * s @ V.conj().T) ** 2
    assert op.distance(put(U), s, put(V)) == pytest.approx(squared_distance, rel=20 * rounding)
    assert op.moments.total == pytest.approx(np.linalg.norm(M) ** 2, abs=rounding * size**2)


@pytest.mark.parametrize(("dtype", "passes"), [(np.float32, 1), (np.float64, 2)])
def test_only_single_precision_centres_within_one_pass(dtype, passes):
    A = gaussian(np.random.default_rng(0), (30, 10), float)
    storage = Dense(A, Algebra(Team(1), compiled=False))
    op = operator_for(storage, Preparation(center=True, scale=False, strict=False), by_norm=False)
    assert op.passes == 1
    op.normal(np.ones((10, 2), dtype))
    assert op.passes == 1 + passes
