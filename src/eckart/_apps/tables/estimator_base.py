"""Fitting, scoring and saving: what PCA and TruncatedSVD have in common."""

import math
from collections.abc import Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, validate_data

from eckart._apps.tables.estimator_options import Family, fixed_count, options_for
from eckart._apps.tables.minka import most_likely_rank
from eckart._base.devices import to_host
from eckart._base.errors import InputError
from eckart._base.files import PathLike
from eckart._base.origins import Origins, origins_of
from eckart._base.types import Array, DType, Spread
from eckart._engine.decomposition import ConvergenceError, Decomposition
from eckart._engine.operators.in_memory import SMALL
from eckart._engine.options import Options
from eckart._engine.ranks import rank_above_noise
from eckart._engine.saving import SavedModel
from eckart._engine.steps.read import Input
from eckart._engine.svd import decompose
from eckart._engine.update import fold_in, with_spare_components
from eckart._io.frames import is_frame
from eckart._io.inputs import is_elsewhere, open_input, with_names
from eckart._io.matching import in_column_order, only_count
from eckart._io.named import Named

LEAST_SKETCH = 100  # components that partial_fit carries while the rank is still open
CANCELS = 1e-2  # a variance below this share of its mean square is measured on the scores
NARROW = 128  # with more columns than this, single precision is quicker than the Gram operator


class EstimatorBase:
    """``_sketch`` is the decomposition without U. After ``partial_fit`` it has spare components."""

    _family: ClassVar[Family]
    _sketch: Decomposition
    _origins: Sequence[str] = ()
    n_components: Any

    def fit(self, X: Any, y: Any = None) -> Self:
        """Find the components of ``X``.

        Parameters
        ----------
        X : matrix or path
            An array, sparse matrix or frame; or a file, a memory map, or a Dask, HDF5, Zarr, torch
            or CuPy array, which is not gathered.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        self

        Examples
        --------
        >>> eckart.PCA(1).fit([[0, 0], [6, 8]]).components_.round(6)
        array([[0.6, 0.8]])
        """
        self._fit(self._validated(X, reset=True), needs_scores=False)
        self._origins = origins_of(X)
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Fold in more rows. ``info_.error_bound`` says how far this can be from one `fit`.

        Parameters
        ----------
        X : matrix or path
            A batch of any size. The first needs at least ``n_components`` rows.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        self

        Examples
        --------
        >>> eckart.PCA(1).partial_fit([[0, 0], [3, 4]]).partial_fit([[6, 8]]).mean_
        array([3., 4.])
        """
        is_first = not hasattr(self, "_sketch")
        batch = Input(self._validated(X, reset=is_first), Options())
        earlier_rows = 0 if is_first else self._sketch.shape[0]
        shape = (earlier_rows + batch.shape[0], batch.shape[1])
        options = options_for(self, shape)
        rank = self._sketch_rank(options, shape)
        if is_first:
            sketch = decompose(batch.named, replace(options, rank=rank, rule=None))
            dtype = sketch._dtype
        else:
            dtype = self.components_.dtype
            rank = min(rank, self._sketch.rank + batch.shape[0])
            # Rounding would add up over many small batches in single precision.
            in_double = replace(self._sketch, U=self._sketch.U.astype(float))
            sketch = fold_in(in_double, batch, rank, keeps_left=False)
        sketch = sketch._without_left()
        self._set_attributes(sketch, options, dtype)
        self._sketch = sketch
        self._origins = Origins([*self._origins, *origins_of(X)])
        return self

    def inverse_transform(self, X: Any) -> Any:
        """Turn scores back into rows, in the original units.

        Parameters
        ----------
        X : matrix
            Scores, as `transform` gives them. They may be on a GPU.

        Returns
        -------
        ndarray of shape (len(X), n_features_in_)

        Examples
        --------
        >>> eckart.PCA(1).fit([[0, 0], [6, 8]]).inverse_transform([[10]]).round(6)
        array([[ 9., 12.]])
        """
        return super().inverse_transform(to_host(X))  # type: ignore[misc]

    def save(self, path: PathLike) -> None:
        """Write an ``.npz`` for `load`. Unlike a pickle, it outlives library upgrades.

        Parameters
        ----------
        path : str or path
            The file. It appears whole or not at all.

        Examples
        --------
        >>> eckart.PCA(1).fit([[0, 0], [6, 8]]).save("pca.npz")
        >>> eckart.load("pca.npz")
        PCA(n_components=1)
        """
        check_is_fitted(self)
        attributes = {name: value for name, value in vars(self).items() if name.endswith("_")}
        del attributes["info_"]  # the sketch has it
        feature_names = attributes.pop("feature_names_in_", None)
        parameters = self.get_params()  # type: ignore[attr-defined]
        if not isinstance(parameters["random_state"], Integral):
            parameters["random_state"] = None
        facts = {
            "class": self._family.name,
            "parameters": {name: np.asarray(value).item() for name, value in parameters.items()},
            "attributes": list(attributes),
            "feature_names": None if feature_names is None else list(feature_names),
        }
        spread = _spread_of(self._sketch)
        arrays = attributes | {"spread_mean": spread.mean, "spread_distance": spread.distance}
        self._sketch._save(path, SavedModel("estimator", arrays, facts, self._origins))

    def _restore(self, sketch: Decomposition, saved: SavedModel) -> None:
        """Take on what `save` wrote. Parameters that scikit-learn has since dropped are ignored."""
        known = self.get_params()  # type: ignore[attr-defined]
        for name, value in saved.facts["parameters"].items():
            if name in known:
                setattr(self, name, value)
        for name in saved.facts["attributes"]:
            array = saved.arrays.get(name)
            is_scalar = array is not None and array.ndim == 0
            setattr(self, name, saved.arrays[name].item() if is_scalar else array)
        if saved.facts["feature_names"] is not None:
            self.feature_names_in_ = np.array(saved.facts["feature_names"], object)
        spread = Spread(saved.arrays["spread_mean"], float(saved.arrays["spread_distance"]))
        self._sketch = replace(sketch, _spread=spread)
        self.info_ = sketch.info

    def _validated(self, X: Any, reset: bool) -> Any:
        """Run scikit-learn's checks, but none that reads the entries.

        The engine finds NaN in the course of its first pass, and converts types tile by tile.
        """
        if is_elsewhere(X):
            return self._opened(X, reset)
        is_plain = type(X) is np.ndarray and X.ndim == 2 and X.size > 0 and X.dtype.kind in "fiu"
        if is_plain and not hasattr(self, "feature_names_in_"):
            # With no names to compare, all that is left of those checks is the number of columns.
            if reset:
                self.n_features_in_ = X.shape[1]
            if X.shape[1] == self.n_features_in_:
                return X
        return validate_data(
            self,
            X,
            reset=reset,
            skip_check_array=is_plain,
            accept_sparse=("csr", "csc"),
            ensure_all_finite=False,
        )

    def _opened(self, X: Any, reset: bool) -> Named:
        """Open a matrix that is elsewhere. Its columns are matched by name, if it has names."""
        fitted_names = None if reset else getattr(self, "feature_names_in_", None)
        columns = None if fitted_names is None else list(fitted_names)
        if not is_frame(X):
            X = with_names(X)
        named = open_input(in_column_order(X, columns), None)
        width = named.shape[1]
        if reset:
            self.n_features_in_ = width
            vars(self).pop("feature_names_in_", None)
            if named.column_names is not None and not only_count(named.column_names):
                self.feature_names_in_ = np.array(named.column_names, object)
        elif width != self.n_features_in_:
            raise InputError(
                f"X has {width} features, but {self._family.name} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return named

    @property
    def notes_(self) -> list[str]:
        """A sentence for each decision that was taken in reading the files that were fitted."""
        return self._sketch.notes

    def _sketch_rank(self, options: Options, shape: tuple[int, int]) -> int:
        """How many components `partial_fit` carries from batch to batch."""
        if self.n_components in (None, "mle"):
            return min(shape)
        fixed_rank = options.fixed_rank(shape)
        if fixed_rank is not None:
            return min(with_spare_components(fixed_rank), *shape)
        last_rank = getattr(self, "n_components_", 0)
        return min(max(with_spare_components(last_rank), LEAST_SKETCH), *shape)

    def _fit(self, X: Any, needs_scores: bool) -> Decomposition:
        options = options_for(self, X.shape)
        # Without centring, a component's variance may have to be measured on its scores.
        options.keeps_left = needs_scores or not self._family.center
        result = _decompose(X, options)
        if result.rank == 0:  # a pipeline needs at least one column
            result = decompose(X, replace(options, rank=1, rule=None))
        self._sketch = result._without_left()
        self._set_attributes(result, options, result._dtype)
        return result

    def _set_attributes(self, result: Decomposition, options: Options, dtype: DType) -> None:
        """Set scikit-learn's fitted attributes from a result, which may have spare components."""
        center = self._family.center
        rows = result.shape[0]
        spread = _spread_of(result)
        s = to_host(result.s).astype(float)
        Vt = to_host(result.Vt)
        lengths = s if center else _lengths_about_mean(result, s, Vt)
        shares = (lengths / (spread.distance or 1)) ** 2
        count = self._kept_count(result, options, s, shares)
        freedom = max(rows - 1, 1) if center else rows

        self.n_components_ = count
        self.n_samples_seen_ = rows
        self.components_: Array = Vt[:count].astype(dtype, order="K", copy=count < len(Vt))
        self.singular_values_ = s[:count].astype(dtype)
        self.explained_variance_ = (lengths[:count] ** 2 / freedom).astype(dtype)
        self.explained_variance_ratio_ = shares[:count].astype(dtype)
        self.residuals_ = None if result.residuals is None else result.residuals[:count]
        self.info_ = result.info
        if center:
            left_out = math.hypot(result.frobenius_error, *s[count:])
            dimensions = min(result.shape) - count
            noise_variance = left_out**2 / freedom / dimensions if dimensions else 0
            self.noise_variance_ = dtype.type(noise_variance)
            self.mean_ = spread.mean.astype(dtype)
            self.n_samples_ = rows

    def _kept_count(self, result: Decomposition, options: Options, s: Array, shares: Array) -> int:
        wanted = self.n_components
        if options.rule is not None:
            within_share = int(np.searchsorted(shares.cumsum(), wanted, "right"))
            return min(within_share + 1, len(s))
        if wanted == "mle":
            return most_likely_rank(s, result.shape[0])
        if wanted == "auto":
            return max(rank_above_noise(result), 1)
        return min(fixed_count(self, result.shape), len(s))

    def _fit_and_score(self, X: Any) -> Any:
        result = self._fit(self._validated(X, reset=True), needs_scores=True)
        self._origins = origins_of(X)
        U = result.U
        if type(U) is np.ndarray and U.flags.writeable and self.n_components_ == result.rank:
            return np.multiply(U, result.s, out=U)  # nobody else holds U
        return result.scores[:, : self.n_components_]

    def _score(self, X: Any) -> Any:
        """Project with the public attributes, since programs edit them: to flip a sign, say."""
        X = self._validated(X, reset=False)
        mean = getattr(self, "mean_", None)
        remainder = self._sketch._mean_remainder
        if mean is not None and not np.array_equal(mean, self._sketch.mean):
            remainder = np.zeros_like(mean)
        edited = replace(
            self._sketch,
            s=np.empty(len(self.components_)),  # only its length is used
            Vt=self.components_,
            mean=mean,
            _mean_remainder=remainder,
            _columns=None,
        )
        return edited.project(X)


def _decompose(X: Any, options: Options) -> Decomposition:
    """Try the Gram operator where it is the quickest, since no orthonormal U is needed."""
    if type(X) is np.ndarray and len(X) >= 2 * X.shape[1]:
        is_narrow = X.shape[1] <= NARROW
        if X.size <= SMALL or (is_narrow and not options.keeps_left):
            options.through_gram = True
            try:
                return decompose(X, options)
            except ConvergenceError:  # a wanted value was lost in the rounding of the squares
                options.through_gram = False
    return decompose(X, options)


def _spread_of(result: Decomposition) -> Spread:
    assert result._spread is not None  # estimators always ask for it
    return result._spread


def _lengths_about_mean(result: Decomposition, s: Array, Vt: Array) -> Array:
    """The length of each column of an uncentred result's scores, once its mean is taken off."""
    rows = result.shape[0]
    mean = _spread_of(result).mean.astype(Vt.dtype)
    along_mean = math.sqrt(rows) * (Vt @ mean)
    cosines = along_mean / np.where(s > 0, s, np.inf)
    shares = (1 - cosines**2).clip(0)
    has_left_vectors = result.U.shape[1] > 0
    if has_left_vectors:
        for i in np.flatnonzero(shares < CANCELS):
            shares[i] = np.asarray(to_host(result.U[:, i]), float).var() * rows
    return np.asarray(s * np.sqrt(shares))
