"""The functions of `eckart.plot`. Importing this package imports Matplotlib."""

from eckart._apps.plots.columns import biplot, loadings
from eckart._apps.plots.curves import cumulative_energy, spectrum
from eckart._apps.plots.images import reconstructions
from eckart._apps.plots.scatter import scores
from eckart._apps.plots.similarity import map

__all__ = [
    "biplot",
    "cumulative_energy",
    "loadings",
    "map",
    "reconstructions",
    "scores",
    "spectrum",
]
