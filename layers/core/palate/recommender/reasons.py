"""Builds the reasons and warnings for a recommended dish. Each is derived from the data."""

from collections.abc import Iterator, Sequence

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.common.arrays import Mask
from palate.models.dish import Course, Dish
from palate.models.goals import Goal
from palate.models.nutrients import Nutrient
from palate.models.profile import Profile
from palate.models.verdicts import DietVerdict
from palate.recommender.restrictions import RestrictionResult
from palate.recommender.taste_profile import TasteProfile

_MIN_SIMILAR_COSINE = 0.4
_TIME_PHRASE_BY_ACTION = {"picked": "in the quiz", "chose": "before", "liked": "before"}
_POPULARITY_PHRASE_BY_MEAL_TIME = {
    "": "with other diners",
    "afternoon": "in the afternoon",
    "late": "late at night",
}


def build_taste_reasons(
    dishes: DishTable, rows: Sequence[int], taste: TasteProfile, allowed: Mask
) -> list[str | None]:
    """Return, for each of `rows`, a reason that cites a liked dish or photo, or None."""
    liked_rows, _ = dishes.find_rows(list(taste.favourites))
    # Never name a dish that the diner's restrictions now exclude.
    liked_rows = liked_rows[allowed[liked_rows]]
    vectors = dishes.vectors[liked_rows]
    if taste.liked_photo_vectors is not None and len(taste.liked_photo_vectors):
        vectors = np.vstack([vectors, taste.liked_photo_vectors])
    if not len(vectors):
        return [None] * len(rows)
    cosines = dishes.vectors[list(rows)] @ vectors.T

    def build_reason(row: int, nearest_index: int, cosine: float) -> str | None:
        if action := taste.favourites.get(int(dishes.keys[row])):
            verb, _, stars = action.partition(" ")
            return f"You {verb} this {stars or _TIME_PHRASE_BY_ACTION[verb]}"
        if cosine < _MIN_SIMILAR_COSINE:
            return None
        if nearest_index >= len(liked_rows):
            return "Close to a photo that you liked"
        action = taste.favourites[int(dishes.keys[liked_rows[nearest_index]])]
        return f"Close to {dishes.get_dish(liked_rows[nearest_index]).title}, which you {action}"

    return list(map(build_reason, rows, cosines.argmax(axis=1), cosines.max(axis=1)))


def build_popularity_reasons(
    dishes: DishTable, rows: Sequence[int], taste: TasteProfile
) -> list[str | None]:
    """Return, for each of `rows`, a reason if the dish is popular overall or at this meal time."""
    reasons: list[str | None] = [None] * len(rows)
    if taste.collaborative_model:
        current_meal_time = taste.context.get("meal_time", "")
        for meal_time in dict.fromkeys(["", current_meal_time]):
            for index in np.flatnonzero(
                taste.collaborative_model.is_popular(dishes.keys[list(rows)], meal_time)
            ):
                reasons[index] = (
                    f"Popular {_POPULARITY_PHRASE_BY_MEAL_TIME.get(meal_time, f'at {meal_time}')}"
                )
    return reasons


def iter_goal_reasons(dishes: DishTable, row: int, dish: Dish, profile: Profile) -> Iterator[str]:
    """Yield a reason for each nutrition goal that the dish meets relative to its course."""
    course = dishes.get_course(row)
    course_plural = "meals" if course is Course.MEAL else f"{course}s"
    for name, goal in profile.goals.items():
        percentile = float(dishes.percentiles[name.nutrient][row])
        if goal is Goal.REDUCE and percentile < 0.5:
            amount = format_nutrient_amount(dish, name.nutrient)
            yield f"{amount}, less than most {course_plural} here"
        elif goal is Goal.INCREASE and percentile > 0.5:
            amount = format_nutrient_amount(dish, name.nutrient)
            yield f"{amount}, more than most {course_plural} here"
        elif goal is Goal.MAINTAIN and abs(percentile - 0.5) <= 0.2:
            amount = format_nutrient_amount(dish, name.nutrient)
            yield f"{amount}, typical of the {course_plural} here"


def build_fallback_reason(
    restriction_result: RestrictionResult, row: int, taste: TasteProfile
) -> str:
    """Return the reason for a dish that has no taste, goal or popularity reason."""
    if taste.collaborative_model and taste.collaborative_model.heads.keys() != {"occasion"}:
        return "Ranked by what other diners like and choose"
    labels = [
        check.label
        for check in restriction_result.checks
        if check.unproven is None or not check.unproven[row]
    ]
    return f"Checked for: {', '.join(dict.fromkeys(labels))}" if labels else "Something to try"


def iter_warnings(dishes: DishTable, row: int, dish: Dish, profile: Profile) -> Iterator[str]:
    """Yield the dish's notes, and warnings about uncertain diet verdicts and nutrient values."""
    yield from dish.notes
    for diet in dict.fromkeys(
        diet for restrictions in profile.restrictions for diet in restrictions.diets
    ):
        if dishes.get_diet_verdict(diet, row) is DietVerdict.MAYBE:
            lines = "; ".join(dishes.get_evidence(row).because[diet])
            yield f"It may not be {diet}. Check: {lines}."
    for reason, labels in group_implausible_nutrients(dishes, row).items():
        yield f"The stated {', '.join(labels)} cannot be trusted: {reason}."
    unranked = [
        name.nutrient.label
        for name in profile.goals
        if np.isnan(dishes.percentiles[name.nutrient][row])
    ]
    if unranked:
        yield f"It has no usable {' or '.join(unranked)} value, so your goals could not rank it."
    has_sodium_limit = any(
        Nutrient.SODIUM in r.limits | r.daily_limits for r in profile.restrictions
    )
    if has_sodium_limit and dishes.unmeasured_salt[row]:
        yield "The recipe adds salt without an amount, which the sodium figure may leave out."


def group_implausible_nutrients(dishes: DishTable, row: int) -> dict[str, list[str]]:
    """Return the labels of a dish's implausible nutrients, grouped by reason."""
    grouped: dict[str, list[str]] = {}
    for nutrient, reason in dishes.get_evidence(row).implausible.items():
        grouped.setdefault(reason, []).append(nutrient.label)
    return grouped


def format_nutrient_amount(dish: Dish, nutrient: Nutrient) -> str:
    """Format a dish's amount of `nutrient`, such as "12 g protein per 100 g"."""
    amount = dish.nutrition.amounts[nutrient]
    number = f"{amount:,.0f}" if amount >= 10 else f"{round(amount, 1):g}"
    label = "" if nutrient is Nutrient.CALORIES else f" {nutrient.label}"
    basis = " per 100 g" if dish.nutrition.per == "100g" else ""
    return f"{number} {nutrient.unit}{label}{basis}"
