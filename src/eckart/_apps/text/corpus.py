"""Reading texts from files, folders and iterables, as they are needed."""

import json
import lzma
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any, BinaryIO, Literal

from eckart._apps.text import markup
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.spans import cut
from eckart._io.dialect import Dialect
from eckart._io.frames import is_frame
from eckart._io.packed import unpacked
from eckart._io.tables.names import find_column
from eckart._io.tables.records import json_entries
from eckart._io.text import PROSE_ENCODINGS, Text

type Corpus = PathLike | Iterable[PathLike] | Mapping[Any, str]
"""A file or a folder; an iterable of texts or of paths; or a mapping from ids to texts."""
type Split = Literal["auto", "line", "paragraph", "file"]
type Document = tuple[Any, str]
"""An id and a text. The id is None if the text is known only by its position."""
type Record = dict[str, Any]

SPLITS = ("auto", "line", "paragraph", "file")
PIECE = 2_000_000  # characters that are read at a time; a longer paragraph or line is cut
MAX_PARAGRAPH_LINES = 100  # on average; rarer blank lines are taken to be strays
MAX_NOTES = 20
SAMPLE_RECORDS = 100  # the first ones show which field holds the text

_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst", ".dz")
_JSON_SUFFIXES = (".jsonl", ".ndjson")
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".pq")
_HTML_SUFFIXES = (".html", ".htm", ".xhtml")
_SITE_SUFFIXES = (".css", ".js", ".mjs", ".map", ".svg")
_MARKUP_READERS = dict.fromkeys(_HTML_SUFFIXES, markup.html_text)
_MARKUP_READERS |= dict.fromkeys((".md", ".markdown"), markup.markdown_text)
_BINARY_READERS = {".pdf": markup.pdf_text, ".docx": markup.word_text}
_TITLE_FIELDS = ("title", "headline", "subject")
_TEXT_FIELDS = ("text", "content", "body", "abstract")
_ID_FIELDS = ("id", "_id", "name", "title")
_JSON_RECORDS = re.compile(r"\s*\[\s*\{")
_PARAGRAPH_BREAK = re.compile(r"\n[ \t]*\n\s*")


@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    """What a user can say about the files of a corpus. `DocumentIndex.fit` describes each."""

    split: Split = "auto"
    text_field: str | None = None
    id_field: str | None = None
    encoding: str | None = None
    key: str | None = None
    delimiter: str | None = None
    header: bool | None = None
    skip: int = 0

    def __post_init__(self) -> None:
        if self.split not in SPLITS:
            raise InputError(f"split={self.split!r} is not one of {', '.join(map(repr, SPLITS))}.")
        self.dialect()  # which refuses an unknown encoding and the like

    def dialect(self) -> Dialect:
        """Give the options for a table. Its numbers are never read, so any decimal mark will do."""
        named = (self.text_field, self.id_field, *_TEXT_FIELDS, *_ID_FIELDS, *_TITLE_FIELDS)
        known = {name.lower() for name in named if name and not name.isdigit()}
        return Dialect(
            key=self.key,
            delimiter=self.delimiter,
            decimal=".",
            header=self.header,
            skip=self.skip,
            encoding=self.encoding,
            header_words=lambda name: name.lower() in known,
        )


def read_corpus(
    source: Corpus, options: CorpusOptions, notes: list[str], *, whole_files: bool
) -> Iterator[Document]:
    """Yield each text with its id, and add to ``notes`` what was passed over.

    ``whole_files`` says whether each of several files is by default one text.
    """
    entries = _as_entries(source)
    several = isinstance(entries, list | tuple) and len(entries) > 1
    named_entries: Iterable[tuple[Any, object]]
    if isinstance(entries, Mapping):
        named_entries = entries.items()
    else:
        named_entries = ((None, entry) for entry in entries)

    for position, (name, entry) in enumerate(named_entries):
        if isinstance(entry, str):
            yield name, entry
        elif not isinstance(entry, os.PathLike):
            raise InputError(
                f"Entry {position} is {entry!r:.40}, which is neither text nor a path."
            )
        elif os.path.isdir(entry):
            yield from _read_folder(Path(entry), options, notes, whole_files=whole_files)
        elif several:
            yield from _read_file(Path(entry), str(entry), options, notes, whole=whole_files)
        else:
            yield from _read_file(Path(entry), None, options, notes, whole=False)


def _as_entries(source: Corpus) -> Iterable[object]:
    """Return an iterable or a mapping in which every string is a text, and no longer a path."""
    if isinstance(source, str) and not os.path.exists(source):
        raise InputError(f"There is no file {source!r:.60}. To give a text, put it in a list.")
    if isinstance(source, str | os.PathLike):
        return [Path(source)]
    if is_frame(source) or not isinstance(source, Iterable):
        raise InputError(f"A {type(source).__name__} is no corpus. Give texts, or paths.")
    return source


def _read_folder(
    folder: Path, options: CorpusOptions, notes: list[str], *, whole_files: bool
) -> Iterator[Document]:
    """Read every file below a folder, and count those that are left out, for each reason."""
    paths = [path for path in sorted(folder.rglob("*")) if not path.is_dir()]
    is_site = any(path.suffix.lower() in _HTML_SUFFIXES for path in paths)
    left_out = defaultdict(list)
    for path in paths:
        name = path.relative_to(folder).as_posix()
        if any(part.startswith(".") for part in name.split("/")):
            left_out["Hidden."].append(name)
        elif not path.is_file():
            left_out["A broken link, or no ordinary file."].append(name)
        elif is_site and path.suffix.lower() in _SITE_SUFFIXES:
            left_out["A page's script, style or drawing."].append(name)
        else:
            documents = _read_file(path, name, options, notes, whole=whole_files)
            try:
                first = [next(documents)]
            except StopIteration:
                left_out["Empty."].append(name)
            except InputError as error:
                reason = str(error).replace(f"{path}: ", "").replace(str(path), "the file")
                left_out[reason[0].upper() + reason[1:]].append(name)
            else:
                yield from chain(first, documents)
    notes.extend(_describe_left_out(left_out))


def _describe_left_out(names_by_reason: dict[str, list[str]]) -> Iterator[str]:
    commonest_first = sorted(names_by_reason.items(), key=lambda entry: -len(entry[1]))
    for reason, names in commonest_first[:MAX_NOTES]:
        example = repr(names[0]) if len(names) == 1 else f"such as {names[0]!r}"
        yield f"Left out {len(names):,} file{'s' * (len(names) > 1)}, {example}. {reason}"
    if others := sum(len(names) for _, names in commonest_first[MAX_NOTES:]):
        yield f"Left out {others:,} more, for other reasons."


def _read_file(
    path: Path, name: str | None, options: CorpusOptions, notes: list[str], *, whole: bool
) -> Iterator[Document]:
    """Read one file. If it has a ``name``, texts without an id are called "name:1" and so on."""
    own_notes: list[str] = []
    is_one_text = options.split == "file" or (whole and options.split == "auto")
    whole_id = (name or path.name) if is_one_text else None
    with reading(path, "a text file", lzma.LZMAError), ExitStack() as stack:
        if read := _BINARY_READERS.get(path.suffix.lower()):
            documents = _whole_or_parts(read(path), whole_id, options.split)
        else:
            file = stack.enter_context(unpacked(path))
            documents = _parse(file, path, whole_id, options, own_notes)
        try:
            for number, (document_id, text) in enumerate(documents, 1):
                if document_id is None and name:
                    document_id = f"{name}:{number}"
                yield document_id, text
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    if len(notes) < MAX_NOTES:
        notes.extend(f"{name}: {sentence}" if name else sentence for sentence in own_notes)


def _parse(
    file: BinaryIO, path: Path, whole_id: str | None, options: CorpusOptions, notes: list[str]
) -> Iterator[Document]:
    """Read an open file. Only its ending tells a table or JSON from prose that looks like them.

    With a ``whole_id``, prose is one text of that id.
    """
    plain_name = path.with_suffix("") if path.suffix.lower() in _COMPRESSED_SUFFIXES else path
    suffix = plain_name.suffix.lower()
    if suffix in _TABLE_SUFFIXES:
        yield from _from_records(_table_rows(path, file, options, notes), options)
        return
    text = Text(file, options.encoding, PROSE_ENCODINGS)
    if suffix in _JSON_SUFFIXES or (suffix == ".json" and whole_id is None):
        yield from _from_records(_json_records(text.pieces(PIECE), options.key), options)
    elif suffix in _MARKUP_READERS:
        yield from _whole_or_parts(_MARKUP_READERS[suffix](text.whole()), whole_id, options.split)
    elif whole_id is not None:
        content = text.whole()
        if suffix == ".json" and options.split == "auto" and _JSON_RECORDS.match(content):
            yield from _from_records(_json_records([content.encode()], None), options)
        else:
            yield whole_id, content
    else:
        for part in _paragraphs_or_lines(_in_short_pieces(text), options.split):
            yield None, part
    notes.extend(text.notes())


def _whole_or_parts(text: str, whole_id: str | None, split: Split) -> Iterator[Document]:
    if whole_id is not None:
        yield whole_id, text
    else:
        for part in _paragraphs_or_lines([text], split):
            yield None, part


def _paragraphs_or_lines(pieces: Iterable[str], split: Split) -> Iterator[str]:
    """Yield the parts of a text file that are not blank."""
    unfinished = ""
    for piece in pieces:
        if split == "auto":
            split = _guess_split(piece)
        if split == "paragraph":
            parts = _PARAGRAPH_BREAK.split(unfinished + piece)
        else:
            parts = (unfinished + piece).split("\n")
        unfinished = parts.pop()
        if len(unfinished) > PIECE:
            after_last_space = unfinished.rfind(" ") + 1
            end = after_last_space or len(unfinished)
            parts.append(unfinished[:end])
            unfinished = unfinished[end:]
        yield from filter(str.strip, parts)
    if unfinished.strip():
        yield unfinished


def _in_short_pieces(text: Text) -> Iterator[str]:
    """Cut the text anywhere, since some corpora are a single line."""
    for data in text.pieces(PIECE):
        piece = data.decode()
        for part in cut(len(piece), 2 * PIECE):
            yield piece[part]


def _guess_split(sample: str) -> Split:
    """Choose paragraphs if blank lines set some apart, and else lines."""
    break_count = len(_PARAGRAPH_BREAK.findall(sample.strip()))
    line_count = sample.count("\n")
    return "paragraph" if break_count * MAX_PARAGRAPH_LINES > line_count else "line"


def _json_records(pieces: Iterable[bytes], key: str | None) -> Iterator[Record]:
    for entry in json_entries(iter(pieces), key):
        if isinstance(entry, dict):
            yield entry
        elif entry is not None:
            yield {"text": entry}


def _table_rows(
    path: Path, file: BinaryIO, options: CorpusOptions, notes: list[str]
) -> Iterator[Record]:
    from eckart._io.tables.columns import all_as_labels
    from eckart._io.tables.files import open_pieces

    pieces = open_pieces(path, file, options.dialect(), all_as_labels)
    for table in pieces.tables:
        columns = [column.to_pylist() for column in table.labels.values()]
        for row in zip(*columns, strict=True):
            yield dict(zip(table.labels, row, strict=True))
    notes.extend(pieces.notes)
    if table.origin is not None:
        notes.extend(table.origin.sentences())


def _from_records(records: Iterator[Record], options: CorpusOptions) -> Iterator[Document]:
    """Take each record's text and id."""
    sample = list(islice(records, SAMPLE_RECORDS))
    text_field, id_field = _choose_fields(sample, options)
    others = [field for field in dict.fromkeys(chain(*sample)) if field != text_field]
    titles = [] if options.text_field else [f for f in others if f.lower() in _TITLE_FIELDS]
    for number, record in enumerate(chain(sample, records), 1):
        text = record.get(text_field) or ""
        if not isinstance(text, str):
            raise InputError(f"In record {number}, {text_field!r} is {text!r:.40} and not text.")
        if titles and isinstance(title := record.get(titles[0]), str):
            text = markup.with_title(title, text)
        document_id = record.get(id_field) if id_field else None
        if not isinstance(document_id, str | int | None):
            document_id = json.dumps(document_id)
        yield document_id, text


def _choose_fields(sample: list[Record], options: CorpusOptions) -> tuple[str, str | None]:
    """Return the field that holds the text, and the one that holds the id if there is one."""
    text_sizes = dict.fromkeys(chain(*sample), 0)
    for record in sample:
        for field, value in record.items():
            if isinstance(value, str):
                text_sizes[field] += len(value)
    if not any(text_sizes.values()):
        raise InputError("No field holds text.")
    by_lower_case = {field.lower(): field for field in text_sizes}

    if options.text_field:
        text_field = find_column(options.text_field, text_sizes, "for the text")
    else:
        longest = max(text_sizes, key=text_sizes.__getitem__)
        usual = (by_lower_case[name] for name in _TEXT_FIELDS if name in by_lower_case)
        text_field = next(usual, longest)

    if options.id_field:
        return text_field, find_column(options.id_field, text_sizes, "for the id")
    usual = (by_lower_case[name] for name in _ID_FIELDS if name in by_lower_case)
    id_field = next((field for field in usual if field != text_field), None)
    return text_field, id_field
