"""Create, read and change meal plans. Each access repairs the plan for current restrictions."""

from collections.abc import Callable
from dataclasses import replace
from datetime import date
from math import isnan
from typing import NamedTuple

from palate.common.errors import NotFoundError
from palate.context import AppContext
from palate.models.diner import Diner
from palate.models.dish import Course
from palate.models.nutrients import Nutrient
from palate.models.plan import Meal, Plan, PlanParameters
from palate.planning.bounds import DailyNutrientBound
from palate.planning.meal_candidates import MealCandidateProvider
from palate.planning.planner import Planner
from palate.planning.shopping import ShoppingItem, build_shopping_list
from palate.recommender.daily import apply_current_day, get_local_today
from palate.recommender.query import RecommendationQuery
from palate.recommender.recommend import RecommendedDish, build_recommended_dishes
from palate.services.dish_lookup import get_dishes, get_menu_rules
from palate.services.taste import build_taste_profile


class ScheduledDay(NamedTuple):
    """One day's dishes and nutrient totals."""

    day: date
    # Both are empty for a day that could not be filled.
    meals: list[tuple[Meal, RecommendedDish]]
    totals: dict[Nutrient, float | None]


class Schedule(NamedTuple):
    """A stored plan resolved to dishes, with its shopping list."""

    brief: PlanParameters
    # The bounds that every day satisfies.
    bounds: list[DailyNutrientBound]
    days: list[ScheduledDay]
    shopping: list[ShoppingItem]
    notes: list[str]


def create_schedule(app_context: AppContext, diner: Diner, parameters: PlanParameters) -> Schedule:
    """Solve and store a new plan, avoiding the dishes that the diner swapped out."""
    return _update_plan(
        app_context, diner, lambda planner, plan: planner.create_plan(plan.swapped_out), parameters
    )


def get_current_schedule(app_context: AppContext, diner: Diner) -> Schedule | None:
    """Repair and return the stored plan, or return None if there is none."""
    return (
        _update_plan(app_context, diner, lambda planner, plan: plan) if diner.plan.brief else None
    )


def swap_dish(app_context: AppContext, diner: Diner, day: date, dish_id: str) -> Schedule:
    """Replace the dish `dish_id` on `day`, and return the updated plan."""
    return _update_plan(
        app_context, diner, lambda planner, plan: planner.swap_dish(plan, day, dish_id)
    )


def _update_plan(
    app_context: AppContext,
    diner: Diner,
    change: Callable[[Planner, Plan], Plan],
    parameters: PlanParameters | None = None,
) -> Schedule:
    dishes, now = get_dishes(app_context), app_context.clock()
    planner: Planner
    notes: list[str]

    def apply_change(diner: Diner) -> Diner:
        nonlocal planner, notes
        if not (plan_parameters := parameters or diner.plan.brief):
            raise NotFoundError("There is no plan yet. Make one with POST …/plan.")
        first_day_query = apply_current_day(
            RecommendationQuery(count=0, day=plan_parameters.start), diner, now
        )
        taste, earliest_date = (
            build_taste_profile(app_context, diner, {}),
            min(get_local_today(diner, now), plan_parameters.start),
        )
        planner = Planner(
            MealCandidateProvider(
                dishes, diner.profile, taste, first_day_query.jitter_seed, earliest_date
            ),
            plan_parameters,
        )
        plan, notes = planner.repair_plan(change(planner, diner.plan))
        return replace(diner, plan=plan)

    plan = app_context.diners.update(diner, apply_change).plan
    return _build_schedule(app_context, planner, planner.get_plan_rows(plan), notes)


def _build_schedule(
    app_context: AppContext, planner: Planner, rows: list[list[int]], notes: list[str]
) -> Schedule:
    days = [
        _build_scheduled_day(planner, day, day_rows)
        for day, day_rows in zip(planner.parameters.dates, rows, strict=True)
    ]
    meals = [meal for day in days for meal in day.meals]

    bounds, default_bound = list(planner.required_bounds), planner.default_calorie_bound
    if default_bound and all(
        default_bound.is_satisfied(planner.sum_nutrient(day_rows, default_bound.nutrient))
        for day_rows in rows
        if day_rows
    ):
        bounds.append(default_bound)
    elif default_bound:
        notes.append("Not every day could be kept to a usual number of calories.")
    courses = {recommended.course for meal, recommended in meals if meal is not Meal.SNACK}
    if courses & {Course.STARTER, Course.SIDE}:
        notes.append("Too few meals fit, so starters and sides stand in for some.")
    notes += planner.candidate_provider.candidate_set.restriction_result.notes

    shopping = build_shopping_list(
        (recommended.dish for _, recommended in meals), get_menu_rules(app_context).vocabulary
    )
    return Schedule(planner.parameters, bounds, days, shopping, notes)


def _build_scheduled_day(planner: Planner, day: date, rows: list[int]) -> ScheduledDay:
    if not rows:
        return ScheduledDay(day, [], {})
    provider = planner.candidate_provider
    recommended_dishes = build_recommended_dishes(
        provider.dishes,
        rows,
        provider.profile,
        provider.taste,
        provider.candidate_set.restriction_result,
    )
    totals = {
        nutrient: planner.sum_nutrient(rows, nutrient) for nutrient in provider.dishes.nutrients
    }
    return ScheduledDay(
        day,
        list(zip(planner.parameters.meals, recommended_dishes, strict=True)),
        {nutrient: None if isnan(total) else round(total, 2) for nutrient, total in totals.items()},
    )


def clear_plan(app_context: AppContext, diner: Diner) -> None:
    """Delete the diner's plan, including its list of swapped-out dishes."""
    app_context.diners.update(diner, lambda diner: replace(diner, plan=Plan()))
