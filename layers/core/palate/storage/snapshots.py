"""Immutable sets of files, with one `.npy` for each column, and the pointer to the current set."""

import secrets
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from tempfile import TemporaryFile
from typing import Self, TypeVar

from pydantic_core import to_json

from palate.common.arrays import Column, Columns
from palate.common.base_models import StoredModel
from palate.common.errors import NotFoundError, PalateError
from palate.storage.blobs import BlobStore
from palate.storage.checksums import (
    FileChecksum,
    IntegrityError,
    strip_checksum,
    translate_parse_errors,
)
from palate.storage.column_file import ColumnFile, write_column
from palate.storage.faults import (
    DamagedSnapshotError,
    TransientStorageError,
    UnlistedFileError,
    translate_disk_errors,
)
from palate.storage.manifest import MANIFEST_FILE, RecoveryRecord, SnapshotManifest

StoredT = TypeVar("StoredT", bound=StoredModel)
T = TypeVar("T")

# Far longer than a warm function takes to notice a new pointer.
GRACE_PERIOD_SECONDS = 600
REIMPORT_ADVICE = (
    "Import the catalog again with `palate catalog import FILE`, or roll back with "
    "`palate catalog rollback`."
)
_REBUILD_ADVICE = "Run `palate catalog rebuild` to repair it."
# The input of a catalog rebuild, which therefore cannot repair it.
_SOURCE_FILE = "dishes.npy"


class SnapshotPointer(StoredModel):
    """The id of the published snapshot. It is swapped last, so publishing is atomic for readers."""

    # Format 1 has no checksum.
    format: int = 2
    current: str
    # The targets of a rollback, newest first.
    earlier: tuple[str, ...] = ()
    # The retirement time of each unused snapshot, which a warm function may still be reading.
    retired: dict[str, int] = {}

    @classmethod
    def decode(cls, content: bytes) -> Self:
        """Verify and parse a pointer file of any format. Raises `IntegrityError` for damage."""
        with translate_parse_errors():
            if (document := strip_checksum(content)) is not None:
                return cls.parse(document)
            if not content.startswith(b'{"format":1,'):
                raise IntegrityError("has no checksum")
            return cls.parse(content)

    @property
    def active_ids(self) -> set[str]:
        """The ids of the current snapshot and of the rollback targets."""
        return {self.current, *self.earlier}

    def get_retained_ids(self, now: float) -> set[str]:
        """Return the active ids, and the retired ones that are still in their grace period."""
        return self.active_ids | {
            snapshot_id
            for snapshot_id, retired_at in self.retired.items()
            if now - retired_at < GRACE_PERIOD_SECONDS
        }


@dataclass(frozen=True)
class SnapshotStore:
    """The snapshots and the pointer below the prefix `name`, such as `catalog`."""

    blob_store: BlobStore
    name: str
    # Opens a snapshot, which declares its required files if its manifest lists none.
    opener: "Callable[[Snapshot], object] | None" = None

    @property
    def pointer_file(self) -> str:
        """The blob name of the pointer."""
        return f"{self.name}/pointer.json"

    @property
    def pointer_copy_file(self) -> str:
        """The blob name of a copy, written after each swap and read if the pointer is unusable."""
        return f"{self.name}/pointer-copy.json"

    def read_pointer(self) -> SnapshotPointer | None:
        """Return the pointer, or None if it does not exist."""
        return self.decode_pointer(self.blob_store.read(self.pointer_file))

    def decode_pointer(self, content: bytes | None) -> SnapshotPointer | None:
        """Parse a pointer file's `content`, if any. Raises `DamagedSnapshotError` for damage."""
        try:
            return None if content is None else SnapshotPointer.decode(content)
        except IntegrityError as error:
            raise DamagedSnapshotError(self.describe_damage(f"pointer.json {error}")) from None

    def read_verified_pointer(self) -> SnapshotPointer | None:
        """Like `read_pointer`, but raise `DamagedSnapshotError` if the pointer was deleted."""
        if (pointer := self.read_pointer()) or self.blob_store.read(self.pointer_copy_file) is None:
            return pointer
        if pointer := self.read_pointer():  # The first publication happened between the two reads.
            return pointer
        raise DamagedSnapshotError(self.describe_damage("pointer.json is missing"))

    def describe_damage(self, cause: str, advice: str = _REBUILD_ADVICE) -> str:
        """Return the message that tells the operator of `cause` and how to repair it."""
        return f"The stored {self.name} data is damaged: {cause}. {advice}"

    def list_snapshot_times(self) -> dict[str, float]:
        """Map the id of each snapshot, complete or not, to its latest modification time."""
        prefix, latest_times = f"{self.name}/snapshots/", dict[str, float]()
        for name, modified_at in self.blob_store.list_modified_times(prefix):
            snapshot_id = name.removeprefix(prefix).partition("/")[0]
            latest_times[snapshot_id] = max(modified_at, latest_times.get(snapshot_id, modified_at))
        return latest_times

    def get_prefix(self, snapshot_id: str) -> str:
        """Return the blob name prefix of a snapshot's files."""
        return f"{self.name}/snapshots/{snapshot_id}/"

    def write(self, metadata: StoredModel, columns: Columns, texts: Mapping[str, str]) -> str:
        """Write a snapshot without publishing it, and return its id."""
        snapshot_id = f"{time.strftime('%Y%m%dT%H%M%SZ', time.gmtime())}-{secrets.token_hex(4)}"
        prefix, checksums = self.get_prefix(snapshot_id), {}
        try:
            for name, column in columns:
                with TemporaryFile() as temp_file:
                    write_column(column, temp_file)
                    checksums[f"{name}.npy"] = FileChecksum.compute(temp_file)
                    self.blob_store.write_stream(f"{prefix}{name}.npy", temp_file)
            record = RecoveryRecord(
                metadata=metadata.model_dump(mode="json"), columns=checksums, texts=dict(texts)
            )
            for name, content in record.render_files().items():
                self.blob_store.write(prefix + name, content)
        except BaseException:
            with suppress(PalateError):  # If the store is down, the next publisher prunes it.
                self.delete(snapshot_id)
            raise
        return snapshot_id

    def delete(self, snapshot_id: str) -> None:
        """Delete all files of a snapshot."""
        for name in list(self.blob_store.list_names(self.get_prefix(snapshot_id))):
            self.blob_store.delete(name)


def parse_snapshot_time(snapshot_id: str) -> datetime:
    """Return the creation time with which a snapshot id starts, in every release."""
    return datetime.fromisoformat(snapshot_id.partition("-")[0])


class Snapshot:
    """Fetches, maps and verifies columns on first use, so a function pays only for those it reads.

    A read raises `DamagedSnapshotError` instead of returning data that differs from the manifest.
    """

    def __init__(self, snapshot_store: SnapshotStore, snapshot_id: str) -> None:
        self.id = snapshot_id
        self._snapshot_store, self._blob_store, self._prefix = (
            snapshot_store,
            snapshot_store.blob_store,
            snapshot_store.get_prefix(snapshot_id),
        )
        self._columns: dict[str, Column] = {}
        self._column_files: dict[str, ColumnFile] = {}
        self._legacy_groups: Sequence[frozenset[str]] = ()
        # By file name. These keep a damaged file from being downloaded for every request.
        self._error_messages: dict[str, str] = {}
        self._verified_versions: dict[str, str] = {}

    @cached_property
    def manifest(self) -> SnapshotManifest:
        """The manifest, which is read on first use."""
        return self._read_manifest()

    @property
    def has_checksums(self) -> bool:
        """Whether the manifest lists checksums, which formats 1 and 2 do not."""
        return self.manifest.files is not None

    def read_metadata(self, model: type[StoredT]) -> StoredT:
        """Parse the manifest's metadata as `model`."""
        with self.detect_damage(MANIFEST_FILE), translate_parse_errors():
            return model.parse(to_json(self.manifest.metadata))

    def expect_legacy_files(self, groups: Sequence[frozenset[str]]) -> None:
        """Declare the files of a snapshot whose manifest lists none.

        The first of `groups` is required. Each other group is either complete or absent.
        """
        self._legacy_groups = groups

    def read_column(self, name: str) -> Column:
        """Return a verified, memory-mapped column."""
        if name not in self._columns:
            self._columns[name] = self._read_column_file(f"{name}.npy", ColumnFile.read_array)
        return self._columns[name]

    def read_span(self, name: str, start: int, end: int) -> bytes:
        """Return a slice of a column of bytes, without verifying the rest of the column."""
        return self._read_column_file(f"{name}.npy", lambda file: file.read_span(start, end))

    def fetch(self, names: Sequence[str], span_names: Sequence[str]) -> None:
        """Download columns concurrently, under the request's deadline, and verify `names`.

        They are opened later, since Python 3.11 cannot parse numpy's headers in several threads.
        """

        def fetch_column(name: str) -> None:
            verify = ColumnFile.verify_blocks if name in names else lambda file: None
            self._read_column_file(f"{name}.npy", verify)

        all_names = (*names, *span_names)
        with ThreadPoolExecutor(len(all_names)) as pool:
            futures = [pool.submit(copy_context().run, fetch_column, name) for name in all_names]
        for future in futures:
            future.result()

    def read_text(self, name: str) -> str:
        """Return the verified content of a text file."""
        checksum = self._get_checksum(name)
        with self.detect_damage(name):
            content = self._read_file(name)
            if checksum:
                checksum.verify_content(content)
            with translate_parse_errors():
                return content.decode()

    def verify(self) -> None:
        """Verify every file. One listing suffices for those that are known to be intact."""
        versions = self._list_versions()
        if self._snapshot_store.opener and not self.has_checksums and not self._verified_versions:
            self._snapshot_store.opener(self)
        # The source file comes first, because its damage determines the repair advice.
        names = sorted(self._expected_files, key=lambda name: (name != _SOURCE_FILE, name))
        for name in (MANIFEST_FILE, *names):
            checksum, version = self._get_checksum(name), versions.get(name)
            if version and version in (
                self._verified_versions.get(name),
                checksum and checksum.md5,
            ):
                continue
            if name == MANIFEST_FILE:
                self.manifest = self._read_manifest()
            elif name.endswith(".npy"):
                self._verify_stored_column(name)
            else:
                self.read_text(name)
            self._verified_versions[name] = version or ""

    def is_modified(self) -> bool:
        """Return whether a mapped file has changed, in which case its arrays must not be read."""
        return any(file.is_modified() for file in self._column_files.values())

    def clear_errors(self) -> None:
        """Forget cached damage errors, so that the next read fetches the files again."""
        self._error_messages.clear()

    @contextmanager
    def detect_damage(self, name: str) -> Iterator[None]:
        """Translate an `IntegrityError` about the file `name` into `DamagedSnapshotError`."""
        try:
            yield
        except IntegrityError as error:
            pointer = None
            with suppress(DamagedSnapshotError):
                pointer = self._snapshot_store.read_pointer()
            if pointer and self.id not in pointer.get_retained_ids(time.time()):
                raise TransientStorageError(
                    f"The {self._snapshot_store.name} was replaced meanwhile. Try again."
                ) from None
            raise DamagedSnapshotError(self._describe_damage(name, str(error))) from None

    @cached_property
    def _expected_files(self) -> frozenset[str]:
        if self.manifest.files is not None:
            return frozenset(self.manifest.files)
        stored = frozenset(self._list_versions())
        if MANIFEST_FILE not in stored:
            self._read_manifest()  # The snapshot was deleted, so the listing means nothing.
        groups = (
            group for index, group in enumerate(self._legacy_groups) if index == 0 or group & stored
        )
        return stored.union(*groups) - {MANIFEST_FILE}

    def _list_versions(self) -> dict[str, str]:
        versions = self._blob_store.list_versions(self._prefix)
        return {name.removeprefix(self._prefix): version for name, version in versions.items()}

    def _get_checksum(self, name: str) -> FileChecksum | None:
        if name == MANIFEST_FILE:
            return None
        if name not in self._expected_files:
            raise UnlistedFileError(self._describe_damage(name, "is missing"))
        return self.manifest.files[name] if self.manifest.files else None

    def _read_manifest(self) -> SnapshotManifest:
        with self.detect_damage(MANIFEST_FILE):
            return SnapshotManifest.decode(self._read_file(MANIFEST_FILE))

    def _read_file(self, name: str) -> bytes:
        if (content := self._blob_store.read(self._prefix + name)) is None:
            raise IntegrityError("is missing")
        return content

    def _read_column_file(self, name: str, read: Callable[[ColumnFile], T]) -> T:
        """Apply `read` to a column's file, and download it again if the local copy is damaged."""
        if name in self._error_messages:
            raise DamagedSnapshotError(self._error_messages[name])
        try:
            if name not in self._column_files:
                self._column_files[name] = self._map_file(name)
            return read(self._column_files[name])
        except IntegrityError:
            self._blob_store.release(self._prefix + name)
        try:
            with self.detect_damage(name):
                self._column_files[name] = self._map_file(name)
                return read(self._column_files[name])
        except DamagedSnapshotError as error:
            self._column_files.pop(name, None)
            self._error_messages[name] = str(error)
            raise

    @translate_disk_errors()
    def _map_file(self, name: str) -> ColumnFile:
        checksum = self._get_checksum(name)
        try:
            return ColumnFile(self._blob_store.get_local_path(self._prefix + name), checksum)
        except (NotFoundError, FileNotFoundError):
            raise IntegrityError("is missing") from None

    def _verify_stored_column(self, name: str) -> None:
        """Verify the store's file rather than an earlier download, and keep no local copy."""
        self._blob_store.release(self._prefix + name)
        try:
            with self.detect_damage(name):
                self._map_file(name).read_array()
        finally:
            self._blob_store.release(self._prefix + name)

    def _describe_damage(self, name: str, cause: str) -> str:
        advice = REIMPORT_ADVICE if name == _SOURCE_FILE else _REBUILD_ADVICE
        return self._snapshot_store.describe_damage(f"{name} of snapshot {self.id} {cause}", advice)
