"""Adds the date to a query, which determines the dishes served and the daily jitter."""

from dataclasses import replace
from datetime import date

from palate.common.text import compute_hash64
from palate.models.diner import Diner
from palate.models.meal_context import MealContext
from palate.recommender.query import RecommendationQuery


def apply_day_context(
    query: RecommendationQuery, diner: Diner, meal_context: MealContext, now: float
) -> RecommendationQuery:
    """Return `query` with its day and jitter seed set, given the Unix time `now`.

    There is no jitter on the day of the quiz, so the diner gets the top dishes; later days vary
    among the near-best.
    """
    time_zone = diner.profile.time_zone
    day = query.day or meal_context.get_local_date(time_zone, now)
    quiz_day = MealContext(time_zone=meal_context.time_zone).get_local_date(
        time_zone, max(diner.account.created, diner.quiz.effective.opened / 10)
    )
    jitter_seed = compute_hash64(f"{diner.id} {day}") if day > quiz_day and not query.like else None
    return replace(query, day=day, is_day_explicit=bool(query.day), jitter_seed=jitter_seed)


def apply_current_day(query: RecommendationQuery, diner: Diner, now: float) -> RecommendationQuery:
    """Call `apply_day_context` with an empty meal context."""
    return apply_day_context(query, diner, MealContext(), now)


def get_local_today(diner: Diner, now: float) -> date:
    """Return the date in the diner's time zone at the Unix time `now`."""
    return MealContext().get_local_date(diner.profile.time_zone, now)
