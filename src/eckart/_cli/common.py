"""Options and output that several commands share."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from eckart._errors import InputError

if TYPE_CHECKING:
    from eckart import Decomposition
    from eckart._io.dialect import Dialect


def rank(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else int(text)


def add_reading(parser: argparse.ArgumentParser, gaps: bool = False) -> None:
    add = parser.add_argument_group("reading the file (default: worked out)").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="the first row holds names")
    add("--delimiter", metavar="CHAR", help="the separator, or 'tab' or 'space'")
    add("--decimal", metavar="CHAR", help="the decimal mark: '.' or ','")
    add("--encoding", metavar="NAME", help="such as cp1252 or shift_jis")
    add("--skip", type=int, default=0, metavar="N", help="pass over the first N lines")
    add("--keep-totals", action="store_true", help="a last row of totals is data")
    add("--key", "--sheet", metavar="NAME", help="which sheet, or array of an .npz, HDF5 or Zarr")
    if gaps:
        add(
            "--missing",
            action="append",
            default=[],
            metavar="MARK",
            help="a gap's mark, such as -999",
        )


def add_roles(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("columns (default: worked out)").add_argument
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--label", **several, help="set this one aside; may be repeated")
    add("--use", **several, help="analyse this one, though it looks like an identifier")
    return add


def dialect(options: argparse.Namespace) -> Dialect:
    from eckart._io.dialect import Dialect

    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter, options.delimiter)
    missing = tuple(getattr(options, "missing", ()))
    return Dialect(
        options.key,
        delimiter,
        options.decimal,
        options.header,
        options.skip,
        missing,
        options.keep_totals,
        options.encoding,
    )


def require_outputs(outputs: Sequence[Path | None], inputs: Sequence[Path]) -> None:
    """Before any work: each can be written, and replaces neither an input nor another."""
    from eckart._archive import require_writable

    files = {
        (s.st_dev, s.st_ino): path for path in inputs if os.path.exists(path) for s in [path.stat()]
    }
    taken = set()
    for path in filter(None, outputs):
        found = path.stat() if os.path.exists(path) else None
        require_writable(path, files.get((found.st_dev, found.st_ino)) if found else None)
        if path.resolve() in taken:
            raise InputError(f"Two outputs are both called {path}. Give each its own name.")
        taken.add(path.resolve())


def say(notes: Iterable[str]) -> None:
    for sentence in notes:
        print(sentence, file=sys.stderr)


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
