"""Rank the catalog for one diner, and summarise the diner's taste."""

from typing import NamedTuple

from palate.context import AppContext
from palate.models.diner import Diner
from palate.models.dish import Dish
from palate.models.meal_context import MealContext
from palate.recommender.daily import apply_current_day, apply_day_context
from palate.recommender.favourites import FavouritesResult, select_favourites
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import RecommendationResult, recommend_dishes
from palate.recommender.summary import TasteSummary, summarize_taste
from palate.recommender.taste_map import TasteMapPoint, build_taste_map
from palate.services.dish_lookup import get_dishes
from palate.services.taste import build_taste_profile


class TasteMapCell(NamedTuple):
    """A cell of the taste map, and the dish that it shows."""

    point: TasteMapPoint
    dish: Dish


def recommend_for_diner(
    app_context: AppContext,
    diner: Diner,
    query: RecommendationQuery,
    meal_context: MealContext,
    now: int,
    event_count: int,
    similar_dish_id: str | None = None,
) -> RecommendationResult:
    """Rank dishes as of the time `now` and the diner's first `event_count` feedback events.

    Passing the same `now` and `event_count` for each page keeps the order stable across pages.
    """
    _, context = meal_context.resolve(diner.profile.time_zone, now)
    taste = build_taste_profile(app_context, diner, context).exclude_latest_events(
        diner.feedback.event_count - event_count
    )
    dishes = get_dishes(app_context)
    if similar_dish_id is not None:
        query = query.with_similar_dish(dishes, similar_dish_id)
    return recommend_dishes(
        dishes, diner.profile, taste, apply_day_context(query, diner, meal_context, now)
    )


def summarize_diner_taste(app_context: AppContext, diner: Diner) -> TasteSummary:
    """Return the ingredients and cuisines that the diner likes and dislikes."""
    dishes = get_dishes(app_context)
    return summarize_taste(dishes, diner.profile, build_taste_profile(app_context, diner, {}))


def list_taste_map_cells(
    app_context: AppContext, diner: Diner, side: int
) -> list[TasteMapCell] | None:
    """Return the occupied cells of a `side` by `side` grid, or None if no catalog has a map."""
    catalog = app_context.catalog.get()
    if catalog is None or (points := catalog.map_points) is None:
        return None
    taste = build_taste_profile(app_context, diner, {})
    return [
        TasteMapCell(point, catalog.dishes.get_dish(point.row))
        for point in build_taste_map(catalog.dishes, points, diner.profile, taste, side)
    ]


def list_favourites(app_context: AppContext, diner: Diner, limit: int) -> FavouritesResult:
    """Return up to `limit` liked dishes, compared with today's ten recommendations."""
    now = app_context.clock()
    _, context = MealContext().resolve(diner.profile.time_zone, now)
    query = apply_current_day(RecommendationQuery(count=10), diner, now)
    dishes = get_dishes(app_context)
    taste = build_taste_profile(app_context, diner, context)
    return select_favourites(dishes, diner.profile, taste, query, limit)
