"""The solvers that eckart is compared with, each as a ladder of settings from loose to tight.

Every call computes both sets of vectors, as eckart does, and returns the values.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, svds
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.utils.extmath import randomized_svd

type Solve = Callable[[], np.ndarray]
type Ladder = dict[str, Solve]

# The largest relative error that is allowed in any value.
USUAL_ACCURACY = 1e-4
TIGHT_ACCURACY = 1e-10

# svds squares its tolerance to get a residual, and a value's error is about the residual squared,
# so each ladder starts well looser than it should need.
TOLERANCES = {
    USUAL_ACCURACY: (0.2, 0.1, 0.03, 0.01, 1e-3, 0),
    TIGHT_ACCURACY: (0.03, 0.01, 3e-3, 1e-3, 1e-4, 0),
}
POWER_ITERATIONS = (0, 1, 2, 3, 4, 6, 9, 14, 20, 30, 50)
OVERSAMPLES = 10  # the default of scikit-learn and of Dask
DENSE_LIMIT = 50_000_000  # entries; a sparse matrix above this is not handed to LAPACK


def centred(A: Any) -> Any:
    """Subtract the column means: in a copy if ``A`` is dense, in an operator if it is sparse."""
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


@dataclass(frozen=True)
class Peers:
    """The peers that can take one matrix. Centring it is part of their time."""

    matrix: Any
    rank: int
    center: bool
    accuracy: float

    def ladders(self) -> list[Ladder]:
        """List every peer, the usual winners first."""
        found = [self._svds_ladder("propack"), self._svds_ladder("arpack")]
        if self.matrix.dtype != np.float32 and self.accuracy == USUAL_ACCURACY:
            found.append(self._by_tolerance("ARPACK float32", self._single_arpack))
        if self._allows_randomized:
            extras = sorted({OVERSAMPLES, self.rank})
            found += [self._randomized_ladder(extra) for extra in extras]
        found.append(self._svds_ladder("lobpcg"))
        found += self.estimator_ladders()
        if self._fits_as_dense:
            found.append({"numpy.linalg.svd": self._lapack})
        return found

    def estimator_ladders(self) -> list[Ladder]:
        """List the solvers of scikit-learn's PCA, or of its TruncatedSVD without centring."""
        name = "PCA" if self.center else "TruncatedSVD"
        found: list[Ladder] = []
        if self.center and self._fits_as_dense:
            found.append({"PCA covariance_eigh": partial(self._estimator, "covariance_eigh")})
        found.append(self._by_tolerance(f"{name} arpack", partial(self._estimator, "arpack")))
        if self._allows_randomized:
            option = "iterated_power" if self.center else "n_iter"
            solve = partial(self._estimator, "randomized")
            ladder = {
                f"{name} randomized {option}={n}": partial(solve, **{option: n})
                for n in POWER_ITERATIONS
            }
            found.append(ladder)
        return found

    @property
    def _allows_randomized(self) -> bool:
        """scikit-learn's randomized solver cannot centre a sparse matrix."""
        return not (self.center and sparse.issparse(self.matrix))

    @property
    def _fits_as_dense(self) -> bool:
        rows, columns = self.matrix.shape
        return not sparse.issparse(self.matrix) or rows * columns <= DENSE_LIMIT

    def _by_tolerance(self, name: str, solve: Callable[..., np.ndarray]) -> Ladder:
        return {f"{name} tol={tol}": partial(solve, tol=tol) for tol in TOLERANCES[self.accuracy]}

    def _svds_ladder(self, solver: str) -> Ladder:
        return self._by_tolerance(solver.upper(), partial(self._svds, solver))

    def _randomized_ladder(self, extra: int) -> Ladder:
        return {
            f"randomized_svd +{extra} n_iter={n}": partial(self._randomized, extra, n)
            for n in POWER_ITERATIONS
        }

    def _prepared(self, matrix: Any) -> Any:
        return centred(matrix) if self.center else matrix

    def _svds(self, solver: str, tol: float) -> np.ndarray:
        # The default limits on PROPACK and LOBPCG stop them short on flat spectra.
        limits = {"propack": max(10 * self.rank, 1000), "lobpcg": 500}
        A = self._prepared(self.matrix)
        _, s, _ = svds(A, self.rank, solver=solver, tol=tol, maxiter=limits.get(solver), rng=0)
        return s

    def _single_arpack(self, tol: float) -> np.ndarray:
        """Converting the matrix is part of the time, as it is for eckart."""
        single = replace(self, matrix=self.matrix.astype(np.float32))
        return single._svds("arpack", tol)

    def _randomized(self, extra: int, n_iter: int) -> np.ndarray:
        A = self._prepared(self.matrix)
        _, s, _ = randomized_svd(A, self.rank, n_oversamples=extra, n_iter=n_iter, random_state=0)
        return s

    def _lapack(self) -> np.ndarray:
        dense = self.matrix.toarray() if sparse.issparse(self.matrix) else self.matrix
        _, s, _ = np.linalg.svd(self._prepared(dense), full_matrices=False)
        return s[: self.rank]

    def _estimator(self, solver: str, **settings: Any) -> np.ndarray:
        if self.center:
            model = PCA(self.rank, svd_solver=solver, random_state=0, **settings)
        else:
            model = TruncatedSVD(self.rank, algorithm=solver, random_state=0, **settings)
        model.fit_transform(self.matrix)
        return model.singular_values_
