"""The data of a result: the factors, the evidence for them, and the numbers that follow.

`Decomposition` adds the methods. Those call the rest of the engine, which needs only this record.
"""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from eckart._base.devices import beside, device_of, dtype_of, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.public import public
from eckart._base.types import Array, DType, Spread
from eckart._io.named import Named, names_as_text

PROMISE = "The triplets are the leading ones, with each residual at most tol * s plus rounding."

type RowNames = tuple[Any, int]
"""Names as `Named.row_names` holds them, or None; and the number of rows."""


def labelling(named: Named, row_count: int) -> dict[str, Any]:
    """Give the fields of a `Solution` that hold an input's names, notes and origins."""
    rows = () if named.row_names is None else ((named.row_names, row_count),)
    return {
        "_rows": rows,
        "_columns": named.column_names,
        "_notes": tuple(named.notes),
        "_origins": named.origins,
    }


@public
@dataclass(frozen=True)
class Info:
    """How a decomposition was computed.

    Attributes
    ----------
    method : str
        The solver whose answer passed the check: "exact", "gram" or "lanczos". Or else "update",
        "denoise" or "complete".
    passes : int
        How many times the matrix was read.
    seconds : float
        How long the call took.
    tol : float
        The tolerance that was asked for.
    guarantee : str
        What holds for this result.
    error_bound : float or None
        After ``update``: a bound on the Frobenius distance from all rows to their approximation,
        and so on the error of every singular value.
    noise : float or None
        After ``denoise`` or ``complete``: the noise's standard deviation, in root mean square.

    Examples
    --------
    >>> eckart.svd([[3, 0], [4, 5]]).info.method
    'exact'
    """

    method: str
    passes: int
    seconds: float
    tol: float
    guarantee: str = PROMISE
    error_bound: float | None = None
    noise: float | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Solution:
    """``(A - mean) / scale ≈ U @ diag(s) @ Vt``. `Decomposition` describes the public fields."""

    # NumPy arrays, or those of the input's device; for a Dask array, U is one too.
    U: Any
    s: Any
    Vt: Any
    mean: Any
    scale: Any
    residuals: Array | None
    info: Info
    _: KW_ONLY
    _leftover: float | Callable[[], float]
    """The Frobenius norm of what the factors leave out. For a LinearOperator that is costly, so it
    is a function until somebody asks, and NaN once the operator is out of reach."""
    _coupling: float | None = None
    """The norm of what they leave out, as far as it lies along U. ``update`` needs it."""
    _mean_remainder: Array | None = None
    """What rounding took from ``mean``. It matters where the mean dwarfs the spread."""
    _columns: list[str] | None = None
    """The names by which the columns of new rows are matched."""
    _rows: tuple[RowNames, ...] = ()
    """The names of each run of rows, if any has them. ``update`` adds a run."""
    _notes: tuple[str, ...] = ()
    _explained: Array | None = None
    """The root of what each component takes off the squared error, where that is not its value."""
    _spread: Spread | None = None
    _origins: Sequence[str] = ()
    """The files and folders that the matrix came from, which saving must not replace."""

    @property
    def rank(self) -> int:
        """The number of components."""
        return len(self.s)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the matrix that was decomposed."""
        return len(self.U), self.Vt.shape[1]

    @cached_property
    def row_names(self) -> list[str] | None:
        """The name of each row, from a file's labels or a frame's index. None if there are none."""
        if not self._rows:
            return None
        names: list[str] = []
        for run, count in self._rows:
            names += [""] * count if run is None else names_as_text(run)
        return names

    @property
    def column_names(self) -> list[str] | None:
        """The name of each column, from a file or a frame. None if there are none."""
        return None if self._columns is None else list(self._columns)

    @property
    def notes(self) -> list[str]:
        """A sentence for each decision that was taken in reading a file."""
        return list(self._notes)

    @property
    def scores(self) -> Any:
        """``U * s``: each row's coordinates."""
        return self.U[:, : self.rank] * self.s

    @property
    def frobenius_error(self) -> float:
        """The Frobenius distance between the (centred, scaled) matrix and this approximation."""
        if callable(self._leftover):
            object.__setattr__(self, "_leftover", self._leftover())
        leftover = self._measured_leftover()
        if leftover is None:
            raise InputError(
                "The norm of the LinearOperator behind this result was never measured. "
                "Read .error before saving or pickling the result."
            )
        return leftover

    @property
    def error(self) -> float:
        """``frobenius_error`` as a share of the matrix's Frobenius norm."""
        return self.frobenius_error / (self._norm() or 1.0)

    @property
    def cumulative_energy(self) -> Array:
        """The share of the squared Frobenius norm in the first 1, 2, ... components."""
        norm = self._norm()
        if norm == 0:
            return np.ones(self.rank)
        shares = (self._gains() / norm) ** 2
        return np.asarray(np.minimum(np.cumsum(shares), 1.0))

    @property
    def _dtype(self) -> DType:
        return dtype_of(self.Vt)

    def _measured_leftover(self) -> float | None:
        """``frobenius_error``, if it is known without more work."""
        if callable(self._leftover) or math.isnan(self._leftover):
            return None
        return self._leftover

    def _gains(self) -> Array:
        """The root of what each component takes off the squared error."""
        gains = to_host(self.s) if self._explained is None else self._explained
        return np.asarray(gains, float)

    def _norm(self) -> float:
        """The Frobenius norm of the (centred, scaled) matrix."""
        return math.hypot(self.frobenius_error, *self._gains().tolist())

    def _beside(self, matrix: Any) -> Self:
        """Move the arrays to where ``matrix`` lives. For a Dask array, only U is lazy."""
        if device_of(matrix) is None and device_of(self.Vt) is None and not is_lazy(matrix):
            return self
        U = beside(self.U, matrix)
        if is_lazy(matrix) and not is_lazy(U):
            U = sys.modules["dask.array"].from_array(U, name=False)
        return replace(
            self,
            U=U,
            s=beside(self.s, matrix),
            Vt=beside(self.Vt, matrix),
            mean=beside(self.mean, matrix),
            scale=beside(self.scale, matrix),
        )

    def _without_left(self) -> Self:
        """What a model keeps: on the host, and with a U that has its rows but no columns.

        The rows' names go too, since a model may be handed to others.
        """
        if type(self.U) is np.ndarray and self.U.shape[1] == 0 and not self._rows:
            return self
        no_columns = np.empty((self.shape[0], 0), dtype_of(self.U))
        return replace(self, U=no_columns, _rows=())._beside(None)

    def __getstate__(self) -> dict[str, Any]:
        """Plain data only, so that a pickle names nothing private."""
        state = dict(vars(self))
        if self._rows:
            state["_rows"] = ((self.row_names, self.shape[0]),)
        state.pop("row_names", None)
        if callable(self._leftover):
            state["_leftover"] = math.nan
        if self._spread is not None:
            state["_spread"] = tuple(self._spread)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_spread"] is not None:
            vars(self)["_spread"] = Spread(*state["_spread"])
