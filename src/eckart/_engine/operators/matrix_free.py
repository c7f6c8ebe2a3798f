"""A SciPy ``LinearOperator``: a matrix known only through its products."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.storage import Entrywise, Storage, squared, unchanged

# Norms and variances take one product for each row or column of the short side.
MAX_READ_SIDE = 20_000


class MatrixFree(Storage):
    cheap_norm = False

    def __init__(self, A: Any, algebra: Algebra) -> None:
        super().__init__(A, algebra)
        self._A = A

    @property
    def work(self) -> float:
        return 200.0 * self.long  # unknown; taken to be that of a sparse matrix

    def block_width(self, dtype: DType, rank: int) -> int:
        return 4 if rank <= 32 else 8  # a block costs its width here, and narrow ones need fewer

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        if shift is not None:
            shifted = shift if weight is None else shift * weight
            other.cancelled = float(np.sqrt(self.shape[0]) * np.linalg.norm(shifted))
        return other

    def _call(self, X: Array, adjoint: bool) -> Array:
        X = X.astype(np.result_type(X.dtype, self.dtype))
        try:
            Y = np.array((self._A.rmatmat if adjoint else self._A.matmat)(X), X.dtype, order="C")
        except (NotImplementedError, TypeError) as error:
            if not adjoint:
                raise
            message = f"The LinearOperator's adjoint failed ({error}). Give it an rmatvec."
            raise InputError(message) from error
        if not np.isfinite(Y).all():
            raise InputError("The LinearOperator returned NaN or infinity. Check its entries.")
        return Y

    def _product(self, X: Array, adjoint: bool) -> Array:
        """``S @ X`` or ``Sᴴ @ X``."""
        weight = 1.0 if self.weight is None else self.weight[:, None]
        if adjoint:
            Y = self._call(X, True)
            if self.shift is not None:
                Y = Y - np.outer(self.shift.conj(), X.sum(axis=0, dtype=double(X.dtype)))
            return np.asarray(Y * weight, X.dtype)
        Y = self._call(np.asarray(X * weight, np.result_type(X.dtype, self.dtype)), False)
        return np.asarray(Y if self.shift is None else Y - self.shift @ (X * weight), X.dtype)

    def times(self, X: Array) -> Array:
        return self._product(X.conj(), True).conj() if self.wide else self._product(X, False)

    def adjoint(self, Y: Array) -> Array:
        return self._product(Y.conj(), False).conj() if self.wide else self._product(Y, True)

    def probe(self, rng: np.random.Generator) -> float:
        """A rough norm. Also makes sure that rmatvec really is the adjoint of matvec."""
        x, y = (self.algebra.random(n, 1, self.dtype, rng) for n in self.shape[::-1])
        Ax, Ay = (self._call(*pair).astype(double(self.dtype)) for pair in ((x, False), (y, True)))
        size = max(abs(Ax).max(), abs(Ay).max()) or 1.0
        Ax, Ay = Ax / size, Ay / size
        mismatch = abs(np.vdot(y, Ax) - np.vdot(Ay, x))
        if mismatch > eps(self.dtype) ** 0.3 * (np.linalg.norm(Ax) + np.linalg.norm(Ay)):
            raise InputError(
                "The LinearOperator's rmatvec is not the adjoint of its matvec. "
                "It must multiply by the conjugate transpose."
            )
        return float(size * np.linalg.norm(Ax))

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        found = self.column_sums([squared, unchanged])
        return float(found[0].real.sum()), found[1] if sums else None

    def means(self) -> Array:
        ones = np.ones((self.shape[0], 1), double(self.dtype))
        return np.asarray(self._call(ones, True)[:, 0].conj() / len(ones))

    def distance(self, left: Array, right: Array) -> float:
        self._require_readable()
        return super().distance(left, right)

    def _require_readable(self) -> None:
        if self.short > MAX_READ_SIDE:
            raise InputError(
                f'Energy, error, scale and rank="auto" need the norms of the LinearOperator\'s '
                f"columns. That takes {self.short:,} products, and the limit is {MAX_READ_SIDE:,}. "
                "Give a rank, or the matrix itself."
            )

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        self._require_readable()
        sums = np.zeros((len(functions), self.shape[1]), double(self.dtype))
        for columns, unit_vectors in self.unit_panels(sums.dtype):
            panel = self.times(unit_vectors)
            for row, function in zip(sums, functions, strict=True):
                row[... if self.wide else columns] += function(panel).sum(axis=int(self.wide))
        return list(sums)

    def require_finite(self, first_row: int = 0) -> None:
        """Every product is checked as it comes."""
