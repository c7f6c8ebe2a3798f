"""Between what users call things, and their positions in a matrix."""

from __future__ import annotations

import difflib
import json
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import repeat
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array


class Names:
    def __init__(self, names: list[Any]) -> None:
        self.list = names

    def __len__(self) -> int:
        return len(self.list)

    @cached_property
    def index(self) -> dict[Any, int]:
        return {name: i for i, name in enumerate(self.list)}

    def find(self, name: Any) -> int:
        """Its position, or -1. As in a file or on a command line, 7 and "7" are the same."""
        if (found := self.index.get(name, -1)) < 0:
            digits = isinstance(name, str) and name.isascii() and name.isdigit() and len(name) < 20
            found = self.index.get(
                int(name) if digits and str(int(name)) == name else str(name), -1
            )
        return found

    def find_all(self, names: Any) -> Array:
        names = as_list(names)
        found = np.fromiter(map(self.index.get, names, repeat(-1)), np.int64, len(names))
        for i in np.flatnonzero(found < 0):
            found[i] = self.find(names[i])
        return found

    def packed(self) -> Array:
        """As UTF-8 JSON, which unlike an array of strings is no larger than the names are."""
        try:
            return np.frombuffer(json.dumps(self.list, default=_plain).encode(), np.uint8)
        except TypeError as error:
            raise InputError(f"Cannot save ids such as {error}. Use text or numbers.") from None

    @staticmethod
    def unpacked(array: Array) -> Names:
        return Names([_hashable(name) for name in json.loads(array.tobytes())])


def _plain(name: Any) -> Any:
    if isinstance(name, np.number | np.bool_):
        return name.item()
    raise TypeError(repr(name))


def _hashable(name: Any) -> Any:
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


def as_list(names: Any) -> list[Any]:
    for method in ("tolist", "to_list", "to_pylist"):
        if hasattr(names, method):
            return list(getattr(names, method)())
    return list(names)


def numbered(values: Any, what: str) -> tuple[Names, Array]:
    """The distinct values, and each one's position among them."""
    if getattr(getattr(values, "dtype", None), "kind", "") in ("i", "u") and not getattr(
        values, "hasnans", False
    ):
        array = np.asarray(values)
        if array.size and array.min() >= 0 and array.max() < 4 * array.size:  # no sort is needed
            used = np.zeros(int(array.max()) + 1, bool)
            used[array] = True
            return Names(np.flatnonzero(used).tolist()), (used.cumsum(dtype=np.int32) - 1)[array]
        distinct, places = np.unique(array, return_inverse=True)
        return Names(distinct.tolist()), places.astype(np.int32)
    values = as_list(values)
    try:
        names = Names(list(dict.fromkeys(values)))
    except TypeError as error:
        raise InputError(f"Each {what} must be text, a number or a tuple ({error}).") from None
    places = np.fromiter(map(names.index.__getitem__, values), np.int32, len(values))
    for i, name in enumerate(names.list):
        if not isinstance(name, str) and str(name) in ("None", "nan", "<NA>", "NaT"):
            raise InputError(
                f"Entry {(places == i).argmax()} has no {what}. Fill it in, or drop it."
            )
    return names, places


def suggestions(
    text: str, choices: Iterable[str], found: Sequence[str] = (), shown: Callable[[str], str] = str
) -> str:
    """A sentence to end a message with: those already ``found``, and near spellings."""
    near = difflib.get_close_matches(text[:100], list(choices), 3, 0.7)
    names = [repr(shown(name)) for name in dict.fromkeys([*found, *near])][:5]
    return f" Did you mean {' or '.join(names)}?" if names else ""
