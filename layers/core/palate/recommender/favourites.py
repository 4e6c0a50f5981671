"""Lists a diner's liked dishes and compares their nutrition with the recommendations."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Rows
from palate.common.base_models import FrozenModel
from palate.models.dish import Course
from palate.models.nutrients import Nutrient
from palate.models.profile import Profile
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import RecommendationResult, build_recommended_dishes, rank_dishes
from palate.recommender.taste_profile import TasteProfile


class NutrientComparison(FrozenModel):
    """The median amount of a nutrient per serving, in favourites and in recommendations."""

    nutrient: Nutrient = Field(description="The nutrient's identifier.")
    label: str = Field(description="The nutrient's display name.")
    unit: str = Field(description="The unit of both medians.")
    favourites: float | None = Field(
        description="The median of the liked dishes; null if none has a reliable value."
    )
    recommended: float | None = Field(
        description="The median of the recommended dishes; null if none has a reliable value."
    )


class FavouritesResult(NamedTuple):
    """A diner's favourites and their nutrient comparison."""

    # The favourites that pass the restrictions, latest first: all of their ids, and the requested
    # number of full dishes.
    ids: list[str]
    fitting: RecommendationResult
    hidden_count: int
    comparison: list[NutrientComparison]


def select_favourites(
    dishes: DishTable, profile: Profile, taste: TasteProfile, query: RecommendationQuery, count: int
) -> FavouritesResult:
    """Return up to `count` favourites, compared with the recommendations for `query`.

    The medians include favourites that restrictions hide, because they are a dietitian's baseline.
    """
    liked_rows = dishes.find_rows(list(taste.favourites)[::-1])[0]
    recommended, restriction_result, *_ = rank_dishes(dishes, profile, taste, query)
    allowed_rows = liked_rows[restriction_result.allowed[liked_rows]].tolist()
    # Recommendations are meals, so other courses would distort the comparison.
    liked_meal_rows = liked_rows[dishes.get_course_mask(Course.MEAL)[liked_rows]]
    comparison = [
        NutrientComparison(
            nutrient=nutrient,
            label=nutrient.label,
            unit=nutrient.unit,
            favourites=_compute_median(
                dishes, nutrient, liked_meal_rows if len(liked_meal_rows) else liked_rows
            ),
            recommended=_compute_median(dishes, nutrient, np.array(recommended, np.intp)),
        )
        for nutrient in dishes.nutrients
    ]
    offers = build_recommended_dishes(
        dishes, allowed_rows[:count], profile, taste, restriction_result
    )
    result = RecommendationResult(
        offers, restriction_result, restriction_result.notes, len(allowed_rows) > count
    )
    ids = [dishes.get_dish(row).id for row in allowed_rows]
    return FavouritesResult(ids, result, len(liked_rows) - len(allowed_rows), comparison)


def _compute_median(dishes: DishTable, nutrient: Nutrient, rows: Rows) -> float | None:
    amounts = dishes.get_reliable_amounts(nutrient)[rows]
    known_amounts = amounts[~np.isnan(amounts)]
    return round(float(np.median(known_amounts)), 1) if len(known_amounts) else None
