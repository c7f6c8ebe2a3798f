"""A workbook's sheet as rows of cells, so that one reader finds the table there and in text."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import python_calamine as calamine

from eckart._base.errors import InputError

type Rows = list[list[Any]]

LARGEST_EXACT = 1e16


def read_sheet(file: BinaryIO, sheet: str | None, notes: list[str]) -> Iterator[Iterable[Any]]:
    """Read the sheet that is named, or else the visible one with the most numbers."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
        names = _candidates(book, sheet)
        sheets = ((name, _rows_of(_open_sheet(book, name))) for name in names)
        name, rows = max(sheets, key=lambda found: _count_numbers(found[1]))
    except calamine.PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise InputError(
            f"This cannot be read as a workbook or an .npz ({error}). Export the table again."
        ) from error
    if len(names) > 1:
        notes.append(f"Read the sheet {name!r}, which has the most numbers.")

    is_used = (set(column) != {""} for column in zip(*rows, strict=True))
    margin = next((position for position, used in enumerate(is_used) if used), 0)
    return (map(_shown, row[margin:]) for row in rows)


def _candidates(book: calamine.CalamineWorkbook, sheet: str | None) -> list[str]:
    if sheet is None:
        visible = calamine.SheetVisibleEnum.Visible
        return [found.name for found in book.sheets_metadata if found.visible == visible]
    names = [name for name in book.sheet_names if name.casefold() == sheet.casefold()]
    if not names:
        choices = ", ".join(map(repr, book.sheet_names))
        raise InputError(f"There is no sheet {sheet!r}. Give one of {choices}.")
    return names


def _open_sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:  # in OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _rows_of(sheet: calamine.CalamineSheet) -> Rows:
    """Give each cell of a merged range its value, which only the first one holds.

    Words are not repeated sideways: they are a title, or the name of a group of columns.
    """
    rows: Rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
        if top >= len(rows) or left >= len(rows[top]):
            continue
        value = rows[top][left]
        is_word = isinstance(value, str)
        if is_word and right > left:
            continue
        for row in rows[top : bottom + 1]:
            row[left : right + 1] = [value] * len(row[left : right + 1])
    return rows


def _count_numbers(rows: Rows) -> int:
    return sum(isinstance(cell, float | int) for row in rows for cell in row)


def _shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0, which would spoil an identifier. A row must be one line."""
    if type(cell) is float:
        return int(cell) if cell.is_integer() and abs(cell) < LARGEST_EXACT else cell
    return " ".join(cell.splitlines()) if isinstance(cell, str) else cell
