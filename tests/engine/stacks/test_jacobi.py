"""The kernel is right on any mixture of matrices, and no lane depends on another."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from eckart._engine.stacks.methods import Jacobi, Lapack


def mixed(rows, columns, dtype, seed):
    """Awkward matrices, each at several sizes, shuffled."""
    rng = np.random.default_rng(seed)
    short = min(rows, columns)

    def with_values(values):
        left = np.linalg.qr(rng.standard_normal((rows, short))).Q
        right = np.linalg.qr(rng.standard_normal((columns, short))).Q
        return left * values @ right.T

    noise = rng.standard_normal((rows, columns))
    kinds = [
        noise,
        0 * noise,
        noise**0,
        np.sign(noise) * (abs(noise) > 1),
        np.eye(rows, columns)[::-1],
        np.triu(noise**0, 1),
        noise * np.logspace(0, -200, columns),
        noise * np.logspace(-30, 0, rows)[:, None],
        with_values(np.ones(short)),
        with_values(1 + 1e-9 * rng.random(short)),
        with_values(np.arange(short) % 3),
        with_values(np.logspace(0, -20, short)),
    ]
    sizes = [1e-300, 1e-170, 1, 1e170, 1e305] if dtype == "f8" else [1e-30, 1, 1e35]
    return rng.permutation([size * A for size in sizes for A in kinds]).astype(dtype)


@pytest.fixture(autouse=True)
def without_lapack(monkeypatch):
    monkeypatch.delattr(Lapack, "svd")
    monkeypatch.delattr(Lapack, "values")


@given(
    rows=st.integers(1, 24),
    columns=st.integers(1, 24),
    dtype=st.sampled_from(["f4", "f8"]),
    full_matrices=st.booleans(),
    seed=st.integers(0, 99),
)
def test_any_mixture(rows, columns, dtype, full_matrices, seed):
    A = mixed(rows, columns, dtype, seed)
    U, s, Vt = Jacobi().svd(A, full_matrices)
    expected = np.linalg.svd(A, full_matrices)
    assert [(x.shape, x.dtype) for x in (U, s, Vt)] == [(x.shape, x.dtype) for x in expected]
    assert (s[:, 1:] <= s[:, :-1]).all()
    assert_array_equal(Jacobi().values(A), s)

    rounding = (50 if dtype == "f8" else 3) * np.finfo(dtype).eps
    unit = np.where(s[:, :1] > 0, s[:, :1], 1).astype(float)
    short = min(rows, columns)
    assert_allclose(s / unit, expected.S / unit, rtol=0, atol=rounding)
    rebuilt = U[:, :, :short] * (s / unit)[:, None] @ Vt[:, :short]
    assert_allclose(rebuilt, A / unit[:, None], rtol=0, atol=rounding)
    for vectors in U.astype(float), Vt.mT.astype(float):
        assert abs(vectors.mT @ vectors - np.eye(vectors.shape[2])).max() <= rounding

    for among_others, alone in zip((U, s, Vt), Jacobi().svd(A[5:6], full_matrices), strict=True):
        assert_array_equal(among_others[5:6], alone)


def test_a_tiny_value_on_the_diagonal_keeps_its_digits():
    assert_allclose(Jacobi().values(np.diag([1e-150, 3, 1e-20])[None]), [[3, 1e-20, 1e-150]])
