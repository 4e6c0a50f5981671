"""Retain removed dishes, so that past feedback on them still informs taste estimates."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import compress, islice

import numpy as np
from pydantic_core import from_json, to_json

from palate.catalog.menu_vectors import encode_menu_dishes
from palate.catalog.snapshot import Catalog
from palate.catalog.taste_encoder import TasteEncoder, TermBags
from palate.common.arrays import Columns, Keys
from palate.models.dish import Dish
from palate.storage.faults import DamagedSnapshotError

# Enough for years of a weekly menu. The most recently removed dishes are kept.
_MAX_REMOVED_DISHES = 10_000
_BATCH_SIZE = 1000
# A dish's key, title, tags and foods: every input of its vector except the photo.
_RemovedDish = tuple[int, str, Collection[str], Collection[str]]


def build_removed_dish_columns(
    previous: Catalog | None, current_keys: Keys, encoder: TasteEncoder
) -> Columns:
    """Yield the columns of removed dishes, re-encoded because each encoder has its own axes."""
    latest_first = (
        list(islice(_iter_removed_dishes(previous, current_keys), _MAX_REMOVED_DISHES))
        if previous
        else []
    )
    removed_dishes = sorted(latest_first, key=lambda removed_dish: removed_dish[0])
    vectors = [np.empty((0, sum(encoder.photo_from_text.shape)), np.float32)]
    for start in range(0, len(removed_dishes), _BATCH_SIZE):
        bags = TermBags()
        for _, title, tags, foods in removed_dishes[start : start + _BATCH_SIZE]:
            bags.add(Dish.model_construct(id="", title=title, tags=tuple(tags)), foods)
        vectors.append(encode_menu_dishes(bags, encoder))
    yield "departed_keys", np.array([key for key, *_ in removed_dishes], np.uint64)
    yield "departed_vectors", np.concatenate(vectors)
    yield "departed", np.frombuffer(to_json(latest_first), np.uint8)


def _iter_removed_dishes(previous: Catalog, current_keys: Keys) -> Iterator[_RemovedDish]:
    """Yield removed dishes, latest first. Damaged columns are skipped: they only refine taste."""
    dishes = previous.dishes
    with suppress(DamagedSnapshotError):
        for row in np.flatnonzero(~np.isin(dishes.keys, current_keys)).tolist():
            dish = dishes.get_dish(row)
            tags = [*dish.tags, dish.cuisine]
            yield int(dishes.keys[row]), dish.title, tags, dishes.get_evidence(row).foods
    with suppress(DamagedSnapshotError):  # The first release did not write this column.
        earlier = from_json(dishes.get_column("departed").tobytes())
        is_restored = np.isin(np.array([key for key, *_ in earlier], np.uint64), current_keys)
        yield from compress(earlier, ~is_restored)
