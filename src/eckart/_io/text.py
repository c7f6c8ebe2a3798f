"""From bytes to text: a file in pieces of whole lines, as UTF-8 with plain line ends."""

from __future__ import annotations

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import BinaryIO

import chardet

from eckart._base.errors import InputError

# A table has too few words to tell more encodings apart. Prose has enough.
TABLE_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
PROSE_ENCODINGS = (*TABLE_ENCODINGS, "cp1251", "cp932", "gb18030")
BLOCK_BYTES = 2_000_000
LINE_END_BYTES = 4096  # read past a block, so that it does not end inside a character


@dataclass
class Text:
    """A binary file that holds text."""

    file: BinaryIO
    encoding: str | None = None
    """As given. Or else None, until the first bytes that are not ASCII show it."""
    candidates: Sequence[str] = TABLE_ENCODINGS

    def pieces(self, size: int) -> Iterator[bytes]:
        """Yield about ``size`` bytes at a time. All pieces but the last end a line."""
        held: list[bytes] = []
        for block in self._utf8_blocks(size):
            # A carriage return at the very end may be the first half of a line end.
            end = 1 + max(block.rfind(b"\n"), block.rfind(b"\r", 0, -1))
            if end:
                yield _with_plain_line_ends(b"".join([*held, block[:end]]))
                held = []
            if end < len(block):
                held.append(block[end:])
        if held:
            yield _with_plain_line_ends(b"".join(held))

    def whole(self) -> str:
        return b"".join(self.pieces(BLOCK_BYTES)).decode()

    def notes(self) -> list[str]:
        """Name the encoding, if it is one that could be wrong."""
        if self.encoding is None or self.encoding.lower().startswith(("ascii", "utf")):
            return []
        return [f"Read the text as {self.encoding}."]

    def _utf8_blocks(self, size: int) -> Iterator[bytes]:
        decoder = None
        while block := self.file.read(size) + self.file.readline(LINE_END_BYTES):
            if decoder is None:
                if self.encoding is None and block.isascii() and b"\0" not in block:
                    yield block  # it is UTF-8 already, and tells nothing
                    continue
                self.encoding = self.encoding or self._detect(block)
                decoder = codecs.getincrementaldecoder(self.encoding)("replace")
            yield decoder.decode(block).encode()

    def _detect(self, block: bytes) -> str:
        found = chardet.detect(block, include_encodings=self.candidates, max_bytes=len(block))
        if found["encoding"] is None:
            raise InputError("This is not text, nor in any other format that eckart reads.")
        return found["encoding"]


def _with_plain_line_ends(data: bytes) -> bytes:
    if b"\r" not in data:
        return data
    return data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
