"""The roles of the phrases in a medical record."""

from enum import StrEnum, auto


class PhraseRole(StrEnum):
    """The function of a phrase in the text of an allergy or a diet order."""

    # Assigned by the lexicon.
    FOOD = auto()  # A food, which an order excludes only with NO, AVOID or FREE.
    MEANING = auto()  # Implies restrictions or raises an issue by itself: "coeliac".
    DIET = auto()  # The name of a `Diet`.
    NUMBER = auto()  # A sequence of digits.
    UNKNOWN = auto()  # A word that is in no list.

    # From [roles] in words.toml.
    FILLER = auto()  # Has no effect on the restrictions.
    NO = auto()  # Excludes the foods that follow in an order, and negates them in an allergy.
    AVOID = auto()  # Excludes the foods that follow.
    FREE = auto()  # Excludes the foods that precede it.
    EXCEPTION = auto()  # Shows that nearby foods may be allowed: "tolerates".
    NONE_KNOWN = auto()  # States that no allergy is known: "NKDA".
    UNRESTRICTED = auto()  # Names a diet without restrictions: "regular".
    NOT_FOOD = auto()  # A drug or another substance that is not eaten.


class AmountRole(StrEnum):
    """The function of a phrase in the text of a nutrient amount."""

    NUTRIENT = auto()  # The name of a nutrient.
    UNIT = auto()  # A unit of mass, energy or amount of substance.
    MIN = auto()  # Marks a lower bound: "at least".
    MAX = auto()  # Marks an upper bound: "under".
    DAY = auto()  # Marks an amount per day.
    MEAL = auto()  # Marks an amount per meal.
    FILLER = auto()  # Has no effect on the amount.
