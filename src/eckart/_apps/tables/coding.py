"""How a table's cells become the matrix that is analysed, for its own rows and for new ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from eckart._apps.tables.categories import UNKNOWN
from eckart._base.errors import InputError
from eckart._base.types import Array

type Kind = Literal["pca", "ca", "mca", "famd"]
KINDS = ("pca", "ca", "mca", "famd")

type Place = Callable[[int, int], str]
"""It says where a cell is, from its row and its column."""


def place_in_matrix(row: int, column: int) -> str:
    return f"row {row}, column {column} (counting from 0)"


@dataclass(frozen=True, kw_only=True)
class Coding:
    """The matrix has a column for each of ``measurements``, and then one for each level."""

    kind: Kind = "pca"
    measurements: list[str]
    levels: dict[str, list[str]] = field(default_factory=dict)
    """Those of each column of categories."""
    log_offset: float | None = None
    """What is added before taking logarithms, or None if none are taken."""
    standardised: bool = False
    """Whether this is PCA on columns with a standard deviation of 1."""
    transposed: bool = False
    ignored: list[int] = field(default_factory=list)
    """Columns of a bare matrix that had too few numbers. They keep their place, as zeros."""

    @property
    def columns(self) -> list[str]:
        """The names of the matrix's columns."""
        categories = [f"{name}={level}" for name, each in self.levels.items() for level in each]
        return self.measurements + categories

    @property
    def variables(self) -> list[str]:
        """The names of the table's columns that are analysed."""
        return [*self.measurements, *self.levels]

    @property
    def widths(self) -> list[int]:
        """How many of the matrix's columns each of ``variables`` has."""
        return [1] * len(self.measurements) + [len(each) for each in self.levels.values()]

    @property
    def is_point(self) -> Array:
        """Which columns a map shows as points. The others are directions."""
        first = 0 if self.kind == "ca" else len(self.measurements)
        return np.arange(sum(self.widths)) >= first

    def divisor(self, rows: int) -> int:
        """What turns a squared singular value into an eigenvalue, as FactoMineR has it."""
        return rows - 1 if self.standardised else rows

    def transformed(self, values: Array, place: Place) -> Array:
        """Take any logarithms, and refuse a cell that the method cannot take. Gaps stay gaps."""
        if self.ignored:
            values = values.copy()
            values[:, self.ignored] = 0 if self.log_offset is None else 1 - self.log_offset
        if self.kind == "ca":
            _refuse(values < 0, values, place, "correspondence analysis takes counts of 0 or more")
        if self.log_offset is None:
            return values
        shifted = values + self.log_offset
        reason = "that has no logarithm. Give --log-offset, such as 1 for counts"
        _refuse(shifted <= 0, values, place, reason)
        return np.asarray(np.log(shifted, out=shifted))

    def untransformed(self, matrix: Array) -> Array:
        """Undo the logarithms in rows of the matrix, in place."""
        if self.log_offset is not None:
            numbers = matrix[..., : len(self.measurements)]
            numbers[...] = np.exp(numbers) - self.log_offset
        return matrix

    def matrix(self, values: Array, codes: Sequence[Array], centre: Array | None = None) -> Any:
        """Make the matrix from transformed numbers without gaps, and the categories' codes.

        A row of counts that has none gets the profile ``centre``, or else zeros.
        """
        if self.kind == "ca":
            totals = values.sum(axis=1, dtype=float)
            profiles = values / np.where(totals > 0, totals, 1)[:, None]
            profiles[totals == 0] = 0 if centre is None else centre
            return profiles
        if not self.levels:
            return values
        return self._with_indicators(values, codes)

    def _with_indicators(self, values: Array, codes: Sequence[Array]) -> Any:
        """Build the sparse matrix directly, since each row has an entry for each variable."""
        from scipy import sparse

        rows, count = values.shape
        starts = np.cumsum([0, *self.widths])
        width = len(starts) - 1
        index_type = np.int32 if rows * width < 2**31 else np.int64
        data = np.empty((rows, width))
        indices = np.empty((rows, width), index_type)
        data[:, :count] = values
        indices[:, :count] = np.arange(count)
        stacked = np.array(codes)
        data[:, count:] = (stacked != UNKNOWN).T
        indices[:, count:] = (stacked.clip(min=0) + starts[count:-1, None].astype(index_type)).T
        pointers = np.arange(0, rows * width + 1, width, dtype=index_type)
        return sparse.csr_array((data.ravel(), indices.ravel(), pointers), (rows, starts[-1]))


def _refuse(is_bad: Array, values: Array, place: Place, reason: str) -> None:
    if is_bad.any():
        row, column = np.argwhere(is_bad)[0].tolist()
        raise InputError(f"The value in {place(row, column)} is {values[row, column]:g}: {reason}.")
