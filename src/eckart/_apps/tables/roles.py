"""Deciding which columns are measurements, and which only say what a row is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.tables import cells
from eckart._io.tables.columns import Found
from eckart._io.tables.table import find_column, listed

# These are matched against a heading as lower-case words. The column must hold whole numbers too.
_THINGS = (
    "sample|subject|patient|participant|respondent|customer|user|item|order|case|record|row|obs"
)
_IDENTIFIER = re.compile(
    rf"(.* )?(({_THINGS}) ?(id|no|nr|num|number)|u?u?id|zip|zipcode|postcode|code|phone|isbn)"
    r"( \d+)?|id .*|unnamed 0"
)
_QUANTITY = re.compile(r"\b(of|per)\b")  # as in "lines of code"
_IDENTIFIER_IF_DISTINCT = re.compile(rf"(.* )?({_THINGS}|no|nr|number|key|idx)|index|")
_YEAR = re.compile(r"(.* )?(year|yr|jahr)")
_DATE = re.compile(r"(.* )?(date|timestamp)")
_CLASS = re.compile(r"(.* )?(class|label|target|group|cluster|category|batch)")
MAX_HEADING = 200  # characters of a heading that are matched

FIRST_YEAR = 1800
LAST_YEAR = 2100
LEAST_DATE = 1e4  # a date as a serial number, as 20240131 or in seconds is larger
MAX_CLASSES = 50
LEAST_RUN = 8  # a shorter column can count up by chance
MOSTLY = 0.9  # of a row number's steps are 1, though it may skip or start again
UNLIKELY = 10  # expected repeats; measurements would have none once in 20,000 times
FIRST_ROWS = 50  # enough to show at once that most measurements are not whole numbers
SOME_NUMBERS = 0.1  # of a text column's cells; with more, it may be a spoilt measurement


@dataclass
class Roles:
    """Chooses a table's labels: its text, its identifiers, and what the user names.

    The reader calls it with what the table's first rows show.
    """

    labels: Sequence[str] = ()
    """Columns that the user sets aside."""
    use: Sequence[str] = ()
    """Columns that the user wants analysed, whatever they look like."""
    empty: list[str] = field(default_factory=list, init=False)
    """Filled in by the call: the columns whose first rows had nothing in them."""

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
        if is_text.any():
            found.notes.append(f"Kept as labels: {listed(_flagged(names, is_text))}.")
        for column in np.flatnonzero(is_text & ~set_aside).tolist():
            _note_numbers_among_text(found, column, names[column])

        is_label = (is_text | found.empty | set_aside) & ~used
        suspects = ~is_label & ~used
        identifiers = _find_identifiers(found, suspects, numeric_columns=int((~is_label).sum()))
        for column, reason in identifiers.items():
            is_label[column] = True
            found.notes.append(f"Left column {names[column]!r:.60} out of the analysis: {reason}.")
        return is_label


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
    is_word = ~is_number & ~cells.is_blank(found.cells[column])
    if not is_word.any():  # a frame's index is a label even if it has only numbers and blanks
        return
    example = found.cells[column][int(is_word.argmax())].as_py().strip()
    found.notes.append(
        f"Column {name!r:.60} has numbers too, but mostly text such as "
        f"{example!r:.30}. To analyse it, give --use and --missing."
    )


def _find_identifiers(found: Found, suspects: Array, numeric_columns: int) -> dict[int, str]:
    """Return the position of each of ``suspects`` that is an identifier, with the reason."""
    if found.cells is None:  # a bare matrix has none
        return {}
    headings = list(found.heading.values())
    first_rows = found.values[:, :FIRST_ROWS]
    starts_whole = ((first_rows == first_rows.round()) | np.isnan(first_rows)).all(axis=1)

    by_name = {}
    by_values = {}
    for column in np.flatnonzero(suspects & starts_whole).tolist():
        values = found.values[column]
        values = values[~np.isnan(values)]
        if not np.isfinite(values).all() or (values != values.round()).any():
            continue
        heading = headings[column]
        reason = _reason_from_name(heading, values) if heading else None
        if reason:
            by_name[column] = reason
        elif heading or column == 0:  # without a heading, only a first column can be an index
            reason = _reason_from_values(values, found.cells[column])
            if reason:
                by_values[column] = reason

    if len(by_name) >= numeric_columns:  # nothing would be left to analyse
        return {}
    # Where over a third look so, as in a table of ranks, that is what the data are like.
    if 3 * len(by_values) > numeric_columns:
        return by_name
    return dict(sorted((by_name | by_values).items()))


def _reason_from_name(heading: str, values: Array) -> str | None:
    """Say why a column of whole numbers with this heading is no measurement, if it is none."""
    words = _as_words(heading)
    if _IDENTIFIER.fullmatch(words) and not _QUANTITY.search(words):
        return "its name marks it as an identifier"
    if _IDENTIFIER_IF_DISTINCT.fullmatch(words) and len(values) > 2 and _are_distinct(values):
        mean_step = np.ptp(values) / len(values)
        if mean_step < 2 or (np.diff(values) > 0).all():
            return "it numbers the rows"
    if _holds_dates(words, values):
        return "it holds dates"
    if _CLASS.fullmatch(words) and len(np.unique(values)) <= min(MAX_CLASSES, len(values) / 2):
        return "its name marks it as a grouping"
    return None


def _as_words(heading: str) -> str:
    """Turn a heading such as ``PatientID`` or ``patient_id`` into ``patient id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:MAX_HEADING])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _holds_dates(words: str, values: Array) -> bool:
    if _YEAR.fullmatch(words):
        return bool(((values >= FIRST_YEAR) & (values <= LAST_YEAR)).all())
    if _DATE.fullmatch(words):
        return bool((values > LEAST_DATE).all())
    return False


def _reason_from_values(values: Array, as_read: pa.ChunkedArray | Array) -> str | None:
    """Say why these whole numbers are no measurement, whatever their heading, if they are none."""
    if len(values) < LEAST_RUN:
        return None
    steps = np.diff(values)
    counts_by_one = (steps == 1).mean() >= MOSTLY
    counts_evenly = steps[0] > 0 and (steps == steps[0]).all()
    if counts_by_one or counts_evenly:
        return "it counts up, as a row number does"

    # The birthday problem, for numbers drawn evenly from the column's range.
    expected_repeats = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    if expected_repeats >= UNLIKELY and _are_distinct(values):
        return "no number in it repeats, as in an identifier"
    if cells.has_leading_zeros(as_read):
        return "its numbers have leading zeros, as codes do"
    return None


def _are_distinct(values: Array) -> bool:
    return len(np.unique(values)) == len(values)
