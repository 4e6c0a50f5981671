"""`palate webhooks`"""

from cyclopts import App

from palate.repositories.webhooks import (
    WebhookSettings,
    build_webhook_target,
    generate_webhook_secret,
    update_webhook_settings,
)
from palate.storage.documents import DocumentStore
from palate_cli.options import DEFAULT_INSTALLATION, InstallationOptions, JsonFlag
from palate_cli.terminal import print_json, print_message, print_result

app = App(name="webhooks")


@app.command
def secret(
    *,
    rotate: bool = False,
    drop_old: bool = False,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Show the secret that signs events for /v1/webhooks/events, making one if there is none.

    Parameters
    ----------
    rotate
        Make a new secret. The one before it goes on working until --drop-old.
    drop_old
        Accept only the newest secret.
    """

    def update_secrets(settings: WebhookSettings) -> WebhookSettings:
        secrets = (
            (generate_webhook_secret(), *settings.secrets)
            if rotate or not settings.secrets
            else settings.secrets
        )
        return WebhookSettings(secrets=secrets[: 1 if drop_old else 2], target=settings.target)

    _print_secret(
        update_webhook_settings(
            _open_document_store(where, rotate or drop_old), update_secrets
        ).secrets[0],
        as_json,
    )


@app.command
def send_to(
    url: str,
    /,
    *,
    rotate: bool = False,
    drop_old: bool = False,
    where: InstallationOptions = DEFAULT_INSTALLATION,
    as_json: JsonFlag = False,
) -> None:
    """Tell your backend when a diner passes a venue. Shows the secret that Palate signs with.

    Parameters
    ----------
    rotate
        Make the next secret and show it. Palate signs with the old one until --drop-old.
    drop_old
        Sign with the next secret from now on.
    """

    def update_target(settings: WebhookSettings) -> WebhookSettings:
        target = build_webhook_target(url, settings.target)
        target = target.start_rotation() if rotate and settings.target else target
        return WebhookSettings(
            secrets=settings.secrets, target=target.finish_rotation() if drop_old else target
        )

    target = update_webhook_settings(
        _open_document_store(where, rotate or drop_old), update_target
    ).target
    assert target
    if target.next_secret:
        print_message(
            "Palate still signs with the old secret. Once your backend takes both, use --drop-old."
        )
    _print_secret(target.newest_secret, as_json)


@app.command
def stop(*, where: InstallationOptions = DEFAULT_INSTALLATION) -> None:
    """Send your backend nothing more, and forget the secret that Palate signed with."""
    update_webhook_settings(
        where.open_existing().documents, lambda settings: WebhookSettings(secrets=settings.secrets)
    )
    print_message("No more webhooks are sent.")


def _print_secret(secret: str, as_json: bool) -> None:
    if as_json:
        print_json({"secret": secret})
    else:
        print_result(secret)


def _open_document_store(installation: InstallationOptions, is_rotation: bool) -> DocumentStore:
    return (installation.open_existing() if is_rotation else installation.open()).documents
