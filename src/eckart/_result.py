"""The result of a decomposition: its factors, the evidence for them, and what they can do."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, fields, replace
from numbers import Integral
from typing import Any

import numpy as np

from eckart import _memory
from eckart._archive import PathLike, read_archive, reading, write_archive
from eckart._arrays import as_matrix, as_numbers, column_names, is_sparse, require_finite
from eckart._errors import InputError
from eckart._types import Array, double

_TILE_ENTRIES = 1 << 20
_SAVED_ARRAYS = ("U", "s", "Vt", "mean", "scale", "residuals", "_mean_remainder")


@dataclass(frozen=True)
class Info:
    """How a decomposition was computed."""

    method: str
    """The solver whose answer passed the check: "exact", "gram" or "lanczos"."""
    passes: int
    """How many times the matrix was read."""
    seconds: float
    tol: float
    """The tolerance that was asked for."""


@dataclass(frozen=True, eq=False, repr=False)
class Decomposition:
    """``(A - mean) / scale ≈ U @ diag(s) @ Vt``. Unpacks as ``U, s, Vt``."""

    U: Array
    s: Array
    Vt: Array
    mean: Array | None
    """The column means that were subtracted, or None."""
    scale: Array | None
    """The column standard deviations that were divided by, or None."""
    residuals: Array | None
    """Each triplet's measured residual relative to its singular value; at most ``info.tol``."""
    info: Info
    # The Frobenius norm of what the factors leave out. For a LinearOperator that is costly, so it
    # is a function until somebody asks, and NaN once the operator is out of reach.
    _leftover: float | Callable[[], float] = field(kw_only=True)
    # What rounding took from `mean`. It matters where the mean dwarfs the spread.
    _mean_remainder: Array | None = field(default=None, kw_only=True)
    _columns: list[str] | None = field(default=None, kw_only=True)

    def __iter__(self) -> Iterator[Array]:
        return iter((self.U, self.s, self.Vt))

    def __getitem__(self, index: int) -> Array:
        return (self.U, self.s, self.Vt)[index]

    @property
    def rank(self) -> int:
        return len(self.s)

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of the matrix that was decomposed."""
        return len(self.U), self.Vt.shape[1]

    @property
    def scores(self) -> Array:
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
        return np.asarray(np.minimum(np.cumsum((self.s.astype(float) / norm) ** 2), 1.0))

    def _norm(self) -> float:
        return math.hypot(self.frobenius_error, *self.s.tolist())

    def truncate(self, k: int) -> Decomposition:
        """The leading ``k`` components, copied so that the rest can be freed."""
        _require_index("truncate", k, 0, self.rank)
        leftover, dropped = self._leftover, self.s[k:].tolist()
        return replace(
            self,
            U=self.U[:, :k].copy(),
            s=self.s[:k].copy(),
            Vt=self.Vt[:k].copy(),
            residuals=None if self.residuals is None else self.residuals[:k].copy(),
            _leftover=(lambda: math.hypot(leftover(), *dropped))
            if callable(leftover)
            else math.hypot(leftover, *dropped),
        )

    def term(self, i: int) -> Array:
        """The rank-one layer ``s[i] u_i v_iᴴ`` of the centred, scaled matrix."""
        _require_index("term", i, -self.rank, self.rank - 1)
        i %= self.rank
        self._require_room(len(self.U))
        return np.outer(self.U[:, i] * self.s[i], self.Vt[i])

    def reconstruct(self) -> Array:
        """The approximation of the matrix, in its original units."""
        return self.expand(self.scores)

    def expand(self, scores: Any) -> Array:
        """Rows in the original units from their coordinates: the way back from ``project``."""
        scores = as_numbers(scores)
        if scores.shape[-1] != self.rank:
            raise InputError(
                f"The scores have {scores.shape[-1]} columns, but the rank is {self.rank}. "
                "Give one score for each component, or truncate first."
            )
        self._require_room(math.prod(scores.shape[:-1]))
        rows: Array = scores @ self.Vt[: self.rank]
        if self.scale is not None:
            rows *= self.scale
        if self.mean is not None:
            rows += self.mean
        return rows

    def project(self, rows: Any) -> Array:
        """The coordinates of new rows, or of one row, after the same centring and scaling."""
        if not hasattr(rows, "tocsr") and not hasattr(rows, "matmat"):
            rows = as_numbers(self._in_column_order(rows))
        if len(rows.shape) == 1:
            return np.asarray(self.project(rows.reshape(1, -1))[0])
        rows = as_matrix(rows)
        if rows.shape[1] != self.shape[1]:
            raise InputError(
                f"The rows have {rows.shape[1]} columns, but the decomposed matrix had "
                f"{self.shape[1]}. Give the same columns in the same order."
            )
        with np.errstate(all="ignore"):
            scores = self._project(rows)
        if not np.isfinite(scores).all() and not hasattr(rows, "matmat"):
            require_finite(rows)
        return scores.astype(np.result_type(self.U.dtype, np.complex64 if _complex(rows) else "f2"))

    def _project(self, rows: Any) -> Array:
        V = self.Vt[: self.rank].conj().T.astype(double(self.Vt.dtype))
        if self.scale is not None:
            V /= self.scale[:, None]
        if self.mean is None or self._mean_remainder is None:
            return _centred_product(rows, np.zeros(len(V)), V)
        return np.asarray(_centred_product(rows, self.mean, V) - self._mean_remainder @ V)

    def _in_column_order(self, rows: Any) -> Any:
        """A frame with the decomposed frame's columns is matched by name."""
        names = column_names(rows)
        if names is None or self._columns is None or list(map(str, names)) == self._columns:
            return rows
        by_text = {str(name): name for name in names}
        if missing := [name for name in self._columns if name not in by_text]:
            raise InputError(
                f"The rows have no column {missing[0]!r}. Give the columns that were decomposed, "
                "or an array to match them by position."
            )
        return rows[[by_text[name] for name in self._columns]]

    def _require_room(self, rows: int) -> None:
        purpose = f"A dense {rows:,} x {self.shape[1]:,} matrix"
        remedy = "Use expand(scores[first:last]) on some rows at a time."
        _memory.require(rows * self.shape[1] * self.Vt.itemsize, purpose, remedy)

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` that ``eckart.load`` and plain ``numpy.load`` both open."""
        leftover = self.__getstate__()["_leftover"]
        facts = {
            "info": asdict(self.info),
            "frobenius_error": None if math.isnan(leftover) else leftover,
            "columns": self._columns,
        }
        arrays = {name.lstrip("_"): getattr(self, name) for name in _SAVED_ARRAYS}
        write_archive(path, "decomposition", arrays, facts)

    def __getstate__(self) -> dict[str, Any]:
        state = {item.name: getattr(self, item.name) for item in fields(self)}
        return state | {"_leftover": math.nan} if callable(self._leftover) else state

    def __repr__(self) -> str:
        steps = {"centred": self.mean, "scaled": self.scale}
        done = "".join(f", {name}" for name, vector in steps.items() if vector is not None)
        values = [f"{value:.5g}" for value in self.s]
        shown = values if self.rank <= 6 else [*values[:4], "...", values[-1]]
        lines = [
            f"Rank-{self.rank} decomposition of a {self.shape[0]:,} x {self.shape[1]:,} matrix "
            f"({self.U.dtype}{done})",
            f"  singular values   {', '.join(shown) or 'none'}",
        ]
        if not math.isnan(self.__getstate__()["_leftover"]):
            kept = 1 - self.error**2
            lines.append(f"  energy kept       {kept:.2%} (relative error {self.error:.3g})")
        if self.residuals is not None and self.rank:
            worst = self.residuals.max()
            lines.append(f"  largest residual  {worst:.1e} (tol {self.info.tol:g})")
        info = self.info
        lines.append(
            f"  method            {info.method}, {info.passes} passes, {info.seconds:.3g} s"
        )
        return "\n".join(lines)


def _complex(rows: Any) -> bool:
    return bool(np.dtype(rows.dtype).kind == "c")


def _centred_product(rows: Any, mean: Array, V: Array) -> Array:
    """``(rows - mean) @ V``, subtracting first wherever subtracting afterwards would cancel."""
    if isinstance(rows, np.ndarray):
        step, mean = max(1, _TILE_ENTRIES // len(V)), mean.astype(double(mean.dtype))
        return np.vstack([(rows[i : i + step] - mean) @ V for i in range(0, len(rows), step)])
    if not is_sparse(rows) or not mean.any():
        return np.asarray(rows @ V - mean @ V) if V.size else np.zeros((rows.shape[0], 0))
    rows = rows.tocsr()
    full = np.bincount(rows.indices, minlength=len(V)) > rows.shape[0] / 2
    rest = V * ~full[:, None]
    scores = rows @ rest - mean @ rest
    if full.any():
        scores += _centred_product(rows[:, full].toarray(), mean[full], V[full])
    return np.asarray(scores)


def _require_index(method: str, value: object, lowest: int, highest: int) -> None:
    if not (isinstance(value, Integral) and lowest <= int(value) <= highest):
        raise InputError(
            f"{method}({value!r}) is out of range. Give a whole number from 0 to {highest}, "
            "or decompose again with a higher rank."
        )


def load(path: PathLike) -> Decomposition:
    """Open what ``save`` wrote. Nothing in the file is ever executed."""
    kind, arrays, facts = read_archive(path)
    with reading(path, "a saved decomposition", TypeError):
        U, s, Vt = arrays["U"], arrays["s"], arrays["Vt"]
        if kind != "decomposition" or (U.ndim, s.ndim, Vt.ndim) != (2, 1, 2):
            raise ValueError(f"it holds a {kind} with factors {U.shape}, {s.shape}, {Vt.shape}")
        leftover = facts["frobenius_error"]
        entries: dict[str, Any] = {name: arrays.get(name.lstrip("_")) for name in _SAVED_ARRAYS}
        return Decomposition(
            **entries,
            info=Info(**facts["info"]),
            _leftover=math.nan if leftover is None else leftover,
            _columns=facts["columns"],
        )
