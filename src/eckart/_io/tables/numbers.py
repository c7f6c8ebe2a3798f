"""Whole columns of cells as numbers, however those are spelt."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy, to_scalar
from eckart._io.tables import cells

type Column = Any
"""A chunked Arrow array."""

SPACE_STARTS = b" \t\n\r\xc2\xe2\xe3"  # the first bytes of the spaces, in UTF-8
LIMIT_SIGNS = ("<", ">", "≤", "≥")  # as a mark for gaps, each stands for all that start with it
LONG_COLUMN = 2000
QUICK_LOOK = 100  # cells; Arrow's cast goes on after a failure, and slowly


class Spelling(NamedTuple):
    """A way to write numbers with something around them."""

    name: str
    pattern: str
    plain: str
    """What to put in the pattern's place."""
    note: str | None = None


_MONEY = f"[{cells.CURRENCIES}]"
# Units that look like flags. Days and seconds are taken for flags only beside bare numbers.
_UNITS = r" (bn|ns|us)$"
_LONE_UNITS = r" (bn|ns|us|d|s)$"
PERCENT = Spelling("percent", r"\s*%$", "", "Read percentages as fractions")
FLAGS = Spelling("flags", cells.FLAG + "$", "", "Passed over the flags beside the numbers")
BRACKETS = Spelling("brackets", r"^\((.*)\)$", r"-\1", "Read numbers in brackets as negative")
TRUE = Spelling("boolean", r"(?i)^true$", "1")
FULL_WIDTH = Spelling("full width", "[\uff10-\uff19]", "")
# They are undone in this order.
SPELLINGS = (
    Spelling("quotes", r"""^=?["']([^"']*)["']?$""", r"\1"),
    FLAGS,
    Spelling("no money", rf"^{_MONEY}\s*-$", "0"),
    Spelling("money", rf"[\s\x{{a0}}]*{_MONEY}[\s\x{{a0}}]*", ""),
    PERCENT,
    BRACKETS,
    Spelling("trailing minus", r"^([0-9][0-9.,]*)-$", r"-\1"),
    TRUE,
    Spelling("boolean", r"(?i)^false$", "0"),
)


class Parsed(NamedTuple):
    values: Array
    """NaN where a cell is missing, or holds text."""
    is_text: Array


def parse(column: Column, decimal: str | None, marks: Sequence[str] = ()) -> Parsed:
    """Read plain numbers from text. ``marks`` are further spellings of a missing cell."""
    if decimal != ",":
        with suppress(pa.ArrowInvalid):
            pc.cast(column[:QUICK_LOOK], pa.float64())
            return Parsed(_as_floats(pc.cast(column, pa.float64())), np.zeros(len(column), bool))

    column = pc.utf8_trim_whitespace(column)
    is_number = pc.match_substring_regex(column, cells.number_pattern(decimal))
    gap = "|".join([cells.MISSING, *map(_pattern_of_mark, marks)])
    is_gap = pc.match_substring_regex(column, gap)

    grouping = r"\." if decimal == "," else ","
    digits = column.filter(is_number)
    digits = pc.replace_substring_regex(digits, f"{cells.GROUP_MARKS}|{grouping}", "")
    for old, new in ((",", "."), (cells.MINUS, "-"), ("d", "e"), ("D", "e")):
        digits = pc.replace_substring(digits, old, new)
    values = np.full(len(column), np.nan)
    values[to_numpy(is_number)] = _as_floats(pc.cast(digits, pa.float64()))
    return Parsed(values, ~to_numpy(pc.or_(is_number, is_gap)))


def _pattern_of_mark(mark: str) -> str:
    mark = mark.strip()
    return f"^{mark}" if mark in LIMIT_SIGNS else f"^{re.escape(mark)}$"


def limits_in(column: Column | Array) -> Column | None:
    """Empty every cell but those such as "<0.05", or return None if there are no such."""
    if isinstance(column, np.ndarray) or not pa.types.is_string(column.type):
        return None
    column = pc.utf8_trim_whitespace(column)
    is_limit = matches(column, f"^[{''.join(LIMIT_SIGNS)}]") & ~matches(column, cells.MISSING)
    return pc.if_else(to_arrow(is_limit), column, to_scalar("")) if is_limit.any() else None


def parse_spelt(
    column: Column, plain: Parsed, decimal: str | None, marks: Sequence[str]
) -> tuple[Parsed, list[Spelling]]:
    """Read a column again without its signs and flags, and return those that it had.

    ``plain`` is what `parse` made of it. A spelling that the column contradicts is not undone.
    """
    column = pc.utf8_trim_whitespace(column)
    has_plain = bool(np.isfinite(plain.values).any())
    found: list[Spelling] = []
    if matches(column, FULL_WIDTH.pattern).any():
        column = pc.utf8_normalize(column, "NFKC")
        found.append(FULL_WIDTH)
    for spelling in SPELLINGS:
        if not matches(column, spelling.pattern).any():
            continue
        if spelling is PERCENT and plain.values[np.isfinite(plain.values)].any():
            continue  # beside 12%, is 5 a share or a percentage?
        if spelling is BRACKETS and ((plain.values < 0).any() or not (has_plain or found)):
            continue  # then they hold something else, such as standard errors
        if spelling is FLAGS and matches(column, _UNITS if has_plain else _LONE_UNITS).any():
            continue
        if spelling.name == "boolean" and has_plain:
            continue
        column = pc.replace_substring_regex(column, spelling.pattern, spelling.plain)
        found.append(spelling)
    if not found:
        return plain, []

    values, is_text = parse(column, decimal, marks)
    if PERCENT in found:
        values /= 100
    return Parsed(values, is_text), found


def copy_numbers(column: Column, out: Array) -> None:
    """Copy a column of numbers into ``out``, with NaN for null."""
    top = 0
    for chunk in column.chunks:
        if chunk.type != pa.float64():
            chunk = chunk.cast(pa.float64(), safe=False)
        count = len(chunk)
        if count:
            # Read from the buffer, since `to_numpy` would copy a chunk to fill in its nulls.
            data = chunk.buffers()[1]
            out[top : top + count] = np.frombuffer(data, float, count, offset=8 * chunk.offset)
            top += count
    if column.null_count:
        out[to_numpy(column.is_null())] = np.nan


def _as_floats(column: Column) -> Array:
    values = np.empty(len(column))
    copy_numbers(column, values)
    return values


def blank_out(values: Array, marks: Sequence[str]) -> None:
    """Put NaN in place of each of ``marks`` that is a number, such as -999."""
    for mark in marks:
        with suppress(ValueError):
            values[values == float(mark.replace(",", "."))] = np.nan


def from_typed(column: Any) -> Column:
    """Convert a column of any library to one of numbers, or else of text."""
    try:
        column = pa.chunked_array(to_arrow(column))
        kinds = (pa.types.is_floating, pa.types.is_integer, pa.types.is_decimal)
        return column if any(is_kind(column.type) for is_kind in kinds) else as_text(column)
    except (pa.ArrowException, OverflowError):  # mixed objects, or a type that Arrow cannot print
        entries = column.to_pylist() if isinstance(column, pa.ChunkedArray) else column
        texts = ["" if entry is None else str(entry) for entry in entries]
        return pa.chunked_array(to_arrow(texts))


def as_text(column: Column | Array) -> Column:
    """Convert a column to text, in which a missing cell is empty."""
    if isinstance(column, np.ndarray):
        column = from_typed(column)
    if pa.types.is_floating(column.type):
        column = pc.if_else(pc.is_nan(column), pa.NA, column)
        with suppress(pa.ArrowInvalid):  # else a long identifier would get an exponent
            column = column.cast(pa.int64())
    column = column.cast(pa.string())
    return column.fill_null(to_scalar("")) if column.null_count else column


def matches(column: Column, pattern: str) -> Array:
    """Flag the cells of a text column in which a regular expression finds something."""
    return to_numpy(pc.match_substring_regex(column, pattern))


def is_blank(column: Column | Array) -> Array:
    """Flag the cells that hold nothing, or only spaces."""
    if isinstance(column, np.ndarray):
        return np.asarray(np.isnan(column))
    if not pa.types.is_string(column.type):
        return to_numpy(column.is_null(nan_is_null=True))
    if starts_with(column, SPACE_STARTS).any():
        column = pc.utf8_trim_whitespace(column)
    return np.asarray(to_numpy(pc.binary_length(column)) == 0)


def starts_with(column: Column, first_bytes: bytes) -> Array:
    """Flag the cells that start with one of these bytes, far quicker than a pattern would."""
    is_wanted = np.zeros(256, bool)
    is_wanted[list(first_bytes)] = True
    flags = [np.zeros(0, bool)]
    for chunk in column.chunks:
        _, offsets, data = chunk.buffers()
        if data is None or not data.size or not len(chunk):
            flags.append(np.zeros(len(chunk), bool))
            continue
        starts = np.frombuffer(offsets, np.int32, len(chunk) + 1, offset=4 * chunk.offset)
        first = np.frombuffer(data, np.uint8).take(starts[:-1], mode="clip")
        flags.append(is_wanted[first] & (starts[1:] > starts[:-1]))
    return np.concatenate(flags)


def is_all_words(column: Column, marks: Sequence[str]) -> bool:
    """Whether a long column shows nothing but words, at its top and all along it."""
    if len(column) < LONG_COLUMN:
        return False
    spread = np.linspace(QUICK_LOOK, len(column) - 1, QUICK_LOOK).astype(int)
    sample = column[:QUICK_LOOK].to_pylist() + [column[row].as_py() for row in spread.tolist()]
    words = (cell.strip() for cell in sample)
    return all(cells.kind_of(word) is cells.Kind.WORD and word not in marks for word in words)


def count_number_like(column: Column) -> int:
    """Count the cells that hold a number, with or without something around it."""
    return int(matches(pc.utf8_trim_whitespace(column), cells.NUMBER_LIKE).sum())


def are_numbers(column: Column, marks: Sequence[str]) -> bool:
    """Whether numbers are the greater part of the cells that are not missing."""
    values, is_text = parse(column, None, marks)
    present = int((~np.isnan(values) | is_text).sum())
    return 2 * count_number_like(column) > present
