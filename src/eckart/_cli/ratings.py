"""``eckart ratings``: fitting a log of ratings, and asking the model."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Parameter

from eckart._base.errors import InputError, printable
from eckart._cli import printing
from eckart._cli.files import Source, TableFile, load_model
from eckart._cli.options import (
    AMONG_COLUMNS,
    DISPLAY,
    LOG_READING,
    RANK,
    SEED,
    SWITCH,
    Column,
    Display,
    ListOutput,
    LogReading,
    MapOutput,
    ModelOutput,
    SavedModel,
    Top,
)

if TYPE_CHECKING:
    from eckart import Concept, Recommender

type Log = Annotated[
    Source, Parameter(help="CSV, TSV, '::'-separated, Excel or Parquet; or - for standard input")
]


@Parameter(name="*")
@dataclass(frozen=True)
class LogColumns:
    """Which of a log's columns holds what."""

    user: Column = None
    """the one that holds the user"""
    item: Column = None
    """the one that holds the item"""
    rating: Column = None
    """the one that holds the rating"""
    time: Column = None
    """the one that holds the time"""
    quantity: Column = None
    """the one that holds how many"""
    event: Column = None
    """the one that holds view, cart or purchase"""
    wide: Annotated[bool | None, SWITCH, AMONG_COLUMNS] = None
    """rows are users, and columns items"""

    def keywords(self) -> dict[str, Any]:
        """Give these options as `Recommender` takes them."""
        return {
            "user": self.user,
            "items": self.item,
            "ratings": self.rating,
            "timestamps": self.time,
            "quantities": self.quantity,
            "events": self.event,
            "wide": self.wide,
        }


LOG_COLUMNS = LogColumns()

type Repeats = Annotated[
    bool | None, SWITCH, Parameter(help="list what a user has had (default: as the log shows)")
]
type SomeItems = Annotated[tuple[str, ...], Parameter(metavar="ITEM")]


def fit(
    log: Log,
    /,
    *,
    output: ModelOutput,
    titles: Path | None = None,
    repeats: Repeats = None,
    columns: LogColumns = LOG_COLUMNS,
    reading: LogReading = LOG_READING,
    display: Display = DISPLAY,
) -> None:
    """Learn from a log, and save the model.

    Parameters
    ----------
    titles
        each item's id and title
    """
    from eckart import Recommender

    model = Recommender().fit(
        log, titles=titles, repeats=repeats, **columns.keywords(), **reading.keywords()
    )
    printing.save_model(display, model, output, _facts(model))


def update(
    model: SavedModel,
    log: Log,
    /,
    *,
    output: ModelOutput,
    titles: Path | None = None,
    columns: LogColumns = LOG_COLUMNS,
    reading: LogReading = LOG_READING,
    display: Display = DISPLAY,
) -> None:
    """Add a log's events to a model without a refit, and save that as another.

    Parameters
    ----------
    titles
        those of new items
    """
    updated = _load(model).update(log, titles=titles, **columns.keywords(), **reading.keywords())
    printing.save_model(display, updated, output, _facts(updated))


def export(
    model: SavedModel,
    /,
    *,
    items: TableFile | None = None,
    users: TableFile | None = None,
    display: Display = DISPLAY,
) -> None:
    """Write the vectors whose inner products are the scores, each beside its id.

    Parameters
    ----------
    items
        .csv, .tsv or .parquet; or .npy, without ids
    users
        likewise
    """
    if items is None and users is None:
        raise InputError("Give --items FILE, --users FILE, or both.")
    recommender = _load(model)
    user_vectors, item_vectors = recommender.vectors()
    for path, role, ids, vectors in (
        (users, "user", recommender.users, user_vectors),
        (items, "item", recommender.items, item_vectors),
    ):
        if path is not None:
            entries = [(f"v{number}", column) for number, column in enumerate(vectors.T, 1)]
            printing.write_table(path, [(role, list(map(str, ids))), *entries])
    if display.json:
        printing.print_json(_facts(recommender) | {"dim": item_vectors.shape[1]})


def evaluate(
    log: Log,
    /,
    *,
    split: Literal["random", "time"] | None = None,
    repeats: Repeats = None,
    test: Annotated[float, Parameter(metavar="SHARE")] = 0.2,
    seed: Annotated[int, SEED] = 0,
    top: Top = 10,
    columns: LogColumns = LOG_COLUMNS,
    reading: LogReading = LOG_READING,
    display: Display = DISPLAY,
) -> None:
    """Hold out part of a log, and print how the model and some baselines do on it.

    Parameters
    ----------
    split
        default: time, if there are times
    test
        held out
    seed
        of the random split
    """
    from eckart import Recommender

    evaluation = Recommender.evaluate(
        log,
        split=split,
        test=test,
        seed=seed,
        n=top,
        repeats=repeats,
        **columns.keywords(),
        **reading.keywords(),
    )
    printing.print_notes(evaluation.notes)
    printing.print_result(display, asdict(evaluation), evaluation)


def predict(
    model: SavedModel,
    user: str | None = None,
    items: Annotated[tuple[str, ...], Parameter(metavar="ITEM")] = (),
    /,
    *,
    pairs: Path | None = None,
    output: ListOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the predicted ratings of one user, or of the pairs in a file.

    Parameters
    ----------
    user
        an id
    items
        an id or a title
    pairs
        of users and items, as ids
    """
    from eckart._apps.ratings import listings

    if pairs is not None and not items:
        listing = listings.predict_pairs(_load(model), pairs, note=printing.print_note)
    elif pairs is None and user is not None and items:
        listing = listings.predict_for_user(_load(model), user, items, note=printing.print_note)
    else:
        raise InputError("Give either a user and items, or --pairs FILE.")
    printing.print_listing(display, listing, key="predictions", output=output)


def recommend(
    model: SavedModel,
    users: Annotated[tuple[str, ...], Parameter(metavar="USER")] = (),
    /,
    *,
    top: Top = 10,
    output: ListOutput = None,
    rated: Annotated[tuple[str, ...], Parameter(alias="--liked", metavar="ITEM[=RATING]")] = (),
    by: Literal["interest", "rating"] = "interest",
    among: SomeItems = (),
    among_file: Path | None = None,
    exclude: SomeItems = (),
    exclude_file: Path | None = None,
    repeats: Repeats = None,
    display: Display = DISPLAY,
) -> None:
    """List the best items for some users, for all, or for a new one.

    Parameters
    ----------
    users
        default: all
    rated
        by a new user
    by
        what to rank by
    among
        list only these; may be repeated
    among_file
        or those in this table
    exclude
        never list these
    exclude_file
        or those in this table
    """
    from eckart._apps.ratings import listings

    if rated and (users or by != "interest"):
        raise InputError("--rated describes a new user. Leave out the users and --by.")
    recommender = _load(model)
    limits: dict[str, Any] = {"repeats": repeats}
    for name, typed, path in ("among", among, among_file), ("exclude", exclude, exclude_file):
        found = listings.typed_items(recommender, typed, path, printing.print_note)
        limits[name] = found if typed or path else None
    if output is not None and not (users or rated or display.json):  # which may be millions of rows
        printing.write_table(
            output, recommender._all_lists(top, by_rating=by == "rating", **limits)
        )
        return
    if rated:
        ratings = dict(map(_item_and_rating, rated))
        listing = listings.recommend_to_newcomer(recommender, ratings, n=top, limits=limits)
    else:
        listing = listings.recommend(
            recommender, users, n=top, by=by, limits=limits, note=printing.print_note
        )
    printing.print_listing(display, listing, key="recommendations", output=output)


def similar(
    model: SavedModel,
    item: str,
    /,
    *,
    top: Top = 10,
    output: ListOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the items most like one.

    Parameters
    ----------
    item
        an id or a title
    """
    from eckart._apps.ratings import listings

    listing = listings.similar(_load(model), item, n=top)
    printing.print_listing(display, listing, key="similar", output=output)


def concepts(
    model: SavedModel,
    /,
    *,
    top: Top = 5,
    rank: Annotated[int | None, RANK] = None,
    map_file: MapOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the concepts, and draw a map of the items if one is asked for.

    Parameters
    ----------
    rank
        how many concepts (default: up to 10)
    """
    recommender = _load(model)
    found = recommender.concepts(rank, top)
    lines = []
    for number, concept in enumerate(found, start=1):
        lines.append(f"Concept {number}: strength {concept.strength:.4f}")
        lines += _members(recommender, concept)
    if map_file is not None:
        printing.save_map(map_file, recommender)
    facts = {"concepts": [concept._asdict() for concept in found]}
    printing.print_result(display, facts, "\n".join(lines))


def _load(path: Path) -> Recommender:
    from eckart import Recommender

    return load_model(path, Recommender, made_by="eckart ratings fit")


def _facts(model: Recommender) -> printing.Facts:
    return {
        "users": len(model.users),
        "items": len(model.items),
        "ratings": model._matrix.nnz,
        "repeats": model.repeats,
    }


def _item_and_rating(text: str) -> tuple[str, float | None]:
    """Split ``ITEM=RATING``. Where no number follows an equals sign, it all names the item."""
    item, _, rating = text.rpartition("=")
    if not item:
        return text, None
    try:
        return item, float(rating)
    except ValueError:
        return text, None


def _members(model: Recommender, concept: Concept) -> list[str]:
    """Write a line each for a concept's items, its opposite items and its users, if it has any."""
    names_by_label = {
        "items": [model.title(item) for item, _ in concept.items],
        "opposite": [model.title(item) for item, _ in concept.opposite],
        "users": [str(user) for user, _ in concept.users],
    }
    return [
        f"  {label:<10}{printable('; '.join(names))}"
        for label, names in names_by_label.items()
        if names
    ]
