"""The questions that a fitted `Recommender` answers, in the user's own ids."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, TypeGuard

import numpy as np

from eckart._apps.ratings.concepts import Concept, find_concepts
from eckart._apps.ratings.fitted import Fitted
from eckart._apps.shared.names import UNKNOWN, Names, as_list
from eckart._apps.shared.top_n import Scored, largest
from eckart._base.errors import InputError
from eckart._base.types import Array
from eckart._base.validation import require_count

type Ids = Hashable | Iterable[Hashable]
"""One id, or several."""
type Profile = Mapping[Any, float | None] | Iterable[Hashable]
"""A new user: their rating of each item, or just the items that they liked."""

MAPPED_ITEMS = 60  # the most popular ones are what a map shows by default


class RecommenderQueries:
    """The half of `Recommender` that only reads the fitted model."""

    _fitted: Fitted | None = None

    @property
    def users(self) -> list[Any]:
        """The ids of the users in the log."""
        return list(self._require_fitted().users.list)

    @property
    def items(self) -> list[Any]:
        """The ids of the items in the log."""
        return list(self._require_fitted().items.names.list)

    @property
    def repeats(self) -> bool:
        """Whether people come back to the same items, so that lists include what they have had."""
        return self._require_fitted().scorer.habits.repeats

    def title(self, item: Hashable) -> str:
        """Look up an item's title.

        Parameters
        ----------
        item : id or title
            The item.

        Returns
        -------
        str
            Its whole title, or else its id as text.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann"], [7], titles={7: "Matrix, The (1999)"})
        >>> model.title(7), model.title("the matrix")
        ('Matrix, The (1999)', 'Matrix, The (1999)')
        """
        items = self._require_fitted().items
        return items.title(items.find(item))

    def predict(self, users: Ids, items: Ids) -> Array:
        """Predict ratings. An unknown user or item is like the average of those with few.

        Parameters
        ----------
        users, items : id or sequence of ids
            Parallel sequences. A single id is paired with each one of the other side.

        Returns
        -------
        ndarray
            A rating for each pair, within the range of those in the log.

        Raises
        ------
        InputError
            If the model was fitted without ratings.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "bob"] * 2, list("xxyy"), [5, 5, 1, 1])
        >>> model.predict("ann", ["x", "y"]).round()
        array([5., 1.])
        """
        fitted = self._require_fitted()
        rows = _positions(users, fitted.users)
        columns = _positions(items, fitted.items.names)
        if len(rows) != len(columns) and 1 not in (len(rows), len(columns)):
            raise InputError(f"There are {len(rows)} users and {len(columns)} items. Give pairs.")
        rows, columns = np.broadcast_arrays(rows, columns)
        return fitted.require_predictor().predict(rows, columns)

    def recommend(
        self,
        users: Ids | None = None,
        n: int = 10,
        *,
        by: Literal["interest", "rating"] = "interest",
        among: Ids | None = None,
        exclude: Ids | None = None,
        repeats: bool | None = None,
    ) -> list[Any]:
        """List the best items for users. An unknown user gets the most popular or best rated.

        Parameters
        ----------
        users : id or sequence of ids, optional
            By default all, in the order of `users`.
        n : int
            The most items to list for each.
        by : {"interest", "rating"}
            Rank by how likely the user is to choose an item, or by the predicted rating.
        among, exclude : id or sequence of ids, optional
            The only items to list, and those never to list. Items that the log lacks are ignored.
        repeats : bool, optional
            Whether what a user has had may be listed. By default, as the model's ``repeats`` says.

        Returns
        -------
        list
            For each user, a list of (item, score), best first. A single id gets just its list.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Alien"])
        >>> [item for item, score in model.recommend("bob")]
        ['Heat']
        >>> model.recommend(["ann", "someone new"], n=1)
        [[], [('Alien', 1.0)]]
        """
        if by not in ("interest", "rating"):
            raise InputError(f"by={by!r} is not 'interest' or 'rating'.")
        fitted = self._require_fitted()
        n = require_count(n)
        rows = np.arange(len(fitted.users)) if users is None else _positions(users, fitted.users)
        top = fitted.best(
            rows,
            n,
            by_rating=by == "rating",
            repeats=self.repeats if repeats is None else repeats,
            allowed=allowed_items(fitted, among, exclude),
        )
        lists = _as_lists(fitted.items.names, top.items, top.scores)
        if users is not None and _is_one_id(users, fitted.users):
            return lists[0]
        return lists

    def recommend_for(
        self,
        ratings: Profile,
        n: int = 10,
        *,
        among: Ids | None = None,
        exclude: Ids | None = None,
        repeats: bool | None = None,
    ) -> Scored:
        """List items for a new user, with no refit.

        Parameters
        ----------
        ratings : mapping or iterable
            Their rating of each item, or just the items that they liked. A rating below the middle
            of the scale pushes similar items down.
        n : int
            The most items to list.
        among, exclude, repeats
            As for `recommend`. By default, the given items are not listed.

        Returns
        -------
        list of (id, float)
            Other items with their scores, best first.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Amelie"])
        >>> [item for item, score in model.recommend_for({"Alien": 5})]
        ['Heat', 'Amelie']
        """
        fitted = self._require_fitted()
        items, weights = _weigh_profile(fitted, ratings)
        top = fitted.scorer.best(
            fitted.scorer.newcomer(items, weights),
            require_count(n),
            repeats=bool(repeats),
            allowed=allowed_items(fitted, among, exclude),
        )
        return _as_lists(fitted.items.names, top.items, top.scores)[0]

    def because(self, user: Hashable | Profile, item: Hashable, n: int = 3) -> Scored:
        """Explain a recommendation by the user's own items that add most to its score.

        Parameters
        ----------
        user : id, mapping or iterable
            A known user's id, or a new user as for `recommend_for`.
        item : id or title
            The recommended item.
        n : int
            The most reasons to list.

        Returns
        -------
        list of (id, float)
            Items that the user liked, with what each adds to the score, largest first. Where people
            come back, the item itself can be one.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Alien"])
        >>> [item for item, part in model.because("bob", "Heat")]
        ['Alien']
        """
        fitted = self._require_fitted()
        scorer = fitted.scorer
        if _is_one_id(user, fitted.users):
            profile = scorer.profiles(np.array([fitted.users.find(user)]))
        else:
            profile = scorer.newcomer(*_weigh_profile(fitted, user))
        chosen = profile.weights.indices
        weights = profile.weights.data
        parts = scorer.parts_of_score(profile, fitted.items.find(item))

        # Disliking an opposite item raises the score too, but that is no reason to give.
        liked_parts = np.where(weights > 0, parts, 0)
        top = largest(liked_parts, require_count(n))
        reasons = top[liked_parts[top] > 0]
        return _scored(fitted.items.names, chosen[reasons].tolist(), parts[reasons].tolist())

    def similar(self, item: Hashable, n: int = 10) -> Scored:
        """List the items that the same people choose.

        Parameters
        ----------
        item : id or title
            The item to compare with.
        n : int
            The most items to list.

        Returns
        -------
        list of (id, float)
            Other items, most similar first, each with a cosine that is damped if few chose it.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Amelie"])
        >>> [item for item, similarity in model.similar("Alien", n=1)]
        ['Heat']
        """
        fitted = self._require_fitted()
        position = fitted.items.find(item)
        similarities = fitted.scorer.ranker.similarities(position)
        similarities[position] = -np.inf
        top = largest(similarities, require_count(n))
        return _scored(fitted.items.names, top.tolist(), similarities[top].tolist())

    def concepts(self, rank: int | None = None, n: int = 5) -> list[Concept]:
        """Describe the components of the plain SVD of the ratings, with zeros for the unrated.

        Parameters
        ----------
        rank : int, optional
            How many concepts. By default those above the noise, from 1 to 10.
        n : int
            The most items and users to list for each.

        Returns
        -------
        list of Concept
            The strongest first.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Amelie"])
        >>> [sorted(dict(concept.items)) for concept in model.concepts(2)]
        [['Alien', 'Heat'], ['Amelie']]
        """
        return find_concepts(self._require_fitted(), rank=rank, n=require_count(n))

    def _require_fitted(self) -> Fitted:
        if self._fitted is None:
            raise InputError("This Recommender has learnt nothing yet. Call fit first.")
        return self._fitted

    def _named_vectors(self, items: Sequence[Hashable] | None) -> tuple[list[str], Array]:
        """Return the labels and the vectors for `eckart.plot.map`."""
        fitted = self._require_fitted()
        if items is None:
            positions = largest(fitted.scorer.ranker.counts, MAPPED_ITEMS).tolist()
        else:
            positions = [fitted.items.find(item) for item in items]
        titles = [fitted.items.title(position) for position in positions]
        return titles, fitted.scorer.ranker.vectors[positions]


def _is_one_id(given: object, names: Names) -> TypeGuard[Hashable]:
    """Tell one id from several. A tuple is one id if it is among the ``names``."""
    if isinstance(given, tuple):
        return given in names.index
    return isinstance(given, str | bytes) or not isinstance(given, Iterable)


def _as_ids(given: Any, names: Names) -> Iterable[Hashable]:
    return [given] if _is_one_id(given, names) else given


def _positions(given: Ids, names: Names) -> Array:
    return names.find_all(_as_ids(given, names))


def allowed_items(fitted: Fitted, among: Ids | None, exclude: Ids | None) -> Array | None:
    """Flag the items that may be listed, or return None if all may."""
    if among is None and exclude is None:
        return None
    items = fitted.items
    allowed = np.full(len(items.names), among is None)
    for given, flag in (among, True), (exclude, False):
        ids = [] if given is None else as_list(_as_ids(given, items.names))
        positions = np.fromiter(map(items.look_up, ids), np.int64, len(ids))
        if flag and ids and (positions == UNKNOWN).all():
            items.find(ids[0])  # which says that there is no such item
        allowed[positions[positions != UNKNOWN]] = flag
    return allowed


def _weigh_profile(fitted: Fitted, profile: Any) -> tuple[Array, Array]:
    """Return the positions of a new user's items, and the weight of each in their taste."""
    if hasattr(profile, "items"):  # a mapping, or a pandas series
        ratings = profile.items()
    else:
        ratings = [(item, None) for item in _as_ids(profile, fitted.items.names)]
    weights = {}
    for item, rating in ratings:
        is_number = isinstance(rating, Real) and math.isfinite(rating)
        if rating is not None and not is_number:
            raise InputError(f"The rating {rating!r:.40} of {item!r:.60} is not a number.")
        weights[fitted.items.find(item)] = fitted.weight_of(rating)
    return np.array(list(weights), np.int32), np.array(list(weights.values()), np.float32)


def _as_lists(names: Names, items: Array, scores: Array) -> list[Scored]:
    """Turn each row of positions and scores into a list of ids and scores."""
    rows = zip(items.tolist(), scores.tolist(), strict=True)
    return [_scored(names, row_items, row_scores) for row_items, row_scores in rows]


def _scored(names: Names, items: list[int], scores: list[float]) -> Scored:
    """Pair ids with scores, leaving out the places that -inf marks as empty."""
    ids = names.list
    pairs = zip(items, scores, strict=True)
    return [(ids[item], score) for item, score in pairs if score > -math.inf]
