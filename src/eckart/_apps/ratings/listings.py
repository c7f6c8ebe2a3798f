"""A recommender's answers as columns, for users and items that are named as people type them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Literal

from eckart._apps.ratings.recommender import Recommender
from eckart._io.tables.account import counted

type Listing = dict[str, list[Any]]
"""The cells of each column, under its heading."""

type Note = Callable[[str], object]
"""Takes a sentence that the user should read."""

type Limits = dict[str, Any]
"""The options ``among``, ``exclude`` and ``repeats``."""

REASONS_NAMED = 2  # for each recommendation; more would not fit on its line


def predict_pairs(model: Recommender, path: Path, *, note: Note) -> Listing:
    """Predict a rating for each pair of a user's id and an item's id in a file."""
    from eckart._apps.ratings.tables import read_log  # which loads Arrow

    log = read_log(path, wide=False)
    for role, known, given in (
        ("user", model._users, log.user_names),
        ("item", model._items.names, log.item_names),
    ):
        unknown = [name for name in given.list if known.find(name) < 0]
        if unknown:
            how_many = counted(len(unknown), f"unknown {role}")
            note(f"Taken as average: {how_many}, such as {unknown[0]!r}.")
    users = [log.user_names.list[place] for place in log.users.tolist()]
    items = [log.item_names.list[place] for place in log.items.tolist()]
    return _predictions(model, users, items)


def predict_for_user(model: Recommender, user: str, items: Sequence[str], *, note: Note) -> Listing:
    """Predict one user's ratings of items, which are given by id or by title."""
    item_ids = [model._items.names.list[model._items.find(item)] for item in items]
    [user_id] = _user_ids(model, [user], note)
    return _predictions(model, [user_id] * len(item_ids), item_ids)


def recommend(
    model: Recommender,
    users: Sequence[str],
    *,
    n: int,
    by: Literal["interest", "rating"],
    limits: Limits,
    note: Note,
) -> Listing:
    """Recommend ``n`` items to each of some users; or to all, if none is named.

    Reasons take time to find, so only users who are named get them.
    """
    user_ids = _user_ids(model, users, note) if users else model.users
    recipients = []
    scored_items = []
    for user, found in zip(user_ids, model.recommend(user_ids, n, by=by, **limits), strict=True):
        recipients += [user] * len(found)
        scored_items += found

    listing = {"user": recipients} | _scored(model, scored_items)
    if users and by == "interest":
        pairs = zip(recipients, listing["item"], strict=True)
        listing["because of"] = [_reasons(model, user, item) for user, item in pairs]
    return listing


def recommend_to_newcomer(
    model: Recommender, ratings: dict[str, float | None], *, n: int, limits: Limits
) -> Listing:
    """Recommend ``n`` items, with reasons, to someone who is known only by some ratings."""
    listing = _scored(model, model.recommend_for(ratings, n, **limits))
    listing["because of"] = [_reasons(model, ratings, item) for item in listing["item"]]
    return listing


def similar(model: Recommender, item: str, *, n: int) -> Listing:
    """List the ``n`` items most like one."""
    return _scored(model, model.similar(item, n))


def typed_items(
    model: Recommender, typed: Sequence[str], path: Path | None, note: Note
) -> list[Any]:
    """Find the ids of items that are typed, or listed in a file. Only a typed one must be known."""
    items = model._items
    positions = [items.find(item) for item in typed]
    if path is not None:
        from eckart._apps.ratings.tables import read_items  # which loads Arrow

        listed = read_items(path)
        found = [items.look_up(item) for item in listed]
        known = [position for position in found if position >= 0]
        if len(known) < len(found):
            unknown = counted(len(found) - len(known), "item")
            note(f"The model lacks {unknown} of {path}, such as {listed[found.index(-1)]!r}.")
        positions += known
    return [items.names.list[position] for position in positions]


def _user_ids(model: Recommender, typed: Sequence[str], note: Note) -> list[Any]:
    """Give each user's id as the model holds it, such as 7 for "7". An unknown one stays text."""
    ids = []
    for user, place in zip(typed, model._users.find_all(typed).tolist(), strict=True):
        if place < 0:
            note(f"User {user!r} is unknown, so nothing is personal.")
            ids.append(user)
        else:
            ids.append(model._users.list[place])
    return ids


def _predictions(model: Recommender, users: list[Any], items: list[Any]) -> Listing:
    ratings = model.predict(users, items).tolist()
    return {"user": users} | _item_columns(model, items) | {"rating": ratings}


def _scored(model: Recommender, scored_items: Sequence[tuple[Any, float]]) -> Listing:
    items = [item for item, _ in scored_items]
    scores = [score for _, score in scored_items]
    return _item_columns(model, items) | {"score": scores}


def _item_columns(model: Recommender, items: list[Any]) -> Listing:
    """Give the items' ids; and their titles, if the model has any."""
    known_titles = model._items.titles
    if not any(known_titles):
        return {"item": items}
    places = model._items.names.find_all(items).tolist()
    titles = [known_titles[place] if place >= 0 else None for place in places]
    return {"item": items, "title": [title or "" for title in titles]}


def _reasons(model: Recommender, user: Any, item: Any) -> str:
    """Name the items of a user's own that did most to have ``item`` recommended."""
    reasons = model.because(user, item, REASONS_NAMED)
    return "; ".join(model.title(reason) for reason, _ in reasons)
