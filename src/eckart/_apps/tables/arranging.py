"""Rearranging a table: turning it over, adding a sample sheet, and setting columns aside."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._apps.tables.labels import naming_column
from eckart._base.errors import InputError
from eckart._io.arrow import to_arrow, to_numpy
from eckart._io.dialect import Dialect
from eckart._io.tables import numbers
from eckart._io.tables.account import counted
from eckart._io.tables.columns import all_as_labels
from eckart._io.tables.names import listed, unique_names
from eckart._io.tables.table import Table
from eckart._io.tabular import read_table

MAX_KEYS = 20  # columns of each table that are tried as the one that names the samples
KEY_ROWS = 2000  # by which they are judged


def transposed(table: Table) -> Table:
    """Turn a table whose samples are its columns. Its best label names the new columns."""
    label = naming_column(table, None) or next(iter(table.labels), None)
    texts = [""] * len(table.values) if label is None else table.labels[label].to_pylist()
    heading = unique_names([text.strip() for text in texts])
    names = list(heading)
    table.notes.append(f"Took the columns as samples, and the rows as {listed(names)}.")
    dropped = [name for name in table.labels if name != label]
    if dropped:
        table.notes.append(f"Left out as describing those: {listed(dropped)}.")

    labels = {}
    if any(table.heading[name] for name in table.names):
        key = next(name for name in ("sample", "sample name", "") if name not in heading)
        labels = {key: pa.chunked_array(to_arrow(table.names))}
        heading = {key: key} | heading
    return Table(
        values=table.values.T,
        names=names,
        labels=labels,
        heading=heading,
        rows=np.arange(len(table.names)),
        notes=table.notes,
        gap_marks=table.gap_marks,
    )


def set_aside(table: Table, names: Collection[str]) -> None:
    """Make labels of those of ``names`` that hold numbers."""
    is_moved = np.array([name in names for name in table.names], bool)
    if not is_moved.any():
        return
    moved = {table.names[j]: numbers.as_text(table.values[:, j]) for j in np.flatnonzero(is_moved)}
    labels = table.labels | moved
    table.labels = {name: labels[name] for name in table.heading if name in labels}
    table.values = table.values[:, ~is_moved]
    table.limits = {name: texts for name, texts in table.limits.items() if name not in moved}
    table.names = [name for name in table.names if name not in moved]


def add_sample_sheet(table: Table, source: Any) -> list[str]:
    """Add another table's columns as labels, with rows matched by name. Return their names."""
    dialect = Dialect(header=True, header_words=lambda name: True)
    sheet = read_table(source, dialect, all_as_labels)
    own_key, sheet_key = _best_keys(table, sheet)
    wanted = _folded(table.labels[own_key])
    offered = _folded(sheet.labels[sheet_key])
    is_listed = to_numpy(pc.is_in(offered, wanted))
    _refuse_repeats(sheet.labels[sheet_key].filter(to_arrow(is_listed)))

    places = pc.index_in(wanted, offered)
    added = []
    for name, column in sheet.labels.items():
        if name != sheet_key:
            own_name = name if name not in table.heading else f"{name} (sheet)"
            table.labels[own_name] = numbers.as_text(column.take(places))
            table.heading = table.heading | {own_name: own_name}
            added.append(own_name)
    table.notes.append(f"Added {listed(added)} from the sample sheet, by its {sheet_key!r:.60}.")
    if places.null_count:
        example = table.labels[own_key].filter(places.is_null())[0].as_py()
        rows = counted(places.null_count, "row")
        table.notes.append(f"The sheet lacks {rows}, such as {example!r:.40}.")
    return added


def _best_keys(table: Table, sheet: Table) -> tuple[str, str]:
    """Find the label of each table by which most rows are matched."""
    offered = {name: _folded(sheet.labels[name]) for name in list(sheet.labels)[:MAX_KEYS]}
    merits = {}
    for own in list(table.labels)[:MAX_KEYS]:
        distinct = _folded(table.labels[own][:KEY_ROWS]).unique()
        distinct = distinct.filter(to_arrow(~numbers.is_blank(pa.chunked_array([distinct]))))
        for name, column in offered.items():
            found = int(to_numpy(pc.is_in(distinct, column)).sum())
            if 2 * found > len(distinct):
                merits[own, name] = found
    if not merits or len(sheet.labels) < 2:
        examples = [column[0].as_py() for column in table.labels.values()][:3]
        raise InputError(
            "The sample sheet must have a column with the table's names of samples, and others "
            f"beside it. It has {listed(list(sheet.labels))}; the table's first row is called "
            f"{examples or 'nothing'}. If the samples are the table's columns, give --transpose."
        )
    return max(merits, key=lambda keys: merits[keys])


def _folded(column: Any) -> Any:
    return pc.utf8_lower(pc.utf8_trim_whitespace(column)).combine_chunks()


def _refuse_repeats(names: Any) -> None:
    counts = Counter(name for name in _folded(names).to_pylist() if name)
    for name, count in counts.most_common(1):
        if count > 1:
            raise InputError(f"The sample sheet lists {name!r:.40} {count} times. Keep one row.")
