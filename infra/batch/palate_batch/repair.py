"""Repairs that apply to any kind of snapshot."""

from contextlib import suppress

from palate.catalog.snapshot import create_catalog_store
from palate.collaborative.model import create_collaborative_store
from palate.image_model.model import create_image_model_store
from palate.storage.blobs import BlobStore
from palate.storage.checksums import (
    IntegrityError,
    add_checksum,
    strip_checksum,
    translate_parse_errors,
)
from palate.storage.faults import DamagedSnapshotError
from palate.storage.manifest import MANIFEST_FILE, RECOVERY_FILE, RecoveryRecord
from palate.storage.snapshots import Snapshot, SnapshotPointer, SnapshotStore, parse_snapshot_time
from palate_batch.publisher import SnapshotPublisher


def list_snapshot_stores(files: BlobStore) -> list[SnapshotStore]:
    """Return the snapshot stores of the catalog, the crowd model and the photo model."""
    return [
        create_catalog_store(files),
        create_collaborative_store(files),
        create_image_model_store(files),
    ]


def is_intact(snapshot: Snapshot) -> bool:
    """Return whether `snapshot` passes verification."""
    try:
        snapshot.verify()
    except DamagedSnapshotError:
        return False
    return True


def repair_metadata(snapshot_store: SnapshotStore) -> bool:
    """Restore the pointer and the published snapshot's text files. Return whether any was."""
    try:
        pointer, is_pointer_restored = snapshot_store.read_verified_pointer(), False
    except DamagedSnapshotError:
        pointer, is_pointer_restored = _restore_pointer(snapshot_store), True
    if pointer is None:
        return False
    return restore_text_files(snapshot_store, pointer.current) or is_pointer_restored


def restore_text_files(snapshot_store: SnapshotStore, snapshot_id: str) -> bool:
    """Rewrite a damaged manifest or text file from the recovery record, or the record from them."""
    prefix = snapshot_store.get_prefix(snapshot_id)
    try:
        record = _derive_record(Snapshot(snapshot_store, snapshot_id))
    except DamagedSnapshotError:
        record = _decode_record(snapshot_store.blob_store.read(prefix + RECOVERY_FILE))
    is_restored = False
    for name, content in record.render_files().items() if record else ():
        if snapshot_store.blob_store.read(prefix + name) != content:
            snapshot_store.blob_store.write(prefix + name, content)
            is_restored = True
    return is_restored


def repair_models(files: BlobStore) -> list[str]:
    """Repair or unpublish a damaged crowd or photo model, and describe what was done."""
    commands = {
        create_collaborative_store(files): "`palate train`",
        create_image_model_store(
            files
        ): "`palate photo-model install` or `palate photo-model train`",
    }
    messages = (
        _repair_model(snapshot_store, command) for snapshot_store, command in commands.items()
    )
    return [message for message in messages if message]


def _repair_model(snapshot_store: SnapshotStore, command: str) -> str | None:
    """A model's columns cannot be recomputed without training, so a damaged one is replaced."""
    is_restored, publisher = repair_metadata(snapshot_store), SnapshotPublisher(snapshot_store)
    if not publisher.pointer_error and (not publisher.current or is_intact(publisher.current)):
        return f"Repaired the damaged {snapshot_store.name} data." if is_restored else None
    intact_ids = [
        snapshot_id
        for snapshot_id in publisher.earlier_ids
        if is_intact(Snapshot(snapshot_store, snapshot_id))
    ]
    if intact_ids:
        publisher.publish(intact_ids[0], tuple(intact_ids[1:]))
        outcome = f"the earlier snapshot {intact_ids[0]} is published instead"
    else:
        publisher.delete_pointer()
        outcome = "it is no longer served"
    return f"The {snapshot_store.name} data was damaged, so {outcome}. Run {command} to replace it."


def _restore_pointer(snapshot_store: SnapshotStore) -> SnapshotPointer | None:
    """Return None if the stored files do not show for certain which snapshot was published."""
    damaged_content, pointer = snapshot_store.blob_store.read(snapshot_store.pointer_file), None
    with suppress(DamagedSnapshotError):
        if pointer := snapshot_store.decode_pointer(damaged_content):
            return pointer  # Another job has repaired it.
    with suppress(DamagedSnapshotError):
        pointer = snapshot_store.decode_pointer(
            snapshot_store.blob_store.read(snapshot_store.pointer_copy_file)
        )
    complete_ids = {
        snapshot_id
        for snapshot_id in snapshot_store.list_snapshot_times()
        if snapshot_store.blob_store.read(snapshot_store.get_prefix(snapshot_id) + MANIFEST_FILE)
    }
    if pointer:
        # A job that was killed between its swap and its copy leaves a newer snapshot unnamed.
        unnamed_ids = complete_ids - pointer.active_ids - pointer.retired.keys()
        if any(
            parse_snapshot_time(snapshot_id) >= parse_snapshot_time(pointer.current)
            for snapshot_id in unnamed_ids
        ):
            return None
    elif len(complete_ids) == 1:
        pointer = SnapshotPointer(current=complete_ids.pop())
    else:
        return None
    snapshot_store.blob_store.compare_and_swap(
        snapshot_store.pointer_file, damaged_content, add_checksum(pointer)
    )
    return pointer


def _derive_record(snapshot: Snapshot) -> RecoveryRecord | None:
    checksums = snapshot.manifest.files
    if checksums is None:
        return None
    columns = {name: checksum for name, checksum in checksums.items() if name.endswith(".npy")}
    text_names = (name for name in checksums if name not in columns and name != RECOVERY_FILE)
    texts = {name: snapshot.read_text(name) for name in text_names}
    return RecoveryRecord(metadata=snapshot.manifest.metadata, columns=columns, texts=texts)


def _decode_record(content: bytes | None) -> RecoveryRecord | None:
    with suppress(IntegrityError), translate_parse_errors():
        if document := content and strip_checksum(content):
            return RecoveryRecord.parse(document)
    return None
