"""The interface of the store for small, versioned documents in one table."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, Protocol, TypeVar

from palate.common.base_models import StoredModel
from palate.common.errors import ConflictError, UnavailableError

T = TypeVar("T")
_MAX_ATTEMPTS = 10


class VersionConflictError(ConflictError):
    """A commit expected a version that is no longer current."""

    def __init__(self) -> None:
        super().__init__("The document was changed by another request.")


class Document(NamedTuple):
    """A stored JSON body with its partition key and sort key. As a change, it writes the body."""

    pk: str
    sk: str
    body: str
    # The version that was read; a commit stores the next one. 0 if the document does not exist yet.
    version: int = 0
    # Seconds since the epoch, after which the document counts as absent.
    expires: int | None = None


class Deletion(NamedTuple):
    """A change that deletes a document."""

    pk: str
    sk: str
    # If given, only that version is deleted.
    version: int | None = None


class DocumentCopy(NamedTuple):
    """A change that writes a backup's document with its own version, so copies stay comparable."""

    document: Document
    # The version that it replaces.
    version: int = 0


DocumentChange = Document | Deletion | DocumentCopy


class DocumentStore(Protocol):
    """A table whose reads are strongly consistent and omit expired documents.

    Any call may raise `TransientStorageError`.
    """

    def get(self, pk: str, sk: str) -> Document | None:
        """Return the document, or None if it does not exist."""

    def get_many(self, keys: Sequence[tuple[str, str]]) -> list[Document]:
        """Return the existing documents among up to 100 distinct `keys`, in any order."""

    def query(self, pk: str, prefix: str = "") -> list[Document]:
        """Return the documents of partition `pk` whose `sk` starts with `prefix`, in order."""

    def commit(self, *changes: DocumentChange) -> None:
        """Apply up to 100 changes atomically. Raises `VersionConflictError` for a stale version."""

    def scan(self) -> Iterator[Document]:
        """Yield every document, grouped by partition and ordered within each."""


def retry_on_conflict(attempt: Callable[[], T]) -> T:
    """Call `attempt`, which reads and then commits, retrying with jitter on version conflicts."""
    for conflict_count in range(_MAX_ATTEMPTS):
        try:
            return attempt()
        except VersionConflictError:
            time.sleep(random.uniform(0, 0.005 * conflict_count**2))
    raise UnavailableError("Too many requests are changing the same thing at once. Try again.")


def to_stored_document(change: Document | DocumentCopy) -> Document:
    """Return the document as it is stored after `change` is committed."""
    if isinstance(change, DocumentCopy):
        return change.document
    return change._replace(version=change.version + 1)


def build_replacement(old: Document | None, key: tuple[str, str], value: StoredModel) -> Document:
    """Return the change that stores `value` at `key`, replacing `old` if there is one."""
    return Document(*key, value.model_dump_json(), old.version if old else 0)
