"""A meal plan as it is asked for, and as it is stored."""

from datetime import date, timedelta
from enum import StrEnum

from palate.common.base_models import FrozenModel, StoredModel
from palate.models.nutrient_limits import NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.quiz import DishKeys


class Meal(StrEnum):
    """A meal of the day."""

    BREAKFAST = "breakfast"
    LUNCH = "lunch"
    DINNER = "dinner"
    SNACK = "snack"


class PlanParameters(FrozenModel):
    """The days, meals and daily nutrient bounds that a plan was requested with."""

    start: date
    days: int
    meals: tuple[Meal, ...]
    daily: dict[Nutrient, NutrientLimit]

    @property
    def dates(self) -> list[date]:
        """Each date that the plan covers."""
        return [self.start + timedelta(day) for day in range(self.days)]


class Plan(StoredModel):
    """A diner's stored meal plan. If `brief` is None, the diner has no plan."""

    brief: PlanParameters | None = None
    # For each day, one dish key for each meal, or no keys if the day is empty.
    days: tuple[DishKeys, ...] = ()
    # The latest last.
    swapped_out: DishKeys = ()
