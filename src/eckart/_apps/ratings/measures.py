"""Scoring lists of items against the events that were held out."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings.log import Log
from eckart._base.types import Array


class RankingScores(NamedTuple):
    """Two measures of each user's list."""

    ndcg: Array
    recall: Array


def held_out(log: Log) -> tuple[Array, sparse.csr_array]:
    """Return the users who showed interest in anything, and a row of those items for each."""
    rows = slice(None) if log.amounts is None else log.amounts > 0
    users = log.users[rows]
    wanted = sparse.csr_array((np.ones(len(users), bool), (users, log.items[rows])), log.shape)
    active = np.flatnonzero(np.diff(wanted.indptr))
    return active, wanted[active]


def ranking_scores(items: Array, scores: Array, wanted: sparse.csr_array, n: int) -> RankingScores:
    """Score each user's list of up to ``n`` items against their row of held-out ones."""
    user_count, item_count = wanted.shape
    wanted_counts = np.diff(wanted.indptr)
    row_offsets = np.arange(user_count) * item_count  # a pair's key is its place in the flat matrix
    wanted_pairs = np.repeat(row_offsets, wanted_counts) + wanted.indices
    listed_pairs = row_offsets[:, None] + items
    hits = np.isin(listed_pairs, wanted_pairs) & (scores > -np.inf)

    discounts = 1 / np.log2(np.arange(n) + 2)
    gains = hits @ discounts[: hits.shape[1]]
    ideal_gains = discounts.cumsum()[wanted_counts.clip(max=n) - 1]
    return RankingScores(gains / ideal_gains, hits.sum(axis=1) / wanted_counts)
