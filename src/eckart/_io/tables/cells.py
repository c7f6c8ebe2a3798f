"""What one cell of a table says: a number, a gap or a word."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from eckart._base.errors import InputError

# These patterns are read by both Python's re and Arrow's RE2.
MINUS = "\u2212"
DASHES = "-\u2013\u2014"
GROUP_MARKS = "[ '\u2019\u00a0\u202f\u2009]"  # between thousands, beside points and commas
CURRENCIES = "$€£¥₹"
ERROR_VALUE = r"#(n/a|nv|[a-z/0]+[!?])"  # a spreadsheet's, such as #DIV/0!
MISSING = rf"(?i)^(|n[/.]?a\.?|<na>|-?nan|null|none|missing|\\n|[{DASHES}.?:…]+|{ERROR_VALUE})$"
BOOLEAN = r"(?i)^(true|false)$"
# After a number or a gap: Eurostat's letters, or the mark of a footnote.
FLAG = r"( +[bcdefnprsuz]{1,3}| *\([a-z]{1,3}\)| *\[[a-z0-9]{1,3}\]| *[*†‡]+)"

MAX_CACHED = 60  # characters; no number is longer
MAX_MARKED = 20_000  # cells that are looked at for the decimal mark
SERIES_SHARE = 0.75  # of a column's labels, which must share a pattern
LEAST_SERIES = 3


def number_pattern(decimal: str | None) -> str:
    """Match a plain number. With no decimal mark established, a comma is part of none."""
    mark = "," if decimal == "," else r"\."
    group = {".": f"(,|{GROUP_MARKS})", ",": rf"(\.|{GROUP_MARKS})", None: GROUP_MARKS}[decimal]
    whole = rf"[0-9]+|[1-9][0-9]{{0,2}}({group}[0-9]{{3}})+"
    if decimal == ".":
        whole += r"|[1-9][0-9]?(,[0-9]{2})+,[0-9]{3}"  # in lakhs and crores
    digits = rf"(({whole})({mark}[0-9]*)?|{mark}[0-9]+)([ed][-+]?[0-9]+)?"
    return rf"(?i)^[-+{MINUS}]?({digits}|inf|infinity)$"


# A number with something around it, such as "<0.05" or "12%". It is never a label.
_BEFORE = f"[-+<>=~≤≥{CURRENCIES}('\" {MINUS}]*"
_DIGITS = rf"([.,]?[0-9]+({GROUP_MARKS}[0-9]{{3}}|,[0-9]+|\.[0-9]{{3}})*([.,][0-9]*)?|inf)"
_AFTER = f'[-%{CURRENCIES})" \u00a0]*'
NUMBER_LIKE = rf"^{_BEFORE}{_DIGITS}([eEdD][-+]?[0-9]+)?{_AFTER}$"

is_missing = re.compile(MISSING).match
_has_point = re.compile(number_pattern(".")).match
_has_comma = re.compile(number_pattern(",")).match
_is_decorated = re.compile(NUMBER_LIKE.removesuffix("$") + f"{FLAG}?$").match
_is_boolean = re.compile(BOOLEAN).match
_is_flagged_gap = re.compile(f":{FLAG}$").match
_NARROWED = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # East Asian full-width forms
_DECORATION = re.compile(rf"{FLAG}$|[%{CURRENCIES}()]")


class Kind(Enum):
    BLANK = auto()
    GAP = auto()
    """A mark for a missing value, such as NA."""
    NUMBER = auto()
    DECORATED = auto()
    """A number with a sign or a flag, or a boolean."""
    WORD = auto()


VALUES = (Kind.NUMBER, Kind.DECORATED)


def kind_of(cell: str) -> Kind:
    """Classify a cell that has no spaces around it."""
    return Kind.WORD if len(cell) > MAX_CACHED else _kind_of_short(cell)


@lru_cache(maxsize=1 << 15)
def _kind_of_short(cell: str) -> Kind:
    if not cell:
        return Kind.BLANK
    if is_number(cell):
        return Kind.NUMBER
    if is_missing(cell) or _is_flagged_gap(cell):
        return Kind.GAP
    if _is_decorated(cell) or _is_boolean(cell) or is_number(cell.translate(_NARROWED)):
        return Kind.DECORATED
    return Kind.WORD


def is_number(cell: str) -> bool:
    """Whether a cell is a plain number, with either decimal mark."""
    return bool(_has_point(cell) or _has_comma(cell))


def is_value(cell: str) -> bool:
    return kind_of(cell) in VALUES


def as_float(cell: str, decimal: str | None) -> float:
    """Read a plain number, or return NaN for anything else."""
    if not (_has_comma if decimal == "," else _has_point)(cell):
        return float("nan")
    grouping = r"\." if decimal == "," else ","
    digits = re.sub(f"{GROUP_MARKS}|{grouping}", "", cell.lower())
    return float(digits.replace(",", ".").replace(MINUS, "-").replace("d", "e"))


def decimal_mark(columns: Sequence[Sequence[str]], usual: str) -> str | None:
    """Return the decimal mark that the cells prove, or None if they are all whole numbers.

    ``usual`` is the mark that goes with the file's separator.
    """
    marked = list(islice(_marked_numbers(columns), MAX_MARKED))
    only_points = sum(not _has_comma(cell) for cell in marked)
    only_commas = sum(not _has_point(cell) for cell in marked)
    if only_points or only_commas:
        return "." if only_points >= only_commas else ","

    # Each reads both ways, as 1,234 does.
    unusual = [cell for cell in marked if usual not in cell]
    if not unusual:
        return usual if marked else None
    has_thousands = len(marked) > 1 and any(map(_groups_thousands, columns))
    if len(unusual) < len(marked) or has_thousands:
        return usual
    raise InputError(
        f"{unusual[0]!r} could have a decimal mark or a thousands separator. "
        "Say which mark is the decimal one with --decimal."
    )


def _marked_numbers(columns: Iterable[Sequence[str]]) -> Iterable[str]:
    """Yield the numbers that have a point or a comma, without what is around them."""
    for column in columns:
        for cell in column:
            if "." in cell or "," in cell:
                kind = kind_of(cell)
                bare = _DECORATION.sub("", cell).strip() if kind is Kind.DECORATED else cell
                if kind is Kind.NUMBER or (kind is Kind.DECORATED and is_number(bare)):
                    yield bare


def _groups_thousands(column: Sequence[str]) -> bool:
    """Whether every number below 1000 is bare, and every other has three digits after a mark.

    Decimals that drop their zeros would also come with one digit or two.
    """
    bare = [cell for cell in column if cell.lstrip("-").isdecimal()]
    has_marked = any(_marked_numbers([column]))
    return has_marked and bool(bare) and all(len(cell.lstrip("-")) <= 3 for cell in bare)


def pattern_of(label: str) -> str:
    """Reduce a label to what it shares with others of a series: "S12" and "S7" both give "S0"."""
    if len(label) == 1 and label.isascii() and label.isalpha():
        return "a"
    return re.sub(r"[0-9]+", "0", label[:MAX_CACHED])


def series_of(labels: Sequence[str]) -> str | None:
    """Return the pattern of labels that count, as sample names and dates do; or else None."""
    patterns = Counter(map(pattern_of, labels))
    for pattern, count in patterns.most_common(1):
        is_common = count >= max(SERIES_SHARE * len(labels), LEAST_SERIES)
        is_alphabet = pattern == "a" and len(set(labels)) == len(labels)
        if is_common and ("0" in pattern or is_alphabet):
            return pattern
    return None
