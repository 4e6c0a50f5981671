"""Find the dishes that a profile allows, and explain why it excludes the others."""

from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.context import AppContext
from palate.models.dish import Course
from palate.models.profile import Profile
from palate.recommender.explain import (
    ExclusionCount,
    RestrictionViolation,
    count_exclusions,
    list_violations,
)
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import RecommendationResult, recommend_dishes
from palate.recommender.restrictions import apply_restrictions
from palate.recommender.taste_profile import TasteProfile
from palate.services.dish_lookup import get_dishes, get_dishes_if_any, locate_dish


class EligibleDishes(NamedTuple):
    """A page of allowed dishes, with counts over the whole catalog."""

    page: RecommendationResult
    total_count: int
    allowed_count: int
    allowed_meal_count: int
    exclusions: list[ExclusionCount]


class DishCheck(NamedTuple):
    """A dish's table and row, and the restrictions that the dish violates."""

    dishes: DishTable
    row: int
    violations: list[RestrictionViolation]


def find_eligible_dishes(
    app_context: AppContext, profile: Profile, query: RecommendationQuery
) -> EligibleDishes:
    """Rank the dishes that `profile` allows by its goals alone, ignoring taste."""
    dishes = get_dishes(app_context)
    page = recommend_dishes(dishes, profile, TasteProfile(app_context.engine), query)
    allowed = page.restriction_result.allowed
    return EligibleDishes(
        page,
        total_count=len(allowed),
        allowed_count=int(np.count_nonzero(allowed)),
        allowed_meal_count=int(np.count_nonzero(allowed & dishes.get_course_mask(Course.MEAL))),
        exclusions=count_exclusions(page.restriction_result),
    )


def check_dish(
    app_context: AppContext, profile: Profile, dish_id: str, venue_id: str | None
) -> DishCheck:
    """Check a dish of that venue's menu, or of the catalog, against the profile's restrictions."""
    dishes, row, _ = locate_dish(app_context, dish_id, venue_id)
    restriction_result = apply_restrictions(dishes, profile.restrictions)
    return DishCheck(dishes, row, list_violations(dishes, restriction_result, row))


def list_restriction_notes(app_context: AppContext, profile: Profile) -> list[str]:
    """Return notes on how the profile's restrictions are applied; none if there are no dishes."""
    dishes = get_dishes_if_any(app_context)
    return apply_restrictions(dishes, profile.restrictions).notes if dishes else []
