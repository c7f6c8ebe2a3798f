"""A fast truncated singular value decomposition that checks its own answer.

>>> import eckart
>>> eckart.svd([[3, 0], [4, 5]]).s.round(4)
array([6.7082, 2.2361])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eckart._errors import ConvergenceError, InputError
    from eckart._io.matrix import read_matrix
    from eckart._result import Decomposition, Info, load
    from eckart._svd import svd

__version__ = "0.1.0"
__all__ = ["ConvergenceError", "Decomposition", "Info", "InputError", "load", "read_matrix", "svd"]

# Names load on first use, so that `eckart --help` does not wait for NumPy.
_HOMES = {
    "ConvergenceError": "_errors",
    "InputError": "_errors",
    "read_matrix": "_io.matrix",
    "Decomposition": "_result",
    "Info": "_result",
    "load": "_result",
    "svd": "_svd",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'eckart' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"eckart.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
