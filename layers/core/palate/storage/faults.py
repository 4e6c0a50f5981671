"""Storage errors, deadlines and retries. Callers get the kind of error, and the log its cause."""

import errno
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from math import inf
from typing import TypeVar

from palate.common.errors import NotFoundError, PalateError, UnavailableError

T = TypeVar("T")

# A call that starts at the last moment may take 5 s more, and Lambda stops a function at 28 s.
REQUEST_TIMEOUT_SECONDS = 18
_BACKOFF_DELAYS_SECONDS = (1, 2, 4, 8, 16)
_DISK_ERRNOS = (errno.ENOSPC, errno.EDQUOT, errno.EIO)

_deadline = ContextVar("deadline", default=inf)
# On Lambda this logs through Powertools, and in a command to standard error.
_log = logging.getLogger("palate.storage")


class TransientStorageError(UnavailableError):
    """A store is throttled, slow, unreachable or full. A failed write may have been applied."""


class PermanentStorageError(PalateError):
    """A failure that a retry cannot fix, such as a missing permission or table."""


class DamagedSnapshotError(UnavailableError):
    """A snapshot's file or pointer is missing or altered. The message says how to repair it."""


class UnlistedFileError(DamagedSnapshotError, NotFoundError):
    """The release that wrote a snapshot did not write this file. Readers may use a default."""


def report_transient_error(store: str, cause: str) -> TransientStorageError:
    """Log `cause`, and return the error to raise."""
    _log.warning("%s is unavailable: %s", store, cause)
    return TransientStorageError(
        f"{store} is unavailable ({cause}). A change may or may not have been saved. Try again."
    )


def report_permanent_error(store: str, cause: str, details: str) -> PermanentStorageError:
    """Log and return the error to raise. `details` may name an account, so it is only logged."""
    _log.error("%s refused: %s. %s", store, cause, details)
    return PermanentStorageError(f"{store} refused ({cause}). The operator has to put that right.")


@contextmanager
def translate_disk_errors() -> Iterator[None]:
    """Translate a full disk, an exceeded quota or an I/O error into `TransientStorageError`."""
    try:
        yield
    except OSError as error:
        if error.errno not in _DISK_ERRNOS:
            raise
        raise report_transient_error("The disk", str(error.strerror)) from error


@contextmanager
def apply_request_deadline() -> Iterator[None]:
    """Limit the total time of storage calls, since a gateway timeout has no Retry-After header."""
    token = _deadline.set(time.monotonic() + REQUEST_TIMEOUT_SECONDS)
    try:
        yield
    finally:
        _deadline.reset(token)


def check_deadline(store: str) -> None:
    """Raise `TransientStorageError`, naming `store`, if the request's deadline has passed."""
    if time.monotonic() > _deadline.get():
        raise report_transient_error(store, "too slow")


def retry_with_backoff(operation: Callable[[], T]) -> T:
    """Call `operation`, retrying on `TransientStorageError` after 1, 2, 4, 8 and 16 seconds.

    This lets a long job survive throttling. Under a request deadline there are no retries.
    """
    for delay_seconds in _BACKOFF_DELAYS_SECONDS if _deadline.get() == inf else ():
        try:
            return operation()
        except TransientStorageError:
            time.sleep(delay_seconds)
    return operation()
