"""Interpret free text. A text is resolved only if every word of it is recognised."""

import re
from collections.abc import Iterator
from dataclasses import replace

from palate.fhir.amounts import (
    ParsedNutrientAmount,
    SidesByNutrient,
    convert_amount_to_bound,
    parse_text_amount,
)
from palate.fhir.interpretation import Interpretation, create_unresolved, merge_interpretations
from palate.fhir.lexicon import (
    ClinicalPhrase,
    get_drug_qualifiers,
    parse_allergen_phrase,
    parse_exclusion,
    parse_phrases,
    report_unknown_words,
    split_phrase,
)
from palate.fhir.roles import PhraseRole

NO_KNOWN_ALLERGY_REASON = "It says that no allergy is known. That removes nothing from the profile."
NOT_FOOD_REASON = "It is not a food."

_SENTENCE_SEPARATOR = re.compile(r"[;!\n\r]+|\.+(?![0-9])")
_CLAUSE_SEPARATOR = re.compile(r",(?![0-9])|(?<![0-9]),")
_ITEM_SEPARATOR = re.compile(r"[,:/&+|()\[\]]|\s-\s|\b(?:and|or|nor)\b", re.IGNORECASE)
_NEGATION_REASON = "It has a denial or an exception, which a person has to read."
_SET_ASIDE_REASONS = {
    PhraseRole.NONE_KNOWN: NO_KNOWN_ALLERGY_REASON,
    PhraseRole.NOT_FOOD: NOT_FOOD_REASON,
}
_NAMING_ROLES = (PhraseRole.FOOD, PhraseRole.MEANING, PhraseRole.DIET)
_ALLERGY_ROLES = {
    *_NAMING_ROLES,
    PhraseRole.FILLER,
    PhraseRole.NUMBER,
    PhraseRole.AVOID,
    PhraseRole.FREE,
    PhraseRole.NONE_KNOWN,
    PhraseRole.NOT_FOOD,
}
_ORDER_ROLES = {
    *_NAMING_ROLES,
    PhraseRole.FILLER,
    PhraseRole.NO,
    PhraseRole.AVOID,
    PhraseRole.FREE,
    PhraseRole.UNRESTRICTED,
}
# "Fat free" is about an amount, though fat is also a food.
_NUTRIENT_FOOD_NAMES = ("fat", "salt", "sugar")
# Symbols that affect the meaning, although the tokenizer drops them.
_SYMBOL_PATTERN = re.compile(r"[<>≤≥=%~±↑↓]")


def parse_allergen_text(text: str) -> Interpretation:
    """Interpret `text` as the substances that a patient reacts to."""
    interpretations, unknown_words = [], []
    for sentence in _SENTENCE_SEPARATOR.split(text):
        is_negated = False
        for item in map(parse_phrases, _ITEM_SEPARATOR.split(sentence)):
            roles = {phrase.role for phrase in item}
            # "Tolerates milk and egg": a negation extends to the end of its sentence.
            is_negated |= bool(roles & {PhraseRole.NO, PhraseRole.EXCEPTION})
            interpretation = merge_interpretations(
                map(parse_allergen_phrase, _expand_compound_phrases(item))
            )
            if is_negated or (interpretation.rules and PhraseRole.NONE_KNOWN in roles):
                interpretation = interpretation.with_rules_as_suggestions(_NEGATION_REASON)
            elif interpretation.rules and PhraseRole.NOT_FOOD in roles:
                interpretation = interpretation.with_rules_as_suggestions(
                    "It names a food as part of something that is not eaten."
                )
            asides = tuple(reason for role, reason in _SET_ASIDE_REASONS.items() if role in roles)
            interpretations.append(replace(interpretation, asides=asides))
            qualifiers = get_drug_qualifiers() if PhraseRole.NOT_FOOD in roles else ()
            unknown_words += [
                word
                for word in _list_unexpected_words(item, _ALLERGY_ROLES)
                if word not in qualifiers
            ]
    return merge_interpretations([*interpretations, report_unknown_words(unknown_words)])


def parse_diet_text(
    text: str,
    implied_sides: SidesByNutrient,
    quantified_sides: SidesByNutrient,
    *,
    excluding: bool = False,
) -> Interpretation:
    """Interpret `text` as the name of a diet or as an instruction.

    `implied_sides` has the bound sides that the order's diet names imply, and `quantified_sides`
    those for which the order has an amount. If `excluding`, each food is excluded even without "no"
    or "free".
    """
    interpretations, unknown_words, is_qualified = [], [], False
    for sentence in _SENTENCE_SEPARATOR.split(text):
        is_in_list, is_negated = False, False
        for clause in filter(str.strip, _CLAUSE_SEPARATOR.split(sentence)):
            amount = parse_text_amount(clause)
            if amount and not (is_negated or amount.unknown):
                interpretations.append(_resolve_amount(amount, implied_sides, quantified_sides))
                continue
            phrases = [
                phrase
                for item in _ITEM_SEPARATOR.split(clause)
                for phrase in _expand_compound_phrases(parse_phrases(item))
            ]
            roles = {phrase.role for phrase in phrases}
            unexpected_words = _list_unexpected_words(
                phrases, _ORDER_ROLES
            ) + _SYMBOL_PATTERN.findall(clause)
            is_negated |= PhraseRole.EXCEPTION in roles
            is_qualified |= is_negated or bool(unexpected_words)
            # "No pork, beef" continues a list, but "no eggs, extra milk" does not.
            interpretation = _parse_clause(
                phrases, excluding or (is_in_list and not unexpected_words)
            )
            is_in_list |= bool(roles & {PhraseRole.NO, PhraseRole.AVOID})
            if amount or _has_nutrient_name(phrases):
                interpretation = _mark_invalid_amount(interpretation)
            else:
                unknown_words += unexpected_words
            interpretations.append(
                interpretation.with_rules_as_suggestions(_NEGATION_REASON)
                if is_negated
                else interpretation
            )
    interpretation = merge_interpretations([*interpretations, report_unknown_words(unknown_words)])
    # "Sodium under 2 g a day, on dialysis days": what is not understood may qualify a bound.
    return (
        interpretation.with_bounds_as_suggestions(interpretation.doubts[0])
        if is_qualified
        else interpretation
    )


def extract_amounts(text: str) -> Iterator[ParsedNutrientAmount]:
    """Yield the amount in each clause of `text` that has no unknown word."""
    clauses = (
        clause
        for sentence in _SENTENCE_SEPARATOR.split(text)
        for clause in _CLAUSE_SEPARATOR.split(sentence)
    )
    return (
        amount
        for amount in map(parse_text_amount, filter(str.strip, clauses))
        if amount and not amount.unknown
    )


def _resolve_amount(
    amount: ParsedNutrientAmount, implied_sides: SidesByNutrient, quantified_sides: SidesByNutrient
) -> Interpretation:
    nutrient = amount.nutrient
    if nutrient and not amount.values and amount.sides <= quantified_sides.get(nutrient, set()):
        return Interpretation(
            remarks=(f"The order gives its amount of {nutrient.label} separately.",)
        )
    return convert_amount_to_bound(amount, implied_sides)


def _parse_clause(phrases: list[ClinicalPhrase], is_excluded: bool) -> Interpretation:
    """Interpret one clause of an order.

    An order can also request a food, so a food is excluded only by "no", "free" or `is_excluded`.
    """
    roles = [phrase.role for phrase in phrases]
    exclusion_roles = {PhraseRole.NO, PhraseRole.AVOID, PhraseRole.FREE}.intersection(roles)
    if exclusion_roles and not {PhraseRole.FOOD, PhraseRole.MEANING}.intersection(roles):
        return create_unresolved("It rules something out, and Palate cannot tell what.")
    interpretations = []
    last_free_index = max(
        (index for index, role in enumerate(roles) if role == PhraseRole.FREE), default=-1
    )
    first_negation_index = min(
        (index for index, role in enumerate(roles) if role in (PhraseRole.NO, PhraseRole.AVOID)),
        default=len(phrases),
    )
    for index, phrase in enumerate(phrases):
        is_negated = index > first_negation_index
        interpretation = parse_exclusion(phrase)
        if phrase.role == PhraseRole.UNRESTRICTED:
            interpretation = Interpretation(
                remarks=("An ordinary diet adds and removes no restriction.",)
            )
        elif (
            interpretation.rules
            and is_negated
            and (phrase.role == PhraseRole.DIET or first_negation_index < last_free_index)
        ):
            interpretation = interpretation.with_rules_as_suggestions(_NEGATION_REASON)
        elif phrase.role == PhraseRole.FOOD and not (
            is_excluded or is_negated or index < last_free_index
        ):
            interpretation = create_unresolved(
                f"It does not say whether {phrase.text} is ruled out or asked for."
            )
        interpretations.append(interpretation)
    return merge_interpretations(interpretations)


def _has_nutrient_name(phrases: list[ClinicalPhrase]) -> bool:
    has_food = any(phrase.food for phrase in phrases)
    # Beside a food, as in "milk protein", protein is a part of it.
    return any(
        phrase.text in (_NUTRIENT_FOOD_NAMES if has_food else ("protein",)) for phrase in phrases
    )


def _mark_invalid_amount(interpretation: Interpretation) -> Interpretation:
    foods = tuple(rule for rule in interpretation.rules if rule not in _NUTRIENT_FOOD_NAMES)
    issue = "Palate cannot read this as a limit on one nutrient."
    return replace(interpretation.with_rules_as_suggestions(issue), rules=foods)


def _expand_compound_phrases(phrases: list[ClinicalPhrase]) -> list[ClinicalPhrase]:
    """Add the foods within compound names, since "egg soy milk" may be a list of three foods."""
    if sum(phrase.role in _NAMING_ROLES for phrase in phrases) < 2:
        return phrases
    expanded = []
    for phrase in phrases:
        parts = split_phrase(phrase)
        is_list = phrase.food and len(parts) > 1 and all(part.food for part in parts)
        expanded += [phrase, *parts] if is_list else [phrase]
    return expanded


def _list_unexpected_words(
    phrases: list[ClinicalPhrase], expected_roles: set[PhraseRole]
) -> list[str]:
    return [
        phrase.text
        for phrase in phrases
        if phrase.role not in {*expected_roles, PhraseRole.NO, PhraseRole.EXCEPTION}
    ]
