"""Python objects as the entries of a matrix, and how a message names an entry's place."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Number

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array


def place_of(index: Sequence[int | np.integer]) -> str:
    """Spell out the index of an entry of a vector or a matrix: "row 3, column 0"."""
    return ", ".join(f"{axis} {i}" for axis, i in zip(("row", "column"), index, strict=False))


def objects_as_numbers(objects: Array, where: str = "") -> Array:
    """Convert an array of objects to floats or complex numbers, or refuse the first that is none.

    Fractions, Decimals and huge integers are numbers; text, dates and None are not. ``where`` is
    added to the entry's place in the message.
    """
    any_complex = False
    for index, value in np.ndenumerate(objects):
        # NumPy registers its durations as integers, and its booleans as nothing.
        if not isinstance(value, Number | np.bool_) or isinstance(value, np.timedelta64):
            raise InputError(
                f"The entry at {place_of(index)}{where} is {value!r:.40}, not a number. "
                "Convert it, fill it in, or leave its column out."
            )
        any_complex |= isinstance(value, complex | np.complexfloating)
    try:
        return objects.astype(complex if any_complex else float)
    except OverflowError as error:
        raise InputError("An entry is above 1.8e308, the largest float. Scale it down.") from error
