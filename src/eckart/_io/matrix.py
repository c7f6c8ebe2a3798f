"""Reading a matrix from a file. The format is told by the content, never by the name.

Each format's reader is imported only when such a file comes, since it loads a library.
"""

from __future__ import annotations

import io
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import numpy as np

from eckart._base import memory
from eckart._base.errors import InputError, NoNumbers
from eckart._base.files import PathLike, reading
from eckart._base.memory import parse_size
from eckart._io.dialect import Dialect
from eckart._io.formats import cell_ranger
from eckart._io.formats.marks import Format, format_of, is_zarr
from eckart._io.formats.source import InMemory, OnDisk, Source
from eckart._io.named import Named
from eckart._io.packed import DAMAGE, unpacked
from eckart._io.stored.matrix import StoredMatrix

if TYPE_CHECKING:
    from eckart._io.tables.columns import Chooser

CONTAINERS = (Format.HDF5, Format.MATLAB_HDF5, Format.NETCDF)
NO_OPTIONS = Dialect()


def read_matrix(
    path: PathLike,
    *,
    key: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    header_rows: int | None = None,
    comments: bool | None = None,
    skip: int = 0,
    missing: str | float | Sequence[str | float] = (),
    keep_totals: bool | None = None,
    encoding: str | None = None,
    use: str | Sequence[str] = (),
    memory: int | str | None = None,
    note: Callable[[str], object] | None = None,
) -> Any:
    """Read the matrix in a file, whose format is told by its content.

    Titles, notes, totals, and columns of labels or identifiers are left out.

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
    header_rows, comments, skip, missing, keep_totals, encoding
        How to read a table, as for `reduce`. What is not given is worked out.
    use : str or sequence of str, optional
        Columns to take although they look like identifiers, dates or totals.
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
    Read 3 lines: 1 header, 2 data.
    Read commas as decimal marks.
    Left out as labels: column 'town'.
    array([[1.5, 4. ],
           [2.5, 3. ]])
    """
    budget = None if memory is None else parse_size(memory)
    dialect = Dialect(
        key=key,
        delimiter=delimiter,
        decimal=decimal,
        header=header,
        header_rows=header_rows,
        comments=comments,
        skip=skip,
        missing=missing,
        keep_totals=keep_totals,
        encoding=encoding,
        use=use,
    )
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
            named = reader.open_in_place()
            if named is None:
                return reader.read()
        except InputError as error:
            if str(error).startswith(str(path)):
                raise
            kind = NoNumbers if isinstance(error, NoNumbers) else InputError
            raise kind(f"{path}: {error}") from None
    if isinstance(named.matrix, StoredMatrix):
        named.matrix.reopen = partial(StoredMatrix._open, str(Path(path).absolute()), dialect.key)
    return named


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

    def open_in_place(self) -> Named | None:
        """Open a file that can be sliced where it lies, or return None for any other."""
        if is_zarr(self.path):
            from eckart._io.formats.containers import open_zarr

            return open_zarr(self.path, self.dialect.key, self.budget)
        if not self.path.is_file():  # a pipe can be read only once
            return None
        source = OnDisk(self.path)
        with source.open() as file:
            found = format_of(file)
        if found is Format.NPY:
            from eckart._io.formats.npy import open_npy

            return open_npy(source)
        if found is Format.SAFETENSORS:
            from eckart._io.formats.tensors import open_safetensors

            return open_safetensors(source, self.dialect.key)
        return self._open_container(source, found) if found in CONTAINERS else None

    def read(self) -> Any:
        """Read a file of any other format from start to end."""
        if self.path.is_dir():
            counts = cell_ranger.find_counts(self.path)
            return self._read_table(None) if counts is None else cell_ranger.read_counts(counts)
        with unpacked(self.path) as file:
            return self._read_unpacked(file)

    def _open_container(self, source: Source, found: Format) -> Named:
        from eckart._io.formats import containers

        key = self.dialect.key
        if found is Format.NETCDF:
            from eckart._io.formats.netcdf import netcdf_tree

            return containers.find_matrix(netcdf_tree(source), key, self.budget)
        return containers.open_hdf5(source, key, self.budget, matlab=found is Format.MATLAB_HDF5)

    def _read_unpacked(self, file: BinaryIO) -> Any:
        """Choose the reader by the file's first bytes. What has no other mark is a table."""
        found = format_of(file)
        if found in CONTAINERS:
            return self._open_container(InMemory(str(self.path), file.read()), found)
        match found:
            case Format.NPY:
                return Named(np.load(io.BytesIO(file.read())))  # to the end, where the checksum is
            case Format.NPZ:
                from eckart._io.formats.npz import read_npz

                return read_npz(file, self.dialect.key)
            case Format.MATLAB:
                from eckart._io.formats.matlab import read_matlab

                return read_matlab(file, self.dialect.key)
            case Format.MARKET:
                from eckart._io.formats.market import read_market

                return Named(read_market(file.read()))
            case Format.SAFETENSORS:
                raise InputError("safetensors is read in place. Give the unpacked file.")
        return self._read_table(file)

    def _read_table(self, file: BinaryIO | None) -> Any:
        """Read delimited text, a workbook or Parquet."""
        from eckart._io.tables.files import read_table_file

        return read_table_file(self.path, file, self.dialect, self.budget, self.choose)
