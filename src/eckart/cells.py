"""Single-cell data: scanpy's PCA, by the engine. Neither scanpy nor AnnData is imported."""

from eckart._apps.cells.principal import pca

__all__ = ["pca"]
