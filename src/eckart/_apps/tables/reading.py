"""Reading a table's measurements, and finding and filling the gaps among them."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from eckart._apps.tables.filler import Filler, floors_of
from eckart._apps.tables.learning import learn
from eckart._apps.tables.roles import Roles
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables import numbers
from eckart._io.tables.account import counted
from eckart._io.tables.names import listed
from eckart._io.tables.table import Table, refuse_gap
from eckart._io.tabular import read_table, read_table_or_categories


def read_measurements(source: object, dialect: Dialect, roles: Roles) -> Table:
    """Read a table that has at least one numeric column, and none that is wholly missing."""
    table = read_columns(source, dialect, roles)
    require_numbers(table)
    return table


def read_columns(source: object, dialect: Dialect, roles: Roles) -> Table:
    """Read a table, with its columns sorted into numbers and labels."""
    dialect = replace(dialect, takes_labels=True)
    table = read_table_or_categories(source, dialect, roles)

    # Roles are decided on the first rows. A column whose numbers start later takes a second read.
    blank_at_first = [
        name for name in roles.empty if name in table.labels and name not in roles.labels
    ]
    late = [
        name for name in blank_at_first if numbers.are_numbers(table.labels[name], dialect.missing)
    ]
    if late:
        roles.use = [*roles.use, *late]
        table = read_table(source, dialect, roles)
    return table


def require_numbers(table: Table) -> None:
    """Refuse a table without numbers, or with a named column that should have some and has none."""
    starts_with_gap = np.isnan(table.values[:1]).any(axis=0)
    empty = [j for j in np.flatnonzero(starts_with_gap) if np.isnan(table.values[:, j]).all()]
    for column in empty:
        if table.heading[table.names[column]]:
            raise InputError(f"Column {table.names[column]!r} has no number in it.")
    if len(empty) == len(table.names):
        raise InputError("No column holds numbers to analyse. Name one with --use.")


def fill_limits(table: Table, *, transposed: bool = False) -> Array | None:
    """Give a value to each gap that was written as a limit, and flag those cells.

    Such a cell is missing because of its value, so the others cannot predict it. "<0.05" becomes
    0.025, as is usual in chemistry; "<LOD" half of its variable's least number; and ">100" 100.
    """
    if not table.limits:
        return None
    is_limited = np.zeros(table.values.shape, bool)
    table.values = table.values.copy(order="K")
    axis = 1 if transposed else 0
    least = np.broadcast_to(np.fmin.reduce(table.values, axis, keepdims=True), is_limited.shape)
    most = np.broadcast_to(np.fmax.reduce(table.values, axis, keepdims=True), is_limited.shape)
    for name, texts in table.limits.items():
        column = table.names.index(name)
        values = table.values[:, column]
        is_below = numbers.matches(texts, "^[<≤]")
        is_limit = ~numbers.is_blank(texts)
        bounds = numbers.parse(pc.utf8_ltrim(texts, "<>≤≥= "), table.decimal).values
        extremes = np.where(is_below, least[:, column], most[:, column])
        bounds = np.where(np.isnan(bounds), extremes, bounds)
        values[is_limit] = np.where(is_below & (bounds > 0), bounds / 2, bounds)[is_limit]
        is_limited[:, column] = is_limit
    cells = counted(int(is_limited.sum()), "cell")
    table.notes.append(
        f"Gave {cells} below a limit half of it, or above one the limit itself, in "
        f"{listed(list(table.limits))}."
    )
    table.limits = {}
    return is_limited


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


def fill_gaps(table: Table, gaps: Array, *, are_logarithms: bool = False) -> Filler:
    """Fill the table's gaps from a fit to its other cells, and return the fitted model."""
    filler = learn(table.values, gaps).filler
    if not are_logarithms:
        filler = replace(filler, floors=floors_of(table.values))
    table.values = filler.filled(table.values, gaps)
    table.notes.append(f"Filled {describe_gaps(table, gaps)}, from a low-rank fit to the rest.")
    blank_rows = int(gaps.all(axis=1).sum())
    if blank_rows:
        rows = counted(blank_rows, "row")
        table.notes.append(f"Gave average values to {rows} with no number at all.")
    return filler


def blanks_as_zero(table: Table, gaps: Array) -> None:
    """Read the gaps in a table of counts as zeros, if it has no other way of writing those."""
    if (table.values == 0).any():
        refuse_gap(table.values, table.place)
    table.notes.append(f"Read {describe_gaps(table, gaps)} as 0, which the table never writes.")
    table.values = np.where(gaps, 0, table.values)


def describe_gaps(table: Table, gaps: Array) -> str:
    """Say how many cells are missing and in which columns, those with the most first."""
    counts = gaps.sum(axis=0)
    most_first = np.argsort(-counts, stable=True)
    names = [table.names[column] for column in most_first if counts[column]]
    total = int(counts.sum())
    percent = 100 * total / gaps.size
    return f"{counted(total, 'missing cell')} ({percent:.2g}% of all) in {listed(names)}"
