"""The interface of the store for snapshots, photos and cached vectors."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Protocol


class BlobStore(Protocol):
    """A thread-safe store of named files. Names use `/`, and writes are atomic."""

    def read(self, name: str) -> bytes | None:
        """Return the file's content, or None if it does not exist."""

    def write(self, name: str, content: bytes) -> None:
        """Create or replace the file."""

    def write_stream(self, name: str, source: IO[bytes]) -> None:
        """Create or replace the file from `source`, without loading it into memory."""

    def compare_and_swap(self, name: str, expected: bytes | None, content: bytes) -> None:
        """Write if the content is `expected` (None if absent), or raise `ConflictError`."""

    def list_names(self, prefix: str) -> Iterator[str]:
        """Yield every name below `prefix`, which ends in `/` or is empty."""

    def list_modified_times(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yield every name below `prefix` with its modification time."""

    def list_versions(self, prefix: str) -> dict[str, str]:
        """Map each name below `prefix` to a value that changes whenever the file does."""

    def delete(self, name: str) -> None:
        """Delete the file, if it exists."""

    def get_local_path(self, name: str) -> Path:
        """Return a local path for memory-mapping an immutable file, or raise `NotFoundError`."""

    def release(self, prefix: str) -> None:
        """Delete the copies that `get_local_path` made of one file, or of all below `prefix`."""


def get_file_version(status: os.stat_result) -> str:
    """Return a string that changes whenever the file is modified or replaced."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}"
