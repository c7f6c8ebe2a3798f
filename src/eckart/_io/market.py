"""Matrix Market files. SciPy parses them; this refuses what SciPy would silently misread."""

from __future__ import annotations

import io
import re
from typing import Any

import numpy as np
import scipy.io

from eckart._base.errors import InputError

BANNER = b"%%matrixmarket"
PIECE_BYTES = 100_000
_COMMENTS_AND_SIZE = re.compile(rb"(?:[ \t]*(?:%[^\n]*)?\r?\n)*[^\n]*\n?")
_FORTRAN_EXPONENTS = bytes.maketrans(b"dD", b"ee")


def read_market(data: bytes) -> Any:
    head = _COMMENTS_AND_SIZE.match(data)
    assert head is not None  # the pattern matches the empty string
    preamble, start = b"%%MatrixMarket" + head[0][len(BANNER) :], head.end()
    rows, columns, entries, layout, kind, symmetry = scipy.io.mminfo(io.BytesIO(preamble))
    if layout == "array" and symmetry != "general":
        entries = rows * (columns + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    per_entry = 2 * (layout == "coordinate") + {"pattern": 0, "complex": 2}.get(kind, 1)
    # Counting first also keeps a false size line from claiming the memory.
    if (found := _count_numbers(data, start, kind)) != entries * per_entry:
        raise InputError(
            f"The size line promises {entries:,} entries of {per_entry} number(s) each, but "
            f"{found:,} numbers follow. The file is cut off or damaged; copy or export it again."
        )
    fortran = max(data.find(b"d", start), data.find(b"D", start)) >= 0
    if fortran or not data.startswith(preamble) or not data.endswith(b"\n"):
        data = preamble + data[start:].translate(_FORTRAN_EXPONENTS) + b"\n"
    return scipy.io.mmread(io.BytesIO(data), spmatrix=False)


def _count_numbers(data: bytes, start: int, kind: str) -> int:
    """SciPy reads a number up to its first odd character, so "1,5" would be 1. That is refused."""
    allowed, count = b"0123456789+- \t\r\n" + (b"" if "integer" in kind else b".eEdD"), 0
    for first in range(start, len(data), PIECE_BYTES):
        piece = data[first - 1 : first + PIECE_BYTES]
        if odd := piece.translate(None, allowed):
            position = data.index(odd[:1], first)
            line = data.count(b"\n", 0, position) + 1
            text = data[data.rfind(b"\n", 0, position) + 1 : position + 50].partition(b"\n")[0]
            raise InputError(
                f"Line {line} ({text.decode(errors='replace').strip()!r:.50}) does not hold plain, "
                f"finite {kind} numbers. Correct it."
            )
        visible = np.frombuffer(piece, np.uint8) > ord(" ")
        count += int(np.count_nonzero(visible[1:] > visible[:-1]))
    return count
