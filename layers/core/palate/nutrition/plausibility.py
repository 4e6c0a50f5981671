"""Detects amounts that are possible but implausible for a dish. Goals and limits distrust them."""

from collections.abc import Callable, Iterator

from palate.models.dish import Course
from palate.models.nutrients import Nutrient, Nutrition

# Above this, the values describe a whole recipe rather than a serving.
MAX_SERVING_CALORIES = 2500
MIN_MEAL_CALORIES = 40
_KCAL_PER_GRAM = {Nutrient.PROTEIN: 4, Nutrient.FAT: 9, Nutrient.CARBOHYDRATE: 4}
_ANIMAL_FOODS = ("meat", "fish", "shellfish", "egg", "cheese")
_STARCHY_FOODS = ("pasta", "noodle", "rice", "bread", "flour", "potato", "sugar", "oat", "lentil")
# The minimum amount in any serving of 100 kcal or more that contains one of the foods. Lower values
# come from a zero entered for "unknown", or from grams in a column of milligrams.
_MIN_AMOUNTS_BY_FOOD = (
    (Nutrient.SODIUM, 15, (*_ANIMAL_FOODS, "soy sauce", "bread")),
    (Nutrient.PROTEIN, 0.5, _ANIMAL_FOODS),
    (Nutrient.FAT, 0.1, ("cheese", "butter", "bacon", "olive oil", "beef", "pork", "lamb")),
    (Nutrient.SATURATED_FAT, 0.05, ("cheese", "butter", "bacon", "beef", "pork", "lamb")),
    (Nutrient.CARBOHYDRATE, 0.5, _STARCHY_FOODS),
    (Nutrient.SUGAR, 0.05, ("sugar", "honey")),
    (Nutrient.CHOLESTEROL, 0.5, ("beef", "pork", "lamb", "chicken", "shellfish")),
)
# These apply only to meals, because a batch of biscuits may contain one pinch of salt in total.
_MIN_SALTED_MEAL_AMOUNTS = (
    (Nutrient.SODIUM, 30, ("salt",)),
    (Nutrient.SODIUM, 80, ("bacon", "ham", "sausage", "soy sauce", "fish sauce", "miso")),
)
# The minimum amounts in any meal, regardless of its ingredients.
_MIN_MEAL_AMOUNTS = {Nutrient.SODIUM: 5, Nutrient.POTASSIUM: 20, Nutrient.PHOSPHORUS: 10}
_MAX_SODIUM_MG = 10_000


def find_implausible_nutrients(
    nutrition: Nutrition, course: Course, contains_food: Callable[[str], bool]
) -> dict[Nutrient, str]:
    """Return the reason why each implausible nutrient cannot be trusted.

    `contains_food` returns whether the dish contains the named food.
    """
    return {
        nutrient: reason
        for nutrients, reason in _iter_plausibility_issues(nutrition, course, contains_food)
        for nutrient in nutrients
        if nutrient in nutrition.amounts
    }


def _iter_plausibility_issues(
    nutrition: Nutrition, course: Course, contains_food: Callable[[str], bool]
) -> Iterator[tuple[tuple[Nutrient, ...], str]]:
    amounts = nutrition.amounts
    calories = amounts.get(Nutrient.CALORIES)
    if calories is not None:
        if calories > MAX_SERVING_CALORIES:
            yield tuple(amounts), f"{calories:g} kcal is too much for one serving"
        if calories < MIN_MEAL_CALORIES and course is Course.MEAL and nutrition.per == "serving":
            yield tuple(amounts), f"{calories:g} kcal is too little for a meal"
        if calories == 0 and course not in (Course.DRINK, Course.CONDIMENT):
            yield tuple(amounts), "no food has 0 kcal"
        if not _is_energy_consistent(amounts, calories, course):
            reason = f"protein, fat and carbohydrate do not add up to {calories:g} kcal"
            yield (Nutrient.CALORIES, *_KCAL_PER_GRAM), reason
    if amounts.get(Nutrient.SODIUM, 0) > _MAX_SODIUM_MG:
        yield (Nutrient.SODIUM,), "that is more salt than anybody eats in one serving"
    yield from _iter_minimum_violations(amounts, course, contains_food)


def _is_energy_consistent(amounts: dict[Nutrient, float], calories: float, course: Course) -> bool:
    energy = sum(amounts.get(nutrient, 0) * kcal for nutrient, kcal in _KCAL_PER_GRAM.items())
    # The tolerance covers fibre, sugar alcohols and rounding. Drinks may contain unlisted alcohol.
    if energy > 1.35 * calories + 40:
        return False
    all_known = amounts.keys() >= _KCAL_PER_GRAM.keys()
    return not all_known or course is Course.DRINK or energy >= 0.65 * calories - 40


def _iter_minimum_violations(
    amounts: dict[Nutrient, float], course: Course, contains_food: Callable[[str], bool]
) -> Iterator[tuple[tuple[Nutrient, ...], str]]:
    if course is Course.MEAL:
        for nutrient, minimum in _MIN_MEAL_AMOUNTS.items():
            if amounts.get(nutrient, minimum) < minimum:
                yield (nutrient,), f"{amounts[nutrient]:g} {nutrient.unit} is too little for a meal"
    if amounts.get(Nutrient.CALORIES, 100) < 100:
        return
    meal_minimums = _MIN_SALTED_MEAL_AMOUNTS if course is Course.MEAL else ()
    for nutrient, food_minimum, foods in (*_MIN_AMOUNTS_BY_FOOD, *meal_minimums):
        if amounts.get(nutrient, food_minimum) < food_minimum and (
            food := next(filter(contains_food, foods), None)
        ):
            amount = f"{amounts[nutrient]:g} {nutrient.unit}"
            yield (nutrient,), f"{amount} is too little for a dish made with {food}"
