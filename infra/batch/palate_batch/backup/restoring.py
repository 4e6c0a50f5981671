"""Restore from a backup, planning every change before the first write."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from palate.catalog.snapshot import create_catalog_store
from palate.common.base_models import StoredModel
from palate.common.errors import ConflictError, InvalidInputError
from palate.context import AppContext
from palate.repositories.operator_keys import OperatorKey
from palate.repositories.storage_keys import (
    DIETITIAN,
    DINER_PREFIX,
    OPERATOR_KEY,
    UNFINISHED_RESTORE,
    RestorePolicy,
    get_restore_policy,
    parse_diner_id,
)
from palate.services.diner_lifecycle import erase_diner_data
from palate.services.menu_updates import rebuild_menus
from palate.storage.documents import (
    Deletion,
    Document,
    DocumentChange,
    DocumentCopy,
    DocumentStore,
    VersionConflictError,
)
from palate.storage.faults import DamagedSnapshotError, retry_with_backoff
from palate.storage.snapshots import Snapshot
from palate.storage.sqlite import SqliteDocumentStore, translate_sqlite_errors
from palate_batch.backup.archive import BackupArchive
from palate_batch.backup.diners import (
    DinerRestoreOutcome,
    DinerRestorePlan,
    build_diner_restore_plan,
)
from palate_batch.backup.files_and_venues import FileRestorer, iter_venues_to_restore, restore_venue
from palate_batch.backup.reconciler import (
    RestoreReconciler,
    has_revocable_data,
    is_older_than_backup,
    is_same_installation,
)
from palate_batch.backup.table_copy import DocumentTableCopy
from palate_batch.catalog.jobs import prepare_rollback, rebuild_catalog, refresh_snapshot
from palate_batch.catalog.relaxations import ConfirmRelaxation, reject_relaxation
from palate_batch.progress import ProgressTracker, ignore_progress
from palate_batch.pruning import prune_storage
from palate_batch.repair import list_snapshot_stores, repair_metadata
from palate_batch.threads import map_concurrently

# A DynamoDB transaction takes 100 items and 4 MB, which may be 4 bytes a character.
_MAX_TRANSACTION_CHANGES, _MAX_TRANSACTION_CHARACTERS = 100, 900_000

# Changes that are committed in one transaction.
AtomicChanges = Sequence[DocumentChange]


class NoNewerStateError(ConflictError):
    """No newer state shows what has been erased or revoked since the backup."""


@dataclass(frozen=True, kw_only=True)
class RestoreSettings:
    """The options of `palate restore`."""

    # Later states of the backup's installation, by display name.
    newer_states: Mapping[str, DocumentTableCopy] = field(default_factory=dict)
    # Called only if there is no other newer state. States of other installations are ignored.
    load_fallback_states: Callable[[], Mapping[str, DocumentTableCopy]] = dict
    nothing_newer: bool = False
    with_access: bool = False
    overwrite: bool = False
    merge: bool = False
    dry_run: bool = False
    confirm_relaxation: ConfirmRelaxation = reject_relaxation


@dataclass
class RestoreReport:
    """What a restore changed or, in a dry run, would change."""

    witnesses: list[str]
    diners: Counter[DinerRestoreOutcome] = field(default_factory=Counter)
    # Diners whose restrictions may have changed since, which no newer state confirms.
    unconfirmed: int = 0
    # Diners in the target for whom the backup or a newer state has a tombstone.
    erased_here: int = 0
    documents: int = 0
    venues: int = 0
    files: int = 0
    published: list[str] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    crowd_left_out: bool = False
    access_restored: list[str] = field(default_factory=list)
    access_withheld: list[str] = field(default_factory=list)
    consents_withheld: int = 0
    venues_left_out: list[str] = field(default_factory=list)
    # Diners and documents that were skipped because they were changed concurrently.
    changed_meanwhile: int = 0
    # Why the published catalog cannot be served, if it is damaged.
    catalog_error: str | None = None


@translate_sqlite_errors("in the temporary folder")
def restore_backup(
    archive: BackupArchive,
    target: AppContext,
    settings: RestoreSettings,
    track: ProgressTracker = ignore_progress,
) -> RestoreReport:
    """Restore `archive` into `target`, without reviving what was erased or revoked since.

    Raises `NoNewerStateError` if it needs a newer state and `settings` provide none.
    """
    existing = DocumentTableCopy.from_documents(
        track(target.documents.scan(), None, "Documents here")
    )
    newer_states = _select_newer_states(archive.document_table, existing, settings)
    reconciler = RestoreReconciler(
        archive.document_table, existing, [*newer_states.values()], settings.with_access
    )
    plan = _RestorePlan(reconciler, settings.overwrite, target.clock())
    report = plan.populate_report(RestoreReport(list(newer_states)), track)
    # The collaborative model was trained on the erased diners' feedback.
    excluded_store_names = {"crowd"} if report.diners[DinerRestoreOutcome.ERASED] else set()
    for snapshot_store in () if settings.dry_run else list_snapshot_stores(target.files):
        repair_metadata(snapshot_store)
    files = FileRestorer(archive, target.files, settings.overwrite, excluded_store_names)
    report.files = sum(1 for _ in files.iter_missing_files())
    report.published, report.kept = list(files.pending_publications), files.unchanged_store_names
    report.crowd_left_out = bool(
        excluded_store_names and any(archive.iter_chunks("crowd/pointer.json"))
    )
    if settings.dry_run:
        return report

    _restore_files(target, files, report.files, settings.confirm_relaxation, track)
    documents, is_new = target.documents, existing not in newer_states.values()
    if is_new and not existing.get(*UNFINISHED_RESTORE.build_key()):
        documents.commit(Document(*UNFINISHED_RESTORE.build_key(), StoredModel().model_dump_json()))
    for diner_id in plan.iter_erased_diner_ids():
        if diner := target.diners.load(diner_id):
            erase_diner_data(target, diner)
    _commit_changes(
        documents, ([DocumentCopy(mark)] for mark in reconciler.iter_missing_tombstones())
    )
    files.publish_snapshots()
    # Before the keys, since creating a venue revokes any that name it.
    for parts in iter_venues_to_restore(archive.document_table, existing, settings.overwrite):
        if reason := retry_with_backoff(partial(restore_venue, target, parts)):
            report.venues_left_out.append(reason)
            report.venues -= 1
    report.changed_meanwhile = _commit_changes(documents, plan.iter_standalone_changes())
    if report.diners[DinerRestoreOutcome.ADDED] or report.diners[DinerRestoreOutcome.REPAIRED]:
        diner_plans = track(plan.iter_diner_plans(), report.diners.total(), "Diners")
        report.changed_meanwhile += _commit_changes(
            documents, (diner_plan.changes for diner_plan in diner_plans)
        )
    report.catalog_error = _rebuild_verdicts(target, track)
    if is_new:
        documents.commit(Deletion(*UNFINISHED_RESTORE.build_key()))
    prune_storage(target)
    return report


def _select_newer_states(
    backup: DocumentTableCopy, existing: DocumentTableCopy, settings: RestoreSettings
) -> dict[str, DocumentTableCopy]:
    if not has_revocable_data(backup):
        return {}
    for name, state in settings.newer_states.items():
        if not is_same_installation(state, backup):
            raise InvalidInputError(
                f"{name} has no diner or key in common with the backup, so it cannot tell what "
                "has happened since. Nothing was changed."
            )
        if is_older_than_backup(state, backup):
            raise InvalidInputError(f"{name} is older than the backup. Nothing was changed.")
    states = {"this installation": existing} if is_same_installation(existing, backup) else {}
    if has_revocable_data(existing) and not (
        states or settings.merge or existing.get(*UNFINISHED_RESTORE.build_key())
    ):
        raise ConflictError(
            "This installation has diners or keys of its own, and none of the backup's, whose "
            "keys would open them too. If both are yours, give --merge. Nothing was changed."
        )
    states |= settings.newer_states
    if states or settings.nothing_newer:
        return states
    states = {
        name: state
        for name, state in settings.load_fallback_states().items()
        if is_same_installation(state, backup) and not is_older_than_backup(state, backup)
    }
    if not states:
        raise NoNewerStateError
    return states


class _RestorePlan:
    """Computes each step twice, to count and to write, since the plan may not fit in memory."""

    def __init__(self, reconciler: RestoreReconciler, overwrite: bool, now: float) -> None:
        self._reconciler, self._overwrite, self._now = reconciler, overwrite, now
        self._backup, self._target = reconciler.backup, reconciler.target

    def populate_report(self, report: RestoreReport, track: ProgressTracker) -> RestoreReport:
        """Add the planned counts and credentials to `report`, and return it."""
        for diner_plan in track(self.iter_diner_plans(), None, "Checking diners"):
            report.diners[diner_plan.outcome] += 1
            report.unconfirmed += diner_plan.is_unconfirmed
            report.consents_withheld += diner_plan.withheld_count
        report.erased_here = sum(1 for _ in self.iter_erased_diner_ids())
        report.documents = sum(1 for _ in self.iter_standalone_changes())
        report.venues = sum(
            1 for _ in iter_venues_to_restore(self._backup, self._target, self._overwrite)
        )
        for saved in self._iter_standalone_documents():
            if _is_credential(saved) and not self._target.get(*saved[:2]):
                credential = self._reconciler.get_unrevoked_credential(*saved[:2])
                (report.access_restored if credential else report.access_withheld).append(
                    _describe_credential(saved)
                )
        return report

    def iter_diner_plans(self) -> Iterator[DinerRestorePlan]:
        """Yield the plan for each diner in the backup."""
        for pk, saved in self._backup.iter_partitions(DINER_PREFIX):
            yield build_diner_restore_plan(self._reconciler, pk, saved, self._overwrite, self._now)

    def iter_erased_diner_ids(self) -> Iterator[str]:
        """Yield the ids of the target's diners for whom a source has a tombstone."""
        ids = (parse_diner_id(pk) for pk, _ in self._target.iter_partitions(DINER_PREFIX))
        return filter(self._reconciler.was_erased, ids)

    def iter_standalone_changes(self) -> Iterator[AtomicChanges]:
        """Yield the changes for documents whose restore policy is `COPY` or `CREDENTIAL`."""
        for saved in self._iter_standalone_documents():
            existing = self._target.get(saved.pk, saved.sk)
            if _is_credential(saved):
                if not existing and (
                    newest := self._reconciler.get_unrevoked_credential(saved.pk, saved.sk)
                ):
                    yield [DocumentCopy(newest)]
            elif self._reconciler.has_erased_diner_id(saved):
                continue
            elif not existing:
                yield [DocumentCopy(saved)]
            elif self._overwrite and existing.body != saved.body:
                yield [saved._replace(version=existing.version)]

    def _iter_standalone_documents(self) -> Iterator[Document]:
        for saved in self._backup.iter_documents():
            is_live = saved.expires is None or saved.expires > self._now
            policy = get_restore_policy(saved.pk, saved.sk)
            if is_live and policy in (RestorePolicy.COPY, RestorePolicy.CREDENTIAL):
                yield saved


def _is_credential(document: Document) -> bool:
    return get_restore_policy(document.pk, document.sk) is RestorePolicy.CREDENTIAL


def _describe_credential(document: Document) -> str:
    if document.pk == OPERATOR_KEY.pk:
        return f"key {document.sk} {OperatorKey.parse(document.body).name}".strip()
    return f"dietitian {document.sk}" if document.pk == DIETITIAN.pk else "the webhook secrets"


def _restore_files(
    target: AppContext,
    files: FileRestorer,
    count: int,
    confirm: ConfirmRelaxation,
    track: ProgressTracker,
) -> None:
    """Copy the files, and bring the catalog up to date before it is published, as in a rollback."""
    files.copy_files(count, track)
    if "catalog" not in files.pending_publications:
        return
    snapshot_store, (publisher, saved) = (
        create_catalog_store(target.files),
        files.pending_publications["catalog"],
    )
    snapshot = Snapshot(snapshot_store, saved.current)
    if publisher.current or publisher.pointer_error:
        snapshot_id = prepare_rollback(snapshot_store, publisher, snapshot, track, confirm).id
    else:
        snapshot_id = refresh_snapshot(target.files, snapshot, None, track) or snapshot.id
    files.pending_publications["catalog"] = (
        publisher,
        saved.model_copy(update={"current": snapshot_id}),
    )


def _rebuild_verdicts(target: AppContext, track: ProgressTracker) -> str | None:
    """Rebuild the catalog and menus. Damage is returned as a message, so the restore completes."""
    try:
        rebuild_catalog(target.files, track=track)
        target.catalog.expire()
        rebuild_menus(target)
    except DamagedSnapshotError as error:
        return str(error)
    return None


def _commit_changes(documents: DocumentStore, units: Iterable[AtomicChanges]) -> int:
    """Commit `units`, several in each transaction, and return how many had a version conflict."""

    def commit_batch(group: list[AtomicChanges]) -> int:
        changes = [change for unit in group for change in unit]
        try:
            # Only a diner with a long history needs several transactions. Splitting from the end
            # keeps their last changes together.
            for transaction in reversed(
                list(_split_into_transactions([change] for change in reversed(changes)))
            ):
                retry_with_backoff(
                    partial(documents.commit, *(change for (change,) in transaction))
                )
        except VersionConflictError:
            return sum(commit_batch([unit]) for unit in group) if len(group) > 1 else 1
        return 0

    is_thread_safe = not isinstance(documents, SqliteDocumentStore)
    return sum(
        map_concurrently(
            commit_batch, _split_into_transactions(filter(None, units)), is_thread_safe
        )
    )


def _split_into_transactions(units: Iterable[AtomicChanges]) -> Iterator[list[AtomicChanges]]:
    group: list[AtomicChanges] = []
    count = size = 0
    for unit in units:
        unit_size = sum(map(_count_characters, unit))
        if group and (
            count + len(unit) > _MAX_TRANSACTION_CHANGES
            or size + unit_size > _MAX_TRANSACTION_CHARACTERS
        ):
            yield group
            group, count, size = [], 0, 0
        group.append(unit)
        count, size = count + len(unit), size + unit_size
    if group:
        yield group


def _count_characters(change: DocumentChange) -> int:
    if isinstance(change, Deletion):
        return 0
    return len(change.document.body if isinstance(change, DocumentCopy) else change.body)
