"""Documents in a SQLite file."""

import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from palate.storage.documents import (
    Deletion,
    Document,
    DocumentChange,
    DocumentCopy,
    VersionConflictError,
    to_stored_document,
)
from palate.storage.faults import (
    report_permanent_error,
    report_transient_error,
    translate_disk_errors,
)

# With FULL, each commit is synced before it is acknowledged. macOS needs `fullfsync` for that.
_SETUP_SQL = """
PRAGMA journal_mode = WAL;
PRAGMA synchronous = FULL;
PRAGMA fullfsync = ON;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS documents (
    pk TEXT, sk TEXT, body TEXT NOT NULL, version INTEGER NOT NULL, expires INTEGER,
    PRIMARY KEY (pk, sk)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS expiring ON documents (expires) WHERE expires IS NOT NULL;
"""
_SELECT_UNEXPIRED_SQL = (
    "SELECT pk, sk, body, version, expires FROM documents WHERE coalesce(expires > ?, 1)"
)
LOCK_TIMEOUT_SECONDS = 5.0
# After one write has timed out, the requests queued behind it must not each wait as long.
_SHORT_LOCK_TIMEOUT_SECONDS = 0.1
_SCAN_PAGE_SIZE = 1000
_TRANSIENT_ERROR_CODES = (
    sqlite3.SQLITE_BUSY,
    sqlite3.SQLITE_LOCKED,
    sqlite3.SQLITE_PROTOCOL,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_NOMEM,
)
_PERMANENT_ERROR_CODES = (
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_PERM,
    sqlite3.SQLITE_READONLY,
)


@contextmanager
def translate_sqlite_errors(file: object) -> Iterator[None]:
    """Translate SQLite's errors into storage errors. `file` describes the database in the log."""
    try:
        with translate_disk_errors():
            yield
    except sqlite3.DatabaseError as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code in _TRANSIENT_ERROR_CODES:
            raise report_transient_error("SQLite", str(error)) from error
        if code in _PERMANENT_ERROR_CODES:
            raise report_permanent_error("SQLite", str(error), f"The file is {file}.") from error
        raise


class SqliteDocumentStore:
    """A `DocumentStore` for one thread at a time. Any number of processes may share the file."""

    def __init__(self, path: Path, clock: Callable[[], float] = time.time) -> None:
        self._path, self._clock, self._busy_timeout_seconds = path, clock, LOCK_TIMEOUT_SECONDS
        with translate_sqlite_errors(path):
            # It holds health data. SQLite gives its journal files the same mode. Closing a file
            # drops all of the process's locks on it, so one that exists is left to SQLite.
            with suppress(FileExistsError):
                path.touch(mode=0o600, exist_ok=False)
            self._db = sqlite3.connect(
                path, timeout=LOCK_TIMEOUT_SECONDS, isolation_level=None, check_same_thread=False
            )
            self._db.executescript(_SETUP_SQL)

    def get(self, pk: str, sk: str) -> Document | None:
        """Return the document, or None if it does not exist."""
        return next(iter(self._select("AND pk = ? AND sk = ?", pk, sk)), None)

    def get_many(self, keys: Sequence[tuple[str, str]]) -> list[Document]:
        """Return the existing documents among `keys`."""
        with self._open_transaction("BEGIN"):  # For a consistent read.
            return [document for key in keys if (document := self.get(*key))]

    def query(self, pk: str, prefix: str = "") -> list[Document]:
        """Return the documents of partition `pk` whose `sk` starts with `prefix`, in order."""
        upper_bound = prefix + "\U0010ffff"
        return self._select(
            "AND pk = ? AND sk BETWEEN ? AND ? ORDER BY sk", pk, prefix, upper_bound
        )

    def commit(self, *changes: DocumentChange) -> None:
        """Apply `changes` atomically, and truncate the write-ahead log after a deletion."""
        if not changes:
            return
        with self._open_transaction("BEGIN IMMEDIATE"):
            for change in changes:
                self._apply_change(change)
        self._set_busy_timeout(LOCK_TIMEOUT_SECONDS)
        if any(isinstance(change, Deletion) for change in changes):
            self.truncate_wal()

    def delete_expired(self) -> None:
        """Delete expired documents, as DynamoDB's time to live does."""
        expired, now = "FROM documents WHERE expires <= ?", (self._clock(),)
        with translate_sqlite_errors(self._path):
            if self._db.execute(f"SELECT 1 {expired} LIMIT 1", now).fetchall():
                self._db.execute(f"DELETE {expired}", now)
                self.truncate_wal()

    def truncate_wal(self) -> None:
        """Truncate the write-ahead log, which still holds copies of deleted documents.

        Writers are blocked while this waits for a reader, so it times out within a second. The
        server retries periodically.
        """
        timeout_seconds = self._busy_timeout_seconds
        self._set_busy_timeout(min(timeout_seconds, 1))
        with suppress(sqlite3.OperationalError):  # The deletion is already committed.
            self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        self._set_busy_timeout(timeout_seconds)

    def scan(self) -> Iterator[Document]:
        """Yield every document. Each transaction is short, since it blocks `truncate_wal`."""
        last_pk = ""
        while True:
            with self._open_transaction("BEGIN"):
                page = self._select(f"AND pk > ? ORDER BY pk, sk LIMIT {_SCAN_PAGE_SIZE}", last_pk)
                if not page:
                    return
                last_pk = page[-1].pk
                page += self._select("AND pk = ? AND sk > ? ORDER BY sk", last_pk, page[-1].sk)
            yield from page

    @contextmanager
    def _open_transaction(self, begin: str) -> Iterator[None]:
        with translate_sqlite_errors(self._path), self._db:
            try:
                self._db.execute(begin)
            except sqlite3.OperationalError:
                self._set_busy_timeout(_SHORT_LOCK_TIMEOUT_SECONDS)
                raise
            yield

    def _set_busy_timeout(self, seconds: float) -> None:
        if seconds != self._busy_timeout_seconds:
            self._db.execute(f"PRAGMA busy_timeout = {seconds * 1000:.0f}")
            self._busy_timeout_seconds = seconds

    def _apply_change(self, change: DocumentChange) -> None:
        key = change.document[:2] if isinstance(change, DocumentCopy) else change[:2]
        if change.version is not None:
            stored = self.get(*key)
            if (stored.version if stored else 0) != change.version:
                raise VersionConflictError
        if isinstance(change, Deletion):
            self._db.execute("DELETE FROM documents WHERE pk = ? AND sk = ?", key)
        else:
            self._db.execute(
                "INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)",
                to_stored_document(change),
            )

    def _select(self, condition: str, *values: str) -> list[Document]:
        with translate_sqlite_errors(self._path):
            rows = self._db.execute(
                f"{_SELECT_UNEXPIRED_SQL} {condition}", (self._clock(), *values)
            )
            return list(map(Document._make, rows))
