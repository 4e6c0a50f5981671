"""Represent the meaning of a record's text. Merging interpretations never loosens a rule."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from typing import Literal, NamedTuple, Self

from palate.common.errors import TooLargeError
from palate.fhir.findings import FindingKind
from palate.models.nutrient_limits import NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.profile import MAX_PHRASES, Restrictions
from palate.models.verdicts import Allergen, Diet

BoundSide = Literal["min", "max"]


class NutrientBound(NamedTuple):
    """A minimum or maximum amount of a nutrient, per day if `daily` and otherwise per meal."""

    nutrient: Nutrient
    daily: bool
    side: BoundSide
    amount: float


# A plain string is a food to avoid.
RestrictionRule = Allergen | Diet | NutrientBound | str


@dataclass(frozen=True)
class Interpretation:
    """The rules, suggestions and issues that a part of a record yields."""

    rules: tuple[RestrictionRule, ...] = ()
    suggested: tuple[RestrictionRule, ...] = ()
    # Issues that a user must resolve.
    doubts: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()
    # Reasons to set the statement aside. They apply only if it has no rules and no doubts.
    asides: tuple[str, ...] = ()

    def with_issue(self, issue: str) -> Self:
        """Return a copy with `issue` added, which makes it unresolved."""
        return replace(self, doubts=(*self.doubts, issue))

    def with_rules_as_suggestions(self, issue: str) -> Self:
        """Return a copy with `issue` added and every rule demoted to a suggestion."""
        return replace(self, rules=(), suggested=self.suggested + self.rules).with_issue(issue)

    def with_bounds_as_suggestions(self, issue: str) -> Self:
        """Return a copy with `issue` added and the nutrient bounds demoted to suggestions.

        Other rules are kept: excluding a food in error is safe, but a wrong bound may not be.
        """
        kept = tuple(rule for rule in self.rules if not isinstance(rule, NutrientBound))
        return replace(self.with_rules_as_suggestions(issue), rules=kept)


class FhirStatement(NamedTuple):
    """One part of a record: its source text (`says`) and its interpretation (`meaning`)."""

    kind: FindingKind
    says: str
    meaning: Interpretation


def create_unresolved(issue: str, *suggested: RestrictionRule) -> Interpretation:
    """Create an interpretation that has only `issue` and the `suggested` rules."""
    return Interpretation(suggested=suggested, doubts=(issue,))


def merge_interpretations(interpretations: Iterable[Interpretation]) -> Interpretation:
    """Concatenate each field of `interpretations`, without duplicates."""
    parts = list(interpretations)
    return Interpretation(
        *(
            tuple(dict.fromkeys(item for part in parts for item in getattr(part, field.name)))
            for field in fields(Interpretation)
        )
    )


def extract_bounds(restrictions: Restrictions) -> list[NutrientBound]:
    """Return the per-meal and daily limits of `restrictions` as bounds."""
    sides: tuple[BoundSide, ...] = ("min", "max")
    return [
        NutrientBound(nutrient, daily, side, amount)
        for daily, limits in ((False, restrictions.limits), (True, restrictions.daily_limits))
        for nutrient, limit in limits.items()
        for side in sides
        if (amount := getattr(limit, side)) is not None
    ]


def are_bounds_conflicting(first: NutrientBound, second: NutrientBound) -> bool:
    """Return whether both bounds cannot be met. Several servings can meet a daily minimum."""
    low, high = (first, second) if first.side == "min" else (second, first)
    is_comparable = first.nutrient == second.nutrient and (high.daily or not low.daily)
    return is_comparable and first.side != second.side and low.amount > high.amount


def select_strictest_bounds(rules: Iterable[RestrictionRule]) -> list[NutrientBound]:
    """Return the strictest bound in `rules` for each nutrient, period and side."""
    bounds = (rule for rule in rules if isinstance(rule, NutrientBound))
    by_strictness = sorted(
        bounds, key=lambda bound: bound.amount if bound.side == "min" else -bound.amount
    )
    return sorted({bound[:3]: bound for bound in by_strictness}.values())


def build_restrictions(rules: Iterable[RestrictionRule]) -> Restrictions:
    """Build restrictions from `rules`, whose bounds must not conflict.

    The result is sorted, so that a repeated import compares equal.
    """
    rules = list(rules)
    avoid = sorted({rule for rule in rules if type(rule) is str})
    if len(avoid) > MAX_PHRASES:
        raise TooLargeError(f"A record may rule out {MAX_PHRASES} foods besides allergens.")
    sides: dict[bool, dict[Nutrient, dict[str, float]]] = {False: {}, True: {}}
    for bound in select_strictest_bounds(rules):
        sides[bound.daily].setdefault(bound.nutrient, {})[bound.side] = bound.amount
    return Restrictions(
        diets=tuple(sorted({rule for rule in rules if isinstance(rule, Diet)})),
        allergens=tuple(sorted({rule for rule in rules if isinstance(rule, Allergen)})),
        avoid=tuple(avoid),
        limits={nutrient: NutrientLimit(**amounts) for nutrient, amounts in sides[False].items()},
        daily_limits={
            nutrient: NutrientLimit(**amounts) for nutrient, amounts in sides[True].items()
        },
    )
