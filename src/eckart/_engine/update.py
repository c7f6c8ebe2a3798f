"""Folding new rows into a result, without the old ones.

The new rows are decomposed, and the two results are merged. Each stands for its rows as
``[U, 1] @ [S Vᴴ; mean]``. With the left factors orthonormal, the SVD of the stacked right factors
is the SVD of both.
"""

from __future__ import annotations

import math
import time
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from eckart._base import memory
from eckart._base.devices import beside, device_of, dtype_of, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.origins import Origins
from eckart._base.types import Array, DType, Spread, double, eps, single
from eckart._engine.options import Options
from eckart._engine.project import open_rows
from eckart._engine.solution import Info, RowNames, Solution
from eckart._engine.steps.adapt import adapt
from eckart._engine.steps.check import check
from eckart._engine.steps.plan import plan
from eckart._engine.steps.read import Input, read
from eckart._engine.steps.solve import solve
from eckart._engine.steps.wrap import wrap

MERGE_TOL = 1e-8
WEAK_VALUE = 1e-3  # of the largest: a vector below this may lean towards the ones, by rounding
GUARANTEE = (
    "No value exceeds the true one. The approximation of all rows, and so each value, is within "
    "info.error_bound of the truth."
)


def update[Result: Solution](old: Result, rows: Any, rank: int | None) -> Result:
    """Check the user's rows and rank, and fold the rows in."""
    matrix, _ = open_rows(old, rows)
    options = Options(rank=rank)
    options.check_against((old.shape[0] + matrix.shape[0], old.shape[1]))
    if options.rank == "auto":
        raise InputError("update needs a whole number for rank, or none to keep the old one.")
    return fold_in(old, matrix, options.rank or old.rank, keeps_left=True)


def with_spare_components(rank: int) -> int:
    """Directions that are weak among some rows may be strong among all, so more are carried."""
    return 2 * rank + 10


def fold_in[Result: Solution](old: Result, matrix: Input, rank: int, keeps_left: bool) -> Result:
    """The result for the old rows with ``matrix`` below them."""
    started = time.perf_counter()
    scale = to_host(old.scale)
    options = Options(
        rank=min(with_spare_components(rank), *matrix.shape),
        center=old.mean is not None,
        scale=scale is not None,
        divisors=scale,
        tol=old.info.tol,
        spread=old._spread is not None,
    )
    new = _solution(matrix.given, options)
    dtype = np.result_type(dtype_of(old.U), single(matrix.dtype))

    means = _joint_mean(old, new, dtype)
    top = _Half(old, means.old_offset)
    bottom = _Half(new, means.new_offset)
    stacked = np.vstack([top.right, bottom.right])
    if rank > len(stacked):
        raise InputError(
            f"rank={rank} is more than the old and new rows give. Use {len(stacked)} or less."
        )
    merged = _solution(stacked, Options(rank=max(rank, 1), tol=MERGE_TOL))

    if keeps_left:
        top_mix, bottom_mix = np.split(merged.U[:, :rank], [len(top.right)])
        U = _stack(top.left(top_mix, dtype), bottom.left(bottom_mix, dtype))
    else:
        U = np.empty((old.shape[0] + new.shape[0], 0), dtype)
    errors = _errors(old, new, merged, rank, dtype)
    seconds = time.perf_counter() - started
    result = replace(
        old,
        U=U,
        s=merged.s[:rank].astype(np.finfo(dtype).dtype),
        Vt=merged.Vt[:rank].astype(dtype),
        mean=means.mean,
        scale=scale,
        residuals=None,
        info=Info("update", new.info.passes, seconds, old.info.tol, GUARANTEE, errors.bound),
        _leftover=errors.leftover,
        _coupling=errors.coupling,
        _mean_remainder=means.remainder,
        _explained=None,
        _spread=_joint_spread(old, new),
        _origins=Origins([*old._origins, *matrix.named.origins]),
        _rows=_joint_row_names(old, matrix) if keeps_left else (),
        _notes=tuple(dict.fromkeys([*old.notes, *matrix.named.notes])),
    )
    return result._beside(U)


def _solution(A: Any, options: Options) -> Solution:
    """The best factors that the engine finds. The error bound covers their residuals."""
    with read(A, options) as matrix:
        problem, solvers = plan(matrix, adapt(matrix))
        checked = check(problem, solve(problem, solvers))
        return wrap(Solution, matrix, problem, checked)


class _Errors(NamedTuple):
    leftover: float
    coupling: float
    bound: float


def _errors(old: Solution, new: Solution, merged: Solution, rank: int, dtype: DType) -> _Errors:
    """Add up what the three decompositions left out.

    What any of them leaves out is orthogonal to the U that it keeps, up to the residuals. So the
    squared errors add, and the residuals bound the cross term.
    """
    before_merging = math.hypot(old.frobenius_error, new.frobenius_error)
    in_merging = math.hypot(merged.frobenius_error, *merged.s[rank:])
    coupling = math.hypot(_coupling(old), _coupling(new))
    cross_term = math.sqrt(2 * min(coupling, before_merging)) * math.sqrt(in_merging)
    leftover = math.hypot(before_merging, in_merging, cross_term)

    norm = math.hypot(before_merging, in_merging, *merged.s[:rank])
    inherited = math.hypot(old.info.error_bound or 0, in_merging)
    bound = max(leftover, inherited) + 8 * eps(dtype) * norm
    return _Errors(leftover, coupling + _coupling(merged), bound)


def _coupling(part: Solution) -> float:
    """Where it was not measured, all of the error may lie along U."""
    return part.frobenius_error if part._coupling is None else part._coupling


class _Means(NamedTuple):
    """All None for rows that are not centred."""

    mean: Array | None = None
    remainder: Array | None = None
    """What rounding took from the mean."""
    old_offset: Array | None = None
    """The scaled step from the mean of all rows to that of the old ones."""
    new_offset: Array | None = None


def _joint_mean(old: Solution, new: Solution, dtype: DType) -> _Means:
    if old.mean is None:
        return _Means()
    assert old._mean_remainder is not None
    assert new._mean_remainder is not None
    old_mean = to_host(old.mean).astype(double(dtype))
    new_mean = to_host(new.mean).astype(double(dtype))
    # Large terms are paired first, so that the remainders are not rounded away.
    step = (new_mean - old_mean) + (new._mean_remainder - old._mean_remainder)
    share = _share_of_new_rows(old, new)
    correction = old._mean_remainder + share * step
    mean = (old_mean + correction).astype(dtype)
    remainder = (old_mean - mean) + correction
    if old.scale is not None:
        step = step / to_host(old.scale)
    return _Means(mean, remainder, old_offset=-share * step, new_offset=(1 - share) * step)


def _joint_spread(old: Solution, new: Solution) -> Spread | None:
    if old._spread is None or new._spread is None:
        return None
    step = new._spread.mean - old._spread.mean
    share = _share_of_new_rows(old, new)
    between = math.sqrt(old.shape[0] * share) * math.hypot(*abs(step).tolist())
    distance = math.hypot(old._spread.distance, new._spread.distance, between)
    return Spread(old._spread.mean + share * step, distance)


def _joint_row_names(old: Solution, new: Input) -> tuple[RowNames, ...]:
    names = new.named.row_names
    if names is None and not old._rows:
        return ()
    above = old._rows or ((None, old.shape[0]),)
    return (*above, (names, new.shape[0]))


def _share_of_new_rows(old: Solution, new: Solution) -> float:
    return new.shape[0] / (old.shape[0] + new.shape[0])


class _Half:
    """One result's rows, ``offset`` away from their own mean, as ``Q @ right``.

    Q is U with one more column: the part of a unit vector of ones that U does not span.
    """

    def __init__(self, part: Solution, offset: Array | None) -> None:
        s = to_host(part.s).astype(float)
        self._U = part.U[:, : part.rank]
        self.right = s[:, None] * to_host(part.Vt[: part.rank])
        self._ones_along = np.zeros(len(s))
        """The coefficients of that unit vector along U."""
        self._ones_outside = 0.0
        """The length of the rest of it."""
        if offset is not None:
            self._add_offset(offset, s)

    def _add_offset(self, offset: Array, s: Array) -> None:
        rows, columns = self._U.shape
        ones_length = math.sqrt(rows)
        # Centred vectors are orthogonal to the ones, unless their values are lost in rounding.
        # Summing a lazy U takes a pass, so that is done only where it could matter.
        if columns and (not is_lazy(self._U) or s[-1] <= WEAK_VALUE * s[0]):
            sums = np.asarray(to_host(self._U.sum(0)))
            self._ones_along = sums.conj() / ones_length
        self.right = self.right + ones_length * np.outer(self._ones_along, offset)
        if len(s) < rows:
            inside = float(np.linalg.norm(self._ones_along))
            self._ones_outside = math.sqrt(max(1 - inside**2, 0))
        if self._ones_outside:
            self.right = np.vstack([self.right, ones_length * self._ones_outside * offset])

    def left(self, mix: Array, dtype: DType) -> Any:
        """``Q @ mix``, as a product with U plus a constant in each column."""
        U = self._U
        rows = len(U)
        constants = np.zeros(mix.shape[1])
        if self._ones_outside:
            of_ones = mix[-1] / self._ones_outside
            mix = mix[:-1] - np.outer(self._ones_along, of_ones)
            constants = of_ones / math.sqrt(rows)
        device = device_of(U)
        if device is not None:
            U = device.put(U, dtype)
        elif not is_lazy(U):
            size = 3 * rows * mix.shape[1] * dtype.itemsize  # the product, the sum and the stack
            memory.require(size, f"U for {rows:,} rows", "Truncate first.")
        return U @ beside(mix.astype(dtype), U) + beside(constants.astype(dtype), U)


def _stack(top: Any, bottom: Any) -> Any:
    """One above the other, where the first lives; lazy if either is."""
    if is_lazy(top) or is_lazy(bottom):
        return np.concatenate([to_host(top), to_host(bottom)])
    device = device_of(top)
    library = np if device is None else device.xp
    return library.vstack([top, beside(bottom, top)])
