"""Matrix Market files. SciPy parses them; this refuses what SciPy would silently misread."""

from __future__ import annotations

import io
import re
from typing import Any

import numpy as np
import scipy.io

from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._io.arrays import require_matrix_shape
from eckart._io.formats.marks import MARKET_BANNER

PIECE_BYTES = 100_000
_COMMENTS_AND_SIZE = re.compile(rb"(?:[ \t]*+(?:%[^\n]*+)?\r?\n)*+[^\n]*\n?")
_EXPONENT_LETTERS = bytes.maketrans(b"dDE", b"eee")
_BARE_EXPONENT = re.compile(rb"(?<=[\d.])(?=[+-]\d{3}(?!\S))")  # Fortran drops E for 3 digits
_INTEGER = re.compile(rb"[+-]?\d+")
_REAL = re.compile(rb"[+-]?(?:\d++\.?\d*+|\.\d++)(?:[eEdD][+-]?\d+|[+-]\d{3})?")


def read_market(data: bytes) -> Any:
    """Read a whole file, as a dense array or a sparse one."""
    banner = re.search(MARKET_BANNER, data[:PIECE_BYTES])
    if banner is None:
        raise ValueError("it has no Matrix Market banner")
    head = _COMMENTS_AND_SIZE.match(data, banner.start())
    assert head is not None  # the pattern matches the empty string
    start = head.end()
    preamble = b"%%MatrixMarket" + data[banner.end() : start]
    if b"\0" in preamble:  # where SciPy's parser would lose its way
        raise ValueError("its header is not text")

    rows, columns, entries, layout, kind, symmetry = scipy.io.mminfo(io.BytesIO(preamble))
    if symmetry != "general" and rows != columns:
        raise InputError(
            f"A {rows:,} x {columns:,} matrix cannot be {symmetry}. Correct the banner."
        )
    if layout == "array":
        require_matrix_shape((rows, columns))
        entries = rows * columns
        if symmetry != "general":
            entries = rows * (columns + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    per_entry = 2 * (layout == "coordinate") + {"pattern": 0, "complex": 2}.get(kind, 1)

    # Counting first also keeps a false size line from claiming the memory.
    found, has_bare_exponents = _count_numbers(data, start, kind)
    if found != entries * per_entry:
        raise InputError(
            f"The size line promises {entries:,} entries of {per_entry} number(s) each, but "
            f"{found:,} numbers follow. The file is cut off or damaged; copy or export it again."
        )
    fortran = has_bare_exponents or max(data.find(b"d", start), data.find(b"D", start)) >= 0
    if fortran or not data.startswith(preamble) or not data.endswith(b"\n"):
        body = data[start:].translate(_EXPONENT_LETTERS)
        if has_bare_exponents:
            body = _BARE_EXPONENT.sub(b"e", body)
        data = preamble + body + b"\n"
    return scipy.io.mmread(io.BytesIO(data), spmatrix=False)


def _count_numbers(data: bytes, start: int, kind: str) -> tuple[int, bool]:
    """Count the numbers, and say whether any has an exponent without its letter.

    SciPy reads a number up to its first odd character, so "1,5" would be 1. That is refused.
    """
    count = 0
    has_bare_exponents = False
    while start < len(data):
        stop = data.find(b"\n", start + PIECE_BYTES) + 1 or len(data)
        piece = data[start - 1 : stop]  # with the line end before it
        codes = np.frombuffer(piece, np.uint8)
        visible = codes > ord(" ")
        count += int(np.count_nonzero(visible[1:] > visible[:-1]))
        if not _is_plain(piece, codes, kind):
            _require_numbers(data, start, stop, kind)
            has_bare_exponents = True  # the only odd thing that is a number
        start = stop
    return count, has_bare_exponents


def _is_plain(piece: bytes, codes: Array, kind: str) -> bool:
    """Whether some whole lines surely hold only numbers. It is far quicker than a pattern."""
    skeleton = piece.translate(_EXPONENT_LETTERS, b"0123456789+-")
    if skeleton.translate(None, b" \t\r\n" if "integer" in kind else b" \t\r\n.e"):
        return False
    if b".." in skeleton or b"e." in skeleton or b"ee" in skeleton:
        return False
    signs = np.flatnonzero((codes == ord("-")) | (codes == ord("+")))
    before = codes[signs - 1]
    is_inside_number = (before > ord(" ")) & (before <= ord("9"))
    return not is_inside_number.any()


def _require_numbers(data: bytes, start: int, stop: int, kind: str) -> None:
    """Refuse the first line in a stretch that holds something else than numbers."""
    pattern = _INTEGER if "integer" in kind else _REAL
    for offset, line in enumerate(data[start:stop].split(b"\n")):
        if not all(map(pattern.fullmatch, line.split())):
            number = data.count(b"\n", 0, start) + offset + 1
            text = line[:100].decode(errors="replace").strip()
            raise InputError(
                f"Line {number} ({text!r:.50}) does not hold plain, finite {kind} numbers. "
                "Correct it."
            )
