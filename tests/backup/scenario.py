"""Provides an installation with every kind of record, and an in-process command runner."""

import io
import json
from contextlib import redirect_stdout
from dataclasses import dataclass, replace

from palate.collaborative.model import create_collaborative_store
from palate.common.base_models import StoredModel
from palate.context import AppContext
from palate.models.feedback import FeedbackEvent
from palate.repositories.operator_keys import create_key
from palate.repositories.webhooks import (
    WebhookSettings,
    generate_webhook_secret,
    update_webhook_settings,
)
from palate.storage.documents import Document
from palate_batch.publisher import SnapshotPublisher
from palate_cli.main import app
from tests.support.api import Api, DinerClient
from tests.support.catalogs import load_sample_dishes, publish_dishes
from tests.venues.scenario import OperatorClient


def run_command(*arguments):
    with redirect_stdout(io.StringIO()) as output:
        app([*map(str, arguments), "--json"], result_action="return_value", exit_on_error=False)
    return json.loads(output.getvalue())


def dump_storage(app_context):
    documents = sorted(app_context.documents.scan())
    return documents, {
        name: app_context.files.read(name) for name in app_context.files.list_names("")
    }


def add_rating_history(app_context, diner_id, count):
    def append_ratings(diner):
        events = [FeedbackEvent(n, "rated", 4, 1_700_000_000 + n, {}, None) for n in range(count)]
        return replace(
            diner, feedback=diner.feedback.with_recent_events([*diner.feedback.recent, *events])
        )

    app_context.diners.update(app_context.diners.require(diner_id), append_ratings)


def publish_collaborative_snapshot(app_context):
    snapshot_store = create_collaborative_store(app_context.files)
    SnapshotPublisher(snapshot_store).replace(snapshot_store.write(StoredModel(), [], {}))


@dataclass
class BackupScenario:
    """Test data. Ada is an operator's user, dietitian's client, study member and in Ben's group."""

    app_context: AppContext
    key: str
    spare_key: str
    dietitian: dict
    grant: str
    ada: DinerClient
    ben: DinerClient

    @classmethod
    def create(cls, app_context):
        publish_dishes(app_context, load_sample_dishes()[:40])
        publish_dishes(app_context, load_sample_dishes()[:80])
        app_context.files.write("photos/" + "a" * 32 + ".webp", b"\xff" * 3_000_000)
        operator = OperatorClient(api := Api(app_context))
        operator.open()
        key = operator.key
        update_webhook_settings(
            app_context.documents, lambda _: WebhookSettings(secrets=(generate_webhook_secret(),))
        )
        created = api.call("POST", "/v1/admin/diners", {"user_id": "ada"}, key).ok
        link = api.call("POST", f"/v1/diners/{created['id']}/links", {}, key).ok["url"]
        ada = DinerClient(api, **api.call("POST", "/v1/sessions", {}, link.partition("=")[2]).ok)
        ada.update_profile(allergens=["peanut"])
        ada.call("PUT", "/location-sharing", {"enabled": True}).ok  # noqa: B018
        grant = ada.call("POST", "/grants", {"client_name": "Ada"}).ok
        dietitian = api.call("POST", "/v1/dietitians", {"name": "Dr Dee"}, grant["code"]).ok
        api.call("PUT", "/v1/admin/study", {"open": True}, key).ok  # noqa: B018
        ada.complete_quiz(lambda dish: "a" in dish["id"])
        study = ada.call("PUT", "/study", {"consent": True}).ok
        while study["state"] == "judging":
            verdict = {"dish": study["dish"]["id"], "yummy": True}
            study = ada.call("POST", "/study/verdicts", verdict).ok
        add_rating_history(app_context, ada.id, 900)
        ben = api.create_diner(diets=["vegan"])
        code = api.call("POST", "/v1/tables", {}, ben.token).ok["code"]
        api.call("POST", "/v1/tables/join", {"code": code}, ada.token).ok  # noqa: B018
        app_context.documents.commit(
            Document("new-kind", "plain", "{}"), Document("new-kind", "about", f'["{ada.id}"]')
        )
        app_context.files.write("new-kind/empty", b"")
        spare = create_key(app_context.documents, "spare", 0).text
        return cls(app_context, key, spare, dietitian, grant["id"], ada, ben)

    def with_context(self, app_context):
        api = Api(app_context)
        ada, ben = replace(self.ada, api=api), replace(self.ben, api=api)
        return replace(self, app_context=app_context, ada=ada, ben=ben)

    def call(self, method, path, body=None, token=None):
        return self.ada.api.call(method, path, body, token or self.key)

    def check_credentials(self):
        """Return which of the revocable credentials are accepted."""
        profile = f"/v1/diners/{self.ada.id}/profile"
        tokens = {"key": self.key, "spare": self.spare_key, "dietitian": self.dietitian["token"]}
        return {
            name for name, t in tokens.items() if self.call("GET", profile, None, t).status == 200
        }

    def get_visible_state(self):
        """Return the state visible through the API, except data that expires in hours."""
        exports = [diner.get("/export") for diner in (self.ada, self.ben)]
        clients = f"/v1/dietitians/{self.dietitian['id']}/clients"
        return (
            [
                {name: export[name] for name in ("profile", "quiz", "feedback")}
                for export in exports
            ],
            sorted(self.ada.get_recommended_ids()),
            [self.ada.get(path) for path in ("/grants", "/study", "/location-sharing")],
            self.ben.call("POST", "/sightings", {"location": {"lat": 48.745, "lon": 9.106}}).ok[
                "venues"
            ][0]["id"],
            [self.call("GET", path).ok for path in ("/v1/venues", "/v1/admin/study", clients)],
            self.call("POST", "/v1/admin/diners", {"user_id": "ada"}).ok["id"],
            self.check_credentials(),
        )
