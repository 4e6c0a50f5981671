"""Find the popular dishes. They are counted, not modelled, so that the label is literally true."""

import numpy as np

from palate.collaborative.model import compute_popularity_keys
from palate.common.arrays import Floats, Keys, Mask
from palate_batch.training import history
from palate_batch.training.ratings import RatingsDataset

# With fewer diners a dish is not popular, and the label could reveal who ate it.
_MIN_DINERS = 5
_TOP_FRACTION = 0.2
# How much larger a dish's share of a meal time is than its share of all.
_MIN_LIFT = 1.2


def find_popular_keys(ratings: RatingsDataset, dish_keys: Keys) -> Keys:
    """Return the sorted keys of the most chosen dishes, overall and at each meal time."""
    choices = history.select_choices(ratings)
    times = np.array([context.get("meal_time", "") for context in ratings.distinct_contexts])
    keys = [
        compute_popularity_keys(dish_keys[_mask_top_dishes(_count_diners_per_dish(choices))], "")
    ]
    by_time = {
        str(time): _count_diners_per_dish(choices.select(times[choices.contexts] == time))
        for time in np.unique(times[times != ""])
    }
    total_counts = sum(by_time.values(), np.zeros(len(dish_keys)))
    for time, diner_counts in by_time.items():
        has_lift = (
            diner_counts * total_counts.sum() >= _MIN_LIFT * total_counts * diner_counts.sum()
        )
        keys.append(
            compute_popularity_keys(dish_keys[_mask_top_dishes(diner_counts) & has_lift], time)
        )
    return np.sort(np.concatenate(keys))


def _count_diners_per_dish(choices: RatingsDataset) -> Floats:
    return (
        np.bincount(history.deduplicate_pairs(choices).dishes, minlength=choices.dish_count) * 1.0
    )


def _mask_top_dishes(diner_counts: Floats) -> Mask:
    is_frequent = diner_counts >= max(
        _MIN_DINERS, float(np.quantile(diner_counts, 1 - _TOP_FRACTION))
    )
    is_top: Mask = is_frequent & (diner_counts > np.median(diner_counts))
    return is_top
