"""scikit-learn's PCA and TruncatedSVD, fitted by the engine.

They inherit the constructors, and the methods that read only public attributes.
"""

from __future__ import annotations

import math
from dataclasses import replace
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from sklearn import decomposition
from sklearn.utils.validation import check_is_fitted, validate_data

from eckart._apps.tables.minka import most_likely_rank
from eckart._base.devices import beside, to_host
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.types import Array, Spread, eps
from eckart._engine.covariance import right_factors
from eckart._engine.decomposition import Decomposition
from eckart._engine.operators.moments import Moments
from eckart._engine.options import Options
from eckart._engine.ranks import rank_above_noise
from eckart._engine.read import Input
from eckart._engine.saving import SavedModel
from eckart._engine.solvers.rank import Rule, WithinError
from eckart._engine.svd import decompose
from eckart._engine.update import fold_in
from eckart._io.inputs import is_elsewhere

DEFAULT_TOL = 1e-3
EXACT_SOLVERS = ("full", "arpack", "covariance_eigh")
LEAST_SKETCH = 100  # components that partial_fit carries while the rank is still open
CANCELS = 1e-2  # a variance below this share of its mean square is measured on the scores


class _Estimator:
    """What the two have in common.

    ``_sketch`` is the decomposition without U. After ``partial_fit`` it holds spare components.
    """

    _center: ClassVar[bool]
    _solver_option: ClassVar[str]
    _solvers: ClassVar[tuple[str, ...]]
    _rank_words: ClassVar[tuple[str, ...]]
    n_components: Any
    random_state: Any
    tol: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        """Fit to an array, sparse matrix or frame; or a file, memory map, Dask or torch array."""
        self._fit(self._checked(X, reset=True), keeps_left=False)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Fold in more rows. ``info_.error_bound`` says how far this can be from one ``fit``."""
        sketch: Decomposition | None = getattr(self, "_sketch", None)
        matrix = Input(self._checked(X, reset=sketch is None), Options())
        rows, columns = matrix.shape[0] + (sketch.shape[0] if sketch else 0), matrix.shape[1]
        options = self._options((rows, columns))
        least = 0 if isinstance(options.rank, int) else LEAST_SKETCH
        known = options.rank if not least else getattr(self, "n_components_", 0)
        most = min(rows, columns) if self.n_components in (None, "mle") else 2 * known + 10
        rank = min(max(most, least), rows, columns)
        if sketch is None:
            first = decompose(matrix.given, replace(options, rank=rank, rule=None))._without_left()
            dtype, sketch = first.Vt.dtype, first
        else:
            dtype, rank = self.components_.dtype, min(rank, sketch.rank + matrix.shape[0])
            # Rounding would add up over many small batches in single precision.
            sketch = replace(sketch, U=sketch.U.astype(float))
            sketch = fold_in(sketch, matrix, rank, keeps_left=False)._without_left()
        self._adopt(sketch, options, dtype)
        self._sketch = sketch
        return self

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` for ``eckart.load``. Unlike a pickle, it outlives library upgrades."""
        check_is_fitted(self)
        state = {name: value for name, value in vars(self).items() if name.endswith("_")}
        del state["info_"]
        names = state.pop("feature_names_in_", None)
        parameters = self.get_params()  # type: ignore[attr-defined]
        if not isinstance(parameters["random_state"], Integral):
            parameters["random_state"] = None
        facts = {
            "class": "PCA" if self._center else "TruncatedSVD",
            "parameters": {name: np.asarray(value).item() for name, value in parameters.items()},
            "attributes": list(state),
            "feature_names": None if names is None else list(names),
        }
        assert self._sketch._spread is not None
        spread = dict(zip(("spread_mean", "spread_distance"), self._sketch._spread, strict=True))
        self._sketch._save(path, SavedModel("estimator", state | spread, facts))

    def _checked(self, X: Any, reset: bool) -> Any:
        """The engine finds NaN in the course of its first pass, and converts tile by tile."""
        if is_elsewhere(X):
            X = Input(X, Options()).given
            return validate_data(self, X, reset=reset, skip_check_array=True)
        plain = type(X) is np.ndarray and X.ndim == 2 and X.size and X.dtype.kind in "fiu"
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=bool(plain),
            accept_sparse=("csr", "csc"),
            ensure_all_finite=False,
        )

    def _options(self, shape: tuple[int, int]) -> Options:
        solver = getattr(self, self._solver_option)
        if solver not in self._solvers:
            choices = ", ".join(map(repr, self._solvers))
            raise InputError(f"{self._solver_option}={solver!r} is not one of {choices}.")
        if not isinstance(self.tol, Real) or self.tol < 0:
            raise InputError(f"tol={self.tol!r} must be a number of 0 or more.")
        tol = 0.0 if solver in EXACT_SOLVERS else min(float(self.tol) or 1, DEFAULT_TOL)
        seed = self.random_state
        if isinstance(seed, np.random.RandomState):
            seed = seed.randint(2**31 - 1)
        options = Options(center=self._center, tol=tol, rng=seed, spread=True)
        wanted = self.n_components
        if isinstance(wanted, Real) and 0 < float(wanted) < 1:
            options.rule = self._enough_variance
        elif wanted == "auto":
            options.rank = "auto"
        else:
            options.rank = max(self._count(shape), 1)
        return options

    def _count(self, shape: tuple[int, int]) -> int:
        """How many components to find, where that does not depend on the values."""
        wanted, most = self.n_components, min(shape)
        if wanted is None:
            return most - (getattr(self, self._solver_option) == "arpack" and most > 1)
        if isinstance(wanted, str) and wanted in self._rank_words:
            if shape[0] < shape[1]:
                raise InputError("n_components='mle' needs as many rows as columns. Try 'auto'.")
            return most
        # scikit-learn's TruncatedSVD settles for fewer components when rows are few.
        lowest, highest = (0, most) if self._center else (1, shape[1])
        if not isinstance(wanted, Integral) or not lowest <= int(wanted) <= highest:
            raise InputError(
                f"n_components={wanted!r} is impossible with n_samples={shape[0]} and "
                f"n_features={shape[1]}. Give a whole number from {lowest} to {highest}, a share "
                f"of the variance below 1, or {' or '.join(map(repr, self._rank_words))}."
            )
        return min(int(wanted), most)

    def _enough_variance(self, moments: Moments) -> Rule:
        """What the factors leave out bounds the variance that they leave out, centred or not."""
        assert moments.spread is not None
        variance = (moments.spread.distance / moments.unit) ** 2
        share = (1 - float(self.n_components)) * (1 - 1e-6)
        return WithinError(share * variance / (moments.total or 1), 0.0)

    def _fit(self, X: Any, keeps_left: bool) -> Decomposition:
        options = self._options(X.shape)
        options.keeps_left = keeps_left or not self._center
        result = right_factors(X, options) or decompose(X, options)
        if not result.rank:  # a pipeline needs at least one column
            result = decompose(X, replace(options, rank=1, rule=None))
        self._sketch = result._without_left()
        self._adopt(result, options, self._sketch.Vt.dtype)
        return result

    def _adopt(self, result: Decomposition, options: Options, dtype: Any) -> None:
        assert result._spread is not None
        rows, (mean, distance) = result.shape[0], result._spread
        s, Vt = to_host(result.s).astype(float), to_host(result.Vt)
        lengths = s if self._center else _lengths_about_mean(result, s, Vt)
        shares = (lengths / (distance or 1)) ** 2
        k = self._kept(result, options, s, shares)
        self.n_components_, self.n_samples_seen_ = k, rows
        self.components_ = Vt[:k].astype(dtype, order="K", copy=k < len(Vt))
        self.singular_values_ = s[:k].astype(dtype)
        degrees = max(rows - self._center, 1)
        self.explained_variance_ = (lengths[:k] ** 2 / degrees).astype(dtype)
        self.explained_variance_ratio_ = shares[:k].astype(dtype)
        self.residuals_ = None if result.residuals is None else result.residuals[:k]
        self.info_ = result.info
        if self._center:
            rest, dimensions = math.hypot(result.frobenius_error, *s[k:]), min(result.shape) - k
            self.noise_variance_ = dtype.type(dimensions and rest**2 / degrees / dimensions)
            self.mean_, self.n_samples_ = mean.astype(dtype), rows

    def _kept(self, result: Decomposition, options: Options, s: Array, shares: Array) -> int:
        wanted, shape = self.n_components, result.shape
        if options.rule is not None:
            return min(int(np.searchsorted(shares.cumsum(), wanted, "right")) + 1, len(s))
        if wanted == "mle":
            return most_likely_rank(s, shape[0])
        if wanted == "auto":
            return max(rank_above_noise(result), 1)
        return min(self._count(shape), len(s))

    def _fit_scores(self, X: Any) -> Any:
        X = self._checked(X, reset=True)
        result, k = self._fit(X, keeps_left=True), self.n_components_
        U = result.U
        if type(U) is np.ndarray and U.flags.writeable and k == result.rank:
            return np.multiply(U, result.s, out=U)
        return result.scores[:, :k]

    def _scores(self, X: Any) -> Any:
        """From the public attributes, since programs edit them: to flip a sign, for instance."""
        sketch, mean = self._sketch, getattr(self, "mean_", None)
        same = mean is not None and np.array_equal(mean, sketch.mean)
        remainder = (
            sketch._mean_remainder if same else None if mean is None else np.zeros_like(mean)
        )
        s = np.empty(len(self.components_))
        return replace(
            sketch, s=s, Vt=self.components_, mean=mean, _mean_remainder=remainder, _columns=None
        ).project(X)


def _lengths_about_mean(result: Decomposition, s: Array, Vt: Array) -> Array:
    """Of each column of an uncentred decomposition's scores."""
    assert result._spread is not None
    along = math.sqrt(result.shape[0]) * (Vt @ result._spread.mean.astype(Vt.dtype))
    shares = (1 - (along / np.where(s > 0, s, np.inf)) ** 2).clip(0)
    for i in np.flatnonzero(shares < CANCELS) if result.U.shape[1] else ():
        shares[i] = np.asarray(to_host(result.U[:, i]), float).var() * result.shape[0]
    return np.asarray(s * np.sqrt(shares))


class PCA(_Estimator, decomposition.PCA):  # type: ignore[misc]
    """scikit-learn's ``PCA``, with a checked answer.

    ``n_components`` may also be ``"auto"``, and any solver takes sparse input. "full", "arpack"
    and "covariance_eigh" give full precision; otherwise each residual is at most 1e-3 of its
    singular value, or ``tol`` if that is smaller. ``residuals_`` and ``info_`` hold the evidence.
    """

    __module__ = "eckart"  # so that pickles survive a move of this file
    _center, _solver_option, _rank_words = True, "svd_solver", ("auto", "mle")
    _solvers = ("auto", "randomized", *EXACT_SOLVERS)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return each row's scores."""
        return self._whitened(self._fit_scores(X))

    def transform(self, X: Any) -> Any:
        """Each row's scores."""
        check_is_fitted(self, "components_")
        return self._whitened(self._scores(self._checked(X, reset=False)))

    def _whitened(self, scores: Any) -> Any:
        if not self.whiten:
            return scores
        spreads = np.sqrt(self.explained_variance_)
        # Dividing by a spread that is only rounding would blow that rounding up.
        real = spreads > 8 * eps(spreads.dtype) * spreads.max(initial=0)
        return scores / beside(np.where(real, spreads, np.inf), scores)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse, tags.array_api_support = True, False
        return tags


class TruncatedSVD(_Estimator, decomposition.TruncatedSVD):  # type: ignore[misc]
    """scikit-learn's ``TruncatedSVD``, with a checked answer.

    ``n_components`` may also be a share of the variance or ``"auto"``. "arpack" gives full
    precision; otherwise each residual is at most 1e-3 of its singular value, or ``tol`` if that is
    smaller. ``residuals_`` and ``info_`` hold the evidence.
    """

    __module__ = "eckart"
    _center, _solver_option, _rank_words = False, "algorithm", ("auto",)
    _solvers = ("randomized", "arpack")

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return each row's scores."""
        return self._fit_scores(X)

    def transform(self, X: Any) -> Any:
        """Each row's scores."""
        check_is_fitted(self, "components_")
        return self._scores(self._checked(X, reset=False))


def restore(sketch: Decomposition, saved: SavedModel) -> PCA | TruncatedSVD:
    arrays, facts = saved.arrays, saved.facts
    estimator: Any = {"PCA": PCA, "TruncatedSVD": TruncatedSVD}[facts["class"]]()
    known = estimator.get_params()
    estimator.set_params(**{k: v for k, v in facts["parameters"].items() if k in known})
    for name in facts["attributes"]:
        value = arrays.get(name)
        setattr(estimator, name, value if value is None or value.ndim else value.item())
    if facts["feature_names"] is not None:
        estimator.feature_names_in_ = np.array(facts["feature_names"], object)
    spread = Spread(arrays["spread_mean"], float(arrays["spread_distance"]))
    estimator._sketch, estimator.info_ = replace(sketch, _spread=spread), sketch.info
    return estimator  # type: ignore[no-any-return]
