"""Load the built-in foods, extended by an operator's custom entries."""

import hashlib
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, lru_cache
from pathlib import Path

from palate.ingredients.foods import Food, link_entries
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term, TermScanner
from palate.ingredients.scopes import ModifierScopes
from palate.ingredients.vocabulary_format import VocabularyEntry, normalize_name, parse_entries
from palate.ingredients.word_lists import load_word_lists, split_list

_PACKAGE = Path(__file__).parent
_RESERVED_ROLES = (Role.AND, Role.OR, Role.JOINER, Role.OF, Role.HEDGE)


class Vocabulary:
    """The built-in and custom foods, with the scanner that finds them in text."""

    def __init__(self, custom_entries: list[VocabularyEntry]) -> None:
        built_in_foods = load_built_in_foods()
        custom_foods = link_entries(custom_entries, built_in_foods)
        _reject_reserved_names(custom_entries)
        self.foods = {food.id: food for food in (*built_in_foods.values(), *custom_foods.values())}
        self.scanner = TermScanner(
            _build_terms(_load_built_in_entries(), built_in_foods),
            _build_terms(custom_entries, custom_foods),
        )
        self.custom_names = custom_foods.keys()

    @staticmethod
    @lru_cache(maxsize=2)
    def load(extension: str = "") -> "Vocabulary":
        """Return the cached vocabulary for `extension`, the text of the operator's file."""
        return Vocabulary(list(parse_entries(extension, "Your vocabulary")))

    @cached_property
    def scopes(self) -> ModifierScopes:
        """The scopes of modifiers and brands, built on first use."""
        return ModifierScopes(load_built_in_foods())


def compute_vocabulary_hash() -> str:
    """Hash this package's data and source files, to detect changes to foods or parsing rules."""
    digest = hashlib.sha256()
    for pattern in ("*.py", "*.toml", "*.txt"):
        for path in sorted(_PACKAGE.rglob(pattern)):
            digest.update(path.read_bytes())
    return digest.hexdigest()[:16]


@cache
def _load_built_in_entries() -> list[VocabularyEntry]:
    paths = sorted(_PACKAGE.glob("data/foods/*.txt"))
    return [entry for path in paths for entry in parse_entries(path.read_text("utf-8"), path.name)]


@cache
def load_built_in_foods() -> dict[str, Food]:
    """Map each normalised name in data/foods to its food."""
    return link_entries(_load_built_in_entries(), {})


def _build_terms(entries: Iterable[VocabularyEntry], foods: Mapping[str, Food]) -> dict[str, Term]:
    return {
        normalize_name(name): Term(name, foods[normalize_name(name)])
        for entry in entries
        for name in entry.names
    }


def _reject_reserved_names(entries: list[VocabularyEntry]) -> None:
    roles = load_word_lists()["roles"]
    reserved = {
        normalize_name(word) for role in _RESERVED_ROLES for word in split_list(roles[role])
    }
    for entry in entries:
        for name in entry.names:
            if normalize_name(name) in reserved:
                raise entry.build_error(f"“{name}” is a word that Palate needs for reading lines.")
