"""Find the titles, directions and other prose that cannot be parsed."""

import re
from functools import cache
from itertools import groupby

from palate.common.text import find_foreign_script, fold_to_ascii, get_base_form, tokenize_words
from palate.ingredients.roles import Role
from palate.ingredients.scanner import NAME_BOUNDARY_ROLES, Term
from palate.ingredients.word_lists import load_word_lists

# Shorter words are function words in every language, or labels such as "II" and "B".
_MIN_WORD_LENGTH = 3
_MIN_UNPARSED_WORDS = 2
_SENTENCE_ENDS = (".", "!", "?", ";")
_POSSESSIVE = re.compile(r"\b[A-ZÀ-Ý]\w+['’]s\b")
_FULL_STOP = Term(".", roles=frozenset({Role.PUNCTUATION}))
_WORD_LISTS = ("title_words", "direction_words", "foreign_function_words")
_DETERMINERS = ("the", "some")
_LIST_SEPARATORS = frozenset({",", "and", "or"})
# After one of these, a step refers to something that it has already named.
_BACK_REFERENCES = frozenset({"remaining", "reserved"})


def find_unparsed_title(title: str, terms: list[Term]) -> list[str]:
    """Return the title's unparsed words if they are the majority, or else its unparsed sides.

    The words are joined into one phrase. A side is a name after "with", as in "Rice with Glorpnik".
    """
    if foreign_script := find_foreign_script(title):
        return [foreign_script]
    possessives = {fold_to_ascii(name) for name in _POSSESSIVE.findall(title)}
    terms = _select_translation([term for term in terms if term.text not in possessives])
    unparsed, parsed_count = _split_words(terms)
    if len(unparsed) > parsed_count or (unparsed and _has_foreign_function_word(terms)):
        return [" ".join(unparsed)]
    return _find_unparsed_additions(terms)


def _select_translation(terms: list[Term]) -> list[Term]:
    """Return the English half of a title such as "Sopa de Pollo (Chicken Soup)", or all of it."""
    start = next((index for index, term in enumerate(terms) if Role.OPEN_BRACKET in term.roles), 0)
    if start and Role.CLOSE_BRACKET in terms[-1].roles:
        for half in (terms[:start], terms[start + 1 : -1]):
            unparsed, parsed_count = _split_words(half)
            is_name = any(term.food for term in half) and not _is_boundary(half[0])
            if is_name and parsed_count > 1 and not unparsed:
                return half
    return terms


def find_unparsed_step(step: str, terms: list[Term]) -> list[str]:
    """Return the step's unparsed sentences, or else the unknown foods that it adds."""
    if not any(term.is_unidentified or Role.FALSE_FRIEND in term.roles for term in terms):
        return []
    return find_unparsed_sentences(step, terms) or _find_unparsed_additions(terms)


def find_unparsed_sentences(text: str, terms: list[Term]) -> list[str]:
    """Return the unparsed words of each sentence that is not English, one phrase per sentence."""
    if not any(map(_is_unparsed, terms)):
        return []
    if foreign_script := find_foreign_script(text):
        return [foreign_script]
    phrases = []
    for is_end, group in groupby(terms, lambda term: term.text in _SENTENCE_ENDS):
        sentence = [] if is_end else list(group)
        unparsed, parsed_count = _split_words(sentence)
        if _has_foreign_function_word(sentence):
            is_unparsed = 2 * len(unparsed) >= max(1, parsed_count)
        else:
            is_unparsed = len(unparsed) >= max(_MIN_UNPARSED_WORDS, parsed_count)
        if is_unparsed:
            phrases.append(" ".join(unparsed))
    return phrases


def _has_foreign_function_word(terms: list[Term]) -> bool:
    return any(map(_is_foreign_function_word, terms[1:-1]))


def _is_foreign_function_word(term: Term) -> bool:
    return term.text in _load_words("foreign_function_words")


def _split_words(terms: list[Term]) -> tuple[list[str], int]:
    """Return the unparsed words, and the count of parsed words."""
    counted = [term for term in terms if len(term.text) >= _MIN_WORD_LENGTH]
    unparsed = [term.text for term in counted if _is_unparsed(term)]
    return unparsed, len(counted) - len(unparsed)


def _is_unparsed(term: Term) -> bool:
    if not term.is_unidentified or len(term.text) < _MIN_WORD_LENGTH:
        return False
    return get_base_form(term.text) not in _load_words(*_WORD_LISTS)


@cache
def _load_words(*list_names: str) -> frozenset[str]:
    """Return the base forms of the words in the named lists of prose.toml."""
    lists = load_word_lists("prose")
    return frozenset(word for name in list_names for word in tokenize_words(lists[name]))


def _find_unparsed_additions(terms: list[Term]) -> list[str]:
    """Return each unknown word that ends a name after "the", "with" or "add"."""
    additions = []
    is_adding = False
    padded = [_FULL_STOP, *terms, _FULL_STOP]
    for previous, term, following in zip(padded, terms, padded[2:], strict=False):
        if Role.ADDITION in term.roles or _is_phrasal_addition(previous, term):
            is_adding = True
        elif term.text in _BACK_REFERENCES:
            is_adding = False
        elif _is_boundary(term):
            is_adding = is_adding and term.text in _LIST_SEPARATORS
        elif _is_boundary(following):
            # The English noun "pan" would have an article.
            is_bare = Role.ADDITION in previous.roles or _is_foreign_function_word(previous)
            is_object = is_adding or previous.text in _DETERMINERS
            if (is_bare and Role.FALSE_FRIEND in term.roles) or (is_object and _is_unparsed(term)):
                additions.append(term.text)
    return additions


def _is_phrasal_addition(verb: Term, particle: Term) -> bool:
    return particle.text in ("in", "on", "over", "through") and Role.MIXING in verb.roles


def _is_boundary(term: Term) -> bool:
    return not term.roles.isdisjoint(NAME_BOUNDARY_ROLES)
