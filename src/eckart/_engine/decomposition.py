"""The result that users are handed, and what they can do with it."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import beside, device_of, dtype_of, is_lazy
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.public import public
from eckart._engine import saving
from eckart._engine.project import project
from eckart._engine.saving import SavedModel
from eckart._engine.solution import Solution
from eckart._engine.summary import summary
from eckart._engine.update import update
from eckart._io.arrays import as_numbers


@public
class Decomposition(Solution):
    """The factors in ``(A - mean) / scale ≈ U @ diag(s) @ Vt``. It unpacks as ``U, s, Vt``.

    It is immutable. Its arrays live where the matrix did: NumPy's, torch's or CuPy's, and for a
    Dask array a lazy ``U``.

    Attributes
    ----------
    U : array of shape (rows, rank)
        The left singular vectors.
    s : array of shape (rank,)
        The singular values, descending.
    Vt : array of shape (rank, columns)
        The right singular vectors. The largest entry of each is positive.
    mean : array of shape (columns,), or None
        The column means that were subtracted.
    scale : array of shape (columns,), or None
        The column standard deviations that were divided by.
    residuals : ndarray of shape (rank,), or None
        Each triplet's measured residual, relative to its singular value. None after ``update``,
        ``denoise`` and ``complete``, for which ``info.guarantee`` says what holds.
    info : Info
        How it was computed.

    Examples
    --------
    >>> result = eckart.svd(np.diag([4, 2, 1]), rank=2)
    >>> result.s
    array([4., 2.])
    >>> result.cumulative_energy.round(3)
    array([0.762, 0.952])
    """

    def __iter__(self) -> Iterator[Any]:
        return iter((self.U, self.s, self.Vt))

    def __getitem__(self, index: int) -> Any:
        return (self.U, self.s, self.Vt)[index]

    def __repr__(self) -> str:
        return summary(self)

    def truncate(self, k: int) -> Decomposition:
        """Keep the leading components. They are copied, so that the rest can be freed.

        Parameters
        ----------
        k : int
            How many to keep, from 0 to ``rank``.

        Returns
        -------
        Decomposition
            Of rank ``k``.

        Examples
        --------
        >>> eckart.svd(np.diag([4, 2, 1])).truncate(2).frobenius_error
        1.0
        """
        _require_index("truncate", k, lowest=0, highest=self.rank)
        dropped = self._gains()[k:].tolist()
        info = self.info
        if info.error_bound is not None:
            info = replace(info, error_bound=math.hypot(info.error_bound, *dropped))
        U = self.U[:, :k]
        if not isinstance(U, np.memmap):  # a mapped U may be larger than memory
            U = _copy(U)
        return replace(
            self,
            U=U,
            s=_copy(self.s[:k]),
            Vt=_copy(self.Vt[:k]),
            residuals=None if self.residuals is None else self.residuals[:k].copy(),
            info=info,
            _explained=None if self._explained is None else self._explained[:k],
            _leftover=_with_dropped(self._leftover, dropped),
        )

    def term(self, i: int) -> Any:
        """Form one rank-one layer ``s[i] u_i v_iᴴ`` of the centred, scaled matrix.

        Parameters
        ----------
        i : int
            Which component, counting from 0. A negative one counts from the end.

        Returns
        -------
        array of shape (rows, columns)

        Examples
        --------
        >>> eckart.svd([[3, 0], [4, 5]]).term(0).round(2)
        array([[1.5, 1.5],
               [4.5, 4.5]])
        """
        _require_index("term", i, lowest=-self.rank, highest=self.rank - 1)
        self._require_room(self.U)
        i %= self.rank
        column = self.U[:, i : i + 1] * self.s[i]
        return column @ self.Vt[i : i + 1]

    def reconstruct(self) -> Any:
        """Form the approximation of the matrix, in its original units.

        Returns
        -------
        array of shape (rows, columns)

        Examples
        --------
        >>> eckart.svd([[1, 2], [2, 4], [3, 6]], rank=1, center=True).reconstruct().round(6)
        array([[1., 2.],
               [2., 4.],
               [3., 6.]])
        """
        return self.expand(self.scores)

    def project(self, rows: Any) -> Any:
        """Find the coordinates of new rows, after the same centring and scaling.

        Parameters
        ----------
        rows : matrix or vector
            One row, or anything that `svd` takes. Columns are matched by name where both sides
            have names, as frames and most files do.

        Returns
        -------
        array of shape (len(rows), rank), or (rank,) for one row
            The scores. They live where ``rows`` does.

        Examples
        --------
        >>> eckart.svd([[3, 4], [6, 8]], rank=1).project([9, 12]).round(6)
        array([15.])
        """
        return project(self, rows)

    def expand(self, scores: Any) -> Any:
        """Turn coordinates into rows in the original units: the way back from `project`.

        Parameters
        ----------
        scores : array of shape (n, rank) or (rank,)
            The coordinates.

        Returns
        -------
        array of shape (n, columns) or (columns,)

        Examples
        --------
        >>> eckart.svd([[3, 4], [6, 8]], rank=1).expand([15]).round(6)
        array([ 9., 12.])
        """
        device = device_of(scores)
        if device is None and not is_lazy(scores):
            scores = as_numbers(scores)
        if scores.shape[-1] != self.rank:
            raise InputError(
                f"The scores have {scores.shape[-1]} columns, but the rank is {self.rank}. "
                "Give one score for each component, or truncate first."
            )
        self._require_room(scores)
        Vt = beside(self.Vt[: self.rank], scores)
        if device is not None:  # torch does not mix types in a product
            dtype = np.result_type(dtype_of(scores), dtype_of(Vt))
            scores = device.put(scores, dtype)
            Vt = device.put(Vt, dtype)
        rows = scores @ Vt
        if self.scale is not None:
            rows *= beside(self.scale, scores)
        if self.mean is not None:
            rows += beside(self.mean, scores)
        return rows

    def update(self, rows: Any, rank: int | None = None) -> Decomposition:
        """Add rows below those that were decomposed, without needing the old ones again.

        The mean moves to that of all rows, and the scale stays.

        Parameters
        ----------
        rows : matrix or vector
            One row, or anything that `svd` takes. Columns are matched as in `project`.
        rank : int, optional
            The new rank. By default it stays.

        Returns
        -------
        Decomposition
            Of all the rows. It has no residuals; ``info.error_bound`` bounds its error.

        Examples
        --------
        >>> both = eckart.svd([[3, 0]]).update([[4, 5]], rank=2)
        >>> both.s.round(4)
        array([6.7082, 2.2361])
        """
        return update(self, rows, rank)

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` that `load` and plain ``numpy.load`` both open.

        Parameters
        ----------
        path : str or path
            The file. It appears whole or not at all.

        Examples
        --------
        >>> eckart.svd(np.diag([4, 2, 1]), rank=2).save("factors.npz")
        >>> eckart.load("factors.npz").s
        array([4., 2.])
        """
        saving.save(self, path)

    def _save(self, path: PathLike, model: SavedModel) -> None:
        """Save this as the decomposition inside a model."""
        saving.save(self, path, model)

    def _require_room(self, scores: Any) -> None:
        """Refuse to form a row for each of these scores, if memory cannot hold them."""
        if not isinstance(scores, np.ndarray):
            return
        rows = math.prod(scores.shape[:-1])
        columns = self.shape[1]
        memory.require(
            rows * columns * self._dtype.itemsize,
            f"A dense {rows:,} x {columns:,} matrix",
            "Use expand(scores[first:last]) on some rows at a time.",
        )


@public
class ConvergenceError(RuntimeError):
    """The promised accuracy was not reached.

    Parameters
    ----------
    message : str
        How far off the answer is, and what to try.
    result : Decomposition
        The best decomposition that was found, kept as the attribute ``result``.

    Examples
    --------
    >>> try:
    ...     result = eckart.svd([[3, 0], [4, 5]], tol=0)
    ... except eckart.ConvergenceError as error:
    ...     result = error.result
    >>> result.rank
    2
    """

    def __init__(self, message: str, result: Decomposition) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        # Without this the error cannot travel back from a worker process.
        return type(self), (str(self), self.result)


def _with_dropped(
    leftover: float | Callable[[], float], dropped: list[float]
) -> float | Callable[[], float]:
    """The error after dropping some components. One that is not measured yet stays so."""
    if callable(leftover):
        return lambda: math.hypot(leftover(), *dropped)
    return math.hypot(leftover, *dropped)


def _copy(array: Any) -> Any:
    """torch spells it ``clone``."""
    return array.clone() if hasattr(array, "clone") else array.copy()


def _require_index(method: str, value: object, lowest: int, highest: int) -> None:
    if not (isinstance(value, Integral) and lowest <= int(value) <= highest):
        raise InputError(
            f"{method}({value!r}) is out of range. Give a whole number from 0 to {highest}, "
            "or decompose again with a higher rank."
        )
