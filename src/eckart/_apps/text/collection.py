"""The documents of an index, apart from their numbers: ids, texts and passages."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from eckart._apps.shared.names import UNKNOWN, Names, suggestions
from eckart._apps.text.corpus import Document
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.types import Array

PASSAGE_LENGTH = 2000  # characters, or about 300 words
LONG_TEXT = 3600  # characters, from which a text is cut into passages
TITLE_REPEATS = 4  # how many further times a title's words are counted
_TITLE = re.compile(r"\s*(\S[^\n]{0,150}\n)\n")  # a short first line, set apart
_SENTENCE_END = re.compile(r"\n\n|[.!?]\s|。")
_SPACE = re.compile(r"\s")


@dataclass(frozen=True, eq=False)
class Collection:
    """The texts themselves. A short one is a single passage."""

    ids: Names
    texts: list[str]
    owners: Array
    """Each passage's document, ascending."""
    starts: Array
    """Where in its document's text each passage starts."""
    is_thinned: bool = False
    """Whether documents were taken out, so that a number may be the id of one that is gone."""

    @staticmethod
    def of(ids: list[Any], texts: list[str]) -> Collection:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        counts = np.where(lengths < LONG_TEXT, 1, np.rint(lengths / PASSAGE_LENGTH).astype(int))
        owners = np.repeat(np.arange(len(texts), dtype=np.int32), counts)
        starts = np.zeros(len(owners), np.int64)
        ends = counts.cumsum()
        for long in np.flatnonzero(counts > 1).tolist():
            starts[ends[long] - counts[long] : ends[long]] = _cuts(texts[long], int(counts[long]))
        return Collection(Names(ids), texts, owners, starts)

    @staticmethod
    def read(
        documents: Iterable[Document], notes: list[str], taken: Sequence[Any] = ()
    ) -> Collection:
        """Gather documents, and give each an id that is none of those ``taken``."""
        numbers = (name + 1 for name in taken if isinstance(name, int))
        first_number = max(len(taken), max(numbers, default=0))
        ids = []
        texts: list[str] = []
        for document_id, text in tracked("reading", documents):
            ids.append(first_number + len(texts) if document_id is None else document_id)
            texts.append(text)
        if not texts:
            raise InputError(" ".join(["The corpus is empty: it has no documents.", *notes]))
        all_ids = [*taken, *ids]
        if len(set(all_ids)) < len(all_ids):
            [(commonest, _)] = Counter(all_ids).most_common(1)
            notes.append(f"Ids such as {commonest!r:.60} repeat, and got numbers.")
            ids = _number_repeats(all_ids)[len(taken) :]
        return Collection.of(ids, texts)

    def __len__(self) -> int:
        return len(self.texts)

    def __add__(self, other: Collection) -> Collection:
        return Collection(
            self.ids.extended(other.ids.list),
            self.texts + other.texts,
            np.concatenate([self.owners, other.owners + len(self)]),
            np.concatenate([self.starts, other.starts]),
            self.is_thinned,
        )

    def only(self, is_kept: Array) -> Collection:
        """Return the documents that are flagged."""
        kept = np.flatnonzero(is_kept).tolist()
        passages = is_kept[self.owners]
        return Collection(
            Names([self.ids.list[position] for position in kept]),
            [self.texts[position] for position in kept],
            (is_kept.cumsum(dtype=np.int32) - 1)[self.owners[passages]],
            self.starts[passages],
            is_thinned=True,
        )

    @property
    def is_cut(self) -> bool:
        """Whether any document has several passages."""
        return len(self.owners) > len(self)

    @cached_property
    def bounds(self) -> Array:
        """Document i has the passages from ``bounds[i]`` up to ``bounds[i + 1]``."""
        return np.append(0, np.bincount(self.owners).cumsum())

    def passage(self, number: int) -> str:
        owner = self.owners[number]
        is_last = number + 1 == self.bounds[owner + 1]
        end = None if is_last else self.starts[number + 1]
        return str(self.texts[owner][self.starts[number] : end])

    def passages_to_count(self) -> Iterator[str]:
        """Yield every passage, as its words are to be counted."""
        bounds = pairwise(self.bounds.tolist())
        for text, (first, stop) in zip(self.texts, bounds, strict=True):
            yield with_weighty_title(text if stop == first + 1 else self.passage(first))
            if stop > first + 1:
                yield from map(self.passage, range(first + 1, stop))

    def all_but(self, ids: Iterable[Hashable]) -> Array:
        """Flag the documents that have none of these ids."""
        flags = np.ones(len(self), bool)
        flags[[self.position_of_id(name) for name in ids]] = False
        return flags

    def position(self, document: Hashable) -> int:
        """Find a document by its id, or else by its position."""
        is_id = self.ids.find(document) != UNKNOWN
        if not is_id and isinstance(document, int | np.integer) and 0 <= document < len(self):
            may_be_gone = self.is_thinned and isinstance(self.ids.list[document], int)
            if not may_be_gone:
                return int(document)
        return self.position_of_id(document)

    def position_of_id(self, document: Hashable) -> int:
        position = self.ids.find(document)
        if position != UNKNOWN:
            return position
        text_ids = (name for name in self.ids.list if isinstance(name, str))
        hint = suggestions(str(document), text_ids)
        raise InputError(f"There is no document {document!r:.80}.{hint}")


def with_weighty_title(text: str) -> str:
    """Repeat a text's title, if it has one, so that its words count for more."""
    title = _TITLE.match(text)
    return title[1] * TITLE_REPEATS + text if title else text


def _cuts(text: str, count: int) -> list[int]:
    """Find where ``count`` passages of like length start, after a sentence or else a word."""
    cuts = [0]
    for number in range(1, count):
        even = number * len(text) // count
        latest = even + PASSAGE_LENGTH // 4
        gap = _SENTENCE_END.search(text, even, latest) or _SPACE.search(text, even, latest)
        cuts.append(gap.end() if gap else even)
    return cuts


def _number_repeats(ids: list[Any]) -> list[Any]:
    """Call the second "a" "a (2)", and so on, passing over any such id that is in use."""
    in_use = set(ids)
    occurrences = Counter[Any]()
    distinct = []
    for name in ids:
        occurrences[name] += 1
        if occurrences[name] == 1:
            distinct.append(name)
            continue
        while f"{name} ({occurrences[name]})" in in_use:
            occurrences[name] += 1
        numbered = f"{name} ({occurrences[name]})"
        in_use.add(numbered)
        distinct.append(numbered)
    return distinct
