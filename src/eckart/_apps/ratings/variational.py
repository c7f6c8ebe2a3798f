"""Fitting a `Predictor` to the observed ratings only, by variational Bayes.

Each user's and each item's vector has a Gaussian posterior, as in `complete`, and the two sides
are updated in turn. What differs is the prior. Who rated what says much about how they rated it,
so the prior's mean is a regression on the SVD of that pattern.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import sparse

from eckart._apps.ratings.predictor import Predictor, damped_biases, fit_biases, standardise
from eckart._apps.ratings.ranker import column_counts, damped_pattern, rough_svd
from eckart._apps.shared.gaussian import diagonals, in_chunks, layout, outer, packed, second_moments
from eckart._base.spans import cut
from eckart._base.threads import whole_team
from eckart._base.types import Array
from eckart._engine.operators.algebra import Algebra
from eckart._engine.operators.compressed import Compressed
from eckart._engine.operators.in_memory import SMALL

RANK = 20
# A short log supports fewer factors: one for each rating that a user or an item has on average, or
# one for every so many ratings if that is more.
LEAST_RANK = 5
RATINGS_PER_FACTOR = 2000
# Sweeps go on past the minimum only while the noise falls, since the priors slowly overfit.
MIN_SWEEPS = 15
SHORT_LOG = 10_000  # ratings, which need only half as many
MAX_SWEEPS = 60
SETTLED_GAIN = 0.005  # in the noise's precision, over one sweep
MIN_VARIANCE = 1e-4  # of the ratings' own; it keeps single precision out of trouble
BATCH_ROWS = 4096  # bounds the memory of the first outer products

# The prior.
FEATURE_RANK = 32  # components of the pattern of who rated what
RATINGS_PER_FEATURE = 500  # in a short log
FEATURE_ROW_DAMPING = 0.5
FEATURE_COLUMN_DAMPING = 0.25
OWN_VARIANCE_SHARE = 0.8  # the rest of each factor's prior variance is the mean of all
FIRST_INTERACTION_SPREAD = 0.3  # of a product of factors, in standard units
FIRST_BIAS_PRECISION = 5
FIRST_RIDGE = 20.0

# Trying a second start.
NOTHING_FOUND = 0.9  # a model has found nothing if it leaves this share of the biases' error
MIN_RATINGS_TO_TRY = 500
MIN_SUPPORT = 3  # ratings for each user and item
TRIAL_SHARE = 0.1  # of the ratings are held out


class _Start(NamedTuple):
    """How a fit begins."""

    noise_precision: float
    fixed_sweeps: int
    """For so many sweeps, neither the noise nor the priors' variances adapt."""


CAUTIOUS = _Start(noise_precision=1.5, fixed_sweeps=0)
BOLD = _Start(noise_precision=4.0, fixed_sweeps=4)


def fit_predictor(ratings: sparse.csr_array) -> Predictor:
    """Fit biases and factors to a matrix of users by items, in which NaN is unrated.

    A cautious start suits real ratings. But where each user has few, it can lose a strong pattern
    before finding it. So if it finds none, a bold start is tried on held-out ratings.
    """
    predictor, unexplained_share = _fit_from(CAUTIOUS, ratings)
    if unexplained_share < NOTHING_FOUND or ratings.nnz < MIN_RATINGS_TO_TRY or _is_thin(ratings):
        return predictor
    if _bold_start_finds_a_pattern(ratings):
        predictor, _ = _fit_from(BOLD, ratings)
    return predictor


def _is_thin(ratings: sparse.csr_array) -> bool:
    """Whether a log is so short and sparse that further effort would only fit its noise."""
    return bool(
        MIN_RATINGS_TO_TRY <= ratings.nnz < min(MIN_SUPPORT * sum(ratings.shape), SHORT_LOG)
    )


def _bold_start_finds_a_pattern(ratings: sparse.csr_array) -> bool:
    """Say whether a bold start clearly beats the biases on ratings that neither has seen."""
    held_out = np.random.default_rng(0).random(ratings.nnz) < TRIAL_SHARE
    training = ratings.copy()
    training.data[held_out] = np.nan
    if np.isnan(training.data).all():
        return False
    users = ratings.tocoo().row[held_out]
    items = ratings.indices[held_out]

    def squared_error(predictor: Predictor) -> float:
        errors = predictor.predict(users, items) - ratings.data[held_out]
        return float(np.nansum(errors**2))

    bold, _ = _fit_from(BOLD, training)
    return squared_error(bold) < NOTHING_FOUND * squared_error(fit_biases(training))


def _fit_from(start: _Start, ratings: sparse.csr_array) -> tuple[Predictor, float]:
    """Return the fitted model, and its noise as a share of the error that the biases leave."""
    R, scale = standardise(ratings)
    guess = _first_guess(R)
    with whole_team() as team:
        algebra = Algebra(team, compiled=math.prod(R.shape) > SMALL)  # as in the engine's calls
        variance = guess.factor_variance
        users = _Side(R, guess.users, algebra, factor_variance=variance, constant=0)
        items = _Side(R.T.tocsr(), guess.items, algebra, factor_variance=variance, constant=1)

        sum_of_squares = float(R.data @ R.data)
        precision = start.noise_precision
        min_sweeps = MIN_SWEEPS if R.nnz > SHORT_LOG else MIN_SWEEPS // 2
        for sweep in range(min_sweeps if _is_thin(R) else MAX_SWEEPS):
            team.progress.report("fitting the ratings", sweep / (sweep + 5))
            adapt = sweep >= start.fixed_sweeps
            users.update(items, precision, adapt=adapt)
            squared_error = sum_of_squares + items.update(users, precision, adapt=adapt)
            if not adapt:
                continue
            previous_precision = precision
            precision = 1 / max(squared_error / R.nnz, MIN_VARIANCE)
            is_settled = precision < previous_precision * (1 + SETTLED_GAIN)
            if is_settled and sweep + 1 >= min_sweeps:
                break

    predictor = Predictor(users.with_newcomer(), items.with_newcomer(), scale)
    noise_variance = 1 / precision
    return predictor, noise_variance / max(guess.residual_variance, MIN_VARIANCE)


class _Guess(NamedTuple):
    """Where the sweeps begin."""

    users: Array
    items: Array
    factor_variance: float
    residual_variance: float
    """The mean squared error of the biases alone."""


def _first_guess(R: sparse.csr_array) -> _Guess:
    """Start from damped biases, and from the singular vectors of what they leave."""
    user_biases, item_biases = damped_biases(R)
    residuals = R.data - np.repeat(user_biases.astype(np.float32), np.diff(R.indptr))
    residuals -= item_biases.astype(np.float32)[R.indices]
    supported = R.nnz // min(sum(R.shape), RATINGS_PER_FACTOR)
    rank = min(max(supported, LEAST_RANK), RANK)
    U, s, Vt = rough_svd(sparse.csr_array((residuals, R.indices, R.indptr), R.shape), rank)

    # The entries of a unit vector of length m have variance 1 / m. The users' factors are scaled
    # to the prior's variance, and the items' to half that spread.
    user_count, item_count = R.shape
    variance = FIRST_INTERACTION_SPREAD / math.sqrt(len(s))
    user_factors = U * math.sqrt(user_count * variance)
    item_factors = Vt.T * math.sqrt(item_count * variance / 4)
    return _Guess(
        users=np.column_stack([user_biases, user_factors]),
        items=np.column_stack([item_biases, item_factors]),
        factor_variance=variance,
        residual_variance=float(residuals @ residuals) / R.nnz,
    )


class _Side:
    """The posteriors of the users, or of the items. Each has a row of ``R``.

    A 1 is put into every vector at the place ``constant``. A rating is then the plain product of a
    user's (1, bias, factors) and an item's (bias, 1, factors).
    """

    def __init__(
        self,
        R: sparse.csr_array,
        means: Array,
        algebra: Algebra,
        *,
        factor_variance: float,
        constant: int,
    ) -> None:
        self._algebra = algebra
        self._constant = constant
        self._rating_counts = np.diff(R.indptr)
        self._ratings = Compressed(R.indptr, R.indices, R.data, R.shape[1], algebra)
        ones = np.ones(R.nnz, np.uint8)
        self._pattern = Compressed(R.indptr, R.indices, ones, R.shape[1], algebra)

        self._means = means.astype(np.float32)
        # E[z zᵀ] of each vector z with its 1, as a packed triangle.
        size = means.shape[1] + 1
        self._moments = np.empty((len(means), size * (size + 1) // 2), np.float32)
        for rows in cut(len(means), BATCH_ROWS):
            self._moments[rows] = packed(outer(self._with_constant(self._means[rows])))
        self._prior = _Prior(_features(R), self._means.shape, factor_variance)

    def update(self, other: _Side, noise_precision: float, *, adapt: bool) -> float:
        """Update every posterior given the other side's, and then the prior.

        Over one row's ratings r, with the other side's vectors w, the squared error of z is
        ``zᵀ Q z + Σ r²``. Here Q is ``Σ E[w wᵀ]``, less ``Σ r E[w]`` in the row and the column of
        z's 1. Returns the total of ``E[zᵀ Q z]`` under the new posteriors.
        """
        constant = self._constant
        places = layout(self._moments)
        linear = np.delete(places[constant], constant)
        diagonal = np.delete(places.diagonal(), constant)
        # An entry off the diagonal stands for two in the full matrix.
        multiplicities = np.bincount(places.ravel()).astype(np.float32)
        prior_precisions = self._prior.precisions.astype(np.float32)

        # The moments' array is the largest of a fit. So the old one is freed first, and the new
        # moments overwrite the sums that they come from.
        del self._moments
        summed_moments = self._pattern.gather(other._moments)
        weighted_means = self._ratings.gather(other._with_constant(other._means))
        weighted_means[:, constant] *= 2  # this entry is in the row and in the column
        self._moments = summed_moments

        def update_chunks(chunks: Iterator[slice]) -> float:
            error = 0.0
            for rows in chunks:
                Q = summed_moments[rows]
                Q[:, places[constant]] -= weighted_means[rows]
                forms = noise_precision * Q
                forms[:, diagonal] += prior_precisions
                forms[:, linear] -= prior_precisions * self._prior.means[rows]
                moments = second_moments(forms, constant, self._algebra.compiled)

                Q *= moments  # E[zᵀ Q z] is the sum of Q * E[z zᵀ]
                error += float((Q @ multiplicities).sum(dtype=float))
                self._moments[rows] = moments
                self._means[rows] = moments[:, linear]
            return error

        errors = in_chunks(self._algebra.team, len(self._means), places.size, update_chunks)
        mean_squares = diagonals(self._moments).mean(axis=0, dtype=float)
        self._prior.update(self._means, np.delete(mean_squares, constant), adapt=adapt)
        return sum(errors)

    def with_newcomer(self) -> Array:
        """Return the means, and a last row for an unknown one: like those with few ratings."""
        has_few = self._rating_counts <= np.quantile(self._rating_counts, 0.5)
        return np.vstack([self._means, self._means[has_few].mean(axis=0)])

    def _with_constant(self, vectors: Array) -> Array:
        return np.insert(vectors, self._constant, 1, axis=1)


class _Prior:
    """A Gaussian for each coordinate of one side's vectors. Its mean is linear in the features."""

    def __init__(self, features: Array, shape: tuple[int, ...], factor_variance: float) -> None:
        coordinate_count = shape[1]
        self.means: Array = np.zeros(shape, np.float32)
        self.precisions: Array = np.full(coordinate_count, 1 / factor_variance)
        self.precisions[0] = FIRST_BIAS_PRECISION
        self._features = features
        self._ridges: Array = np.full(coordinate_count, FIRST_RIDGE)
        # Along these axes, the regression is diagonal for every ridge.
        self._eigenvalues, self._axes = np.linalg.eigh(features.T @ features)

    def update(self, posterior_means: Array, mean_squares: Array, *, adapt: bool) -> None:
        """Regress each coordinate on the features by Bayesian ridge, and take one step of EM.

        ``mean_squares`` is each coordinate's E[z²], averaged over the rows. Without ``adapt``, the
        precisions stay as they are.
        """
        eigenvalues = self._eigenvalues[:, None].clip(min=0)
        weight_variances = 1 / (self._ridges + self.precisions * eigenvalues)
        correlations = self._axes.T @ (self._features.T @ posterior_means)
        weights = self._axes @ (weight_variances * self.precisions * correlations)
        self.means = (self._features @ weights).astype(np.float32)
        self._ridges = len(weights) / ((weights**2).sum(axis=0) + weight_variances.sum(axis=0))
        if not adapt:
            return

        # E[(z - m)²] = E[z²] + m (m - 2 E[z]), and the prior mean m is itself uncertain.
        cross_terms = (self.means * (self.means - 2 * posterior_means)).mean(axis=0, dtype=float)
        uncertainty = self._eigenvalues @ weight_variances / len(posterior_means)
        variances = mean_squares + cross_terms + uncertainty
        factor_variances = variances[1:]  # a view; the first is the bias's
        factor_variances += (1 - OWN_VARIANCE_SHARE) * (factor_variances.mean() - factor_variances)
        self.precisions = 1 / variances.clip(min=MIN_VARIANCE)


def _features(R: sparse.csr_array) -> Array:
    """Describe each row by a 1, how many ratings it has, and where in the matrix they are."""
    pattern = damped_pattern(
        R, column_counts(R), row_power=FEATURE_ROW_DAMPING, column_power=FEATURE_COLUMN_DAMPING
    )
    rank = min(max(R.nnz // RATINGS_PER_FEATURE, LEAST_RANK), FEATURE_RANK)
    scores = rough_svd(pattern, rank).scores.astype(float)
    log_counts = np.log(np.diff(R.indptr).clip(min=1))[:, None]
    return np.hstack([np.ones_like(log_counts), _normalise(log_counts), _normalise(scores)])


def _normalise(features: Array) -> Array:
    """Centre a group of features, and scale them together so that rows are of length 1 or so."""
    centred = features - features.mean(axis=0)
    typical_length = np.linalg.norm(centred) / math.sqrt(len(centred))
    return np.asarray(centred / (typical_length or 1))
