"""Expand alternatives that a line does not name in full, as in "egg or rice noodles"."""

from itertools import pairwise

from palate.ingredients.components import FoodComponent, apply_qualifiers, create_component
from palate.ingredients.foods import ANY_FOOD
from palate.ingredients.implicit_foods import is_separate_item
from palate.ingredients.phrases import IngredientPhrase
from palate.ingredients.roles import Role
from palate.ingredients.vocabulary import Vocabulary

_STANDALONE_FOODS = frozenset({"milk", "egg", "peanut", "tree nut", "honey", "wheat"})


def expand_shared_head_nouns(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Apply the head noun of the last alternative to the earlier ones.

    "Egg or rice noodles" offers egg noodles, and "whole or oat milk" offers milk.
    """
    head_phrase = None
    for next_phrase, phrase in pairwise(reversed(phrases)):
        if next_phrase.parts and (
            next_phrase.has_joiner_role(Role.OR) or next_phrase.has_joiner_role(Role.AND)
        ):
            head_phrase = (
                next_phrase
                if _list_head_nouns(next_phrase, vocabulary) or head_phrase is None
                else head_phrase
            )
        elif not next_phrase.has_joiner_role(Role.PUNCTUATION) and not next_phrase.has_joiner_role(
            Role.OR
        ):
            head_phrase = None
        if head_phrase is None:
            continue
        last_term = phrase.terms[-1]
        for head in _list_head_nouns(head_phrase, vocabulary):
            shared_food = vocabulary.scanner.find_food(f"{last_term.text} {head}")
            if shared_food:
                is_other_food = all(
                    component.food is not shared_food for component in head_phrase.parts
                )
                # "1 lb chicken or 2 duck eggs" measures two foods.
                is_single_choice = (
                    next_phrase is head_phrase
                    and head_phrase.has_joiner_role(Role.OR)
                    and not head_phrase.has_role(Role.MEASURE)
                )
                _add_shared_part(
                    phrase,
                    create_component(last_term, shared_food),
                    is_other_food and is_single_choice,
                )
                # "Palm" alone is unknown, but is recognised in "palm or coconut sugar".
                if not last_term.food and all(t.food or t.roles for t in phrase.terms[:-1]):
                    phrase.is_unparsed &= bool(last_term.roles)
                break
        else:
            has_contrast = head_phrase.terms[0].food or Role.QUALIFIER in head_phrase.terms[0].roles
            is_description = not phrase.parts and Role.MEASURE not in last_term.roles
            is_description = is_description and not is_separate_item(phrase, is_alternative=True)
            if (
                next_phrase is head_phrase
                and head_phrase.has_joiner_role(Role.OR)
                and has_contrast
                and is_description
            ):
                phrase.parts = [
                    apply_qualifiers(component, phrase.qualifiers, vocabulary)
                    for component in _get_unqualified_parts(head_phrase, vocabulary)
                ]
                phrase.terms += [component.term for component in phrase.parts]


def _add_shared_part(phrase: IngredientPhrase, shared: FoodComponent, replaces: bool) -> None:
    """Append `shared`. If `replaces`, drop the food that its term names alone, where safe."""
    if phrase.parts and phrase.parts[-1].term is shared.term:
        original = phrase.parts.pop()
        # "Beef and cherry tomatoes" may well mean beef. "Goat's" only looks like a plural.
        is_plural = Role.PLURAL in original.term.roles and "milk" not in shared.certain_foods
        # Likewise, "cream or club soda" may mean cream, and "milk or milk substitute" milk.
        is_standalone = not _STANDALONE_FOODS.isdisjoint(
            original.certain_foods - shared.certain_foods
        )
        if is_plural or is_standalone or not replaces:
            phrase.parts.append(
                original._replace(
                    possible_foods=original.possible_foods - original.food.ambiguous_foods
                    | original.food.possible_foods
                )
            )
    phrase.parts.append(shared)
    phrase.modifiers = [term for term in phrase.modifiers if term is not shared.term]


def _list_head_nouns(phrase: IngredientPhrase, vocabulary: Vocabulary) -> list[str]:
    """List the endings of the name: "wine vinegar" and "vinegar" for "rice wine vinegar"."""
    food_terms = [term for term in phrase.terms if term.food]
    words = " ".join(term.text for term in food_terms).split()
    start = 0 if food_terms and food_terms[0] is not phrase.terms[0] else 1
    return [" ".join(words[index:]) for index in range(max(start, len(words) - 3), len(words))]


def _get_unqualified_parts(phrase: IngredientPhrase, vocabulary: Vocabulary) -> list[FoodComponent]:
    """Return the phrase's food without its qualifiers or, if it has none, only its head noun."""
    if not phrase.parts:
        return []
    term, food = phrase.parts[-1][:2]
    if phrase.qualifiers:
        return [create_component(term, food)]
    head = vocabulary.scanner.find_food(term.text.split()[-1])
    if head and ANY_FOOD not in head.ambiguous_foods and not head.cut_of:
        return [create_component(term, head)]
    return []


def add_unqualified_alternatives(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Add the unqualified food where an alternative implies it.

    "Oat milk (or regular)" offers milk, and "vegan butter or grass-fed" offers butter.
    """
    food_phrase, has_alternative, follows_food = None, False, False
    for phrase in phrases:
        has_alternative |= phrase.has_joiner_role(Role.OR)
        if phrase.parts:
            food_phrase, has_alternative, follows_food = phrase, False, True
        elif phrase.terms:
            is_variant = any(
                Role.MEASURE not in t.roles and Role.AMOUNT not in t.roles for t in phrase.terms
            )
            is_ordinary = phrase.has_role(Role.ORDINARY) and (
                has_alternative or phrase.has_role(Role.HEDGE)
            )
            # After "softened", a "vegan butter" can still be swapped, but "smooth or crunchy" is
            # about peanut butter.
            is_qualified = (
                food_phrase is not None
                and bool(food_phrase.qualifiers)
                and phrase.has_joiner_role(Role.OR)
            )
            if food_phrase and (
                is_ordinary or (is_variant and has_alternative and (follows_food or is_qualified))
            ):
                food_phrase.parts += _get_unqualified_parts(food_phrase, vocabulary)
            has_alternative = follows_food = False


def expand_shared_prefixes(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Apply the first words of a name to a generic alternative after it.

    The extract in "vanilla paste or extract" is vanilla extract. The same applies to "stock or
    broth".
    """
    for previous, phrase in pairwise(phrases):
        if not (previous.parts and phrase.has_joiner_role(Role.OR) and len(phrase.parts) == 1):
            continue
        term, food = phrase.parts[0][:2]
        *prefix_words, head = " ".join(t.text for t in previous.terms if t.food).split() or [""]
        is_bare = all(t is term or Role.MEASURE in t.roles for t in phrase.terms)
        if (
            is_bare
            and head != term.text
            and (ANY_FOOD in food.ambiguous_foods or food.id == "stock")
        ):
            names = (
                " ".join([*prefix_words[index:], term.text]) for index in range(len(prefix_words))
            )
            if full_food := next(filter(None, map(vocabulary.scanner.find_food, names)), None):
                phrase.parts = [create_component(term, full_food)]


def expand_examples(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Apply a food's head noun to its examples.

    The oyster in "mushrooms, such as oyster" is a mushroom.
    """
    head, last_head, depth = "", "", 0
    for phrase in phrases:
        if phrase.has_joiner_role(Role.EXAMPLE):
            head, depth = last_head, phrase.depth
        elif phrase.has_joiner_role(Role.JOINER) or phrase.depth < depth:
            head = ""
        if head and phrase.terms:
            last_term = phrase.terms[-1]
            food = vocabulary.scanner.find_food(f"{last_term.text} {head}")
            if food and ANY_FOOD not in food.ambiguous_foods:
                is_certain = not phrase.has_joiner_role(Role.AND) or phrase.depth > 0
                _add_shared_part(phrase, create_component(last_term, food), is_certain)
        elif phrase.parts:
            last_head = phrase.parts[-1].term.text.split()[-1]
