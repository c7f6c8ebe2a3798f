"""What a cell of a table says: a number, however it is spelled, a gap, or text."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy, to_scalar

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
    return bool(_number_like(cell) or is_number(cell))


def decimal_mark(cells: Iterable[str], delimiter: str) -> str | None:
    """The mark that the cells show, or None if they are all whole numbers."""
    cells = (cell.strip("%$€£¥ \u00a0") for cell in cells)
    marked = list(islice((c for c in cells if ("." in c or "," in c) and is_number(c)), 20_000))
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


def parse(cells: Any, decimal: str | None, marks: Sequence[str] = ()) -> tuple[Array, Array]:
    """Arrow strings as floats, NaN where missing or one of ``marks``; and which hold text."""
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            pc.cast(cells[:100], pa.float64())  # Arrow goes on after a failure, and slowly
            return _as_floats(pc.cast(cells, pa.float64())), np.zeros(len(cells), bool)
    cells = pc.utf8_trim_whitespace(cells)
    numeric = pc.match_substring_regex(cells, number_pattern(decimal))
    gap = MISSING + "".join(f"|^{re.escape(mark.strip())}$" for mark in marks)
    text = pc.invert(pc.or_(numeric, pc.match_substring_regex(cells, gap)))
    cells = pc.replace_substring_regex(
        cells.filter(numeric), rf"{_SPACES}|\{'.' if decimal == ',' else ','}", ""
    )
    for old, new in ((",", "."), (_MINUS, "-"), ("d", "e"), ("D", "e")):
        cells = pc.replace_substring(cells, old, new)
    numbers = np.full(len(numeric), np.nan)
    numbers[to_numpy(numeric)] = _as_floats(pc.cast(cells, pa.float64()))
    return numbers, to_numpy(text)


def copy_numbers(cells: Any, out: Array) -> None:
    """A chunked array into ``out``, with NaN for null."""
    top = 0
    for chunk in cells.chunks:
        chunk = chunk if chunk.type == pa.float64() else chunk.cast(pa.float64(), safe=False)
        if part := len(chunk):
            # Read from the buffer, since `to_numpy` would copy a chunk to fill in its nulls.
            out[top : top + part] = np.frombuffer(chunk.buffers()[1], float, part, 8 * chunk.offset)
            top += part
    if cells.null_count:
        out[to_numpy(cells.is_null())] = np.nan


def _as_floats(cells: Any) -> Array:
    copy_numbers(cells, out := np.empty(len(cells)))
    return out


def blank_out(values: Array, marks: Sequence[str]) -> None:
    """A number such as -999 that stands for a gap."""
    for mark in marks:
        with suppress(ValueError):
            values[values == float(mark.replace(",", "."))] = np.nan


def unit_of(cell: str) -> str | None:
    """The percent or currency sign that is all that keeps a cell from being a number."""
    return next((sign for sign in "%$€£¥" if is_number(cell.replace(sign, "", 1).strip())), None)


def without_unit(cells: Any, unit: str) -> Any:
    return pc.replace_substring(cells, unit, "", max_replacements=1)


def from_typed(column: Any) -> Any:
    """A column of a frame, as a chunked Arrow array of numbers or else of text."""
    try:
        column = pa.chunked_array(to_arrow(column))
        kinds = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
        return column if any(kind(column.type) for kind in kinds) else as_text(column)
    except (pa.ArrowException, OverflowError):  # mixed objects, or a type that Arrow cannot print
        cells = column.to_pylist() if isinstance(column, pa.ChunkedArray) else column
        return pa.chunked_array(to_arrow(["" if cell is None else str(cell) for cell in cells]))


def as_text(cells: Any) -> Any:
    cells = from_typed(cells) if isinstance(cells, np.ndarray) else cells
    if pa.types.is_floating(cells.type):
        cells = pc.if_else(pc.is_nan(cells), pa.NA, cells)
        with suppress(pa.ArrowInvalid):  # else a long identifier would get an exponent
            cells = cells.cast(pa.int64())
    cells = cells.cast(pa.string())
    return cells.fill_null(to_scalar("")) if cells.null_count else cells


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))


def count_number_like(cells: Any) -> int:
    return int(matches(pc.utf8_trim_whitespace(cells), NUMBER_LIKE).sum())


def is_blank(cells: Any) -> Array:
    return matches(as_text(cells), r"^\s*$")


def matches(cells: Any, pattern: str) -> Array:
    return to_numpy(pc.match_substring_regex(cells, pattern))


def has_leading_zeros(cells: Any) -> bool:
    is_text = not isinstance(cells, np.ndarray) and pa.types.is_string(cells.type)
    return bool(is_text and matches(cells[:1000], r"^\s*0[0-9]{2,}\s*$").any())


def are_numbers(cells: Any, marks: Sequence[str]) -> bool:
    """Whether numbers are the greater part of the cells that are not missing."""
    numbers, text = parse(cells, None, marks)
    return 2 * count_number_like(cells) > int((~np.isnan(numbers) | text).sum())
