"""Each column's mean and spread, to full precision at any size, and mergeable over blocks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType, single
from eckart._engine.operators.storage import Storage, squared

# A squared mean up to this many variances costs a product only two bits.
MILD_MEAN = 16
# Between these, a column's sum of squares is far from underflow and overflow in double precision.
MIN_SQUARES, MAX_SQUARES = 1e-200, 1e200
# So are the squares of a column whose magnitudes add up to within 2**±300, about 1e±90.
SAFE_EXPONENT = 300
# A power of two up to this, and its inverse, are both normal numbers in double precision.
MAX_EXPONENT = 1000
# A spread below this share of the sum of squares is only the rounding of their difference.
ROUNDING_SHARE = 1e-13


@dataclass
class Columns:
    """The statistics of each column of a matrix, or of a block of it.

    The mean is ``shift + rest``, with a shift only where the mean dwarfs the spread.
    """

    rows: int
    size: Array
    """A power of two for each column, in units of which its squares are in range."""
    shift: Array
    rest: Array
    spread: Array
    """The sum of squared deviations from the mean, over ``size``²."""
    passes: int = 1
    """How many it took to measure these."""

    @property
    def in_means(self) -> Array:
        """What the mean adds to ``spread`` to give the column's squared norm."""
        return self.rows * squared((self.shift + self.rest) / self.size)

    def step_to(self, other: Columns, size: Array | float = 1.0) -> Array:
        """Return the other's means less these, over ``size``.

        The shifts and the rests are subtracted apart, so that large means lose no digits.
        """
        between_shifts = other.shift / size - self.shift / size
        between_rests = other.rest / size - self.rest / size
        return np.asarray(between_shifts + between_rests)

    def above(self, other: Columns) -> Columns:
        """Merge with the block of rows below, by the update of Chan, Golub and LeVeque."""
        rows = self.rows + other.rows
        size = np.maximum(self._size_unless_zero(), other._size_unless_zero())
        size[size == 0] = 1
        step = self.step_to(other, size)
        spread = squared(step) * (self.rows * other.rows / rows)
        for block in (self, other):
            # The size of a column of zeros may be the larger, and its square could overflow.
            size_ratio = np.minimum(block.size / size, 1)
            spread += block.spread * size_ratio**2
        rest = self.rest + step * (other.rows / rows) * size
        return Columns(rows=rows, size=size, shift=self.shift, rest=rest, spread=spread)

    def _size_unless_zero(self) -> Array:
        """Return ``size``, with 0 for a column of zeros, which has no say in a merged size."""
        return np.where(self.spread + self.in_means > 0, self.size, 0.0)

    @staticmethod
    def beside(parts: list[Columns]) -> Columns:
        """Join blocks of columns, from left to right."""
        return Columns(
            rows=parts[0].rows,
            size=np.concatenate([part.size for part in parts]),
            shift=np.concatenate([part.shift for part in parts]),
            rest=np.concatenate([part.rest for part in parts]),
            spread=np.concatenate([part.spread for part in parts]),
        )

    def shifted(self, mild: float) -> Columns:
        """Choose the shifts anew, as is needed after merging. See ``measure_columns``."""
        dwarfs_spread = self.in_means > mild * self.spread
        shift = np.where(dwarfs_spread, self.shift + self.rest, 0)
        rest = (self.shift - shift) + self.rest
        return replace(self, shift=shift, rest=rest)


def measure_columns(storage: Storage, mild: float) -> Columns:
    """Measure every column: in one pass, unless the entries are extreme or the means large.

    A column is shifted, and measured again, if its squared mean is more than ``mild`` variances.
    """
    rows, count = storage.shape
    size = np.ones(count)
    weight = None
    sums, squares = storage.sums_and_squares()
    passes = 1

    in_range = (squares.real > MIN_SQUARES) & (squares.real < MAX_SQUARES)
    if not in_range.all():
        exponents = _exponents(storage)
        passes += 1
        if abs(exponents).max() > SAFE_EXPONENT:
            size = np.ldexp(1.0, exponents.clip(-MAX_EXPONENT, MAX_EXPONENT))
            weight = 1 / size
            sums, squares = storage.transformed(shift=None, weight=weight).sums_and_squares()
            passes += 1

    in_means = squared(sums) / rows
    dwarfs_spread = in_means > mild * (squares.real - in_means)
    shift = np.where(dwarfs_spread, sums / rows * size, 0)
    if shift.any():
        sums, squares = storage.transformed(shift, weight).sums_and_squares()
        passes += 1

    spread = squares.real - squared(sums) / rows
    spread[spread <= ROUNDING_SHARE * squares.real] = 0
    rest = sums / rows * size
    return Columns(rows=rows, size=size, shift=shift, rest=rest, spread=spread, passes=passes)


def _exponents(storage: Storage) -> Array:
    """Find the binary exponent of each column's sum of magnitudes, which squares nothing."""
    magnitudes = storage.column_sums([abs])[0].real
    if not np.isfinite(magnitudes).all():
        storage.require_finite()
        raise too_large(storage.dtype)
    exponents: Array = np.frexp(magnitudes)[1]
    return exponents


def too_large(dtype: DType) -> InputError:
    """Make the error for finite entries whose norm overflows."""
    remedy = "Scale it down"
    if dtype == single(dtype):
        remedy += " or convert it to double precision"
    return InputError(
        f"The matrix's norm is near or above {np.finfo(dtype).max:.1e}, the largest {dtype}. "
        f"{remedy}."
    )
