"""Documents in a DynamoDB table."""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from botocore.exceptions import ClientError
from botocore.session import Session

from palate.storage.aws import create_client, get_error_codes, translate_aws_errors
from palate.storage.documents import (
    Deletion,
    Document,
    DocumentChange,
    DocumentCopy,
    VersionConflictError,
    to_stored_document,
)
from palate.storage.faults import TransientStorageError, report_transient_error, retry_with_backoff

# A single write and a transaction's cancellation reasons name the same two causes differently.
_VERSION_CONFLICT_CODES = {
    "ConditionalCheckFailedException",
    "ConditionalCheckFailed",
    "TransactionConflictException",
    "TransactionConflict",
}
# The delay before each request for a batch's unprocessed keys.
_BATCH_RETRY_DELAYS_SECONDS = (0, 0.05, 0.2, 0.8)
# An item's `trail` has a random tag from each of its latest writes, newest first. A writer whose
# response was lost finds out from it whether the write succeeded, even after other writes.
_TAG_BYTES = 4
_TRAIL_BYTES = 6 * _TAG_BYTES
_MAX_CACHED_TRAILS = 4096


class _RetryConflictError(Exception):
    """A retry by botocore had a version conflict, possibly with its own first attempt."""


class DynamoDocumentStore:
    """A `DocumentStore` on a DynamoDB table."""

    def __init__(
        self, table: str, clock: Callable[[], float] = time.time, session: Session | None = None
    ) -> None:
        self._table = table
        self._clock = clock
        self._client = create_client("dynamodb", session)
        # The trails of recently read or written items, by key and version.
        self._trails: dict[tuple[str, str, int], bytes] = {}

    def get(self, pk: str, sk: str) -> Document | None:
        """Return the document, or None if it does not exist."""
        item = self._get_item(pk, sk)
        return next(self._iter_unexpired_documents([item]), None) if item else None

    @translate_aws_errors("dynamodb")
    def get_many(self, keys: Sequence[tuple[str, str]]) -> list[Document]:
        """Return the existing documents among `keys`, retrying for unprocessed keys."""
        request_items: Any = {
            self._table: {"Keys": [_build_key(*key) for key in keys], "ConsistentRead": True}
        }
        documents: list[Document] = []
        for delay_seconds in _BATCH_RETRY_DELAYS_SECONDS if keys else ():
            time.sleep(delay_seconds)
            response = self._client.batch_get_item(RequestItems=request_items)
            documents += self._iter_unexpired_documents(response["Responses"].get(self._table, []))
            if not (request_items := response.get("UnprocessedKeys")):
                break
        if keys and request_items:
            raise report_transient_error("DynamoDB", "BatchGetItem: UnprocessedKeys")
        return documents

    @translate_aws_errors("dynamodb")
    def query(self, pk: str, prefix: str = "") -> list[Document]:
        """Return the documents of partition `pk` whose `sk` starts with `prefix`, in order."""
        condition, values = "pk = :pk", {":pk": {"S": pk}}
        if prefix:  # DynamoDB rejects an empty string in a key condition.
            condition += " AND begins_with(sk, :prefix)"
            values[":prefix"] = {"S": prefix}
        pages = self._client.get_paginator("query").paginate(
            TableName=self._table,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=values,
            ConsistentRead=True,
        )
        return [
            document for page in pages for document in self._iter_unexpired_documents(page["Items"])
        ]

    def commit(self, *changes: DocumentChange) -> None:
        """Apply `changes` atomically. If the response is lost, check whether they were applied."""
        tag = secrets.token_bytes(_TAG_BYTES)
        actions = [self._build_action(change, tag) for change in changes]
        try:
            self._send(actions)
        except _RetryConflictError:
            if not self._was_committed(changes, tag):
                raise VersionConflictError from None
        except TransientStorageError:
            if not self._was_committed(changes, tag):
                raise
        for action in actions:
            if "Put" in action:
                self._cache_trail(action["Put"]["Item"])

    def scan(self) -> Iterator[Document]:
        """Yield every document, retrying each page after transient errors."""
        start: dict[str, Any] = {}
        while True:
            page = retry_with_backoff(partial(self._scan_page, start))
            yield from self._iter_unexpired_documents(page["Items"])
            if "LastEvaluatedKey" not in page:
                return
            start = {"ExclusiveStartKey": page["LastEvaluatedKey"]}

    @translate_aws_errors("dynamodb")
    def _send(self, actions: list[Any]) -> None:
        try:
            match actions:
                case [{"Put": put}]:  # A transaction costs twice the write units.
                    self._client.put_item(**put)
                case [{"Delete": delete}]:
                    self._client.delete_item(**delete)
                case [_, *_]:
                    self._client.transact_write_items(TransactItems=actions)
        except ClientError as error:
            if not get_error_codes(error) & _VERSION_CONFLICT_CODES:
                raise
            is_retry = error.response["ResponseMetadata"].get("RetryAttempts")
            raise (_RetryConflictError if is_retry else VersionConflictError)() from error

    @translate_aws_errors("dynamodb")
    def _scan_page(self, start: dict[str, Any]) -> Any:
        return self._client.scan(TableName=self._table, ConsistentRead=True, **start)

    @translate_aws_errors("dynamodb")
    def _get_item(self, pk: str, sk: str) -> Any:
        response = self._client.get_item(
            TableName=self._table, Key=_build_key(pk, sk), ConsistentRead=True
        )
        return response.get("Item")

    def _was_committed(self, changes: Sequence[DocumentChange], tag: bytes) -> bool:
        """Return whether the write with `tag`, whose response was lost, was applied."""
        first_document = next(
            (to_stored_document(change) for change in changes if not isinstance(change, Deletion)),
            None,
        )
        if first_document is None:
            return not self.get_many(
                [(change.pk, change.sk) for change in changes if isinstance(change, Deletion)]
            )
        item = self._get_item(first_document.pk, first_document.sk)
        if item is None or int(item["version"]["N"]) < first_document.version:
            return False
        start = (int(item["version"]["N"]) - first_document.version) * _TAG_BYTES
        if not (stored_tag := _get_trail(item)[start : start + _TAG_BYTES]):
            # The outcome is unknown, and a retry might apply the write twice.
            raise report_transient_error("DynamoDB", "an answer was lost")
        return stored_tag == tag

    def _build_action(self, change: DocumentChange, tag: bytes) -> Any:
        action = {"TableName": self._table, **self._build_condition(change.version)}
        if isinstance(change, Deletion):
            return {"Delete": action | {"Key": _build_key(change.pk, change.sk)}}
        pk, sk, body, version, expires = to_stored_document(change)
        previous_trail = (
            b""
            if isinstance(change, DocumentCopy)
            else self._trails.get((pk, sk, version - 1), b"")
        )
        item = _build_key(pk, sk) | {
            "body": {"S": body},
            "version": {"N": str(version)},
            "trail": {"B": (tag + previous_trail)[:_TRAIL_BYTES]},
        }
        if expires is not None:
            item["expires"] = {"N": str(expires)}
        return {"Put": action | {"Item": item}}

    def _cache_trail(self, item: Mapping[str, Any]) -> None:
        if len(self._trails) >= _MAX_CACHED_TRAILS:
            self._trails.clear()
        self._trails[item["pk"]["S"], item["sk"]["S"], int(item["version"]["N"])] = _get_trail(item)

    def _build_condition(self, version: int | None) -> dict[str, Any]:
        if version is None:
            return {}
        # DynamoDB deletes expired items days late, so the condition checks the expiry itself.
        values = {":now": {"N": str(int(self._clock()))}}
        condition = "attribute_not_exists(pk) OR expires <= :now"
        if version:
            values[":version"] = {"N": str(version)}
            condition = "version = :version AND (attribute_not_exists(expires) OR expires > :now)"
        return {"ConditionExpression": condition, "ExpressionAttributeValues": values}

    def _iter_unexpired_documents(self, items: Iterable[Mapping[str, Any]]) -> Iterator[Document]:
        for item in items:
            expires = int(item["expires"]["N"]) if "expires" in item else None
            if expires is None or expires > self._clock():
                self._cache_trail(item)
                version = int(item["version"]["N"])
                yield Document(
                    item["pk"]["S"], item["sk"]["S"], item["body"]["S"], version, expires
                )


def _build_key(pk: str, sk: str) -> dict[str, Any]:
    return {"pk": {"S": pk}, "sk": {"S": sk}}


def _get_trail(item: Mapping[str, Any]) -> bytes:
    return bytes(item["trail"]["B"]) if "trail" in item else b""
