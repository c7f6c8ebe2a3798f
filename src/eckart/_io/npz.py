"""Finding the matrix in an ``.npz`` file, dense or sparse."""

from __future__ import annotations

import zipfile
from typing import Any, BinaryIO

import numpy as np

from eckart._base.errors import InputError

SPARSE_KEYS = frozenset({"format", "shape", "data"})  # what scipy.sparse.save_npz always writes


def is_npz(file: BinaryIO) -> bool:
    """Whether a ZIP file holds only arrays. A workbook is a ZIP file too."""
    names = zipfile.ZipFile(file).namelist()
    file.seek(0)
    return all(name.endswith(".npy") for name in names)


def read_npz(file: BinaryIO, key: str | None) -> Any:
    """Read the array that ``key`` names, or else the file's only matrix."""
    archive = np.lib.npyio.NpzFile(file)
    names = archive.files
    if key in names:
        return archive[key]
    if key is None and SPARSE_KEYS.issubset(names):
        from scipy.sparse import load_npz

        file.seek(0)
        return load_npz(file)
    if key is None:
        # A lone array is taken whatever its shape, so that the refusal can name the shape.
        matrices = [array for array in archive.values() if array.ndim == 2 or len(names) == 1]
        if len(matrices) == 1:
            return matrices[0]
    raise InputError(
        f"The file holds the arrays {', '.join(map(repr, names))}. "
        "Name the matrix with --key (key= in read_matrix)."
    )
