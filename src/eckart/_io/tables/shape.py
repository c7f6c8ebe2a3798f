"""What a table's rows look like, as the first of them show. Unusual rows are judged by it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from eckart._io.tables.cells import VALUES, Kind, kind_of, pattern_of, series_of
from eckart._io.tables.rows import Row, is_comment

JUDGED_COLUMNS = 200


@dataclass
class Shape:
    width: int
    numeric: list[int]
    """The columns that hold numbers, among the first `JUDGED_COLUMNS`."""
    plain: set[int]
    """Those of them whose numbers have nothing around them."""
    label: int | None
    """The first column of text."""
    series: str | None
    """The pattern of its labels, if they have one."""
    has_blanks: bool
    """Whether numbers are left blank where they are missing."""

    has_marked_labels: bool
    """Whether most labels start as comments do."""
    needed_width: int
    """The cells that every row must have. Those beyond are empty, or hold occasional remarks."""

    @classmethod
    def of(cls, body: Sequence[Row]) -> Shape:
        """Judge each column by most of its cells, since the header may be among the rows."""
        columns = list(zip(*(row.cells[:JUDGED_COLUMNS] for row in body), strict=True))
        width = len(body[0].cells)
        shape = cls(
            width, [], set(), None, None, False, has_marked_labels=False, needed_width=width
        )
        for position, column in enumerate(columns):
            kinds = [kind_of(cell) for cell in column]
            numbers = kinds.count(Kind.NUMBER)
            values = numbers + kinds.count(Kind.DECORATED)
            words = kinds.count(Kind.WORD)
            if values and values >= words:
                shape.numeric.append(position)
                shape.has_blanks |= Kind.BLANK in kinds
                if Kind.DECORATED not in kinds[1:]:
                    shape.plain.add(position)
            elif 2 * words > len(kinds) and shape.label is None:
                shape.label = position
                shape.series = series_of(column)
        marked = sum(is_comment(row.cells[0]) for row in body)
        shape.has_marked_labels = 2 * marked > len(body)
        shape.needed_width = _needed_width(body, shape.numeric)
        return shape

    def kinds(self, cells: Sequence[str]) -> list[Kind]:
        """Classify a row's cells in the numeric columns."""
        return [kind_of(cells[column]) for column in self.numeric if column < len(cells)]

    def count_values(self, cells: Sequence[str]) -> int:
        return sum(kind in VALUES for kind in self.kinds(cells))

    def label_of(self, cells: Sequence[str]) -> str | None:
        if self.label is None or self.label >= len(cells):
            return None
        return cells[self.label]

    def is_in_series(self, cells: Sequence[str]) -> bool:
        """Whether a row is named as the others are, which shows that it is one of them."""
        label = self.label_of(cells)
        return label is not None and pattern_of(label) == self.series

    def is_named_otherwise(self, cells: Sequence[str]) -> bool:
        """Whether a row's label breaks the series, or it starts with a word among numbers."""
        if self.series is not None:
            return not self.is_in_series(cells)
        return 0 in self.numeric and kind_of(cells[0]) is Kind.WORD

    def fits(self, cells: Sequence[str]) -> bool:
        """Whether a row has the table's width, and no word where numbers belong."""
        return len(cells) == self.width and Kind.WORD not in self.kinds(cells)


def _needed_width(body: Sequence[Row], numeric: list[int]) -> int:
    """Find the last column that has numbers in it, or in records without any, text."""
    for column in reversed(range(len(body[0].cells))):
        kinds = [kind_of(row.cells[column]) for row in body]
        is_remarks = bool(numeric) and set(kinds) <= {Kind.WORD, Kind.BLANK, Kind.GAP}
        if not is_remarks and set(kinds) != {Kind.BLANK}:
            return column + 1
    return 1
