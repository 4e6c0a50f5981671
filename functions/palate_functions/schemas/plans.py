"""Meal plans."""

from datetime import date

from pydantic import Field, StrictInt

from palate.common.base_models import FrozenModel
from palate.models.nutrient_limits import NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.plan import Meal
from palate.planning.bounds import BoundSource, DailyNutrientBound
from palate.planning.shopping import ShoppingItem
from palate.recommender.explain import CHECK_SCOPE_DISCLAIMER
from palate.services.meal_plans import (
    Schedule,
    ScheduledDay,
)
from palate_functions.schemas.dish_lists import DishId, IsoDate
from palate_functions.schemas.dishes import RecommendedDishView


class PlanRequest(FrozenModel):
    """The parameters of a new meal plan."""

    start: IsoDate | None = Field(None, description="The first day. The default is today.")
    days: StrictInt = Field(7, ge=1, le=14, description="The number of days.")
    meals: list[Meal] = Field(
        list(Meal)[:3], min_length=1, max_length=5, description="The meals of each day."
    )
    daily: dict[Nutrient, NutrientLimit] = Field(
        {}, description="Daily nutrient limits, in addition to those of the profile."
    )


class SwapMealRequest(FrozenModel):
    """The planned meal to replace."""

    day: IsoDate = Field(description="The date of the meal.")
    dish: DishId = Field(coerce_numbers_to_str=True, description="The id of the dish to replace.")


class DailyBound(FrozenModel):
    """A nutrient bound that every day of the plan satisfies."""

    nutrient: Nutrient = Field(description="The bounded nutrient.")
    label: str = Field(description="The nutrient's name to display.")
    unit: str = Field(description="The unit of `min` and `max`.")
    min: float | None = Field(description="The daily minimum, if any.")
    max: float | None = Field(description="The daily maximum, if any.")
    source: BoundSource = Field(
        description='The bound\'s origin. "usual" is the default for each calorie bound that is '
        "not set, used if it can be met."
    )
    set_by: str | None = Field(
        description="A phrase that says who imposed the bound, if anyone did."
    )


class PlannedMeal(FrozenModel):
    """One meal of a plan."""

    meal: Meal = Field(description="The meal of the day.")
    dish: RecommendedDishView = Field(description="The planned dish.")


class PlannedDay(FrozenModel):
    """One day of a plan."""

    day: date = Field(description="The date.")
    meals: list[PlannedMeal] = Field(description="The meals. Empty if the day could not be filled.")
    totals: dict[Nutrient, float | None] = Field(
        description="Nutrient totals for one serving of each meal; null where a dish has no "
        "reliable amount."
    )


class MealPlan(FrozenModel):
    """A meal plan and its shopping list."""

    start: date = Field(description="The first day.")
    meals: tuple[Meal, ...] = Field(description="The meals of each day.")
    daily: dict[Nutrient, NutrientLimit] = Field(
        description="The daily limits that the request gave."
    )
    bounds: list[DailyBound] = Field(description="The bounds that every day satisfies.")
    days: list[PlannedDay] = Field(description="The days, in order.")
    shopping: list[ShoppingItem] = Field(description="The ingredients to buy.")
    notes: list[str] = Field(
        description="What was changed or could not be met, and how restrictions were applied."
    )
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )


def build_plan_view(schedule: Schedule) -> MealPlan:
    """Build the response for `schedule`."""
    parameters = schedule.brief
    return MealPlan(
        start=parameters.start,
        meals=parameters.meals,
        daily=parameters.daily,
        bounds=list(map(_build_bound_view, schedule.bounds)),
        days=list(map(_build_day_view, schedule.days)),
        shopping=schedule.shopping,
        notes=schedule.notes,
        checked=CHECK_SCOPE_DISCLAIMER,
    )


def _build_day_view(day: ScheduledDay) -> PlannedDay:
    meals = [
        PlannedMeal(meal=meal, dish=RecommendedDishView.from_recommended_dish(recommended))
        for meal, recommended in day.meals
    ]
    return PlannedDay(day=day.day, meals=meals, totals=day.totals)


def _build_bound_view(bound: DailyNutrientBound) -> DailyBound:
    nutrient = bound.nutrient
    return DailyBound(
        **dict(bound.limit),
        nutrient=nutrient,
        label=nutrient.label,
        unit=nutrient.unit,
        source=bound.source,
        set_by=bound.origin,
    )
