"""Derives each meal's candidate dishes and their costs from the recommender's ranking."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.catalog.terms import build_title_terms
from palate.common.arrays import Floats, Mask, find_first_rows
from palate.common.text import tokenize_words
from palate.models.dish import Course
from palate.models.plan import Meal
from palate.models.profile import Profile
from palate.planning.day_combinations import MealSlot
from palate.recommender.query import RecommendationQuery, iter_query_filters
from palate.recommender.recommend import CandidateSet, build_candidate_set, build_tiers, rank_dishes
from palate.recommender.taste_profile import TasteProfile

# Costs rise from 0 to 1 over the ranked dishes. All other dishes cost `_UNRANKED_COST`.
_RANKED_DISH_COUNT, _UNRANKED_COST = 300, 1.3
# Unranked dishes help to meet bounds. The cap bounds the solving time in a large catalog.
_MAX_UNRANKED_CANDIDATES = 4000
# The penalties for, in order: a roast at breakfast or porridge for dinner; a side dish as a meal; a
# dessert as a snack.
_WRONG_MEAL_TIME_PENALTY, _NON_MEAL_PENALTY, _NON_SNACK_PENALTY = 1.2, 1.5, 0.3
_BREAKFAST_WORDS = ("breakfast", "frühstück")
_BREAKFAST_TITLES = (
    *("porridge", "oatmeal", "overnight oats", "granola", "muesli", "waffle", "french toast"),
    *("omelette", "omelet", "scrambled egg", "shakshuka", "benedict", "muffin", "bagel"),
)
_SNACK_COURSES = (Course.SNACK, Course.STARTER, Course.SIDE, Course.DESSERT)


@dataclass(frozen=True)
class MealCandidateProvider:
    """Supplies one diner's candidate dishes and costs for each day and meal."""

    dishes: DishTable
    profile: Profile
    taste: TasteProfile
    jitter_seed: int | None
    # The plan's first day, or today if that is earlier.
    since: date

    @cached_property
    def candidate_set(self) -> CandidateSet:
        """The dishes that pass the diner's restrictions and feedback, on any day."""
        return build_candidate_set(
            self.dishes, self.profile, self.taste, RecommendationQuery(count=0)
        )

    def get_served_mask(self, day: date) -> Mask:
        """Return a mask of the dishes served on `day`.

        An archive's dates are ignored, but a menu's dates apply even after it has ended.
        """
        is_archive = self.dishes.calendar.is_historical(self.since)
        day_filters = iter_query_filters(
            self.dishes, RecommendationQuery(count=0, day=day, is_day_explicit=not is_archive)
        )
        return next(
            (day_filter.passed for day_filter in day_filters), np.ones(len(self.dishes), bool)
        )

    def build_meal_slots(self, day: date, meals: Sequence[Meal]) -> list[MealSlot]:
        """Return a slot with the candidates and costs for each of `meals` on `day`."""
        available = self.candidate_set.candidate_mask & self.get_served_mask(day)
        slots = []
        for meal in meals:
            costs = self._get_costs(meal)
            rows = np.flatnonzero(available & (costs < _UNRANKED_COST))
            rows = np.union1d(
                rows, find_first_rows(available & np.isfinite(costs), _MAX_UNRANKED_CANDIDATES)
            )
            slots.append(MealSlot(rows, costs[rows]))
        return slots

    def _get_costs(self, meal: Meal) -> Floats:
        """Return each dish's cost as `meal`, which is infinite if it cannot be that meal."""
        if meal is Meal.SNACK:
            return self._snack_costs
        return self._breakfast_costs if meal is Meal.BREAKFAST else self._main_meal_costs

    @cached_property
    def _main_meal_costs(self) -> Floats:
        (meals, _), *fillers = build_tiers(self.dishes, RecommendationQuery(count=0))
        costs = self._compute_rank_costs(meals & ~self._breakfast_mask)
        costs[meals & self._breakfast_mask] = _UNRANKED_COST + _WRONG_MEAL_TIME_PENALTY
        for filler, _ in fillers:
            costs[filler] = _UNRANKED_COST + _NON_MEAL_PENALTY
        return costs

    @cached_property
    def _breakfast_costs(self) -> Floats:
        breakfast_mask = self._breakfast_mask & self.dishes.get_course_mask(
            Course.MEAL, Course.SNACK
        )
        costs: Floats = np.minimum(
            self._compute_rank_costs(breakfast_mask),
            self._main_meal_costs + _WRONG_MEAL_TIME_PENALTY,
        )
        return costs

    @cached_property
    def _snack_costs(self) -> Floats:
        costs = self._compute_rank_costs(self.dishes.get_course_mask(*_SNACK_COURSES))
        costs[~self.dishes.get_course_mask(Course.SNACK)] += _NON_SNACK_PENALTY
        return costs

    @cached_property
    def _breakfast_mask(self) -> Mask:
        titles = (build_title_terms(tokenize_words(title)) for title in _BREAKFAST_TITLES)
        masks = map(self.dishes.get_word_mask, (*map(tokenize_words, _BREAKFAST_WORDS), *titles))
        breakfast_mask: Mask = np.logical_or.reduce(list(masks))
        return breakfast_mask

    def _compute_rank_costs(self, within: Mask) -> Floats:
        query = RecommendationQuery(
            count=_RANKED_DISH_COUNT, course="any", within=within, jitter_seed=self.jitter_seed
        )
        rows = rank_dishes(self.dishes, self.profile, self.taste, query).rows
        costs = np.where(within, _UNRANKED_COST, np.inf)
        costs[rows] = np.sqrt(np.arange(len(rows)) / _RANKED_DISH_COUNT)
        return costs
