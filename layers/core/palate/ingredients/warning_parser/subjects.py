"""Resolve the subject of a statement, such as "nuts or sesame", to foods and diets."""

import re
from itertools import groupby

from palate.ingredients.claims import DIETS_BY_LABEL
from palate.ingredients.declaration_terms import (
    find_phrases,
    find_stem_foods,
    find_terms,
    split_words,
)
from palate.ingredients.evidence import create_evidence
from palate.ingredients.foods import ANY_FOOD, Food
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser.grammar import RuleEffect, WarningGrammar
from palate.ingredients.warning_parser.results import NO_FINDINGS, WarningFindings

_DIET_NAME = re.compile(rf"\b({'|'.join(DIETS_BY_LABEL)})s?\b")
_PERCENTAGE = re.compile(r"[\d.]{1,6} ?%")
_NON_FOOD_ROLES = frozenset({Role.VAGUE, Role.TRIMMING})
# A longer item without a food is a remark, as in "nuts, owing to the way it is packed".
_MAX_ITEM_WORDS = 2
# The vocabulary roles of words that only measure or describe a food.
_PLAIN_ROLES = frozenset({Role.MEASURE, Role.STATE})
# Up to three words, which end at punctuation, a preposition or a conjunction.
_NOUN_PHRASE = re.compile(
    r"(?: (?!(?:with|without|if|only|for|in|on|of|is|are|mit|ohne|nur|bei)\b)\w+,?){0,3}"
)


class SubjectResolver:
    """Resolves the subjects of statements in one language."""

    def __init__(self, grammar: WarningGrammar, vocabulary: Vocabulary) -> None:
        self._grammar = grammar
        self._vocabulary = vocabulary
        self._scanner = vocabulary.scanner

    def resolve_subject(
        self, subject: str, effect: RuleEffect, is_list: bool = False
    ) -> WarningFindings:
        """Return what a statement with `effect` implies for `subject`."""
        if effect is RuleEffect.CONTAINS:
            findings = self._resolve_contents(subject)
        else:
            findings = self._resolve_warning(subject, effect)
        if is_list:
            items = self._split_items(subject)
            findings |= WarningFindings(
                unrecognised=frozenset(filter(self._is_unrecognised, items))
            )
        return findings

    def find_foods(self, text: str) -> frozenset[str]:
        """Return the foods in `text`, from the vocabulary and from the declaration terms."""
        foods: set[str] = set()
        for is_food, terms in groupby(self._scanner.scan(text), lambda term: bool(term.food)):
            if is_food:
                for term in terms:
                    if term.food and term.roles.isdisjoint(_NON_FOOD_ROLES):
                        foods |= list_known_contents(term.food, self._vocabulary)
            else:
                words = split_words(" ".join(term.text for term in terms))
                false_friends = self._grammar.false_friends
                foods.update(
                    find_terms("food", (word for word in words if word not in false_friends))
                )
        if self._grammar.has_compounds:
            foods |= find_stem_foods(text)
        return frozenset(foods)

    def is_filler(self, text: str) -> bool:
        """Return whether every word of `text` is known, and none is a food or an amount."""
        text = _PERCENTAGE.sub(" ", text)
        words = [word for word in split_words(text) if word not in self._grammar.filler]
        terms = self._scanner.scan(" ".join(words))
        is_known = all(term.roles and not term.food for term in terms)
        return (
            is_known and not any(map(str.isdigit, words)) and not self.find_foods(" ".join(words))
        )

    def is_plain(self, text: str) -> bool:
        """Return whether each word of `text` is a food, an amount or in `plain_words`."""
        return all(
            term.food
            or term.roles & _PLAIN_ROLES
            or self._grammar.plain_words.issuperset(re.findall("[a-z]+", term.text))
            or (self._grammar.has_compounds and find_stem_foods(term.text))
            for term in self._scanner.scan(text)
        )

    def has_food_at(self, text: str, position: int) -> bool:
        """Return whether the noun phrase at `position` in `text` names a food."""
        if self._grammar.get_pattern("qualified_noun").match(text, position):
            return True
        phrase = _NOUN_PHRASE.match(text, position)
        return bool(phrase and self.has_food_term(phrase[0]))

    def remove_foreign_filler(self, text: str) -> str:
        """Remove the filler words that the vocabulary lacks, which would count as unread text."""

        def remove_word(match: re.Match[str]) -> str:
            if match[0] not in self._grammar.filler:
                return match[0]
            is_known = any(term.food or term.roles for term in self._scanner.scan(match[0]))
            return match[0] if is_known else ""

        return re.sub("[a-z]+", remove_word, text)

    def is_food_list(self, subject: str) -> bool:
        """Return whether each item of `subject` is the name of a food and nothing else."""
        return all(
            all(map(_is_specific, self._scanner.scan(item)))
            or all(kind in ("food", "filler") for kind, _ in find_phrases(split_words(item)))
            for item in self._split_items(subject)
        )

    def has_food_term(self, text: str) -> bool:
        """Return whether the prose parser would treat a word of `text` as a food."""
        has_stem = self._grammar.has_compounds and find_stem_foods(text)
        return bool(has_stem) or any(term.food for term in self._scanner.scan(text))

    def _resolve_warning(self, subject: str, effect: RuleEffect) -> WarningFindings:
        text = self._grammar.translate_subject(subject)
        diets = frozenset(DIETS_BY_LABEL[name] for name in _DIET_NAME.findall(text))
        text = _DIET_NAME.sub(",", text)
        if effect is not RuleEffect.MAY_CONTAIN:
            # The scanner reads "nut free" as a qualifier, which has no food.
            text = re.sub(r"\b(?:free|no|without)\b", ",", text)
        foods = self.find_foods(text)
        names_allergy = self._grammar.get_pattern("allergy").search(subject)
        names_any_allergen = self._grammar.get_pattern("any_allergen").search(text)
        return WarningFindings(
            may_contain=foods,
            denied_diets=diets if effect is RuleEffect.DENIAL else frozenset(),
            doubted_diets=diets if effect is RuleEffect.DOUBT else frozenset(),
            may_contain_any_allergen=bool(names_any_allergen or (names_allergy and not foods)),
        )

    def _resolve_contents(self, subject: str) -> WarningFindings:
        findings = NO_FINDINGS
        for item in self._split_items(subject):
            if not self._grammar.get_pattern("qualifier").search(item):
                findings |= WarningFindings(contains=self.find_foods(item))
        if not findings and self._grammar.get_pattern("any_allergen").search(subject):
            return WarningFindings(may_contain_any_allergen=True)
        return findings

    def _split_items(self, subject: str) -> list[str]:
        items = self._grammar.get_pattern("list_separator").split(subject)
        return [stripped for item in items if (stripped := item.strip(" .!"))]

    def _is_unrecognised(self, item: str) -> bool:
        words = split_words(self._grammar.translate_subject(item))
        if self.find_foods(" ".join(words)):
            return False
        unknown = [word for kind, word in find_phrases(words) if kind == "unknown"]
        # A single character is a code, even if it is also a word.
        if len(words) == len(unknown) == 1 and len(unknown[0]) == 1:
            return True
        unknown = [word for word in unknown if word not in self._grammar.filler]
        return 0 < len(unknown) <= _MAX_ITEM_WORDS and not self.is_filler(" ".join(unknown))


def list_known_contents(food: Food, vocabulary: Vocabulary) -> set[str]:
    """Return the id of `food` or, if it could hold anything, the restricted foods that it has."""
    if _has_known_contents(food):
        return {food.id}
    ingredients = [
        ingredient
        for ingredient in map(vocabulary.scanner.find_food, food.certain_foods)
        if ingredient
        and _has_known_contents(ingredient)
        and create_evidence("", ingredient.certain_foods).violation_bits
    ]
    # A family such as "seafood" would add its other members to "fish".
    return {
        ingredient.id
        for ingredient in ingredients
        if not any(ingredient.certain_foods < other.certain_foods for other in ingredients)
    }


def _has_known_contents(food: Food) -> bool:
    return ANY_FOOD not in food.possible_foods | food.ambiguous_foods


def _is_specific(term: Term) -> bool:
    """Return whether `term` is a food with known contents, unlike "dish" or "bones"."""
    return bool(
        term.food and term.roles.isdisjoint(_NON_FOOD_ROLES) and _has_known_contents(term.food)
    )
