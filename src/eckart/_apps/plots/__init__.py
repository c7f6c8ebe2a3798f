"""The functions of `eckart.plot`. Importing this package imports Matplotlib."""

from eckart._apps.plots.arrows import biplot, correlations
from eckart._apps.plots.columns import loadings
from eckart._apps.plots.curves import cumulative_energy, scree, spectrum
from eckart._apps.plots.images import reconstructions
from eckart._apps.plots.scatter import scores
from eckart._apps.plots.similarity import map

__all__ = [
    "biplot",
    "correlations",
    "cumulative_energy",
    "loadings",
    "map",
    "reconstructions",
    "scores",
    "scree",
    "spectrum",
]
