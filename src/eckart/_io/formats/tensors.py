"""safetensors files, through the library of that name."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import ml_dtypes  # noqa: F401  # it gives NumPy the bfloat16 that safetensors asks for by name
import numpy as np
import safetensors

from eckart._base.errors import InputError
from eckart._base.types import Array, DType
from eckart._io.formats.choice import choose
from eckart._io.formats.source import OnDisk
from eckart._io.named import Named
from eckart._io.stored.dense import Sliced

# The type as which each of the format's is read. Single precision holds every bfloat16 exactly.
TYPES = {
    "BOOL": "bool",
    "BF16": "float32",
    "C64": "complex64",
    **{f"F{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"I{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"U{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
}


def open_safetensors(source: OnDisk, key: str | None) -> Named:
    """Open the tensor that ``key`` names, or else the file's only matrix."""
    notes: list[str] = []
    with _opened(source) as file:
        names = file.keys()
        shapes = {name: tuple(file.get_slice(name).get_shape()) for name in names}
        key = choose(shapes, key, notes)
        kind = file.get_slice(key).get_dtype()
    if kind not in TYPES:
        raise InputError(
            f"{key!r} is quantised as {kind}, and means little without its scales. "
            "Save it as BF16 or F32."
        )
    tensor = _Tensor(source, key, shapes[key], np.dtype(TYPES[kind]))
    return Named(Sliced(tensor, source.name), notes=notes)


@dataclass(frozen=True)
class _Tensor:
    """A tensor that opens its file for each read."""

    source: OnDisk
    key: str
    shape: tuple[int, ...]
    dtype: DType

    def __getitem__(self, index: tuple[slice, slice]) -> Array:
        # The library refuses a slice that reaches past the end.
        inside = tuple(
            slice(*span.indices(length)[:2]) for span, length in zip(index, self.shape, strict=True)
        )
        with _opened(self.source) as file:
            return np.asarray(file.get_slice(self.key)[inside], self.dtype)


@contextmanager
def _opened(source: OnDisk) -> Iterator[Any]:
    try:
        with safetensors.safe_open(source.locate(), framework="numpy") as file:
            yield file
    except safetensors.SafetensorError as error:
        raise ValueError(str(error)) from error
