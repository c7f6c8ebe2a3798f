"""What a decomposition does with rows it has not seen: project them, or fold them in."""

from __future__ import annotations

import math
import os
import time
from functools import partial
from typing import Any

import numpy as np

from eckart import _memory
from eckart._arrays import as_numbers, column_names
from eckart._errors import InputError
from eckart._input import Input
from eckart._operators.adapt import block_storage
from eckart._operators.centred import Centred
from eckart._operators.moments import Moments
from eckart._operators.split import Split
from eckart._operators.storage import Storage
from eckart._options import Options
from eckart._places import beside, device_of, dtype_of, is_lazy, to_host
from eckart._result import Decomposition, Info
from eckart._sources.source import Job, Source
from eckart._svd import decompose
from eckart._threads import Team
from eckart._types import Array, DType, double, eps, single

MERGE_TOL = 1e-8
GUARANTEE = (
    "No value exceeds the true one. The approximation of all rows, and so each value, is within "
    "info.error_bound of the truth."
)


def _matched(result: Decomposition, rows: Any) -> tuple[Input, bool]:
    """The rows with the result's columns, and whether they are one row given as a vector."""
    rows = _in_column_order(rows, result._columns)
    if not hasattr(rows, "shape") and not isinstance(rows, str | os.PathLike):
        rows = rows if hasattr(rows, "attrs") else as_numbers(rows)
    if vector := len(getattr(rows, "shape", ())) == 1:
        rows = (rows if hasattr(rows, "reshape") else as_numbers(rows)).reshape((1, -1))
    matrix = Input(rows, Options())
    if matrix.shape[1] != result.shape[1]:
        raise InputError(
            f"The rows have {matrix.shape[1]} columns, but the decomposed matrix had "
            f"{result.shape[1]}. Give the same columns in the same order."
        )
    return matrix, vector


def _in_column_order(rows: Any, columns: list[str] | None) -> Any:
    """A frame with the decomposed frame's columns is matched by name."""
    names = column_names(rows)
    if names is None or columns is None or list(map(str, names)) == columns:
        return rows
    by_text = {str(name): name for name in names}
    if missing := [name for name in columns if name not in by_text]:
        raise InputError(
            f"The rows have no column {missing[0]!r}. Give the columns that were decomposed, "
            "or an array to match them by position."
        )
    return rows[[by_text[name] for name in columns]]


def project(result: Decomposition, rows: Any) -> Any:
    matrix, vector = _matched(result, rows)
    Vt, scale = to_host(result.Vt[: result.rank]), to_host(result.scale)
    dtype = np.result_type(Vt.dtype, single(matrix.dtype))
    V = Vt.conj().T.astype(double(dtype)) / (1 if scale is None else scale[:, None])
    scores_of = partial(_scores, V, to_host(result.mean), result._mean_remainder, dtype)

    def job(team: Team, span: slice, block: Any) -> Array:
        return np.asarray(scores_of(block_storage(block, False, team), span.start))

    with matrix:
        if matrix.streamed or is_lazy(matrix.given):
            scores = _by_blocks(matrix.source(0, result.rank), job, result.rank, dtype)
        else:
            scores = beside(scores_of(matrix.storage(), 0), matrix.given)
    return scores[0] if vector else scores


def _by_blocks(source: Source, job: Job[Array], rank: int, dtype: DType) -> Any:
    if (lazy := source.lazy(job, rank, dtype)) is not None:
        return lazy
    size = source.shape[0] * rank * dtype.itemsize
    _memory.require(size, "Holding the scores", "Project fewer rows at a time.")
    scores = np.empty((source.shape[0], rank), dtype)
    for span, part in source.each(job):
        scores[span] = part
    return scores


def _scores(
    V: Array,
    mean: Array | None,
    remainder: Array | None,
    dtype: DType,
    storage: Storage,
    first: int,
) -> Any:
    algebra, moments = storage.algebra, Moments()
    if not V.shape[1]:
        return algebra.empty(storage.shape[0], 0, dtype)
    if mean is not None and remainder is not None:
        # Subtracting from the product would cancel where a column is mostly its mean. A sparse
        # column that is half zeros cannot be.
        full: Any = True
        if isinstance(storage, Split):
            full = storage.column_sums([lambda x: (x != 0) * 1.0])[0].real > storage.shape[0] / 2
        shift = np.where(full, mean, 0)
        moments = Moments(shift, None, (mean - shift) + remainder)
    precision = np.result_type(dtype, storage.dtype) if algebra.true_single else double(dtype)
    with np.errstate(all="ignore"):
        scores = Centred(storage, moments).times(algebra.put(V.astype(precision, order="C")))
        if not math.isfinite(abs(scores.sum())):
            storage.require_finite(first)
    return algebra.cast(scores, dtype)


def update(result: Decomposition, rows: Any, rank: int | None) -> Decomposition:
    """Decompose the new rows, then merge the two decompositions.

    Each stands for its rows as ``[U, 1] @ [S Vᴴ; mean]``. With the left factors orthonormal, the
    SVD of the stacked right factors is the SVD of both. What any step leaves out is orthogonal to
    the U that it keeps, up to the residuals. So the squared errors add, and the residuals bound
    the cross term.
    """
    started = time.perf_counter()
    matrix, _ = _matched(result, rows)
    shape, centred = (result.shape[0] + matrix.shape[0], result.shape[1]), result.mean is not None
    if rank is not None:
        Options(rank).check_against(shape, False)
    if rank == "auto":  # type: ignore[comparison-overlap]
        raise InputError("update needs a whole number for rank, or none to keep the old one.")
    rank = result.rank if rank is None else int(rank)
    scale = to_host(result.scale)
    # Directions that are weak among the new rows may be strong among all, so keep spare ones.
    options = Options(
        min(2 * rank + 10, *matrix.shape),
        center=centred,
        scale=scale is not None,
        tol=result.info.tol,
    )
    parts = result, decompose(matrix.given, options, scale)
    dtype = np.result_type(dtype_of(result.U), single(matrix.dtype))

    mean = remainder = None
    offsets: list[Array | None] = [None, None]
    if centred:
        means: Any = ((to_host(p.mean).astype(double(dtype)), p._mean_remainder) for p in parts)
        (old, old_rest), (new, new_rest) = means
        step, share = (new - old) + (new_rest - old_rest), matrix.shape[0] / shape[0]
        mean = (old + (old_rest + share * step)).astype(dtype)
        remainder = (old - mean) + (old_rest + share * step)
        offsets = [
            weight * step / (1 if scale is None else scale) for weight in (-share, 1 - share)
        ]
    halves = [_Half(*pair) for pair in zip(parts, offsets, strict=True)]
    stacked = np.vstack([half.right for half in halves])
    if rank > len(stacked):
        raise InputError(
            f"rank={rank} is more than the old and new rows give. Use {len(stacked)} or less."
        )
    merged = decompose(stacked, Options(max(rank, 1), tol=MERGE_TOL)).truncate(rank)

    kept, dropped = math.hypot(*(part.frobenius_error for part in parts)), merged.frobenius_error
    coupling = math.hypot(
        *(p.frobenius_error if p._coupling is None else p._coupling for p in parts)
    )
    size = math.hypot(kept, dropped, *merged.s)
    leftover = math.hypot(kept, dropped, math.sqrt(2 * min(coupling, kept)) * math.sqrt(dropped))
    bound = max(leftover, math.hypot(result.info.error_bound or 0, dropped)) + 8 * eps(dtype) * size
    U = _stack(
        [
            half.left(P, dtype)
            for half, P in zip(halves, np.split(merged.U, [len(halves[0].right)]), strict=True)
        ]
    )
    seconds = time.perf_counter() - started
    info = Info("update", parts[1].info.passes, seconds, result.info.tol, GUARANTEE, bound)
    return Decomposition(
        U, merged.s.astype(np.finfo(dtype).dtype), merged.Vt.astype(dtype), mean, scale, None, info,
        _leftover=leftover, _coupling=coupling + (merged._coupling or 0),
        _mean_remainder=remainder, _columns=result._columns,
    )._beside(U)  # fmt: skip


class _Half:
    """One decomposition's rows, ``offset`` away from their own mean, as ``Q @ right``.

    Q is U with one more column: the part of a column of ones that U does not span.
    """

    def __init__(self, part: Decomposition, offset: Array | None) -> None:
        self._U, s = part.U[:, : part.rank], to_host(part.s).astype(float)
        self.right = s[:, None] * to_host(part.Vt[: part.rank])
        self._along, self._rest, root = np.zeros(len(s)), 0.0, math.sqrt(len(self._U))
        if offset is None:
            return
        # Centred vectors are orthogonal to the ones, unless their values are lost in rounding.
        if len(s) and (not is_lazy(self._U) or s[-1] <= 1e-3 * s[0]):
            self._along = np.asarray(to_host(self._U.sum(0))).conj() / root
        self.right = self.right + root * np.outer(self._along, offset)
        if len(s) < len(self._U):
            self._rest = math.sqrt(max(1 - float(np.linalg.norm(self._along)) ** 2, 0))
        if self._rest:
            self.right = np.vstack([self.right, root * self._rest * offset])

    def left(self, P: Array, dtype: DType) -> Any:
        """``Q @ P``."""
        U, ones = self._U, np.zeros(P.shape[1])
        if self._rest:
            last = P[-1] / self._rest
            P, ones = P[:-1] - np.outer(self._along, last), last / math.sqrt(len(U))
        if device := device_of(U):
            U = device.put(U, dtype)
        elif not is_lazy(U):
            purpose = f"U for {len(U):,} rows"
            _memory.require(3 * len(U) * P.shape[1] * dtype.itemsize, purpose, "Truncate first.")
        return U @ beside(P.astype(dtype), U) + beside(ones.astype(dtype), U)


def _stack(blocks: list[Any]) -> Any:
    """One above the other, where the first lives; lazy if either is."""
    if any(map(is_lazy, blocks)):
        return np.concatenate(list(map(to_host, blocks)))
    device = device_of(blocks[0])
    return (device.xp if device else np).vstack([beside(block, blocks[0]) for block in blocks])
