"""Export every diner's top recommendations to one file."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from palate.context import AppContext
from palate.models.meal_context import MealContext
from palate.recommender.daily import apply_day_context
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import rank_dishes
from palate.services.dish_lookup import get_dishes
from palate.services.taste import build_taste_profile
from palate_batch.importers.writing import write_rows
from palate_batch.progress import ProgressTracker

# No reasons or notes: they mention allergies and goals, and this file goes to a mailing service.
_COLUMNS = ("user_id", "diner_id", "rank", "dish_id", "title", "url")


def write_recommendations(
    app_context: AppContext,
    path: Path,
    context: Mapping[str, str],
    query: RecommendationQuery,
    track: ProgressTracker,
) -> int:
    """Write each diner's recommendations to `path`, and return the number of diners."""
    dishes, now, diner_count = get_dishes(app_context), app_context.clock(), 0

    def iter_rows() -> Iterator[dict[str, Any]]:
        nonlocal diner_count
        for diner, past_events in track(app_context.diners.iter_all(), None, "Diners"):
            diner_count += 1
            taste = build_taste_profile(app_context, diner, context, past_events)
            ranking = rank_dishes(
                dishes, diner.profile, taste, apply_day_context(query, diner, MealContext(), now)
            )
            for rank, dish in enumerate(map(dishes.get_dish, ranking.rows), 1):
                cells = (diner.account.user_id, diner.id, rank, dish.id, dish.title, dish.url)
                yield dict(zip(_COLUMNS, cells, strict=True))

    write_rows(path, _COLUMNS, iter_rows())
    return diner_count
