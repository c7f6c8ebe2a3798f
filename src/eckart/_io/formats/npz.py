"""Finding the matrix in an ``.npz`` file, dense or sparse."""

from __future__ import annotations

from typing import Any, BinaryIO

import numpy as np

from eckart._io.arrays import require_sound
from eckart._io.formats.choice import choose
from eckart._io.named import Named

SPARSE_KEYS = frozenset({"format", "shape", "data"})  # what scipy.sparse.save_npz always writes


def read_npz(file: BinaryIO, key: str | None) -> Named:
    """Read the array that ``key`` names, or else the file's only matrix."""
    notes: list[str] = []
    with np.lib.npyio.NpzFile(file) as archive:
        if key is None and SPARSE_KEYS.issubset(archive.files):
            return Named(_read_sparse(file))
        shapes = {name: _shape_of(archive, name) for name in archive.files}
        return Named(archive[choose(shapes, key, notes)], notes=notes)


def _shape_of(archive: Any, name: str) -> tuple[int, ...]:
    """Read an array's header only. Those beside the matrix may be large, or pickled."""
    with archive.zip.open(f"{name}.npy") as entry:
        if np.lib.format.read_magic(entry) == (1, 0):
            return np.lib.format.read_array_header_1_0(entry)[0]
        return np.lib.format.read_array_header_2_0(entry)[0]


def _read_sparse(file: BinaryIO) -> Any:
    from scipy.sparse import load_npz

    file.seek(0)
    matrix = load_npz(file)
    require_sound(matrix)
    return matrix
