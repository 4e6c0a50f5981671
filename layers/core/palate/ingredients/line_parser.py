"""Parse one ingredient line. Every word must be recognised, and an uncertain food is kept."""

from functools import cache
from itertools import pairwise
from typing import NamedTuple

from palate.ingredients.alternatives import (
    add_unqualified_alternatives,
    expand_examples,
    expand_shared_head_nouns,
    expand_shared_prefixes,
)
from palate.ingredients.brackets import apply_sources, resolve_subingredient_lists
from palate.ingredients.components import FoodComponent, create_component, extend_component
from palate.ingredients.cuts import attach_cuts
from palate.ingredients.foods import ANY_FOOD, NO_FOODS
from palate.ingredients.implicit_foods import mark_implicit_foods
from palate.ingredients.modifiers import (
    check_modifiers,
    find_proper_words,
    find_unknown_possessives,
)
from palate.ingredients.phrases import IngredientPhrase, assign_foods, split_phrases
from palate.ingredients.qualifiers import add_substitutes, apply_phrase_qualifiers
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.simplification import remove_linking_words, remove_proper_names
from palate.ingredients.vocabulary import Vocabulary

# Without any of these, a line with a single food is that food.
_SLOW_PATH_ROLES = frozenset(
    {Role.AMBIGUOUS, Role.QUALIFIER, Role.STATE, Role.OR, Role.AND, Role.WITH, Role.NOT, Role.TRACE}
)
_INERT_ROLES = frozenset({Role.NEUTRAL, Role.PUNCTUATION})
# Real lines are shorter than this, and parsing time is quadratic.
_MAX_PHRASES = 400
_MAX_TERMS = 1_500


class ParsedLine(NamedTuple):
    """The foods, unparsed phrases and terms of one ingredient line."""

    parts: list[FoodComponent]
    # Phrases that could denote any food.
    unparsed: tuple[str, ...]
    terms: list[Term]

    def has_role(self, role: Role) -> bool:
        """Return whether any term of the line has `role`."""
        return any(role in term.roles for term in self.terms)


def parse_line(text: str, vocabulary: Vocabulary) -> ParsedLine:
    """Parse `text`, retrying without proper names and linking words if a phrase is unparsed."""
    terms = vocabulary.scanner.scan(text)
    proper_words = find_proper_words(text)
    line = _parse_terms(terms, proper_words, vocabulary)
    if line.unparsed and len(terms) <= _MAX_PHRASES:
        simplified = remove_linking_words(remove_proper_names(text, vocabulary), vocabulary)
        if simplified != text:
            line = _parse_terms(vocabulary.scanner.scan(simplified), proper_words, vocabulary)
    if "'" in text or "’" in text:
        line = line._replace(unparsed=line.unparsed + find_unknown_possessives(text, terms))
    return line


def _parse_terms(
    terms: list[Term], proper_words: frozenset[str], vocabulary: Vocabulary
) -> ParsedLine:
    significant_terms = [t for t in terms if t.food or not _is_inert(t.roles)]
    if (
        len(significant_terms) == 1
        and not proper_words
        and _is_plain_name(significant_terms[0], terms)
    ):
        return ParsedLine(
            [create_component(term, term.food) for term in significant_terms if term.food],
            (),
            terms,
        )
    phrases = split_phrases(terms)
    if len(phrases) > _MAX_PHRASES or len(terms) > _MAX_TERMS:
        return ParsedLine(
            [create_component(t, t.food) for t in terms if t.food], ("a very long line",), terms
        )
    _apply_phrase_rules(phrases, terms, proper_words, vocabulary)
    unparsed = (
        phrase.format_name()
        for phrase in phrases
        if phrase.is_unparsed
        or any(ANY_FOOD in component.possible_foods for component in phrase.parts)
    )
    line = ParsedLine(
        [component for phrase in phrases for component in phrase.parts], tuple(unparsed), terms
    )
    for phrase in phrases:
        # Break the reference cycle between phrases and clauses, to avoid garbage collection.
        phrase.clause.clear()
    return line


def _is_plain_name(term: Term, terms: list[Term]) -> bool:
    """Return whether `term` is a specific food whose name no further word continues."""
    food, index = term.food, terms.index(term)
    if (
        not food
        or ANY_FOOD in food.ambiguous_foods | food.possible_foods
        or term.roles & _SLOW_PATH_ROLES
    ):
        return False
    return index + 1 == len(terms) or Role.PUNCTUATION in terms[index + 1].roles


@cache
def _is_inert(roles: frozenset[Role]) -> bool:
    """Return whether a word with these roles can have no effect on a line's only food."""
    return (
        bool(roles & _INERT_ROLES)
        and Role.PLURAL not in roles
        and roles.isdisjoint(_SLOW_PATH_ROLES)
    )


def _apply_phrase_rules(
    phrases: list[IngredientPhrase],
    terms: list[Term],
    proper_words: frozenset[str],
    vocabulary: Vocabulary,
) -> None:
    _assign_phrase_foods(phrases)
    roles = frozenset[Role]().union(*(term.roles for term in terms))
    attach_cuts(phrases)
    _add_overlapping_names(phrases, vocabulary)
    if Role.STATE in roles:
        _add_states(phrases, [term for term in terms if Role.STATE in term.roles], vocabulary)
    if Role.QUALIFIER in roles and Role.HEDGE not in roles:
        apply_phrase_qualifiers(phrases, vocabulary)
    if Role.QUALIFIER in roles:
        add_substitutes(phrases, vocabulary)
    if Role.OPEN_BRACKET in roles:
        apply_sources(phrases, vocabulary)
        resolve_subingredient_lists(phrases, vocabulary)
    if Role.OR in roles or Role.AND in roles:
        expand_shared_head_nouns([phrase for phrase in phrases if phrase.terms], vocabulary)
        expand_shared_prefixes(phrases, vocabulary)
    if Role.EXAMPLE in roles:
        expand_examples(phrases, vocabulary)
    if Role.OR in roles or Role.HEDGE in roles:
        add_unqualified_alternatives(phrases, vocabulary)
    if Role.TRACE in roles:
        _mark_traces_as_possible(phrases)
    mark_implicit_foods(phrases)
    check_modifiers(phrases, proper_words, vocabulary)


def _assign_phrase_foods(phrases: list[IngredientPhrase]) -> None:
    food_phrase = None
    for phrase in phrases:
        assign_foods(phrase, food_phrase is not None)
        if food_phrase and phrase.parts:
            _drop_remarks(phrase, food_phrase)
        food_phrase = phrase if phrase.parts else food_phrase


def _mark_traces_as_possible(phrases: list[IngredientPhrase]) -> None:
    """Make the foods after "may contain" possible, up to the end of the sentence or brackets."""
    is_in_warning = False
    for phrase in phrases:
        is_warning_end = phrase.has_joiner_role(Role.CLOSE_BRACKET) or (
            phrase.joiner and phrase.joiner.text in ".;"
        )
        is_in_warning = phrase.has_joiner_role(Role.TRACE) or (
            is_in_warning and not is_warning_end and not phrase.has_role(Role.PARTIAL)
        )
        if is_in_warning:
            phrase.parts = [
                component._replace(
                    certain_foods=NO_FOODS,
                    possible_foods=component.possible_foods | component.certain_foods,
                )
                for component in phrase.parts
            ]


def _drop_remarks(phrase: IngredientPhrase, food_phrase: IngredientPhrase) -> None:
    """Remove the foods that `phrase` only mentions in a remark on the earlier `food_phrase`.

    "Oil for the dressing" adds no dressing, and "butter (not margarine)" adds no margarine.
    """
    # The phrase that this one continues, as "crust" does in "for the filling and crust".
    index = phrase.clause.index(phrase)
    while index and (
        phrase.clause[index].has_joiner_role(Role.AND)
        or phrase.clause[index].has_joiner_role(Role.OR)
    ):
        index -= 1
    lead_phrase, first_terms = phrase.clause[index], phrase.clause[0].terms[:1]
    is_negated = bool(first_terms) and first_terms[0].text == "not"
    if is_negated and phrase.clause == [phrase] and all(term.food for term in phrase.terms[1:]):
        phrase.parts, phrase.is_unparsed = [], False
    # "Cheddar made without animal rennet", but not "with or without nuts".
    is_last = phrase.clause[-1] is phrase and all(term.food for term in phrase.terms)
    if phrase.has_joiner_role(Role.WITHOUT) and is_last and phrase.clause[-2] is food_phrase:
        phrase.parts, phrase.is_unparsed = [], False
    # "Garam masala (a spice mixture)" explains a word; "stock (any broth)" offers more.
    is_explanation = phrase.has_joiner_role(Role.OPEN_BRACKET) or phrase.has_joiner_role(
        Role.INCLUDING
    )
    is_explanation = (
        is_explanation and not phrase.has_role(Role.ORDINARY) and not phrase.has_role(Role.HEDGE)
    )
    for component in [
        component
        for component in phrase.parts
        if component.food.ambiguous_foods or ANY_FOOD in component.possible_foods
    ]:
        is_use = Role.USE in component.term.roles and (
            lead_phrase.has_joiner_role(Role.PURPOSE)
            or lead_phrase.has_joiner_role(Role.INFINITIVE)
        )
        is_reference = (
            phrase.has_joiner_role(Role.PURPOSE)
            or is_use
            or (is_negated and not lead_phrase.has_joiner_role(Role.WITH))
        )
        is_definition = is_explanation and component.food.id in food_phrase.parts[-1].certain_foods
        if is_definition or (is_reference and ANY_FOOD in component.possible_foods):
            phrase.parts.remove(component)
            phrase.modifiers = [term for term in phrase.modifiers if Role.ORIGIN not in term.roles]


def _add_overlapping_names(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Add as possible the foods whose names overlap a longer match.

    The longest match splits "Thai chilli jam" after "chilli", which hides "chilli jam".
    """
    for phrase in phrases:
        for first, second in pairwise(phrase.terms) if phrase.parts else ():
            if first.food and second.food and " " in first.text + second.text:
                name = f"{first.text.rpartition(' ')[2]} {second.text}"
                if food := vocabulary.scanner.find_food(name):
                    last = phrase.parts[-1]
                    possible = food.certain_foods | food.possible_foods | food.ambiguous_foods
                    phrase.parts[-1] = last._replace(possible_foods=last.possible_foods | possible)


def _add_states(
    phrases: list[IngredientPhrase], states: list[Term], vocabulary: Vocabulary
) -> None:
    """Extend each food by its form in any of `states`.

    "Apricots, dried" and "dried Turkish apricots" are dried apricots.
    """
    for phrase in phrases:
        for index, component in enumerate(phrase.parts):
            names = [
                f"{state.text} {name}"
                for state in states
                for name in (component.term.text, component.food.id)
            ]
            if "fruit" in component.food.kinds and "citrus" not in component.food.kinds:
                names += [f"{state.text} fruit" for state in states]
            for food in filter(None, map(vocabulary.scanner.find_food, names)):
                component = extend_component(component, food)
            phrase.parts[index] = component
