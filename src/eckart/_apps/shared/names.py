"""Mapping the ids that users give things to positions in a matrix, and back."""

import difflib
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.archive import pack_list, unpack_list

UNKNOWN = -1  # the position of a name that is not there
MAX_DIGITS = 19  # of a 64-bit integer; a longer run of digits is only ever text
MISSING_SPELLINGS = ("None", "nan", "<NA>", "NaT")  # how Python, NumPy and pandas print a gap
# Integer ids below this many times their count are numbered by a lookup table, with no sort.
MAX_TABLE_RATIO = 4

MAX_COMPARED = 100  # characters of a misspelt name, since comparing takes quadratic time
MIN_LIKENESS = 0.7  # of a near spelling, by difflib's ratio
MAX_SPELLINGS = 3
MAX_SUGGESTIONS = 5


class Names:
    """A list of distinct ids, in which each can be looked up."""

    def __init__(self, names: list[Any]) -> None:
        self.list = names

    def __len__(self) -> int:
        return len(self.list)

    @cached_property
    def index(self) -> dict[Any, int]:
        """Each id's position."""
        return {name: position for position, name in enumerate(self.list)}

    def extended(self, further: list[Any]) -> Names:
        """Return these names and some further ones."""
        names = Names(self.list + further)
        names.index = self.index | {name: place for place, name in enumerate(further, len(self))}
        return names

    def find(self, name: Hashable) -> int:
        """Return a name's position, or `UNKNOWN`.

        A file or a command line cannot tell 7 from "7", so either finds the other.
        """
        position = self.index.get(name, UNKNOWN)
        if position == UNKNOWN:
            position = self.index.get(_other_spelling(name), UNKNOWN)
        return position

    def find_all(self, names: Iterable[Hashable]) -> Array:
        """Return each name's position, as `find` does."""
        names = as_list(names)
        exact_matches = map(self.index.get, names, repeat(UNKNOWN))
        positions = np.fromiter(exact_matches, np.int64, len(names))
        for i in np.flatnonzero(positions == UNKNOWN):
            positions[i] = self.find(names[i])
        return positions


def _other_spelling(name: Hashable) -> int | str:
    """Turn "7" into 7, and anything else into text. "007" is not how 7 is written, so it stays."""
    if not isinstance(name, str):
        return str(name)
    is_digits = name.isascii() and name.isdigit() and len(name) <= MAX_DIGITS
    if is_digits and str(int(name)) == name:
        return int(name)
    return name


def as_list(values: Iterable[Any]) -> list[Any]:
    """Convert an array, a series or any iterable to a list of Python's own values."""
    for method in ("tolist", "to_list", "to_pylist"):  # NumPy and pandas, Polars, Arrow
        if hasattr(values, method):
            return list(getattr(values, method)())
    return list(values)


def factorize(values: Iterable[Hashable], role: str) -> tuple[Names, Array]:
    """Return the distinct values, and each value's position among them.

    An array of integers is numbered in ascending order, and all else in order of appearance.
    ``role`` says in an error what the values are, such as "user".
    """
    if _is_integer_array(values):
        return _factorize_integers(np.asarray(values))
    values = as_list(values)
    try:
        names = Names(list(dict.fromkeys(values)))
    except TypeError as error:
        raise InputError(f"Each {role} must be text, a number or a tuple ({error}).") from None
    positions = np.fromiter(map(names.index.__getitem__, values), np.int32, len(values))
    for position, name in enumerate(names.list):
        if not isinstance(name, str) and str(name) in MISSING_SPELLINGS:
            entry = (positions == position).argmax()
            raise InputError(f"Entry {entry} has no {role}. Fill it in, or drop it.")
    return names, positions


def _is_integer_array(values: object) -> bool:
    """Say whether this is a NumPy array or a pandas series of integers, with none missing."""
    dtype = getattr(values, "dtype", None)
    kind = getattr(dtype, "kind", None)
    return kind in ("i", "u") and not getattr(values, "hasnans", False)


def _factorize_integers(values: Array) -> tuple[Names, Array]:
    if values.size and values.min() >= 0 and values.max() < MAX_TABLE_RATIO * values.size:
        occurs = np.zeros(int(values.max()) + 1, bool)
        occurs[values] = True
        position_of = occurs.cumsum(dtype=np.int32) - 1
        return Names(np.flatnonzero(occurs).tolist()), position_of[values]
    distinct, positions = np.unique(values, return_inverse=True)
    return Names(distinct.tolist()), positions.astype(np.int32)


def pack_lists(entries: dict[str, Any]) -> dict[str, Array]:
    """Make a model's entries fit for an archive: each list of names becomes an array of bytes."""
    return {
        key: _pack(entry) if isinstance(entry, list) else entry for key, entry in entries.items()
    }


def unpack_lists(arrays: dict[str, Array], keys: Iterable[str]) -> dict[str, Any]:
    """Undo `pack_lists`, given the keys that held lists."""
    return arrays | {key: _unpack(arrays[key]) for key in keys if key in arrays}


def _pack(names: list[Any]) -> Array:
    return pack_list(names, default=_as_python_number)


def _as_python_number(name: object) -> object:
    """Convert a NumPy scalar for JSON, and refuse any other id that JSON cannot hold."""
    if isinstance(name, np.number | np.bool_):
        return name.item()
    raise InputError(f"Cannot save ids such as {name!r}. Use text or numbers.")


def _unpack(packed: Array | list[Any]) -> list[Any]:
    if isinstance(packed, list):  # `load` has unpacked it, to check its length
        return packed
    return [_with_tuples(name) for name in unpack_list(packed)]


def _with_tuples(name: object) -> object:
    """Restore the tuples in an id, which JSON wrote as lists."""
    if isinstance(name, list):
        return tuple(map(_with_tuples, name))
    return name


def suggestions(
    text: str, choices: Iterable[str], found: Sequence[str] = (), shown: Callable[[str], str] = str
) -> str:
    """Write a " Did you mean ...?" to end an error with, or nothing if no choice is near.

    It offers the choices already ``found``, then near spellings of ``text``, each as ``shown``.
    """
    spellings = difflib.get_close_matches(
        text[:MAX_COMPARED], list(choices), n=MAX_SPELLINGS, cutoff=MIN_LIKENESS
    )
    offered = list(dict.fromkeys([*found, *spellings]))[:MAX_SUGGESTIONS]
    if not offered:
        return ""
    alternatives = " or ".join(repr(shown(name)) for name in offered)
    return f" Did you mean {alternatives}?"
