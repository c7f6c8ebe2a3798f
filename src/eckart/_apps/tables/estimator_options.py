"""From an estimator's scikit-learn parameters to the engine's options."""

from functools import partial
from numbers import Integral, Real
from typing import Any, NamedTuple

import numpy as np

from eckart._base.errors import InputError
from eckart._engine.operators.moments import Moments
from eckart._engine.options import Options
from eckart._engine.solvers.rank import Rule, WithinError

DEFAULT_TOL = 1e-3
EXACT_SOLVERS = ("full", "arpack", "covariance_eigh")


class Family(NamedTuple):
    """What differs between PCA and TruncatedSVD."""

    name: str
    center: bool
    solver_parameter: str
    solvers: tuple[str, ...]
    rank_words: tuple[str, ...]
    """The texts that ``n_components`` may be."""


def options_for(estimator: Any, shape: tuple[int, int]) -> Options:
    """Check the estimator's parameters, and translate them for a matrix of this shape."""
    seed = estimator.random_state
    if isinstance(seed, np.random.RandomState):
        seed = seed.randint(2**31 - 1)
    center = estimator._family.center
    options = Options(center=center, tol=_tolerance(estimator), rng=seed, spread=True)
    wanted = estimator.n_components
    if isinstance(wanted, Real) and 0 < float(wanted) < 1:
        options.rule = partial(_enough_variance, float(wanted))
    elif wanted == "auto":
        options.rank = "auto"
    else:
        options.rank = max(fixed_count(estimator, shape), 1)
    return options


def fixed_count(estimator: Any, shape: tuple[int, int]) -> int:
    """How many components to find, where that does not depend on the values."""
    family: Family = estimator._family
    wanted = estimator.n_components
    rows, columns = shape
    most = min(shape)
    if wanted is None:
        # scikit-learn's "arpack" cannot find them all, and programs may count on the shape.
        uses_arpack = getattr(estimator, family.solver_parameter) == "arpack"
        return max(most - 1, 1) if uses_arpack else most
    if isinstance(wanted, str) and wanted in family.rank_words:
        if rows < columns:
            raise InputError("n_components='mle' needs as many rows as columns. Try 'auto'.")
        return most
    # scikit-learn's TruncatedSVD settles for fewer components when rows are few.
    allowed = range(most + 1) if family.center else range(1, columns + 1)
    if not isinstance(wanted, Integral) or int(wanted) not in allowed:
        raise InputError(
            f"n_components={wanted!r} is impossible with n_samples={rows} and "
            f"n_features={columns}. Give a whole number from {allowed[0]} to {allowed[-1]}, a "
            f"share of the variance below 1, or {' or '.join(map(repr, family.rank_words))}."
        )
    return min(int(wanted), most)


def _tolerance(estimator: Any) -> float:
    """The solver's name sets only the accuracy. scikit-learn's ``tol=0`` means its default."""
    family: Family = estimator._family
    solver = getattr(estimator, family.solver_parameter)
    if solver not in family.solvers:
        choices = ", ".join(map(repr, family.solvers))
        raise InputError(f"{family.solver_parameter}={solver!r} is not one of {choices}.")
    tol = estimator.tol
    if not isinstance(tol, Real) or tol < 0:
        raise InputError(f"tol={tol!r} must be a number of 0 or more.")
    if solver in EXACT_SOLVERS:
        return 0.0
    return min(float(tol) or DEFAULT_TOL, DEFAULT_TOL)


def _enough_variance(share: float, moments: Moments) -> Rule:
    """The rule that keeps more than this share of the variance.

    What the factors leave out bounds the variance that they leave out, centred or not.
    """
    assert moments.spread is not None
    variance = (moments.spread.distance / moments.unit) ** 2
    left_out = (1 - share) * (1 - 1e-6)  # a tie does not count, as in scikit-learn
    return WithinError(share=left_out * variance / (moments.total or 1), slack=0.0)
