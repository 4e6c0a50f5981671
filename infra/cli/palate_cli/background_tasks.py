"""Local replacements for AWS automation: webhook delivery, expiry and pruning."""

import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from threading import Thread

from palate.bootstrap import DATABASE, create_context_from_environment
from palate.common.errors import PalateError
from palate.common.settings import Settings
from palate.context import AppContext
from palate.repositories.diners import DinerRepository
from palate.repositories.webhooks import DocumentOutbox
from palate.services.diner_lifecycle import extend_expiries
from palate.services.webhook_delivery import deliver_webhook
from palate.storage.sqlite import SqliteDocumentStore
from palate_batch.pruning import prune_storage
from palate_cli.terminal import format_count, print_message

_RETRY_DELAY_SECONDS = 5


def start_background_tasks(environment: Mapping[str, str]) -> None:
    """Start a daemon thread for each periodic task."""
    tasks = [(run_expiry_and_delivery, 0.5), (_truncate_wal, 60), (_prune_local_files, 3600)]
    settings = Settings(environment)
    if settings.table_name is None:  # A stack applies its own IdleDays.
        apply_idle_period = partial(_apply_idle_period, settings.data_directory / DATABASE)
        # Run once before any expiry. The hourly run covers restored diners.
        apply_idle_period(create_context_from_environment(environment))
        tasks.append((apply_idle_period, 3600))
    for task, interval_seconds in tasks:
        # Stores are not thread-safe, so each thread gets its own context.
        app_context = create_context_from_environment(environment)
        Thread(
            target=_run_periodically,
            args=[partial(task, app_context), interval_seconds],
            daemon=True,
        ).start()


def run_expiry_and_delivery(app_context: AppContext) -> None:
    """Delete expired documents and deliver due webhooks, if the stores are local."""
    if isinstance(app_context.documents, SqliteDocumentStore):
        app_context.documents.delete_expired()
    if isinstance(app_context.outbox, DocumentOutbox):
        app_context.outbox.process_due_deliveries(partial(deliver_webhook, app_context))


def _apply_idle_period(database_path: Path, app_context: AppContext) -> None:
    # A clock at 0 also reads the diners whose expiry passed while the server was stopped.
    diners = DinerRepository(SqliteDocumentStore(database_path, clock=lambda: 0))
    if diner_count := extend_expiries(diners, app_context.membership, app_context.clock()):
        print_message(f"Applied the idle period to {format_count(diner_count, 'diner')}.")


def _truncate_wal(app_context: AppContext) -> None:
    """Truncate the write-ahead log, in case a reader or a kill stopped an erasure from doing so."""
    if isinstance(app_context.documents, SqliteDocumentStore):
        app_context.documents.truncate_wal()


def _prune_local_files(app_context: AppContext) -> None:
    if isinstance(app_context.documents, SqliteDocumentStore):
        prune_storage(app_context)


def _run_periodically(task: Callable[[], None], interval_seconds: float) -> None:
    while True:
        try:
            task()
        except Exception as error:  # A third-party error message may quote a profile.
            cause = f" {error}" if isinstance(error, PalateError) else ""
            print_message(
                f"A background task failed with {type(error).__name__}, and will run again.{cause}"
            )
            time.sleep(_RETRY_DELAY_SECONDS)
        time.sleep(interval_seconds)
