"""Apply `IdleDays` to stored expiries, after each stack update and once a day."""

from palate.context import AppContext
from palate.services.diner_lifecycle import extend_expiries
from palate_functions.http.base_resolver import LambdaEvent
from palate_functions.http.resolver import BackgroundResolver
from palate_functions.http.telemetry import logger


def apply_idle_period(event: LambdaEvent, app_context: AppContext) -> None:
    """Extend the expiries that a shorter idle period set, and log their count."""
    now = app_context.clock()
    diner_count = extend_expiries(app_context.diners, app_context.membership, now)
    logger.info("Expiries extended", diner_count=diner_count)


handler = BackgroundResolver(apply_idle_period)
