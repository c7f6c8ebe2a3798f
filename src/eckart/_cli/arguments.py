"""Options that several commands share, so that each has one name and one meaning."""

from __future__ import annotations

import argparse
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eckart._io.dialect import Dialect

TABLE_FORMATS = ".csv, .tsv, .parquet, or - for standard output"
_ENCODINGS = "such as cp1252 or shift_jis"


def rank(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else int(text)


def seed(text: str) -> int:
    if int(text) < 0:
        raise ValueError(text)
    return int(text)


def picked(options: argparse.Namespace, names: str) -> dict[str, Any]:
    """Options to pass on as keywords of the same names."""
    return {name: getattr(options, name, None) for name in names.split()}


def add_everywhere(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("every command").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--progress", action=argparse.BooleanOptionalAction, help="default: in a terminal")


def add_source(parser: argparse.ArgumentParser, name: str, kinds: str, **more: Any) -> None:
    """The input that may also come through a pipe."""
    parser.add_argument(name, type=Path, help=f"{kinds}; or - for standard input", **more)
    parser.set_defaults(source=name)


def add_output(parser: Any, what: str = TABLE_FORMATS, required: bool = False) -> None:
    parser.add_argument("-o", "--output", type=Path, required=required, metavar="FILE", help=what)


def add_model(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="an .npz that fit saved")


def add_top(parser: argparse.ArgumentParser, default: int = 10) -> None:
    meaning = f"how many to list (default: {default})"
    parser.add_argument("-n", "--top", dest="n", type=int, default=default, help=meaning)


def add_query(parser: argparse.ArgumentParser) -> None:
    """For a command that asks a model for a list."""
    add_model(parser)
    add_top(parser)
    add_output(parser)


def add_map(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--map", type=Path, metavar="FILE", help=".png, .svg or .pdf")


def add_roles(parser: argparse.ArgumentParser) -> Any:
    add = parser.add_argument_group("columns (default: worked out)").add_argument
    several: dict[str, Any] = {"action": "append", "default": [], "metavar": "COLUMN"}
    add("--label", **several, help="set this one aside; may be repeated")
    add("--use", **several, help="analyse this one, though it looks like an identifier")
    return add


def add_reading(parser: argparse.ArgumentParser, gaps: bool = False) -> None:
    add = parser.add_argument_group("reading the file (default: worked out)").add_argument
    add("--header", action=argparse.BooleanOptionalAction, help="the first row holds names")
    add("--delimiter", metavar="CHAR", help="the separator, or 'tab' or 'space'")
    add("--decimal", metavar="CHAR", help="the decimal mark: '.' or ','")
    add("--encoding", metavar="NAME", help=_ENCODINGS)
    add("--skip", type=int, default=0, metavar="N", help="pass over the first N lines")
    add("--keep-totals", action="store_true", help="a last row of totals is data")
    add("--key", "--sheet", metavar="NAME", help="which sheet, or array of an .npz, HDF5 or Zarr")
    parser.set_defaults(missing=[])
    if gaps:
        add("--missing", action="append", metavar="MARK", help="a gap's mark, such as -999")


def dialect(options: argparse.Namespace) -> Dialect:
    from eckart._io.dialect import Dialect

    delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(options.delimiter, options.delimiter)
    others = picked(options, "key decimal header skip missing keep_totals encoding")
    return Dialect(delimiter=delimiter, **others)


def add_corpus(parser: argparse.ArgumentParser, ids: bool = False) -> None:
    add_source(parser, "corpus", "files, which may be compressed, or folders", nargs="+")
    add_output(parser, "the model, an .npz", required=True)
    add = parser.add_argument_group("reading the files (default: worked out)").add_argument
    units = ["auto", "line", "paragraph", "file"]
    add("--split", default="auto", choices=units, help="what counts as one text")
    add("--text-field", "--column", metavar="NAME", help="the field or column with the text")
    if ids:
        add("--id-field", metavar="NAME", help="the one that names a document")
    add("--encoding", metavar="NAME", help=_ENCODINGS)


def corpus_reading(options: argparse.Namespace) -> dict[str, Any]:
    return picked(options, "split text_field id_field encoding")
