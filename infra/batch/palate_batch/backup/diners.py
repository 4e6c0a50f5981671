"""Plan the changes that a restore makes for one diner."""

from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from palate.common.errors import ConflictError
from palate.models.account import Account
from palate.models.dietitian import DietitianClient
from palate.models.feedback import Feedback
from palate.models.profile import Profile
from palate.models.study import StudyParticipation
from palate.repositories.diners import build_alias_document
from palate.repositories.storage_keys import (
    ACCOUNT_SK,
    DIETITIAN,
    FEEDBACK_SK,
    HISTORY_PAGE,
    PROFILE_SK,
    REQUIRED_DINER_SKS,
    STUDY_PARTICIPATION_SK,
    RestorePolicy,
    get_client_key,
    get_restore_policy,
    parse_diner_id,
    parse_history_page_start,
)
from palate.repositories.study import build_result_document
from palate.storage.documents import Deletion, Document, DocumentChange, DocumentCopy
from palate_batch.backup.reconciler import RestoreReconciler
from palate_batch.backup.table_copy import Partition


class DinerRestoreOutcome(StrEnum):
    """What a restore does with a diner. The values are keys in the command's JSON output."""

    ADDED = "added"
    REPAIRED = "mended"
    KEPT = "kept"
    ERASED = "erased"
    EXPIRED = "expired"
    SUPERSEDED = "superseded"
    INCOMPLETE = "incomplete"


class DinerRestorePlan(NamedTuple):
    """The outcome of a restore for one diner, and the changes to commit."""

    outcome: DinerRestoreOutcome
    # History pages come first, so the diner exists only once the last changes are committed.
    changes: tuple[DocumentChange, ...] = ()
    # Whether the backup is the only source of the diner's restrictions.
    is_unconfirmed: bool = False
    # The number of grants and consents that are not restored.
    withheld_count: int = 0


def build_diner_restore_plan(
    reconciler: RestoreReconciler, pk: str, saved: Partition, overwrite: bool, now: float
) -> DinerRestorePlan:
    """Plan the restore of the partition `pk`, whose documents in the backup are `saved`.

    With `overwrite`, the backup's revertible documents replace those of the target.
    """
    diner_id = parse_diner_id(pk)
    if reconciler.was_erased(diner_id):
        return DinerRestorePlan(DinerRestoreOutcome.ERASED)
    existing, (latest_partition, newer_sks) = (
        reconciler.target.get_partition(pk),
        reconciler.get_latest_partition(pk),
    )
    _reject_stale_target(existing, latest_partition)
    revertible = _filter_by_policy(saved, RestorePolicy.DINER_REVERTIBLE)
    non_revertible = _filter_by_policy(
        latest_partition, RestorePolicy.DINER_LATEST, RestorePolicy.DINER_CONSENT
    )
    planned = non_revertible | revertible | existing | (revertible if overwrite else {})
    if not planned.keys() >= set(REQUIRED_DINER_SKS):
        return DinerRestorePlan(DinerRestoreOutcome.INCOMPLETE)
    withheld_count = _remove_unverified_permissions(
        reconciler, planned, existing, latest_partition, newer_sks
    )
    account = Account.parse(planned[ACCOUNT_SK].body)
    Profile.parse(planned[PROFILE_SK].body)  # Rejects a newer format before any change.
    if account.expires is not None and account.expires <= now:
        return DinerRestorePlan(DinerRestoreOutcome.EXPIRED)
    if planned[FEEDBACK_SK] is not existing.get(FEEDBACK_SK):
        _remove_orphan_history_pages(planned, saved)
    references = list(
        _build_reference_documents(diner_id, account, planned.get(STUDY_PARTICIPATION_SK))
    )
    if account.user_id is not None and reconciler.is_alias_reassigned(references[0]):
        return DinerRestorePlan(DinerRestoreOutcome.SUPERSEDED)

    changes = [
        *_compute_changes(existing, planned, account.expires),
        *(
            DocumentCopy(reference)
            for reference in references
            if not reconciler.target.get(reference.pk, reference.sk)
        ),
    ]
    if changes and ACCOUNT_SK in existing and planned[ACCOUNT_SK].body == existing[ACCOUNT_SK].body:
        # Rewritten unchanged, so that the transaction fails after a concurrent erasure.
        changes.append(DocumentCopy(existing[ACCOUNT_SK], existing[ACCOUNT_SK].version))
    outcome = (
        (DinerRestoreOutcome.REPAIRED if existing else DinerRestoreOutcome.ADDED)
        if changes
        else DinerRestoreOutcome.KEPT
    )
    is_unconfirmed = PROFILE_SK not in existing and PROFILE_SK not in newer_sks
    return DinerRestorePlan(outcome, tuple(changes), is_unconfirmed, withheld_count)


def _filter_by_policy(partition: Partition, *policies: RestorePolicy) -> Partition:
    return {
        sk: document
        for sk, document in partition.items()
        if get_restore_policy(document.pk, sk) in policies
    }


def _reject_stale_target(existing: Partition, latest_partition: Partition) -> None:
    for sk in REQUIRED_DINER_SKS:
        if (
            sk in existing
            and sk in latest_partition
            and existing[sk].version < latest_partition[sk].version
        ):
            raise ConflictError(
                "This installation holds an older state of a diner than the backup or its "
                "successor, so it may also hold keys that were revoked. Restore into an empty "
                "one. Nothing was changed."
            )


def _remove_unverified_permissions(
    reconciler: RestoreReconciler,
    planned: Partition,
    existing: Partition,
    latest_partition: Partition,
    newer_sks: set[str],
) -> int:
    """Remove from `planned` the grants and consents that may be revoked, and return their count."""

    def is_verified(sk: str) -> bool:
        return reconciler.trusts_backup_access or sk in newer_sks or sk in existing

    unverified_sks = [
        sk for sk in _filter_by_policy(planned, RestorePolicy.DINER_CONSENT) if not is_verified(sk)
    ]
    for sk in unverified_sks:
        del planned[sk]
    existing_account, latest_account = existing.get(ACCOUNT_SK), latest_partition.get(ACCOUNT_SK)
    # An existing account is kept, unless it is as an earlier restore left it and the operator now
    # confirms the withheld grants.
    if not latest_account or (
        existing_account
        and not (
            reconciler.trusts_backup_access and existing_account.version == latest_account.version
        )
    ):
        return len(unverified_sks)
    account = Account.parse(latest_account.body)
    grants = tuple(
        grant
        for grant in (account.grants if is_verified(ACCOUNT_SK) else ())
        if grant.dietitian is None
        or reconciler.get_unrevoked_credential(*DIETITIAN.build_key(grant.dietitian))
    )
    # A link is single-use, and may have been used.
    credentials = tuple(
        credential for credential in account.credentials if credential.kind != "link"
    )
    filtered_account = account.model_copy(update={"grants": grants, "credentials": credentials})
    if existing_account is None or len(grants) > len(Account.parse(existing_account.body).grants):
        planned[ACCOUNT_SK] = (
            latest_account
            if filtered_account == account
            else latest_account._replace(body=filtered_account.model_dump_json())
        )
    return len(unverified_sks) + len(account.grants) - len(grants)


def _remove_orphan_history_pages(planned: Partition, saved: Partition) -> None:
    """Remove pages that the restored feedback does not count, which would block later writes."""
    if pages := [sk for sk in planned if sk.startswith(HISTORY_PAGE.sk_prefix)]:
        past_event_count = Feedback.parse(planned[FEEDBACK_SK].body).past
        for sk in pages:
            if sk not in saved or parse_history_page_start(sk) >= past_event_count:
                del planned[sk]


def _build_reference_documents(
    diner_id: str, account: Account, participation_document: Document | None
) -> Iterator[Document]:
    """Return the documents that refer to the diner from other partitions, the alias first."""
    references = []
    if account.user_id is not None:
        references.append(build_alias_document(account.user_id, diner_id))
    for grant in account.grants:
        if grant.dietitian:
            entry = DietitianClient.from_grant(diner_id, grant)
            references.append(
                Document(*get_client_key(grant.dietitian, diner_id), entry.model_dump_json())
            )
    if (
        participation_document
        and (study := StudyParticipation.parse(participation_document.body)).result
    ):
        references.append(build_result_document(study.result or "", study.samples))
    return (document._replace(version=1) for document in references)


def _compute_changes(
    existing: Partition, planned: Partition, expires: int | None
) -> Iterator[DocumentChange]:
    for sk in sorted(existing.keys() | planned.keys(), reverse=True):
        old, new = existing.get(sk), planned.get(sk)
        if old and not new:
            yield Deletion(old.pk, sk, old.version)
        elif new and not old:
            yield DocumentCopy(new._replace(expires=expires))
        elif new and old and new.body != old.body:
            yield new._replace(version=old.version, expires=expires)
