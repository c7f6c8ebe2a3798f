"""Deciding which columns are measurements, and which only say what a row is."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables import numbers
from eckart._io.tables.columns import Found
from eckart._io.tables.identifiers import IS_GROUPING, find_identifiers
from eckart._io.tables.names import find_column, listed
from eckart._io.tables.summary_columns import find_summary_columns

FEW_NUMBERS = 4  # columns, of which all but one may be identifiers
SOME_NUMBERS = 0.1  # of a text column's cells; with more, it may be a spoilt measurement


@dataclass
class Roles:
    """Chooses a table's labels: its text, its identifiers, its totals, and what the user names.

    The reader calls it with what the table's first rows show.
    """

    labels: Sequence[str] = ()
    """Columns that the user sets aside."""
    use: Sequence[str] = ()
    """Columns that the user wants analysed, whatever they look like."""
    empty: list[str] = field(default_factory=list, init=False)
    """Filled in by the call: the columns whose first rows had nothing in them."""
    left_out: list[str] = field(default_factory=list, init=False)
    """Likewise: the columns of numbers that are identifiers or totals."""
    declared: list[str] = field(default_factory=list, init=False)
    """Likewise: the columns that are labels by their content or their type."""
    analyses_text: bool | None = field(default=False, init=False)
    """Whether text is analysed as categories. With None, that is so if there is little else."""

    def __call__(self, found: Found) -> Array:
        """Flag the columns to keep as labels, and say why in ``found.notes``."""
        names = list(found.heading)
        set_aside = _flag_named(names, self.labels, "to set aside")
        used = _flag_named(names, self.use, "to analyse")
        both = set_aside & used
        if both.any():
            name = names[both.argmax()]
            raise InputError(f"Column {name!r} cannot be both analysed and set aside.")

        self.empty = _flagged(names, found.empty)
        is_text = found.text & ~used
        self.declared = _flagged(names, is_text)
        is_label = (is_text | found.empty | set_aside) & ~used
        suspects = ~is_label & ~used
        numeric_count = int((~is_label).sum())
        text_count = int((is_text & ~set_aside).sum())
        if self.analyses_text is None:
            self.analyses_text = text_count >= 2 and _is_nearly_all_text(found, is_label, suspects)
        if self.declared and not self.analyses_text:
            found.notes.append(f"Kept as labels: {listed(self.declared)}.")
        for column in np.flatnonzero(is_text & ~set_aside).tolist():
            _note_numbers_among_text(found, column, names[column])

        analysable = numeric_count + (text_count if self.analyses_text else 0)
        identifiers = find_identifiers(found, suspects, analysable)
        if self.analyses_text:  # where a grouping is one more column of categories
            groupings = [column for column, why in identifiers.items() if why == IS_GROUPING]
            is_label[groupings] = True
            identifiers = {key: why for key, why in identifiers.items() if key not in groupings}
        found.leave_out(identifiers, is_label)
        summaries = find_summary_columns(found, ~is_label, kept=used)
        found.leave_out(summaries, is_label)
        self.left_out = [names[column] for column in identifiers | summaries]
        return is_label


def _is_nearly_all_text(found: Found, is_label: Array, suspects: Array) -> bool:
    """Whether at most one column holds numbers that are no identifiers."""
    numeric_count = int((~is_label).sum())
    if numeric_count > FEW_NUMBERS:
        return False
    return numeric_count - len(find_identifiers(found, suspects, 3 * len(is_label))) <= 1


def _flag_named(names: list[str], given: Sequence[str], purpose: str) -> Array:
    """Flag the columns that a user means by the names ``given``."""
    return np.isin(names, [find_column(name, names, purpose) for name in given])


def _flagged(names: list[str], flags: Array) -> list[str]:
    return [names[column] for column in np.flatnonzero(flags)]


def _note_numbers_among_text(found: Found, column: int, name: str) -> None:
    """Say so if a column of text may be a measurement with a word for its gaps."""
    is_number = ~np.isnan(found.values[column])
    if not (found.cells and found.heading[name] and SOME_NUMBERS < is_number.mean() < 1):
        return
    is_word = ~is_number & ~numbers.is_blank(found.cells[column])
    if not is_word.any():  # a frame's index is a label even if it has only numbers and blanks
        return
    example = found.cells[column][int(is_word.argmax())].as_py().strip()
    found.notes.append(
        f"Column {name!r:.60} has numbers too, but mostly text such as "
        f"{example!r:.30}. To analyse it, give --use and --missing."
    )
