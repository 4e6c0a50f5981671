"""Find the dishes whose verdicts a change of catalog would make less strict."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import ALLERGEN_VERDICTS, VERDICT_SUBJECTS, DishTable
from palate.catalog.snapshot import Catalog
from palate.common.arrays import Mask, Rows
from palate.common.errors import ConflictError
from palate.ingredients.avoidance import map_avoidable_names
from palate.ingredients.vocabulary import Vocabulary
from palate.ingredients.vocabulary_format import normalize_name
from palate.models.profile import DietPolicy, Restrictions
from palate.models.verdicts import Allergen, AllergenVerdict, Diet
from palate.recommender.restrictions import apply_restrictions
from palate.storage.faults import DamagedSnapshotError

_VERDICTS_BY_SEVERITY = (
    AllergenVerdict.NOT_FOUND,
    AllergenVerdict.UNKNOWN,
    AllergenVerdict.MAYBE,
    AllergenVerdict.CONTAINS,
)
_SEVERITY_OF_CODE = np.array(
    [_VERDICTS_BY_SEVERITY.index(verdict) for verdict in ALLERGEN_VERDICTS]
)


class RelaxedDish(NamedTuple):
    """A dish with at least one verdict that would become less strict."""

    id: str
    title: str
    # By allergen, diet or "avoid FOOD": the published verdict, and the one that would replace it.
    verdicts: dict[str, tuple[str, str]]


# Raises an error to cancel the change. None means that damage prevents the comparison.
ConfirmRelaxation = Callable[[list[RelaxedDish] | None], None]


def reject_relaxation(relaxed_dishes: list[RelaxedDish] | None) -> None:
    """Raise `ConflictError`. This is the default `ConfirmRelaxation` callback."""
    raise ConflictError("This change may remove allergens from dishes, and was not confirmed.")


def find_relaxed_dishes(published: Catalog | None, target: Catalog) -> list[RelaxedDish] | None:
    """Compare the dishes that both catalogs have. Return None if `published` is unreadable."""
    if published is None:
        return None
    before, after = published.dishes, target.dishes
    try:
        before.get_column("verdicts")
        before_rows, is_shared = before.find_rows(after.keys)
        after_rows = np.flatnonzero(is_shared)
        names = _list_avoidable_names(Vocabulary.load(target.custom_vocabulary))
        removed_foods = list(_compare_foods(before, before_rows, after, after_rows, names))
    except DamagedSnapshotError:
        return None
    changes: defaultdict[int, dict[str, tuple[str, str]]] = defaultdict(dict)
    for subject, is_relaxed in _compare_verdicts(before, before_rows, after, after_rows):
        for old_row, row in zip(before_rows[is_relaxed], after_rows[is_relaxed], strict=True):
            old_verdict = _get_verdict(before, subject, old_row)
            changes[row][subject.value] = old_verdict, _get_verdict(after, subject, row)
    # An allergen implies many avoidable foods, which would obscure it in the list.
    listed_rows = set(changes)
    for name, rows in removed_foods:
        for row in set(rows) - listed_rows:
            changes[row][f"avoid {name}"] = "excluded", "allowed"
    dishes = ((after.get_dish(row), verdicts) for row, verdicts in changes.items())
    return sorted(RelaxedDish(dish.id, dish.title, verdicts) for dish, verdicts in dishes)


def _compare_verdicts(
    before: DishTable, before_rows: Rows, after: DishTable, after_rows: Rows
) -> Iterator[tuple[Allergen | Diet, Mask]]:
    for allergen in Allergen:
        old, new = (
            _SEVERITY_OF_CODE[dishes.get_column("verdicts")[VERDICT_SUBJECTS.index(allergen)]]
            for dishes in (before, after)
        )
        yield allergen, new[after_rows] < old[before_rows]
    for diet in Diet:
        for policy in DietPolicy:
            restrictions = [Restrictions(diets=(diet,), diet_policy=policy)]
            was_allowed = apply_restrictions(before, restrictions).allowed[before_rows]
            yield diet, apply_restrictions(after, restrictions).allowed[after_rows] & ~was_allowed


def _list_avoidable_names(vocabulary: Vocabulary) -> list[str]:
    """Return one name for each set of synonyms, preferring the id of a food."""
    food_ids = set(map(normalize_name, vocabulary.foods))
    matches = map_avoidable_names(vocabulary)
    names = sorted(matches, key=lambda name: (name in food_ids, -len(name), name))
    return sorted({matches[name]: name for name in names}.values())


def _compare_foods(
    before: DishTable, before_rows: Rows, after: DishTable, after_rows: Rows, names: list[str]
) -> Iterator[tuple[str, Rows]]:
    """Yield each of `names`, with the rows of `after` that avoiding it no longer excludes."""
    # A dish that is not fully read is excluded for every avoided food.
    was_read, is_read = before.fully_read[before_rows], after.fully_read[after_rows]
    yield "any food", after_rows[is_read & ~was_read]
    row_mapping = np.full(len(before), -1)
    row_mapping[before_rows[was_read & is_read]] = after_rows[was_read & is_read]
    for name in names:
        old_rows, new_rows = (
            before.terms.find_rows_by_food(name),
            after.terms.find_rows_by_food(name),
        )
        if old_rows is not None and len(old_rows):
            rows = row_mapping[old_rows]
            yield name, np.setdiff1d(rows[rows >= 0], [] if new_rows is None else new_rows)


def _get_verdict(dishes: DishTable, subject: Allergen | Diet, row: int) -> str:
    if isinstance(subject, Allergen):
        return dishes.get_allergen_verdict(subject, row).value
    return dishes.get_diet_verdict(subject, row).value
