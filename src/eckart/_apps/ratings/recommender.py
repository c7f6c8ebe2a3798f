"""`Recommender`: fitting, evaluating and saving. The questions that it answers are in `queries`."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any, Self

from scipy import sparse

from eckart._apps.ratings.evaluation import Evaluation, Split, evaluate_log
from eckart._apps.ratings.exports import RecommenderExports
from eckart._apps.ratings.fitted import SAVED_LISTS, Fitted
from eckart._apps.ratings.inputs import Given, as_log
from eckart._apps.ratings.titles import Items
from eckart._apps.ratings.updating import updated
from eckart._apps.shared.names import Names, pack_lists, unpack_lists
from eckart._base.files import PathLike
from eckart._base.origins import origins_of
from eckart._base.public import public
from eckart._base.validation import require_count
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel
from eckart._io.dialect import Dialect


@public
class Recommender(RecommenderExports):
    """Recommend items and predict ratings, from who rated, played or bought what.

    It has nothing to tune. Items may be given by id or, where there are titles, by title. They are
    returned by id.

    Attributes
    ----------
    notes : list of str
        What was decided while reading.

    Examples
    --------
    >>> users = ["ann", "ann", "bob", "cy"]
    >>> films = ["Alien", "Heat", "Alien", "Amelie"]
    >>> model = eckart.Recommender().fit(users, films, [5, 4, 5, 3])
    >>> [film for film, score in model.recommend("bob")]
    ['Heat', 'Amelie']
    """

    def __init__(self) -> None:
        self.notes: list[str] = []
        self._fitted = None

    def fit(
        self,
        users: Any,
        items: Iterable[Hashable] | str | None = None,
        ratings: Iterable[float | None] | str | None = None,
        *,
        timestamps: Iterable[Any] | str | None = None,
        quantities: Iterable[float | None] | str | None = None,
        events: Iterable[Hashable] | str | None = None,
        repeats: bool | None = None,
        titles: Any = None,
        user: str | None = None,
        wide: bool | None = None,
        key: str | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        header_rows: int | None = None,
        comments: bool | None = None,
        skip: int = 0,
        missing: str | float | Sequence[str | float] = (),
        keep_totals: bool | None = None,
        encoding: str | None = None,
        day_first: bool | None = None,
    ) -> Self:
        """Learn from a log, in place of any earlier one.

        Parameters
        ----------
        users : sequence, sparse matrix, data frame or path
            The user of each event, with ids of any kind. Or else the whole log: a matrix of users
            by items, or a long or wide table.
        items : sequence or str, optional
            The item of each event, or the table's column that holds it.
        ratings : sequence or str, optional
            Likewise, with None or NaN for an item that was seen and not rated. Without any ratings,
            only the ranking is learnt.
        timestamps : sequence or str, optional
            Likewise: numbers or dates. Recent events then count for more, if that foresees the
            log's last stretch better. Of a repeated pair the latest rating counts.
        quantities : sequence or str, optional
            Likewise: how many, or how long. 0 is no interest, and a negative one is a return.
        events : sequence or str, optional
            Likewise: each event's kind, such as "view", "cart" or "purchase".
        repeats : bool, optional
            Whether people come back to the same items. By default the log shows it.
        titles : mapping, data frame or path, optional
            The items' titles, by their ids.
        user : str, optional
            The table's column that holds the user.
        wide : bool, optional
            Whether the table has a row for each user, and not one for each rating.
        key, delimiter, decimal, header, header_rows, comments, skip, missing, keep_totals, encoding
            How to read a file, as for `reduce`. What is not given is worked out.
        day_first : bool, optional
            Whether 01/02/2024 is in February. It is needed only where the dates do not show it.

        Returns
        -------
        Recommender
            This model.

        Raises
        ------
        InputError
            If the log is empty, its columns' roles are in doubt, or a rating is no finite number.

        Examples
        --------
        >>> eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Alien"], [5, 3, 4])
        <Recommender: 3 ratings by 2 users of 2 items>
        """
        dialect = Dialect(
            key=key,
            delimiter=delimiter,
            decimal=decimal,
            header=header,
            header_rows=header_rows,
            comments=comments,
            skip=skip,
            missing=missing,
            keep_totals=keep_totals,
            encoding=encoding,
            day_first=day_first,
        )
        given = Given(users, items, ratings, timestamps, quantities, events, user, wide)
        titles_by_id = _titles(titles)
        log = as_log(given, dialect)
        self._fitted = Fitted.learn(log, titles_by_id, repeats)
        self.notes = log.notes
        self._origins = origins_of(users, titles)
        return self

    def update(
        self,
        users: Any,
        items: Iterable[Hashable] | str | None = None,
        ratings: Iterable[float | None] | str | None = None,
        *,
        timestamps: Iterable[Any] | str | None = None,
        quantities: Iterable[float | None] | str | None = None,
        events: Iterable[Hashable] | str | None = None,
        titles: Any = None,
        user: str | None = None,
        wide: bool | None = None,
        key: str | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        header_rows: int | None = None,
        comments: bool | None = None,
        skip: int = 0,
        missing: str | float | Sequence[str | float] = (),
        keep_totals: bool | None = None,
        encoding: str | None = None,
        day_first: bool | None = None,
    ) -> Recommender:
        """Return a model with further events, of new users and items too, without a refit.

        The components stay as they are, so fit again once the log has grown by a good part.

        Parameters
        ----------
        users, items, ratings, timestamps, quantities, events
            The further events, as for `fit`. Without timestamps, they are taken to be the latest.
        titles : mapping, data frame or path, optional
            Further titles.
        user, wide, key, delimiter, decimal, header, header_rows, comments, skip, missing
            How to read a table, as for `fit`.
        keep_totals, encoding, day_first
            Likewise.

        Returns
        -------
        Recommender
            A new model. This one stays as it is.

        Examples
        --------
        >>> model = eckart.Recommender().fit(["ann", "ann", "bob"], ["Alien", "Heat", "Amelie"])
        >>> model = model.update(["cy"], ["Alien"])
        >>> [item for item, score in model.recommend("cy", n=1)]
        ['Heat']
        """
        fitted = self._require_fitted()
        dialect = Dialect(
            key=key,
            delimiter=delimiter,
            decimal=decimal,
            header=header,
            header_rows=header_rows,
            comments=comments,
            skip=skip,
            missing=missing,
            keep_totals=keep_totals,
            encoding=encoding,
            day_first=day_first,
        )
        given = Given(users, items, ratings, timestamps, quantities, events, user, wide)
        log = as_log(given, dialect, guesses=False)
        model = Recommender()
        model._fitted = updated(fitted, log, _titles(titles))
        model.notes = log.notes
        model._origins = origins_of(users, titles, *self._origins)
        return model

    @classmethod
    def evaluate(
        cls,
        users: Any,
        items: Iterable[Hashable] | str | None = None,
        ratings: Iterable[float | None] | str | None = None,
        *,
        timestamps: Iterable[Any] | str | None = None,
        quantities: Iterable[float | None] | str | None = None,
        events: Iterable[Hashable] | str | None = None,
        repeats: bool | None = None,
        split: Split | None = None,
        test: float = 0.2,
        n: int = 10,
        seed: int = 0,
        user: str | None = None,
        wide: bool | None = None,
        key: str | None = None,
        delimiter: str | None = None,
        decimal: str | None = None,
        header: bool | None = None,
        header_rows: int | None = None,
        comments: bool | None = None,
        skip: int = 0,
        missing: str | float | Sequence[str | float] = (),
        keep_totals: bool | None = None,
        encoding: str | None = None,
        day_first: bool | None = None,
    ) -> Evaluation:
        """Hold out part of a log, fit a model to the rest, and compare it with simple baselines.

        Parameters
        ----------
        users, items, ratings, timestamps, quantities, events, repeats
            The log, as for `fit`.
        split : {"random", "time"}, optional
            Hold out random rows, or the latest ones. By default the latest, if there are times.
        test : float
            The share of the rows to hold out.
        n : int
            The length of the lists that are scored.
        seed : int
            For a random split.
        user, wide, day_first
            What a table holds, as for `fit`.
        key, delimiter, decimal, header, header_rows, comments, skip, missing, keep_totals, encoding
            How to read a file, as for `reduce`.

        Returns
        -------
        Evaluation
            The errors of the predicted ratings, and the quality of the lists.

        Examples
        --------
        >>> ratings = np.repeat([[5, 5, 1, 1], [1, 1, 5, 5]], 50, axis=0)
        >>> result = eckart.Recommender.evaluate(ratings)
        >>> result.tested_on, result.rmse < result.bias_rmse / 2
        (80, True)
        """
        n = require_count(n)
        dialect = Dialect(
            key=key,
            delimiter=delimiter,
            decimal=decimal,
            header=header,
            header_rows=header_rows,
            comments=comments,
            skip=skip,
            missing=missing,
            keep_totals=keep_totals,
            encoding=encoding,
            day_first=day_first,
        )
        given = Given(users, items, ratings, timestamps, quantities, events, user, wide)
        log = as_log(given, dialect)
        return evaluate_log(log, how=split, share=test, seed=seed, n=n, repeats=repeats)

    def save(self, path: PathLike) -> None:
        """Write the model for `eckart.load`. It holds the ids, the titles and every rating.

        Parameters
        ----------
        path : str or path
            The ``.npz`` file.

        Raises
        ------
        InputError
            If an id is not text, a number or a tuple of those.

        Examples
        --------
        >>> eckart.Recommender().fit(["ann", "bob"], ["Alien", "Heat"]).save("model.npz")
        >>> eckart.load("model.npz").items
        ['Alien', 'Heat']
        """
        fitted = self._require_fitted()
        arrays = pack_lists(fitted.entries())
        facts = {"notes": self.notes, "habits": fitted.facts()}
        saved = SavedModel("recommender", arrays, facts, self._origins)
        fitted.scorer.ranker.decomposition._save(path, saved)

    def __repr__(self) -> str:
        if self._fitted is None:
            return "Recommender()"
        return f"<Recommender: {self._summary()}>"

    def __getstate__(self) -> dict[str, Any]:
        """Give pickle plain data in place of the private classes."""
        state = dict(vars(self))
        if (fitted := self._fitted) is not None:
            state["_fitted"] = (
                fitted.entries(),
                fitted.facts(),
                fitted.scorer.ranker.decomposition,
            )
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if state["_fitted"] is not None:
            self._fitted = Fitted.from_entries(*state["_fitted"])

    # The command line reads the rest.

    @property
    def _users(self) -> Names:
        return self._require_fitted().users

    @property
    def _items(self) -> Items:
        return self._require_fitted().items

    @property
    def _matrix(self) -> sparse.csr_array:
        return self._require_fitted().matrix

    def _summary(self) -> str:
        fitted = self._require_fitted()
        user_count, item_count = fitted.matrix.shape
        events = "choices" if fitted.predictor is None else "ratings"
        return f"{fitted.matrix.nnz:,} {events} by {user_count:,} users of {item_count:,} items"


def _titles(source: Any) -> dict[Hashable, str]:
    if source is None:
        return {}
    from eckart._apps.ratings.tables import read_titles  # which loads Arrow

    return read_titles(source)


def restore(decomposition: Decomposition, saved: SavedModel) -> Recommender:
    """Rebuild the model that `Recommender.save` wrote."""
    model = Recommender()
    entries = unpack_lists(saved.arrays, SAVED_LISTS)
    model._fitted = Fitted.from_entries(entries, saved.facts.get("habits", {}), decomposition)
    model.notes = saved.facts["notes"]
    return model
