"""What a user can say about a file, in place of having it worked out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from eckart._base.errors import InputError

TOO_LARGE = "Use `eckart svd --center --scale`, which streams a file of any size."


@dataclass(frozen=True)
class Dialect:
    key: str | None = None
    """Which array, or which sheet."""
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    """Lines to pass over before looking for the table."""
    missing: tuple[str, ...] = ()
    """Further spellings of a missing cell."""
    keep_totals: bool = False
    encoding: str | None = None
    header_words: Callable[[str], object] | None = None
    """Lets a table hold no numbers; its first row is then a header if this knows a word in it."""

    def __post_init__(self) -> None:
        marks: Any = (
            self.missing if isinstance(self.missing, list | tuple | set) else [self.missing]
        )
        object.__setattr__(self, "missing", tuple(map(str, marks)))
        mark = self.delimiter
        if mark is not None and (len(mark.encode()) != 1 or mark in '\r\n"'):
            raise InputError(f"delimiter={mark!r} must be one character, such as ';'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal={self.decimal!r} must be '.' or ','.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"encoding={self.encoding!r} is unknown. Try 'cp1252'.") from None
        if not isinstance(self.skip, int) or not 0 <= self.skip <= 10_000:
            raise InputError(f"skip={self.skip!r} must be a number of lines from 0 to 10,000.")
