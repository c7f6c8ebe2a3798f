"""All that a recommender learns from a log, and what is saved of it.

Users and items are positions here. `queries` translates from and to their ids.
"""

from collections.abc import Hashable, Mapping
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from eckart._apps.ratings import interest, tuning
from eckart._apps.ratings.catalogue import Catalogue, TopLists
from eckart._apps.ratings.habits import Habits
from eckart._apps.ratings.log import Log
from eckart._apps.ratings.meaning import are_amounts, repeated_share
from eckart._apps.ratings.pairs import Pairs
from eckart._apps.ratings.predictor import Predictor, Scale
from eckart._apps.ratings.ranker import Ranker
from eckart._apps.ratings.scorer import Scorer
from eckart._apps.ratings.titles import Items
from eckart._apps.ratings.variational import fit_predictor
from eckart._apps.shared.names import Names
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

SAVED_LISTS = ("users", "items", "titles")
BATCH_USERS = 20_000  # whose profiles are held at once
DAY = 86_400
UNIX_TIMES = (1e8, 1e10)  # in seconds: from 1973 to 2286


@dataclass(frozen=True, eq=False, kw_only=True)
class Fitted:
    """A fitted model. A refit replaces it whole, so nothing that it caches can go stale."""

    users: Names
    items: Items
    scorer: Scorer
    predictor: Predictor | None
    """None if the log had no ratings."""

    @staticmethod
    def learn(
        log: Log, titles: Mapping[Hashable, str], repeats: bool | None, uses_time: bool = True
    ) -> Fitted:
        """Fit the ranking, and the predictions if there are ratings. Decisions go to the notes."""
        items = Items.with_titles(log.item_names, titles)
        has_ratings = log.ratings is not None and not np.isnan(log.ratings).all()
        habits = Habits(weighs_ratings=has_ratings and not log.ratings_are_amounts)
        times = log.times_if_readable()
        if times is not None:
            habits = replace(habits, origin=float(times.min()), end=float(np.ptp(times)))
            times = (times - habits.origin).astype(np.float32)
        habits = _with_repeats(log, habits, times, repeats)
        if times is not None and uses_time and habits.end > 0:
            habits = tuning.tuned(log, times, habits, Scorer.fit)
            log.notes.append(_describe_decay(habits))

        scorer = Scorer.fit(log, habits, times)
        log.forget_groups()
        predictor = fit_predictor(scorer.pairs.matrix) if has_ratings else None
        return Fitted(users=log.user_names, items=items, scorer=scorer, predictor=predictor)

    @property
    def matrix(self) -> sparse.csr_array:
        """Users by items, with NaN where an item was seen and not rated."""
        return self.scorer.pairs.matrix

    def require_predictor(self) -> Predictor:
        """Return the predictor, or refuse a question that needs one."""
        if self.predictor is None:
            raise InputError(
                "This model was fitted without ratings, so it can only rank. Give it some."
            )
        return self.predictor

    def weight_of(self, rating: float | None) -> float:
        """Weigh a new user's rating."""
        if rating is None or self.predictor is None or self._holds_amounts:
            return 1
        return interest.newcomers_weight(rating, self.predictor.scale)

    def best(
        self, users: Array, n: int, *, by_rating: bool, repeats: bool, allowed: Array | None = None
    ) -> TopLists:
        """Rank the allowed items for each user, by their interest or by predicted ratings."""
        parts = []
        for batch in np.array_split(users, len(users) // BATCH_USERS + 1):
            profiles = self.scorer.profiles(batch)
            if by_rating:
                seen = sparse.csr_array(profiles.weights.shape) if repeats else profiles.weights
                parts.append(self._best_rated(batch, seen, n, allowed))
            else:
                parts.append(self.scorer.best(profiles, n, repeats=repeats, allowed=allowed))
        if len(parts) == 1:
            return parts[0]
        return TopLists(*map(np.concatenate, zip(*parts, strict=True)))

    def _best_rated(
        self, users: Array, seen: sparse.csr_array, n: int, allowed: Array | None
    ) -> TopLists:
        predictor = self.require_predictor()
        # A user's bias does not change the order. A 1 in its place brings in the items' biases.
        tastes = predictor.users[users]
        user_biases = tastes[:, :1].copy()
        tastes[:, 0] = 1
        items, scores = self._rating_catalogue.best(tastes, seen, n, allowed)

        is_listed = scores > -np.inf
        standard = np.where(is_listed, user_biases + scores, 0)
        ratings = predictor.scale.to_ratings(standard)
        return TopLists(items, np.where(is_listed, ratings, -np.inf))

    @cached_property
    def _holds_amounts(self) -> bool:
        return are_amounts(self.matrix.data)

    @cached_property
    def _rating_catalogue(self) -> Catalogue:
        known_items = self.require_predictor().items[:-1]
        return Catalogue(known_items)

    def entries(self) -> dict[str, Any]:
        """Return the lists and arrays that are saved and pickled beside the decomposition."""
        scorer = self.scorer
        entries = {
            "users": self.users.list,
            "items": self.items.names.list,
            "titles": self.items.titles,
            "ratings": self.matrix.data,
            "indices": self.matrix.indices,
            "indptr": self.matrix.indptr,
            "amounts": scorer.pairs.amounts,
            "times": scorer.pairs.times,
            "visits": scorer.pairs.visits,
            "counts": scorer.ranker.counts,
            "gains": scorer.ranker.gains,
            "recent": scorer.recent,
            "return_rates": scorer.return_rates,
        }
        if self.predictor is not None:
            entries["rating_users"] = self.predictor.users
            entries["rating_items"] = self.predictor.items
            entries["rating_scale"] = np.array(self.predictor.scale)
        return entries

    def facts(self) -> dict[str, Any]:
        """Return the rest, as plain data."""
        return asdict(self.scorer.habits)

    @staticmethod
    def from_entries(
        entries: dict[str, Any], facts: dict[str, Any], decomposition: Decomposition
    ) -> Fitted:
        """Undo `entries` and `facts`."""
        users = Names(entries["users"])
        items = Items(Names(entries["items"]), entries["titles"])
        shape = (len(users), len(items.names))
        matrix = sparse.csr_array(
            (entries["ratings"], entries["indices"], entries["indptr"]), shape
        )
        matrix.check_format()  # SciPy's loops trust the indices, and a file may be damaged
        predictor = None
        if "rating_scale" in entries:
            scale = Scale(*entries["rating_scale"])
            predictor = Predictor(entries["rating_users"], entries["rating_items"], scale)
        habits = Habits(**facts)
        are_numbers = all(isinstance(value, int | float | None) for value in facts.values())
        if not are_numbers or not 0 <= habits.pivot <= decomposition.rank:
            raise ValueError("its habits do not fit the rest")
        scorer = Scorer(
            pairs=Pairs(
                matrix, entries.get("amounts"), entries.get("times"), entries.get("visits")
            ),
            ranker=Ranker(decomposition, entries["counts"], entries["gains"]),
            habits=habits,
            scale=predictor.scale if predictor and habits.weighs_ratings else None,
            recent=entries.get("recent"),
            return_rates=entries.get("return_rates"),
        )
        return Fitted(users=users, items=items, scorer=scorer, predictor=predictor)


def _with_repeats(log: Log, habits: Habits, times: Array | None, repeats: bool | None) -> Habits:
    """See whether people come back to the same items, unless the user has said so."""
    if habits.weighs_ratings:
        again = len(log) - len(log.grouped().starts)
        if again:
            log.notes.append(f"{again:,} of the rows repeat a pair; the latest one counts.")
    elif repeats is None:
        share, repeats = repeated_share(log, times)
        if share:
            outcome = "so lists include" if repeats else "too few for lists to include"
            log.notes.append(
                f"{share:.0%} of the events come back to an item, {outcome} what a user has had. "
                f"--{'no-' if repeats else ''}repeats overrules that."
            )
    if not repeats:
        return habits
    return replace(habits, repeats=True, repeat_weight=tuning.USUAL_REPEAT_WEIGHT)


def _describe_decay(habits: Habits) -> str:
    is_in_seconds = UNIX_TIMES[0] < habits.origin < UNIX_TIMES[1]
    half_lives = {
        "in an item's popularity": habits.item_half_life,
        "in a user's taste": habits.taste_half_life,
        "as a visit": habits.visit_half_life,
    }
    parts = [
        f"{half_life / DAY:,.4g} days {where}" if is_in_seconds else f"{half_life:,.4g} {where}"
        for where, half_life in half_lives.items()
        if half_life is not None
    ]
    if not parts:
        return "Old events count as much as recent ones, which foresaw the last stretch no better."
    return f"An event counts half after {', '.join(parts)}."
