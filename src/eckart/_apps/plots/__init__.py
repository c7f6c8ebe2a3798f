"""Pictures of a decomposition. Importing this package imports Matplotlib."""

from eckart._apps.plots.charts import (
    biplot,
    cumulative_energy,
    loadings,
    map,
    reconstructions,
    scores,
    spectrum,
)

__all__ = [
    "biplot",
    "cumulative_energy",
    "loadings",
    "map",
    "reconstructions",
    "scores",
    "spectrum",
]
