"""The recommendation pipeline: restrictions, filters, goal pool, taste scores, reranking."""

from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.catalog.terms import build_title_terms
from palate.common.arrays import Mask
from palate.common.text import tokenize_words
from palate.models.dish import Course, Dish
from palate.models.feedback import find_declined_dishes
from palate.models.profile import Profile
from palate.nutrition.goals import choose_pool
from palate.recommender.explain import explain_empty_result, explain_empty_venue_result
from palate.recommender.query import (
    QueryFilter,
    RecommendationQuery,
    SimilarityTarget,
    iter_query_filters,
)
from palate.recommender.reasons import (
    build_fallback_reason,
    build_popularity_reasons,
    build_taste_reasons,
    iter_goal_reasons,
    iter_warnings,
)
from palate.recommender.rerank import rerank_dishes
from palate.recommender.restrictions import RestrictionResult, apply_restrictions
from palate.recommender.taste_profile import TasteProfile


class CandidateSet(NamedTuple):
    """The dishes that remain after restrictions, feedback and query filters."""

    restriction_result: RestrictionResult
    # Dishes that pass the restrictions and are not excluded by the diner's feedback.
    eligible_mask: Mask
    query_filters: list[QueryFilter]
    # Eligible dishes that also pass every query filter.
    candidate_mask: Mask


class Ranking(NamedTuple):
    """One page of ranked dish rows."""

    rows: list[int]
    restriction_result: RestrictionResult
    notes: list[str]
    # Whether more dishes follow this page.
    has_more: bool


class RecommendedDish(NamedTuple):
    """A dish with the reasons for recommending it and any warnings."""

    dish: Dish
    course: Course
    reasons: list[str]
    notes: list[str]


class RecommendationResult(NamedTuple):
    """One page of recommended dishes, with notes about the whole result."""

    offers: list[RecommendedDish]
    restriction_result: RestrictionResult
    notes: list[str]
    has_more: bool


def recommend_dishes(
    dishes: DishTable, profile: Profile, taste: TasteProfile, query: RecommendationQuery
) -> RecommendationResult:
    """Return one page of ranked dishes for a diner, each with reasons and warnings.

    Restrictions are never relaxed. If no dish matches, the result is empty and a note explains why.

    Args:
        dishes: The catalog or menu to recommend from.
        profile: The diner's restrictions, which exclude dishes, and nutrition goals, which select
            the pool that is ranked first.
        taste: The diner's quiz answers and feedback, and the engine that scores the pool.
        query: The page (`skip`, `count`), the filters and the ranking options.
    """
    rows, restriction_result, notes, has_more = rank_dishes(dishes, profile, taste, query)
    recommended = build_recommended_dishes(
        dishes, rows, profile, taste, restriction_result, query.like
    )
    return RecommendationResult(recommended, restriction_result, notes, has_more)


def build_recommended_dishes(
    dishes: DishTable,
    rows: list[int],
    profile: Profile,
    taste: TasteProfile,
    restriction_result: RestrictionResult,
    similarity_target: SimilarityTarget | None = None,
) -> list[RecommendedDish]:
    """Attach reasons and warnings to `rows`, which must already have passed the restrictions.

    If `similarity_target` is given, its reason replaces the taste reasons.
    """
    if similarity_target:
        personal_reasons: list[str | None] = [similarity_target.reason] * len(rows)
    else:
        personal_reasons = build_taste_reasons(dishes, rows, taste, restriction_result.allowed)
    recommended = []
    for row, personal_reason, popularity_reason in zip(
        rows, personal_reasons, build_popularity_reasons(dishes, rows, taste), strict=True
    ):
        dish = dishes.get_dish(row)
        reasons = list(
            filter(
                None,
                [
                    personal_reason,
                    *iter_goal_reasons(dishes, row, dish, profile),
                    popularity_reason,
                ],
            )
        )
        warnings = list(iter_warnings(dishes, row, dish, profile))
        recommended.append(
            RecommendedDish(
                dish,
                dishes.get_course(row),
                reasons or [build_fallback_reason(restriction_result, row, taste)],
                warnings,
            )
        )
    return recommended


def build_candidate_set(
    dishes: DishTable, profile: Profile, taste: TasteProfile, query: RecommendationQuery
) -> CandidateSet:
    """Apply the diner's restrictions, their feedback and the query's filters to `dishes`."""
    restriction_result = apply_restrictions(dishes, profile.restrictions)
    eligible_mask = restriction_result.allowed & taste.get_eligible_mask(dishes, query.only_new)
    query_filters = list(iter_query_filters(dishes, query))
    candidate_mask = np.logical_and.reduce(
        [eligible_mask, *(query_filter.passed for query_filter in query_filters)]
    )
    return CandidateSet(restriction_result, eligible_mask, query_filters, candidate_mask)


def rank_dishes(
    dishes: DishTable, profile: Profile, taste: TasteProfile, query: RecommendationQuery
) -> Ranking:
    """Return one page of ranked rows, without reasons.

    Within each tier, the goal pool comes first, ordered by score; the other candidates follow in
    order of goal cost.

    Args:
        dishes: The catalog or menu to rank.
        profile: The diner's restrictions and nutrition goals.
        taste: Scores the pool, unless `query.like` is set.
        query: The page, the filters and the ranking options.
    """
    restriction_result, eligible_mask, query_filters, candidate_mask = build_candidate_set(
        dishes, profile, taste, query
    )
    notes = [
        *restriction_result.notes,
        *(query_filter.note for query_filter in query_filters if query_filter.note),
    ]
    familiar_mask = dishes.get_key_mask(list(taste.favourites))

    rows: list[int] = []
    preceding_count = 0  # The number of ranked dishes before the current segment.

    def consume_page_range(size: int) -> range:
        """Advance past a segment of `size` dishes and return its positions on this page."""
        nonlocal preceding_count
        start, preceding_count = query.skip - preceding_count, preceding_count + size
        return range(max(start, 0), min(start + query.count, size))

    for tier, tier_note in build_tiers(dishes, query):
        candidates = np.flatnonzero(candidate_mask & tier)
        if not len(candidates) or preceding_count >= query.skip + query.count:
            preceding_count += len(candidates)
            continue
        # A similarity query ranks all candidates, so goals must not narrow the pool.
        pool = choose_pool(dishes.percentiles, candidates, {} if query.like else profile.goals)
        # Include the goal notes only for the first non-empty tier.
        notes += tier_note if preceding_count else tier_note + pool.notes
        if positions := consume_page_range(len(pool.rows)):
            scores = (
                query.like.scores[pool.rows]
                if query.like
                else taste.score_dishes(dishes, pool.rows)
            )
            rows += rerank_dishes(
                dishes, pool.rows, scores, positions, familiar_mask, query.jitter_seed
            )
        if positions := consume_page_range(len(pool.remaining_rows)):
            rows += pool.select_next_best(positions.stop)[positions.start :].tolist()
    if not preceding_count:
        notes.append(
            explain_empty_result(dishes, restriction_result, eligible_mask, query_filters)
            if query.within is None
            else explain_empty_venue_result(
                restriction_result.allowed & query.within, candidate_mask
            )
        )
    declined_rows = dishes.find_rows(find_declined_dishes(taste.deferred_events))[0].tolist()
    rows = [row for row in rows if row not in declined_rows]
    return Ranking(rows, restriction_result, notes, preceding_count > query.skip + query.count)


def build_tiers(dishes: DishTable, query: RecommendationQuery) -> list[tuple[Mask, list[str]]]:
    """Return dish masks in priority order, each with the notes to show if it is used."""
    if not query.search:
        return _build_course_tiers(dishes, query)
    title_match_mask = dishes.get_word_mask(build_title_terms(tokenize_words(query.search)))
    return [
        (tier & search_mask, note)
        for search_mask in (title_match_mask, ~title_match_mask)
        for tier, note in _build_course_tiers(dishes, query)
    ]


def _build_course_tiers(
    dishes: DishTable, query: RecommendationQuery
) -> list[tuple[Mask, list[str]]]:
    if isinstance(query.course, Course):
        return [(dishes.get_course_mask(query.course), [])]
    meal_mask = dishes.get_course_mask(Course.MEAL)
    if query.course == "any" or query.among is not None or not meal_mask.any():
        return [(np.ones(len(dishes), bool), [])]
    if query.within is not None:
        return [(meal_mask, []), (~meal_mask, [])]
    note = "There are no more meals that fit, so starters and sides fill the list."
    return [(meal_mask, []), (dishes.get_course_mask(Course.STARTER, Course.SIDE), [note])]
