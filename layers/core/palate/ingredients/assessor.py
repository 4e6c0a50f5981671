"""Assess every dish of a catalog for allergens and diets."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from palate.ingredients.avoidance import collect_avoidable_foods
from palate.ingredients.claims import (
    IMPLIED_DIETS,
    extract_claims,
    find_distrusted_diets,
    format_claim_label,
)
from palate.ingredients.contents import ContentsResolver, DishContents
from palate.ingredients.evidence import RestrictionFinding, combine_violation_bits, compute_findings
from palate.ingredients.foods import ANY_FOOD, NO_FOODS
from palate.ingredients.vocabulary import Vocabulary
from palate.models.dish import Dish
from palate.models.verdicts import Allergen, AllergenVerdict, Diet, DietVerdict

_VIOLATION_VERDICTS = (AllergenVerdict.CONTAINS, DietVerdict.CONFLICTS)
_NO_INGREDIENTS_REASON = "no ingredients are listed"
_UNLABELLED_FINDING = RestrictionFinding(
    DietVerdict.UNKNOWN, (f"{_NO_INGREDIENTS_REASON}, and no trusted label says so",)
)


class DishAssessment(NamedTuple):
    """The verdicts and foods of one dish."""

    allergens: Mapping[Allergen, RestrictionFinding]
    diets: Mapping[Diet, RestrictionFinding]
    # Every certain or possible food, with its families and constituents. `avoid` matches these.
    foods: frozenset[str]
    # The foods that the ingredient lines name, in order.
    listed_foods: tuple[str, ...]
    # Phrases that the vocabulary lacks.
    unrecognised: tuple[str, ...]
    # The dish has ingredients, and every line was parsed.
    fully_read: bool
    # The source's claims that the contents contradict, or that are distrusted.
    conflicts: tuple[str, ...]
    # Salt is added to taste, or without an amount.
    unmeasured_salt: bool
    # The subset of `foods` that is in the dish regardless of brand.
    certain_foods: frozenset[str] = frozenset()
    # The name that the lines use for each listed food that is not an imitation.
    names: Mapping[str, str] = {}


def assess_catalog(dishes: Sequence[Dish], vocabulary: Vocabulary) -> Iterator[DishAssessment]:
    """Yield the assessment of each dish, in order.

    `dishes` are treated as one source: a dish can use another as an ingredient, and a diet label is
    trusted or distrusted for all of them.
    """
    resolver = ContentsResolver(dishes, vocabulary)
    distrusted_diets = find_distrusted_diets(
        dishes,
        lambda dish_index: combine_violation_bits(resolver.get_contents(dish_index).evidence_items)[
            0
        ],
    )
    for dish_index, dish in enumerate(dishes):
        yield _assess_dish(dish, resolver.get_contents(dish_index), distrusted_diets, vocabulary)


def _assess_dish(
    dish: Dish, contents: DishContents, distrusted_diets: Mapping[Diet, str], vocabulary: Vocabulary
) -> DishAssessment:
    has_ingredients = bool(contents.parts)
    gaps = (
        contents.gaps
        if has_ingredients or dish.declaration.complete
        else [*contents.gaps, _NO_INGREDIENTS_REASON]
    )
    allergens, diets = compute_findings(contents.evidence_items, gaps)
    conflicts = []
    label_by_diet: dict[Diet, Diet] = {}
    for claim in extract_claims(dish):
        finding = diets[claim] if isinstance(claim, Diet) else allergens[claim]
        if finding.verdict in _VIOLATION_VERDICTS:
            conflicts.append(
                f"Labelled {format_claim_label(claim)}, despite “{finding.because[0]}”."
            )
        elif isinstance(claim, Diet) and claim in distrusted_diets:
            conflicts.append(f"The label “{claim}” is not trusted: {distrusted_diets[claim]}.")
        elif isinstance(claim, Diet):
            label_by_diet = dict.fromkeys(IMPLIED_DIETS.get(claim, (claim,)), claim) | label_by_diet
    for diet, label in label_by_diet.items():
        if diets[diet].verdict is DietVerdict.NO_CONFLICT:
            diets[diet] = RestrictionFinding(DietVerdict.DECLARED, (f"labelled {label}",))
    if not has_ingredients:
        # A complete list of allergens says nothing of meat, honey or alcohol.
        for diet in diets.keys() - label_by_diet:
            if diets[diet].verdict in (DietVerdict.NO_CONFLICT, DietVerdict.MAYBE):
                diets[diet] = _UNLABELLED_FINDING
    certain_foods = NO_FOODS.union(
        *[evidence.certain_foods for evidence in contents.evidence_items]
    )
    return DishAssessment(
        allergens=allergens,
        diets=diets,
        foods=collect_avoidable_foods(contents.evidence_items, vocabulary) - {ANY_FOOD},
        listed_foods=tuple([component.food.id for component in contents.parts]),
        unrecognised=tuple(dict.fromkeys(contents.unrecognised)),
        fully_read=has_ingredients and not gaps,
        conflicts=tuple(conflicts),
        unmeasured_salt=contents.unmeasured_salt,
        certain_foods=certain_foods,
        names={
            component.food.id: component.term.text
            for component in contents.parts
            if component.certain_foods >= component.food.certain_foods
        },
    )
