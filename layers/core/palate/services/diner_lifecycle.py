"""Renew and extend diners' expiries, and erase diners."""

from contextlib import suppress
from functools import partial

from palate.common.errors import NotFoundError
from palate.context import AppContext
from palate.models.account import Account
from palate.models.diner import Diner
from palate.models.membership import MembershipPolicy
from palate.repositories.diners import DinerRepository
from palate.storage.documents import retry_on_conflict
from palate.storage.faults import retry_with_backoff


def erase_diner_data(app_context: AppContext, diner: Diner) -> None:
    """Delete the diner's documents, and every other document that names them."""

    def attempt_erasure() -> None:
        if current := app_context.diners.load(diner.id):
            app_context.outbox.discard([notice.id for notice in current.outing.notices])
            now = app_context.clock()
            app_context.diners.erase(app_context.tables.leave(current, now), now)

    retry_on_conflict(attempt_erasure)


def renew_expiry(app_context: AppContext, diner: Diner) -> Diner:
    """Postpone the diner's expiry for a visit now, and return the updated diner."""
    return app_context.diners.update_expiry(
        diner, lambda current: app_context.membership.renew_account(current, app_context.clock())
    )


def extend_expiries(diners: DinerRepository, membership: MembershipPolicy, now: float) -> int:
    """Postpone or clear each expiry that a shorter idle period set, and return their count.

    The earliest expiries are updated first, so an interrupted run has done the most urgent ones,
    and the next run continues with the rest.
    """

    def extend_account(diner: Diner) -> Account:
        return membership.extend_account(diner.account, diner.versions["account"], now)

    def extend_diner(diner_id: str) -> None:
        with suppress(NotFoundError):  # Erased or expired since the scan.
            diners.update_expiry(diners.require(diner_id), extend_account)

    outdated = sorted(
        (account.expires, diner_id)
        for diner_id, account, version in diners.scan_accounts()
        if account.expires and membership.extend_account(account, version, now) != account
    )
    for _, diner_id in outdated:
        retry_with_backoff(partial(extend_diner, diner_id))
    return len(outdated)
