"""Copying a text table with numbers put into its gaps, and everything else as it was written."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np
import pyarrow.compute as pc

from eckart._base.progress import tracked
from eckart._base.spans import row_batches
from eckart._base.types import Array
from eckart._io.arrow import to_arrow, to_numpy
from eckart._io.packed import unpacked
from eckart._io.tables.cells import Kind, kind_of
from eckart._io.tables.rows import quoted, raw_rows, unquoted
from eckart._io.tables.table import Origin, Table
from eckart._io.write import FORMULA_START

# The separators that a file of each ending may have. Any other ending of text takes them all.
SEPARATORS = {".csv": ",;", ".tsv": "\t", ".tab": "\t"}
ANY_SEPARATOR = ",;\t|"
NOT_TEXT = (".npy", ".npz", ".parquet", ".pq", ".xlsx")
LINES_PER_WRITE = 5000


@dataclass
class Patch:
    """The numbers for the gaps of the table that was read from the file ``source``."""

    source: Path
    table: Table
    gaps: Array
    values: Array

    def suits(self, ending: str) -> bool:
        """Whether a copy of the file would be what a name with this ending promises."""
        origin = self.table.origin
        if origin is None or not origin.is_file or ending in NOT_TEXT or not self.source.is_file():
            return False
        return origin.layout.separator in tuple(SEPARATORS.get(ending, ANY_SEPARATOR))

    def write(self, file: BinaryIO, encoding: str | None = None) -> None:
        """Write the copy, by default in the encoding of the source."""
        own_encoding = self._origin.text.encoding or "utf-8"
        errors = "replace" if own_encoding.lower().startswith("utf-16") else "surrogateescape"
        encoder = codecs.getincrementalencoder(encoding or own_encoding)(errors)
        with (
            unpacked(self.source) as binary,
            io.TextIOWrapper(binary, own_encoding, errors, newline="") as original,
        ):
            lines = self._patched(original)
            batches = iter(lambda: "".join(islice(lines, LINES_PER_WRITE)), "")
            for text in tracked("writing", batches, expected=len(self.gaps) / LINES_PER_WRITE):
                file.write(encoder.encode(text))

    @property
    def _origin(self) -> Origin:
        assert self.table.origin is not None
        return self.table.origin

    def _patched(self, lines: Iterator[str]) -> Iterator[str]:
        """Yield the file's text. Each row of data comes with the lines up to the next one."""
        assert self.table.lines is not None
        starts = self.table.lines.tolist()
        counts = [*np.diff(starts).tolist(), None]
        yield self._rewritten("".join(islice(lines, starts[0] - 1)), {})
        has_formula = self._rows_with_formulas()
        for row, (count, cells) in enumerate(zip(counts, self._new_cells(), strict=True)):
            text = "".join(islice(lines, count))
            is_plain = count == 1 and not has_formula[row]
            yield self._rewritten(text, cells, is_plain=is_plain) if cells or not is_plain else text

    def _new_cells(self) -> Iterator[dict[int, str]]:
        """Yield for each row the text of its filled cells, by their place in the file."""
        table = self.table
        layout = self._origin.layout
        places = {name: place for place, name in enumerate(table.heading)}
        file_columns = np.array([places[name] for name in table.names])
        is_percent = np.isin(table.names, list(self._origin.percentages))
        decimal = layout.decimal or ("," if layout.separator == ";" else ".")
        for rows in row_batches(self.gaps):
            gaps = self.gaps[rows]
            columns = np.nonzero(gaps)[1]
            numbers = self.values[rows][gaps] * np.where(is_percent[columns], 100, 1)
            texts = pc.replace_substring(to_arrow(numbers).cast("string"), ".", decimal).to_pylist()
            for position in np.flatnonzero(is_percent[columns]).tolist():
                texts[position] += "%"
            if decimal == layout.separator:
                texts = list(map(quoted, texts))
            cells = zip(file_columns[columns].tolist(), texts, strict=True)
            for count in gaps.sum(axis=1).tolist():
                yield dict(islice(cells, count))

    def _rows_with_formulas(self) -> Array:
        flags = np.zeros(len(self.gaps), bool)
        for column in self.table.labels.values():
            flags |= to_numpy(pc.match_substring_regex(column, FORMULA_START))
        return flags

    def _rewritten(self, text: str, new_cells: dict[int, str], *, is_plain: bool = False) -> str:
        """Put new cells into the first row of ``text``. Unless it ``is_plain``, defuse formulas."""
        separator = self._origin.layout.separator
        line_end = next((end for end in ("\r\n", "\r") if text.endswith(end)), "\n")
        plain = text.replace(line_end, "\n")
        rows = list(raw_rows(plain, separator))
        if not is_plain:
            rows = [[_defused(cell) for cell in cells] for cells in rows]
        if new_cells:
            first = rows[0]
            first.extend([""] * (max(new_cells) + 1 - len(first)))
            for place, cell in new_cells.items():
                first[place] = cell
        joined = "\n".join(separator.join(cells) for cells in rows) + "\n" * plain.endswith("\n")
        return joined.replace("\n", line_end)


def _defused(cell: str) -> str:
    """Put an apostrophe in front of words that a spreadsheet would run as a formula."""
    text = unquoted(cell)
    is_formula = re.search(FORMULA_START, text) and kind_of(text) is Kind.WORD
    return quoted("'" + text) if is_formula else cell
