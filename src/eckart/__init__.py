"""A fast truncated singular value decomposition that checks its own answer.

>>> import eckart
>>> eckart.svd([[3, 0], [4, 5]]).s.round(4)
array([6.7082, 2.2361])
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eckart import image, plot
    from eckart._errors import ConvergenceError, InputError
    from eckart._explain.explanation import explain
    from eckart._io.matrix import read_matrix
    from eckart._load import load
    from eckart._ratings.recommender import Recommender
    from eckart._result import Decomposition, Info
    from eckart._svd import svd
    from eckart._tables.completion import complete
    from eckart._tables.estimators import PCA, TruncatedSVD
    from eckart._tables.model import TableModel
    from eckart._tables.reduction import Reduction, reduce
    from eckart._tables.shrinkage import denoise
    from eckart._text.documents import DocumentIndex
    from eckart._text.words import WordVectors

__version__ = "0.3.0"
__all__ = [
    "PCA", "ConvergenceError", "Decomposition", "DocumentIndex", "Info", "InputError",
    "Recommender", "Reduction", "TableModel", "TruncatedSVD", "WordVectors", "complete", "denoise",
    "explain", "image", "load", "plot", "read_matrix", "reduce", "svd",
]  # fmt: skip

# Names load on first use, so that `eckart --help` does not wait for NumPy.
_MODULES = ("image", "plot")
_HOMES = {
    "ConvergenceError": "_errors",
    "InputError": "_errors",
    "explain": "_explain.explanation",
    "read_matrix": "_io.matrix",
    "load": "_load",
    "Recommender": "_ratings.recommender",
    "Decomposition": "_result",
    "Info": "_result",
    "svd": "_svd",
    "complete": "_tables.completion",
    "PCA": "_tables.estimators",
    "TruncatedSVD": "_tables.estimators",
    "TableModel": "_tables.model",
    "Reduction": "_tables.reduction",
    "reduce": "_tables.reduction",
    "denoise": "_tables.shrinkage",
    "DocumentIndex": "_text.documents",
    "WordVectors": "_text.words",
}


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return import_module(f"eckart.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'eckart' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"eckart.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
