"""``eckart words``: fit word vectors, and ask them."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from eckart._cli import common

if TYPE_CHECKING:
    from eckart import WordVectors

SUMMARY = "learn word vectors from plain text, and find similar words and analogies"
EXAMPLE = "eckart words fit books/ -o words.npz"


class Fit:
    SUMMARY = "learn word vectors from text files, folders, JSON Lines or a CSV column"
    EXAMPLE = EXAMPLE

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_corpus(parser)
        add = parser.add_argument
        add("--dim", type=int, default=100, metavar="K", help="the vectors' length (default: 100)")
        add("--min-count", type=int, default=5, metavar="N", help="of a word (default: 5)")
        add("--max-words", type=int, default=200_000, metavar="N", help="default: 200000")
        add("--window", type=int, default=5, metavar="N", help="words to each side (default: 5)")
        add("--context", default="window", choices=["window", "document"], help="what is counted")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart import WordVectors

        common.require_outputs([options.output], options.corpus)
        settings = {
            name: getattr(options, name)
            for name in ("dim", "min_count", "max_words", "window", "context")
        }
        model = WordVectors(**settings).fit(options.corpus, **common.corpus_reading(options))
        common.save_fitted(options, model, {"words": len(model), "dim": model.dim})


class Similar:
    SUMMARY = "list the words nearest to some, or draw them all on a map"
    EXAMPLE = "eckart words similar words.npz king river --map words.png"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser)
        parser.add_argument("words", nargs="+", metavar="WORD")
        parser.add_argument("--map", type=Path, metavar="FILE", help=".png, .svg or .pdf")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        model = _model(options)
        common.require_outputs([options.map], [options.model])
        rows = [
            (word, *pair)
            for word in options.words
            if options.n
            for pair in model.similar(word, options.n)
        ]
        if options.map:
            common.save_map(
                options.map, model, list(dict.fromkeys([*options.words, *(row[1] for row in rows)]))
            )
        common.show_table(options, "similar", common.by_column(("to", "word", "score"), rows))


class Analogy:
    SUMMARY = "A is to B as C is to what?"
    EXAMPLE = "eckart words analogy words.npz man king woman"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser)
        for name in "abc":
            parser.add_argument(name, metavar=name.upper())

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        found = _model(options).analogy(options.a, options.b, options.c, options.n)
        common.show_table(options, "analogy", common.by_column(("word", "score"), found))


class Evaluate:
    SUMMARY = "score the vectors on files of rated pairs or of analogies"
    EXAMPLE = "eckart words evaluate words.npz wordsim353.tsv questions-words.txt"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser, count=None)
        parser.add_argument("files", type=Path, nargs="+", metavar="FILE")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        model = _model(options)
        rows = [(str(path), *model.evaluate(path)) for path in options.files]
        common.show_table(
            options, "scores", common.by_column(("file", "measure", "score", "used", "total"), rows)
        )


class Export:
    SUMMARY = "write the vectors in word2vec's format, which gensim loads"
    EXAMPLE = "eckart words export words.npz -o vectors.bin"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        common.add_model(parser, count=None)
        parser.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
        parser.add_argument(
            "--binary", action=argparse.BooleanOptionalAction, help="default: for .bin"
        )

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        (model := _model(options)).export(options.output, options.binary)
        common.show(options, {"words": len(model), "dim": model.dim}, [f"Saved {options.output}."])


COMMANDS = {
    "fit": Fit,
    "similar": Similar,
    "analogy": Analogy,
    "evaluate": Evaluate,
    "export": Export,
}


def _model(options: argparse.Namespace) -> WordVectors:
    from eckart import WordVectors

    return common.load_model(options, WordVectors, "eckart words fit")
