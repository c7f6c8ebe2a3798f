"""Mending a table: the same rows, columns and labels, without its noise or without its gaps."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

import numpy as np

from eckart._apps.tables.completion import complete_gaps
from eckart._apps.tables.filler import floored, floors_of
from eckart._apps.tables.labels import in_file_order
from eckart._apps.tables.reading import (
    describe_gaps,
    fill_gaps,
    fill_limits,
    find_gaps,
    read_measurements,
)
from eckart._apps.tables.roles import Roles
from eckart._apps.tables.shrinkage import denoise
from eckart._base.files import PathLike
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._io.dialect import Dialect
from eckart._io.tables.table import Table
from eckart._io.write import Columns


class Mended(NamedTuple):
    """A table, the numbers that take the place of its own, and the fit that gave them."""

    table: Table
    values: Array
    fit: Decomposition
    gaps: Array | None = None
    """The cells that were filled, if no others have changed."""

    @property
    def notes(self) -> list[str]:
        """A sentence for each decision, from reading the table to mending it."""
        return self.table.notes

    def columns(self) -> Columns:
        """Give the labels and the new numbers, in the order of the table's file."""
        return in_file_order(self.table, self.values)


def read_for_mending(
    path: PathLike, dialect: Dialect, *, labels: Sequence[str], use: Sequence[str]
) -> Table:
    """Read a table. The columns in ``labels`` stay as they are, and those in ``use`` are mended."""
    return read_measurements(path, replace(dialect, every_row=True), Roles(labels, use))


def denoise_table(table: Table, *, sigma: float | None, center: bool) -> Mended:
    """Remove a table's noise. Its gaps are filled first, since shrinkage needs every cell."""
    fill_limits(table)
    gaps = find_gaps(table)
    if gaps is not None:
        fill_gaps(table, gaps)
    fit = denoise(table.values, sigma, center=center)
    if fit.rank == 0:
        table.notes.append("Nothing stands above the noise, so nothing of the pattern is left.")
    return Mended(table, fit.reconstruct(), fit)


def complete_table(table: Table, *, rank: int | Literal["auto"], center: bool) -> Mended:
    """Fill a table's gaps from a low-rank fit. The cells that it has keep their values."""
    changed = fill_limits(table)
    gaps = find_gaps(table)
    fit = complete_gaps(table.values, gaps, rank=rank, center=center)
    if changed is None:
        changed = np.zeros(table.values.shape, bool)
    if gaps is None:
        if not changed.any():
            table.notes.append("No cell is missing.")
        return Mended(table, table.values, fit, changed)
    table.notes.append(f"Filled {describe_gaps(table, gaps)}.")
    predictions = floored(fit.reconstruct(), floors_of(table.values))
    filled = np.where(gaps, predictions, table.values).astype(table.values.dtype, copy=False)
    return Mended(table, filled, fit, gaps | changed)
