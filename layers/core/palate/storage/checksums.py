"""Checksums of stored files and of JSON documents."""

import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Self

from palate.common.base_models import FrozenModel

BLOCK_BYTES = 1 << 16
_CRC_DIGITS = 8
_CHECKSUM_FIELD = re.compile(rb',"checksum":"([0-9a-f]{8})"}\Z')


class IntegrityError(Exception):
    """A file differs from what was written. The message completes "The file ..."."""


class FileChecksum(FrozenModel):
    """The size and checksums of a stored file."""

    size: int
    # Equals the ETag in an S3 listing, so an intact object can be verified without a download.
    md5: str
    # The CRC-32 of each block in turn, so a reader verifies only the blocks that it uses.
    crc32: str

    @classmethod
    def compute(cls, file: IO[bytes]) -> Self:
        """Compute the checksum of all of `file`, and rewind it."""
        md5, block_checksums = hashlib.md5(usedforsecurity=False), []
        file.seek(0)
        for block in iter(partial(file.read, BLOCK_BYTES), b""):
            md5.update(block)
            block_checksums.append(_compute_crc(block))
        size = file.tell()
        file.seek(0)
        return cls(size=size, md5=md5.hexdigest(), crc32="".join(block_checksums))

    @property
    def block_count(self) -> int:
        """The number of blocks in the file."""
        return len(self.crc32) // _CRC_DIGITS

    def verify_block(self, content: bytes | memoryview, index: int) -> None:
        """Verify block `index` of a file whose whole content is `content`."""
        block = content[index * BLOCK_BYTES : (index + 1) * BLOCK_BYTES]
        if _compute_crc(block) != self.crc32[index * _CRC_DIGITS : (index + 1) * _CRC_DIGITS]:
            raise IntegrityError("does not match its checksum")

    def verify_content(self, content: bytes) -> None:
        """Raise `IntegrityError` unless `content` matches the size and every block's checksum."""
        verify_size(len(content), self.size)
        for index in range(self.block_count):
            self.verify_block(content, index)


def verify_size(actual_bytes: int, expected_bytes: int) -> None:
    """Raise `IntegrityError` if the sizes differ."""
    if actual_bytes != expected_bytes:
        raise IntegrityError(f"has {actual_bytes:,} bytes instead of {expected_bytes:,}")


def add_checksum(document: FrozenModel) -> bytes:
    """Serialize `document` as JSON with a last field, `checksum`, that covers the other fields."""
    content = document.model_dump_json().encode()
    return content[:-1] + f',"checksum":"{_compute_crc(content)}"}}'.encode()


def strip_checksum(content: bytes) -> bytes | None:
    """Verify and remove the field that `add_checksum` added. Return None if there is none."""
    match = _CHECKSUM_FIELD.search(content)
    if match is None:
        return None
    document = content[: match.start()] + b"}"
    if _compute_crc(document) != match[1].decode():
        raise IntegrityError("does not match its checksum")
    return document


@contextmanager
def translate_parse_errors() -> Iterator[None]:
    """Raise `IntegrityError` for malformed content, which a file without a checksum can have."""
    try:
        yield
    except (ValueError, LookupError, TypeError):
        raise IntegrityError("cannot be parsed") from None


def _compute_crc(content: bytes | memoryview) -> str:
    return f"{zlib.crc32(content):08x}"
