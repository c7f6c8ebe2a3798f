"""Plots of a decomposition, drawn with Matplotlib.

Each function takes what `svd` or `reduce` returned, or a fitted `PCA` or `TruncatedSVD`; `map`
takes a `Recommender` or `WordVectors`. It draws into ``ax``, or a new figure, and returns the axes.
Components count from 0.
"""

from eckart._apps.plots import (
    biplot,
    correlations,
    cumulative_energy,
    loadings,
    map,
    reconstructions,
    scores,
    scree,
    spectrum,
)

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
