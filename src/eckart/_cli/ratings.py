"""``eckart ratings``: fit a log of ratings, and ask the model."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._base.errors import InputError, printable
from eckart._cli import arguments, files, output

if TYPE_CHECKING:
    from eckart import Recommender

SUMMARY = "predict ratings, recommend items and find concepts, from a log of ratings"
EXAMPLE = "eckart ratings fit ratings.csv --titles movies.csv -o model.npz"


class Fit:
    SUMMARY = "learn from a file of ratings or plays, long or wide"
    EXAMPLE = EXAMPLE

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_output(parser, "the model, an .npz", required=True)
        parser.add_argument("--titles", type=Path, metavar="FILE", help="each item's id and title")
        _add_log(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart import Recommender

        files.require_outputs([options.output], [options.log, options.titles])
        model = Recommender().fit(options.log, titles=options.titles, **_reading(options))
        facts = {"users": len(model.users), "items": len(model.items), "ratings": model._matrix.nnz}
        output.save_fitted(options, model, facts)


class Evaluate:
    SUMMARY = "hold out part of a log, and compare the model with simple baselines on it"
    EXAMPLE = "eckart ratings evaluate ratings.csv --split time"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        ways = ["random", "time"]
        add("--split", default="random", choices=ways, help="time holds out the latest")
        add("--test", type=float, default=0.2, metavar="SHARE", help="held out (default: 0.2)")
        add("--seed", type=arguments.seed, default=0, metavar="N", help="of the random split")
        arguments.add_top(parser)
        _add_log(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart import Recommender

        settings = arguments.picked(options, "split test seed n")
        result = Recommender.evaluate(options.log, **settings, **_reading(options))
        output.say(result.notes)
        output.show(options, asdict(result), result)


class Predict:
    SUMMARY = "predict a user's ratings of items, or those of the pairs in a file"
    EXAMPLE = "eckart ratings predict model.npz 42 'Toy Story' Alien"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_model(parser)
        arguments.add_output(parser)
        parser.add_argument("user", nargs="?", help="an id")
        parser.add_argument("items", nargs="*", metavar="ITEM", help="an id or a title")
        parser.add_argument("--pairs", type=Path, metavar="FILE", help="of users and items, as ids")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.ratings.tables import read_log

        if bool(options.pairs) == bool(options.items):
            raise InputError("Give either a user and items, or --pairs FILE.")
        files.require_outputs([files.table_output(options)], [options.model, options.pairs])
        model = _model(options)
        if options.pairs:
            log = read_log(options.pairs, wide=False)
            users = [log.user_names.list[i] for i in log.users.tolist()]
            items = [log.item_names.list[i] for i in log.items.tolist()]
        else:
            items = [model._items.names.list[model._items.find(item)] for item in options.items]
            users = _users(model, [options.user]) * len(items)
        columns = {
            "user": users,
            **_named(model, items),
            "rating": model.predict(users, items).tolist(),
        }
        output.show_table(options, "predictions", columns)


class Recommend:
    SUMMARY = "list unseen items for some users, for all, or for a new one"
    EXAMPLE = "eckart ratings recommend model.npz --rated Alien=5 --rated Amelie=1"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_query(parser)
        add = parser.add_argument
        add("users", nargs="*", metavar="USER", help="default: all")
        add("--rated", "--liked", action="append", metavar="ITEM[=RATING]", help="by a new user")
        add("--by", default="interest", choices=["interest", "rating"], help="what to rank by")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        if options.rated and (options.users or options.by != "interest"):
            raise InputError("--rated describes a new user. Leave out the users and --by.")
        files.require_outputs([files.table_output(options)], [options.model])
        model = _model(options)
        if options.rated:
            users: list[Any] = [dict(map(_rating, options.rated))]
            lists = [model.recommend_for(users[0], options.n)]
        else:
            users = _users(model, options.users) or model.users
            lists = model.recommend(users, options.n, by=options.by)
        rows = [(user, *pair) for user, found in zip(users, lists, strict=True) for pair in found]
        columns = {} if options.rated else {"user": [row[0] for row in rows]}
        columns |= {**_named(model, [row[1] for row in rows]), "score": [row[2] for row in rows]}
        if (options.rated or options.users) and options.by == "interest":
            reasons = (model.because(user, item, 2) for user, item, _ in rows)
            columns["because of"] = [
                "; ".join(model.title(i) for i, _ in found) for found in reasons
            ]
        output.show_table(options, "recommendations", columns)


class Similar:
    SUMMARY = "list the items that the same people choose"
    EXAMPLE = "eckart ratings similar model.npz 'The Matrix'"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_query(parser)
        parser.add_argument("item", help="an id or a title")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([files.table_output(options)], [options.model])
        found = (model := _model(options)).similar(options.item, options.n)
        columns = {**_named(model, [item for item, _ in found]), "score": [x for _, x in found]}
        output.show_table(options, "similar", columns)


class Concepts:
    SUMMARY = "show the concepts with their leading items and users, or draw a map of the items"
    EXAMPLE = "eckart ratings concepts model.npz --map items.png"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_model(parser)
        arguments.add_top(parser, 5)
        parser.add_argument("--rank", type=int, metavar="K", help="default: up to 10")
        arguments.add_map(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([options.map], [options.model])
        model = _model(options)
        concepts, lines = model.concepts(options.rank, options.n), []
        for number, concept in enumerate(concepts, 1):
            lines.append(f"Concept {number}: strength {concept.strength:.4f}")
            for label in ("items", "opposite", "users"):
                name = str if label == "users" else model.title
                if found := getattr(concept, label):
                    names = "; ".join(printable(name(each)) for each, _ in found)
                    lines.append(f"  {label:<10}{names}")
        if options.map:
            output.save_map(options.map, model, None)
        facts = {"concepts": [concept._asdict() for concept in concepts]}
        output.show(options, facts, "\n".join(lines))


COMMANDS = {
    "fit": Fit,
    "predict": Predict,
    "recommend": Recommend,
    "similar": Similar,
    "concepts": Concepts,
    "evaluate": Evaluate,
}


def _add_log(parser: argparse.ArgumentParser) -> None:
    arguments.add_source(parser, "log", "CSV, TSV, '::'-separated, Excel or Parquet")
    add = parser.add_argument_group("columns (default: worked out)").add_argument
    for role in ("user", "item", "rating", "time"):
        add(f"--{role}", metavar="COLUMN", help=f"the one that holds the {role}")
    add("--wide", action=argparse.BooleanOptionalAction, help="rows are users, and columns items")
    arguments.add_reading(parser, gaps=True)


def _reading(options: argparse.Namespace) -> dict[str, Any]:
    roles = {"items": options.item, "ratings": options.rating, "timestamps": options.time}
    return {"user": options.user, "wide": options.wide, **roles, **vars(arguments.dialect(options))}


def _model(options: argparse.Namespace) -> Recommender:
    from eckart import Recommender

    return files.load_model(options.model, Recommender, "eckart ratings fit")


def _users(model: Recommender, given: list[str]) -> list[Any]:
    places = model._users.find_all(given).tolist()
    output.say(
        f"User {u!r} is unknown, so nothing is personal."
        for u, p in zip(given, places, strict=True)
        if p < 0
    )
    return [model._users.list[p] if p >= 0 else u for u, p in zip(given, places, strict=True)]


def _named(model: Recommender, items: list[Any]) -> dict[str, list[Any]]:
    titles = [*model._items.titles, None]
    if not any(titles):
        return {"item": items}
    return {
        "item": items,
        "title": [titles[i] or "" for i in model._items.names.find_all(items).tolist()],
    }


def _rating(text: str) -> tuple[str, float | None]:
    item, _, rating = text.rpartition("=")
    try:
        return (item, float(rating)) if item else (text, None)
    except ValueError:
        return text, None
