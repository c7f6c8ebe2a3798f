"""JSON as a table: an array of rows, of records or of columns; or a record on each line."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

from eckart._base.errors import InputError

type Record = dict[str, Any]

# An instrument's "[Header]" is none of these.
_JSON_START = re.compile(r"""\s*(\[\s*[\[{]|\[\s*("[^"\n]*"|[-+.0-9eE]+)\s*[,\]]|\{\s*")""")
_PANDAS_SPLIT = {"columns", "data"}


def is_json(start: bytes) -> bool:
    """Whether a file starts as JSON does, in any of its encodings."""
    text = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe").decode("latin-1")
    return bool(_JSON_START.match(text))


def json_entries(pieces: Iterable[bytes], key: str | None = None) -> Iterator[Any]:
    """Yield each row or record. ``key`` picks a table in an object that holds several things."""
    lines = (
        line
        for piece in pieces
        for line in piece.decode().split("\n")[: -1 if piece.endswith(b"\n") else None]
    )
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    first_number, first = next(numbered, (1, "[]"))
    second = next(numbered, None)
    if second is None:
        yield from _entries_of(_parse(first, first_number), key)
        return
    try:
        first_entry = _parse(first, first_number)
    except InputError:  # so it is one value, over several lines
        text = "\n".join(chain([first, "\n" * (second[0] - first_number - 1) + second[1]], lines))
        yield from _entries_of(_parse(text, first_number), key)
        return
    yield first_entry
    for number, line in chain([second], numbered):
        yield _parse(line, number)


def json_rows(entries: Iterable[Any]) -> tuple[list[list[Any]], bool]:
    """Return rows of cells, and whether the first is known to hold names."""
    entries = [entry for entry in entries if entry is not None]
    if not all(isinstance(entry, dict) for entry in entries):
        rows = (entry if isinstance(entry, list) else [entry] for entry in entries)
        return [[_cell(value) for value in row] for row in rows], False
    records = [dict(_fields(record)) for record in entries]
    names = list(dict.fromkeys(chain.from_iterable(records)))
    return [names, *([record.get(name) for name in names] for record in records)], True


def _parse(text: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise InputError(f"Line {line} is not JSON ({error.msg}). Is the file whole?") from None
    except RecursionError:
        raise InputError(f"The JSON from line {first_line} on is nested too deeply.") from None


def _entries_of(value: Any, key: str | None) -> list[Any]:
    """Find the rows in one JSON value."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    if key is not None:
        if key not in value:
            raise InputError(
                f"There is no {key!r}. Give one of {', '.join(map(repr, value)):.200}."
            )
        return _entries_of(value[key], None)

    tables = [name for name, part in value.items() if _is_table(part)]
    if _PANDAS_SPLIT.issubset(value) and "data" in tables:
        records = [dict(zip(map(str, value["columns"]), row, strict=True)) for row in value["data"]]
        index = value.get("index") or [None] * len(records)
        return [{"": name} | record for name, record in zip(index, records, strict=True)]
    parts = list(value.values())
    are_columns = all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts)
    if are_columns and len(tables) < len(parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if len(tables) > 1:
        raise InputError(
            f"The file holds the tables {', '.join(map(repr, tables)):.200}. Name one with --key."
        )
    if tables:
        return list(value[tables[0]])
    if all(isinstance(part, dict) for part in parts):
        return _from_nested(value)
    return [value]


def _is_table(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], list | dict)


def _from_nested(outer: dict[str, Record]) -> list[Record]:
    """Read an object of objects, whose outer names are columns unless they count, as rows do."""
    if all(name.isdigit() for name in outer):
        return [{"": name} | record for name, record in outer.items()]
    row_names = dict.fromkeys(chain.from_iterable(outer.values()))
    if not all(name.isdigit() for name in row_names):
        raise InputError(
            "The names of this object of objects could be those of rows or of columns. Save an "
            "array of records instead, as pandas does with orient='records'."
        )
    return [
        {"": row} | {name: cells.get(row) for name, cells in outer.items()} for row in row_names
    ]


def _fields(record: Record) -> Iterator[tuple[str, Any]]:
    """Spread a vector of numbers over columns."""
    for name, value in record.items():
        if isinstance(value, list) and value and all(type(each) in (int, float) for each in value):
            yield from ((f"{name}[{position}]", each) for position, each in enumerate(value))
        else:
            yield name, _cell(value)


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
