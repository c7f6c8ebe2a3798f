"""Matching rows to a decomposition's columns, and projecting them."""

from __future__ import annotations

import math
import os
from functools import partial
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.devices import beside, is_lazy, to_host
from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double, result_type, single
from eckart._engine.decomposition import Decomposition
from eckart._engine.operators.adapt import SMALL, block_storage
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.moments import Moments
from eckart._engine.operators.split import Split
from eckart._engine.operators.storage import Storage
from eckart._engine.options import Options
from eckart._engine.read import Input
from eckart._engine.sources.source import Job, Source
from eckart._io.arrays import as_numbers, column_names


def matched(result: Decomposition, rows: Any, once: bool = False) -> tuple[Input, bool]:
    """The rows with the result's columns, and whether they are one row given as a vector."""
    rows = _in_column_order(rows, result._columns)
    if not hasattr(rows, "shape") and not isinstance(rows, str | os.PathLike):
        rows = rows if hasattr(rows, "attrs") else as_numbers(rows)
    if vector := len(getattr(rows, "shape", ())) == 1:
        rows = (rows if hasattr(rows, "reshape") else as_numbers(rows)).reshape((1, -1))
    matrix = Input(rows, Options(max(result.rank, 1), once=once))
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


def project(result: Decomposition, rows: Any, once: bool = False) -> Any:
    if (scores := _few_scores(result, rows)) is not None:
        return scores
    matrix, vector = matched(result, rows, once)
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


def _few_scores(result: Decomposition, rows: Any) -> Array | None:
    """For a small array, setting up threads and storage would cost more than the product."""
    Vt = result.Vt
    plain = type(rows) is np.ndarray and isinstance(Vt, np.ndarray) and rows.dtype.kind in "biuf"
    if not plain or not 0 < rows.size <= SMALL or rows.shape[-1:] != Vt.shape[1:] or rows.ndim > 2:
        return None
    dtype = np.result_type(Vt.dtype, single(result_type(rows.dtype)))
    with np.errstate(all="ignore"):
        V = Vt[: result.rank].conj().T
        V = V if result.scale is None else V / result.scale[:, None]
        if result.mean is None:
            scores: Array = rows @ V
        else:
            scores = (rows - result.mean) @ V
            if result._mean_remainder is not None:
                scores -= result._mean_remainder @ V
        scores = scores.astype(dtype, copy=False)
        return scores if math.isfinite(abs(scores.sum())) else None


def _by_blocks(source: Source, job: Job[Array], rank: int, dtype: DType) -> Any:
    if (lazy := source.lazy(job, rank, dtype)) is not None:
        return lazy
    size = source.shape[0] * rank * dtype.itemsize
    memory.require(size, "Holding the scores", "Project fewer rows at a time.")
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
