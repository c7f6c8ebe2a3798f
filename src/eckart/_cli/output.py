"""What commands print and write: results to standard output, and notes to standard error."""

from __future__ import annotations

import argparse
import json
import sys
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._base.errors import printable
from eckart._cli.files import STREAM

if TYPE_CHECKING:
    from eckart import Decomposition
    from eckart._io.write import Columns

WIDEST = 60  # a longer cell pushes its own row along, and not the others


def say(notes: Iterable[str]) -> None:
    for sentence in notes:
        print(sentence, file=sys.stderr)


def saved(path: Path) -> None:
    say([f"Saved {path}."])


def show(options: argparse.Namespace, facts: dict[str, Any], text: object) -> None:
    """The facts as JSON, or else ``text``; unless a table has taken standard output."""
    if options.json:
        print(json.dumps(facts))
    elif getattr(options, "output", None) != STREAM:
        print("\n".join(map(printable, str(text).split("\n"))))


def facts(result: Decomposition) -> dict[str, Any]:
    return {
        "shape": result.shape,
        "rank": result.rank,
        "singular_values": result.s.tolist(),
        "cumulative_energy": result.cumulative_energy.tolist(),
        "error": result.error,
        "residuals": None if result.residuals is None else result.residuals.tolist(),
        **{name: getattr(result.info, name) for name in ("method", "passes", "seconds", "tol")},
    }


def write_table(path: Path, columns: Columns) -> None:
    from eckart._io import write

    if path == STREAM:
        write.write_text(sys.stdout.buffer, columns)
    else:
        write.write_table(path, columns)
        saved(path)


def by_column(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    return {name: [row[i] for row in rows] for i, name in enumerate(names)}


def show_table(options: argparse.Namespace, name: str, columns: dict[str, list[Any]]) -> None:
    """Into the file of -o, as JSON under ``name``, or aligned."""
    if options.output:
        write_table(options.output, [(key, _typed(cells)) for key, cells in columns.items()])
    if options.json:
        rows = zip(*columns.values(), strict=True)
        print(json.dumps({name: [dict(zip(columns, row, strict=True)) for row in rows]}))
    elif not options.output:
        texts = [[key, *map(_text, cells)] for key, cells in columns.items()]
        widths = [min(max(map(len, column)), WIDEST) for column in texts]
        for row in zip(*texts, strict=True):
            print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())


def _typed(cells: list[Any]) -> Any:
    import numpy as np

    return np.array(cells) if cells and isinstance(cells[0], float) else list(map(str, cells))


def _text(cell: Any) -> str:
    return f"{cell:.4f}" if isinstance(cell, float) else printable(str(cell))


def save_map(path: Path, model: Any, names: Sequence[Any] | None) -> None:
    from eckart import plot
    from eckart._apps.pages.figures import save_figure

    save_figure(partial(plot.map, model, names), (11, 8), path)
    saved(path)


def save_fitted(options: argparse.Namespace, model: Any, facts: dict[str, Any]) -> None:
    model.save(options.output)
    say(model.notes)
    saved(options.output)
    show(options, facts | {"notes": model.notes}, model._summary())
