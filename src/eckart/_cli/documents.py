"""``eckart documents``: indexing texts, and searching them by meaning."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from eckart._base.errors import InputError
from eckart._cli import printing
from eckart._cli.corpus import DOCUMENT_READING, Corpus, DocumentReading
from eckart._cli.files import TableFile, load_model
from eckart._cli.options import DISPLAY, RANK, Display, ListOutput, ModelOutput, SavedModel, Top

if TYPE_CHECKING:
    from eckart import DocumentIndex

UNKNOWN_WORDS_NAMED = 3  # a query in another language would get a note for every word


def fit(
    corpus: Corpus,
    /,
    *,
    output: ModelOutput,
    rank: Annotated[int | None, RANK] = None,
    language: Annotated[str | None, Parameter(metavar="NAME")] = None,
    vectors: TableFile | None = None,
    reading: DocumentReading = DOCUMENT_READING,
    display: Display = DISPLAY,
) -> None:
    """Index a corpus, and save the index.

    Parameters
    ----------
    rank
        default: 100, or less for few texts
    language
        for stems, or none (default: worked out)
    vectors
        also write each document's vector
    """
    from eckart import DocumentIndex

    index = DocumentIndex(rank, language=language).fit(corpus, **vars(reading))
    if vectors is not None:
        ids = ("document", [str(name) for name in index.ids])
        coordinates = [(f"v{number}", column) for number, column in enumerate(index.vectors.T, 1)]
        printing.write_table(vectors, [ids, *coordinates])
    _save(display, index, output)


def add(
    model: SavedModel,
    corpus: Corpus,
    /,
    *,
    output: ModelOutput,
    reading: DocumentReading = DOCUMENT_READING,
    display: Display = DISPLAY,
) -> None:
    """Put more documents into an index, and save the larger one."""
    index = _load(model).add(corpus, **vars(reading))
    _save(display, index, output)


def remove(
    model: SavedModel,
    documents: list[str],
    /,
    *,
    output: ModelOutput,
    display: Display = DISPLAY,
) -> None:
    """Take documents out of an index, and save the smaller one.

    Parameters
    ----------
    documents
        as search names them
    """
    _save(display, _load(model).remove(documents), output)


def sync(
    model: SavedModel,
    corpus: Corpus,
    /,
    *,
    output: ModelOutput,
    reading: DocumentReading = DOCUMENT_READING,
    display: Display = DISPLAY,
) -> None:
    """Bring an index up to date with its folder or file, and save that as another."""
    _save(display, _load(model).sync(corpus, **vars(reading)), output)


def search(
    model: SavedModel,
    query: list[str],
    /,
    *,
    top: Top = 10,
    output: ListOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the documents that best match a query.

    Parameters
    ----------
    query
        any words
    """
    from eckart._apps.shared.names import suggestions

    index = _load(model)
    text = " ".join(query)
    matches = index.search(text, top)
    notes = []
    for word in index.unknown(text)[:UNKNOWN_WORDS_NAMED]:
        near_spellings = suggestions(word, index._fitted().terms.spellings)
        notes.append(f"No document has {word!r:.40}.{near_spellings}")
    if not matches:
        raise InputError(" ".join(["The query has no known word.", *notes]))
    printing.print_notes(notes)
    listing = _with_snippets(index, matches, text)
    printing.print_listing(display, listing, key="results", output=output)


def similar(
    model: SavedModel,
    document: str,
    /,
    *,
    top: Top = 10,
    output: ListOutput = None,
    display: Display = DISPLAY,
) -> None:
    """List the documents most like one.

    Parameters
    ----------
    document
        as search names it
    """
    index = _load(model)
    index.snippet(document)  # refuses a misspelt name, which `similar` would take for a text
    matches = index.similar(document, top)
    printing.print_listing(display, _with_snippets(index, matches), key="results", output=output)


def topics(
    model: SavedModel,
    /,
    *,
    top: Top = 8,
    rank: Annotated[int, RANK] = 10,
    display: Display = DISPLAY,
) -> None:
    """List the topics, each with its leading words.

    Parameters
    ----------
    rank
        how many topics
    """
    found = _load(model).topics(rank, top)
    lines = []
    for number, topic in enumerate(found, start=1):
        words = ", ".join(word for word, _ in topic.words)
        lines.append(f"{number:>3}  {words}")
    facts = {"topics": [topic._asdict() for topic in found]}
    printing.print_result(display, facts, "\n".join(lines))


def _load(path: Path) -> DocumentIndex:
    from eckart import DocumentIndex

    return load_model(path, DocumentIndex, made_by="eckart documents fit")


def _save(display: Display, index: DocumentIndex, path: Path) -> None:
    facts = {"documents": len(index), "dim": index._fitted().space.decomposition.rank}
    printing.save_model(display, index, path, facts)


def _with_snippets(
    index: DocumentIndex, matches: list[tuple[Any, float]], query: str | None = None
) -> printing.Listing:
    """List each matching document with its score and a line of its text."""
    rows = [(name, score, index.snippet(name, query)) for name, score in matches]
    return printing.listing_of(rows, headings=("document", "score", "snippet"))
