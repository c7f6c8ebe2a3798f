"""The first pass over a source: its moments, and with them its Gram matrix if that is wanted.

The final means are not known until the pass ends. So each block of rows is centred on its own,
and the distances between the blocks' means are added as they are merged. Blocks of columns, which
a wide matrix is cut into, are simpler: each holds its columns whole.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import cut
from eckart._base.threads import Team
from eckart._base.types import Array, DType, double
from eckart._engine.operators.centred import Centred
from eckart._engine.operators.columns import Columns, measure_columns
from eckart._engine.operators.in_memory import block_storage
from eckart._engine.operators.moments import Moments, Preparation, from_columns
from eckart._engine.operators.storage import Storage
from eckart._engine.sources.source import Source
from eckart._io.arrays import require_finite

STRIP_ROWS = 64  # of a Gram matrix that are updated at a time, so that no second one is needed


@dataclass
class _Found:
    """What is known of a block, or of several that have been merged."""

    columns: list[Columns]
    """One in all for blocks of rows; one each for blocks of columns."""
    gram: Array | None
    """In the matrix's own units, or None where those are out of range. For blocks of rows it is
    about their mean and unscaled; blocks of columns are prepared as was asked."""


def survey(source: Source, wanted: Preparation, gram: DType | None) -> tuple[Moments, Array | None]:
    """Measure a source in one pass. Returns its moments and, if it could be formed, ``TᴴT``.

    ``gram`` is the precision to form that in, or None not to. It is returned in double.
    """
    wide = source.axis == 1
    mild = wanted.mild_mean(dense=not source.sparse)
    precision = gram if wanted.divisors is None else None
    job = partial(_survey_block, wide=wide, wanted=wanted, mild=mild, precision=precision)
    found = source.fold(job, _merge_side_by_side if wide else _merge_stacked)

    with np.errstate(all="ignore"):
        columns = Columns.beside(found.columns) if wide else found.columns[0].shifted(mild)
        moments = from_columns(columns, source.dtype, wanted)
    moments.passes = 1  # however often a block was read once it was in memory

    if found.gram is None:
        return moments, None
    if wide:
        found.gram /= moments.unit**2
        return moments, found.gram
    if not wanted.center:  # put the means back
        _add_outer(found.gram, columns.shift + columns.rest, weight=columns.rows)
    if moments.weight is not None:
        _scale_both_sides(found.gram, moments.weight)
    return moments, found.gram


def _survey_block(
    team: Team,
    span: slice,
    A: Any,
    *,
    wide: bool,
    wanted: Preparation,
    mild: float,
    precision: DType | None,
) -> _Found:
    """Measure one block's columns, and form its Gram matrix if a precision is given."""
    storage = block_storage(A, wide=wide, team=team)
    try:
        with np.errstate(all="ignore"):
            columns = measure_columns(storage, mild)
    except InputError:
        # Name a bad entry by its place in the whole matrix, and not in the block.
        origin = (0, span.start) if wide else (span.start, 0)
        require_finite(A, origin)
        raise
    out_of_range = (columns.size != 1).any()
    if precision is None or out_of_range:
        return _Found([columns], gram=None)
    return _Found([columns], gram=_block_gram(storage, columns, wanted, precision))


def _block_gram(storage: Storage, columns: Columns, wanted: Preparation, precision: DType) -> Array:
    """Form one block's Gram matrix, as ``_Found.gram`` describes it."""
    if not storage.wide:
        wanted = wanted._replace(center=True)
    with np.errstate(all="ignore"):
        moments = from_columns(columns, double(precision), wanted)
    gram = Centred(storage, moments).gram(precision).astype(double(precision))
    if moments.unit != 1:
        gram *= moments.unit**2
    if moments.scale is not None and not storage.wide:
        # Undo the block's own scaling, which only kept small columns from underflowing.
        _scale_both_sides(gram, moments.scale)
    return gram


def _merge_side_by_side(left: _Found, right: _Found) -> _Found:
    """Merge two blocks of columns, overwriting the first."""
    return _Found(left.columns + right.columns, _add_grams(left.gram, right.gram))


def _merge_stacked(upper: _Found, lower: _Found) -> _Found:
    """Merge two blocks of rows about their joint mean, overwriting the first."""
    top = upper.columns[0]
    bottom = lower.columns[0]
    gram = _add_grams(upper.gram, lower.gram)
    if gram is not None:
        weight = top.rows * bottom.rows / (top.rows + bottom.rows)
        _add_outer(gram, top.step_to(bottom), weight)
    with np.errstate(all="ignore"):
        return _Found([top.above(bottom)], gram)


def _add_grams(total: Array | None, other: Array | None) -> Array | None:
    """Add one Gram matrix to another, in place. If either is missing, so is their sum."""
    if total is None or other is None:
        return None
    total += other
    return total


def _add_outer(gram: Array, row: Array, weight: float) -> None:
    """Compute ``gram += weight * rowᴴ @ row``."""
    for strip in cut(len(row), STRIP_ROWS):
        column = weight * row[strip, None].conj()
        gram[strip] += column * row


def _scale_both_sides(gram: Array, factors: Array) -> None:
    """Change a Gram matrix, in place, as multiplying the matrix's columns by these would."""
    gram *= factors
    gram *= factors[:, None]
