"""A workbook's sheet as delimited text, so that one reader finds the table in both."""

from __future__ import annotations

import csv
import io
from collections.abc import Callable
from typing import Any

import python_calamine as calamine

from eckart._base.errors import InputError


def sheet_as_text(file: Any, sheet: str | None, note: Callable[[str], object]) -> io.BytesIO:
    """Tab-separated, with decimal points. By default, the visible sheet with the most numbers."""
    try:
        book = calamine.CalamineWorkbook.from_filelike(file)
        if sheet is None:
            visible = calamine.SheetVisibleEnum.Visible
            names = [found.name for found in book.sheets_metadata if found.visible == visible]
        elif not (names := [n for n in book.sheet_names if n.casefold() == sheet.casefold()]):
            choices = ", ".join(map(repr, book.sheet_names))
            raise InputError(f"There is no sheet {sheet!r}. Give one of {choices}.")
        sheets = (
            (name, book.get_sheet_by_name(name, load_merged_cells=False).to_python(False))
            for name in names
        )
        name, rows = max(sheets, key=lambda found: _count_numbers(found[1]))
    except calamine.PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except calamine.CalamineError as error:
        raise InputError(
            f"This cannot be read as a workbook or an .npz ({error}). Export the table again."
        ) from error
    if len(names) > 1:
        note(f"Read the sheet {name!r}, which has the most numbers.")
    margin = next((i for i, column in enumerate(zip(*rows, strict=True)) if set(column) != {""}), 0)
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows(map(_shown, row[margin:]) for row in rows)
    return io.BytesIO(text.getvalue().encode(errors="replace"))


def _count_numbers(rows: list[list[Any]]) -> int:
    return sum(isinstance(cell, float | int) for row in rows for cell in row)


def _shown(cell: Any) -> Any:
    """A workbook stores 7 as 7.0, which would spoil an identifier."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else cell
