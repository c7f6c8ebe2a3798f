"""Reading a matrix from a file. The format is told by the content, never by the name.

Each format's reader is imported only when such a file comes, since it loads a library.
"""

from __future__ import annotations

import io
import lzma
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.files import PathLike, reading
from eckart._base.memory import parse_size
from eckart._base.types import NUMERIC_KINDS
from eckart._io import containers
from eckart._io.dialect import Dialect
from eckart._io.named import Named
from eckart._io.npz import is_npz, read_npz
from eckart._io.packed import start_of, unpacked
from eckart._io.stored.dense import Mapped
from eckart._io.stored.matrix import StoredMatrix
from eckart._io.stored.raw import RawFile
from eckart._io.stored.unmapped import has_room_for_map, open_unmapped

if TYPE_CHECKING:
    from eckart._io.tables.columns import Chooser

# How the files of each format start.
NPY_MAGIC = b"\x93NUMPY"
ZIP_MAGIC = b"PK\x03\x04"
MARKET_BANNER = b"%%matrixmarket"

# What the readers raise on a damaged file, beyond the usual errors.
DAMAGE = (lzma.LZMAError, OverflowError, SyntaxError, TypeError)

NO_OPTIONS = Dialect()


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
    """Read the matrix in a file, whose format is told by its content.

    Columns of labels, titles and a row of totals are left out.

    Parameters
    ----------
    path : str or path
        An ``.npy``, ``.npz`` (dense or SciPy sparse), Matrix Market or delimited text file,
        plain or compressed with gzip, bzip2 or xz; or Excel, HDF5, ``.h5ad``, Zarr or Parquet.
    key : str, optional
        Which array to take from an ``.npz``, HDF5 file or Zarr group; or a workbook's sheet.
    delimiter : str, optional
        The separator of delimited text, or ``" "`` for any run of blanks. By default it is worked
        out from the text, as the next two are.
    decimal : {".", ","}, optional
        The decimal mark.
    header : bool, optional
        Whether the first row holds names.
    memory : int or str, optional
        A budget in bytes or such as ``"500MB"``, of which the matrix may take half. By default,
        60% of what is free.
    note : callable, optional
        Called with a sentence for each decision, such as leaving out a column of labels.

    Returns
    -------
    ndarray, SciPy sparse array or StoredMatrix
        The matrix. One that is too large for the budget stays on the disk, as a `StoredMatrix`
        that `svd` streams.

    Raises
    ------
    InputError
        If the file is missing or damaged, has a gap or text among its numbers, or can be read in
        two ways. The message names the place, or the option that settles it.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("towns.csv").write_text("town;rain;sun\\nBonn;1,5;4\\nKiel;2,5;3\\n")
    >>> eckart.read_matrix("towns.csv", note=print)
    Read commas as decimal marks.
    Left out as labels: column 'town'.
    array([[1.5, 4. ],
           [2.5, 3. ]])
    """
    budget = None if memory is None else parse_size(memory)
    dialect = Dialect(key=key, delimiter=delimiter, decimal=decimal, header=header)
    named = open_matrix(path, dialect, budget)
    if note is not None:
        for sentence in named.notes:
            note(sentence)
    return _loaded_if_it_fits(named.matrix, budget)


def open_matrix(
    path: PathLike,
    dialect: Dialect = NO_OPTIONS,
    budget: int | None = None,
    choose: Chooser | None = None,
) -> Any:
    """Read a file as `read_matrix` does, but leave a format that can be sliced on the disk.

    The result is a `Named` matrix. With ``choose``, a table's file gives a `Table` instead, which
    keeps its labels and gaps.
    """
    reader = _Reader(
        path=Path(path),
        dialect=dialect,
        budget=budget,
        choose=choose,
    )
    with reading(path, "a matrix file", *DAMAGE):
        try:
            stored = reader.open_in_place()
            if stored is None:
                return reader.read()
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
    stored.reopen = partial(StoredMatrix._open, str(Path(path).absolute()), dialect.key)
    return Named(stored)


def _loaded_if_it_fits(matrix: Any, budget: int | None) -> Any:
    """Bring a stored matrix into memory, if the budget has room for it."""
    if not isinstance(matrix, StoredMatrix) or len(matrix.shape) != 2:
        return matrix
    return matrix.load() if memory.holds(matrix.nbytes, budget) else matrix


@dataclass
class _Reader:
    """Tells a file's format, and hands the file to the reader of that format."""

    path: Path
    dialect: Dialect
    budget: int | None
    choose: Chooser | None

    def open_in_place(self) -> StoredMatrix | None:
        """Open a file that can be sliced where it lies: Zarr, HDF5 or a plain ``.npy``."""
        if containers.is_zarr(self.path):
            return containers.open_zarr(self.path, self.dialect.key)
        if not self.path.is_file():  # a pipe can be read only once
            return None
        with self.path.open("rb") as file:
            start = start_of(file)
        if start.startswith(containers.HDF5_MAGIC):
            return containers.open_hdf5(self.path, self.dialect.key)
        if start.startswith(NPY_MAGIC):
            return _map_npy(self.path) if has_room_for_map(self.path) else open_unmapped(self.path)
        return None

    def read(self) -> Any:
        """Read a file of any other format from start to end."""
        if self.path.is_dir():
            return self._read_table(None)
        with unpacked(self.path) as file:
            return self._read_unpacked(file)

    def _read_unpacked(self, file: BinaryIO) -> Any:
        """Choose the reader by the file's first bytes. What has no other mark is text."""
        start = start_of(file)
        if start.startswith(NPY_MAGIC):
            return Named(np.load(io.BytesIO(file.read())))  # to the end, where the checksum is
        if start.startswith(ZIP_MAGIC) and is_npz(file):
            return Named(read_npz(file, self.dialect.key))
        if start.startswith(containers.HDF5_MAGIC):  # it was compressed, or is a pipe
            raise InputError("HDF5 is read in place. Give the unpacked file.")
        banner = start.lower().find(MARKET_BANNER)
        if banner >= 0:
            from eckart._io.market import read_market

            return Named(read_market(file.read()[banner:]))
        return self._read_table(file)

    def _read_table(self, file: BinaryIO | None) -> Any:
        """Read delimited text, a workbook or Parquet."""
        from eckart._io.tables.files import read_table_file

        return read_table_file(self.path, file, self.dialect, self.budget, self.choose)


def _map_npy(path: Path) -> StoredMatrix | None:
    """Open an ``.npy`` file in place, unless it holds something else than a matrix of numbers."""
    array = np.load(path, mmap_mode="r")
    if array.ndim != 2 or array.dtype.kind not in NUMERIC_KINDS:
        return None
    file = path.open("rb", buffering=0)
    raw = RawFile(file, array.shape, array.dtype, fortran=np.isfortran(array), offset=array.offset)
    return Mapped(array, name=str(path), file=raw)
