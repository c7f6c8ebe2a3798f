"""Finding an item by its id or by its title, as people type it."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping
from functools import cached_property

from eckart._apps.shared.names import UNKNOWN, Names, suggestions
from eckart._base.errors import InputError

# The most titles that an error lists: of those that match, and of those that contain the query.
MAX_MATCHES = 6
MAX_CONTAINING = 3

ID_MARK = "id:"  # in front of an id that could be taken for a title

_ACCENT_OR_APOSTROPHE = re.compile(r"[\u0300-\u036f']")
_LEADING_ARTICLE = re.compile(r"^(the|an?) ")
_TRAILING_ARTICLE = re.compile(r",\s*(the|an?)$", re.IGNORECASE)
_YEAR = re.compile(r"\([0-9]{4}\)")


class Items:
    """The items' ids, and their titles where they have any."""

    def __init__(self, names: Names, titles: list[str | None]) -> None:
        self.names = names
        self.titles = titles

    @staticmethod
    def with_titles(names: Names, titles_by_id: Mapping[Hashable, str]) -> Items:
        """Give the items their titles. Those of other items are dropped."""
        titles: list[str | None] = [None] * len(names)
        positions = names.find_all(titles_by_id)
        for position, title in zip(positions, titles_by_id.values(), strict=True):
            if position != UNKNOWN:
                titles[position] = title
        if titles_by_id and not any(titles):
            example = next(iter(titles_by_id))
            raise InputError(
                f"No title belongs to a rated item: their ids are like {example!r}, "
                f"and the log's like {names.list[0]!r}."
            )
        return Items(names, titles)

    def extended(self, names: Names, titles_by_id: Mapping[Hashable, str]) -> Items:
        """Return these items among more ``names``, with any further titles."""
        titles = self.titles + [None] * (len(names) - len(self.names))
        for position, title in zip(
            names.find_all(titles_by_id), titles_by_id.values(), strict=True
        ):
            if position != UNKNOWN:
                titles[position] = title
        return Items(names, titles)

    def title(self, position: int) -> str:
        """Return an item's title, or else its id as text."""
        return self.titles[position] or str(self.names.list[position])

    def find(self, item: Hashable) -> int:
        """Return the position of the one item with this id or title, or refuse with advice."""
        position = self.look_up(item)
        if position == UNKNOWN:
            raise InputError(f"There is no item {str(item)!r:.80}.{self._suggestions(str(item))}")
        return position

    def look_up(self, item: Hashable) -> int:
        """Do the same, but return UNKNOWN where nothing fits."""
        position = self.names.index.get(item, UNKNOWN)
        if position != UNKNOWN:
            return position
        query = str(item)
        if query.startswith(ID_MARK):
            return self.names.find(query.removeprefix(ID_MARK))
        position = self.names.find(item)
        # Typed text such as "300" may be one item's id, and another's title.
        could_be_title = position == UNKNOWN or (isinstance(item, str) and self._has_titles)
        matches = self._matching(query) if could_be_title else []
        if position != UNKNOWN and position not in matches:
            matches = [position, *matches]
        if not matches:
            return UNKNOWN
        if len(matches) > 1:
            choices = ", ".join(
                f"{self.title(match)!r} (id {self.names.list[match]})"
                for match in matches[:MAX_MATCHES]
            )
            raise InputError(
                f"{query!r:.80} could be {choices}. Give the whole title, or the id as {ID_MARK}"
                f"{self.names.list[matches[0]]}."
            )
        return matches[0]

    def _matching(self, query: str) -> list[int]:
        """Find the items with this whole title; or else with its short form, and any year in it."""
        whole_matches = self._by_whole_title.get(_fold(query), [])
        short_matches = self._by_short_title.get(_shorten(query), [])
        year = _YEAR.search(query)
        # "Class 1999" is the whole of "Class (1999)", and the short form of "Class 1999 (1990)".
        is_exact = whole_matches and (year or any(self.title(m) == query for m in whole_matches))
        if is_exact:
            return whole_matches
        if year is None:
            return list(dict.fromkeys([*whole_matches, *short_matches]))
        return [match for match in short_matches if year[0] in self.title(match)]

    def _suggestions(self, query: str) -> str:
        """Offer the shortest titles that contain the query, and near spellings."""
        by_title = self._by_short_title
        short_query = _shorten(query)
        containing = [title for title in by_title if short_query and short_query in title]
        return suggestions(
            short_query,
            by_title,
            found=sorted(containing, key=len)[:MAX_CONTAINING],
            shown=lambda title: self.title(by_title[title][0]),
        )

    @cached_property
    def _has_titles(self) -> bool:
        return any(self.titles)

    @cached_property
    def _by_whole_title(self) -> dict[str, list[int]]:
        return self._group_by(_fold)

    @cached_property
    def _by_short_title(self) -> dict[str, list[int]]:
        return self._group_by(_shorten)

    def _group_by(self, simplify: Callable[[str], str]) -> dict[str, list[int]]:
        groups = defaultdict(list)
        for position in range(len(self.names)):
            groups[simplify(self.title(position))].append(position)
        return groups


def _fold(title: str) -> str:
    """Reduce a title to its words, without case, accents or punctuation."""
    decomposed = unicodedata.normalize("NFKD", title.casefold())
    plain = _ACCENT_OR_APOSTROPHE.sub("", decomposed)
    return " ".join(re.findall(r"\w+", plain))


def _shorten(title: str) -> str:
    """Drop the year and the article too: "Matrix, The (1999)" and "the matrix" give "matrix"."""
    before_brackets = title.partition(" (")[0].strip()
    folded = _fold(_TRAILING_ARTICLE.sub("", before_brackets))
    return _LEADING_ARTICLE.sub("", folded)
