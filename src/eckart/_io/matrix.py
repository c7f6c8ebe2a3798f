"""Reading a matrix from a file. The kind is told by the content, never by the name."""

from __future__ import annotations

import io
import lzma
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.memory import parse_size
from eckart._base.progress import tracked
from eckart._io import containers
from eckart._io.dialect import Dialect
from eckart._io.packed import start_of, unpacked
from eckart._io.stored.matrix import Mapped, Sliced, StoredMatrix
from eckart._io.stored.raw import RawFile

if TYPE_CHECKING:
    from eckart._io.columns import Chooser
    from eckart._io.table import Table

_NPY, _ZIP, _PARQUET, _EXCEL = b"\x93NUMPY", b"PK\x03\x04", b"PAR1", b"\xd0\xcf\x11\xe0"
# Text is parsed in pieces. A piece takes up to twelve times its size while that goes on.
PIECE_BYTES, PIECE_SHARE = 8_000_000, 40
PIECE_LINES = 1000  # each column of a piece has a fixed cost, so a wide table needs larger ones


def read_matrix(
    path: PathLike,
    *,
    key: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    memory: int | str | None = None,
    note: Callable[[str], object] | None = None,
) -> Any:
    """The matrix in a file, as a NumPy array or a SciPy sparse matrix.

    One that is too large for that comes as a handle with a ``shape``, which `svd` streams.

    Parameters
    ----------
    path
        An ``.npy``, ``.npz`` (dense or SciPy sparse), Matrix Market or delimited text file,
        plain or compressed with gzip, bzip2 or xz; or Excel, HDF5, ``.h5ad``, Zarr or Parquet.
    key
        Which array to take from an ``.npz``, HDF5 file or Zarr group; or a workbook's sheet.
    delimiter, decimal, header
        For delimited text: the separator (``" "`` for any run of blanks), the decimal mark, and
        whether the first row holds names. Each is worked out if it is not given.
    memory
        A budget such as ``"500MB"``, of which the matrix may take half. By default, 60% of what
        is free.
    note
        Called with a sentence for each decision, such as leaving out a column of labels.
    """
    budget = None if memory is None else parse_size(memory)
    matrix = open_matrix(path, Dialect(key, delimiter, decimal, header), budget, note)
    return _loaded_if_it_fits(matrix, budget)


def _loaded_if_it_fits(matrix: Any, budget: int | None) -> Any:
    held = isinstance(matrix, StoredMatrix) and memory.holds(matrix.nbytes, budget)
    return matrix.load() if held and len(matrix.shape) == 2 else matrix


def open_matrix(
    path: PathLike,
    dialect: Dialect = Dialect(),  # noqa: B008
    budget: int | None = None,
    note: Callable[[str], object] | None = None,
    choose: Chooser | None = None,
) -> Any:
    """As ``read_matrix``, but a format that can be sliced is left on the disk at any size.

    With ``choose``, labels and gaps are kept: text comes as a `Table`, and Parquet as Arrow's.
    """
    reader = _Reader(Path(path), dialect, memory.budget_or_share(budget), note or str, choose)
    with reading(path, "a matrix file", lzma.LZMAError, OverflowError, SyntaxError, TypeError):
        try:
            if (stored := reader.in_place()) is None:
                return reader.parsed()
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    stored.reopen = partial(open_matrix, Path(path).absolute(), dialect)
    return stored


@dataclass
class _Reader:
    path: Path
    dialect: Dialect
    budget: int
    note: Callable[[str], object]
    choose: Chooser | None

    def in_place(self) -> StoredMatrix | None:
        path = self.path
        if path.is_dir() and any((path / mark).exists() for mark in containers.ZARR_MARKS):
            return containers.open_zarr(path, self.dialect.key)
        if not path.is_file():  # a pipe can be read only once
            return None
        with path.open("rb") as file:
            start = file.read(8)
        if start == containers.HDF5_MAGIC:
            return containers.open_hdf5(path, self.dialect.key)
        if not start.startswith(_NPY):
            return None
        array = np.load(path, mmap_mode="r")
        if array.ndim != 2 or array.dtype.kind not in "biufc":
            return None
        raw = RawFile(
            path.open("rb", 0), array.shape, array.dtype, np.isfortran(array), array.offset
        )
        return Mapped(array, str(path), raw)

    def parsed(self) -> Any:
        if self.path.is_dir():
            if not any(self.path.rglob("*.parq*")):
                raise InputError("This folder is neither a Zarr store nor a Parquet data set.")
            return self._parquet()
        with unpacked(self.path) as file:
            return self._from_file(file, start_of(file))

    def _from_file(self, file: Any, start: bytes) -> Any:
        if start.startswith(_NPY):
            return np.load(io.BytesIO(file.read()))  # to the end, where the checksum is
        if start.startswith(_ZIP) and _is_npz(file):
            return _read_npz(file, self.dialect.key)
        if start.startswith((_PARQUET, containers.HDF5_MAGIC)):
            if not isinstance(file, io.BufferedReader):
                raise InputError("Parquet and HDF5 are read in place. Give the unpacked file.")
            return self._parquet()
        if start.startswith((_ZIP, _EXCEL)):
            from eckart._io.excel import sheet_as_text

            text = sheet_as_text(file, self.dialect.key, self.note)
            return self._text(text, replace(self.dialect, delimiter="\t", encoding="utf-8"))
        if (banner := start.lower().find(b"%%matrixmarket")) >= 0:
            from eckart._io.market import read_market

            return read_market(file.read()[banner:])
        return self._text(file, self.dialect)

    def _parquet(self) -> Any:
        from eckart._io.parquet import read_parquet, whole_parquet

        if self.choose:
            return whole_parquet(self.path)
        return read_parquet(self.path, self.budget, self.note)

    def _text(self, file: Any, dialect: Dialect) -> Any:
        from eckart._io.delimited import read_pieces

        line = len(start := start_of(file, 1 << 20)) // (
            start.count(b"\n") + start.count(b"\r") + 1
        )
        size = min(
            max(PIECE_BYTES, min(PIECE_LINES * line, 400_000_000)), self.budget // PIECE_SHARE
        )
        expected = self.path.stat().st_size / size
        pieces = tracked("reading", read_pieces(file, size, dialect, self.choose), expected)
        if self.choose:
            from eckart._io.table import joined

            return joined(pieces, expected)
        return self._numbers(pieces)

    def _numbers(self, pieces: Iterator[Table]) -> Any:
        from eckart._io.table import refuse_gap

        held, size, spool = [], 0, None
        for table in pieces:
            refuse_gap(table.values, table.place)
            held.append(table.values)
            size += table.values.nbytes
            if spool is None and not memory.holds(size, self.budget):
                spool = RawFile.scratch((0, len(table.names)), table.values.dtype)
            while spool is not None and held:
                spool.append(held.pop(0))
        for sentence in table.notes:
            self.note(sentence)
        if spool is not None:
            return Sliced(spool, str(self.path))
        return held[0] if len(held) == 1 else np.concatenate(held)


def _is_npz(file: Any) -> bool:
    names = zipfile.ZipFile(file).namelist()
    file.seek(0)
    return all(name.endswith(".npy") for name in names)


def _read_npz(file: Any, key: str | None) -> Any:
    archive = np.lib.npyio.NpzFile(file)
    names = archive.files
    if key is None and {"format", "shape", "data"} <= set(names):
        from scipy.sparse import load_npz

        file.seek(0)
        return load_npz(file)
    if key is None:
        matrices = [array for array in archive.values() if array.ndim == 2 or len(names) == 1]
        if len(matrices) == 1:
            return matrices[0]
    if key not in names:
        raise InputError(
            f"The file holds the arrays {', '.join(map(repr, names))}. "
            "Name the matrix with --key (key= in read_matrix)."
        )
    return archive[key]
