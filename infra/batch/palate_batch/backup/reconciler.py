"""Reconcile a backup with newer states, which show what was erased or revoked since."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain

from palate.repositories.storage_keys import (
    DIETITIAN,
    DINER_PREFIX,
    OPERATOR_KEY,
    REQUIRED_DINER_SKS,
    TOMBSTONE_PREFIX,
    UNFINISHED_RESTORE,
    WEBHOOK_SETTINGS,
    get_erasure_key,
    get_revocation_key,
    parse_diner_id,
)
from palate.storage.documents import Document
from palate_batch.backup.table_copy import DocumentTableCopy, Partition

_DINER_ID = re.compile(r"(?<![0-9a-f])[0-9a-f]{24}(?![0-9a-f])")


def is_same_installation(state: DocumentTableCopy, backup: DocumentTableCopy) -> bool:
    """Return whether `state` shares an id with `backup`, which suffices since ids are random."""
    if state.get(*UNFINISHED_RESTORE.build_key()):
        return False
    for document in chain.from_iterable(
        map(backup.iter_documents, (OPERATOR_KEY.pk, DIETITIAN.pk, TOMBSTONE_PREFIX))
    ):
        if state.get(document.pk, document.sk):
            return True
    return any(
        state.get_partition(pk) or state.get(*get_erasure_key(parse_diner_id(pk)))
        for pk, _ in backup.iter_partitions(DINER_PREFIX)
    )


def is_older_than_backup(state: DocumentTableCopy, backup: DocumentTableCopy) -> bool:
    """Return whether `state` has an older version of a diner, or one that `backup` has erased."""
    for pk, partition in state.iter_partitions(DINER_PREFIX):
        saved = backup.get_partition(pk)
        shared_sks = saved.keys() & partition.keys() & set(REQUIRED_DINER_SKS)
        if backup.get(*get_erasure_key(parse_diner_id(pk))) or any(
            partition[sk].version < saved[sk].version for sk in shared_sks
        ):
            return True
    return False


def has_revocable_data(backup: DocumentTableCopy) -> bool:
    """Return whether `backup` holds anything that may since have been erased or revoked."""
    has_accounts = any(
        next(backup.iter_documents(prefix), None)
        for prefix in (DINER_PREFIX, OPERATOR_KEY.pk, DIETITIAN.pk)
    )
    return has_accounts or backup.get(*WEBHOOK_SETTINGS.build_key()) is not None


class RestoreReconciler:
    """Answers what has changed since the backup.

    `newer_states` are later states of the backup's installation, and may include `target`. With
    `trusts_backup_access`, the operator confirms the credentials and grants that none of them
    holds.
    """

    def __init__(
        self,
        backup: DocumentTableCopy,
        target: DocumentTableCopy,
        newer_states: Sequence[DocumentTableCopy],
        trusts_backup_access: bool,
    ) -> None:
        self.backup, self.target, self.trusts_backup_access = backup, target, trusts_backup_access
        self._newer_states = newer_states
        self._sources = list(dict.fromkeys((target, *newer_states, backup)))

    def iter_missing_tombstones(self) -> Iterator[Document]:
        """Yield once each tombstone that another source has and the target lacks."""
        for index, source in enumerate(self._sources[1:], 1):
            for mark in source.iter_documents(TOMBSTONE_PREFIX):
                if not any(other.get(mark.pk, mark.sk) for other in self._sources[:index]):
                    yield mark

    def was_erased(self, diner_id: str) -> bool:
        """Return whether any source has a tombstone for `diner_id`."""
        key = get_erasure_key(diner_id)
        return any(source.get(*key) for source in self._sources)

    def has_erased_diner_id(self, document: Document) -> bool:
        """Return whether the key or body of `document` contains the id of an erased diner."""
        return any(map(self.was_erased, _DINER_ID.findall(" ".join(document[:3]))))

    def get_latest_partition(self, pk: str) -> tuple[Partition, set[str]]:
        """Return the latest copy of each of a diner's documents, and the `sk`s in newer states."""
        newest, newer_sks = self.backup.get_partition(pk), set[str]()
        for state in self._newer_states:
            for sk, copy in state.get_partition(pk).items():
                newer_sks.add(sk)
                if sk not in newest or copy.version > newest[sk].version:
                    newest[sk] = copy
        return newest, newer_sks

    def get_unrevoked_credential(self, pk: str, sk: str) -> Document | None:
        """Return the latest copy of a credential document, or None if it may have been revoked."""
        if existing := self.target.get(pk, sk):
            return existing
        if pk == OPERATOR_KEY.pk and any(
            source.get(*get_revocation_key(sk)) for source in self._sources
        ):
            return None  # Its venue was deleted, which `trusts_backup_access` does not override.
        copies = [state.get(pk, sk) for state in self._newer_states]
        if not (self.trusts_backup_access or (copies and all(copies))):
            return None
        candidates = filter(None, (*copies, self.backup.get(pk, sk)))
        return max(candidates, key=lambda document: document.version, default=None)

    def is_alias_reassigned(self, alias: Document) -> bool:
        """Return whether the user id of `alias` now belongs to another diner."""
        copies = (source.get(alias.pk, alias.sk) for source in (self.target, *self._newer_states))
        return any(copy and copy.body != alias.body for copy in copies)
