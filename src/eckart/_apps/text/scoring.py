"""Word vectors against people's ratings of pairs, and against analogies."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.files import reading
from eckart._base.types import Array
from eckart._io.packed import unpacked
from eckart._io.text import as_text

BATCH = 256
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]*)?")


class Score(NamedTuple):
    measure: str
    """Either "spearman" or "accuracy"."""
    score: float
    used: int
    """Only questions whose words are all known count."""
    total: int


def score(vectors: Array, find: Callable[[str], int], path: Path) -> Score:
    with reading(path, "a text file"), unpacked(path) as file, as_text(file, None) as text:
        lines = [line.strip() for line in text if line.strip()[:1] not in "#:"]
    rows = [
        re.split(r"\s*[\t;]\s*" if re.search("[\t;]", line) else r"[,\s]+", line) for line in lines
    ]
    rated = [(row[:2], next(filter(_NUMBER.fullmatch, row[2:]), "")) for row in rows]
    ratings = [float(rating.replace(",", ".")) for _, rating in rated if rating]
    pairs = 2 * len(ratings) > len(rows)
    fours = [row for row in rows if len(row) == 4]
    questions = [words for words, rating in rated if rating] if pairs else fours
    if not questions or 2 * len(questions) < len(rows):
        raise InputError(f"{path} must have two words and a rating on each line, or four words.")
    places = np.array([list(map(find, words)) for words in questions])
    known = np.asarray((places >= 0).all(axis=1))
    if known.sum() < 1 + pairs:
        raise InputError(f"Too few questions in {path} have only known words. Give more text.")
    if not pairs:
        return Score("accuracy", _accuracy(vectors, places[known]), int(known.sum()), len(known))
    cosines = np.vecdot(*vectors[places[known].T])
    first, second = (_centred_ranks(values) for values in (cosines, np.array(ratings)[known]))
    correlation = first @ second / (np.linalg.norm(first) * np.linalg.norm(second) or 1)
    return Score("spearman", float(correlation), int(known.sum()), len(known))


def _centred_ranks(values: Array) -> Array:
    from scipy.stats import rankdata

    return np.asarray(rankdata(values) - (len(values) + 1) / 2)


def _accuracy(vectors: Array, questions: Array) -> float:
    right = 0
    for part in np.split(questions, range(BATCH, len(questions), BATCH)):
        a, b, c, _ = vectors[part.T]
        scores = (b - a + c) @ vectors.T
        np.put_along_axis(scores, part[:, :3], -np.inf, axis=1)
        right += int((scores.argmax(axis=1) == part[:, 3]).sum())
    return right / len(questions)
