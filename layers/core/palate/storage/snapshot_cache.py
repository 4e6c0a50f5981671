"""The cache that keeps a published snapshot open between requests."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import inf
from typing import Generic, TypeVar

from palate.storage.snapshots import Snapshot, SnapshotStore

T = TypeVar("T")


class SnapshotCache(Generic[T]):
    """Keeps the published snapshot open between requests, and polls for a newer one."""

    def __init__(
        self,
        snapshot_store: SnapshotStore,
        opener: Callable[[Snapshot], T],
        recheck_seconds: float,
        is_required: bool,
    ) -> None:
        """Create a cache that reads the pointer at most once every `recheck_seconds`.

        With `is_required`, it reads the pointer on every request until a snapshot is published, and
        treats a deleted pointer as damage.
        """
        self.snapshot_store = snapshot_store
        self._is_required = is_required
        self._opener = opener
        self._recheck_seconds = recheck_seconds
        self._checked_at = self._verified_at = -inf
        self._snapshot: Snapshot | None = None
        self._opened: T | None = None
        self._verified_snapshot: Snapshot | None = None
        self._is_locked = self._is_resolved = False

    @contextmanager
    def lock_snapshot(self) -> Iterator[None]:
        """Make `get` repeat its first result, since row indices are valid in one snapshot only."""
        self._is_locked = True
        try:
            yield
        finally:
            self._is_locked = self._is_resolved = False

    def get(self) -> T | None:
        """Return the opened published snapshot, or None if there is none."""
        if self._is_resolved:
            return self._opened
        # Wall-clock time, because it advances while Lambda has the process frozen.
        now = time.time()
        is_due = self._is_due(self._checked_at, now)
        if is_due or (self._is_required and self._snapshot is None):
            read_pointer = (
                self.snapshot_store.read_verified_pointer
                if self._is_required
                else self.snapshot_store.read_pointer
            )
            pointer = read_pointer()
            self._select_snapshot(pointer.current if pointer else None)
            self._checked_at = now
        if self._snapshot:
            if self._snapshot.is_modified():
                self._snapshot, self._opened = (
                    Snapshot(self.snapshot_store, self._snapshot.id),
                    None,
                )
            if is_due:
                self._snapshot.clear_errors()
            if self._opened is None:
                self._opened = self._opener(self._snapshot)
        self._is_resolved = self._is_locked
        return self._opened

    def verify(self) -> None:
        """Raise `DamagedSnapshotError` unless the pointer and all published files are intact."""
        now = time.time()
        if not self._is_due(self._verified_at, now):
            return
        if pointer := self.snapshot_store.read_verified_pointer():
            if not self._verified_snapshot or self._verified_snapshot.id != pointer.current:
                self._verified_snapshot = Snapshot(self.snapshot_store, pointer.current)
            self._verified_snapshot.clear_errors()
            self._verified_snapshot.verify()
        self._verified_at = now

    def expire(self) -> None:
        """Make the next call read the pointer, as after this process has published a snapshot."""
        self._checked_at = self._verified_at = -inf

    def _is_due(self, last_time: float, now: float) -> bool:
        return not 0 <= now - last_time < self._recheck_seconds

    def _select_snapshot(self, snapshot_id: str | None) -> None:
        if self._snapshot and self._snapshot.id != snapshot_id:
            self.snapshot_store.blob_store.release(
                self.snapshot_store.get_prefix(self._snapshot.id)
            )
            self._snapshot = self._opened = None
        if snapshot_id and not self._snapshot:
            self._snapshot = Snapshot(self.snapshot_store, snapshot_id)
