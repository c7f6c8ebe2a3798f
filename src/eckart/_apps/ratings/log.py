"""A log of ratings, whatever it came as: who, what, how much and when."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.shared.names import Names
from eckart._base.errors import InputError
from eckart._base.types import Array

# Values are counts if this quantile is over this many times the median. It is not the maximum, so
# that one wild rating does not make counts of them all.
TAIL_QUANTILE = 0.98
TAIL_RATIO = 10
TAIL_SAMPLE = 100_000  # values are enough to tell


class Groups(NamedTuple):
    """A log's events, in the order of their pairs."""

    matrix: sparse.csr_array
    """Users by items, with each pair's latest rating, or NaN if it has none."""
    rows: Array
    starts: Array
    """Where in ``rows`` the events of each entry of the matrix begin."""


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
    ratings_are_amounts: bool = False
    amounts: Array | None = None
    """How much each event counts: its quantity, times the worth of its kind."""
    is_main_kind: Array | None = None
    """If there are kinds of event: whether each is of the one that counts most."""
    times: Callable[[], Array] | None = None
    """A function that gives them as numbers, and may refuse. Dates become seconds."""
    times_were_named: bool = True
    notes: list[str] = field(default_factory=list)
    """What was decided on the user's behalf."""
    _groups: Groups | None = field(default=None, init=False)

    def __len__(self) -> int:
        return len(self.users)

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of users and of items."""
        return len(self.user_names), len(self.item_names)

    def select(self, rows: Array) -> Log:
        """Return a log of some rows. All users and items keep their positions."""
        return replace(
            self,
            users=self.users[rows],
            items=self.items[rows],
            ratings=None if self.ratings is None else self.ratings[rows],
            amounts=None if self.amounts is None else self.amounts[rows],
            is_main_kind=None if self.is_main_kind is None else self.is_main_kind[rows],
            times=None if self.times is None else partial(_times_at, self.times, rows),
        )

    def times_if_readable(self) -> Array | None:
        """Return the times. If they cannot be read, and the user did not name them, note why."""
        if self.times is None:
            return None
        try:
            return self.times()
        except InputError as error:
            if self.times_were_named:
                raise
            self.notes.append(f"Did without the times. {error}")
            return None

    def grouped(self) -> Groups:
        """Bring together the events of each pair. The result is kept until `forget_groups`."""
        if self._groups is None:
            self._groups = self._group()
        return self._groups

    def forget_groups(self) -> None:
        self._groups = None

    def _group(self) -> Groups:
        user_count, item_count = self.shape
        index_type = sparse.get_index_dtype(maxval=len(self))
        pairs = self.users.astype(np.int64) * item_count + self.items
        rows = np.argsort(pairs).astype(index_type)
        pairs = pairs[rows]

        ends_run = np.append(pairs[1:] != pairs[:-1], True)
        latest = rows
        if not ends_run.all():
            if self.ratings is not None:  # without ratings, any row will do
                self._put_latest_last(rows, pairs, ends_run)
            latest = rows[ends_run]
            pairs = pairs[ends_run]

        values = np.full(len(latest), np.nan) if self.ratings is None else self.ratings[latest]
        row_starts = np.searchsorted(pairs, np.arange(user_count + 1) * item_count)
        entries = (values, self.items[latest], row_starts.astype(index_type))
        starts = np.flatnonzero(np.roll(ends_run, 1)).astype(index_type)
        return Groups(sparse.csr_array(entries, self.shape), rows, starts)

    def _put_latest_last(self, rows: Array, pairs: Array, ends_run: Array) -> None:
        """Within each run of equal ``pairs``, sort ``rows`` in place by time and then by order."""
        starts_run = np.roll(ends_run, 1)
        is_alone = starts_run & ends_run
        repeated = np.flatnonzero(~is_alone)
        repeated_rows = rows[repeated]
        times = repeated_rows if self.times is None else self.times()[repeated_rows]
        assert self.ratings is not None
        is_rated = ~np.isnan(self.ratings[repeated_rows])  # a later look does not undo a rating
        order = np.lexsort((repeated_rows, times, is_rated, pairs[repeated]))
        rows[repeated] = repeated_rows[order]


def _times_at(times: Callable[[], Array], rows: Array) -> Array:
    return times()[rows]


def as_seconds(times: Array) -> Array:
    """Turn dates into seconds since 1970, and leave numbers in their own unit."""
    if times.dtype.kind == "M":
        return np.asarray((times - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
    return np.asarray(times, float)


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
