"""`palate backup` and `restore`"""

import time
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from palate.common.errors import ConflictError, InvalidInputError, PalateError
from palate_batch.backup import restoring
from palate_batch.backup.archive import BackupArchive, BackupMetadata
from palate_batch.backup.restoring import RestoreReport
from palate_batch.backup.saving import create_backup
from palate_batch.backup.table_copy import DocumentTableCopy
from palate_cli.confirmation import confirm_relaxation
from palate_cli.options import DEFAULT_INSTALLATION, InstallationOptions, JsonFlag, is_installation
from palate_cli.terminal import format_count, format_list, print_json, print_message, track_progress

_DINER_OUTCOME_LABELS = {
    "added": "added",
    "mended": "here already, with some of their documents restored",
    "kept": "here already, and left as they are",
    "erased": "left out: erased since",
    "expired": "left out: idle for too long",
    "superseded": "left out: their user id now belongs to a newer diner",
    "incomplete": "left out: the backup has only a part of them",
}


def backup(
    file: Path,
    /,
    *,
    table: str | None = None,
    overwrite: Annotated[bool, Parameter(name="--replace")] = False,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Write everything that an installation holds to one file. It may go on serving.

    Parameters
    ----------
    table
        Back up this DynamoDB table alone, such as one from a point-in-time restore.
    overwrite
        Write over the file, if there is one.
    """
    if file.is_dir() or not file.parent.is_dir():
        raise InvalidInputError(f"{file} must be a file in a folder that exists.")
    if file.exists() and not overwrite:
        raise InvalidInputError(f"{file} exists. Choose another name, or give --replace.")
    if table:
        if where != DEFAULT_INSTALLATION:
            raise InvalidInputError("Give --table, --data or --stack, and only one of them.")
        # Deferred: botocore is slow to import, and a local installation does not need it.
        from palate.storage.dynamodb import DynamoDocumentStore

        result = create_backup(
            DynamoDocumentStore(table), None, file, BackupMetadata(made=time.time()), track_progress
        )
    else:
        directory, app_context = where.data_directory, where.open_existing()
        if directory and file.resolve().is_relative_to(directory):
            raise InvalidInputError(f"Put the backup outside {directory}, or it is lost with it.")
        metadata = BackupMetadata(
            made=time.time(), folder=directory and str(directory), stack=where.stack
        )
        result = create_backup(
            app_context.documents, app_context.files, file, metadata, track_progress
        )
    print_message(
        f"Wrote {format_count(result.diners, 'diner')} and "
        f"{format_count(result.files, 'file')} to {file} "
        f"({result.bytes / 1e6:,.1f} MB). It holds health data and webhook secrets, unencrypted."
    )
    print_message(
        *format_list("These earlier snapshots are damaged, and left out:", result.damaged_snapshots)
    )
    if as_json:
        print_json(result._asdict())


def restore(
    file: Path,
    /,
    *,
    newer: tuple[Path, ...] = (),
    newer_stack: str | None = None,
    nothing_newer: bool = False,
    with_access: bool = False,
    overwrite: bool = False,
    merge: bool = False,
    dry_run: bool = False,
    yes: bool = False,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Add what a backup holds and the installation lacks. Nobody who was erased comes back.

    Parameters
    ----------
    newer
        A later backup or the data folder of the same installation. It tells what was erased,
        revoked or restricted since.
    newer_stack
        A stack that tells the same.
    nothing_newer
        This backup is the latest that is left. Diners erased after it come back.
    with_access
        Also restore the keys, dietitians, grants, consents and webhook secrets that nothing newer
        confirms. Those revoked since work again.
    overwrite
        Also put quizzes, feedback, plans, venues and the catalog back as they were. Accounts,
        restrictions and consents stay as they are.
    merge
        Restore into an installation that has other diners or keys, and none of the backup's.
    dry_run
        Check the file and say what would happen.
    yes
        Do not ask before --overwrite removes an allergen or a diet conflict from a catalog dish.
    """
    if nothing_newer and (newer or newer_stack):
        raise InvalidInputError("--nothing-newer does not go with --newer or --newer-stack.")
    archive = BackupArchive.open_verified(file)
    metadata = archive.metadata
    newer_states = {str(path): _load_newer_documents(path, metadata) for path in newer}
    if newer_stack:
        newer_states[f"the stack {newer_stack}"] = _scan_documents(
            InstallationOptions(stack=newer_stack)
        )
    settings = restoring.RestoreSettings(
        newer_states=newer_states,
        load_fallback_states=lambda: _load_source_documents(metadata, where.data_directory),
        nothing_newer=nothing_newer,
        with_access=with_access,
        overwrite=overwrite,
        merge=merge,
        dry_run=dry_run,
        confirm_relaxation=partial(confirm_relaxation, is_confirmed=yes),
    )
    try:
        report = restoring.restore_backup(archive, where.open(), settings, track_progress)
    except restoring.NoNewerStateError:
        stack = metadata.stack or "NAME"
        raise ConflictError(
            "Nothing here tells who was erased, or what was revoked, after "
            f"{_format_backup_time(metadata)}. Give "
            f"--newer with the old data folder or a later backup, or --newer-stack {stack}. If "
            "none is left, give --nothing-newer, and --with-access if no key or grant has been "
            "revoked since. Nothing was changed."
        ) from None
    verb = "Would restore" if dry_run else "Restored"
    print_message(
        f"{verb} the backup of {_format_backup_time(metadata)}.", *_describe_restore(report)
    )
    if as_json:
        print_json(report)


def _scan_documents(installation: InstallationOptions) -> DocumentTableCopy:
    return DocumentTableCopy.from_documents(
        track_progress(installation.open_existing().documents.scan(), None, "Newer documents")
    )


def _load_newer_documents(path: Path, metadata: BackupMetadata) -> DocumentTableCopy:
    if path.is_dir():
        return _scan_documents(InstallationOptions(data=path))
    archive = BackupArchive.open_verified(path)
    if archive.metadata.made <= metadata.made:
        raise InvalidInputError(f"{path} is not newer than the backup to restore.")
    return archive.document_table


def _load_source_documents(
    metadata: BackupMetadata, target: Path | None
) -> dict[str, DocumentTableCopy]:
    """Read the data directory that was backed up, if it still exists."""
    directory = Path(metadata.folder) if metadata.folder else None
    if directory is None or directory == target or not is_installation(directory):
        return {}
    try:
        return {str(directory): _scan_documents(InstallationOptions(data=directory))}
    except PalateError as error:
        print_message(f"{directory}, which was backed up, cannot be read. {error}")
        return {}


def _format_backup_time(metadata: BackupMetadata) -> str:
    return f"{datetime.fromtimestamp(metadata.made, UTC):%Y-%m-%d %H:%M} UTC"


def _describe_restore(report: RestoreReport) -> Iterator[str]:
    if report.witnesses:
        yield f"What happened since was read from: {', '.join(report.witnesses)}."
    yield from (
        f"  {format_count(diner_count, 'diner')} {_DINER_OUTCOME_LABELS[outcome]}"
        for outcome, diner_count in report.diners.items()
    )
    yield (
        f"  {format_count(report.venues, 'venue')}, {format_count(report.files, 'file')} and "
        f"{format_count(report.documents, 'other document')}"
    )
    yield from (f"  the {snapshot_kind}" for snapshot_kind in report.published)
    yield from format_list("These work again:", report.access_restored, None)
    cause = "have been revoked or lost since" if report.witnesses else "may have been revoked"
    yield from format_list(f"Left out, as they {cause}:", report.access_withheld, None)
    yield from format_list("Venues left out:", report.venues_left_out, None)
    for snapshot_kind in report.kept:
        yield f"The {snapshot_kind} here stays; --overwrite publishes the backup's."
    if report.catalog_error:
        yield report.catalog_error
    if report.crowd_left_out:
        yield "The crowd model stays out, since it learnt from erased diners. Run `palate train`."
    if count := report.consents_withheld:
        yield f"Grants and consents left out, as they may have been withdrawn: {count:,}."
    if not report.witnesses and (report.access_withheld or report.consents_withheld):
        yield "If none of them was, run this again with --with-access."
    if count := report.erased_here:
        yield f"Erased here too, as they were erased elsewhere: {format_count(count, 'diner')}."
    if count := report.unconfirmed:
        yield (
            f"Nothing newer is known of {format_count(count, 'diner')}. Ask them to check their "
            "restrictions, since any that they added after the backup are missing."
        )
    if count := report.changed_meanwhile:
        yield f"{count:,} changed while this ran, and were left alone. Run it again."
