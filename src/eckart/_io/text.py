"""A text file in pieces of whole rows, as UTF-8 with plain line ends."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import Any

from charset_normalizer import from_bytes

from eckart._errors import InputError

FIRST_LINES = 12  # however long they are, so that the layout can be told
QUOTED_LINES = 1000  # a quote that is open for longer is a stray one, such as an inch mark


def pieces_of_text(file: Any, size: int) -> Iterator[bytes]:
    """``file`` is binary and seekable. Its first piece decides the encoding."""
    sample = file.read(size)
    if len(sample) == size and (end := sample.rfind(b"\n", 0, -1) + 1):
        sample = sample[: end + (end % 2 and not sample[end])]  # UTF-16 has two bytes a line end
    # On a few lines of numbers the ranking can put Windows-1252 above text that is valid UTF-8.
    found = max(from_bytes(sample), key=lambda m: "utf_8" in m.could_be_from_charset, default=None)
    if found is None:
        raise InputError("This is not text, nor a matrix in any format that eckart reads.")
    file.seek(0)
    encoding = "utf_8_sig" if "utf_8" in found.could_be_from_charset else found.encoding
    with io.TextIOWrapper(file, encoding.replace("ascii", "utf_8"), errors="replace") as text:
        parts = [text.readline() for _ in range(FIRST_LINES)]
        while any(parts := [*parts, text.read(size), text.readline()]):
            quotes = sum(part.count('"') for part in parts)
            for _ in range(QUOTED_LINES):
                if quotes % 2 == 0:
                    break
                parts.append(text.readline())
                quotes += parts[-1].count('"')
            yield "".join(parts).encode()
            parts = []
