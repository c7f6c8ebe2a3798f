"""The options with which every kernel is compiled."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numba


def kernel(function: Callable[..., Any], signature: Any = None) -> Callable[..., Any]:
    """Compile a function that releases the GIL, and cache it wherever a folder is writable.

    With a Numba ``signature`` it is compiled now. Without one, it is compiled at its first call
    with each combination of argument types.
    """
    # NumPy's error model leaves out the test for zero before each division.
    options = {"nogil": True, "error_model": "numpy"}
    compiled: Callable[..., Any]
    try:
        compiled = numba.njit(signature, cache=True, **options)(function)
    except (RuntimeError, OSError):  # Numba found nowhere to put its cache
        compiled = numba.njit(signature, **options)(function)
    return compiled
