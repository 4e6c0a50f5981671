"""Change which snapshot is published, and delete unreferenced snapshots."""

import time
from contextlib import suppress

from palate.common.errors import ConflictError, NotFoundError
from palate.storage.checksums import add_checksum
from palate.storage.faults import DamagedSnapshotError, TransientStorageError
from palate.storage.snapshots import Snapshot, SnapshotPointer, SnapshotStore

MAX_EARLIER_SNAPSHOTS = 3
# Longer than any job takes from writing a file to publishing it.
ORPHAN_TIMEOUT_SECONDS = 24 * 3600
_CONFLICT_MESSAGE = "Another job published first, so this one changed nothing. Run it again."


class SnapshotPublisher:
    """One change of a snapshot pointer, which fails if another job has published meanwhile."""

    def __init__(self, snapshot_store: SnapshotStore) -> None:
        self._snapshot_store = snapshot_store
        self._pointer_content = snapshot_store.blob_store.read(snapshot_store.pointer_file)
        self._pointer: SnapshotPointer | None = None
        # If it is set, `current` is unknown, and a publication replaces the damaged pointer.
        self.pointer_error: DamagedSnapshotError | None = None
        try:
            self._pointer = snapshot_store.decode_pointer(self._pointer_content)
            if self._pointer is None:
                snapshot_store.read_verified_pointer()
        except DamagedSnapshotError as error:
            self.pointer_error = error
        self.current = Snapshot(snapshot_store, self._pointer.current) if self._pointer else None
        self.earlier_ids = self._pointer.earlier if self._pointer else ()

    def require_current(self) -> Snapshot:
        """Return the published snapshot, or raise if there is none or the pointer is damaged."""
        if self.pointer_error:
            raise self.pointer_error
        if self.current is None:
            raise NotFoundError(
                f"No {self._snapshot_store.name} is published here. Check --data or --stack."
            )
        return self.current

    def require_previous(self) -> Snapshot:
        """Return the snapshot that a rollback would publish, or raise `NotFoundError`."""
        self.require_current()
        if not self.earlier_ids:
            raise NotFoundError(f"There is no earlier {self._snapshot_store.name} to go back to.")
        return Snapshot(self._snapshot_store, self.earlier_ids[0])

    def push_snapshot(self, snapshot_id: str) -> None:
        """Publish, and keep the current snapshot for a rollback."""
        history = (self.current.id, *self.earlier_ids) if self.current else ()
        self.publish(
            snapshot_id, tuple(stored_id for stored_id in history if stored_id != snapshot_id)
        )

    def replace(self, snapshot_id: str) -> None:
        """Publish in place of the current snapshot."""
        self.publish(snapshot_id, self.earlier_ids)

    def pop_snapshot(self, snapshot_id: str) -> None:
        """Publish the previous snapshot, or a rebuild of it."""
        self.publish(snapshot_id, self.earlier_ids[1:])

    def publish(self, snapshot_id: str, earlier: tuple[str, ...]) -> None:
        """Swap the pointer to `snapshot_id`, and delete the snapshots that it does not retain.

        `earlier` lists the rollback targets, newest first. Raises `ConflictError` if another job
        has published since this publisher was created.
        """
        now, old_pointer, snapshot_store = int(time.time()), self._pointer, self._snapshot_store
        earlier = earlier[:MAX_EARLIER_SNAPSHOTS]
        retired_ids = (old_pointer.get_retained_ids(now) if old_pointer else set()) - {
            snapshot_id,
            *earlier,
        }
        retired = (
            {
                stored_id: old_pointer.retired.get(stored_id, now)
                for stored_id in sorted(retired_ids)
            }
            if old_pointer
            else {}
        )
        pointer = SnapshotPointer(current=snapshot_id, earlier=earlier, retired=retired)
        # Listed before the swap, so the job that wrote any of these was killed or will get a
        # conflict.
        unused_ids = snapshot_store.list_snapshot_times().keys() - pointer.get_retained_ids(now)
        try:
            snapshot_store.blob_store.compare_and_swap(
                snapshot_store.pointer_file, self._pointer_content, add_checksum(pointer)
            )
        except ConflictError:
            self._handle_conflict(snapshot_id)
            return
        # The snapshot is published, and the next job deletes what is left.
        with suppress(TransientStorageError):
            self.copy_pointer()
            for stored_id in unused_ids:
                snapshot_store.delete(stored_id)

    def delete_pointer(self) -> None:
        """Serve no snapshot. The next publication deletes those that are stored."""
        files, pointer_file = self._snapshot_store.blob_store, self._snapshot_store.pointer_file
        if files.read(pointer_file) != self._pointer_content:
            raise ConflictError(_CONFLICT_MESSAGE)
        files.delete(self._snapshot_store.pointer_copy_file)
        files.delete(pointer_file)

    def copy_pointer(self) -> None:
        """Copy the pointer until it is unchanged, so that of two jobs the later copy stays."""
        snapshot_store, copied = self._snapshot_store, None
        while (
            content := snapshot_store.blob_store.read(snapshot_store.pointer_file)
        ) and content != copied:
            snapshot_store.blob_store.write(snapshot_store.pointer_copy_file, content)
            copied = content

    def _handle_conflict(self, snapshot_id: str) -> None:
        latest_pointer = self._snapshot_store.read_pointer()
        is_referenced = (
            latest_pointer is not None
            and snapshot_id in latest_pointer.get_retained_ids(time.time())
        )
        is_new = self._pointer is None or snapshot_id not in self._pointer.active_ids
        if is_new and is_referenced:
            return  # The swap succeeded, its response was lost, and another job has followed.
        if is_new:
            self._snapshot_store.delete(snapshot_id)
        raise ConflictError(_CONFLICT_MESSAGE) from None


def prune_snapshots(snapshot_store: SnapshotStore) -> int:
    """Delete unreferenced snapshots too old to belong to a running job; return their count."""
    stored, pointer, now = (
        snapshot_store.list_snapshot_times(),
        snapshot_store.read_pointer(),
        time.time(),
    )
    if pointer is None:
        return 0  # If the pointer was lost, these may be the only copies.
    unused_ids = [
        stored_id
        for stored_id, written_time in stored.items()
        if stored_id not in pointer.get_retained_ids(now)
        and now - written_time > ORPHAN_TIMEOUT_SECONDS
    ]
    for stored_id in unused_ids:
        snapshot_store.delete(stored_id)
    return len(unused_ids)
