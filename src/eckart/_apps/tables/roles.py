"""Which columns are measurements, and which only say what a row is."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io import cells
from eckart._io.columns import Found
from eckart._io.table import find_column, listed

_THINGS = (
    "sample|subject|patient|participant|respondent|customer|user|item|order|case|record|row|obs"
)
# Matched against a name as lower-case words. A column must also hold whole numbers only.
_IDENTIFIER = re.compile(
    rf"(.* )?(({_THINGS}) ?(id|no|nr|num|number)|u?u?id|zip|zipcode|postcode|code|phone|isbn)"
    r"( \d+)?|id .*|unnamed 0"
)
_IF_DISTINCT = re.compile(rf"(.* )?({_THINGS}|no|nr|number|key|idx)|index|")
_DATE = re.compile(r"(.* )?(year|yr|jahr|date|timestamp)")
_CLASS = re.compile(r"(.* )?(class|label|target|group|cluster|category|batch)")
MAX_CLASSES = 50
LEAST_RUN = 8  # a shorter column can count up by chance
UNLIKELY = 10  # expected repeats; measurements would have none once in 20,000 times


@dataclass
class Roles:
    """Chooses a table's labels: its text, its identifiers, and what the user names."""

    labels: Sequence[str] = ()
    use: Sequence[str] = ()
    empty: list[str] = field(default_factory=list, init=False)
    """Labels only because their first rows had nothing in them."""

    def __call__(self, found: Found) -> Array:
        names = list(found.heading)
        asked, used = (
            np.isin(names, [find_column(name, names, purpose) for name in given])
            for given, purpose in ((self.labels, "to set aside"), (self.use, "to analyse"))
        )
        if (asked & used).any():
            raise InputError(
                f"Column {names[(asked & used).argmax()]!r} cannot be both analysed and set aside."
            )
        text, self.empty = found.text & ~used, [names[i] for i in np.flatnonzero(found.empty)]
        label = (text | found.empty | asked) & ~used
        if text.any():
            found.notes.append(f"Kept as labels: {listed([names[i] for i in text.nonzero()[0]])}.")
        for i in np.flatnonzero(text & ~asked).tolist():
            numbers = ~np.isnan(found.values[i])
            if found.cells and found.heading[names[i]] and 0.1 < numbers.mean() < 1:
                others = found.cells[i].filter(~numbers)[:99].to_pylist()
                word = next(filter(None, map(str.strip, others)), "")
                found.notes.append(
                    f"Column {names[i]!r:.60} has numbers too, but mostly text such as "
                    f"{word!r:.30}. To analyse it, give --use and --missing."
                )
        for i, reason in _identifiers(found, ~label & ~used, int((~label).sum())).items():
            label[i] = True
            found.notes.append(f"Left column {names[i]!r:.60} out of the analysis: {reason}.")
        return label


def _identifiers(found: Found, open_to_doubt: Array, numeric: int) -> dict[int, str]:
    if found.cells is None:  # a bare matrix has none
        return {}
    headings, first = list(found.heading.values()), found.values[:, :50]
    whole = open_to_doubt & ((first == first.round()) | np.isnan(first)).all(axis=1)
    by_name, by_values = {}, {}
    for i in np.flatnonzero(whole).tolist():
        values = found.values[i][~np.isnan(found.values[i])]
        if not np.isfinite(values).all() or (values != values.round()).any():
            continue
        if headings[i] and (reason := _by_name(headings[i], values)):
            by_name[i] = reason
        elif (headings[i] or not i) and (reason := _by_values(values, found.cells[i])):
            by_values[i] = reason
    # Where many columns look so, as in a table of ranks, that is what the data are like.
    if 3 * len(by_values) > numeric:
        by_values = {}
    return dict(sorted((by_name | by_values).items())) if len(by_name) < numeric else {}


def _by_name(heading: str, values: Array) -> str | None:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200])
    words = " ".join(re.findall(r"[^\W_]+", spaced.lower()))
    if _IDENTIFIER.fullmatch(words) and not re.search(r"\b(of|per)\b", words):
        return "its name marks it as an identifier"
    if _IF_DISTINCT.fullmatch(words) and len(np.unique(values)) == len(values) > 2:
        spread = np.ptp(values) / len(values)
        return "it numbers the rows" if spread < 2 or (np.diff(values) > 0).all() else None
    years = (values >= 1800) & (values <= 2100)
    if _DATE.fullmatch(words) and (years if words.endswith("r") else values > 1e4).all():
        return "it holds dates"
    if _CLASS.fullmatch(words) and len(np.unique(values)) <= min(MAX_CLASSES, len(values) / 2):
        return "its name marks it as a grouping"
    return None


def _by_values(values: Array, column: object) -> str | None:
    if len(values) < LEAST_RUN:
        return None
    steps = np.diff(values)
    if (steps == 1).mean() >= 0.9 or (steps[0] > 0 and (steps == steps[0]).all()):
        return "it counts up, as a row number does"
    repeats = len(values) ** 2 / (2 * (np.ptp(values) + 1))
    if repeats >= UNLIKELY and len(np.unique(values)) == len(values):
        return "no number in it repeats, as in an identifier"
    if cells.has_leading_zeros(column):
        return "its numbers have leading zeros, as codes do"
    return None
