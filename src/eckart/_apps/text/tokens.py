"""From texts to numbered words, many texts at a time."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.threads import Team
from eckart._base.types import Array

type Tokenizer = Callable[[str], Iterable[str]]

BATCH_CHARACTERS, LANES = 6_000_000, 2
FEW = 300_000  # characters that Python splits in less time than Arrow takes to load
_ASCII = bytes(ord(c.lower()) if c.isascii() and c.isalnum() else 32 for c in map(chr, range(256)))
_UNSPACED = "CJK", "HIRAGANA", "KATAKANA"


class _Letters(dict[int, str]):
    """For ``str.translate``: what each character becomes, worked out when it is first met."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        if unicodedata.category(letter)[0] not in "LMN":
            letter = "" if letter in "\u00ad\u200c\u200d" else " "  # these lie inside words
        elif unicodedata.name(letter, "").startswith(_UNSPACED):
            letter = f" {letter} "
        self[code] = letter
        return letter


_LETTERS = _Letters()


def _spaced(text: str) -> bytes:
    if text.isascii():
        return text.encode().translate(_ASCII)
    return unicodedata.normalize("NFKC", text).casefold().translate(_LETTERS).encode()


def tokenize(text: str) -> list[str]:
    """Runs of letters, accents and digits of any script, in lower case. Each Chinese or Japanese
    character is a word."""
    return _spaced(text).decode().split()


class Batch(NamedTuple):
    words: Array
    """All texts' words end to end, by number."""
    lengths: Array


class Vocabulary:
    """Numbers words in the order in which they come."""

    def __init__(self, tokenizer: Tokenizer | None, words: Iterable[str] = ()) -> None:
        if tokenizer is not None and not callable(tokenizer):
            raise InputError("tokenizer must be a function from a text to its words.")
        self.tokenizer, self.index = tokenizer, {word: i for i, word in enumerate(words)}

    def split(self, text: str) -> list[str]:
        words = (self.tokenizer or tokenize)(text)
        if isinstance(words, str):
            raise InputError("The tokenizer returned a string. It must return a list of words.")
        return list(words)

    def batches(self, texts: Iterable[str]) -> Iterator[Batch]:
        groups = _grouped(texts)
        first = list(islice(groups, 2))
        if self.tokenizer is not None or (len(first) < 2 and sum(map(len, chain(*first))) < FEW):
            for group in chain(first, groups):
                split = list(map(self.split, group))
                yield Batch(self._numbers(chain(*split)), np.array(list(map(len, split))))
            return
        spaced = (list(map(_spaced, group)) for group in chain(first, groups))
        for distinct, batch in Team(LANES).stream(_hashed, spaced, LANES):
            yield Batch(self._numbers(distinct)[batch.words], batch.lengths)

    def _numbers(self, words: Iterable[str]) -> Array:
        index = self.index
        return np.array([index.setdefault(word, len(index)) for word in words], np.int32)


def _grouped(texts: Iterable[str]) -> Iterator[list[str]]:
    held, size = [], 0
    for text in texts:
        held.append(text)
        if (size := size + len(text) + 20) > BATCH_CHARACTERS:
            yield held
            held, size = [], 0
    if held:
        yield held


def _hashed(texts: list[bytes]) -> tuple[list[str], Batch]:
    """The distinct words, and a batch that is numbered by them. Arrow splits and hashes without
    the interpreter's lock, and without making an object of every word."""
    import pyarrow as pa
    import pyarrow.compute as pc

    buffers = [None, pa.py_buffer(np.cumsum([0, *map(len, texts)])), pa.py_buffer(b"".join(texts))]
    lists = pc.ascii_split_whitespace(pa.Array.from_buffers(pa.large_string(), len(texts), buffers))
    encoded, starts = lists.values.dictionary_encode(), np.from_dlpack(lists.offsets)
    distinct, words = encoded.dictionary.to_pylist(), np.from_dlpack(encoded.indices).view(np.int32)
    if "" in distinct:  # from blanks at a text's ends
        del distinct[blank := distinct.index("")]
        starts = starts - np.searchsorted(np.flatnonzero(words == blank), starts)
        words = words[words != blank]
        words -= words > blank
    return distinct, Batch(words, np.diff(starts))
