"""The options that ``eckart words`` and ``eckart documents`` share: a corpus, and its reading."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Group, Parameter

from eckart._cli.files import Source
from eckart._cli.options import SWITCH, Delimiter, Encoding

type Corpus = Annotated[
    list[Source],
    Parameter(help="files, which may be compressed, or folders; or - for standard input"),
]


@Parameter(name="*", group=Group("reading the files (default: worked out)"))
@dataclass(frozen=True)
class TextReading:
    """How to find the texts in a corpus. The fields are named as the library's keywords are."""

    split: Literal["auto", "line", "paragraph", "file"] = "auto"
    """what counts as one text"""
    text_field: Annotated[str | None, Parameter(alias="--column", metavar="NAME")] = None
    """the field or column with the text"""
    encoding: Encoding = None
    header: Annotated[bool | None, SWITCH] = None
    """a table's first row holds names"""
    delimiter: Delimiter = None
    skip: int = 0
    """pass over a table's first N lines"""
    key: Annotated[str | None, Parameter(alias="--sheet", metavar="NAME")] = None
    """which sheet, or which part of a JSON object"""


@dataclass(frozen=True)
class DocumentReading(TextReading):
    """How to find the texts in a corpus, and their names."""

    id_field: Annotated[str | None, Parameter(metavar="NAME")] = None
    """the field or column that names a document"""


TEXT_READING = TextReading()
DOCUMENT_READING = DocumentReading()
