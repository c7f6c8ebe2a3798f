"""What each user has had of each item: a log's events, summed up by pair."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings.habits import Habits, faded
from eckart._apps.ratings.log import Log
from eckart._apps.shared.names import UNKNOWN
from eckart._base.spans import joined_ranges
from eckart._base.types import Array


class Rows(NamedTuple):
    """The pairs of some users, one user after another."""

    pointers: Array
    places: Array | slice
    """Of those pairs among all."""

    @property
    def counts(self) -> Array:
        return np.diff(self.pointers)

    def spread(self, reduce: np.ufunc, values: Array) -> Array:
        """Reduce the values of each user, and give every pair its user's result."""
        counts = self.counts
        is_used = counts > 0
        return np.repeat(reduce.reduceat(values, self.pointers[:-1][is_used]), counts[is_used])

    def means(self, values: Array) -> Array:
        """Give every pair its user's mean."""
        counts = self.counts
        return np.asarray(self.spread(np.add, values) / np.repeat(counts, counts))


@dataclass(frozen=True, eq=False)
class Pairs:
    """Each array runs along the entries of ``matrix``, and is None if the log does not tell."""

    matrix: sparse.csr_array
    """Users by items, with the latest rating, or NaN where an item was had and not rated."""
    amounts: Array | None = None
    """The sum of the events' amounts."""
    times: Array | None = None
    """That of the latest event."""
    visits: Array | None = None
    """How many events there were, each faded to what it was at the latest."""

    @staticmethod
    def of(log: Log, habits: Habits, times: Array | None) -> Pairs:
        """Sum up a log. ``times`` are those of its events, counted from the origin."""
        matrix, rows, starts = log.grouped()
        has_repeats = len(starts) < len(rows)

        def combined(reduce: np.ufunc, values: Array) -> Array:
            return reduce.reduceat(values, starts) if has_repeats else values

        amounts = None if log.amounts is None else log.amounts[rows].astype(np.float32)
        if amounts is None and has_repeats and log.ratings is None:
            amounts = np.ones(len(rows), np.float32)
        last = None if times is None else combined(np.maximum, times[rows])
        visits = None
        if habits.repeats:
            each = np.ones(len(rows), np.float32) if amounts is None else np.sign(amounts)
            if times is not None and last is not None:
                ages = np.repeat(last, np.diff(starts, append=len(rows))) - times[rows]
                each *= faded(ages, habits.visit_half_life)
            visits = combined(np.add, each)
        return Pairs(matrix, None if amounts is None else combined(np.add, amounts), last, visits)

    def rows(self, users: Array) -> Rows:
        """Find these users' pairs. An unknown user has none."""
        indptr = self.matrix.indptr
        if len(users) == 1:
            user = int(users[0])
            start, stop = (0, 0) if user == UNKNOWN else indptr[user : user + 2].tolist()
            return Rows(np.array([0, stop - start]), slice(start, stop))
        starts = indptr[users.clip(min=0)]
        counts = np.where(users == UNKNOWN, 0, indptr[users + 1] - starts)
        pointers = np.append(0, counts.cumsum())
        return Rows(pointers, joined_ranges(starts, starts + counts))

    def everyone(self) -> Rows:
        return Rows(self.matrix.indptr, slice(None))

    def merged(self, new: Pairs, habits: Habits) -> tuple[Pairs, Array]:
        """Add further pairs, whose matrix may be larger. Also flag those that were not there."""
        rows, columns = new.matrix.shape
        indptr = np.pad(self.matrix.indptr, (0, rows - self.matrix.shape[0]), "edge")
        users = np.repeat(np.arange(rows), np.diff(new.matrix.indptr))
        items = new.matrix.indices
        places = _search_rows(indptr, self.matrix.indices, users, items)
        is_new = places == indptr[users + 1]
        is_new[~is_new] = self.matrix.indices[places[~is_new]] != items[~is_new]
        again = places[~is_new]
        moved = again + np.cumsum(is_new)[~is_new]  # to where they lie after the insertions

        def joined(old: Array, fresh: Array, together: Array) -> Array:
            result = np.insert(old, places[is_new], fresh[is_new])
            result[moved] = together
            return result

        times = None
        old_age = new_age = np.zeros(len(again))
        if self.times is not None and new.times is not None:
            latest = np.maximum(self.times[again], new.times[~is_new])
            old_age = latest - self.times[again]
            new_age = latest - new.times[~is_new]
            times = joined(self.times, new.times, latest)
        visits = None
        if self.visits is not None and new.visits is not None:
            total = self.visits[again] * faded(old_age, habits.visit_half_life)
            total += new.visits[~is_new] * faded(new_age, habits.visit_half_life)
            visits = joined(self.visits, new.visits, total)
        amounts = None
        if self.amounts is not None or new.amounts is not None:
            old, fresh = self._amounts_or_ones(), new._amounts_or_ones()
            amounts = joined(old, fresh, old[again] + fresh[~is_new])

        earlier = self.matrix.data[again]
        later = new.matrix.data[~is_new]
        keeps_earlier = ~np.isnan(earlier) & (np.isnan(later) | (new_age > 0))
        ratings = joined(self.matrix.data, new.matrix.data, np.where(keeps_earlier, earlier, later))
        indices = np.insert(self.matrix.indices, places[is_new], items[is_new])
        indptr[1:] += np.bincount(users[is_new], minlength=rows).cumsum()
        matrix = sparse.csr_array((ratings, indices, indptr), (rows, columns))
        return Pairs(matrix, amounts, times, visits), is_new

    def _amounts_or_ones(self) -> Array:
        return np.ones(self.matrix.nnz, np.float32) if self.amounts is None else self.amounts


def _search_rows(indptr: Array, indices: Array, users: Array, items: Array) -> Array:
    """Find where each item belongs in its user's sorted row, by bisecting all at once."""
    low = indptr[users].astype(np.int64)
    high = indptr[users + 1].astype(np.int64)
    while (is_open := low < high).any():
        middle = (low + high) // 2
        goes_up = is_open & (indices[middle.clip(max=len(indices) - 1)] < items)
        low = np.where(goes_up, middle + 1, low)
        high = np.where(is_open & ~goes_up, middle, high)
    return low
