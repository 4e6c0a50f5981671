"""The resolver for this package's routes, and the consumer of the webhook queue."""

from palate.common.errors import UnavailableError
from palate.context import AppContext
from palate.repositories.webhooks import WebhookDelivery
from palate_functions.http.resolver import ApiResolver


def send_webhook(body: str, app_context: AppContext) -> None:
    """Deliver the queued webhook in `body`. Raise an error on failure, so that SQS retries."""
    from palate.services.webhook_delivery import deliver_webhook

    if not deliver_webhook(app_context, WebhookDelivery.parse(body)):
        raise UnavailableError("The operator's backend did not take the webhook.")


handler = ApiResolver(on_message=send_webhook)
