"""``eckart words``: fit word vectors, and ask them."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from eckart._cli import arguments, files, output

if TYPE_CHECKING:
    from eckart import WordVectors

SUMMARY = "learn word vectors from plain text, and find similar words and analogies"
EXAMPLE = "eckart words fit books/ -o words.npz"


class Fit:
    SUMMARY = "learn word vectors from text files, folders, JSON Lines or a CSV column"
    EXAMPLE = EXAMPLE

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_corpus(parser)
        add = parser.add_argument
        add("--rank", "--dim", dest="dim", type=int, default=100, metavar="K", help="default: 100")
        add("--min-count", type=int, default=5, metavar="N", help="of a word (default: 5)")
        add("--max-words", type=int, default=200_000, metavar="N", help="default: 200000")
        add("--window", type=int, default=5, metavar="N", help="words to each side (default: 5)")
        add("--context", default="window", choices=["window", "document"], help="what is counted")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        from eckart import WordVectors

        files.require_outputs([options.output], options.corpus)
        settings = arguments.picked(options, "dim min_count max_words window context")
        model = WordVectors(**settings).fit(options.corpus, **arguments.corpus_reading(options))
        output.save_fitted(options, model, {"words": len(model), "dim": model.dim})


class Similar:
    SUMMARY = "list the words nearest to some, or draw them all on a map"
    EXAMPLE = "eckart words similar words.npz king river --map words.png"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_query(parser)
        parser.add_argument("words", nargs="+", metavar="WORD", help="-n 0 draws these alone")
        arguments.add_map(parser)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([files.table_output(options), options.map], [options.model])
        model, asked = _model(options), options.words if options.n else []
        rows = [(word, *pair) for word in asked for pair in model.similar(word, options.n)]
        if options.map:
            words = dict.fromkeys([*options.words, *(row[1] for row in rows)])
            output.save_map(options.map, model, list(words))
        output.show_table(options, "similar", output.by_column(("to", "word", "score"), rows))


class Analogy:
    SUMMARY = "A is to B as C is to what?"
    EXAMPLE = "eckart words analogy words.npz man king woman"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_query(parser)
        for name in "abc":
            parser.add_argument(name, metavar=name.upper(), help="a word")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([files.table_output(options)], [options.model])
        found = _model(options).analogy(options.a, options.b, options.c, options.n)
        output.show_table(options, "analogy", output.by_column(("word", "score"), found))


class Evaluate:
    SUMMARY = "score the vectors on files of rated pairs or of analogies"
    EXAMPLE = "eckart words evaluate words.npz wordsim353.tsv questions-words.txt"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_model(parser)
        arguments.add_output(parser)
        meaning = "two words and a rating on each line, or four words"
        parser.add_argument("files", type=Path, nargs="+", metavar="FILE", help=meaning)

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([files.table_output(options)], [options.model, *options.files])
        model = _model(options)
        rows = [(str(path), *model.evaluate(path)) for path in options.files]
        names = "file", "measure", "score", "used", "total"
        output.show_table(options, "scores", output.by_column(names, rows))


class Export:
    SUMMARY = "write the vectors in word2vec's format, which gensim loads"
    EXAMPLE = "eckart words export words.npz -o vectors.bin"

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        arguments.add_model(parser)
        arguments.add_output(parser, "the vectors", required=True)
        switch = argparse.BooleanOptionalAction
        parser.add_argument("--binary", action=switch, help="default: for a name that ends in .bin")

    @staticmethod
    def run(options: argparse.Namespace) -> None:
        files.require_outputs([options.output], [options.model])
        (model := _model(options)).export(options.output, options.binary)
        output.saved(options.output)
        output.show(options, {"words": len(model), "dim": model.dim}, model._summary())


COMMANDS = {
    "fit": Fit,
    "similar": Similar,
    "analogy": Analogy,
    "evaluate": Evaluate,
    "export": Export,
}


def _model(options: argparse.Namespace) -> WordVectors:
    from eckart import WordVectors

    return files.load_model(options.model, WordVectors, "eckart words fit")
