"""``MatrixFree``: the storage of a SciPy ``LinearOperator``, known only through its products."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.storage import NARROW_RANK, Entrywise, Storage, squared, unchanged

# Norms and variances take one product for each row or column of the short side.
MAX_READ_SIDE = 20_000
# The cost of a product is unknown. It is taken to be that of a sparse matrix.
ASSUMED_ROW_WORK = 200.0
# An adjoint may be off by eps**0.3, far more than rounding, before it is refused as wrong.
MISMATCH_POWER = 0.3


class MatrixFree(Storage):
    """A ``LinearOperator``. Its products are the user's code, so each result is checked."""

    cheap_norm = False

    def __init__(self, A: Any, algebra: Algebra) -> None:
        super().__init__(A, algebra)
        self._A = A

    @property
    def work(self) -> float:
        return ASSUMED_ROW_WORK * self.long

    def block_width(self, dtype: DType, rank: int) -> int:
        # Here a block costs as much as its vectors one by one, and narrow blocks need fewer.
        return 4 if rank <= 2 * NARROW_RANK else 8

    def transformed(self, shift: Array | None, weight: Array | None) -> Self:
        other = super().transformed(shift, weight)
        if shift is not None:  # with no entries to shift, it is subtracted from the products
            subtracted = shift if weight is None else shift * weight
            other.cancelled = float(np.sqrt(self.shape[0]) * np.linalg.norm(subtracted))
        return other

    def times(self, X: Array) -> Array:
        if self.wide:  # T = Sᵀ
            return self._shifted_adjoint(X.conj()).conj()
        return self._shifted_times(X)

    def adjoint(self, Y: Array) -> Array:
        if self.wide:
            return self._shifted_times(Y.conj()).conj()
        return self._shifted_adjoint(Y)

    def _shifted_times(self, X: Array) -> Array:
        """Compute ``S @ X``."""
        weighted = X * self._column_of_weights()
        precision = np.result_type(X.dtype, self.dtype)
        Y = self._call(np.asarray(weighted, precision), adjoint=False)
        if self.shift is not None:
            Y = Y - self.shift @ weighted
        return np.asarray(Y, X.dtype)

    def _shifted_adjoint(self, Y: Array) -> Array:
        """Compute ``Sᴴ @ Y``."""
        Z = self._call(Y, adjoint=True)
        if self.shift is not None:
            sums = Y.sum(axis=0, dtype=double(Y.dtype))
            Z = Z - np.outer(self.shift.conj(), sums)
        return np.asarray(Z * self._column_of_weights(), Y.dtype)

    def _column_of_weights(self) -> Array | float:
        return 1.0 if self.weight is None else self.weight[:, None]

    def _call(self, X: Array, *, adjoint: bool) -> Array:
        """Compute ``A @ X`` or ``Aᴴ @ X`` by the user's code.

        Both the operand and the result are copied, since that code may overwrite or reuse them.
        """
        X = X.astype(np.result_type(X.dtype, self.dtype))
        multiply = self._A.rmatmat if adjoint else self._A.matmat
        try:
            Y = np.array(multiply(X), X.dtype, order="C")
        except (NotImplementedError, TypeError) as error:
            if not adjoint:
                raise
            message = f"The LinearOperator's adjoint failed ({error}). Give it an rmatvec."
            raise InputError(message) from error
        if not np.isfinite(Y).all():
            raise InputError("The LinearOperator returned NaN or infinity. Check its entries.")
        return Y

    def probe(self, rng: np.random.Generator) -> float:
        """Check that rmatvec is the adjoint of matvec, and return a rough norm.

        This is the dot test: ``yᴴ (A x)`` must equal ``(Aᴴ y)ᴴ x`` for random x and y.
        """
        rows, columns = self.shape
        x = self.algebra.random(columns, 1, self.dtype, rng)
        y = self.algebra.random(rows, 1, self.dtype, rng)
        Ax = self._call(x, adjoint=False).astype(double(self.dtype))
        Ahy = self._call(y, adjoint=True).astype(double(self.dtype))

        size = max(abs(Ax).max(), abs(Ahy).max()) or 1.0  # in this unit, no square overflows
        Ax = Ax / size
        Ahy = Ahy / size
        mismatch = abs(np.vdot(y, Ax) - np.vdot(Ahy, x))
        allowed = eps(self.dtype) ** MISMATCH_POWER * (np.linalg.norm(Ax) + np.linalg.norm(Ahy))
        if mismatch > allowed:
            raise InputError(
                "The LinearOperator's rmatvec is not the adjoint of its matvec. "
                "It must multiply by the conjugate transpose."
            )
        return float(size * np.linalg.norm(Ax))

    def means(self) -> Array:
        """Measure A's column means, with one product."""
        rows = self.shape[0]
        ones = np.ones((rows, 1), double(self.dtype))
        sums = self._call(ones, adjoint=True)[:, 0].conj()
        return np.asarray(sums / rows)

    def survey(self, sums: bool) -> tuple[float, Array | None]:
        squares, column_sums = self.column_sums([squared, unchanged])
        squared_norm = float(squares.real.sum())
        return squared_norm, column_sums if sums else None

    def column_sums(self, functions: Sequence[Entrywise]) -> list[Array]:
        self._require_readable()
        all_sums = np.zeros((len(functions), self.shape[1]), double(self.dtype))
        for columns, unit_vectors in self.unit_panels(all_sums.dtype):
            panel = self.times(unit_vectors)
            for sums, function in zip(all_sums, functions, strict=True):
                if self.wide:  # the panel's columns are rows of S
                    sums += function(panel).sum(axis=1)
                else:
                    sums[columns] += function(panel).sum(axis=0)
        return list(all_sums)

    def distance(self, left: Array, right: Array) -> float:
        self._require_readable()
        return super().distance(left, right)

    def _require_readable(self) -> None:
        """Refuse to read every entry if that takes too many products."""
        if self.short > MAX_READ_SIDE:
            raise InputError(
                f'Energy, error, scale and rank="auto" need the norms of the LinearOperator\'s '
                f"columns. That takes {self.short:,} products, and the limit is {MAX_READ_SIDE:,}. "
                "Give a rank, or the matrix itself."
            )

    def require_finite(self, first_row: int = 0) -> None:
        """Do nothing: every product is checked as it comes."""
