"""Likelihoods that link observed answers to the factorization machine's score."""

from typing import Protocol

import numpy as np
from scipy.special import ndtr, ndtri

from palate.common.arrays import Floats, Rows
from palate_batch.training.fm.block_sampler import FactorPrior

# Scores are counted in bins this wide, so that drawing a cutpoint does not visit every answer.
_BIN_WIDTH = 0.025
_MAX_ABS_SCORE = 8
_CUTPOINT_GRID = np.arange(12)


class Likelihood(Protocol):
    """An observation model, with the factor prior that suits it."""

    prior: FactorPrior

    def draw(self, scores: Floats, random: np.random.Generator) -> tuple[Floats, float]:
        """Sample the regression targets for `scores`, and the precision of their noise."""

    def predict_mean(self, scores: Floats, scales: Rows) -> Floats:
        """Return the expected answer for each score, on its scale."""


class GaussianLikelihood:
    """Gaussian noise on standardised answers, so that the same priors suit any scale."""

    # Close to libFM's. With a larger initial deviation, the factors overfit the few low ratings of
    # a skewed data set.
    prior = FactorPrior(start_deviation=0.13, variance=1.7)

    def __init__(self, answers: Floats) -> None:
        self._mean, self._deviation = float(answers.mean()), float(answers.std()) or 1.0
        self._range = answers.min(), answers.max()
        self._targets = ((answers - self._mean) / self._deviation).astype(np.float32)

    def draw(self, scores: Floats, random: np.random.Generator) -> tuple[Floats, float]:
        """Return the standardised answers and a sample of the noise precision."""
        errors = self._targets - scores
        return self._targets, random.gamma((1 + len(errors)) / 2, 2 / (1 + float(errors @ errors)))

    def predict_mean(self, scores: Floats, scales: Rows) -> Floats:
        """Convert `scores` to the answers' scale, clipped to the observed range."""
        return np.clip(scores * self._deviation + self._mean, *self._range)


class OrderedProbitLikelihood:
    """An ordinal model: an answer is the interval between cutpoints of the score plus unit noise.

    Answers may come on several scales, such as stars and yes or no, each with its own cutpoints.
    """

    prior = FactorPrior()

    def __init__(self, answers: Floats, scales: Rows) -> None:
        values, ranks = np.unique(answers, return_inverse=True)
        codes, self._levels, self._counts = np.unique(
            scales.astype(np.intp) * len(values) + ranks, return_inverse=True, return_counts=True
        )
        # A level is one answer on one scale. Levels are in order of scale, then answer.
        self._scales, self._answers = codes // len(values), values[codes % len(values)]
        self._lower, self._upper = np.empty((2, len(codes)))
        for scale in np.unique(self._scales):
            levels = self._scales == scale
            cutpoints = compute_normal_cutpoints(self._counts[levels])
            self._lower[levels], self._upper[levels] = cutpoints[:-1], cutpoints[1:]

    def draw(self, scores: Floats, random: np.random.Generator) -> tuple[Floats, float]:
        """Sample the cutpoints, then latent targets from truncated normal distributions."""
        self._draw_cutpoints(scores, random)
        lower = self._lower.astype(np.float32)[self._levels] - scores
        upper = self._upper.astype(np.float32)[self._levels] - scores
        # The normal's left tail keeps its precision, so an interval on the right is mirrored.
        sign = np.where(lower > -upper, np.float32(-1), np.float32(1))
        start, end = ndtr(sign * lower), ndtr(sign * upper)
        quantile = start + (end - start) * random.random(len(scores), np.float32)
        return scores + sign * ndtri(quantile.clip(1e-30, 1 - 1e-7)), 1.0

    def predict_mean(self, scores: Floats, scales: Rows) -> Floats:
        """Return the expected answer for each score, on its scale."""
        expected = np.zeros(len(scores))
        for level, (scale, cutpoint) in enumerate(zip(self._scales, self._lower, strict=True)):
            increment = self._answers[level] - (
                self._answers[level - 1] if cutpoint > -np.inf else 0
            )
            on_scale = scales == scale
            expected[on_scale] += increment * ndtr(scores[on_scale] - np.float32(cutpoint))
        return expected

    def _draw_cutpoints(self, scores: Floats, random: np.random.Generator) -> None:
        """Sample the cutpoints given the scores alone; given the targets they mix slowly."""
        bin_count = round(2 * _MAX_ABS_SCORE / _BIN_WIDTH) + 1
        binned = np.rint(
            (scores.clip(-_MAX_ABS_SCORE, _MAX_ABS_SCORE) + _MAX_ABS_SCORE) / _BIN_WIDTH
        ).astype(np.intp)
        histograms = np.bincount(
            self._levels * bin_count + binned, minlength=len(self._scales) * bin_count
        )
        histograms = histograms.reshape(-1, bin_count)

        def compute_log_likelihood(level: int, lower: Floats, upper: Floats) -> Floats:
            (nonempty_bins,) = histograms[level].nonzero()
            centres = nonempty_bins * _BIN_WIDTH - _MAX_ABS_SCORE
            probabilities = ndtr(upper[:, None] - centres) - ndtr(lower[:, None] - centres)
            total: Floats = (
                np.log(probabilities.clip(min=1e-300)) @ histograms[level, nonempty_bins]
            )
            return total

        for level in np.flatnonzero(np.isfinite(self._upper)).tolist():
            # Candidates lie on a grid, placed at random around the present value.
            spacing = 1 / np.sqrt(self._counts[level : level + 2].min())
            cutpoints = self._upper[level] + spacing * (
                _CUTPOINT_GRID - random.integers(len(_CUTPOINT_GRID))
            )
            log_likelihoods = compute_log_likelihood(level, self._lower[[level]], cutpoints)
            log_likelihoods += compute_log_likelihood(
                level + 1, cutpoints, self._upper[[level + 1]]
            )
            log_likelihoods[
                (cutpoints <= self._lower[level]) | (cutpoints >= self._upper[level + 1])
            ] = -np.inf
            chosen = cutpoints[np.argmax(log_likelihoods + random.gumbel(size=len(cutpoints)))]
            self._upper[level] = self._lower[level + 1] = chosen


def compute_normal_cutpoints(counts: Floats | Rows) -> Floats:
    """Return cutpoints, from -inf to inf, that split a standard normal in the ratio of `counts`."""
    ends = np.append(0, np.cumsum(counts))
    cutpoints: Floats = ndtri(ends / ends[-1])
    return cutpoints
