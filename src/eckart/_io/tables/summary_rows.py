"""Finding rows that only sum up the others: totals, means and the like, in any language."""

from __future__ import annotations

import math

import numpy as np

from eckart._base.errors import InputError
from eckart._base.spans import as_slice
from eckart._base.types import Array
from eckart._io.dialect import Dialect
from eckart._io.tables.row_marks import Mark, Marks
from eckart._io.tables.statistics import (
    SUM,
    TELLING,
    USUAL,
    Match,
    Tally,
    last_digit,
    match,
    witnesses,
)
from eckart._io.tables.subtotals import find_subtotals
from eckart._io.tables.table import Table

# How likely data are to agree by chance, for a row to be taken as a summary, or to be asked about.
PROOF = 1e-6
PROOF_IF_UNLIKE = 0.02
PROOF_IF_NAMED = 0.2
DOUBT = 1e-3

FOOT_ROWS = 6  # that are tried whatever their labels
LONG_TABLE = 5000
LONG_FOOT_ROWS = 2
MAX_FOOT_ROWS = 16
LEAST_OTHERS = 4  # for a row that nothing marks
LEAST_BARE_ROWS = 8  # a smaller bare matrix is an example that was made so
UNPROVED = "a summary"  # starts what is said of a row whose numbers are not known


def find_summary_rows(
    table: Table, dialect: Dialect, before: Tally | None = None
) -> dict[int, str]:
    """Return the position of each row of summaries, with what it holds.

    ``before`` stands for the rows above these, where the table is not all in memory.
    """
    if dialect.keep_totals or not table.names or len(table.rows) < 3:
        return {}
    return _Finder(table, dialect, before).find()


class _Finder:
    """Its methods take the ``values`` that are still data, and their ``rows`` in the table."""

    def __init__(self, table: Table, dialect: Dialect, before: Tally | None) -> None:
        self._table = table
        self._asks = dialect.keep_totals is None
        self._before = before
        self._is_log = dialect.holds_records and len(table.names) == 1
        self._marks = Marks(table, is_log=self._is_log)
        self._found: dict[int, str] = {}

    def find(self) -> dict[int, str]:
        only_at_end = self._before is not None or self._is_log
        if not only_at_end:
            self._found = find_subtotals(self._table.values, self._marks)
        self._find_at_end(*self._rest(), is_top=False)
        if not only_at_end:
            values, rows = self._rest()
            self._find_at_end(values[::-1], rows[::-1], is_top=True)
            self._find_anywhere(*self._rest())
        return dict(sorted(self._found.items()))

    def _rest(self) -> tuple[Array, Array]:
        rows = np.delete(np.arange(len(self._table.rows)), list(self._found))
        return self._table.values[as_slice(rows)], rows

    def _match(self, values: Array, rows: Array, at: int, others: slice | Array) -> Match | None:
        """Return a row's agreement with a statistic, if enough of its cells agree."""
        mark = self._marks[rows[at]]
        if mark is Mark.IN_SERIES:
            return None
        found = match(values, at, others, is_named=mark is Mark.NAMED, before=self._before)
        if found is None:
            return None
        if mark is Mark.NAMED and self._marks.is_plainly_named(rows[at]):
            return found if found.share_of_any >= 0.5 else None
        return found if found.is_whole else None

    def _is_proved(self, row: int, found: Match) -> bool:
        """Whether a row's mark and its agreement are proof together."""
        mark = self._marks[row]
        is_telling = found.statistic in TELLING
        if mark is Mark.NAMED:
            has_witnesses = is_telling or len(self._table.names) > 2
            agrees = has_witnesses and found.chance < PROOF_IF_NAMED
            return agrees or self._marks.is_plainly_named(row)
        return mark is Mark.UNLIKE and found.chance < (
            PROOF_IF_UNLIKE if is_telling else DOUBT / 10
        )

    def _find_at_end(self, values: Array, rows: Array, *, is_top: bool) -> None:
        """Find the block of statistics that ends the table, trying the longest first."""
        depth = FOOT_ROWS if len(rows) < LONG_TABLE else LONG_FOOT_ROWS
        if is_top:
            depth = 1
        for deeper, row in enumerate(rows[::-1][:MAX_FOOT_ROWS].tolist(), 1):
            if self._marks[row] >= Mark.UNLIKE:
                depth = max(depth, deeper)
            elif deeper > depth:
                break
        for start in range(max(len(rows) - depth, 2), len(rows)):
            if self._take_block(values, rows, start, is_top=is_top):
                return
        self._settle_by_name(values, rows)

    def _take_block(self, values: Array, rows: Array, start: int, *, is_top: bool) -> bool:
        """Set aside the rows from ``start`` on, if they sum up those before."""
        others = slice(0, start)
        first = self._match(values, rows, start, others)
        if first is None:
            return False
        later = [self._match(values, rows, at, others) for at in range(start + 1, len(rows))]
        block = dict(zip(rows[start:].tolist(), [first, *later], strict=True))
        if not self._is_summary(block, first, start, is_top=is_top):
            return False

        where = "below" if is_top else "above"
        for row, found in block.items():
            if found is not None:
                self._found[row] = f"the {found.statistic} of the rows {where}"
            elif self._marks[row] is not Mark.IN_SERIES:
                if self._marks[row] is Mark.NONE:
                    self._ask(row, "comes after a summary of the rows")
                self._found[row] = f"{UNPROVED} of the rows {where}"
        return True

    def _is_summary(
        self, block: dict[int, Match | None], first: Match, others: int, *, is_top: bool
    ) -> bool:
        """Weigh a block whose ``first`` row agrees with a statistic of so many ``others``."""
        first_row = next(iter(block))
        agreeing = {row: found for row, found in block.items() if found is not None}
        if any(self._is_proved(row, found) for row, found in agreeing.items()):
            # The first may be a row of data that is near the median, above the true summaries.
            is_marked = self._marks[first_row] is Mark.NAMED or self._is_proved(first_row, first)
            return is_marked or first.chance < PROOF

        is_telling = any(found.statistic in TELLING for found in agreeing.values())
        if not is_telling or others < LEAST_OTHERS or first.chance > DOUBT:
            return False
        chance = math.prod(found.chance for found in agreeing.values())
        if chance < PROOF and not self._marks.is_bare:
            return True
        is_example = self._marks.is_bare and others + len(block) < LEAST_BARE_ROWS
        is_unlikely = first.statistic not in USUAL or (is_top and chance > PROOF)
        if is_example or is_unlikely or len(agreeing) < len(block):
            return False
        self._ask(first_row, f"is the {first.statistic} of the others")
        return True

    def _ask(self, row: int, evidence: str) -> None:
        """Stop at a row that may be a summary, unless the user has said that such rows are."""
        if self._asks:
            raise InputError(
                f"The {self._table.row_name(row)} {evidence}, so it could be a summary or data. "
                "Say which with --no-keep-totals or --keep-totals."
            )

    def _settle_by_name(self, values: Array, rows: Array) -> None:
        """Decide on the last rows that are called summaries, but are none of these rows."""
        for at in range(len(rows) - 1, max(len(rows) - FOOT_ROWS, 1), -1):
            row = int(rows[at])
            if self._marks[row] is not Mark.NAMED or np.isnan(values[at]).all():
                return
            if not self._marks.is_plainly_named(row):
                continue
            is_beyond = (values[at] >= np.fmax.reduce(values[:at])).mean() > 0.5
            if not (is_beyond and self._marks.is_named_total(row)):
                self._ask(row, "is named as a summary but does not add up")
            self._found[row] = f"{UNPROVED} of more than these rows"

    def _find_anywhere(self, values: Array, rows: Array) -> None:
        """Find a total or a mean of all the other rows, which sorting may have put among them."""
        column = values[:, witnesses(values.shape[1])[0]]
        is_present = np.isfinite(column)
        count = int(is_present.sum())
        if count <= LEAST_OTHERS or self._marks.is_bare:
            return
        with np.errstate(all="ignore"):
            total = float(column.sum(where=is_present))
        # A mean among the rows needs a name, since a sample may have been filled with means.
        for statistic, target, least_mark in (
            (SUM, total / 2, Mark.NONE),
            ("mean", total / count, Mark.NAMED),
        ):
            with np.errstate(all="ignore"):
                distances = np.where(is_present, abs(column - target), np.inf)
            at = int(distances.argmin())
            mark = self._marks[rows[at]]
            if mark < least_mark or distances[at] > last_digit(column[at]) + 0.01 * abs(target):
                continue
            found = self._match(values, rows, at, np.delete(np.arange(len(rows)), at))
            enough = PROOF_IF_UNLIKE if mark > Mark.NONE else PROOF
            if found and found.statistic == statistic and found.chance * len(rows) < enough:
                self._found[int(rows[at])] = f"the {statistic} of the other rows"
                return
