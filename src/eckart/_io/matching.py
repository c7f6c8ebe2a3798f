"""Putting the columns of new rows in the order of those that a result was made from."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._io.arrays import is_sparse
from eckart._io.frames import column_names, select_columns
from eckart._io.inputs import is_stored
from eckart._io.named import Named

BLOCK_BYTES = 32_000_000  # of a stored matrix, rearranged at a time
BY_POSITION = "Give the columns that were decomposed, or an array to match them by position."


def in_column_order(rows: Any, columns: list[str] | None) -> Any:
    """Select ``columns`` from a frame or a `Named` matrix. Without names, nothing is moved."""
    names = rows.column_names if isinstance(rows, Named) else column_names(rows)
    if names is None or columns is None:
        return rows
    texts = [str(name) for name in names]
    if texts == columns:
        return rows
    if not isinstance(rows, Named):
        return select_columns(rows, [names[place] for place in _places(columns, texts)])
    if only_count(columns) and not set(columns).issubset(texts):
        return rows
    selected = _take_columns(rows.matrix, _places(columns, texts))
    return replace(rows, matrix=selected, column_names=columns)


def only_count(names: list[str]) -> bool:
    """Whether these are the 0, 1, 2, ... that pandas gives to columns without names."""
    return all(name == str(place) for place, name in enumerate(names))


def _places(wanted: list[str], names: list[str]) -> list[int]:
    """Find each wanted name among ``names``, and refuse one that is absent or repeats."""
    place_of = {name: place for place, name in enumerate(names)}
    uses = Counter(names) | Counter(wanted)
    for name in wanted:
        if name not in place_of:
            raise InputError(f"The rows have no column {name!r}. {BY_POSITION}")
        if uses[name] > 1:
            raise InputError(
                f"{uses[name]} columns are named {name!r}. Rename all but one, "
                "or give an array to match them by position."
            )
    return [place_of[name] for name in wanted]


def _take_columns(matrix: Any, places: list[int]) -> Any:
    """Copy some columns: to a scratch file, if they are dense and too large to hold."""
    if is_stored(matrix):
        if matrix.axis is None and not memory.holds(matrix.nbytes, None):
            return _to_scratch(matrix, places)
        matrix = matrix.load()
    if is_sparse(matrix) and matrix.format != "csc":
        matrix = matrix.tocsr()
    return matrix[:, places]


def _to_scratch(stored: Any, places: list[int]) -> Any:
    from eckart._io.stored.dense import Sliced
    from eckart._io.stored.raw import RawFile

    copy = RawFile.scratch((0, len(places)), stored.dtype)
    spans, read = stored.blocks(0, BLOCK_BYTES, 0)
    for span in spans:
        copy.append(np.take(read(span), places, axis=1))
    return Sliced(copy, stored.name)
