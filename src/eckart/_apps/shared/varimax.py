"""Kaiser's varimax rotation (1958)."""

from __future__ import annotations

import numpy as np

from eckart._base.types import Array
from eckart._engine.svd import svd

MAX_STEPS, SETTLED = 1000, 1e-12


def varimax(loadings: Array, s: Array, evens: bool = True) -> Array:
    """The rotation after which each column of the data weighs on as few components as it can.

    With ``evens``, rows get equal length first. The components come out strongest first, each
    with its largest weight positive.
    """
    lengths = np.linalg.norm(loadings, axis=1)
    used = lengths > 1e-8 * lengths.max()
    if not evens:
        lengths[:] = np.mean(lengths[used] ** 4) ** 0.25
    L, rotation, gain = loadings[used] / lengths[used, None], np.eye(len(s)), 0.0
    for step in range(MAX_STEPS):
        turned = L @ rotation
        gradient = L.T @ (turned**3 - turned * (turned**2).mean(axis=0))
        # The shift stops the iteration from swinging between two rotations, and the nudge takes
        # it off a saddle, where two symmetric groups of columns would hold it.
        nudge = np.triu(np.full_like(rotation, 1e-2 * (not step)), 1)
        U, values, Vt = svd(gradient + len(L) / len(s) / 4 * (rotation + nudge), method="exact")
        rotation, before, gain = U @ Vt, gain, float(values.sum())
        if step > 2 and abs(gain - before) <= SETTLED * gain:
            break
    rotation = rotation[:, np.argsort(-((s / (s[0] or 1)) ** 2 @ rotation**2), stable=True)]
    turned = loadings @ rotation
    return np.asarray(rotation * np.sign(turned[abs(turned).argmax(axis=0), range(len(s))]))
