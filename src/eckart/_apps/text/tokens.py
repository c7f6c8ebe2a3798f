"""Splitting texts into words and numbering the words, many texts at a time."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._base.types import Array

type Tokenizer = Callable[[str], Iterable[str]]

BATCH_CHARACTERS = 6_000_000
TEXT_OVERHEAD = 20  # characters charged for each text, so that empty ones fill a batch too
MIN_ARROW_CHARACTERS = 300_000  # Python splits fewer in less time than Arrow takes to load
ARROW_THREADS = 2

_WORD_CATEGORIES = "LMN"  # Unicode's letters, marks (accents) and numbers
_INSIDE_WORDS = "\u00ad\u200c\u200d"  # the soft hyphen, and the zero-width non-joiner and joiner
_UNSPACED_SCRIPTS = ("CJK", "HIRAGANA", "KATAKANA")


class _UnicodeTable(dict[int, str]):
    """A table for ``str.translate`` that works out each character when it is first met."""

    def __missing__(self, code: int) -> str:
        self[code] = _replacement(chr(code))
        return self[code]


def _replacement(character: str) -> str:
    """Say what a character becomes, so that only spaces are left between words."""
    if character in _INSIDE_WORDS:
        return ""
    if unicodedata.category(character)[0] not in _WORD_CATEGORIES:
        return " "
    if unicodedata.name(character, "").startswith(_UNSPACED_SCRIPTS):
        return f" {character} "
    return character


_UNICODE_TABLE = _UnicodeTable()
# For ``bytes.translate``, which is much quicker. It wants 256 entries, though ASCII has 128.
_ASCII_TABLE = "".join(_replacement(chr(code)) for code in range(128)).lower().encode().ljust(256)


def _normalise(text: str) -> bytes:
    """Return a text in UTF-8 and lower case, with nothing but spaces between its words."""
    if text.isascii():
        return text.encode().translate(_ASCII_TABLE)
    folded = unicodedata.normalize("NFKC", text).casefold()
    return folded.translate(_UNICODE_TABLE).encode()


def tokenize(text: str) -> list[str]:
    """Split a text into runs of letters, accents and digits of any script, in lower case.

    Each Chinese or Japanese character is a word.
    """
    return _normalise(text).decode().split()


class Batch(NamedTuple):
    """Several texts, with each word replaced by its number."""

    words: Array
    """All the texts' words, end to end."""
    lengths: Array
    """How many words each text has."""


class Vocabulary:
    """A tokeniser, and a number for each word met so far, in order of appearance."""

    def __init__(self, tokenizer: Tokenizer | None, words: Iterable[str] = ()) -> None:
        if tokenizer is not None and not callable(tokenizer):
            raise InputError("tokenizer must be a function from a text to its words.")
        self.tokenizer = tokenizer
        self.index = {word: number for number, word in enumerate(words)}

    def __len__(self) -> int:
        return len(self.index)

    def split(self, text: str) -> list[str]:
        """Split a text into words, with the user's tokeniser if there is one."""
        tokenizer = self.tokenizer or tokenize
        words = tokenizer(text)
        if isinstance(words, str):
            raise InputError("The tokenizer returned a string. It must return a list of words.")
        return list(words)

    def learn(self, texts: Iterable[str]) -> Iterator[Batch]:
        """Number the words of a corpus batch by batch, adding new words to the vocabulary."""
        groups = _in_groups(texts)
        first_groups = list(islice(groups, 2))
        first_characters = sum(map(len, chain(*first_groups)))
        is_small = len(first_groups) < 2 and first_characters < MIN_ARROW_CHARACTERS
        all_groups = chain(first_groups, groups)
        if is_small or self.tokenizer is not None:
            yield from self._learn_in_python(all_groups)
        else:
            yield from self._learn_in_arrow(all_groups)

    def _learn_in_python(self, groups: Iterable[list[str]]) -> Iterator[Batch]:
        for group in groups:
            texts = [self.split(text) for text in group]
            lengths = np.array([len(words) for words in texts])
            yield Batch(self._add(chain(*texts)), lengths)

    def _learn_in_arrow(self, groups: Iterable[list[str]]) -> Iterator[Batch]:
        normalised = (list(map(_normalise, group)) for group in groups)
        team = Team(ARROW_THREADS)
        for distinct, batch in team.stream(_split_in_arrow, normalised, ARROW_THREADS):
            numbers = self._add(distinct)
            yield Batch(numbers[batch.words], batch.lengths)

    def _add(self, words: Iterable[str]) -> Array:
        """Return each word's number, giving a new word the next one."""
        index = self.index
        return np.array([index.setdefault(word, len(index)) for word in words], np.int32)


def _in_groups(texts: Iterable[str]) -> Iterator[list[str]]:
    """Gather texts into lists of about `BATCH_CHARACTERS`."""
    group = []
    size = 0
    for text in texts:
        group.append(text)
        size += len(text) + TEXT_OVERHEAD
        if size > BATCH_CHARACTERS:
            yield group
            group = []
            size = 0
    if group:
        yield group


def _split_in_arrow(texts: list[bytes]) -> tuple[list[str], Batch]:
    """Return the distinct words of normalised texts, and a batch that is numbered by them.

    Arrow splits and hashes without the interpreter's lock, and makes no object for each word.
    """
    import pyarrow as pa
    import pyarrow.compute as pc

    offsets = np.cumsum([0, *map(len, texts)])
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(texts))]
    strings = pa.Array.from_buffers(pa.large_string(), len(texts), buffers)
    word_lists = pc.ascii_split_whitespace(strings)
    encoded = word_lists.values.dictionary_encode()

    distinct = encoded.dictionary.to_pylist()
    words = np.from_dlpack(encoded.indices).view(np.int32)
    starts = np.from_dlpack(word_lists.offsets)
    if "" in distinct:  # Arrow finds an empty word beyond a space at either end of a text
        empty = distinct.index("")
        del distinct[empty]
        empty_before = np.searchsorted(np.flatnonzero(words == empty), starts)
        starts = starts - empty_before
        words = words[words != empty]
        words -= words > empty  # the later numbers move down by one
    return distinct, Batch(words, np.diff(starts))
