"""What a user can say about a file, in place of having it worked out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from numbers import Integral
from typing import Any

from eckart._base.errors import InputError

TOO_LARGE = "Use `eckart svd --center --scale`, which streams a file of any size."
MAX_SKIP = 10_000
MAX_HEADER_ROWS = 100


@dataclass(frozen=True, kw_only=True)
class Dialect:
    """The reading options, then those that only applications set. None means "work it out"."""

    key: str | None = None
    """Which array, or which sheet."""
    delimiter: str | None = None
    decimal: str | None = None
    header: bool | None = None
    header_rows: int | None = None
    """How many rows the header has, those of units and annotations included."""
    skip: int = 0
    """Lines to pass over before looking for the table."""
    comments: bool | None = None
    """Whether a whole row that starts with # is a comment."""
    missing: Any = ()
    """Further spellings of a missing cell: one or several. They become a tuple of text."""
    keep_totals: bool | None = None
    encoding: str | None = None
    use: Any = ()
    """Columns of a matrix that are data, whatever their names say: one or several."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February."""

    header_words: Callable[[str], object] | None = None
    """For records, such as a log or a corpus, which need hold no numbers: knows a column's name."""
    takes_labels: bool = False
    """Whether the user can set columns aside, so that a message may suggest it."""
    every_row: bool = False
    """Whether a row with nothing in it is a row of gaps, where only its position identifies it."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "missing", _as_texts(self.missing))
        object.__setattr__(self, "use", _as_texts(self.use))
        delimiter = self.delimiter
        if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '\r\n"'):
            raise InputError(f"delimiter={delimiter!r} must be one character, such as ';'.")
        if self.decimal not in (None, ".", ","):
            raise InputError(f"decimal={self.decimal!r} must be '.' or ','.")
        try:
            "".encode(self.encoding or "utf-8")
        except LookupError:
            raise InputError(f"encoding={self.encoding!r} is unknown. Try 'cp1252'.") from None
        _require_lines("skip", self.skip, most=MAX_SKIP)
        if self.header_rows is not None:
            _require_lines("header_rows", self.header_rows, most=MAX_HEADER_ROWS)
            object.__setattr__(self, "header", self.header_rows > 0)

    @property
    def holds_records(self) -> bool:
        """Whether the rows are events or texts, and not measurements."""
        return self.header_words is not None


def _as_texts(given: object) -> tuple[str, ...]:
    several = given if isinstance(given, list | tuple | set) else [given]
    return tuple(map(str, several))


def _require_lines(name: str, count: object, most: int) -> None:
    if not isinstance(count, Integral) or not 0 <= int(count) <= most:
        raise InputError(f"{name}={count!r} must be a number of lines from 0 to {most:,}.")
