"""A table's measurements, and the gaps among them."""

from __future__ import annotations

from typing import Any

import numpy as np

from eckart._apps.tables.completion import Filler, learn
from eckart._apps.tables.roles import Roles
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io import cells
from eckart._io.dialect import Dialect
from eckart._io.table import Table, counted, listed, refuse_gap
from eckart._io.tabular import read_table


def read_measurements(source: Any, dialect: Dialect, roles: Roles) -> Table:
    """A table with at least one numeric column, none of them wholly missing."""
    table = read_table(source, dialect, roles)
    late = [name for name in roles.empty if name in table.labels and name not in roles.labels]
    if late := [name for name in late if cells.are_numbers(table.labels[name], dialect.missing)]:
        table = read_table(source, dialect, Roles(roles.labels, [*roles.use, *late]))
    if not table.names:
        raise InputError("No column holds numbers to analyse. Name one with --use.")
    for j in np.flatnonzero(np.isnan(table.values[:1]).any(axis=0)):
        if np.isnan(table.values[:, j]).all():
            raise InputError(f"Column {table.names[j]!r} has no number in it.")
    return table


def find_gaps(table: Table) -> Array | None:
    """Where cells are missing, if any are. Infinity is refused."""
    with np.errstate(all="ignore"):
        if np.isfinite(table.values.sum()):
            return None
    if (infinite := np.isinf(table.values)).any():
        refuse_gap(np.where(infinite, np.inf, 0), table.place)
    gaps = np.isnan(table.values)
    return gaps if gaps.any() else None


def fill_gaps(table: Table, gaps: Array) -> Filler:
    filler = learn(table.values, gaps)[0]
    table.values = filler.filled(table.values, gaps)
    table.notes.append(f"Filled {describe_gaps(table, gaps)}, from a low-rank fit to the rest.")
    if blank := int(gaps.all(axis=1).sum()):
        table.notes.append(f"Gave average values to {counted(blank, 'row')} with no number at all.")
    return filler


def describe_gaps(table: Table, gaps: Array) -> str:
    counts = gaps.sum(axis=0)
    worst = [table.names[i] for i in np.argsort(-counts, stable=True) if counts[i]]
    share = 100 * counts.sum() / gaps.size
    return f"{counted(counts.sum(), 'missing cell')} ({share:.2g}% of all) in {listed(worst)}"
