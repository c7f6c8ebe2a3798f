"""Columns of categories: their levels, and each row's level."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pyarrow.compute as pc

from eckart._base.types import Array
from eckart._io.arrow import to_numpy
from eckart._io.tables import cells

NO_ANSWER = "(missing)"
UNKNOWN = -1  # the code of a level that a model has not seen
SHORT_WORDS = ("no", "ok")  # other short ones may differ by case alone, as the genotypes AA and aa


class Coded(NamedTuple):
    """A column of categories."""

    levels: list[str]
    codes: Array
    """Each row's position in ``levels``."""


def coded(column: Any, missing_marks: Sequence[str] = ()) -> Coded:
    """Find the levels of a column of text, in sorted order, with one for all its gaps last.

    "Yes", "yes" and "YES " are one level, under its commonest spelling.
    """
    texts, positions = _distinct(column, missing_marks)
    counts = np.bincount(positions, minlength=len(texts))
    ignores_case = all(map(_has_plain_case, texts))
    keys = [_folded(text) if ignores_case else text for text in texts]
    spelling: dict[str, str] = {}
    for place in np.argsort(-counts, stable=True).tolist():
        spelling.setdefault(keys[place], texts[place])

    levels = sorted(spelling.values(), key=_sorting_key)
    code_of = {level: code for code, level in enumerate(levels)}
    codes = np.array([code_of[spelling[key]] for key in keys], np.int32)
    return Coded(levels, codes[positions])


def coded_as(column: Any, levels: list[str], missing_marks: Sequence[str]) -> Array:
    """Give each row's position among known levels, or UNKNOWN."""
    texts, positions = _distinct(column, missing_marks)
    code_of = {level: code for code, level in enumerate(levels)}
    by_folded = {_folded(level): code for level, code in code_of.items()}
    codes = [code_of.get(text, by_folded.get(_folded(text), UNKNOWN)) for text in texts]
    return np.asarray(np.array(codes, np.int32)[positions])


def _distinct(column: Any, missing_marks: Sequence[str]) -> tuple[list[str], Array]:
    """Return the column's distinct cells, tidied, and each row's position among them."""
    encoded = pc.dictionary_encode(column).combine_chunks()
    texts = [_tidied(text, missing_marks) for text in encoded.dictionary.to_pylist()]
    return texts, to_numpy(encoded.indices)


def _tidied(text: str, missing_marks: Sequence[str]) -> str:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    is_gap = cells.is_missing(text) and text.lower() != "none"  # among words, that is an answer
    return NO_ANSWER if is_gap or text in missing_marks else text


def _has_plain_case(text: str) -> bool:
    return text in (text.lower(), text.upper(), text.title(), text.capitalize())


def _folded(text: str) -> str:
    folded = text.casefold()
    return folded if len(text) > 2 or folded in SHORT_WORDS else text


def _sorting_key(level: str) -> tuple[bool, int, str, str]:
    digit_count = len(level) if level.isdigit() else 0  # so that 2 comes before 10
    return level == NO_ANSWER, digit_count, level.casefold(), level
