"""The last ranking step: orders dishes by score, with diversity and daily jitter."""

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats, Keys, Mask, Rows, find_smallest_indices
from palate.preference.questions import DUPLICATE_COSINE

# Dishes are reordered within blocks of a fixed size, so a longer list starts with the shorter one.
_BLOCK_SIZE = 100
# The penalties and jitter are in standard deviations of the scores. A dish loses
# `_DUPLICATE_PENALTY` for each near-duplicate ranked before it, less for a similar dish, and
# nothing if their cosine is below `_MIN_SIMILAR_COSINE`.
_DUPLICATE_PENALTY, _MIN_SIMILAR_COSINE = 1.0, 0.5
# The penalty on a familiar dish for each familiar dish ranked before it.
_FAMILIARITY_PENALTY = 0.3
# The amplitude of the daily jitter, and the extra downward amplitude for familiar dishes.
_DAILY_JITTER, _FAMILIAR_JITTER_PENALTY = 0.6, 2.0
_DEVIATION_SAMPLE_SIZE = 2048


def rerank_dishes(
    dishes: DishTable,
    pool: Rows,
    scores: Floats,
    positions: range,
    familiar_mask: Mask,
    jitter_seed: int | None,
) -> list[int]:
    """Return the rows at `positions` of the reranked pool. Equal scores keep the pool's order.

    Args:
        dishes: The table that `pool` indexes.
        pool: The rows to rank.
        scores: One score per row of `pool`; higher ranks first.
        positions: The zero-based ranks to return.
        familiar_mask: Marks the rows of `dishes` that the diner has already liked.
        jitter_seed: The seed of the daily jitter, or None for no jitter.
    """
    adjusted_scores = scores / _compute_upper_deviation(scores[:_DEVIATION_SAMPLE_SIZE])
    if jitter_seed is not None:
        jitter = _compute_jitter(dishes.keys[pool], jitter_seed)
        adjusted_scores += (
            _DAILY_JITTER * jitter
            + _FAMILIAR_JITTER_PENALTY * jitter.clip(max=0) * familiar_mask[pool]
        )
    ranked = find_smallest_indices(
        -adjusted_scores, -(-positions.stop // _BLOCK_SIZE) * _BLOCK_SIZE
    )
    rows: list[int] = []
    for start in range(positions.start - positions.start % _BLOCK_SIZE, len(ranked), _BLOCK_SIZE):
        block = ranked[start : start + _BLOCK_SIZE]
        block_rows = _rerank_for_diversity(
            dishes, pool[block], adjusted_scores[block], familiar_mask, positions.stop - start
        )
        rows += block_rows[max(positions.start - start, 0) :]
    return rows


def compute_pairwise_similarity(dishes: DishTable, rows: Rows) -> Floats:
    """Return a similarity matrix that is 1 or more for near-duplicates and 0 for most pairs."""
    vectors = dishes.vectors[rows]
    similarities = (vectors @ vectors.T - _MIN_SIMILAR_COSINE).clip(min=0) / (
        DUPLICATE_COSINE - _MIN_SIMILAR_COSINE
    )
    cubed: Floats = similarities * similarities * similarities
    return cubed


def _rerank_for_diversity(
    dishes: DishTable, rows: Rows, adjusted_scores: Floats, familiar_mask: Mask, count: int
) -> list[int]:
    penalties = _DUPLICATE_PENALTY * compute_pairwise_similarity(dishes, rows)
    penalties += _FAMILIARITY_PENALTY * np.outer(familiar_mask[rows], familiar_mask[rows])
    np.fill_diagonal(penalties, np.inf)
    order = []
    for _ in range(min(count, len(rows))):
        order.append(best := adjusted_scores.argmax())
        adjusted_scores = adjusted_scores - penalties[best]
    return [int(row) for row in rows[order]]


def _compute_upper_deviation(scores: Floats) -> float:
    """Return the RMS deviation above the median, so that low scores do not affect the scale."""
    upper_half = np.sort(scores)[len(scores) // 2 :]
    return float(np.sqrt(np.mean((upper_half - upper_half[0]) ** 2))) or 1


def _compute_jitter(keys: Keys, seed: int) -> Floats:
    """Return a value from -1 to 1 per dish that depends only on its key and `seed`."""
    hashes = (keys ^ np.uint64(seed)) * np.uint64(0x9E3779B97F4A7C15)
    jitter: Floats = (hashes >> np.uint64(40)).astype(np.float32) / 2**23 - 1
    return jitter
