"""What a row's labels say of whether it is a summary. They lower the proof that numbers must give.

A label that is like the others, as "S25" is below "S24", settles that the row is data.
"""

from __future__ import annotations

from enum import IntEnum

import numpy as np

from eckart._io.tables import summary_words
from eckart._io.tables.cells import is_number, pattern_of, series_of
from eckart._io.tables.table import Table

JUDGED_LABELS = 100
MAX_LABEL_COLUMNS = 6
LAST_ROWS = 16  # among which a blank line sets summaries apart


class Mark(IntEnum):
    IN_SERIES = 0
    NONE = 1
    UNLIKE = 2
    """Blank, of another pattern than the rest, or set apart by a blank line."""
    NAMED = 3


class Marks:
    """The marks of a table's rows, by their positions. In a ``log``, only a name counts."""

    def __init__(self, table: Table, *, is_log: bool) -> None:
        self._table = table
        self._is_log = is_log
        self._labels = list(table.labels.values())[:MAX_LABEL_COLUMNS]
        self._samples = [
            [cell.strip() for cell in column[:JUDGED_LABELS].to_pylist()] for column in self._labels
        ]
        self._series = [series_of(sample) for sample in self._samples]
        # Numbers in a later column of labels may be totals, which say nothing of their row.
        self._series[1:] = [None if is_number(each or "") else each for each in self._series[1:]]
        self._known: dict[int, Mark] = {}

    @property
    def is_bare(self) -> bool:
        """Whether the table has neither labels nor a header."""
        return not self._labels and not any(self._table.heading.values())

    def __getitem__(self, row: int) -> Mark:
        if row not in self._known:
            self._known[row] = self._mark(row)
        return self._known[row]

    def is_plainly_named(self, row: int) -> bool:
        """Whether a label says "Total" or "Mean" and nothing else, and is no category."""
        return any(
            summary_words.plainly_names_summary(text) and sample.count(text) <= 1
            for text, sample in zip(self._texts(row), [*self._samples, []], strict=False)
        )

    def is_named_total(self, row: int) -> bool:
        return any(map(summary_words.plainly_names_total, self._texts(row)))

    def _texts(self, row: int) -> list[str]:
        texts = [column[int(row)].as_py().strip() for column in self._labels]
        stub = self._table.stubs.get(int(self._table.rows[row]))
        return texts if stub is None else [*texts, stub]

    def _mark(self, row: int) -> Mark:
        texts = self._texts(row)
        is_named = any(map(summary_words.is_summary_word, texts))
        if self._is_log:  # a user may be called Max, but has an item
            return Mark.NAMED if is_named and "" in texts else Mark.IN_SERIES

        has_stub = len(texts) > len(self._labels)
        is_unlike = has_stub or self._is_set_apart(row)
        is_like = False
        for text, sample, series in zip(texts, self._samples, self._series, strict=False):
            blanks = sample.count("")
            if not text:
                is_unlike |= blanks <= max(len(sample) / 5, 1)
            elif series is not None:
                is_like |= pattern_of(text) == series
                is_unlike |= pattern_of(text) != series
            else:
                is_unlike |= blanks > len(sample) / 2
        if is_like and not is_unlike:
            return Mark.IN_SERIES
        if is_named:
            return Mark.NAMED
        return Mark.UNLIKE if is_unlike else Mark.NONE

    def _is_set_apart(self, row: int) -> bool:
        lines = self._table.lines
        if lines is None or row < max(len(lines) - LAST_ROWS, 3):
            return False
        *usual, own = np.diff(lines[row - 3 : row + 1])
        return bool(own > 1 and max(usual) == 1)
