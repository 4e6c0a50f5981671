"""Back up an installation while it continues to serve requests."""

import time
from collections.abc import Iterator
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from palate.common.errors import ConflictError, InvalidInputError, NotFoundError, UnavailableError
from palate.repositories.storage_keys import ACCOUNT_SK, DINER_PREFIX, VENUE
from palate.storage.blobs import BlobStore
from palate.storage.checksums import add_checksum
from palate.storage.documents import Document, DocumentStore
from palate.storage.faults import DamagedSnapshotError, retry_with_backoff
from palate.storage.snapshots import Snapshot, SnapshotPointer, SnapshotStore
from palate.storage.sqlite import SqliteDocumentStore, translate_sqlite_errors
from palate_batch.backup.archive import (
    CHUNK_BYTES,
    BackupArchive,
    BackupMetadata,
    is_safe_relative_path,
    parse_snapshot_path,
)
from palate_batch.backup.table_copy import create_temporary_database
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.repair import is_intact, list_snapshot_stores
from palate_batch.threads import map_concurrently

_MAX_READ_ATTEMPTS = 100


class BackupResult(NamedTuple):
    """The counts and the size of a backup."""

    diners: int
    documents: int
    files: int
    bytes: int
    # Earlier snapshots that were left out.
    damaged_snapshots: list[str]


def create_backup(
    documents: DocumentStore,
    files: BlobStore | None,
    path: Path,
    metadata: BackupMetadata,
    track: ProgressTracker = ignore_progress,
) -> BackupResult:
    """Write a backup to `path`. If `files` is None, it has only the documents."""
    with translate_sqlite_errors(path), BackupArchive.create(path, metadata) as archive:
        archive.document_table.add(track(_scan_consistent_documents(documents), None, "Documents"))
        # After the documents, so that each menu's photos are there.
        pointers, damaged_snapshots = _verify_snapshot_stores(files) if files else ({}, [])
        file_count = _add_files(archive, files, pointers, track) if files else 0
        diner_count = document_count = 0
        for document in archive.document_table.iter_documents():
            document_count += 1
            diner_count += document.pk.startswith(DINER_PREFIX) and document.sk == ACCOUNT_SK
        if not document_count and not file_count:
            raise InvalidInputError("There is nothing here to back up. Check --data or --stack.")
    return BackupResult(
        diner_count, document_count, file_count, path.stat().st_size, damaged_snapshots
    )


def _scan_consistent_documents(documents: DocumentStore) -> Iterator[Document]:
    """Yield every document, with each diner's and venue's partition in a consistent state.

    A DynamoDB scan may show half of a transaction, even within one page. Two equal reads cannot.
    """
    if isinstance(documents, SqliteDocumentStore):
        yield from documents.scan()
        return
    fingerprint_db = create_temporary_database()
    fingerprint_db.execute("CREATE TABLE seen (fingerprint INTEGER PRIMARY KEY)")
    fingerprints = ([hash(partition)] for partition in _scan_partitions(documents))
    fingerprint_db.executemany("INSERT OR IGNORE INTO seen VALUES (?)", fingerprints)
    for partition in _scan_partitions(documents):
        cursor = fingerprint_db.execute(
            "SELECT 1 FROM seen WHERE fingerprint = ?", [hash(partition)]
        )
        if cursor.fetchone() or not partition[0].pk.startswith((DINER_PREFIX, VENUE.pk_prefix)):
            yield from partition
        else:
            yield from _read_until_stable(documents, partition)


def _scan_partitions(documents: DocumentStore) -> Iterator[tuple[Document, ...]]:
    return (tuple(group) for _, group in groupby(documents.scan(), lambda document: document.pk))


def _read_until_stable(
    documents: DocumentStore, partition: tuple[Document, ...]
) -> tuple[Document, ...]:
    read_partition = partial(documents.query, partition[0].pk)
    for _ in range(_MAX_READ_ATTEMPTS):
        previous, partition = partition, tuple(retry_with_backoff(read_partition))
        if partition == previous:
            return partition
    raise UnavailableError("A diner or venue changes too fast to be read whole. Run it again.")


def _add_files(
    archive: BackupArchive,
    files: BlobStore,
    pointers: dict[SnapshotStore, SnapshotPointer],
    track: ProgressTracker,
) -> int:
    def fetch_file(name: str) -> tuple[str, Path | None]:
        try:
            return name, retry_with_backoff(partial(files.get_local_path, name))
        except NotFoundError:
            return name, None  # Pruned meanwhile.

    count = 0
    for name, path in track(
        map_concurrently(fetch_file, _list_files(files, pointers)), None, "Files"
    ):
        if path and _add_file(archive, name, path):
            count += 1
        files.release(name)
    for snapshot_store, pointer in pointers.items():
        _add_pointer(archive, snapshot_store, pointer)
    return count + len(pointers)


def _verify_snapshot_stores(
    files: BlobStore,
) -> tuple[dict[SnapshotStore, SnapshotPointer], list[str]]:
    """Return each pointer without its damaged earlier snapshots, and the names of those."""
    pointers, damaged_snapshots = {}, []
    for snapshot_store in list_snapshot_stores(files):
        try:
            if (pointer := retry_with_backoff(snapshot_store.read_verified_pointer)) is None:
                continue
            retry_with_backoff(Snapshot(snapshot_store, pointer.current).verify)
        except DamagedSnapshotError as error:
            raise DamagedSnapshotError(f"No backup was written. {error}") from None
        intact_ids = []
        for snapshot_id in pointer.earlier:
            if retry_with_backoff(partial(is_intact, Snapshot(snapshot_store, snapshot_id))):
                intact_ids.append(snapshot_id)
            else:
                damaged_snapshots.append(snapshot_store.get_prefix(snapshot_id))
        pointers[snapshot_store] = SnapshotPointer(
            current=pointer.current, earlier=tuple(intact_ids)
        )
    return pointers, damaged_snapshots


def _list_files(files: BlobStore, pointers: dict[SnapshotStore, SnapshotPointer]) -> Iterator[str]:
    """Yield the files outside snapshot stores, and those of the snapshots that `pointers` use."""
    for name in files.list_names(""):
        if name.endswith("/"):  # The S3 console's marker for a directory.
            continue
        if not is_safe_relative_path(name):
            raise InvalidInputError(
                f"The file {name!r} is not Palate's, and could not be restored."
            )
        if parse_snapshot_path(name) is None:
            yield name
    for snapshot_store, pointer in pointers.items():
        for snapshot_id in sorted(pointer.active_ids):
            yield from files.list_names(snapshot_store.get_prefix(snapshot_id))


def _add_file(archive: BackupArchive, name: str, path: Path) -> bool:
    try:
        file = path.open("rb")
    except FileNotFoundError:
        return False
    with file:
        archive.add_file(name, iter(partial(file.read, CHUNK_BYTES), b""))
    return True


def _add_pointer(
    archive: BackupArchive, snapshot_store: SnapshotStore, pointer: SnapshotPointer
) -> None:
    """Add `pointer` with only the snapshots that are still retained, and so were not pruned."""
    live_pointer = snapshot_store.read_pointer()
    retained_ids = live_pointer.get_retained_ids(time.time()) if live_pointer else set()
    if pointer.current not in retained_ids:
        raise ConflictError(
            f"The {snapshot_store.name} was replaced during the backup. Run it again."
        )
    earlier = tuple(snapshot_id for snapshot_id in pointer.earlier if snapshot_id in retained_ids)
    content = add_checksum(SnapshotPointer(current=pointer.current, earlier=earlier))
    archive.add_file(snapshot_store.pointer_file, [content])
