"""One model for predicting ratings, recommending items, and showing what they have in common."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from numbers import Real
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from eckart._apps.ratings import evaluation, predictor
from eckart._apps.ratings.concepts import Concept, decompose_ratings, describe
from eckart._apps.ratings.log import Log, are_counts, as_log
from eckart._apps.ratings.predictor import Predictor
from eckart._apps.ratings.ranker import Catalogue, Ranker
from eckart._apps.ratings.titles import Items
from eckart._apps.shared.names import Names, as_list
from eckart._apps.shared.top_n import Scored, largest
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.types import Array
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel

MAPPED = 60
SUPPORT = 5  # an item with this many ratings has its similarities halved
DISLIKE = -0.5  # the weight of the lowest rating, beside 1 for the highest


class Recommender:
    """Learns from who rated, played or bought what. It has nothing to tune.

    Items may be given by id or, where there are titles, by title. They are returned by id.
    """

    __module__ = "eckart"
    notes: list[str]
    """What was decided while reading."""

    def fit(
        self,
        users: Any,
        items: Any = None,
        ratings: Any = None,
        *,
        timestamps: Any = None,
        titles: Any = None,
        **reading: Any,
    ) -> Self:
        """Learn from a log. Of a repeated pair, the latest rating counts.

        Parameters
        ----------
        users, items, ratings, timestamps
            Parallel sequences, with ids of any kind. Without ratings, only ranking is learnt.
            Or ``users`` alone: a sparse matrix of users by items; or a data frame or file, long or
            wide. The others may then name its columns.
        titles
            A mapping from items to titles, or a file or frame with both.
        **reading
            For a frame or file: ``user`` (its column), ``wide``, and the options of `reduce`.
        """
        known = {}
        if titles is not None:
            from eckart._apps.ratings.tables import read_titles

            known = read_titles(titles)
        return self._learn(as_log(users, items, ratings, timestamps, reading), known)

    def _learn(self, log: Log, known: Mapping[Any, str]) -> Self:
        titles: list[str | None] = [None] * len(log.item_names)
        for place, title in zip(log.item_names.find_all(known), known.values(), strict=True):
            if place >= 0:
                titles[place] = title
        if known and not any(titles):
            raise InputError(
                f"No title belongs to a rated item: their ids are like {next(iter(known))!r}, "
                f"and the log's like {log.item_names.list[0]!r}."
            )
        matrix = log.matrix()
        ranker = Ranker.fit(matrix)
        rated = log.ratings is not None and not np.isnan(matrix.data).all()
        self._predictor: Predictor | None = predictor.fit(matrix) if rated else None
        self._users, self._items = log.user_names, Items(log.item_names, titles)
        self._matrix, self._ranker, self.notes = matrix, ranker, log.notes
        vars(self).pop("_graded", None)
        return self

    def __getattr__(self, name: str) -> Any:
        if name in ("_users", "_items", "_matrix", "_ranker", "_predictor"):
            raise InputError("This Recommender has learnt nothing yet. Call fit first.")
        raise AttributeError(f"'Recommender' object has no attribute {name!r}")

    @property
    def users(self) -> list[Any]:
        return list(self._users.list)

    @property
    def items(self) -> list[Any]:
        return list(self._items.names.list)

    def title(self, item: Any) -> str:
        """Its title, or else its id as text."""
        return self._items.title(self._items.find(item))

    def predict(self, users: Any, items: Any) -> Array:
        """The rating for each pair of ids; either side may be a single id. An unknown user or
        item is taken to be like the average of those with few ratings."""
        rows = self._users.find_all(_several(users, self._users))
        columns = self._items.names.find_all(_several(items, self._items.names))
        if len(rows) != len(columns) and 1 not in (len(rows), len(columns)):
            raise InputError(f"There are {len(rows)} users and {len(columns)} items. Give pairs.")
        return self._rated().predict(*np.broadcast_arrays(rows, columns))

    def recommend(
        self, users: Any = None, n: int = 10, *, by: Literal["interest", "rating"] = "interest"
    ) -> list[Any]:
        """For each of ``users``, or for all, up to ``n`` unseen items and scores, best first.

        They are ranked by how likely the user is to choose them, or by the predicted rating. An
        unknown user gets the most popular or best rated. One id, not in a list, gets one list.
        """
        if by not in ("interest", "rating"):
            raise InputError(f"by={by!r} is not 'interest' or 'rating'.")
        several = users is None or _several(users, self._users)
        rows = np.arange(len(self._users)) if users is None else self._users.find_all(several)
        items, scores = (self._top if by == "interest" else self._best_rated)(
            rows, require_count(n)
        )
        lists = list(map(self._scored, items.tolist(), scores.tolist(), strict=True))
        return lists if users is None or several is users else lists[0]

    def recommend_for(self, ratings: Mapping[Any, float] | Iterable[Any], n: int = 10) -> Scored:
        """For a new user, from their ratings or the items that they liked, with no refit."""
        items, scores = self._by_taste(self._row(*self._profile(ratings)), require_count(n))
        return self._scored(items[0].tolist(), scores[0].tolist())

    def because(self, user: Any, item: Any, n: int = 3) -> Scored:
        """The items that add most to ``item``'s score, for a user or a new user's ratings."""
        if _several(user, self._users) is user:
            places, weights = self._profile(user)
        else:
            places = self._seen(self._users.find_all([user])).indices
            weights = np.ones(len(places))
        parts = weights * (
            self._ranker.sources[places] @ self._ranker.targets.vectors[self._items.find(item)]
        )
        top = [
            i for i in largest(parts * (weights > 0), require_count(n)) if parts[i] > 0 < weights[i]
        ]
        return self._scored(places[top].tolist(), parts[top].tolist())

    def similar(self, item: Any, n: int = 10) -> Scored:
        """Those that the same people choose, by a cosine that is damped for rarely rated items."""
        place, ranker = self._items.find(item), self._ranker
        scores = ranker.vectors @ (ranker.vectors[place] / ranker.lengths[place])
        scores *= ranker.counts / ((ranker.counts + SUPPORT) * ranker.lengths)
        scores[place] = -np.inf
        top = largest(scores, require_count(n))
        return self._scored(top.tolist(), scores[top].tolist())

    def concepts(self, rank: int | None = None, n: int = 5) -> list[Concept]:
        """From the SVD with zeros for the unrated; by default, up to 10 above the noise."""
        mean = self._predictor.scale[0] if self._predictor else 1
        result = decompose_ratings(self._matrix, mean, rank)
        return describe(result, self._users, self._items.names, require_count(n))

    @classmethod
    def evaluate(
        cls,
        users: Any,
        items: Any = None,
        ratings: Any = None,
        *,
        timestamps: Any = None,
        split: Literal["random", "time"] = "random",
        test: float = 0.2,
        n: int = 10,
        seed: int = 0,
        **reading: Any,
    ) -> evaluation.Evaluation:
        """Hold out the share ``test`` of a log, at random or the latest, and fit to the rest."""
        log = as_log(users, items, ratings, timestamps, reading)
        train, held_out = evaluation.split(log, split, test, seed)
        return evaluation.evaluate(
            cls()._learn(train, {}), train, held_out, require_count(n), log.notes
        )

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` for ``eckart.load``. It holds the ids, the titles and every rating."""
        matrix, ranker = self._matrix, self._ranker
        arrays = {"ratings": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr}
        arrays |= {
            "counts": ranker.counts,
            "gains": ranker.gains,
            "titles": Names(self._items.titles).packed(),
        }
        arrays |= {"users": self._users.packed(), "items": self._items.names.packed()}
        for name, array in asdict(self._predictor).items() if self._predictor else ():
            arrays[f"rating_{name}"] = array
        ranker.fitted._save(path, SavedModel("recommender", arrays, {"notes": self.notes}))

    def __repr__(self) -> str:
        return f"<Recommender: {self._summary()}>" if "_matrix" in vars(self) else "Recommender()"

    def _summary(self) -> str:
        (users, items), kind = self._matrix.shape, "ratings" if self._predictor else "choices"
        return f"{self._matrix.nnz:,} {kind} by {users:,} users of {items:,} items"

    def _rated(self) -> Predictor:
        if self._predictor is None:
            raise InputError(
                "This model was fitted without ratings, so it can only rank. Give it some."
            )
        return self._predictor

    def _scored(self, places: list[int], scores: list[float]) -> Scored:
        names = self._items.names.list
        return [(names[i], x) for i, x in zip(places, scores, strict=True) if x > -np.inf]

    def _row(self, places: Array, weights: Array) -> Any:
        return sparse.csr_array((weights, places, [0, len(places)]), (1, len(self._ranker.counts)))

    def _seen(self, rows: Array) -> Any:
        """Ones; an unknown user, at -1, has none."""
        if len(rows) == 1 and rows[0] >= 0:  # SciPy's indexing would take longer than the ranking
            places = self._matrix.indices[slice(*self._matrix.indptr[rows[0] : rows[0] + 2])]
            return self._row(places, np.ones(len(places), np.float32))
        part = self._matrix[rows.clip(0)]
        ones = np.repeat((rows >= 0).astype(np.float32), np.diff(part.indptr))
        seen = sparse.csr_array((ones, part.indices, part.indptr), part.shape)
        seen.eliminate_zeros()
        return seen

    def _top(self, rows: Array, n: int) -> tuple[Array, Array]:
        return self._by_taste(self._seen(rows), n)

    def _by_taste(self, seen: Any, n: int) -> tuple[Array, Array]:
        tastes = seen @ self._ranker.sources
        items, scores = self._ranker.targets.best(tastes, seen, n)
        if len(blank := np.flatnonzero(~tastes.any(axis=1))):
            items[blank], scores[blank] = self._popular(seen[blank], n)
        return items, scores

    def _popular(self, seen: Any, n: int) -> tuple[Array, Array]:
        shares = Catalogue(self._ranker.counts[:, None] / len(self._users))
        return shares.best(np.ones((seen.shape[0], 1), np.float32), seen, n)

    def _best_rated(self, rows: Array, n: int) -> tuple[Array, Array]:
        model = self._rated()
        tastes = model.users[rows]
        own, tastes[:, 0] = tastes[:, :1].copy(), 1
        items, scores = Catalogue(model.items[:-1]).best(tastes, self._seen(rows), n)
        return items, np.where(
            scores > -np.inf, model.as_ratings((own + scores).clip(-1e9)), -np.inf
        )

    @cached_property
    def _graded(self) -> bool:
        return self._predictor is not None and not are_counts(self._matrix.data)

    def _profile(self, ratings: Any) -> tuple[Array, Array]:
        """Items and weights: a rating above the middle of the scale draws, one below repels."""
        given = (
            ratings.items()
            if hasattr(ratings, "items")
            else ((item, None) for item in _several(ratings, self._items.names))
        )
        mean, _, low, high = self._rated().scale if self._graded else (0, 0, 0, 0)
        middle, weights = min((low + high) / 2, mean), {}
        for item, rating in given:
            if rating is not None and not (isinstance(rating, Real) and np.isfinite(float(rating))):
                raise InputError(f"The rating {rating!r:.40} of {item!r:.60} is not a number.")
            weight = (
                1 if rating is None or high == low else (float(rating) - middle) / (high - middle)
            )
            weights[self._items.find(item)] = min(max(weight, DISLIKE), 1)
        return np.array(list(weights), np.int32), np.array(list(weights.values()), np.float32)

    def _named_vectors(self, items: Sequence[Any] | None) -> tuple[list[str], Array]:
        places = (
            largest(self._ranker.counts, MAPPED)
            if items is None
            else [self._items.find(item) for item in items]
        )
        return [self._items.title(place) for place in places], self._ranker.vectors[places]


def _several(given: Any, names: Names) -> Any:
    """``given`` itself if it is many ids, and else a list of the one."""
    single = isinstance(given, str | bytes) or not isinstance(given, Iterable)
    return [given] if single or (isinstance(given, tuple) and given in names.index) else given


def restore(fitted: Decomposition, saved: SavedModel) -> Recommender:
    arrays, model = saved.arrays, Recommender()
    users, items, titles = (Names.unpacked(arrays[name]) for name in ("users", "items", "titles"))
    model._users = users
    model._items = Items(items, as_list(titles.list))
    model.notes = saved.facts["notes"]
    entries = arrays["ratings"], arrays["indices"], arrays["indptr"]
    model._matrix = sparse.csr_array(entries, (len(users), len(items)))
    model._matrix.check_format()
    model._ranker, model._predictor = Ranker(fitted, arrays["counts"], arrays["gains"]), None
    if "rating_scale" in arrays:
        model._predictor = Predictor(
            *(arrays[f"rating_{name}"] for name in ("users", "items", "scale"))
        )
    return model
