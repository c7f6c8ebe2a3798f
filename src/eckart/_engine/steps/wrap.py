"""Step 6: put checked factors into a result, in the user's units and where the matrix lives."""

from __future__ import annotations

import math
import time
from collections.abc import Callable

import numpy as np

from eckart._engine.operators.columns import too_large
from eckart._engine.operators.operator import Operator
from eckart._engine.solution import Info, Solution, labelling
from eckart._engine.solvers.problem import Factors, Problem
from eckart._engine.steps.check import Checked
from eckart._engine.steps.read import Input


def wrap[Result: Solution](
    kind: type[Result], matrix: Input, problem: Problem, checked: Checked
) -> Result:
    """Make a result of class ``kind``."""
    op = problem.op
    moments = op.moments
    factors = checked.factors
    tol = matrix.options.tol

    values = factors.s.astype(float)
    if values.size and float(values[0]) * moments.unit > float(np.finfo(op.dtype).max):
        raise too_large(op.dtype)
    # Relative to s, or where s is too small for that to mean anything, to the rounding level.
    sizes = np.maximum(values, checked.floor / max(tol, problem.rounding))
    relative_residuals = checked.residuals / np.where(sizes > 0, sizes, 1)

    U = op.deliver(factors.U)
    seconds = time.perf_counter() - matrix.started
    result = kind(
        U=U,
        s=(values * moments.unit).astype(factors.s.dtype),
        Vt=factors.V.conj().T,
        mean=moments.mean,
        scale=moments.scale,
        residuals=relative_residuals,
        info=Info(factors.method, op.passes, seconds, tol),
        _leftover=_frobenius_error(op, factors),
        _coupling=math.hypot(*checked.residuals.tolist()) * moments.unit,
        _mean_remainder=moments.mean_remainder,
        _spread=moments.spread,
        **labelling(matrix.named, matrix.shape[0]),
    )
    return result._beside(matrix.given)


def _frobenius_error(op: Operator, factors: Factors) -> float | Callable[[], float]:
    """The norm of what the factors leave out, or a function for it where that takes more passes."""
    unit = op.moments.unit
    if factors.leftover is not None:
        return math.sqrt(factors.leftover) * unit

    def measure() -> float:
        return math.sqrt(op.distance(factors.U, factors.s, factors.V)) * unit

    return measure
