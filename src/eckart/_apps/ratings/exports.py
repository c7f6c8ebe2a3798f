"""A `Recommender`'s answers for all users at once: as a table, and as vectors for an index."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._apps.ratings.fitted import BATCH_USERS
from eckart._apps.ratings.queries import Ids, RecommenderQueries, allowed_items
from eckart._base.files import PathLike
from eckart._base.spans import cut
from eckart._base.types import Array
from eckart._base.validation import require_count

if TYPE_CHECKING:
    from eckart._io.write import Columns


class RecommenderExports(RecommenderQueries):
    """The part of `Recommender` that serves other programs."""

    _origins: Sequence[str] = ()

    def vectors(self) -> tuple[Array, Array]:
        """Return vectors for a nearest-neighbour index. Their inner products are the scores.

        That holds for the items that a user has not had. Use the inner product, and not the cosine.

        Returns
        -------
        users, items : ndarray of float32
            A row for each of `users`, and for each of `items`.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Alien"])
        >>> users, items = model.vectors()
        >>> bool(np.isclose(users[1] @ items[1], model.recommend("bob")[0][1]))
        True
        """
        fitted = self._require_fitted()
        scorer = fitted.scorer
        everyone = np.arange(len(fitted.users))
        batches = cut(len(everyone), BATCH_USERS)
        users = np.vstack([scorer.tastes(scorer.profiles(everyone[rows])) for rows in batches])
        return users, scorer.catalogue.vectors_of(np.arange(len(fitted.items.names)))

    def save_recommendations(
        self,
        path: PathLike,
        n: int = 10,
        *,
        among: Ids | None = None,
        exclude: Ids | None = None,
        repeats: bool | None = None,
    ) -> None:
        """Write every user's list, with a row for each item: user, item, any title, and score.

        Parameters
        ----------
        path : str or path
            A ``.csv``, ``.tsv``, ``.xlsx`` or ``.parquet`` file.
        n, among, exclude, repeats
            As for `recommend`.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Alien"])
        >>> model.save_recommendations("lists.csv")
        >>> np.loadtxt("lists.csv", str, delimiter=",", quotechar='"')[:, :2].tolist()
        [['user', 'item'], ['bob', 'Heat']]
        """
        from eckart._io.write import write_table

        columns = self._all_lists(n, among=among, exclude=exclude, repeats=repeats)
        write_table(path, columns, self._origins)

    def _all_lists(
        self, n: int, *, among: Any, exclude: Any, repeats: bool | None, by_rating: bool = False
    ) -> Columns:
        from eckart._io.arrow import to_arrow

        fitted = self._require_fitted()
        items, scores = fitted.best(
            np.arange(len(fitted.users)),
            require_count(n),
            by_rating=by_rating,
            repeats=self.repeats if repeats is None else repeats,
            allowed=allowed_items(fitted, among, exclude),
        )
        is_listed = scores > -np.inf

        def texts(names: list[Any], positions: Array) -> Any:
            spelt = ["" if name is None else str(name) for name in names]
            return to_arrow(spelt).take(to_arrow(positions))

        columns = [
            ("user", texts(fitted.users.list, is_listed.nonzero()[0])),
            ("item", texts(fitted.items.names.list, items[is_listed])),
        ]
        if any(fitted.items.titles):
            columns.append(("title", texts(fitted.items.titles, items[is_listed])))
        return [*columns, ("score", scores[is_listed].astype(float))]
