"""The solvers eckart is compared with, each as a ladder of settings from loose to tight.

Every call computes both sets of vectors, as eckart does, and returns the values.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.utils.extmath import randomized_svd

Ladder = dict[str, Callable[[], np.ndarray]]

# By the accuracy wanted of the values. svds squares its tolerance to get a residual, and a value's
# error is about the residual squared, so each ladder starts well looser than it should need.
TOLERANCES = {1e-4: (0.2, 0.1, 0.03, 0.01, 1e-3, 0), 1e-10: (0.03, 0.01, 3e-3, 1e-3, 1e-4, 0)}
POWER_ITERATIONS = (0, 1, 2, 3, 4, 6, 9, 14, 20, 30, 50)
DENSE_LIMIT = 50_000_000  # entries; a sparse matrix above this is not handed to LAPACK


def centred(A: Any) -> Any:
    """``A`` less its column means: a copy if it is dense, an operator if it is sparse."""
    mean = A.mean(axis=0)
    if not sparse.issparse(A):
        return A - mean

    def forward(X: np.ndarray) -> np.ndarray:
        return A @ X - mean @ X

    def adjoint(Y: np.ndarray) -> np.ndarray:
        return A.T @ Y - np.multiply.outer(mean, Y.sum(axis=0))

    return LinearOperator(
        A.shape, matvec=forward, rmatvec=adjoint, matmat=forward, rmatmat=adjoint, dtype=A.dtype
    )


def ladders(A: Any, k: int, center: bool, only_pca: bool, accuracy: float) -> list[Ladder]:
    """The peers that can take this input, the usual winners first."""

    def prepared(matrix: Any) -> Any:
        return centred(matrix) if center else matrix

    def scipy_svds(solver: str, tol: float) -> np.ndarray:
        # The default limits on PROPACK and LOBPCG stop them short on flat spectra.
        limit = {"propack": max(10 * k, 1000), "lobpcg": 500}.get(solver)
        return svds(prepared(A), k, solver=solver, tol=tol, maxiter=limit, rng=0)[1]

    def randomized(extra: int, n_iter: int) -> np.ndarray:
        return randomized_svd(prepared(A), k, n_oversamples=extra, n_iter=n_iter, random_state=0)[1]

    def lapack() -> np.ndarray:
        dense = A.toarray() if sparse.issparse(A) else A
        return np.linalg.svd(prepared(dense), full_matrices=False)[1][:k]

    def estimator(solver: str, **settings: Any) -> np.ndarray:
        if center:
            model = PCA(k, svd_solver=solver, random_state=0, **settings)
        else:
            model = TruncatedSVD(k, algorithm=solver, random_state=0, **settings)
        model.fit_transform(A)
        return model.singular_values_

    def by_tolerance(name: str, call: Callable[..., np.ndarray]) -> Ladder:
        return {f"{name} tol={tol}": partial(call, tol=tol) for tol in TOLERANCES[accuracy]}

    name, dense = "PCA" if center else "TruncatedSVD", not sparse.issparse(A)
    fits = dense or A.shape[0] * A.shape[1] <= DENSE_LIMIT
    estimators = [by_tolerance(f"{name} arpack", partial(estimator, "arpack"))]
    if center and fits:
        estimators.insert(0, {"PCA covariance_eigh": partial(estimator, "covariance_eigh")})
    if dense or not center:
        option = "iterated_power" if center else "n_iter"
        estimators.append(
            {
                f"{name} randomized {option}={n}": partial(estimator, "randomized", **{option: n})
                for n in POWER_ITERATIONS
            }
        )
    if only_pca:
        return estimators
    found = [by_tolerance(s.upper(), partial(scipy_svds, s)) for s in ("propack", "arpack")]
    if dense or not center:
        found += [
            {f"randomized_svd +{p} n_iter={n}": partial(randomized, p, n) for n in POWER_ITERATIONS}
            for p in sorted({10, k})
        ]
    found.append(by_tolerance("LOBPCG", partial(scipy_svds, "lobpcg")))
    return found + estimators + ([{"numpy.linalg.svd": lapack}] if fits else [])
