"""Find the foods in free text, such as a remark, a category or a cell of an unknown column."""

import re
from functools import lru_cache

from palate.ingredients.german_foods import find_prose_foods
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.warning_parser import list_known_contents
from palate_batch.importers.declarations.lexicon import (
    EMPTY_DECLARATION,
    ParsedDeclaration,
    build_food_declaration,
    find_food_terms,
    merge_declarations,
)
from palate_batch.importers.declarations.warning_declarations import parse_text

# Roles of food names that often have another meaning: dish, roll, date, bone.
_AMBIGUOUS_ROLES = frozenset(
    {Role.VAGUE, Role.AMBIGUOUS, Role.HOMONYM, Role.TRIMMING, Role.TREATMENT}
)
# German for beef, game and rennet, but not in an English sentence.
_GERMAN_HOMOGRAPHS = re.compile(r"\b(?:rind|wild|lab)\b")
_IMITATION = re.compile(r"vegan|plant|alternativ|substitut|ersatz")
# A URL, a file name or a slug.
_URL_OR_FILE_NAME = re.compile(r"\S*(?:://|\.(?:jpe?g|png|webp|pdf|html?)\b|-\w+-\w+-)\S*")


@lru_cache(maxsize=4096)
def parse_foods_in_text(text: str) -> ParsedDeclaration:
    """Return the foods outside warnings and assurances: contained if `text` has only foods."""
    if not re.search(r"[^\W\d]{3}", text := remove_references(text)):
        return EMPTY_DECLARATION
    terms = scan_terms(text := parse_text(text).unqualified_remainder.lower())
    english_foods = _collect_foods(terms)
    if english_foods and all(
        term.food or term.roles & {Role.AND, Role.PUNCTUATION} for term in terms
    ):
        return ParsedDeclaration(contains=english_foods)
    # Longer vocabulary names take precedence: "butter beans" do not contain butter.
    remainder = " ".join(term.text for term in terms if not term.food and not term.roles)
    declaration = (
        ParsedDeclaration(english_foods)
        | _parse_declarable_foods(remainder)
        | parse_german_foods(text)
    )
    return declaration.as_traces() if declaration.foods else EMPTY_DECLARATION


def find_english_foods(text: str) -> frozenset[str]:
    """Return the foods that `text` names in English, including their known contents."""
    return _collect_foods(scan_terms(text))


@lru_cache(maxsize=1024)
def parse_foods_in_category(category: str) -> ParsedDeclaration:
    """Return the traces that `category` implies: fish for "Fish", but none for "Cakes".

    A cake can be made from any flour, so only foods that the category names are declared.
    """
    text = parse_text(category).unqualified_remainder.lower()
    return (
        EMPTY_DECLARATION
        if _IMITATION.search(category.lower())
        else _parse_declarable_foods(text).as_traces()
    )


def parse_german_foods(text: str, has_ingredients: bool = True) -> ParsedDeclaration:
    """Declare the foods in German words, outside warnings and assurances."""
    foods = find_prose_foods(text, has_ingredients)
    return (
        merge_declarations(map(build_food_declaration, foods)).as_supplementary()
        if foods
        else EMPTY_DECLARATION
    )


def remove_references(text: str) -> str:
    """Replace the URLs, file names and slugs in `text` with spaces."""
    return _URL_OR_FILE_NAME.sub(" ", text)


def scan_terms(text: str) -> list[Term]:
    """Scan `text` into terms of the built-in vocabulary."""
    return Vocabulary.load("").scanner.scan(text)


def _collect_foods(terms: list[Term]) -> frozenset[str]:
    foods = (
        term.food
        for index, term in enumerate(terms)
        if term.food and _is_food_mention(terms, index)
    )
    return frozenset(
        name for food in foods for name in list_known_contents(food, Vocabulary.load(""))
    )


def _is_food_mention(terms: list[Term], index: int) -> bool:
    """Return whether `terms[index]` names a food.

    An ambiguous word does so only at the end of a phrase such as "cooked in dripping" or "served
    with a roll".
    """
    roles, following = terms[index].roles, terms[index + 1 : index + 2]
    if index and terms[index - 1].text in ("no", "without"):
        return False
    if roles.isdisjoint(_AMBIGUOUS_ROLES):
        return True
    has_preposition = any(term.text in ("in", "with") for term in terms[max(index - 2, 0) : index])
    ends_phrase = all(term.roles & {Role.PUNCTUATION, Role.AND, Role.OR} for term in following)
    return (
        has_preposition
        and ends_phrase
        and roles.isdisjoint((Role.VAGUE, Role.TRIMMING, Role.TREATMENT))
    )


def _parse_declarable_foods(text: str) -> ParsedDeclaration:
    return merge_declarations(
        map(build_food_declaration, find_food_terms(_GERMAN_HOMOGRAPHS.sub(" ", text)))
    )
