"""Finding an item by its id or by its title, as people type it."""

from __future__ import annotations

import re
import unicodedata
from collections import defaultdict
from functools import cached_property
from typing import Any

from eckart._apps.shared.names import Names, suggestions
from eckart._base.errors import InputError


def _folded(title: str) -> str:
    plain = re.sub(r"[\u0300-\u036f']", "", unicodedata.normalize("NFKD", title.casefold()))
    return " ".join(re.findall(r"\w+", plain))


def _short(title: str) -> str:
    """Without the year and the article: "Matrix, The (1999)" and "the matrix" are both "matrix"."""
    bare = re.sub(r"(?i),\s*(the|an?)$", "", title.partition(" (")[0].strip())
    return re.sub("^(the|an?) ", "", _folded(bare))


class Items:
    def __init__(self, names: Names, titles: list[str | None]) -> None:
        self.names, self.titles = names, titles

    def title(self, place: int) -> str:
        return self.titles[place] or str(self.names.list[place])

    @cached_property
    def _by_title(self) -> list[dict[str, list[int]]]:
        forms: list[dict[str, list[int]]] = [defaultdict(list), defaultdict(list)]
        for place in range(len(self.names)):
            forms[0][_folded(self.title(place))].append(place)
            forms[1][_short(self.title(place))].append(place)
        return forms

    def find(self, item: Any) -> int:
        if (place := self.names.find(item)) >= 0:
            return place
        text, (whole, short) = str(item), self._by_title
        year = re.search(r"\([0-9]{4}\)", text)
        found = whole.get(_folded(text)) or [
            p for p in short.get(_short(text), ()) if not year or year[0] in self.title(p)
        ]
        if len(found) == 1:
            return found[0]
        if found:
            choices = ", ".join(f"{self.title(p)!r} (id {self.names.list[p]})" for p in found[:6])
            raise InputError(f"{text!r:.80} could be {choices}. Give the whole title or the id.")
        within = [key for key in short if _short(text) and _short(text) in key]
        near = suggestions(
            _short(text), short, sorted(within, key=len)[:3], lambda key: self.title(short[key][0])
        )
        raise InputError(f"There is no item {text!r:.80}.{near}")
