"""Eigenpairs in the order of singular values, and LAPACK's way to all of them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from eckart._base.threads import Team
from eckart._base.types import Array


class Eigenpairs(NamedTuple):
    """Eigenvalues of a Gram matrix, largest first, and their vectors as columns."""

    values: Array
    vectors: Array


def descending_eigh(gram: Array, team: Team) -> Eigenpairs:
    """Find every eigenpair from the lower triangle. A value rounded below zero becomes zero."""
    values, vectors = team.lapack(lambda: np.linalg.eigh(gram), 3 * len(gram) ** 3)
    return Eigenpairs(np.maximum(values[::-1], 0), vectors[:, ::-1])
