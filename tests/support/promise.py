"""The accuracy promise as assertions, worked out independently of the engine."""

import numpy as np
from numpy.testing import assert_allclose
from scipy import sparse

FULL_PRECISION_ENTRIES = 500_000
WIDEST_TIE = 1.001e-3


def prepared(A, center=False, scale=False):
    """The dense double-precision matrix whose SVD is the right answer."""
    M = A.toarray() if sparse.issparse(A) else np.asarray(A)
    M = M.astype(np.result_type(M.dtype, np.float64))
    centred = M - M.mean(axis=0)
    centred -= centred.mean(axis=0)  # what rounding left of a large mean
    if center:
        M = centred
    if scale:
        size = np.where(centred.any(axis=0), abs(centred).max(axis=0), 1)
        deviations = (centred / size).std(axis=0, ddof=1) * size
        M = M / np.where(deviations > 0, deviations, 1)
    return M


def assert_promise(M, result, tol=1e-3, values=None):
    """``values`` are M's true singular values; they must be given when M is sparse."""
    if values is None:
        values = np.linalg.svdvals(M)
    if M.shape[0] * M.shape[1] <= FULL_PRECISION_ENTRIES:
        tol = 0
    rank = result.rank
    eps = np.finfo(result.s.dtype).eps
    rounding = 100 * eps + np.sqrt(max(M.shape)) * 2.3e-16

    # In double precision, and in units of the largest value.
    precise = np.result_type(result.U.dtype, np.float64)
    U = result.U[:, :rank].astype(precise)
    V = result.Vt[:rank].conj().T.astype(precise)
    unit = values[0] or 1.0
    M = M / unit
    s = result.s.astype(float) / unit
    true_values = values[:rank] / unit

    assert (len(U), len(V)) == M.shape
    assert (np.diff(s) <= 0).all()
    assert (abs(s - true_values) <= tol / 10 * true_values + rounding).all()
    assert_orthonormal(U, 100 * eps)
    assert_orthonormal(V, 100 * eps)
    assert_upright(V, 10 * eps)

    forward = np.linalg.norm(M @ V - U * s, axis=0)
    backward = np.linalg.norm(M.conj().T @ U - V * s, axis=0)
    assert (forward <= rounding).all()
    assert (backward <= tol * s + rounding).all()
    # What the result reports is what was measured here, and within what was asked for.
    assert_allclose(result.residuals * s, backward, rtol=0, atol=rounding)
    assert (result.residuals <= max(result.info.tol, rounding)).all()

    if not sparse.issparse(M):
        error = np.linalg.norm(M - U * s @ V.conj().T) / (np.linalg.norm(M) or 1)
        assert_allclose(result.error, error, rtol=2e-3, atol=rounding)


def assert_orthonormal(columns, slack):
    assert_allclose(columns.conj().T @ columns, np.eye(columns.shape[1]), rtol=0, atol=slack)


def assert_upright(V, slack):
    """In each column, an entry that ties for the largest is real and positive."""
    is_near_peak = abs(V) >= abs(V).max(axis=0) * (1 - WIDEST_TIE)
    is_positive = (V.real > 0) & (abs(V.imag) <= slack)
    assert (is_near_peak & is_positive).any(axis=0).all()
