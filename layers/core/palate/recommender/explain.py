"""Explains which restrictions excluded a dish, and why a result is empty."""

from collections.abc import Iterator, Sequence

import numpy as np
from pydantic import Field

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Mask
from palate.common.base_models import FrozenModel
from palate.models.dish import Course
from palate.models.nutrients import Nutrient
from palate.models.verdicts import Allergen, Diet
from palate.recommender.query import QueryFilter
from palate.recommender.reasons import format_nutrient_amount
from palate.recommender.restrictions import RestrictionCheck, RestrictionKind, RestrictionResult

CHECK_SCOPE_DISCLAIMER = (
    "Palate checks the ingredients, title and declarations that the catalog or menu gives. It "
    "cannot check kitchen handling, cross-contact, substitutions or religious certification."
)


class RestrictionDescriptor(FrozenModel):
    """One of a diner's restrictions."""

    kind: RestrictionKind = Field(description="The type of restriction.")
    name: str = Field(description="The allergen, diet, avoided phrase, nutrient or tag.")
    label: str = Field(description="The restriction as display text.")


class ExclusionCount(RestrictionDescriptor):
    """A restriction and the number of dishes that it excludes."""

    dishes: int = Field(
        description="The number of dishes excluded. A dish counts for each restriction that it "
        "fails."
    )


class RestrictionViolation(RestrictionDescriptor):
    """A restriction that a dish fails, with the reasons."""

    because: tuple[str, ...] = Field(description="The reasons why the dish fails the restriction.")


def count_exclusions(restriction_result: RestrictionResult) -> list[ExclusionCount]:
    """Return the number of dishes that each restriction excludes, in descending order."""
    counts = (
        ExclusionCount(kind=kind, name=name, label=label, dishes=int(np.count_nonzero(~passed)))
        for kind, name, label, passed, *_ in restriction_result.checks
    )
    return sorted(counts, key=lambda exclusion: -exclusion.dishes)


def explain_empty_result(
    dishes: DishTable,
    restriction_result: RestrictionResult,
    eligible_mask: Mask,
    query_filters: Sequence[QueryFilter] = (),
) -> str:
    """Return a message that tells the diner why no dish was recommended.

    `eligible_mask` marks the dishes that pass the restrictions, minus those excluded by feedback.
    """
    candidate_mask = np.logical_and.reduce(
        [eligible_mask, *(query_filter.passed for query_filter in query_filters)]
    )
    if candidate_mask.any():
        courses = [c for c in Course if (candidate_mask & dishes.get_course_mask(c)).any()]
        return f"No dish of that course fits. These courses have some: {', '.join(courses)}."
    if eligible_mask.any():
        filter_counts = (
            f"“{label}” leaves {np.count_nonzero(eligible_mask & passed):,}"
            for label, passed, _ in query_filters
        )
        return (
            f"No dish meets the whole request. "
            f"Of {np.count_nonzero(eligible_mask):,} that fit you, {', '.join(filter_counts)}."
        )
    if restriction_result.allowed.any():
        return "You have turned down, or already had, every dish that fits."
    counts = ", ".join(
        f"“{exclusion.label}” hides {exclusion.dishes:,}"
        for exclusion in count_exclusions(restriction_result)
    )
    noun = "dish" if len(dishes) == 1 else "dishes"
    return (
        "No dish passes all of your restrictions, and none was relaxed. "
        f"Of {len(dishes):,} {noun}, {counts}."
    )


def explain_empty_venue_result(allowed: Mask, candidate_mask: Mask) -> str:
    """Return a message that tells the diner why none of a venue's available dishes matched."""
    if candidate_mask.any():
        return "No dish of that course that fits you is served here."
    if allowed.any():
        return "You have turned down every dish here that fits you."
    return "Nothing that is served here fits your restrictions."


def list_violations(
    dishes: DishTable, restriction_result: RestrictionResult, row: int
) -> list[RestrictionViolation]:
    """Return the restrictions that the dish at `row` fails, each with its reasons."""
    return [
        RestrictionViolation(
            kind=check.kind,
            name=check.name,
            label=check.label,
            because=tuple(_iter_violation_reasons(dishes, check, row)),
        )
        for check in restriction_result.checks
        if not check.passed[row]
    ]


def _iter_violation_reasons(dishes: DishTable, check: RestrictionCheck, row: int) -> Iterator[str]:
    match check.kind:
        case "allergen":
            yield f"The verdict is {dishes.get_allergen_verdict(Allergen(check.name), row)}."
            yield from dishes.get_evidence(row).because.get(check.name, ())
        case "diet":
            yield f"The verdict is {dishes.get_diet_verdict(Diet(check.name), row)}."
            yield from dishes.get_evidence(row).because.get(check.name, ())
        case "avoid" if dishes.fully_read[row]:
            yield f"It is, or may be, made with {check.name}."
        case "avoid":
            yield f"Its ingredients are not all known, so {check.name} cannot be ruled out."
        case "limit":
            yield _explain_limit_violation(dishes, Nutrient(check.name), row)
        case "tag":
            yield f"It does not have the tag “{check.name}”."


def _explain_limit_violation(dishes: DishTable, nutrient: Nutrient, row: int) -> str:
    dish = dishes.get_dish(row)
    if nutrient not in dish.nutrition.amounts:
        return f"Its {nutrient.label} is unknown."
    stated = f"It states {format_nutrient_amount(dish, nutrient)}"
    if reason := dishes.get_evidence(row).implausible.get(nutrient):
        return f"{stated}, which is implausible: {reason}."
    if dish.nutrition.quality != "stated":
        return f"{stated}, but that figure is {dish.nutrition.quality}."
    if dish.nutrition.per != "serving":
        return f"{stated}, and the weight of a serving is unknown."
    return f"{stated}."
