"""A sample of diners from a bounded table scan. It is unbiased, since diner ids are random."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from palate.models.diner import Diner
from palate.models.feedback import FeedbackEvent
from palate.repositories.diners import parse_scanned_diners
from palate.storage.documents import Document, DocumentStore

# For a document's keys and version, which DynamoDB also charges for.
_DOCUMENT_OVERHEAD_BYTES = 100


class ScanBudget(NamedTuple):
    """The limits of a scan, which stops at the first one that it reaches."""

    diners: int = 5000
    bytes: int = 16 << 20
    seconds: float = 3


class _BudgetExceededError(Exception):
    """Aborts the parser, so that a partly read diner is not mistaken for a complete one."""


class DinerSample:
    """A single-use iterable of diners. Afterwards, `is_complete` tells whether it had them all."""

    def __init__(self, documents: DocumentStore, budget: ScanBudget) -> None:
        self._documents, self._budget = documents, budget
        self.is_complete = False

    def __iter__(self) -> Iterator[tuple[Diner, list[FeedbackEvent]]]:
        try:
            for count, diner_with_events in enumerate(parse_scanned_diners(self._scan())):
                if count == self._budget.diners:
                    return
                yield diner_with_events
        except _BudgetExceededError:
            return
        self.is_complete = True

    def _scan(self) -> Iterator[Document]:
        """Yield documents within the budget. All types count, since most may not be diners'."""
        remaining_bytes, deadline = self._budget.bytes, time.monotonic() + self._budget.seconds
        for document in self._documents.scan():
            remaining_bytes -= len(document.body) + _DOCUMENT_OVERHEAD_BYTES
            if remaining_bytes < 0 or time.monotonic() > deadline:
                raise _BudgetExceededError
            yield document
