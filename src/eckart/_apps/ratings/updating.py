"""Adding events to a model without a refit.

A user's taste is worked out from their pairs at each question, so it follows at once. The
components stay as they are, and items that are new to them are projected on them.
"""

from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
from scipy import sparse

from eckart._apps.ratings import interest
from eckart._apps.ratings.fitted import Fitted
from eckart._apps.ratings.habits import Habits, faded
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.pairs import Pairs
from eckart._apps.ratings.predictor import Predictor
from eckart._apps.ratings.scorer import Scorer
from eckart._apps.shared.names import UNKNOWN, Names
from eckart._base.errors import InputError
from eckart._base.types import Array

NOISE = 0.6  # the usual variance of a rating about its prediction, in standard units
PRIOR_WIDENING = 2  # fitted vectors vary less than true ones do
DESCENT_STEPS = 4
MAX_SPANS = 100  # how far from the log's own times, in its span, new ones can be in the same unit
SAMPLE_ROWS = 5000


def updated(fitted: Fitted, log: Log, titles: Mapping[Hashable, str]) -> Fitted:
    """Return a model that has the events of ``log`` too."""
    users, user_places = _extended(fitted.users, log.user_names)
    item_names, item_places = _extended(fitted.items.names, log.item_names)
    log = replace(
        _as_the_model_reads_it(fitted, log),
        user_names=users,
        item_names=item_names,
        users=user_places[log.users],
        items=item_places[log.items],
    )
    scorer = fitted.scorer
    times, habits = _times(scorer, log)
    new = Pairs.of(log, habits, times)
    predictor = fitted.predictor
    if predictor is not None:
        predictor = _updated_predictor(predictor, fitted.matrix, scorer.ranker.counts, new.matrix)
    return Fitted(
        users=users,
        items=fitted.items.extended(item_names, titles),
        scorer=_updated_scorer(scorer, new, habits),
        predictor=predictor,
    )


def _extended(known: Names, given: Names) -> tuple[Names, Array]:
    """Append the ids that are new, and return the position of each given one."""
    places = known.find_all(given.list).astype(np.int32)
    unknown = np.flatnonzero(places == UNKNOWN)
    if not len(unknown):
        return known, places
    places[unknown] = len(known) + np.arange(len(unknown))
    return known.extended([given.list[place] for place in unknown.tolist()]), places


def _as_the_model_reads_it(fitted: Fitted, log: Log) -> Log:
    """A few rows cannot show what their numbers mean, so they mean what the first log's did."""
    ratings = log.ratings
    if ratings is None:
        return log
    if fitted.scorer.pairs.amounts is not None and not fitted.scorer.habits.weighs_ratings:
        log = replace(log, amounts=np.nan_to_num(ratings, nan=1))
    if fitted.predictor is None:
        return replace(log, ratings=None)
    if fitted.predictor.scale.lowest > 0:
        return replace(log, ratings=np.where(ratings == 0, np.nan, ratings))
    return log


def _times(scorer: Scorer, log: Log) -> tuple[Array | None, Habits]:
    """Count the events' times from the model's origin. Without any, they are its latest."""
    habits = scorer.habits
    if scorer.pairs.times is None:
        return None, habits
    if log.times is None:
        return np.full(len(log), habits.end, np.float32), habits
    times = log.times() - habits.origin
    if habits.end and abs(times).max() > MAX_SPANS * habits.end:
        raise InputError(
            f"The new times reach {times.max() + habits.origin:.6g}, and the model's ended at "
            f"{habits.end + habits.origin:.6g}. Give them in the same unit, or fit again."
        )
    return times.astype(np.float32), replace(habits, end=max(habits.end, float(times.max())))


def _updated_scorer(scorer: Scorer, new: Pairs, habits: Habits) -> Scorer:
    pairs, is_new = scorer.pairs.merged(new, habits)
    item_count = new.matrix.shape[1]
    added = (0, item_count - len(scorer.ranker.counts))
    old_counts = np.pad(scorer.ranker.counts, added)
    counts = old_counts + np.bincount(new.matrix.indices[is_new], minlength=item_count)

    # An item is projected if at least half of its users are new.
    owners = np.repeat(np.arange(new.matrix.shape[0]), np.diff(new.matrix.indptr))
    counts_now = is_new & (counts >= 2 * old_counts)[new.matrix.indices]
    users = np.unique(owners[counts_now])
    rows = pairs.rows(users)
    weights = interest.lasting_weights(pairs, rows, scorer.scale)
    entries = (weights, pairs.matrix.indices[rows.places], rows.pointers)
    chosen = (np.searchsorted(users, owners[counts_now]), new.matrix.indices[counts_now])
    histories = sparse.csr_array(entries, (len(users), item_count))
    ranker = scorer.ranker.extended(counts.astype(np.float32), histories, chosen)

    recent = scorer.recent
    if recent is not None and new.times is not None:
        passed = np.array([habits.end - scorer.habits.end])
        freshness = faded((habits.end - new.times).clip(min=0), habits.item_half_life)
        recent = np.pad(recent * faded(passed, habits.item_half_life), added)
        recent += np.bincount(new.matrix.indices, freshness, minlength=item_count)
    rates = scorer.return_rates
    rates = None if rates is None else np.pad(rates, added, constant_values=1)
    return replace(
        scorer, pairs=pairs, ranker=ranker, habits=habits, recent=recent, return_rates=rates
    )


def _updated_predictor(
    predictor: Predictor, old: sparse.csr_array, item_counts: Array, new: sparse.csr_array
) -> Predictor:
    """Move each side's vectors towards the new ratings, as far as its earlier ratings let it."""
    users = _with_newcomers(predictor.users, new.shape[0])
    items = _with_newcomers(predictor.items, new.shape[1])
    entries = new.tocoo()
    is_rated = ~np.isnan(entries.data)
    rows = entries.row[is_rated]
    columns = entries.col[is_rated]
    scale = predictor.scale
    if len(rows) and scale.spread:
        ratings = (entries.data[is_rated] - scale.mean) / scale.spread
        user_counts = np.diff(old.indptr)
        _move(users, rows, user_counts, items[columns], ratings)
        _move(items, columns, item_counts, users[rows], ratings)
    return Predictor(users, items, scale)


def _with_newcomers(vectors: Array, count: int) -> Array:
    """Copy the vectors, with as many of the last, which is an unknown one's, as are needed."""
    return np.vstack([vectors[:-1], np.tile(vectors[-1], (count + 2 - len(vectors), 1))])


def _move(vectors: Array, owners: Array, old_counts: Array, others: Array, ratings: Array) -> None:
    """Solve each owner's ridge regression for the change in its vector, by steepest descent."""
    distinct, places = np.unique(owners, return_inverse=True)
    members = sparse.csr_array((np.ones(len(places)), (places, np.arange(len(places)))))
    features = others.astype(float)
    features[:, 0] = 1  # what the owner's own bias is multiplied by
    errors = ratings - others[:, 0] - np.vecdot(vectors[owners], features)

    counts = np.append(old_counts, 0)[distinct.clip(max=len(old_counts))]
    variances = vectors[:: len(vectors) // SAMPLE_ROWS + 1].var(axis=0)
    prior = NOISE / (PRIOR_WIDENING * variances + 1e-4)
    stiffness = prior + counts[:, None] * (features**2).mean(axis=0)
    diagonal = stiffness + members @ features**2
    change = np.zeros_like(stiffness)
    for _ in range(DESCENT_STEPS):
        gradient = members @ (features * errors[:, None]) - stiffness * change
        direction = gradient / diagonal
        effects = np.vecdot(features, direction[places])
        curvature = members @ effects**2 + np.vecdot(stiffness * direction, direction)
        lengths = np.vecdot(gradient, direction) / curvature.clip(min=1e-300)
        change += lengths[:, None] * direction
        errors -= lengths[places] * effects
    vectors[distinct] += change
