"""Folding new rows into a decomposition, without the old ones."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import beside, device_of, dtype_of, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.types import Array, DType, Spread, double, eps, single
from eckart._engine.decomposition import Decomposition, Info
from eckart._engine.options import Options
from eckart._engine.project import matched
from eckart._engine.read import Input
from eckart._engine.svd import decompose

MERGE_TOL = 1e-8
GUARANTEE = (
    "No value exceeds the true one. The approximation of all rows, and so each value, is within "
    "info.error_bound of the truth."
)


def update(result: Decomposition, rows: Any, rank: int | None) -> Decomposition:
    matrix, _ = matched(result, rows)
    if rank is not None:
        Options(rank).check_against((result.shape[0] + matrix.shape[0], result.shape[1]), False)
    if rank == "auto":  # type: ignore[comparison-overlap]
        raise InputError("update needs a whole number for rank, or none to keep the old one.")
    return fold_in(result, matrix, result.rank if rank is None else int(rank), keeps_left=True)


def fold_in(result: Decomposition, matrix: Input, rank: int, keeps_left: bool) -> Decomposition:
    """Decompose the new rows, then merge the two decompositions.

    Each stands for its rows as ``[U, 1] @ [S Vᴴ; mean]``. With the left factors orthonormal, the
    SVD of the stacked right factors is the SVD of both. What any step leaves out is orthogonal to
    the U that it keeps, up to the residuals. So the squared errors add, and the residuals bound
    the cross term.
    """
    started = time.perf_counter()
    shape, centred = (result.shape[0] + matrix.shape[0], result.shape[1]), result.mean is not None
    scale = to_host(result.scale)
    # Directions that are weak among the new rows may be strong among all, so keep spare ones.
    options = Options(
        min(2 * rank + 10, *matrix.shape),
        center=centred,
        scale=scale is not None,
        tol=result.info.tol,
        spread=result._spread is not None,
    )
    parts = result, decompose(matrix.given, options, scale)
    dtype = np.result_type(dtype_of(result.U), single(matrix.dtype))

    mean, remainder, offsets = _joint_mean(parts, dtype) if centred else (None, None, [None, None])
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
    U = np.empty((shape[0], 0), dtype)
    if keeps_left:
        blocks = np.split(merged.U, [len(halves[0].right)])
        U = _stack([half.left(P, dtype) for half, P in zip(halves, blocks, strict=True)])
    seconds = time.perf_counter() - started
    info = Info("update", parts[1].info.passes, seconds, result.info.tol, GUARANTEE, bound)
    return Decomposition(
        U, merged.s.astype(np.finfo(dtype).dtype), merged.Vt.astype(dtype), mean, scale, None, info,
        _leftover=leftover, _coupling=coupling + (merged._coupling or 0),
        _mean_remainder=remainder, _columns=result._columns, _spread=_joint_spread(*parts),
    )._beside(U)  # fmt: skip


def _joint_mean(parts: Sequence[Decomposition], dtype: DType) -> tuple[Any, Any, list[Any]]:
    """The mean of all rows, what rounding took from it, and each part's scaled step from it."""
    means: Any = ((to_host(p.mean).astype(double(dtype)), p._mean_remainder) for p in parts)
    (old, old_rest), (new, new_rest) = means
    step = (new - old) + (new_rest - old_rest)
    share = parts[1].shape[0] / sum(part.shape[0] for part in parts)
    mean = (old + (old_rest + share * step)).astype(dtype)
    remainder = (old - mean) + (old_rest + share * step)
    if parts[0].scale is not None:
        step = step / to_host(parts[0].scale)
    return mean, remainder, [-share * step, (1 - share) * step]


def _joint_spread(old: Decomposition, new: Decomposition) -> Spread | None:
    if old._spread is None or new._spread is None:
        return None
    step, share = new._spread.mean - old._spread.mean, new.shape[0] / (old.shape[0] + new.shape[0])
    between = math.sqrt(old.shape[0] * share) * math.hypot(*abs(step).tolist())
    distance = math.hypot(old._spread.distance, new._spread.distance, between)
    return Spread(old._spread.mean + share * step, distance)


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
        if self._U.shape[1] and (not is_lazy(self._U) or s[-1] <= 1e-3 * s[0]):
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
            memory.require(3 * len(U) * P.shape[1] * dtype.itemsize, purpose, "Truncate first.")
        return U @ beside(P.astype(dtype), U) + beside(ones.astype(dtype), U)


def _stack(blocks: list[Any]) -> Any:
    """One above the other, where the first lives; lazy if either is."""
    if any(map(is_lazy, blocks)):
        return np.concatenate(list(map(to_host, blocks)))
    device = device_of(blocks[0])
    return (device.xp if device else np).vstack([beside(block, blocks[0]) for block in blocks])
