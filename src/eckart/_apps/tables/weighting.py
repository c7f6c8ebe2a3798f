"""The one decomposition behind every kind of analysis, and each kind's weights.

It is the SVD of ``Z = sqrt(w) (M - mean) / scale``, for row weights w that average 1.

| Kind | M | w | scale |
|---|---|---|---|
| pca | the numbers | equal | the standard deviation, or 1 |
| ca | each row's shares of its total | the totals | the root of the column's share of the whole |
| mca | an indicator of each level | equal | the root of its share, times the number of variables |
| famd | both | equal | the standard deviation, and the root of a level's share |

A user's weights multiply w, and divide the square of the scale.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from eckart._apps.tables.coding import Coding
from eckart._base.spans import cut, row_batches
from eckart._base.types import Array
from eckart._engine.decomposition import Decomposition
from eckart._engine.options import Options
from eckart._engine.svd import decompose

ROUNDING = 1e-14  # of a column's size; a smaller deviation means that it is constant
BATCH_ENTRIES = 1 << 18


class Doubt(NamedTuple):
    """What filled cells leave out of the sums of squares, since a prediction varies too little."""

    deviations: Array
    """For each measurement, the root of its missing sum of squares."""
    mix: Array | None
    """If known, R such that RᵀR is the correlation of those missing parts."""


class Choices(NamedTuple):
    """What the user has chosen of the preparation."""

    center: bool
    tol: float
    column_weights: Array | None
    """One for each of the matrix's columns."""


@dataclass(kw_only=True)
class Weighted:
    """A coded table with its weights."""

    matrix: Any
    """M: an array, or a sparse matrix where there are categories."""
    coding: Coding
    choices: Choices
    row_weights: Array | None = None
    doubt: Doubt | None = None
    constant_columns: int = 0

    @property
    def shape(self) -> tuple[int, int]:
        return self.matrix.shape  # type: ignore[no-any-return]

    @property
    def divisor(self) -> int:
        return self.coding.divisor(self.shape[0])

    @property
    def whole(self) -> str:
        """The word for what the components' shares are of."""
        return whole_of(self.coding, self.choices.center)

    @property
    def dimensions(self) -> int:
        """How many components there can be."""
        rows, columns = self.shape
        if self.coding.kind == "pca":
            return min(rows, columns)
        # The levels of a variable, and the shares of a row, add up to 1.
        constraints = 1 if self.coding.kind == "ca" else len(self.coding.levels)
        return min(rows - 1, columns - constraints)

    @property
    def is_plain(self) -> bool:
        """Whether the engine's own centring and scaling are all that is needed."""
        extras = (self.row_weights, self.doubt, self.choices.column_weights)
        return self.coding.kind == "pca" and all(extra is None for extra in extras)

    def decompose(self, rank: int) -> Decomposition:
        """Find ``rank`` components. Their U has the roots of the row weights in it."""
        options = Options(rank=rank, tol=self.choices.tol, once=True)
        if self.is_plain:
            options = replace(options, center=self.choices.center, scale=self.coding.standardised)
            return decompose(self.matrix, options)

        if isinstance(self.matrix, np.ndarray):
            result = decompose(self._dense(), options)
        elif self.row_weights is None:
            options = replace(options, center=True, scale=True, divisors=self.scale)
            result = decompose(self.matrix, options)
        else:
            result = decompose(self._operator(), options)
        return self._in_own_units(result)

    @cached_property
    def mean(self) -> Array:
        """Each column's weighted mean."""
        weights = self.weights / self.shape[0]
        return np.asarray(self.matrix.T @ weights, float)

    @cached_property
    def deviations(self) -> Array:
        """Each column's root mean square about its mean, with what its filled cells lack."""
        count = len(self.coding.measurements)
        shares = self.mean[count:]
        of_levels = np.sqrt((shares * (1 - shares)).clip(min=0))
        if count == 0:
            return np.asarray(of_levels)
        numbers = self.matrix
        if not isinstance(numbers, np.ndarray):  # each row stores its numbers first
            numbers = numbers.data.reshape(self.shape[0], -1)[:, :count]
        deviations = _root_mean_squares(numbers, self.mean[:count], self.weights)
        if self.doubt is not None:
            deviations = np.hypot(deviations, self.doubt.deviations / math.sqrt(self.shape[0]))
        deviations[deviations <= ROUNDING * abs(self.mean[:count])] = 0
        return np.append(deviations, of_levels)

    @cached_property
    def scale(self) -> Array:
        """What each column is divided by."""
        rows, columns = self.shape
        count = len(self.coding.measurements)
        match self.coding.kind:
            case "pca" if self.coding.standardised:
                scale = self.deviations * math.sqrt(rows / (rows - 1))
            case "pca":
                scale = np.ones(columns)
            case "ca":
                scale = np.sqrt(self.mean)
            case "mca":
                scale = np.sqrt(self.mean * len(self.coding.levels))
            case _:
                scale = np.append(self.deviations[:count], np.sqrt(self.mean[count:]))
        scale = np.where(scale > 0, scale, 1)
        weights = self.choices.column_weights
        return scale if weights is None else np.asarray(scale / np.sqrt(weights))

    @cached_property
    def column_lengths(self) -> Array:
        """The length of each column of Z."""
        sizes = self.deviations if self.choices.center else np.hypot(self.deviations, self.mean)
        return np.asarray(sizes / self.scale * math.sqrt(self.shape[0]))

    def prepared(self, matrix: Any) -> Array:
        """Centre and scale rows of a matrix like this one."""
        rows = matrix if isinstance(matrix, np.ndarray) else matrix.toarray()
        prepared = rows - self.mean if self.choices.center else rows.astype(float)
        prepared /= self.scale
        return np.asarray(prepared)

    def row_lengths(self, matrix: Any) -> Array:
        """Measure each row's distance from the centre, once it is prepared."""
        if isinstance(matrix, np.ndarray):
            unit = self.column_lengths.max()  # in which no square overflows
            parts = (self.prepared(matrix[rows]) / unit for rows in row_batches(matrix))
            return np.asarray(np.concatenate([np.linalg.norm(Z, axis=1) for Z in parts]) * unit)
        # An entry that is not stored is as far from the centre as its column's mean.
        centre = self.mean / self.scale
        is_level = np.arange(len(centre)) >= len(self.coding.measurements)
        unstored = np.where(is_level, centre**2, 0)  # the numbers are always stored
        changes = matrix.copy()
        columns = matrix.indices
        changes.data = (matrix.data / self.scale[columns] - centre[columns]) ** 2 - unstored[
            columns
        ]
        return np.asarray(np.sqrt((changes.sum(axis=1) + unstored.sum()).clip(min=0)))

    @cached_property
    def weights(self) -> Array:
        """The row weights, also where they are equal."""
        return np.ones(self.shape[0]) if self.row_weights is None else self.row_weights

    def _dense(self) -> Array:
        """Form Z. Below it go rows that add what the filled cells lack."""
        rows, columns = self.shape
        lacking = np.empty((0, columns))
        if self.doubt is not None and self.doubt.mix is not None:
            lacking = self.doubt.mix * (self.doubt.deviations / self.scale)
        Z = np.empty_like(self.matrix, float, shape=(rows + len(lacking), columns))
        own = Z[:rows]
        np.subtract(self.matrix, self.mean if self.choices.center else 0, out=own)
        own /= self.scale
        if self.constant_columns:  # of which centring may have left some rounding
            own[:, self.column_lengths == 0] = 0
        if self.row_weights is not None:
            own *= np.sqrt(self.row_weights)[:, None]
        Z[rows:] = lacking
        return Z

    def _operator(self) -> Any:
        """Give Z without forming it, since the engine centres only with equal weights."""
        from scipy import sparse
        from scipy.sparse.linalg import aslinearoperator

        roots = np.sqrt(self.weights)
        scaled = sparse.diags_array(roots) @ self.matrix @ sparse.diags_array(1 / self.scale)
        centre = aslinearoperator(roots[:, None]) @ aslinearoperator((self.mean / self.scale)[None])
        return aslinearoperator(scaled) - centre

    def _in_own_units(self, result: Decomposition) -> Decomposition:
        """Make a result of Z project and rebuild rows of M."""
        rows, columns = self.shape
        leftover = result._leftover
        has_unseen_doubt = self.doubt is not None and len(result.U) == rows
        if callable(leftover) or has_unseen_doubt:
            norm = math.hypot(*self.column_lengths.tolist())
            leftover = norm * math.sqrt(max(1 - ((result.s / norm) ** 2).sum(), 0))
        return replace(
            result,
            U=result.U[:rows],
            mean=self.mean if self.choices.center else None,
            scale=self.scale,
            _mean_remainder=np.zeros(columns) if self.choices.center else None,
            _leftover=leftover,
        )


def whole_of(coding: Coding, centred: bool) -> str:
    if coding.kind != "pca":
        return "inertia"
    return "variance" if centred else "energy"


def _root_mean_squares(A: Array, centre: Array, weights: Array) -> Array:
    """Measure each column's weighted distance from its centre."""

    def in_units(unit: Array | float) -> Array:
        squares = np.zeros(A.shape[1])
        for rows in cut(len(A), max(BATCH_ENTRIES // A.shape[1], 1)):
            offsets = A[rows] - centre
            offsets /= unit
            squares += weights[rows] @ np.square(offsets, out=offsets)
        return np.asarray(np.sqrt(squares / len(A)) * unit)

    with np.errstate(all="ignore"):
        found = in_units(1.0)
    if ((found > 1e-140) & (found < 1e140)).all():
        return found
    largest = np.maximum(A.max(axis=0) - centre, centre - A.min(axis=0))
    return in_units(np.where(largest > 0, largest, 1))  # in which no square is out of range
