"""Split text into terms: the longest known names, other words and punctuation."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache

from palate.common.text import fold_to_ascii, get_base_form
from palate.ingredients.foods import ANY_FOOD, Food
from palate.ingredients.roles import Role, parse_role
from palate.ingredients.scopes import load_scope_definitions
from palate.ingredients.spelling import SpellingMatcher, list_inflections
from palate.ingredients.vocabulary_format import normalize_name
from palate.ingredients.word_lists import load_word_lists, split_list

_TOKEN = re.compile(
    r"[a-z]+|[0-9]+|[;:()\[\]{}&+|%\n!]|\?+|\.\.\.|,(?![0-9])|(?<![0-9]),|\.(?![0-9])"
    r"|/(?! ?[0-9])| -+ |--"
)
_ABBREVIATION = re.compile(
    r"\b(?:e\.g|i\.e|a\.1|u\.s|st|dr|mrs?|no|approx|tbsp?s?|tsps?|oz|lbs?|pkg|fl|qt|pt|[cgt])\."
)
_JOINED_UNIT = re.compile(r"(?:cup|teaspoon|tablespoon|ounce|pound|tbsp|tsp)s?([a-z]{3,})")
_ORDINAL_SUFFIX = re.compile(r"(?<=[0-9])(?:rd|th|nd|st)s?\b")
_BRAND_ROLES = frozenset({Role.BRAND})
_HARMLESS_ROLES = frozenset({Role.HARMLESS})
_NEUTRAL_ROLES = frozenset({Role.HARMLESS, Role.NEUTRAL})
_ROLE_BY_SYMBOL = {
    **dict.fromkeys("([{", Role.OPEN_BRACKET),
    **dict.fromkeys(")]}", Role.CLOSE_BRACKET),
    **dict.fromkeys("&+", Role.AND),
    "/": Role.OR,
    "%": Role.PERCENT,
    "?": Role.HEDGE,
}


@dataclass(frozen=True, slots=True, eq=False)
class Term:
    """A name, word or symbol in a text."""

    text: str
    food: Food | None = None
    # A term with no food and no role is unknown.
    roles: frozenset[Role] = frozenset()
    # The keys of [qualifiers] in words.toml that list the term.
    qualifier_keys: frozenset[str] = frozenset()

    @property
    def is_unidentified(self) -> bool:
        """Whether the term could denote any food: it is unknown, or only known as a brand."""
        return not self.food and self.roles <= _BRAND_ROLES


@dataclass(slots=True)
class _TrieNode:
    """The term for a sequence of words, and the words that continue it in a longer name."""

    term: Term | None = None
    children: "dict[str, _TrieNode] | None" = None


# The roles of the symbols and words that separate two names.
NAME_BOUNDARY_ROLES = frozenset(
    {Role.PUNCTUATION, Role.OPEN_BRACKET, Role.CLOSE_BRACKET, Role.OR, Role.AND, Role.JOINER}
)
NUMBER_TERM = Term("1", roles=frozenset({Role.MEASURE, Role.NEUTRAL, Role.NUMBER}))


class TermScanner:
    """A longest-match scanner over the vocabulary, in which custom terms override built-in ones."""

    def __init__(
        self, built_in_terms: Mapping[str, Term], custom_terms: Mapping[str, Term]
    ) -> None:
        terms = _assign_roles(built_in_terms)
        terms |= custom_terms
        # "Breadcrumb" is "bread crumb". The reverse is not safe: ground nuts are not groundnuts.
        for name, term in list(terms.items()):
            words = name.split()
            for index in range(len(words) - 1 if len(words) == 2 or term.food else 0):
                joined = [
                    *words[:index],
                    get_base_form(words[index] + words[index + 1]),
                    *words[index + 2 :],
                ]
                terms.setdefault(" ".join(joined), term)
        for symbol, role in _ROLE_BY_SYMBOL.items():
            terms[symbol] = Term(symbol, roles=frozenset({role, Role.NEUTRAL}))
        for symbol in (",", ";", ":", ".", "|", "\n", "!", "--", " - ", " -- "):
            terms[symbol] = Term(symbol.strip(), roles=frozenset({Role.PUNCTUATION}))
        self.terms = terms
        self._resolve_unlisted_word_cached = lru_cache(maxsize=16_384)(self._resolve_unlisted_word)
        self.find_food = lru_cache(maxsize=16_384)(self._find_food)
        root = _TrieNode()
        for name, term in terms.items():
            node = root
            for word in name.split(" ") if name[0] != " " else [name]:
                node.children = node.children or {}
                node = node.children.setdefault(word, _TrieNode())
            node.term = term
        self._trie_roots = root.children or {}

    def _find_food(self, name: str) -> Food | None:
        term = self.terms.get(normalize_name(name))
        return term.food if term else None

    def scan(self, text: str) -> list[Term]:
        """Return the terms of `text`, in order. An unknown word has no food and no role."""
        text = fold_to_ascii(text)
        if "." in text:
            text = _ABBREVIATION.sub(lambda match: match[0].replace(".", "") + " ", text)
        tokens = _TOKEN.findall(_ORDINAL_SUFFIX.sub("", text).replace("&", " and "))
        base_forms = list(map(get_base_form, tokens))
        # A sentinel that is in no name, so lookahead stays within bounds.
        base_forms.append("")
        get_root = self._trie_roots.get
        terms = []
        index, token_count = 0, len(tokens)
        while index < token_count:
            node, end = get_root(base_forms[index]), index + 1
            term = node.term if node else None
            if node and node.children and base_forms[end] in node.children:
                term, end = self._match_longest_term(base_forms, index)
                if end > index + 1:
                    term, end = self._resolve_overlap(base_forms, index, end) or (term, end)
            if term is None:
                terms += (
                    [NUMBER_TERM]
                    if base_forms[index].isdigit()
                    else self._resolve_unlisted_word_cached(tokens[index])
                )
            elif tokens[end - 1] != base_forms[end - 1] and tokens[end - 1][-1] == "s":
                terms.append(_mark_plural(term))
            else:
                terms.append(term)
            index = end
        return terms

    def _resolve_unlisted_word(self, word: str) -> list[Term]:
        """Resolve a unit joined to the next word, or a variant form of a harmless word."""
        joined = _JOINED_UNIT.fullmatch(word)
        if joined and (rest := self.terms.get(get_base_form(joined[1]))):
            return [NUMBER_TERM, rest]
        if not self._speller.is_harmless(get_base_form(word)):
            return [Term(word)]
        if word.endswith("ly") or self._neutral_speller.is_harmless(get_base_form(word)):
            return [Term(word, roles=_NEUTRAL_ROLES)]
        term = Term(word, roles=_HARMLESS_ROLES)
        return [term if get_base_form(word) == word else _mark_plural(term)]

    @cached_property
    def _speller(self) -> SpellingMatcher:
        return self._build_speller(
            lambda term: Role.HARMLESS in term.roles or Role.MEASURE in term.roles
        )

    @cached_property
    def _neutral_speller(self) -> SpellingMatcher:
        return self._build_speller(lambda term: Role.NEUTRAL in term.roles)

    def _build_speller(self, is_stem: Callable[[Term], bool]) -> SpellingMatcher:
        single_words = {name: term for name, term in self.terms.items() if name.isalpha()}
        plain_words = {
            name
            for name, term in single_words.items()
            if is_stem(term)
            and (Role.ADJECTIVES in term.roles or not (term.food or Role.QUALIFIER in term.roles))
        }
        units = [name for name, term in single_words.items() if Role.MEASURE in term.roles]
        return SpellingMatcher(
            plain_words, units, [name for name, term in single_words.items() if term.food]
        )

    def _match_longest_term(self, base_forms: list[str], start: int) -> tuple[Term | None, int]:
        best, end = None, start + 1
        children: dict[str, _TrieNode] | None = self._trie_roots
        while children and (node := children.get(base_forms[start])):
            start += 1
            if node.term:
                best, end = node.term, start
            children = node.children
        return best, end

    def _resolve_overlap(
        self, base_forms: list[str], start: int, end: int
    ) -> tuple[Term, int] | None:
        """Return a shorter term and its end if the last word belongs to the next name.

        Names overlap in "egg free range" and "green chilli paste".
        """
        later_term, later_end = self._match_longest_term(base_forms, end - 1)
        shorter_term = later_end > end and self.terms.get(" ".join(base_forms[start : end - 1]))
        if not shorter_term or not later_term:
            return None
        next_term = self.terms.get(base_forms[end])
        food = next_term.food if next_term else None
        is_vague = not next_term or (food and ANY_FOOD in food.ambiguous_foods and not food.cut_of)
        # "1 pound cake flour" has no pound cake.
        is_amount = Role.MEASURE in shorter_term.roles and not shorter_term.food and later_term.food
        return (
            (shorter_term, end - 1)
            if is_vague or is_amount or Role.UNQUALIFYING in later_term.roles
            else None
        )


def _assign_roles(food_terms: Mapping[str, Term]) -> dict[str, Term]:
    """Return `food_terms` and the words of the data files, each with its roles."""
    terms = dict(food_terms)
    for phrase, role in _iter_phrase_roles():
        name = normalize_name(phrase)
        term = terms.get(name) or Term(phrase)
        terms[name] = Term(term.text, term.food, _add_role(term.roles, role))
    for name, term in terms.items():
        if _is_always_neutral(term.roles):
            terms[name] = Term(term.text, term.food, _add_role(term.roles, Role.NEUTRAL))
    for key, qualifier in load_word_lists()["qualifiers"].items():
        for name in map(normalize_name, split_list(qualifier["said"])):
            term = terms[name]
            terms[name] = replace(term, qualifier_keys=term.qualifier_keys | {key})
    return terms


@lru_cache(maxsize=4096)
def _mark_plural(term: Term) -> Term:
    """Return `term` with the plural role if it is a noun.

    "Oyster or button mushrooms" are all mushrooms, but "oysters or button mushrooms" are not.
    """
    is_noun = term.food or (
        not term.roles.isdisjoint((Role.HARMLESS, Role.SCOPED))
        and term.roles.isdisjoint((Role.MEASURE, Role.OTHERS, Role.GRAMMAR, Role.REFERENCES))
    )
    return replace(term, roles=_add_role(term.roles, Role.PLURAL)) if is_noun else term


@cache
def _add_role(roles: frozenset[Role], role: Role) -> frozenset[Role]:
    """Return `roles` with `role`. The cache lets thousands of terms share each set."""
    return roles | {role}


@cache
def _is_always_neutral(roles: frozenset[Role]) -> bool:
    """Return whether the roles are those of an amount or a qualifier that has no scope."""
    return Role.SCOPED not in roles and not roles.isdisjoint((Role.MEASURE, Role.QUALIFIER))


def _iter_phrase_roles() -> Iterator[tuple[str, Role]]:
    lists = load_word_lists()
    for key, phrases in lists["roles"].items():
        role = parse_role(key, "words.toml")
        yield from ((phrase, role) for phrase in split_list(phrases))
    for qualifier in lists["qualifiers"].values():
        for phrase in split_list(qualifier["said"]):
            yield phrase, Role.QUALIFIER
    harmless = load_word_lists("harmless")
    for key, phrases in harmless.items():
        role = parse_role(key, "harmless.toml")
        for phrase in split_list(phrases):
            yield from ((phrase, Role.HARMLESS), (phrase, role))
    for verb in split_list(harmless["verbs"]):
        yield from ((form, Role.HARMLESS) for form in list_inflections(verb))
    yield from _iter_modifier_roles()


def _iter_modifier_roles() -> Iterator[tuple[str, Role]]:
    neutral = load_word_lists("modifiers")["neutral"]
    for key, phrases in neutral.items():
        role = parse_role(key, "modifiers.toml")
        for phrase in split_list(phrases):
            forms = [phrase]
            if role is Role.VERBS:
                forms = [form for form in list_inflections(phrase) if form.endswith("ed")]
            for form in forms:
                yield from ((form, Role.HARMLESS), (form, Role.NEUTRAL), (form, role))
    for definition in load_scope_definitions():
        for word in definition.words:
            yield word, Role.BRAND if definition.is_brand else Role.SCOPED
