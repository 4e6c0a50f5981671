"""A diner's documents: one partition, read in one query and written part by part."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, repeat
from typing import Any

from palate.common.base_models import StoredModel
from palate.common.errors import NotFoundError, TooLargeError
from palate.models.account import Account
from palate.models.diner import Diner
from palate.models.feedback import Feedback, FeedbackEvent, PastEvents
from palate.models.liked_photos import DinerPhotos
from palate.models.location import LocationSharing, LocationState
from palate.models.plan import Plan
from palate.models.profile import Profile
from palate.models.quiz import Quiz
from palate.models.study import StudyParticipation
from palate.repositories.erasure_marks import MARK_BODY, build_user_mark
from palate.repositories.storage_keys import (
    ACCOUNT_SK,
    DINER_PART_PREFIX,
    DINER_PARTS,
    DINER_PREFIX,
    HISTORY_PAGE,
    REQUIRED_DINER_PARTS,
    get_alias_key,
    get_client_key,
    get_diner_partition,
    get_erasure_key,
    get_history_page_key,
    get_result_key,
    parse_diner_id,
)
from palate.storage.documents import Deletion, Document, DocumentStore, retry_on_conflict

# A DynamoDB transaction may touch 4 MB, and a document may have 400 KB.
_MAX_PAGES_PER_TRANSACTION = 10
_MAX_BATCH_SIZE = 100


class UserAlias(StoredModel):
    """The mapping from an operator's user id to a diner id."""

    diner_id: str


def build_alias_document(user_id: str, diner_id: str) -> Document:
    """Return the document that maps `user_id` to `diner_id`."""
    return Document(*get_alias_key(user_id), UserAlias(diner_id=diner_id).model_dump_json())


# The parts that refer to documents in other partitions.
_PARTS_WITH_REFERENCES = ("account", "outing", "tasting")
_PART_MODELS: dict[str, type[StoredModel]] = {
    "account": Account,
    "profile": Profile,
    "quiz": Quiz,
    "feedback": Feedback,
    "photos": DinerPhotos,
    "sharing": LocationSharing,
    "outing": LocationState,
    "plan": Plan,
    "tasting": StudyParticipation,
}


class DinerRepository:
    """Stores diners, with one document for each part.

    Each write after sign-up is conditional on the version that it replaces, so a write that arrives
    after an erasure fails instead of recreating the diner. For the same reason, a part that is
    created later is committed together with the account.
    """

    def __init__(self, documents: DocumentStore) -> None:
        self._documents = documents

    def create(self, diner: Diner) -> None:
        """Store a new diner. Raises `VersionConflictError` if the user id is taken."""
        changes = [_build_part_document(diner, part) for part in REQUIRED_DINER_PARTS]
        if diner.account.user_id is not None:
            changes.append(build_alias_document(diner.account.user_id, diner.id))
        self._documents.commit(*changes)

    def load(self, diner_id: str) -> Diner | None:
        """Return the diner without their past events, or None if there is no such diner."""
        return _parse_diner(
            diner_id, self._documents.query(get_diner_partition(diner_id), DINER_PART_PREFIX)
        )

    def load_many(self, ids: Sequence[str]) -> list[Diner]:
        """Return the diners with the given `ids`, in order, omitting those that do not exist."""
        keys = [DINER_PARTS[part].build_key(diner_id) for diner_id in ids for part in _PART_MODELS]
        batches = (
            keys[start : start + _MAX_BATCH_SIZE] for start in range(0, len(keys), _MAX_BATCH_SIZE)
        )
        documents = list(chain.from_iterable(map(self._documents.get_many, batches)))
        diners = (
            _parse_diner(
                diner_id,
                (
                    document
                    for document in documents
                    if document.pk == get_diner_partition(diner_id)
                ),
            )
            for diner_id in ids
        )
        return list(filter(None, diners))

    def load_past_events(self, diner: Diner) -> list[FeedbackEvent]:
        """Return the feedback events that precede the diner's recent ones, oldest first."""
        if not diner.feedback.past:
            return []
        return _parse_past_events(
            diner, self._documents.query(get_diner_partition(diner.id), HISTORY_PAGE.sk_prefix)
        )

    def update_past_events(
        self, diner: Diner, transform: Callable[[FeedbackEvent], FeedbackEvent]
    ) -> list[FeedbackEvent]:
        """Replace each past event with `transform(event)`, and return all the results."""
        events: list[FeedbackEvent] = []
        pages = (
            self._documents.query(get_diner_partition(diner.id), HISTORY_PAGE.sk_prefix)
            if diner.feedback.past
            else []
        )
        for page in pages:
            old_events = PastEvents.parse(page.body).events
            events += (new_events := tuple(map(transform, old_events)))
            if new_events != old_events:
                self._documents.commit(
                    page._replace(body=PastEvents(events=new_events).model_dump_json())
                )
        return events

    def replace_events(self, diner: Diner, events: Sequence[FeedbackEvent]) -> None:
        """Replace all of the diner's events atomically. May raise `VersionConflictError`."""
        feedback, pages = Feedback().with_recent_events(events).split_overflow()
        partition, expires = get_diner_partition(diner.id), diner.account.expires
        versions = {
            page.sk: page.version
            for page in self._documents.query(partition, HISTORY_PAGE.sk_prefix)
        }
        changes: list[Document | Deletion] = [
            _build_part_document(replace(diner, feedback=feedback), "feedback")
        ]
        for start, page in pages.items():
            _, sk = get_history_page_key(diner.id, start)
            changes.append(
                Document(partition, sk, page.model_dump_json(), versions.pop(sk, 0), expires)
            )
        changes += [Deletion(partition, sk, version) for sk, version in versions.items()]
        if len(changes) > _MAX_BATCH_SIZE:
            raise TooLargeError(
                f"Rewriting the history takes {len(changes)} writes; the limit is "
                f"{_MAX_BATCH_SIZE}."
            )
        self._documents.commit(*changes)

    def iter_all(self) -> Iterator[tuple[Diner, list[FeedbackEvent]]]:
        """Yield each diner with their past events, scanning the table page by page."""
        return parse_scanned_diners(self._documents.scan())

    def scan_accounts(self) -> Iterator[tuple[str, Account, int]]:
        """Yield each diner's id, account and account version, without parsing other documents."""
        for pk, sk, body, version, _ in self._documents.scan():
            if pk.startswith(DINER_PREFIX) and sk == ACCOUNT_SK:
                yield parse_diner_id(pk), Account.parse(body), version

    def require(self, diner_id: str) -> Diner:
        """Return the diner, or raise `NotFoundError`."""
        diner = self.load(diner_id)
        if diner is None:
            raise NotFoundError("There is no such diner.")
        return diner

    def find_id_by_user_id(self, user_id: str) -> str | None:
        """Return the id of the diner with the operator's `user_id`, or None."""
        document = self._documents.get(*get_alias_key(user_id))
        return UserAlias.parse(document.body).diner_id if document else None

    def update(
        self,
        diner: Diner,
        change: Callable[[Diner], Diner],
        along: Callable[[Diner], Iterable[Document | Deletion]] = lambda diner: (),
    ) -> Diner:
        """Store the parts that `change` alters, and return the updated diner.

        After a version conflict, `change` runs again on the reloaded diner. `along` receives the
        diner before the change, and returns other changes to commit in the same transaction.
        """

        def commit_change(diner: Diner) -> Diner:
            changed = change(diner)
            parts = [
                part for part in _PART_MODELS if getattr(changed, part) != getattr(diner, part)
            ]
            if not parts:
                return diner
            if "account" not in parts and not all(map(diner.versions.get, parts)):
                parts.append("account")
            feedback, pages = changed.feedback.split_overflow()
            changed = replace(changed, feedback=feedback)
            changes = [_build_part_document(changed, part) for part in parts]
            for start, page in pages.items():
                key, expires = get_history_page_key(diner.id, start), diner.account.expires
                changes.append(Document(*key, page.model_dump_json(), expires=expires))
            self._documents.commit(*changes, *along(diner))
            return _update_versions(changed, parts)

        return self._retry_with_reload(diner, commit_change)

    def update_expiry(self, diner: Diner, get_account: Callable[[Diner], Account]) -> Diner:
        """Store the account that `get_account` returns, and give all documents its expiry."""

        def commit_expiry(diner: Diner) -> Diner:
            if (account := get_account(diner)) == diner.account:
                return diner
            for pages in self._iter_past_page_batches(diner) if diner.feedback.past else ():
                self._documents.commit(*(page._replace(expires=account.expires) for page in pages))
            renewed = replace(diner, account=account)
            parts = [part for part in _PART_MODELS if diner.versions[part] and part != "outing"]
            self._documents.commit(*(_build_part_document(renewed, part) for part in parts))
            return _update_versions(renewed, parts)

        return self._retry_with_reload(diner, commit_expiry)

    def erase(self, diner: Diner, now: float) -> None:
        """Delete the diner's documents and all references to them, and write tombstones.

        Raises `VersionConflictError` if the diner has gained a reference since they were loaded.
        """
        # Past events are deleted first, so that the token still works for a retry.
        self._erase_past_events(diner)
        versions = {part: diner.versions[part] or None for part in _PARTS_WITH_REFERENCES}
        part_deletions = [
            Deletion(*DINER_PARTS[part].build_key(diner.id), versions.get(part))
            for part in _PART_MODELS
        ]
        tombstones = (
            [] if self.was_erased(diner.id) else [Document(*get_erasure_key(diner.id), MARK_BODY)]
        )
        if diner.account.user_id is not None:
            tombstones += build_user_mark(self._documents, diner.account.user_id, now)
        self._documents.commit(
            *part_deletions, *(Deletion(*key) for key in _iter_reference_keys(diner)), *tombstones
        )
        self._erase_past_events(diner)  # Pages that a concurrent request added.

    def was_erased(self, diner_id: str) -> bool:
        """Return whether there is a tombstone for `diner_id`."""
        return self._documents.get(*get_erasure_key(diner_id)) is not None

    def _retry_with_reload(self, diner: Diner, attempt: Callable[[Diner], Diner]) -> Diner:
        """Call `attempt` on `diner`, and on a reloaded diner after each version conflict."""
        diner_states = chain([diner], map(self.require, repeat(diner.id)))
        return retry_on_conflict(lambda: attempt(next(diner_states)))

    def _erase_past_events(self, diner: Diner) -> None:
        for pages in self._iter_past_page_batches(diner):
            self._documents.commit(*(Deletion(page.pk, page.sk) for page in pages))

    def _iter_past_page_batches(self, diner: Diner) -> Iterator[list[Document]]:
        pages = self._documents.query(get_diner_partition(diner.id), HISTORY_PAGE.sk_prefix)
        return (
            pages[start : start + _MAX_PAGES_PER_TRANSACTION]
            for start in range(0, len(pages), _MAX_PAGES_PER_TRANSACTION)
        )


def parse_scanned_diners(scan: Iterable[Document]) -> Iterator[tuple[Diner, list[FeedbackEvent]]]:
    """Yield each complete diner of a table `scan` with their past events."""
    for partition, group in groupby(scan, lambda document: document.pk):
        if partition.startswith(DINER_PREFIX):
            documents = list(group)
            if diner := _parse_diner(parse_diner_id(partition), documents):
                yield diner, _parse_past_events(diner, documents)


def _iter_reference_keys(diner: Diner) -> Iterator[tuple[str, str]]:
    if diner.account.user_id is not None:
        yield get_alias_key(diner.account.user_id)
    yield from (
        get_client_key(grant.dietitian, diner.id)
        for grant in diner.account.grants
        if grant.dietitian
    )
    if diner.tasting.result:
        yield get_result_key(diner.tasting.result)


def _update_versions(diner: Diner, parts: Sequence[str]) -> Diner:
    return replace(
        diner,
        versions={
            part: version + 1 if part in parts else version
            for part, version in diner.versions.items()
        },
    )


def _parse_diner(diner_id: str, documents: Iterable[Document]) -> Diner | None:
    parts = {document.sk.removeprefix(DINER_PART_PREFIX): document for document in documents}
    if not parts.keys() >= set(REQUIRED_DINER_PARTS):
        return None
    parsed_parts: dict[str, Any] = {
        part: _PART_MODELS[part].parse(parts[part].body) for part in _PART_MODELS if part in parts
    }
    versions = {part: parts[part].version if part in parts else 0 for part in _PART_MODELS}
    return Diner(diner_id, **parsed_parts, versions=versions)


def _parse_past_events(diner: Diner, documents: Iterable[Document]) -> list[FeedbackEvent]:
    pages = (
        PastEvents.parse(document.body)
        for document in documents
        if document.sk.startswith(HISTORY_PAGE.sk_prefix)
    )
    # A page written after the diner was loaded repeats events that are still in their recent ones.
    return [event for page in pages for event in page.events][: diner.feedback.past]


def _build_part_document(diner: Diner, part: str) -> Document:
    body = getattr(diner, part).model_dump_json()
    expires = diner.outing.expires if part == "outing" else diner.account.expires
    return Document(
        *DINER_PARTS[part].build_key(diner.id), body, diner.versions.get(part, 0), expires
    )
