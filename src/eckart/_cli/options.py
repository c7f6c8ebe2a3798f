"""The options that several commands share, so that each has one name and one meaning.

A single option is an annotated type. Options that go together are a dataclass, which a command
takes as one parameter: ``name="*"`` makes each of its fields an option.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from cyclopts import Group, Parameter

from eckart._cli.files import ArchiveFile, FigureFile, TableOutput
from eckart._cli.parsing import read_with

if TYPE_CHECKING:
    from eckart._io.dialect import Dialect

_NAMED_DELIMITERS = {"tab": "\t", "\\t": "\t", "space": " "}


def _rank(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else int(text)


def _delimiter(text: str) -> str:
    return _NAMED_DELIMITERS.get(text, text)


def _seed(text: str) -> int:
    seed = int(text)
    if seed < 0:
        raise ValueError(text)
    return seed


# These go into an annotation.
OUTPUT = Parameter(alias="-o")
SWITCH = Parameter(negative_bool="no-")  # --x has a --no-x
RANK = Parameter(metavar="K")
COLUMN = Parameter(metavar="COLUMN")
SEED = read_with(_seed, advice="Give a whole number, from 0 up.")
AMONG_COLUMNS = Parameter(group=Group("columns (default: worked out)"))

type RankOrAuto = Annotated[
    int | Literal["auto"], RANK, read_with(_rank, advice="Give a whole number, or 'auto'.")
]
type Column = Annotated[str | None, COLUMN, AMONG_COLUMNS]
type Tolerance = Annotated[float, Parameter(help="relative residual allowed")]
type Top = Annotated[int, Parameter(alias="-n", help="how many to list")]
type Encoding = Annotated[str | None, Parameter(metavar="NAME", help="such as cp1252 or shift_jis")]
type Delimiter = Annotated[
    str | None,
    Parameter(metavar="CHAR", help="the separator, or 'tab' or 'space'"),
    read_with(_delimiter, advice=""),
]
type SavedModel = Annotated[Path, Parameter(help="an .npz that fit saved")]
type ModelOutput = Annotated[ArchiveFile, OUTPUT, Parameter(help="the model, an .npz")]
type MapOutput = Annotated[FigureFile | None, Parameter(name="--map", help=".png, .svg or .pdf")]
type ListOutput = Annotated[
    TableOutput | None,
    OUTPUT,
    Parameter(help=".csv, .tsv, .xlsx, .parquet, or - for standard output"),
]


@Parameter(name="*", group=Group("every command"))
@dataclass(frozen=True)
class Display:
    """How a command shows its work. Each takes these as its parameter ``display``."""

    json: bool = False
    """print one JSON object"""
    progress: Annotated[bool | None, SWITCH] = None
    """default: in a terminal"""


@Parameter(name="*", group=Group("reading the file (default: worked out)"))
@dataclass(frozen=True)
class Reading:
    """How to read a table's file."""

    header: Annotated[bool | None, SWITCH] = None
    """the first row holds names"""
    header_rows: Annotated[int | None, Parameter(metavar="N")] = None
    """the header has N rows, with its units"""
    delimiter: Delimiter = None
    decimal: Annotated[str | None, Parameter(metavar="CHAR")] = None
    """the decimal mark: '.' or ','"""
    encoding: Encoding = None
    skip: int = 0
    """pass over the first N lines"""
    comments: Annotated[bool | None, SWITCH] = None
    """a row that starts with # is a comment"""
    missing: Annotated[tuple[str, ...], Parameter(metavar="MARK", allow_leading_hyphen=True)] = ()
    """a gap's mark, such as -999; or none"""
    keep_totals: Annotated[bool | None, SWITCH] = None
    """rows and columns of totals are data"""
    key: Annotated[str | None, Parameter(alias="--sheet", metavar="NAME")] = None
    """which sheet, or array of an .npz, HDF5 or Zarr"""

    def keywords(self) -> dict[str, Any]:
        """Give these options as the library's functions take them."""
        return dict(vars(self))

    def dialect(self) -> Dialect:
        """Give these options as the readers take them."""
        from eckart._io.dialect import Dialect

        return Dialect(**self.keywords())


@dataclass(frozen=True)
class MatrixReading(Reading):
    """How to read a matrix's file."""

    use: Annotated[tuple[str, ...], COLUMN] = ()
    """a column that looks like an identifier or a total is data"""


@dataclass(frozen=True)
class LogReading(Reading):
    """How to read a log's file."""

    day_first: Annotated[bool | None, SWITCH] = None
    """01/02/2024 is in February"""


# The default of each group, for when none of its options is given.
DISPLAY = Display()
READING = Reading()
MATRIX_READING = MatrixReading()
LOG_READING = LogReading()
