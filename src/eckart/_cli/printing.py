"""What commands print and write: results to standard output, and notes to standard error."""

import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._base.errors import printable
from eckart._cli import streams
from eckart._cli.files import STREAM
from eckart._cli.options import Display

if TYPE_CHECKING:
    from eckart import Decomposition, DocumentIndex, Recommender, WordVectors
    from eckart._io.write import Columns

type Facts = dict[str, Any]
"""What --json prints."""

type Listing = dict[str, list[Any]]
"""A list of results: the cells of each column, under its heading."""

WIDEST_COLUMN = 60  # a longer cell pushes its own row along, and not the others
MAP_INCHES = (11, 8)


def print_note(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)  # on one line, whatever it quotes


def print_notes(notes: Iterable[str]) -> None:
    for sentence in notes:
        print_note(sentence)


def note_saved(path: Path) -> None:
    print_note(f"Saved {path}.")


def print_json(facts: Facts) -> None:
    import json

    print(json.dumps(facts))


def print_text(text: object) -> None:
    print(text)


def print_result(display: Display, facts: Facts, text: object) -> None:
    """Print the facts if --json asks for them, and else the text."""
    if display.json:
        print_json(facts)
    else:
        print_text(text)


def decomposition_facts(result: Decomposition) -> Facts:
    """Give what --json says of every decomposition."""
    residuals = None if result.residuals is None else result.residuals.tolist()
    return {
        "shape": result.shape,
        "rank": result.rank,
        "singular_values": result.s.tolist(),
        "cumulative_energy": result.cumulative_energy.tolist(),
        "error": result.error,
        "residuals": residuals,
        "method": result.info.method,
        "passes": result.info.passes,
        "seconds": result.info.seconds,
        "tol": result.info.tol,
    }


def write_table(path: Path, columns: Columns) -> None:
    """Write a table to a file, or as CSV to standard output."""
    from eckart._io import write

    if path == STREAM:
        write.write_text(streams.for_data(), columns)
    else:
        write.write_table(path, columns)
        note_saved(path)


def listing_of(rows: Sequence[Sequence[Any]], headings: Sequence[str]) -> Listing:
    """Turn rows of results into columns."""
    return {heading: [row[place] for row in rows] for place, heading in enumerate(headings)}


def print_listing(
    display: Display, listing: Listing, *, key: str, output: Path | None, counts: Sequence[str] = ()
) -> None:
    """Write a list of results to ``output``, print it as JSON under ``key``, or else align it.

    ``counts`` are the headings of the columns whose whole numbers are not ids.
    """
    if output is not None:
        columns = [
            (heading, _numbers_or_text(cells, are_counts=heading in counts))
            for heading, cells in listing.items()
        ]
        write_table(output, columns)
    if display.json:
        rows = zip(*listing.values(), strict=True)
        records = [dict(zip(listing, row, strict=True)) for row in rows]
        print_json({key: records})
    elif output is None:
        _print_aligned(listing)


def _numbers_or_text(cells: list[Any], *, are_counts: bool) -> Any:
    """Give a column as the table writer takes it. Ids are text, even if they are whole numbers."""
    import numpy as np

    if are_counts or (cells and isinstance(cells[0], float)):
        return np.array(cells)
    return [str(cell) for cell in cells]


def _print_aligned(listing: Listing) -> None:
    """Print the headings and the rows, with each column padded to one width."""
    columns = [[heading, *map(_cell_text, cells)] for heading, cells in listing.items()]
    widths = [min(max(map(len, column)), WIDEST_COLUMN) for column in columns]
    for row in zip(*columns, strict=True):
        padded = map(str.ljust, row, widths, strict=True)
        print("  ".join(padded).rstrip())


def _cell_text(cell: object) -> str:
    return f"{cell:.4f}" if isinstance(cell, float) else printable(str(cell))


def save_map(path: Path, model: Recommender | WordVectors, names: list[str] | None = None) -> None:
    """Draw a model's items or words as a map, in a file."""
    from eckart import plot
    from eckart._apps.pages.figures import save_figure

    save_figure(partial(plot.map, model, names), MAP_INCHES, path)
    note_saved(path)


def save_model(
    display: Display, model: Recommender | WordVectors | DocumentIndex, path: Path, facts: Facts
) -> None:
    """Save a model that has just been fitted, and print its notes and its summary."""
    model.save(path)
    print_notes(model.notes)
    note_saved(path)
    print_result(display, facts | {"notes": model.notes}, model._summary())
