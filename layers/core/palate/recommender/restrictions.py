"""The restriction filter: the only code that decides whether a diner may be shown a dish."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Mask
from palate.common.text import match_longest_phrases, tokenize_words
from palate.models.nutrient_limits import NutrientLimit
from palate.models.nutrients import Nutrient
from palate.models.profile import DietPolicy, Restrictions
from palate.models.verdicts import DietVerdict

RestrictionKind = Literal["allergen", "diet", "avoid", "limit", "tag"]

_ACCEPTED_VERDICTS_BY_POLICY = {
    DietPolicy.DECLARED_ONLY: (DietVerdict.DECLARED,),
    DietPolicy.STANDARD: (DietVerdict.DECLARED, DietVerdict.NO_CONFLICT),
    DietPolicy.ALLOW_MAYBE: (DietVerdict.DECLARED, DietVerdict.NO_CONFLICT, DietVerdict.MAYBE),
}
_MAX_NAME_WORDS = 5


class RestrictionCheck(NamedTuple):
    """One restriction, applied to every dish."""

    kind: RestrictionKind
    # The allergen, diet, phrase, nutrient or tag.
    name: str
    label: str
    passed: Mask
    # A note for the diner on how the restriction was applied.
    note: str | None = None
    # Dishes that pass without proof of `label`. Their reasons must not say "Checked for" it.
    unproven: Mask | None = None


class RestrictionResult(NamedTuple):
    """The individual checks, and the mask of the dishes that pass all of them."""

    checks: list[RestrictionCheck]
    allowed: Mask

    @property
    def notes(self) -> list[str]:
        """The notes of the checks that have one."""
        return [check.note for check in self.checks if check.note]


def apply_restrictions(
    dishes: DishTable, restrictions: Iterable[Restrictions]
) -> RestrictionResult:
    """Check every dish against allergens, diets, avoided foods, nutrient limits and tags.

    The filter fails closed: a dish fails a check if the data that the check needs is unknown.

    Args:
        dishes: The catalog or menu to filter.
        restrictions: The restriction sets, such as the diner's own and a dietitian's. A dish must
            pass every restriction of every set. A set's `origin` is appended to its labels.

    Returns:
        One check per restriction, and the mask of the dishes that pass all of them.
    """
    checks = [
        check._replace(label=f"{check.label} ({restriction_set.origin})")
        if restriction_set.origin
        else check
        for restriction_set in restrictions
        for check in _iter_checks(dishes, restriction_set)
    ]
    allowed = np.ones(len(dishes), bool)
    for check in checks:
        allowed &= check.passed
    return RestrictionResult(checks, allowed)


def _iter_checks(dishes: DishTable, restriction_set: Restrictions) -> Iterator[RestrictionCheck]:
    for allergen in restriction_set.allergens:
        label = f"{allergen.replace('_', ' ')} allergy"
        yield RestrictionCheck("allergen", allergen, label, dishes.get_allergen_free_mask(allergen))
    for diet in restriction_set.diets:
        accepted_verdicts = _ACCEPTED_VERDICTS_BY_POLICY[restriction_set.diet_policy]
        check = RestrictionCheck(
            "diet", diet, f"{diet} diet", dishes.get_diet_verdict_mask(diet, accepted_verdicts)
        )
        if DietVerdict.MAYBE in accepted_verdicts:
            check = check._replace(
                unproven=dishes.get_diet_verdict_mask(diet, (DietVerdict.MAYBE,))
            )
        yield check
    for phrase in restriction_set.avoid:
        yield _check_avoided_phrase(dishes, phrase)
    for nutrient, limit in restriction_set.limits.items():
        yield _check_nutrient_limit(dishes, nutrient, limit)
    for nutrient, limit in restriction_set.daily_limits.items():
        if limit.max is not None:  # A single dish must not exceed the daily maximum.
            check = _check_nutrient_limit(dishes, nutrient, NutrientLimit(max=limit.max))
            yield check._replace(label=f"{check.label} a day", unproven=check.passed)
    for tag in restriction_set.required_tags:
        passed = dishes.get_tag_mask(tag)
        note = None if passed.any() else f"No dish has the tag “{tag}”."
        yield RestrictionCheck("tag", tag, f"tagged {tag}", passed, note)


def _check_nutrient_limit(
    dishes: DishTable, nutrient: Nutrient, limit: NutrientLimit
) -> RestrictionCheck:
    amounts = dishes.get_reliable_amounts(nutrient)
    # NaN fails both comparisons.
    low, high = limit.interval
    passed = (amounts >= low) & (amounts <= high)
    note = None
    if not passed.any() and np.isnan(amounts).all():
        note = (
            f"No dish has a reliable {nutrient.label} value a serving, so none passes that limit."
        )
    return RestrictionCheck("limit", nutrient, limit.describe(nutrient), passed, note)


def _check_avoided_phrase(dishes: DishTable, phrase: str) -> RestrictionCheck:
    # An unparsed ingredient line could contain the avoided food.
    passed = dishes.fully_read.copy()
    words = tokenize_words(phrase)
    # A phrase may contain food names without being one: "raw onion", "olives and capers".
    matches = match_longest_phrases(words, dishes.terms.find_rows_by_food, _MAX_NAME_WORDS)
    rows_by_food = {name: rows for name, rows in matches if rows is not None}
    for rows in rows_by_food.values():
        passed[rows] = False
    check = RestrictionCheck("avoid", phrase, f"no {phrase}", passed)
    if " ".join(words) in rows_by_food:
        return check
    passed &= ~dishes.get_word_mask(words)
    foods_note = f" Dishes with {' or '.join(rows_by_food)} are hidden too." if rows_by_food else ""
    note = (
        f"“{phrase}” is not a food that Palate knows, so it is matched literally, without "
        f"synonyms or foods made from it.{foods_note}"
    )
    return check._replace(note=note, unproven=passed)
