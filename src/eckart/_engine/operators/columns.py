"""Each column's mean and spread, to full precision at any size, and mergeable over blocks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eckart._base.errors import InputError
from eckart._base.types import Array, DType, single
from eckart._engine.operators.storage import Storage, squared

# A squared mean up to this many variances costs a product only two bits.
MILD_MEAN = 16


@dataclass
class Columns:
    """The mean is ``shift + rest``, with a shift only where the mean dwarfs the spread."""

    rows: int
    size: Array
    """A power of two for each column, in which its squares are in range."""
    shift: Array
    rest: Array
    spread: Array
    """The sum of squared deviations from the mean, over ``size``²."""
    passes: int = 1

    @property
    def in_means(self) -> Array:
        """What the mean adds to ``spread`` to give the column's squared norm."""
        return self.rows * squared((self.shift + self.rest) / self.size)

    def step_to(self, other: Columns, size: Array | float = 1.0) -> Array:
        """The other's means less these, over ``size``."""
        shifts = other.shift / size - self.shift / size
        return np.asarray(shifts + (other.rest / size - self.rest / size))

    def above(self, other: Columns) -> Columns:
        """These rows stacked on the other's, by the update of Chan, Golub and LeVeque."""
        rows, parts = self.rows + other.rows, (self, other)
        size = np.maximum(*(part.size * (part.spread + part.in_means > 0) for part in parts))
        size[size == 0] = 1
        step = self.step_to(other, size)
        spread = squared(step) * (self.rows * other.rows / rows)
        for part in parts:
            spread += part.spread * np.minimum(part.size / size, 1) ** 2
        rest = self.rest + step * (other.rows / rows) * size
        return Columns(rows, size, self.shift, rest, spread)

    @staticmethod
    def beside(parts: list[Columns]) -> Columns:
        vectors = zip(*((p.size, p.shift, p.rest, p.spread) for p in parts), strict=True)
        size, shift, rest, spread = map(np.concatenate, vectors)
        return Columns(parts[0].rows, size, shift, rest, spread)

    def shifted(self, mild: float) -> Columns:
        """With the shifts chosen anew, as is needed after stacking."""
        shift = np.where(self.in_means > mild * self.spread, self.shift + self.rest, 0)
        return replace(self, shift=shift, rest=(self.shift - shift) + self.rest)


def measure_columns(storage: Storage, mild: float) -> Columns:
    """A column is shifted if its squared mean is more than ``mild`` variances."""
    rows, passes = storage.shape[0], 1
    size, weight = np.ones(storage.shape[1]), None
    sums, squares = storage.sums_and_squares()
    if not ((squares.real > 1e-200) & (squares.real < 1e200)).all():
        magnitude = storage.column_sums([abs])[0].real
        if not np.isfinite(magnitude).all():
            storage.require_finite()
            raise too_large(storage.dtype)
        exponents, passes = np.frexp(magnitude)[1], passes + 1
        if abs(exponents).max() > 300:
            size = np.ldexp(1.0, exponents.clip(-1000, 1000))
            weight, passes = 1 / size, passes + 1
            sums, squares = storage.transformed(None, weight).sums_and_squares()

    in_means = squared(sums) / rows
    shift = np.where(in_means > mild * (squares.real - in_means), sums / rows * size, 0)
    if shift.any():
        sums, squares = storage.transformed(shift, weight).sums_and_squares()
        passes += 1
    spread = squares.real - squared(sums) / rows
    spread[spread <= 1e-13 * squares.real] = 0
    return Columns(rows, size, shift, sums / rows * size, spread, passes)


def too_large(dtype: DType) -> InputError:
    return InputError(
        f"The matrix's norm is near or above {np.finfo(dtype).max:.1e}, the largest {dtype}. "
        f"Scale it down{' or convert it to double precision' * (dtype == single(dtype))}."
    )
