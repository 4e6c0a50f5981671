"""Check the words around a food: each must be neutral for it, or the line is unparsed.

Whether a word is harmless depends on its role and position. In a name, as "white" is in "white
coffee", it must be neutral for that food. In an instruction, such as "cut into rings", most known
words are harmless.
"""

import re
from collections.abc import Iterator
from itertools import pairwise

from palate.common.text import fold_to_ascii, tokenize_words
from palate.ingredients.components import FoodComponent, extend_component
from palate.ingredients.foods import HARMLESS_WORD
from palate.ingredients.phrases import IngredientPhrase
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary

# The roles of joiners after which a phrase can describe a food, rather than a task.
_DESCRIPTIVE_JOINERS = (
    Role.PUNCTUATION,
    Role.OPEN_BRACKET,
    Role.CLOSE_BRACKET,
    Role.OR,
    Role.AND,
    Role.EXAMPLE,
    Role.WITH,
)
# The roles of words that make a phrase an instruction.
_INSTRUCTION_ROLES = frozenset({Role.REFERENCES, Role.EQUIPMENT, Role.REMARK})
_NEGATIONS = ("no", "not", "non")
_POSSESSIVE_EXEMPT_ROLES = (Role.BRAND, Role.REFERENCES, Role.GRAMMAR)
_VERB_ENDINGS = ("ed", "ing", "ly")
_TRAILING_ROLES = (Role.TRAILING, Role.GRAMMAR, Role.REFERENCES, Role.QUALIFIER, Role.NUMBER)
_MIN_SENTENCE_TERMS = 4
# A capitalised word that does not start a sentence or a remark.
_PROPER_WORD = re.compile(r"(?<=[\w,%)®™] )[A-ZÀ-Ý][\w'’]+|(?<=\()[A-ZÀ-Ý][\w'’]+(?=[)®™])")
_POSSESSIVE = re.compile(r"\b[A-Za-zÀ-ÿ]+['’][sS]\b")
_LOWER_CASE_WORD = re.compile(r"\b(?!and\b|with\b|for\b|the\b)[a-z]{3}")


def find_proper_words(text: str) -> frozenset[str]:
    """Return the words that `text` capitalises as names; none if it capitalises everything."""
    capitalised = _PROPER_WORD.findall(text)
    if not capitalised or not _LOWER_CASE_WORD.search(text):
        return frozenset()
    return frozenset(tokenize_words(" ".join(capitalised)))


def find_unknown_possessives(text: str, terms: list[Term]) -> tuple[str, ...]:
    """Return the possessives that were scanned as a known word's plural, such as "Stone's"."""
    plurals = {
        f"{term.text}s": term for term in terms if term.roles.isdisjoint(_POSSESSIVE_EXEMPT_ROLES)
    }
    possessives = []
    for possessive in _POSSESSIVE.findall(text):
        term = plurals.get(fold_to_ascii(possessive))
        # "Goat's" and a lower-case "butcher's" are no brands.
        if term and (
            "animal product" not in term.food.certain_foods
            if term.food
            else possessive[0].isupper()
        ):
            possessives.append(fold_to_ascii(possessive))
    return tuple(possessives)


def check_modifiers(
    phrases: list[IngredientPhrase], proper_words: frozenset[str], vocabulary: Vocabulary
) -> None:
    """Mark as unparsed each phrase with a word that could make its food another product."""
    food_phrases = [phrase for phrase in phrases if phrase.parts]
    if (
        not food_phrases
        and not proper_words
        and any(phrase.has_role(Role.EQUIPMENT) for phrase in phrases)
    ):
        return
    previous = None
    for phrase in phrases:
        is_first_name = previous is None
        if phrase.parts:
            previous, subjects = phrase, [phrase]
            food_phrases = food_phrases[1:]
        else:
            # In "red or white wine", the first phrase describes the food that comes after it.
            is_alternative = phrase.next is not None and phrase.next.has_joiner_role(Role.OR)
            subjects = [previous] if previous else []
            subjects += food_phrases[:1] if is_alternative or not previous else []
        is_remark = phrase.has_joiner_role(Role.PUNCTUATION) or phrase.has_joiner_role(
            Role.OPEN_BRACKET
        )
        if subjects and is_remark and not phrase.parts and len(phrase.terms) == 1:
            # One word can name another product even where it reads as a task: "masa, prepared".
            _apply_modifier(phrase.terms[0], subjects[0], vocabulary)
        for term in _select_suspect_terms(phrase, is_first_name, proper_words):
            if not any(_apply_modifier(term, subject, vocabulary) for subject in subjects):
                phrase.is_unparsed = True
                phrase.rejected.append(term)
                phrase.subject = subjects[0] if subjects and not phrase.parts else None
        if is_first_name and phrase.parts and _is_in_slogan(phrase, proper_words):
            phrase.is_unparsed = True


def _is_in_slogan(phrase: IngredientPhrase, proper_words: frozenset[str]) -> bool:
    """Return whether the line's first food stands in a slogan: "no-egg mayo", "So Good milk"."""
    if phrase.joiner and phrase.joiner.text in proper_words:
        return Role.JOINER in phrase.joiner.roles and Role.EXAMPLE not in phrase.joiner.roles
    return any(word.text in _NEGATIONS and food.food for word, food in pairwise(phrase.terms))


def _select_suspect_terms(
    phrase: IngredientPhrase, is_first_name: bool, proper_words: frozenset[str]
) -> Iterator[Term]:
    """Yield the phrase's known words that are harmless only if they are neutral for its food."""
    if not phrase.parts:
        name_terms = [] if _is_instruction(phrase) else phrase.terms
    else:
        name_terms = phrase.terms if is_first_name else _trim_to_name(phrase.terms)
    for term in phrase.modifiers:
        roles = term.roles
        is_proper = term.text in proper_words and Role.REFERENCES not in roles
        if Role.NEUTRAL in roles and Role.PLURAL not in roles:
            is_brand_like = is_proper and Role.GRAMMAR in roles
            is_suspect = bool(phrase.parts) and (is_brand_like or _is_head_noun(term, phrase))
        elif term in name_terms and (phrase.parts or not _is_descriptive(roles)):
            # In a phrase without a food, "tub" and "slices" are only units.
            is_suspect = bool(phrase.parts) or Role.MEASURE not in roles
        else:
            is_proper = is_proper and roles.isdisjoint((Role.ORIGIN, Role.EQUIPMENT, Role.MEASURE))
            is_suspect = is_proper or Role.BRAND in roles or Role.ALTERING in roles
        if is_suspect:
            yield term


def _is_descriptive(roles: frozenset[Role]) -> bool:
    """Return whether a word only describes a food when apart from its name: "bananas (spotty)"."""
    return Role.PARTS in roles or (Role.ADJECTIVES in roles and Role.SCOPED not in roles)


def _trim_to_name(terms: list[Term]) -> list[Term]:
    """Return the food's name within a remark: "water" of "until the water runs clear"."""
    indices = [index for index, term in enumerate(terms) if term.food] or [0]
    start, end = indices[0], indices[-1] + 1
    while start and terms[start - 1].roles.isdisjoint((Role.GRAMMAR, Role.MEASURE)):
        start -= 1
    is_predicate = end + 1 < len(terms) and not terms[end].roles.isdisjoint(
        (Role.VERBS, Role.GRAMMAR)
    )
    return terms[start : end if is_predicate else len(terms)]


def _is_head_noun(term: Term, phrase: IngredientPhrase) -> bool:
    """Return whether a neutral word ends a name, and so may be the product: "banana split"."""
    if len(phrase.terms) < 2 or term is not phrase.terms[-1] or not phrase.terms[-2].food:
        return False
    return term.roles.isdisjoint(_TRAILING_ROLES) and not term.text.endswith(_VERB_ENDINGS)


def _is_instruction(phrase: IngredientPhrase) -> bool:
    """Return whether a phrase without a food is an instruction rather than a description."""
    if phrase.has_joiner_role(Role.FROM) and all(
        Role.ORIGIN in term.roles for term in phrase.terms
    ):
        return False
    if phrase.joiner and not any(map(phrase.has_joiner_role, _DESCRIPTIVE_JOINERS)):
        return True
    if any(not term.roles.isdisjoint(_INSTRUCTION_ROLES) for term in phrase.terms):
        return True
    if any(term.text.endswith(_VERB_ENDINGS) for term in phrase.terms):
        return True
    # A bare verb may as well be a noun or a brand, as "ripple" is. One with an object is not.
    has_object = len(phrase.terms) > 1 or (phrase.next and phrase.next.has_joiner_role(Role.JOINER))
    if phrase.terms and Role.VERBS in phrase.terms[0].roles and has_object:
        return True
    if sum(Role.MEASURE not in term.roles for term in phrase.terms) >= _MIN_SENTENCE_TERMS:
        return True
    # "For greasing and dusting" and "cut into cubes or rings" continue an instruction.
    index = phrase.clause.index(phrase)
    previous_phrase = phrase.clause[index - 1] if index else None
    return (
        previous_phrase is not None
        and not previous_phrase.parts
        and _is_instruction(previous_phrase)
    )


def _apply_modifier(term: Term, subject: IngredientPhrase, vocabulary: Vocabulary) -> bool:
    """Return whether `term` is recognised as a modifier of the food in `subject`.

    If the two form a name in the vocabulary, as in "black beans, fermented", the contents of that
    name are added to the food.
    """
    if Role.PLURAL in term.roles and term.roles.isdisjoint(
        (Role.SHAPES, Role.PARTS, Role.AMBIGUOUS, Role.BRAND)
    ):
        # "Thin" describes almonds, but "almond thins" are biscuits.
        return False
    components = [
        component for component in subject.parts if HARMLESS_WORD not in component.certain_foods
    ]
    if not term.roles.isdisjoint((Role.BRAND, Role.ORIGIN)):
        # "Thai" is neutral for chillies, but "Thai red chilli jam" is a jam.
        components = components[-1:]
    for component in components:
        if compound := _find_compound(term, component, vocabulary):
            subject.parts[subject.parts.index(component)] = compound
            return True
    return any(
        vocabulary.scopes.is_neutral_for(term.text, component.food) for component in components
    )


def _find_compound(
    term: Term, component: FoodComponent, vocabulary: Vocabulary
) -> FoodComponent | None:
    """Return `part` extended by the food that `term` names with it, before or after it."""
    last_word = component.term.text.rpartition(" ")[2]
    names = (
        f"{term.text} {component.term.text}",
        f"{last_word} {term.text}",
        last_word + term.text,
    )
    food = next(filter(None, map(vocabulary.scanner.find_food, names)), None)
    return extend_component(component, food) if food else None
