"""Resolve bracketed text that specifies a product, as in "stock (water, leek, salt)"."""

from itertools import pairwise, takewhile

from palate.ingredients.components import FoodComponent, create_component
from palate.ingredients.foods import ANY_FOOD, NO_FOODS
from palate.ingredients.phrases import IngredientPhrase
from palate.ingredients.roles import Role
from palate.ingredients.vocabulary import Vocabulary

_STAPLES = frozenset({"salt", "sugar"})
_UNCERTAIN_JOINER_ROLES = (Role.OR, Role.EXAMPLE, Role.JOINER)


def apply_sources(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Read "glycerine (vegetable)" as "vegetable glycerine", where the vocabulary has that name."""
    for phrase, remark in pairwise(phrases):
        is_bracketed = (
            remark.has_joiner_role(Role.OPEN_BRACKET)
            and remark.next
            and remark.next.has_joiner_role(Role.CLOSE_BRACKET)
        )
        if (
            phrase.parts
            and is_bracketed
            and len(remark.terms) == 1
            and remark.has_role(Role.SOURCE)
        ):
            term = phrase.parts[-1].term
            if food := vocabulary.scanner.find_food(f"{remark.terms[0].text} {term.text}"):
                phrase.parts[-1] = create_component(term, food)
                remark.parts, remark.modifiers = [], []


def resolve_subingredient_lists(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Clear the possible foods of a product that is followed by its full ingredient list."""
    for index, phrase in enumerate(phrases[:-1]):
        if (
            phrase.parts
            and phrases[index + 1].has_joiner_role(Role.OPEN_BRACKET)
            and phrase.terms[-1].food
        ):
            nested_phrases = _get_nested_phrases(phrases[index + 1 :], phrase.depth)
            is_closed = index + 1 + len(nested_phrases) < len(phrases)
            items = [
                item for item in nested_phrases if item.depth == phrase.depth + 1 and item.terms
            ]
            if is_closed and _is_full_list(nested_phrases, items, phrase.parts[-1], vocabulary):
                phrase.parts[-1] = phrase.parts[-1]._replace(possible_foods=NO_FOODS)
                if all(term.food or term.roles for term in phrase.terms):
                    phrase.is_unparsed = False


def _get_nested_phrases(phrases: list[IngredientPhrase], depth: int) -> list[IngredientPhrase]:
    return list(takewhile(lambda phrase: phrase.depth > depth, phrases))


def _is_full_list(
    nested_phrases: list[IngredientPhrase],
    items: list[IngredientPhrase],
    product: FoodComponent,
    vocabulary: Vocabulary,
) -> bool:
    """Return whether the bracketed `items` are the complete ingredient list of `product`."""
    for phrase in nested_phrases:
        if (
            any(map(phrase.has_joiner_role, _UNCERTAIN_JOINER_ROLES))
            or phrase.has_role(Role.HEDGE)
            or phrase.has_role(Role.PARTIAL)
        ):
            return False
    # A percentage may stand alone. An amount or a phrase without a food makes it a remark.
    items = [item for item in items if item.parts or not item.has_role(Role.PERCENT)]
    if not all(
        item.parts and (item.has_role(Role.PERCENT) or not item.has_role(Role.MEASURE))
        for item in items
    ):
        return False
    components = [item.parts[-1] for item in items]
    if not any(item.has_joiner_role(Role.PUNCTUATION) for item in items):
        return False
    if any("water" in component.food.kinds for component in components):
        return True
    if len(components) >= 3 and any(
        not _STAPLES.isdisjoint(component.food.kinds) for component in components
    ):
        return True
    # "Stock (chicken, beef, vegetable)" and "cake (lemon, orange, plum)" name choices.
    allowed_modifiers = product.food.allowed_modifiers
    return len(components) >= 3 and not any(
        ANY_FOOD in allowed_modifiers
        or not allowed_modifiers.isdisjoint(component.certain_foods)
        or product.food.id in component.certain_foods
        or vocabulary.scanner.find_food(f"{component.term.text} {product.term.text}")
        for component in components
    )
