"""Tests for data left after calling every route: in the log, and in storage after diner erasure."""

import io
import logging
import re

from palate.repositories.operator_keys import create_key
from palate.repositories.webhooks import (
    WebhookSettings,
    build_webhook_target,
    generate_webhook_secret,
    update_webhook_settings,
)
from palate_functions.http.telemetry import logger
from tests.photos.photo_catalog import import_photo_catalog, install_photo_model
from tests.stack.route_scenario import RouteScenario, build_catalog_entries
from tests.venues.scenario import HERE, UUID

PERSONAL = ("peanut", "vegan", "customer-7", "Ada", "mensa", str(HERE["lon"]), UUID)


def test_logs_hold_nothing_personal_and_erasure_leaves_nothing(
    api, colour_model, tmp_path, monkeypatch, capsys
):
    app_context, log = api.app_context, io.StringIO()
    import_photo_catalog(app_context, colour_model, build_catalog_entries())
    install_photo_model(app_context, colour_model)
    # No delivery runs here, so the diners' webhooks are still queued when the diners are erased.
    settings = WebhookSettings(
        secrets=(generate_webhook_secret(),),
        target=build_webhook_target("http://127.0.0.1:9/", None),
    )
    update_webhook_settings(app_context.documents, lambda old: settings)
    key = create_key(app_context.documents, "", 0).text
    files = set(app_context.files.list_names(""))
    monkeypatch.setattr(logger.registered_handler, "stream", log)
    monkeypatch.setenv("POWERTOOLS_METRICS_DISABLED", "false")
    logger.setLevel(logging.INFO)
    capsys.readouterr()

    diners = RouteScenario(api, key, settings.secrets[0], lambda count: None).run_with_catalog()

    written = log.getvalue() + "".join(capsys.readouterr())
    assert written.count('"route"') > 100
    assert "SignUps" in written
    assert not re.search(r"palate_\w+_[0-9a-f]|[0-9a-f]{24}|whsec", written)
    assert [word for word in PERSONAL if word.lower() in written.lower()] == []
    stored = b"".join(path.read_bytes() for path in (tmp_path / "data").glob("palate.db*"))
    traces = (*(diner.id for diner in diners), "customer-7", '"Ada"', '"allergens"', "personalised")
    assert [trace for trace in traces if trace.encode() in stored] == []
    assert set(app_context.files.list_names("")) == files
