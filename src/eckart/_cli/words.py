"""``eckart words``: fitting word vectors, and asking them."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import Parameter

from eckart._cli import printing
from eckart._cli.corpus import TEXT_READING, Corpus, TextReading
from eckart._cli.files import VectorsFile, load_model
from eckart._cli.options import (
    DISPLAY,
    OUTPUT,
    RANK,
    SWITCH,
    Display,
    ListOutput,
    MapOutput,
    ModelOutput,
    SavedModel,
    Top,
)

if TYPE_CHECKING:
    from eckart import WordVectors

type Word = Annotated[str, Parameter(help="a word")]


def fit(
    corpus: Corpus,
    /,
    *,
    output: ModelOutput,
    rank: Annotated[int, RANK] = 100,
    min_count: int = 5,
    max_words: int = 200_000,
    window: int = 5,
    context: Literal["window", "document"] = "window",
    reading: TextReading = TEXT_READING,
    display: Display = DISPLAY,
) -> None:
    """Learn word vectors from a corpus, and save them.

    Parameters
    ----------
    rank
        the length of each vector
    min_count
        leave out rarer words
    max_words
        keep only the commonest
    window
        words to each side
    context
        what is counted
    """
    from eckart import WordVectors

    vectors = WordVectors(
        dim=rank, min_count=min_count, max_words=max_words, window=window, context=context
    )
    vectors.fit(
        corpus, split=reading.split, text_field=reading.text_field, encoding=reading.encoding
    )
    printing.save_model(display, vectors, output, _facts(vectors))


def similar(
    model: SavedModel,
    words: Annotated[list[str], Parameter(metavar="WORD")],
    /,
    *,
    top: Top = 10,
    output: ListOutput = None,
    map_file: MapOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the words nearest to some, and draw them all on a map if one is asked for.

    Parameters
    ----------
    words
        one or several; -n 0 draws these alone
    """
    vectors = _load(model)
    rows = []
    if top != 0:
        for word in words:
            rows += [(word, neighbour, score) for neighbour, score in vectors.similar(word, top)]
    listing = printing.listing_of(rows, headings=("to", "word", "score"))
    if map_file is not None:
        distinct_words = dict.fromkeys([*words, *listing["word"]])
        printing.save_map(map_file, vectors, list(distinct_words))
    printing.print_listing(display, listing, key="similar", output=output)


def analogy(
    model: SavedModel,
    a: Word,
    b: Word,
    c: Word,
    /,
    *,
    top: Top = 10,
    output: ListOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the words that are to ``c`` as ``b`` is to ``a``."""
    answers = _load(model).analogy(a, b, c, top)
    listing = printing.listing_of(answers, headings=("word", "score"))
    printing.print_listing(display, listing, key="analogy", output=output)


def evaluate(
    model: SavedModel,
    files: Annotated[list[Path], Parameter(metavar="FILE")],
    /,
    *,
    output: ListOutput = None,
    display: Display = DISPLAY,
) -> None:
    """Score the vectors on each of some test files.

    Parameters
    ----------
    files
        two words and a rating on each line, or four words
    """
    vectors = _load(model)
    rows = [(str(path), *vectors.evaluate(path)) for path in files]
    listing = printing.listing_of(rows, headings=("file", "measure", "score", "used", "total"))
    printing.print_listing(display, listing, key="scores", output=output, counts=("used", "total"))


def export(
    model: SavedModel,
    /,
    *,
    output: Annotated[VectorsFile, OUTPUT],
    binary: Annotated[bool | None, SWITCH] = None,
    display: Display = DISPLAY,
) -> None:
    """Write the vectors in word2vec's format.

    Parameters
    ----------
    output
        .txt, .vec or .bin; .gz may follow
    binary
        default: for a name that ends in .bin
    """
    vectors = _load(model)
    vectors.export(output, binary=binary)
    printing.note_saved(output)
    printing.print_result(display, _facts(vectors), vectors._summary())


def _load(path: Path) -> WordVectors:
    from eckart import WordVectors

    return load_model(path, WordVectors, made_by="eckart words fit")


def _facts(vectors: WordVectors) -> printing.Facts:
    return {"words": len(vectors), "dim": vectors.dim}
