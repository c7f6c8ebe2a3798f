"""New rows for a model: their columns matched by name, and coded as the model's own were."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from eckart._apps.tables import arranging
from eckart._apps.tables.categories import UNKNOWN, coded_as
from eckart._apps.tables.coding import Coding
from eckart._apps.tables.filler import Filler
from eckart._apps.tables.reading import (
    blanks_as_zero,
    describe_gaps,
    fill_limits,
    find_gaps,
    read_measurements,
)
from eckart._apps.tables.roles import Roles
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables.account import counted
from eckart._io.tables.columns import Found
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.table import Table
from eckart._io.tabular import read_table_or_categories


def read_for_model(source: object, dialect: Dialect, coding: Coding) -> Table:
    """Read a table whose numbers are the model's measurements, under the model's names."""
    matched: list[str] = []

    def flag_labels(found: Found) -> Array:
        matched.extend(_match(coding.variables, found.heading, is_bare=found.cells is None))
        return ~np.isin(list(found.heading), matched[: len(coding.measurements)])

    if coding.transposed:
        table = read_measurements(source, dialect, Roles())
        fill_limits(table, transposed=True)
        table = arranging.transposed(table)
        matched = _match(coding.variables, table.heading, is_bare=not table.labels)
        arranging.set_aside(table, set(table.names) - set(matched[: len(coding.measurements)]))
    else:
        table = read_table_or_categories(source, dialect, flag_labels)
        fill_limits(table)

    renamed = dict(zip(matched, coding.variables, strict=True))
    if matched != coding.variables:
        table.names = [renamed[name] for name in table.names]
        table.labels = {renamed.get(name, name): cells for name, cells in table.labels.items()}
        table.heading = {renamed.get(name, name): text for name, text in table.heading.items()}
    return table


def coded_rows(
    table: Table, coding: Coding, filler: Filler, centre: Array | None, missing_marks: Sequence[str]
) -> tuple[Any, Array | None]:
    """Return the matrix, and the cells that were filled. The table only gains notes."""
    table = replace(table)
    if table.names != coding.measurements:
        positions = {name: position for position, name in enumerate(table.names)}
        table.values = table.values[:, [positions[name] for name in coding.measurements]]
        table.names = coding.measurements
    table.values = coding.transformed(table.values, table.place)
    gaps = find_gaps(table)
    if gaps is not None and coding.kind == "ca":
        blanks_as_zero(table, gaps)
    elif gaps is not None:
        table.values = filler.filled(table.values, gaps)
        table.notes.append(f"Filled {describe_gaps(table, gaps)}, from the model.")

    codes = [
        coded_as(table.labels[name], each, missing_marks) for name, each in coding.levels.items()
    ]
    matrix = coding.matrix(table.values, codes, centre)
    start = len(coding.measurements)
    for (name, levels), own_codes in zip(coding.levels.items(), codes, strict=True):
        unknown = np.flatnonzero(own_codes == UNKNOWN)
        if len(unknown):
            assert centre is not None
            matrix = _with_average(matrix, unknown, start, centre[start : start + len(levels)])
            example = table.labels[name][int(unknown[0])].as_py()
            table.notes.append(
                f"Column {name!r:.60} has a category new to the model, such as {example!r:.40}, "
                f"in {counted(len(unknown), 'row')}. There it counts as average."
            )
        start += len(levels)
    return matrix, gaps


def _with_average(matrix: Any, rows: Array, start: int, shares: Array) -> Any:
    """Give rows every level of a variable, each in its share."""
    from scipy import sparse

    places = np.repeat(rows, len(shares)), np.tile(start + np.arange(len(shares)), len(rows))
    return matrix + sparse.csr_array((np.tile(shares, len(rows)), places), matrix.shape)


def _match(needed: list[str], heading: dict[str, str], *, is_bare: bool) -> list[str]:
    """Return what another table calls each of the needed columns."""
    has_same_names = all(name in heading for name in needed)
    is_unnamed = not any(heading.values()) or all(map(str.isdigit, needed))
    is_by_position = is_bare and is_unnamed and not has_same_names
    if is_by_position and len(heading) == len(needed):
        return list(heading)

    # A search for each would be slow in a wide table.
    matched = [
        name if name in heading else find_column(name, heading, "which the model needs")
        for name in needed
    ]
    if len(set(matched)) < len(matched):
        raise InputError(f"The model needs {listed(needed)}, spelled exactly so.")
    return matched
