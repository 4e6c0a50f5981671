"""Survey options, eligible dishes and explanations."""

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.models.dish import Course
from palate.models.goals import GoalNutrient
from palate.models.nutrients import Nutrient
from palate.models.venue import VenueId
from palate.models.verdicts import Allergen, AllergenVerdict, Diet, DietVerdict
from palate.nutrition.presets import RestrictionPreset
from palate.recommender.explain import (
    ExclusionCount,
    RestrictionViolation,
)
from palate_functions.schemas.dish_lists import DishId
from palate_functions.schemas.dishes import DishList


class NutrientOption(FrozenModel):
    """A nutrient that the survey can ask about."""

    name: Nutrient = Field(description="The nutrient's key in limits.")
    goal: GoalNutrient | None = Field(
        description="The nutrient's key in goals, or null if it takes no goal."
    )
    label: str = Field(description="The name to display.")
    unit: str = Field(description="The unit of amounts and limits.")


class SurveyOptions(FrozenModel):
    """The choices that a survey can offer for the published catalog."""

    diets: list[Diet] = Field(description="The supported diets.")
    allergens: list[Allergen] = Field(description="The supported allergens.")
    nutrients: list[NutrientOption] = Field(description="The nutrients that the catalog supplies.")
    presets: tuple[RestrictionPreset, ...] = Field(description="Predefined sets of restrictions.")
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )


class EligibilitySummary(FrozenModel):
    """How many dishes a profile allows."""

    total: int = Field(description="The number of dishes in the catalog.")
    fitting: int = Field(description="The number of dishes that pass every restriction.")
    meals: int = Field(description="How many of the `fitting` dishes are meals.")
    removed: list[ExclusionCount] = Field(description="How many dishes each restriction excludes.")
    notes: list[str] = Field(
        description="Why no dish fits, and how restrictions and goals were applied."
    )


class EligibleDishList(EligibilitySummary, DishList):
    """A page of the dishes that a profile allows, with counts for the whole catalog."""


class AllergenVerdictView(FrozenModel):
    """Whether a dish contains an allergen."""

    verdict: AllergenVerdict = Field(description="The verdict for this allergen.")
    because: tuple[str, ...] = Field(
        description="The evidence for the verdict, such as ingredients."
    )


class DietVerdictView(FrozenModel):
    """Whether a dish suits a diet."""

    verdict: DietVerdict = Field(description="The verdict for this diet.")
    because: tuple[str, ...] = Field(
        description="The evidence for the verdict, such as ingredients."
    )


class ExplanationRequest(FrozenModel):
    """The dish to explain."""

    dish: DishId = Field(description="The dish's id.")
    venue: VenueId | None = Field(
        None, description="The venue on whose menu the dish is. Omit it for a catalog dish."
    )


class DishExplanation(FrozenModel):
    """Why a dish does or does not pass a diner's restrictions."""

    id: str = Field(description="The dish's id.")
    title: str = Field(description="The dish's name.")
    course: Course = Field(description="The dish's course.")
    fits: bool = Field(
        description="Whether the dish passes every restriction. It may still rank low because "
        "of goals, taste or course."
    )
    objections: list[RestrictionViolation] = Field(
        description="The restrictions that the dish violates."
    )
    allergens: dict[Allergen, AllergenVerdictView] = Field(
        description="The verdict for each allergen."
    )
    diets: dict[Diet, DietVerdictView] = Field(description="The verdict for each diet.")
    conflicts: tuple[str, ...] = Field(
        description="The dish's labels that are contradicted or not trusted."
    )
    checked: str = Field(
        description="What Palate's checks do and do not cover. Show it with the dishes."
    )
