"""A catalog built for an evaluation, as an import builds it, but never published."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from palate.catalog.dish_table import DishTable
from palate.catalog.snapshot import Catalog, create_catalog_store
from palate.common.arrays import Floats, normalize_rows
from palate.models.dish import Dish
from palate.storage.filesystem import LocalBlobStore
from palate.storage.snapshots import Snapshot
from palate_batch.catalog.build import build_snapshot
from palate_batch.catalog.photo_import import store_photos
from palate_batch.importers import DishEntry
from palate_batch.photos.model import SiglipModel, get_cache_directory
from palate_batch.progress import ProgressTracker


class EvaluationCatalog(NamedTuple):
    """A temporary catalog with its source dishes and photo vectors."""

    dishes: DishTable
    # A row a dish: as it was read, and its full-length photo vector, if most dishes have one.
    source_dishes: list[Dish]
    photo_vectors: Floats | None
    problems: list[str]


@contextmanager
def build_evaluation_catalog(
    entries: Sequence[DishEntry],
    model: SiglipModel | None,
    track: ProgressTracker,
    withhold_tags: bool,
) -> Iterator[EvaluationCatalog]:
    """Build a catalog in a temporary directory.

    `withhold_tags` hides tags and cuisines from the engines, since simulated tastes are derived
    from them.
    """
    # Photos' vectors stay in the user's cache, so that a second run need not embed them.
    photo_result = store_photos(
        entries, LocalBlobStore(get_cache_directory() / "evaluation"), model, track
    )
    sources = photo_result.dishes
    if withhold_tags:
        untagged = [dish.model_copy(update={"tags": (), "cuisine": ""}) for dish in sources]
        photo_result = replace(photo_result, dishes=untagged)
    with TemporaryDirectory() as directory:
        files = LocalBlobStore(Path(directory))
        snapshot_id, _ = build_snapshot(files, photo_result, "", "", False, track)
        dishes = Catalog(Snapshot(create_catalog_store(files), snapshot_id)).dishes
        source_indices, photos = np.argsort(dishes.source_order), None
        if photo_result.has_vector.mean() > 0.5:
            photos = np.tile(photo_result.vectors.mean(axis=0), (len(dishes), 1))
            photos[photo_result.has_vector] = photo_result.vectors
            photos = normalize_rows(photos[source_indices])
        yield EvaluationCatalog(
            dishes, [sources[index] for index in source_indices], photos, photo_result.problems
        )
