"""Noticing that a file which does not end its last line stops inside a number."""

from __future__ import annotations

import re

from eckart._base.errors import InputError
from eckart._io.tables.cells import is_number
from eckart._io.tables.grid import Grid
from eckart._io.tables.layout import Layout
from eckart._io.tables.numbers import is_blank

JUDGED_CELLS = 200
LEAST_CELLS = 6  # fewer show no habit
LOST_DIGITS = 4  # where zeros are dropped, so many are missing once in 10,000 numbers
_EXPONENT = re.compile(r"[eEdD][-+]?[0-9]{2}")


def refuse_if_cut_short(grid: Grid, layout: Layout, earlier: list[str]) -> None:
    """Compare the file's last cell with those above it. ``earlier`` are from the piece before."""
    cells = earlier + grid.columns[-1][-JUDGED_CELLS:].to_pylist()
    above = [cell.strip() for cell in cells]
    last = above.pop()
    numbers = [cell for cell in above if is_number(cell)]
    if len(numbers) < max(LEAST_CELLS, len(above) / 2):
        return
    if not last:
        others = (column[-JUDGED_CELLS:] for column in grid.columns[-JUDGED_CELLS:-1])
        is_cut = len(numbers) == len(above) and not any(is_blank(cells).any() for cells in others)
    else:
        is_cut = is_number(last) and _is_shorter(last, numbers, layout.decimal)
    if is_cut:
        raise InputError(
            f"The file ends with {last!r} on line {grid.lines[-1]}, below numbers such as "
            f"{numbers[-1]!r}, so it may be cut off. If it is whole, end it with a line break."
        )


def _is_shorter(last: str, above: list[str], decimal: str | None) -> bool:
    """Whether a number lacks digits that the column's way of writing would have given it."""
    if all(map(_EXPONENT.search, above)):
        return not _EXPONENT.search(last)
    mark = decimal or "."
    whole, has_mark, fraction = last.partition(mark)
    wholes, _, fractions = zip(*(cell.partition(mark) for cell in above), strict=True)
    fewest = min(map(len, fractions))
    keeps_zeros = any(digits.endswith("0") and len(digits) > 1 for digits in fractions)
    if len(fraction) < fewest and (keeps_zeros or fewest - len(fraction) >= LOST_DIGITS):
        return True
    if has_mark:
        return not fraction and fewest > 0
    # Of a whole number, only a loss that leaves it far below all others shows.
    sizes = [int(re.sub(r"\D", "", digits) or 0) for digits in wholes]
    size = int(re.sub(r"\D", "", whole) or 0)
    is_short = len(whole) < min(map(len, wholes))
    return is_short and min(sizes) - size > (max(sizes) - min(sizes)) / 2 and 5 * size < min(sizes)
