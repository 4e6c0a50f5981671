"""Determine which foods of a line a qualifier such as "vegan" or "gluten-free" applies to."""

from collections.abc import Sequence

from palate.ingredients.components import apply_qualifiers
from palate.ingredients.phrases import IngredientPhrase
from palate.ingredients.roles import Role
from palate.ingredients.scanner import Term
from palate.ingredients.vocabulary import Vocabulary


def apply_phrase_qualifiers(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Apply each qualifier to the next food or, at the end of the line, to its only food."""
    food_phrases = [phrase for phrase in phrases if phrase.parts]
    pending: list[Term] = []
    for phrase in phrases:
        # "Vegan, gluten-free bread" is both; "(vegan) butter" leaves the choice to the cook.
        if not phrase.joiner or phrase.joiner.text not in (",", "and"):
            pending = []
        if not phrase.parts:
            pending += select_active_qualifiers(phrase.terms)
            continue
        first_food_index = next(index for index, term in enumerate(phrase.terms) if term.food)
        qualifiers = select_active_qualifiers(phrase.terms[:first_food_index])
        # "Vegan, butter" is not a sequence of adjectives.
        if (
            phrase is food_phrases[0]
            and first_food_index
            and select_active_qualifiers([*pending, *phrase.terms[:first_food_index]])
        ):
            qualifiers += pending
        if qualifiers:
            qualified_count = _count_qualified_components(phrase, first_food_index)
            phrase.parts[:qualified_count] = [
                apply_qualifiers(component, qualifiers, vocabulary)
                for component in phrase.parts[:qualified_count]
            ]
        pending = []
    if len(food_phrases) == 1 and len(food_phrases[0].parts) == 1:
        rest = phrases[phrases.index(food_phrases[0]) + 1 :]
        if all(
            later.terms == later.qualifiers
            and not later.has_joiner_role(Role.OR)
            and not later.has_joiner_role(Role.JOINER)
            for later in rest
        ):
            trailing = [term for phrase in rest for term in phrase.qualifiers]
            if trailing:
                food_phrases[0].parts = [
                    apply_qualifiers(food_phrases[0].parts[0], trailing, vocabulary)
                ]


def add_substitutes(phrases: list[IngredientPhrase], vocabulary: Vocabulary) -> None:
    """Add each food's substitutes as possible foods where a qualifier is too uncertain to apply.

    "Butter (vegan if you like)" contains milk, and may contain the ingredients of vegan butter.
    """
    qualifiers = [term for phrase in phrases for term in phrase.qualifiers]
    for phrase in phrases:
        phrase.parts = [
            component._replace(
                possible_foods=component.possible_foods
                | apply_qualifiers(component, qualifiers, vocabulary).possible_foods
            )
            if component.certain_foods >= component.food.certain_foods
            else component
            for component in phrase.parts
        ]


def select_active_qualifiers(preceding_terms: Sequence[Term]) -> list[Term]:
    """Return the qualifiers that apply to the food, unlike in "no vegan" and "vegan option"."""
    indices = [index for index, term in enumerate(preceding_terms) if Role.QUALIFIER in term.roles]
    if not indices or any(
        Role.QUALIFIER_BLOCKER in t.roles for t in preceding_terms[max(0, indices[0] - 1) :]
    ):
        return []
    return [preceding_terms[index] for index in indices]


def _count_qualified_components(phrase: IngredientPhrase, start: int) -> int:
    """Count the components of the name that begins at the term index `start`."""
    name_terms = []
    for term in phrase.terms[start:]:
        if not term.food:
            break
        name_terms.append(term)
    component_count = sum(
        component.term in name_terms for component in phrase.parts[: len(name_terms)]
    )
    # "Vegan cheese ham" is a list without commas as likely as one food.
    return min(component_count, 1) if phrase.is_unparsed else component_count
