"""Matching new rows to a result's columns, and finding their scores."""

from __future__ import annotations

import math
import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import beside, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double, result_type, single
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.in_memory import SMALL, block_storage
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.split import Split
from eckart._engine.operators.storage import Storage
from eckart._engine.options import Options
from eckart._engine.solution import Solution
from eckart._engine.steps.read import Input
from eckart._io.arrays import as_numbers
from eckart._io.frames import is_frame
from eckart._io.inputs import with_names
from eckart._io.matching import in_column_order

if TYPE_CHECKING:
    from eckart._engine.sources.source import Source


def project(result: Solution, rows: Any, once: bool = False) -> Any:
    """The scores of ``rows``, where they live. ``once`` is as in `Options`."""
    if _is_small_array(rows, result):
        scores = _small_scores(result, rows)
        if np.isfinite(scores).all():  # if not, the long way names the entry at fault
            return scores
    matrix, is_vector = open_rows(result, rows, once)
    projection = _Projection.of(result, matrix.dtype)
    with matrix:
        if matrix.streamed or is_lazy(matrix.given):
            scores = _scores_by_blocks(projection, matrix.source(axis=0, width=result.rank))
        else:
            scores = beside(projection.scores(matrix.storage()), matrix.given)
    return scores[0] if is_vector else scores


def open_rows(result: Solution, rows: Any, once: bool = False) -> tuple[Input, bool]:
    """Open rows that have the result's columns. Also says whether they were one bare vector."""
    if isinstance(rows, str | os.PathLike):
        rows = with_names(rows)
    rows = in_column_order(rows, result._columns)
    # A group of arrays on a disk has `attrs`, and no shape until it is opened.
    is_array_like = hasattr(rows, "shape") or hasattr(rows, "attrs")
    if not is_array_like and not is_frame(rows):
        rows = as_numbers(rows)
    is_vector = not is_frame(rows) and len(getattr(rows, "shape", ())) == 1
    if is_vector:
        vector = rows if hasattr(rows, "reshape") else as_numbers(rows)
        rows = vector.reshape((1, -1))
    matrix = Input(rows, Options(rank=max(result.rank, 1), once=once))
    if matrix.shape[1] != result.shape[1]:
        raise InputError(
            f"The rows have {matrix.shape[1]} columns, but the decomposed matrix had "
            f"{result.shape[1]}. Give the same columns in the same order."
        )
    return matrix, is_vector


def _is_small_array(rows: Any, result: Solution) -> bool:
    """Whether setting up threads and a storage would cost more than the product."""
    if type(rows) is not np.ndarray or not isinstance(result.Vt, np.ndarray):
        return False
    fits_columns = rows.ndim in (1, 2) and rows.shape[-1] == result.Vt.shape[1]
    return fits_columns and rows.dtype.kind in "biuf" and 0 < rows.size <= SMALL


def _small_scores(result: Solution, rows: Array) -> Array:
    dtype = np.result_type(result.Vt.dtype, single(result_type(rows.dtype)))
    with np.errstate(all="ignore"):
        V = result.Vt[: result.rank].conj().T
        if result.scale is not None:
            V = V / result.scale[:, None]
        if result.mean is not None:
            rows = rows - result.mean
        scores: Array = rows @ V
        if result.mean is not None and result._mean_remainder is not None:
            scores -= result._mean_remainder @ V
        return scores.astype(dtype, copy=False)


@dataclass(frozen=True)
class _Projection:
    """All that scoring needs of a result, since it may be sent to a cluster's workers."""

    V: Array
    """The right vectors, divided by the columns' scale."""
    mean: Array | None
    mean_remainder: Array | None
    dtype: DType
    """Of the scores."""

    @classmethod
    def of(cls, result: Solution, rows_dtype: DType) -> _Projection:
        Vt = to_host(result.Vt[: result.rank])
        dtype = np.result_type(Vt.dtype, single(rows_dtype))
        V = Vt.conj().T.astype(double(dtype))
        if result.scale is not None:
            V /= to_host(result.scale)[:, None]
        return cls(V, to_host(result.mean), result._mean_remainder, dtype)

    def scores(self, storage: Storage, first_row: int = 0) -> Any:
        """``first_row`` is where the storage starts in the whole matrix, for error messages."""
        algebra = storage.algebra
        if self.V.shape[1] == 0:
            return algebra.empty(storage.shape[0], 0, self.dtype)
        if algebra.true_single:
            precision = np.result_type(self.dtype, storage.dtype)
        else:
            precision = double(self.dtype)
        V = algebra.put(self.V.astype(precision, order="C"))
        with np.errstate(all="ignore"):
            scores = Centred(storage, self._centring(storage)).times(V)
            if not math.isfinite(abs(scores.sum())):
                storage.require_finite(first_row)
        return algebra.cast(scores, self.dtype)

    def block_scores(self, team: Team, rows: slice, block: Any) -> Array:
        """The job that a source runs on each of its blocks."""
        storage = block_storage(block, wide=False, team=team)
        return np.asarray(self.scores(storage, rows.start))

    def _centring(self, storage: Storage) -> Moments:
        if self.mean is None or self.mean_remainder is None:
            return Moments()
        # Subtracting from the product would cancel where a column is mostly its mean, so means are
        # taken from the entries. A sparse column that is half zeros is safe, and stays sparse.
        shift = self.mean
        if isinstance(storage, Split):
            [nonzeros] = storage.column_sums([lambda values: (values != 0) * 1.0])
            mostly_full = nonzeros.real > storage.shape[0] / 2
            shift = np.where(mostly_full, self.mean, 0)
        return Moments(shift=shift, offset=(self.mean - shift) + self.mean_remainder)


def _scores_by_blocks(projection: _Projection, source: Source) -> Any:
    """Lazy scores for a cluster's matrix, and an array in memory for a disk's."""
    rows = source.shape[0]
    rank = projection.V.shape[1]
    lazy = source.lazy(projection.block_scores, rank, projection.dtype)
    if lazy is not None:
        return lazy
    size = rows * rank * projection.dtype.itemsize
    memory.require(size, "Holding the scores", "Project fewer rows at a time.")
    scores = np.empty((rows, rank), projection.dtype)
    for span, block_scores in source.each(projection.block_scores):
        scores[span] = block_scores
    return scores
