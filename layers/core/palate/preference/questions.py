"""Selects the question whose answer is most informative about a diner's top dishes."""

import numpy as np

from palate.common.arrays import Floats, Rows
from palate.preference.engine import Question
from palate.preference.measurements import NOISE_VARIANCE
from palate.preference.posterior import PredictiveDistribution, compute_like_probability

# Dishes with at least this cosine similarity are near-duplicates.
DUPLICATE_COSINE = 0.85
_TOP_K = 10
_PAIR_SHORTLIST_SIZE = 24
# A predictable answer is uninformative. Between equally informative dishes, prefer the one that the
# diner is likelier to like.
_PREDICTABILITY_PENALTY, _LIKING_BONUS = 0.25, 0.4
# The increase in a top dish's log importance per standard deviation of its mean.
_IMPORTANCE_EXPONENT = 0.4
# Random jitter varies the first questions between diners and between retakes.
_JITTER_SCALE = 0.15
# Eight equally likely pairs of standard normal answers.
_QUADRATURE_ANGLES = np.arange(8) * np.pi / 4
_QUADRATURE_POINTS = np.sqrt(2) * np.stack([np.cos(_QUADRATURE_ANGLES), np.sin(_QUADRATURE_ANGLES)])


def compute_confidence(top_dishes: PredictiveDistribution) -> float:
    """Return the mean like probability of the ten best of `top_dishes`."""
    return _compute_top_k_probability(top_dishes.means[:, None], top_dishes.variances)


def select_best_question(
    candidates: PredictiveDistribution,
    top_dishes: PredictiveDistribution,
    shown_vectors: Floats,
    size: int,
    rng: np.random.Generator,
) -> Question:
    """Select the dishes whose answers most reduce the uncertainty about the ranking.

    A candidate's gain is the reduction in the variance of the differences between the top dishes,
    because only their order determines the recommendations.

    Args:
        candidates: The dishes that the question may show.
        top_dishes: The dishes most likely to be recommended.
        shown_vectors: The vectors of the dishes in earlier questions, to avoid near-duplicates.
        size: The number of dishes to select: 2 for a pair, more for a grid.
        rng: The source of the jitter.
    """
    mean_gaps = top_dishes.means - top_dishes.means.max()
    importance = np.exp(_IMPORTANCE_EXPONENT * mean_gaps / (mean_gaps.std() + 1e-6))
    importance /= importance.sum()
    cross_covariance = top_dishes.compute_covariance(candidates)
    weighted_covariance = (cross_covariance - importance @ cross_covariance) * np.sqrt(importance)[
        :, None
    ]
    # Ignore a dish's information about itself: the quiz should generalize to unseen dishes.
    weighted_covariance[top_dishes.rows[:, None] == candidates.rows] = 0

    answer_variances = candidates.variances + NOISE_VARIANCE
    z_scores = candidates.means / np.sqrt(answer_variances)
    priorities = np.exp(z_scores * (_LIKING_BONUS - _PREDICTABILITY_PENALTY * z_scores))
    priorities *= 1 + _JITTER_SCALE * rng.random(len(priorities), np.float32)
    priorities *= _compute_novelty(candidates.kernel_inputs.vectors @ shown_vectors.T).min(
        axis=1, initial=1
    )
    if size > 2:
        grid = _select_grid(candidates, weighted_covariance, answer_variances, priorities, size)
        return Question(candidates.rows[grid], compute_confidence(top_dishes))

    pair = _select_pair(candidates, weighted_covariance, answer_variances, priorities)
    mean_shifts = cross_covariance[:, pair] / np.sqrt(answer_variances[pair])
    current_variances = top_dishes.variances
    confidence = _compute_top_k_probability(top_dishes.means[:, None], current_variances)
    # Correlated answers are counted twice, which could make a variance negative.
    remaining_variances = (current_variances - (mean_shifts**2).sum(1)).clip(min=0)
    expected_confidence = _compute_top_k_probability(
        top_dishes.means[:, None] + mean_shifts @ _QUADRATURE_POINTS, remaining_variances
    )
    return Question(candidates.rows[pair], confidence, expected_confidence - confidence)


def _select_grid(
    candidates: PredictiveDistribution,
    cross_covariance: Floats,
    answer_variances: Floats,
    priorities: Floats,
    size: int,
) -> Rows:
    """Greedily select `size` candidate indices, conditioning on each selected dish in turn."""
    selected, answer_variances = np.empty(size, np.intp), answer_variances.copy()
    cholesky_rows = np.zeros((size, len(priorities)), np.float32)
    for step in range(size):
        gains = (
            (np.einsum("ij,ij->j", cross_covariance, cross_covariance) + 1e-9)
            / answer_variances
            * priorities
        )
        gains[selected[:step]] = -1
        selected[step] = index = gains.argmax()
        dish, deviation = (
            candidates.select(selected[step : step + 1]),
            np.sqrt(answer_variances[index]),
        )
        cholesky_rows[step] = (
            dish.compute_covariance(candidates)[0] - cholesky_rows[:, index] @ cholesky_rows
        ) / deviation
        cross_covariance -= np.outer(cross_covariance[:, index] / deviation, cholesky_rows[step])
        answer_variances -= cholesky_rows[step] ** 2
        priorities = priorities * _compute_novelty(
            candidates.kernel_inputs.vectors @ dish.kernel_inputs.vectors[0]
        )
    return selected


def _select_pair(
    candidates: PredictiveDistribution,
    cross_covariance: Floats,
    answer_variances: Floats,
    priorities: Floats,
) -> Rows:
    """Return the indices of the pair with the highest gain.

    If both dishes are liked, the answer measures only their difference.
    """
    single_gains = (
        np.einsum("ij,ij->j", cross_covariance, cross_covariance) / answer_variances * priorities
    )
    indices = np.argsort(-single_gains)[:_PAIR_SHORTLIST_SIZE]
    shortlist, variances, priorities = (
        candidates.select(indices),
        answer_variances[indices],
        priorities[indices],
    )
    gram = cross_covariance[:, indices].T @ cross_covariance[:, indices]
    gram_diagonal, covariance = gram.diagonal(), shortlist.compute_covariance(shortlist)
    cross_terms = np.outer(gram_diagonal, variances)
    joint_gains = (cross_terms + cross_terms.T - 2 * gram * covariance) / (
        np.outer(variances, variances) - covariance**2
    )
    difference_gains = (gram_diagonal[:, None] + gram_diagonal - 2 * gram) / (
        variances[:, None] + variances - 2 * covariance
    )
    like_probabilities = compute_like_probability(shortlist.means, variances - NOISE_VARIANCE)
    gains = (
        joint_gains
        + np.outer(like_probabilities, like_probabilities) * (difference_gains - joint_gains)
        + 1e-9
    )
    vectors = shortlist.kernel_inputs.vectors
    gains *= np.sqrt(np.outer(priorities, priorities)) * _compute_novelty(vectors @ vectors.T)
    np.fill_diagonal(gains, -1)
    pair: Rows = indices[list(divmod(gains.argmax(), len(indices)))]
    return pair


def _compute_novelty(cosines: Floats) -> Floats:
    """Return a factor near 0 for near-duplicates, so that they are selected last, or else 1."""
    return np.where(cosines < DUPLICATE_COSINE, np.float32(1), np.float32(1e-12))


def _compute_top_k_probability(likings: Floats, variances: Floats) -> float:
    """Return the mean like probability of the top `_TOP_K` dishes, averaged over the columns."""
    return float(
        np.sort(compute_like_probability(likings, variances[:, None]), axis=0)[-_TOP_K:].mean()
    )
