"""Compute what a diner's `avoid` list matches, beyond a dish's known foods.

A dish's set of foods also contains markers, which no verdict uses: "holder of lactose" for a
constituent that a food may contain, and "any fruit" for a generic word that does not specify the
fruit.
"""

from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache

from palate.ingredients.evidence import RESTRICTION_BITS, FoodEvidence, create_evidence
from palate.ingredients.foods import ANY_FOOD, NO_FOODS, Food
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary, load_built_in_foods
from palate.ingredients.vocabulary_format import MADE_OF, normalize_name, parse_entries
from palate.ingredients.word_lists import load_word_lists, read_data_file, split_list
from palate.models.verdicts import Allergen, Diet

_HOLDER_MARKER_TEMPLATE = "holder of {}"
_ANY_KIND_MARKER_TEMPLATE = "any {}"
# Fermenting and cooking change these, so "wine vinegar" is made of wine although it is halal.
_PROCESS_BITS = RESTRICTION_BITS[Diet.HALAL] | RESTRICTION_BITS[Allergen.SULPHITE]
# Inside a longer name, these are shapes or methods: "spring roll", "fried onion".
_NON_FOOD_ROLES = frozenset({Role.AMBIGUOUS, Role.TREATMENT, Role.VAGUE})


@lru_cache(maxsize=2)
def map_avoidable_names(vocabulary: Vocabulary) -> Mapping[str, frozenset[str]]:
    """Return, for each name, the foods and markers that hide a dish from a diner who avoids it."""
    foods_by_name = {
        name: term.food for name, term in vocabulary.scanner.terms.items() if term.food
    }
    # An operator's custom "stock" is still a stock, so the broader built-in meaning applies.
    foods_by_name |= load_built_in_foods()
    matches_by_food = {food: _collect_matches(food) for food in set(foods_by_name.values())}
    matches_by_name = {name: matches_by_food[food] for name, food in foods_by_name.items()}
    holders = _load_holders()
    for name in matches_by_name.keys() | holders.keys():
        if (
            constituents := {
                name,
                normalize_name(foods_by_name[name].id) if name in foods_by_name else name,
            }
            & holders.keys()
        ):
            matches_by_name[name] = matches_by_name.get(name, NO_FOODS).union(
                map(_HOLDER_MARKER_TEMPLATE.format, constituents)
            )
    return matches_by_name


def _collect_matches(food: Food) -> frozenset[str]:
    families = food.kinds & _load_collectives().keys() - {food.id}
    return food.covers.union([food.id], map(_ANY_KIND_MARKER_TEMPLATE.format, families))


def find_foods_in_names(terms: Iterable[Term], vocabulary: Vocabulary) -> frozenset[str]:
    """Return the foods embedded in the terms' names, such as mango in "mango chutney"."""
    candidates = [t for t in terms if t.food and (" " in t.text or Role.HOMONYM in t.roles)]
    return NO_FOODS.union(*[_find_foods_in_name(term, vocabulary) for term in candidates])


@lru_cache(maxsize=16_384)
def _find_foods_in_name(term: Term, vocabulary: Vocabulary) -> frozenset[str]:
    assert term.food
    name = normalize_name(term.text)
    if name in _load_misleading_names():
        return NO_FOODS
    evidence = create_evidence(
        "", term.food.certain_foods, term.food.possible_foods | term.food.ambiguous_foods
    )
    if Role.HOMONYM in term.roles and not evidence.possible_violation_bits:
        # No verdict depends on whether "dates" are a food here, so `avoid` assumes that they are.
        return term.food.certain_foods
    inner_terms = map(vocabulary.scanner.terms.get, _iter_inner_names(name.split()))
    foods = [t.food for t in inner_terms if t and t.food and t.roles.isdisjoint(_NON_FOOD_ROLES)]
    # A food that would change the term's verdicts only shares its name, as in "coconut milk".
    foods = [food for food in foods if ANY_FOOD not in food.ambiguous_foods]
    inner_food_sets = [
        food.certain_foods
        for food in foods
        if _has_only_allowed_violations(
            food.certain_foods, evidence.possible_violation_bits | _PROCESS_BITS
        )
    ]
    return frozenset(
        food_id
        for food_id in NO_FOODS.union(*inner_food_sets)
        if _has_only_allowed_violations({food_id}, evidence.possible_violation_bits)
    )


def _has_only_allowed_violations(foods: Iterable[str], allowed_bits: int) -> bool:
    """Return whether `foods` break no restriction besides those in `allowed_bits`."""
    return not create_evidence("", frozenset(foods)).violation_bits & ~allowed_bits


def _iter_inner_names(words: list[str]) -> Iterator[str]:
    for length in range(1, len(words)):
        for start in range(len(words) - length + 1):
            yield " ".join(words[start : start + length])


def collect_avoidable_foods(
    evidence_items: Iterable[FoodEvidence], vocabulary: Vocabulary
) -> frozenset[str]:
    """Return the certain, possible and embedded foods of `evidence_items`, with markers."""
    return NO_FOODS.union(
        *[
            _expand_with_markers(
                evidence.certain_foods, evidence.possible_foods, evidence.embedded_foods, vocabulary
            )
            for evidence in evidence_items
        ]
    )


@lru_cache(maxsize=16_384)
def _expand_with_markers(
    certain_foods: frozenset[str],
    possible_foods: frozenset[str],
    embedded_foods: frozenset[str],
    vocabulary: Vocabulary,
) -> frozenset[str]:
    def get_families(ids: frozenset[str]) -> frozenset[str]:
        foods = [vocabulary.foods[name] for name in ids if name in vocabulary.foods]
        return NO_FOODS.union(*[food.kinds - {food.id} for food in foods])

    foods = certain_foods | possible_foods | embedded_foods
    # "Strawberry jam" says which fruit it has. "Jam" does not, nor does "could be apple".
    unspecified = (certain_foods - get_families(certain_foods | embedded_foods)) | (
        possible_foods - get_families(foods)
    )
    markers = [
        _ANY_KIND_MARKER_TEMPLATE.format(family)
        for collective, families in _load_collectives().items()
        if collective in unspecified or (collective in certain_foods and collective not in families)
        for family in families
    ]
    constituents = [
        constituent for constituent, ids in _load_holders().items() if not ids.isdisjoint(foods)
    ]
    return foods.union(markers, map(_HOLDER_MARKER_TEMPLATE.format, constituents))


@cache
def _load_holders() -> dict[str, frozenset[str]]:
    """Map each constituent or derivative, such as lactose, to the foods that may contain it."""
    foods = load_built_in_foods()
    return {
        normalize_name(name): frozenset(
            foods[normalize_name(food)].id for food in entry.clauses[MADE_OF]
        )
        for entry in parse_entries(read_data_file("avoid.txt"), "avoid.txt")
        for name in entry.names
    }


@cache
def _load_collectives() -> dict[str, list[str]]:
    """Map each generic word or mixture to the families of which it may contain any member."""
    lists = load_word_lists("avoidance")
    mixtures = {name: split_list(families) for name, families in lists["mixtures"].items()}
    return mixtures | {
        name: [name, *mixtures.get(name, [])] for name in split_list(lists["families"])
    }


@cache
def _load_misleading_names() -> frozenset[str]:
    return frozenset(map(normalize_name, split_list(load_word_lists("avoidance")["look_alikes"])))
