"""Predict held-out answers with the factorization machine and with simple baselines."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from palate.common.arrays import Floats, Rows
from palate_batch.progress import ProgressTracker
from palate_batch.training.design_matrix import FeatureConfig, build_design_matrix
from palate_batch.training.fm.block_sampler import FactorPrior
from palate_batch.training.fm.blocks import FeatureBlock
from palate_batch.training.fm.kernels import Cases
from palate_batch.training.fm.likelihoods import (
    GaussianLikelihood,
    Likelihood,
    OrderedProbitLikelihood,
)
from palate_batch.training.fm.sampler import GibbsSampler
from palate_batch.training.ratings import RatingsDataset

# With more distinct answers than this, they are treated as continuous.
_MAX_ORDINAL_LEVELS = 25
_USER_SHRINKAGE, _DISH_SHRINKAGE = 10, 25


@dataclass(frozen=True)
class FMConfig:
    """The settings of a factorization machine and its sampler."""

    rank: int = 7
    sweeps: int = 200
    # By default ordinal, where the answers are grades.
    likelihood: Literal["gaussian", "ordinal"] | None = None
    seed: int = 0

    def create_sampler(
        self, blocks: Sequence[FeatureBlock], cases: Cases, prior: FactorPrior
    ) -> GibbsSampler:
        """Create a sampler with this rank and seed."""
        return GibbsSampler(blocks, cases, self.rank, prior, np.random.default_rng(self.seed))

    def iter_draws(
        self, sweep: Callable[[], None], track: ProgressTracker, description: str
    ) -> Iterator[None]:
        """Run the chain, yielding after each sweep except the first tenth, which is burn-in."""
        for sweep_index in track(range(self.sweeps), self.sweeps, description):
            sweep()
            if sweep_index >= self.sweeps // 10:
                yield

    def resolve_likelihood_name(self, ratings: RatingsDataset) -> str:
        """Return the configured likelihood, or choose one by the number of distinct answers."""
        is_ordinal = len(np.unique(ratings.answers)) <= _MAX_ORDINAL_LEVELS
        return self.likelihood or ("ordinal" if is_ordinal else "gaussian")

    def create_likelihood(self, ratings: RatingsDataset) -> Likelihood:
        """Create the likelihood for `ratings`."""
        if self.resolve_likelihood_name(ratings) == "ordinal":
            return OrderedProbitLikelihood(ratings.answers, ratings.scales)
        return GaussianLikelihood(ratings.answers)


def predict_ratings(
    train: RatingsDataset,
    test: RatingsDataset,
    feature_config: FeatureConfig,
    fm_config: FMConfig,
    track: ProgressTracker,
    description: str,
) -> Floats:
    """Fit on `train`, and return the posterior mean of each answer in `test`."""
    blocks, train_cases, test_cases = build_design_matrix(train, test, feature_config)
    likelihood = fm_config.create_likelihood(train)
    sampler = fm_config.create_sampler(blocks, train_cases, likelihood.prior)
    global_cases, total, draw_count = sampler.to_global_indices(test_cases), np.zeros(len(test)), 0
    for _ in fm_config.iter_draws(partial(sampler.run_sweep, likelihood), track, description):
        total += likelihood.predict_mean(sampler.predict_scores(global_cases), test.scales)
        draw_count += 1
    return total / draw_count


def predict_baselines(train: RatingsDataset, test: RatingsDataset) -> dict[str, Floats]:
    """Return each baseline's predictions for `test`, by name."""

    def compute_group_means(
        rows: Rows, values: Floats, count: int, shrinkage: float = 1e-9
    ) -> Floats:
        return np.bincount(rows, values, count) / (np.bincount(rows, minlength=count) + shrinkage)

    scale_means = compute_group_means(train.scales, train.answers, int(test.scales.max()) + 1)
    global_means, residuals = scale_means[test.scales], train.answers - scale_means[train.scales]
    dish_biases: Floats = np.zeros(train.dish_count)
    for _ in range(10):
        user_biases = compute_group_means(
            train.users, residuals - dish_biases[train.dishes], train.user_count, _USER_SHRINKAGE
        )
        dish_biases = compute_group_means(
            train.dishes, residuals - user_biases[train.users], len(dish_biases), _DISH_SHRINKAGE
        )
    biased = global_means + user_biases[test.users] + dish_biases[test.dishes]
    return {
        "global average": global_means,
        "user average": global_means
        + compute_group_means(train.users, residuals, len(user_biases))[test.users],
        "dish average": global_means
        + compute_group_means(train.dishes, residuals, len(dish_biases))[test.dishes],
        "regularised biases": biased.clip(train.answers.min(), train.answers.max()),
    }
