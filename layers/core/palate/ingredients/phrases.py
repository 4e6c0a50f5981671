"""Group terms into phrases, which are delimited by punctuation, brackets and joining words."""

from dataclasses import dataclass, field
from itertools import pairwise

from palate.ingredients.components import (
    FoodComponent,
    apply_cut,
    create_component,
    is_compatible_modifier,
    is_cut,
    merge_components,
)
from palate.ingredients.roles import Role
from palate.ingredients.scanner import NAME_BOUNDARY_ROLES, Term

_CLAUSE_BREAK_ROLES = frozenset({Role.PUNCTUATION, Role.OPEN_BRACKET, Role.CLOSE_BRACKET})


@dataclass(slots=True, eq=False)
class IngredientPhrase:
    """The terms between two delimiters, with the foods that the parser assigns to them."""

    # The delimiter before the phrase.
    joiner: Term | None
    # The phrases between the same two punctuation marks, this one among them.
    clause: "list[IngredientPhrase]"
    # The bracket nesting depth.
    depth: int
    terms: list[Term] = field(default_factory=list)
    parts: list[FoodComponent] = field(default_factory=list)
    qualifiers: list[Term] = field(default_factory=list)
    # Its known words that do not name a food, and those of them that may change one.
    modifiers: list[Term] = field(default_factory=list)
    rejected: list[Term] = field(default_factory=list)
    # The phrase with the food that its rejected words describe, if that is another one.
    subject: "IngredientPhrase | None" = None
    # It has an unknown word, or known words that make an unknown food.
    is_unparsed: bool = False
    ends_in_cut: bool = False
    next: "IngredientPhrase | None" = None

    def has_joiner_role(self, role: Role) -> bool:
        """Return whether the delimiter before the phrase has `role`."""
        return self.joiner is not None and role in self.joiner.roles

    def has_role(self, role: Role) -> bool:
        """Return whether any term of the phrase has `role`."""
        return any(role in term.roles for term in self.terms)

    def format_name(self) -> str:
        """Return the text to report for an unparsed phrase.

        It spans the first to the last food, unknown word or rejected word, followed by the foods of
        `subject`.
        """
        significant_indices = [
            index
            for index, term in enumerate(self.terms)
            if term.food or not term.roles or term in self.rejected
        ]
        name_terms = (
            self.terms[significant_indices[0] : significant_indices[-1] + 1]
            if significant_indices
            else self.terms
        )
        if self.subject:
            name_terms = [*name_terms, *(term for term in self.subject.terms if term.food)]
        return " ".join(term.text for term in name_terms)


def split_phrases(terms: list[Term]) -> list[IngredientPhrase]:
    """Split `terms` at each delimiter, and link the phrases into clauses."""
    phrase = IngredientPhrase(None, [], 0)
    phrase.clause.append(phrase)
    phrases = [phrase]
    for term in terms:
        roles = term.roles
        if roles.isdisjoint(NAME_BOUNDARY_ROLES):
            phrase.terms.append(term)
            continue
        depth = max(0, phrase.depth + (Role.OPEN_BRACKET in roles) - (Role.CLOSE_BRACKET in roles))
        phrase = IngredientPhrase(
            term, phrase.clause if roles.isdisjoint(_CLAUSE_BREAK_ROLES) else [], depth
        )
        phrase.clause.append(phrase)
        phrases[-1].next = phrase
        phrases.append(phrase)
    return phrases


def assign_foods(phrase: IngredientPhrase, follows_food: bool) -> None:
    """Set the foods, modifiers and qualifiers of `phrase`.

    `follows_food` is true if an earlier phrase of the line names a food.
    """
    components = phrase.parts
    # The index in `components` at which the current name starts.
    start = 0
    for index, term in enumerate(phrase.terms):
        food = term.food
        if not food or (Role.AMBIGUOUS in term.roles and not _is_food(phrase, index, follows_food)):
            phrase.is_unparsed |= not term.roles or not _is_one_food(components[start:])
            if term.roles:
                phrase.modifiers.append(term)
            if Role.QUALIFIER in term.roles:
                phrase.qualifiers.append(term)
            start = len(components)
            continue
        component, is_adjacent = create_component(term, food), start < len(components)
        phrase.ends_in_cut = bool(components) and is_cut(food, components[-1].food)
        if phrase.ends_in_cut and (is_adjacent or not _is_counted_separately(phrase, index)):
            components[-1] = apply_cut(components[-1], food)
        elif is_adjacent and (merged := merge_components(components[-1], component)):
            components[-1] = merged
        else:
            components.append(component)
    last_food = phrase.terms[-1].food if phrase.ends_in_cut else None
    # In "apple cranberry juice" it is the juice that takes both fruits.
    is_shared_cut = last_food and all(
        is_cut(last_food, component.food) for component in components[start:]
    )
    phrase.is_unparsed |= not is_shared_cut and not _is_one_food(components[start:])


def _is_one_food(components: list[FoodComponent]) -> bool:
    return len(components) < 2 or all(
        is_compatible_modifier(first, components[-1]) or is_compatible_modifier(first, second)
        for first, second in pairwise(components)
    )


def _is_counted_separately(phrase: IngredientPhrase, index: int) -> bool:
    """Return whether the term at `index` has its own amount: "200 g salmon 2 steaks"."""
    return Role.MEASURE in phrase.terms[index - 1].roles


def _is_food(phrase: IngredientPhrase, index: int, follows_food: bool) -> bool:
    """Return whether a word such as "roll" or "chop" is a food here, not a shape or a task."""
    roles = phrase.terms[index].roles
    before, after = phrase.terms[:index], phrase.terms[index + 1 :]
    if before and before[-1].food and Role.AMBIGUOUS not in before[-1].roles:
        return True
    if any(term.food and Role.AMBIGUOUS not in term.roles for term in after):
        return Role.PORTION not in roles
    if Role.FOOD_ADJECTIVE in roles and (
        after or follows_food or _is_name_continuation(phrase.next)
    ):
        return False
    if not follows_food:
        return True
    if any(
        other.has_joiner_role(Role.INTO)
        for other in phrase.clause[: phrase.clause.index(phrase) + 1]
    ):
        return False
    return Role.VAGUE not in roles and bool(before or not after or Role.TASK not in roles)


def _is_name_continuation(phrase: IngredientPhrase | None) -> bool:
    """Return whether `phrase` continues a name, as after "3 crisp," or "dried tart (Morello)"."""
    if not phrase or not phrase.terms:
        return False
    is_description = not phrase.terms[0].roles.isdisjoint((Role.HARMLESS, Role.FOOD_ADJECTIVE))
    return phrase.has_joiner_role(Role.OPEN_BRACKET) or (
        is_description
        and (phrase.has_joiner_role(Role.PUNCTUATION) or phrase.has_joiner_role(Role.OR))
    )
