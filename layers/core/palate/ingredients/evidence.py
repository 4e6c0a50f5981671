"""Derive allergen and diet verdicts, with their reasons, from evidence about foods."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from palate.ingredients.foods import NO_FOODS
from palate.models.verdicts import Allergen, AllergenVerdict, Diet, DietVerdict

AllergenOrDiet = Allergen | Diet

_EXCLUDED_FOODS: dict[AllergenOrDiet, set[str]] = {
    **{allergen: {allergen.replace("_", " ")} for allergen in Allergen},
    Allergen.WHEAT: {"wheat", "gluten free wheat starch"},
    Diet.VEGETARIAN: {"slaughter product", "seafood"},
    Diet.VEGAN: {"animal product"},
    Diet.PESCATARIAN: {"slaughter product"},
    Diet.KOSHER: {"non-kosher animal", "blood"},
    Diet.HALAL: {"non-halal animal", "blood", "alcohol"},
}
# Kosher and halal only if certified, which a recipe does not show.
_CERTIFICATION_DEPENDENT_FOODS = frozenset({"gelatine", "animal rennet"})
RESTRICTION_BITS = {restriction: 1 << index for index, restriction in enumerate(_EXCLUDED_FOODS)}
_MEAT_BIT = 1 << len(RESTRICTION_BITS)
_MEAT_AND_MILK_BITS = _MEAT_BIT | RESTRICTION_BITS[Allergen.MILK]
_MAX_REASONS = 6
_MAX_REASON_LENGTH = 160


class RestrictionFinding(NamedTuple):
    """The verdict for one allergen or diet, with the texts that support it."""

    verdict: AllergenVerdict | DietVerdict
    because: tuple[str, ...] = ()


_NOT_FOUND = RestrictionFinding(AllergenVerdict.NOT_FOUND)
_NO_CONFLICT = RestrictionFinding(DietVerdict.NO_CONFLICT)


class FoodEvidence(NamedTuple):
    """The foods that one line, title or declaration attributes to a dish."""

    text: str
    certain_foods: frozenset[str]
    possible_foods: frozenset[str]
    # Its certain violations, and its certain or possible ones, as `RESTRICTION_BITS`.
    violation_bits: int
    possible_violation_bits: int
    # The foods inside its names, as mango is in "mango chutney". Only `avoid` matches these.
    embedded_foods: frozenset[str] = NO_FOODS


def create_evidence(
    text: str, certain_foods: frozenset[str], possible_foods: frozenset[str] = NO_FOODS
) -> FoodEvidence:
    """Create the evidence for the given foods, with `text` as the reason that users see."""
    violation_bits, possible_bits = _compute_violation_bits(certain_foods)
    return FoodEvidence(
        truncate_text(text),
        certain_foods,
        possible_foods,
        violation_bits,
        possible_bits | _compute_violation_bits(possible_foods)[1],
    )


def truncate_text(text: str, max_length: int = _MAX_REASON_LENGTH) -> str:
    """Shorten `text` to at most `max_length` characters, ending in an ellipsis if shortened."""
    return text if len(text) <= max_length else text[: max_length - 1] + "…"


@lru_cache(maxsize=8192)
def _compute_violation_bits(foods: frozenset[str]) -> tuple[int, int]:
    violation_bits = _MEAT_BIT if "meat" in foods else 0
    for restriction, excluded in _EXCLUDED_FOODS.items():
        if not foods.isdisjoint(excluded):
            violation_bits |= RESTRICTION_BITS[restriction]
    if foods.isdisjoint(_CERTIFICATION_DEPENDENT_FOODS):
        return violation_bits, violation_bits
    return violation_bits, violation_bits | RESTRICTION_BITS[Diet.KOSHER] | RESTRICTION_BITS[
        Diet.HALAL
    ]


def combine_violation_bits(evidence_items: Iterable[FoodEvidence]) -> tuple[int, int]:
    """Return the bits of a dish's certain violations, and of its certain or possible ones."""
    violation_bits = possible_bits = 0
    for evidence in evidence_items:
        violation_bits |= evidence.violation_bits
        possible_bits |= evidence.possible_violation_bits
    return _apply_meat_and_milk_rule(violation_bits), _apply_meat_and_milk_rule(possible_bits)


def _apply_meat_and_milk_rule(bits: int) -> int:
    return (
        bits | RESTRICTION_BITS[Diet.KOSHER]
        if bits & _MEAT_AND_MILK_BITS == _MEAT_AND_MILK_BITS
        else bits
    )


def compute_findings(
    evidence_items: Sequence[FoodEvidence], gap_reasons: Sequence[str]
) -> tuple[dict[Allergen, RestrictionFinding], dict[Diet, RestrictionFinding]]:
    """Return the finding for each allergen and each diet.

    A certain violation takes precedence over an unknown verdict, which any of `gap_reasons` causes.
    An unknown verdict takes precedence over a possible violation.
    """
    evidence_items = [evidence for evidence in evidence_items if evidence.possible_violation_bits]
    violation_bits, possible_bits = combine_violation_bits(evidence_items)
    gaps = _limit_reasons(gap_reasons)
    allergens, diets = {}, {}
    default_finding = RestrictionFinding(AllergenVerdict.UNKNOWN, gaps) if gaps else _NOT_FOUND
    for allergen, bit in _ALLERGEN_BITS:
        if not possible_bits & bit:
            allergens[allergen] = default_finding
        elif violation_bits & bit:
            reasons = _limit_reasons(
                [evidence.text for evidence in evidence_items if evidence.violation_bits & bit]
            )
            allergens[allergen] = RestrictionFinding(AllergenVerdict.CONTAINS, reasons)
        else:
            reasons = _limit_reasons(
                [
                    evidence.text
                    for evidence in evidence_items
                    if evidence.possible_violation_bits & bit
                ]
            )
            allergens[allergen] = (
                default_finding if gaps else RestrictionFinding(AllergenVerdict.MAYBE, reasons)
            )
    default_finding = RestrictionFinding(DietVerdict.UNKNOWN, gaps) if gaps else _NO_CONFLICT
    for diet, bit in _DIET_BITS:
        if violation_bits & bit:
            reasons = _list_conflict_reasons(
                [(evidence.text, evidence.violation_bits) for evidence in evidence_items], bit
            )
            diets[diet] = RestrictionFinding(DietVerdict.CONFLICTS, reasons)
        elif possible_bits & bit and not gaps:
            reasons = _list_conflict_reasons(
                [(evidence.text, evidence.possible_violation_bits) for evidence in evidence_items],
                bit,
            )
            diets[diet] = RestrictionFinding(DietVerdict.MAYBE, reasons)
        else:
            diets[diet] = default_finding
    return allergens, diets


_ALLERGEN_BITS = [(allergen, RESTRICTION_BITS[allergen]) for allergen in Allergen]
_DIET_BITS = [(diet, RESTRICTION_BITS[diet]) for diet in Diet]


def _list_conflict_reasons(text_bits: list[tuple[str, int]], bit: int) -> tuple[str, ...]:
    if direct := [text for text, bits in text_bits if bits & bit]:
        return _limit_reasons(direct)
    meat_text, milk_text = (
        next(text for text, bits in text_bits if bits & required_bit)
        for required_bit in (_MEAT_BIT, RESTRICTION_BITS[Allergen.MILK])
    )
    sources = meat_text if milk_text == meat_text else f"{meat_text}; {milk_text}"
    return (f"meat with dairy: {sources}",)


def _limit_reasons(reasons: Sequence[str]) -> tuple[str, ...]:
    if len(reasons) < 2:
        return tuple(reasons)
    return tuple(dict.fromkeys(reasons))[:_MAX_REASONS]
