"""Showing a line of a document: its start, or where it matches a query."""

import re
from collections.abc import Mapping
from string import punctuation

from eckart._apps.text.terms import Terms

SNIPPET_LENGTH = 160
LEAD = 30  # characters before the first match
_UNSPACED = "\u3040-\u30ff\u3400-\u9fff"
_PIECE = re.compile(f"[{_UNSPACED}]|[^\\s{_UNSPACED}]+")
_PUNCTUATION = punctuation + "«»“”„…。、"


def opening(text: str) -> str:
    """Return a text's start on one line, with an ellipsis if it goes on."""
    start = text.lstrip()[: SNIPPET_LENGTH + 1]
    line = " ".join(start[:SNIPPET_LENGTH].split())
    return f"{line}…" if len(start) > SNIPPET_LENGTH else line


def marked(passage: str, terms: Terms, weights: Mapping[int, float], marks: tuple[str, str]) -> str:
    """Return the stretch with the greatest weight of distinct terms, and mark their words."""
    line = " ".join(passage.split())
    hits: list[tuple[int, int, set[int]]] = []
    for piece in _PIECE.finditer(line):
        if matched := weights.keys() & terms.numbers(piece[0]):
            word = piece[0].strip(_PUNCTUATION) or piece[0]
            start = piece.start() + piece[0].index(word)
            stop = start + len(word)
            if hits and hits[-1][1] == start:  # as the characters of a Chinese word do
                start, _, earlier = hits.pop()
                matched |= earlier
            hits.append((start, stop, matched))
    if not hits:
        return opening(line)

    def weight_from(first: int) -> float:
        near = (matched for start, _, matched in hits if 0 <= start - first < SNIPPET_LENGTH - LEAD)
        return sum(weights[term] for term in set().union(*near))

    first = max((start for start, _, _ in hits), key=weight_from)
    earliest = max(min(first - LEAD, len(line) - SNIPPET_LENGTH), 0)
    begin = line.find(" ", earliest, first) + 1 or earliest if earliest else 0
    end = begin + SNIPPET_LENGTH

    parts = ["…"] if begin else []
    position = begin
    for start, stop, _ in hits:
        if begin <= start < end:
            parts += [line[position:start], marks[0], line[start : min(stop, end)], marks[1]]
            position = stop
    parts.append(line[position:end])
    return "".join(parts) + ("…" if end < len(line) else "")
