"""Find the foods that a title, description or direction names and the ingredient list omits.

Prose can only add foods to a dish. `unparsed_prose` decides when its unknown words matter.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from palate.ingredients.components import (
    FoodComponent,
    apply_qualifiers,
    create_component,
    is_cut,
    merge_components,
)
from palate.ingredients.evidence import RESTRICTION_BITS, FoodEvidence, create_evidence
from palate.ingredients.foods import ANY_FOOD, NO_FOODS, PREPARED_FOOD, Food
from palate.ingredients.qualifiers import select_active_qualifiers
from palate.ingredients.roles import Role
from palate.ingredients.scanner import NAME_BOUNDARY_ROLES, Term
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.vocabulary_format import normalize_name
from palate.models.verdicts import Allergen

_CONTEXT_ROLES = NAME_BOUNDARY_ROLES | {Role.INTRODUCER, Role.CUE}
# Words that show the preceding food to be a verb: "butter the tin", "cream the sugar".
_VERB_OBJECT_WORDS = frozenset(
    {"the", "a", "an", "your", "it", "them", "together", "well", "until"}
)
# After these, a food is one that was mentioned earlier.
_INTRODUCTION_TERMINATORS = frozenset({"the", "remaining", "reserved", ".", ";", "then"})
# Adjectives that make the next word an action: "give it a rough chop".
_MANNER_ADJECTIVES = ("rough", "quick", "fine", "coarse")
_NON_FOOD_ROLES = frozenset({Role.VAGUE, Role.TRIMMING})
_ADJECTIVE = re.compile("([a-z]{3,}?)(?:e?y|ed|ish)")
_MAX_DESCRIPTION_TERMS = 8
# "The milk" may be the list's oat milk, but nobody calls peanut butter "the butter".
_NON_ABBREVIATING_FOODS = frozenset({"butter"})
# A cake can be made of any of these in place of wheat.
_FLOURS = frozenset({"ground grain", "oat"})
_ANY_FLOUR_FOODS = frozenset({"cake", "biscuit", "cracker", "pancake", "crumble"})
_WHEAT_BITS = RESTRICTION_BITS[Allergen.WHEAT] | RESTRICTION_BITS[Allergen.GLUTEN]
_MIN_RECIPE_INGREDIENTS = 4


class FoodMention(NamedTuple):
    """One occurrence of a food in prose."""

    part: FoodComponent
    # "Dust with flour" adds flour, but "add the flour" may mean the list's almond flour.
    introduced: bool
    # The food that stands before it, as in "lentil burger".
    modifier: Food | None


def find_food_mentions(
    terms: list[Term], vocabulary: Vocabulary, is_title: bool, listed_foods: frozenset[str]
) -> list[FoodMention]:
    """Return the foods that `terms` name, or none if all of them are in `listed_foods`."""
    if not any(
        t.food and t.food.id not in listed_foods and t.roles.isdisjoint(_NON_FOOD_ROLES)
        for t in terms
    ):
        return []
    mentions: list[FoodMention] = []
    is_introduced = is_cued = is_adjacent = False
    # The index of the first term that describes the next food.
    start = 0
    for index, term in enumerate(terms):
        food, roles = term.food, term.roles
        if not food:
            if is_adjacent:
                start, is_adjacent = index, False
            if not roles.isdisjoint(_CONTEXT_ROLES):
                if not roles.isdisjoint(NAME_BOUNDARY_ROLES):
                    start, is_cued = index + 1, False
                is_introduced = Role.INTRODUCER in roles or (
                    is_introduced and term.text not in _INTRODUCTION_TERMINATORS
                )
                is_cued |= Role.CUE in roles
            continue
        following = terms[index + 1] if index + 1 < len(terms) else None
        is_negated = index > 0 and terms[index - 1].text in ("no", "without")
        if (
            is_negated
            or _is_used_as_verb(terms, index)
            or (
                roles
                and not _is_food_mention(
                    term, following, is_title, is_adjacent or is_introduced, is_cued
                )
            )
        ):
            continue
        component = create_component(term, food)
        if (
            is_adjacent
            and (merged := merge_components(mentions[-1].part, component))
            and merged.term is not term
        ):
            mentions[-1] = mentions[-1]._replace(part=merged)
            continue
        component = _apply_preceding_qualifiers(component, terms, start, index, vocabulary)
        is_verb = following is not None and following.text in ("the", "a", "an", "your")
        mentions.append(
            FoodMention(
                component, is_introduced or is_verb, mentions[-1].part.food if is_adjacent else None
            )
        )
        is_adjacent = True
    return mentions


def _apply_preceding_qualifiers(
    component: FoodComponent, terms: list[Term], start: int, index: int, vocabulary: Vocabulary
) -> FoodComponent:
    """Apply the qualifiers in `terms[start:index]`, unless "or" or a hedge is near them."""
    start = max(start, index - _MAX_DESCRIPTION_TERMS)
    if start == index or not (qualifiers := select_active_qualifiers(terms[start:index])):
        return component
    first = terms.index(qualifiers[0], start)
    before, around = terms[max(0, first - 2) : first], terms[max(0, first - 2) : first + 6]
    if any(Role.OR in t.roles for t in before) or any(Role.HEDGE in t.roles for t in around):
        return component
    return apply_qualifiers(component, qualifiers, vocabulary)


def _is_used_as_verb(terms: list[Term], index: int) -> bool:
    """Return whether "chop" or "mash" is a verb here: "finely chop", "peel and chop"."""
    term = terms[index]
    if Role.TASK not in term.roles or Role.PLURAL in term.roles or not index:
        return False
    before = terms[index - 1]
    if (before.text.endswith("ly") and not before.food) or before.text in _MANNER_ADJECTIVES:
        return True
    # "Peas and mash" are two foods. A chop or a roll would need its article.
    is_countable = Role.COUNTABLE in term.roles and term is not terms[-1]
    return before.text in ("then", "to") or (is_countable and before.text in ("and", "or", ","))


def _is_food_mention(
    term: Term, following: Term | None, is_title: bool, is_introduced: bool, is_cued: bool
) -> bool:
    """Return whether `term` is a food here, since roll, chop, bear and date have other senses."""
    roles = term.roles
    ends_name = following is None or not following.roles.isdisjoint(NAME_BOUNDARY_ROLES)
    if not roles.isdisjoint(_NON_FOOD_ROLES):
        return False
    if Role.AMBIGUOUS in roles:
        return ends_name and (is_title or is_introduced or is_cued)
    if is_title or is_introduced or is_cued:
        return True
    if Role.FOOD_VERB in roles:
        return following is None or not (following.food or following.text in _VERB_OBJECT_WORDS)
    return Role.HOMONYM not in roles


class ListedIngredients:
    """The foods of an ingredient list, against which the foods in prose are compared."""

    def __init__(
        self, components: list[FoodComponent], certain_foods: frozenset[str], vocabulary: Vocabulary
    ) -> None:
        self._parts = components
        self.certain_foods = certain_foods
        self._foods = vocabulary.foods
        self._scanner = vocabulary.scanner
        # The prepared foods that the title and headings name, with their possible contents.
        self._prepared_contents: dict[Food, frozenset[str]] = {}

    def iter_unlisted_evidence(
        self, field_name: str, mentions: list[FoodMention]
    ) -> Iterator[FoodEvidence]:
        """Yield the evidence for each of `mentions` that the ingredient list does not explain."""
        is_description = field_name != "directions"
        for component, is_introduced, modifier in mentions:
            food = component.food
            if food.id in self.certain_foods:
                continue
            if (is_description or not is_introduced) and self._is_back_reference(
                component, field_name
            ):
                continue
            if (
                not is_description
                and not is_introduced
                and self._is_listed_food_in_shape(component)
            ):
                continue
            text = f"{field_name}: {component.term.text}"
            is_prepared = (
                PREPARED_FOOD in food.certain_foods or Role.TREATMENT in component.term.roles
            )
            if not self._parts:
                # Only a complete declaration clears such a dish, and it covers brand variations.
                yield create_evidence(
                    text,
                    NO_FOODS if modifier and is_prepared else component.certain_foods,
                    component.certain_foods,
                )
            elif (
                is_description
                and (inferred_foods := self._infer_prepared_contents(component, modifier))
                is not None
            ):
                self._prepared_contents[food] = inferred_foods
                yield create_evidence(text, NO_FOODS, inferred_foods)
            elif food in self._prepared_contents:
                yield create_evidence(
                    text, NO_FOODS, self._prepared_contents[food] & component.certain_foods
                )
            elif is_prepared and (is_description or not is_introduced):
                # It may only share the name, as a lentil bolognese does.
                yield create_evidence(
                    text, NO_FOODS, component.certain_foods | component.possible_foods
                )
            else:
                yield create_evidence(text, component.certain_foods, component.possible_foods)

    def find_adjectives(self, terms: list[Term]) -> Iterator[FoodEvidence]:
        """Yield as possible each unlisted food that is named as an adjective: "Lemony Rice"."""
        for term in terms:
            if not term.food and (adjective := _ADJECTIVE.fullmatch(term.text)):
                stem = adjective[1]
                stems = (stem, stem + "e", re.sub(r"(.)\1$", r"\1", stem))
                food = next(filter(None, map(self._find_plain_food, stems)), None)
                if food and food.id not in self.certain_foods:
                    yield create_evidence(f"title: {term.text}", NO_FOODS, food.certain_foods)

    def _find_plain_food(self, word: str) -> Food | None:
        """Return the food that `word` names, unless it is also a verb, a shape or a dish."""
        term = self._scanner.terms.get(word)
        return (
            term.food
            if term and term.food and not term.roles and ANY_FOOD not in term.food.ambiguous_foods
            else None
        )

    def _infer_prepared_contents(
        self, component: FoodComponent, modifier: Food | None
    ) -> frozenset[str] | None:
        """Return the possible foods of a cake or a pesto that is made from the listed foods.

        Brand variations do not apply in that case. Return None if the list does not make it.
        """
        if "plain bread" in component.certain_foods and self.certain_foods.isdisjoint(
            ("ground grain", "plain bread")
        ):
            return None
        usual_bits = create_evidence("", component.certain_foods).violation_bits
        missing_bits = usual_bits & ~create_evidence("", self.certain_foods).violation_bits
        if usual_bits and not missing_bits:
            return component.certain_foods
        is_recipe = len(self._parts) >= _MIN_RECIPE_INGREDIENTS
        if not usual_bits:
            required = self._get_required_ingredients(component)
            # A vinaigrette is as often soured with lemon.
            missing = (
                required
                - self.certain_foods
                - ({"vinegar"} if "citrus" in self.certain_foods else NO_FOODS)
            )
            return (
                component.certain_foods
                if not missing and (is_recipe or len(required) > 1)
                else None
            )
        if not is_recipe or PREPARED_FOOD not in component.certain_foods:
            return None
        has_other_flour = missing_bits == _WHEAT_BITS and not self.certain_foods.isdisjoint(_FLOURS)
        # "Sunflower pesto" says what it has in place of nuts.
        is_seed_based = modifier and modifier.id in self.certain_foods and "seed" in modifier.kinds
        shared_count = self._count_shared_ingredients(component)
        if (has_other_flour and component.food.kinds & _ANY_FLOUR_FOODS) or (
            is_seed_based and shared_count >= 2
        ):
            return frozenset({component.food.id})
        return component.certain_foods if shared_count >= 3 else None

    def _get_required_ingredients(self, component: FoodComponent) -> set[str]:
        """Return the unprepared foods that `component` always contains."""
        kinds = (
            component.food.kinds
            if PREPARED_FOOD not in component.certain_foods
            else {component.food.id}
        )
        return {
            name
            for name in component.certain_foods - kinds
            if PREPARED_FOOD not in self._foods[name].certain_foods
        }

    def _count_shared_ingredients(self, component: FoodComponent) -> int:
        """Count the listed foods that are usual ingredients of `component`."""
        foods = {other.food for other in self._parts}
        return sum(
            food.id in component.possible_foods or bool(food.kinds & component.certain_foods)
            for food in foods
        )

    def _is_listed_food_in_shape(self, component: FoodComponent) -> bool:
        """Return whether the name is a listed food and a shape, as "potato wedges" can be."""
        name, _, shape = component.term.text.rpartition(" ")
        food, shape_term = (
            self._scanner.find_food(name),
            self._scanner.terms.get(normalize_name(shape)),
        )
        is_shape = shape_term is not None and not shape_term.roles.isdisjoint(
            (Role.SHAPES, Role.PARTS)
        )
        return is_shape and food is not None and food.id in self.certain_foods

    def _is_back_reference(self, component: FoodComponent, field_name: str) -> bool:
        """Return whether the name refers to a listed food.

        "Milk" can refer to the list's coconut milk, and "steaks" to its tuna.
        """
        name, food = _normalize_suffix(component.term.text), component.food
        can_abbreviate = food.id not in _NON_ABBREVIATING_FOODS
        return any(
            other.food is food
            or (can_abbreviate and _normalize_suffix(other.term.text).endswith(name))
            or (field_name != "title" and is_cut(food, other.food))
            for other in self._parts
        )


@lru_cache(maxsize=8192)
def _normalize_suffix(name: str) -> str:
    return f" {normalize_name(name)}"
