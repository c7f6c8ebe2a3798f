"""A block Krylov decomposition ``B Q = Q H + P C`` of the Hermitian operator ``B = TᴴT``.

This module only grows, shrinks and inspects it; ``lanczos`` decides when.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from eckart._base.types import Array, DType, double, eps
from eckart._engine.operators.operator import Normal
from eckart._engine.solvers.orthonormal import orthonormalise

MAX_DRIFT = 0.1  # of the tolerance: how far a block may lean towards older ones
WORTH_PROBING = 1_000_000  # entries of a basis, which must also have PROBED_BLOCKS blocks
PROBED_BLOCKS = 6
STEEP = 100  # in rounding errors of the largest value


@dataclass
class Ritz:
    """Approximate eigenpairs of B, largest first."""

    values: Array
    coefficients: Array
    residuals: Array
    """``‖B x - θ x‖`` as exact arithmetic would give it."""
    noise: Array
    """What rounding adds to that."""
    gain: Array
    """About how much of the residual would be left in ``B x / θ``; 1 if all or more."""


class Krylov:
    """``basis`` holds the locked vectors, Q and the next block P; all are nearly orthonormal.

    B is deflated by the locked vectors: whatever a product has along them is thrown away. If it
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
        self._normal, self._algebra, self._rng = normal, normal.algebra, rng
        # Near rounding level the basis has to be as orthonormal as arithmetic allows.
        self._slack = 100.0 if tol >= 1e-11 else 4.0
        self._drift = min(MAX_DRIFT * tol, math.sqrt(eps(dtype))) * (drifts and tol >= 1e-11)
        self._probe: Array | None = None  # a mixture of Q's columns
        self.width, self.dtype = width, dtype
        self.basis = self._algebra.empty(normal.short, 0, dtype, "F")
        self.locked = np.empty(0)
        """The locked vectors' eigenvalues."""
        self.size = self.steps = 0
        self._H = np.zeros((0, 0), double(dtype))  # only the lower triangle is filled in
        self._block: Array | None = None
        self._coupled = 0  # the first column of Q that P is coupled to
        self._weights = np.empty(0)  # ‖T q‖² for each column: its product rounds in proportion
        self._reach = 0.0  # a guess at ‖B p‖ in the next block, from the last one

    @property
    def full(self) -> bool:
        return len(self.locked) + self.size + 2 * self.width > int(self.basis.shape[1])

    def reserve(self, columns: int) -> None:
        if columns > self.basis.shape[1]:
            used = len(self.locked) + self.size + self.width * (self._block is not None)
            basis = self._algebra.empty(self._normal.short, columns, self.dtype, "F")
            self._algebra.copy(self.basis[:, :used], basis[:, :used])
            self.basis, self._H = basis, np.pad(self._H, (0, columns - len(self._H)))

    def _append(self, W: Array, removed: Array | float = 0.0) -> tuple[Array, Array]:
        """Make ``W`` the next block. Returns its R, and its coefficients along the basis."""
        end = len(self.locked) + self.size
        basis = self.basis[:, :end] if end and not self._is_clear(W) else None
        whitener, R, along, _ = orthonormalise(
            self._algebra, W, self._rng, basis, removed, self._slack
        )
        self._block = self._algebra.combine(W, whitener, self._block)
        self._algebra.copy(self._block, self.basis[:, end : end + self.width])
        return R, along

    def _is_clear(self, W: Array) -> bool:
        """Whether ``W`` is orthogonal enough to Q as it is.

        Below √eps, the loss does not show in the Ritz values (Simon, 1984). He estimates it by a
        recurrence; here it is measured, on one block that is a random mixture of all.
        """
        algebra, size, width = self._algebra, self.size, self.width
        small = size < PROBED_BLOCKS * width or size * len(W) < WORTH_PROBING
        if small or len(self.locked) or not self._drift:
            return False
        new = self.basis[:, :size] if self._probe is None else self._block
        assert new is not None
        mixed = self._rng.standard_normal((new.shape[1], width)) / math.sqrt(width)
        self._probe = algebra.combine(new, mixed, self._probe, add=self._probe is not None)
        lean = np.linalg.norm(algebra.inner(self._probe, W), 2)
        return bool(lean**2 < self._drift**2 * np.linalg.eigvalsh(algebra.inner(W, W))[0])

    def step(self) -> None:
        """Move P into Q, at the price of one product with B."""
        if self._block is None:
            self._append(self._algebra.random(len(self.basis), self.width, self.dtype, self._rng))
        assert self._block is not None
        start, first, width = len(self.locked), self.size, self.width
        W = self._normal.normal(self._block)
        self.size = last = first + width
        # Nearly all of W lies along its neighbours. With that gone, one pass over the whole basis
        # removes the rest, where plain Gram-Schmidt would need two.
        near = self._algebra.project_out(W, self.basis[:, start + self._coupled : start + last])
        R, along = self._append(W, (abs(near) ** 2).sum(axis=0))
        # Coefficients along older columns are rounding error of the size of the largest value.
        # Leaving them out of H keeps that error from the small values.
        diagonal = near[-width:] + (along[-width:] if len(along) else 0)
        self._H[first:last, first:last] = (diagonal + diagonal.conj().T) / 2
        self._H[last : last + width, first:last] = R
        self._weights = np.append(self._weights, abs(diagonal.diagonal()))
        # The typical length, and a quarter more: on a dozen real spectra that never fell short.
        self._reach = 1.25 * math.hypot(np.linalg.norm(diagonal), np.linalg.norm(R)) / width**0.5
        self._coupled, self.steps = first, self.steps + 1

    def start(self, target: int) -> None:
        """Take the first step, and forget it again if the spectrum falls steeply.

        A random vector is partly along the largest value, so its product is rounded on that
        scale, and every Ritz vector takes a share of it. ``B P`` is graded, and does no such harm.
        """
        self.step()
        width, active = self.width, self.basis[:, len(self.locked) :]
        S, R = np.linalg.qr(self._H[: 2 * width, :width])  # B P, in terms of the two blocks
        top, bottom = abs(R[0, 0]), abs(R[-1, -1])
        # Where a power law through the first block would be at the target.
        power = math.log(max(target, 2)) / math.log(max(width, 2))
        if bottom < top and (bottom / top) ** power < STEEP * eps(self.dtype):
            self._block = self._algebra.combine(active[:, : 2 * width], S, self._block)
            self._algebra.copy(self._block, active[:, :width])
            self._forget()

    def ritz(self) -> Ritz:
        size = self.size
        H = self._H[:size, :size]
        values, S = self._algebra.team.lapack(lambda: np.linalg.eigh(H), 3 * size**3)
        values, S = values[::-1].clip(0), S[:, ::-1]
        coupling = self._H[size : size + self.width, self._coupled : size] @ S[self._coupled :]
        largest = max(values[0], *self.locked[:1], self._normal.cancelled**2)
        noise = eps(self.dtype) * np.sqrt(largest * (self._weights @ abs(S) ** 2))
        noise += 2 * eps(H.dtype) * values[0]
        gain = np.divide(self._reach, values, out=np.ones(size), where=values > self._reach)
        return Ritz(values, S, np.linalg.norm(coupling, axis=0), noise, gain)

    def leading(self, ritz: Ritz, count: int) -> tuple[Array, Array]:
        """The ``count`` largest eigenpairs among the locked ones and the Ritz pairs.

        ``B x / θ = x + P C s / θ`` needs no product, so it replaces x wherever it is better.
        """
        size, S = self.size, ritz.coefficients
        scale = np.divide(1, ritz.values, out=np.zeros(size), where=ritz.gain < 1)
        extra = self._H[size : size + self.width, self._coupled : size] @ S[self._coupled :] * scale
        return self._combine(ritz.values, np.vstack([S, extra]), count, None)

    def _combine(
        self, values: Array, coefficients: Array, count: int, out: Array | None
    ) -> tuple[Array, Array]:
        start = len(self.locked)
        values = np.append(self.locked, values)
        order = np.argsort(-values, kind="stable")[:count]
        S = np.zeros((start + len(coefficients), count), coefficients.dtype)
        is_locked = order < start
        S[order[is_locked], is_locked] = 1
        S[start:, ~is_locked] = coefficients[:, order[~is_locked] - start]
        return values[order], self._algebra.combine(self.basis[:, : len(S)], S, out)

    def shrink(self, ritz: Ritz, keep: int) -> None:
        """A thick restart (Wu and Simon, 2000): Q becomes its leading Ritz vectors, and P stays."""
        assert self._block is not None
        size, width, S = self.size, self.width, ritz.coefficients[:, :keep]
        active = self.basis[:, len(self.locked) :]
        self._algebra.combine(active[:, :size], S, active[:, :keep])
        self._algebra.copy(self._block, active[:, keep : keep + width])
        coupling = self._H[size : size + width, :size] @ S
        self._H.fill(0)
        self._H[:keep, :keep] = np.diag(ritz.values[:keep])
        self._H[keep : keep + width, :keep] = coupling
        self._probe = None
        self.size, self._coupled, self._weights = keep, 0, self._weights @ abs(S) ** 2

    def lock(self, ritz: Ritz, count: int) -> None:
        """Lock the ``count`` leading pairs, and start again from fresh random vectors."""
        self.locked = self._combine(ritz.values, ritz.coefficients, count, self.basis[:, :count])[0]
        self._forget()
        self._block = None

    def _forget(self) -> None:
        self._H.fill(0)
        self._probe = None
        self.size, self._coupled, self._weights = 0, 0, np.empty(0)
