"""A memory-mapped `.npy` file that is verified before it is read."""

import mmap
import os
import shutil
from functools import cached_property
from pathlib import Path
from typing import IO

import numpy as np

from palate.common.arrays import Column
from palate.storage.blobs import get_file_version
from palate.storage.checksums import BLOCK_BYTES, FileChecksum, IntegrityError, verify_size


class ColumnFile:
    """A mapped column that verifies each block once, or only its size if `checksum` is None."""

    def __init__(self, path: Path, checksum: FileChecksum | None) -> None:
        self._path = path
        self._checksum = checksum
        self._unverified_blocks = set(range(checksum.block_count if checksum else 0))
        with path.open("rb") as file:
            status = os.fstat(file.fileno())
            self._version = get_file_version(status)
            if checksum:
                verify_size(status.st_size, checksum.size)
            if not status.st_size:
                raise IntegrityError("is empty")
            self._content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))

    def is_modified(self) -> bool:
        """Return whether the file was changed or deleted after it was mapped."""
        try:
            return get_file_version(self._path.stat()) != self._version
        except FileNotFoundError:
            return True

    def verify_blocks(self) -> None:
        """Verify the whole file. This parses no header, so any thread may call it."""
        for index in sorted(self._unverified_blocks):
            self._verify_block(index)

    def read_array(self) -> Column:
        """Verify the whole file, and return its array."""
        self.verify_blocks()
        return self._array

    def read_span(self, start: int, end: int) -> bytes:
        """Return elements `start` to `end` of a column of bytes, verifying only their blocks."""
        header_bytes = len(self._content) - self._array.nbytes
        start, end = header_bytes + start, header_bytes + end
        for index in range(start // BLOCK_BYTES, end // BLOCK_BYTES + 1):
            self._verify_block(index)
        return self._content[start:end].tobytes()

    @cached_property
    def _array(self) -> Column:
        self._verify_block(0)
        try:
            mapped = np.load(self._path, mmap_mode="r")
        except OSError:
            raise
        except Exception:  # The header parser's errors share no base class.
            raise IntegrityError("is truncated or has an invalid header") from None
        verify_size(len(self._content), mapped.offset + mapped.nbytes)
        # A plain array on the verified map: the memmap subclass slows every operation.
        return np.ndarray(mapped.shape, mapped.dtype, self._content, mapped.offset, mapped.strides)

    def _verify_block(self, index: int) -> None:
        if self._checksum and index in self._unverified_blocks:
            self._checksum.verify_block(self._content, index)
            self._unverified_blocks.remove(index)


def write_column(column: Column | IO[bytes], target: IO[bytes]) -> None:
    """Write an array, or a file as an array of bytes, to `target` in `.npy` format."""
    if isinstance(column, np.ndarray):
        np.save(target, column, allow_pickle=False)
        return
    header = {"descr": "|u1", "fortran_order": False, "shape": (column.seek(0, os.SEEK_END),)}
    np.lib.format.write_array_header_1_0(target, header)
    column.seek(0)
    shutil.copyfileobj(column, target)
