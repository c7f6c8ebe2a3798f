"""Monitoring: how far a row lies from the usual ones, within the components and outside them."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._base.public import public
from eckart._base.spans import spread_rows
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition

SAMPLE_CELLS = 200_000  # of the training table, from which its residuals are measured
LEAST_SAMPLE = 1000
NO_RESIDUAL = 1e-6  # of the first component's deviation; a smaller residual is only rounding
MAX_TESTED_COLUMNS = 100
ROWS_PER_COLUMN = 4  # at least, for the residuals' covariance to be known
TESTS = 3  # which share the chance of a false alarm


@public
@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Outliers:
    """Each row's distances from what a model has learnt, as `TableModel.outliers` gives them.

    Attributes
    ----------
    flagged : ndarray of bool
        Whether the row passes any of the three limits.
    t2, t2_limit : ndarray, float
        Hotelling's T²: how extreme the row is within the components.
    q, q_limit : ndarray, float
        The squared length of its residual, in the analysed units: how far it lies outside them.
    worst, worst_limit : ndarray, float
        How far any one column is from what the others predict, in standard deviations. This finds
        a broken column that Q would lose among many or noisier ones.
    worst_column : list of str
        That column.
    t2_contributions, q_contributions : ndarray of shape (rows, columns)
        Each column's part. A row of them adds up to its T² or its Q.
    columns : list of str
    alpha : float
        The share of normal rows that are flagged.

    Examples
    --------
    >>> x = np.linspace(0, 1, 50)
    >>> table = {"flow": x, "power": 2 * x + 0.01 * np.sin(90 * x), "heat": 3 * x}
    >>> model = eckart.reduce(table, 1).model
    >>> found = model.outliers({"flow": [0.5, 0.5], "power": [1.0, 1.3], "heat": [1.5, 1.5]})
    >>> found.flagged, found.columns[found.q_contributions[1].argmax()]
    (array([False,  True]), 'power')
    """

    flagged: Array
    t2: Array
    t2_limit: float
    q: Array
    q_limit: float
    worst: Array
    worst_limit: float
    worst_column: list[str]
    t2_contributions: Array
    q_contributions: Array
    columns: list[str]
    alpha: float

    def __repr__(self) -> str:
        return (
            f"{self.flagged.sum():,} of {len(self.flagged):,} rows flagged, where "
            f"{100 * self.alpha:g}% of normal ones would be: "
            f"{(self.t2 > self.t2_limit).sum():,} by T², {(self.q > self.q_limit).sum():,} by Q, "
            f"{(self.worst > self.worst_limit).sum():,} by a single column."
        )


class Usual(NamedTuple):
    """What the residuals of normal rows are like."""

    deviations: Array
    """Each column's root mean square, in the analysed units."""
    shape: Array
    """Q's variance over its squared mean; and the mean and the deviation of ``worst`` squared."""
    tests: Array | None = None
    """Residuals times this are each column's standardised error when predicted from all others.
    Without it, a column is predicted from the components alone."""


def learn_usual(fitted: Decomposition, values: Array, gaps: Array | None) -> Usual:
    """Measure the residuals of the training rows, as they would be if each had been left out."""
    rows, columns = values.shape
    sample = spread_rows(rows, max(SAMPLE_CELLS // columns, LEAST_SAMPLE))
    unit_scores, residuals = _split(fitted, values[sample])
    leverages = (1 + (unit_scores**2).sum(axis=1)) / rows
    residuals /= np.maximum(1 - leverages, 1 / rows)[:, None]
    unit = _deviations(fitted)[0]  # in which no square overflows
    squares = (residuals / unit) ** 2
    observed = np.ones(squares.shape, bool) if gaps is None else ~gaps[sample]
    squares *= observed

    variances = np.maximum(squares.sum(axis=0) / observed.sum(axis=0).clip(min=1), NO_RESIDUAL**2)
    q = squares.sum(axis=1) / _observed_share(observed, variances)
    tests = None
    worst = (squares / variances).max(axis=1)
    if gaps is None and columns <= MAX_TESTED_COLUMNS and len(sample) >= ROWS_PER_COLUMN * columns:
        tests = _tests(residuals / unit, fitted.Vt) / unit
        worst = ((residuals @ tests) ** 2).max(axis=1)
    shape = np.array([q.var() / variances.sum() ** 2, worst.mean(), worst.std()])
    return Usual(np.sqrt(variances) * unit, shape, tests)


def _tests(residuals: Array, Vt: Array) -> Array:
    """Regress each column on all others at once, through the inverse of their covariance."""
    rows, columns = residuals.shape
    # Along the components there is no residual. Any large variance keeps them out of the tests.
    covariance = residuals.T @ residuals / rows + Vt.T @ Vt.astype(float)
    inverse = np.linalg.inv(covariance + NO_RESIDUAL**2 * np.eye(columns))
    overfit = rows / (rows - columns + len(Vt))  # by which a new row's errors are larger
    return np.asarray(inverse / np.sqrt(inverse.diagonal()) / overfit)


def assume_usual(fitted: Decomposition) -> Usual:
    """For a model that was saved without them, take the residuals to be equal and normal."""
    rows, columns = fitted.shape
    freedom = max(rows - fitted.rank - 1, 1)
    deviation = fitted.frobenius_error / math.sqrt(columns) * math.sqrt(rows) / freedom
    least = NO_RESIDUAL * _deviations(fitted)[0]
    shape = np.array([2 / max(columns - fitted.rank, 1), 0, 0])
    return Usual(np.full(columns, max(deviation, least)), shape)


def find_outliers(
    fitted: Decomposition,
    usual: Usual,
    values: Array,
    gaps: Array | None,
    columns: list[str],
    alpha: float,
) -> Outliers:
    """Judge rows whose ``gaps`` have been filled."""
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise InputError(f"alpha={alpha!r} must be a share between 0 and 1, such as 0.01.")
    unit_scores, residuals = _split(fitted, values)
    relative = (usual.deviations / usual.deviations.max()) ** 2
    if gaps is not None:
        residuals[gaps] = 0
    q_contributions = residuals**2
    if gaps is not None:  # the cells that it has stand for the whole row
        q_contributions /= _observed_share(~gaps, relative)[:, None]
    sizes = abs(residuals) / usual.deviations
    if usual.tests is not None:
        is_whole = slice(None) if gaps is None else ~gaps.any(axis=1)
        sizes[is_whole] = abs(residuals[is_whole] @ usual.tests)

    t2 = (unit_scores**2).sum(axis=1)
    q = q_contributions.sum(axis=1)
    worst = sizes.max(axis=1)
    t2_limit, q_limit, worst_limit = _limits(fitted, usual, alpha)
    return Outliers(
        flagged=(t2 > t2_limit) | (q > q_limit) | (worst > worst_limit),
        t2=t2,
        t2_limit=t2_limit,
        q=q,
        q_limit=q_limit,
        worst=worst,
        worst_limit=worst_limit,
        worst_column=[columns[column] for column in sizes.argmax(axis=1).tolist()],
        t2_contributions=(unit_scores @ fitted.Vt) ** 2,
        q_contributions=q_contributions,
        columns=columns,
        alpha=float(alpha),
    )


def _limits(fitted: Decomposition, usual: Usual, alpha: float) -> tuple[float, float, float]:
    """Find the limits of T², of Q and of the worst column, for a new row."""
    from scipy import special

    rows, columns = fitted.shape
    rank = fitted.rank
    each = alpha if rank >= columns else alpha / TESTS
    freedom = max(rows - rank, 1)
    t2 = rank * (rows**2 - 1) / (rows * freedom) * special.fdtri(rank, freedom, 1 - each)

    # A shifted multiple of a chi-square, with Q's mean, variance and skew (Pearson, 1959).
    relative_variance, worst_mean, worst_deviation = usual.shape.tolist()
    relative_variance = max(relative_variance, 2 / columns)
    squares = (usual.deviations / usual.deviations.max()) ** 2
    degrees = min((squares**2).sum() ** 3 / (squares**3).sum() ** 2, 2 / relative_variance)
    excess = special.fdtri(degrees, freedom * degrees, 1 - each) - 1
    mean = math.hypot(*usual.deviations.tolist()) ** 2
    q = mean * (1 + excess * math.sqrt(relative_variance * degrees / 2))

    # Normal residuals give the first. Those with heavier tails need Gumbel's law of maxima.
    if_normal = special.stdtrit(freedom, 1 - each / (2 * columns))
    as_seen = worst_mean - worst_deviation * math.sqrt(6) / math.pi * (
        np.euler_gamma + math.log(each)
    )
    return float(t2), float(q), max(float(if_normal), math.sqrt(max(as_seen, 0)))


def _deviations(fitted: Decomposition) -> Array:
    """Each component's standard deviation, which for one of rounding is kept above zero."""
    s = fitted.s.astype(float)
    return np.asarray(np.maximum(s, NO_RESIDUAL * s[0]) / math.sqrt(fitted.shape[0] - 1))


def _split(fitted: Decomposition, values: Array) -> tuple[Array, Array]:
    """Return the rows' scores in standard deviations, and their residuals in the analysed units."""
    prepared = values - (0.0 if fitted.mean is None else fitted.mean.astype(float))
    if fitted.scale is not None:
        prepared /= fitted.scale
    scores = prepared @ fitted.Vt.T
    prepared -= scores @ fitted.Vt
    return scores / _deviations(fitted), prepared


def _observed_share(observed: Array, variances: Array) -> Array:
    """The share of a usual row's Q that lies in each row's observed cells; 1 if it has none."""
    shares = observed @ variances / variances.sum()
    return np.asarray(np.where(shares > 0, shares, 1))
