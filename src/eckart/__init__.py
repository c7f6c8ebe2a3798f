"""A fast truncated singular value decomposition that checks its own answer.

Examples
--------
>>> import eckart
>>> eckart.svd([[3, 0], [4, 5]]).s.round(4)
array([6.7082, 2.2361])
"""

from importlib import import_module

from eckart._base.version import __version__ as __version__

TYPE_CHECKING = False  # type checkers take this as true; importing `typing` would slow every start
if TYPE_CHECKING:
    from eckart import cells, image, linalg, plot
    from eckart._apps.explain.explanation import Explanation, explain
    from eckart._apps.load import load
    from eckart._apps.ratings.concepts import Concept
    from eckart._apps.ratings.evaluation import Evaluation
    from eckart._apps.ratings.recommender import Recommender
    from eckart._apps.tables.bootstrap import Intervals
    from eckart._apps.tables.completer import Completer
    from eckart._apps.tables.completion import complete
    from eckart._apps.tables.estimators import PCA, TruncatedSVD
    from eckart._apps.tables.model import TableModel
    from eckart._apps.tables.monitoring import Outliers
    from eckart._apps.tables.reduction import reduce
    from eckart._apps.tables.result import Reduction
    from eckart._apps.tables.shrinkage import denoise
    from eckart._apps.tables.supplementary import Supplementary
    from eckart._apps.tables.target import Cost
    from eckart._apps.text.documents import DocumentIndex, Topic
    from eckart._apps.text.scoring import Score
    from eckart._apps.text.words import UnknownWordError, WordVectors
    from eckart._base.errors import InputError
    from eckart._engine.decomposition import ConvergenceError, Decomposition
    from eckart._engine.solution import Info
    from eckart._engine.svd import svd
    from eckart._io.matrix import read_matrix
    from eckart._io.stored.matrix import StoredMatrix

__all__ = [
    "PCA",
    "Completer",
    "Concept",
    "ConvergenceError",
    "Cost",
    "Decomposition",
    "DocumentIndex",
    "Evaluation",
    "Explanation",
    "Info",
    "InputError",
    "Intervals",
    "Outliers",
    "Recommender",
    "Reduction",
    "Score",
    "StoredMatrix",
    "Supplementary",
    "TableModel",
    "Topic",
    "TruncatedSVD",
    "UnknownWordError",
    "WordVectors",
    "cells",
    "complete",
    "denoise",
    "explain",
    "image",
    "linalg",
    "load",
    "plot",
    "read_matrix",
    "reduce",
    "svd",
]

# Each name is imported on first use, so that `eckart --help` does not wait for NumPy.
_SUBMODULES = ("cells", "image", "linalg", "plot")
_NAMES_BY_MODULE = {
    "_apps.explain.explanation": ("Explanation", "explain"),
    "_apps.load": ("load",),
    "_apps.ratings.concepts": ("Concept",),
    "_apps.ratings.evaluation": ("Evaluation",),
    "_apps.ratings.recommender": ("Recommender",),
    "_apps.tables.bootstrap": ("Intervals",),
    "_apps.tables.completer": ("Completer",),
    "_apps.tables.completion": ("complete",),
    "_apps.tables.estimators": ("PCA", "TruncatedSVD"),
    "_apps.tables.model": ("TableModel",),
    "_apps.tables.monitoring": ("Outliers",),
    "_apps.tables.reduction": ("reduce",),
    "_apps.tables.result": ("Reduction",),
    "_apps.tables.shrinkage": ("denoise",),
    "_apps.tables.supplementary": ("Supplementary",),
    "_apps.tables.target": ("Cost",),
    "_apps.text.documents": ("DocumentIndex", "Topic"),
    "_apps.text.scoring": ("Score",),
    "_apps.text.words": ("UnknownWordError", "WordVectors"),
    "_base.errors": ("InputError",),
    "_engine.decomposition": ("ConvergenceError", "Decomposition"),
    "_engine.solution": ("Info",),
    "_engine.svd": ("svd",),
    "_io.matrix": ("read_matrix",),
    "_io.stored.matrix": ("StoredMatrix",),
}

if not TYPE_CHECKING:  # hidden from type checkers, which would accept any misspelt name

    def __getattr__(name: str) -> object:
        if name in _SUBMODULES:
            return import_module(f"eckart.{name}")
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                globals()[name] = getattr(import_module(f"eckart.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module 'eckart' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
