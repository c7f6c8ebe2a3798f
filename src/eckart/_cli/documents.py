"""``eckart documents``: index texts, and search them by meaning."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._base.errors import InputError
from eckart._cli import arguments, files, output

if TYPE_CHECKING:
    from eckart import DocumentIndex

SUMMARY = "index documents, search them by meaning, and show their topics"
EXAMPLE = "eckart documents fit notes/ -o index.npz"


class Fit:
    SUMMARY = "index text files, folders, JSON Lines or a CSV column"
    EXAMPLE = EXAMPLE

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_corpus(parser, ids=True)
        add = parser.add_argument
        add("--rank", "--dim", type=int, metavar="K", help="default: 100, or less for few texts")
        add("--vectors", type=Path, metavar="FILE", help="also write each document's vector")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart import DocumentIndex
        from eckart._io.write import require_format

        files.require_outputs([options.output, options.vectors], options.corpus)
        require_format(options.vectors or "")
        index = DocumentIndex(options.rank).fit(options.corpus, **arguments.corpus_reading(options))
        if options.vectors:
            columns = ((f"v{i}", column) for i, column in enumerate(index.vectors.T, 1))
            output.write_table(options.vectors, [("document", list(map(str, index.ids))), *columns])
        _save(options, index)


class Add:
    SUMMARY = "put more documents into an index, with no refit"
    EXAMPLE = "eckart documents add index.npz new/ -o larger.npz"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_model(parser)
        arguments.add_corpus(parser, ids=True)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([options.output], [options.model, *options.corpus])
        index = _index(options)
        _save(options, index.add(options.corpus, **arguments.corpus_reading(options)))


class Search:
    SUMMARY = "find the documents that best match a query"
    EXAMPLE = "eckart documents search index.npz cheap flights to the moon"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_query(parser)
        parser.add_argument("query", nargs="+", help="any words")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart._apps.shared.names import suggestions

        files.require_outputs([files.table_output(options)], [options.model])
        index, query = _index(options), " ".join(options.query)
        found = index.search(query, options.n)
        unknown = [
            f"No document has {word!r:.40}.{suggestions(word, index._vocabulary.index)}"
            for word in index.unknown(query)[:3]
        ]
        if not found:
            raise InputError(" ".join(["The query has no known word.", *unknown]))
        output.say(unknown)
        _show(options, index, found)


class Similar:
    SUMMARY = "find the documents most like one"
    EXAMPLE = "eckart documents similar index.npz 2024/minutes.txt"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_query(parser)
        parser.add_argument("document", help="as search names it")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([files.table_output(options)], [options.model])
        index = _index(options)
        index.snippet(options.document)  # a misspelt name must not be taken for a text
        _show(options, index, index.similar(options.document, options.n))


class Topics:
    SUMMARY = "show the topics, each with its leading words"
    EXAMPLE = "eckart documents topics index.npz --rank 20"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_model(parser)
        arguments.add_top(parser, 8)
        meaning = "how many topics (default: 10)"
        parser.add_argument("--rank", "--count", type=int, default=10, metavar="K", help=meaning)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        topics = _index(options).topics(options.rank, options.n)
        words = (", ".join(word for word, _ in topic.words) for topic in topics)
        text = "\n".join(f"{number:>3}  {line}" for number, line in enumerate(words, 1))
        output.show(options, {"topics": [topic._asdict() for topic in topics]}, text)


COMMANDS = {"fit": Fit, "add": Add, "search": Search, "similar": Similar, "topics": Topics}


def _index(options: argparse.Namespace) -> DocumentIndex:
    from eckart import DocumentIndex

    return files.load_model(options.model, DocumentIndex, "eckart documents fit")


def _save(options: argparse.Namespace, index: DocumentIndex) -> None:
    output.save_fitted(options, index, {"documents": len(index), "dim": index.vectors.shape[1]})


def _show(
    options: argparse.Namespace, index: DocumentIndex, found: list[tuple[Any, float]]
) -> None:
    rows = [(name, score, index.snippet(name)) for name, score in found]
    output.show_table(options, "results", output.by_column(("document", "score", "snippet"), rows))
