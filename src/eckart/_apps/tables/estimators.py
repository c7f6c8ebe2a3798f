"""scikit-learn's PCA and TruncatedSVD, fitted by the engine.

They inherit the constructors, and the methods that read only public attributes.
"""

from typing import Any

import numpy as np
from sklearn import decomposition
from sklearn.utils.validation import check_is_fitted

from eckart._apps.tables.estimator_base import EstimatorBase
from eckart._apps.tables.estimator_options import EXACT_SOLVERS, Family
from eckart._base.devices import beside, to_host
from eckart._base.public import public
from eckart._base.types import eps
from eckart._engine.decomposition import Decomposition
from eckart._engine.saving import SavedModel


@public
class PCA(EstimatorBase, decomposition.PCA):  # type: ignore[misc]
    """scikit-learn's ``PCA``, with a checked answer. Every solver takes sparse input.

    Parameters
    ----------
    n_components : int, float, "auto" or "mle", optional
        How many components to keep; or the share of the variance; or ``"auto"`` for those above
        the noise; or ``"mle"`` for Minka's choice. By default all.
    copy : bool, default True
        Has no effect: the input is never modified.
    whiten : bool, default False
        Give the scores unit variance.
    svd_solver : {"auto", "randomized", "full", "arpack", "covariance_eigh"}, default "auto"
        Sets only the accuracy. The last three give full precision. With the first two, each
        residual is at most 1e-3 of its singular value.
    tol : float, default 0.0
        A smaller bound on the residuals, if it is not 0.
    iterated_power, n_oversamples, power_iteration_normalizer
        Have no effect: there is nothing to tune.
    random_state : int or numpy.random.RandomState, optional
        For the starting vectors. Results repeat without it too.

    Attributes
    ----------
    components_, singular_values_, explained_variance_, explained_variance_ratio_ : ndarray
        As in scikit-learn, like ``mean_``, ``noise_variance_`` and ``n_components_``.
    residuals_ : ndarray or None
        Each component's measured relative residual. None after several ``partial_fit``.
    info_ : Info
        How the components were computed.

    Examples
    --------
    >>> X = [[0, 0], [1, 1], [2, 2], [3, 4]]
    >>> eckart.PCA(1).fit(X).explained_variance_ratio_.round(3)
    array([0.992])
    """

    _family = Family(
        name="PCA",
        center=True,
        solver_parameter="svd_solver",
        solvers=("auto", "randomized", *EXACT_SOLVERS),
        rank_words=("auto", "mle"),
    )

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return each row's scores.

        Parameters
        ----------
        X : matrix or path
            Anything that `fit` takes.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        array of shape (len(X), n_components_)

        Examples
        --------
        >>> eckart.PCA(1).fit_transform([[0, 0], [6, 8]]).round(6)
        array([[-5.],
               [ 5.]])
        """
        return self._whitened(self._fit_and_score(X))

    def transform(self, X: Any) -> Any:
        """Return each row's scores.

        Parameters
        ----------
        X : matrix or path
            Rows with the columns that were fitted.

        Returns
        -------
        array of shape (len(X), n_components_)

        Examples
        --------
        >>> eckart.PCA(1).fit([[0, 0], [6, 8]]).transform([[9, 12]]).round(6)
        array([[10.]])
        """
        check_is_fitted(self, "components_")
        return self._whitened(self._score(X))

    def score_samples(self, X: Any) -> Any:
        """Return each row's log-likelihood under probabilistic PCA. ``score`` is their mean.

        Parameters
        ----------
        X : matrix
            Rows with the columns that were fitted. They may be on a GPU.

        Returns
        -------
        ndarray of shape (len(X),)

        Examples
        --------
        >>> pca = eckart.PCA(1).fit([[-2, 0], [2, 0], [0, 1], [0, -1]])
        >>> pca.score_samples([[0, 0], [0, 2]]).round(2)
        array([-2.13, -5.13])
        """
        return super().score_samples(to_host(X))

    def _whitened(self, scores: Any) -> Any:
        if not self.whiten:
            return scores
        deviations = np.sqrt(self.explained_variance_)
        # Dividing by a deviation that is only rounding would blow that rounding up.
        is_real = deviations > 8 * eps(deviations.dtype) * deviations.max(initial=0)
        return scores / beside(np.where(is_real, deviations, np.inf), scores)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.array_api_support = False
        return tags


@public
class TruncatedSVD(EstimatorBase, decomposition.TruncatedSVD):  # type: ignore[misc]
    """scikit-learn's ``TruncatedSVD``, with a checked answer.

    Parameters
    ----------
    n_components : int, float or "auto", default 2
        How many components to keep; or the share of the variance; or ``"auto"`` for those above
        the noise.
    algorithm : {"randomized", "arpack"}, default "randomized"
        Sets only the accuracy. "arpack" gives full precision. With "randomized", each residual is
        at most 1e-3 of its singular value.
    n_iter, n_oversamples, power_iteration_normalizer
        Have no effect: there is nothing to tune.
    random_state : int or numpy.random.RandomState, optional
        For the starting vectors. Results repeat without it too.
    tol : float, default 0.0
        A smaller bound on the residuals, if it is not 0.

    Attributes
    ----------
    components_, singular_values_, explained_variance_, explained_variance_ratio_ : ndarray
        As in scikit-learn.
    n_components_ : int
        How many components were kept.
    residuals_ : ndarray or None
        Each component's measured relative residual. None after several ``partial_fit``.
    info_ : Info
        How the components were computed.

    Examples
    --------
    >>> eckart.TruncatedSVD(2).fit(np.diag([4, 2, 1])).singular_values_
    array([4., 2.])
    """

    _family = Family(
        name="TruncatedSVD",
        center=False,
        solver_parameter="algorithm",
        solvers=("randomized", "arpack"),
        rank_words=("auto",),
    )

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit, and return each row's scores.

        Parameters
        ----------
        X : matrix or path
            Anything that `fit` takes.
        y : ignored
            Accepted for pipelines.

        Returns
        -------
        array of shape (len(X), n_components_)

        Examples
        --------
        >>> eckart.TruncatedSVD(1).fit_transform([[3, 4], [6, 8]]).round(6)
        array([[ 5.],
               [10.]])
        """
        return self._fit_and_score(X)

    def transform(self, X: Any) -> Any:
        """Return each row's scores.

        Parameters
        ----------
        X : matrix or path
            Rows with the columns that were fitted.

        Returns
        -------
        array of shape (len(X), n_components_)

        Examples
        --------
        >>> eckart.TruncatedSVD(1).fit([[3, 4], [6, 8]]).transform([[9, 12]]).round(6)
        array([[15.]])
        """
        check_is_fitted(self, "components_")
        return self._score(X)


def restore(sketch: Decomposition, saved: SavedModel) -> PCA | TruncatedSVD:
    """Rebuild the estimator that ``save`` wrote."""
    classes: dict[str, type[PCA | TruncatedSVD]] = {"PCA": PCA, "TruncatedSVD": TruncatedSVD}
    estimator = classes[saved.facts["class"]]()
    estimator._restore(sketch, saved)
    return estimator
