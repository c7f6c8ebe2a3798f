"""Columns' names: making them unique, finding the one that a user means, and listing them."""

from __future__ import annotations

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence

from eckart._base.errors import InputError

MAX_LISTED = 8
MAX_COMPARED = 10_000  # names that are searched for one like a misspelt one


def unique_names(heading: Sequence[str]) -> dict[str, str]:
    """Map a name of its own to each heading: its position, from 1, if it is empty; and a repeat
    gets a number."""
    names: dict[str, str] = {}
    repeats = Counter[str]()
    given = set(heading)
    for position, text in enumerate(heading, 1):
        stem = text or str(position)
        name = stem
        while name in names or (name != text and name in given):
            repeats[stem] += 1
            name = f"{stem} ({repeats[stem] + 1})"
        names[name] = text
    return names


def listed(names: Sequence[str]) -> str:
    """Name some columns in a sentence."""
    noun = "columns" if len(names) > 1 else "column"
    first = ", ".join(f"{name!r:.60}" for name in names[:MAX_LISTED])
    more = f" and {len(names) - MAX_LISTED:,} more" if len(names) > MAX_LISTED else ""
    return f"{noun} {first}{more}"


def find_column(name: str, names: Iterable[str], purpose: str) -> str:
    """Return the column that a user means by ``name``, whatever its letter case and spacing."""
    names = list(names)
    if name in names:
        return name
    folded = [_folded(each) for each in names]
    wanted = _folded(str(name))
    if folded.count(wanted) == 1:
        return names[folded.index(wanted)]
    near = [
        names[folded.index(n)] for n in difflib.get_close_matches(wanted, folded[:MAX_COMPARED])
    ]
    remedy = f"Did you mean {listed(near)}?" if near else f"It has {listed(names)}."
    raise InputError(f"The table has no column {name!r:.60}, {purpose}. {remedy}")


def _folded(name: str) -> str:
    return "".join(name.casefold().split())
