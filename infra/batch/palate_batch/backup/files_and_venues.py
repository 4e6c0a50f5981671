"""Restore files and venues."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO

from palate.common.errors import ConflictError
from palate.context import AppContext
from palate.models.venue import Venue
from palate.repositories.storage_keys import FALLBACK_CATALOG_INDEX, MENU, SOLD_OUT, VENUE
from palate.repositories.venues import FallbackCatalogIndex
from palate.storage.blobs import BlobStore
from palate.storage.faults import retry_with_backoff
from palate.storage.snapshots import SnapshotPointer, SnapshotStore
from palate.venues.menu import Menu
from palate.venues.venue_with_menu import SoldOutState
from palate_batch.backup.archive import CHUNK_BYTES, BackupArchive, parse_snapshot_path
from palate_batch.backup.table_copy import DocumentTableCopy, Partition, create_temporary_database
from palate_batch.progress import ProgressTracker
from palate_batch.publisher import SnapshotPublisher
from palate_batch.threads import map_concurrently


class FileRestorer:
    """Restores missing files and publishes snapshots. Only pointers are ever overwritten."""

    def __init__(
        self,
        archive: BackupArchive,
        files: BlobStore,
        overwrite: bool,
        excluded_store_names: set[str],
    ) -> None:
        """Plan the publications, except for the snapshot stores in `excluded_store_names`."""
        self._archive, self._blob_store = archive, files
        self._existing_files_db = create_temporary_database()
        self._existing_files_db.execute("CREATE TABLE there (name TEXT PRIMARY KEY) WITHOUT ROWID")
        self._existing_files_db.executemany(
            "INSERT INTO there VALUES (?)", ([name] for name in files.list_names(""))
        )
        # By snapshot store name: the pointer to publish, and the snapshots whose files are needed.
        self.pending_publications: dict[str, tuple[SnapshotPublisher, SnapshotPointer]] = {}
        self.unchanged_store_names: list[str] = []
        self._up_to_date_publishers: list[SnapshotPublisher] = []
        self._required_snapshot_ids: dict[str, set[str]] = {}
        for name in archive.iter_file_names():
            if (snapshot_path := parse_snapshot_path(name)) and not snapshot_path[1]:
                saved = SnapshotPointer.decode(b"".join(archive.iter_chunks(name)))
                self._schedule_publication(
                    SnapshotStore(files, snapshot_path[0]),
                    saved,
                    overwrite,
                    snapshot_path[0] in excluded_store_names,
                )

    def iter_missing_files(self) -> Iterator[str]:
        """Yield the names of the archive's files that the target needs and lacks."""
        for name in self._archive.iter_file_names():
            snapshot_path = parse_snapshot_path(name)
            exists = self._existing_files_db.execute(
                "SELECT 1 FROM there WHERE name = ?", [name]
            ).fetchone()
            if not exists and (
                snapshot_path is None
                or snapshot_path[1] in self._required_snapshot_ids.get(snapshot_path[0], ())
            ):
                yield name

    def copy_files(self, count: int, track: ProgressTracker) -> None:
        """Copy the missing files concurrently. `count` is their number, for progress reports."""
        sources = ((name, self._extract_file(name)) for name in self.iter_missing_files())
        for _ in track(map_concurrently(self._write_file, sources), count, "Files"):
            pass

    def publish_snapshots(self) -> None:
        """Publish each of `pending_publications`."""
        # An earlier restore may have been killed between a pointer and its copy.
        for publisher in self._up_to_date_publishers:
            publisher.copy_pointer()
        for store_name, (publisher, saved) in self.pending_publications.items():
            if publisher.current is None:
                publisher.publish(saved.current, saved.earlier)
            elif store_name == "crowd":  # As after training, no earlier model is kept.
                publisher.replace(saved.current)
            else:
                publisher.push_snapshot(saved.current)

    def _schedule_publication(
        self,
        snapshot_store: SnapshotStore,
        saved: SnapshotPointer,
        overwrite: bool,
        is_excluded: bool,
    ) -> None:
        publisher = SnapshotPublisher(snapshot_store)
        existing = None if publisher.pointer_error else snapshot_store.read_pointer()
        self._required_snapshot_ids[snapshot_store.name] = (
            existing.active_ids if existing else set()
        )
        if is_excluded:
            return
        if existing and existing.current == saved.current:
            self._up_to_date_publishers.append(publisher)
            return
        if existing and not overwrite:
            self.unchanged_store_names.append(snapshot_store.name)
            return
        self.pending_publications[snapshot_store.name] = publisher, saved
        self._required_snapshot_ids[snapshot_store.name] |= (
            {saved.current} if existing else saved.active_ids
        )

    def _extract_file(self, name: str) -> IO[bytes]:
        source = SpooledTemporaryFile(CHUNK_BYTES)  # noqa: SIM115
        for chunk in self._archive.iter_chunks(name):
            source.write(chunk)
        return source

    def _write_file(self, name_and_source: tuple[str, IO[bytes]]) -> None:
        name, source = name_and_source
        with source:
            size = source.tell()
            source.seek(0)
            if size > CHUNK_BYTES:
                self._blob_store.write_stream(name, source)
            else:
                retry_with_backoff(partial(self._blob_store.write, name, source.read()))


def iter_venues_to_restore(
    backup: DocumentTableCopy, target: DocumentTableCopy, overwrite: bool
) -> Iterator[Partition]:
    """Yield the documents to write for each venue, starting with the fallback catalog's venues."""
    index_document = backup.get(*FALLBACK_CATALOG_INDEX.build_key())
    fallback_pks = (
        [
            VENUE.build_pk(venue_id)
            for venue_id in FallbackCatalogIndex.parse(index_document.body).revisions
        ]
        if index_document
        else []
    )
    other_pks = (pk for pk, _ in backup.iter_partitions(VENUE.pk_prefix) if pk not in fallback_pks)
    for pk in chain(fallback_pks, other_pks):
        saved, existing = backup.get_partition(pk), target.get_partition(pk)
        parts = {
            sk: document
            for sk, document in saved.items()
            if sk not in existing or (overwrite and existing[sk].body != document.body)
        }
        if parts and VENUE.sk in saved:
            yield parts


def restore_venue(app_context: AppContext, parts: Partition) -> str | None:
    """Write and index a venue through its repository. Return the reason if it is skipped."""
    venues = app_context.venues
    venue_id = VENUE.parse_pk(next(iter(parts.values())).pk)
    try:
        if venue := parts.get(VENUE.sk):
            venues.put(venue_id, Venue.parse(venue.body).details)
    except ConflictError as error:
        return f"{venue_id}: {error}"
    if menu := parts.get(MENU.sk):
        venues.update_menu(venue_id, lambda *_: Menu.parse(menu.body))
    if sold_out := parts.get(SOLD_OUT.sk):
        venues.update_sold_out(venue_id, lambda _: SoldOutState.parse(sold_out.body))
    return None
