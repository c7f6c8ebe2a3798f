"""Bootstrap intervals: the analysis again on resamples, with the components matched to its own."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from eckart._apps.tables import statistics
from eckart._apps.tables.model import TableModel, rotation_for
from eckart._apps.tables.weighting import Weighted
from eckart._base import memory
from eckart._base.errors import InputError
from eckart._base.progress import tracked
from eckart._base.public import public
from eckart._base.types import Array
from eckart._base.validation import require_count

if TYPE_CHECKING:
    from eckart._apps.tables.result import Reduction

SPARE = 2  # further components of a resample, with which a kept one may have changed places


@public
@dataclass(frozen=True, eq=False, kw_only=True)
class Intervals:
    """Confidence intervals, as `Reduction.bootstrap` gives them. Each is a pair (lower, upper).

    Attributes
    ----------
    loadings, correlations : pair of tables of shape (columns, rank)
        Frames, if a frame was analysed.
    eigenvalues, explained_variance_ratio : pair of ndarrays of shape (rank,)
    level : float
    resamples : int

    Examples
    --------
    >>> x = np.linspace(0, 1, 50)
    >>> reduction = eckart.reduce({"x": x, "y": x + np.sin(40 * x) / 4}, 1)
    >>> lower, upper = reduction.bootstrap(100).explained_variance_ratio
    >>> bool(lower[0] < reduction.explained_variance_ratio[0] < upper[0])
    True
    """

    loadings: tuple[Any, Any]
    correlations: tuple[Any, Any]
    eigenvalues: tuple[Array, Array]
    explained_variance_ratio: tuple[Array, Array]
    level: float
    resamples: int


def bootstrap(reduction: Reduction, resamples: int, level: float, rng: Any) -> Intervals:
    """Take percentile intervals, moved so that the resamples' median lies on the estimate.

    Repeated rows make every resample look more orderly than the table, which would shift them.
    """
    resamples = require_count(resamples, "resamples")
    if not (isinstance(level, Real) and 0 < level < 1):
        raise InputError(f"level={level!r} must be a share between 0 and 1, such as 0.95.")
    generator = np.random.default_rng(0 if rng is None else rng)
    model = reduction.model
    estimates = _figures(model, reduction._weighted)
    memory.require(2 * resamples * estimates.nbytes, "The bootstrap", "Give fewer resamples.")

    draws = []
    for _ in tracked("resampling", range(resamples), resamples):
        weighted = _resampled(reduction, generator)
        if weighted is not None:
            draws.append(_matched_figures(model, weighted))
    if not draws:
        raise InputError("No resample varies. The table has too few rows for a bootstrap.")
    lower, middle, upper = np.quantile(draws, [(1 - level) / 2, 0.5, (1 + level) / 2], axis=0)
    ends = np.array([lower, upper]) - middle + estimates

    count = len(model.columns)
    loadings, correlations, eigenvalues, shares = np.split(ends, [count, 2 * count, -1], axis=1)
    if model._rotation is None:
        loadings = loadings.clip(-1, 1)
    return Intervals(
        loadings=tuple(loadings),
        correlations=tuple(correlations.clip(-1, 1)),
        eigenvalues=tuple(eigenvalues[:, 0].clip(min=0)),
        explained_variance_ratio=tuple(shares[:, 0].clip(0, 1)),
        level=float(level),
        resamples=resamples,
    )


def _resampled(reduction: Reduction, rng: np.random.Generator) -> Weighted | None:
    """Draw the rows again; or, of a table of counts, the counts. None if nothing varies."""
    weighted = reduction._weighted
    if reduction.kind == "ca":
        counts = reduction._table.values
        drawn = rng.poisson(counts)
        totals = counts.sum(axis=1)
        weights = weighted.weights * drawn.sum(axis=1) / np.where(totals > 0, totals, 1)
        matrix = weighted.coding.matrix(drawn, [])
    else:
        rows = rng.integers(weighted.shape[0], size=weighted.shape[0])
        weights = weighted.weights[rows]
        matrix = weighted.matrix[rows]
    if not weights.any():
        return None
    row_weights = None if weighted.row_weights is None else weights / weights.mean()
    resampled = replace(weighted, matrix=matrix, row_weights=row_weights)
    return resampled if resampled.column_lengths.any() else None


def _matched_figures(model: TableModel, weighted: Weighted) -> Array:
    """Analyse a resample, and give its components the order and the signs of the model's."""
    from scipy.optimize import linear_sum_assignment

    is_rotated = model._rotation is not None
    rank = model.rank if is_rotated else min(model.rank + SPARE, weighted.dimensions)
    fitted = weighted.decompose(rank)
    other = replace(model, _fitted=fitted, _rotation=rotation_for(fitted) if is_rotated else None)
    cosines = _unit_columns(model.loadings).T @ _unit_columns(other.loadings)
    own, matches = linear_sum_assignment(abs(cosines), maximize=True)
    figures = _figures(other, weighted)[:, matches]
    figures[:-2] *= np.where(cosines[own, matches] < 0, -1, 1)
    return figures


def _figures(model: TableModel, weighted: Weighted) -> Array:
    """Stack the loadings, the correlations, the eigenvalues and the shares."""
    correlations = statistics.correlations(model, weighted)
    return np.vstack([model.loadings, correlations, model.eigenvalues, model._shares()])


def _unit_columns(A: Array) -> Array:
    scaled = A / abs(A).max(axis=0)
    return np.asarray(scaled / np.linalg.norm(scaled, axis=0))
