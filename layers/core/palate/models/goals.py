"""A diner's nutrition goals."""

from enum import StrEnum
from typing import Annotated, Any

from pydantic import BeforeValidator

from palate.models.nutrients import LABEL_NUTRIENTS, Nutrient


class Goal(StrEnum):
    """The direction in which a diner wants a nutrient to go."""

    REDUCE = "reduce"
    MAINTAIN = "maintain"
    INCREASE = "increase"


class GoalNutrient(StrEnum):
    """A nutrient that can have a goal. Goals have no amounts, so the names have no units."""

    CALORIES = "calories"
    PROTEIN = "protein"
    FAT = "fat"
    SATURATED_FAT = "saturated_fat"
    CARBOHYDRATE = "carbohydrate"
    SUGAR = "sugar"
    FIBRE = "fibre"
    SODIUM = "sodium"

    @property
    def nutrient(self) -> Nutrient:
        """The same nutrient, with its unit."""
        return Nutrient[self.name]


_NUTRIENT_ALIASES = {nutrient.value: nutrient.stem for nutrient in LABEL_NUTRIENTS} | {
    "fiber": "fibre"
}


def _resolve_nutrient_alias(name: Any) -> Any:
    return _NUTRIENT_ALIASES.get(name, name)


Goals = dict[Annotated[GoalNutrient, BeforeValidator(_resolve_nutrient_alias)], Goal]
