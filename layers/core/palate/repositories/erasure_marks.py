"""Marks that record when an operator's user was erased, without storing the user id.

A mark's partition key is an HMAC of the user id under a random salt, and its sort key is the time
of the erasure. Salts and marks never change, so a restore merges them by copying the missing ones.
An installation can therefore hold several salts.
"""

import secrets

from palate.common.base_models import StoredModel
from palate.repositories.storage_keys import (
    ERASURE_SALT,
    get_user_erasure_key,
    get_user_erasure_partition,
)
from palate.storage.documents import Document, DocumentStore

MARK_BODY = StoredModel().model_dump_json()


def build_user_mark(documents: DocumentStore, user_id: str, now: float) -> list[Document]:
    """Return the documents to commit with the erasure of `user_id` at `now`."""
    salts = _get_salts(documents)
    salt = salts[0] if salts else secrets.token_hex(32)
    mark = Document(*get_user_erasure_key(salt, user_id, now), MARK_BODY)
    if not salts:
        return [Document(*ERASURE_SALT.build_key(salt), MARK_BODY), mark]
    return [] if documents.get(mark.pk, mark.sk) else [mark]


def find_erasure_time(documents: DocumentStore, user_id: str) -> int | None:
    """Return the latest erasure of `user_id` in seconds since the epoch, or None if it has none."""
    partitions = (get_user_erasure_partition(salt, user_id) for salt in _get_salts(documents))
    return max((int(mark.sk) for pk in partitions for mark in documents.query(pk)), default=None)


def _get_salts(documents: DocumentStore) -> list[str]:
    return [document.sk for document in documents.query(ERASURE_SALT.pk)]
