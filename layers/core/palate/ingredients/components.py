"""Combine adjacent food names, as in "tuna steak", "cheddar cheese" and "vegan garlic butter"."""

from collections.abc import Sequence
from typing import NamedTuple

from palate.ingredients.foods import ANY_FOOD, HARMLESS_WORD, PREPARED_FOOD, Food, subtract_foods
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.word_lists import load_word_lists, split_list

# Each row is a food that a qualifier removes, the kind of food that had it, and its substitute.
_SUBSTITUTES = (
    ("milk", "milk", "dairy substitute"),
    ("egg", "egg", "egg replacer"),
    ("meat", "meat", "meat substitute"),
    ("seafood", "seafood", "meat substitute"),
    ("wheat", "baked good", "flour substitute"),
    ("wheat", "flour", "flour substitute"),
    ("wheat", "pasta", "pasta substitute"),
    ("wheat", "noodle", "pasta substitute"),
    ("wheat", "wheat", "wheat substitute"),
    ("tree nut", "tree nut", "nut substitute"),
    ("peanut", "peanut", "nut substitute"),
)
# Imitations of butter and bacon use the same name. These foods have none: "nut-free almonds".
_NEVER_IMITATED = frozenset(
    {"grain", "tree nut", "legume", "seed", "celery", "mustard", "whey", "gluten"}
)


class FoodComponent(NamedTuple):
    """One food of a line, with the contents that it has in that context."""

    term: Term
    food: Food
    certain_foods: frozenset[str]
    # Includes ANY_FOOD if the name is too generic, as "sauce" is.
    possible_foods: frozenset[str]


def create_component(term: Term, food: Food) -> FoodComponent:
    """Create a component for `term` that has the default contents of `food`."""
    return FoodComponent(
        term,
        food,
        food.certain_foods,
        food.possible_foods | food.ambiguous_foods if food.ambiguous_foods else food.possible_foods,
    )


def extend_component(component: FoodComponent, food: Food) -> FoodComponent:
    """Return `component` with the certain and possible contents of `food` added."""
    other = create_component(component.term, food)
    return component._replace(
        certain_foods=component.certain_foods | other.certain_foods,
        possible_foods=component.possible_foods | other.possible_foods,
    )


def is_cut(cut: Food, whole: Food) -> bool:
    """Return whether `cut` can be a part of `whole`, as a steak is of tuna."""
    return not cut.cut_of.isdisjoint(whole.kinds)


def apply_cut(whole: FoodComponent, cut: Food) -> FoodComponent:
    """Return `whole` with `cut` added if the cut is offal.

    A diner who avoids liver also avoids chicken liver, but a tuna steak is only tuna.
    """
    if "meat" in whole.certain_foods and "offal" in cut.certain_foods:
        return whole._replace(certain_foods=whole.certain_foods | {cut.id, "offal"})
    return whole


def merge_components(first: FoodComponent, head: FoodComponent) -> FoodComponent | None:
    """Return the single food that two adjacent names denote, or None if they are two foods."""
    if is_cut(head.food, first.food):
        return apply_cut(first, head.food)
    if is_cut(first.food, head.food):
        return apply_cut(head, first.food)
    if head.food.id in first.certain_foods and Role.TREATMENT not in first.term.roles:
        return first
    if first.food.id in head.certain_foods and ANY_FOOD not in first.possible_foods:
        return head
    return None


def is_compatible_modifier(first: FoodComponent, head: FoodComponent) -> bool:
    """Return whether the two names together imply no further ingredient.

    "Garlic butter" implies none, but "orange chicken" does.
    """
    allowed_modifiers = head.food.allowed_modifiers
    return (
        ANY_FOOD in allowed_modifiers
        or not allowed_modifiers.isdisjoint(first.food.certain_foods)
        or Role.TREATMENT in first.term.roles
        or Role.TREATMENT in head.term.roles
        or HARMLESS_WORD in first.certain_foods | head.certain_foods
    )


def apply_qualifiers(
    component: FoodComponent, qualifiers: Sequence[Term], vocabulary: Vocabulary
) -> FoodComponent:
    """Remove the foods that `qualifiers` such as "vegan" exclude, and add possible substitutes."""
    foods = vocabulary.foods
    rules = [
        rule
        for key, rule in load_word_lists()["qualifiers"].items()
        if any(key in term.qualifier_keys for term in qualifiers)
    ]
    excluded_possible = frozenset(name for rule in rules for name in split_list(rule["rules_out"]))
    excluded_certain = frozenset(
        name
        for rule in rules
        if rule.get("imitates", True)
        for name in split_list(rule["rules_out"])
    )
    for word in [component.term.text, *component.term.text.split()]:
        named_food = vocabulary.scanner.find_food(word)
        if (
            named_food
            and not _NEVER_IMITATED.isdisjoint(named_food.kinds)
            and word not in ("meat", "meal")
        ):
            excluded_certain -= named_food.certain_foods
    certain_foods = subtract_foods(component.certain_foods, excluded_certain, foods.__getitem__)
    substitutes = [
        foods[substitute].certain_foods | foods[substitute].possible_foods
        for removed, kind, substitute in _SUBSTITUTES
        if removed in component.certain_foods - certain_foods and kind in component.certain_foods
    ]
    is_product = PREPARED_FOOD in component.certain_foods or "margarine" in component.certain_foods
    if (
        is_product
        and "milk" in component.possible_foods
        and not excluded_certain.isdisjoint(foods["milk"].certain_foods)
    ):
        # Add the substitutes for the milk in other brands, such as oats in vegan chocolate.
        substitutes.append(foods["dairy substitute"].possible_foods)
    possible_foods = subtract_foods(
        component.possible_foods.union(*substitutes), excluded_possible, foods.__getitem__
    )
    if "gluten" in component.possible_foods - possible_foods and "gluten" not in excluded_possible:
        possible_foods |= {"gluten"}
    if (
        "milk" in component.certain_foods | component.possible_foods
        and "animal product" not in excluded_possible
    ):
        possible_foods = possible_foods.union(
            *(foods[rule["leaves"]].certain_foods for rule in rules if "leaves" in rule)
        )
    return component._replace(certain_foods=certain_foods, possible_foods=possible_foods)
