"""Selects the form, tint and foods of a dish's placeholder image."""

import re
from functools import lru_cache
from zlib import crc32

from palate.models.dish import Dish
from palate.placeholders.assets import DishForm, load_data_file, load_food_styles, load_forms
from palate.placeholders.keywords import KeywordMatch, find_keywords
from palate.placeholders.spec import MAX_FOODS, SEED_COUNT, PlaceholderSpec

_MAX_LINES = 16
_BRACKETS = re.compile(r"\([^()]*\)")
_MEATLESS_MARKER = ("markers", "meatless")
_WITHOUT_MARKER = ("markers", "without")
_INVISIBLE_MARKER = ("markers", "unseen")
_SIDE_DISH_MARKER = ("markers", "beside")
_END_MARKER = ("markers", "end")
_SHAPE_MARKER = ("markers", "shape")
_SWEET_MARKER = ("markers", "sweet")
_MAIN_ROLES = {"flesh", "protein"}
_SWEET_ROLES = {"fruit", "nut", "sweet"}
# Tags name the side dishes and cooking methods too, so only these forms are taken from them.
_TAGGED_FORMS = {"soup", "stew", "curry", "salad", "noodles", "pasta", "rice", "wok", "drink"}
# As ingredients, these foods are usually blended in and not visible.
_BLENDED_FOODS = {"egg", "lemon", "lime"}


def build_placeholder_code(dish: Dish) -> str:
    """Return the short, URL-safe code of the dish's image. It contains none of the dish's text."""
    whole_title = find_keywords(dish.title)
    title = _truncate_at_marker(_END_MARKER, whole_title)
    labels = [dish.course, *dish.tags[:_MAX_LINES], *dish.declaration.claims[:_MAX_LINES]]
    tags = [match for label in labels for match in _parse_label(label)]
    lines = [_parse_ingredient(line) for line in dish.ingredients[:_MAX_LINES]]

    ingredient_foods = [name for line_foods, _ in lines for name in line_foods]
    names = _extract_foods(title) + ingredient_foods
    # A title such as "onion steaks" names only a shape if the ingredients list no meat.
    in_name_only = (
        _SHAPE_MARKER in title
        and lines
        and ingredient_foods == _exclude_meat_and_fish(ingredient_foods)
    )
    if in_name_only or _MEATLESS_MARKER in whole_title or _MEATLESS_MARKER in tags:
        names = _exclude_meat_and_fish(names)

    sweet_foods = [name for name in names if load_food_styles()[name].role in _SWEET_ROLES]
    form = _select_form(title, tags, sweet_foods if _SWEET_MARKER in tags else names)
    if load_forms()[form].sweet or _SWEET_MARKER in tags:
        names = sweet_foods
    else:
        names = [name for name in names if load_food_styles()[name].role != "sweet"]
    tint = _select_tint(load_forms()[form], title, {tint for _, tints in lines for tint in tints})
    seed = crc32(dish.title.encode(errors="replace")) % SEED_COUNT
    return PlaceholderSpec(form, tint, _select_prominent_foods(names), seed).code


def _exclude_meat_and_fish(names: list[str]) -> list[str]:
    return [name for name in names if load_food_styles()[name].role != "flesh"]


def _truncate_at_marker(marker: KeywordMatch, matches: list[KeywordMatch]) -> list[KeywordMatch]:
    return matches[: matches.index(marker, 1)] if marker in matches[1:] else matches


def _filter_names_by_kind(matches: list[KeywordMatch], kind: str) -> list[str]:
    return [name for match_kind, name in matches if match_kind == kind]


@lru_cache(maxsize=1024)
def _parse_label(label: str) -> tuple[KeywordMatch, ...]:
    return tuple(find_keywords(label))


@lru_cache(maxsize=4096)
def _parse_ingredient(line: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the visible food in `line`, if any, and the sauce tints that it implies."""
    matches = find_keywords(_BRACKETS.sub(" ", line))
    names = [] if _INVISIBLE_MARKER in matches else _extract_foods(matches)[:1]
    if _MEATLESS_MARKER in matches:
        names = _exclude_meat_and_fish(names)
    return tuple(name for name in names if name not in _BLENDED_FOODS), tuple(
        _filter_names_by_kind(matches, "sauce_tints")
    )


def _extract_foods(matches: list[KeywordMatch]) -> list[str]:
    """Return the matched foods, except after "without" or as a shape, as in "tofu steak"."""
    names = []
    is_negated = follows_plant = False
    for match in matches:
        kind, name = match
        if kind == "foods":
            if not is_negated:
                names.append(name)
            is_negated, follows_plant = (
                False,
                load_food_styles()[name].role not in ("flesh", "herb"),
            )
        elif kind == "markers":
            is_negated = (
                (is_negated or follows_plant)
                if match == _SHAPE_MARKER
                else match == _WITHOUT_MARKER
            )
            follows_plant = False
    return names


def _select_form(title: list[KeywordMatch], tags: list[KeywordMatch], names: list[str]) -> str:
    head = _truncate_at_marker(_SIDE_DISH_MARKER, title)
    # The last form in a title takes precedence: a "pasta salad" is a salad.
    candidate_forms = _filter_names_by_kind(head, "forms")[::-1]
    candidate_forms += [
        form for form in _filter_names_by_kind(tags, "forms") if form in _TAGGED_FORMS
    ]
    head_foods = [name for name in _extract_foods(head) if name in names]
    if any(load_food_styles()[name].role in _MAIN_ROLES for name in head_foods):
        candidate_forms += [
            form for form in _filter_names_by_kind(head, "hints") if form == "stew"
        ] + ["plate"]
    candidate_forms += (
        _filter_names_by_kind(head, "hints")
        + _filter_names_by_kind(title, "forms")
        + _filter_names_by_kind(tags, "forms")
    )
    if names and load_food_styles()[names[0]].role in _MAIN_ROLES:
        candidate_forms.append("plate")
    form = next(
        iter(candidate_forms),
        "medley" if any(load_food_styles()[name].role != "herb" for name in names) else "covered",
    )
    return "ramen" if form == "soup" and {"noodles", "ricenoodles"} & {*names} else form


def _select_tint(form: DishForm, title: list[KeywordMatch], sauce_tints: set[str]) -> str:
    tables = ("title_tints", "blend_tints") if form.blended else ("title_tints",)
    tints = [name for kind, name in _truncate_at_marker(_SIDE_DISH_MARKER, title) if kind in tables]
    tints += _filter_names_by_kind(title, "title_tints")
    tints += [tint for tint in load_data_file("words")["sauce_tints"] if tint in sauce_tints]
    return next((tint for tint in tints if tint in (form.only_tints or tints)), form.tint)


def _select_prominent_foods(names: list[str]) -> tuple[str, ...]:
    """Return the first foods, reserving one entry for a herb and one for a grain or noodle."""
    main_foods: list[str] = []
    reserved_foods: dict[str, str] = {}
    for name in dict.fromkeys(names):
        role = load_food_styles()[name].role
        if role in ("grain", "noodle"):
            reserved_foods.setdefault("bed", name)
        elif role == "herb":
            reserved_foods.setdefault("herb", name)
        else:
            main_foods.append(name)
    return (*main_foods[: MAX_FOODS - 2], *reserved_foods.values())
