"""A scikit-learn transformer that fills gaps from what it learnt of the training rows."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from eckart._apps.tables.filler import Filler, floors_of
from eckart._apps.tables.learning import learn
from eckart._base.public import public
from eckart._base.types import Array
from eckart._base.validation import require_count

FLOATS = [np.float64, np.float32]


@public
class Completer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Fills each row's gaps from its other cells, by the factor model of `complete`.

    The model comes from ``fit`` alone, and each row is filled on its own, so nothing leaks from
    test rows. Put it in a pipeline before `PCA`.

    Parameters
    ----------
    rank : int or "auto", default "auto"
        The most factors to use. By default, those that the observed cells support.

    Attributes
    ----------
    mean_, noise_ : ndarray of shape (n_features,)
        Each column's mean, and the standard deviation that the factors leave. A column that had no
        number in training is filled with 0.
    loadings_ : ndarray of shape (n_features, n_factors)
    floors_ : ndarray of shape (n_features,)
        What replaces a prediction of 0 or less, in a column that was never negative; else NaN.

    Examples
    --------
    >>> from sklearn.pipeline import make_pipeline
    >>> X = np.outer(np.arange(1.0, 21), [1, 2, 3])
    >>> eckart.Completer().fit(X).transform([[4, np.nan, 12]]).round(2)
    array([[ 4.,  8., 12.]])
    >>> X[0, 1] = np.nan
    >>> make_pipeline(eckart.Completer(), eckart.PCA(1)).fit_transform(X).shape
    (20, 1)
    """

    def __init__(self, rank: int | Literal["auto"] = "auto") -> None:
        self.rank = rank

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the model from the observed cells.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            With NaN for each gap.
        y : ignored

        Returns
        -------
        Completer
            This transformer.

        Examples
        --------
        >>> eckart.Completer().fit([[1, 2], [2, np.nan], [3, 6], [4, 8]]).n_features_in_
        2
        """
        rank = None if self.rank == "auto" else require_count(self.rank, "rank")
        A = validate_data(self, X, dtype=FLOATS, ensure_all_finite="allow-nan")
        A = np.where(np.isnan(A).all(axis=0), 0, A)
        filler = learn(A, np.isnan(A), rank).filler
        self.mean_ = filler.offset
        self.loadings_ = filler.loadings
        self.noise_ = filler.noise
        self.floors_ = floors_of(A)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Fill the gaps. Every other cell keeps its value.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)

        Returns
        -------
        ndarray of shape (n_samples, n_features)

        Examples
        --------
        >>> completer = eckart.Completer().fit([[1, 2], [2, 4], [3, 6], [4, 8]])
        >>> completer.transform([[np.nan, 5]]).round(2)
        array([[2.5, 5. ]])
        """
        check_is_fitted(self)
        A = validate_data(self, X, dtype=FLOATS, ensure_all_finite="allow-nan", reset=False)
        filler = Filler(self.mean_, self.loadings_, self.noise_, self.floors_)
        return filler.filled(A, np.isnan(A))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
