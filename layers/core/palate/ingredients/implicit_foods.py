"""Detect words that are harmless in a remark, but denote a food because of their position."""

from itertools import pairwise

from palate.ingredients.phrases import IngredientPhrase
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term

_IMPLICIT_FOOD_ROLES = frozenset({Role.PLACEHOLDER, Role.ORIGIN, Role.BRAND})
_NOUN_ROLES = frozenset({Role.SHAPES, Role.NOUNS, Role.PARTS, Role.PLURAL})
_NON_FOOD_ROLES = frozenset({Role.MEASURE, Role.EQUIPMENT, Role.PARTS, Role.TRIMMING})
_JOINERS = ("and", "or", "with", "+")


def mark_implicit_foods(phrases: list[IngredientPhrase]) -> None:
    """Mark as unparsed each phrase that is joined to a food and may denote another food."""
    for previous, phrase in pairwise(phrases):
        if (
            not phrase.joiner
            or phrase.joiner.text not in _JOINERS
            or previous.has_joiner_role(Role.EXAMPLE)
        ):
            continue
        if previous.parts and phrase.terms:
            phrase.is_unparsed |= _is_coordinated_food(phrase, previous)
        elif phrase.parts and previous is phrases[0]:
            # "Moon dust and rice", but not "French or Italian bread".
            previous.is_unparsed |= is_separate_item(previous, phrase.has_joiner_role(Role.OR))


def _is_coordinated_food(phrase: IngredientPhrase, previous: IngredientPhrase) -> bool:
    """Return whether `phrase` denotes another food beside that of `previous`.

    Examples are "ham and American", "rice with sides" and "rice or moon dust".
    """
    rest = phrase.clause[phrase.clause.index(phrase) :]
    if any(other.parts or other.has_role(Role.REMOVAL) for other in rest):
        return False
    if not phrase.terms[-1].roles.isdisjoint(_IMPLICIT_FOOD_ROLES):
        # "2 Turkish bay leaves or 1 California" contrasts two varieties of one food.
        return not (
            phrase.has_joiner_role(Role.OR)
            and (previous.has_role(Role.ORIGIN) or previous.has_role(Role.BRAND))
        )
    return is_separate_item(phrase, phrase.has_joiner_role(Role.OR))


def is_separate_item(phrase: IngredientPhrase, is_alternative: bool) -> bool:
    """Return whether a phrase without a known food names a separate item.

    A part of the other food ("stems") is not separate. If `is_alternative`, neither is another
    shape of it ("chips or chunks").
    """
    if any(term.food for term in phrase.terms):
        return False
    nouns = [term for term in phrase.terms if _is_noun(term)]
    return bool(nouns) and not (
        is_alternative and len(nouns) == 1 and Role.SHAPES in nouns[0].roles
    )


def _is_noun(term: Term) -> bool:
    return (
        not term.food
        and not term.roles.isdisjoint(_NOUN_ROLES)
        and term.roles.isdisjoint(_NON_FOOD_ROLES)
    )
