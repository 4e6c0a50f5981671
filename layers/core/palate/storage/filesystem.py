"""Files in a local directory."""

import io
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import IO

from filelock import FileLock

from palate.common.errors import ConflictError, NotFoundError
from palate.storage.blobs import get_file_version
from palate.storage.faults import translate_disk_errors

# A temporary file that is unmodified for this long was left by a killed process.
_STALE_TEMP_FILE_SECONDS = 3600


class LocalBlobStore:
    """A `BlobStore` on the directory `root`."""

    def __init__(self, root: Path) -> None:
        self._root = root

    @translate_disk_errors()
    def read(self, name: str) -> bytes | None:
        """Return the file's content, or None if it does not exist."""
        try:
            return (self._root / name).read_bytes()
        except FileNotFoundError:
            return None

    def write(self, name: str, content: bytes) -> None:
        """Create or replace the file atomically and durably."""
        self.write_stream(name, io.BytesIO(content))

    @translate_disk_errors()
    def write_stream(self, name: str, source: IO[bytes]) -> None:
        """Copy `source` to a temporary file, sync it, and rename it to `name`."""
        path, temp_path = self._root / name, self._temp_directory / f".{secrets.token_hex(8)}"
        try:
            with temp_path.open("wb") as file:
                shutil.copyfileobj(source, file)
                file.flush()
                os.fsync(file.fileno())
            try:
                temp_path.replace(path)
            except FileNotFoundError:
                _create_directory(path.parent)
                temp_path.replace(path)
            # Otherwise a power failure could keep a pointer but lose the files that it names.
            sync_directory(path.parent)
        finally:
            temp_path.unlink(missing_ok=True)

    @translate_disk_errors()
    def compare_and_swap(self, name: str, expected: bytes | None, content: bytes) -> None:
        """Write the file if its content is `expected`, under a lock shared by all processes."""
        with FileLock(self._root / ".lock"):
            if self.read(name) != expected:
                raise ConflictError(f"{name} was changed by another process.")
            self.write(name, content)

    def list_names(self, prefix: str) -> Iterator[str]:
        """Yield the names below `prefix` in order, omitting hidden files."""
        entries = []
        with suppress(FileNotFoundError), os.scandir(self._root / prefix) as children:
            entries = sorted(
                f"{child.name}/" if child.is_dir() else child.name
                for child in children
                if child.name[0] != "."
            )
        for entry in entries:
            yield from self.list_names(prefix + entry) if entry.endswith("/") else [prefix + entry]

    def list_modified_times(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yield every name below `prefix` with its modification time."""
        return ((name, status.st_mtime) for name, status in self._iter_file_stats(prefix))

    def list_versions(self, prefix: str) -> dict[str, str]:
        """Map each name below `prefix` to a version derived from its file status."""
        return {name: get_file_version(status) for name, status in self._iter_file_stats(prefix)}

    def delete(self, name: str) -> None:
        """Delete the file, if it exists."""
        path = self._root / name
        path.unlink(missing_ok=True)
        with suppress(OSError):  # Remove an emptied directory, as S3 does with a prefix.
            path.parent.rmdir()

    def get_local_path(self, name: str) -> Path:
        """Return the file's own path, or raise `NotFoundError`."""
        path = self._root / name
        if not path.is_file():
            raise NotFoundError(f"{name} is missing from {self._root}.")
        return path

    def release(self, prefix: str) -> None:
        """Do nothing, since this store makes no copies."""

    def _iter_file_stats(self, prefix: str) -> Iterator[tuple[str, os.stat_result]]:
        for name in self.list_names(prefix):
            with suppress(FileNotFoundError):
                yield name, (self._root / name).stat()

    @cached_property
    def _temp_directory(self) -> Path:
        directory = self._root / ".drafts"
        _create_directory(directory)
        for temp_path in directory.iterdir():
            with suppress(FileNotFoundError):
                if time.time() - temp_path.stat().st_mtime > _STALE_TEMP_FILE_SECONDS:
                    temp_path.unlink()
        return directory


def sync_directory(directory: Path) -> None:
    """Sync `directory`, so that its new entries survive a power failure."""
    # Windows cannot open a directory, and another process may just have removed this one.
    with suppress(PermissionError, FileNotFoundError):
        descriptor = os.open(directory, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _create_directory(directory: Path) -> None:
    if not directory.is_dir():
        _create_directory(directory.parent)
        directory.mkdir(exist_ok=True)
        sync_directory(directory.parent)
