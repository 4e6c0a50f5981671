"""Compare a file's dishes with the published ones."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from palate.models.dish import Dish


class CatalogDiff(NamedTuple):
    """The ids of the added, changed and removed dishes."""

    added: list[str]
    changed: list[str]
    removed: list[str]


def compare_dishes(published: Iterable[Dish], dishes: Sequence[Dish]) -> CatalogDiff:
    """Return the difference from `published` to `dishes`, matched by id."""
    unmatched = {dish.id: dish for dish in dishes}
    changed, removed = [], []
    for old in published:
        new = unmatched.pop(old.id, None)
        if new is None:
            removed.append(old.id)
        elif new != old:
            changed.append(old.id)
    return CatalogDiff(list(unmatched), changed, removed)
