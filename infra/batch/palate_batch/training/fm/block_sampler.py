"""One block's parameters and priors, and their sampling conditional on the other blocks."""

from typing import NamedTuple

import numpy as np

from palate.common.arrays import Floats, Rows
from palate_batch.training.fm import kernels
from palate_batch.training.fm.blocks import FeatureBlock, encode_one_hot
from palate_batch.training.fm.kernels import Cases
from palate_batch.training.fm.vectors import allocate_aligned_zeros, compute_lanes

_INITIAL_WEIGHT_PRECISION = 10
# The Gram matrices of this many bytes stay in a core's own cache.
_CACHE_BYTES = 600_000


class FactorPrior(NamedTuple):
    """The prior of the factors. Targets have about unit variance, so one setting suits any data."""

    # Factors that start much smaller shrink to zero before they fit any structure.
    start_deviation: float = 0.25
    # Each precision has a gamma prior that is worth one observation of this variance.
    variance: float = 0.15


class BlockSampler:
    """The Gibbs sampler of one feature block."""

    def __init__(
        self,
        block: FeatureBlock,
        case_rows: Rows,
        other_cases: Cases,
        padded_summaries: Floats,
        rank: int,
        prior: FactorPrior,
        random: np.random.Generator,
    ) -> None:
        """Initialise the parameters, and write the rows' summaries to `padded_summaries`.

        `case_rows` is each case's row in this block, and `other_cases` its rows in the other
        blocks.
        """
        row_count, width = len(padded_summaries), rank + 1
        self.block, self._padded, self._prior, self._random = block, padded_summaries, prior, random
        self._lanes, padded_width = compute_lanes(width)
        # Scaled so that a row's summed factors have the prior's initial deviation, whatever its
        # feature count.
        initial_deviation = (
            prior.start_deviation / max(float(block.features.power(2).sum()) / row_count, 1) ** 0.5
        )
        # Each feature's weight, then its factors.
        self.parameters = initial_deviation * _sample_standard_normals(
            len(block.groups), width, random
        )
        self.parameters[:, 0] = 0
        self.summaries = padded_summaries[:, :width]
        self.summaries[:] = block.compute_summaries(self.parameters)
        # The prior of each group's weights and factors.
        self._group_ends = np.cumsum(np.bincount(block.groups))
        self.means = np.zeros((len(self._group_ends), width), np.float32)
        self.precisions = np.full_like(self.means, initial_deviation**-2)
        self.precisions[:, 0] = _INITIAL_WEIGHT_PRECISION

        by_row = encode_one_hot(case_rows, row_count).tocsc()
        self._order, self._starts = by_row.indices.astype(np.intp), by_row.indptr.astype(np.int64)
        self._other_block_rows = tuple(rows[self._order] for rows in other_cases)
        height = -(-width // kernels.GRAM_UNROLL_ROWS) * kernels.GRAM_UNROLL_ROWS
        # Rows that share no feature can be sampled in batches, which bounds the memory.
        cache_batch_size = max(16, _CACHE_BYTES // (4 * height * padded_width))
        self._batch_size = min(row_count, cache_batch_size) if block.is_identity else row_count
        by_feature = block.features.tocsc()
        row_indices = (by_feature.indices % self._batch_size).astype(np.uint32)
        self._feature_csc = (by_feature.indptr.astype(np.int64), row_indices, by_feature.data)
        self._grams = allocate_aligned_zeros(self._batch_size, height, padded_width)
        self._moments = allocate_aligned_zeros(self._batch_size, padded_width)

    def draw(
        self,
        all_summaries: Floats,
        targets: Floats,
        precision: float,
        background: tuple[Floats, Floats] | tuple[int, int] = (0, 0),
    ) -> None:
        """Sample the block's parameters and priors, given `all_summaries` of every block.

        `background` is the initial value of each row's Gram matrix and moment vector.
        """
        targets, row_count = targets.take(self._order, mode="clip"), len(self.summaries)
        starts, row_indices, values = self._feature_csc
        for batch_start in range(0, row_count, self._batch_size):
            rows = slice(batch_start, batch_start + self._batch_size)
            features = rows if self._batch_size < row_count else slice(0, len(self.parameters))
            summaries, parameters = self._padded[rows], self.parameters[features]
            grams, moments = self._grams[: len(summaries)], self._moments[: len(summaries)]
            grams[:], moments[:] = background
            spans = self._starts[batch_start : rows.stop + 1]
            kernels.accumulate_grams(
                all_summaries, spans, self._other_block_rows, targets, grams, moments, self._lanes
            )
            kernels.sample_parameters(
                grams,
                moments,
                summaries,
                (starts[features.start : features.stop + 1], row_indices, values),
                parameters,
                self.block.groups[features],
                (self.means, self.precisions),
                np.float32(precision),
                _sample_standard_normals(parameters.shape[1], len(parameters), self._random),
                self._lanes,
            )
        self._draw_priors()

    def compute_zero_target_statistics(self) -> tuple[Floats, Floats]:
        """Return the `background` for the other block: a target of 0 with every row here."""
        z = self._padded.copy()
        z[:, 0] = 1
        return (z.T @ z)[: self._grams.shape[1]], -self._padded[:, 0] @ z

    def _draw_priors(self) -> None:
        for group, values in enumerate(np.split(self.parameters, self._group_ends[:-1])):
            # The prior of a mean counts as one more observation, of zero.
            mean, count = self.means[group], len(values) + 1
            ones = np.ones(len(values), np.float32)
            sum_of_squares = ones @ (values - mean) ** 2 + mean**2 + self._prior.variance
            self.precisions[group] = precision = self._random.gamma(
                (count + 1) / 2, 2 / sum_of_squares
            )
            mean[:] = self._random.normal(ones @ values / count, (precision * count) ** -0.5)


def _sample_standard_normals(height: int, width: int, random: np.random.Generator) -> Floats:
    """Sample by the Box-Muller method, which numpy vectorises, unlike its own generator."""
    uniform = random.random((2, -(-height * width // 2)), np.float32)
    radius, angle = np.sqrt(-2 * np.log(1 - uniform[0])), 2 * np.pi * uniform[1]
    np.cos(angle, out=uniform[0])
    np.sin(angle, out=uniform[1])
    normals: Floats = (uniform * radius).ravel()[: height * width].reshape(height, width)
    return normals
