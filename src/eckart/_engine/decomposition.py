"""The result of a decomposition: its factors, the evidence for them, and what they can do."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from itertools import accumulate
from numbers import Integral
from typing import Any, BinaryIO

import numpy as np

from eckart._base import memory
from eckart._base.devices import beside, device_of, dtype_of, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.files import PathLike, whole_file
from eckart._base.public import public
from eckart._base.types import Array, DType, Spread
from eckart._engine.saving import SavedModel
from eckart._io.archive import add_entries, first_entry
from eckart._io.arrays import as_numbers

PROMISE = "The triplets are the leading ones, with each residual at most tol * s plus rounding."
_BATCH_ENTRIES = 1 << 24
_PLACED_ARRAYS = ("U", "s", "Vt", "mean", "scale")
_SAVED_ARRAYS = (*_PLACED_ARRAYS, "residuals", "_mean_remainder", "_explained")


@public
@dataclass(frozen=True)
class Info:
    """How a decomposition was computed."""

    method: str
    """The solver whose answer passed the check: "exact", "gram" or "lanczos". Or else
    "update", "denoise" or "complete"."""
    passes: int
    """How many times the matrix was read."""
    seconds: float
    tol: float
    """The tolerance that was asked for."""
    guarantee: str = PROMISE
    """What holds for this result."""
    error_bound: float | None = None
    """After ``update``: a bound on the Frobenius distance from all rows to their approximation,
    and so on the error of every singular value."""
    noise: float | None = None
    """After ``denoise`` or ``complete``: the noise's standard deviation, in root mean square."""


@public
@dataclass(frozen=True, eq=False, repr=False)
class Decomposition:
    """``(A - mean) / scale ≈ U @ diag(s) @ Vt``. Unpacks as ``U, s, Vt``."""

    # NumPy arrays, or those of the input's device; for a Dask array, U is one too.
    U: Any
    s: Any
    Vt: Any
    mean: Any
    """The column means that were subtracted, or None."""
    scale: Any
    """The column standard deviations that were divided by, or None."""
    residuals: Array | None
    """Each triplet's measured residual relative to its singular value; at most ``info.tol``."""
    info: Info
    # The Frobenius norm of what the factors leave out. For a LinearOperator that is costly, so it
    # is a function until somebody asks, and NaN once the operator is out of reach.
    _leftover: float | Callable[[], float] = field(kw_only=True)
    # The norm of what they leave out, as far as it lies along U. `update` needs it for its bound.
    _coupling: float | None = field(default=None, kw_only=True)
    # What rounding took from `mean`. It matters where the mean dwarfs the spread.
    _mean_remainder: Array | None = field(default=None, kw_only=True)
    _columns: list[str] | None = field(default=None, kw_only=True)
    # The root of what each component takes off the squared error, where that is not its value.
    _explained: Array | None = field(default=None, kw_only=True)
    _spread: Spread | None = field(default=None, kw_only=True)

    def __iter__(self) -> Iterator[Any]:
        return iter((self.U, self.s, self.Vt))

    def __getitem__(self, index: int) -> Any:
        return (self.U, self.s, self.Vt)[index]

    @property
    def rank(self) -> int:
        return len(self.s)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the matrix that was decomposed."""
        return len(self.U), self.Vt.shape[1]

    @property
    def scores(self) -> Any:
        """``U * s``: each row's coordinates."""
        return self.U[:, : self.rank] * self.s

    @property
    def frobenius_error(self) -> float:
        """The Frobenius distance between the (centred, scaled) matrix and this approximation."""
        leftover = self._leftover() if callable(self._leftover) else self._leftover
        object.__setattr__(self, "_leftover", leftover)
        if math.isnan(leftover):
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
        if not (norm := self._norm()):
            return np.ones(self.rank)
        return np.asarray(np.minimum(np.cumsum((self._gains() / norm) ** 2), 1.0))

    @property
    def _dtype(self) -> DType:
        return dtype_of(self.Vt)

    def _gains(self) -> Array:
        return np.asarray(to_host(self.s) if self._explained is None else self._explained, float)

    def _norm(self) -> float:
        return math.hypot(self.frobenius_error, *self._gains().tolist())

    def truncate(self, k: int) -> Decomposition:
        """The leading ``k`` components, copied so that the rest can be freed."""
        _require_index("truncate", k, 0, self.rank)
        leftover, dropped = self._leftover, self._gains()[k:].tolist()
        bound = self.info.error_bound
        return replace(
            self,
            U=self.U[:, :k] if isinstance(self.U, np.memmap) else _copy(self.U[:, :k]),
            s=_copy(self.s[:k]),
            Vt=_copy(self.Vt[:k]),
            info=self.info
            if bound is None
            else replace(self.info, error_bound=math.hypot(bound, *dropped)),
            residuals=None if self.residuals is None else self.residuals[:k].copy(),
            _explained=None if self._explained is None else self._explained[:k],
            _leftover=(lambda: math.hypot(leftover(), *dropped))
            if callable(leftover)
            else math.hypot(leftover, *dropped),
        )

    def term(self, i: int) -> Any:
        """The rank-one layer ``s[i] u_i v_iᴴ`` of the centred, scaled matrix."""
        _require_index("term", i, -self.rank, self.rank - 1)
        i %= self.rank
        self._require_room(self.U)
        return (self.U[:, i : i + 1] * self.s[i]) @ self.Vt[i : i + 1]

    def reconstruct(self) -> Any:
        """The approximation of the matrix, in its original units."""
        return self.expand(self.scores)

    def expand(self, scores: Any) -> Any:
        """Rows in the original units from their coordinates: the way back from ``project``."""
        scores = scores if is_lazy(scores) or device_of(scores) else as_numbers(scores)
        if scores.shape[-1] != self.rank:
            raise InputError(
                f"The scores have {scores.shape[-1]} columns, but the rank is {self.rank}. "
                "Give one score for each component, or truncate first."
            )
        self._require_room(scores)
        Vt, scale, mean = (beside(a, scores) for a in (self.Vt[: self.rank], self.scale, self.mean))
        if device := device_of(scores):  # torch does not mix types in a product
            dtype = np.result_type(dtype_of(scores), dtype_of(Vt))
            scores, Vt = device.put(scores, dtype), device.put(Vt, dtype)
        rows = scores @ Vt
        if scale is not None:
            rows *= scale
        if mean is not None:
            rows += mean
        return rows

    def project(self, rows: Any) -> Any:
        """The coordinates of new rows, or of one row, after the same centring and scaling.

        ``rows`` is anything that ``svd`` takes, and the scores live where it does.
        """
        from eckart._engine.project import project

        return project(self, rows)

    def update(self, rows: Any, rank: int | None = None) -> Decomposition:
        """The decomposition of the old rows with these below them, without the old ones.

        The mean moves to that of all rows; the scale stays. So does the rank, unless one is given.
        The result has no residuals: see its ``info.guarantee``.
        """
        from eckart._engine.update import update

        return update(self, rows, rank)

    def _beside(self, matrix: Any) -> Decomposition:
        """With the arrays where ``matrix`` lives. For a Dask array, only U is lazy."""
        if device_of(matrix) is None and device_of(self.Vt) is None and not is_lazy(matrix):
            return self
        arrays = {name: beside(getattr(self, name), matrix) for name in _PLACED_ARRAYS}
        if is_lazy(matrix) and not is_lazy(self.U):
            arrays["U"] = sys.modules["dask.array"].from_array(arrays["U"], name=False)
        return replace(self, **arrays)

    def _without_left(self) -> Decomposition:
        """What a model keeps: on the host, and with a U that has its rows but no columns."""
        return replace(self, U=np.empty((self.shape[0], 0), dtype_of(self.U)))._beside(None)

    def _require_room(self, scores: Any) -> None:
        if not isinstance(scores, np.ndarray):
            return
        rows = math.prod(scores.shape[:-1])
        purpose = f"A dense {rows:,} x {self.shape[1]:,} matrix"
        remedy = "Use expand(scores[first:last]) on some rows at a time."
        memory.require(rows * self.shape[1] * dtype_of(self.Vt).itemsize, purpose, remedy)

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` that ``eckart.load`` and plain ``numpy.load`` both open."""
        self._save(path, None)

    def _save(self, path: PathLike, model: SavedModel | None) -> None:
        U = self.U
        with whole_file(path, math.prod(U.shape) * dtype_of(U).itemsize) as file:
            with first_entry(file, "U", tuple(U.shape), dtype_of(U)) as write:
                for rows in _batches(U):
                    write(np.asarray(to_host(U[rows])))
            self._write_all_but_left(file, model)

    def _write_all_but_left(self, file: BinaryIO, model: SavedModel | None = None) -> None:
        kind, own_arrays, own_facts = model or SavedModel("decomposition", {}, None)
        leftover = self.__getstate__()["_leftover"]
        facts = {
            "info": asdict(self.info),
            "frobenius_error": None if math.isnan(leftover) else leftover,
            "coupling": self._coupling,
            "columns": self._columns,
            "model": own_facts,
        }
        arrays = {name.lstrip("_"): to_host(getattr(self, name)) for name in _SAVED_ARRAYS[1:]}
        add_entries(file, kind, arrays | own_arrays, facts)

    @staticmethod
    def _from_saved(arrays: dict[str, Array], facts: dict[str, Any]) -> Decomposition:
        if (dimensions := tuple(arrays[name].ndim for name in ("U", "s", "Vt"))) != (2, 1, 2):
            raise ValueError(f"its factors have {dimensions} dimensions")
        leftover = facts["frobenius_error"]
        entries: dict[str, Any] = {name: arrays.get(name.lstrip("_")) for name in _SAVED_ARRAYS}
        return Decomposition(
            **entries,
            info=Info(**facts["info"]),
            _leftover=math.nan if leftover is None else leftover,
            _coupling=facts["coupling"],
            _columns=facts["columns"],
        )

    def __getstate__(self) -> dict[str, Any]:
        state = {item.name: getattr(self, item.name) for item in fields(self)}
        if callable(self._leftover):
            state["_leftover"] = math.nan
        if self._spread is not None:
            state["_spread"] = tuple(self._spread)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_spread"] is not None:
            vars(self)["_spread"] = Spread(*state["_spread"])

    def __repr__(self) -> str:
        steps = {"centred": self.mean, "scaled": self.scale}
        done = "".join(f", {name}" for name, vector in steps.items() if vector is not None)
        values = [f"{value:.5g}" for value in self.s.tolist()]
        shown = values if self.rank <= 6 else [*values[:4], "...", values[-1]]
        lines = [
            f"Rank-{self.rank} decomposition of a {self.shape[0]:,} x {self.shape[1]:,} matrix "
            f"({dtype_of(self.U)}{done})",
            f"  singular values   {', '.join(shown) or 'none'}",
        ]
        if not math.isnan(self.__getstate__()["_leftover"]):
            kept = 1 - self.error**2
            lines.append(f"  energy kept       {kept:.2%} (relative error {self.error:.3g})")
        if self.residuals is not None and self.rank:
            worst = self.residuals.max()
            lines.append(f"  largest residual  {worst:.1e} (tol {self.info.tol:g})")
        info = self.info
        if self.residuals is None:
            lines.append(f"  guarantee         {info.guarantee}")
        if info.noise is not None:
            lines.append(f"  noise level       {info.noise:.4g}")
        if info.error_bound is not None:
            lines.append(f"  error bound       {info.error_bound:.6g}")
        lines.append(
            f"  method            {info.method}, {info.passes} passes, {info.seconds:.3g} s"
        )
        return "\n".join(lines)


def _batches(U: Any) -> Iterator[slice]:
    """Runs of U's rows that are small enough to hold. A lazy U's chunks stay whole."""
    height = max(_BATCH_ENTRIES // max(U.shape[1], 1), 1)
    first = 0
    for last in accumulate(U.chunks[0]) if is_lazy(U) else [*range(height, len(U), height), len(U)]:
        if last - first >= height or last == len(U):
            yield slice(first, last)
            first = last


def _copy(array: Any) -> Any:
    return array.clone() if hasattr(array, "clone") else array.copy()


def _require_index(method: str, value: object, lowest: int, highest: int) -> None:
    if not (isinstance(value, Integral) and lowest <= int(value) <= highest):
        raise InputError(
            f"{method}({value!r}) is out of range. Give a whole number from 0 to {highest}, "
            "or decompose again with a higher rank."
        )


@public
class ConvergenceError(RuntimeError):
    """The promised accuracy was not reached. ``result`` is the best decomposition found."""

    def __init__(self, message: str, result: Decomposition) -> None:
        super().__init__(message)
        self.result = result

    def __reduce__(self) -> tuple[Any, ...]:
        # Without this the error cannot travel back from a worker process.
        return type(self), (str(self), self.result)
