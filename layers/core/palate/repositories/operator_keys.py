"""Operator keys, with which a backend acts for any diner, or a venue for itself."""

import re
from datetime import datetime
from functools import cache, partial

from pydantic import Field

from palate.common.base_models import FrozenModel, StoredModel
from palate.common.errors import NotFoundError, UnauthenticatedError, UnknownVenueError
from palate.models.credentials import Credential, Secret, generate_id
from palate.models.venue import VENUE_ID_PATTERN
from palate.repositories.storage_keys import OPERATOR_KEY, VENUE, get_revocation_key
from palate.storage.documents import Deletion, Document, DocumentStore


class OperatorKey(StoredModel):
    """A stored operator key, which holds a hash of its secret."""

    format: int = 2
    id: str
    name: str
    created: int
    credential: Credential
    # The only venue that the key may change. None for an admin key.
    venue: str | None = None


class OperatorKeyView(FrozenModel):
    id: str
    name: str
    venue: str | None = Field(description="Null for an admin key.")
    created_at: datetime


def issue_key(
    documents: DocumentStore, name: str, now: float, venue: str | None
) -> tuple[OperatorKeyView, Secret]:
    """Create a key and return its view and secret. Raises `UnknownVenueError` for a bad `venue`."""
    if venue is not None and not _has_venue(documents, venue):
        raise UnknownVenueError(venue)
    secret = create_key(documents, name, now, venue)
    return OperatorKeyView(id=secret.owner, name=name, venue=venue, created_at=int(now)), secret


def create_key(documents: DocumentStore, name: str, now: float, venue: str | None = None) -> Secret:
    """Store a new key, limited to `venue` if one is given, and return its secret."""
    secret = Secret.generate("key", generate_id())
    key = OperatorKey(
        id=secret.owner, name=name, created=int(now), credential=secret.to_credential(), venue=venue
    )
    documents.commit(Document(*OPERATOR_KEY.build_key(key.id), key.model_dump_json()))
    return secret


def list_keys(documents: DocumentStore) -> list[OperatorKeyView]:
    """Return the valid keys, oldest first."""
    venue_exists = cache(partial(_has_venue, documents))
    keys = (key for key in _load_keys(documents) if key.venue is None or venue_exists(key.venue))
    return list(map(_to_view, sorted(keys, key=lambda key: key.created)))


def revoke_key(documents: DocumentStore, key_id: str) -> None:
    """Delete the key, or raise `NotFoundError`."""
    if key_id not in {key.id for key in _load_keys(documents)}:
        raise NotFoundError(f"No key has the id {key_id!r}; `palate keys list` shows them.")
    documents.commit(Deletion(*OPERATOR_KEY.build_key(key_id)))


def revoke_orphaned_keys(documents: DocumentStore, venue_id: str) -> None:
    """Delete the keys of `venue_id` if the venue does not exist.

    A tombstone for each key keeps it out of every restore.
    """
    key_ids = [key.id for key in _load_keys(documents) if key.venue == venue_id]
    # Checked after the keys are read, so that a key of a concurrently created venue is kept.
    if not key_ids or _has_venue(documents, venue_id):
        return
    for key_id in key_ids:
        mark = Document(*get_revocation_key(key_id), StoredModel().model_dump_json())
        if not documents.get(mark.pk, mark.sk):
            documents.commit(mark)
        documents.commit(Deletion(*OPERATOR_KEY.build_key(key_id)))


def authenticate_key(documents: DocumentStore, secret: Secret, now: float) -> OperatorKeyView:
    """Return the key that `secret` belongs to, or raise `UnauthenticatedError`."""
    document = documents.get(*OPERATOR_KEY.build_key(secret.owner))
    key = OperatorKey.parse(document.body) if document else None
    is_orphaned = key and key.venue is not None and not _has_venue(documents, key.venue)
    if not key or is_orphaned or not secret.matches(key.credential, now):
        raise UnauthenticatedError("The operator key is unknown or revoked.")
    return _to_view(key)


def _has_venue(documents: DocumentStore, venue_id: str) -> bool:
    is_valid_id = re.fullmatch(VENUE_ID_PATTERN, venue_id)
    return bool(is_valid_id and documents.get(*VENUE.build_key(venue_id)))


def _load_keys(documents: DocumentStore) -> list[OperatorKey]:
    return [OperatorKey.parse(document.body) for document in documents.query(OPERATOR_KEY.pk)]


def _to_view(key: OperatorKey) -> OperatorKeyView:
    return OperatorKeyView(id=key.id, name=key.name, venue=key.venue, created_at=key.created)
