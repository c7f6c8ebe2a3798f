"""Finding the best few items for each of many users, exactly, without scoring every item."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.shared.top_n import largest
from eckart._base.spans import cut
from eckart._base.threads import whole_team
from eckart._base.types import Array

FEW_ALLOWED = 8  # where fewer than one item in so many is allowed, only those are scored
LEAP = 16  # how many times as many items one user's search takes in its next step
FEW_USERS = 8  # are served before threads could be set up
BATCH_USERS = 512
# Blocks of items start small, since many users are done early, and double up to a cache's worth.
FIRST_BLOCK = 512
LARGEST_BLOCK = 4096
ROUNDING_MARGIN = 1.0001  # a computed product can exceed the product of the computed lengths


class TopLists(NamedTuple):
    """A row for each user, best first. Where the items run out, the scores are -inf."""

    items: Array
    scores: Array


class Catalogue:
    """The items' vectors, arranged to find the largest products with users' tastes.

    A product is at most the product of the two lengths. So items go longest first, and a user is
    done once none of the rest is long enough to enter their list.
    """

    def __init__(self, vectors: Array) -> None:
        lengths = np.linalg.norm(vectors, axis=1)
        # An item's slot is its place in the order of length.
        self._item_in_slot = np.argsort(-lengths, stable=True)
        self._slot_of_item = np.argsort(self._item_in_slot)
        self._sorted_vectors = vectors[self._item_in_slot]
        self._sorted_lengths = lengths[self._item_in_slot]
        self._ascending_lengths = self._sorted_lengths[::-1].copy()

    def __len__(self) -> int:
        return len(self._item_in_slot)

    def vectors_of(self, items: Array | int) -> Array:
        return np.asarray(self._sorted_vectors[self._slot_of_item[items]])

    def best(
        self, tastes: Array, seen: sparse.csr_array, count: int, allowed: Array | None = None
    ) -> TopLists:
        """List ``count`` items for each row of ``tastes``, without those in its row of ``seen``.

        ``allowed`` flags the items that may be listed.
        """
        count = min(count, len(self))
        if allowed is not None and 0 < FEW_ALLOWED * np.count_nonzero(allowed) < len(self):
            places = np.flatnonzero(allowed)
            top = Catalogue(self.vectors_of(places)).best(tastes, seen[:, places], count)
            return merged_lists(TopLists(places[top.items], top.scores), _empty(len(tastes), count))
        barred = None if allowed is None else ~allowed[self._item_in_slot]
        if len(tastes) == 1:
            return self._best_for_one(tastes[0], seen.indices, count, barred)
        if 0 < len(tastes) <= FEW_USERS:
            return self._best_for_batch(tastes, seen, count, barred)
        items = np.empty((len(tastes), count), np.int64)
        scores = np.empty((len(tastes), count), np.float32)

        def serve(batches: Iterator[slice]) -> None:
            for users in batches:
                items[users], scores[users] = self._best_for_batch(
                    tastes[users], seen[users], count, barred
                )

        with whole_team() as team:
            team.progress.report("ranking", 0.5)
            team.run(serve, cut(len(tastes), BATCH_USERS), team.size)
        return TopLists(items, scores)

    def _best_for_one(
        self, taste: Array, seen: Array, count: int, barred: Array | None
    ) -> TopLists:
        """Score the longest items, and then at once all that could still enter the list."""
        seen_slots = self._slot_of_item[seen]
        length = ROUNDING_MARGIN * np.linalg.norm(taste)
        scores = np.empty(len(self), np.float32)
        start = 0
        stop = min(FIRST_BLOCK + 2 * count + len(seen), len(self))
        while start < stop:
            np.matmul(self._sorted_vectors[start:stop], taste, out=scores[start:stop])
            scores[seen_slots] = -np.inf
            if barred is not None:
                scores[start:stop][barred[start:stop]] = -np.inf
            slots = largest(scores[:stop], count)
            start = stop
            least_length = scores[slots[-1]] / length if length else np.inf
            stop = len(self) - int(np.searchsorted(self._ascending_lengths, least_length))
            stop = min(stop, LEAP * start)
        return TopLists(self._item_in_slot[slots][None], scores[slots][None])

    def _best_for_batch(
        self, tastes: Array, seen: sparse.csr_array, count: int, barred: Array | None
    ) -> TopLists:
        """Score block after block of items, for those users whose lists could still change."""
        seen_by = np.repeat(np.arange(len(tastes)), np.diff(seen.indptr))
        seen_slots = self._slot_of_item[seen.indices]
        taste_lengths = ROUNDING_MARGIN * np.linalg.norm(tastes, axis=1)
        leaders = _Leaders(len(tastes), count)

        for block in _growing_blocks(len(self), count):
            to_beat = leaders.scores.min(axis=1)
            is_active = taste_lengths * self._sorted_lengths[block.start] > to_beat
            active = np.flatnonzero(is_active)
            if not len(active):
                break
            scores = tastes[active] @ self._sorted_vectors[block].T

            row_of_user = is_active.cumsum() - 1
            in_block = (seen_slots >= block.start) & (seen_slots < block.stop) & is_active[seen_by]
            scores[row_of_user[seen_by[in_block]], seen_slots[in_block] - block.start] = -np.inf
            if barred is not None:
                scores[:, barred[block]] = -np.inf

            improves = scores.max(axis=1) > to_beat[active]
            leaders.merge(active[improves], scores[improves], first_slot=block.start)

        order = np.lexsort((leaders.slots, -leaders.scores))
        slots = np.take_along_axis(leaders.slots, order, axis=1)
        scores = np.take_along_axis(leaders.scores, order, axis=1)
        return TopLists(self._item_in_slot[slots], scores)


def best_of_rows(rows: sparse.csr_array, scores: Array, count: int) -> TopLists:
    """List the best of each row's own entries, whose ``scores`` run along them."""
    owners = np.repeat(np.arange(rows.shape[0]), np.diff(rows.indptr))
    order = np.lexsort((-scores, owners))
    places = np.arange(len(order)) - rows.indptr[owners]
    is_listed = places < count
    top = _empty(rows.shape[0], count)
    where = (owners[is_listed], places[is_listed])
    top.items[where] = rows.indices[order[is_listed]]
    top.scores[where] = scores[order[is_listed]]
    return top


def merged_lists(first: TopLists, second: TopLists) -> TopLists:
    """Keep the best of two lists for each user, as many as the second has room for."""
    items = np.hstack([first.items, second.items])
    scores = np.hstack([first.scores, second.scores])
    order = np.argsort(-scores, axis=1, stable=True)[:, : second.items.shape[1]]
    return TopLists(np.take_along_axis(items, order, 1), np.take_along_axis(scores, order, 1))


def _empty(user_count: int, count: int) -> TopLists:
    shape = (user_count, count)
    return TopLists(np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32))


class _Leaders:
    """Each user's best slots and scores so far, in no order."""

    def __init__(self, user_count: int, count: int) -> None:
        self.slots = np.zeros((user_count, count), np.int64)
        self.scores = np.full((user_count, count), -np.inf, np.float32)

    def merge(self, users: Array, block_scores: Array, first_slot: int) -> None:
        """Keep the best of these users' leaders and of a block that starts at ``first_slot``."""
        count = self.scores.shape[1]
        candidates = np.hstack([self.scores[users], block_scores])
        winners = np.argpartition(candidates, -count, axis=1)[:, -count:]

        was_leader = winners < count
        old_slots = np.take_along_axis(self.slots[users], winners.clip(max=count - 1), axis=1)
        new_slots = first_slot + winners - count
        self.slots[users] = np.where(was_leader, old_slots, new_slots)
        self.scores[users] = np.take_along_axis(candidates, winners, axis=1)


def _growing_blocks(item_count: int, least: int) -> Iterator[slice]:
    """Cover the items with blocks that double in size, each of at least ``least``."""
    start = 0
    size = max(FIRST_BLOCK, least)
    while start < item_count:
        yield slice(start, start + size)
        start += size
        size = max(min(2 * size, LARGEST_BLOCK), least)
