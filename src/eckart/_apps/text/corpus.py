"""Named texts from files, folders and iterables, read as they are needed."""

from __future__ import annotations

import json
import lzma
import os
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from eckart._base.errors import InputError
from eckart._base.files import reading
from eckart._io.dialect import Dialect
from eckart._io.packed import unpacked
from eckart._io.text import as_text

Named = tuple[Any, str]
"""A text's id, or None for its position; and the text."""

PIECE = 2_000_000
SPLITS = ("auto", "line", "paragraph", "file")
_PACKED, _JSON, _TABLES = (".gz", ".bz2", ".xz", ".dz"), (".jsonl", ".ndjson"), (".csv", ".tsv")
_TEXT_FIELDS, _ID_FIELDS = ("text", "content", "body", "abstract"), ("id", "_id", "name", "title")
_PARAGRAPH = re.compile(r"\n[ \t]*\n\s*")


@dataclass(frozen=True)
class Reading:
    split: str = "auto"
    text_field: str | None = None
    id_field: str | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise InputError(f"split={self.split!r} is not one of {', '.join(map(repr, SPLITS))}.")
        Dialect(encoding=self.encoding)


def read_corpus(source: Any, how: Reading, notes: list[str], whole_files: bool) -> Iterator[Named]:
    """``whole_files`` says whether each of several files is by default one text."""
    if isinstance(source, str | os.PathLike):
        if isinstance(source, str) and not os.path.exists(source):
            raise InputError(f"There is no file {source!r:.60}. To give a text, put it in a list.")
        source = [Path(source)]
    elif isinstance(source, list | tuple) and source and all(map(_names_a_file, source)):
        source = list(map(Path, source))
    if hasattr(source, "columns") or not isinstance(source, Iterable):
        raise InputError(f"A {type(source).__name__} is no corpus. Give texts, or paths.")
    several = isinstance(source, list | tuple) and len(source) > 1
    pairs: Any = (
        source.items() if isinstance(source, Mapping) else ((None, each) for each in source)
    )
    for position, (name, each) in enumerate(pairs):
        if isinstance(each, str):
            yield name, each
        elif not isinstance(each, os.PathLike):
            raise InputError(f"Entry {position} is {each!r:.40}, which is neither text nor a path.")
        elif os.path.isdir(each):
            yield from _from_folder(Path(each), how, notes, whole_files)
        else:
            yield from _from_file(
                Path(each), str(each) if several else None, how, whole_files and several
            )


def _names_a_file(text: Any) -> bool:
    endings = (".txt", ".md", *_PACKED, *_JSON, *_TABLES)
    return isinstance(text, str) and text.lower().endswith(endings) and os.path.isfile(text)


def _from_folder(folder: Path, how: Reading, notes: list[str], whole: bool) -> Iterator[Named]:
    skipped = []
    for path in sorted(folder.rglob("*")):
        name = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in name.parts):
            texts = _from_file(path, name.as_posix(), how, whole)
            try:
                first = list(islice(texts, 1))
            except InputError:
                skipped.append(name.as_posix())
            else:
                yield from chain(first, texts)
    if skipped:
        notes.append(
            f"Passed over {len(skipped):,} file(s) with no text to read, such as {skipped[0]!r}."
        )


def _from_file(path: Path, name: str | None, how: Reading, whole: bool) -> Iterator[Named]:
    with reading(path, "a text file", lzma.LZMAError), unpacked(path) as file:
        try:
            for number, (own, text) in enumerate(_texts(file, path, name, how, whole), 1):
                yield own if own is not None else name and f"{name}:{number}", text
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _texts(file: Any, path: Path, name: str | None, how: Reading, whole: bool) -> Iterator[Named]:
    ending = Path(path.stem if path.suffix.lower() in _PACKED else path.name).suffix.lower()
    if ending in _TABLES:
        yield from _from_records(_table_rows(file, how), how)
        return
    with as_text(file, how.encoding) as text:
        if ending in _JSON:
            yield from _from_records(_json_lines(text), how)
        elif how.split == "file" or (whole and how.split == "auto"):
            yield name or path.name, text.read()
        else:
            yield from ((None, part) for part in _parts(text, how.split))


def _parts(file: Any, split: str) -> Iterator[str]:
    """Paragraphs if blank lines set some apart, and else lines. One that is endless is cut."""
    rest = ""
    while piece := file.read(PIECE):
        if split == "auto":
            spaced = len(_PARAGRAPH.findall(piece.strip())) > piece.count("\n") / 100
            split = "paragraph" if spaced else "line"
        rest += piece
        *parts, rest = _PARAGRAPH.split(rest) if split == "paragraph" else rest.split("\n")
        if len(rest) > PIECE:
            cut = rest.rfind(" ") + 1 or len(rest)
            parts, rest = [*parts, rest[:cut]], rest[cut:]
        yield from filter(str.strip, parts)
    yield from filter(str.strip, [rest])


def _json_lines(file: Any) -> Iterator[dict[str, Any]]:
    for number, line in enumerate(file, 1):
        try:
            record = json.loads(line) if line.strip() else None
        except ValueError as error:
            raise InputError(f"Line {number} is not JSON ({error}).") from None
        if record is not None:
            yield record if isinstance(record, dict) else {"text": record}


def _table_rows(file: Any, how: Reading) -> Iterator[dict[str, Any]]:
    from eckart._io.delimited import read_pieces

    dialect = Dialect(header=True, header_words=bool, keep_totals=True, encoding=how.encoding)
    for table in read_pieces(file, PIECE, dialect, lambda found: np.ones(len(found.heading), bool)):
        for row in zip(*(column.to_pylist() for column in table.labels.values()), strict=True):
            yield dict(zip(table.labels, row, strict=True))


def _from_records(records: Iterator[dict[str, Any]], how: Reading) -> Iterator[Named]:
    from eckart._io.table import find_column

    first = list(islice(records, 100))
    sizes = {
        key: sum(len(r[key]) for r in first if isinstance(r.get(key), str))
        for key in dict.fromkeys(chain(*first))
    }
    if not any(sizes.values()):
        raise InputError("No field holds text.")
    lower = {key.lower(): key for key in sizes}
    text = next(
        (lower[key] for key in _TEXT_FIELDS if key in lower), max(sizes, key=sizes.__getitem__)
    )
    text = find_column(how.text_field, sizes, "for the text") if how.text_field else text
    name = next((lower[key] for key in _ID_FIELDS if lower.get(key, text) != text), None)
    name = find_column(how.id_field, sizes, "for the id") if how.id_field else name
    for number, record in enumerate(chain(first, records), 1):
        if not isinstance(found := record.get(text) or "", str):
            raise InputError(f"In record {number}, {text!r} is {found!r:.40} and not text.")
        own = record.get(name or "") if name else None
        yield own if own is None or isinstance(own, str | int) else json.dumps(own), found
