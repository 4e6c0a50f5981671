"""The backup file: a SQLite database of documents and files, with a checksum over all of it."""

import hashlib
import os
import re
import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from glob import escape
from importlib.metadata import version
from pathlib import Path
from typing import Self

from pydantic import Field

from palate.common.base_models import StoredModel
from palate.common.errors import InvalidInputError
from palate.storage.filesystem import sync_directory
from palate_batch.backup.table_copy import SCHEMA, DocumentTableCopy

_APPLICATION_ID = int.from_bytes(b"PLTB")
_FORMAT_VERSION = 1
_SETUP_SQL = f"""
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {_FORMAT_VERSION};
PRAGMA journal_mode = OFF;
{SCHEMA};
CREATE TABLE files (name TEXT, piece INTEGER, content BLOB NOT NULL, PRIMARY KEY (name, piece));
CREATE TABLE about (body TEXT NOT NULL, checksum TEXT NOT NULL);
"""
CHUNK_BYTES = 1 << 20


class BackupMetadata(StoredModel):
    """The time, release and origin of a backup."""

    # When the backup began.
    made: float
    # The version of Palate. A later one may have stored data that this one cannot read.
    release: str = Field(default_factory=lambda: version("palate"))
    # The source installation. Neither is set for a backup of a table alone.
    folder: str | None = None
    stack: str | None = None


class BackupArchive:
    """An open backup file."""

    def __init__(self, db: sqlite3.Connection, metadata: BackupMetadata) -> None:
        self._db = db
        self.metadata, self.document_table = metadata, DocumentTableCopy(db)

    @classmethod
    @contextmanager
    def create(cls, path: Path, metadata: BackupMetadata) -> Iterator[Self]:
        """Yield a new archive, which is renamed to `path` only once it is complete and synced."""
        for stale_path in path.parent.glob(f"{escape(path.name)}.{'[0-9a-f]' * 8}.part"):
            stale_path.unlink(missing_ok=True)
        temp_path = path.with_name(f"{path.name}.{secrets.token_hex(4)}.part")
        temp_path.touch(mode=0o600, exist_ok=False)
        try:
            with closing(sqlite3.connect(temp_path)) as db:
                db.executescript(_SETUP_SQL)
                archive = cls(db, metadata)
                yield archive
                body = metadata.model_dump_json()
                db.execute(
                    "INSERT INTO about VALUES (?, ?)", (body, archive._compute_checksum(body))
                )
                db.commit()
            with temp_path.open("r+b") as file:
                os.fsync(file.fileno())
            temp_path.replace(path)
            sync_directory(path.parent)
        finally:
            temp_path.unlink(missing_ok=True)

    @classmethod
    def open_verified(cls, path: Path) -> Self:
        """Open and verify the file. Raises `InvalidInputError` if it is damaged or too new."""
        if not path.is_file():
            raise InvalidInputError(f"There is no file {path}.")
        with path.open("rb") as file:
            header = file.read(72)
        if int.from_bytes(header[68:]) != _APPLICATION_ID:
            raise InvalidInputError(f"{path} is not a file that `palate backup` wrote.")
        if (format_version := int.from_bytes(header[60:64])) > _FORMAT_VERSION:
            raise InvalidInputError(
                f"{path} has format {format_version}, from a newer release of Palate. "
                "Upgrade to read it."
            )
        damage_error = InvalidInputError(f"{path} is damaged or cut short. Nothing was changed.")
        try:
            db = sqlite3.connect(f"{path.resolve().as_uri()}?immutable=1", uri=True)
            if db.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
                raise damage_error
            ((body, checksum),) = db.execute("SELECT body, checksum FROM about")
            archive = cls(db, BackupMetadata(made=0))
            if archive._compute_checksum(body) != checksum:
                raise damage_error
        except (sqlite3.DatabaseError, ValueError, TypeError):
            raise damage_error from None
        if not all(map(is_safe_relative_path, archive.iter_file_names())):
            raise InvalidInputError(f"{path} names a file outside the installation.")
        archive.metadata = BackupMetadata.parse(body)
        if _parse_version(release := archive.metadata.release) > _parse_version(version("palate")):
            raise InvalidInputError(f"{path} is from Palate {release}. Upgrade to read it.")
        return archive

    def add_file(self, name: str, chunks: Iterable[bytes]) -> None:
        """Add a file. One without `chunks` is stored as a single empty chunk."""
        self._db.execute("INSERT INTO files VALUES (?, 0, x'')", (name,))
        rows = ((name, index, chunk) for index, chunk in enumerate(chunks))
        self._db.executemany("INSERT OR REPLACE INTO files VALUES (?, ?, ?)", rows)

    def iter_file_names(self) -> Iterator[str]:
        """Yield the name of every file, in order."""
        rows = self._db.execute("SELECT name FROM files WHERE piece = 0 ORDER BY name")
        return (name for (name,) in rows)

    def iter_chunks(self, name: str) -> Iterator[bytes]:
        """Yield the content of a file in chunks, or nothing if the archive lacks it."""
        rows = self._db.execute("SELECT content FROM files WHERE name = ? ORDER BY piece", (name,))
        return (content for (content,) in rows)

    def _compute_checksum(self, metadata: str) -> str:
        digest = hashlib.sha256(metadata.encode())
        for document in self.document_table.iter_documents():
            digest.update("\0".join(("", *map(str, document))).encode())
        for name in self.iter_file_names():
            digest.update(f"\0{name}\0".encode())
            for chunk in self.iter_chunks(name):
                digest.update(chunk)
        return digest.hexdigest()


def is_safe_relative_path(name: str) -> bool:
    """Return whether `name` stays inside a directory, even with Windows drives and backslashes."""
    parts = name.split("/")
    return not ({"\\", "\0"} & set(name) or ":" in parts[0] or {"", ".", ".."} & set(parts))


def parse_snapshot_path(name: str) -> tuple[str, str] | None:
    """Return a file's snapshot store name and snapshot id, or None. A pointer's id is empty."""
    match name.split("/"):
        case [store_name, "pointer.json" | "pointer-copy.json"]:
            return store_name, ""
        case [store_name, "snapshots", snapshot_id, _, *_]:
            return store_name, snapshot_id
    return None


def _parse_version(release: str) -> list[int]:
    return [int(number) for number in re.findall(r"\d+", release)[:2]]
