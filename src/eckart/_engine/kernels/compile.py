"""The options with which every kernel is compiled."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import FunctionCache


def kernel(function: Callable[..., Any], signature: Any = None) -> Callable[..., Any]:
    """Compile a function that releases the GIL, and cache it wherever a folder is writable.

    With a Numba ``signature`` it is compiled now. Without one, it is compiled at its first call
    with each combination of argument types.
    """
    # NumPy's error model leaves out the test for zero before each division.
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    with suppress(RuntimeError, OSError):  # Numba found nowhere to put its cache
        dispatcher._cache = _ForgivingCache(function)  # as cache=True does with Numba's own
    if signature is not None and not numba.config.DISABLE_JIT:
        dispatcher.compile(signature)
        dispatcher.disable_compile()
    compiled: Callable[..., Any] = dispatcher
    return compiled


class _ForgivingCache(FunctionCache):  # type: ignore[misc]
    """A cache whose faults cost only time. A full disk or a power cut can leave a file empty."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:  # unpickling damaged bytes can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):  # it reads the index first, which may be damaged and read-only
            super().save_overload(signature, compiled)
