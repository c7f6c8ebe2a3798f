"""Reading the matrix to explain: typed, in a file, in memory, or a picture."""

import math
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.explain.steps import TIMES
from eckart._base.errors import InputError
from eckart._base.types import Array, is_a
from eckart._io.arrays import require_finite
from eckart._io.inputs import dense_matrix

MAX_ENTRIES = 100_000_000
LARGEST_ENTRY_RANGE = (1e-20, 1e20)  # a characteristic polynomial has its 20th power
MAX_WRITTEN_ENTRIES = 100  # a matrix with more is never written out
MAX_BYTE_MATRIX_SIDE = 32  # bytes with both sides above this are taken for a grey picture

_FILE_NAME = re.compile(r"[^\s;,]*\.[A-Za-z][A-Za-z0-9]*")
_ROW_END = re.compile(r"[;\n\]]")
_ENTRY_END = re.compile(r"\s*,\s*|\s+")
_COMMA_BETWEEN_DIGITS = re.compile(r"\d,\d")
_BLANK_BETWEEN_NUMBERS = re.compile(r"\d\s+[-+.\d]")


class Subject(NamedTuple):
    """What is to be explained. ``planes`` holds one matrix, or each channel of a picture."""

    title: str
    planes: list[Array]
    is_picture: bool
    notes: list[str]

    @property
    def matrix(self) -> Array:
        """The matrix, or a picture's first channel."""
        return self.planes[0]


def read_subject(source: Any) -> Subject:
    """Read whatever `explain` takes. A string is a file's name if there is such a file."""
    if isinstance(source, str) and not os.path.exists(source):
        return _from_memory(typed(source))
    if isinstance(source, str | os.PathLike):
        return _from_file(source)
    return _from_memory(source)


def centred(subject: Subject) -> Subject:
    """Subtract each column's mean, and note that this was done."""
    if subject.is_picture:
        raise InputError("A picture cannot be centred. Leave out center.")
    matrix = subject.matrix - subject.matrix.mean(axis=0)
    notes = [*subject.notes, "Each column's mean was subtracted first."]
    return subject._replace(planes=[matrix], notes=notes)


def _from_file(path: str | os.PathLike[str]) -> Subject:
    from eckart._io.images.files import is_picture
    from eckart._io.matrix import read_matrix

    notes: list[str] = []
    if is_picture(path):
        subject = _picture(path)
    else:
        subject = _from_memory(read_matrix(path, note=notes.append))
    return subject._replace(title=Path(path).name or subject.title, notes=notes + subject.notes)


def _from_memory(source: Any) -> Subject:
    """Take an array, or anything like one, as a picture if it looks like one, else as a matrix."""
    shape = getattr(source, "shape", ())
    if math.prod(shape) > MAX_ENTRIES:
        raise InputError(
            f"A matrix of {shape} is beyond explain's {MAX_ENTRIES:,} entries. Use svd."
        )
    holds_bytes = getattr(source, "dtype", None) == np.uint8
    is_grey_picture = holds_bytes and min(shape, default=0) > MAX_BYTE_MATRIX_SIDE
    if is_grey_picture or len(shape) == 3 or is_a(source, "PIL.Image", "Image"):
        return _picture(source)
    return _matrix(source)


def _picture(source: Any) -> Subject:
    from eckart._apps.shared.channels import channels
    from eckart._io.images.files import as_picture

    colour, alpha = as_picture(source).split()
    height, width, _ = colour.shape
    notes = ["Transparency is left out."] if alpha.size else []
    title = f"A picture of {width:,} by {height:,}"
    return Subject(title, channels(colour), is_picture=True, notes=notes)


def _matrix(source: Any) -> Subject:
    A = dense_matrix(source)
    require_finite(A)
    if A.dtype.kind == "c":
        raise InputError("explain draws real matrices only. Use svd for a complex one.")
    low, high = LARGEST_ENTRY_RANGE
    largest = max(A.max(), -A.min())
    if largest and not low <= largest <= high:
        raise InputError(f"The largest entry must be from {low:g} to {high:g}. Scale the matrix.")
    if A.size <= MAX_WRITTEN_ENTRIES:
        # A float32's shortest decimal is what its owner thinks it holds.
        A = A.astype(str).astype(float)
    rows, columns = A.shape
    title = f"The SVD of a {rows:,} {TIMES} {columns:,} matrix"
    return Subject(title, [A], is_picture=False, notes=[])


def typed(text: str) -> list[list[float]]:
    """Parse a typed matrix such as ``"3 0; 4 5"``.

    Rows end at semicolons, line ends or brackets, and entries at blanks or commas.
    """
    if _FILE_NAME.fullmatch(text):
        raise InputError(f"There is no file {text!r:.80}. To type a matrix, write '3 0; 4 5'.")
    text = text.replace("\N{MINUS SIGN}", "-").replace("[", " ")
    lines = [line.strip(" \t\r,") for line in _ROW_END.split(text)]
    rows = [_entries(line) for line in lines if line]
    if not rows:
        raise InputError("There is no matrix. Type one as '3 0; 4 5', or name a file.")
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"The rows are ragged: row {number} has {len(row)} entries, and row 1 has "
                f"{len(rows[0])}. Give every row the same length."
            )
    return [
        [_number(entry, row=i, column=j) for j, entry in enumerate(row, 1)]
        for i, row in enumerate(rows, 1)
    ]


def _entries(line: str) -> list[str]:
    """Split a row into its entries, unless it could be read in two ways, as "1,5 2,5" can."""
    if _COMMA_BETWEEN_DIGITS.search(line) and _BLANK_BETWEEN_NUMBERS.search(line):
        raise InputError(
            f"In {line!r:.40}, commas could be decimal marks. Write decimals with points."
        )
    return _ENTRY_END.split(line)


def _number(entry: str, row: int, column: int) -> float:
    """Parse a decimal or a fraction."""
    try:
        return float(Fraction(entry) if "/" in entry else entry)
    except ValueError, ArithmeticError:
        message = f"{entry!r:.40} in row {row}, column {column} is not a number."
        raise InputError(message) from None
