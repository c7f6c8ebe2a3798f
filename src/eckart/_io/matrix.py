"""Reading a matrix from a file. The kind is told by the content, never by the name."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from eckart._archive import PathLike, reading
from eckart._errors import InputError

_PACKERS: dict[bytes, Callable[[bytes], bytes]] = {
    b"\x1f\x8b": gzip.decompress,
    b"BZh": bz2.decompress,
    b"\xfd7zXZ": lzma.decompress,
}
_NPY, _ZIP = b"\x93NUMPY", b"PK"
_UNSUPPORTED = {b"\x89HDF": "an HDF5", b"PAR1": "a Parquet", b"\xd0\xcf\x11\xe0": "an Excel"}
_SUPPORTED = "Save the matrix as .npy, .npz, Matrix Market or delimited text."


def read_matrix(
    path: PathLike,
    *,
    key: str | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    header: bool | None = None,
    note: Callable[[str], object] | None = None,
) -> Any:
    """The matrix in a file, as a NumPy array or a SciPy sparse matrix.

    Parameters
    ----------
    path
        An ``.npy``, ``.npz`` (dense or SciPy sparse), Matrix Market or delimited text file,
        plain or compressed with gzip, bzip2 or xz.
    key
        Which array to take from an ``.npz`` that holds several matrices.
    delimiter, decimal, header
        For delimited text: the separator (``" "`` for any run of blanks), the decimal mark, and
        whether the first row holds names. Each is worked out if it is not given.
    note
        Called with a sentence for each decision, such as leaving out a column of labels.
    """
    with reading(path, "a matrix file", lzma.LZMAError, OverflowError, SyntaxError, TypeError):
        try:
            return _read(Path(path), key, (delimiter, decimal, header), note)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None


def _read(path: Path, key: str | None, dialect: Any, note: Callable[[str], object] | None) -> Any:
    with path.open("rb") as file:
        start = file.peek(8)
        if start.startswith(_NPY) and file.seekable():
            return np.load(path, mmap_mode="r")
        if start.startswith(_ZIP + b"\x03\x04") and file.seekable():
            return _read_npz(file, key)
        data = file.read()
    for magic, unpack in _PACKERS.items():
        if data.startswith(magic):
            data = unpack(data)
    if data.startswith(_NPY):
        return np.load(io.BytesIO(data))
    if data.startswith(_ZIP + b"\x03\x04"):
        return _read_npz(io.BytesIO(data), key)
    for magic, kind in _UNSUPPORTED.items():
        if data.startswith(magic):
            raise InputError(f"This is {kind} file, which cannot be read. {_SUPPORTED}")
    if not data or data.isspace():
        raise InputError("The file is empty.")
    if (banner := data[:64].lower().find(b"%%matrixmarket")) >= 0:
        from eckart._io.market import read_market

        return read_market(data[banner:])

    from eckart._io.table import read_table

    table = read_table(data, *dialect)
    for row, column in np.argwhere(~np.isfinite(table.values))[:1]:
        what = "missing" if np.isnan(table.values[row, column]) else "infinite"
        raise InputError(
            f"The value in {table.place(row, column)} is {what}. "
            "Fill it in, or delete its row or column."
        )
    for sentence in table.notes if note else ():
        note(sentence)  # type: ignore[misc]
    return table.values


def _read_npz(file: Any, key: str | None) -> Any:
    archive = np.lib.npyio.NpzFile(file)
    names = archive.files
    if any(not name.endswith(".npy") for name in archive.zip.namelist()):  # type: ignore[union-attr]
        raise InputError(f"This is a workbook or another ZIP archive, not an .npz. {_SUPPORTED}")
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
