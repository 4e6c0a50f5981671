"""Files in an S3 bucket."""

import os
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory, gettempdir
from threading import Lock
from typing import IO, Any
from weakref import finalize

from botocore.exceptions import ClientError
from botocore.session import Session

from palate.common.errors import ConflictError, NotFoundError
from palate.storage.aws import create_client, translate_aws_errors
from palate.storage.faults import check_deadline

_CACHE_DIRECTORY_PREFIX = "palate-copies-"
# S3's limit. The ETag of an object is its MD5 only if it was uploaded in one part.
_MAX_SINGLE_UPLOAD_BYTES = 5 << 30


class S3BlobStore:
    """A `BlobStore` on the S3 bucket `name`."""

    def __init__(self, name: str, session: Session | None = None) -> None:
        self._bucket = name
        self._client = create_client("s3", session)
        self._lock = Lock()

    @translate_aws_errors("s3")
    def read(self, name: str) -> bytes | None:
        """Return the object's content, or None if it does not exist."""
        response = self._get_object(name)
        return None if response is None else b"".join(_iter_body_chunks(response))

    @translate_aws_errors("s3")
    def write(self, name: str, content: bytes) -> None:
        """Create or replace the object."""
        self._client.put_object(Bucket=self._bucket, Key=name, Body=content)

    @translate_aws_errors("s3")
    def write_stream(self, name: str, source: IO[bytes]) -> None:
        """Upload `source`, in one part if S3 allows it."""
        from s3transfer.manager import TransferConfig, TransferManager  # Not used on Lambda.

        config = TransferConfig(multipart_threshold=_MAX_SINGLE_UPLOAD_BYTES)
        with TransferManager(self._client, config) as transfers:
            transfers.upload(source, self._bucket, name).result()

    @translate_aws_errors("s3")
    def compare_and_swap(self, name: str, expected: bytes | None, content: bytes) -> None:
        """Write the object conditionally if its content is `expected`, or raise `ConflictError`."""
        conflict = ConflictError(f"{name} was changed by another process.")
        response = self._get_object(name)
        if (response and response["Body"].read()) != expected:
            raise conflict
        condition: dict[str, Any] = (
            {"IfMatch": response["ETag"]} if response else {"IfNoneMatch": "*"}
        )
        try:
            self._client.put_object(Bucket=self._bucket, Key=name, Body=content, **condition)
        except ClientError as error:
            # A retry after a lost response fails the condition against its own first attempt.
            if self.read(name) == content:
                return
            if error.response["ResponseMetadata"]["HTTPStatusCode"] in (409, 412):
                raise conflict from error
            raise

    def list_names(self, prefix: str) -> Iterator[str]:
        """Yield every name below `prefix`."""
        return (name for name, _ in self.list_modified_times(prefix))

    def list_modified_times(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yield every name below `prefix` with its modification time."""
        objects = self._list_objects(prefix)
        return ((s3_object["Key"], s3_object["LastModified"].timestamp()) for s3_object in objects)

    def list_versions(self, prefix: str) -> dict[str, str]:
        """Map each name below `prefix` to its ETag."""
        return {
            s3_object["Key"]: s3_object["ETag"].strip('"')
            for s3_object in self._list_objects(prefix)
        }

    @translate_aws_errors("s3")
    def delete(self, name: str) -> None:
        """Delete the object, if it exists."""
        self._client.delete_object(Bucket=self._bucket, Key=name)

    @translate_aws_errors("s3")
    def get_local_path(self, name: str) -> Path:
        """Return the path of a cached copy, downloading it on first use."""
        with self._lock:  # Otherwise concurrent threads would each create a directory.
            path = Path(self._cache_directory.name, name)
        if not path.exists():
            response = self._get_object(name)
            if response is None:
                raise NotFoundError(f"{name} is missing from the bucket.")
            path.parent.mkdir(parents=True, exist_ok=True)
            temp_path = path.with_name(f".{secrets.token_hex(8)}")
            try:
                with temp_path.open("wb") as file:
                    file.writelines(_iter_body_chunks(response))
                temp_path.replace(path)
            finally:
                temp_path.unlink(missing_ok=True)
        return path

    def release(self, prefix: str) -> None:
        """Delete the cached copy of one object, or of all below `prefix`."""
        path = Path(self._cache_directory.name, prefix)
        if path.is_file():
            path.unlink()
        shutil.rmtree(path, ignore_errors=True)

    @cached_property
    def _cache_directory(self) -> TemporaryDirectory[str]:
        """Create the cache, first deleting those of dead processes: /tmp survives a restart."""
        for directory in Path(gettempdir()).glob(f"{_CACHE_DIRECTORY_PREFIX}*"):
            with suppress(OSError):
                os.close(_lock_directory(directory))
                shutil.rmtree(directory)
        cache_directory = TemporaryDirectory(
            prefix=_CACHE_DIRECTORY_PREFIX, ignore_cleanup_errors=True
        )
        with suppress(OSError):
            finalize(cache_directory, os.close, _lock_directory(Path(cache_directory.name)))
        return cache_directory

    def _list_objects(self, prefix: str) -> Iterator[Any]:
        paginator = self._client.get_paginator("list_objects_v2")
        with translate_aws_errors("s3"):
            for page in paginator.paginate(Bucket=self._bucket, Prefix=prefix):
                yield from page.get("Contents", [])

    def _get_object(self, name: str) -> Any:
        try:
            return self._client.get_object(Bucket=self._bucket, Key=name)
        except self._client.exceptions.NoSuchKey:
            return None


def _iter_body_chunks(response: Any) -> Iterator[bytes]:
    """Yield the body in chunks under the request deadline. botocore raises if it is truncated."""
    with closing(response["Body"]) as body:
        for chunk in body.iter_chunks(1 << 18):
            yield chunk
            check_deadline("S3")


def _lock_directory(directory: Path) -> int:
    """Lock `directory` until the returned descriptor closes. Raises `OSError` if it is locked."""
    if sys.platform == "win32":
        raise OSError("Windows cannot lock a directory.")
    import fcntl

    descriptor = os.open(directory, os.O_RDONLY | os.O_NOFOLLOW)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
