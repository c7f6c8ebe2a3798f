"""Reading a table's measurements, and finding and filling the gaps among them."""

from dataclasses import replace

import numpy as np

from eckart._apps.tables.filler import Filler
from eckart._apps.tables.learning import learn
from eckart._apps.tables.roles import Roles
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables import numbers
from eckart._io.tables.account import counted
from eckart._io.tables.names import listed
from eckart._io.tables.table import Table, refuse_gap
from eckart._io.tabular import read_table


def read_measurements(source: object, dialect: Dialect, roles: Roles) -> Table:
    """Read a table that has at least one numeric column, and none that is wholly missing."""
    dialect = replace(dialect, takes_labels=True)
    table = read_table(source, dialect, roles)

    # Roles are decided on the first rows. A column whose numbers start later takes a second read.
    blank_at_first = [
        name for name in roles.empty if name in table.labels and name not in roles.labels
    ]
    late = [
        name for name in blank_at_first if numbers.are_numbers(table.labels[name], dialect.missing)
    ]
    if late:
        table = read_table(source, dialect, Roles(labels=roles.labels, use=[*roles.use, *late]))

    if not table.names:
        raise InputError("No column holds numbers to analyse. Name one with --use.")
    starts_with_gap = np.isnan(table.values[:1]).any(axis=0)
    for column in np.flatnonzero(starts_with_gap):
        if np.isnan(table.values[:, column]).all():
            raise InputError(f"Column {table.names[column]!r} has no number in it.")
    return table


def find_gaps(table: Table) -> Array | None:
    """Flag the missing cells, or return None if there are none. An infinite cell is refused."""
    # A finite sum clears the whole table in one pass, with no array of flags.
    with np.errstate(all="ignore"):
        if np.isfinite(table.values.sum()):
            return None
    infinite = np.isinf(table.values)
    if infinite.any():
        refuse_gap(np.where(infinite, np.inf, 0), table.place)
    gaps = np.isnan(table.values)
    return gaps if gaps.any() else None


def fill_gaps(table: Table, gaps: Array) -> Filler:
    """Fill the table's gaps from a fit to its other cells, and return the fitted model."""
    filler = learn(table.values, gaps).filler
    table.values = filler.filled(table.values, gaps)
    table.notes.append(f"Filled {describe_gaps(table, gaps)}, from a low-rank fit to the rest.")
    blank_rows = int(gaps.all(axis=1).sum())
    if blank_rows:
        rows = counted(blank_rows, "row")
        table.notes.append(f"Gave average values to {rows} with no number at all.")
    return filler


def describe_gaps(table: Table, gaps: Array) -> str:
    """Say how many cells are missing and in which columns, those with the most first."""
    counts = gaps.sum(axis=0)
    most_first = np.argsort(-counts, stable=True)
    names = [table.names[column] for column in most_first if counts[column]]
    total = int(counts.sum())
    percent = 100 * total / gaps.size
    return f"{counted(total, 'missing cell')} ({percent:.2g}% of all) in {listed(names)}"
