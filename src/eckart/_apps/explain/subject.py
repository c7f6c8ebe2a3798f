"""The matrix to explain: typed, in a file, in memory, or a picture."""

from __future__ import annotations

import math
import os
import re
from fractions import Fraction
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, is_a
from eckart._io.arrays import require_finite
from eckart._io.inputs import dense_matrix

MAX_ENTRIES = 100_000_000
RANGE = 1e-20, 1e20  # of the largest entry; a characteristic polynomial has its 20th power


class Subject(NamedTuple):
    title: str
    planes: list[Array]
    """One matrix, or a picture's channels."""
    is_picture: bool
    notes: list[str]


def read_subject(source: Any) -> Subject:
    notes, title = list[str](), None
    if isinstance(source, str) and not os.path.exists(source):
        source = typed(source)
    elif isinstance(source, str | os.PathLike):
        from eckart._io.images.files import is_picture
        from eckart._io.matrix import read_matrix

        title = Path(source).name
        if not is_picture(source):
            source = read_matrix(source, note=notes.append)
    shape = getattr(source, "shape", ())
    if math.prod(shape) > MAX_ENTRIES:
        raise InputError(
            f"A matrix of {shape} is beyond explain's {MAX_ENTRIES:,} entries. Use svd."
        )
    grey = getattr(source, "dtype", None) == np.uint8 and min(shape, default=0) > 32
    if (
        grey
        or len(shape) == 3
        or isinstance(source, str | os.PathLike)
        or is_a(source, "PIL.Image", "Image")
    ):
        from eckart._apps.shared.channels import channels
        from eckart._io.images.files import as_picture

        colour, alpha = as_picture(source).split()
        notes += ["Transparency is left out."] * bool(alpha.size)
        return Subject(
            title or f"A picture of {colour.shape[1]:,} by {len(colour):,}",
            channels(colour),
            True,
            notes,
        )
    A = dense_matrix(source)
    require_finite(A)
    if A.dtype.kind == "c":
        raise InputError("explain draws real matrices only. Use svd for a complex one.")
    if A.any() and not RANGE[0] <= max(A.max(), -A.min()) <= RANGE[1]:
        raise InputError(
            f"The largest entry must be from {RANGE[0]:g} to {RANGE[1]:g}. Scale the matrix."
        )
    # A float32's shortest decimal is what its owner thinks it holds.
    A = A.astype(str).astype(float) if A.size <= 100 else A
    return Subject(
        title or f"The SVD of a {len(A):,} \N{MULTIPLICATION SIGN} {A.shape[1]:,} matrix",
        [A],
        False,
        notes,
    )


def typed(text: str) -> list[list[float]]:
    """Rows end at semicolons, line ends or brackets; entries at blanks or commas."""
    if re.fullmatch(r"[^\s;,]*\.[A-Za-z][A-Za-z0-9]*", text):
        raise InputError(f"There is no file {text!r:.80}. To type a matrix, write '3 0; 4 5'.")
    lines = re.split(r"[;\n\]]", text.replace("\N{MINUS SIGN}", "-").replace("[", " "))
    lines = [line.strip(" \t\r,") for line in lines if line.strip(" \t\r,")]
    if mixed := next(
        (line for line in lines if re.search(r"\d,\d", line) and re.search(r"\d\s+[-+.\d]", line)),
        None,
    ):
        raise InputError(
            f"In {mixed!r:.40}, commas could be decimal marks. Write decimals with points."
        )
    rows = [re.split(r"\s*,\s*|\s+", line) for line in lines]
    for number, row in enumerate(rows, 1):
        if len(row) != len(rows[0]):
            raise InputError(
                f"The rows are ragged: row {number} has {len(row)} entries, and row 1 has "
                f"{len(rows[0])}. Give every row the same length."
            )
    if not rows:
        raise InputError("There is no matrix. Type one as '3 0; 4 5', or name a file.")
    return [[_number(cell, i, j) for j, cell in enumerate(row, 1)] for i, row in enumerate(rows, 1)]


def _number(cell: str, row: int, column: int) -> float:
    try:
        return float(Fraction(cell) if "/" in cell else cell)
    except ValueError, ArithmeticError:
        raise InputError(f"{cell!r:.40} in row {row}, column {column} is not a number.") from None
