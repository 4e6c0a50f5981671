"""A diner's taste as a Gaussian process over dishes, with a collaborative prior.

A dish's liking is on the probit scale: above zero, it is more likely liked than not. The covariance
of two dishes is a content kernel on their photo and text vectors plus the dot product of their
collaborative factors. Every answer is a Gaussian measurement of a liking, so the posterior takes
one linear solve.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import compress
from math import e
from typing import NamedTuple, Self

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.collaborative.model import PROBIT_TO_LOGIT, CollaborativeModel
from palate.common.arrays import Floats, Keys, Mask, Rows, find_indices
from palate.preference.engine import PreferenceSignals
from palate.preference.measurements import Measurements, build_measurements

# Prior variances of the content term (photo and text) and of the per-dish residual.
_CONTENT_VARIANCE, _DISH_VARIANCE = 1.0, 0.3
# The prior variance of a diner's tendency to pick dishes in the quiz, regardless of taste.
QUIZ_BIAS_VARIANCE = 1.0
# The content covariance is `_KERNEL_SCALE * (exp(cosine) - 1)`. It is convex in the cosine, so a
# diner can like two kinds of dish without liking the dishes between them.
_KERNEL_SCALE = _CONTENT_VARIANCE / (e - 1)
# The standard deviation of a diner's weight on the collaborative prior. The mean is 1.
_PRIOR_WEIGHT_STD = 0.5
_MEAN_SAMPLE_SIZE = 1024


class KernelInputs(NamedTuple):
    """The content vectors, prior means and collaborative factors of a set of dishes."""

    vectors: Floats
    # Without a collaborative model, `means` is zero and `factors` has no columns.
    means: Floats
    factors: Floats

    def select(self, indices: Rows) -> Self:
        """Return the inputs of the dishes at `indices`."""
        return type(self)(*(part[indices] for part in self))

    def compute_covariance(self, other: "KernelInputs") -> Floats:
        """Return the prior covariance between these dishes (rows) and `other` (columns)."""
        covariance: Floats = self.vectors @ other.vectors.T
        np.exp(covariance, out=covariance)
        covariance -= 1
        covariance *= _KERNEL_SCALE
        if self.factors.size:
            covariance += self.factors @ other.factors.T
        return covariance


class PredictiveDistribution(NamedTuple):
    """The joint Gaussian distribution of a diner's quiz responses to unseen dishes."""

    rows: Rows
    kernel_inputs: KernelInputs
    means: Floats
    # One row per dish. The dot product of two rows is the covariance that the measurements explain.
    explained_factors: Floats

    def select(self, indices: Rows) -> Self:
        """Return the marginal distribution of the dishes at `indices`."""
        inputs = self.kernel_inputs.select(indices)
        return type(self)(
            self.rows[indices], inputs, self.means[indices], self.explained_factors[indices]
        )

    def compute_covariance(self, other: "PredictiveDistribution") -> Floats:
        """Return the posterior covariance between these dishes (rows) and `other` (columns)."""
        covariance: Floats = (
            self.kernel_inputs.compute_covariance(other.kernel_inputs)
            - self.explained_factors @ other.explained_factors.T
        )
        covariance += QUIZ_BIAS_VARIANCE
        return covariance

    @property
    def variances(self) -> Floats:
        """The posterior variance of each dish."""
        prior = (
            _CONTENT_VARIANCE
            + QUIZ_BIAS_VARIANCE
            + _compute_squared_norms(self.kernel_inputs.factors)
        )
        return prior - _compute_squared_norms(self.explained_factors)


class CollaborativePrior:
    """The collaborative model's mean liking for a new diner, and the factors of variation."""

    def __init__(self, collaborative_model: CollaborativeModel, dishes: DishTable) -> None:
        extended_model, self.rows = collaborative_model.extend_to_dishes(dishes)
        self.head, self.keys = extended_model.heads["liking"], extended_model.keys
        self.mean_liking = self.head.dishes[:_MEAN_SAMPLE_SIZE, 0].mean()

    def compute_means_and_factors(
        self, rows: Rows, contexts: Sequence[Mapping[str, str]]
    ) -> tuple[Floats, Floats]:
        """Return the prior means and factors for `rows` of `self.keys`.

        The last factor models the diner's weight on the prior mean.
        """
        means, factors = self.head.compute_prior(rows, contexts)
        return means, np.column_stack([factors, _PRIOR_WEIGHT_STD * (means - self.mean_liking)])

    def predict_likings(self, user_factors: Floats, context: Mapping[str, str]) -> Floats:
        """Return the liking of every dish for a diner with `user_factors`."""
        prior_weight = 1 + _PRIOR_WEIGHT_STD * user_factors[-1]
        scores = self.head.score_with_user_factors(user_factors[:-1], context, prior_weight)
        likings: Floats = scores[self.rows] + (1 - prior_weight) * self.mean_liking
        return likings


class TastePosterior:
    """The posterior over one diner's liking of every dish."""

    def __init__(self, dishes: DishTable, signals: PreferenceSignals) -> None:
        """Condition the prior on the diner's measurements, in time cubic in their count.

        Args:
            dishes: The table that supplies the content vectors, and that the `rows` arguments of
                the methods index.
            signals: The quiz answers, feedback and liked photos to condition on, and the
                collaborative model and meal context that define the prior. Without a liking head,
                the prior mean is zero.
        """
        self._dishes, self._context, collaborative_model = (
            dishes,
            signals.context,
            signals.collaborative_model,
        )
        self._prior = prior = (
            CollaborativePrior(collaborative_model, dishes)
            if collaborative_model and "liking" in collaborative_model.heads
            else None
        )
        measurements = build_measurements(
            signals, self._get_known_mask, prior.head if prior else None
        )
        self._rows, self._is_in_table = dishes.find_rows(measurements.keys)
        self._measured_inputs = self._build_measured_inputs(
            measurements, signals.liked_photo_vectors
        )
        self._quiz_bias_covariance = np.float32(QUIZ_BIAS_VARIANCE) * measurements.in_quiz
        self._covariance = measurements.noise + self._measured_inputs.compute_covariance(
            self._measured_inputs
        )
        self._covariance += np.outer(self._quiz_bias_covariance, measurements.in_quiz)
        self._covariance += _DISH_VARIANCE * _build_equality_matrix(measurements.keys)
        residuals = measurements.targets - self._measured_inputs.means
        self._weights = np.linalg.solve(self._covariance, residuals).astype(np.float32)
        self._quiz_bias = self._quiz_bias_covariance @ self._weights

    def predict_likings(self, rows: Rows) -> Floats:
        """Return the exact posterior mean liking of the dishes at `rows`, on the probit scale."""
        inputs = self.get_kernel_inputs(rows)
        likings = (
            inputs.means
            + inputs.compute_covariance(self._measured_inputs) @ self._weights
            + self._quiz_bias
        )
        if len(self._rows):
            indices, measurement_indices = np.nonzero(rows[:, None] == self._rows)
            np.add.at(
                likings,
                indices,
                _DISH_VARIANCE * self._weights[self._is_in_table][measurement_indices],
            )
        return likings

    def estimate_all_likings(self) -> Floats:
        """Approximate the liking of every dish in one pass, using a kernel linear in the cosine."""
        likings: Floats = self._dishes.vectors @ (
            _KERNEL_SCALE * self._weights @ self._measured_inputs.vectors
        )
        if self._prior:
            likings += self._prior.predict_likings(
                self._weights @ self._measured_inputs.factors, self._context
            )
        # The linear kernel's error is largest for the measured dishes, so correct those.
        omitted_variance = _DISH_VARIANCE + _CONTENT_VARIANCE - _KERNEL_SCALE
        np.add.at(likings, self._rows, omitted_variance * self._weights[self._is_in_table])
        return likings + self._quiz_bias

    def get_kernel_inputs(self, rows: Rows) -> KernelInputs:
        """Return the kernel inputs of the dishes at `rows`, in the current meal context."""
        vectors = self._dishes.vectors.take(rows, axis=0)
        if self._prior is None:
            return _build_content_only_inputs(vectors)
        return KernelInputs(
            vectors, *self._prior.compute_means_and_factors(self._prior.rows[rows], [self._context])
        )

    def predict_distribution(
        self, rows: Rows, top_count: int | None = None
    ) -> PredictiveDistribution:
        """Return the predictive distribution of the diner's quiz responses.

        Args:
            rows: The dishes to predict, which are treated as not yet measured.
            top_count: If set, keep only this many dishes with the highest means, in arbitrary
                order. It is ignored while there are no measurements.
        """
        inputs = self.get_kernel_inputs(rows)
        cross_covariance = inputs.compute_covariance(self._measured_inputs)
        cross_covariance += self._quiz_bias_covariance
        means = inputs.means + cross_covariance @ self._weights
        if top_count and len(self._weights) and len(rows) > top_count:
            top_indices = np.argpartition(-means, top_count)[:top_count]
            rows, inputs, means, cross_covariance = (
                rows[top_indices],
                inputs.select(top_indices),
                means[top_indices],
                cross_covariance[top_indices],
            )
        return PredictiveDistribution(rows, inputs, means, cross_covariance @ self._whitening)

    @cached_property
    def _whitening(self) -> Floats:
        return np.linalg.inv(np.linalg.cholesky(self._covariance)).T.astype(np.float32)

    def _get_known_mask(self, keys: Keys) -> Mask:
        known = find_indices((self._prior or self._dishes).keys, keys)[1]
        return known if known.all() else known | self._dishes.get_vectors(keys)[1]

    def _build_measured_inputs(
        self, measurements: Measurements, photo_vectors: Floats | None
    ) -> KernelInputs:
        """Build the kernel inputs of the measured dishes and photos.

        A dish may lack either a content vector or collaborative factors; photos have no factors.
        """
        vectors, _ = self._dishes.get_vectors(measurements.keys)
        if photo_vectors is not None and len(photo_vectors):
            vectors[-len(photo_vectors) :] = photo_vectors
        if self._prior is None:
            return _build_content_only_inputs(vectors)
        rows, found = find_indices(self._prior.keys, measurements.keys)
        means, factors = self._prior.compute_means_and_factors(
            rows, list(compress(measurements.contexts, found))
        )
        mean_liking = self._prior.mean_liking
        return KernelInputs(
            vectors,
            _pad_with_zeros(means - mean_liking, found) + mean_liking,
            _pad_with_zeros(factors, found),
        )


def compute_like_probability(likings: Floats, variances: Floats | float) -> Floats:
    """Convert the means and variances of likings to like probabilities.

    The logistic function approximates the normal CDF, which numpy lacks.
    """
    probabilities: Floats = 0.5 + 0.5 * np.tanh(
        PROBIT_TO_LOGIT / 2 * likings / np.sqrt(1 + variances)
    )
    return probabilities


def _build_content_only_inputs(vectors: Floats) -> KernelInputs:
    return KernelInputs(vectors, np.zeros(len(vectors), np.float32), vectors[:, :0])


def _pad_with_zeros(values: Floats, found: Mask) -> Floats:
    padded = np.zeros((len(found), *values.shape[1:]), np.float32)
    padded[found] = values
    return padded


def _build_equality_matrix(keys: Keys) -> Mask:
    is_equal: Mask = keys[:, None] == keys
    return is_equal


def _compute_squared_norms(matrix: Floats) -> Floats:
    squared_norms: Floats = np.einsum("ij,ij->i", matrix, matrix)
    return squared_norms
