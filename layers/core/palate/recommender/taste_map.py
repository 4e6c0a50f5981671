"""Projects a diner's taste onto the catalog's two-dimensional map."""

from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.catalog.map_grid import assign_grid_cells
from palate.common.arrays import Floats, find_first_rows
from palate.models.profile import Profile
from palate.recommender.restrictions import apply_restrictions
from palate.recommender.taste_profile import TasteProfile

_SAMPLE_SIZE = 16_384


class TasteMapPoint(NamedTuple):
    """A grid cell and the dish that represents it."""

    x: int
    y: int
    row: int
    like_probability: float
    # None for a dish that the diner has not judged.
    is_liked: bool | None


def build_taste_map(
    dishes: DishTable, points: Floats, profile: Profile, taste: TasteProfile, grid_size: int
) -> list[TasteMapPoint]:
    """Return one allowed dish per non-empty grid cell, preferring dishes that the diner liked.

    `points` has the map coordinates of every dish, and `grid_size` is the number of cells per side.
    """
    allowed, preferences = (
        apply_restrictions(dishes, profile.restrictions).allowed,
        taste.get_dish_preferences(),
    )
    sample_mask = np.zeros(len(dishes), bool)
    sample_mask[find_first_rows(allowed, _SAMPLE_SIZE)] = True
    liked_grid = assign_grid_cells(
        points, allowed & dishes.get_key_mask(list(taste.favourites)), dishes.has_photo, grid_size
    )
    grid = np.where(
        liked_grid >= 0,
        liked_grid,
        assign_grid_cells(points, sample_mask, dishes.has_photo, grid_size),
    )
    rows = np.sort(grid[grid >= 0])
    if not len(rows):
        return []
    probabilities = dict(
        zip(rows.tolist(), taste.predict_like_probabilities(dishes, rows).tolist(), strict=True)
    )
    map_points = []
    for y, x in np.argwhere(grid >= 0).tolist():
        row = int(grid[y, x])
        preference = preferences.get(int(dishes.keys[row]))
        map_points.append(
            TasteMapPoint(
                x, y, row, probabilities[row], preference.is_liked if preference else None
            )
        )
    return map_points
