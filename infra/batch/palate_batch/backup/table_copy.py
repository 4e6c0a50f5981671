"""An on-disk copy of an installation's documents, for lookups in bounded memory."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Self

from palate.storage.documents import Document

SCHEMA = """
CREATE TABLE documents (
    pk TEXT, sk TEXT, body TEXT NOT NULL, version INTEGER NOT NULL, expires INTEGER,
    PRIMARY KEY (pk, sk)
) WITHOUT ROWID
"""
_SELECT_ALL_SQL = "SELECT pk, sk, body, version, expires FROM documents"

Partition = dict[str, Document]


def create_temporary_database() -> sqlite3.Connection:
    """Open an unnamed database file, which disappears with the process even if it is killed."""
    return sqlite3.connect("")


class DocumentTableCopy:
    """A SQLite table of documents that keeps their versions and ignores their expiry."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    @classmethod
    def from_documents(cls, documents: Iterable[Document]) -> Self:
        """Copy `documents` into a temporary database."""
        db = create_temporary_database()
        db.execute(SCHEMA)
        table_copy = cls(db)
        table_copy.add(documents)
        return table_copy

    def add(self, documents: Iterable[Document]) -> None:
        """Insert or replace `documents`."""
        self._db.executemany("INSERT OR REPLACE INTO documents VALUES (?, ?, ?, ?, ?)", documents)

    def get(self, pk: str, sk: str) -> Document | None:
        """Return the document, or None if it does not exist."""
        return next(self._select("WHERE pk = ? AND sk = ?", pk, sk), None)

    def get_partition(self, pk: str) -> Partition:
        """Return the documents of partition `pk`, by sort key."""
        return {document.sk: document for document in self._select("WHERE pk = ?", pk)}

    def iter_documents(self, prefix: str = "") -> Iterator[Document]:
        """Yield the documents whose `pk` starts with `prefix`, in key order."""
        upper_bound = prefix + "\U0010ffff"
        return self._select("WHERE pk BETWEEN ? AND ? ORDER BY pk, sk", prefix, upper_bound)

    def iter_partitions(self, prefix: str) -> Iterator[tuple[str, Partition]]:
        """Yield each `pk` that starts with `prefix`, with its documents by sort key."""
        for pk, documents in groupby(self.iter_documents(prefix), lambda document: document.pk):
            yield pk, {document.sk: document for document in documents}

    def _select(self, condition: str, *values: str) -> Iterator[Document]:
        return map(Document._make, self._db.execute(f"{_SELECT_ALL_SQL} {condition}", values))
