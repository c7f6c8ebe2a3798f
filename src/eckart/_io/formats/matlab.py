"""MATLAB's files of versions 5 to 7, through SciPy."""

from __future__ import annotations

import io
import warnings
from collections.abc import Iterator
from typing import Any, BinaryIO

import numpy as np
import scipy.io

from eckart._base.types import NUMERIC_KINDS
from eckart._io.arrays import is_sparse, require_sound
from eckart._io.formats.choice import choose_in_memory
from eckart._io.formats.matlab_elements import checked_content
from eckart._io.named import Named


def read_matlab(file: BinaryIO, key: str | None) -> Named:
    """Read the variable that ``key`` names, or else the only matrix. "S/A" is a struct's field."""
    content = io.BytesIO(checked_content(file.read()))
    try:
        with warnings.catch_warnings(action="ignore"):  # of variables that are no matrices
            variables = scipy.io.loadmat(content, spmatrix=False, chars_as_strings=False)
    except (scipy.io.matlab.MatReadError, ZeroDivisionError, UnboundLocalError) as error:
        raise ValueError(str(error)) from error
    arrays = {
        found: array
        for name, value in variables.items()
        if not name.startswith("__")
        for found, array in _numeric_arrays(name, value)
    }
    named = choose_in_memory(arrays, key)
    require_sound(named.matrix)
    return named


def _numeric_arrays(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield the arrays of numbers in a variable. Cells are numbered from 1, as in MATLAB."""
    if is_sparse(value):
        yield key, value
    elif type(value) is not np.ndarray:  # a function or an object
        return
    elif value.dtype.kind in NUMERIC_KINDS:
        yield key, value
    elif value.dtype.names and value.size == 1:
        for name in value.dtype.names:
            yield from _numeric_arrays(f"{key}/{name}", value[name].item())
    elif value.dtype.names or value.dtype == object:
        for number, cell in enumerate(value.ravel("F"), start=1):
            member = np.array(cell) if value.dtype.names else cell
            yield from _numeric_arrays(f"{key}/{number}", member)
