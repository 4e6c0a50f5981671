"""Fit each head of the collaborative model, and keep the parameters that serving needs."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import sparse, stats

from palate.collaborative.head import ScoringHead
from palate.collaborative.interactions import MAX_RATING_STEP, InteractionScale
from palate.common.arrays import Floats, Keys
from palate_batch.progress import ProgressTracker
from palate_batch.training.design_matrix import (
    ContextBlock,
    FeatureConfig,
    build_context_block,
    build_dish_features,
    build_identity_matrix,
)
from palate_batch.training.fm.block_sampler import BlockSampler, FactorPrior
from palate_batch.training.fm.blocks import FeatureBlock, encode_one_hot
from palate_batch.training.fm.likelihoods import OrderedProbitLikelihood, compute_normal_cutpoints
from palate_batch.training.fm.products import LowRankMeanProduct
from palate_batch.training.predict import FMConfig
from palate_batch.training.ratings import RatingsDataset

_CHOICE_RANK = 15
# The total weight of a typical diner's zero targets, relative to their choices. With that fixed,
# the same precisions suit sparse and dense data. The lower ones learn little but popularity.
_NEGATIVE_WEIGHT_RATIO = 7
CHOICE_PRECISIONS = (16, 8, 4)
# Successive samples are correlated, and averaging products costs more than sampling them.
_THINNING_INTERVAL = 3
_LEVELS_SHAPE = (len(InteractionScale), MAX_RATING_STEP + 1)
# Four stars, or yes.
_LIKED_THRESHOLD = 0.75


class PosteriorMeans(NamedTuple):
    """The averages over a Markov chain, with a row per dish."""

    means: Floats
    taste_factors: Floats
    dish_context_factors: Floats
    context_keys: Keys
    contexts: Floats

    def to_head(self, targets: Floats, precisions: Floats) -> ScoringHead:
        """Build a scoring head with these `targets` and `precisions` for each answer level."""
        dishes = np.hstack(
            [self.means[:, None], self.taste_factors, self.dish_context_factors], dtype=np.float32
        )
        return ScoringHead(
            dishes, dishes[:0], self.context_keys, self.contexts, targets, precisions
        )


def fit_liking_head(
    ratings: RatingsDataset,
    feature_config: FeatureConfig,
    fm_config: FMConfig,
    track: ProgressTracker,
) -> ScoringHead:
    """Fit the liking head, in which a positive score means more likely liked than not."""
    blocks = _build_user_dish_blocks(ratings, feature_config)
    cases = [ratings.users, ratings.dishes]
    if contexts := build_context_block(ratings):
        blocks.append(contexts.block)
        cases.append(ratings.contexts)
    likelihood = OrderedProbitLikelihood(ratings.answers, ratings.scales)
    sampler = fm_config.create_sampler(blocks, tuple(cases), likelihood.prior)
    accumulator = _PosteriorAccumulator(ratings, contexts, fm_config.rank)
    for _ in fm_config.iter_draws(partial(sampler.run_sweep, likelihood), track, "Liking"):
        accumulator.add(
            sampler.block_samplers[1],
            users=sampler.block_samplers[0],
            contexts=sampler.block_samplers[-1],
        )
    posterior, variance = accumulator.compute_means(), 1 + float(sampler.predict_scores().var())
    liked_fraction = (np.count_nonzero(ratings.answers >= _LIKED_THRESHOLD) + 1) / (
        len(ratings) + 2
    )
    baseline_score = np.sqrt(variance) * stats.norm.ppf(liked_fraction)
    posterior = posterior._replace(
        means=posterior.means - posterior.means[ratings.dishes].mean() + baseline_score
    )
    targets, precisions = _compute_gaussian_measurements(ratings, variance)
    return posterior.to_head(baseline_score + targets, precisions)


def fit_choice_head(
    choices: RatingsDataset,
    precision: float,
    feature_config: FeatureConfig,
    fm_config: FMConfig,
    track: ProgressTracker,
) -> ScoringHead:
    """Fit the implicit-feedback head. `choices` must have each user-dish pair once."""
    blocks = _build_user_dish_blocks(choices, feature_config)
    fm_config = replace(fm_config, rank=_CHOICE_RANK)
    sampler = fm_config.create_sampler(blocks, (choices.users, choices.dishes), FactorPrior())
    zero_weight = _NEGATIVE_WEIGHT_RATIO * len(choices) / (choices.user_count * choices.dish_count)
    accumulator = _PosteriorAccumulator(choices, None, fm_config.rank)
    for _ in fm_config.iter_draws(
        partial(sampler.run_implicit_sweep, precision, zero_weight), track, "Choices"
    ):
        accumulator.add(sampler.block_samplers[1], users=sampler.block_samplers[0])
    posterior = accumulator.compute_means()
    # Every diner has the same zeros, so they are folded in here, once.
    weighted = precision * zero_weight * posterior.taste_factors.T.astype(np.float64)
    cholesky_factor = np.linalg.cholesky(np.eye(len(weighted)) + weighted @ posterior.taste_factors)
    tastes = np.linalg.solve(cholesky_factor, posterior.taste_factors.T).T
    means = posterior.means - tastes @ np.linalg.solve(cholesky_factor, weighted @ posterior.means)
    is_positive = 2 * np.arange(MAX_RATING_STEP + 1) >= MAX_RATING_STEP
    targets, precisions = (
        np.ones(_LEVELS_SHAPE) * is_positive,
        np.full(_LEVELS_SHAPE, precision, float),
    )
    return posterior._replace(means=means, taste_factors=tastes).to_head(targets, precisions)


def fit_context_head(
    contrasts: RatingsDataset,
    feature_config: FeatureConfig,
    fm_config: FMConfig,
    track: ProgressTracker,
) -> ScoringHead | None:
    """Fit the context head, or return None if no context has enough users.

    `contrasts` has each choice in its own context (1), and in another choice's (0).
    """
    contexts = build_context_block(contrasts.select(contrasts.answers > 0))
    if contexts is None:
        return None
    blocks = [
        FeatureBlock.from_groups(build_dish_features(contrasts, feature_config)),
        contexts.block,
    ]
    likelihood = OrderedProbitLikelihood(contrasts.answers, contrasts.scales)
    sampler = fm_config.create_sampler(
        blocks, (contrasts.dishes, contrasts.contexts), likelihood.prior
    )
    accumulator = _PosteriorAccumulator(contrasts, contexts, fm_config.rank)
    offsets, zero = [], np.zeros(1, np.uint8)
    for _ in fm_config.iter_draws(partial(sampler.run_sweep, likelihood), track, "Occasions"):
        accumulator.add(sampler.block_samplers[0], contexts=sampler.block_samplers[1])
        offsets.append(stats.norm.ppf(likelihood.predict_mean(sampler.bias + zero, zero)))
    posterior = accumulator.compute_means()
    # A dish that suits few contexts has a low mean, which must not count if no context is given.
    # The mean is therefore a context factor, split equally among the context's names.
    shares = np.full((len(posterior.contexts), 1), 1 / (contexts.block.groups[-1] + 1), np.float32)
    posterior = posterior._replace(
        means=np.zeros_like(posterior.means),
        dish_context_factors=np.column_stack(
            [posterior.dish_context_factors, posterior.means + np.mean(offsets)]
        ),
        contexts=np.hstack([posterior.contexts, shares]),
    )
    return posterior.to_head(np.zeros(_LEVELS_SHAPE), np.zeros(_LEVELS_SHAPE))


def _build_user_dish_blocks(
    ratings: RatingsDataset, feature_config: FeatureConfig
) -> list[FeatureBlock]:
    return [
        FeatureBlock.from_groups([build_identity_matrix(ratings.user_count)]),
        FeatureBlock.from_groups(build_dish_features(ratings, feature_config)),
    ]


class _PosteriorAccumulator:
    def __init__(self, ratings: RatingsDataset, contexts: ContextBlock | None, rank: int) -> None:
        self._contexts = contexts
        self._means = np.zeros(ratings.dish_count)
        self._taste_product, self._context_product = (
            LowRankMeanProduct(2 * rank + 1),
            LowRankMeanProduct(2 * rank + 1),
        )
        self._draw_count = 0
        if contexts:
            rows = np.bincount(ratings.contexts, minlength=len(ratings.distinct_contexts))
            self._context_frequencies = contexts.block.features.T @ rows / len(ratings)

    def add(
        self,
        dishes: BlockSampler,
        users: BlockSampler | None = None,
        contexts: BlockSampler | None = None,
    ) -> None:
        """Accumulate the current sample of each block."""
        # What a dish's score gains for each unit of another block's weight and factors.
        slopes = dishes.summaries.copy()
        slopes[:, 0] = 1
        self._means += dishes.summaries[:, 0]
        is_retained = self._draw_count % _THINNING_INTERVAL == 0
        self._draw_count += 1
        if users:
            self._means += slopes @ users.means[0]
            if is_retained:
                self._taste_product.add(slopes / np.sqrt(users.precisions[0]))
        if contexts and self._contexts:
            self._means += slopes @ (self._context_frequencies @ contexts.parameters)
            if is_retained:
                self._context_product.add(slopes, self._subtract_group_means(contexts))

    def compute_means(self) -> PosteriorMeans:
        """Return the averages of the accumulated samples."""
        count = len(self._means)
        dish_context_factors, contexts = self._context_product.compute_factors(count)
        keys = self._contexts.keys if self._contexts else np.empty(0, np.uint64)
        order, tastes = np.argsort(keys), self._taste_product.compute_factors(count)[0]
        return PosteriorMeans(
            self._means / self._draw_count,
            tastes,
            dish_context_factors,
            keys[order],
            contexts[order],
        )

    def _subtract_group_means(self, contexts: BlockSampler) -> Floats:
        """Centre each context value on its name's mean, which the dish means include."""
        groups = contexts.block.groups
        members = encode_one_hot(groups, groups[-1] + 1).T * self._context_frequencies
        group_means = sparse.csr_array(members) @ contexts.parameters / members.sum(axis=1)[:, None]
        return np.asarray(contexts.parameters - group_means[groups], np.float32)


def _compute_gaussian_measurements(
    ratings: RatingsDataset, variance: float
) -> tuple[Floats, Floats]:
    """Model each grade as a noisy measurement of the score, so that one solve folds a diner in.

    A grade says that the noisy score lay in a part of its distribution. Its target is the mean of
    that part, and the spread within the parts counts as more noise.
    """
    counts = np.full(_LEVELS_SHAPE, 0.1)
    np.add.at(
        counts, (ratings.scales, np.rint(ratings.answers * MAX_RATING_STEP).astype(np.intp)), 1
    )
    targets, precisions = np.empty((2, *_LEVELS_SHAPE))
    for scale, level_counts in enumerate(counts):
        shares = level_counts / level_counts.sum()
        means = -np.diff(stats.norm.pdf(compute_normal_cutpoints(level_counts))) / shares
        explained_variance = shares @ means**2
        targets[scale] = np.sqrt(variance) * means / explained_variance
        precisions[scale] = 1 / (1 + variance * (1 - explained_variance) / explained_variance)
    return targets, precisions
