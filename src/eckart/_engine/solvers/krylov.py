"""A block Krylov decomposition ``B Q = Q H + P C`` of the Hermitian operator ``B = TᴴT``.

This module only grows, shrinks and inspects it; ``lanczos`` decides when.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.operator import Normal
from eckart._engine.solvers.eigenpairs import Eigenpairs, descending_eigh
from eckart._engine.solvers.orthonormal import Factored, orthonormalise

NEAR_ROUNDING = 1e-11  # below this tolerance the basis must be as orthonormal as arithmetic allows
MAX_DRIFT = 0.1  # of the tolerance: how far a block may lean towards older ones
WORTH_PROBING = 1_000_000  # entries of a basis, which must also have PROBED_BLOCKS blocks
PROBED_BLOCKS = 6
STEEP = 100  # in rounding errors of the largest value
REACH_MARGIN = 1.25  # over a block's typical length; on a dozen real spectra that never fell short


@dataclass
class Ritz:
    """Approximate eigenpairs ``(θ, x)`` of B, largest first."""

    values: Array
    coefficients: Array
    """Of each x along the columns of Q."""
    residuals: Array
    """``‖B x - θ x‖`` as exact arithmetic would give it."""
    noise: Array
    """What rounding adds to that."""
    gain: Array
    """About how much of the residual would be left in ``B x / θ``; 1 if all or more."""


class _Cycle(NamedTuple):
    """A run of steps, as the function ``F(λ) = outgoing @ inv(λ - values) @ incoming``.

    For an eigenvector v with value λ, ``vᴴ (its first block) = vᴴ (the block after it) F(λ)``.
    """

    outgoing: Array
    values: Array
    incoming: Array

    def at(self, value: float) -> Array:
        return np.asarray((self.outgoing / (value - self.values)) @ self.incoming)


class Krylov:
    """The decomposition, with vectors that have converged locked in front of it.

    ``basis`` holds the locked vectors, Q and the next block P; all are nearly orthonormal. B is
    deflated by the locked vectors: whatever a product has along them is thrown away. If it
    ``drifts``, a block that is nearly orthogonal to Q is taken as it is.
    """

    def __init__(
        self,
        normal: Normal,
        width: int,
        dtype: DType,
        tol: float,
        rng: np.random.Generator,
        drifts: bool,
    ) -> None:
        self._normal = normal
        self._algebra = normal.algebra
        self._rng = rng
        self.width = width
        """The number of columns in a block."""
        self.dtype = dtype
        self.basis = self._algebra.empty(normal.short, 0, dtype, "F")
        self.locked = np.empty(0)
        """The locked vectors' eigenvalues."""
        self.size = 0
        """The number of columns in Q."""
        self.steps = 0

        self._slack = 100.0 if tol >= NEAR_ROUNDING else 4.0
        self._drift = 0.0
        if drifts and tol >= NEAR_ROUNDING:
            self._drift = min(MAX_DRIFT * tol, math.sqrt(eps(dtype)))
        self._H = np.zeros((0, 0), double(dtype))  # with C below it; only the lower triangle
        self._block: Array | None = None  # P, with contiguous rows for the product
        self._probe: Array | None = None  # a random mixture of Q's columns
        self._coupled = 0  # the first column of Q that P is coupled to
        self._weights = np.empty(0)  # ‖T q‖² for each column: its product rounds in proportion
        self._reach = 0.0  # a guess at ‖B p‖ in the next block, from the last one

        # What has become of the random block that the search started from.
        self._cycles: list[_Cycle] = []
        self._cycle_start = 0  # the first column of Q that came after the last restart
        self._start = np.eye(width)  # its coordinates in Q, as far as they are kept
        self._is_graded = False  # whether those are of its product with B

    @property
    def full(self) -> bool:
        """Whether the basis has no room for another step."""
        needed = len(self.locked) + self.size + 2 * self.width
        return needed > int(self.basis.shape[1])

    def reserve(self, columns: int) -> None:
        """Grow the basis to at least this many columns."""
        if columns <= self.basis.shape[1]:
            return
        used = len(self.locked) + self.size
        if self._block is not None:
            used += self.width
        basis = self._algebra.empty(self._normal.short, columns, self.dtype, "F")
        self._algebra.copy(self.basis[:, :used], basis[:, :used])
        self.basis = basis
        self._H = np.pad(self._H, (0, columns - len(self._H)))

    def start(self, target: int) -> None:
        """Take the first step, and forget it again if the spectrum falls steeply.

        A random vector is partly along the largest value, so its product is rounded on that
        scale, and every Ritz vector takes a share of it. ``B P`` is graded, and does no such harm.
        """
        self.step()
        width = self.width
        product, R = np.linalg.qr(self._H[: 2 * width, :width])  # B P, in terms of the two blocks
        top = abs(R[0, 0])
        bottom = abs(R[-1, -1])
        # Where a power law through the first block would be at the target.
        power = math.log(max(target, 2)) / math.log(max(width, 2))
        if bottom < top and (bottom / top) ** power < STEEP * eps(self.dtype):
            active = self.basis[:, len(self.locked) :]
            self._block = self._algebra.combine(active[:, : 2 * width], product, out=self._block)
            self._algebra.copy(self._block, active[:, :width])
            self._forget()
            self._cycles = [_Cycle(R, np.zeros(width), np.eye(width))]
            self._start = R
            self._is_graded = True

    def step(self) -> None:
        """Move P into Q, at the price of one product with B."""
        width = self.width
        if self._block is None:
            self._append(self._algebra.random(len(self.basis), width, self.dtype, self._rng))
        assert self._block is not None
        W = self._normal.normal(self._block)
        first = self.size
        last = first + width
        self.size = last

        # Nearly all of W lies along its neighbours. With that gone, one pass over the whole basis
        # removes the rest, where plain Gram-Schmidt would need two.
        locked = len(self.locked)
        neighbours = self.basis[:, locked + self._coupled : locked + last]
        near = self._algebra.project_out(W, neighbours)
        factored = self._append(W, removed=(abs(near) ** 2).sum(axis=0))

        # Coefficients along older columns are rounding error of the size of the largest value.
        # Leaving them out of H keeps that error from the small values.
        diagonal = near[-width:]
        if len(factored.along):
            diagonal = diagonal + factored.along[-width:]
        self._H[first:last, first:last] = (diagonal + diagonal.conj().T) / 2
        self._H[last : last + width, first:last] = factored.R
        self._weights = np.append(self._weights, abs(diagonal.diagonal()))
        product_norm = math.hypot(np.linalg.norm(diagonal), np.linalg.norm(factored.R))
        self._reach = REACH_MARGIN * product_norm / width**0.5
        self._coupled = first
        self.steps += 1

    def ritz(self) -> Ritz:
        """Solve the small eigenproblem of H, and estimate the errors of its answers."""
        size = self.size
        H = self._H[:size, :size]
        values, coefficients = descending_eigh(H, self._algebra.team)
        residuals = np.linalg.norm(self._along_next_block(coefficients), axis=0)

        largest = max(values[0], *self.locked[:1], self._normal.cancelled**2)
        weights = self._weights @ abs(coefficients) ** 2
        noise = eps(self.dtype) * np.sqrt(largest * weights)
        noise += 2 * eps(H.dtype) * values[0]
        gain = np.divide(self._reach, values, out=np.ones(size), where=values > self._reach)
        return Ritz(values, coefficients, residuals, noise, gain)

    def leading(self, ritz: Ritz, count: int) -> Eigenpairs:
        """Form the ``count`` largest eigenpairs among the locked ones and the Ritz pairs.

        ``B x / θ = x + P C s / θ`` needs no product, so it replaces x wherever it is better.
        """
        inverses = np.divide(1, ritz.values, out=np.zeros(self.size), where=ritz.gain < 1)
        along_next = self._along_next_block(ritz.coefficients) * inverses
        coefficients = np.vstack([ritz.coefficients, along_next])
        return self._form_pairs(ritz.values, coefficients, count, out=None)

    def shrink(self, ritz: Ritz, keep: int) -> None:
        """Restart thickly (Wu and Simon, 2000): Q becomes its leading Ritz vectors, and P stays."""
        assert self._block is not None
        size = self.size
        width = self.width
        kept = ritz.coefficients[:, :keep]
        active = self.basis[:, len(self.locked) :]
        self._algebra.combine(active[:, :size], kept, out=active[:, :keep])
        self._algebra.copy(self._block, active[:, keep : keep + width])

        coupling = self._H[size : size + width, :size] @ kept
        weights = self._weights @ abs(kept) ** 2
        self._cycles.append(self._cycle(ritz))
        self._start = kept[: len(self._start)].conj().T @ self._start
        self._cycle_start = keep
        self._forget()
        self._H[:keep, :keep] = np.diag(ritz.values[:keep])
        self._H[keep : keep + width, :keep] = coupling
        self._weights = weights
        self.size = keep

    def lock(self, ritz: Ritz, count: int) -> None:
        """Lock the ``count`` leading pairs, and start again from fresh random vectors."""
        pairs = self._form_pairs(ritz.values, ritz.coefficients, count, out=self.basis[:, :count])
        self.locked = pairs.values
        self._forget()
        self._block = None
        self._cycles = []
        self._cycle_start = 0
        self._start = np.eye(self.width)
        self._is_graded = False

    def start_bound(self, ritz: Ritz, value: float) -> Array:
        """Return F with ``vᴴ Q₁ = vᴴ P F``, for the first block and any eigenvector of a value."""
        F = self._cycle(ritz).at(value)
        for cycle in reversed(self._cycles):
            F = F @ cycle.at(value)
        return F

    def start_shares(self, ritz: Ritz, count: int) -> Array:
        """Return each leading Ritz vector's inner products with the starting vectors."""
        shares: Array = ritz.coefficients[: len(self._start), :count].conj().T @ self._start
        if self._is_graded:
            is_resolved = ritz.values > ritz.noise
            shares /= np.where(is_resolved, ritz.values, np.inf)[:count, None]
        return shares

    def whole_spectrum(self, ritz: Ritz) -> Array | None:
        """Estimate all of B's values, unless a restart has lost the means.

        A random vector has equal shares of all eigenvectors, so a Ritz value stands for as many
        eigenvalues as its share of the start says (Golub and Meurant, 1994).
        """
        if len(self.locked) or self._cycle_start:
            return None
        shares = (abs(self.start_shares(ritz, self.size)) ** 2).mean(axis=1)
        size = len(self.basis)
        ends = (size * shares.cumsum()).round().clip(max=size).astype(int)
        ends[-1] = size
        return np.repeat(ritz.values, np.diff(ends, prepend=0))

    def _cycle(self, ritz: Ritz) -> _Cycle:
        first_block = slice(self._cycle_start, self._cycle_start + self.width)
        incoming = ritz.coefficients[first_block].conj().T
        return _Cycle(self._along_next_block(ritz.coefficients), ritz.values, incoming)

    def _append(self, W: Array, removed: Array | float = 0.0) -> Factored:
        """Orthonormalise ``W``, and make it the next block."""
        end = len(self.locked) + self.size
        needs_projecting = end > 0 and not self._is_clear(W)
        basis = self.basis[:, :end] if needs_projecting else None
        factored = orthonormalise(self._algebra, W, self._rng, basis, removed, self._slack)
        self._block = self._algebra.combine(W, factored.whitener, out=self._block)
        self._algebra.copy(self._block, self.basis[:, end : end + self.width])
        return factored

    def _is_clear(self, W: Array) -> bool:
        """Whether ``W`` is orthogonal enough to Q as it is.

        Below √eps, the loss does not show in the Ritz values (Simon, 1984). He estimates it by a
        recurrence; here it is measured, on one block that is a random mixture of all.
        """
        algebra = self._algebra
        is_small = self.size < PROBED_BLOCKS * self.width or self.size * len(W) < WORTH_PROBING
        if is_small or len(self.locked) or not self._drift:
            return False
        has_probe = self._probe is not None
        unmixed = self._block if has_probe else self.basis[:, : self.size]
        assert unmixed is not None
        mixture = self._rng.standard_normal((unmixed.shape[1], self.width)) / math.sqrt(self.width)
        self._probe = algebra.combine(unmixed, mixture, out=self._probe, add=has_probe)
        lean = np.linalg.norm(algebra.inner(self._probe, W), 2)
        smallest_square = np.linalg.eigvalsh(algebra.inner(W, W))[0]
        return bool(lean**2 < self._drift**2 * smallest_square)

    def _along_next_block(self, coefficients: Array) -> Array:
        """``C @ coefficients``: the part of ``B x`` that lies along P."""
        C = self._H[self.size : self.size + self.width, self._coupled : self.size]
        return C @ coefficients[self._coupled :]

    def _form_pairs(
        self, values: Array, coefficients: Array, count: int, out: Array | None
    ) -> Eigenpairs:
        """The ``count`` largest among the locked pairs and those given by their coefficients."""
        locked = len(self.locked)
        values = np.append(self.locked, values)
        order = np.argsort(-values, kind="stable")[:count]
        is_locked = order < locked
        mix = np.zeros((locked + len(coefficients), count), coefficients.dtype)
        mix[order[is_locked], is_locked] = 1
        mix[locked:, ~is_locked] = coefficients[:, order[~is_locked] - locked]
        vectors = self._algebra.combine(self.basis[:, : len(mix)], mix, out=out)
        return Eigenpairs(values[order], vectors)

    def _forget(self) -> None:
        """Empty Q."""
        self._H.fill(0)
        self._probe = None
        self._weights = np.empty(0)
        self._coupled = 0
        self.size = 0
