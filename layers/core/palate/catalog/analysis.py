"""Derives a dish's verdicts, course and implausible nutrients, with the evidence."""

import hashlib
from collections.abc import Iterator, Sequence
from functools import partial
from importlib.resources import files
from typing import NamedTuple

from palate.catalog.course import classify_course
from palate.ingredients.assessor import DishAssessment, assess_catalog
from palate.ingredients.avoidance import map_avoidable_names
from palate.ingredients.evidence import RestrictionFinding
from palate.ingredients.vocabulary import Vocabulary, compute_vocabulary_hash
from palate.models.dish import Course, Dish
from palate.models.nutrients import Nutrient
from palate.nutrition.plausibility import find_implausible_nutrients

# The source files that the derived columns depend on, besides the vocabulary.
_RULE_FILES = (
    "catalog/analysis.py",
    "catalog/calendar.py",
    "catalog/columns.py",
    "catalog/course.py",
    "catalog/courses.toml",
    "catalog/dish_table.py",
    "catalog/terms.py",
    "catalog/traits.py",
    "common/text.py",
    "models/dish.py",
    "models/goals.py",
    "models/nutrients.py",
    "models/verdicts.py",
    "nutrition/goals.py",
    "nutrition/plausibility.py",
)


class DishAnalysis(NamedTuple):
    """A dish and everything derived from it. `implausible` maps nutrients to reasons."""

    dish: Dish
    assessment: DishAssessment
    course: Course
    implausible: dict[Nutrient, str]

    @property
    def findings(self) -> list[tuple[str, RestrictionFinding]]:
        """The name and finding of each allergen, then of each diet."""
        return [*self.assessment.allergens.items(), *self.assessment.diets.items()]


def analyze_dishes(dishes: Sequence[Dish], vocabulary: Vocabulary) -> Iterator[DishAnalysis]:
    """Yield the analysis of each of `dishes`, in order."""
    foods_by_name = map_avoidable_names(vocabulary)

    def contains_food(foods: frozenset[str], name: str) -> bool:
        return not foods.isdisjoint(foods_by_name.get(name, ()))

    for dish, assessment in zip(dishes, assess_catalog(dishes, vocabulary), strict=True):
        # Nutrition values legitimately omit salt that has no amount.
        unmeasured_foods = foods_by_name["salt"] if assessment.unmeasured_salt else frozenset()
        contains = partial(contains_food, assessment.certain_foods - unmeasured_foods)
        course = classify_course(dish, contains)
        yield DishAnalysis(
            dish, assessment, course, find_implausible_nutrients(dish.nutrition, course, contains)
        )


def compute_rules_hash() -> str:
    """Hash the vocabulary and rule files, so that a change to either triggers a rebuild."""
    digest = hashlib.sha256(compute_vocabulary_hash().encode())
    for name in _RULE_FILES:
        digest.update(files("palate").joinpath(name).read_bytes())
    return digest.hexdigest()[:16]
