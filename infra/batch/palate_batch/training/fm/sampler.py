"""Gibbs sampling, as in Rendle's "Factorization Machines with libFM", on a design in blocks."""

from collections.abc import Sequence

import numpy as np

from palate.common.arrays import Floats
from palate_batch.training.fm import kernels
from palate_batch.training.fm.block_sampler import BlockSampler, FactorPrior
from palate_batch.training.fm.blocks import FeatureBlock
from palate_batch.training.fm.kernels import Cases
from palate_batch.training.fm.likelihoods import Likelihood
from palate_batch.training.fm.vectors import allocate_aligned_zeros, compute_lanes


class GibbsSampler:
    """A factorization machine's sampler. A case is one row of each of two or more blocks."""

    def __init__(
        self,
        blocks: Sequence[FeatureBlock],
        cases: Cases,
        rank: int,
        prior: FactorPrior,
        random: np.random.Generator,
    ) -> None:
        self._random = random
        self._block_offsets = np.cumsum([0, *(block.features.shape[0] for block in blocks)])
        self._lanes, padded_width = compute_lanes(rank + 1)
        self._summaries = allocate_aligned_zeros(self._block_offsets[-1], padded_width)
        self._cases = global_cases = self.to_global_indices(cases)
        self.bias = 0.0
        self.block_samplers = [
            BlockSampler(
                blocks[block_index],
                cases[block_index],
                global_cases[:block_index] + global_cases[block_index + 1 :],
                summaries,
                rank,
                prior,
                random,
            )
            for block_index, summaries in enumerate(
                np.split(self._summaries, self._block_offsets[1:-1])
            )
        ]

    def to_global_indices(self, cases: Cases) -> Cases:
        """Convert per-block row indices to the global indices that `predict_scores` takes."""
        return tuple(
            (rows + self._block_offsets[block_index]).astype(np.uint32)
            for block_index, rows in enumerate(cases)
        )

    def predict_scores(self, global_cases: Cases | None = None) -> Floats:
        """Score `global_cases`, by default the training cases, under the current sample."""
        scores: Floats = kernels.predict_scores(
            self._summaries, global_cases or self._cases, self._lanes
        )
        return scores + np.float32(self.bias)

    def run_sweep(self, likelihood: Likelihood) -> None:
        """Sample the targets, the bias and every block once."""
        scores = self.predict_scores()
        targets, precision = likelihood.draw(scores, self._random)
        error = float((targets - scores).mean())
        self.bias += self._random.normal(error, (precision * len(scores)) ** -0.5)
        targets = targets - np.float32(self.bias)
        for block_sampler in self.block_samplers:
            block_sampler.draw(self._summaries, targets, precision)

    def run_implicit_sweep(self, precision: float, zero_weight: float) -> None:
        """Run a sweep for two blocks whose cases are choices, which have a target of 1.

        Every pair of rows, chosen or not, also has a target of 0 with a small weight, as in Hu,
        Koren and Volinsky's "Collaborative Filtering for Implicit Feedback Datasets".
        """
        ones = np.ones(len(self._cases[0]), np.float32)
        for block_sampler, other_sampler in (self.block_samplers, self.block_samplers[::-1]):
            gram, moment = other_sampler.compute_zero_target_statistics()
            block_sampler.draw(
                self._summaries, ones, precision, (zero_weight * gram, zero_weight * moment)
            )
