"""Tests that each secret can be rotated without any request being rejected."""

import json

import pytest
from standardwebhooks import Webhook, WebhookVerificationError

from palate.repositories.webhooks import WebhookSettings
from palate_cli.background_tasks import run_expiry_and_delivery
from palate_cli.main import app
from tests.support.backend import run_webhook_receiver
from tests.venues.scenario import OperatorClient
from tests.venues.test_senders import send_event


@pytest.fixture
def command(local, tmp_path, capsys):
    def run_command(*words):
        capsys.readouterr()
        app([*words, "--data", str(tmp_path / "data")], result_action="return_value")
        return capsys.readouterr().out.strip()

    return run_command


def test_operator_keys(api, command):
    def is_key_accepted(key):
        return api.call("GET", "/v1/venues", None, key["key"]).status == 200

    old, new = (json.loads(command("keys", "create", "--json")) for _ in range(2))
    assert is_key_accepted(old) and is_key_accepted(new)
    command("keys", "revoke", old["id"])
    assert is_key_accepted(new) and not is_key_accepted(old)


def test_the_secret_of_incoming_events(api, command):
    def check_secrets(*secrets):
        return [send_event(api.create_diner(), secret=secret).status == 200 for secret in secrets]

    old, new = command("webhooks", "secret"), command("webhooks", "secret", "--rotate")
    assert old != new and check_secrets(old, new) == [True, True]
    command("webhooks", "secret", "--drop-old")
    assert check_secrets(old, new) == [False, True]


def test_the_secret_of_outgoing_webhooks(api, command):
    OperatorClient(api).open()
    incoming = command("webhooks", "secret")
    with run_webhook_receiver() as (address, taken):

        def receive_next_webhook():
            diner = api.create_diner()
            diner.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
            send_event(diner, secret=incoming).ok  # noqa: B018
            run_expiry_and_delivery(api.app_context)
            return taken.get_nowait()

        old = command("webhooks", "send-to", address)
        new = command("webhooks", "send-to", address, "--rotate")
        # Repeating --rotate, or setting the address, must not change the pending secret.
        assert command("webhooks", "send-to", address, "--rotate") == new != old
        assert command("webhooks", "send-to", address) == new
        assert Webhook(old).verify(*receive_next_webhook())

        assert command("webhooks", "send-to", address, "--drop-old") == new
        webhook = receive_next_webhook()
        assert Webhook(new).verify(*webhook)
        with pytest.raises(WebhookVerificationError):
            Webhook(old).verify(*webhook)
    assert old not in str(list(api.app_context.documents.scan()))


def test_settings_of_the_first_format_still_open():
    stored = '{"format": 1, "secrets": ["a"], "target": {"url": "https://a.test", "secret": "b"}}'
    assert WebhookSettings.parse(stored).target.newest_secret == "b"
