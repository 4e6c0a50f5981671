"""The allergens and diets that Palate checks, and the verdicts that it gives for each."""

from enum import StrEnum


class Allergen(StrEnum):
    """An allergen of the FDA's nine or the EU's fourteen."""

    MILK = "milk"
    EGG = "egg"
    FISH = "fish"
    CRUSTACEAN = "crustacean"
    MOLLUSC = "mollusc"
    TREE_NUT = "tree_nut"
    PEANUT = "peanut"
    WHEAT = "wheat"
    GLUTEN = "gluten"
    SOY = "soy"
    SESAME = "sesame"
    CELERY = "celery"
    MUSTARD = "mustard"
    LUPIN = "lupin"
    SULPHITE = "sulphite"


class Diet(StrEnum):
    """A diet that rules out some foods."""

    VEGETARIAN = "vegetarian"
    VEGAN = "vegan"
    PESCATARIAN = "pescatarian"
    KOSHER = "kosher"
    HALAL = "halal"


class AllergenVerdict(StrEnum):
    """Whether a dish has an allergen. Only `not_found` passes an allergy."""

    CONTAINS = "contains"
    MAYBE = "maybe"
    NOT_FOUND = "not_found"
    UNKNOWN = "unknown"


class DietVerdict(StrEnum):
    """Whether a dish fits a diet."""

    CONFLICTS = "conflicts"
    MAYBE = "maybe"
    NO_CONFLICT = "no_conflict"
    DECLARED = "declared"
    UNKNOWN = "unknown"
