"""Delete the snapshots and photos that nothing uses any more."""

import re
import time
from collections.abc import Iterator
from typing import NamedTuple

from palate.catalog.photos import get_thumbnail_key
from palate.catalog.snapshot import create_catalog_store
from palate.context import AppContext
from palate.storage.blobs import BlobStore
from palate.storage.faults import DamagedSnapshotError
from palate.storage.snapshots import Snapshot
from palate_batch.publisher import ORPHAN_TIMEOUT_SECONDS, prune_snapshots
from palate_batch.repair import list_snapshot_stores

_PHOTO_PREFIX, _UNUSED_PHOTO_PREFIX = "photos/", "unused-photos/"
# Matches serialized dishes, far faster than parsing them. A false match only keeps a photo.
_PHOTO_ID = re.compile(rb'"photo":"([0-9a-f]{32})"')


class PruneResult(NamedTuple):
    """The counts of deleted snapshots, and of quarantined, restored and deleted photos."""

    snapshots: int
    photos_set_aside: int
    photos_put_back: int
    photos_deleted: int


def prune_storage(app_context: AppContext) -> PruneResult:
    """Delete unused snapshots and photos.

    An import may see that a photo exists and refer to it only later. So an unused photo is first
    quarantined under a prefix that imports do not read, and deleted a day later. References are
    checked again after the move, and each import ends with a prune, so whichever runs last restores
    the photo.
    """
    files, cutoff_time = app_context.files, time.time() - ORPHAN_TIMEOUT_SECONDS
    snapshots = sum(map(prune_snapshots, list_snapshot_stores(files)))
    snapshot_store = create_catalog_store(files)
    if snapshot_store.read_pointer() is None and snapshot_store.list_snapshot_times():
        return PruneResult(snapshots, 0, 0, 0)  # Without a pointer, any photo may be in use.
    old_photos = {
        _parse_photo_id(name)
        for name, modified_at in files.list_modified_times(_PHOTO_PREFIX)
        if modified_at < cutoff_time
    }
    unused = _find_unused_photos(app_context, old_photos)
    for photo in unused:
        _move_blob(files, get_thumbnail_key(photo), _get_unused_photo_path(photo))
    quarantine_times = {
        _parse_photo_id(name): modified_at
        for name, modified_at in files.list_modified_times(_UNUSED_PHOTO_PREFIX)
    }
    still_unused = _find_unused_photos(app_context, set(quarantine_times))
    referenced = quarantine_times.keys() - still_unused
    for photo in referenced:
        _move_blob(files, _get_unused_photo_path(photo), get_thumbnail_key(photo))
    expired = [photo for photo in still_unused if quarantine_times[photo] < cutoff_time]
    for photo in expired:
        files.delete(_get_unused_photo_path(photo))
    return PruneResult(snapshots, len(unused - referenced), len(referenced), len(expired))


def _find_unused_photos(app_context: AppContext, photos: set[str]) -> set[str]:
    unused, serialized_dishes = set(photos), _iter_serialized_dishes(app_context)
    try:
        while unused and (dishes := next(serialized_dishes, None)) is not None:
            unused -= {match[1].decode() for match in _PHOTO_ID.finditer(dishes)}
    except DamagedSnapshotError:
        return set()  # A damaged catalog may use any of them.
    return unused


def _iter_serialized_dishes(app_context: AppContext) -> Iterator[memoryview]:
    """Yield the `dishes` column of each retained catalog and of each menu."""
    snapshot_store = create_catalog_store(app_context.files)
    if pointer := snapshot_store.read_pointer():
        for snapshot_id in (
            pointer.current,
            *pointer.get_retained_ids(time.time()) - {pointer.current},
        ):
            yield Snapshot(snapshot_store, snapshot_id).read_column("dishes").data
            if snapshot_id != pointer.current:
                snapshot_store.blob_store.release(snapshot_store.get_prefix(snapshot_id))
    for entry in app_context.venues.list_entries():
        if menu := app_context.venues.load_stored_menu(entry.id):
            yield menu.own.unpack()["dishes"].data


def _move_blob(files: BlobStore, source: str, target: str) -> None:
    if (content := files.read(source)) is not None:
        files.write(target, content)
        files.delete(source)


def _parse_photo_id(name: str) -> str:
    return name.rpartition("/")[2].removesuffix(".webp")


def _get_unused_photo_path(photo_id: str) -> str:
    return f"{_UNUSED_PHOTO_PREFIX}{photo_id}.webp"
