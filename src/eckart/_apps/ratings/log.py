"""A log of ratings, whatever it came as: who, what, how much and when."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import Names
from eckart._base.types import Array

# Values are counts if this quantile is over this many times the median. It is not the maximum, so
# that one wild rating does not make counts of them all.
TAIL_QUANTILE = 0.98
TAIL_RATIO = 10
TAIL_SAMPLE = 100_000  # values are enough to tell


@dataclass(kw_only=True)
class Log:
    """The events of a log. Each array has an entry for each row of the source, in its order."""

    user_names: Names
    item_names: Names
    users: Array
    """Positions in ``user_names``."""
    items: Array
    """Positions in ``item_names``."""
    ratings: Array | None = None
    """NaN where an item was seen and not rated."""
    times: Callable[[], Array] | None = None
    """A function, since most uses need no times and parsing them is slow."""
    notes: list[str] = field(default_factory=list)
    """What was decided on the user's behalf."""

    def __len__(self) -> int:
        return len(self.users)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of users and of items."""
        return len(self.user_names), len(self.item_names)

    def select(self, rows: Array) -> Log:
        """Return a log of some rows. All users and items keep their positions."""
        return Log(
            user_names=self.user_names,
            item_names=self.item_names,
            users=self.users[rows],
            items=self.items[rows],
            ratings=None if self.ratings is None else self.ratings[rows],
            times=None if self.times is None else partial(_times_at, self.times, rows),
        )

    def matrix(self) -> sparse.csr_array:
        """Return users by items, with each pair's latest rating, or NaN if it has none.

        Repeated pairs are reported in ``notes``.
        """
        user_count, item_count = self.shape
        pairs = self.users.astype(np.int64) * item_count + self.items
        rows = np.argsort(pairs)
        pairs = pairs[rows]

        ends_run = np.append(pairs[1:] != pairs[:-1], True)
        repeat_count = len(pairs) - np.count_nonzero(ends_run)
        if repeat_count:
            self.notes.append(f"{repeat_count:,} of the rows repeat a pair; the latest one counts.")
            self._put_latest_last(rows, pairs, ends_run)
            rows = rows[ends_run]
            pairs = pairs[ends_run]

        values = np.full(len(rows), np.nan) if self.ratings is None else self.ratings[rows]
        row_starts = np.searchsorted(pairs, np.arange(user_count + 1) * item_count)
        index_type = sparse.get_index_dtype(maxval=len(rows))
        entries = (values, self.items[rows], row_starts.astype(index_type))
        return sparse.csr_array(entries, self.shape)

    def _put_latest_last(self, rows: Array, pairs: Array, ends_run: Array) -> None:
        """Within each run of equal ``pairs``, sort ``rows`` in place by time and then by order."""
        starts_run = np.roll(ends_run, 1)
        is_alone = starts_run & ends_run
        repeated = np.flatnonzero(~is_alone)
        repeated_rows = rows[repeated]
        if self.times is None or self.ratings is None:  # without ratings, any row will do
            times = repeated_rows
        else:
            times = self.times()[repeated_rows]
        rows[repeated] = repeated_rows[np.lexsort((repeated_rows, times, pairs[repeated]))]


def _times_at(times: Callable[[], Array], rows: Array) -> Array:
    return times()[rows]


def are_counts(values: Array) -> bool:
    """Say whether values are counts, such as plays or clicks, by their long tail.

    Unlike a low rating, even a low count is a sign of interest.
    """
    step = max(len(values) // TAIL_SAMPLE, 1)
    sample = values[::step]
    sample = sample[np.isfinite(sample)]
    if not len(sample) or sample.min() < 0:
        return False
    median, tail = np.quantile(sample, [0.5, TAIL_QUANTILE], method="lower")
    return bool(tail > TAIL_RATIO * max(median, 1))
