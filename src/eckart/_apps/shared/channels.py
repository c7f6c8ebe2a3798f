"""A picture's channels as matrices, and their decompositions."""

from collections.abc import Sequence

import numpy as np

from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose


def channels(colour: Array) -> list[Array]:
    """Split pixels of (rows, columns, channels) into one contiguous matrix for each channel."""
    return [np.ascontiguousarray(colour[..., i]) for i in range(colour.shape[2])]


def decompose_each(planes: Sequence[Array], rank: int) -> list[Decomposition]:
    """Decompose each matrix at the same rank."""
    options = Options(rank=rank, once=True)
    return [decompose(plane, options) for plane in planes]
