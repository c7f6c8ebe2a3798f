"""Matrix Market files. SciPy parses them; this refuses what SciPy would silently misread."""

from __future__ import annotations

import io
import re
from typing import Any

import numpy as np
import scipy.io

from eckart._errors import InputError

BANNER = b"%%matrixmarket"
_COMMENTS_AND_SIZE = re.compile(rb"(?:[ \t]*(?:%[^\n]*)?\r?\n)*[^\n]*\n?")
_FORTRAN_EXPONENTS = bytes.maketrans(b"dD", b"ee")


def read_market(data: bytes) -> Any:
    head = _COMMENTS_AND_SIZE.match(data)
    assert head is not None  # the pattern matches the empty string
    preamble, body = b"%%MatrixMarket" + head[0][len(BANNER) :], data[head.end() :]
    rows, columns, entries, layout, kind, symmetry = scipy.io.mminfo(io.BytesIO(preamble))

    # SciPy reads a number up to its first odd character, so "1,5" and "1D+3" would both be 1.
    allowed = b"0123456789+- \t\r\n" + (b"" if "integer" in kind else b".eEdD")
    if odd := body.translate(None, allowed):
        position = body.index(odd[:1])
        line = (preamble + body[:position]).count(b"\n") + 1
        text = body[body.rfind(b"\n", 0, position) + 1 :].partition(b"\n")[0]
        raise InputError(
            f"Line {line} ({text.decode(errors='replace').strip()!r:.50}) does not hold plain, "
            f"finite {kind} numbers. Correct it."
        )
    # Counting first also keeps a false size line from claiming the memory.
    if layout == "array" and symmetry != "general":
        entries = rows * (columns + (-1 if symmetry == "skew-symmetric" else 1)) // 2
    per_entry = 2 * (layout == "coordinate") + {"pattern": 0, "complex": 2}.get(kind, 1)
    visible = np.frombuffer(b" " + body, np.uint8) > ord(" ")
    found = np.count_nonzero(visible[1:] > visible[:-1])
    if found != entries * per_entry:
        raise InputError(
            f"The size line promises {entries:,} entries of {per_entry} number(s) each, but "
            f"{found:,} numbers follow. The file is cut off or damaged; copy or export it again."
        )
    whole = preamble + body.translate(_FORTRAN_EXPONENTS) + b"\n"
    return scipy.io.mmread(io.BytesIO(whole), spmatrix=False)
