"""The nutrients that a catalog may supply, and one dish's amounts of them."""

from enum import StrEnum
from typing import Literal

from pydantic import NonNegativeFloat

from palate.common.base_models import FrozenModel


class Nutrient(StrEnum):
    """A nutrient. Each value ends in its unit, so that an amount cannot be misread."""

    CALORIES = "calories"
    PROTEIN = "protein_g"
    FAT = "fat_g"
    SATURATED_FAT = "saturated_fat_g"
    CARBOHYDRATE = "carbohydrate_g"
    SUGAR = "sugar_g"
    FIBRE = "fibre_g"
    SODIUM = "sodium_mg"
    TRANS_FAT = "trans_fat_g"
    ADDED_SUGAR = "added_sugar_g"
    CHOLESTEROL = "cholesterol_mg"
    POTASSIUM = "potassium_mg"
    PHOSPHORUS = "phosphorus_mg"
    CALCIUM = "calcium_mg"
    MAGNESIUM = "magnesium_mg"
    IRON = "iron_mg"
    ZINC = "zinc_mg"
    COPPER = "copper_mg"
    IODINE = "iodine_ug"
    SELENIUM = "selenium_ug"
    FOLATE = "folate_ug"
    VITAMIN_A = "vitamin_a_ug"
    VITAMIN_B6 = "vitamin_b6_mg"
    VITAMIN_B12 = "vitamin_b12_ug"
    VITAMIN_C = "vitamin_c_mg"
    VITAMIN_D = "vitamin_d_ug"
    VITAMIN_E = "vitamin_e_mg"
    VITAMIN_K = "vitamin_k_ug"
    CAFFEINE = "caffeine_mg"
    OXALATE = "oxalate_mg"
    PURINE = "purine_mg"
    PHENYLALANINE = "phenylalanine_mg"

    @property
    def stem(self) -> str:
        """The name without its unit: `saturated_fat`."""
        return self.name.lower()

    @property
    def label(self) -> str:
        """The name as it stands in a sentence: `saturated fat`, `vitamin K`."""
        first, _, rest = self.stem.partition("_")
        return f"vitamin {rest.upper()}" if first == "vitamin" else self.stem.replace("_", " ")

    @property
    def unit(self) -> str:
        """The unit of its amounts: kcal, g, mg or ug."""
        return "kcal" if self is Nutrient.CALORIES else self.value.rpartition("_")[2]


# What a food label lists. Answers always name these, null where unknown, and goals apply to them.
LABEL_NUTRIENTS = tuple(Nutrient)[:8]


class Nutrition(FrozenModel):
    """A dish's known amounts. A nutrient that is absent is unknown, never zero."""

    amounts: dict[Nutrient, NonNegativeFloat] = {}
    per: Literal["serving", "100g"] = "serving"
    # Estimated and incomplete amounts fail a medical limit.
    quality: Literal["stated", "estimated", "incomplete"] = "stated"

    @property
    def display_amounts(self) -> dict[Nutrient, float | None]:
        """The amounts for a response, with None for each unknown label nutrient."""
        return {**dict.fromkeys(LABEL_NUTRIENTS), **self.amounts}
