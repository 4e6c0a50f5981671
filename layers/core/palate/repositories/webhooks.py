"""The operator's webhook settings, and the queue of deliveries to their backend."""

import base64
import secrets
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Protocol, Self
from urllib.parse import urlsplit

from palate.common.base_models import FrozenModel, StoredModel
from palate.common.errors import InvalidInputError
from palate.repositories.storage_keys import WEBHOOK_DELIVERY, WEBHOOK_SETTINGS
from palate.storage.documents import (
    Deletion,
    Document,
    DocumentStore,
    VersionConflictError,
    build_replacement,
    retry_on_conflict,
)

_SETTINGS_KEY = WEBHOOK_SETTINGS.build_key()
# A notification about a venue soon becomes irrelevant.
_DELIVERY_TTL_SECONDS = 3600
_INITIAL_BACKOFF_SECONDS = 5


class WebhookTarget(FrozenModel):
    """The URL of outgoing webhooks, and the secrets that sign them."""

    url: str
    secret: str
    # Set during a rotation. It signs nothing until the backend has had time to accept it.
    next_secret: str | None = None

    @property
    def newest_secret(self) -> str:
        """The pending secret during a rotation, and otherwise the current one."""
        return self.next_secret or self.secret

    def start_rotation(self) -> Self:
        """Return the target with a pending secret. An existing one is kept."""
        return self.model_copy(
            update={"next_secret": self.next_secret or generate_webhook_secret()}
        )

    def finish_rotation(self) -> Self:
        """Return the target with its pending secret as the current one."""
        return type(self)(url=self.url, secret=self.newest_secret)


class WebhookSettings(StoredModel):
    """The webhook configuration. Secrets are stored unhashed, since signing needs them."""

    format: int = 2
    # For incoming events: the newest secret and, during a rotation, the previous one.
    secrets: tuple[str, ...] = ()
    target: WebhookTarget | None = None


def load_webhook_settings(documents: DocumentStore) -> WebhookSettings:
    """Return the stored settings, or the defaults."""
    document = documents.get(*_SETTINGS_KEY)
    return WebhookSettings.parse(document.body) if document else WebhookSettings()


def update_webhook_settings(
    documents: DocumentStore, change: Callable[[WebhookSettings], WebhookSettings]
) -> WebhookSettings:
    """Store and return the settings that `change` returns, retrying after a version conflict."""

    def commit_settings() -> WebhookSettings:
        old = documents.get(*_SETTINGS_KEY)
        settings = change(WebhookSettings.parse(old.body) if old else WebhookSettings())
        documents.commit(build_replacement(old, _SETTINGS_KEY, settings))
        return settings

    return retry_on_conflict(commit_settings)


def generate_webhook_secret() -> str:
    """Return a random signing secret in the Standard Webhooks format."""
    return f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"


def build_webhook_target(url: str, old: WebhookTarget | None) -> WebhookTarget:
    """Return a target for `url`, which must be HTTPS or loopback. It keeps the secrets of `old`."""
    with suppress(ValueError):
        url_parts = urlsplit(url)
        is_loopback = url_parts.hostname in ("127.0.0.1", "localhost", "::1")
        allowed_schemes = ("https", "http") if is_loopback else ("https",)
        if url_parts.hostname and url_parts.scheme in allowed_schemes and url_parts.port != 0:
            if old:
                return old.model_copy(update={"url": url})
            return WebhookTarget(url=url, secret=generate_webhook_secret())
    raise InvalidInputError(
        "The address must start with https://, or with http:// on this machine."
    )


class WebhookDelivery(StoredModel):
    """A queued webhook. Its venue and dishes are loaded, and filtered, only when it is sent."""

    diner: str
    notice: str
    attempts: int = 0
    due: float = 0


class Outbox(Protocol):
    """A queue of webhook deliveries."""

    def add(self, delivery: WebhookDelivery) -> None:
        """Enqueue `delivery`."""

    def discard(self, notices: Iterable[str]) -> None:
        """Remove deliveries by notice id, if supported. An erased diner's are never sent anyway."""


class DocumentOutbox:
    """The outbox of a local installation, kept in the document store."""

    def __init__(self, documents: DocumentStore, clock: Callable[[], float]) -> None:
        self._documents, self._clock = documents, clock

    def add(self, delivery: WebhookDelivery) -> None:
        """Enqueue `delivery`, which expires after an hour."""
        expires = int(self._clock()) + _DELIVERY_TTL_SECONDS
        self._documents.commit(
            Document(
                *WEBHOOK_DELIVERY.build_key(delivery.notice), delivery.model_dump_json(), 0, expires
            )
        )

    def discard(self, notices: Iterable[str]) -> None:
        """Remove the deliveries with the given notice ids."""
        self._documents.commit(
            *(Deletion(*WEBHOOK_DELIVERY.build_key(notice)) for notice in notices)
        )

    def process_due_deliveries(self, send: Callable[[WebhookDelivery], bool]) -> None:
        """Call `send` for each due delivery, and discard those for which it returns True.

        The next attempt is scheduled before sending, so a crash loses no delivery.
        """
        for document in self._documents.query(WEBHOOK_DELIVERY.pk):
            delivery = WebhookDelivery.parse(document.body)
            if delivery.due > self._clock():
                continue
            attempt_count = delivery.attempts + 1
            due = self._clock() + _INITIAL_BACKOFF_SECONDS * 3**delivery.attempts
            rescheduled = delivery.model_copy(update={"attempts": attempt_count, "due": due})
            with suppress(VersionConflictError):  # Another server has claimed it.
                self._documents.commit(document._replace(body=rescheduled.model_dump_json()))
                if send(delivery):
                    self.discard([delivery.notice])
