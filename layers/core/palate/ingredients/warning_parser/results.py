"""The results of the warning parser, and their conversion to evidence."""

from dataclasses import dataclass
from typing import NamedTuple

from palate.ingredients.claims import IMPLIED_DIETS
from palate.ingredients.evidence import RESTRICTION_BITS, FoodEvidence, create_evidence
from palate.ingredients.foods import ANY_FOOD, NO_FOODS
from palate.ingredients.vocabulary import Vocabulary
from palate.models.verdicts import Allergen, Diet

_ALL_ALLERGEN_BITS = sum(RESTRICTION_BITS[allergen] for allergen in Allergen)


@dataclass(frozen=True, slots=True)
class WarningFindings:
    """What a text states against a dish. Instances are merged with `|`."""

    # Names that `TermScanner.find_food` resolves.
    contains: frozenset[str] = NO_FOODS
    may_contain: frozenset[str] = NO_FOODS
    denied_diets: frozenset[Diet] = frozenset()
    doubted_diets: frozenset[Diet] = frozenset()
    # A warning about allergens does not say which.
    may_contain_any_allergen: bool = False
    # The text says that the allergens are not known.
    is_unknown: bool = False
    # Items of a list of allergens that name no known food.
    unrecognised: frozenset[str] = frozenset()

    def __or__(self, other: "WarningFindings") -> "WarningFindings":
        return WarningFindings(
            self.contains | other.contains,
            self.may_contain | other.may_contain,
            self.denied_diets | other.denied_diets,
            self.doubted_diets | other.doubted_diets,
            self.may_contain_any_allergen or other.may_contain_any_allergen,
            self.is_unknown or other.is_unknown,
            self.unrecognised | other.unrecognised,
        )

    def __bool__(self) -> bool:
        return self != NO_FINDINGS

    def build_evidence(self, reason: str, vocabulary: Vocabulary) -> FoodEvidence:
        """Build the evidence for the foods and diets, with `reason` as its text."""
        contained, possible = (
            [food for name in names if (food := vocabulary.scanner.find_food(name))]
            for names in (self.contains, self.contains | self.may_contain)
        )
        certain_foods = NO_FOODS.union(*(food.certain_foods for food in contained))
        possible_foods = NO_FOODS.union(
            *(
                food.certain_foods | food.possible_foods | food.declared_ambiguous_foods
                for food in possible
            )
        )
        result = create_evidence(reason, certain_foods, possible_foods - {ANY_FOOD})
        diet_bits = _get_diet_bits(self.denied_diets | self.doubted_diets)
        allergen_bits = _ALL_ALLERGEN_BITS if self.may_contain_any_allergen else 0
        return result._replace(
            violation_bits=result.violation_bits | _get_diet_bits(self.denied_diets),
            possible_violation_bits=result.possible_violation_bits | diet_bits | allergen_bits,
        )


NO_FINDINGS = WarningFindings()


class ParsedWarnings(NamedTuple):
    """The warnings in a text, and the text that remains without them."""

    # Each sentence that counts against the dish, as written, with its findings.
    sentences: tuple[tuple[str, WarningFindings], ...]
    # The text without warnings and assurances. Qualifiers stay, as in "gluten-free bread".
    remainder: str
    # The same without qualifiers, for callers that look up single words.
    unqualified_remainder: str
    # The text has a warning or an assurance, and no other word that could name a food.
    is_statement_only: bool = False

    @property
    def findings(self) -> WarningFindings:
        """The findings of all sentences."""
        total = NO_FINDINGS
        for _, findings in self.sentences:
            total |= findings
        return total


def _get_diet_bits(diets: frozenset[Diet]) -> int:
    """Return the bits of `diets` and of every stricter diet."""
    return sum(
        RESTRICTION_BITS[diet]
        for diet in Diet
        if diets.intersection(IMPLIED_DIETS.get(diet, (diet,)))
    )
