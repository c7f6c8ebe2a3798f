"""``eckart documents``: index texts, and search them by meaning."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._cli import common
from eckart._errors import InputError

if TYPE_CHECKING:
    from eckart import DocumentIndex

SUMMARY = "index documents, search them by meaning, and show their topics"
EXAMPLE = "eckart documents fit notes/ -o index.npz"


class Fit:
    SUMMARY = "index text files, folders, JSON Lines or a CSV column"
    EXAMPLE = EXAMPLE

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_corpus(parser, ids=True)
        parser.add_argument("--dim", type=int, metavar="K", help="default: 100, or less if few")
        parser.add_argument(
            "--vectors", type=Path, metavar="FILE", help="also write each document's"
        )

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart import DocumentIndex
        from eckart._io.write import require_format, write_table

        common.require_outputs([options.output, options.vectors], options.corpus)
        require_format(options.vectors or "")
        index = DocumentIndex(options.dim).fit(options.corpus, **common.corpus_reading(options))
        if options.vectors:
            columns = ((f"v{i}", column) for i, column in enumerate(index.vectors.T, 1))
            write_table(options.vectors, [("document", list(map(str, index.ids))), *columns])
        _save(options, index)


class Add:
    SUMMARY = "put more documents into an index, with no refit"
    EXAMPLE = "eckart documents add index.npz new/ -o larger.npz"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("model", type=Path, help="an .npz that fit saved")
        common.add_corpus(parser, ids=True)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        index = _index(options, *options.corpus)
        _save(options, index.add(options.corpus, **common.corpus_reading(options)))


class Search:
    SUMMARY = "find the documents that best match a query"
    EXAMPLE = "eckart documents search index.npz cheap flights to the moon"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser)
        parser.add_argument("query", nargs="+")
        common.add_table_output(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._names import suggestions

        index, query = _index(options), " ".join(options.query)
        found = index.search(query, options.n)
        unknown = [
            f"No document has {word!r:.40}.{suggestions(word, index._vocabulary.index)}"
            for word in index.unknown(query)[:3]
        ]
        if not found:
            raise InputError(" ".join(["The query has no known word.", *unknown]))
        common.say(unknown)
        _show(options, index, found)


class Similar:
    SUMMARY = "find the documents most like one"
    EXAMPLE = "eckart documents similar index.npz 2024/minutes.txt"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser)
        parser.add_argument("document", help="as search names it")
        common.add_table_output(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        index = _index(options)
        index.snippet(options.document)  # a misspelt name must not be taken for a text
        _show(options, index, index.similar(options.document, options.n))


class Topics:
    SUMMARY = "show the topics, each with its leading words"
    EXAMPLE = "eckart documents topics index.npz --count 20"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser, count=8)
        parser.add_argument(
            "--count", type=int, default=10, metavar="K", help="of topics (default: 10)"
        )

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        topics = _index(options).topics(options.count, options.n)
        lines = (
            f"{i:>3}  {', '.join(word for word, _ in t.words)}" for i, t in enumerate(topics, 1)
        )
        common.show(options, {"topics": [topic._asdict() for topic in topics]}, lines)


COMMANDS = {"fit": Fit, "add": Add, "search": Search, "similar": Similar, "topics": Topics}


def _index(options: argparse.Namespace, *sources: Path) -> DocumentIndex:
    from eckart import DocumentIndex

    return common.load_model(options, DocumentIndex, "eckart documents fit", *sources)


def _save(options: argparse.Namespace, index: DocumentIndex) -> None:
    common.save_fitted(options, index, {"documents": len(index), "dim": index.vectors.shape[1]})


def _show(
    options: argparse.Namespace, index: DocumentIndex, found: list[tuple[Any, float]]
) -> None:
    rows = [(name, score, index.snippet(name)) for name, score in found]
    common.show_table(options, "results", common.by_column(("document", "score", "snippet"), rows))
