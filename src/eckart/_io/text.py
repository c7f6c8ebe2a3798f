"""A text file in pieces of whole rows, as UTF-8 with plain line ends."""

from __future__ import annotations

import io
from collections.abc import Iterator
from typing import IO, Any, AnyStr

import chardet

from eckart._base.errors import InputError
from eckart._io.packed import start_of

SAMPLE_BYTES = 200_000  # all that chardet looks at
FIRST_LINES = 12  # however long they are, so that the layout can be told
QUOTED_LINES = 1000  # a quote that is open for longer is a stray one, such as an inch mark


def pieces_of_text(file: Any, size: int, encoding: str | None, notes: list[str]) -> Iterator[bytes]:
    """``file`` is binary and seekable. Its first text that is not ASCII decides the encoding."""
    sample = start_of(file, SAMPLE_BYTES)
    encoding = encoding or _encoding(sample, notes)
    if encoding != "ascii" or b"\n" not in sample:
        with io.TextIOWrapper(file, encoding, errors="replace") as text:
            yield from (piece.encode() for piece in _pieces(text, size, '"'))
        return
    for data in _pieces(file, size, b'"'):  # decoding would take a third of the time
        if not data.isascii():
            if encoding == "ascii":
                encoding = _encoding(b" ".join(w for w in data.split() if not w.isascii()), notes)
            data = data.decode(encoding, "replace").encode()
        yield data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in data else data


def _encoding(sample: bytes, notes: list[str]) -> str:
    name = chardet.detect(sample, empty_input_encoding="ascii")["encoding"]
    if name is None:
        raise InputError("This is not text, nor in any other format that eckart reads.")
    if not name.lower().startswith(("ascii", "utf")):
        notes.append(f"Read the text as {name}.")
    return name


def _pieces[AnyStr: (bytes, str)](file: IO[AnyStr], size: int, quote: AnyStr) -> Iterator[AnyStr]:
    parts: list[AnyStr] = [file.readline() for _ in range(FIRST_LINES)]
    while True:
        parts += [file.read(size), file.readline()]
        if not any(parts):
            return
        quotes = sum(part.count(quote) for part in parts if quote in part)
        for _ in range(QUOTED_LINES):
            if quotes % 2 == 0:
                break
            parts.append(file.readline())
            quotes += parts[-1].count(quote)
        yield quote[:0].join(parts)
        parts = []


def as_text(file: Any, encoding: str | None) -> IO[str]:
    """A binary, seekable file, whose start decides the encoding."""
    encoding = encoding or _encoding(start_of(file, SAMPLE_BYTES), [])
    return io.TextIOWrapper(file, encoding.replace("ascii", "utf-8"), errors="replace")
