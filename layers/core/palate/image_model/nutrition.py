"""Estimates a photographed dish's nutrition from the most similar catalog dishes."""

from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Floats, find_smallest_indices
from palate.models.nutrients import LABEL_NUTRIENTS, Nutrient

# The target probability that an interval contains the true amount.
INTERVAL_COVERAGE = 0.8
# With fewer dishes than this, an interval would describe the catalog rather than the photo.
MIN_DISHES = 20
_NEIGHBOR_COUNT = 80
# The temperature of the softmax that weights dishes by cosine similarity to the photo.
_SOFTMAX_TEMPERATURE = 0.15


class NutrientInterval(NamedTuple):
    """A prediction interval and median for an amount per serving."""

    low: float
    likely: float
    high: float


def estimate_nutrition(dishes: DishTable, similarities: Floats) -> dict[Nutrient, NutrientInterval]:
    """Return an interval for each nutrient that at least `MIN_DISHES` dishes have a value for.

    `similarities` has each dish's cosine to the photo. All dishes are used, because the diner's
    restrictions do not affect what the photographed dish contains.
    """
    intervals = {}
    for nutrient in LABEL_NUTRIENTS:
        amounts = dishes.get_reliable_amounts(nutrient)
        known_rows = np.flatnonzero(~np.isnan(amounts))
        if len(known_rows) >= MIN_DISHES:
            nearest_rows = known_rows[
                find_smallest_indices(-similarities[known_rows], _NEIGHBOR_COUNT)
            ]
            intervals[nutrient] = _estimate_interval(
                amounts[nearest_rows], np.exp(similarities[nearest_rows] / _SOFTMAX_TEMPERATURE)
            )
    return intervals


def _estimate_interval(amounts: Floats, weights: Floats) -> NutrientInterval:
    order = np.argsort(amounts)
    normalized_weights = weights[order] / weights.sum()
    # Count the photographed dish as one more sample, which widens an interval based on few dishes.
    query_weight = normalized_weights @ normalized_weights
    quantile_positions = (
        np.cumsum(normalized_weights) - normalized_weights / 2 + query_weight / 2
    ) / (1 + query_weight)
    tail = (1 - INTERVAL_COVERAGE) / 2
    quantiles = np.interp([tail, 0.5, 1 - tail], quantile_positions, amounts[order])
    return NutrientInterval(*(float(f"{amount:.2g}") for amount in quantiles))
