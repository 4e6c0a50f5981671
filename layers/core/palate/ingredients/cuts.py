"""Attach a separately named cut to its food, so that it does not count as a second food."""

from palate.ingredients.components import apply_cut, is_cut
from palate.ingredients.phrases import IngredientPhrase
from palate.ingredients.roles import Role

_FOODS_WITH_OWN_SEEDS = frozenset({"chilli", "vanilla"})


def attach_cuts(phrases: list[IngredientPhrase]) -> None:
    """Merge each cut into its food or drop it: "juice of a lime", "trout, bones removed"."""
    for index, phrase in enumerate(phrases):
        if not phrase.parts or not phrase.parts[0].food.cut_of:
            continue
        cut, *rest = phrase.parts
        if rest:
            if phrase.has_role(Role.OF) and is_cut(cut.food, rest[0].food):
                phrase.parts = [apply_cut(rest[0], cut.food), *rest[1:]]
                phrase.ends_in_cut = True
        elif _is_discarded(phrases, index):
            phrase.parts = []
        else:
            _attach_to_whole(phrases, index)


def _is_discarded(phrases: list[IngredientPhrase], index: int) -> bool:
    phrase = phrases[index]
    return (
        any(other.has_role(Role.DISCARD) for other in phrase.clause[phrase.clause.index(phrase) :])
        and any(other.parts and other not in phrase.clause for other in phrases[:index])
        and all(component.food.cut_of for other in phrase.clause for component in other.parts)
    )


def _attach_to_whole(phrases: list[IngredientPhrase], index: int) -> None:
    phrase = phrases[index]
    cut = phrase.parts[0].food
    for other in phrases:
        wholes = [component for component in other.parts if is_cut(cut, component.food)]
        if other is not phrase and wholes and _is_cut_of_whole(phrases, index, other):
            other.parts[other.parts.index(wholes[0])] = apply_cut(wholes[0], cut)
            phrase.parts, phrase.ends_in_cut = [], True
            return


def _is_cut_of_whole(phrases: list[IngredientPhrase], index: int, whole: IngredientPhrase) -> bool:
    phrase = phrases[index]
    if phrases.index(whole) > index:
        return whole in phrase.clause and (
            whole.has_role(Role.OF) or whole.has_joiner_role(Role.FROM)
        )
    clause_index = phrase.clause.index(phrase)
    return (
        (phrase.has_joiner_role(Role.OR) and phrases[index - 1].ends_in_cut)
        or Role.TRIMMING in phrase.parts[0].term.roles
        or (phrase.parts[0].food.id == "seed" and _has_own_seeds(phrase, whole))
        or any(
            other.has_joiner_role(Role.INTO) or other.has_joiner_role(Role.EXAMPLE)
            for other in phrase.clause[: clause_index + 1]
        )
        or (
            whole not in phrase.clause
            and any(other.has_role(Role.REMOVAL) for other in phrase.clause[clause_index:])
        )
    )


def _has_own_seeds(phrase: IngredientPhrase, whole: IngredientPhrase) -> bool:
    """Return whether the seeds in `phrase` belong to `whole`.

    "Jalapeños with seeds" contain no sesame, but "salad with seeds" may.
    """
    is_included = (
        phrase.has_joiner_role(Role.WITH)
        or phrase.has_joiner_role(Role.INCLUDING)
        or phrase.has_joiner_role(Role.PUNCTUATION)
    )
    return (
        is_included
        and len(phrase.parts) == 1
        and bool(whole.parts[-1].food.kinds & _FOODS_WITH_OWN_SEEDS)
    )
