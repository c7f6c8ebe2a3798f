"""Options and output that several commands share."""

from __future__ import annotations

import argparse
import json
import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from eckart._errors import InputError, printable

if TYPE_CHECKING:
    from eckart import Decomposition
    from eckart._io.dialect import Dialect

Kind = TypeVar("Kind")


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


def seed(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def add_model(parser: argparse.ArgumentParser, count: int | None = 10) -> None:
    parser.add_argument("model", type=Path, help="an .npz that fit saved")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    if count:
        parser.add_argument(
            "-n", type=int, default=count, help=f"how many to list (default: {count})"
        )


def add_table_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help=".csv, .tsv or .parquet")


def load_model(
    options: argparse.Namespace, kind: type[Kind], maker: str, *sources: Path | None
) -> Kind:
    from eckart._load import load

    require_outputs([getattr(options, "output", None)], [options.model, *filter(None, sources)])
    if not isinstance(model := load(options.model), kind):
        raise InputError(f"{options.model} is not a {kind.__name__}. Save one with {maker}.")
    return model


def show(options: argparse.Namespace, facts: dict[str, Any], lines: Iterable[str]) -> None:
    print(json.dumps(facts) if options.json else "\n".join(map(printable, lines)))


def show_table(options: argparse.Namespace, name: str, columns: dict[str, list[Any]]) -> None:
    """Into the file of -o, as JSON under ``name``, or aligned."""
    if output := getattr(options, "output", None):
        import numpy as np

        from eckart._io.write import write_table

        write_table(
            options.output,
            [
                (k, np.array(v) if v and isinstance(v[0], float) else list(map(str, v)))
                for k, v in columns.items()
            ],
        )
        say([f"Saved {options.output}."])
    if options.json:
        print(
            json.dumps(
                {
                    name: [
                        dict(zip(columns, row, strict=True))
                        for row in zip(*columns.values(), strict=True)
                    ]
                }
            )
        )
    elif not output:
        texts = [
            [k, *(f"{x:.4f}" if isinstance(x, float) else printable(str(x)) for x in v)]
            for k, v in columns.items()
        ]
        widths = [min(max(map(len, column)), 60) for column in texts]
        for row in zip(*texts, strict=True):
            print("  ".join(map(str.ljust, row, widths)).rstrip())


def save_map(path: Path, model: Any, names: Sequence[Any] | None) -> None:
    from functools import partial

    from eckart import plot
    from eckart._pages.figures import save_figure

    save_figure(partial(plot.map, model, names), (11, 8), path)
    say([f"Saved {path}."])


def by_column(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, list[Any]]:
    return {name: [row[i] for row in rows] for i, name in enumerate(names)}


def save_fitted(options: argparse.Namespace, model: Any, facts: dict[str, Any]) -> None:
    model.save(options.output)
    say([*model.notes, f"Saved {options.output}."])
    show(options, facts | {"notes": model.notes}, [repr(model).partition(": ")[2][:-1]])


def add_corpus(parser: argparse.ArgumentParser, ids: bool = False) -> None:
    add = parser.add_argument
    add("corpus", type=Path, nargs="+", help="files or folders; files may be compressed")
    add("-o", "--output", type=Path, required=True, metavar="FILE", help="the model")
    add("--json", action="store_true", help="print one JSON object")
    add = parser.add_argument_group("reading the files (default: worked out)").add_argument
    add("--split", default="auto", choices=["auto", "line", "paragraph", "file"], help="one text")
    add("--text-field", "--column", metavar="NAME", help="the field or column with the text")
    if ids:
        add("--id-field", metavar="NAME", help="the one that names a document")
    add("--encoding", metavar="NAME", help="such as cp1252 or shift_jis")


def corpus_reading(options: argparse.Namespace) -> dict[str, Any]:
    return {
        name: getattr(options, name, None)
        for name in ("split", "text_field", "id_field", "encoding")
    }
