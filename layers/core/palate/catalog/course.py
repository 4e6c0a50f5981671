"""Classifies a dish's course from its stated course, or else its title, tags and calories."""

import re
import tomllib
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from importlib.resources import files
from typing import NamedTuple

from palate.common.text import tokenize_words
from palate.models.dish import Course, Dish
from palate.models.nutrients import Nutrient

# The minimum calories per serving for a dish with no stated course to be a meal. The first applies
# if the title names a typical meal, such as soup.
_MIN_MEAL_DISH_CALORIES = 150
_MIN_OTHER_DISH_CALORIES = 250
_PARENTHETICAL_PATTERN = re.compile(r"\([^)]*\)")


class _CourseKeywords(NamedTuple):
    labels: dict[str, Course]
    heads: dict[str, Course]
    sweet_or_savoury: list[str]
    savoury_foods: list[str]
    sweet_foods: list[str]
    weak_tags: list[str]
    joiner: re.Pattern[str]


def classify_course(dish: Dish, contains_food: Callable[[str], bool]) -> Course:
    """Return the dish's course, defaulting to a meal because other courses are opt-in.

    `contains_food` returns whether the dish contains the named food.
    """
    keywords = _load_course_keywords()
    if stated_course := _classify_by_labels(
        _normalize_phrase(part) for part in re.split("[,/;&]", dish.course)
    ):
        return stated_course
    tags = [_normalize_phrase(tag) for tag in dish.tags]
    tag_course = _classify_by_labels(tag for tag in tags if tag not in keywords.weak_tags)
    if tag_course in (Course.DRINK, Course.DESSERT):
        return tag_course
    title_course = _classify_by_title(dish.title, contains_food)
    if title_course not in (None, Course.MEAL):
        return title_course
    has_meal_tag = any(keywords.labels.get(tag) is Course.MEAL for tag in tags)
    if tag_course not in (None, Course.MEAL) and not (title_course and has_meal_tag):
        return Course.MEAL if title_course and tag_course is Course.CONDIMENT else tag_course
    is_unclassified = title_course is None and not has_meal_tag
    if (
        is_unclassified
        and any(map(contains_food, keywords.sweet_foods))
        and not _is_savoury(contains_food)
    ):
        return Course.DESSERT
    min_calories = _MIN_MEAL_DISH_CALORIES if title_course else _MIN_OTHER_DISH_CALORIES
    calories = dish.nutrition.amounts.get(Nutrient.CALORIES, min_calories)
    if dish.nutrition.per == "serving" and calories < min_calories:
        return Course.STARTER if title_course else Course.SIDE
    return Course.MEAL


def _classify_by_labels(labels: Iterable[str]) -> Course | None:
    courses = set(map(_load_course_keywords().labels.get, labels))
    return next((course for course in _get_course_precedence() if course in courses), None)


def _classify_by_title(title: str, contains_food: Callable[[str], bool]) -> Course | None:
    keywords = _load_course_keywords()
    subject = keywords.joiner.split(
        " ".join(tokenize_words(_PARENTHETICAL_PATTERN.sub(" ", title)))
    )[0]
    subject = subject.removesuffix(" recipe")
    # In "pork chops and apple sauce", the meal determines the course.
    if any(
        keywords.heads.get(_extract_head_noun(part)) is Course.MEAL
        for part in subject.split(" and ")
    ):
        return Course.MEAL
    head = _extract_head_noun(subject)
    course = Course.DESSERT if head in keywords.sweet_or_savoury else keywords.heads.get(head)
    if course in (Course.DESSERT, Course.DRINK) and _is_savoury(contains_food):
        return None  # For example, crab cakes or shrimp cocktail.
    return course


def _is_savoury(contains_food: Callable[[str], bool]) -> bool:
    return any(map(contains_food, _load_course_keywords().savoury_foods))


def _extract_head_noun(subject: str) -> str:
    """Return the longest known phrase that `subject` ends with, or else its last word."""
    words = subject.split()
    suffixes = (" ".join(words[-length:]) for length in (3, 2))
    known_suffixes = (
        suffix
        for suffix in suffixes
        if suffix in _load_course_keywords().heads
        or suffix in _load_course_keywords().sweet_or_savoury
    )
    return next(known_suffixes, "".join(words[-1:]))


@lru_cache(maxsize=4096)
def _normalize_phrase(text: str) -> str:
    return " ".join(tokenize_words(text))


@cache
def _get_course_precedence() -> list[Course]:
    return list(dict.fromkeys(_load_course_keywords().labels.values()))


@cache
def _load_course_keywords() -> _CourseKeywords:
    tables = tomllib.loads(files(__package__).joinpath("courses.toml").read_text("utf-8"))
    labels, heads, other = (
        {
            name: [_normalize_phrase(phrase) for phrase in phrases.split(",")]
            for name, phrases in table.items()
        }
        for table in (tables["labels"], tables["heads"], tables["other"])
    )
    return _CourseKeywords(
        labels={phrase: Course(name) for name in labels for phrase in labels[name]},
        heads={phrase: Course(name) for name in heads for phrase in heads[name]},
        sweet_or_savoury=other["sweet_or_savoury"],
        savoury_foods=other["savoury_foods"],
        sweet_foods=other["sweet_foods"],
        weak_tags=other["weak_tags"],
        joiner=re.compile(f" (?:{'|'.join(other['joiners'])}) "),
    )
