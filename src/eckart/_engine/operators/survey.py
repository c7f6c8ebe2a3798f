"""The first pass over a source: its moments, and with them its Gram matrix if that is wanted.

The final means are not known until the pass ends. So each block is centred on its own, and the
distances between the blocks' means are added as they are merged.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double
from eckart._engine.operators.adapt import block_storage
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.columns import Columns, measure_columns
from eckart._engine.operators.moments import Moments, Preparation, from_columns
from eckart._engine.sources.source import Source
from eckart._io.arrays import require_finite


@dataclass
class _Found:
    columns: list[Columns]
    """One for blocks of rows; for blocks of columns, each block's."""
    gram: Array | None
    """In the matrix's own units, or None where those are out of range. For blocks of rows it is
    about their mean and unscaled; blocks of columns are prepared as was asked."""


def survey(source: Source, wanted: Preparation, gram: DType | None) -> tuple[Moments, Array | None]:
    """``gram`` is the precision to form the Gram matrix in; it is returned in double."""
    wide, mild = bool(source.axis), wanted.mild_mean(not source.sparse)
    gram = gram if wanted.divisors is None else None
    job = partial(_look, wide, wanted, mild, gram)
    found = source.fold(job, _side_by_side if wide else _stacked)
    with np.errstate(all="ignore"):
        columns = Columns.beside(found.columns) if wide else found.columns[0].shifted(mild)
        moments = from_columns(columns, source.dtype, wanted)
    moments.passes, matrix = 1, found.gram
    if matrix is not None and wide:
        matrix /= moments.unit**2
    elif matrix is not None:
        if not wanted.center:
            _add_outer(matrix, columns.shift + columns.rest, columns.rows)
        if moments.weight is not None:
            matrix *= moments.weight
            matrix *= moments.weight[:, None]
    return moments, matrix


def _look(
    wide: bool,
    wanted: Preparation,
    mild: float,
    dtype: DType | None,
    team: Team,
    span: slice,
    A: Any,
) -> _Found:
    storage = block_storage(A, wide, team)
    with np.errstate(all="ignore"):
        try:
            columns = measure_columns(storage, mild)
        except InputError:
            require_finite(A, (0, span.start) if wide else (span.start, 0))
            raise
        if dtype is None or (columns.size != 1).any():
            return _Found([columns], None)
        own = from_columns(
            columns, double(dtype), wanted._replace(center=wanted.center or not wide)
        )
    gram = Centred(storage, own).gram(dtype).astype(double(dtype))
    if own.unit != 1:
        gram *= own.unit**2
    if own.scale is not None and not wide:  # scaling only kept small columns from underflowing
        gram *= own.scale
        gram *= own.scale[:, None]
    return _Found([columns], gram)


def _add_outer(gram: Array, row: Array, weight: float) -> None:
    for first in range(0, len(row), 64):  # in strips, so that no second matrix is needed
        gram[first : first + 64] += (weight * row[first : first + 64, None].conj()) * row


def _side_by_side(first: _Found, second: _Found) -> _Found:
    first.columns += second.columns
    if first.gram is None or second.gram is None:
        first.gram = None
    else:
        first.gram += second.gram
    return first


def _stacked(first: _Found, second: _Found) -> _Found:
    top, bottom = _side_by_side(first, second).columns
    if first.gram is not None:
        _add_outer(
            first.gram, top.step_to(bottom), top.rows * bottom.rows / (top.rows + bottom.rows)
        )
    with np.errstate(all="ignore"):
        first.columns = [top.above(bottom)]
    return first
