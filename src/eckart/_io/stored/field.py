"""An array of two or more dimensions on a disk, seen as a matrix of its true values."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType
from eckart._io.entries import place_of
from eckart._io.stored.dense import Sliced
from eckart._io.stored.matrix import WHOLE


@dataclass(frozen=True)
class Unfolding:
    """One axis of ``array`` as rows, and the cells that the others span as columns, in C order."""

    array: Any
    row_axis: int
    dtype: DType
    decode: Callable[[Array], Array]
    """Turns stored numbers into true ones of ``dtype``, with NaN for a gap."""
    cells: Array | None = None
    """The cells that are columns, ascending. By default all are."""
    refuses_gaps: bool = False

    @property
    def shape(self) -> tuple[int, int]:
        rows = self.array.shape[self.row_axis]
        if self.cells is not None:
            return rows, len(self.cells)
        return rows, math.prod(self.array.shape[axis] for axis in self._cell_axes)

    @property
    def chunks(self) -> tuple[int, int] | None:
        """About how many rows and columns are stored together."""
        chunks = self.array.chunks
        if chunks is None:
            return None
        axis, stride = self._cut()
        return chunks[self.row_axis], min(chunks[axis] * stride, self.shape[1])

    @property
    def _cell_axes(self) -> list[int]:
        return [axis for axis in range(len(self.array.shape)) if axis != self.row_axis]

    def _cut(self) -> tuple[int, int]:
        """Find the axis along which a run of cells is cut out, and the cells in one step of it."""
        axes = self._cell_axes
        while len(axes) > 1 and self.array.shape[axes[0]] == 1:
            del axes[0]
        return axes[0], math.prod(self.array.shape[axis] for axis in axes[1:])

    def __getitem__(self, index: tuple[slice, slice]) -> Array:
        rows = range(self.shape[0])[index[0]]
        columns = range(self.shape[1])[index[1]]
        if not rows or not columns:
            return np.empty((len(rows), len(columns)), self.dtype)
        cells = columns if self.cells is None else self.cells[index[1]]

        axis, stride = self._cut()
        first_step = int(cells[0]) // stride
        slab = [WHOLE] * len(self.array.shape)
        slab[self.row_axis] = slice(rows.start, rows.stop)
        slab[axis] = slice(first_step, int(cells[-1]) // stride + 1)
        block = np.moveaxis(self.array[tuple(slab)], self.row_axis, 0).reshape(len(rows), -1)

        skipped = first_step * stride
        if isinstance(cells, range):
            block = block[:, cells.start - skipped : cells.stop - skipped]
        else:
            block = block.take(cells - skipped, axis=1)
        values = self.decode(block)
        if self.refuses_gaps:
            _refuse_gap(values, top=rows.start, left=columns.start)
        return values


class Field(Sliced):
    """A matrix in which the file may mark entries as missing. They are read as NaN."""

    def __init__(self, unfolding: Unfolding, name: str) -> None:
        super().__init__(unfolding, name)
        self.unfolding = unfolding

    def _refusing_gaps(self) -> Field:
        return Field(replace(self.unfolding, refuses_gaps=True), self.name)

    def observed_columns(self, block_bytes: int) -> Array:
        """Flag the columns that have a value in some row. It reads no further than it must."""
        observed: Array = ~np.isnan(self.read(0, slice(0, 1))[0])
        if observed.all():
            return observed
        spans, read = self.blocks(0, block_bytes, 0)
        for span in spans:
            observed |= ~np.isnan(read(span)).all(axis=0)
            if observed.all():
                break
        return observed


def _refuse_gap(values: Array, top: int, left: int) -> None:
    gaps = np.isnan(values)
    if gaps.any():
        row, column = np.unravel_index(gaps.argmax(), gaps.shape)
        raise InputError(
            f"The file marks the entry at {place_of((top + row, left + column))} (counting from 0) "
            "as missing, by a fill value, a valid range or NaN. Use complete or reduce, which "
            "fill gaps."
        )
