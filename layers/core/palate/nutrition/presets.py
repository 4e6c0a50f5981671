"""Restriction presets for a profile, each based on a public guideline."""

from pydantic import Field

from palate.common.base_models import FrozenModel
from palate.models.nutrient_limits import NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.verdicts import Allergen


class RestrictionPreset(FrozenModel):
    """Restrictions to copy into a profile and edit there. The profile does not store its name."""

    id: str = Field(description="The preset's identifier.")
    name: str = Field(description="The preset's display name.")
    allergens: tuple[Allergen, ...] = Field(default=(), description="The allergens to exclude.")
    limits: dict[Nutrient, NutrientLimit] = Field(
        default={}, description="The limits per serving, by nutrient."
    )
    source: str = Field(description="The guideline that the values come from.")
    notice: str = Field(
        default="This is not medical advice. Ask your doctor or dietitian what is right for you.",
        description="A disclaimer to display with the preset.",
    )


PRESETS = (
    RestrictionPreset(
        id="coeliac",
        name="Coeliac",
        allergens=(Allergen.GLUTEN,),
        source="The Academy of Nutrition and Dietetics advises people with coeliac disease to "
        "avoid wheat in all its forms, barley, rye and triticale, and oats that are not labelled "
        "gluten-free.",
    ),
    RestrictionPreset(
        id="low_sodium",
        name="Low sodium",
        limits={Nutrient.SODIUM: NutrientLimit(max=500)},
        source="A third of 1,500 mg a day, the lower sodium level of the DASH eating plan from the "
        "US National Heart, Lung, and Blood Institute.",
    ),
    RestrictionPreset(
        id="carbohydrate_a_meal",
        name="Carbohydrate a meal",
        limits={Nutrient.CARBOHYDRATE: NutrientLimit(max=60)},
        source="The top of the 45 to 60 g a meal that the American Diabetes Association has "
        "given as a starting point for carbohydrate counting. Targets differ between people.",
    ),
)
