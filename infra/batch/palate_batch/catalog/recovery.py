"""Read what is still readable of a published catalog that may be damaged."""

from contextlib import suppress

import numpy as np

from palate.catalog.snapshot import VOCABULARY_FILE, Catalog
from palate.models.dish import Dish
from palate.storage.blobs import BlobStore
from palate.storage.faults import DamagedSnapshotError
from palate.storage.snapshots import SnapshotStore
from palate_batch.catalog.photo_import import PhotoImportResult
from palate_batch.catalog.quality_statistics import DishIssueCollector
from palate_batch.publisher import SnapshotPublisher
from palate_batch.threads import map_concurrently
from palate_vision.cache import read_cached_vector


def open_if_readable(publisher: SnapshotPublisher) -> Catalog | None:
    """Open the published catalog, or return None if it is missing or damaged."""
    with suppress(DamagedSnapshotError):
        return Catalog(publisher.current) if publisher.current else None
    return None


def read_dishes_if_intact(catalog: Catalog | None) -> list[Dish] | None:
    """Return the catalog's source dishes, or None if it is missing or damaged."""
    with suppress(DamagedSnapshotError):
        return catalog.read_source_dishes() if catalog else None
    return None


def read_kept_photos(catalog: Catalog | None) -> frozenset[str]:
    """Return the ids of the photos exempt from the food filter, or none if they are unreadable."""
    with suppress(DamagedSnapshotError):
        return catalog.kept_photos if catalog else frozenset()
    return frozenset()


def read_own_vocabulary(snapshot_store: SnapshotStore, publisher: SnapshotPublisher) -> str:
    """Return the published vocabulary file. It may add allergens, so it is never guessed."""
    if catalog := open_if_readable(publisher):
        with suppress(DamagedSnapshotError):
            return catalog.custom_vocabulary
    elif publisher.current or publisher.pointer_error:
        # Without a pointer or manifest, it is known only if every candidate has the same one.
        candidate_ids = (
            [publisher.current.id] if publisher.current else snapshot_store.list_snapshot_times()
        )
        contents = {
            snapshot_store.blob_store.read(snapshot_store.get_prefix(snapshot_id) + VOCABULARY_FILE)
            for snapshot_id in candidate_ids
        }
        if len(contents) == 1 and (content := contents.pop()) is not None:
            with suppress(UnicodeDecodeError):
                return content.decode()
    else:
        return ""
    raise DamagedSnapshotError(
        "The published catalog is damaged, and its vocabulary file cannot be recovered. Nothing "
        "was changed. Run `palate catalog import FILE --vocabulary WORDS`, where WORDS is your "
        "vocabulary file, or an empty file if you have none."
    )


def read_cached_photos(
    blob_store: BlobStore, catalog: Catalog, dishes: list[Dish]
) -> PhotoImportResult:
    """Return `dishes` with the photo vectors that their import cached."""
    model = catalog.manifest.photo_model
    photo_result = PhotoImportResult(
        dishes, np.zeros(len(dishes), bool), np.empty((0, 0), np.float32)
    )
    if model:
        photo_ids = (dish.photo for dish in dishes)
        vectors = list(
            map_concurrently(
                lambda photo_id: (
                    read_cached_vector(blob_store, model, photo_id) if photo_id else None
                ),
                photo_ids,
            )
        )
        photo_result.has_vector[:] = [vector is not None for vector in vectors]
        if photo_result.has_vector.any():
            photo_result.vectors = np.stack([vector for vector in vectors if vector is not None])
            photo_result.model = model
    photo_result.kept_photo_ids = read_kept_photos(catalog)
    with suppress(DamagedSnapshotError):
        if rejected := catalog.rejected_photos:
            photo_result.rejected = DishIssueCollector(rejected.dishes, list(rejected.first))
    return photo_result
