"""The sampler's inner loops.

A *summary* is what one row of a block adds to a prediction: `[a, q_1 .. q_k]`, where `a` is its
weights and the interactions among its own features, and `q` the sum of its features' factors. Given
the other blocks, a prediction is linear in a summary, so one small Gram matrix is a sufficient
statistic of a row's cases. Features are sampled from those matrices, without reading any case.

Summaries and Gram matrices are padded with zeros to fill their `lanes`.
"""

from typing import Any

import numpy as np
from numba import njit

from palate.common.arrays import Floats, Rows
from palate_batch.training.fm.vectors import (
    Lanes,
    add_scaled,
    compute_dot_product,
    load_row,
    replace_first_element,
    store_row,
)

# An array for each block, with each case's row in it.
Cases = tuple[Rows, ...]

# A Gram matrix is summed this many rows at a time, so that the sums stay in registers.
GRAM_UNROLL_ROWS = 4
_TILE_SIZE = 64
_jit_compile = njit(cache=True, fastmath=True, error_model="numpy")
# numba checks signed indices for wrapping around, which costs as much as the work itself.
_index = np.uint64


@njit(inline="always")
def _combine_summaries(summaries: Floats, cases: Cases, case: int, lanes: Lanes) -> tuple[Any, Any]:
    """Return the combined `a` and `[0, q]` of a case's rows."""
    row = cases[0][case]
    a, q = summaries[row, 0], replace_first_element(load_row(summaries, row, lanes), 0)
    for block in range(1, len(cases)):
        row = cases[block][case]
        block_q = replace_first_element(load_row(summaries, row, lanes), 0)
        a, q = a + summaries[row, 0] + compute_dot_product(q, block_q), add_scaled(q, 1, block_q)
    return a, q


@_jit_compile
def predict_scores(summaries: Floats, cases: Cases, lanes: Lanes) -> Floats:
    """Return each case's score, without the global bias."""
    predictions = np.empty(len(cases[0]), np.float32)
    for case in range(_index(len(predictions))):
        predictions[case] = _combine_summaries(summaries, cases, case, lanes)[0]
    return predictions


@_jit_compile
def accumulate_grams(
    summaries: Floats,
    starts: Rows,
    other_cases: Cases,
    targets: Floats,
    grams: Floats,
    moments: Floats,
    lanes: Lanes,
) -> None:
    """Sum z zᵀ and (target - a) z over each row's cases, for the others' `a` and z = [1, q]."""
    tile = np.empty((_TILE_SIZE, summaries.shape[1]), np.float32)
    height = grams.shape[1]
    for row in range(len(starts) - 1):
        moment = load_row(moments, row, lanes)
        for tile_start in range(starts[row], starts[row + 1], _TILE_SIZE):
            count = _index(min(_TILE_SIZE, starts[row + 1] - tile_start))
            for index in range(count):
                case = _index(tile_start) + index
                a, q = _combine_summaries(summaries, other_cases, case, lanes)
                z = replace_first_element(q, 1)
                store_row(tile, index, z)
                moment = add_scaled(moment, targets[case] - a, z)
            for f in range(0, height, GRAM_UNROLL_ROWS):
                gram_row = row * height + f
                sum_0, sum_1 = (
                    load_row(grams, gram_row, lanes),
                    load_row(grams, gram_row + 1, lanes),
                )
                sum_2, sum_3 = (
                    load_row(grams, gram_row + 2, lanes),
                    load_row(grams, gram_row + 3, lanes),
                )
                for index in range(count):
                    z = load_row(tile, index, lanes)
                    sum_0 = add_scaled(sum_0, tile[index, _index(f)], z)
                    sum_1 = add_scaled(sum_1, tile[index, _index(f + 1)], z)
                    sum_2 = add_scaled(sum_2, tile[index, _index(f + 2)], z)
                    sum_3 = add_scaled(sum_3, tile[index, _index(f + 3)], z)
                store_row(grams, gram_row, sum_0)
                store_row(grams, gram_row + 1, sum_1)
                store_row(grams, gram_row + 2, sum_2)
                store_row(grams, gram_row + 3, sum_3)
        store_row(moments, row, moment)


@_jit_compile
def sample_parameters(
    grams: Floats,
    moments: Floats,
    summaries: Floats,
    feature_csc: tuple[Rows, Rows, Floats],
    parameters: Floats,
    groups: Rows,
    priors: tuple[Floats, Floats],
    precision: np.float32,
    noise: Floats,
    lanes: Lanes,
) -> None:
    """Sample each feature's weight and factors in turn, and update the rows' summaries.

    `feature_csc` is the feature matrix in compressed sparse column form.
    """
    starts, rows, values = feature_csc
    prior_means, prior_precisions = priors
    count, width = _index(len(summaries)), _index(parameters.shape[1])
    height = _index(grams.shape[1])
    # From here on, the sum of residual times z.
    slopes = moments
    for row in range(count):
        slope = load_row(slopes, row, lanes)
        for f in range(width):
            slope = add_scaled(slope, -summaries[row, f], load_row(grams, row * height + f, lanes))
        store_row(slopes, row, slope)

    # For the current factor: the curvatures and slopes in a and q, then q, and the change in a.
    row_state = np.empty((count, 8), np.float32)
    for f in range(width):
        for row in range(count):
            row_state[row, 0], row_state[row, 1] = grams[row, 0, 0], grams[row, 0, f]
            row_state[row, 2], row_state[row, 3] = grams[row, f, f], slopes[row, 0]
            row_state[row, 4], row_state[row, 5], row_state[row, 6] = (
                slopes[row, f],
                summaries[row, f],
                0,
            )
        # A weight does not interact with the row's other features.
        interaction_scale = np.float32(f > 0)
        for feature in range(_index(len(parameters))):
            old_value, group = parameters[feature, f], _index(groups[feature])
            span = range(_index(starts[feature]), _index(starts[feature + _index(1)]))
            curvature = gradient = np.float32(0)
            for entry in span:
                row, x = rows[entry], values[entry]
                h = interaction_scale * x * (row_state[row, 5] - x * old_value)
                curvature += h * (h * row_state[row, 0] + (x + x) * row_state[row, 1])
                curvature += x * x * row_state[row, 2]
                gradient += h * row_state[row, 3] + x * row_state[row, 4]
            prior = prior_precisions[group, f]
            variance = np.float32(1) / (precision * curvature + prior)
            step = variance * (precision * gradient + prior * (prior_means[group, f] - old_value))
            step += np.sqrt(variance) * noise[f, feature]
            parameters[feature, f] = old_value + step
            for entry in span:
                row, x = rows[entry], values[entry]
                delta_a, delta_q = (
                    step * interaction_scale * x * (row_state[row, 5] - x * old_value),
                    step * x,
                )
                row_state[row, 3] -= delta_a * row_state[row, 0] + delta_q * row_state[row, 1]
                row_state[row, 4] -= delta_a * row_state[row, 1] + delta_q * row_state[row, 2]
                row_state[row, 5] += delta_q
                row_state[row, 6] += delta_a
        for row in range(count):
            delta_a, delta_q = row_state[row, 6], row_state[row, 5] - summaries[row, f]
            summaries[row, f] += delta_q
            summaries[row, 0] += delta_a
            gram_row = row * height
            slope = add_scaled(
                load_row(slopes, row, lanes), -delta_a, load_row(grams, gram_row, lanes)
            )
            store_row(
                slopes, row, add_scaled(slope, -delta_q, load_row(grams, gram_row + f, lanes))
            )
