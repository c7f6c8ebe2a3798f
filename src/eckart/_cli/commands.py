"""The table of commands. It names their functions, so that listing them imports none."""

from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple


class UsageError(Exception):
    """The arguments do not fit the command. The message says which one is wrong."""


class Command(NamedTuple):
    """One thing that the program does."""

    target: str
    """Where its function is in this package, as ``module:function``."""
    summary: str
    example: str

    def load(self) -> Callable[..., None]:
        """Import the command's function."""
        module_name, function_name = self.target.split(":")
        module = import_module(f"eckart._cli.{module_name}")
        function: Callable[..., None] = getattr(module, function_name)
        return function


class Menu(NamedTuple):
    """Several commands under one word."""

    summary: str
    example: str
    entries: dict[str, Command | Menu]


_IMAGE = Menu(
    summary="compress, decompress or denoise images, or show one at several ranks",
    example="eckart image compress photo.png --psnr 34 -o photo.eck",
    entries={
        "compress": Command(
            "image:compress",
            summary="write an .eck file, and say what JPEG would need",
            example="eckart image compress *.png --max-bytes 50kB -o small/",
        ),
        "decompress": Command(
            "image:decompress",
            summary="turn an .eck file back into a PNG, or another format",
            example="eckart image decompress photo.eck -o restored.png",
        ),
        "denoise": Command(
            "image:denoise",
            summary="remove the noise from an image",
            example="eckart image denoise night.tif -o clean.png",
        ),
        "ranks": Command(
            "image:ranks",
            summary="draw an image at several ranks, as one sheet or as an animated .gif",
            example="eckart image ranks photo.png --rank 1,5,20,100 -o ranks.png",
        ),
    },
)

_RATINGS = Menu(
    summary="predict ratings, recommend items and find concepts, from a log of ratings",
    example="eckart ratings fit ratings.csv --titles movies.csv -o model.npz",
    entries={
        "fit": Command(
            "ratings:fit",
            summary="learn from a file of ratings or plays, long or wide",
            example="eckart ratings fit ratings.csv --titles movies.csv -o model.npz",
        ),
        "update": Command(
            "ratings:update",
            summary="add further events, users and items to a model, without a refit",
            example="eckart ratings update model.npz ratings.csv -o newer.npz",
        ),
        "export": Command(
            "ratings:export",
            summary="write the users' and the items' vectors, for a nearest-neighbour index",
            example="eckart ratings export model.npz --items items.parquet",
        ),
        "predict": Command(
            "ratings:predict",
            summary="predict a user's ratings of items, or those of the pairs in a file",
            example="eckart ratings predict model.npz 42 'Toy Story' Alien",
        ),
        "recommend": Command(
            "ratings:recommend",
            summary="list the best items for some users, for all, or for a new one",
            example="eckart ratings recommend model.npz --rated Alien=5 --rated Amelie=1",
        ),
        "similar": Command(
            "ratings:similar",
            summary="list the items that the same people choose",
            example="eckart ratings similar model.npz 'The Matrix'",
        ),
        "concepts": Command(
            "ratings:concepts",
            summary=(
                "show the concepts with their leading items and users, or draw a map of the items"
            ),
            example="eckart ratings concepts model.npz --map items.png",
        ),
        "evaluate": Command(
            "ratings:evaluate",
            summary="hold out part of a log, and compare the model with simple baselines on it",
            example="eckart ratings evaluate ratings.csv --split time",
        ),
    },
)

_WORDS = Menu(
    summary="learn word vectors from plain text, and find similar words and analogies",
    example="eckart words fit books/ -o words.npz",
    entries={
        "fit": Command(
            "words:fit",
            summary="learn word vectors from text files, folders, JSON Lines or a CSV column",
            example="eckart words fit books/ -o words.npz",
        ),
        "similar": Command(
            "words:similar",
            summary="list the words nearest to some, or draw them all on a map",
            example="eckart words similar words.npz king river --map words.png",
        ),
        "analogy": Command(
            "words:analogy",
            summary="A is to B as C is to what?",
            example="eckart words analogy words.npz man king woman",
        ),
        "evaluate": Command(
            "words:evaluate",
            summary="score the vectors on files of rated pairs or of analogies",
            example="eckart words evaluate words.npz wordsim353.tsv questions-words.txt",
        ),
        "export": Command(
            "words:export",
            summary="write the vectors in word2vec's format, which gensim loads",
            example="eckart words export words.npz -o vectors.bin",
        ),
    },
)

_DOCUMENTS = Menu(
    summary="index documents, search them by meaning, and show their topics",
    example="eckart documents fit notes/ -o index.npz",
    entries={
        "fit": Command(
            "documents:fit",
            summary="index text, HTML, PDF or Word files, JSON, or a table's column",
            example="eckart documents fit notes/ -o index.npz",
        ),
        "add": Command(
            "documents:add",
            summary="put more documents into an index, with no refit",
            example="eckart documents add index.npz new/ -o larger.npz",
        ),
        "remove": Command(
            "documents:remove",
            summary="take documents out of an index",
            example="eckart documents remove index.npz 2024/minutes.txt -o smaller.npz",
        ),
        "sync": Command(
            "documents:sync",
            summary="bring an index up to date with its folder",
            example="eckart documents sync index.npz notes/ -o newer.npz",
        ),
        "search": Command(
            "documents:search",
            summary="find the documents that best match a query",
            example="eckart documents search index.npz cheap flights to the moon",
        ),
        "similar": Command(
            "documents:similar",
            summary="find the documents most like one",
            example="eckart documents similar index.npz 2024/minutes.txt",
        ),
        "topics": Command(
            "documents:topics",
            summary="show the topics, each with its leading words",
            example="eckart documents topics index.npz --rank 20",
        ),
    },
)

PROGRAM = Menu(
    summary="A fast SVD that checks its own answer.",
    example="eckart demo",
    entries={
        "svd": Command(
            "svd:svd",
            summary="decompose the matrix in a file, and print its spectrum",
            example="eckart svd counts.mtx.gz --rank 30 --center -o factors.npz",
        ),
        "reduce": Command(
            "reduce:reduce",
            summary="find a table's principal components, and write scores, a model and a report",
            example="eckart reduce samples.xlsx -o scores.csv --report report.html",
        ),
        "apply": Command(
            "reduce:apply",
            summary="project a table's rows with a model that reduce saved",
            example="eckart apply model.npz new.csv -o scores.csv",
        ),
        "denoise": Command(
            "tables:denoise",
            summary="remove the noise from a table or matrix, and keep its labels",
            example="eckart denoise spectra.csv -o clean.csv",
        ),
        "complete": Command(
            "tables:complete",
            summary="fill the missing cells of a table or matrix, and keep the rest as it is",
            example="eckart complete survey.csv --missing -999 -o filled.csv",
        ),
        "image": _IMAGE,
        "ratings": _RATINGS,
        "words": _WORDS,
        "documents": _DOCUMENTS,
        "explain": Command(
            "explain:explain",
            summary="see the SVD of your own matrix or picture, step by step",
            example='eckart explain "3 0; 4 5" -o page.html',
        ),
        "demo": Command(
            "demo:demo",
            summary="see every part of eckart at work, and get a page to open",
            example="eckart demo -o tour.html",
        ),
    },
)


class Choice(NamedTuple):
    """The entry that a command line's first words lead to."""

    name: str
    """Those words, such as ``eckart image compress``."""
    entry: Command | Menu
    arguments: list[str]
    """The rest of the line."""


def choose(words: list[str]) -> Choice:
    """Follow the words through the menus, as far as they name entries."""
    entry: Command | Menu = PROGRAM
    names = ["eckart"]
    rest = list(words)
    while isinstance(entry, Menu) and rest and rest[0] in entry.entries:
        word = rest.pop(0)
        names.append(word)
        entry = entry.entries[word]
    return Choice(" ".join(names), entry, rest)
