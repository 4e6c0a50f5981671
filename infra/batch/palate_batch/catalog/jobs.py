"""Import, rebuild and roll back catalogs. Each job publishes only in its last step."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from palate.catalog.analysis import compute_rules_hash
from palate.catalog.dish_table import compute_dish_key
from palate.catalog.snapshot import Catalog, create_catalog_store
from palate.common.errors import InvalidInputError
from palate.ingredients.vocabulary import Vocabulary
from palate.storage.blobs import BlobStore
from palate.storage.faults import DamagedSnapshotError
from palate.storage.snapshots import REIMPORT_ADVICE, Snapshot, SnapshotStore
from palate_batch.catalog.build import build_snapshot, rebuild_snapshot
from palate_batch.catalog.changes import CatalogDiff, compare_dishes
from palate_batch.catalog.photo_import import FoodGateOverrides, PhotoImportResult, store_photos
from palate_batch.catalog.quality_statistics import DataQualityStatistics
from palate_batch.catalog.recovery import (
    open_if_readable,
    read_dishes_if_intact,
    read_kept_photos,
    read_own_vocabulary,
)
from palate_batch.catalog.relaxations import (
    ConfirmRelaxation,
    find_relaxed_dishes,
    reject_relaxation,
)
from palate_batch.importers import DishEntry
from palate_batch.photos.model import SiglipModel
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.publisher import SnapshotPublisher
from palate_batch.repair import is_intact, repair_metadata, restore_text_files

if TYPE_CHECKING:
    from palate_batch.photos.fan_out import EmbeddingFanOut


@dataclass(frozen=True, kw_only=True)
class CatalogImportSettings:
    """The options of a catalog import."""

    source: str
    model: SiglipModel | None = None
    fan_out: "EmbeddingFanOut | None" = None
    # The ids of the dishes whose photos are exempt from the food filter, in later imports too.
    keep_photos: frozenset[str] = frozenset()
    # None keeps the published vocabulary, so that omitting the flag cannot drop custom allergens.
    own_vocabulary: str | None = None
    sample: bool = False
    # Called with the dropped and published dish counts if over half are dropped. It raises an error
    # to cancel the import.
    confirm_drop: Callable[[int, int], None] = lambda dropped, published: None


class CatalogImportResult(NamedTuple):
    """The outcome of a catalog import."""

    snapshot: str
    photo_result: PhotoImportResult
    changes: CatalogDiff
    # None if the published catalog was already identical.
    quality_statistics: DataQualityStatistics | None
    # Whether the published catalog was damaged.
    is_repair: bool = False


def import_catalog(
    blob_store: BlobStore,
    entries: Sequence[DishEntry],
    settings: CatalogImportSettings,
    track: ProgressTracker = ignore_progress,
) -> CatalogImportResult:
    """Store the photos of `entries`, then build and publish a snapshot unless it is unchanged."""
    if not entries:
        raise InvalidInputError(f"{settings.source} holds no dish that could be read.")
    if unknown_ids := settings.keep_photos - {entry.dish.id for entry in entries}:
        raise InvalidInputError(
            f"No dish has the id {min(unknown_ids)!r}, so its photo cannot be kept."
        )
    snapshot_store = create_catalog_store(blob_store)
    is_restored, publisher = repair_metadata(snapshot_store), SnapshotPublisher(snapshot_store)
    previous = open_if_readable(publisher)
    is_damaged = bool(publisher.pointer_error or publisher.current) and not (
        previous and is_intact(previous.snapshot)
    )
    custom_vocabulary = _choose_vocabulary(snapshot_store, publisher, settings.own_vocabulary)
    previous_dishes = (
        read_dishes_if_intact(previous) if is_damaged or not previous else previous.dishes
    )
    if previous and not previous.manifest.sample:
        _confirm_drop(previous, entries, settings)

    overrides = FoodGateOverrides(settings.keep_photos, read_kept_photos(previous))
    photo_result = store_photos(
        entries, blob_store, settings.model, track, overrides, settings.fan_out
    )
    changes, is_repair = (
        compare_dishes(previous_dishes or (), photo_result.dishes),
        is_damaged or is_restored,
    )
    if (
        previous
        and not is_repair
        and not any(changes)
        and photo_result.kept_photo_ids == overrides.photo_ids
    ):
        # An export lacks the photos that were rejected, and is still the same catalog.
        previous_rejected, rejected = previous.rejected_photos, photo_result.rejected.summary
        is_recorded = previous_rejected is not None and (
            previous_rejected == rejected or not rejected.dishes
        )
        is_same_model = previous.manifest.photo_model == photo_result.model
        if is_recorded and is_same_model and _is_up_to_date(previous, custom_vocabulary):
            return CatalogImportResult(previous.id, photo_result, changes, None)
    snapshot_id, statistics = build_snapshot(
        blob_store,
        photo_result,
        custom_vocabulary,
        settings.source,
        settings.sample,
        track,
        previous,
    )
    # A damaged snapshot is kept for a rollback only if it has other dishes to rebuild from.
    if is_repair and not (previous_dishes and any(changes)):
        publisher.replace(snapshot_id)
    else:
        publisher.push_snapshot(snapshot_id)
    return CatalogImportResult(snapshot_id, photo_result, changes, statistics, is_repair)


def rebuild_catalog(
    blob_store: BlobStore,
    custom_vocabulary: str | None = None,
    track: ProgressTracker = ignore_progress,
) -> bool:
    """Rebuild the published catalog if it is damaged or out of date, and return whether it was."""
    snapshot_store = create_catalog_store(blob_store)
    is_restored, publisher = repair_metadata(snapshot_store), SnapshotPublisher(snapshot_store)
    if not (publisher.current or publisher.pointer_error) and custom_vocabulary is None:
        return False
    if publisher.pointer_error:
        raise _create_pointer_error()
    current = publisher.require_current()
    custom_vocabulary = _choose_vocabulary(snapshot_store, publisher, custom_vocabulary)
    snapshot_id = refresh_snapshot(blob_store, current, custom_vocabulary, track)
    if snapshot_id is None:
        raise DamagedSnapshotError(
            f"The stored dishes or manifest of snapshot {current.id} are damaged, so it cannot be "
            f"rebuilt. {REIMPORT_ADVICE}"
        )
    if snapshot_id != current.id:
        publisher.replace(snapshot_id)
    return is_restored or snapshot_id != current.id


def rollback_catalog(
    blob_store: BlobStore,
    track: ProgressTracker = ignore_progress,
    confirm: ConfirmRelaxation = reject_relaxation,
) -> Catalog:
    """Publish the previous dishes with the current vocabulary, which may know more allergens."""
    snapshot_store = create_catalog_store(blob_store)
    repair_metadata(snapshot_store)
    publisher = SnapshotPublisher(snapshot_store)
    if publisher.pointer_error:
        raise _create_pointer_error()
    catalog = prepare_rollback(
        snapshot_store, publisher, publisher.require_previous(), track, confirm
    )
    publisher.pop_snapshot(catalog.id)
    return catalog


def prepare_rollback(
    snapshot_store: SnapshotStore,
    publisher: SnapshotPublisher,
    target: Snapshot,
    track: ProgressTracker,
    confirm: ConfirmRelaxation,
) -> Catalog:
    """Bring `target` up to date, and call `confirm` if it relaxes verdicts. Publish nothing."""
    custom_vocabulary = read_own_vocabulary(snapshot_store, publisher)
    restore_text_files(snapshot_store, target.id)
    snapshot_id = refresh_snapshot(snapshot_store.blob_store, target, custom_vocabulary, track)
    if snapshot_id is None:
        raise DamagedSnapshotError(
            f"The stored dishes or manifest of the earlier snapshot {target.id} are damaged, so it "
            "was not published. Import that catalog again with `palate catalog import FILE`."
        )
    catalog = Catalog(Snapshot(snapshot_store, snapshot_id))
    try:
        relaxed_dishes = find_relaxed_dishes(open_if_readable(publisher), catalog)
        if relaxed_dishes != []:
            confirm(relaxed_dishes)
    except BaseException:
        if snapshot_id != target.id:
            snapshot_store.delete(snapshot_id)
        raise
    return catalog


def refresh_snapshot(
    blob_store: BlobStore, snapshot: Snapshot, custom_vocabulary: str | None, track: ProgressTracker
) -> str | None:
    """Return the id of an intact, up-to-date snapshot of the same dishes, or None if they are lost.

    If `custom_vocabulary` is None, the snapshot's vocabulary is used.
    """
    try:
        catalog = Catalog(snapshot)
        custom_vocabulary = (
            catalog.custom_vocabulary if custom_vocabulary is None else custom_vocabulary
        )
        if _is_up_to_date(catalog, custom_vocabulary) and is_intact(snapshot):
            return snapshot.id
        dishes = catalog.read_source_dishes()
    except DamagedSnapshotError:
        return None
    return rebuild_snapshot(blob_store, catalog, dishes, custom_vocabulary, track)


def _is_up_to_date(catalog: Catalog, custom_vocabulary: str) -> bool:
    if not catalog.snapshot.has_checksums or catalog.manifest.rules != compute_rules_hash():
        return False
    return catalog.custom_vocabulary == custom_vocabulary


def _choose_vocabulary(
    snapshot_store: SnapshotStore, publisher: SnapshotPublisher, requested: str | None
) -> str:
    if requested is None:
        return read_own_vocabulary(snapshot_store, publisher)
    Vocabulary.load(requested)  # Validate it before the photos are embedded.
    return requested


def _confirm_drop(
    previous: Catalog, entries: Sequence[DishEntry], settings: CatalogImportSettings
) -> None:
    keys, published_count = (
        [compute_dish_key(entry.dish.id) for entry in entries],
        previous.manifest.dishes,
    )
    try:
        kept_count = len(previous.dishes.find_rows(keys)[0])
    except DamagedSnapshotError:
        previous_keys = {
            compute_dish_key(dish.id) for dish in read_dishes_if_intact(previous) or ()
        }
        kept_count = len(previous_keys.intersection(keys) if previous_keys else keys)
    if kept_count < published_count / 2:
        settings.confirm_drop(published_count - kept_count, published_count)


def _create_pointer_error() -> DamagedSnapshotError:
    return DamagedSnapshotError(
        "The catalog's pointer.json is damaged, and no copy shows which snapshot was published. "
        "Import the catalog again with `palate catalog import FILE`."
    )
