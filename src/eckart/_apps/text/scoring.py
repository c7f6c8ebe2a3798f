"""Scoring word vectors against people's ratings of pairs of words, or against analogies."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.files import reading
from eckart._base.public import public
from eckart._base.spans import cut
from eckart._base.types import Array
from eckart._io.packed import unpacked
from eckart._io.text import Text

ANALOGY_BATCH = 256  # questions at a time, since each takes a cosine for every word
_COMMENT_MARKS = ("#", ":")  # a colon starts a section of word2vec's analogies
_NUMBER = re.compile(r"[-+]?[0-9]+([.,][0-9]*)?")


@public
class Score(NamedTuple):
    """How word vectors did on one test file, from `WordVectors.evaluate`.

    Attributes
    ----------
    measure : {"spearman", "accuracy"}
        Spearman's correlation for rated pairs, and the share answered rightly for analogies.
    score : float
        The value of that measure. 1 is the best.
    used : int
        How many questions were scored: those whose words are all known.
    total : int
        How many questions the file has.

    Examples
    --------
    >>> from pathlib import Path
    >>> words = eckart.WordVectors(4, min_count=1).fit(["car road", "bus road", "cake oven"])
    >>> _ = Path("pairs.txt").write_text("car bus 9\\ncar cake 1\\ncar boat 6\\n")
    >>> result = words.evaluate("pairs.txt")
    >>> result.measure, result.used, result.total
    ('spearman', 2, 3)
    """

    measure: Literal["spearman", "accuracy"]
    score: float
    used: int
    total: int


def score(vectors: Array, find: Callable[[str], int], path: Path) -> Score:
    """Score unit vectors on a test file. ``find`` gives a word's row, or -1 if it has none."""
    questions, ratings = _read_questions(path)
    rows = np.array([list(map(find, words)) for words in questions])
    known = np.asarray((rows >= 0).all(axis=1))
    used = int(known.sum())
    needed = 1 if ratings is None else 2  # a correlation takes two points
    if used < needed:
        raise InputError(f"Too few questions in {path} have only known words. Give more text.")

    if ratings is None:
        accuracy = _analogy_accuracy(vectors, rows[known])
        return Score("accuracy", accuracy, used=used, total=len(questions))
    first, second = vectors[rows[known].T]
    correlation = _spearman(np.vecdot(first, second), ratings[known])
    return Score("spearman", correlation, used=used, total=len(questions))


def _read_questions(path: Path) -> tuple[list[list[str]], Array | None]:
    """Return pairs of words and their ratings, or analogies of four words and None.

    The form that most lines have decides. Other lines, such as a header, are passed over.
    """
    lines = _read_fields(path)
    pairs = []
    ratings = []
    for fields in lines:
        numbers = [field for field in fields[2:] if _NUMBER.fullmatch(field)]
        if numbers:
            pairs.append(fields[:2])
            ratings.append(float(numbers[0].replace(",", ".")))
    if 2 * len(pairs) > len(lines):
        return pairs, np.array(ratings)

    analogies = [fields for fields in lines if len(fields) == 4]
    if not analogies or 2 * len(analogies) < len(lines):
        raise InputError(f"{path} must have two words and a rating on each line, or four words.")
    return analogies, None


def _read_fields(path: Path) -> list[list[str]]:
    """Split each line that is neither blank nor a comment."""
    with reading(path, "a text file"), unpacked(path) as file:
        text = Text(file).whole()
    lines = [line.strip() for line in text.split("\n")]
    return [_split_fields(line) for line in lines if line and not line.startswith(_COMMENT_MARKS)]


def _split_fields(line: str) -> list[str]:
    """Split at tabs or semicolons if there are any, since a comma may then be a decimal mark."""
    if "\t" in line or ";" in line:
        return re.split(r"\s*[\t;]\s*", line)
    return re.split(r"[,\s]+", line)


def _spearman(first: Array, second: Array) -> float:
    """Correlate the ranks. Where one side is constant that gives 0, and SciPy's own gives NaN."""
    from scipy.stats import rankdata

    middle_rank = (len(first) + 1) / 2
    first_ranks = rankdata(first) - middle_rank
    second_ranks = rankdata(second) - middle_rank
    norms = np.linalg.norm(first_ranks) * np.linalg.norm(second_ranks)
    return float(first_ranks @ second_ranks / (norms or 1))


def _analogy_accuracy(vectors: Array, questions: Array) -> float:
    """Return the share of rows (a, b, c, d) in which d is the nearest other word to b - a + c."""
    correct = 0
    for batch in cut(len(questions), ANALOGY_BATCH):
        given = questions[batch, :3]
        expected = questions[batch, 3]
        a, b, c = vectors[given.T]
        scores = (b - a + c) @ vectors.T
        np.put_along_axis(scores, given, -np.inf, axis=1)
        correct += int((scores.argmax(axis=1) == expected).sum())
    return correct / len(questions)
