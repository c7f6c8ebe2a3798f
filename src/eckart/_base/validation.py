"""Checks of the arguments that several public functions take."""

from __future__ import annotations

import math
from numbers import Integral, Real

from eckart._base.errors import InputError


def require_sigma(sigma: object) -> None:
    """Refuse a noise level that is neither None nor a finite number of 0 or more."""
    if sigma is None:
        return
    if not (isinstance(sigma, Real) and 0 <= float(sigma) < math.inf):
        raise InputError(f"sigma={sigma!r} must be a number of 0 or more, or None to estimate it.")


def require_count(count: object, name: str = "n") -> int:
    """Return ``count`` as an int, or refuse the argument called ``name`` if it is below 1."""
    if not isinstance(count, Integral) or int(count) < 1:
        raise InputError(f"{name}={count!r} must be a whole number of 1 or more.")
    return int(count)
