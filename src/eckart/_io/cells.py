"""What a cell of a table says: a number, however it is spelled, a gap, or text."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._errors import InputError
from eckart._types import Array

# These patterns are read by both Python's re and Arrow's RE2.
MISSING = r"(?i)^(|n/?a|nan|null|none|missing|[-–—.?]|#[a-z/0]+[!?]?)$"  # noqa: RUF001
_SPACES = "[ '’\u00a0\u202f]"  # noqa: RUF001
_MINUS = "\u2212"


def number_pattern(decimal: str | None) -> str:
    """With no decimal mark established, a comma is not taken to group thousands either."""
    mark, group = {".": (r"\.", ",|"), ",": (",", r"\.|"), None: (r"\.", "")}[decimal]
    whole = rf"([0-9]+|[1-9][0-9]{{0,2}}(({group}{_SPACES})[0-9]{{3}})+)"
    digits = rf"({whole}({mark}[0-9]*)?|{mark}[0-9]+)([ed][-+]?[0-9]+)?"
    return rf"(?i)^[-+{_MINUS}]?({digits}|inf|infinity)$"


# Nearly a number, such as "<0.05", "12%" or "$3": never a label, and never read by guesswork.
NUMBER_LIKE = (
    rf"(?i)^[-+<>=~≤≥$€£¥( {_MINUS}]*(\.?[0-9][0-9,']*(\.[0-9]*)?|inf)([ed][-+]?[0-9]+)?[ %€$*)]*$"
)

is_missing = re.compile(MISSING).match
_with_point, _with_comma = (re.compile(number_pattern(mark)).match for mark in ".,")
_number_like = re.compile(NUMBER_LIKE).match


def is_number(cell: str) -> bool:
    return bool(_with_point(cell) or _with_comma(cell))


def is_value(cell: str) -> bool:
    return is_number(cell) or bool(_number_like(cell))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that the cells show, or None if they are all whole numbers."""
    marked = [cell for cell in cells if ("." in cell or "," in cell) and is_number(cell)]
    points = sum(not _with_comma(cell) for cell in marked)
    commas = sum(not _with_point(cell) for cell in marked)
    if points or commas:
        return "." if points >= commas else ","
    # Every one reads both ways, as 1,234 does. Only the separator's own custom can settle that.
    usual = "," if delimiter == ";" else "."
    for cell in marked:
        if usual not in cell:
            raise InputError(
                f"{cell!r} could have a decimal mark or a thousands separator. "
                "Say which mark is the decimal one with --decimal (decimal= in read_matrix)."
            )
    return usual if marked else None


def parse(cells: Any, decimal: str | None) -> tuple[Array, Array | None]:
    """Arrow strings as floats, NaN where missing; and which of them hold text, if any do."""
    if decimal != ",":
        try:
            return pc.cast(cells, pa.float64()).to_numpy(), None
        except pa.ArrowInvalid:
            pass
    cells = pc.utf8_trim_whitespace(cells)
    numeric = pc.match_substring_regex(cells, number_pattern(decimal))
    text = pc.invert(pc.or_(numeric, pc.match_substring_regex(cells, MISSING))).to_numpy()
    cells = pc.if_else(numeric, cells, "nan")
    cells = pc.replace_substring_regex(cells, rf"{_SPACES}|\{'.' if decimal == ',' else ','}", "")
    for old, new in ((",", "."), (_MINUS, "-"), ("d", "e"), ("D", "e")):
        cells = pc.replace_substring(cells, old, new)
    return pc.cast(cells, pa.float64()).to_numpy(), np.asarray(text)


def count_number_like(cells: Any) -> int:
    matches = pc.match_substring_regex(pc.utf8_trim_whitespace(cells), NUMBER_LIKE)
    return int(pc.sum(matches).as_py() or 0)


def is_blank(cells: Any) -> Array:
    return np.asarray(pc.equal(pc.utf8_trim_whitespace(cells), "").to_numpy())
