"""Define the foods for which each modifier or brand is neutral: "white" for rice, not coffee."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, lru_cache
from typing import NamedTuple

from palate.ingredients.foods import ANY_FOOD, Food
from palate.ingredients.roles import Role
from palate.ingredients.vocabulary_format import MADE_OF, normalize_name, parse_entries
from palate.ingredients.word_lists import load_word_lists, read_data_file, split_list


class ScopeDefinition(NamedTuple):
    """Words that are neutral for the kinds of `foods`, less the kinds of `exceptions`."""

    words: list[str]
    foods: list[str]
    exceptions: list[str]
    is_brand: bool = False


@cache
def load_scope_definitions() -> list[ScopeDefinition]:
    """Load the scopes of modifiers.toml and brands.txt."""
    return list(_read_scope_definitions())


def _read_scope_definitions() -> Iterator[ScopeDefinition]:
    origins = load_word_lists()["roles"][Role.ORIGIN]
    for table in load_word_lists("modifiers")["scoped"].values():
        lists = (table.get("words", origins), table["foods"], table.get("except", ""))
        words, foods, exceptions = map(split_list, lists)
        yield ScopeDefinition(words, foods, exceptions)
    for entry in parse_entries(read_data_file("brands.txt"), "brands.txt"):
        yield ScopeDefinition(list(entry.names), list(entry.clauses[MADE_OF]), [], is_brand=True)


class ModifierScopes:
    """An index of the foods that each modifier or brand leaves unchanged."""

    def __init__(self, foods_by_name: Mapping[str, Food]) -> None:
        def resolve_ids(names: list[str]) -> frozenset[str]:
            return frozenset(
                name if name == ANY_FOOD else foods_by_name[normalize_name(name)].id
                for name in names
            )

        self._scopes: dict[str, list[tuple[frozenset[str], frozenset[str]]]] = defaultdict(list)
        for definition in load_scope_definitions():
            scope = resolve_ids(definition.foods), resolve_ids(definition.exceptions)
            for word in definition.words:
                self._scopes[normalize_name(word)].append(scope)
        self.is_neutral_for = lru_cache(maxsize=16_384)(self._is_neutral_for)

    def _is_neutral_for(self, word: str, food: Food) -> bool:
        kinds = _get_kinds(food)
        return any(
            not included.isdisjoint(kinds) and excluded.isdisjoint(kinds)
            for included, excluded in self._scopes.get(normalize_name(word), ())
        )


def _get_kinds(food: Food) -> frozenset[str]:
    """Return the food's families, and those that its name ends in, as "celery soup" does."""
    head = food.id.rpartition(" ")[2]
    return food.kinds.union(
        [ANY_FOOD], (name for name in food.certain_foods if name.rpartition(" ")[2] == head)
    )
