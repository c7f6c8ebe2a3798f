"""The accuracy promise as assertions, worked out independently of the engine."""

import numpy as np
from scipy import sparse


def prepared(A, center=False, scale=False):
    """The dense double-precision matrix whose SVD is the right answer."""
    M = A.toarray() if sparse.issparse(A) else np.asarray(A)
    M = M.astype(np.result_type(M.dtype, np.float64))
    centred = M - M.mean(axis=0)
    centred -= centred.mean(axis=0)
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
    if M.shape[0] * M.shape[1] <= 500_000:
        tol = 0
    k, unit, eps = result.rank, values[0] or 1.0, np.finfo(result.s.dtype).eps
    wide = np.result_type(result.U.dtype, np.float64)
    U, V = result.U[:, :k].astype(wide), result.Vt[:k].conj().T.astype(wide)
    M, s, values = M / unit, result.s.astype(float) / unit, values / unit
    rounding = 100 * eps + np.sqrt(max(M.shape)) * 2.3e-16

    assert (len(U), len(V)) == M.shape
    assert (np.diff(s) <= 0).all()
    assert abs(U.conj().T @ U - np.eye(k)).max(initial=0) <= 100 * eps
    assert abs(V.conj().T @ V - np.eye(k)).max(initial=0) <= 100 * eps
    assert (np.linalg.norm(M @ V - U * s, axis=0) <= rounding).all()
    assert (np.linalg.norm(M.conj().T @ U - V * s, axis=0) <= tol * s + rounding).all()
    assert (abs(s - values[:k]) <= tol / 10 * values[:k] + rounding).all()
    assert (result.residuals <= max(result.info.tol, 1)).all()

    near_peak = abs(V) >= abs(V).max(axis=0) * (1 - 1.001e-3)
    assert (near_peak & (V.real > 0) & (abs(V.imag) <= 10 * eps)).any(axis=0).all()
    if not sparse.issparse(M):
        expected = np.linalg.norm(M - U * s @ V.conj().T) / (np.linalg.norm(M) or 1)
        assert abs(result.error - expected) <= 2e-3 * expected + rounding
